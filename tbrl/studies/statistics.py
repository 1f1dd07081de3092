"""Means with intervals, and the tests that the papers report."""

import math
import warnings
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tbrl.errors import require_extra

with require_extra("studies"):
    from scipy import stats

type Floats = NDArray[np.float64]


class Interval(NamedTuple):
    """An estimate with its 95% confidence interval."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        if math.isnan(self.low):
            return "-" if math.isnan(self.value) else format(self.value, spec)
        return f"{self.value:{spec}} [{self.low:{spec}}, {self.high:{spec}}]"


class Bounds(NamedTuple):
    """The range of values that a quantity can take."""

    low: float = -math.inf
    high: float = math.inf

    def get_difference_bounds(self) -> Bounds:
        return Bounds(self.low - self.high, self.high - self.low)


UNBOUNDED = Bounds()
NON_NEGATIVE = Bounds(low=0)
PROPORTION = Bounds(0, 1)
PROPORTION_DIFFERENCE = PROPORTION.get_difference_bounds()


class TTestResult(NamedTuple):
    """Welch's t-test of two groups. Every field is NaN if either has fewer than two values."""

    difference: Interval
    t: float
    df: float
    p: float


def compute_standard_error(values: ArrayLike) -> float:
    """Return the standard error. The mean ± this is within the range of `values`, so needs no bounds."""
    sample = np.asarray(values, float)
    return float(sample.std(ddof=1) / math.sqrt(len(sample))) if len(sample) > 1 else math.nan


def compute_mean_interval(values: ArrayLike, bounds: Bounds = UNBOUNDED) -> Interval:
    """Return Student's interval for the mean, or the score interval if the values have `bounds`."""
    sample = np.asarray(values, float)
    mean = float(sample.mean()) if len(sample) else math.nan
    margin = float(stats.t.ppf(0.975, len(sample) - 1)) * compute_standard_error(sample)
    if len(sample) > 1 and mean in bounds and math.isfinite(bounds.high - bounds.low):
        # All values are on one bound, so the dispersion is unknown. Assume the largest, which is binomial.
        z_squared = float(stats.norm.ppf(0.975)) ** 2
        width = (bounds.high - bounds.low) * z_squared / (len(sample) + z_squared)
        return Interval(mean, *sorted((mean, mean + width if mean == bounds.low else mean - width)))
    return _compute_score_interval(mean, margin, bounds)


def _compute_score_interval(estimate: float, margin: float, bounds: Bounds) -> Interval:
    """Return the quasi-likelihood score interval, given the `margin` of the symmetric interval.

    The variance at a mean m is proportional to the product of m's distances to the finite bounds, so the
    limits solve (m - estimate)² = margin² V(m) / V(estimate). They lie strictly within the bounds. With two
    bounds this is Wilson's interval at the effective sample size, and with none it is the symmetric one.
    """
    if not bounds.low < estimate < bounds.high:
        return Interval(estimate, estimate - margin, estimate + margin)
    below, above = margin / (estimate - bounds.low), margin / (bounds.high - estimate)
    # With m = estimate + margin * x, the equation is x² = (1 + below * x) * (1 - above * x).
    root = math.hypot(2, below + above)
    return Interval(
        estimate,
        estimate - 2 * margin / (root + below - above),
        estimate + 2 * margin / (root - below + above),
    )


def run_t_test(first_values: ArrayLike, second_values: ArrayLike, bounds: Bounds = UNBOUNDED) -> TTestResult:
    """Return Welch's t-test. `bounds` is the range of the values in both groups."""
    first, second = np.asarray(first_values, float), np.asarray(second_values, float)
    if min(len(first), len(second)) < 2:
        return TTestResult(Interval(math.nan, math.nan, math.nan), math.nan, math.nan, math.nan)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # A variance may be 0.
        result = stats.ttest_ind(first, second, equal_var=False)
        low, high = result.confidence_interval()
    difference = _compute_score_interval(
        float(first.mean() - second.mean()), float(high - low) / 2, bounds.get_difference_bounds()
    )
    return TTestResult(difference, float(result.statistic), float(result.df), float(result.pvalue))


def run_paired_test(differences: ArrayLike, bounds: Bounds = UNBOUNDED) -> tuple[Interval, float]:
    """Return Student's interval for the mean of `differences`, which lie in `bounds`, and its p-value.

    If all the differences are equal, their dispersion is unknown: the p-value is then the sign test's, and
    finite `bounds` widen the interval by the share of other values that Wilson's interval leaves possible.
    With no bounds the interval is the mean itself, or NaN if that would exclude 0 against the sign test.
    """
    sample = np.asarray(differences, float)
    if len(sample) < 2:
        return compute_mean_interval(sample), math.nan
    mean = float(sample.mean())
    if np.ptp(sample) > 1e-12:
        _, low, high = compute_mean_interval(sample)
        p = 2 * float(stats.t.sf(abs(mean) / compute_standard_error(sample), len(sample) - 1))
        return Interval(mean, max(low, bounds.low), min(high, bounds.high)), p
    p = 1.0 if abs(mean) < 1e-12 else 0.5 ** (len(sample) - 1)
    if bounds == UNBOUNDED:
        limit = math.nan if 0.05 < p < 1 else mean
        return Interval(mean, limit, limit), p
    share = compute_mean_interval(np.zeros(len(sample)), PROPORTION).high
    return Interval(mean, *(mean + share * (bound - mean) for bound in bounds)), p


def apply_bonferroni(p: float, comparison_count: int) -> float:
    return float(np.minimum(1.0, p * comparison_count))


def compute_correlation(first_values: ArrayLike, second_values: ArrayLike) -> tuple[Interval, float]:
    """Return Pearson's r and its p-value: NaN with under four pairs, or if either variable is constant."""
    first, second = np.asarray(first_values, float), np.asarray(second_values, float)
    if len(first) < 4 or not (np.ptp(first) > 1e-9 and np.ptp(second) > 1e-9):
        return Interval(math.nan, math.nan, math.nan), math.nan
    result = stats.pearsonr(first, second)
    return Interval(float(result.statistic), *map(float, result.confidence_interval())), float(result.pvalue)


def format_p_value(p: float) -> str:
    return "-" if math.isnan(p) else "<0.01" if p < 0.01 else f"{p:.2f}"
