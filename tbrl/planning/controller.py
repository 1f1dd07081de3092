"""Executes a subgoal among moving sprites, one action at a time, at the risk that the posterior gives."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from tbrl.engine import Predicate
from tbrl.planning.generators.pursuits import list_target_cells
from tbrl.planning.information import compute_information
from tbrl.planning.model.board import SpriteGroup
from tbrl.planning.model.cost_map import ACTION_VECTORS, IMPASSABLE_COST, CellTarget
from tbrl.planning.model.kinds import get_legal_actions
from tbrl.planning.search.beam import BeamObjective, estimate_risk, is_survivable, search_beam
from tbrl.planning.situation import Situation
from tbrl.planning.subgoals import Evaluation, Pursuit, Route, Survival

_MAX_GROWTH_COUNT = 2
_trace_route = Predicate("routes", "trace_route", "agent/routes.pl", brief=True)


class _RouteStep(NamedTuple):
    action: str
    start: tuple[float, float]
    is_walk: bool


class Controller:
    """Follows a route while it is safe, and otherwise searches a few ticks ahead in the engine.

    `caution` is a factor on `proximity_cost`.
    """

    def __init__(self, situation: Situation, evaluation: Evaluation, rng: Random, caution: float = 1) -> None:
        self.evaluation, self._rng, self._caution = evaluation, rng, caution
        self._config = situation.config
        self._planned_actions: deque[str] = deque()
        self._route_steps: list[_RouteStep] = []
        self._min_distance, self._failed_stall_count = math.inf, 0
        self._last_progress_tick = situation.tick
        if isinstance(route := evaluation.execution, Route):
            trace = _trace_route(
                situation.confident_search.option_model.rules, situation.static_state, route.actions
            )
            self._route_steps = [
                _RouteStep(action, (x, y), not fired and index + 1 < len(trace))
                for index, (action, (x, y, fired)) in enumerate(zip(route.actions, trace, strict=False))
            ]

    def is_finished(self, situation: Situation) -> bool:
        """Return whether the route has ended, or the avatar stands on the static target that it pursued."""
        execution, sprites = self.evaluation.execution, situation.observation.sprites
        if isinstance(execution, Pursuit):
            return (
                execution.mover == situation.avatar.kind
                and execution.target not in situation.beliefs.dynamic_kinds
                and sprites[execution.mover][0] in sprites.get(execution.target, ())
            )
        return isinstance(execution, Route) and not self._route_steps

    def has_timed_out(self, situation: Situation) -> bool:
        """Next to a static target there is nothing to wait for, so the timeout is shorter."""
        execution, timeout = self.evaluation.execution, situation.config.subgoal_timeout
        if isinstance(execution, Survival):
            return situation.tick - max(execution.end_tick, self._last_progress_tick) > timeout
        is_static = (
            isinstance(execution, Pursuit)
            and situation.beliefs.dynamic_kinds.isdisjoint((execution.target, execution.helper))
            and execution.mover in situation.rewards.controlled_kinds
        )
        return situation.tick - self._last_progress_tick > (
            timeout // self._config.arrival_timeout_divisor
            if is_static and self._min_distance <= self._config.arrival_distance
            else timeout
        )

    def record_progress(self, tick: int) -> None:
        self._last_progress_tick, self._min_distance = tick, math.inf

    def discard_plan(self) -> None:
        """Forget the actions that the last search planned."""
        self._planned_actions.clear()

    def select_action(self, situation: Situation) -> str:
        if (action := self._follow_route(situation)) is not None:
            self._planned_actions.clear()
            return action
        if (
            not self._planned_actions
            or self._has_target_moved(situation)
            or self._estimate_risk(situation, list(self._planned_actions))
        ):
            self._planned_actions = deque(self._search_actions(situation))
        return self._planned_actions.popleft()

    def _has_target_moved(self, situation: Situation) -> bool:
        """Return whether a nearby target has just made a random move, which the plan could only guess."""
        execution = self.evaluation.execution
        if not isinstance(execution, Pursuit):
            return False
        x, y = situation.observation.sprites[situation.avatar.kind][0]
        return ("random",) in situation.beliefs.kinds[execution.target].properties and any(
            pose.last_move_tick == situation.tick - 1
            and abs(pose.x - x) + abs(pose.y - y) <= self._config.nearby_distance
            for pose in situation.evidence.tracker.poses.get(execution.target, {}).values()
        )

    def _follow_route(self, situation: Situation) -> str | None:
        """Return the route's next action, or None if the avatar is not on the route or it is unsafe."""
        steps, observation = self._route_steps, situation.observation
        if not steps:
            return None
        position = tuple(observation.sprites[situation.avatar.kind][0])
        indices = [
            index for index in range(self._find_waypoint_index() + 1) if steps[index].start == position
        ]
        if not indices:
            return None
        if indices[-1]:
            del steps[: indices[-1]]
            self._last_progress_tick = situation.tick
        action, _, is_walk = steps[0]
        actions, evidence = [step.action for step in steps[: self._config.risk_depth]], situation.evidence
        if self._estimate_risk(situation, actions) or not is_survivable(
            evidence.rules,
            evidence.state,
            self._rng.getrandbits(30),
            actions[:2],
            get_legal_actions(evidence),
            self._config.escape_depth,
            situation.list_suspendable_kinds(self._config.risk_depth),
        ):
            return None
        only_turns = situation.beliefs.kinds[situation.avatar.kind].settings.get(
            "rotateInPlace"
        ) and observation.orientation != ACTION_VECTORS.get(action)
        if not is_walk and not only_turns:
            del steps[0]
            self.record_progress(situation.tick)
        return action

    def _find_waypoint_index(self) -> int:
        """Return the index of the step that ends the current walk."""
        return next(index for index, step in enumerate(self._route_steps) if not step.is_walk)

    def _search_actions(self, situation: Situation) -> list[str]:
        """Return the first actions of the best plan. The beam grows while it stalls or foresees a loss."""
        config, evidence = self._config, situation.evidence
        objective, distance = self._build_objective(situation)
        stall_count = self._count_stalls(situation.tick, distance)
        growth_count = max(stall_count, bool(objective.converging_kinds))
        while True:
            width = round(config.beam_width * config.width_growth**growth_count)
            depth = round(config.beam_depth * config.depth_growth**growth_count)
            if not objective.converging_kinds:
                objective = replace(objective, suspendable_kinds=situation.list_suspendable_kinds(depth))
            seed = self._rng.getrandbits(30)
            plan = search_beam(evidence.rules, evidence.state, seed, objective, width, depth)
            if objective.accepts_loss and plan.reward_depth:
                return plan.actions[: plan.reward_depth]
            if stall_count and not plan.reward_depth and plan.final_distance >= self._min_distance:
                self._failed_stall_count = stall_count
            if growth_count < _MAX_GROWTH_COUNT and not is_survivable(
                evidence.rules,
                evidence.state,
                seed,
                plan.actions,
                objective.actions,
                config.escape_depth,
                objective.suspendable_kinds,
            ):
                growth_count += 1
            elif not objective.first_action_risks and self._estimate_risk(situation, plan.actions):
                risks = {
                    action: self._estimate_risk(situation, [action], True) for action in objective.actions
                }
                objective = replace(objective, first_action_risks=risks)
            else:
                return plan.actions[: min(plan.reward_depth or depth, max(1, depth // 2))]

    def _count_stalls(self, tick: int, distance: int) -> int:
        """Return how often the beam grows for lack of progress. A size that found none is not repeated."""
        if distance < self._min_distance:
            if self._min_distance < math.inf:
                self._last_progress_tick = tick
            self._min_distance, self._failed_stall_count = distance, 0
        growth_ticks = self._config.first_growth_ticks, self._config.second_growth_ticks
        stall_count = sum(tick - self._last_progress_tick > ticks for ticks in growth_ticks)
        is_stalled = distance > self._config.arrival_distance and stall_count > self._failed_stall_count
        return stall_count if is_stalled else 0

    def _estimate_risk(self, situation: Situation, plan: Sequence[str], is_critical: bool = False) -> float:
        """Pair each rollout with a sampled theory of the avatar's untested collisions with dynamic kinds."""
        situation.check_deadline()
        beliefs, avatar, sprites = situation.beliefs, situation.avatar.kind, situation.observation.sprites
        x, y = sprites[avatar][0]
        nearby_kinds = [
            kind
            for kind in beliefs.dynamic_kinds.intersection(sprites) - situation.rewards.controlled_kinds
            if any(abs(x - u) + abs(y - v) <= self._config.nearby_distance for u, v in sprites[kind])
        ]
        pairs = {frozenset((avatar, kind)) for kind in nearby_kinds} & beliefs.untested_pairs
        pairs.discard(frozenset(self.evaluation.subgoal.kinds))
        theories = beliefs.sample_rules(frozenset(pairs), situation.config.rollout_count)
        if not (is_critical or pairs or situation.rewards.threats.intersection(nearby_kinds)):
            theories = theories[:1]
        return estimate_risk(
            theories,
            situation.evidence.state,
            self._rng.getrandbits(30),
            plan,
            get_legal_actions(situation.evidence),
            self._config.risk_depth,
            situation.list_suspendable_kinds(self._config.risk_depth),
        )

    def _build_objective(self, situation: Situation) -> tuple[BeamObjective, int]:
        """Return the beam's objective, and the avatar's distance from the subgoal."""
        beliefs, rewards, navigation = situation.beliefs, situation.rewards, situation.navigation
        execution = self.evaluation.execution
        distances = navigation.avatar_map.compute_distances(self._list_target_cells(situation))
        distance = distances[navigation.avatar_cell]
        objective = BeamObjective(
            actions=get_legal_actions(situation.evidence),
            distances=[min(cell_distance, distance + self._config.max_detour) for cell_distance in distances],
            count_values=rewards.count_values,
            resource_values={name: rewards.resource_values[name] for name in beliefs.kinds.leaves},
            point_value=situation.config.point_value,
            collision_rewards=_list_collision_rewards(situation),
            threats=sorted(rewards.threats),
            proximity_cost=situation.config.proximity_cost
            * self._caution
            * (
                self._config.survival_caution
                if isinstance(execution, Survival) or situation.evidence.has_timeout_win
                else 1
            ),
            projectiles=[
                kind for kind in rewards.projectiles if ("moves", "itself") in beliefs.kinds[kind].properties
            ],
        )
        if isinstance(execution, Survival) or distance >= IMPASSABLE_COST:
            return replace(
                objective,
                distances=[
                    min(d, self._config.max_centre_distance) // self._config.centre_distance_divisor
                    for d in distances
                ],
            ), 0
        if not isinstance(execution, Pursuit) or execution.helper:
            return objective, distance
        if execution.mover not in rewards.controlled_kinds:
            return replace(objective, converging_kinds=(execution.mover, execution.target)), distance
        is_chase = execution.target in beliefs.dynamic_kinds and execution.mover not in objective.projectiles
        return replace(
            objective,
            collision_rewards={
                **objective.collision_rewards,
                (execution.mover, execution.target): self._config.subgoal_reward,
            },
            accepts_loss=self._is_test_deterred(situation, execution),
            target_kinds=[execution.target] if is_chase else [],
            threats=sorted(rewards.threats - {execution.target})
            if execution.mover == situation.avatar.kind
            else objective.threats,
        ), distance

    def _is_test_deterred(self, situation: Situation, pursuit: Pursuit) -> bool:
        """Return whether the first test of a mover has stalled because it is on a deadly kind.

        It may protect the avatar, which no safe experiment can show. So while no win is known, the avatar
        takes the loss that the working theory predicts.
        """
        evidence, beliefs, navigation = situation.evidence, situation.beliefs, situation.navigation
        return (
            situation.tick - self._last_progress_tick > self._config.first_growth_ticks
            and not (evidence.has_count_win or evidence.has_timeout_win)
            and pursuit.mover == situation.avatar.kind
            and pursuit.target in beliefs.dynamic_kinds
            and beliefs.is_untested(pursuit.mover, pursuit.target)
            and any(map(navigation.is_deadly, navigation.get_cells(pursuit.target)))
        )

    def _list_target_cells(self, situation: Situation) -> list[CellTarget]:
        """With no target, the avatar keeps to the centre of the level, where it has space to evade."""
        execution, navigation = self.evaluation.execution, situation.navigation
        if isinstance(execution, Pursuit):
            return list_target_cells(situation, execution)
        if self._route_steps:
            return [(0, navigation.get_cell(*self._route_steps[self._find_waypoint_index()].start))]
        return [(0, navigation.get_cell(situation.observation.width / 2, situation.observation.height / 2))]


def _list_collision_rewards(situation: Situation) -> dict[tuple[str, str], float]:
    """Return the information of each untested shot, and the negated risk of each untested collision."""
    beliefs, config, avatar = situation.beliefs, situation.config, situation.avatar
    collision_rewards = {}
    for target in map(
        SpriteGroup, sorted(situation.observation.sprites.keys() - situation.rewards.controlled_kinds)
    ):
        if beliefs.is_untested(avatar.kind, target.kind):
            collision_rewards[avatar.kind, target.kind] = -beliefs.compute_loss_probability(avatar, target)
        for projectile in situation.rewards.projectiles:
            if beliefs.is_untested(projectile, target.kind):
                information = compute_information(situation, SpriteGroup(projectile), target)
                collision_rewards[projectile, target.kind] = config.information_weight * information
    return collision_rewards
