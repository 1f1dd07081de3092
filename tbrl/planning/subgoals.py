"""Subgoals, the estimates that determine their values, and the ways to execute one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tbrl.planning.protocol import Purpose


class Subgoal(NamedTuple):
    """A count to reach, a collision to cause, or time to survive. Failures are counted by this key."""

    purpose: Purpose
    kinds: tuple[str, ...]
    generator: str
    """The name of the method that proposed it. A subgoal that fails by one method may succeed by another."""


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """The expected consequences of achieving a subgoal."""

    win_probability: float = 0
    """If the plan works."""
    rule_probability: float = 1
    """The probability of the unobserved rules that the plan relies on."""
    reward: float = 0
    """The progress towards a win, from `RewardModel`."""
    information: float = 0
    """In nats, weighted by relevance."""
    steps: float = 0
    reachability_loss: float = 0
    loss_probability: float = 0


@dataclass(frozen=True)
class Route:
    """A sequence of actions. Unless it `is_exact`, it ignores the moving sprites."""

    actions: Sequence[str]
    is_exact: bool


@dataclass(frozen=True)
class Pursuit:
    """A collision for the controller to cause. A `mover` that the avatar does not control is herded."""

    mover: str
    target: str
    helper: str = ""
    """If given, only the targets that block the path of this dynamic kind count."""


@dataclass(frozen=True)
class Survival:
    """Time for the controller to survive. Each tick until `end_tick` counts as progress."""

    end_tick: int


@dataclass(frozen=True)
class Evaluation:
    subgoal: Subgoal
    estimate: Estimate
    execution: Route | Pursuit | Survival


@dataclass(frozen=True)
class Candidate:
    """A subgoal with an optimistic estimate. `evaluate` plans for it, and returns None if that fails."""

    subgoal: Subgoal
    bound: Estimate
    evaluate: Callable[[], Evaluation | None]

    @classmethod
    def from_evaluation(cls, evaluation: Evaluation) -> Candidate:
        return cls(evaluation.subgoal, evaluation.estimate, lambda: evaluation)
