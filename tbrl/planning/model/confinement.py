"""The reachability that an untested collision may cost, from the geometry of its option."""

from collections.abc import Mapping

from tbrl.environment.grid import Cells, shift_cells
from tbrl.planning.model.collision_probe import ProbeOutcome
from tbrl.planning.model.options import Option
from tbrl.planning.model.push_reachability import compute_push_reachability
from tbrl.planning.model.relaxed_planning_graph import (
    REDUNDANT_TOOL_LOSS,
    RelaxedPlanningGraph,
    compute_fraction_lost,
)


def compute_push_probability(outcomes: Mapping[ProbeOutcome, float]) -> float:
    """Return the probability that the target is pushed, given that the collision has an effect.

    A test is made for the sake of an effect, so its side should suit the case that there is one.
    """
    effect_probability = sum(p for outcome, p in outcomes.items() if outcome.has_effect)
    push_probability = sum(p for outcome, p in outcomes.items() if outcome.moves_target)
    return push_probability / effect_probability if push_probability else 0.0


def estimate_reachability_loss(
    graph: RelaxedPlanningGraph,
    option: Option,
    outcomes: Mapping[ProbeOutcome, float],
) -> float:
    """Return the loss from confining a pushed target, and from confining or destroying a tool."""
    board, offset = graph.board, graph.board.grid.offsets[option.direction]
    loss = 0.0
    if (beyond := shift_cells(option.cell, offset)) & graph.avatar_region:
        loss += compute_push_probability(outcomes) * _compute_confinement(graph, option.cell, beyond, offset)
    if option.mover == board.avatar:
        return loss
    tool = option.mover.kind
    removal_probability = sum(p for outcome, p in outcomes.items() if outcome.removes_kind(tool))
    entry_probability = (
        sum(p for outcome, p in outcomes.items() if not outcome.is_blocked) - removal_probability
    )
    confinement = _compute_confinement(
        graph, option.source, shift_cells(option.cell, -offset), offset, option.cell
    )
    if option.cell & _find_open_cells(graph):
        confinement = max(
            confinement, entry_probability * _compute_confinement(graph, option.source, option.cell, offset)
        )
    tool_loss = REDUNDANT_TOOL_LOSS + (1 - REDUNDANT_TOOL_LOSS) / max(1, board.count_sprites({tool})) ** 2
    return loss + tool_loss * (confinement + removal_probability)


def is_gateway(graph: RelaxedPlanningGraph, cell: Cells, background_count: int) -> bool:
    """Return whether `cell` borders an unreachable cell that holds no sprite of a numerous kind."""
    board, region = graph.board, graph.avatar_region
    beyond = (
        board.grid.get_neighbours(cell) & board.grid.inside & ~region & ~board.grid.get_neighbours(region)
    )
    for cells in board.cells.values():
        if cells.bit_count() > 2 * background_count and not cells & region:
            beyond &= ~cells
    return bool(beyond)


def _find_open_cells(graph: RelaxedPlanningGraph) -> Cells:
    """Return the cells with the avatar's region on at least three sides, which belong to no barrier."""
    up, right, down, left = graph.board.grid.shift_in_each_direction(graph.avatar_region)
    return up & right & (down | left) | down & left & (up | right)


def _compute_confinement(
    graph: RelaxedPlanningGraph, source: Cells, end: Cells, offset: int, obstacle: Cells = 0
) -> float:
    """Return the fraction of a sprite's reachable cells lost by pushing it from `source` to `end`.

    `offset` is the displacement of the last push, and `obstacle` is blocked afterwards.
    """
    if source == end:
        return 0.0
    board, free = graph.board, graph.avatar_region | source | end
    avatar = board.cells[board.avatar] if board.avatar else 0
    before = sum(compute_push_reachability(board.grid, source, avatar, free, free))
    after = sum(
        compute_push_reachability(
            board.grid, end, shift_cells(end, -offset), free & ~obstacle, free & ~obstacle
        )
    )
    return compute_fraction_lost(before & free, after)
