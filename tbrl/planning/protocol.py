"""The interface between the agent and its planner."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Protocol

type Purpose = Literal["win", "test", "use", "guess", "probe", "wait", "wander"]


@dataclass(frozen=True)
class SubgoalValue:
    """A subgoal that the planner evaluated."""

    purpose: Purpose
    kinds: tuple[str, ...]
    terms: Mapping[str, float]
    """The signed terms of the objective, by name."""

    @property
    def value(self) -> float:
        return sum(self.terms.values())


@dataclass(frozen=True)
class Plan:
    """Actions to execute until a prediction fails, and their purpose."""

    actions: list[str]
    purpose: Purpose
    kinds: tuple[str, ...]
    """The kinds that the goal counts, or the mover and its target."""
    continues: bool = False
    """Whether this plan only continues the previous one."""
    subgoals: tuple[SubgoalValue, ...] = ()
    """The subgoals that were evaluated, the selected one first."""


class Planner(Protocol):
    """Selects actions from a `tbrl.inference.protocol.Posterior`."""

    def start_episode(self) -> None: ...

    def make_plan(self) -> Plan | None:
        """Return a plan from the evidence's current state, or None to abandon the episode.

        The actions that were executed since the last call may differ from those of the last plan.
        """
