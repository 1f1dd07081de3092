"""The interface of a task representation: the C_S, C_A, T and R of section 3."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from random import Random
from typing import Any, NamedTuple

from tbrl.environment.task_game import TaskState
from tbrl.environment.task_instance import Instance, Task
from tbrl.tasks.navigator import Target
from tbrl.tasks.parameters import Parameters


class Prediction(NamedTuple):
    state: Hashable
    """The encoded next state, or None if it is terminal."""
    points: float


class TrainingSummary(NamedTuple):
    instances: int
    entries: int
    """The number of state-action pairs in the table."""
    accuracy: float
    """The mean probability of the transitions in the last batch, before training on them."""
    converged: bool


class Representation(ABC):
    """One player's model of one task."""

    name = ""
    parameters = Parameters()
    """The planner's default parameters for this model."""

    def __init__(self, task: Task) -> None:
        self.task = task

    def train(self, instances: Iterable[Instance], rng: Random) -> TrainingSummary | None:
        """Train on as many of `instances` as needed. Return None if the model needs no training."""
        return None

    @abstractmethod
    def encode(self, state: TaskState) -> Hashable:
        """C_S: return the model's encoding of `state`."""

    @abstractmethod
    def options(self, state: TaskState) -> Mapping[Any, Sequence[Target]]:
        """C_A: return each available action with its targets, of which the agent samples one."""

    @abstractmethod
    def actions(self, encoded: Any) -> Sequence[Hashable]:
        """Return the actions whose result the model can predict in the state `encoded`."""

    @abstractmethod
    def predict(self, encoded: Any, action: Any, rng: Random) -> Prediction:
        """T and R: sample the next encoded state and the points."""
