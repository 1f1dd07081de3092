"""The standard error of a ratio of sums over independent replicates."""

import math

import numpy as np

from tbrl.inference.sampling.arrays import Floats

_MIN_DEGREES_OF_FREEDOM = 3
"""Student's t has no finite variance at 2 or fewer."""


def estimate_ratio_error(numerators: Floats, denominators: Floats) -> float:
    """Return the standard error of `numerators.sum() / denominators.sum()`.

    The error over its jackknife estimate follows Student's t, whose variance is df / (df - 2), so the
    estimate is scaled by the square root of that. The degrees of freedom df are Satterthwaite's, from the
    kurtosis of the leave-one-out ratios: they are few if a few replicates account for most of the variance.
    """
    replicate_count = len(numerators)
    leave_one_out = 1 - np.eye(replicate_count)
    ratios = (leave_one_out * numerators).sum(axis=1) / np.maximum(
        (leave_one_out * denominators).sum(axis=1), 1e-300
    )
    deviations = ratios - ratios.mean()
    if not (norm := math.hypot(*deviations)):
        return 0.0
    kurtosis = replicate_count * float(((deviations / norm) ** 4).sum())
    degrees_of_freedom = max(_MIN_DEGREES_OF_FREEDOM, 2 * (replicate_count - 1) / (max(kurtosis, 3) - 1))
    return norm * math.sqrt(
        (replicate_count - 1) / replicate_count * degrees_of_freedom / (degrees_of_freedom - 2)
    )
