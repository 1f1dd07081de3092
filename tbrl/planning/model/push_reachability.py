"""The cells to which a single tool can be pushed, given that the avatar must walk around it to turn."""

from collections.abc import Callable
from functools import lru_cache
from itertools import permutations

from tbrl.environment.grid import Cells, Grid, iterate_indices, shift_cells

_MAX_CACHED_RESULTS, _MAX_CACHED_BYTES = 512, 500_000_000


def compute_push_reachability(
    grid: Grid, cell: Cells, avatar: Cells, avatar_free: Cells, tool_free: Cells
) -> tuple[Cells, ...]:
    """Return layers whose item n holds the cells that the tool at `cell` first hits on its nth push.

    The avatar starts at `avatar` and walks on `avatar_free`. The tool continues only from cells of
    `tool_free`.
    """
    sides = grid.get_neighbours(cell) & avatar_free
    if cell & _compute_side_connectivity(grid, avatar_free)[0]:
        sides &= grid.flood_fill(avatar, avatar_free & ~cell)
    return _get_cached_layer_function(grid)(grid, cell, sides, avatar_free, tool_free)


@lru_cache(maxsize=4)
def _get_cached_layer_function(grid: Grid) -> Callable[..., tuple[Cells, ...]]:
    """Return `_compute_layers` with a cache whose capacity decreases with the size of `grid`.

    A result holds about one bit set for each step across the level.
    """
    result_bytes = 1 + (grid.width + grid.height) * grid.inside.bit_length() // 8
    return lru_cache(maxsize=min(_MAX_CACHED_RESULTS, _MAX_CACHED_BYTES // result_bytes))(_compute_layers)


def _compute_layers(
    grid: Grid, cell: Cells, sides: Cells, avatar_free: Cells, tool_free: Cells
) -> tuple[Cells, ...]:
    connections = _compute_side_connectivity(grid, avatar_free)[1]
    frontiers = [cell & behind for behind in grid.shift_in_each_direction(sides)]
    expanded = list(frontiers)
    layers, visited = [cell], cell
    while any(frontiers):
        pushed = [
            shift_cells(cells & avatar_free, offset)
            for cells, offset in zip(frontiers, grid.offsets, strict=True)
        ]
        layers.append((pushed[0] | pushed[1] | pushed[2] | pushed[3]) & ~visited)
        visited |= layers[-1]
        for direction in range(4):
            next_cells = pushed[direction]
            for other_direction, connected in connections[direction]:
                next_cells |= pushed[other_direction] & connected
            frontiers[direction] = next_cells & tool_free & ~expanded[direction]
            expanded[direction] |= frontiers[direction]
    return tuple(layers)


@lru_cache(maxsize=256)
def _compute_side_connectivity(grid: Grid, avatar_free: Cells) -> tuple[Cells, list[list[tuple[int, Cells]]]]:
    """Return the cells where a tool disconnects `avatar_free`, and where the push direction can change.

    The second item lists, for each direction, every other direction with the tool cells at which the avatar
    can walk between the two sides. The diagonal neighbours decide most cells, and the biconnected components
    decide the rest.
    """
    offsets, behind = grid.offsets, grid.shift_in_each_direction(avatar_free)
    connected = [[behind[first] & behind[second] & avatar_free for second in range(4)] for first in range(4)]
    corners = [
        shift_cells(avatar_free, offsets[direction] + offsets[direction - 1])
        & connected[direction][direction - 1]
        for direction in range(4)
    ]
    undecided = 0
    for first in range(4):
        for turn_count in (1, 2):
            arcs = [grid.inside, grid.inside]
            for turn in range(4):
                arcs[turn >= turn_count] &= corners[(first + turn + 1) % 4]
            undecided |= connected[first][(first + turn_count) % 4] & ~arcs[0] & ~arcs[1]
    cut_cells = 0
    if undecided:
        get_block, free_indices = grid.label_blocks(avatar_free), set(iterate_indices(avatar_free))
        for index in iterate_indices(undecided):
            blocks = {
                direction: get_block(index, index - offset)
                for direction, offset in enumerate(offsets)
                if index - offset in free_indices
            }
            for first, second in permutations(blocks, 2):
                if blocks[first] != blocks[second]:
                    connected[first][second] &= ~(1 << index)
                    cut_cells |= 1 << index
    return cut_cells, [
        [(second, connected[first][second]) for second in range(4) if second != first] for first in range(4)
    ]
