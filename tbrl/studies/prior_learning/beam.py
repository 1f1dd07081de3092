"""Beam search for the clauses whose violations the current model predicts worst."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import special

from tbrl.studies.prior_learning.criterion import compute_clause_cost, compute_gain_bound
from tbrl.studies.prior_learning.dataset import Dataset, Floats, get_context
from tbrl.studies.prior_learning.grammar import MAX_LITERALS, Clause, Scope

BEAM_WIDTH = 40
"""The width of each of two beams: for clauses with a relational literal, and for those without."""
_MAX_GROUP_COUNT = 16
"""The families are screened in this many groups."""
_SMOOTHING = 0.3
"""A pseudo-count of violations."""


def _approximate_gains(excesses: Floats, variances: Floats, scope: Scope) -> Floats:
    """Return the bound on the leave-one-group-out gain of each column, as a Poisson count of violations."""
    expected = variances.sum(axis=0) - variances + _SMOOTHING
    ratios = np.maximum(expected + excesses.sum(axis=0) - excesses, _SMOOTHING) / expected
    return compute_gain_bound((variances + excesses) * np.log(ratios) - variances * (ratios - 1), scope)


class ClauseScreen:
    """Approximates the score of a graded clause from the residuals of `log_odds`, with no fit."""

    def __init__(self, dataset: Dataset, log_odds: Floats) -> None:
        self._dataset = dataset
        groups = np.arange(min(_MAX_GROUP_COUNT, len(dataset.families)))
        weights = dataset.row_weights * (dataset.row_families % len(groups) == groups[:, None])
        probabilities = special.expit(log_odds.mean(axis=0))
        self._residuals = (weights * ((dataset.is_present - probabilities) * -dataset.signs)).T.copy()
        self._variances = (weights * (probabilities * (1 - probabilities))).T.copy()
        self._moments: dict[tuple[Scope, int], Floats] = {}
        """Not a `functools.cache` of a method, whose reference cycle would keep these large arrays alive."""

    def search_clauses(self) -> list[Clause]:
        """Return the clauses that were in a beam at any depth, the most promising first."""
        beam = [Clause(scope) for scope in self._dataset.tables]
        scores = dict.fromkeys(beam, np.inf)
        for _ in range(MAX_LITERALS):
            extensions = self.rank_extensions(beam)
            beam = [
                clause
                for is_static in (True, False)
                for clause in [each for each in extensions if (each.relational_index is None) == is_static][
                    :BEAM_WIDTH
                ]
            ]
            scores |= {clause: extensions[clause] for clause in beam}
        return sorted(scores, key=scores.__getitem__, reverse=True)

    def rank_extensions(self, clauses: Iterable[Clause]) -> dict[Clause, float]:
        """Return the best clauses with one more literal, and their net gains in descending order.

        Of clauses that the games cannot tell apart, only the first is kept.
        """
        distinct: dict[tuple[object, ...], tuple[Clause, float]] = {}
        for parent in clauses:
            for clause, gain, moments in self._generate_extensions(parent):
                distinct.setdefault((clause.scope, *moments), (clause, gain - compute_clause_cost(clause)))
        return dict(sorted(distinct.values(), key=lambda entry: -entry[1]))

    def _generate_extensions(self, clause: Clause) -> Iterator[tuple[Clause, float, list[float]]]:
        scope, table = clause.scope, self._dataset.tables[clause.scope]
        is_matched = table.match_patterns(clause.static_indices).astype(float)
        indices = np.flatnonzero(is_matched)
        moments = self._get_moments(scope, get_context(clause))[indices]
        total = moments.sum(axis=0)
        extended = moments.T @ table.get_pattern_rows(indices)
        static_count = extended.shape[1]
        if clause.relational_index is None:
            relational = (
                is_matched @ self._get_moments(scope, 1 + index)
                for index in range(len(scope.relational_literals))
            )
            extended = np.column_stack([extended, *relational])
        excesses, variances = np.split(extended, 2)
        gains = _approximate_gains(excesses, variances, scope)
        is_new = variances.any(axis=0) & ~np.isclose(extended, total[:, None], rtol=1e-6).all(axis=0)
        for index in [each for each in np.argsort(-gains, kind="stable").tolist() if is_new[each]][
            :BEAM_WIDTH
        ]:
            if index < static_count:
                extension = clause._replace(static_indices=tuple(sorted((*clause.static_indices, index))))
            else:
                extension = clause._replace(relational_index=index - static_count)
            yield extension, float(gains[index]), extended[:, index].round(4).tolist()

    def _get_moments(self, scope: Scope, context: int) -> Floats:
        """Return the excess of each pattern's instances over their expectation by group, then variances."""
        if (scope, context) not in self._moments:
            changes = self._dataset.tables[scope].changes[context].T
            self._moments[scope, context] = np.hstack(
                [changes @ self._residuals, abs(changes) @ self._variances]
            )
        return self._moments[scope, context]
