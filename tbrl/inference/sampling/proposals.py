"""Metropolis-Hastings proposals, vectorised over many theories.

A theory is a sorted row of statement indices, padded with the number of statements. Its statements are a
Poisson process whose rates give each its base probability; a statement that is drawn twice is simply present.
Resampling and mutation preserve a process with the proposal rates, so the Hastings ratio is a product over
statements.
"""

import numpy as np
from numpy.typing import NDArray

from tbrl.inference.sampling.arrays import Flags, Floats, Indices

_ADAPTED_FRACTION = 0.6
"""The weight of the adapted rates in the proposal rates. The base rates have the rest."""


class ProposalKernel:
    """`features` has three integer codes for each statement, such as its patient, agent and effect."""

    def __init__(self, is_termination: Flags, features: NDArray[np.intp], rng: np.random.Generator) -> None:
        self.padding, self._rng = len(is_termination), rng
        self._categories = np.append(is_termination, False).astype(np.intp)
        feature_groups = [
            _group_rows(np.delete(features, feature, axis=1)) for feature in range(features.shape[1])
        ]
        self._similarity_groups = feature_groups[-1], _group_rows(features[:, -1:])
        # Statements are drawn from blocks: the rules, the terminations, and each set of statements that
        # differ in only one feature.
        partitions = [is_termination.astype(np.intp), *feature_groups]
        offsets = np.cumsum([0, 2, *(self.padding for _ in feature_groups)])
        self._blocks = np.array(
            [offset + blocks for offset, blocks in zip(offsets, partitions, strict=False)]
        )
        self._order = np.argsort(self._blocks.ravel(), kind="stable")
        self._block_members = (self._order % max(1, self.padding)).astype(np.int32)
        self._block_starts = np.searchsorted(self._blocks.ravel()[self._order], np.arange(offsets[-1] + 1))

    def set_probabilities(self, probabilities: Floats) -> None:
        """Set each statement's base probability, and reset the proposal rates to match."""
        self._base_rates = -np.log1p(-probabilities)
        self._set_rates(self._base_rates)

    def adapt_proposals(self, theories: Indices, weights: Floats, focus: Indices) -> None:
        """Raise the rates of statements similar to those of `theories`, whose multiplicities are `weights`.

        The `focus` statements are oversampled, so they get their own rates and do not affect similar ones.
        """
        counts = np.bincount(theories.ravel(), np.repeat(weights, theories.shape[1]), self.padding + 1)[:-1]
        focus_rates = counts[focus] / max(weights.sum(), 1)
        counts[focus] = 0
        rates = self._base_rates.copy()
        for groups in self._similarity_groups:
            observed, expected = np.bincount(groups, counts), np.bincount(groups, rates) * weights.sum()
            rates *= ((observed + 2) / (expected + 2))[groups]
        rates[focus] = focus_rates
        self._set_rates(_ADAPTED_FRACTION * rates + (1 - _ADAPTED_FRACTION) * self._base_rates)

    def compute_log_correction(self, theories: Indices, is_symmetric: Flags) -> Floats:
        """Return the log ratio of the base measure to the one that each row's proposal preserves.

        That is the counting measure where `is_symmetric`, and the proposed process elsewhere.
        """
        offsets = is_symmetric[:, None] * (self.padding + 1)
        return self._log_corrections.take(theories + offsets).sum(axis=1)  # type: ignore[no-any-return]

    def toggle_statements(self, theories: Indices, statements: Indices) -> Indices:
        """Add each row's statement if it is absent, or remove it if it occurs once, in one more column."""
        matches = theories == statements[:, None]
        counts = matches.sum(axis=1, keepdims=True)
        kept = np.where(matches & (counts == 1), self.padding, theories)
        return np.hstack([kept, np.where(counts == 0, statements[:, None], self.padding)], dtype=np.int32)

    def resample_statements(self, theories: Indices, expected_counts: Floats) -> Indices:
        """Redraw a fraction of each theory. `expected_counts` has columns for rules and terminations."""
        total_rates = np.diff(self._block_bounds[:3])
        fractions = np.minimum(expected_counts / np.maximum(total_rates, 1e-12), 1)
        drop_probabilities = fractions.ravel()[
            self._categories[theories] + 2 * np.arange(len(theories))[:, None]
        ]
        kept = np.where(self._rng.random(theories.shape) < drop_probabilities, self.padding, theories)
        counts = self._rng.poisson(fractions * total_rates)
        sizes = counts.sum(axis=1)
        redrawn = np.full((len(theories), sizes.max()), self.padding, np.int32)
        redrawn[np.arange(redrawn.shape[1]) < sizes[:, None]] = self._draw_statements(
            np.repeat(np.arange(counts.size) & 1, counts.ravel())
        )
        resampled = np.sort(np.hstack([kept, redrawn]), axis=1)
        return resampled[:, : (resampled < self.padding).any(axis=0).sum()]

    def resample_subset(self, theories: Indices, is_selected: Flags, subset: NDArray[np.intp]) -> Indices:
        """Redraw which statements of `subset` are present, in each theory that `is_selected`."""
        rates, is_member = self._rates[subset], np.zeros(self.padding + 1, bool)
        is_member[subset] = True
        sizes = self._rng.poisson(rates.sum(), len(theories)) * is_selected
        redrawn = np.full((len(theories), sizes.max()), self.padding, np.int32)
        redrawn[np.arange(redrawn.shape[1]) < sizes[:, None]] = self._rng.choice(
            subset, sizes.sum(), p=rates / rates.sum()
        )
        return np.hstack(
            [np.where(is_member[theories] & is_selected[:, None], self.padding, theories), redrawn]
        )

    def mutate_statement(self, theories: Indices, is_selected: Flags) -> Indices:
        """Redraw one feature of one statement, in each theory that `is_selected`."""
        sizes = (theories < self.padding).sum(axis=1)
        rows = np.flatnonzero(is_selected & (sizes > 0))
        columns = self._rng.integers(sizes[rows])
        partitions = self._rng.integers(1, len(self._blocks), size=len(rows))
        mutated = theories.copy()
        mutated[rows, columns] = self._draw_statements(self._blocks[partitions, theories[rows, columns]])
        return mutated

    def _set_rates(self, rates: Floats) -> None:
        self._rates = rates
        self._cumulative_rates = np.cumsum(rates[self._block_members])
        self._block_bounds = np.append(0, self._cumulative_rates)[self._block_starts]
        ratios = np.divide(self._base_rates, rates, out=np.ones_like(rates), where=rates > 0)
        self._log_corrections = np.log(
            np.hstack([ratios, 1, np.where(self._base_rates > 0, self._base_rates, 1), 1])
        )

    def _draw_statements(self, blocks: NDArray[np.intp]) -> Indices:
        low, high = self._block_bounds[blocks], self._block_bounds[blocks + 1]
        points = np.minimum(low + self._rng.random(len(blocks)) * (high - low), np.nextafter(high, 0))
        return np.asarray(
            self._block_members[np.searchsorted(self._cumulative_rates, points, side="right")], np.int32
        )


def _group_rows(columns: NDArray[np.intp]) -> NDArray[np.intp]:
    """Return an index for each row of `columns`, such that equal rows have equal indices."""
    keys = np.ravel_multi_index(tuple(columns.T), columns.max(axis=0, initial=0) + 1)
    return np.asarray(np.unique(keys, return_inverse=True)[1], np.intp)
