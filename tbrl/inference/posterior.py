"""The default agent's posterior: marginals from an SMC population, and particles from DPVI."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from random import Random

from tbrl.environment.observation import Observation
from tbrl.inference.dpvi import PARTICLE_COUNT
from tbrl.inference.learner import Learner
from tbrl.inference.particle import Particle
from tbrl.inference.posterior_reader import PosteriorReader, Snapshot, SnapshotBuilder
from tbrl.inference.protocol import Beliefs, LearningPosterior, Posterior, PosteriorSource
from tbrl.inference.queries import estimate_from_population
from tbrl.inference.sampling.sampler import sample
from tbrl.language import Kind, Rule, get_named_kinds
from tbrl.prior import Prior, Statement
from tbrl.prior.class_candidates import merge_declarations
from tbrl.prior.compiler.query_compiler import CLASS_PREDICATES, Query

_QUERY_EFFORT = 0.25


class TheoryPosterior(PosteriorReader, PosteriorSource, LearningPosterior):
    """Answers queries with no deferred grounding. They never affect the readers that a planner creates."""

    def __init__(
        self, learner: Learner, prior: Prior, rng: Random, particle_count: int = PARTICLE_COUNT
    ) -> None:
        self._learner, self._prior = learner, prior
        self._readers: list[PosteriorReader] = []
        super().__init__(SnapshotBuilder(learner, prior, rng, particle_count), self._readers, may_defer=False)

    def create_reader(self) -> Posterior:
        self._readers.append(PosteriorReader(self._builder, tuple(self._readers), may_defer=True))
        return self._readers[-1]

    @property
    def latest_beliefs(self) -> Beliefs | None:
        return max((self, *self._readers), key=lambda reader: reader.update_time).snapshot

    def observe_transition(self, action: str, observation: Observation) -> list[Statement]:
        return self._learner.observe_transition(action, observation)

    def get_beliefs(self) -> Snapshot:
        return self.update_snapshot()

    def get_particles(self) -> list[Particle]:
        return self.get_beliefs().particles

    def get_class_probabilities(self, kind: str) -> Mapping[Kind, float]:
        return self.get_beliefs().search.class_probabilities.get(kind, {})

    def estimate_probability(self, statement: Statement) -> float:
        """A statement that the population lacks, or has only as a representative, is sampled as by `ask`."""
        marginals = self.get_beliefs().predictive.marginals
        is_representative = isinstance(statement, Rule) and get_named_kinds(
            statement, self._learner.seen.dialect
        )
        probability = marginals.get_probability(statement)
        if probability is not None and (not is_representative or marginals.measure.is_individual(statement)):
            return probability
        summary = self._learner.summarize_evidence()
        return (
            sample(summary, self._prior, focus=[statement], effort=_QUERY_EFFORT)
            .probability(statement)
            .probability
        )

    def estimate_query_probability(self, query: Query) -> float:
        """A query about third kinds is sampled as by `ask` if the population has only representatives."""
        beliefs, theory = self.get_beliefs(), self._learner.seen
        marginals = beliefs.predictive.marginals
        if "cue" in query.file.read_predicates:
            theory, marginals = replace(theory, cues=self._learner.cue_tracker.get_cues()), copy(marginals)
            marginals.measure = copy(marginals.measure)
            marginals.measure.theory = replace(marginals.measure.theory, cues=theory.cues)
        if query.file.reads_third_kinds and marginals.measure.is_sampled:
            summary, query = self._learner.summarize_evidence(), replace(query, class_kinds=())
            summary.seen = replace(summary.seen, cues=theory.cues)
            return sample(summary, self._prior, focus=[query], effort=_QUERY_EFFORT).probability(query)[0]
        reads_classes = query.file.read_predicates & CLASS_PREDICATES
        distributions = beliefs.search.class_probabilities.values() if reads_classes else ()
        classes = [merge_declarations(distribution, theory) for distribution in distributions]
        return estimate_from_population(query, marginals, classes, self._learner.obstacles)
