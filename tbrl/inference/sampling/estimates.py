"""Posterior probabilities and their standard errors, from importance-weighted theories."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from tbrl.errors import InputError
from tbrl.inference.sampling.arrays import (
    Flags,
    Floats,
    compute_group_log_sums,
    find_distinct_rows,
    pad_theories,
)
from tbrl.inference.sampling.conditioning import ConditionedMeasure
from tbrl.inference.sampling.jackknife import estimate_ratio_error
from tbrl.inference.sampling.questions import (
    Involves,
    Question,
    find_involving_rules,
    get_statement_index,
    list_asked_statements,
)
from tbrl.inference.sampling.smc import Draws
from tbrl.language import Theory
from tbrl.prior import Prior, replace_statements
from tbrl.prior.base_measure import BaseMeasure
from tbrl.prior.circuit.formula import Residual
from tbrl.prior.compiler.query_compiler import Query


class Estimate(NamedTuple):
    probability: float
    stderr: float


class Samples:
    """Weighted theories. `penalties` has a row for each theory and a column for each of `biases`.

    An entry is the number of times that the bias costs its weight, and `broken` is whether that is above 0.
    A theory's weight under the bias weights w is `exp(log_weights - penalties @ w)`. To fit w, the weights
    are also summed by distinct row: pattern i has the weight `exp(log_masses[i] - patterns[i] @ w)`, of which
    `compute_shares(question)[:, i].sum()` is the fraction where the answer is yes.
    """

    def __init__(
        self,
        measure: BaseMeasure,
        prior: Prior,
        conditioned: ConditionedMeasure,
        draws: Sequence[Draws],
        island_count: int,
        queries: Mapping[str, Residual],
    ) -> None:
        self._island_count, self._draw_count = island_count, len(draws)
        self._measure, self._prior = measure, prior
        self._probabilities, self._disjunctions, *_ = conditioned
        self._queries = queries
        self.biases = tuple(prior.weights)
        width, padding = max(batch.theories.shape[1] for batch in draws), len(self._probabilities)
        self._theories = np.vstack([pad_theories(batch.theories, width, padding) for batch in draws])
        self.penalties = np.vstack([batch.penalties for batch in draws])
        self.broken = self.penalties > 0
        self.log_weights = np.concatenate([batch.log_weights for batch in draws])
        self.patterns, pattern_indices = find_distinct_rows(self.penalties)
        self.log_masses = compute_group_log_sums(self.log_weights, pattern_indices, len(self.patterns))
        self._weights_in_pattern = np.exp(self.log_weights - self.log_masses[pattern_indices])
        island_size = len(draws[0].penalties) // island_count
        island_indices = np.tile(np.repeat(np.arange(island_count), island_size), len(draws))
        self._group_indices = island_indices * len(self.patterns) + pattern_indices
        self._shares: dict[Question, Floats] = {}

    def __len__(self) -> int:
        return len(self.broken)

    def decode_theory(self, row: int) -> Theory:
        statements = self._measure.statements
        indices = np.unique(self._theories[row])
        return replace_statements(
            self._measure.theory, (statements[index] for index in indices if index < len(statements))
        )

    def evaluate_question(self, question: Question) -> Flags:
        """Return, for each theory, whether the answer is yes."""
        if isinstance(question, Query):
            if question.name not in self._queries:
                raise InputError(f"the query `{question.text}` was not compiled: list it in `focus`")
            return self.broken[:, self.biases.index(question.name)]
        is_asked = np.zeros(len(self._probabilities) + 1, bool)
        is_asked[self._find_statement_indices(question)] = True
        return is_asked[self._theories].any(axis=1)

    def compute_shares(self, question: Question) -> Floats:
        """Return, by island and pattern, the fraction of the pattern's mass in which the answer is yes."""
        if question not in self._shares:
            yes_weights = self._weights_in_pattern * self.evaluate_question(question)
            self._shares[question] = self._sum_by_island_and_pattern(yes_weights)
        return self._shares[question]

    def probability(self, question: Question, weights: Mapping[str, float] | None = None) -> Estimate:
        """Return the probability of a yes, with the jackknife's standard error over the islands.

        `weights` replaces some of the prior's bias weights.
        """
        masses = self._compute_pattern_masses(weights)
        yes_masses = (self.compute_shares(question) * masses).sum(axis=1)
        total_masses = (self._total_shares * masses).sum(axis=1)
        probability = min(1.0, float(yes_masses.sum() / total_masses.sum()))
        if probability in (0, 1):
            is_certain = self._is_determined(question)
            # No draw gave the other answer. A chain's draws are correlated, so each chain counts once.
            return Estimate(
                probability, 0.0 if is_certain else self._draw_count / self.compute_effective_size(weights)
            )
        return Estimate(probability, estimate_ratio_error(yes_masses, total_masses))

    def compute_effective_island_fraction(self) -> float:
        """Return Kish's effective number of islands under the prior's weights, over the number of islands."""
        island_masses = (self._total_shares * self._compute_pattern_masses(None)).sum(axis=1)
        return float(island_masses.mean() ** 2 / (island_masses**2).mean())

    def compute_effective_size(self, weights: Mapping[str, float] | None = None) -> float:
        """Return Kish's effective sample size. It treats the draws of a chain as independent."""
        masses = self._compute_pattern_masses(weights)
        squared_shares = self._sum_by_island_and_pattern(self._weights_in_pattern**2)
        return float(masses.sum() ** 2 / (squared_shares * masses**2).sum())

    @cached_property
    def _total_shares(self) -> Floats:
        return self._sum_by_island_and_pattern(self._weights_in_pattern)

    def _sum_by_island_and_pattern(self, values: Floats) -> Floats:
        sums = np.bincount(self._group_indices, values, self._island_count * len(self.patterns))
        return np.asarray(sums, float).reshape(self._island_count, -1)

    def _compute_pattern_masses(self, weights: Mapping[str, float] | None) -> Floats:
        weight_vector = build_weight_vector(self._prior.replace_weights(weights or {}))
        log_masses = self.log_masses - (self.patterns * weight_vector).sum(axis=1)
        return np.exp(log_masses - log_masses.max())

    def _is_determined(self, question: Question) -> bool:
        if isinstance(question, Query):
            return self._queries[question.name].value is not None
        base_probabilities = self._probabilities[self._find_statement_indices(question)]
        return bool((base_probabilities == 1).any() or not base_probabilities.any())

    def _find_statement_indices(self, question: Question) -> list[int]:
        measure = self._measure
        if isinstance(question, Involves):
            # The rule that explains an observed event counts as observed.
            observed = {*np.flatnonzero(self._probabilities == 1), *chain.from_iterable(self._disjunctions)}
            return [index for index in find_involving_rules(question.kind, measure) if index not in observed]
        return [get_statement_index(statement, measure) for statement in list_asked_statements([question])]


def build_weight_vector(prior: Prior) -> Floats:
    return np.array(list(prior.weights.values()), float)
