"""The paper's detector of object-oriented actions: Pouncy & Gershman (2022), Algorithm 4, Tables 7 and 8.

It tries a few option sequences in random order, so unlike `tbrl.planning.model.options` it can miss a route
or return a suboptimal one.
"""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, pairwise
from random import Random
from typing import NamedTuple

from tbrl.environment.grid import MOVE_ACTIONS, Cells, Grid, iterate_cells
from tbrl.planning.model.board import Board, SpriteGroup
from tbrl.planning.model.collision_model import CollisionModel

NEAREST_OBJECT_COUNT = 2
"""The number of sprites of each kind that a mover targets."""
MAX_OPTIONS = 30
"""M_d of Table 9."""

# Table 7. It does not define MoveToPush, which is constructed here like MoveTo.
_OPTION_GRAMMAR = {
    "MoveTo": ("AlignX AlignY", "AlignY AlignX"),
    "MoveToPush": ("MoveToPushX MoveToPushY", "MoveToPushY MoveToPushX"),
    "PushTo": (
        "MoveToPush RotateIntoPlaceY PushAlignY RotateIntoPlaceX PushAlignX",
        "MoveToPush RotateIntoPlaceX PushAlignX RotateIntoPlaceY PushAlignY",
    ),
    "AlignX": ("UntilAlignedX", "UntilBlockedX UntilClearX SingleX OnUntilClearY MoveTo"),
    "AlignY": ("UntilAlignedY", "UntilBlockedY UntilClearY SingleY OnUntilClearX MoveTo"),
    "MoveToPushX": ("UntilAlignedX", "UntilBlockedX UntilClearX SingleX OnUntilClearY MoveToPush"),
    "MoveToPushY": ("UntilAlignedY", "UntilBlockedY UntilClearY SingleY OnUntilClearX MoveToPush"),
    "PushAlignX": ("UntilAlignedX", "UntilBlockedX UntilClearX SingleX OnUntilClearY PushTo"),
    "PushAlignY": ("UntilAlignedY", "UntilBlockedY UntilClearY SingleY OnUntilClearX PushTo"),
}
_EXPANSIONS = {
    name: [tuple(expansion.split()) for expansion in expansions]
    for name, expansions in _OPTION_GRAMMAR.items()
}
_POSITIVE_DIRECTIONS = {"X": 1, "Y": 2}


class CollisionTarget(NamedTuple):
    """A collision of the `mover` at `source` with the `target` at `cell`."""

    mover: SpriteGroup
    source: Cells
    target: SpriteGroup
    cell: Cells


class OptionDetector:
    """The collision targets and routes on one board. Routes cross only cells known to be passable."""

    def __init__(self, board: Board, collision_model: CollisionModel, rng: Random) -> None:
        self._board, self._collision_model, self._rng = board, collision_model, rng
        self._targets: dict[SpriteGroup, list[CollisionTarget]] = {}
        self._free_cells: dict[SpriteGroup, Cells] = {}
        self._routes: dict[CollisionTarget, list[str] | None] = {}

    def find_targets(self, mover: SpriteGroup) -> list[CollisionTarget]:
        """Return the paper's GetNearestObjects for `mover`, without unreachable targets."""
        if mover not in self._targets:
            self._targets[mover] = list(self._iterate_nearest_targets(mover))
        return self._targets[mover]

    def find_route(self, collision: CollisionTarget) -> list[str] | None:
        """Return actions of which the last causes `collision`, or None if the search fails."""
        if collision not in self._routes:
            board = self._board
            assert board.avatar is not None
            avatar_free, mover_free = (
                self._get_free_cells(group) for group in (board.avatar, collision.mover)
            )
            route_search = _RouteSearch(
                board.grid,
                avatar_free | collision.source,
                mover_free | collision.source,
                collision.cell,
                self._rng,
            )
            avatar = board.cells[board.avatar].bit_length() - 1
            if collision.mover == board.avatar:
                directions = route_search.find_path(("MoveTo",), _RouteState(avatar, 0, False, ()))
            else:
                directions = route_search.find_path(
                    ("PushTo",), _RouteState(avatar, collision.source.bit_length() - 1, False, ())
                )
            self._routes[collision] = (
                [MOVE_ACTIONS[direction] for direction in directions] if directions else None
            )
        return self._routes[collision]

    def _get_free_cells(self, mover: SpriteGroup) -> Cells:
        if mover not in self._free_cells:
            board = self._board
            self._free_cells[mover] = board.grid.inside & ~self._collision_model.find_obstacles(
                mover, board.cells
            )
        return self._free_cells[mover]

    def _iterate_nearest_targets(self, mover: SpriteGroup) -> Iterator[CollisionTarget]:
        board, grid = self._board, self._board.grid
        if board.avatar is None:
            return
        avatar_region = grid.flood_fill(board.cells[board.avatar], self._get_free_cells(board.avatar))
        for source in iterate_cells(
            board.cells[mover] & (avatar_region | grid.get_neighbours(avatar_region))
        ):
            reachable = grid.get_neighbours(
                avatar_region
                if mover == board.avatar
                else grid.flood_fill(source, self._get_free_cells(mover))
            )
            rings = grid.get_distance_rings(source)
            for target, cells in board.cells.items():
                if target != board.avatar and cells & reachable:
                    cells_by_distance = (
                        cell for ring in rings if ring & cells for cell in iterate_cells(ring & cells)
                    )
                    yield from (
                        CollisionTarget(mover, source, target, cell)
                        for cell in islice(cells_by_distance, NEAREST_OBJECT_COUNT)
                        if cell & reachable
                    )


class _RouteState(NamedTuple):
    """`avatar` and `tool` are bit indices; `tool` is 0 if the avatar is the mover.

    `is_pushing` is true once the avatar is adjacent to the tool.
    """

    avatar: int
    tool: int
    is_pushing: bool
    path: tuple[int, ...]


class _RouteSearch:
    """A backtracking search for one route, over sequences of options.

    Table 8 has a Move and a Push form of each option; here one form serves both. If `is_pushing`, it moves
    the tool, and the avatar rotates around it as needed. Otherwise it moves the avatar towards the tool or,
    if there is none, the target.
    """

    def __init__(self, grid: Grid, avatar_free: Cells, mover_free: Cells, target: Cells, rng: Random) -> None:
        self._grid = grid
        self._avatar_free = avatar_free & ~target
        self._mover_free = mover_free | target
        self._rng = rng
        self._target, self._remaining_options = target.bit_length() - 1, MAX_OPTIONS

    def find_path(self, options: tuple[str, ...], state: _RouteState) -> tuple[int, ...] | None:
        if not options or self._remaining_options <= 0:
            return None
        option, remaining = options[0], options[1:]
        if option in _EXPANSIONS:
            state = state._replace(is_pushing=False) if option == "PushTo" else state
            first_choice = self._rng.getrandbits(1)
            expansions = _EXPANSIONS[option]
            return self.find_path(expansions[first_choice] + remaining, state) or self.find_path(
                expansions[1 - first_choice] + remaining, state
            )
        self._remaining_options -= 1
        successor = self._apply_option(option[:-1], option[-1], state)
        if successor is None:
            return None
        return (
            successor.path
            if self._target in (successor.avatar, successor.tool)
            else self.find_path(remaining, successor)
        )

    def _apply_option(self, option: str, axis: str, state: _RouteState) -> _RouteState | None:
        other_axis = "Y" if axis == "X" else "X"
        if option == "RotateIntoPlace":
            direction = self._get_goal_direction(state := state._replace(is_pushing=True), axis)
            return state if direction is None else self._rotate_around_tool(state, direction)
        if option == "UntilClear":  # Move sideways, trying the side towards the goal first.
            if (side := self._get_goal_direction(state, other_axis)) is None:
                side = _POSITIVE_DIRECTIONS[other_axis] ^ self._rng.choice((0, 2))
            return self._move_until_clear(state, side, axis) or self._move_until_clear(state, side ^ 2, axis)
        if option == "OnUntilClear":
            direction = self._get_goal_direction(state, other_axis)
            return state if direction is None else self._move_until_clear(state, direction, axis, other_axis)
        while (direction := self._get_goal_direction(state, axis)) is not None:
            if (successor := self._advance_step(state, direction)) is None:
                return state if option == "UntilBlocked" else None
            if option == "Single":
                return successor
            state = successor
        return state if option == "UntilAligned" else None

    def _move_until_clear(
        self, state: _RouteState, direction: int, axis: str, alignment_axis: str = ""
    ) -> _RouteState | None:
        """Advance in `direction` until a step towards the goal along `axis` is possible."""
        while (goal_direction := self._get_goal_direction(state, axis)) is not None and not self._can_advance(
            state, goal_direction
        ):
            if alignment_axis and self._get_goal_direction(state, alignment_axis) is None:
                break
            if (successor := self._advance_step(state, direction)) is None:
                return None
            state = successor
        return state

    def _get_goal_direction(self, state: _RouteState, axis: str) -> int | None:
        """Return the direction of the goal along `axis`, or None if the mover is aligned with it.

        For MoveUntilTouch, adjacency to the tool counts as alignment.
        """
        avatar, tool, is_pushing, _ = state
        stride = self._grid.stride
        y, x = divmod(tool if is_pushing else avatar, stride)
        goal_y, goal_x = divmod(tool if tool and not is_pushing else self._target, stride)
        displacement = goal_x - x if axis == "X" else goal_y - y
        if not displacement or (tool and not is_pushing and abs(goal_x - x) <= 1 and abs(goal_y - y) <= 1):
            return None
        return _POSITIVE_DIRECTIONS[axis] ^ 2 * (displacement < 0)

    def _can_advance(self, state: _RouteState, direction: int) -> bool:
        offset = self._grid.offsets[direction]
        if state.is_pushing:
            return bool(self._mover_free >> state.tool + offset & 1)
        cell = state.avatar + offset
        return cell != state.tool and bool(
            (self._avatar_free if state.tool else self._mover_free) >> cell & 1
        )

    def _advance_step(self, state: _RouteState, direction: int) -> _RouteState | None:
        offset = self._grid.offsets[direction]
        if not self._can_advance(state, direction):
            return None
        if not state.is_pushing:
            return _RouteState(state.avatar + offset, state.tool, False, (*state.path, direction))
        push_state = (
            state if state.avatar + offset == state.tool else self._rotate_around_tool(state, direction)
        )
        if push_state is None or not self._avatar_free >> state.tool & 1:
            return None
        return _RouteState(state.tool, state.tool + offset, True, (*push_state.path, direction))

    def _rotate_around_tool(self, state: _RouteState, direction: int) -> _RouteState | None:
        """Move the avatar around the tool to push it in `direction`, by the shorter arc that is free."""
        avatar, tool, _, path = state
        grid = self._grid
        avatar_free = self._avatar_free >> tool - grid.stride - 1
        for required_cells, steps in _compute_detours(grid, avatar - tool, direction):
            if avatar_free & required_cells == required_cells:
                return _RouteState(tool - grid.offsets[direction], tool, True, path + steps)
        return None


@lru_cache(maxsize=1024)
def _compute_detours(grid: Grid, offset: int, direction: int) -> list[tuple[Cells, tuple[int, ...]]]:
    """Return both paths around a tool from the neighbour at `offset`, the shorter first.

    Each is its cells, relative to the tool's upper-left neighbour, and its directions.
    """
    if offset not in grid.positions:
        return []
    start_index, detours = grid.positions.index(offset), []
    clockwise = (2 * direction - start_index) % 8
    for turn, step_count in sorted(((1, clockwise), (-1, -clockwise % 8)), key=lambda rotation: rotation[1]):
        arc = [grid.positions[(start_index + turn * n) % 8] for n in range(step_count + 1)]
        steps = tuple(grid.offsets.index(successor - before) for before, successor in pairwise(arc))
        detours.append((sum({1 << offset + grid.stride + 1 for offset in arc[1:]}), steps))
    return detours
