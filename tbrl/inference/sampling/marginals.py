"""Marginal probabilities of statements and of each pair's rules, from one batch of weighted theories."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from copy import copy
from functools import cached_property
from random import Random

import numpy as np

from tbrl.inference.sampling.arrays import Flags, Floats, Indices, pad_theories
from tbrl.inference.sampling.smc import Draws
from tbrl.language import Rule
from tbrl.prior import Statement
from tbrl.prior.base_measure import BaseMeasure

SMOOTHING_WEIGHT = 0.02
"""The weight of the conditioned base measure in each estimate, so that only a refuted statement has 0."""


class Marginals:
    """`base_probabilities` is 1 for a known statement of `measure`, and 0 for a refuted one."""

    def __init__(
        self, measure: BaseMeasure, base_probabilities: Floats, draws: Sequence[Draws], bias_weights: Floats
    ) -> None:
        self.measure, self._base_probabilities = measure, base_probabilities
        self._padding = len(base_probabilities)
        width = max(batch.theories.shape[1] for batch in draws)
        theories = np.sort(np.vstack([pad_theories(batch.theories, width, self._padding) for batch in draws]))
        theories[:, 1:][theories[:, 1:] == theories[:, :-1]] = self._padding
        self._theories: Indices = theories
        self._base_log_weights = np.concatenate([batch.log_weights for batch in draws])
        self._penalties = np.vstack([batch.penalties for batch in draws])
        self._weights = self._compute_weights(bias_weights)
        self._groups_by_pair: dict[frozenset[str], tuple[list[frozenset[int]], Indices]] = {}

    def reweight_samples(self, bias_weights: Floats) -> Marginals:
        """Return the same theories under other `bias_weights`, which the sampler's target must cover."""
        marginals = copy(self)
        vars(marginals).pop("probabilities", None)
        marginals._weights = self._compute_weights(bias_weights)
        return marginals

    @cached_property
    def probabilities(self) -> Floats:
        """The marginal probability of each statement of the measure."""
        sample_weights = np.repeat(self._weights, self._theories.shape[1])
        frequencies = np.bincount(self._theories.ravel(), sample_weights, self._padding + 1)[:-1]
        smoothed = frequencies + SMOOTHING_WEIGHT * (self._base_probabilities - frequencies)
        return np.where(self._base_probabilities == 1, 1.0, smoothed)

    def get_probability(self, statement: Statement) -> float | None:
        """Return the marginal probability of `statement`, or None if it is not a candidate."""
        index = self.measure.find_index(statement)
        return None if index is None else float(self.probabilities[index])

    def list_probable_statements(
        self, min_probability: float, only_terminations: bool = False
    ) -> dict[Statement, float]:
        """Return the statements whose probability is above `min_probability`, the most probable first."""
        order = np.argsort(-self.probabilities, kind="stable")
        indices = order[: np.count_nonzero(self.probabilities > min_probability)]
        if only_terminations:
            indices = indices[self.measure.is_termination[indices]]
        return {self.measure.statements[index]: float(self.probabilities[index]) for index in indices}

    def compute_pair_distribution(
        self, kind: str, other_kind: str, max_count: int | None = None
    ) -> dict[tuple[Rule, ...], float]:
        """Return the probability of the `max_count` most probable sets of rules on the unordered pair."""
        pair = frozenset((kind, other_kind))
        indices = self.measure.rule_indices_by_pair.get(pair, [])
        if pair not in self._groups_by_pair:
            self._groups_by_pair[pair] = self._group_theories(indices)
        rule_sets, groups = self._groups_by_pair[pair]
        masses = defaultdict[frozenset[int], float](
            float, zip(rule_sets, np.bincount(groups, self._weights), strict=True)
        )
        mode = max(masses, key=masses.__getitem__)
        for index in indices:
            if index not in mode and (probability := self._base_probabilities[index]):
                masses[mode | {index}] += SMOOTHING_WEIGHT * probability
        total_mass, statements = sum(masses.values()), self.measure.statements
        return {
            tuple(rule for index in sorted(key) if isinstance(rule := statements[index], Rule)): float(
                masses[key] / total_mass
            )
            for key in sorted(masses, key=masses.__getitem__, reverse=True)[:max_count]
        }

    def compute_probability(self, evaluate: Callable[[Indices], Flags]) -> float:
        """Return the weight of the theories, given as rows of statement indices, that `evaluate` accepts."""
        return float(np.average(evaluate(self._theories), weights=self._weights))

    def draw_theories(self, count: int, rng: Random) -> list[list[Statement]]:
        """Return the statements of `count` equally weighted theories, by systematic resampling."""
        rows = np.searchsorted(np.cumsum(self._weights)[:-1], (np.arange(count) + rng.random()) / count)
        return [
            [self.measure.statements[index] for index in theory if index < self._padding]
            for theory in self._theories[rows].tolist()
        ]

    def _compute_weights(self, bias_weights: Floats) -> Floats:
        log_weights = self._base_log_weights - (self._penalties * bias_weights).sum(axis=1)
        weights: Floats = np.exp(log_weights - log_weights.max())
        return weights / float(weights.sum())

    def _group_theories(self, indices: Sequence[int]) -> tuple[list[frozenset[int]], Indices]:
        """Return the distinct subsets of the statements `indices` in the theories, and each theory's."""
        codes = np.zeros(self._padding + 1, np.int64)
        codes[indices] = np.random.default_rng(0).integers(1, 2**56, len(indices))
        _, rows, groups = np.unique(codes[self._theories].sum(axis=1), return_index=True, return_inverse=True)
        subsets = map(frozenset(indices).intersection, self._theories[rows].tolist())
        return list(subsets), groups.astype(np.int32)
