"""A particle of the paper's agent, with what its planner reads."""

from dataclasses import replace
from functools import cached_property

from tbrl.engine import Rules
from tbrl.inference.belief_state import RemovalTermination, get_removal_terminations
from tbrl.inference.particle import Particle
from tbrl.language import Rule, Termination, Theory
from tbrl.prior import Proposal


class PaperParticle(Particle):
    """A theory with the statements of `seen`, followed by the guesses of `proposal`."""

    def __init__(self, seen: Theory, proposal: Proposal) -> None:
        guesses = proposal.guesses
        theory = replace(
            seen,
            rules=(*seen.rules, *(statement for statement in guesses if isinstance(statement, Rule))),
            terminations=(
                *seen.terminations,
                *(statement for statement in guesses if isinstance(statement, Termination)),
            ),
        )
        super().__init__(theory, seen, guesses, proposal.broken)
        self.penalties, self._goal_relevance = proposal.penalties, proposal.goal_relevance
        self.log_likelihoods: list[int] = []
        """For each transition that has been replayed under the theory."""

    @cached_property
    def rules(self) -> Rules:
        return Rules(self.theory)

    @cached_property
    def removal_terminations(self) -> list[RemovalTermination]:
        return get_removal_terminations(self.theory)

    def get_guessed_rules(self, kind: str, other_kind: str) -> frozenset[Rule]:
        """Return the unobserved rules that this theory has for the pair of kinds, in either order."""
        pair = {kind, other_kind}
        return frozenset(
            rule for rule in self.guesses if isinstance(rule, Rule) and {rule.patient, rule.agent} == pair
        )

    def get_goal_relevance(self, kind: str, other_kind: str) -> int:
        """Return 2 if the pair's rule triggers a win, 1 if it is in the reverse chain of one, else 0."""
        return self._goal_relevance.get(frozenset([kind, other_kind]), 0)
