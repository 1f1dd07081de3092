"""The subgoals of one step as arrays, from which any parameters give action probabilities."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress
from typing import NamedTuple, Protocol

import numpy as np

from tbrl.engine import ACTIONS
from tbrl.inference.sampling.arrays import Flags, Floats
from tbrl.language import Dialect, get_vocabulary
from tbrl.planning.subgoals import Subgoal

TERMS = ("availability", "gain", "information", "loss_probability", "min_risk_factor", "reachability_loss")
"""The last axis of `SubgoalTable.terms`. `gain` is the objective's `win` plus its `reward`."""
WANDERING = Subgoal("wander", (), "no subgoal")
"""Every action serves it. It is available only if no other subgoal is."""


class Progress(NamedTuple):
    """The distance to a subgoal, the actions that serve it, and those that complete it."""

    steps: float
    actions: Collection[str]
    completing_actions: Collection[str] = ()


@dataclass(frozen=True)
class SubgoalTable:
    actions: Sequence[str]
    subgoals: Sequence[Subgoal]
    terms: Floats
    """Indexed by prior, subgoal and TERMS."""
    steps: Floats
    policies: Floats
    """The probability of each action given each subgoal: uniform over the actions that serve it."""
    completions: Flags
    """Whether each action completes each subgoal."""
    evidence_key: Hashable
    """The player selects a subgoal afresh whenever this changes."""

    @classmethod
    def from_rows(
        cls,
        dialect: Dialect,
        rows: Sequence[tuple[Subgoal, Progress]],
        terms: Floats,
        evidence_key: Hashable,
    ) -> SubgoalTable:
        """Return the table of `rows`, with WANDERING appended."""
        actions = list_modelled_actions(dialect)
        subgoals, progresses = zip(*rows, (WANDERING, Progress(0, actions)), strict=True)
        wandering_terms = np.zeros((len(terms), 1, len(TERMS)))
        wandering_terms[:, 0, 0] = ~terms[:, :, 0].any(axis=1)
        serves = np.array([[action in each.actions for action in actions] for each in progresses])
        return cls(
            actions,
            subgoals,
            np.concatenate([terms, wandering_terms], axis=1),
            np.array([each.steps for each in progresses], float),
            serves / serves.sum(axis=1, keepdims=True),
            np.array([[action in each.completing_actions for action in actions] for each in progresses]),
            evidence_key,
        )

    def find_action(self, action: str) -> int:
        """Return the index of `action`. One that no avatar of the dialect has is the same as `wait`."""
        return self.actions.index(action if action in self.actions else "wait")

    def list_completed_subgoals(self, action: str) -> list[Subgoal]:
        return list(compress(self.subgoals, self.completions[:, self.find_action(action)]))


class SubgoalTabulator(Protocol):
    """Lists the subgoals that a player might follow, given the evidence of one learner."""

    def tabulate_subgoals(self) -> SubgoalTable:
        """Return the table for the current state."""

    def record_completions(self, subgoals: Collection[Subgoal]) -> None:
        """Note that the action about to be observed completes `subgoals` of the last table."""


@cache
def list_modelled_actions(dialect: Dialect) -> tuple[str, ...]:
    """Return `wait` and the actions of any avatar class, since the avatar's own class may be uncertain."""
    properties = {each for entry in get_vocabulary(dialect).classes.values() for each in entry.properties}
    return tuple(action for action in ACTIONS if action == "wait" or ("action", action) in properties)
