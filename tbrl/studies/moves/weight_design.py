"""Subgoal terms as a smooth function of bias weights, interpolated between a few reweighted priors."""

from collections.abc import Sequence

import numpy as np

from tbrl.inference.sampling.arrays import Floats
from tbrl.planning.choice.table import TERMS
from tbrl.prior import Prior

_LINEAR_SCALE = 0.05
"""Terms are interpolated on a scale that is linear below this and logarithmic above it."""
_WEIGHT_SCALE = 4.0
"""A bias's effect saturates, so distances are between values of tanh(weight / this)."""
_INTERACTION_VARIANCE, _LENGTH_SCALE = 0.3, 1.0
_UNIT_TERMS = [TERMS.index(name) for name in ("availability", "loss_probability", "min_risk_factor")]


class WeightDesign:
    """Its points are a centre, each end of `span` for one bias at a time, and both ends for all together."""

    def __init__(self, prior: Prior, names: Sequence[str], span: tuple[float, float]) -> None:
        self.names, self.span = list(names), span
        low, high = span
        margin = (high - low) / 5
        self.centre = np.array(
            [
                w if low + margin <= (w := prior.weights[name]) <= high - margin else (low + high) / 2
                for name in names
            ]
        )
        axial_points = [
            np.where(axis, end, self.centre) for axis in np.eye(len(names), dtype=bool) for end in span
        ]
        corners = [np.full(len(names), end) for end in span] if len(names) > 1 else []
        self._points = np.array([self.centre, *axial_points, *corners])
        self.priors = [
            prior.replace_weights(dict(zip(names, point, strict=True))) for point in self._points.tolist()
        ]

    def fit_terms(self, terms: Floats) -> Floats:
        """Return the coefficients that `interpolate_terms` takes, from the `terms` of each of `priors`."""
        scaled = np.arcsinh(terms / _LINEAR_SCALE).reshape(len(terms), -1)
        deviations = np.linalg.solve(self._compute_kernel(self._points), scaled - scaled[0])
        return np.vstack([scaled[:1], deviations])

    def interpolate_terms(self, coefficients: Floats, weights: Floats) -> Floats:
        """Return the terms for each row of `weights`: the mean of a Gaussian process through the points."""
        scaled = coefficients[0] + self._compute_kernel(weights) @ coefficients[1:]
        terms: Floats = _LINEAR_SCALE * np.sinh(scaled).reshape(len(weights), -1, len(TERMS))
        is_unit, is_gain = np.isin(range(len(TERMS)), _UNIT_TERMS), np.array(TERMS) == "gain"
        return np.clip(terms, np.where(is_gain, -np.inf, 0), np.where(is_unit, 1, np.inf))

    def _compute_kernel(self, weights: Floats) -> Floats:
        """An ANOVA kernel: each bias has its own effect, and interactions of higher order count less."""
        low, high = np.tanh(np.array(self.span) / _WEIGHT_SCALE)
        distances = np.tanh(weights[:, None] / _WEIGHT_SCALE) - np.tanh(self._points / _WEIGHT_SCALE)
        similarities = np.exp(-((distances / (high - low) / _LENGTH_SCALE) ** 2) / 2)
        return np.asarray((1 + _INTERACTION_VARIANCE * similarities).prod(axis=-1))
