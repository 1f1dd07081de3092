"""The likelihood of a player's slider answers, and its maximum over the bias weights.

An answer is 100·logistic(intercept + slope·logit p) plus Gaussian noise, clipped to the slider, where p is
the marginal. Only the weight of each pattern of violated biases depends on the bias weights, so one set of
samples gives p for all of them.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tbrl.errors import require_extra
from tbrl.studies.statistics import Floats

with require_extra("studies"):
    from scipy import optimize, special, stats


CURVE_BOUNDS = ((-10.0, 10.0), (0.0, 4.0), (0.0, math.log(100)))
"""The bounds of the intercept, the slope, and the log of the noise's SD."""
_PROFILE_STEPS = 20


class PatternTable(NamedTuple):
    """One question's patterns of penalty counts, with their masses for yes and for no at weights of 0."""

    patterns: NDArray[np.int32]
    yes_masses: Floats
    no_masses: Floats

    @property
    def is_certain(self) -> bool:
        return not (self.yes_masses.any() and self.no_masses.any())


class ResponseCurve(NamedTuple):
    intercept: float
    slope: float
    noise: float

    def predict_answer(self, log_odds: ArrayLike) -> Floats:
        return _compute_mean_answers(np.array(self), np.asarray(log_odds, float))


class WeightFit(NamedTuple):
    """`lows` and `highs` bound each weight's 95% profile-likelihood interval."""

    weights: list[float]
    lows: list[float]
    highs: list[float]
    curve: ResponseCurve
    log_likelihood: float

    @property
    def parameters(self) -> list[float]:
        """The weights, followed by the curve in the form that `compute_log_likelihoods` takes."""
        return [*self.weights, self.curve.intercept, self.curve.slope, math.log(self.curve.noise)]


class Marginals(NamedTuple):
    """The log odds of questions whose answers are uncertain, as a function of the weights."""

    patterns: Floats
    masses: Floats
    """Indexed by answer (yes, no), question and pattern."""

    @classmethod
    def from_tables(cls, tables: Sequence[PatternTable]) -> Marginals:
        patterns, pattern_indices = np.unique(
            np.vstack([table.patterns for table in tables]), axis=0, return_inverse=True
        )
        question_indices = np.repeat(np.arange(len(tables)), [len(table.patterns) for table in tables])
        masses = np.zeros((2, len(tables), len(patterns)))
        for side, side_masses in enumerate(
            ([table.yes_masses for table in tables], [table.no_masses for table in tables])
        ):
            np.add.at(masses[side], (question_indices, pattern_indices.ravel()), np.concatenate(side_masses))
        return cls(patterns.astype(float), masses)

    def compute_log_odds(self, weights: Floats) -> Floats:
        """Return a row for each question, and a column for each column of `weights`."""
        yes, no = self.masses @ self._compute_factors(weights)
        return np.asarray(np.log(yes / no))

    def compute_gradient(self, weights: Floats) -> Floats:
        """Return the gradient of each question's log odds with respect to `weights`."""
        masses = self.masses * self._compute_factors(weights)
        violation_rates = masses @ self.patterns / masses.sum(axis=2, keepdims=True)
        return np.asarray(violation_rates[1] - violation_rates[0])

    def _compute_factors(self, weights: Floats) -> Floats:
        """Return each pattern's prior factor, scaled so that it cannot overflow."""
        costs = self.patterns @ weights
        return np.asarray(np.exp(costs.min(axis=0) - costs))


def fit_answers(
    marginals: Marginals,
    answers: Sequence[float],
    initial_weights: Sequence[float],
    span: tuple[float, float],
) -> WeightFit:
    """Return the maximum-likelihood fit, with each weight in `span`.

    A weight that does not affect the likelihood keeps its value in `initial_weights`.
    """
    observed, weight_count = np.array(answers, float), len(initial_weights)

    def minimize_cost(point: Floats, fixed_index: int | None = None) -> tuple[float, Floats]:
        bounds = [(point[i], point[i]) if i == fixed_index else span for i in range(weight_count)]
        solution = optimize.minimize(
            _compute_cost, point, (marginals, observed), "L-BFGS-B", True, bounds=[*bounds, *CURVE_BOUNDS]
        )
        return float(solution.fun), np.asarray(solution.x)

    initial_points = (np.array([*np.clip(initial_weights, *span), 0, slope, 3]) for slope in (0.2, 1))
    cost, parameters = min(map(minimize_cost, initial_points), key=lambda result: result[0])
    # The chi-squared threshold is too low in small samples, so use its exact form for least squares.
    residual_df = len(observed) - weight_count - 2
    cost_threshold = (
        len(observed) / 2 * math.log1p(stats.t.ppf(0.975, residual_df) ** 2 / residual_df)
        if residual_df > 0
        else math.inf
    )

    def find_profile_limit(index: int, end: float) -> float:
        """Return the furthest value towards `end` whose profile cost is within the threshold."""
        point, grid = parameters.copy(), np.linspace(parameters[index], end, _PROFILE_STEPS // 2 + 1)
        costs = [cost]
        for value in grid[1:]:
            point[index] = value
            profile_cost, point = minimize_cost(point, index)
            costs.append(profile_cost)
        last_index = max(i for i, profile_cost in enumerate(costs) if profile_cost <= cost + cost_threshold)
        return (
            end
            if last_index == len(costs) - 1
            else float(
                np.interp(
                    cost + cost_threshold,
                    costs[last_index : last_index + 2],
                    grid[last_index : last_index + 2],
                )
            )
        )

    lows, highs = ([find_profile_limit(index, end) for index in range(weight_count)] for end in span)
    intercept, slope, log_noise = parameters[weight_count:].tolist()
    return WeightFit(
        parameters[:weight_count].tolist(),
        lows,
        highs,
        ResponseCurve(intercept, slope, math.exp(log_noise)),
        -cost,
    )


def compute_log_likelihoods(curve: Floats, log_odds: Floats, answers: Floats) -> Floats:
    """Return each answer's log-likelihood. An answer at an end of the slider is censored.

    `curve` is the intercept, the slope and the log of the noise's SD.
    """
    z = (answers - _compute_mean_answers(curve, log_odds)) * np.exp(-curve[2])
    log_likelihoods, side = _compute_normal_log_density(z) - curve[2], _get_censoring_sides(answers)
    censored = np.flatnonzero(side)
    log_likelihoods[censored] = special.log_ndtr(side[censored] * z[censored])
    return np.asarray(log_likelihoods)


def _compute_mean_answers(curve: Floats, log_odds: Floats) -> Floats:
    return np.asarray(100 * special.expit(curve[0] + curve[1] * log_odds))


def _compute_normal_log_density(z: Floats) -> Floats:
    return -(z**2 + math.log(2 * math.pi)) / 2


def _get_censoring_sides(answers: Floats) -> Floats:
    """Return 1 for an answer at the slider's minimum, -1 at its maximum, and 0 otherwise."""
    return np.asarray((answers <= 0).astype(float) - (answers >= 100))


def _compute_cost(parameters: Floats, marginals: Marginals, answers: Floats) -> tuple[float, Floats]:
    """Return the negative log-likelihood and its gradient."""
    weights, curve = parameters[:-3], parameters[-3:]
    log_odds, side, noise = (
        marginals.compute_log_odds(weights),
        _get_censoring_sides(answers),
        math.exp(curve[2]),
    )
    log_likelihoods, means = (
        compute_log_likelihoods(curve, log_odds, answers),
        _compute_mean_answers(curve, log_odds),
    )
    z = (answers - means) / noise
    z_gradient = np.where(side, side * np.exp(_compute_normal_log_density(z) - log_likelihoods), -z)
    logit_gradient, noise_gradient = (
        -z_gradient / noise * means * (1 - means / 100),
        -z_gradient * z - (side == 0),
    )
    weight_gradient = curve[1] * logit_gradient @ marginals.compute_gradient(weights)
    return -float(log_likelihoods.sum()), -np.array(
        [*weight_gradient, logit_gradient.sum(), logit_gradient @ log_odds, noise_gradient.sum()]
    )
