"""A lower bound on the pushes that a goal needs: a minimum-cost matching of tools to sinks.

A tool is a sprite that can be pushed. A sink is a cell at which one tool makes progress: it lowers the goal's
count, or is consumed to remove a barrier between the avatar and the sprites that it must touch. The delete
relaxation uses one tool any number of times, so it misses the dead ends in which too few tools are left.
"""

import math
from collections.abc import Callable, Collection, Iterable
from functools import reduce
from operator import or_

from tbrl.environment.grid import Cells, iterate_cells, iterate_indices, shift_cells
from tbrl.planning.model.assignment import compute_assignment_cost
from tbrl.planning.model.board import SpriteGroup
from tbrl.planning.model.collision_model import CollisionOutcome
from tbrl.planning.model.relaxed_planning_graph import RelaxedPlanningGraph

type _Collision = tuple[SpriteGroup, SpriteGroup, CollisionOutcome]

MAX_MATCHING_SIZE = 1024
"""The maximum number of tools times sinks for which the bound is computed."""


def build_tool_matching(graph: RelaxedPlanningGraph, kinds: frozenset[str]) -> ToolMatching | None:
    """Return the bound on removing sprites of `kinds`, for the states that follow `graph.board`.

    Return None if the goal needs no tool, or if the rules allow progress that the bound would miss.
    """
    tools = graph.push_cells.keys()
    collisions = [
        (mover, target, outcome)
        for mover in graph.movers
        for target, outcome in graph.get_mobility(mover).effects
        if not outcome.is_push
    ]
    if any(
        outcome.eliminated_kinds
        or sum(group in tools for group, _ in outcome.results) > (mover in tools and target not in tools)
        for mover, target, outcome in collisions
    ):
        return None
    gains = {collision: gain for collision in collisions if (gain := _count_removals(collision, kinds)) > 0}
    if set(gains.values()) != {1} or any(target in tools for _, target, _ in gains):
        return None
    if all(mover in tools for mover, _, _ in gains):
        if any(
            target.kind in kinds and any(group in tools for group, _ in outcome.results)
            for _, target, outcome in gains
        ):
            return None  # A tool that survives a removal can make any number of them.
        sinks, destinations = list(gains), set()
    elif not any(mover in tools for mover, _, _ in gains):
        sinks, destinations = _find_barrier_removals(graph, collisions), {target for _, target, _ in gains}
        if any(target.kind not in kinds for target in destinations):
            return None
    else:
        return None
    sink_groups = {target for _, target, _ in sinks}
    is_created = any(
        group in sink_groups | destinations and (group, distance) != (target, 0)
        for _, target, outcome in collisions
        for group, distance in outcome.results
    )
    tool_count, sink_count = (
        sum(graph.board.cells.get(group, 0).bit_count() for group in groups)
        for groups in (tools, sink_groups)
    )
    if is_created or not 0 < tool_count * sink_count <= MAX_MATCHING_SIZE:
        return None
    return ToolMatching(graph, kinds, collisions, sinks, destinations, tool_count * sink_count)


def _count_removals(collision: _Collision, kinds: frozenset[str]) -> int:
    mover, target, outcome = collision
    return (mover.kind in kinds) + (target.kind in kinds) - sum(g.kind in kinds for g, _ in outcome.results)


def _find_barrier_removals(graph: RelaxedPlanningGraph, collisions: list[_Collision]) -> list[_Collision]:
    """Return the collisions that remove a barrier: a group that the avatar passes only by spending a tool."""
    tools = graph.push_cells.keys()
    avatars = [mover for mover in graph.movers if mover not in tools]
    removals = [
        (mover, target, outcome)
        for mover, target, outcome in collisions
        if mover in tools and target not in tools and (target, 0) not in outcome.results
    ]
    other_groups = {
        *(target for mover, target, _ in collisions if mover not in tools),
        *(target for _, target, outcome in removals if any(group in tools for group, _ in outcome.results)),
        *(t for _, t, _ in removals if any(graph.collision_model.can_pass(avatar, t) for avatar in avatars)),
    }
    return [collision for collision in removals if collision[1] not in other_groups]


def _list_forms(
    graph: RelaxedPlanningGraph, tool: SpriteGroup, collisions: list[_Collision]
) -> list[SpriteGroup]:
    """Return `tool`, and the tools that collisions can turn it into."""
    forms = [tool]
    for form in forms:
        results = (group for mover, _, outcome in collisions if mover == form for group, _ in outcome.results)
        forms += [
            group for group in dict.fromkeys(results) if group in graph.push_cells and group not in forms
        ]
    return forms


def _unite_cells(cell_sets: Iterable[Cells]) -> Cells:
    return reduce(or_, cell_sets, 0)


class ToolMatching:
    """`sinks` are the collisions of progress. If there are `destinations`, each sink is a barrier."""

    def __init__(
        self,
        graph: RelaxedPlanningGraph,
        kinds: frozenset[str],
        collisions: list[_Collision],
        sinks: list[_Collision],
        destinations: Collection[SpriteGroup],
        size: int,
    ) -> None:
        self.size = size
        """The initial number of tools times sinks, on which the time of one estimate depends."""
        self._graph, self._grid, self._destinations = graph, graph.board.grid, destinations
        self._sink_groups = {target for _, target, _ in sinks}
        forms_by_tool = {tool: _list_forms(graph, tool, collisions) for tool in graph.push_cells}
        self._placed_tools = {
            form
            for tool, forms in forms_by_tool.items()
            for form in forms
            if not destinations and tool.kind in kinds and form.kind not in kinds
        }
        """The tools that have left the count. Each holds its sink, if it would count again anywhere else."""
        sink_cells = self._get_cells(self._sink_groups)
        holds_sink = all(
            not self._get_free_cells(tool)
            & ~sink_cells
            & ~self._get_cells(c[1] for c in collisions if c[0] == tool and _count_removals(c, kinds) < 0)
            for tool in self._placed_tools
        )
        self._reusable_cells = self._get_cells(
            target
            for _, target, outcome in sinks
            if (target, 0) in outcome.results
            and not (holds_sink and any(group in graph.push_cells for group, _ in outcome.results))
        )
        """The sinks that any number of tools can use."""
        self._distances = {
            tool: self._compute_distances(forms, cells)
            for tool, forms in forms_by_tool.items()
            if (cells := self._get_cells(target for mover, target, _ in sinks if mover in forms))
        }
        """The pushes for each tool, from each bit index, to each sink that it can reach from there."""
        if not holds_sink:
            self._placed_tools.clear()

    def estimate_pushes(self, get_cells: Callable[[SpriteGroup], Cells], avatar: Cells, gap: int) -> float:
        """Return a lower bound on the pushes to remove `gap` sprites, or infinity at a dead end.

        `get_cells` returns the cells of a group, and `avatar` is the avatar's cell.
        """
        sink_cells = _unite_cells(map(get_cells, self._sink_groups))
        demand = self._count_barriers(get_cells, avatar, gap, sink_cells) if self._destinations else gap
        if not demand:
            return 0
        sinks = list(iterate_indices(sink_cells & ~self._reusable_cells))
        rows = []
        for tool, distances_by_index in self._distances.items():
            cells = get_cells(tool)
            if tool in self._placed_tools:
                demand += (cells & sink_cells).bit_count()
            rows += [row for index in iterate_indices(cells) if (row := distances_by_index.get(index))]
        if len(rows) < demand:
            return math.inf
        # A tool that is not needed takes a column of cost 0, and index -1 stands for every reusable sink.
        sinks += [-1] * (demand if self._reusable_cells else 0)
        unused = [0] * (len(rows) - demand)
        return compute_assignment_cost([[row.get(sink, math.inf) for sink in sinks] + unused for row in rows])

    def _get_cells(self, groups: Iterable[SpriteGroup]) -> Cells:
        return _unite_cells(self._graph.board.cells.get(group, 0) for group in groups)

    def _get_free_cells(self, tool: SpriteGroup) -> Cells:
        return self._graph.get_mobility(tool).enterable & ~self._graph.find_walls(tool)

    def _count_barriers(
        self, get_cells: Callable[[SpriteGroup], Cells], avatar: Cells, gap: int, barriers: Cells
    ) -> int:
        """Return the fewest barriers on a route to the `gap`th nearest destination."""
        grid, region = self._grid, self._graph.avatar_region
        destinations = list(map(get_cells, self._destinations))
        barrier_count = 0
        while True:
            avatar = grid.flood_fill(avatar, region & ~barriers)
            adjacent = grid.get_neighbours(avatar)
            crossed = adjacent & barriers & region & ~avatar
            if not crossed or sum((cells & (avatar | adjacent)).bit_count() for cells in destinations) >= gap:
                return barrier_count
            avatar |= crossed
            barrier_count += 1

    def _compute_distances(self, forms: list[SpriteGroup], sink_cells: Cells) -> dict[int, dict[int, int]]:
        """Pull a tool backwards from each of `sink_cells`. `forms` are the groups that it can turn into."""
        graph = self._graph
        free = _unite_cells(map(self._get_free_cells, forms))
        push_cells = [_unite_cells(graph.push_cells[form][d] for form in forms) for d in range(4)]
        starts = [(cell.bit_length() - 1, cell) for cell in iterate_cells(sink_cells & ~self._reusable_cells)]
        distances: dict[int, dict[int, int]] = {}
        for sink, layer in (*starts, (-1, sink_cells & self._reusable_cells)):
            visited, frontier, push_count = layer, layer, 0
            while layer:
                for index in iterate_indices(layer):
                    distances.setdefault(index, {})[sink] = push_count
                layer = ~visited & _unite_cells(
                    shift_cells(frontier, -offset) & cells
                    for offset, cells in zip(self._grid.offsets, push_cells, strict=True)
                )
                visited, frontier, push_count = visited | layer, layer & free, push_count + 1
        return distances
