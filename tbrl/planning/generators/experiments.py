"""Subgoals that cause an informative collision by a planned route."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import product

from tbrl.environment.grid import shift_cells
from tbrl.language import EDGE
from tbrl.planning.beliefs import OutcomeDistribution
from tbrl.planning.generators.counts import compute_search_weight, plan_exact_route
from tbrl.planning.information import compute_information, list_created_obstacles, predict_test_outcomes
from tbrl.planning.model.board import SpriteGroup
from tbrl.planning.model.confinement import estimate_reachability_loss, is_gateway
from tbrl.planning.model.option_model import AbstractState
from tbrl.planning.model.options import CollisionPair, Option, find_options
from tbrl.planning.model.relaxed_planning_graph import RelaxedPlanningGraph, compute_reachability_loss
from tbrl.planning.objective import Objective
from tbrl.planning.search.goals import CauseCollision, EnableCollision
from tbrl.planning.search_budget import SearchBudget
from tbrl.planning.situation import Situation
from tbrl.planning.subgoals import Candidate, Estimate, Evaluation, Route, Subgoal


class ExperimentGenerator:
    """Proposes the collisions of the static abstraction that have a positive information gain.

    `is_repeating` says that the last episode taught nothing, so any untested collision is worth a search.
    """

    def __init__(
        self, situation: Situation, objective: Objective, budget: SearchBudget, is_repeating: bool = False
    ) -> None:
        self._is_repeating = is_repeating
        self._situation, self._objective, self._budget = situation, objective, budget
        self._config = situation.config
        self._get_bound = cache(partial(compute_test_bound, situation))

    def generate_candidates(self) -> Iterator[Candidate]:
        situation = self._situation
        for action in situation.evidence.untested_actions:
            subgoal, estimate = (
                Subgoal("probe", (), f"action {action}"),
                Estimate(information=self._config.action_information, steps=1),
            )
            yield Candidate.from_evaluation(Evaluation(subgoal, estimate, Route([action], is_exact=True)))
        if situation.evidence.closed_world_kinds.issuperset(situation.observation.sprites):
            return
        if situation.can_walk:
            yield from self._generate_option_candidates()
        if situation.is_deterministic and (self._budget.doubling_count or self._is_repeating):
            subgoal = Subgoal("probe", (), "exact search")
            bound = Estimate(
                information=self._config.action_information
                if self._is_repeating
                else self._config.blind_relevance * self._config.novelty_bonus,
                steps=self._config.min_search_steps,
            )
            yield Candidate(subgoal, bound, partial(self._plan_any_collision, subgoal, bound))

    def _generate_option_candidates(self) -> Iterator[Candidate]:
        state = self._situation.abstract_state
        options_by_collision = self._find_options(state)
        for collision, options in options_by_collision.items():
            bound = replace(self._get_bound(collision), steps=options[0].steps)
            yield Candidate(_create_subgoal(collision), bound, partial(self._select_option, state, options))
        # Distant collisions of similar value share one search.
        graph = state.relaxed_graph
        tiers: dict[int, dict[CollisionPair, float]] = {}
        for collision in product(graph.movers, graph.reachable_cells):
            if (
                collision not in options_by_collision
                and self._is_experiment(*collision)
                and graph.estimate_collision_cost(*collision) is not None
            ):
                value = self._objective.compute_value(
                    _create_subgoal(collision), self._get_bound(collision)
                ).value
                tiers.setdefault(math.floor(math.log(max(value, 0.003), 3)), {})[collision] = value
        for values in tiers.values():
            best = max(values, key=values.__getitem__)
            bound = replace(self._get_bound(best), steps=self._config.min_search_steps)
            yield Candidate(_create_subgoal(best), bound, partial(self._plan_distant_collision, values))

    def _is_experiment(self, mover: SpriteGroup, target: SpriteGroup) -> bool:
        collision = mover, target
        return not self._situation.beliefs.kinds[target.kind].is_avatar and self._objective.is_worth_trying(
            _create_subgoal(collision), self._get_bound(collision)
        )

    def _find_options(self, state: AbstractState) -> dict[CollisionPair, list[Option]]:
        """A possible push is retested only with space behind the target, where it can be seen."""
        situation, board, is_experiment = self._situation, state.board, cache(self._is_experiment)
        collision_model = situation.static_search.option_model.collision_model
        if board.avatar is None:
            return {}
        free_cells = board.grid.inside & ~collision_model.find_obstacles(board.avatar, board.cells)

        @cache
        def needs_space(mover: SpriteGroup, target: SpriteGroup) -> bool:
            outcomes = situation.beliefs.predict_outcomes(mover, target)
            return not situation.beliefs.is_novel(mover, target) and any(
                outcome.moves_target for outcome in outcomes
            )

        options_by_collision: dict[CollisionPair, list[Option]] = {}
        for option in find_options(board, collision_model, is_experiment):
            if is_experiment(*option.collision) and (
                not needs_space(*option.collision)
                or shift_cells(option.cell, board.grid.offsets[option.direction]) & free_cells
            ):
                options_by_collision.setdefault(option.collision, []).append(option)
        return options_by_collision

    def _select_option(
        self,
        state: AbstractState,
        options: Sequence[Option],
        prefix: Sequence[str] = (),
        approach_loss: float = 0,
    ) -> Evaluation:
        """Return the best of `options`, which share one collision and follow the actions of `prefix`."""
        situation, collision, graph = self._situation, options[0].collision, state.relaxed_graph
        subgoal, bound = _create_subgoal(collision), self._get_bound(collision)
        outcomes = predict_test_outcomes(situation, *collision)
        best_value, best = -math.inf, (options[0], bound)
        for option in options[: self._config.max_options]:
            estimate = replace(bound, steps=len(prefix) + option.steps, reachability_loss=approach_loss)
            if self._objective.compute_value(subgoal, estimate).value <= best_value:
                break
            estimate = estimate_test(situation, graph, option, outcomes, estimate)
            if (value := self._objective.compute_value(subgoal, estimate).value) > best_value:
                best_value, best = value, (option, estimate)
        return Evaluation(subgoal, best[1], Route([*prefix, *best[0].actions], situation.is_still))

    def _plan_distant_collision(self, values: Mapping[CollisionPair, float]) -> Evaluation | None:
        situation, search = self._situation, self._situation.static_search
        result = self._budget.find_plan(
            search,
            situation.static_state,
            EnableCollision(frozenset(values)),
            weight=compute_search_weight(situation, max(values.values())),
            context=situation.get_static_context(self._budget.doubling_count),
            loss_weight=self._config.exploration_loss_weight,
        )
        if not (result and result.actions and result.state) or result.state.outcome:
            return None
        state = search.option_model.get_abstract_state(result.state)
        loss = self._config.approach_loss_weight * compute_reachability_loss(
            situation.abstract_state.relaxed_graph, state.relaxed_graph
        )
        evaluations = (
            self._select_option(state, options, result.actions, loss)
            for collision, options in self._find_options(state).items()
            if collision in values
        )
        return max(evaluations, key=self._objective.get_value, default=None)

    def _plan_any_collision(self, subgoal: Subgoal, bound: Estimate) -> Evaluation | None:
        """Search single actions for any untested collision, or a kind's first exit from the level."""
        situation, evidence = self._situation, self._situation.evidence
        pairs = {(min(pair), max(pair)) for pair in situation.beliefs.untested_pairs}
        pairs |= {
            (kind, EDGE) for kind in situation.observation.sprites.keys() - evidence.out_of_bounds_kinds
        }
        goal = CauseCollision(frozenset(pairs))
        return plan_exact_route(
            situation, self._budget, subgoal, bound, goal, self._config.blind_search_weight
        )


def compute_test_bound(situation: Situation, collision: CollisionPair) -> Estimate:
    """Return the estimate of testing `collision`, apart from its steps and where it happens."""
    if not (information := compute_information(situation, *collision)):
        return Estimate()
    return Estimate(
        information=information,
        reward=situation.rewards.compute_expected_reward(*collision),
        loss_probability=situation.beliefs.compute_loss_probability(*collision),
    )


def estimate_test(
    situation: Situation,
    graph: RelaxedPlanningGraph,
    option: Option,
    outcomes: OutcomeDistribution,
    bound: Estimate,
) -> Estimate:
    """Return `bound` with the relevance and the reachability loss of a test by `option`."""
    config = situation.config
    loss, relevance = estimate_reachability_loss(graph, option, outcomes), config.interior_relevance
    if is_gateway(graph, option.cell, config.background_count):
        sealing_probability = sum(
            p for outcome, p in outcomes.items() if list_created_obstacles(situation, outcome)
        )
        loss, relevance = loss + config.sealed_gateway_loss * sealing_probability, 1
    return replace(
        bound, information=relevance * bound.information, reachability_loss=bound.reachability_loss + loss
    )


def _create_subgoal(collision: CollisionPair) -> Subgoal:
    return Subgoal("test", (collision[0].kind, collision[1].kind), "option")
