"""Sampling theories that must satisfy some disjunctions of statements.

Each chain holds one witness for each disjunction, drawn in proportion to the base probabilities, beside the
statements that it draws independently. A theory with n statements of a disjunction can then arise in n ways,
so a weight of 1/n gives the conditional distribution. That is exact if no two disjunctions share a statement.
A kind's class is drawn in the same way, and needs no weight, because a theory has exactly one.
"""

import numpy as np
from numpy.typing import NDArray

from tbrl.inference.sampling.arrays import Floats, Indices
from tbrl.inference.sampling.conditioning import ConditionedMeasure

_REDRAW_PROBABILITY = 0.4


class WitnessSampler:
    """An array of witnesses has a row for each chain and a column for each disjunction or open class."""

    def __init__(self, conditioned: ConditionedMeasure, rng: np.random.Generator) -> None:
        self._disjunctions, self._rng = conditioned.disjunctions, rng
        choices = [
            *((indices, conditioned.probabilities[indices]) for indices in self._disjunctions),
            *conditioned.class_choices,
        ]
        self._column_count = len(choices)
        self._members = np.concatenate([np.zeros(0, np.int32), *(indices for indices, _ in choices)])
        cdfs = (np.cumsum(masses) for _, masses in choices)
        self._bounds = np.concatenate([[], *(column + cdf / cdf[-1] for column, cdf in enumerate(cdfs))])
        """Each member's cumulative probability within its column, plus the index of the column."""

    def draw_witnesses(self, chain_count: int) -> Indices:
        return self._draw_members(np.tile(np.arange(self._column_count), (chain_count, 1)))

    def propose_witnesses(self, witnesses: Indices) -> Indices:
        """Redraw a few witnesses from their base distribution, so that the Hastings ratio is 1."""
        rows, columns = np.nonzero(
            self._rng.random(witnesses.shape) * self._column_count < _REDRAW_PROBABILITY
        )
        proposals = witnesses.copy()
        proposals[rows, columns] = self._draw_members(columns)
        return proposals

    def compute_log_weights(self, theories: Indices) -> Floats:
        """Return the log of 1/n for each row of `theories`, summed over the disjunctions."""
        log_weights = np.zeros(len(theories))
        for indices in self._disjunctions:
            bits = np.zeros(max(theories.max(), indices.max()) + 1, np.uint64)
            counts = np.zeros(len(theories))
            for chunk in np.split(indices, range(64, len(indices), 64)):
                bits[:], bits[chunk] = 0, np.uint64(1) << np.arange(len(chunk), dtype=np.uint64)
                counts += np.bitwise_count(np.bitwise_or.reduce(bits[theories], axis=1))
            log_weights -= np.log(counts)
        return log_weights

    def _draw_members(self, columns: NDArray[np.intp]) -> Indices:
        points = np.minimum(columns + self._rng.random(columns.shape), np.nextafter(columns + 1.0, 0))
        return np.asarray(self._members[np.searchsorted(self._bounds, points, side="right")], np.int32)
