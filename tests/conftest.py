import math
import os
from functools import cache
from itertools import product
from pathlib import Path
from random import Random

import pytest
from hypothesis import HealthCheck, is_hypothesis_test, settings

from tbrl.process import raise_gc_thresholds
lazy from tbrl import Agent, Observation
lazy from tbrl.engine import Game, Rules
lazy from tbrl.inference.belief_state import BeliefState
lazy from tbrl.language import get_hierarchy, parse, parse_level, read_game, to_vgdl
lazy from tbrl.planning.model.option_model import OptionModel
lazy from tbrl.prior import Prior

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=100,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
raise_gc_thresholds()


def pytest_addoption(parser):
    parser.addoption(
        "--example-share", type=float, default=1, help="run this share of each property test's examples"
    )


def pytest_collection_modifyitems(config, items):
    """Apply --example-share. A profile cannot, since a test's own `max_examples` overrides it."""
    share = config.getoption("example_share")
    for test in filter(is_hypothesis_test, {getattr(item, "obj", None) for item in items}):
        own_settings = test._hypothesis_internal_use_settings
        example_count = math.ceil(share * own_settings.max_examples)
        test._hypothesis_internal_use_settings = settings(own_settings, max_examples=example_count)


@pytest.fixture(scope="session")
def corpus():
    """The directory of third-party games, which contains gvgai/, empa/, py-vgdl/ and traces/."""
    directory = os.environ.get("TBRL_CORPUS")
    if not directory:
        pytest.skip("TBRL_CORPUS is not set")
    return Path(directory).resolve()


@pytest.fixture(scope="session")
def build_known_model():
    """Return a function that builds an option model with every rule observed, and its initial state."""

    def build_model(game, level=None):
        if level is None:
            theory, level = read_game(game)[0]
        else:
            theory = parse(game)
            level = parse_level("\n".join(level.split()), theory, "level")
        evidence = BeliefState(theory.dialect)
        evidence.seen, evidence.rules, evidence.level = theory, Rules(theory), level
        evidence.inventories = {pair: {()} for pair in product(get_hierarchy(theory).leaves, repeat=2)}
        option_model = OptionModel(evidence, lambda: None, None)
        return option_model, option_model.get_abstract_state(evidence.rules.start(level))

    return build_model


@pytest.fixture(scope="session")
def build_game():
    """Return a function that builds a game from sections whose lines are separated by semicolons.

    `level` has its rows separated by spaces. `A` is the first kind, and any other kind is its first letter.
    """

    def build(dialect, kinds, rules, level, terminations="", options="", mapping=""):
        names = [line.split()[0] for line in kinds.split(";")]
        characters = {name[0]: name for name in reversed(names[1:])} | {"A": names[0]}
        sections = {
            "SpriteSet": kinds,
            "LevelMapping": ";".join([*(f"{key} > {name}" for key, name in characters.items()), mapping]),
            "InteractionSet": rules,
            "TerminationSet": terminations,
        }
        lines = [f"BasicGame dialect={dialect} {options}"]
        for heading, text in sections.items():
            lines += [f"  {heading}", *(f"    {line.strip()}" for line in text.split(";"))]
        theory = parse("\n".join(lines))
        return Game(theory, parse_level("\n".join(level.split()), theory, "level"))

    return build


def list_frames(game, actions, seed=0):
    states = [game.reset(seed=seed)]
    for action in actions:
        if states[-1].outcome is None:
            states.append(game.step(states[-1], action))
    return [
        (
            {kind: sorted(positions) for kind, positions in state.sprites().items()},
            {name: count for name, count in state.resources().items() if count},
            state.score,
            state.outcome,
        )
        for state in states
    ]


class Simulator:
    """Steps a `tbrl.Agent` against games through the public interface, as a user's simulator does."""

    ACTIONS = frozendict(u="up", d="down", l="left", r="right", w="wait", x="use")

    def __init__(self, agent, rename_kind=str):
        self.agent, self._rename_kind = agent, rename_kind
        self.episodes = []
        """The game, seed and actions of each episode."""

    def start_episode(self, game):
        self.game, self.state = game, game.reset(seed=len(self.episodes))
        self.episodes.append((game, len(self.episodes), []))
        self.agent.start_episode(self.build_observation())

    def apply_action(self, action):
        self.state = self.game.step(self.state, action)
        self.episodes[-1][2].append(action)
        self.agent.observe_transition(action, self.build_observation())

    def run_scripts(self, game, *scripts):
        """Run an episode for each of `scripts`, a string of keys of ACTIONS."""
        for script in scripts:
            self.start_episode(game)
            for key in script:
                self.apply_action(self.ACTIONS[key])
        return self

    def run_random_actions(self, game, step_count, seed=0):
        rng = Random(seed)
        self.start_episode(game)
        for _ in range(step_count):
            if self.state.outcome:
                self.start_episode(game)
            self.apply_action(rng.choice(game.actions))
        return self

    def run_agent(self, game, max_steps):
        """Run an episode with the agent's own actions, and return them."""
        self.start_episode(game)
        actions = self.episodes[-1][2]
        while len(actions) < max_steps and (action := self.agent.select_action()):
            self.apply_action(action)
        return actions

    def get_working_theory(self):
        return self.agent.posterior.rename_theory(self.agent.evidence.seen)

    def assert_episodes_replay(self):
        theory = self.get_working_theory()
        for game, seed, actions in self.episodes:
            expected = list_frames(game, actions, seed)
            assert list_frames(Game(theory, game.level), actions, seed) == expected, to_vgdl(theory)

    def assert_theory_transfers(self, level_text, script):
        """Compare the working theory with the true one on the observed episodes, and on `level_text`."""
        self.assert_episodes_replay()
        true_theory, actions = self.game.theory, [self.ACTIONS[key] for key in script]
        level = parse_level("\n".join(level_text.split()), true_theory, "level")
        expected = list_frames(Game(true_theory, level), actions)
        theory = self.get_working_theory()
        assert list_frames(Game(theory, level), actions) == expected, to_vgdl(theory)

    def list_rule_heads(self):
        return [(rule.patient, rule.agent, rule.effect) for rule in self.get_working_theory().rules]

    def get_learned_kind(self, name):
        return get_hierarchy(self.get_working_theory())[name]

    def build_observation(self):
        state, kinds, rename_kind = self.state, get_hierarchy(self.game.theory), self._rename_kind
        sprites = state.sprites()
        avatar = next((name for name in sprites if kinds[name].is_avatar), None)
        return Observation(
            self.game.level.width,
            self.game.level.height,
            {rename_kind(name): positions for name, positions in sprites.items()},
            avatar and rename_kind(avatar),
            {rename_kind(name): count for name, count in state.resources().items()},
            state.score,
            state.outcome,
            {rename_kind(name): kinds[name].colour for name in sprites},
            state.get_orientation() if self.game.theory.dialect != "paper" else (0, 0),
        )


@pytest.fixture(scope="session")
def create_simulator():
    """Return a function that creates a Simulator. Its keyword arguments are those of `tbrl.Agent`."""
    load_default_prior = cache(Prior.load)

    def create(dialect, rename_kind=str, **options):
        if not options.keys() & {"prior", "bias", "weight"}:
            options["prior"] = load_default_prior()
        return Simulator(Agent(dialect, **options), rename_kind)

    return create
