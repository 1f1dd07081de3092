"""The `Simulator` of a task instance. Its dynamics are in prolog/tasks."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Literal, NamedTuple

from tbrl.engine.bridge import Handle, Predicate
from tbrl.engine.terms import RawTerm
from tbrl.environment.grid import MOVE_ACTIONS, Cells, Grid, iterate_cells
from tbrl.environment.task_instance import Colour, Instance, Shape, TaskObject
from tbrl.errors import InputError, format_suggestion

Cell = tuple[int, int]
CellChanges = tuple[tuple[int, int], ...]

_load_instance = Predicate("task_calls", "load_instance", "tasks/calls.pl", brief=True)
_apply_actions = Predicate("task_calls", "simulate_moves", "tasks/calls.pl", brief=True)
_list_visited_cells = Predicate("task_calls", "visited_cells", "tasks/calls.pl", brief=True)


class ObjectKind(NamedTuple):
    """A colour and shape, with the relational category that prolog/tasks/categories.pl derives."""

    colour: Colour
    shape: Shape
    category: str


class TaskState(NamedTuple):
    """Immutable and hashable. `inventory` and `changes` are as prolog/tasks/moves.pl describes them."""

    game: TaskGame
    avatar: Cell
    inventory: int = 0
    changes: CellChanges = ()
    score: int = 0
    outcome: Literal["win"] | None = None
    """`win` once the avatar has collided with the exit."""

    @property
    def held(self) -> ObjectKind | None:
        return self.game.kinds[self.inventory - 1] if self.inventory else None

    @property
    def layout(self) -> Mapping[ObjectKind, Cells]:
        """The cells of each kind on the board, as bit sets of `game.grid`."""
        return _compute_layout(self.game, self.changes)

    def get_objects(self) -> frozenset[TaskObject]:
        """Return the objects on the board, without the avatar."""
        return _compute_objects(self.game, self.changes)

    def sprites(self) -> dict[str, list[list[int]]]:
        """Return positions by colour and shape, such as `red star`. The keys reveal no category."""
        sprites = {
            f"{colour} {shape}": [list(cell) for cell in self.game.get_positions(cells)]
            for (colour, shape, _), cells in self.layout.items()
        }
        return {**sprites, "avatar": [list(self.avatar)]}

    def resources(self) -> dict[str, int]:
        return {f"{held.colour} {held.shape}": 1} if (held := self.held) else {}

    def get_orientation(self) -> tuple[int, int]:
        """Return (0, 0), since a task's avatar has no direction."""
        return 0, 0


class TaskGame(Handle):
    actions = MOVE_ACTIONS

    def __init__(self, instance: Instance) -> None:
        self.instance, self.grid = instance, Grid.get_cached(instance.width, instance.height)
        positions_by_appearance: dict[tuple[Colour, Shape], list[list[int]]] = {}
        for colour, shape, x, y in instance.things:
            positions_by_appearance.setdefault((colour, shape), []).append([x, y])
        handle, categories = _load_instance(
            instance.width,
            instance.height,
            instance.avatar[:2],
            instance.marks.items(),
            [(*appearance, RawTerm(positions)) for appearance, positions in positions_by_appearance.items()],
        )
        super().__init__(handle)
        self.kinds: list[ObjectKind] = []
        self.initial_cells: list[Cells] = []
        """Each object's initial cell. This and `kinds` are in the order of Prolog's object numbers."""
        self.initial_layout: dict[ObjectKind, Cells] = {}
        for (appearance, positions), category in zip(
            positions_by_appearance.items(), categories, strict=True
        ):
            kind, cells = ObjectKind(*appearance, category), [self.grid.get_cell(x, y) for x, y in positions]
            self.kinds += [kind] * len(cells)
            self.initial_cells += cells
            self.initial_layout[kind] = sum(cells)

    def reset(self, seed: int = 0) -> TaskState:
        """Return the initial state. The tasks are deterministic, so `seed` has no effect."""
        return TaskState(self, self.instance.avatar[2:])

    def step(self, state: TaskState, action: str) -> TaskState:
        return self.trace(state, action)[0]

    def trace(self, state: TaskState, *actions: str) -> tuple[TaskState, list[str]]:
        """Return the state after `actions`, and the category of each object that the avatar collided with."""
        if state.game is not self:
            raise InputError("the state belongs to another instance")
        for action in actions:
            if action not in MOVE_ACTIONS:
                raise InputError(f"unknown action '{action}'{format_suggestion(str(action), MOVE_ACTIONS)}")
        action_list = RawTerm(f"[{','.join(actions)}]")
        successor, categories = _apply_actions(self.handle, _format_state(state), action_list)
        (x, y), inventory, changes, score, status = successor
        outcome: Literal["win"] | None = "win" if status == "finished" else None
        return TaskState(self, (x, y), inventory, tuple(map(tuple, changes)), score, outcome), categories

    def trace_ride(self, state: TaskState, action: str) -> list[Cell] | None:
        """Return the avatar's cell and each cell that it enters or collides with, or None without a ride."""
        cells = _list_visited_cells(self.handle, _format_state(state), RawTerm(f"[{action}]"))
        return [state.avatar, *((x, y) for x, y in cells)] if len(cells) > 1 else None

    def get_positions(self, cells: Cells) -> list[Cell]:
        """Return the x and y of each cell, in row-major order."""
        origin = self.grid.get_cell(0, 0).bit_length()
        return [divmod(cell.bit_length() - origin, self.grid.stride)[::-1] for cell in iterate_cells(cells)]

    def __repr__(self) -> str:
        return f"<TaskGame {self.instance.task}, seed {self.instance.seed}, instance {self.instance.number}>"


def _format_state(state: TaskState) -> RawTerm:
    _, (x, y), inventory, changes, score, outcome = state
    pairs = ",".join([f"{index}-{number}" for index, number in changes])
    return RawTerm(f"state({x}-{y},{inventory},[{pairs}],{score},{'finished' if outcome else 'playing'})")


@lru_cache(maxsize=1024)
def _compute_layout(game: TaskGame, changes: CellChanges) -> Mapping[ObjectKind, Cells]:
    layout = dict(game.initial_layout)
    for index, number in changes:
        layout[game.kinds[index - 1]] ^= game.initial_cells[index - 1]
        if number:
            layout[game.kinds[number - 1]] ^= game.initial_cells[index - 1]
    return {kind: cells for kind, cells in layout.items() if cells}


@lru_cache(maxsize=64)
def _compute_objects(game: TaskGame, changes: CellChanges) -> frozenset[TaskObject]:
    return frozenset(
        TaskObject(kind.colour, kind.shape, x, y)
        for kind, cells in _compute_layout(game, changes).items()
        for x, y in game.get_positions(cells)
    )
