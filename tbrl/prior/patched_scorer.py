"""A scorer for new candidates that reuses an older circuit for the biases that are costly to compile."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from tbrl.prior.scorer import Counts, DisjunctivePenalties, Scorer


class PatchedScorer(Scorer):
    """Has the biases of `old_scorer` and the statements of `new_scorer`, whose own biases are exact.

    The other biases see each statement as the one of `old_scorer` at its `old_indices`, or not at all if that
    is the padding. Only `count_violations` is available.
    """

    def __init__(self, old_scorer: Scorer, new_scorer: Scorer, old_indices: Sequence[int]) -> None:
        self.statements, self.prior = new_scorer.statements, old_scorer.prior
        self.biases, self.is_graded = old_scorer.biases, old_scorer.is_graded
        self._old_scorer, self._new_scorer = old_scorer, new_scorer
        self._old_indices = np.array([*old_indices, len(old_scorer.statements)], np.int32)
        self._new_columns = np.array([self.biases.index(name) for name in new_scorer.biases], np.intp)
        biases, *pairs = new_scorer.disjunctive_penalties
        self.disjunctive_penalties = DisjunctivePenalties(self._new_columns[biases], *pairs)

    def count_violations(self, theories: NDArray[np.integer], obstacles: Collection[str] = ()) -> Counts:
        violations = self._old_scorer.count_violations(self._old_indices[theories], obstacles)
        violations[:, self._new_columns] = self._new_scorer.count_violations(theories, obstacles)
        return violations
