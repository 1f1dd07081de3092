"""Agents that play an instance, one move at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random
from typing import NamedTuple, Protocol

from tbrl.environment.task_game import Cell, TaskGame, TaskState
from tbrl.environment.task_instance import Instance
from tbrl.tasks.budget import ActionBudget
from tbrl.tasks.navigator import Target
from tbrl.tasks.parameters import Parameters
from tbrl.tasks.planner import compute_softmax, estimate_action_values
from tbrl.tasks.representations.base import Representation


class TaskAgent(Protocol):
    def select_target(self, state: TaskState, rng: Random) -> Target | None:
        """Return the next target, or None if no target is reachable."""


class RandomAgent:
    """Selects one of the four moves uniformly at random (section 5.3)."""

    def select_target(self, state: TaskState, rng: Random) -> Target:
        return rng.choice(state.game.actions)


@dataclass(frozen=True)
class PlanningAgent:
    """Plans from scratch for each target: no search tree is reused."""

    model: Representation
    parameters: Parameters

    def select_target(self, state: TaskState, rng: Random) -> Target | None:
        if not (options := self.model.options(state)):
            return None
        values = estimate_action_values(self.model, self.model.encode(state), options, self.parameters, rng)
        [targets] = rng.choices(list(options.values()), compute_softmax(values, self.parameters.temperature))
        return rng.choice(targets)


class TaskMove(NamedTuple):
    before: TaskState
    action: str
    after: TaskState
    touched: list[str]
    """The category of each object that the avatar collided with."""
    target: Cell | None = None
    """The position of the selected object, on the first move towards it only."""

    @classmethod
    def from_action(cls, state: TaskState, action: str, target: Cell | None = None) -> TaskMove:
        return cls(state, action, *state.game.trace(state, action), target)


def play_instance(
    game: TaskGame, agent: TaskAgent, rng: Random, budget: ActionBudget | None = None
) -> Iterator[TaskMove]:
    """Yield the moves of `agent` until it reaches the exit or exhausts `budget`."""
    state, budget = game.reset(), budget or ActionBudget()
    while not state.outcome and not budget.is_exhausted and (target := agent.select_target(state, rng)):
        target_cell = None if isinstance(target, str) else target
        for action in budget.consume_route(state, target):
            yield (move := TaskMove.from_action(state, action, target_cell))
            state, target_cell = move.after, None


def create_instance_rng(instance: Instance) -> Random:
    """Return the agent's RNG for `instance`, which is independent of the instances played before."""
    return Random(f"play {instance.task} {instance.seed} {instance.block} {instance.number}")
