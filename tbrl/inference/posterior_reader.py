"""Readers of the default agent's posterior, each with its own estimate.

An estimate depends on the states of the evidence at which it was updated. If the planner shared one with a
user's queries, a query would change later play.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from random import Random

from tbrl.inference.dpvi import ParticleSearch
from tbrl.inference.equivalence import group_equivalents
from tbrl.inference.factors.class_posterior import get_class_signature
from tbrl.inference.learner import Learner
from tbrl.inference.particle import Particle
from tbrl.inference.predictive import Predictive
from tbrl.inference.protocol import Beliefs, Posterior
from tbrl.inference.sampling.grounding import GroundingStep
from tbrl.inference.sampling.population import Population
from tbrl.language import Kind, Rule, Termination, Theory
from tbrl.prior import Choice, EvidenceSummary, Hypothesis, Prior
from tbrl.prior.base_rates import TERMINATION_LIMITS
from tbrl.prior.bias_inputs import drop_unweighted_files

MIN_REPORTED_PROBABILITY = 0.05
"""Less probable statements are left out of `Beliefs.probabilities`."""
_MIN_MERGED_PROBABILITY = 0.002
"""A less probable rule adds nothing there to the probability of an equivalent one."""
_TIMEOUT_RESOLUTION = 100
"""The longest episode refutes timeouts, but changes the posterior only at multiples of this many ticks."""


@dataclass(frozen=True, eq=False)
class Snapshot(Beliefs):
    """The estimates for one state of the evidence. An update works on a copy of `population`."""

    evidence_key: object
    choices: Sequence[Choice]
    population: Population
    predictive: Predictive
    search: ParticleSearch

    @property
    def particles(self) -> list[Particle]:
        return self.search.particles

    @property
    def termination_probabilities(self) -> Mapping[Termination, float]:
        return self.predictive.termination_probabilities

    @cached_property
    def probabilities(self) -> Mapping[Hypothesis, float]:
        explanation = self.particles[0].explanation
        statements = self.predictive.list_probable_statements(_MIN_MERGED_PROBABILITY)
        probabilities: dict[Hypothesis, float] = {}
        for group in group_equivalents((*explanation.statements, *statements), explanation):
            probability = self.predictive.compute_any_probability(group)
            if probability > MIN_REPORTED_PROBABILITY or group[0] in explanation.statements:
                probabilities[group[0]] = probability
        probabilities = dict(sorted(probabilities.items(), key=lambda item: -item[1]))
        for kind in self.particles[0].theory.kinds:
            if distribution := self.search.class_probabilities.get(kind.name):
                matches = (
                    p
                    for other, p in distribution.items()
                    if get_class_signature(other) == get_class_signature(kind)
                )
                probabilities[kind] = min(1.0, sum(matches))
        return probabilities


class SnapshotBuilder:
    """What all readers share. It repeats no update that another reader has just made from the same state."""

    def __init__(self, learner: Learner, prior: Prior, rng: Random, particle_count: int) -> None:
        self.learner, self._prior, self._particle_count = learner, prior, particle_count
        self.initial_population = Population(drop_unweighted_files(prior), rng)
        self.clock = count(1)
        self._last_update: tuple[object, Population, Predictive] | None = None

    def update_population(
        self, parent: Population, summary: EvidenceSummary, may_defer: bool
    ) -> tuple[Population, Predictive]:
        theory = self.learner.seen
        arguments = parent, parent.choose_step(summary, may_defer), summary, theory
        if not self._last_update or self._last_update[0] != arguments:
            population, adopted = parent.copy(), set(theory.statements)
            peers = {
                statement: next(each for each in statements if each in adopted)
                for statements in summary.disjunctions
                for statement in statements
            }
            marginals = population.update(summary, may_defer)
            predictive = Predictive(marginals, theory, peers, population.draw_seed())
            self._last_update = arguments, population, predictive
        return self._last_update[1:]

    def create_search(
        self, summary: EvidenceSummary, choices: Sequence[Choice], predictive: Predictive
    ) -> ParticleSearch:
        return ParticleSearch(
            summary,
            choices,
            predictive,
            self._prior,
            self._particle_count,
            self.learner.interactions.create_scorer(),
            self.learner.create_declarer(),
        )


class PosteriorReader(Posterior):
    """Updates on demand, at most once for each change of the evidence.

    It may start from the work of `earlier_readers`, and never affects them. With `may_defer`, it may use a
    grounding that lacks some classes and statements of the evidence.
    """

    def __init__(
        self, builder: SnapshotBuilder, earlier_readers: Sequence[PosteriorReader], may_defer: bool
    ) -> None:
        self._builder, self._earlier_readers, self._may_defer = builder, earlier_readers, may_defer
        self.snapshot: Snapshot | None = None
        self.update_time = 0

    @property
    def evidence(self) -> Learner:
        return self._builder.learner

    def predict_collision(self, kind: str, other_kind: str) -> Mapping[tuple[Rule, ...], float]:
        return self.update_snapshot().predictive.predict_collision(kind, other_kind)

    def get_termination_probabilities(self) -> Mapping[Termination, float]:
        return self.update_snapshot().predictive.termination_probabilities

    def sample_theories(self, count: int) -> list[Theory]:
        return self.update_snapshot().predictive.sample_theories(count)

    def update_snapshot(self) -> Snapshot:
        builder, choices = self._builder, self.evidence.list_choices()
        key = _get_evidence_key(self.evidence, choices)
        readers = sorted((self, *self._earlier_readers), key=lambda reader: -reader.update_time)
        snapshots = [reader.snapshot for reader in readers if reader.snapshot]
        usable_snapshots = (each for each in snapshots if self._may_defer or each.population.is_exact)
        snapshot = next((each for each in usable_snapshots if each.evidence_key == key), None)
        if snapshot is None:
            summary = self.evidence.summarize_evidence()
            parents = [*(each.population for each in snapshots), builder.initial_population]
            exact_parents = (
                each
                for each in parents
                if not self._may_defer and each.choose_step(summary, False) is GroundingStep.KEEP
            )
            population, predictive = builder.update_population(
                next(exact_parents, parents[0]), summary, self._may_defer
            )
            search = builder.create_search(summary, choices, predictive)
            snapshot = Snapshot(key, choices, population, predictive, search)
        elif snapshot.choices != choices:
            search = builder.create_search(self.evidence.summarize_evidence(), choices, snapshot.predictive)
            snapshot = replace(snapshot, choices=choices, search=search)
        if snapshot is not self.snapshot:
            self.snapshot, self.update_time = snapshot, next(builder.clock)
        return snapshot


def _get_evidence_key(learner: Learner, choices: Sequence[Choice]) -> object:
    """Return what the marginals depend on. The likelihoods of classes affect only the particles."""
    return (
        learner.version,
        [item for item in learner.min_counts.items() if item[1] in TERMINATION_LIMITS],
        list(learner.evidence.blocked_pushes.values()),
        learner.max_ticks // _TIMEOUT_RESOLUTION,
        [list(choice) for choice in choices if not isinstance(next(iter(choice)), Kind)],
    )
