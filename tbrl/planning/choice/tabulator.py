"""The default planner's subgoals and the terms of their values, at every step and under several priors.

Routes depend only on the working theory, so all priors share them. Terms last until the posterior changes.
"""

from collections import ChainMap, Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from tbrl.inference.reweighting import PosteriorFamily
from tbrl.inference.sampling.arrays import Floats
from tbrl.planning.choice.models import FixedBudget, SharedModels
from tbrl.planning.choice.pursuit_actions import list_safe_actions, measure_pursuit
from tbrl.planning.choice.routes import CollisionRoute, PlanTracker, RouteFinder, get_layout_key
from tbrl.planning.choice.table import TERMS, Progress, SubgoalTable, SubgoalTabulator
from tbrl.planning.config import PlannerConfig
from tbrl.planning.failures import SubgoalFailures
from tbrl.planning.generators.counts import generate_count_subgoals
from tbrl.planning.generators.experiments import compute_test_bound, estimate_test
from tbrl.planning.generators.pursuits import generate_pursuits
from tbrl.planning.generators.survival import compute_survival_probability, generate_survival_subgoals
from tbrl.planning.information import predict_test_outcomes
from tbrl.planning.model.board import SpriteGroup
from tbrl.planning.model.options import CollisionPair, Option
from tbrl.planning.objective import Objective
from tbrl.planning.situation import Situation
from tbrl.planning.subgoals import Candidate, Estimate, Pursuit, Route, Subgoal

type Situations = Sequence[Situation]
"""The same state under each prior."""

_FATAL_PROBABILITY = 0.95
"""A collision that is at least this likely to lose is no subgoal."""


class _Row(NamedTuple):
    subgoal: Subgoal
    progress: Progress
    estimates: Floats
    """From `_stack_estimates`."""


class DefaultTabulator(SubgoalTabulator):
    def __init__(self, posteriors: PosteriorFamily, config: PlannerConfig) -> None:
        self._evidence, self._config = posteriors.evidence, config
        self._models = SharedModels(posteriors, config)
        self._tracker: object = None
        """Identifies the episode."""
        self._completed_subgoals: Collection[Subgoal] = ()
        self._completion_key: object = None

    def tabulate_subgoals(self) -> SubgoalTable:
        evidence = self._evidence
        if evidence.tracker is not self._tracker:
            self._start_episode()
        if self._completed_subgoals and self._completion_key == self._get_progress_key():
            self._failure_counts.update(self._completed_subgoals)
        self._completed_subgoals = ()
        observation, rows = evidence.tracker.observation, list[_Row]()
        terms = np.zeros((self._models.prior_count, 0, len(TERMS)))
        if observation.avatar is not None and not observation.outcome:
            situations = self._models.create_situations()
            if rows := [*self._generate_route_rows(situations), *self._generate_controller_rows(situations)]:
                terms = self._compute_terms(situations, rows)
        return SubgoalTable.from_rows(
            evidence.seen.dialect, [(row.subgoal, row.progress) for row in rows], terms, evidence.version
        )

    def record_completions(self, subgoals: Collection[Subgoal]) -> None:
        """A subgoal that is completed with nothing changed or learned has failed."""
        self._completed_subgoals, self._completion_key = subgoals, subgoals and self._get_progress_key()

    def _start_episode(self) -> None:
        self._tracker, self._budget = self._evidence.tracker, FixedBudget(self._config)
        self._failure_counts: Counter[Subgoal] = Counter()
        self.record_completions(())

    def _get_progress_key(self) -> object:
        observation = self._evidence.tracker.observation
        counts = {kind: len(cells) for kind, cells in observation.sprites.items()}
        return self._evidence.version, counts, observation.resources, observation.score

    def _compute_terms(self, situations: Situations, rows: Sequence[_Row]) -> Floats:
        """Apply the discounts of `Objective` that no fitted parameter affects."""
        config, evidence = self._config, self._evidence
        availability, win, reward, information, loss_probability, reachability_loss = np.moveaxis(
            np.stack([row.estimates for row in rows], axis=1), -1, 0
        )
        success = config.failure_discount ** np.array([self._failure_counts[row.subgoal] for row in rows])
        weight = success * (1 - (success * win).max(axis=1, keepdims=True))
        survival = np.array([[compute_survival_probability(situation)] for situation in situations])
        is_exploring = not (situations[0].is_still or evidence.has_count_win or evidence.has_timeout_win)
        terms = (
            availability,
            success * win + weight * reward,
            weight * (1 - survival) * information,
            loss_probability,
            config.min_risk_factor * is_exploring * (information > 0),
            (1 - win**2) * reachability_loss,
        )
        return np.stack(terms, axis=-1)

    def _generate_route_rows(self, situations: Situations) -> Iterator[_Row]:
        """Yield the collisions and the counts of the static abstraction."""
        situation = situations[0]
        if not situation.can_walk:
            return
        routes = {}
        if situation.is_still or _has_tools(situation):
            estimate_collision = self._get_cached("collisions", situation, partial(_cache_bounds, situations))
            finder = self._get_cached(
                "routes",
                situation,
                lambda: RouteFinder(
                    situation.static_search.option_model,
                    cache(partial(_is_test, situation, estimate_collision)),
                ),
            )
            routes = finder.find_routes(situation.abstract_state)
            yield from self._generate_collision_rows(situations, routes, estimate_collision)
        yield from self._generate_count_rows(situations, routes)

    def _generate_collision_rows(
        self,
        situations: Situations,
        routes: dict[CollisionPair, CollisionRoute],
        estimate_collision: Callable[[CollisionPair], Sequence[Estimate]],
    ) -> Iterator[_Row]:
        situation = situations[0]
        layout_key = get_layout_key(situation.abstract_state.board)
        estimates = self._get_cached("options", situation, dict[object, Floats], layout_key)
        collision_model = situation.static_search.option_model.collision_model
        for (mover, target), (option, progress) in routes.items():
            if not situation.is_still and mover == situation.avatar:
                continue
            if (
                key := (option.collision, option.source, option.cell_index, option.direction)
            ) not in estimates:
                is_useful = bool(collision_model.get_useful_outcome(mover, target))
                estimates[key] = _stack_estimates(
                    _estimate_option(each, situation, option, bound)
                    if (bound.information or is_useful) and bound.loss_probability < _FATAL_PROBABILITY
                    else None
                    for each, bound in zip(situations, estimate_collision(option.collision), strict=True)
                )
            subgoal = Subgoal(
                "test" if situation.beliefs.is_novel(mover, target) else "use",
                (mover.kind, target.kind),
                f"option {mover.inventory} {target.inventory}",
            )
            if collision_model.can_push(mover, target):  # A player who pushes a sprite may keep pushing it.
                progress = progress._replace(completing_actions=())
            yield _Row(subgoal, progress, estimates[key])

    def _generate_count_rows(
        self, situations: Situations, routes: dict[CollisionPair, CollisionRoute]
    ) -> Iterator[_Row]:
        """A plan is searched for again only when the player has left it."""
        situation, get_model = situations[0], self._models.get_model
        candidates = self._get_cached(
            "counts",
            situation,
            lambda: _group_candidates(situations, partial(generate_count_subgoals, budget=self._budget)),
            _get_static_layout(situation),
            self._budget,
        )
        plans = get_model("plans", (situation.beliefs.theory, self._budget), dict[Subgoal, _Plan])
        for subgoal, (candidate, bounds) in candidates.items():
            if subgoal.generator == "exact search":
                continue
            board, option_model = situation.abstract_state.board, situation.static_search.option_model
            if board.avatar is None:  # It is outside the level.
                return
            plan = plans.get(subgoal)
            progress = plan and plan.tracker.measure_progress(board, option_model, routes)
            if not progress:
                self._budget.state = situation.static_state
                if not (evaluation := candidate.evaluate()) or not isinstance(evaluation.execution, Route):
                    continue
                tracker = PlanTracker(option_model, situation.static_state, evaluation.execution.actions)
                plans[subgoal] = plan = _Plan(tracker, evaluation.estimate.reachability_loss)
                progress = tracker.measure_progress(board, option_model, routes)
            if plan and progress:
                estimates = bounds.copy()
                estimates[:, -1] = plan.reachability_loss
                yield _Row(subgoal, progress, estimates)

    def _generate_controller_rows(self, situations: Situations) -> Iterator[_Row]:
        """Yield the untested actions, the pursuits and the waits."""
        situation = situations[0]
        for action in situation.evidence.untested_actions:
            estimates = [Estimate(information=self._config.action_information)] * len(situations)
            subgoal = Subgoal("probe", (), f"action {action}")
            yield _Row(subgoal, Progress(1, [action], [action]), _stack_estimates(estimates))
        if not situation.has_dynamic_classes and not situation.rewards.projectiles:
            return
        safe_actions = list_safe_actions(situation)
        pursuits = self._get_cached("pursuits", situation, partial(_list_pursuits, situations))
        for subgoal, pursuit, bounds in pursuits:
            if progress := measure_pursuit(situation, pursuit, safe_actions):
                yield _Row(subgoal, progress, bounds)
        generate_waits = partial(
            generate_survival_subgoals,
            objective=Objective(self._config, SubgoalFailures(self._config)),
            failed_episode_count=0,
        )
        for subgoal, (candidate, bounds) in _group_candidates(situations, generate_waits).items():
            progress = Progress(candidate.bound.steps, ["wait"] if situation.is_still else safe_actions)
            yield _Row(subgoal, progress, bounds)

    def _get_cached[T](self, name: str, situation: Situation, build: Callable[[], T], *keys: object) -> T:
        """Keep the result of `build` until the posterior, the avatar, the counts or `keys` change."""
        dynamic_kinds = situation.beliefs.dynamic_kinds
        counts = {
            kind: kind in dynamic_kinds or len(cells) for kind, cells in situation.observation.sprites.items()
        }
        return self._models.get_model(name, (situation.beliefs, situation.avatar, counts, keys), build)


class _Plan(NamedTuple):
    tracker: PlanTracker
    reachability_loss: float


def _stack_estimates(estimates: Iterable[Estimate | None]) -> Floats:
    """Return a row for each prior. None means that the subgoal is unavailable under it."""
    return np.array(
        [
            (1, e.win_probability, e.reward, e.information, e.loss_probability, e.reachability_loss)
            if e
            else (0,) * 6
            for e in estimates
        ],
        float,
    )


def _group_candidates(
    situations: Situations, generate_candidates: Callable[[Situation], Iterable[Candidate]]
) -> dict[Subgoal, tuple[Candidate, Floats]]:
    """Return each subgoal that some prior proposes, with its first candidate and its bounds under all."""
    by_prior = [{each.subgoal: each for each in generate_candidates(situation)} for situation in situations]
    return {
        subgoal: (
            candidate,
            _stack_estimates(each[subgoal].bound if subgoal in each else None for each in by_prior),
        )
        for subgoal, candidate in ChainMap(*by_prior).items()
    }


def _list_pursuits(situations: Situations) -> list[tuple[Subgoal, Pursuit, Floats]]:
    def generate_candidates(situation: Situation) -> Iterator[Candidate]:
        for candidate in generate_pursuits(situation):
            bound = candidate.bound
            if (bound.information or bound.reward > 0) and bound.loss_probability < _FATAL_PROBABILITY:
                yield candidate

    return [
        (subgoal, evaluation.execution, bounds)
        for subgoal, (candidate, bounds) in _group_candidates(situations, generate_candidates).items()
        if (evaluation := candidate.evaluate()) and isinstance(evaluation.execution, Pursuit)
    ]


def _cache_bounds(situations: Situations) -> Callable[[CollisionPair], list[Estimate]]:
    """Return a function from a collision to its estimate under each prior, wherever it happens."""

    def estimate_collision(situation: Situation, mover: SpriteGroup, target: SpriteGroup) -> Estimate:
        if situation.beliefs.kinds[target.kind].is_avatar:
            return Estimate()
        if (bound := compute_test_bound(situation, (mover, target))).information:
            return bound
        return Estimate(
            reward=situation.rewards.compute_expected_reward(mover, target),
            loss_probability=situation.beliefs.compute_loss_probability(mover, target),
        )

    return cache(lambda collision: [estimate_collision(each, *collision) for each in situations])


def _is_test(
    situation: Situation,
    estimate_collision: Callable[[CollisionPair], Sequence[Estimate]],
    mover: SpriteGroup,
    target: SpriteGroup,
) -> bool:
    """A novel collision needs no estimate until it has a route."""
    return not situation.beliefs.kinds[target.kind].is_avatar and (
        situation.beliefs.is_novel(mover, target)
        or any(bound.information for bound in estimate_collision((mover, target)))
    )


def _estimate_option(situation: Situation, geometry: Situation, option: Option, bound: Estimate) -> Estimate:
    if not bound.information:
        return bound
    outcomes = predict_test_outcomes(situation, *option.collision)
    return estimate_test(situation, geometry.abstract_state.relaxed_graph, option, outcomes, bound)


def _has_tools(situation: Situation) -> bool:
    groups = map(SpriteGroup, situation.observation.sprites.keys() - situation.rewards.controlled_kinds)
    return any(situation.beliefs.get_outcome(situation.avatar, group).moves_target for group in groups)


def _get_static_layout(situation: Situation) -> object:
    excluded_kinds = situation.beliefs.dynamic_kinds | situation.rewards.controlled_kinds
    return {
        kind: cells for kind, cells in situation.observation.sprites.items() if kind not in excluded_kinds
    }
