"""The default agent's planner: it selects the best subgoal, executes it, and counts its failures."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from random import Random

from tbrl.inference.protocol import PosteriorSource
from tbrl.planning.config import DEFAULT_CONFIG, PlannerConfig
from tbrl.planning.controller import Controller
from tbrl.planning.failures import EpisodeHistory, SubgoalFailures
from tbrl.planning.generators.counts import generate_count_subgoals
from tbrl.planning.generators.experiments import ExperimentGenerator
from tbrl.planning.generators.pursuits import generate_pursuits
from tbrl.planning.generators.survival import compute_survival_probability, generate_survival_subgoals
from tbrl.planning.objective import Objective
from tbrl.planning.protocol import Plan, Planner
from tbrl.planning.search_budget import SearchBudget
from tbrl.planning.situation import ModelCache, Situation
from tbrl.planning.subgoals import Candidate, Evaluation, Route

MAX_LISTED_SUBGOALS = 6


@dataclass
class _Commitment:
    """The subgoal under way, with the tick and the evidence at its selection."""

    evaluation: Evaluation
    controller: Controller | None
    """None for an exact route, and after a failure."""
    tick: int
    version: int
    prediction_error_count: int


class DefaultPlanner(Planner):
    def __init__(
        self,
        posterior: PosteriorSource,
        rng: Random,
        check_deadline: Callable[[], None],
        config: PlannerConfig = DEFAULT_CONFIG,
    ) -> None:
        self._models = ModelCache(posterior.create_reader(), check_deadline, config)
        self._evidence, self._rng, self._config = self._models.evidence, rng, config
        self._history = EpisodeHistory(self._evidence)

    def start_episode(self) -> None:
        evidence = self._evidence
        self._history.start_episode()
        self._doubts_evidence = self._history.uninformative_count > 0
        self._budget = SearchBudget(self._config)
        self._failures = SubgoalFailures(self._config, self._rng if self._doubts_evidence else None)
        self._timeout_count = 0
        self._commitment: _Commitment | None = None
        self._last_observation = evidence.tracker.observation
        self._value_deficit = 0.0
        """How far the state's value is below its maximum in this episode."""

    def make_plan(self) -> Plan | None:
        if self._evidence.tracker.observation.avatar is None:
            return None
        situation, previous = Situation(self._models, self._config, self._doubts_evidence), self._commitment
        if previous and self._review_commitment(situation, previous) and previous.controller:
            subgoal = previous.evaluation.subgoal
            return Plan(
                [previous.controller.select_action(situation)], subgoal.purpose, subgoal.kinds, continues=True
            )
        objective, evaluations = self._select_subgoals(situation)
        if not evaluations and situation.confident_search is not situation.static_search:
            # The guesses may be wrong, and may exclude the only plan that wins.
            situation = Situation(self._models, self._config, self._doubts_evidence, uses_guesses=False)
            objective, evaluations = self._select_subgoals(situation)
        if not (self._doubts_evidence or situation.is_still) and _is_idle(situation, evaluations):
            self._doubts_evidence = True
            situation = Situation(self._models, self._config, self._doubts_evidence)
            objective, evaluations = self._select_subgoals(situation)
        if not evaluations and self._evidence.closed_world_kinds:
            # Only the assumption that the initial theory is complete is dropped: its statements stand.
            self._evidence.relax_initial_theory()
            situation = Situation(self._models, self._config, self._doubts_evidence)
            objective, evaluations = self._select_subgoals(situation)
        if not evaluations:
            self._commitment, self._history.has_abandoned = None, True
            return None
        plan = self._commit_to_subgoal(situation, evaluations[0])
        values = (objective.compute_value(e.subgoal, e.estimate) for e in evaluations[:MAX_LISTED_SUBGOALS])
        return replace(plan, subgoals=tuple(values))

    def _review_commitment(self, situation: Situation, commitment: _Commitment) -> bool:
        """Apply the failure rule, and return whether `commitment` continues without a new selection.

        A subgoal fails if it makes no progress for `subgoal_timeout` ticks, or if its route ends, or is
        interrupted by a prediction error, with nothing gained or learned.
        """
        evidence, controller, evaluation = self._evidence, commitment.controller, commitment.evaluation
        execution, elapsed_ticks = evaluation.execution, situation.tick - commitment.tick
        has_learned = evidence.version != commitment.version
        has_gained = self._track_state_value(situation, commitment)
        if has_gained or has_learned:
            self._failures.allow_retries()
        if controller is None:
            assert isinstance(execution, Route)
            has_ended = (
                elapsed_ticks >= len(execution.actions)
                or evidence.prediction_error_count != commitment.prediction_error_count
            )
            if has_ended and not (has_learned or has_gained):
                # In a still level, a second attempt would have the same result.
                self._failures.add_failure(evaluation.subgoal, is_final=situation.is_still)
            return False
        if controller.has_timed_out(situation) or (
            controller.is_finished(situation) and not (has_learned or has_gained)
        ):
            self._failures.add_failure(evaluation.subgoal)
            self._timeout_count += 1
            commitment.controller = None
            return False
        if has_learned:
            controller.discard_plan()
        if isinstance(execution, Route):
            return not (has_learned or controller.is_finished(situation))
        return not (has_learned or has_gained) and elapsed_ticks < self._config.reselection_ticks

    def _track_state_value(self, situation: Situation, commitment: _Commitment) -> bool:
        """Return whether the state's value has risen. A new maximum is progress, and clears the failures."""
        rewards, previous = situation.rewards, self._last_observation
        self._last_observation = situation.observation
        gain = rewards.compute_state_value(situation.observation) - rewards.compute_state_value(previous)
        self._value_deficit = max(0.0, self._value_deficit - gain)
        if (
            gain > 1e-9
            and commitment.controller
            and (
                not self._value_deficit or commitment.evaluation.estimate.reward >= self._config.threat_value
            )
        ):
            commitment.controller.record_progress(situation.tick)
            self._failures.clear_failures(commitment.evaluation.subgoal)
        return gain > 1e-9

    def _select_subgoals(self, situation: Situation) -> tuple[Objective, list[Evaluation]]:
        """Rank the subgoals, with more search while there is none, the best is a gamble, or a win is near."""
        budget, history = self._budget, self._history
        budget.doubling_count = (
            0
            if situation.is_still
            else min(
                self._timeout_count // self._config.timeouts_per_doubling, self._config.initial_max_doublings
            )
        )
        while True:
            budget.max_limited_weight = 0
            objective = self._create_objective(situation)
            evaluations = objective.rank_candidates(self._generate_candidates(situation, objective, budget))
            misses_win = situation.is_still and budget.max_limited_weight**2 >= self._config.confidence
            if not evaluations:
                max_doublings = (
                    self._config.initial_max_doublings + history.abandoned_count
                    if situation.beliefs.untested_pairs
                    else math.inf
                )
            elif objective.is_gamble(evaluations[0]):
                max_doublings = self._config.gamble_doublings + history.uninformative_count
            else:
                max_doublings = self._config.gamble_doublings * misses_win
            # The first doubling also enables the width search.
            if budget.doubling_count >= max_doublings or (
                budget.doubling_count and not budget.max_limited_weight
            ):
                return objective, evaluations
            budget.doubling_count += 1

    def _create_objective(self, situation: Situation) -> Objective:
        survival_probability = compute_survival_probability(situation) / (1 + self._history.failed_count)
        is_exploring = not (
            situation.is_still or self._evidence.has_count_win or self._evidence.has_timeout_win
        )
        min_risk_factor = self._config.min_risk_factor if is_exploring else 0
        return Objective(self._config, self._failures, survival_probability, min_risk_factor)

    def _generate_candidates(
        self, situation: Situation, objective: Objective, budget: SearchBudget
    ) -> Iterator[Candidate]:
        yield from generate_count_subgoals(situation, budget)
        is_repeating = self._history.uninformative_count > 0
        yield from ExperimentGenerator(situation, objective, budget, is_repeating).generate_candidates()
        yield from generate_pursuits(situation)
        yield from generate_survival_subgoals(situation, objective, self._history.failed_count)

    def _commit_to_subgoal(self, situation: Situation, evaluation: Evaluation) -> Plan:
        """Start to execute `evaluation`. A subgoal that is selected again keeps its controller."""
        previous, subgoal, execution = self._commitment, evaluation.subgoal, evaluation.execution
        continues = bool(previous and previous.controller and previous.evaluation.subgoal == subgoal)
        if previous and previous.controller and not continues and previous.version == self._evidence.version:
            self._failures.add_interruption(previous.evaluation.subgoal, situation.tick - previous.tick)
        if isinstance(execution, Route) and execution.is_exact:
            controller, actions, continues = None, list(execution.actions), False
        else:
            if previous and previous.controller and continues and not isinstance(execution, Route):
                controller = previous.controller
            else:
                caution_level = (
                    self._history.failed_count
                    // self._config.failures_per_caution
                    % self._config.caution_levels
                )
                controller = Controller(
                    situation, evaluation, self._rng, self._config.caution_growth**caution_level
                )
            actions = [controller.select_action(situation)]
        evidence = self._evidence
        self._commitment = _Commitment(
            evaluation, controller, situation.tick, evidence.version, evidence.prediction_error_count
        )
        return Plan(actions, subgoal.purpose, subgoal.kinds, continues)


def _is_idle(situation: Situation, evaluations: Sequence[Evaluation]) -> bool:
    """Return whether nothing is left but to wait, and no timeout is known to win."""
    return not situation.evidence.has_timeout_win and all(
        each.subgoal.purpose == "wait" for each in evaluations
    )
