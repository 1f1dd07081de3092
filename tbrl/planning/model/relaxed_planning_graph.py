"""The delete relaxation of classical planning, over sets of cells.

The relaxation is optimistic, so whatever it excludes is unreachable. It provides the search heuristic,
dead-end detection, and the reachability that an option loses.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import NamedTuple

from tbrl.environment.grid import Cells, iterate_cells, shift_cells
from tbrl.language.limits import MAX_MAGNITUDE
from tbrl.planning.model.board import Board, SpriteGroup
from tbrl.planning.model.collision_model import CollisionModel, CollisionOutcome
from tbrl.planning.model.push_reachability import compute_push_reachability

MAX_INVENTORIES = 5
"""The number of distinct inventories per kind beyond which resources are treated as unlimited."""
REDUNDANT_TOOL_LOSS = 0.4
"""The loss for one tool, excluding the cells that no other tool of its kind can reach."""
MAX_PUSH_CHAIN_LENGTH = 4
"""The maximum number of sprites in a row that one push is assumed to move."""


class Mobility(NamedTuple):
    """The cells that a mover can cross with no effect, those that it can enter, and its useful collisions."""

    free: Cells
    enterable: Cells
    effects: list[tuple[SpriteGroup, CollisionOutcome]]


class RelaxedPlanningGraph:
    """The reachable cells of each sprite group, expanded by one push per layer to a fixed point."""

    def __init__(self, board: Board, collision_model: CollisionModel) -> None:
        self.board, self.collision_model, self._grid = board, collision_model, board.grid
        self.reachable_cells: dict[SpriteGroup, Cells] = dict(board.cells)
        self.avatar_region: Cells = 0
        """The cells that the avatar can reach."""
        self._cleared: Cells = 0
        self._replaced: dict[SpriteGroup, Cells] = defaultdict(int)
        self.push_cells: dict[SpriteGroup, list[Cells]] = {}
        """For each pushable group and direction, the cells from which it can be pushed."""
        self._indirectly_pushable: set[SpriteGroup] = set()
        """The groups that a sprite other than the avatar can push."""
        self._entered: dict[SpriteGroup, Cells] = defaultdict(int)
        self._removed: dict[str, Cells] = defaultdict(int)
        self._creation_layers: dict[str, int] = {}
        """The first layer in which each kind can be created."""
        self._layers: list[tuple[dict[SpriteGroup, Cells], dict[SpriteGroup, Cells], dict[str, Cells]]] = []
        self._mobility: dict[SpriteGroup, Mobility] = {}
        while self._add_layer():
            pass

    def estimate_collision_cost(self, mover: SpriteGroup, target: SpriteGroup) -> int | None:
        """Return the first layer in which `mover` can collide with `target`, or None if there is none."""
        if mover == target and self.board.cells.get(mover, 0).bit_count() < 2:
            return None
        for layer, (reachable, entered, _) in enumerate(self._layers):
            if entered.get(mover, 0) & reachable.get(target, 0):
                return layer
        return None

    def estimate_creation_cost(self, kinds: Collection[str]) -> int | None:
        """Estimate the pushes to create a sprite of `kinds`, prerequisites included; None if impossible."""
        if self._creation_layers.keys().isdisjoint(kinds):
            return None
        first_layer = min(layer for kind, layer in self._creation_layers.items() if kind in kinds)
        return first_layer + sum(layer + 1 for layer in self._creation_layers.values() if layer < first_layer)

    def estimate_removal_costs(self, kinds: Collection[str]) -> list[int]:
        """Estimate the pushes to remove each removable sprite of `kinds`, in increasing order."""
        costs = []
        for group, cells in self.board.cells.items():
            if group.kind in kinds and (removal_cells := self._removed.get(group.kind)):
                for cell in iterate_cells(cells):
                    for push_count, push_layer in enumerate(self._compute_push_layers(group, cell)):
                        if hits := push_layer & removal_cells:
                            layer = next(
                                index
                                for index, (_, _, removed) in enumerate(self._layers)
                                if removed.get(group.kind, 0) & hits
                            )
                            costs.append(push_count + layer)
                            break
        return sorted(costs)

    @cached_property
    def exiting_movers(self) -> list[SpriteGroup]:
        """The movers that can leave the level, although this graph treats the edge as a wall."""
        return [
            mover
            for mover, cells in self._entered.items()
            if cells & ~self._grid.inside and self.collision_model.can_leave_level(mover)
        ]

    @property
    def movers(self) -> list[SpriteGroup]:
        return list(self._entered)

    @cached_property
    def tool_reachability(self) -> dict[str, tuple[Cells, int]]:
        """For each pushable kind, its reachable cells and the sum of its sprites' reachable cell counts."""
        tools: dict[str, tuple[Cells, int]] = {}
        for group in self.push_cells:
            reachable, total = tools.get(group.kind, (0, 0))
            for cell in iterate_cells(self.board.cells.get(group, 0)):
                total += (
                    sum(self._compute_push_layers(group, cell)) & self.reachable_cells[group]
                ).bit_count()
            tools[group.kind] = reachable | self.reachable_cells[group], total
        return tools

    def _compute_push_layers(self, group: SpriteGroup, cell: Cells) -> Sequence[Cells]:
        board = self.board
        if group not in self.push_cells or board.avatar is None:
            return [cell]
        if group not in self._indirectly_pushable:
            return compute_push_reachability(
                self._grid, cell, board.cells[board.avatar], self.avatar_region, self.get_mobility(group).free
            )
        return self._grid.compute_push_layers(cell, self.push_cells[group], self.get_mobility(group).free)

    def find_walls(self, mover: SpriteGroup) -> Cells:
        """Return the cells with a sprite that stops `mover`, and that nothing can move or remove."""
        walls = 0
        for group, cells in self.board.cells.items():
            if not (
                group in self.push_cells
                or self.collision_model.is_avatar(group)
                or self.collision_model.can_pass(mover, group)
                or self.collision_model.get_useful_outcome(mover, group)
            ):
                walls |= cells & ~self._removed.get(group.kind, 0) & ~self._cleared
        return walls

    def get_mobility(self, mover: SpriteGroup) -> Mobility:
        if mover not in self._mobility:
            collision_model = self.collision_model
            free = (
                self._grid.inside & ~collision_model.find_obstacles(mover, self.board.cells) | self._cleared
            )
            for group, cells in self._replaced.items():
                if collision_model.can_pass(mover, group):
                    free |= cells
            effects = [
                (target, outcome)
                for target in self.reachable_cells
                if (outcome := collision_model.get_useful_outcome(mover, target))
            ]
            enterable = free
            for target, outcome in effects:
                if not outcome.is_push and not outcome.mover_stays:
                    enterable |= self.reachable_cells[target]
            self._mobility[mover] = Mobility(free, enterable, effects)
        return self._mobility[mover]

    def _add_layer(self) -> bool:
        """Add a layer, and return whether it changed the graph."""
        layer_start = dict(self.reachable_cells)
        previous_changes = self._cleared, dict(self._replaced)
        for group, cells in layer_start.items():
            if self.collision_model.is_avatar(group):
                cells = self._grid.flood_fill(cells, self.get_mobility(group).free)
                self.avatar_region |= cells
                self._propagate_move(
                    group, self._grid.shift_in_each_direction(cells), layer_start, MAX_PUSH_CHAIN_LENGTH
                )
                self.reachable_cells[group] |= cells
        self._layers.append((layer_start, dict(self._entered), dict(self._removed)))
        if previous_changes != (self._cleared, self._replaced) or len(layer_start) != len(
            self.reachable_cells
        ):
            self._mobility.clear()
            return True
        return layer_start != self.reachable_cells

    def _propagate_move(
        self,
        mover: SpriteGroup,
        destinations: Sequence[Cells],
        layer_start: dict[SpriteGroup, Cells],
        max_chain_length: int,
    ) -> Cells:
        """Move `mover` into `destinations[d]` in each direction d, and return the cells it can vacate."""
        free, enterable, effects = self.get_mobility(mover)
        offsets = self._grid.offsets
        all_destinations = destinations[0] | destinations[1] | destinations[2] | destinations[3]
        self._entered[mover] |= all_destinations
        self.reachable_cells[mover] |= all_destinations & free
        for target, outcome in effects:
            cells = layer_start.get(target, 0)
            if not all_destinations & cells:
                continue
            if not outcome.is_push:
                self._apply_collision(
                    mover, target, outcome, [destination & cells for destination in destinations]
                )
            elif max_chain_length:
                if not self.collision_model.is_avatar(mover):
                    self._indirectly_pushable.add(target)
                pushable = self.push_cells.setdefault(target, [0, 0, 0, 0])
                for direction in range(4):
                    pushable[direction] |= destinations[direction]
                next_destinations = [
                    shift_cells(destination & cells, offset)
                    for destination, offset in zip(destinations, offsets, strict=True)
                ]
                vacated = self._propagate_move(target, next_destinations, layer_start, max_chain_length - 1)
                self._cleared |= vacated & self.board.cells.get(target, 0) | vacated & self._replaced.get(
                    target, 0
                )
                enterable |= vacated
        stride = self._grid.stride
        up, right, down, left = destinations
        return (
            (up & enterable) << stride
            | (right & enterable) >> 1
            | (down & enterable) >> stride
            | (left & enterable) << 1
        )

    def _apply_collision(
        self, mover: SpriteGroup, target: SpriteGroup, outcome: CollisionOutcome, hits: Sequence[Cells]
    ) -> None:
        all_hits = hits[0] | hits[1] | hits[2] | hits[3]
        for group, distance in outcome.results:
            group = self._bound_inventory(group)
            if group.kind not in (mover.kind, target.kind) or len(outcome.results) > 1 == len(
                {result for result, _ in outcome.results}
            ):
                self._creation_layers.setdefault(group.kind, len(self._layers))
            cells = all_hits
            if distance:
                cells = 0
                for direction_hits, offset in zip(hits, self._grid.offsets, strict=True):
                    cells |= shift_cells(direction_hits, distance * offset)
            self.reachable_cells[group] = self.reachable_cells.get(group, 0) | cells & self._grid.inside
        for kind in outcome.removed_kinds:
            self._removed[kind] |= all_hits if kind in (mover.kind, target.kind) else self._grid.inside
        for kind in outcome.eliminated_kinds:
            self._removed[kind] = self._grid.inside
            for group, cells in self.board.cells.items():
                if group.kind == kind:
                    self._cleared |= cells
        if outcome.remainder is None:
            self._cleared |= all_hits
        elif outcome.remainder != target:
            self._replaced[outcome.remainder] |= all_hits

    def _bound_inventory(self, group: SpriteGroup) -> SpriteGroup:
        """Return `group` or, once its kind has `MAX_INVENTORIES` variants, one with unlimited resources.

        The relaxation consumes nothing, so inventories could otherwise grow without bound.
        """
        if group in self.reachable_cells:
            return group
        variants = [other for other in self.reachable_cells if other.kind == group.kind]
        if len(variants) < MAX_INVENTORIES:
            return group
        resources = sorted({name for other in (group, *variants) for name, _ in other.inventory})
        return SpriteGroup(group.kind, tuple((name, MAX_MAGNITUDE) for name in resources))


def compute_reachability_loss(before: RelaxedPlanningGraph, after: RelaxedPlanningGraph) -> float:
    """Return the weighted fractions of the avatar's and the tools' reachable cells that `after` has lost."""
    total = 2 * compute_fraction_lost(before.avatar_region, after.avatar_region)
    for kind, (cells_before, count_before) in before.tool_reachability.items():
        cells_after, count_after = after.tool_reachability.get(kind, (0, 0))
        total += (1 - REDUNDANT_TOOL_LOSS) * compute_fraction_lost(cells_before, cells_after)
        total += REDUNDANT_TOOL_LOSS * max(0, count_before - count_after) / cells_before.bit_count()
    return total


def compute_fraction_lost(before: Cells, after: Cells) -> float:
    return (before & ~after).bit_count() / before.bit_count() if before else 0.0
