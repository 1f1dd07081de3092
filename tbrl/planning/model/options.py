"""Object-oriented actions: move the avatar into a sprite, or push one sprite into another.

This module only finds routes across cells that are known to be passable. The engine determines their effects.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial, reduce
from itertools import chain
from operator import or_

from tbrl.environment.grid import MOVE_ACTIONS, Cells, Grid, iterate_cells, iterate_indices, shift_cells
from tbrl.planning.model.board import Board, SpriteGroup
from tbrl.planning.model.collision_model import CollisionModel

type CollisionPair = tuple[SpriteGroup, SpriteGroup]
"""A mover and the target that it collides with."""
type CollisionPredicate = Callable[[SpriteGroup, SpriteGroup], object]

_MAX_RETAINED_BITS = 1_000_000
"""The maximum depth times level size at which a push search retains its layers for tracing routes."""


@dataclass(eq=False)
class Option:
    """A route of `steps` actions that moves the `mover` at `source` into the `target` at `cell`.

    `direction` is that of the last action, and `find_approach` returns the directions before it.
    """

    mover: SpriteGroup
    source: Cells
    target: SpriteGroup
    cell_index: int
    """The bit index of `cell`. Options are numerous, and a bit set's size grows with the level."""
    direction: int
    steps: int
    find_approach: Callable[[], list[int]]

    @property
    def cell(self) -> Cells:
        return 1 << self.cell_index

    @property
    def collision(self) -> CollisionPair:
        return self.mover, self.target

    @cached_property
    def actions(self) -> list[str]:
        """The actions of the route. The last one causes the collision."""
        return [MOVE_ACTIONS[direction] for direction in (*self.find_approach(), self.direction)]


def find_options(
    board: Board, collision_model: CollisionModel, is_test: CollisionPredicate | None = None
) -> list[Option]:
    """Return the shortest option from each side for each collision with a known effect, shortest first.

    The collisions that satisfy `is_test` are included too.
    """
    avatar, grid = board.avatar, board.grid
    if avatar is None:
        return []

    occupied = overlap_cells = 0
    for cells in board.cells.values():
        overlap_cells |= occupied & cells
        occupied |= cells

    @cache
    def get_targets(mover: SpriteGroup) -> _TargetIndex:
        target_cells = []
        for target, cells in board.cells.items():
            if is_test and target != avatar and is_test(mover, target):
                confounded = (
                    _find_confounded_cells(board, collision_model, is_test, mover, target)
                    if cells & overlap_cells
                    else 0
                )
                target_cells.append((target, cells & ~confounded))
            elif collision_model.get_useful_outcome(mover, target):
                target_cells.append((target, cells))
        return _TargetIndex(target_cells)

    obstacles = collision_model.find_obstacles(avatar, board.cells)
    walk_layers = grid.compute_distance_layers(board.cells[avatar], grid.inside & ~obstacles)
    options = list(_iterate_walk_options(grid, walk_layers, avatar, get_targets(avatar)))
    reachable = grid.get_neighbours(sum(walk_layers))
    for tool, cells in board.cells.items():
        if cells & reachable and collision_model.can_push(avatar, tool) and get_targets(tool).all_cells:
            for cell in iterate_cells(cells & reachable):
                other_cells = {**board.cells, tool: cells ^ cell}
                avatar_free = grid.inside & ~collision_model.find_obstacles(avatar, other_cells)
                tool_free = grid.inside & ~collision_model.find_obstacles(tool, other_cells)
                options += _PushSearch(grid, walk_layers, cell, avatar_free, tool_free).iterate_options(
                    tool, get_targets(tool)
                )
    for option in options:  # The list grows during iteration, so a push chain can have any length.
        if option.mover != avatar and collision_model.can_push(*option.collision):
            next_index = option.cell_index + grid.offsets[option.direction]
            options += [
                replace(option, mover=option.target, source=option.cell, target=target, cell_index=next_index)
                for target in get_targets(option.target)[next_index]
            ]
    return sorted(options, key=lambda option: option.steps)


def _find_confounded_cells(
    board: Board,
    collision_model: CollisionModel,
    is_test: CollisionPredicate,
    mover: SpriteGroup,
    target: SpriteGroup,
) -> Cells:
    """Return the cells where another sprite would confound a test of `mover` against `target`.

    An untested group that is at least as numerous as `target` may be a floor, and is ignored.
    """
    count = board.cells[target].bit_count()
    other_cells = {
        group: cells
        for group, cells in board.cells.items()
        if cells & board.cells[target]
        and not (
            (is_test(mover, group) or collision_model.get_outcome(mover, group) is None)
            and cells.bit_count() >= count
        )
    }
    return collision_model.find_obstacles(mover, other_cells)


class _TargetIndex(dict[int, list[SpriteGroup]]):
    """The targets at each bit index, computed on first access."""

    def __init__(self, targets: Sequence[tuple[SpriteGroup, Cells]]) -> None:
        self.targets = targets
        self.all_cells: Cells = reduce(or_, (cells for _, cells in targets), 0)

    def __missing__(self, index: int) -> list[SpriteGroup]:
        cell = 1 << index
        return self.setdefault(index, [target for target, cells in self.targets if cell & cells])


def _iterate_walk_options(
    grid: Grid, walk_layers: Sequence[Cells], avatar: SpriteGroup, target_index: _TargetIndex
) -> Iterator[Option]:
    for steps, walk_layer in enumerate(walk_layers):
        for direction, entered in enumerate(grid.shift_in_each_direction(walk_layer)):
            if hits := entered & target_index.all_cells:
                for index in iterate_indices(hits):
                    find_approach = partial(
                        _find_walk, grid, walk_layers, steps, index - grid.offsets[direction]
                    )
                    for target in target_index[index]:
                        yield Option(
                            avatar, walk_layers[0], target, index, direction, steps + 1, find_approach
                        )


def _find_walk(grid: Grid, walk_layers: Sequence[Cells], steps: int, end_index: int) -> list[int]:
    return grid.trace_path(walk_layers, steps, 1 << end_index)


class _PushSearch:
    """Breadth-first search over the cell of one tool and the avatar's position around it.

    `layers[t][side]` holds the tool's cells after t actions, with the avatar at `Grid.positions[side]`.
    """

    def __init__(
        self, grid: Grid, walk_layers: Sequence[Cells], start: Cells, avatar_free: Cells, tool_free: Cells
    ) -> None:
        self.grid = grid
        self.walk_layers = walk_layers
        self.start = start
        self.avatar_free = avatar_free
        self.tool_free = tool_free
        self.neighbour_offsets = grid.positions

    @cached_property
    def layers(self) -> list[list[Cells]]:
        grid = self.grid
        walk_layers = self.walk_layers
        start = self.start
        avatar_free = self.avatar_free
        tool_free = self.tool_free
        layers: list[list[Cells]] = []
        unvisited = [shift_cells(avatar_free, -offset) for offset in self.neighbour_offsets]
        neighbours = grid.get_neighbours(start)
        last_arrival = max(steps for steps, walk_layer in enumerate(walk_layers) if walk_layer & neighbours)
        layer = [0] * 8
        while any(layer) or len(layers) <= last_arrival:
            steps, previous = len(layers), layer
            layer = [previous[side - 1] | previous[side - 7] for side in range(8)]
            for direction, offset in enumerate(grid.offsets):
                if pushed := previous[2 * direction]:
                    layer[2 * direction] |= shift_cells(pushed & avatar_free, offset) & tool_free
                if steps <= last_arrival and shift_cells(start, -offset) & walk_layers[steps]:
                    layer[2 * direction] |= start
            for side in range(8):
                layer[side] &= unvisited[side]
                unvisited[side] ^= layer[side]
            layers.append(layer)
        return layers

    def iterate_options(self, tool: SpriteGroup, target_index: _TargetIndex) -> Iterator[Option]:
        start_index = self.start.bit_length() - 1
        for direction, offset in enumerate(self.grid.offsets):
            options_by_target: dict[SpriteGroup, list[Option]] = {
                target: [] for target, _ in target_index.targets
            }
            push_cells = shift_cells(target_index.all_cells, -offset) & self.avatar_free
            for steps, layer in enumerate(self.layers):
                if cells := layer[2 * direction] & push_cells:
                    for index in iterate_indices(cells):
                        find_approach = partial(self._trace_route, steps, 2 * direction, index)
                        hit_index = index + offset
                        for target in target_index[hit_index]:
                            if (target, hit_index) != (tool, start_index):
                                options_by_target[target].append(
                                    Option(
                                        tool,
                                        self.start,
                                        target,
                                        hit_index,
                                        direction,
                                        steps + 1,
                                        find_approach,
                                    )
                                )
            yield from chain.from_iterable(options_by_target.values())
        if len(self.layers) * self.avatar_free.bit_length() > _MAX_RETAINED_BITS:
            del self.layers  # Few options are executed, and `_trace_route` recomputes the layers.

    def _trace_route(self, steps: int, side: int, index: int) -> list[int]:
        offsets, cell = self.grid.offsets, 1 << index
        reversed_directions: list[int] = []
        while True:
            avatar_cell = shift_cells(cell, self.neighbour_offsets[side])
            if cell == self.start and steps < len(self.walk_layers) and avatar_cell & self.walk_layers[steps]:
                return self.grid.trace_path(self.walk_layers, steps, avatar_cell) + reversed_directions[::-1]
            steps -= 1
            for previous_side in ((side - 1) % 8, (side + 1) % 8):
                if self.layers[steps][previous_side] & cell:
                    reversed_directions.append(
                        offsets.index(self.neighbour_offsets[side] - self.neighbour_offsets[previous_side])
                    )
                    side = previous_side
                    break
            else:
                reversed_directions.append(side // 2)
                cell = avatar_cell
