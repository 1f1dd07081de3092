"""A posterior as weighted particles alone: Pouncy & Gershman (2022), Eq. 5 and 18."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping
from copy import copy
from functools import cached_property
from random import Random
from typing import Self

from tbrl.agent.paper.likelihood import TransitionLog
from tbrl.agent.paper.particle import PaperParticle
from tbrl.environment.observation import Observation
from tbrl.inference.dpvi import PARTICLE_COUNT, normalize_log_scores
from tbrl.inference.learner import Learner
from tbrl.inference.protocol import Beliefs, LearningPosterior
from tbrl.inference.queries import estimate_from_particles
from tbrl.language import Kind, Termination
from tbrl.language.settings import normalize_statement
from tbrl.prior import Hypothesis, Prior, Statement
from tbrl.prior.compiler.query_compiler import Query


class ParticleBeliefs(Beliefs):
    """A statement's probability is the weight of the particles that have it."""

    def __init__(self, particles: list[PaperParticle]) -> None:
        self._particles = particles

    @property
    def particles(self) -> list[PaperParticle]:
        return self._particles

    @cached_property
    def probabilities(self) -> Mapping[Hypothesis, float]:
        probabilities: dict[Hypothesis, float] = defaultdict(float)
        for particle in self._particles:
            for statement in dict.fromkeys(particle.theory.statements):
                probabilities[statement] = min(1.0, probabilities[statement] + particle.weight)
        return dict(probabilities)

    @property
    def termination_probabilities(self) -> Mapping[Termination, float]:
        return {each: p for each, p in self.probabilities.items() if isinstance(each, Termination)}


class ParticlePosterior(LearningPosterior, ABC):
    """Distinct theories, updated lazily by `get_particles`."""

    def __init__(
        self, learner: Learner, prior: Prior, rng: Random, particle_count: int = PARTICLE_COUNT
    ) -> None:
        self._learner, self.prior, self._rng, self._particle_count = learner, prior, rng, particle_count
        self._log = TransitionLog(learner.mode)
        self._beliefs: ParticleBeliefs | None = None
        self._evidence_key: object = None

    @property
    def evidence(self) -> Learner:
        return self._learner

    @property
    def latest_beliefs(self) -> ParticleBeliefs | None:
        return self._beliefs

    def copy_with_rng(self, rng: Random) -> Self:
        """Return a posterior with its own particles, which sees the transitions that this one observes."""
        posterior = copy(self)
        posterior._rng, posterior._beliefs = rng, None
        return posterior

    def observe_transition(self, action: str, observation: Observation) -> list[Statement]:
        learner, state = self._learner, self._learner.state
        new_statements = learner.observe_transition(action, observation)
        self._log.add_transition(learner.rules, state, action, learner.state, observation)
        return new_statements

    def get_beliefs(self) -> ParticleBeliefs:
        evidence_key = self._learner.version, len(self._log.transitions)
        if self._beliefs is None or evidence_key != self._evidence_key:
            particles = self._search_particles(self._beliefs.particles if self._beliefs else [])
            weights = normalize_log_scores([*map(self._compute_log_score, particles)])
            for particle, weight in zip(particles, weights, strict=True):
                particle.weight = weight
            self._evidence_key, self._beliefs = evidence_key, ParticleBeliefs(particles)
        return self._beliefs

    def get_particles(self) -> list[PaperParticle]:
        """Return the particles by descending probability, with ties broken by fewest guesses."""
        return self.get_beliefs().particles

    def estimate_probability(self, statement: Statement) -> float:
        dialect = self._learner.seen.dialect
        key = normalize_statement(statement, dialect)
        return sum(
            particle.weight
            for particle in self.get_particles()
            if any(normalize_statement(other, dialect) == key for other in particle.theory.statements)
        )

    def estimate_query_probability(self, query: Query) -> float:
        return estimate_from_particles(query, self.get_particles(), self._learner.obstacles)

    def get_class_probabilities(self, kind: str) -> Mapping[Kind, float]:
        return {declaration: 1.0 for declaration in self._learner.seen.kinds if declaration.name == kind}

    @abstractmethod
    def _search_particles(self, previous_particles: list[PaperParticle]) -> list[PaperParticle]:
        """Return distinct particles for the current evidence, in the order of `get_particles`."""

    def _rank_particles(self, particles: Iterable[PaperParticle]) -> list[PaperParticle]:
        return sorted(
            particles, key=lambda particle: (-self._compute_log_score(particle), len(particle.guesses))
        )

    def _compute_log_score(self, particle: PaperParticle) -> float:
        """Return the unnormalised log posterior: Eq. 1."""
        return self._log.compute_log_likelihood(particle) + self.prior.compute_log_prior(particle.penalties)
