"""Sets of cells as the bits of one integer, so that one shift moves a whole search frontier."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

type Cells = int
"""A set of cells. A single cell is a set with one bit."""

MOVE_ACTIONS = ("up", "right", "down", "left")
"""A direction is an index into this tuple. It is clockwise, so `direction ^ 2` is the opposite."""


def shift_cells(cells: Cells, offset: int) -> Cells:
    return cells << offset if offset > 0 else cells >> -offset


def iterate_cells(cells: Cells) -> Iterator[Cells]:
    """Yield each single cell of `cells`, in row-major order."""
    while cells:
        cell = cells & -cells
        yield cell
        cells ^= cell


def iterate_indices(cells: Cells) -> Iterator[int]:
    """Yield the bit indices of `cells`, in row-major order.

    Unlike `iterate_cells`, this copies the set once, not once per cell.
    """
    digits = bin(cells)
    position = length = len(digits)
    while (position := digits.rfind("1", 0, position)) > 0:
        yield length - 1 - position


class Grid:
    """The geometry of a level. An empty margin prevents shifts from wrapping to the next row."""

    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.stride = width + 1
        self.offsets = (-self.stride, 1, self.stride, -1)
        reverse_offsets = [-offset for offset in self.offsets]
        self.positions = [
            offset
            for d in range(4)
            for offset in (reverse_offsets[d], reverse_offsets[d] + reverse_offsets[(d + 1) % 4])
        ]
        """The offsets of a cell's eight neighbours, clockwise. A push in direction d starts at index 2d."""
        self._distance_rings: dict[Cells, list[Cells]] = {}
        self.inside = sum(((1 << width) - 1) * self.get_cell(0, y) for y in range(height))

    @staticmethod
    @lru_cache(maxsize=32)
    def get_cached(width: int, height: int) -> Grid:
        """Return the shared grid of this size, so that results cached per grid are reused."""
        return Grid(width, height)

    def get_cell(self, x: int, y: int) -> Cells:
        return 1 << ((y + 2) * self.stride + x)

    def shift_in_each_direction(self, cells: Cells) -> tuple[Cells, Cells, Cells, Cells]:
        """Return `cells` shifted by one step in each direction of `MOVE_ACTIONS`."""
        return cells >> self.stride, cells << 1, cells << self.stride, cells >> 1

    def get_neighbours(self, cells: Cells) -> Cells:
        return cells >> self.stride | cells << 1 | cells << self.stride | cells >> 1

    def flood_fill(self, start: Cells, free: Cells) -> Cells:
        """Return `start` and every cell that is reachable from it through `free`."""
        stride = self.stride
        while True:
            expanded = start | (start >> stride | start << 1 | start << stride | start >> 1) & free
            if expanded == start:
                return start
            start = expanded

    def label_blocks(self, cells: Cells) -> Callable[[int, int], int]:
        """Return a function from the bit indices of two adjacent cells to their edge's biconnected component.

        Two neighbours of a cell stay connected without it if and only if its edges to them are in the same
        component. This is the algorithm of Hopcroft and Tarjan.
        """
        order = dict.fromkeys(iterate_indices(cells), 0)
        parents: dict[int, int] = {}
        lowpoints: dict[int, int] = {}
        stack = [(index, index) for index in order]
        while stack:
            index, parent = stack.pop()
            if not order[index]:
                parents[index] = parent
                order[index] = lowpoint = len(parents)
                for offset in self.offsets:
                    neighbour_order = order.get(index + offset)
                    if neighbour_order == 0:
                        stack.append((index + offset, index))
                    elif neighbour_order and neighbour_order < lowpoint:
                        lowpoint = neighbour_order
                lowpoints[index] = lowpoint
        for index, parent in reversed(parents.items()):
            lowpoints[parent] = min(lowpoints[parent], lowpoints[index])
        blocks: dict[int, int] = {}
        for index, parent in parents.items():
            blocks[index] = index if lowpoints[index] >= order[parent] else blocks[parent]
        return lambda first, second: blocks[first if order[first] > order[second] else second]

    def compute_distance_layers(self, start: Cells, free: Cells) -> list[Cells]:
        """Return the breadth-first layers through `free`: item n holds the cells n steps from `start`."""
        layers = []
        while start:
            layers.append(start)
            free &= ~start
            start = self.get_neighbours(start) & free
        return layers

    def get_distance_rings(self, cell: Cells) -> list[Cells]:
        """Return all other cells, grouped by increasing Manhattan distance from `cell`."""
        if cell not in self._distance_rings:
            self._distance_rings[cell] = self.compute_distance_layers(cell, self.inside)[1:]
        return self._distance_rings[cell]

    def trace_path(self, layers: Sequence[Cells], step_count: int, end: Cells) -> list[int]:
        """Return the directions of a shortest path to `end`, which must be in `layers[step_count]`."""
        directions = []
        for layer in reversed(layers[:step_count]):
            reverse_direction, end = next(
                (d, cell) for d, cell in enumerate(self.shift_in_each_direction(end)) if cell & layer
            )
            directions.append(reverse_direction ^ 2)
        return directions[::-1]

    def compute_push_layers(self, start: Cells, pushable: Sequence[Cells], free: Cells) -> list[Cells]:
        """Return layers whose item n holds the cells that a sprite at `start` first hits on its nth push.

        The sprite continues only from `free` cells. `pushable[d]` holds the cells from which it can be pushed
        in direction d.
        """
        up, right, down, left = pushable
        stride = self.stride
        layers, visited, frontier = [start], start, start
        while frontier:
            layer = (
                (frontier & up) >> stride
                | (frontier & right) << 1
                | (frontier & down) << stride
                | (frontier & left) >> 1
            )
            layer &= ~visited
            layers.append(layer)
            visited |= layer
            frontier = layer & free
        return layers
