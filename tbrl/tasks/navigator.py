"""The breadth-first navigator of section 3.2, which turns a chosen object into moves.

Every object except a receiver is an obstacle, so a route collides only with its target and needs no knowledge
of the rules. Every suffix of a route is the route from its first cell.
"""

from functools import cached_property, lru_cache

from tbrl.environment.grid import MOVE_ACTIONS, Cells, Grid
from tbrl.environment.task_game import Cell, ObjectKind, TaskState

Target = Cell | str
"""An object's cell, or a direction for one move."""


class Navigator:
    def __init__(self, state: TaskState) -> None:
        self._grid = state.game.grid
        self._start = self._grid.get_cell(*state.avatar)
        self._obstacles = {kind: cells for kind, cells in state.layout.items() if kind.category != "receiver"}
        self._floor = self._grid.inside & ~sum(self._obstacles.values()) | self._start

    @cached_property
    def region(self) -> Cells:
        """The cells that the avatar can reach without a collision."""
        return self._grid.flood_fill(self._start, self._floor)

    def find_reachable_objects(self) -> dict[ObjectKind, Cells]:
        """Return the cells of the objects adjacent to `region`, by kind."""
        frontier = self._grid.get_neighbours(self.region) & ~self._start
        return {kind: cells & frontier for kind, cells in self._obstacles.items() if cells & frontier}

    def find_nearest(self, cells: Cells) -> Cells:
        """Return the nearest of the reachable `cells`. Ties are broken in row-major order."""
        frontiers = map(
            self._grid.get_neighbours, self._grid.compute_distance_layers(self._start, self._floor)
        )
        nearest = next(frontier & cells for frontier in frontiers if frontier & cells)
        return nearest & -nearest

    def route(self, target: Target) -> list[str]:
        """Return a shortest route whose last move collides with `target`, or [] if it is unreachable."""
        if isinstance(target, str):
            return [target]
        x, y = target
        if not (0 <= x < self._grid.width and 0 <= y < self._grid.height):
            return []
        layers = _compute_distance_layers(self._grid, self._grid.get_cell(x, y), self._floor)
        distance = next((distance for distance, layer in enumerate(layers) if layer & self._start), 0)
        return [
            MOVE_ACTIONS[direction ^ 2]
            for direction in reversed(self._grid.trace_path(layers, distance, self._start))
        ]


@lru_cache(maxsize=1024)
def _compute_distance_layers(grid: Grid, target: Cells, floor: Cells) -> list[Cells]:
    return grid.compute_distance_layers(target, floor)
