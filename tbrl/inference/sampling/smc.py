"""Sequential Monte Carlo over sets of statements, from the base measure to the posterior, and then MCMC.

Chains are resampled only within their island, which has its own importance weight, so the spread between
islands measures the error, provided that many islands share the weight.
A statement is an index, and the target density depends on a theory's violation count for each bias.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbrl.inference.sampling.arrays import Counts, Flags, Floats, Indices, compute_log_sum, pad_theories
from tbrl.inference.sampling.conditioning import ConditionedMeasure
from tbrl.inference.sampling.proposals import ProposalKernel
from tbrl.inference.sampling.symmetry import Transpositions
from tbrl.inference.sampling.target import TEMPERING_LEVELS, TargetDensity, compute_costs
from tbrl.inference.sampling.tilts import TILT_UNIT, fit_graded_tilts, fit_oversampling_tilts
from tbrl.inference.sampling.witnesses import WitnessSampler
from tbrl.prior.circuit.formula import Residual
from tbrl.prior.scorer import Scorer, compute_penalties

_MIN_WEIGHT_INCREMENT = 0.4
"""A stage of tempering raises the largest weight by this, or by a sixth of its value if that is more."""
_MAX_GRADED_COST_SD, _MAX_GRADED_SLOWDOWN = 0.5, 8
"""A stage is shortened, by at most this factor, until the cost that graded biases add has this SD."""
_THINNING = 2
_MIN_QUERY_CHAIN_COUNT = 16
_UPDATE_MOVES, _MAX_UPDATE_STAGES = 3, 12
_MIN_EFFECTIVE_FRACTION = 1 / 16
"""With a smaller effective sample size, a few chains would pass their arbitrary guesses on to all others."""
_SLOPE_PER_WEIGHT = frozendict({3: 1 / 8, 5: 1 / 4})
"""Interpolated at the bias's final weight. Under small weights, a larger slope would put the relaxed
components far from the posterior, and an island that finds a theory with no violations would dominate."""
_MAX_SLOPE = 1.8
_RELAXED_MIXTURE_WEIGHT = 1.2
"""The mixture weight of all relaxed components together, relative to that of the first posterior."""
_CONDITIONAL_MIXTURE_WEIGHT = 0.5
"""Likewise, for the posterior given each focus statement."""
# A chain draws one row per step. The columns are the expected numbers of rules and of terminations to redraw,
# and whether to mutate a statement, to toggle a focus statement and to transpose two symbols.
_MOVES = np.array(
    [
        (0.8, 0, 0, 0, 0),
        (2, 0, 0, 0, 0),
        (0, 0.8, 0, 0, 0),
        (0, 2, 0, 0, 0),
        (0, 0, 1, 0, 0),
        (0, 0, 1, 0, 0),
        (0, 0, 0, 1, 0),
        (0, 0, 0, 0, 1),
    ]
)
_QUERY_MOVE_COUNT = 3
"""The number of further rows, of zeros, that redraw one of the sets of statements that a query needs."""


class Draws(NamedTuple):
    """One draw from each chain. `log_weights` are importance weights for the base measure."""

    theories: Indices
    penalties: Counts
    log_weights: Floats


class SmcSampler:
    """A population of chains, tempered to the target density on construction.

    `weights` has a row for each vector of bias weights. The first has the largest mixture weight.
    The `focus` statements, and the theories that satisfy one of the scorer's `queries`, are oversampled.
    `redraw_scale` multiplies the number of rules that a move redraws.
    """

    def __init__(
        self,
        scorer: Scorer,
        conditioned: ConditionedMeasure,
        is_termination: Flags,
        features: NDArray[np.intp],
        transpositions: Transpositions,
        focus: Sequence[int],
        weights: Floats,
        island_count: int,
        island_size: int,
        moves_per_stage: int,
        rng: np.random.Generator,
        queries: Mapping[str, Residual] = frozendict(),
        repair_tilts: Floats | float = 0,
        redraw_scale: float = 1,
    ) -> None:
        self._scorer, self._rng, self._is_graded = scorer, rng, scorer.is_graded
        self._tilts = fit_graded_tilts(
            scorer.disjunctive_penalties, weights[0], conditioned.probabilities, repair_tilts
        )
        self._query_columns = [scorer.biases.index(name) for name in queries]
        self._query_subsets = [
            each
            for query in queries.values()
            for each in query.disjunctions
            if each.max() < len(is_termination)
        ]
        self._oversampling = fit_oversampling_tilts(
            self._query_subsets,
            self._tilts.apply_tilts(conditioned.probabilities),
        )
        if not self._tilts.is_identity:  # One more graded bias cancels the tilts at the end of tempering.
            weights = np.hstack([weights, np.full((len(weights), 1), -TILT_UNIT)])
            self._is_graded = np.append(self._is_graded, True)
        self._weights = weights
        self._island_count, chain_count = island_count, island_count * island_size
        self._padding, self._chain_count = len(is_termination), chain_count
        self._focus = np.array(focus, np.int32)
        self._transpositions, self._moves_per_stage = transpositions, moves_per_stage
        moves = _MOVES if len(focus) else _MOVES[_MOVES[:, 3] == 0]
        self._moves = np.pad(moves, [(0, _QUERY_MOVE_COUNT * bool(self._query_subsets)), (0, 0)])
        self._moves[:, 0] *= redraw_scale
        self._kernel = ProposalKernel(is_termination, features, rng)
        self._set_evidence(conditioned)

        # Start from the base measure plus one copy of a focus statement, or of none. Relative to the base
        # measure, that has density 1 + the sum over focus statements of their count over their rate.
        base_draws = self._kernel.resample_statements(
            np.zeros((chain_count, 0), np.int32), np.full((chain_count, 2), np.inf)
        )
        added_focus = rng.choice([*focus, self._padding], size=(chain_count, 1))
        self._free_statements = np.sort(np.hstack([base_draws, added_focus], dtype=np.int32))
        focus_probabilities = self._probabilities[self._focus]
        focus_counts = (self._free_statements[:, :, None] == self._focus).sum(axis=1)
        self._log_densities = np.log1p((focus_counts / -np.log1p(-focus_probabilities)).sum(axis=1))
        self._witnesses = self._witness_sampler.draw_witnesses(chain_count)
        self._violations = self._count_violations(self._free_statements, self._witnesses)
        self._target = TargetDensity(
            weights[:1] * 0,
            self._is_graded,
            weights[0] * 0,
            np.zeros(1 + len(TEMPERING_LEVELS)),
            np.append(-np.log(focus_probabilities), np.zeros(len(queries))),
            np.zeros(len(focus) + len(queries)),
        )
        self._island_log_weights = np.zeros(chain_count)
        self._temper_chains()

    def run_chains(self, step_count: int) -> Iterator[Draws]:
        for _ in range(max(1, step_count // _THINNING)):
            self._advance_chains(_THINNING)
            theories = np.minimum(
                self._assemble_theories(self._free_statements, self._witnesses), self._padding
            )
            log_weights = (
                self._island_log_weights
                - self._log_densities
                + self._witness_sampler.compute_log_weights(theories)
            )
            penalties = compute_penalties(self._violations, self._is_graded)
            if not self._tilts.is_identity:
                penalties, log_weights = penalties[:, :-1], log_weights + TILT_UNIT * penalties[:, -1]
            if not self._oversampling.is_identity:
                log_weights += TILT_UNIT * self._oversampling.sum_tilts(theories)
            yield Draws(theories, penalties, log_weights)

    def update_evidence(self, conditioned: ConditionedMeasure) -> bool:
        """Move the chains to the posterior of new evidence, by reweighting, resampling and rejuvenation.

        Return False if too few chains would keep weight, which leaves the sampler unusable.
        A statement that is now known or refuted is dropped from each chain. One with a new base probability
        is redrawn, as are the witnesses. The old values become auxiliary variables of the new target, so the
        chains' old densities remain valid.
        """
        previous_probabilities = self._probabilities
        self._set_evidence(conditioned)
        if len(changed := np.flatnonzero(self._is_free & (self._probabilities != previous_probabilities))):
            is_selected = np.ones(self._chain_count, bool)
            self._free_statements = self._kernel.resample_subset(self._free_statements, is_selected, changed)
        is_kept = np.append(self._is_free, False)[self._free_statements]
        self._free_statements = np.sort(np.where(is_kept, self._free_statements, self._padding))
        self._witnesses = self._witness_sampler.draw_witnesses(self._chain_count)
        self._violations = self._count_violations(self._free_statements, self._witnesses)
        target = self._fit_target(self._weights)
        log_increments = self._compute_log_densities(target) - self._log_densities
        log_effective_count = 2 * compute_log_sum(log_increments) - compute_log_sum(2 * log_increments)
        if np.exp(log_effective_count) < _MIN_EFFECTIVE_FRACTION * self._chain_count:
            return False
        survivor_fraction = self._run_stage(target, _UPDATE_MOVES)
        # The fewer chains survive, the more moves their copies need to become independent.
        for _ in range(min(_MAX_UPDATE_STAGES, round(1 / survivor_fraction - 1))):
            self._run_stage(self._fit_target(self._weights), _UPDATE_MOVES)
        return True

    def _set_evidence(self, conditioned: ConditionedMeasure) -> None:
        probabilities = self._oversampling.apply_tilts(self._tilts.apply_tilts(conditioned.probabilities))
        self._witness_sampler = WitnessSampler(conditioned._replace(probabilities=probabilities), self._rng)
        self._obstacles = conditioned.obstacles
        known_indices = np.flatnonzero(probabilities == 1).astype(np.int32)
        self._known_statements = np.tile(known_indices, (self._chain_count, 1))
        self._is_free = (probabilities > 0) & (probabilities < 1)
        self._kernel.set_probabilities(np.where(self._is_free, probabilities, 0))
        self._probabilities = probabilities

    def _count_violations(self, free_statements: Indices, witnesses: Indices) -> Counts:
        theories = self._assemble_theories(free_statements, witnesses)
        violations = self._scorer.count_violations(theories, self._obstacles)
        return (
            violations
            if self._tilts.is_identity
            else np.column_stack([violations, self._tilts.sum_tilts(theories)])
        )

    def _temper_chains(self) -> None:
        """Raise the weights in stages, so that the chains reach the theories that satisfy heavy biases."""
        max_weight, current_weight = float(np.abs(self._weights).max(initial=0)), 0.0
        while current_weight < max_weight:
            increment = max(_MIN_WEIGHT_INCREMENT, current_weight / 6)
            graded_costs = compute_costs(self._violations, self._weights[:1] * self._is_graded)
            cost_sd = float(graded_costs.std()) * increment / max_weight
            slowdown = min(max(1, cost_sd / _MAX_GRADED_COST_SD), _MAX_GRADED_SLOWDOWN)
            current_weight = min(max_weight, current_weight + increment / slowdown)
            target = self._fit_target(self._weights * (current_weight / max_weight))
            self._run_stage(target, self._moves_per_stage)
        self._run_stage(self._fit_target(self._weights), self._moves_per_stage)

    def _run_stage(self, target: TargetDensity, move_count: int) -> float:
        """Resample the chains for `target` and move them. Return the fraction that resampling kept."""
        survivor_fraction = self._resample_for_target(target)
        self._kernel.adapt_proposals(
            self._free_statements, self._target.compute_relaxed_responsibility(self._violations), self._focus
        )
        self._advance_chains(move_count)
        return survivor_fraction

    def _fit_target(self, weights: Floats) -> TargetDensity:
        """Return the target for `weights`, with its constants estimated from the current chains."""
        log_weights = self._island_log_weights - self._log_densities
        slope_ratios = np.interp(
            self._weights.max(axis=0), list(_SLOPE_PER_WEIGHT), list(_SLOPE_PER_WEIGHT.values())
        )
        slopes = np.clip(weights.max(axis=0) * slope_ratios, 0, _MAX_SLOPE) * ~self._is_graded
        target = replace(self._target, weights=weights, slopes=slopes)
        log_posteriors = -compute_costs(compute_penalties(self._violations, self._is_graded), weights)
        log_components = np.vstack([log_posteriors, target.compute_log_relaxed(self._violations)])
        corner_count, level_count = len(weights) - 1, len(TEMPERING_LEVELS)
        mixture_weights = [
            1,
            *[2 / max(corner_count, 1)] * corner_count,
            *[_RELAXED_MIXTURE_WEIGHT / level_count] * level_count,
        ]
        log_normalizers = compute_log_sum(log_components + log_weights, axis=1)
        target = replace(target, log_coefficients=np.log(mixture_weights) - log_normalizers)
        has_focus = self._find_focus(self._free_statements, self._violations)
        # A query may have no move of its own, so a tilt that few chains support could outrun their mixing.
        is_query = np.arange(has_focus.shape[1]) >= len(self._focus)
        has_focus[:, is_query & (has_focus.sum(axis=0) < _MIN_QUERY_CHAIN_COUNT)] = False

        def sum_by_focus(log_values: Floats) -> Floats:
            return compute_log_sum(np.where(has_focus, log_values[:, None], -np.inf))

        mixture_log_weights = log_weights + target.compute_log_mixture(self._violations)
        log_tilts = compute_log_sum(mixture_log_weights) - sum_by_focus(mixture_log_weights)
        log_masses = sum_by_focus(log_posteriors[0] + log_weights)
        return replace(
            target,
            log_tilts=np.where(np.isinf(log_tilts), target.log_tilts + 3 * ~is_query, log_tilts),
            conditional_log_coefficients=np.where(
                np.isinf(log_masses), -np.inf, np.log(_CONDITIONAL_MIXTURE_WEIGHT) - log_masses
            ),
        )

    def _compute_log_densities(self, target: TargetDensity) -> Floats:
        has_focus = self._find_focus(self._free_statements, self._violations)
        return target.compute_log_density(self._violations, has_focus)

    def _resample_for_target(self, target: TargetDensity) -> float:
        """Reweight the chains for `target`, and resample each island. Return the fraction that is kept."""
        log_densities = self._compute_log_densities(target)
        log_increments = (log_densities - self._log_densities).reshape(self._island_count, -1)
        log_totals, island_size = compute_log_sum(log_increments, axis=1), log_increments.shape[1]
        cdfs = np.cumsum(np.exp(log_increments - log_totals[:, None]), axis=1)
        quantiles = (np.arange(island_size) + self._rng.random((self._island_count, 1))) / island_size
        island_offsets = np.array(
            [np.searchsorted(cdf[:-1], row) for cdf, row in zip(cdfs, quantiles, strict=True)]
        )
        ancestors = (island_offsets + island_size * np.arange(self._island_count)[:, None]).ravel()
        self._free_statements = self._free_statements[ancestors]
        self._violations, self._witnesses = self._violations[ancestors], self._witnesses[ancestors]
        self._target, self._log_densities = target, log_densities[ancestors]
        self._island_log_weights = self._island_log_weights + np.repeat(
            log_totals - log_totals.max(), island_size
        )
        return (1 + np.count_nonzero(np.diff(ancestors))) / self._chain_count

    def _advance_chains(self, step_count: int) -> None:
        """Take `step_count` Metropolis-Hastings steps in every chain."""
        rng, moves = self._rng, self._moves
        for _ in range(step_count):
            move = moves[rng.integers(len(moves), size=self._chain_count)]
            is_toggle, is_transposition = move[:, 3] > 0, move[:, 4] > 0
            free_statements = self._kernel.mutate_statement(self._free_statements, move[:, 2] > 0)
            free_statements[is_transposition] = self._transpositions.transpose_symbols(
                free_statements[is_transposition], self._is_free, rng
            )
            if is_toggle.any():
                statements = rng.choice(self._focus, size=is_toggle.sum())
                toggled = self._kernel.toggle_statements(free_statements[is_toggle], statements)
                free_statements = pad_theories(free_statements, toggled.shape[1], self._padding)
                free_statements[is_toggle] = toggled
            if self._query_subsets:
                subset = self._query_subsets[rng.integers(len(self._query_subsets))]
                free_statements = self._kernel.resample_subset(free_statements, ~move.any(axis=1), subset)
            free_statements = self._kernel.resample_statements(free_statements, move[:, :2])
            witnesses = self._witness_sampler.propose_witnesses(self._witnesses)
            violations = self._count_violations(free_statements, witnesses)
            log_densities = self._target.compute_log_density(
                violations, self._find_focus(free_statements, violations)
            )
            is_symmetric = is_toggle | is_transposition
            log_acceptance = log_densities - self._log_densities
            log_acceptance += self._kernel.compute_log_correction(free_statements, is_symmetric)
            log_acceptance -= self._kernel.compute_log_correction(self._free_statements, is_symmetric)
            is_accepted = -rng.exponential(size=self._chain_count) < log_acceptance
            width = max(free_statements.shape[1], self._free_statements.shape[1])
            self._free_statements = np.where(
                is_accepted[:, None],
                *(
                    pad_theories(rows, width, self._padding)
                    for rows in (free_statements, self._free_statements)
                ),
            )
            self._violations = np.where(is_accepted[:, None], violations, self._violations)
            self._witnesses = np.where(is_accepted[:, None], witnesses, self._witnesses)
            self._log_densities = np.where(is_accepted, log_densities, self._log_densities)

    def _assemble_theories(self, free_statements: Indices, witnesses: Indices) -> Indices:
        return np.hstack([self._known_statements, witnesses, free_statements])

    def _find_focus(self, free_statements: Indices, violations: Counts) -> Flags:
        """Return, for each theory, whether it has each focus statement, and then satisfies each query."""
        has_statements = (free_statements == self._focus[:, None, None]).any(axis=2)
        return np.vstack([has_statements, violations[:, self._query_columns].T > 0]).T
