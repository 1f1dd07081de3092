"""Abduction: the rules of asp/vgdl that could cause the differences between a replay and its scene."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import combinations, product
from typing import NamedTuple

from tbrl.inference.explanation import UNBOUNDED, Setting
from tbrl.inference.factors.class_statistics import DIRECTION_NAMES
from tbrl.inference.factors.preconditions import list_thresholds
from tbrl.inference.learning_table import (
    find_parameter,
    get_default_class,
    get_dependency,
    get_health_change,
    has_edge_rules,
)
from tbrl.inference.likelihood import Replay
from tbrl.inference.scene import Scene, is_move
from tbrl.inference.sprite_tracker import is_overlapping
from tbrl.inference.transition import MAX_PUSH_LENGTH
from tbrl.language import (
    EDGE,
    TIME,
    Dialect,
    Params,
    Rule,
    Value,
    VocabularyEntry,
    get_effect_properties,
    get_vocabulary,
)
from tbrl.prior.effect_forms import get_threshold_parameter, is_idle_effect


class Cause(NamedTuple):
    """A rule, with the class parameter that it needs, and how many differences its properties cover."""

    rule: Rule
    setting: Setting | None
    cover_count: float


class SceneFacts(NamedTuple):
    """What the rest of the evidence says about the sprites of a scene."""

    amounts: Mapping[str, set[int]]
    """The counts that were held of each known resource."""
    health_changes: Mapping[str, int]
    get_change_period: Callable[[str], int]
    """The period at which sprites of a kind have vanished without a collision, or 0."""
    get_max_count: Callable[[str], int]


class Abducer:
    """Generates causes for one replay of a scene."""

    def __init__(self, scene: Scene, replay: Replay, facts: SceneFacts, dialect: Dialect) -> None:
        self._scene, self._replay, self._differences = scene, replay, replay.differences
        self._facts, self._amounts, self._dialect = facts, facts.amounts, dialect
        self._resource_errors = dict(replay.differences.resource_errors)
        self._surviving_counts = Counter(sprite.kind for sprite in scene.results)
        self._actor_counts = Counter(actor.kind for actor in scene.actors)

    def generate_causes(self) -> Iterator[Cause]:
        for entry, flags in _list_templates(self._dialect):
            for params in self._generate_params(entry, flags):
                for patient, agent, timer_params in self._pairs:
                    rule = Rule(patient, agent, entry.name, Params(params, **timer_params))
                    if cover_count := self._count_covered(rule):
                        yield from self._complete_rule(rule, entry, cover_count)

    def generate_settings(self, rule: Rule) -> Iterator[Setting]:
        """Yield values for the class parameters that `rule` reads, including its resource's capacity."""
        entry = get_vocabulary(self._dialect).classes.get(get_default_class("resource"))
        final_inventory = dict(self._scene.final_inventory or ())
        for verb, *arguments in get_effect_properties(rule, self._dialect) if entry else ():
            if entry and verb == "gives" and (amount := final_inventory.get(arguments[1], 0)) > 0:
                yield Setting(arguments[1], entry.name, str(find_parameter(entry, "capacity")), amount)
        yield from self._generate_dependencies(rule)

    def generate_number_variants(self, rule: Rule) -> Iterator[Rule]:
        """Yield `rule` with the score, amount, capacity or timer that would fit the scene."""
        entry, scene = get_vocabulary(self._dialect).effects[rule.effect], self._scene
        values: dict[str | None, Value] = {}
        if score_error := self._differences.score_error:
            name = _find_score_parameter(entry)
            values[name] = int(str(rule.params.get(str(name), 0))) + score_error
        for verb, *arguments in get_effect_properties(rule, self._dialect):
            if verb == "gives" and (error := self._resource_errors.get(arguments[1])):
                if name := find_parameter(entry, "amount"):
                    values[name] = int(str(rule.params.get(name, entry.parameters[name].default))) + error
                if _has_capacity(entry):
                    amount = dict(scene.final_inventory or ()).get(arguments[1], 0)
                    values[find_parameter(entry, "capacity")] = amount if error < 0 else UNBOUNDED
        yield from (
            replace(rule, params=Params({**rule.params, name: value}))
            for name, value in values.items()
            if name
        )
        yield from self._generate_row_pushes(rule)
        if rule.agent == TIME:
            period = math.gcd(scene.tick, *(value for value in rule.params.values() if type(value) is int))
            for timer_params in self._list_timer_params(period):
                yield replace(rule, params=Params(rule.params, **timer_params))

    def _generate_row_pushes(self, rule: Rule) -> Iterator[Rule]:
        """Yield `rule` repeated along a whole row, if it moves a sprite that another of its kind hits."""
        entry = get_vocabulary(self._dialect).effects[rule.effect]
        is_push = rule.patient == rule.agent and entry.properties == (("moves", "patient"),)
        if (
            is_push
            and self._actor_counts[rule.patient] > 2
            and (name := find_parameter(entry, "repetitions"))
        ):
            yield replace(rule, params=Params({**rule.params, name: MAX_PUSH_LENGTH}))

    @cached_property
    def _pairs(self) -> list[tuple[str, str, dict[str, Value]]]:
        """The (patient, agent, timer parameters) that may have fired a rule."""
        scene, (width, height) = self._scene, self._scene.size
        pairs = {(collision.kind, collision.other): None for collision in self._replay.collisions}
        positions = [(actor.kind, path[2:]) for actor in scene.actors for path in actor.paths if path]
        if not pairs:  # The engine reports no collision between sprites that have not moved.
            pairs = {
                (kind, other_kind): None
                for (kind, position), (other_kind, other_position) in combinations(positions, 2)
                if is_overlapping(position, other_position)
            }
        pairs |= {(agent, patient): None for patient, agent in pairs}
        if has_edge_rules(self._dialect):
            positions += ((sprite.kind, (sprite.x, sprite.y)) for sprite in self._replay.sprites)
            pairs |= {
                (kind, EDGE): None
                for kind, (x, y) in positions
                if not (0 <= x <= width - 1 and 0 <= y <= height - 1)
            }
        periods = {kind: self._facts.get_change_period(kind) for kind in self._differences.extra}
        return [
            *((patient, agent, {}) for patient, agent in pairs),
            *(
                (kind, TIME, params)
                for kind, period in periods.items()
                for params in self._list_timer_params(period)
            ),
        ]

    @cached_property
    def _has_stopped_actor(self) -> bool:
        """Whether a sprite that the replay has elsewhere ended the scene where its own move began."""
        results = {sprite[:3] for sprite in self._scene.results}
        return any(
            path and is_move(path) and (actor.kind, *path[:2]) in results
            for actor in self._scene.actors
            if actor.kind in self._differences.displaced
            for path in actor.paths
        )

    def _list_timer_params(self, tick: int) -> list[dict[str, Value]]:
        parameters = get_vocabulary(self._dialect).timer_parameters
        return [
            {
                name: is_repeating if parameter.type == "boolean" else tick
                for name, parameter in parameters.items()
            }
            for is_repeating in ((True, False) if parameters and tick > 1 else ())
        ]

    def _generate_params(
        self, entry: VocabularyEntry, flags: Mapping[str, Value]
    ) -> Iterator[dict[str, Value]]:
        """Yield values for the required parameters, from the differences that their properties concern."""
        domains: dict[str, Sequence[Value]] = {}
        resource_parameter = None
        for verb, *arguments in entry.properties:
            if verb in ("makes", "removes"):
                kinds = self._differences.missing if verb == "makes" else self._differences.extra
                domains[arguments[0]] = list(dict.fromkeys(kinds))
            elif verb == "gives":
                domains[arguments[1]] = list(self._resource_errors)
            elif verb == "needs":
                resource_parameter, bound = arguments[1:]
                domains[resource_parameter] = list(self._amounts)
            elif verb == "pays" and entry.parameters[arguments[0]].required:
                domains[arguments[0]] = [self._differences.score_error] * bool(self._differences.score_error)
        if _has_capacity(entry):
            domains |= {
                str(find_parameter(entry, "capacity")): [UNBOUNDED],
                str(find_parameter(entry, "amount")): [1],
            }
        domains = {name: values for name, values in domains.items() if name in entry.parameters}
        known_names = {*domains, *([get_threshold_parameter(entry)] if resource_parameter else [])}
        if any(
            parameter.required and name not in known_names for name, parameter in entry.parameters.items()
        ):
            return
        for values in product(*domains.values()):
            params = {**dict(zip(domains, values, strict=True)), **flags}
            if resource_parameter is None:
                yield params
                continue
            resource = str(params[resource_parameter])
            thresholds = list_thresholds(self._amounts[resource], bound)[:2]
            # If no other amount has had this effect, the one that is held now is the threshold.
            thresholds += (
                amount for name, amount in self._scene.inventory if name == resource and amount > 0
            )
            for threshold in dict.fromkeys(thresholds):
                yield params | {get_threshold_parameter(entry): threshold}

    def _count_covered(self, rule: Rule) -> float:
        """Return how many differences `rule` could cause, or 0 if it would cause an unobserved one."""
        differences, cover_count = self._differences, 0.0
        properties = get_effect_properties(rule, self._dialect)
        for verb, *arguments in properties:
            kind = arguments[0] if arguments else ""
            if verb == "removes":
                if kind in differences.extra:
                    is_single = kind in (rule.patient, rule.agent) and rule.agent != TIME
                    cover_count += 1 if is_single else differences.extra.count(kind)
                elif (
                    self._surviving_counts[kind] >= self._actor_counts[kind]
                    and kind not in differences.displaced
                ):
                    return 0
            elif verb == "makes":
                if kind not in differences.missing:
                    return 0
                cover_count += differences.missing.count(kind) if rule.agent == TIME else 1
            elif verb == "gives":
                if kind != self._scene.avatar or arguments[1] not in self._resource_errors:
                    return 0
                cover_count += 1
            elif verb == "moves":
                cover_count += (
                    differences.displaced_count
                    if kind in differences.displaced
                    else 0.3 * (kind in differences.extra)
                )
            elif verb in ("blocks", "else_blocks"):
                cover_count += differences.displaced_count * (1 if kind in differences.displaced else 0.8)
                if self._has_stopped_actor:  # A block also prevents whatever the move would have caused.
                    cover_count += differences.error_count - differences.displaced_count
            elif verb == "alters":
                cover_count += kind in differences.turned
            elif verb == "pays":
                cover_count += bool(differences.score_error)
        return cover_count if properties else differences.displaced_count

    def _complete_rule(self, rule: Rule, entry: VocabularyEntry, cover_count: float) -> Iterator[Cause]:
        """Yield `rule` with its amount, with and without the unexplained score, and with its settings."""
        amount_parameter = find_parameter(entry, "amount")
        for verb, *arguments in get_effect_properties(rule, self._dialect):
            if verb == "gives" and amount_parameter and amount_parameter != get_threshold_parameter(entry):
                rule = replace(
                    rule,
                    params=Params({**rule.params, amount_parameter: self._resource_errors[arguments[1]]}),
                )
        variants = [(rule, cover_count)]
        score_parameter, score_error = find_parameter(entry, "score"), self._differences.score_error
        has_own_score = any(verb == "pays" for verb, *_ in entry.properties)
        if score_parameter and score_error and self._scene.score and not has_own_score:
            scoring_rule = replace(rule, params=Params({**rule.params, score_parameter: score_error}))
            variants.append((scoring_rule, cover_count + 1))
        variants += ((variant, cover_count) for variant in self._generate_row_pushes(rule))
        settings: list[Setting | None] = [None, *self._generate_dependencies(rule)]
        for (variant, count), setting in product(variants, settings):
            yield Cause(variant, setting, count)

    def _generate_dependencies(self, rule: Rule) -> Iterator[Setting]:
        """Yield values for the parameter of the patient's or the agent's class that `rule` reads."""
        vocabulary, dependency = get_vocabulary(self._dialect), get_dependency(rule.effect)
        entry = dependency and vocabulary.classes.get(dependency.sprite_class or get_default_class("static"))
        if not dependency or not entry:
            return
        kind = rule.patient if dependency.role == "patient" else rule.agent
        values: Sequence[Value]
        if get_health_change(rule.effect):
            damage = -self._facts.health_changes.get(kind, 0)
            values = [damage + 1, UNBOUNDED]
        elif entry.parameters[dependency.parameter].type == "direction":
            values = list(DIRECTION_NAMES.values())
        elif entry.parameters[dependency.parameter].refers_to_kinds:
            destinations = [sprite for sprite in self._scene.results if sprite.kind == rule.patient]
            kinds = (
                sprite.kind
                for sprite in self._scene.results
                if sprite.kind != rule.patient
                and any(is_overlapping(sprite[1:], each[1:]) for each in destinations)
            )
            # The rarest is the likeliest.
            values = sorted(dict.fromkeys(kinds), key=self._facts.get_max_count)[:1]
        else:
            before, after = dict(self._scene.inventory), dict(self._scene.final_inventory or ())
            gain = after.get(kind, 0) - before.get(kind, 0)
            values = [gain] * (gain != 0 and kind in self._resource_errors)
        yield from (Setting(kind, dependency.sprite_class, dependency.parameter, value) for value in values)


@cache
def _list_templates(dialect: Dialect) -> Sequence[tuple[VocabularyEntry, Mapping[str, Value]]]:
    """Return each effect that can matter, without flags and with each flag that adds a property."""
    return [
        (entry, flags)
        for entry in get_vocabulary(dialect).effects.values()
        if not is_idle_effect(entry, dialect)
        for flags in (
            {},
            *(
                {flag: True}
                for flag, _ in entry.conditional_properties
                if flag in entry.parameters and entry.parameters[flag].type == "boolean"
            ),
        )
    ]


def _has_capacity(entry: VocabularyEntry) -> bool:
    """Return whether the effect itself, rather than a class, states its resource's capacity."""
    verbs = {verb for verb, *_ in entry.properties}
    return "gives" in verbs and "needs" not in verbs and bool(find_parameter(entry, "capacity"))


def _find_score_parameter(entry: VocabularyEntry) -> str | None:
    required_parameters = (
        arguments[0]
        for verb, *arguments in entry.properties
        if verb == "pays" and entry.parameters[arguments[0]].required
    )
    return next(required_parameters, find_parameter(entry, "score"))
