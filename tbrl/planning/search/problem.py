"""The input and the protocol that the stages of a search share."""

from collections.abc import Generator
from dataclasses import dataclass
from functools import cached_property

from tbrl.engine import Rules, State
from tbrl.inference.belief_state import get_count_terminations
from tbrl.planning.search.goals import CountGoal, DecreaseCount, Goal, IncreaseCount, Win

type SearchStage = Generator[int, None, list[str] | None]
"""A suspended search. It yields the nodes that it spends, and returns a plan, or None if it is exhausted."""


@dataclass(frozen=True)
class SearchProblem:
    rules: Rules
    state: State
    goal: Goal
    untested_pairs: frozenset[frozenset[str]]
    """The collisions that a plan must avoid, unless they are its goal."""

    @cached_property
    def count_goals(self) -> list[CountGoal]:
        """The counts that guide the search: the goal itself, or those of the winning terminations."""
        if isinstance(self.goal, DecreaseCount | IncreaseCount):
            return [self.goal]
        if not isinstance(self.goal, Win):
            return []
        sprites = self.state.sprites()
        return [
            (
                IncreaseCount
                if bound == "at_least"
                or (bound == "exactly" and sum(len(sprites.get(kind, ())) for kind in kinds) < limit)
                else DecreaseCount
            )(kinds, limit)
            for kinds, limit, is_win, bound in get_count_terminations(self.rules.theory)
            if is_win
        ]
