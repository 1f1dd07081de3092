"""The mixture density that the chains sample, which covers several posteriors at once."""

from dataclasses import dataclass

import numpy as np

from tbrl.inference.sampling.arrays import Counts, Flags, Floats, compute_log_sum, find_distinct_rows
from tbrl.prior.scorer import compute_penalties

TEMPERING_LEVELS = np.array([0.7, 1.4, 2.2, 3.0])
"""The cost of one violation in each relaxed component, as a multiple of the bias's slope."""


@dataclass(frozen=True)
class TargetDensity:
    """A density relative to the base measure. It is a mixture of two families:

    - the posterior under each row of `weights`;
    - a relaxed component for each of TEMPERING_LEVELS, whose cost is linear in the violation counts. A bias
      adds its weight only when its count reaches 0, so without these a chain would rarely enter or leave the
      theories that satisfy every bias. A graded bias is already linear, and keeps its first weight.

    The mixture is tilted so that each focus statement has as much mass as the untilted mixture.
    """

    weights: Floats
    is_graded: Flags
    slopes: Floats
    """The cost of one violation of each bias, at a tempering level of 1."""
    log_coefficients: Floats
    """The log of each component's mixture weight over its normalising constant."""
    log_tilts: Floats
    """The negative log probability of each focus statement."""
    conditional_log_coefficients: Floats
    """As `log_coefficients`, for one more component per focus statement: the first posterior, given that
    statement. Otherwise only the relaxed components would draw a statement that violates heavy biases."""

    def compute_log_relaxed(self, violations: Counts) -> Floats:
        """Return the unnormalised log densities, with a row for each relaxed component."""
        log_densities = np.outer(-TEMPERING_LEVELS, compute_costs(violations, self.slopes[None]))
        if self.is_graded.any():
            log_densities -= compute_costs(violations, self.weights[:1] * self.is_graded)
        return log_densities

    def compute_log_mixture(self, violations: Counts) -> Floats:
        """Return the log density of the untilted mixture."""
        count, penalties = len(self.weights), compute_penalties(violations, self.is_graded)
        is_grouped = count > 1 and not self.is_graded.any()
        patterns, inverse = find_distinct_rows(penalties) if is_grouped else (penalties, slice(None))
        posteriors = self.log_coefficients[:count, None] - compute_costs(patterns, self.weights)
        relaxed = self.log_coefficients[count:, None] + self.compute_log_relaxed(violations)
        if is_grouped:
            posteriors = compute_log_sum(posteriors)[inverse]
        return compute_log_sum(np.vstack([posteriors, relaxed]))

    def compute_relaxed_responsibility(self, violations: Counts) -> Floats:
        """Return the probability that each theory was drawn from a relaxed component."""
        relaxed = self.log_coefficients[len(self.weights) :, None] + self.compute_log_relaxed(violations)
        return np.exp(compute_log_sum(relaxed) - self.compute_log_mixture(violations))

    def compute_log_density(self, violations: Counts, has_focus: Flags) -> Floats:
        if not has_focus.size:
            return self.compute_log_mixture(violations)
        tilts = np.vstack([np.zeros(len(has_focus)), np.where(has_focus.T, self.log_tilts[:, None], -np.inf)])
        conditionals = np.where(has_focus.T, self.conditional_log_coefficients[:, None], -np.inf)
        conditionals -= compute_costs(compute_penalties(violations, self.is_graded), self.weights[:1])
        tilted = self.compute_log_mixture(violations) + compute_log_sum(tilts)
        return compute_log_sum(np.vstack([tilted, conditionals]))


def compute_costs(violations: Counts, weights: Floats) -> Floats:
    """Return `weights @ violations.T`. Unlike a matrix product, einsum uses only one core."""
    return np.einsum("wb,nb->wn", weights, violations.astype(float))  # type: ignore[no-any-return]
