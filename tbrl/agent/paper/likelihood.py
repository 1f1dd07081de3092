"""The likelihood of observed transitions under a theory. Eq. 14 to 17 are in prolog/agent/likelihood.pl."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from tbrl.agent.paper.particle import PaperParticle
from tbrl.engine import Predicate, Rules, State
from tbrl.environment.observation import Observation
from tbrl.environment.observation_modes import ObservationMode
from tbrl.language import Rule, Termination
from tbrl.prior import Statement

_compute_relative_log_likelihoods = Predicate(
    "likelihood", "log_likelihoods", "agent/likelihood.pl", brief=True
)
get_component_weights = Predicate("likelihood", "component_weights", "agent/likelihood.pl", brief=True)
"""Return w_S, w_I and w_G of Table 6."""


@dataclass
class Transition:
    """An observed step, which stands for `count` steps with the same collisions and results."""

    state: State
    action: str
    next_state: State
    reward: float
    fired: tuple[Rule, ...]
    terminations: tuple[Termination, ...]
    count: int = 0


class TransitionLog:
    def __init__(self, mode: ObservationMode) -> None:
        self._mode = mode
        self.transitions: dict[object, Transition] = {}

    def add_transition(
        self, rules: Rules, state: State, action: str, next_state: State, observation: Observation
    ) -> None:
        """Where no rule is observed, those that fire under the working theory's `rules` stand in."""
        report = rules.trace(state, action)[1]
        fired = (
            observation.fired if self._mode.reveals_rules else tuple(firing.rule for firing in report.fired)
        )
        counts = frozenset((kind, len(positions)) for kind, positions in observation.sprites.items())
        key = frozenset(report.contacts), counts, fired, observation.terminations
        transition = Transition(
            state, action, next_state, observation.score - state.score, fired, observation.terminations
        )
        self.transitions.setdefault(key, transition).count += 1

    def compute_log_likelihood(self, particle: PaperParticle) -> int:
        """Return Eq. 2, relative to a perfect prediction. Each transition is replayed only once."""
        transitions = self.transitions.values()
        if new_transitions := list(islice(transitions, len(particle.log_likelihoods), None)):
            particle.log_likelihoods += compute_log_likelihoods(particle.rules, new_transitions, self._mode)
        return sum(
            transition.count * log_likelihood
            for transition, log_likelihood in zip(transitions, particle.log_likelihoods, strict=True)
        )


def compute_log_likelihoods(
    rules: Rules, transitions: Sequence[Transition], mode: ObservationMode
) -> list[int]:
    """Return log P*(s' | a, s, θ) for each transition, relative to a perfect prediction: at most 0."""
    theory = rules.theory
    statement_indices: dict[Statement, int] = {
        mode.observe_rule(rule, theory.dialect) or rule: index
        for index, rule in reversed([*enumerate(theory.rules)])
    }
    statement_indices.update((termination, index) for index, termination in enumerate(theory.terminations))

    def get_indices(statements: Sequence[Statement]) -> list[int]:
        return sorted({statement_indices.get(statement, -1) for statement in statements})

    rows = [
        (
            transition.state,
            transition.action,
            transition.next_state,
            transition.reward,
            get_indices(transition.fired),
            get_indices(transition.terminations)
            if mode.reveals_terminations
            else transition.next_state.outcome or "none",
        )
        for transition in transitions
    ]
    log_likelihoods: list[int] = _compute_relative_log_likelihoods(rules, rows)
    return log_likelihoods
