"""The interfaces through which planners and the agent read a posterior."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from tbrl.environment.observation import Observation
from tbrl.inference.belief_state import BeliefState
from tbrl.inference.learner import Learner
from tbrl.inference.particle import Particle
from tbrl.language import Kind, Rule, Termination, Theory
from tbrl.prior import Hypothesis, Statement
from tbrl.prior.compiler.query_compiler import Query


class Posterior(Protocol):
    """Probabilities over theories, with the belief state that they refer to. A planner reads nothing else."""

    @property
    def evidence(self) -> BeliefState: ...

    def predict_collision(self, kind: str, other_kind: str) -> Mapping[tuple[Rule, ...], float]:
        """Return the probability of each complete set of rules on the pair, the most probable first."""

    def get_termination_probabilities(self) -> Mapping[Termination, float]:
        """Return the marginal probability of each termination that is not refuted, the highest first."""

    def sample_theories(self, count: int) -> list[Theory]:
        """Return `count` equally weighted theories. They change only when the evidence does."""


class PosteriorSource(Protocol):
    def create_reader(self) -> Posterior:
        """Return a new reader. No use of it changes the answers of a reader that was created earlier."""


class Beliefs(Protocol):
    """The posterior at one moment. Reading it draws no random number, so logging does not change play."""

    @property
    def particles(self) -> Sequence[Particle]:
        """The best distinct theories, the most probable first. Their weights are not marginals."""

    @property
    def probabilities(self) -> Mapping[Hypothesis, float]:
        """For the statements that are not improbable, and the inferred classes of the best particle.

        Of several equivalent rules only one is listed, with the probability of any of them.
        """

    @property
    def termination_probabilities(self) -> Mapping[Termination, float]: ...


class LearningPosterior(Protocol):
    """A posterior as the agent drives and reports it."""

    @property
    def evidence(self) -> Learner: ...

    @property
    def latest_beliefs(self) -> Beliefs | None:
        """The beliefs as of the last update, if there has been one."""

    def observe_transition(self, action: str, observation: Observation) -> list[Statement]:
        """Add the result of `action` to the evidence. Return the statements that are new."""

    def get_beliefs(self) -> Beliefs:
        """Update the beliefs for the current evidence, and return them."""

    def estimate_probability(self, statement: Statement) -> float: ...

    def estimate_query_probability(self, query: Query) -> float: ...

    def get_class_probabilities(self, kind: str) -> Mapping[Kind, float]:
        """Return the probability of each candidate declaration of `kind`, if it has shown any behaviour."""
