"""Maximum pseudo-likelihood weights, fitted once for each fold of a cross-validation by family.

Given the rest of its game, a statement's log odds are those of the base measure, less the weighted violations
that it adds. So the pseudo-likelihood is that of a logistic regression with an offset.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse, special, stats

from tbrl.studies.prior_learning.dataset import Column, Dataset, Floats, Indices

WEIGHT_SD = 2.0
"""The standard deviation of the Gaussian prior on a weight, which keeps it finite if no game violates it."""
_PRECISION = WEIGHT_SD**-2
_MAX_ITERATIONS, _HESSIAN_INTERVAL = 60, 4
_TOLERANCE = 1e-3
"""Newton's method stops when a step is expected to gain fewer nats than this."""
_MAX_SINGLE_STEP = 1.5


@dataclass(frozen=True)
class Regression:
    """The part of the model that does not depend on its columns."""

    dataset: Dataset
    offsets: Floats
    """The log odds of each flip's statement under the base measure and the biases that are not fitted."""
    family_folds: Indices

    @cached_property
    def row_folds(self) -> Indices:
        return self.family_folds[self.dataset.row_families]

    @cached_property
    def training_weights(self) -> Floats:
        """A row per fold, which is 0 at the fold's own flips."""
        folds = np.arange(self.family_folds.max() + 1)
        return np.asarray(self.dataset.row_weights * (self.row_folds != folds[:, None]))

    def sum_by_family(self, log_odds: Floats, rows: Indices | slice = slice(None)) -> Floats:
        """Return each family's log pseudo-likelihood at `rows`. `log_odds` has a row for each fold."""
        dataset = self.dataset
        held_out = log_odds[self.row_folds[rows], np.arange(log_odds.shape[1])]
        terms = dataset.row_weights[rows] * special.log_expit(dataset.signs[rows] * held_out)
        return np.bincount(dataset.row_families[rows], terms, len(dataset.families)).astype(float)

    def estimate_gains(self, column: Column, log_odds: Floats) -> Floats:
        """Return each family's held-out gain from adding `column` to `log_odds`, with no other refit."""
        rows, values = column
        offsets, row_weights = log_odds[:, rows], self.training_weights[:, rows] * values
        is_present, weights = self.dataset.is_present[rows], np.zeros(len(log_odds))
        for _ in range(_MAX_ITERATIONS):
            probabilities = special.expit(offsets + weights[:, None] * values)
            gradients = (row_weights * (is_present - probabilities)).sum(axis=1) - _PRECISION * weights
            curvatures = (row_weights * values * probabilities * (1 - probabilities)).sum(axis=1) + _PRECISION
            weights += np.clip(gradients / curvatures, -_MAX_SINGLE_STEP, _MAX_SINGLE_STEP)
            if (gradients**2 / curvatures).max() < 100 * _TOLERANCE:
                break
        return self.sum_by_family(offsets + weights[:, None] * values, rows) - self.sum_by_family(
            offsets, rows
        )


class Model:
    """Columns with their weights in each fold. `means` are the centres of the weights' priors."""

    def __init__(
        self, regression: Regression, columns: Sequence[Column], means: Floats, start: Floats | None = None
    ) -> None:
        self.regression, self.columns, self.means = regression, list(columns), means
        self._matrix = sparse.csc_array(
            (
                np.concatenate([np.zeros(0), *(column.values for column in columns)]),
                np.concatenate([np.zeros(0, np.intp), *(column.rows for column in columns)]),
                np.cumsum([0, *(len(column.rows) for column in columns)]),
            ),
            shape=(len(regression.offsets), len(columns)),
        )
        self._row_matrix = self._matrix.tocsr()
        training_weights = regression.training_weights
        start = np.zeros((len(training_weights), len(columns))) if start is None else start
        self.weights = np.array(
            [self._fit_weights(*arguments) for arguments in zip(training_weights, start, strict=True)]
        )
        """A row per fold."""
        self.log_odds: Floats = regression.offsets + np.ascontiguousarray((self._matrix @ self.weights.T).T)
        """A row per fold."""
        self.held_out = regression.sum_by_family(self.log_odds)
        """Each family's log pseudo-likelihood under the weights that were fitted without it."""

    def add_column(self, column: Column) -> Model:
        start = np.pad(self.weights, ((0, 0), (0, 1)))
        return Model(self.regression, [*self.columns, column], np.append(self.means, 0), start)

    def remove_column(self, index: int) -> Model:
        columns = self.columns[:index] + self.columns[index + 1 :]
        return Model(
            self.regression, columns, np.delete(self.means, index), np.delete(self.weights, index, 1)
        )

    def replace_column(self, index: int, column: Column) -> Model:
        columns = [*self.columns[:index], column, *self.columns[index + 1 :]]
        return Model(self.regression, columns, self.means, self.weights)

    def compute_log_odds_without(self, index: int) -> Floats:
        """Return `log_odds` less the term of one column."""
        log_odds, (rows, values) = self.log_odds.copy(), self.columns[index]
        log_odds[:, rows] -= self.weights[:, index, None] * values
        return log_odds

    def approximate_losses(self) -> Floats:
        """Return Wald's approximation of the nats that the training fit would lose without each column."""
        probabilities = special.expit(self.log_odds.mean(axis=0))
        hessian = self._compute_hessian(self.regression.dataset.row_weights, probabilities)
        return np.asarray(self.weights.mean(axis=0) ** 2 / (2 * np.diag(np.linalg.inv(hessian))))

    def estimate_weights(self) -> tuple[Floats, Floats]:
        """Return the weights that fit all games, and the half-widths of their 95% intervals.

        The variance is the sandwich estimate with a cluster for each family, because the terms of a
        pseudo-likelihood are not independent.
        """
        dataset = self.regression.dataset
        weights = self._fit_weights(dataset.row_weights, self.weights.mean(axis=0))
        probabilities = special.expit(self.regression.offsets + self._matrix @ weights)
        inverse_hessian = np.linalg.inv(self._compute_hessian(dataset.row_weights, probabilities))
        residuals = dataset.row_weights * (dataset.is_present - probabilities)
        family_count = len(dataset.families)
        by_family = sparse.csr_array(
            (residuals, (dataset.row_families, np.arange(len(residuals)))), (family_count, len(residuals))
        )
        scores = (by_family @ self._matrix).toarray()
        meat = scores.T @ scores * family_count / (family_count - 1) + _PRECISION * np.eye(len(weights))
        errors = np.sqrt(np.diag(inverse_hessian @ meat @ inverse_hessian))
        return weights, errors * stats.t.ppf(0.975, family_count - 1)

    def _compute_hessian(self, row_weights: Floats, probabilities: Floats) -> Floats:
        scaled = self._row_matrix.copy()
        scaled.data *= np.repeat(row_weights * probabilities * (1 - probabilities), np.diff(scaled.indptr))
        return np.asarray((self._matrix.T @ scaled).toarray() + _PRECISION * np.eye(len(self.columns)))

    def _fit_weights(self, row_weights: Floats, weights: Floats) -> Floats:
        """Maximise the penalised pseudo-likelihood by damped Newton steps, which share a recent Hessian."""
        dataset = self.regression.dataset

        def evaluate_weights(weights: Floats) -> tuple[float, Floats]:
            probabilities = special.expit(self.regression.offsets + self._matrix @ weights)
            likelihoods = np.where(dataset.is_present, probabilities, 1 - probabilities)
            penalty = _PRECISION / 2 * ((weights - self.means) ** 2).sum()
            return row_weights @ np.log(np.maximum(likelihoods, 1e-300)) - penalty, probabilities

        objective, probabilities = evaluate_weights(weights)
        for iteration in range(_MAX_ITERATIONS):
            if iteration % _HESSIAN_INTERVAL == 0:
                hessian = self._compute_hessian(row_weights, probabilities)
            gradient = self._matrix.T @ (row_weights * (dataset.is_present - probabilities))
            gradient -= _PRECISION * (weights - self.means)
            step = np.linalg.solve(hessian, gradient)
            while gradient @ step > _TOLERANCE:
                new_objective, new_probabilities = evaluate_weights(weights + step)
                if new_objective >= objective + gradient @ step / 4:
                    weights, objective, probabilities = weights + step, new_objective, new_probabilities
                    break
                step /= 2
            else:
                break
        return weights
