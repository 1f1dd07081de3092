"""Learning curves: what each condition has achieved by each number of steps."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbrl.studies.comparison.outcomes import TrialOutcome
from tbrl.studies.comparison.pairing import Outcomes, iterate_scopes
from tbrl.studies.statistics import NON_NEGATIVE, PROPORTION, Bounds, Floats, compute_standard_error
from tbrl.studies.tables import Rows

COLUMNS = ("condition", "game", "measure", "steps", "mean", "stderr", "unit", "n")
MAX_POINTS = 100


class Curve(NamedTuple):
    label: str
    bounds: Bounds
    list_events: Callable[[TrialOutcome], list[int]]
    """Returns the steps, in ascending order, at which the value increases."""
    get_increment: Callable[[TrialOutcome], float] = lambda _: 1


CURVES = {
    "first_win": Curve("Share of trials with a win", PROPORTION, lambda outcome: outcome.win_steps[:1]),
    "levels_won": Curve(
        "Share of levels won",
        PROPORTION,
        lambda outcome: list(outcome.level_win_steps.values()),
        lambda outcome: 1 / len(outcome.level_names),
    ),
    "deaths": Curve("Deaths", NON_NEGATIVE, lambda outcome: outcome.death_steps),
}


def compute_curves(outcomes: Outcomes, conditions: Sequence[str]) -> Rows:
    """Return the points of each curve. A trial keeps its last value after it ends."""
    rows: Rows = []
    for scope in iterate_scopes(outcomes, conditions):
        for index, condition in enumerate(conditions):
            samples = [[trials[index] for trials in sample] for sample in scope.samples]
            last_step = max(
                each.total_steps for sample in scope.samples for trials in sample for each in trials
            )
            for name, curve in CURVES.items():
                events = [step for sample in samples for each in sample for step in curve.list_events(each)]
                steps = _select_steps([0, *events, last_step])
                means = [
                    np.mean([_evaluate_curve(curve, each, steps) for each in sample], 0) for sample in samples
                ]
                labels = {
                    "condition": condition,
                    "game": scope.game,
                    "measure": name,
                    "unit": scope.unit,
                    "n": len(samples),
                }
                rows += [
                    labels
                    | {"steps": step, "mean": float(values.mean()), "stderr": compute_standard_error(values)}
                    for step, values in zip(steps.tolist(), np.transpose(means), strict=True)
                ]
    return rows


def _select_steps(event_steps: list[int]) -> NDArray[np.int64]:
    """Return the distinct `event_steps`, or MAX_POINTS of their quantiles, with the first and the last."""
    steps = np.unique(event_steps)
    return steps[np.linspace(0, len(steps) - 1, min(len(steps), MAX_POINTS)).round().astype(int)]


def _evaluate_curve(curve: Curve, outcome: TrialOutcome, steps: NDArray[np.int64]) -> Floats:
    return np.searchsorted(curve.list_events(outcome), steps, "right") * float(curve.get_increment(outcome))
