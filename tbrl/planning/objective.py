"""The objective that ranks all subgoals, and their lazy evaluation by upper bound."""

import math
from collections.abc import Iterable

from tbrl.planning.config import PlannerConfig
from tbrl.planning.failures import SubgoalFailures
from tbrl.planning.protocol import SubgoalValue
from tbrl.planning.subgoals import Candidate, Estimate, Evaluation, Subgoal


class Objective:
    """Values subgoals, given their `failures` and the probability that survival alone wins.

    Each cost takes a fraction of the gain that remains, so that a cheap subgoal with no gain never precedes a
    costly one with much. Progress and information matter only if the best complete plan does not win, so both
    are discounted by its probability, which rises as `rank_candidates` finds plans. Risk leaves an experiment
    at least `min_risk_factor` of its gain.
    """

    def __init__(
        self,
        config: PlannerConfig,
        failures: SubgoalFailures,
        survival_probability: float = 0,
        min_risk_factor: float = 0,
    ) -> None:
        self._config, self.failures = config, failures
        self._survival_probability, self._min_risk_factor = survival_probability, min_risk_factor
        self._plan_probability = 0.0

    def compute_value(self, subgoal: Subgoal, estimate: Estimate) -> SubgoalValue:
        terms = self._compute_gains(subgoal, estimate)
        remaining_gain = max(0.0, sum(terms.values()))
        for name, factor in self._compute_cost_factors(estimate).items():
            terms[name] = remaining_gain * (factor - 1) + 0.0
            remaining_gain *= factor
        return SubgoalValue(subgoal.purpose, subgoal.kinds, terms)

    def get_value(self, evaluation: Evaluation) -> float:
        return self.compute_value(evaluation.subgoal, evaluation.estimate).value

    def is_gamble(self, evaluation: Evaluation) -> bool:
        """Return whether the reachability that `evaluation` loses takes most of its gain."""
        return self._compute_cost_factors(evaluation.estimate)["reachability"] < 0.5

    def is_worth_trying(self, subgoal: Subgoal, estimate: Estimate) -> bool:
        gain = sum(max(0.0, term) for term in self._compute_gains(subgoal, estimate).values())
        return gain >= self._config.min_gain * self.failures.get_success_probability(subgoal) > 0

    def rank_candidates(self, candidates: Iterable[Candidate]) -> list[Evaluation]:
        """Return the evaluated subgoals that are worth trying, the best first.

        A candidate is evaluated only if its bound exceeds the best value so far.
        """

        def get_bound(candidate: Candidate) -> float:
            return self.compute_value(candidate.subgoal, candidate.bound).value

        evaluations: list[Evaluation] = []
        for candidate in sorted(candidates, key=get_bound, reverse=True):
            best_value = max(map(self.get_value, evaluations), default=-math.inf)
            if (
                get_bound(candidate) > best_value
                and self.is_worth_trying(candidate.subgoal, candidate.bound)
                and (evaluation := candidate.evaluate())
            ):
                win_probability = self._compute_gains(evaluation.subgoal, evaluation.estimate)["win"]
                self._plan_probability = max(self._plan_probability, win_probability)
                evaluations = [
                    other
                    for other in (*evaluations, evaluation)
                    if self.is_worth_trying(other.subgoal, other.estimate)
                ]
        return sorted(evaluations, key=self.get_value, reverse=True)

    def _compute_gains(self, subgoal: Subgoal, estimate: Estimate) -> dict[str, float]:
        success_probability = self.failures.get_success_probability(subgoal)
        win_probability = success_probability * estimate.rule_probability * estimate.win_probability
        weight = success_probability * (1 - max(win_probability, self._plan_probability))
        information_weight = weight * (1 - self._survival_probability) * self._config.information_weight
        return {
            "win": win_probability,
            "reward": weight * estimate.reward,
            "information": information_weight * estimate.information,
        }

    def _compute_cost_factors(self, estimate: Estimate) -> dict[str, float]:
        config, reachability_loss = (
            self._config,
            (1 - estimate.win_probability**2) * estimate.reachability_loss,
        )
        risk_factor = max(1e-6, 1 - estimate.loss_probability) ** config.risk_weight
        return {
            "risk": max(risk_factor, self._min_risk_factor if estimate.information else 0),
            "reachability": math.exp(-config.reachability_weight * reachability_loss),
            "steps": 1 / (1 + config.step_cost * estimate.steps),
        }
