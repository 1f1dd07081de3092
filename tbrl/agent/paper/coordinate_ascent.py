"""Algorithm 3 of Pouncy & Gershman (2022): coordinate ascent from random starts, one predicate at a time.

Many variational distributions are optimised in parallel, so that the batch scorer receives thousands of
theories per call. Observed statements occupy fixed slots. The search could not find them itself, since no
single change raises the likelihood of an incorrect rule.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbrl.agent.paper.likelihood import get_component_weights
from tbrl.agent.paper.slots import (
    PREDICATE_COUNT,
    RULE_DIGITS,
    RULE_SLOTS,
    TERMINATION_DIGITS,
    TERMINATION_SLOTS,
    IntArray,
    SlotEncoding,
)
from tbrl.inference.dpvi import PARTICLE_COUNT
from tbrl.language import Termination
from tbrl.prior import EvidenceSummary, Prior, Statement

type FloatArray = NDArray[np.float64]
type BoolArray = NDArray[np.bool_]

DISTRIBUTION_COUNT, SAMPLED_PREDICATE_COUNT, CONVERGENCE_THRESHOLD = 10, 50, 0.0001
"""N_A, N_S and ε of Table 6."""


class AscentStart(NamedTuple):
    """The specification of one variational distribution.

    If `required_statements` lists statement indices, each of its theories contains at least one of them.
    """

    prior: Prior
    required_statements: Sequence[int] = ()


class LocalOptimum(NamedTuple):
    """The best particle of a distribution.

    `codes` are its free slots, and `statement_indices` lists both its observed and its guessed statements.
    """

    codes: tuple[int, ...]
    statement_indices: IntArray
    penalties: frozendict[str, int]
    log_score: float


class _ParticleBatch(NamedTuple):
    distributions: IntArray
    codes: IntArray
    statement_indices: IntArray
    scores: FloatArray

    def select_rows(self, rows: np.intp | IntArray | BoolArray) -> _ParticleBatch:
        return _ParticleBatch(
            self.distributions[rows], self.codes[rows], self.statement_indices[rows], self.scores[rows]
        )


class CoordinateAscent:
    """The search for one evidence summary. All priors passed to it must have the same biases."""

    def __init__(
        self,
        evidence_summary: EvidenceSummary,
        prior: Prior,
        rng: np.random.Generator,
        particle_count: int = PARTICLE_COUNT,
    ) -> None:
        self._particle_count = particle_count
        seen = evidence_summary.seen
        self.slots = slots = SlotEncoding.get_cached(seen, prior)
        self._obstacles, self._rng = evidence_summary.obstacles, rng
        self.observed_indices = np.array(
            [slots.get_index(statement) for statement in seen.statements], np.int64
        )
        self._free_rule_count = max(0, RULE_SLOTS - len(seen.rules))
        self._free_termination_count = max(0, TERMINATION_SLOTS - len(seen.terminations))
        # A refuted statement mispredicts at least one transition: Eq. 16 and 17.
        _, rule_weight, termination_weight = get_component_weights()
        costs = [
            termination_weight if isinstance(statement, Termination) else rule_weight
            for statement in slots.statements
        ]
        self._log_likelihoods = np.append(-(slots.find_refuted(evidence_summary) * costs), 0)
        self._log_likelihoods[self.observed_indices] = 0
        changes = [
            (slot, math.prod(digits[digit_index + 1 :]), size, value, slot * len(RULE_DIGITS) + digit_index)
            for slot, digits in enumerate(
                [RULE_DIGITS] * self._free_rule_count + [TERMINATION_DIGITS] * self._free_termination_count
            )
            for digit_index, size in enumerate(digits)
            for value in range(size)
        ]
        self._changes = np.array(changes, np.int64).reshape(-1, 5).T

    def has_slot_for(self, statement: Statement) -> bool:
        return bool(
            self._free_termination_count if isinstance(statement, Termination) else self._free_rule_count
        )

    def decode_guesses(self, optimum: LocalOptimum) -> list[Statement]:
        """Return the statements in the free slots of `optimum`. They may be ill-formed."""
        rule_codes = optimum.codes[: self._free_rule_count]
        termination_codes = optimum.codes[self._free_rule_count :]
        return [
            statement
            for statement in (
                *map(self.slots.decode_rule, rule_codes),
                *map(self.slots.decode_termination, termination_codes),
            )
            if statement
        ]

    def find_local_optima(self, starts: Sequence[AscentStart]) -> list[LocalOptimum]:
        weights = np.array([list(start.prior.weights.values()) for start in starts], float)
        is_required = np.array(
            [np.isin(np.arange(len(self._log_likelihoods)), start.required_statements) for start in starts]
        )
        is_required[~is_required.any(axis=1)] = True
        particles = self._sample_particles(starts, weights)
        energy = _compute_free_energy(particles, len(starts))
        best_particles: dict[int, _ParticleBatch] = {}
        while len(particles.distributions):
            if self._changes.size:
                particles = self._improve_particles(particles, weights, is_required)
            previous_energy, energy = energy, _compute_free_energy(particles, len(starts))
            has_converged = np.abs(energy - previous_energy)[particles.distributions] <= CONVERGENCE_THRESHOLD
            for row in reversed(np.flatnonzero(has_converged)):
                best_particles[int(particles.distributions[row])] = particles.select_rows(row)
            particles = particles.select_rows(~has_converged)
        indices = self._prepend_observed(
            np.array([best_particles[index].statement_indices for index in range(len(starts))])
        )
        biases = starts[0].prior.weights
        return [
            LocalOptimum(
                tuple(best_particles[n].codes.tolist()),
                indices[n],
                frozendict({name: int(count) for name, count in zip(biases, counts, strict=True) if count}),
                float(best_particles[n].scores),
            )
            for n, counts in enumerate(self.slots.count_penalties(indices, self._obstacles))
        ]

    def _sample_particles(self, starts: Sequence[AscentStart], weights: FloatArray) -> _ParticleBatch:
        slots, rng = self.slots, self._rng
        distributions = np.repeat(np.arange(len(starts)), self._particle_count)
        rule_codes = slots.sample_rule_codes((len(distributions), self._free_rule_count), rng)
        codes = np.hstack(
            [
                rule_codes,
                slots.sample_termination_codes((len(distributions), self._free_termination_count), rng),
            ]
        )
        for row, distribution in enumerate(distributions.tolist()):
            if required := starts[distribution].required_statements:
                statement = slots.statements[required[int(rng.integers(len(required)))]]
                codes[row, -1 if isinstance(statement, Termination) else 0] = (
                    slots.encode_statement(statement) or 0
                )
        indices = self._get_statement_indices(codes, np.broadcast_to(np.arange(codes.shape[1]), codes.shape))
        return _ParticleBatch(
            distributions, codes, indices, self._compute_log_scores(indices, weights[distributions])
        )

    def _improve_particles(
        self, particles: _ParticleBatch, weights: FloatArray, is_required: BoolArray
    ) -> _ParticleBatch:
        """Try every value of N_S predicates of each particle, and return each distribution's K best."""
        distributions, codes, indices, scores = particles
        rng = self._rng
        is_sampled = rng.permuted(
            np.tile(np.arange(PREDICATE_COUNT) < SAMPLED_PREDICATE_COUNT, (len(distributions), 1)), axis=1
        )
        parents, change_indices = np.nonzero(is_sampled[:, self._changes[4]])
        slots, strides, sizes, values, _ = self._changes[:, change_indices]
        old_codes = codes[parents, slots]
        new_codes = old_codes + (values - old_codes // strides % sizes) * strides
        # The identity change makes each particle one of its own neighbours.
        parents = np.append(parents, np.arange(len(distributions)))
        slots = np.append(slots, np.zeros(len(distributions), np.int64))
        old_codes, new_codes = np.append(old_codes, codes[:, 0]), np.append(new_codes, codes[:, 0])

        new_indices, new_scores = self._get_statement_indices(new_codes, slots), scores[parents]
        changed_rows = np.flatnonzero(new_indices != indices[parents, slots])
        theories = _copy_with_changes(
            indices, parents[changed_rows], slots[changed_rows], new_indices[changed_rows]
        )
        changed_distributions = distributions[parents[changed_rows]]
        has_required = is_required[changed_distributions[:, None], theories].any(axis=1)
        new_scores[changed_rows] = np.where(
            has_required, self._compute_log_scores(theories, weights[changed_distributions]), -np.inf
        )

        min_scores = np.full(len(weights), np.inf)
        np.minimum.at(min_scores, distributions, scores)
        candidates = np.flatnonzero(new_scores >= min_scores[distributions[parents]])
        hash_factors: IntArray = rng.integers(0, 2**62, codes.shape[1:]) * 2 + 1
        hash_changes = (new_codes - old_codes)[candidates] * hash_factors[slots[candidates]]
        hashes = (codes @ hash_factors)[parents[candidates]] + hash_changes
        best_rows = candidates[
            _select_best_distinct(
                distributions[parents[candidates]], new_scores[candidates], hashes, self._particle_count
            )
        ]
        parents, slots = parents[best_rows], slots[best_rows]
        return _ParticleBatch(
            distributions[parents],
            _copy_with_changes(codes, parents, slots, new_codes[best_rows]),
            _copy_with_changes(indices, parents, slots, new_indices[best_rows]),
            new_scores[best_rows],
        )

    def _get_statement_indices(self, codes: IntArray, slots: IntArray) -> IntArray:
        indices, is_rule = np.empty_like(codes), slots < self._free_rule_count
        indices[is_rule] = self.slots.get_rule_indices(codes[is_rule])
        indices[~is_rule] = self.slots.get_termination_indices(codes[~is_rule])
        return indices

    def _prepend_observed(self, indices: IntArray) -> IntArray:
        return np.hstack(
            [np.broadcast_to(self.observed_indices, (len(indices), len(self.observed_indices))), indices]
        )

    def _compute_log_scores(self, indices: IntArray, weights: FloatArray) -> FloatArray:
        """Return log f(θ), up to a constant. Theories with the same statements are evaluated once."""
        hashes = self._rng.integers(2**62, size=len(self._log_likelihoods))[indices].sum(axis=1)
        _, unique_rows, inverse = np.unique(hashes, return_index=True, return_inverse=True)
        penalties = self.slots.count_penalties(self._prepend_observed(indices[unique_rows]), self._obstacles)
        log_likelihoods = self._log_likelihoods[indices[unique_rows]].sum(axis=1)
        return np.asarray(log_likelihoods[inverse] - (penalties[inverse] * weights).sum(axis=1))


def _copy_with_changes(rows: IntArray, parents: IntArray, slots: IntArray, values: IntArray) -> IntArray:
    copies = rows[parents]
    copies[np.arange(len(copies)), slots] = values
    return copies


def _select_best_distinct(
    distributions: IntArray, scores: FloatArray, hashes: IntArray, particle_count: int
) -> IntArray:
    """Return the rows of each distribution's K best distinct particles, best first.

    `hashes` identify equal particles, and break ties at random.
    """
    order = np.argsort(hashes)  # Sorted separately: random keys are by far the slowest in a lexsort.
    order = order[
        np.lexsort((-scores[order], distributions[order].astype(np.min_scalar_type(distributions.max()))))
    ]
    order = order[np.append(True, (np.diff(hashes[order]) != 0) | (np.diff(distributions[order]) != 0))]
    ranks = np.arange(len(order)) - np.searchsorted(distributions[order], distributions[order])
    return np.asarray(order[ranks < particle_count])


def _compute_free_energy(particles: _ParticleBatch, distribution_count: int) -> FloatArray:
    """Return L[Q] = log Z_Q for each distribution that has not converged."""
    energy = np.full(distribution_count, -1e300)
    np.logaddexp.at(energy, particles.distributions, particles.scores)
    return energy
