import pytest

from tbrl.engine import Game
from tbrl.language import Level, Placement, parse, validate


def build_theory(dialect, kinds, rules, terminations="", options=""):
    """Return a validated theory. Each section is a string of lines separated by semicolons."""
    text = f"BasicGame dialect={dialect} {options}\n"
    for heading, section in (
        ("SpriteSet", kinds),
        ("InteractionSet", rules),
        ("TerminationSet", terminations),
    ):
        lines = [line.removeprefix(" ") for line in section.split(";") if line.strip()]
        text += f"  {heading}\n" + "".join(f"    {line}\n" for line in lines)
    theory = parse(text)
    validate(theory)
    return theory


def build_level(layout):
    """Return a level. `/` separates rows, a space separates cells, `+` stacks sprites, `A` is the avatar."""
    rows = [row.split() for row in layout.split("/")]
    placements = [
        Placement("avatar" if kind == "A" else kind, x, y)
        for y, row in enumerate(rows)
        for x, cell in enumerate(row)
        for kind in cell.split("+")
        if kind != "."
    ]
    return Level(max(map(len, rows)), len(rows), tuple(placements))


class Episode:
    """A game in progress, with the report of its last tick."""

    def __init__(self, game, seed=0):
        self.game, self.state, self.report = game, game.reset(seed), None

    def run_actions(self, actions):
        for action in actions.split():
            self.state, self.report = self.game.trace(self.state, action)
        return self

    def wait(self, ticks=1):
        return self.run_actions("wait " * ticks)

    def get_positions(self, kind):
        return [tuple(position) for position in self.state.sprites().get(kind, [])]

    def count_sprites(self, kind):
        return len(self.get_positions(kind))

    def record_positions(self, kind, ticks):
        """Wait for `ticks` ticks, and return the position of the first sprite of `kind` after each."""
        return [next(iter(self.wait().get_positions(kind)), None) for _ in range(ticks)]

    def record_counts(self, kind, ticks):
        return [self.wait().count_sprites(kind) for _ in range(ticks)]

    def restart(self, seed):
        return Episode(self.game, seed)

    @property
    def score(self):
        return self.state.score

    @property
    def outcome(self):
        return self.state.outcome


def create_episode_factory(dialect, default_options=""):
    def start_episode(kinds, rules, layout, terminations="", options=default_options):
        if "Avatar" not in kinds:
            kinds = f"avatar > MovingAvatar; {kinds}"
        return Episode(Game(build_theory(dialect, kinds, rules, terminations, options), build_level(layout)))

    return start_episode


@pytest.fixture(scope="session")
def paper():
    return create_episode_factory("paper")


@pytest.fixture(scope="session")
def gvgai():
    return create_episode_factory("gvgai", "square_size=10")


@pytest.fixture(scope="session")
def empa():
    return create_episode_factory("empa")


@pytest.fixture(scope="session")
def colas():
    return create_episode_factory("colas")


@pytest.fixture(scope="session")
def py_vgdl():
    return create_episode_factory("py-vgdl", "block_size=10")
