"""Exponential tilting of the base measure, which the sampler divides out, so it affects only variance."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from tbrl.inference.sampling.arrays import Counts, Floats, Indices
from tbrl.prior.scorer import DisjunctivePenalties

TILT_UNIT = 1 / 256
"""Tilts are integer multiples of this, so that their sum can be a column of the violation counts."""
_MAX_TILT, _MAX_LOG_ODDS = 12.0, 4.0
"""These keep a tilted probability far enough from 0 and 1 for the proposals' arithmetic."""
_ITERATION_COUNT, _STEP_SIZE = 40, 0.25
_OVERSAMPLED_COUNT = 0.3
"""The expected number of statements that a theory has from an oversampled set."""


class StatementTilts:
    """Lowers the log odds of each statement by its entry of `tilts`."""

    def __init__(self, tilts: Floats) -> None:
        self._units = np.append(np.round(tilts / TILT_UNIT), 0).astype(np.int32)
        self.is_identity = not self._units.any()

    def apply_tilts(self, probabilities: Floats) -> Floats:
        """Return the tilted `probabilities`. Those that are 0 or 1 do not change."""
        tilted = probabilities * np.exp(-TILT_UNIT * self._units[:-1])
        return np.where(self._units[:-1] != 0, tilted / (tilted + (1 - probabilities)), probabilities)

    def sum_tilts(self, theories: Indices) -> Counts:
        """Return the sum over the distinct statements of each theory, in TILT_UNIT."""
        rows = np.sort(theories)
        units = self._units.take(rows, mode="clip") * (np.diff(rows, prepend=-1) != 0)
        return np.asarray(units.sum(axis=1), np.int32)


def fit_graded_tilts(
    penalties: DisjunctivePenalties, weights: Floats, probabilities: Floats, repair_tilts: Floats | float = 0
) -> StatementTilts:
    """Return the mean-field approximation of the graded biases, so that chains start near the posterior.

    Dozens of graded biases can put the posterior too far from the base measure for tempering alone.
    """
    groups, members = penalties.penalty_indices, penalties.statement_indices
    is_free = (probabilities > 0) & (probabilities < 1)
    free_probabilities = np.where(is_free, probabilities, 0.5)
    log_odds = np.log(free_probabilities) - np.log1p(-free_probabilities)
    is_settled = np.bincount(groups, probabilities[members] == 1, len(penalties.biases)) > 0
    member_weights = (weights[penalties.biases] * ~is_settled)[groups]
    tilts = np.zeros(len(probabilities))
    for _ in range(_ITERATION_COUNT if member_weights.any() else 0):
        # A statement incurs a penalty only if no other member of the disjunction is present.
        rates = (np.log1p(np.exp(log_odds - tilts)) * is_free)[members]
        is_alone = np.exp(rates - np.bincount(groups, rates)[groups])
        costs = np.bincount(members, member_weights * is_alone, len(tilts))
        tilts += _STEP_SIZE * (np.clip(costs, log_odds - _MAX_LOG_ODDS, _MAX_TILT) - tilts)
    return StatementTilts((tilts + repair_tilts) * is_free)


def fit_oversampling_tilts(
    statement_sets: Iterable[NDArray[np.intp]], probabilities: Floats
) -> StatementTilts:
    """Return tilts under which a statement of each of `statement_sets` is no longer rare."""
    tilts = np.zeros(len(probabilities))
    for indices in statement_sets:
        tilts[indices] = np.minimum(tilts[indices], np.log(probabilities[indices].sum() / _OVERSAMPLED_COUNT))
    return StatementTilts(tilts)
