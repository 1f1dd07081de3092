"""Paired differences between conditions, with 95% intervals."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean
from typing import Any, Literal

from tbrl.studies.comparison.outcomes import TrialOutcome
from tbrl.studies.comparison.pairing import Outcomes, Scope, iterate_scopes
from tbrl.studies.statistics import PROPORTION_DIFFERENCE, UNBOUNDED, Bounds, run_paired_test
from tbrl.studies.tables import Rows

COLUMNS = (
    *("condition", "baseline", "game", "measure", "condition_mean", "baseline_mean", "contrast"),
    *("estimate", "low", "high", "p", "unit", "n", "pairs", "condition_censored", "baseline_censored"),
)


@dataclass(frozen=True)
class Measure:
    compute_value: Callable[[TrialOutcome, TrialOutcome], float]
    """Takes a trial and the other trial of its pair."""
    contrast: Literal["difference", "ratio"] = "difference"
    """A ratio is of geometric means."""
    bounds: Bounds = UNBOUNDED
    """The range of a difference."""
    requires_wins: bool = False


def _compute_restricted_steps(outcome: TrialOutcome, other: TrialOutcome) -> float:
    return outcome.get_restricted_steps(min(outcome.trial.step_budget, other.trial.step_budget))


def _is_first_win_sooner(outcome: TrialOutcome, other: TrialOutcome) -> bool:
    """Return whether `outcome` won before `other` did, within the steps that `other` was allowed."""
    return bool(outcome.win_steps) and outcome.win_steps[0] < min(
        [other.trial.step_budget + 1, *other.win_steps[:1]]
    )


MEASURES = {
    "steps_to_first_win": Measure(_compute_restricted_steps, "ratio"),
    "steps_if_both_won": Measure(
        lambda outcome, _: max(1, outcome.win_steps[0]), "ratio", requires_wins=True
    ),
    "won_sooner": Measure(_is_first_win_sooner, bounds=PROPORTION_DIFFERENCE),
    "levels_won": Measure(lambda outcome, _: outcome.share_of_levels_won, bounds=PROPORTION_DIFFERENCE),
    "wins": Measure(lambda outcome, _: len(outcome.win_steps)),
    "deaths": Measure(lambda outcome, _: len(outcome.death_steps)),
}


def compute_differences(outcomes: Outcomes, conditions: Sequence[str]) -> Rows:
    """Return a row for each measure, scope and pair of conditions. The earlier condition is the baseline."""
    return [
        {"condition": condition, "baseline": baseline, "game": scope.game, "measure": name} | row
        for baseline, condition in combinations(conditions, 2)
        for scope in iterate_scopes(outcomes, (condition, baseline))
        for name, measure in MEASURES.items()
        if (row := _compare_measure(measure, scope))
    ]


def _compare_measure(measure: Measure, scope: Scope) -> dict[str, Any] | None:
    """Return the statistics of `measure`, or None if it is defined for no pair."""
    transform: Callable[[float], float] = math.log if measure.contrast == "ratio" else float
    invert: Callable[[float], float] = math.exp if measure.contrast == "ratio" else float
    means, pair_count = [], 0
    for sample in scope.samples:
        pairs = [pair for pair in sample if not measure.requires_wins or all(each.win_steps for each in pair)]
        if pairs:
            pair_count += len(pairs)
            means.append(
                [
                    fmean(transform(measure.compute_value(*pair[::order])) for pair in pairs)
                    for order in (1, -1)
                ]
            )
    if not means:
        return None
    interval, p = run_paired_test([first - second for first, second in means], measure.bounds)
    censored_counts = [
        sum(not pair[index].win_steps for sample in scope.samples for pair in sample) for index in (0, 1)
    ]
    return {
        "condition_mean": invert(fmean(first for first, _ in means)),
        "baseline_mean": invert(fmean(second for _, second in means)),
        "contrast": measure.contrast,
        "estimate": invert(interval.value),
        "low": invert(interval.low),
        "high": invert(interval.high),
        "p": p,
        "unit": scope.unit,
        "n": len(means),
        "pairs": pair_count,
        "condition_censored": censored_counts[0],
        "baseline_censored": censored_counts[1],
    }
