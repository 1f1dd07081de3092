"""The Jeffreys-Zellner-Siow Bayes factor for a t-test, which Tables 2 and 4 report.

The integral is taken in log space, since the factors in those tables reach e^298.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from tbrl.errors import require_extra

with require_extra("studies"):
    from scipy.special import logsumexp

_GRID_STEP = 0.02


def compute_log_bayes_factor(t: float, n: int, other_n: int | None = None, scale: float = 1.0) -> float:
    """Return the natural log of the Bayes factor for a difference, from a one-sample or two-sample `t`.

    The effect size has a Cauchy prior of this `scale`: a normal whose variance g is inverse chi-square.
    """
    if math.isinf(t):
        return math.inf
    effective_size, df = (n, n - 1) if other_n is None else (n * other_n / (n + other_n), n + other_n - 2)
    log_t2 = 2 * math.log(abs(t)) - math.log(df) if t else -math.inf
    # In log g the integrand is smooth, and decays fast on both sides, so a uniform grid is accurate.
    log_g = np.arange(-10, 50 + max(0.0, log_t2 + math.log(df / scale**2)), _GRID_STEP)
    log_variance = np.logaddexp(0, math.log(effective_size * scale**2) + log_g)
    log_likelihood = -log_variance / 2 - (df + 1) / 2 * np.logaddexp(0, log_t2 - log_variance)
    log_prior = -(math.log(2 * math.pi) + log_g + np.exp(-log_g)) / 2
    log_null_likelihood = -(df + 1) / 2 * np.logaddexp(0, log_t2)
    return float(logsumexp(log_likelihood + log_prior) + math.log(_GRID_STEP) - log_null_likelihood)


def compare_groups(first_values: ArrayLike, second_values: ArrayLike, scale: float = 1.0) -> float:
    """Return the log Bayes factor for two independent groups, or NaN if either has under two values.

    If both have zero variance, t is 0 for equal means and infinite otherwise.
    """
    first, second = np.asarray(first_values, float), np.asarray(second_values, float)
    n, m = len(first), len(second)
    if min(n, m) < 2:
        return math.nan
    if np.ptp(first) == np.ptp(second) == 0:
        t = 0.0 if first[0] == second[0] else math.inf
    else:
        variance = (n * first.var() + m * second.var()) / (n + m - 2)
        t = float(first.mean() - second.mean()) / math.sqrt(variance * (1 / n + 1 / m))
    return compute_log_bayes_factor(t, n, m, scale)
