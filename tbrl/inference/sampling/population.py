"""An SMC population that persists while the evidence grows, for the agent's marginal probabilities."""

from collections.abc import Sequence
from copy import copy, deepcopy
from dataclasses import replace
from random import Random

import numpy as np

from tbrl.inference.sampling.arrays import Floats
from tbrl.inference.sampling.conditioning import ConditionedMeasure, condition_measure
from tbrl.inference.sampling.estimates import build_weight_vector
from tbrl.inference.sampling.estimation import choose_moves_per_stage
from tbrl.inference.sampling.grounding import Grounding, GroundingStep, is_exact_size, list_required
from tbrl.inference.sampling.marginals import Marginals
from tbrl.inference.sampling.repairs import fit_repair_tilts
from tbrl.inference.sampling.smc import SmcSampler
from tbrl.inference.sampling.symmetry import Transpositions
from tbrl.language import Theory
from tbrl.prior import EvidenceSummary, Prior, Statement, replace_statements
from tbrl.prior.base_measure import BaseMeasure, build_sampled_measure
from tbrl.prior.bias_inputs import CHAIN_PREDICATES, select_files
from tbrl.prior.patched_scorer import PatchedScorer
from tbrl.prior.scorer import Scorer

CHAIN_COUNT = 512
_DRAW_STEPS = 6
"""The Metropolis steps of each chain from which an update's samples are drawn."""
_TEMPERING_EFFORT = 0.25
_MAX_MISSING_TILT = 2.0
"""The chains restart if a bias now favours a statement by this much more than their base measure does."""
_MIN_GROUNDING_INTERVAL = 8
"""The fewest updates for which the chain biases may lag. The interval grows with the updates so far."""


class Population:
    """Samples the posterior of `ask` after each change of the evidence, by reweighting and rejuvenation."""

    chain_count = CHAIN_COUNT

    def __init__(self, prior: Prior, rng: Random) -> None:
        self._prior, self._rng = prior, rng
        self._generator = np.random.default_rng(rng.getrandbits(64))
        self._sampler: SmcSampler | None = None
        self._repair_tilts = np.zeros(0)
        self._last_update: tuple[ConditionedMeasure, Marginals] | None = None
        self._grounding: Grounding | None = None
        self._candidate_rng = rng
        """As `_rng` before the last whole grounding, so that a patch samples the same candidates."""
        self._update_count = self._next_grounding_count = 0
        self.is_exact = True
        """Whether the last update's grounding would do for a query."""

    def choose_step(self, summary: EvidenceSummary, may_defer: bool) -> GroundingStep:
        if not self._grounding:
            return GroundingStep.REPLACE
        return self._grounding.choose_step(
            summary, may_defer, is_due=self._update_count + 1 >= self._next_grounding_count
        )

    def update(self, summary: EvidenceSummary, may_defer: bool = False) -> Marginals:
        step = self.choose_step(summary, may_defer)
        self._update_count += 1
        grounding = self._grounding = self._apply_step(step, summary)
        self.is_exact = step is not GroundingStep.DEFER and not (
            grounding.patched and is_exact_size(summary.seen)
        )
        if step is GroundingStep.DEFER:
            summary = _restrict_summary(summary, grounding)
        measure = grounding.measure
        weights = build_weight_vector(self._prior)
        conditioned = condition_measure(measure, summary, (), (), summary.list_explanations())
        if self._sampler and self._last_update and _is_same_measure(conditioned, self._last_update[0]):
            return self._last_update[1]
        repair_tilts = fit_repair_tilts(grounding.scorer, conditioned, self._prior)
        if (
            not self._sampler
            or (self._repair_tilts - repair_tilts).max(initial=0) > _MAX_MISSING_TILT
            or not self._sampler.update_evidence(conditioned)
        ):
            self._repair_tilts = repair_tilts
            self._sampler = SmcSampler(
                grounding.scorer,
                conditioned,
                measure.is_termination,
                measure.features,
                grounding.transpositions,
                focus=(),
                weights=self._list_weight_vectors(),
                island_count=1,
                island_size=self.chain_count,
                moves_per_stage=choose_moves_per_stage(
                    weights[~grounding.scorer.is_graded], _TEMPERING_EFFORT
                ),
                rng=self._generator,
                repair_tilts=repair_tilts,
            )
        draws = list(self._sampler.run_chains(_DRAW_STEPS))
        self._last_update = conditioned, Marginals(measure, conditioned.probabilities, draws, weights)
        return self._last_update[1]

    def copy(self) -> Population:
        """Return a population with the same future, which shares only what is immutable."""
        shared: dict[int, object] = {id(each): each for each in (self._prior, self._last_update)}
        if grounding := self._grounding:
            shared |= {id(each): each for each in (grounding.scorer, grounding.transpositions)}
            shared[id(grounding)] = grounding.copy()
        return deepcopy(self, shared)

    def draw_seed(self) -> int:
        return self._rng.getrandbits(32)

    def _apply_step(self, step: GroundingStep, summary: EvidenceSummary) -> Grounding:
        if self._grounding and step in (GroundingStep.KEEP, GroundingStep.DEFER):
            self._grounding.measure.update_rates(summary.seen)
            return self._grounding
        self._sampler = None
        patched = self._grounding and (self._grounding.patched or self._grounding)
        if step is GroundingStep.REPLACE:
            patched, self._candidate_rng = None, copy(self._rng)
        measure = self._build_measure(summary, copy(self._candidate_rng) if patched else self._rng)
        statements = [summary.aliases.get(each, each) for each in measure.statements]
        if patched:
            prior = select_files(self._prior, lambda file: file.read_predicates.isdisjoint(CHAIN_PREDICATES))
            scorer: Scorer = PatchedScorer(
                patched.scorer,
                self._compile_scorer(measure.theory, statements, prior),
                patched.match_statements(statements),
            )
        else:
            scorer = self._compile_scorer(measure.theory, statements, self._prior)
            interval = max(_MIN_GROUNDING_INTERVAL, 0 if is_exact_size(summary.seen) else len(measure.kinds))
            self._next_grounding_count = 2 * self._update_count + interval
        return Grounding(measure, scorer, Transpositions(measure.statements, measure.kinds), summary, patched)

    def _build_measure(self, summary: EvidenceSummary, rng: Random) -> BaseMeasure:
        return build_sampled_measure(summary, list_required(summary), self._prior, rng)

    def _compile_scorer(self, theory: Theory, statements: Sequence[Statement], prior: Prior) -> Scorer:
        return Scorer(theory, statements, prior)

    def _list_weight_vectors(self) -> Floats:
        """Return a row of bias weights for each posterior that the chains cover, the prior's first."""
        return build_weight_vector(self._prior)[None]


def _is_same_measure(measure: ConditionedMeasure, other: ConditionedMeasure) -> bool:
    return (
        measure.obstacles == other.obstacles
        and np.array_equal(measure.probabilities, other.probabilities)
        and [*map(list, measure.disjunctions)] == [*map(list, other.disjunctions)]
    )


def _restrict_summary(summary: EvidenceSummary, grounding: Grounding) -> EvidenceSummary:
    """Omit the statements that `grounding` lacks, and each disjunction that starts with one."""
    return replace(
        summary,
        seen=replace_statements(summary.seen, filter(grounding.has_statement, summary.seen.statements)),
        disjunctions=[
            tuple(filter(grounding.has_statement, statements))
            for statements in summary.disjunctions
            if grounding.has_statement(statements[0])
        ],
    )
