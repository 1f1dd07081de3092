"""The limits on moves and targets in one instance (section 5.3)."""

from dataclasses import dataclass

from tbrl.environment.task_game import TaskState
from tbrl.tasks.navigator import Navigator, Target

MAX_MOVES = 325
MAX_TARGETS = 15


@dataclass
class ActionBudget:
    moves: int = 0
    targets: int = 0

    @property
    def is_exhausted(self) -> bool:
        return self.moves >= MAX_MOVES or self.targets >= MAX_TARGETS

    @property
    def used_fraction(self) -> float:
        """s_p: the fraction of MAX_TARGETS used or, if the agent selects no targets, of MAX_MOVES."""
        return self.targets / MAX_TARGETS if self.targets else self.moves / MAX_MOVES

    def consume_route(self, state: TaskState, target: Target) -> list[str]:
        """Return the route to `target`, truncated to the remaining moves, and count it against the budget."""
        if isinstance(target, str):
            route = [target]
        else:
            route = Navigator(state).route(target)[: MAX_MOVES - self.moves]
            self.targets += 1
        self.moves += len(route)
        return route
