"""Discrete particle variational inference: the K best distinct theories, weighted by Eq. 18.

Pouncy & Gershman (2022) change one predicate at a time. Here clingo proposes whole theories under the prior,
and the engine scores each on the stored scenes.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

from tbrl.errors import InputError
from tbrl.inference.kind_table import KindDeclarer
from tbrl.inference.particle import Particle
from tbrl.inference.predictive import Predictive
from tbrl.language import Kind, Theory
from tbrl.prior import Choice, EvidenceSummary, Hypothesis, Prior
from tbrl.prior.selection import Selection, TheorySelector

PARTICLE_COUNT = 10
"""K of Table 6."""
MAX_PARTICLE_COUNT = 1000
MIN_GUESS_PROBABILITY, MAX_GUESS_COUNT = 0.04, 48
"""The most probable statements that no observation requires are the guesses that a particle may have."""


def validate_particle_count(count: int) -> None:
    if not isinstance(count, int) or not 0 < count <= MAX_PARTICLE_COUNT:
        raise InputError(f"particles must be an integer from 1 to {MAX_PARTICLE_COUNT:,}, not {count}")


def normalize_log_scores(log_scores: Sequence[float]) -> list[float]:
    """Return the weights of Eq. 18, for distinct particles."""
    max_log_score = max(log_scores)
    scores = [math.exp(score - max_log_score) for score in log_scores]
    return [score / math.fsum(scores) for score in scores]


class ParticleSearch:
    """The particles and class probabilities for one state of the evidence. Each is computed on first use."""

    def __init__(
        self,
        summary: EvidenceSummary,
        choices: Sequence[Choice],
        predictive: Predictive,
        prior: Prior,
        particle_count: int,
        compute_log_likelihood: Callable[[Theory], float],
        declare_kinds: KindDeclarer,
    ) -> None:
        self._declare_kinds = declare_kinds
        self._summary, self._choices, self._predictive, self._prior = summary, choices, predictive, prior
        self._particle_count, self._compute_log_likelihood = particle_count, compute_log_likelihood

    @cached_property
    def particles(self) -> list[Particle]:
        """By descending weight."""
        selections = self._selector.find_best(self._particle_count)
        particles = [self._build_particle(selection) for selection in selections]
        log_scores = [
            selection.log_score + self._compute_log_likelihood(particle.explanation)
            for selection, particle in zip(selections, particles, strict=True)
        ]
        for particle, weight in zip(particles, normalize_log_scores(log_scores), strict=True):
            particle.weight = weight
        return sorted(particles, key=lambda particle: -particle.weight)

    @cached_property
    def class_probabilities(self) -> dict[str, dict[Kind, float]]:
        """For each kind that has shown some behaviour, the probability of each candidate declaration."""
        probabilities: dict[str, dict[Kind, float]] = {}
        for choice in (choice for choice in self._choices if isinstance(next(iter(choice)), Kind)):
            distribution = (
                self._selector.compute_probabilities(choice)
                if len(choice) > 1
                else dict.fromkeys(choice, 1.0)
            )
            for kind in sorted(distribution, key=distribution.__getitem__, reverse=True):
                assert isinstance(kind, Kind)
                probabilities.setdefault(kind.name, {})[kind] = distribution[kind]
        return probabilities

    @cached_property
    def _selector(self) -> TheorySelector:
        explained: set[Hypothesis] = {
            *self._summary.seen.statements,
            *(each for choice in self._choices for each in choice),
        }
        probable_statements = self._predictive.list_probable_statements(MIN_GUESS_PROBABILITY)
        guesses = [statement for statement in probable_statements if statement not in explained][
            :MAX_GUESS_COUNT
        ]
        return TheorySelector(self._summary, self._choices, guesses, self._prior)

    def _build_particle(self, selection: Selection) -> Particle:
        alternatives = {each for choice in self._choices for each in choice}
        statements = [each for each in selection.hypotheses if not isinstance(each, Kind)]
        guesses = tuple(statement for statement in statements if statement not in alternatives)
        causes = (*self._summary.seen.statements, *(each for each in statements if each in alternatives))
        classes = {each.name: each for each in selection.hypotheses if isinstance(each, Kind)}
        theory = self._predictive.build_theory((*causes, *guesses))
        kinds = self._declare_kinds(classes, theory.rules)
        explanation = replace(self._predictive.build_theory(causes), kinds=kinds)
        return Particle(replace(theory, kinds=kinds), explanation, guesses, selection.broken)
