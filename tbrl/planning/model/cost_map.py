"""Shortest-path costs over cells that may be blocked, deadly or untested. A cell is `y * width + x`."""

import heapq
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

IMPASSABLE_COST = 500
"""The cost in steps of a cell that cannot be entered. A target at this distance or more is unreachable."""

type CellTarget = tuple[int, int]
"""An initial cost and a cell."""
type Vector = tuple[int, int]

ACTION_VECTORS: Mapping[str, Vector] = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
ALL_VECTORS = tuple(ACTION_VECTORS.values())


class CostMap:
    """`costs` has the cost of entering each cell, and `exits` the cells to which each portal cell leads."""

    def __init__(
        self,
        width: int,
        costs: Sequence[int],
        exits: Mapping[int, Sequence[int]] = frozendict(),
        vectors: tuple[Vector, ...] = ALL_VECTORS,
        wraps: bool = False,
    ) -> None:
        self._costs, self._portals = costs, exits.keys()
        self._neighbours = _list_neighbours(width, len(costs) // width, vectors, wraps)
        self._entrances: dict[int, list[int]] = {}
        for portal, cells in exits.items():
            for cell in cells:
                self._entrances.setdefault(cell, []).append(portal)

    def compute_distances(self, targets: Iterable[CellTarget], stop_cell: int | None = None) -> list[int]:
        """Return each cell's cost to the cheapest of `targets`, by Dijkstra's algorithm.

        A cell that is farther than `stop_cell` counts as unreachable.
        """
        costs, neighbours, portals = self._costs, self._neighbours, self._portals
        distances = [100 * IMPASSABLE_COST] * len(costs)
        queue = sorted(targets)
        contact_cells = {cell for initial_cost, cell in queue if not initial_cost}
        while queue:
            distance, cell = heapq.heappop(queue)
            if distance >= distances[cell]:
                continue
            distances[cell] = distance
            if cell == stop_cell:
                break
            for entrance in self._entrances.get(cell, ()):
                heapq.heappush(queue, (distance + 1, entrance))
            next_distance = distance + (1 if cell in contact_cells else costs[cell])
            for neighbour in neighbours[cell]:
                if next_distance < distances[neighbour] and neighbour not in portals:
                    heapq.heappush(queue, (next_distance, neighbour))
        return distances

    def list_descents(self, distances: Sequence[int], start: int) -> list[int]:
        """Return the neighbours of `start` that begin a cheapest path, by `distances`."""
        totals = {
            cell: distances[cell] + (self._costs[cell] if distances[cell] else 1)
            for cell in self._neighbours[start]
        }
        return [cell for cell, total in totals.items() if total == min(totals.values())]

    def trace_path(self, distances: Sequence[int], start: int) -> list[int]:
        """Return the cells of a cheapest path from `start`, by descent on `distances`."""
        cells = [start]
        while True:
            best = min(self.list_descents(distances, cells[-1]), default=start)
            if distances[best] >= distances[cells[-1]]:
                return cells
            cells.append(best)


def iterate_ray(
    width: int, height: int, start: int, vector: Vector, is_open: Callable[[int], bool]
) -> Iterator[int]:
    """Yield the cells after `start` in the direction of `vector`, while they are open."""
    y, x = divmod(start, width)
    while 0 <= (x := x + vector[0]) < width and 0 <= (y := y + vector[1]) < height and is_open(y * width + x):
        yield y * width + x


@lru_cache(maxsize=8)
def _list_neighbours(width: int, height: int, vectors: tuple[Vector, ...], wraps: bool) -> list[list[int]]:
    return [
        [
            (y + dy) % height * width + (x + dx) % width
            for dx, dy in vectors
            if wraps or (0 <= x + dx < width and 0 <= y + dy < height)
        ]
        for y in range(height)
        for x in range(width)
    ]
