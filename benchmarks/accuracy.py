"""How well a learned theory predicts a game's collisions and classes. corpus.py and gvgai.py report it."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from random import Random

from tbrl.agent.episode_runner import LevelRunner
from tbrl.agent.result import Result
from tbrl.engine import Game, Inventory, State
from tbrl.inference.hidden_state import HiddenState
from tbrl.inference.likelihood import run_scene
from tbrl.inference.scene import Actor, Scene
from tbrl.language import TIME, Hierarchy, Params, ResolvedKind, Theory, get_hierarchy
from tbrl.language.settings import as_name_tuple
from tbrl.studies.comparison.outcomes import TrialOutcome
from tbrl.studies.comparison.play import TrialWatcher

EVALUATION_STEPS, MIN_WATCHED_TICKS = 300, 50
COLUMNS = (
    "Collisions predicted",
    "Those with an effect",
    "Classes right",
    "Those seen to move",
    "The same, by behaviour",
)


class AccuracyWatcher(TrialWatcher):
    """Measures the accuracy of a trial's learned theory, on the levels that were played."""

    def __init__(self) -> None:
        super().__init__()
        self._tick_counts: Counter[str] = Counter()
        self._moved_kinds: set[str] = set()
        self._sprites: Mapping[str, list[list[float]]] = {}

    def stepped(self, state: State, found: object) -> None:
        previous_sprites, self._sprites = self._sprites, state.sprites()
        self._tick_counts.update(self._sprites.keys())
        self._moved_kinds.update(
            kind
            for kind, positions in previous_sprites.items()
            if (current := self._sprites.get(kind, [])) != positions and len(current) == len(positions)
        )

    def measure_result(self, result: Result, games: list[Game], runner: LevelRunner[Game]) -> object:
        played_levels = {run["level"] for run in result.runs if run["steps"]}
        played_games = [game for game in games if game.level.name in played_levels]
        return (
            measure_accuracy(result.learned, played_games, runner, self._tick_counts, self._moved_kinds)
            if played_games
            else None
        )


def measure_accuracy(
    learned: Theory,
    games: list[Game],
    runner: LevelRunner[Game],
    tick_counts: Mapping[str, int],
    moved_kinds: Collection[str],
) -> dict[str, list[int]]:
    """Return [correct, total] for each of COLUMNS."""
    met_kinds = {runner.anonymizer.names[kind] for kind, _ in runner.agent.evidence.inventories}
    results: dict[str, list[tuple[bool, int]]] = {column: [] for column in COLUMNS}
    for game in games:
        for collision, count in _count_collisions(game, met_kinds).items():
            true_result = _probe_collision(game.theory, game.theory, *collision)
            is_correct = _probe_collision(learned, game.theory, *collision) == true_result
            results[COLUMNS[0]].append((is_correct, count))
            if true_result != _probe_collision(replace(game.theory, rules=()), game.theory, *collision):
                results[COLUMNS[1]].append((is_correct, count))
    learned_kinds, true_kinds = get_hierarchy(learned), get_hierarchy(games[0].theory)
    for name, kind in true_kinds.items():
        if _is_moving(kind) and tick_counts.get(name, 0) >= MIN_WATCHED_TICKS:
            is_correct = _get_class(learned_kinds[name]) == _get_class(kind)
            results[COLUMNS[2]].append((is_correct, 1))
            results[COLUMNS[3]].append((is_correct, int(name in moved_kinds)))
            is_alike = _reduce_class(name, learned_kinds) == _reduce_class(name, true_kinds)
            results[COLUMNS[4]].append((is_correct or is_alike, int(name in moved_kinds)))
    return {
        column: [sum(count for is_correct, count in rows if is_correct), sum(count for _, count in rows)]
        for column, rows in results.items()
    }


def format_accuracy(outcomes: Iterable[TrialOutcome]) -> list[str]:
    """Return a cell for each of COLUMNS, pooled over trials that had an AccuracyWatcher."""
    accuracies = [accuracy for outcome in outcomes if (accuracy := outcome.result["measures"])]
    totals = ([sum(each[column][index] for each in accuracies) for index in (0, 1)] for column in COLUMNS)
    return [f"{correct / total:.1%} of {total:,}" if total else "" for correct, total in totals]


def _count_collisions(game: Game, kinds: Collection[str]) -> Counter[tuple[str, Inventory, str, Inventory]]:
    """Count the collisions among `kinds` in random play."""
    rng, collisions = Random(0), Counter[tuple[str, Inventory, str, Inventory]]()
    state = game.reset(rng.randrange(2**31))
    for _ in range(EVALUATION_STEPS):
        state, report = game.trace(state, rng.choice(game.actions))
        collisions.update(each[:4] for each in report.contacts if each.kind in kinds and each.other in kinds)
        state = game.reset(rng.randrange(2**31)) if state.outcome else state
    return collisions


def _probe_collision(
    theory: Theory, game: Theory, kind: str, inventory: Inventory, other_kind: str, other_inventory: Inventory
) -> object:
    """Return the sprites, score and avatar's inventory after `kind` moves onto `other_kind`."""
    kinds = get_hierarchy(game)
    avatar = next((name for name in (kind, other_kind) if kinds[name].is_avatar), None)
    actors = Actor(kind, (1, 0), ((2, 2, 3, 2),)), Actor(other_kind, (1, 0), ((3, 2, 3, 2),))
    avatar_inventory = inventory if avatar == kind else other_inventory
    scene = Scene((7, 5), 1, "right", actors, (), None, True, avatar, avatar_inventory, final_inventory=())
    rules = tuple(rule for rule in theory.rules if rule.agent != TIME)
    probe_theory = replace(theory, rules=rules, terminations=(), options=Params())
    replay = run_scene(scene, probe_theory, [HiddenState(0, inventory), HiddenState(0, other_inventory)])[0]
    sprites = sorted(
        (
            each.kind,
            round(each.x * 4),
            round(each.y * 4),
            each[3:] if _is_oriented_mover(kinds[each.kind]) else (),
        )
        for each in replay.sprites
    )
    return sprites, replay.score, sorted(replay.differences.resource_errors)


def _is_moving(kind: ResolvedKind) -> bool:
    has_speed = kind.settings.get("speed") or ("random",) in kind.properties
    return not kind.is_avatar and ("moves", "itself") in kind.properties and bool(has_speed)


def _is_oriented_mover(kind: ResolvedKind) -> bool:
    return _is_moving(kind) and ("oriented",) in kind.properties


def _get_class(kind: ResolvedKind) -> str | None:
    """Return the class, with one name for the classes that the engine plays alike."""
    if kind.sprite_class in ("Chaser", "Fleeing", "AStarChaser"):
        return "Fleeing" if kind.settings.get("fleeing") else "Chaser"
    return kind.sprite_class


def _reduce_class(name: str, kinds: Hierarchy) -> str | None:
    """Return the simplest class that the engine plays exactly as the declaration of `name`."""
    sprite_class, settings = _get_class(kinds[name]), kinds[name].settings
    if sprite_class == "Bomber" and not settings["prob"]:
        return "Missile"
    if sprite_class == "RandomPathAltChaser" and not settings["epsilon"]:
        sprite_class = "PathAltChaser"
    targets = (leaf for each in as_name_tuple(settings.get("stype1", ())) for leaf in kinds.get_leaves(each))
    # A chaser that keeps its target differs from one that takes the nearest only if there are several.
    is_unique = all(kinds[leaf].is_avatar for leaf in targets)
    return "PathChaser" if sprite_class == "PathAltChaser" and is_unique else sprite_class
