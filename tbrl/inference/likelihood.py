"""The likelihood of a scene under an explanation: the engine replays it, and each difference is an error."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

from tbrl.engine import Collision, Predicate, Rules, State
from tbrl.engine.bridge import Handle
from tbrl.engine.report import RuleFiring, parse_inventory, parse_report
from tbrl.engine.serialization import format_inventory, serialize_theory
from tbrl.engine.terms import RawTerm, format_compound
from tbrl.inference.explanation import Explanation, apply_explanation
from tbrl.inference.hidden_state import HiddenState, estimate_hidden_state, list_accumulations
from tbrl.inference.scene import Actor, Scene, Sprite
from tbrl.language import (
    Level,
    Params,
    Rule,
    Theory,
    get_effect_properties,
    get_hierarchy,
    get_named_kinds,
)

_load_scripted_rules = Predicate("scene_replay", "load_scripted_rules", "agent/scene_replay.pl", brief=True)
_run_replays = Predicate("scene_replay", "replay_scene", "agent/scene_replay.pl", brief=True)

_MIN_REPLAY_COST = 8
"""The cost of compiling the rules, in simulated sprites."""
_MAX_CACHED_REPLAYS = 1024
"""A search replays a scene under its parent explanation again for each edit."""
POSITION_TOLERANCE = 0.08
"""In cells. A push is truncated to pixels, whose size the agent only estimates."""


class Differences(NamedTuple):
    """How the observed end of a scene differs from a predicted one."""

    missing: tuple[str, ...]
    """The kind of each observed sprite that was not predicted."""
    extra: tuple[str, ...]
    """The kind of each predicted sprite that was not observed."""
    displaced: tuple[str, ...]
    turned: tuple[str, ...]
    resource_errors: tuple[tuple[str, int], ...]
    """The observed count of a resource minus the predicted count, where they differ."""
    score_error: int

    @property
    def displaced_count(self) -> float:
        """Displaced sprites count little beyond the first, since one block or push displaces a row."""
        return (3 + len(self.displaced)) / 4 if self.displaced else 0

    @property
    def error_count(self) -> float:
        other_count = len(self.missing) + len(self.extra) + len(self.turned) + len(self.resource_errors)
        return self.displaced_count + other_count + bool(self.score_error)


class Replay(NamedTuple):
    """The engine's prediction for one choice of the actors' paths."""

    differences: Differences
    sprites: tuple[Sprite, ...]
    score: float
    fired: tuple[RuleFiring, ...]
    collisions: tuple[Collision, ...]


class SceneReplayer:
    """Replays scenes under explanations, with the classes and options of `theory`."""

    def __init__(self, theory: Theory) -> None:
        self.theory, self._hierarchy = theory, get_hierarchy(theory)
        self._options = Params(
            {name: value for name, value in theory.options.items() if isinstance(value, int)}
        )
        self.total_cost = 0
        """The sum of `Scene.replay_cost` over the replays that were not cached."""
        self._get_rule_kinds = cache(self._list_rule_kinds)
        self.replay_scene = lru_cache(_MAX_CACHED_REPLAYS)(self._replay_scene)

    def count_errors(self, scene: Scene, explanation: Explanation) -> float:
        return self.replay_scene(scene, explanation)[0].differences.error_count

    def _replay_scene(self, scene: Scene, explanation: Explanation) -> list[Replay]:
        """Return a replay for each choice of paths, those with the fewest errors first."""
        rules, names = self.select_rules(scene, explanation.rules)
        names.update(name for name, _ in (*scene.inventory, *(scene.final_inventory or ())))
        names.update(str(setting.value) for setting in explanation.settings if setting.kind in names)
        names.update(*(self._hierarchy[name].ancestors for name in names if name in self._hierarchy))
        dialect = self.theory.dialect
        kinds = apply_explanation(
            (kind for kind in self.theory.kinds if kind.name in names),
            explanation._replace(rules=rules),
            dialect,
        )
        accumulations = list_accumulations(explanation.rules, dialect)
        hidden_states = tuple(estimate_hidden_state(actor, accumulations) for actor in scene.actors)
        key = kinds, rules, hidden_states, self._options
        if (replays := scene.replays.get(key)) is None:
            self.total_cost += _MIN_REPLAY_COST + scene.replay_cost
            theory = Theory(dialect, kinds, rules, options=self._options)
            replays = scene.replays[key] = run_scene(scene, theory, hidden_states)
        assert isinstance(replays, list)
        return replays

    def select_rules(self, scene: Scene, rules: Sequence[Rule]) -> tuple[tuple[Rule, ...], set[str]]:
        """Return those of `rules` that can fire in `scene`, and the kinds that they or the scene name."""
        present_kinds = set(scene.agents)
        while True:
            selected = [
                rule for rule in rules if rule.patient in present_kinds and rule.agent in present_kinds
            ]
            made_kinds = {kind for rule in selected for kind in self._get_rule_kinds(rule)[0]}
            if made_kinds <= present_kinds:
                return tuple(selected), present_kinds.union(*(self._get_rule_kinds(r)[1] for r in selected))
            present_kinds |= made_kinds

    def get_named_kinds(self, rule: Rule) -> set[str]:
        return {rule.patient, rule.agent, *self._get_rule_kinds(rule)[1]}

    def _list_rule_kinds(self, rule: Rule) -> tuple[list[str], list[str]]:
        """Return the leaf kinds that `rule` makes, and all the kinds that its parameters name."""
        dialect, kinds = self.theory.dialect, self._hierarchy
        made_kinds = [
            leaf
            for verb, *arguments in get_effect_properties(rule, dialect)
            if verb == "makes"
            for leaf in kinds.get_leaves(arguments[0])
        ]
        return made_kinds, [*get_named_kinds(rule, dialect)]


def run_scene(scene: Scene, theory: Theory, hidden_states: Sequence[HiddenState]) -> list[Replay]:
    """Return the replays of `scene` under `theory`, given each actor's hidden state."""
    actors = [
        format_compound(
            "actor",
            actor.kind,
            *actor.orientation,
            hidden_state.health_change,
            format_inventory(scene.inventory if actor.kind == scene.avatar else hidden_state.inventory),
            _format_paths(actor),
        )
        for actor, hidden_state in zip(scene.actors, hidden_states, strict=True)
    ]
    action = "use" if scene.action == "wait" else scene.action  # Some dialects skip the avatar on `wait`.
    results = _run_replays(
        _load_rules(theory),
        _get_empty_state(Theory(theory.dialect, options=theory.options), scene.size),
        format_compound("scene", scene.tick, action, actors),
    )
    replays = [_parse_replay(result, scene, theory) for result in results]
    return sorted(replays, key=lambda replay: replay.differences.error_count)


def _format_paths(actor: Actor) -> RawTerm:
    return RawTerm(str([list(path) if path else "none" for path in actor.paths]))


@lru_cache(maxsize=512)
def _load_rules(theory: Theory) -> Handle:
    return Handle(*_load_scripted_rules(serialize_theory(theory)))


@lru_cache(maxsize=64)
def _get_empty_state(theory: Theory, size: tuple[int, int]) -> State:
    return Rules(theory).start(Level(*size, ()))


def _parse_replay(result: Any, scene: Scene, theory: Theory) -> Replay:
    rows, inventory, score, firings, collisions = result
    sprites = tuple(Sprite(*row) for row in rows)
    report = parse_report((firings, collisions, ()), theory)
    resource_errors: dict[str, int] = {}
    if scene.final_inventory is not None and any(
        get_hierarchy(theory)[sprite.kind].is_avatar for sprite in sprites
    ):
        resource_errors = dict(scene.final_inventory)
        for name, amount in parse_inventory(inventory):
            resource_errors[name] = resource_errors.get(name, 0) - amount
    differences = Differences(
        *_compare_sprites(scene.results, sprites),
        tuple(item for item in resource_errors.items() if item[1]),
        0 if scene.score is None else round(scene.score - score),
    )
    return Replay(differences, sprites, score, report.fired, report.contacts)


def _compare_sprites(
    observed: Sequence[Sprite], predicted: Sequence[Sprite]
) -> tuple[tuple[str, ...], tuple[str, ...], tuple[str, ...], tuple[str, ...]]:
    """Return the kinds of the missing, extra, displaced and turned sprites."""
    unmatched, unexpected, turned = list(predicted), [], []
    for sprite in observed:
        for index, other in enumerate(unmatched):
            if (
                other.kind == sprite.kind
                and abs(other.x - sprite.x) + abs(other.y - sprite.y) < POSITION_TOLERANCE
            ):
                del unmatched[index]
                if (sprite.dx or sprite.dy) and sprite[3:] != other[3:]:
                    turned.append(sprite.kind)
                break
        else:
            unexpected.append(sprite.kind)
    extra, missing, displaced = [sprite.kind for sprite in unmatched], [], []
    for kind in unexpected:
        if kind in extra:
            extra.remove(kind)
            displaced.append(kind)
        else:
            missing.append(kind)
    return tuple(missing), tuple(extra), tuple(displaced), tuple(turned)
