"""The planner's view of an engine state: a set of cells for each group of sprites."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from tbrl.engine import Predicate, Rules, State
from tbrl.engine.terms import RawTerm
from tbrl.environment.grid import Cells, Grid
from tbrl.language import Level
from tbrl.prior import Inventory

_simulate_route = Predicate("routes", "simulate_route", "agent/routes.pl", brief=True)


class SpriteGroup(NamedTuple):
    """The sprites with the same kind and inventory, which behave identically."""

    kind: str
    inventory: Inventory = ()


@dataclass(frozen=True)
class Board:
    grid: Grid
    cells: dict[SpriteGroup, Cells]
    avatar: SpriteGroup | None
    has_stacks: bool = False
    """Whether a cell may hold two sprites of one group, which `cells` cannot represent."""

    @property
    def sprite_counts(self) -> object:
        """A key that is equal for boards with the same number of sprites in each group."""
        return frozenset((group, cells.bit_count()) for group, cells in self.cells.items())

    def count_sprites(self, kinds: Collection[str]) -> int:
        return sum(self._counts[kind] for kind in kinds)

    @cached_property
    def _counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for group, cells in self.cells.items():
            counts[group.kind] += cells.bit_count()
        return counts


class RouteResult(NamedTuple):
    """The result of a route. `changes` lists the cells that differ from the level, with their contents."""

    state: State
    points: float
    outcome: str | None
    changes: list[Any]


def simulate_route(rules: Rules, state: State, actions: Sequence[str]) -> RouteResult:
    handle, points, outcome, changes = _simulate_route(rules, state, RawTerm(f"[{','.join(actions)}]"))
    return RouteResult(state.derived(handle), points, None if outcome == "none" else outcome, changes)


class BoardBuilder:
    """Builds the boards of one level from route results."""

    def __init__(self, level: Level, avatars: Collection[str]) -> None:
        self.grid, self._avatars = Grid.get_cached(level.width, level.height), avatars
        self._initial_cells: dict[SpriteGroup, Cells] = {}
        for kind, x, y, inventory in level.placements:
            group = SpriteGroup(kind, inventory)
            self._initial_cells[group] = self._initial_cells.get(group, 0) | self.grid.get_cell(x, y)
        self._has_stacks = len(set(level.placements)) < len(level.placements)

    def build_board(self, route_result: RouteResult) -> Board:
        changed = stacked_cells = 0
        added: dict[SpriteGroup, Cells] = {}
        for index, content in route_result.changes:
            y, x = divmod(index, self.grid.width)
            changed |= (cell := self.grid.get_cell(x, y))
            for kind, inventory in content:
                group = SpriteGroup(kind, tuple(map(tuple, inventory)) if inventory else ())
                stacked_cells |= (previous_cells := added.get(group, 0)) & cell
                added[group] = previous_cells | cell
        cells = {
            group: group_cells
            for group in {**self._initial_cells, **added}
            if (group_cells := self._initial_cells.get(group, 0) & ~changed | added.get(group, 0))
        }
        avatar = next((group for group in cells if group.kind in self._avatars), None)
        return Board(self.grid, cells, avatar, self._has_stacks or bool(stacked_cells))
