"""The posteriors of one learner under priors that differ only in their weights, from one SMC population."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, product
from random import Random

import numpy as np

from tbrl.inference.dpvi import PARTICLE_COUNT
from tbrl.inference.learner import Learner
from tbrl.inference.posterior import TheoryPosterior
from tbrl.inference.posterior_reader import PosteriorReader, SnapshotBuilder
from tbrl.inference.predictive import Predictive
from tbrl.inference.protocol import Posterior
from tbrl.inference.sampling.arrays import Floats
from tbrl.inference.sampling.estimates import build_weight_vector
from tbrl.inference.sampling.grounding import list_required
from tbrl.inference.sampling.population import CHAIN_COUNT, Population
from tbrl.language import Rule, Termination, Theory, get_named_kinds
from tbrl.prior import EvidenceSummary, Prior, Statement
from tbrl.prior.base_measure import BaseMeasure, build_sampled_measure
from tbrl.prior.compiler.bias_file import BiasFile
from tbrl.prior.scorer import Scorer
from tbrl.prior.solver import get_vocabulary_version

_MIN_CHAIN_COUNT = 64


class PosteriorFamily(TheoryPosterior):
    """Answers queries under the first of `priors`, which have the same bias files.

    The population is its own, so it affects no other posterior of `learner`. `effort` scales its size.
    """

    def __init__(self, learner: Learner, priors: Sequence[Prior], seed: int, effort: float = 1) -> None:
        super().__init__(learner, priors[0], Random(0))
        self.prior_count = len(priors)
        self._weight_vectors = np.array([build_weight_vector(prior) for prior in priors])
        self._builder = _FirstFrameBuilder(learner, priors[0], Random(0), PARTICLE_COUNT)
        self._builder.initial_population = _CoveringPopulation(priors[0], seed, self._weight_vectors)
        self._builder.initial_population.chain_count = max(_MIN_CHAIN_COUNT, round(effort * CHAIN_COUNT))
        self.reader = PosteriorReader(self._builder, (), may_defer=True)
        """It may defer a grounding, as a planner's does. Queries reuse its updates, and do not affect it."""
        self._readers.append(self.reader)
        self._posteriors: tuple[Predictive, list[Posterior]] | None = None

    def update_posteriors(self, max_rule_sets: int) -> list[Posterior]:
        """Return a posterior for each prior. The list is the same object until the evidence changes them."""
        predictive = self.reader.update_snapshot().predictive
        if self._posteriors is None or self._posteriors[0] is not predictive:
            predictives = (
                predictive.reweight_samples(weights, max_rule_sets) for weights in self._weight_vectors
            )
            self._posteriors = predictive, [FixedPosterior(self.evidence, each) for each in predictives]
        return self._posteriors[1]


@dataclass(frozen=True, eq=False)
class FixedPosterior(Posterior):
    """Answers from `predictive`, whatever `learner` observes later."""

    learner: Learner
    predictive: Predictive

    @property
    def evidence(self) -> Learner:
        return self.learner

    def predict_collision(self, kind: str, other_kind: str) -> Mapping[tuple[Rule, ...], float]:
        return self.predictive.predict_collision(kind, other_kind)

    def get_termination_probabilities(self) -> Mapping[Termination, float]:
        return self.predictive.termination_probabilities

    def sample_theories(self, count: int) -> list[Theory]:
        return self.predictive.sample_theories(count)


class _FirstFrameBuilder(SnapshotBuilder):
    """Conditions on the counts of the first frame, which the learner records only after a step.

    Otherwise every first step would change the beliefs, although a player has seen those counts before it.
    """

    _first_update: tuple[EvidenceSummary, Population, Predictive] | None = None

    def update_population(
        self, parent: Population, summary: EvidenceSummary, may_defer: bool
    ) -> tuple[Population, Predictive]:
        if self._first_update:
            first_summary, population, predictive = self._first_update
            if parent is population and replace(summary, max_ticks=0) == first_summary:
                return population, predictive
        if self._first_update or summary.min_counts:
            return super().update_population(parent, summary, may_defer)
        sprites = self.learner.tracker.observation.sprites
        min_counts = {(kind, is_win): len(sprites[kind]) for kind, is_win in product(sprites, (True, False))}
        summary = replace(summary, min_counts=min_counts)
        self._first_update = summary, *super().update_population(parent, summary, may_defer)
        return self._first_update[1:]


class _CoveringPopulation(Population):
    """Targets a mixture of the posteriors under `weight_vectors`.

    Its candidates depend on the seed and the kinds but hardly on the evidence, so the players of one game
    share compiled scorers, which cost more than all of a player's updates.
    """

    def __init__(self, prior: Prior, seed: int, weight_vectors: Floats) -> None:
        super().__init__(prior, Random(f"choice {seed}"))
        self._seed, self._weight_vectors = seed, weight_vectors

    def _list_weight_vectors(self) -> Floats:
        return self._weight_vectors

    def _build_measure(self, summary: EvidenceSummary, rng: Random) -> BaseMeasure:
        uncertain = set(chain.from_iterable(summary.disjunctions))
        extra = {
            each
            for each in list_required(summary)
            if each in uncertain or not self._is_always_candidate(each)
        }
        return build_sampled_measure(
            summary, sorted(extra, key=repr), self._prior, Random(f"grounding {self._seed}")
        )

    def _compile_scorer(self, theory: Theory, statements: Sequence[Statement], prior: Prior) -> Scorer:
        return _compile_scorer(theory, tuple(statements), prior.files, get_vocabulary_version())

    def _is_always_candidate(self, statement: Statement) -> bool:
        """Return whether the last grounding had `statement` without its being required or sampled."""
        if not (grounding := self._grounding) or grounding.measure.is_individual(statement):
            return False
        dialect = grounding.measure.theory.dialect
        is_sampled = isinstance(statement, Rule) and get_named_kinds(statement, dialect)
        return not is_sampled and grounding.has_statement(statement)


@lru_cache(maxsize=16)
def _compile_scorer(
    theory: Theory, statements: tuple[Statement, ...], files: tuple[BiasFile, ...], version: object
) -> Scorer:
    """`version` is only a cache key."""
    weights = {bias.name: bias.weight for file in files for bias in file.biases}
    return Scorer(theory, statements, Prior(files, weights))
