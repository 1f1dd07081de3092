"""Penalised maximum likelihood for a model of moves, with profile intervals and cross-validation."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

import numpy as np

from tbrl.errors import require_extra
from tbrl.inference.sampling.arrays import Flags, Floats

with require_extra("studies"):
    from scipy import optimize, special

FOLD_COUNT = 5
_PROFILE_DROP = 1.92
"""Half the 95% quantile of chi-squared with one degree of freedom."""
_MAX_PROFILE_POINTS, _PROFILE_TOLERANCE = 6, 0.1
_DIFFERENCE_STEP = 1e-5
_MAX_PRIOR_DEVIATIONS = 4
_MAX_IDENTIFIED_FRACTION = 0.8
"""An identified parameter's interval is narrower than this fraction of its prior's."""


class Parameter(NamedTuple):
    """A free parameter. All numbers are on its `scale`. An infinite `deviation` makes its prior uniform."""

    name: str
    scale: Literal["linear", "log", "logit"]
    centre: float
    deviation: float
    bounds: tuple[float, float]

    @classmethod
    def from_normal_prior(
        cls, name: str, scale: Literal["log", "logit"], median: float, deviation: float
    ) -> Parameter:
        centre = math.log(median / (1 - median if scale == "logit" else 1))
        radius = _MAX_PRIOR_DEVIATIONS * deviation
        return cls(name, scale, centre, deviation, (centre - radius, centre + radius))

    def to_natural(self, values: Floats) -> Floats:
        if self.scale == "linear":
            return values
        return np.asarray(np.exp(values) if self.scale == "log" else special.expit(values))

    def is_identified(self, low: float, high: float) -> bool:
        if math.isinf(self.deviation):
            return (low, high) != self.bounds
        return high - low < _MAX_IDENTIFIED_FRACTION * 2 * math.sqrt(2 * _PROFILE_DROP) * self.deviation


class MoveModel(Protocol):
    """A point has a value for each of `parameters`, on its scale. Each method takes a row for each point."""

    parameters: Sequence[Parameter]

    def compute_log_likelihoods(self, points: Floats) -> Floats:
        """Return the log probability of each move."""

    def compute_other_log_likelihood(self, points: Floats) -> Floats:
        """Return that of any other data, which is never held out."""
        return np.zeros(len(points))

    def list_starting_points(self) -> list[Floats]:
        return [np.array([parameter.centre for parameter in self.parameters])]


class Estimator:
    def __init__(self, model: MoveModel) -> None:
        self._model, self._parameters = model, model.parameters
        self._centres = np.array([parameter.centre for parameter in model.parameters])
        self._deviations = np.array([parameter.deviation for parameter in model.parameters])
        self._cost, self.point = min(
            map(self._minimize_cost, model.list_starting_points()), key=lambda each: each[0]
        )
        self.log_likelihoods: Floats = model.compute_log_likelihoods(self.point[None])[0]

    def cross_validate(self) -> Floats:
        """Return each move's log probability under a fit that omits its fold of consecutive moves."""
        step_count = len(self.log_likelihoods)
        folds, held_out = np.arange(step_count) * FOLD_COUNT // step_count, np.zeros(step_count)
        for fold in np.unique(folds):
            _, point = self._minimize_cost(self.point, is_training=folds != fold)
            held_out[folds == fold] = self._model.compute_log_likelihoods(point[None])[0, folds == fold]
        return held_out

    def compute_log_evidence(self) -> float:
        """Return the Laplace approximation to the log marginal likelihood of the data.

        The curvature is the outer product of the moves' gradients, which is never indefinite. A uniform prior
        counts as the normal one with the same peak density, so an unidentified parameter costs nothing.
        """
        points = self.point + _DIFFERENCE_STEP * np.eye(len(self.point))
        gradients = (self._model.compute_log_likelihoods(points) - self.log_likelihoods) / _DIFFERENCE_STEP
        widths = np.array([high - low for low, high in (each.bounds for each in self._parameters)])
        deviations = np.where(np.isinf(self._deviations), widths / math.sqrt(math.tau), self._deviations)
        gradients *= deviations[:, None]
        return -self._cost - float(np.linalg.slogdet(np.eye(len(points)) + gradients @ gradients.T)[1]) / 2

    def find_interval(self, index: int) -> tuple[float, float]:
        """Return the 95% profile interval of the parameter at `index`, on its scale."""
        low, high = (self._find_profile_limit(index, bound) for bound in self._parameters[index].bounds)
        return low, high

    def _find_profile_limit(self, index: int, bound: float) -> float:
        """Use the secant method on the square root of the drop, which is linear for a Gaussian likelihood."""
        point, estimate, target = self.point.copy(), float(self.point[index]), math.sqrt(_PROFILE_DROP)
        max_distance, direction = abs(bound - estimate), math.copysign(1, bound - estimate)
        inner, outer = (0.0, 0.0), None
        distance = min(max_distance, 1.0 if math.isinf(self._deviations[index]) else 0.4)
        for _ in range(_MAX_PROFILE_POINTS):
            point[index] = estimate + direction * distance
            cost, point = self._minimize_cost(point, fixed_index=index)
            root = math.sqrt(max(0.0, cost - self._cost))
            if root < target and distance == max_distance:
                return bound
            inner, outer = ((distance, root), outer) if root < target else (inner, (distance, root))
            distance = (
                float(np.interp(target, (inner[1], outer[1]), (inner[0], outer[0])))
                if outer
                else min(max_distance, distance * target / max(root, target / 4))
            )
            if abs(root - target) < _PROFILE_TOLERANCE:
                break
        return bound if distance == max_distance else estimate + direction * distance

    def _minimize_cost(
        self, start: Floats, is_training: Flags | None = None, fixed_index: int | None = None
    ) -> tuple[float, Floats]:
        """Return the least negative log posterior density, and its point."""
        offsets = np.vstack([np.zeros(len(start)), _DIFFERENCE_STEP * np.eye(len(start))])

        def compute_cost(point: Floats) -> tuple[float, Floats]:
            points = point + offsets
            log_likelihoods = self._model.compute_log_likelihoods(points)
            costs = (((points - self._centres) / self._deviations) ** 2).sum(axis=1) / 2
            costs -= (log_likelihoods if is_training is None else log_likelihoods[:, is_training]).sum(axis=1)
            costs -= self._model.compute_other_log_likelihood(points)
            return float(costs[0]), (costs[1:] - costs[0]) / _DIFFERENCE_STEP

        if not len(start):
            return compute_cost(start)[0], start
        bounds = [
            (start[index], start[index]) if index == fixed_index else parameter.bounds
            for index, parameter in enumerate(self._parameters)
        ]
        solution = optimize.minimize(
            compute_cost,
            start,
            method="L-BFGS-B",
            jac=True,
            bounds=bounds,
            options={"ftol": 1e-7, "gtol": 0.02},
        )
        return float(solution.fun), np.array(solution.x)
