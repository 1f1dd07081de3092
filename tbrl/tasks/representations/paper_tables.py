"""The paper's three tabular representations (Table 1)."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from tbrl.environment.task_game import ObjectKind, TaskState
from tbrl.tasks.navigator import Target
from tbrl.tasks.parameters import Parameters
from tbrl.tasks.representations.tabular import ObjectTable, Tabular


class Baseline(Tabular):
    """Section 3.1: every feature of every object, and the four moves."""

    name = "baseline"
    parameters = Parameters(simulations=50)

    def encode(self, state: TaskState) -> Hashable:
        return state.get_objects(), state.avatar, state.held and state.held[:2]

    def options(self, state: TaskState) -> Mapping[Any, Sequence[Target]]:
        return {move: [move] for move in state.game.actions}


class Features(ObjectTable):
    """Section 3.2: only the features that are informative in the task. Any object can be a target."""

    name = "features"
    parameters = Parameters(discount=0.9)

    def describe(self, kind: ObjectKind, state: TaskState) -> Hashable:
        if self.task == "aofvt":
            return kind.colour, kind.shape
        return kind.colour if self.task == "onvt" else kind.shape


class Relations(ObjectTable):
    """Section 3.3: the true relational categories. The target is the nearest object of a category."""

    name = "relations"
    nearest = True

    def describe(self, kind: ObjectKind, state: TaskState) -> Hashable:
        if kind.category == "door" and state.held and state.held.colour == kind.colour:
            return "door that matches the inventory"
        return kind.shape if kind.category == "belt" else kind.category
