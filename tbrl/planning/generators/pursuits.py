"""Subgoals that cause a collision with no plan made in advance: the controller descends a cost map."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import product

from tbrl.planning.information import compute_information
from tbrl.planning.model.board import SpriteGroup
from tbrl.planning.model.confinement import compute_push_probability
from tbrl.planning.model.cost_map import IMPASSABLE_COST, CellTarget
from tbrl.planning.model.kinds import get_named_targets
from tbrl.planning.model.navigation import Stack
from tbrl.planning.situation import Situation
from tbrl.planning.subgoals import Candidate, Estimate, Evaluation, Pursuit, Subgoal


def generate_pursuits(situation: Situation) -> Iterator[Candidate]:
    targets = sorted(situation.observation.sprites.keys() - situation.rewards.controlled_kinds)
    movers = list(map(SpriteGroup, situation.rewards.projectiles))
    if not situation.is_still:
        movers.insert(0, situation.avatar)
        yield from _generate_indirect_collisions(situation, targets)
    for mover, target in product(movers, map(SpriteGroup, targets)):
        estimate = _estimate_collision(situation, mover, target)
        subgoal = Subgoal("test" if estimate.information else "use", (mover.kind, target.kind), "pursuit")
        if not estimate.information and estimate.reward >= 0 and _is_safe_change(situation, mover, target):
            # It may lead to untested collisions that no other subgoal reaches.
            estimate = replace(estimate, information=situation.config.novelty_bonus / 2)
        yield _create_candidate(situation, subgoal, estimate, Pursuit(mover.kind, target.kind))


def list_target_cells(situation: Situation, pursuit: Pursuit) -> list[CellTarget]:
    """Return the cells that the avatar approaches for `pursuit`, each with its initial cost."""
    navigation = situation.navigation
    if pursuit.helper:
        return navigation.list_attack_cells(
            pursuit.mover, _find_obstacle_cells(situation, pursuit.helper, pursuit.target)
        )
    if pursuit.mover in situation.rewards.controlled_kinds:
        targets = navigation.list_attack_cells(pursuit.mover, navigation.get_cells(pursuit.target))
        is_chase = (
            pursuit.mover == situation.avatar.kind and pursuit.target in situation.beliefs.dynamic_kinds
        )
        if is_chase and navigation.compute_distance(targets) >= IMPASSABLE_COST:
            return navigation.list_interception_cells(pursuit.target)
        return targets
    distances = navigation.avatar_map.compute_distances(
        (0, cell) for cell in navigation.get_cells(pursuit.target)
    )
    return sorted(
        (min(distances[cell], situation.config.max_counted_steps), cell)
        for cell in navigation.get_cells(pursuit.mover)
    )[:1]


def _estimate_collision(situation: Situation, mover: SpriteGroup, target: SpriteGroup) -> Estimate:
    beliefs, information = situation.beliefs, compute_information(situation, mover, target)
    is_blind_push = information and mover == situation.avatar and target.kind not in beliefs.dynamic_kinds
    return Estimate(
        reward=situation.rewards.compute_expected_reward(mover, target),
        information=information,
        reachability_loss=compute_push_probability(beliefs.predict_outcomes(mover, target))
        if is_blind_push
        else 0,
        loss_probability=beliefs.compute_loss_probability(mover, target),
    )


def _is_safe_change(situation: Situation, mover: SpriteGroup, target: SpriteGroup) -> bool:
    outcome = situation.beliefs.get_outcome(mover, target)
    return outcome.removes_kind(target.kind) and not situation.beliefs.is_fatal(mover.kind, outcome)


def _generate_indirect_collisions(situation: Situation, targets: list[str]) -> Iterator[Candidate]:
    """Yield the rewarded collisions of dynamic sprites, caused by herding them or by clearing their path."""
    beliefs, avatar = situation.beliefs, situation.avatar
    for helper in sorted(beliefs.dynamic_kinds.intersection(targets)):
        destinations = _list_destinations(situation, helper)
        if not destinations:
            continue
        destination = max(destinations, key=destinations.__getitem__)
        estimate = Estimate(reward=situation.config.chain_discount * destinations[destination])
        followed_kinds = {
            leaf
            for name in get_named_targets(beliefs.kinds[helper])
            for leaf in beliefs.kinds.get_leaves(name)
        }
        if avatar.kind in followed_kinds or beliefs.get_outcome(avatar, SpriteGroup(helper)).moves_target:
            subgoal = Subgoal("use", (helper, destination), "herding")
            yield _create_candidate(situation, subgoal, estimate, Pursuit(helper, destination))
        for obstacle in targets:
            if (
                obstacle not in beliefs.dynamic_kinds
                and obstacle not in destinations
                and situation.navigation.stops_mover(helper, (obstacle,))
                and (mover := situation.navigation.find_remover(obstacle))
            ):
                subgoal = Subgoal("use", (mover, obstacle), f"clearing for {helper}")
                risk = situation.config.release_risk * beliefs.compute_loss_probability(
                    avatar, SpriteGroup(helper)
                )
                bound = replace(estimate, loss_probability=risk)
                yield _create_candidate(situation, subgoal, bound, Pursuit(mover, obstacle, helper))


def _list_destinations(situation: Situation, helper: str) -> dict[str, float]:
    """Return the reward of each kind on the board that the dynamic `helper` should collide with."""
    beliefs, rewards, mover = situation.beliefs, situation.rewards, SpriteGroup(helper)
    return {
        kind: reward
        for kind in sorted(situation.observation.sprites.keys() - rewards.controlled_kinds - {helper})
        if frozenset((helper, kind)) in beliefs.rules_by_pair
        and (reward := rewards.compute_reward(mover, beliefs.get_outcome(mover, SpriteGroup(kind)))) > 0
    }


def _find_obstacle_cells(situation: Situation, helper: str, obstacle: str) -> list[int]:
    """Return the cells of `obstacle` on the cheapest paths from the sprites of `helper` to a destination."""
    navigation, destinations = situation.navigation, _list_destinations(situation, helper)

    def get_cost(stack: Stack) -> int:
        obstacles = [
            kind
            for kind in stack
            if kind not in destinations
            and kind not in situation.beliefs.dynamic_kinds
            and navigation.stops_mover(helper, (kind,))
        ]
        return 1 + sum(
            situation.config.removal_cost if navigation.find_remover(kind) else IMPASSABLE_COST
            for kind in obstacles
        )

    cost_map = navigation.build_map(get_cost)
    distances = cost_map.compute_distances(
        (0, cell) for kind in destinations for cell in navigation.get_cells(kind)
    )
    path_cells = {
        cell
        for start in navigation.get_cells(helper)
        if distances[start] < IMPASSABLE_COST
        for cell in cost_map.trace_path(distances, start)
    }
    return sorted(path_cells.intersection(navigation.get_cells(obstacle)))


def _create_candidate(situation: Situation, subgoal: Subgoal, bound: Estimate, pursuit: Pursuit) -> Candidate:
    return Candidate(subgoal, bound, partial(_evaluate_pursuit, situation, subgoal, bound, pursuit))


def _evaluate_pursuit(
    situation: Situation, subgoal: Subgoal, bound: Estimate, pursuit: Pursuit
) -> Evaluation | None:
    distance = situation.navigation.compute_distance(list_target_cells(situation, pursuit))
    if distance >= IMPASSABLE_COST:
        return None
    return Evaluation(
        subgoal, replace(bound, steps=min(distance, situation.config.max_counted_steps)), pursuit
    )
