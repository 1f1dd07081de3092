"""Best-first search for the cheapest edits that make an explanation fit the stored scenes."""

import heapq
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, count, permutations
from typing import NamedTuple, Protocol

from tbrl.inference.evidence import Evidence
from tbrl.inference.explanation import Explanation, Setting
from tbrl.inference.factors.abduction import Abducer, SceneFacts
from tbrl.inference.factors.preconditions import generate_conditional_variants
from tbrl.inference.hidden_state import (
    estimate_hidden_state,
    generate_collecting_variants,
    list_accumulations,
)
from tbrl.inference.learning_table import is_order_ignored
from tbrl.inference.likelihood import SceneReplayer
from tbrl.inference.scene import Scene, is_move
from tbrl.language import Rule, get_effect_properties
from tbrl.prior.effect_forms import list_push_effects

ERROR_COST = 11.0
"""The negative log-likelihood of one difference between a replay and its scene."""
_REORDER_COST, _COST_TOLERANCE = 0.1, 1e-6
AVATAR_BUDGET, DEFAULT_BUDGET = 5000, 1500
"""The budget of one search, in simulated sprites: for a scene with the avatar, and for any other."""
_MAX_ROUTINE_COST = 10.0
"""Edits that cost more do not end the search, since a longer sequence of likelier edits may cost less."""
_MAX_EXPANSIONS = 24
_MAX_ABDUCED_REPLAYS = 4
"""For how many choices of a scene's paths causes are generated."""


class RepairContext(Protocol):
    """The evidence and the prior that a search reads."""

    evidence: Evidence

    @property
    def replayer(self) -> SceneReplayer: ...

    def get_rule_cost(self, rule: Rule) -> float:
        """Return the negative log base odds of `rule`."""

    def get_setting_cost(self, setting: Setting) -> float: ...

    def is_allowed(self, rule: Rule) -> bool:
        """Return whether an explanation may have `rule`, given what the observations revealed."""

    def is_variant_allowed(self, rule: Rule, variant: Rule) -> bool:
        """Return whether `variant` may replace `rule`."""

    def is_required(self, rule: Rule) -> bool:
        """Return whether an explanation must have `rule` or a variant with the same observation."""

    def get_scene_weight(self, scene: Scene) -> float: ...

    def find_affected_scenes(self, explanation: Explanation, other: Explanation) -> list[Scene]:
        """Return the scenes whose replays can differ between two explanations."""

    def get_resource_amounts(self, scene: Scene) -> Mapping[str, set[int]]:
        """Return the counts of each resource that were held in scenes like `scene`."""


class _Node(NamedTuple):
    cost: float
    """Relative to the root. It is optimistic until every affected scene has been replayed."""
    tie_breaker: int
    explanation: Explanation
    edit_cost: float
    target: Scene | None
    """The scene whose errors the last edit was to remove, until it has been replayed."""
    parent: Explanation | None = None


class RepairSearch:
    """Searches for an explanation that fits `targets`, and no other scene worse than `reference` does."""

    def __init__(self, context: RepairContext, reference: Explanation, targets: Sequence[Scene]) -> None:
        self._context, self._replayer = context, context.replayer
        self._reference, self._targets = reference, targets
        self._tie_breakers = count()

    def find_explanation(self, root: Explanation) -> Explanation:
        best_cost, best_explanation, solution_cost = math.inf, root, math.inf
        queue, visited = [_Node(0, 0, root, 0, None)], {root}
        budget = AVATAR_BUDGET if all(scene.avatar for scene in self._targets) else DEFAULT_BUDGET
        max_total_cost, expansion_count = self._replayer.total_cost + budget, 0
        while queue and (self._replayer.total_cost < max_total_cost or best_cost == math.inf):
            node = heapq.heappop(queue)
            if node.target:
                if node.cost < best_cost + ERROR_COST and not self._is_ineffective(node):
                    heapq.heappush(queue, self._replay_target(node))
                continue
            next_cost = queue[0].cost if queue else math.inf
            errors = self._compute_errors(node.explanation, max(next_cost, best_cost) - node.edit_cost)
            cost = node.edit_cost + sum(errors.values())
            if cost < best_cost:
                best_cost, best_explanation = cost, node.explanation
            if cost > next_cost:
                heapq.heappush(queue, node._replace(cost=cost))
                continue
            failing_scenes = [scene for scene, error in errors.items() if error > 0]
            if not failing_scenes and node.edit_cost <= _MAX_ROUTINE_COST:
                break
            if not failing_scenes:
                solution_cost = min(solution_cost, node.edit_cost)
            if node.edit_cost >= solution_cost:
                continue
            if (expansion_count := expansion_count + 1) > _MAX_EXPANSIONS:
                break
            target = failing_scenes[0]
            edits = chain(
                self.generate_edits(node.explanation, target),
                self._generate_collecting_edits(node.explanation, target),
                self._generate_pushing_edits(node.explanation, target),
            )
            for explanation, edit_cost, cover_count in edits:
                if explanation not in visited:
                    visited.add(explanation)
                    gain = min(errors[target], cover_count * self._context.get_scene_weight(target))
                    total_edit_cost = node.edit_cost + edit_cost
                    child_cost = cost + edit_cost - gain
                    heapq.heappush(
                        queue,
                        _Node(
                            child_cost,
                            next(self._tie_breakers),
                            explanation,
                            total_edit_cost,
                            target,
                            node.explanation,
                        ),
                    )
        return best_explanation

    def generate_edits(
        self, explanation: Explanation, scene: Scene
    ) -> Iterator[tuple[Explanation, float, float]]:
        """Yield (edited explanation, cost of the edit, the most errors in `scene` that it can remove)."""
        context, dialect = self._context, self._replayer.theory.dialect
        relevant_rules, _ = self._replayer.select_rules(scene, explanation.rules)
        indices = [len(explanation.rules)]
        indices += [] if is_order_ignored(dialect) else map(explanation.rules.index, reversed(relevant_rules))
        for abducer, error_count in self.create_abducers(explanation, scene):
            for rule, setting, cover_count in abducer.generate_causes():
                if context.is_allowed(rule) and rule not in explanation.rules:
                    base = explanation.set_parameter(setting) if setting else explanation
                    cost = context.get_rule_cost(rule) + (context.get_setting_cost(setting) if setting else 0)
                    # A block must follow the push that it undoes, and precede what it prevents.
                    is_block = ("blocks", rule.patient) in get_effect_properties(rule, dialect)
                    for rank, index in enumerate(indices if is_block else indices[:2] + indices[2:][-1:]):
                        yield base.insert_rule(index, rule), cost + _REORDER_COST * rank, cover_count
            for rule in relevant_rules:
                for edited, cost in self._generate_rule_edits(explanation, rule, abducer, scene, indices):
                    yield edited, cost, error_count

    def _generate_collecting_edits(
        self, explanation: Explanation, scene: Scene
    ) -> Iterator[tuple[Explanation, float, float]]:
        """Yield the edits that add a condition on a kind that an actor has removed, and so may hold."""
        context, dialect = self._context, self._replayer.theory.dialect
        past_pairs = {
            (kind, actor.kind)
            for actor in scene.actors
            if actor.kind != scene.avatar
            for kind, _ in actor.collision_counts
        }
        for rule in (rule for rule in explanation.rules if (rule.patient, rule.agent) in past_pairs):
            for variant in generate_collecting_variants(rule, dialect):
                if not context.is_variant_allowed(rule, variant):
                    continue
                base = explanation.replace_rule(rule, variant)
                base_cost = max(0.2, context.get_rule_cost(variant) - context.get_rule_cost(rule))
                for edited, cost, cover_count in self.generate_edits(base, scene):
                    if any(
                        rule.patient in self._replayer.get_named_kinds(new)
                        for new in set(edited.rules) - set(base.rules)
                    ):
                        yield edited, base_cost + cost, cover_count

    def _generate_pushing_edits(
        self, explanation: Explanation, scene: Scene
    ) -> Iterator[tuple[Explanation, float, float]]:
        """Yield a push with a rule that replaces the pushed sprite where it arrives.

        The push alone removes no difference, so the search would not reach the pair.
        """
        context, replay = self._context, self._replayer.replay_scene(scene, explanation)[0]
        movers = {actor.kind for actor in scene.actors if any(path and is_move(path) for path in actor.paths)}
        pushes = (
            Rule(patient, agent, effect)
            for collision in (replay.collisions if replay.differences.missing else ())
            for patient, agent in permutations((collision.kind, collision.other))
            if patient in replay.differences.extra and agent in movers
            for effect in list_push_effects(self._replayer.theory.dialect)
        )
        for push in dict.fromkeys(pushes):
            if push not in explanation.rules and context.is_allowed(push):
                base = explanation.insert_rule(0, push)
                for edited, cost, cover_count in self.generate_edits(base, scene):
                    if cover_count >= 2 and push in edited.rules:
                        yield edited, context.get_rule_cost(push) + cost, cover_count

    def create_abducers(self, explanation: Explanation, scene: Scene) -> Iterator[tuple[Abducer, float]]:
        """Yield an abducer and the error count for each distinct replay of `scene`."""
        replays = self._replayer.replay_scene(scene, explanation)
        distinct_replays = {(replay.differences, replay.collisions): replay for replay in replays}
        amounts = self._context.get_resource_amounts(scene)
        health_changes = {
            actor.kind: self._compute_health_change(actor_index, scene, explanation)
            for actor_index, actor in enumerate(scene.actors)
        }
        evidence = self._context.evidence
        facts = SceneFacts(amounts, health_changes, evidence.get_change_period, evidence.get_max_count)
        for replay in list(distinct_replays.values())[:_MAX_ABDUCED_REPLAYS]:
            abducer = Abducer(scene, replay, facts, self._replayer.theory.dialect)
            yield abducer, replay.differences.error_count

    def _compute_health_change(self, actor_index: int, scene: Scene, explanation: Explanation) -> int:
        """Return the actor's change under `explanation`, or else at a cost of 1 for each collision."""
        actor = scene.actors[actor_index]
        counts = [count for kind, count in actor.collision_counts if kind in scene.kinds]
        accumulations = list_accumulations(explanation.rules, self._replayer.theory.dialect)
        return estimate_hidden_state(actor, accumulations).health_change or -min(counts, default=0)

    def _generate_rule_edits(
        self, explanation: Explanation, rule: Rule, abducer: Abducer, scene: Scene, indices: Sequence[int]
    ) -> Iterator[tuple[Explanation, float]]:
        context, dialect = self._context, self._replayer.theory.dialect
        rule_cost = context.get_rule_cost(rule)
        for setting in abducer.generate_settings(rule):
            yield explanation.set_parameter(setting), context.get_setting_cost(setting)
        variants = (
            *abducer.generate_number_variants(rule),
            *generate_conditional_variants(rule, context.get_resource_amounts(scene), dialect),
        )
        for variant in variants:
            if variant not in explanation.rules and context.is_variant_allowed(rule, variant):
                yield (
                    explanation.replace_rule(rule, variant),
                    max(0.2, context.get_rule_cost(variant) - rule_cost),
                )
        remainder = explanation.remove_rule(rule)
        if not context.is_required(rule):
            yield remainder, -rule_cost
        own_index = explanation.rules.index(rule)
        for index in indices if len(indices) > 2 else ():
            yield remainder.insert_rule(index - (index > own_index), rule), _REORDER_COST

    def _is_ineffective(self, node: _Node) -> bool:
        """Return whether the last edit left the replays of its target as they were."""
        assert node.target is not None and node.parent is not None
        replays, parent_replays = (
            self._replayer.replay_scene(node.target, each) for each in (node.explanation, node.parent)
        )
        return [each.differences for each in replays] == [each.differences for each in parent_replays]

    def _replay_target(self, node: _Node) -> _Node:
        """Return `node` with the true error of its target, and no error for the other scenes."""
        assert node.target is not None
        error = max(0, self._compute_error(node.target, node.explanation))
        return node._replace(cost=max(node.cost, node.edit_cost + error), target=None)

    def _compute_errors(self, explanation: Explanation, max_total: float) -> dict[Scene, float]:
        """Return each affected scene's error, or only some once the sum is certain to exceed `max_total`.

        An error is negative only where the reference fails, so those scenes come first.
        """
        scenes = (*self._targets, *self._context.find_affected_scenes(explanation, self._reference))
        errors = {
            scene: self._compute_error(scene, explanation)
            for scene in scenes
            if scene in self._targets or self._replayer.count_errors(scene, self._reference)
        }
        for scene in scenes:
            if scene not in errors:
                errors[scene] = self._compute_error(scene, explanation)
                if errors[scene] and sum(errors.values()) > max_total + _COST_TOLERANCE:
                    break
        return errors

    def _compute_error(self, scene: Scene, explanation: Explanation) -> float:
        """Return the scene's negative log-likelihood, relative to the reference unless it is a target."""
        count_errors = self._replayer.count_errors
        baseline = 0 if scene in self._targets else count_errors(scene, self._reference)
        return self._context.get_scene_weight(scene) * (count_errors(scene, explanation) - baseline)
