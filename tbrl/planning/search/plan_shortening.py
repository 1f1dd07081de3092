"""Greedy action elimination (Nakhost & Müller, 2010), and reordering, for a plan of the search over moves."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from tbrl.planning.model.move_model import MoveModel, MoveNode

type _Move = tuple[int, int]
"""The bit index from which the avatar moves, and the direction."""

MAX_DETOUR_STEPS = 3
"""Moves that are at most this many steps apart form a block, which is reordered as a whole."""


def shorten_plan(
    model: MoveModel, last_node: MoveNode, is_goal: Callable[[MoveNode], bool], budget: int
) -> MoveNode:
    """Return the end of a plan that is no longer than that of `last_node`, spending about `budget` nodes."""
    path = last_node.list_path()
    step_counts = [0]
    for node, child in pairwise(path):
        step_counts.append(step_counts[-1] + (model.count_walk_steps(node, child.source) or 0) + 1)
    max_node_count, index, has_improved = model.node_count + budget, 0, False
    while model.node_count < max_node_count:
        if index + 1 >= len(path):
            if not has_improved:
                break
            index, has_improved = 0, False
        for moves in _iterate_edits(path[index:], step_counts[index:]):
            new_path, new_step_counts = path[: index + 1], step_counts[: index + 1]
            if _extend_path(model, new_path, new_step_counts, moves, is_goal, step_counts[-1]):
                path, step_counts, has_improved = new_path, new_step_counts, True
                break
        else:
            index += 1
    return path[-1]


def _iterate_edits(path: list[MoveNode], step_counts: list[int]) -> Iterator[list[_Move]]:
    """Yield the moves after `path[0]` without the first, then with a later block moved to the front."""
    moves = [(node.source, node.direction) for node in path[1:]]
    yield moves[1:]
    starts = [
        index
        for index, (before, after) in enumerate(pairwise(step_counts))
        if after - before > MAX_DETOUR_STEPS
    ]
    if starts and starts[0] == 0:
        for start, end in pairwise([*starts[1:], len(moves)]):
            yield moves[start:end] + moves[:start] + moves[end:]


def _extend_path(
    model: MoveModel,
    path: list[MoveNode],
    step_counts: list[int],
    moves: list[_Move],
    is_goal: Callable[[MoveNode], bool],
    max_step_count: int,
) -> bool:
    """Append each of `moves` that has an effect. Return whether the goal comes before `max_step_count`."""
    for source, direction in moves:
        node = path[-1]
        if (walk_steps := model.count_walk_steps(node, source)) is None:
            continue
        if (step_count := step_counts[-1] + walk_steps + 1) >= max_step_count:
            return False
        if child := model.apply_move(node, source, direction):
            path.append(child)
            step_counts.append(step_count)
            if is_goal(child):
                return True
    return False
