"""Best-first search for one goal, over options under the observed rules."""

import heapq
import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import count, product
from operator import attrgetter

from tbrl.planning.model.option_model import AbstractState, OptionModel
from tbrl.planning.model.options import Option, find_options
from tbrl.planning.model.relaxed_planning_graph import compute_reachability_loss
from tbrl.planning.search.goals import CauseCollision, CountGoal, EnableCollision, IncreaseCount
from tbrl.planning.search.problem import SearchStage

OPTION_NODE_COUNT = 100
"""The nodes of a budget that one simulated option spends."""

# A node's priority is in pushes: the relaxed planning graph's estimate, plus these costs.
STEP_COST = 0.15
SPRITE_COST = 6
"""The cost per sprite still to be removed or created, so that each one counts as progress."""
PUSH_COST = 6
"""The extra cost of an option that only pushes its target."""
REPEAT_COST = 5
"""The cost per simulated option of the same category."""
EXPANSION_COST = 0.3
"""The cost per simulated option from states with the same sprite counts."""


def estimate_distance(state: AbstractState, goal: CountGoal | CauseCollision) -> int | None:
    """Return an estimate of the pushes to `goal`, or None if `state` is a dead end.

    It is 0 if and only if `state` satisfies a count goal.
    """
    if isinstance(goal, CauseCollision):
        graph = state.relaxed_graph
        costs = (
            graph.estimate_collision_cost(*collision)
            for collision in product(graph.movers, graph.reachable_cells)
            if goal.matches_collision(*collision)
        )
        return min((1 + cost for cost in costs if cost is not None), default=None)
    if not (gap := goal.compute_gap(state.board.count_sprites(goal.kinds))):
        return 0
    if isinstance(goal, IncreaseCount):
        cost = state.relaxed_graph.estimate_creation_cost(goal.kinds)
        return None if cost is None else cost + SPRITE_COST * gap
    removal_costs = state.relaxed_graph.estimate_removal_costs(goal.kinds)
    return sum(removal_costs[:gap]) + SPRITE_COST * gap if len(removal_costs) >= gap else None


@dataclass(frozen=True)
class SearchNode:
    """A state, with the option and the parent node that led to it."""

    state: AbstractState
    steps: int = 0
    option: Option | None = None
    parent: SearchNode | None = None

    @property
    def actions(self) -> list[str]:
        options, node = [], self
        while node.parent and node.option:
            options.append(node.option)
            node = node.parent
        return [action for option in reversed(options) for action in option.actions]


def search_options(
    option_model: OptionModel, start: AbstractState, goal: CountGoal | CauseCollision, loss_weight: float
) -> SearchStage:
    """Search for a win or `goal`. `loss_weight` is the cost in pushes of one unit of reachability loss.

    Each value of `Board.sprite_counts` has its own frontier. The relaxed planning graph ignores that tools
    are consumed, so progress can raise the heuristic; alternating between frontiers prevents starvation.
    """
    frontiers: dict[object, _Frontier] = defaultdict(_Frontier)
    collision_model = option_model.collision_model
    visited = set()
    node = SearchNode(start)
    while True:
        state = node.state
        if state.outcome == "win":
            return node.actions
        if state.outcome is None and state.equivalence_key not in visited:
            visited.add(state.equivalence_key)
            distance = estimate_distance(state, goal)
            if distance == 0:
                return node.actions
            if distance is not None:
                if isinstance(goal, CauseCollision):
                    for option in find_options(state.board, collision_model, goal.matches_collision):
                        if goal.matches_collision(*option.collision):
                            return node.actions + (
                                [] if isinstance(goal, EnableCollision) else option.actions
                            )
                estimate = (
                    distance
                    + loss_weight * compute_reachability_loss(start.relaxed_graph, state.relaxed_graph)
                    + STEP_COST * node.steps
                )
                frontier = frontiers[state.board.sprite_counts]
                for option in state.options:
                    is_push = collision_model.can_push(*option.collision)
                    category = option.collision, option.cell_index, option.direction
                    frontier.push_option(
                        estimate + STEP_COST * option.steps + PUSH_COST * is_push, category, node, option
                    )
        best_frontier = min(frontiers.values(), key=attrgetter("priority"), default=None)
        if best_frontier is None or best_frontier.priority == math.inf:
            return None
        yield OPTION_NODE_COUNT
        parent, option = best_frontier.pop_option()
        node = SearchNode(
            option_model.apply_option(parent.state, option), parent.steps + option.steps, option, parent
        )


class _Frontier:
    """A priority queue with deferred evaluation: an option is queued with its parent's estimate.

    Options share a category if they cause the same collision in the same cell and direction. Each pop delays
    the rest of its category, which limits the search over irrelevant arrangements of other sprites.
    """

    def __init__(self) -> None:
        self.priority = math.inf
        self._queues: dict[object, list[tuple[float, int, SearchNode, Option]]] = {}
        self._pop_counts: Counter[object] = Counter()
        self._heads: list[tuple[float, int, object]] = []
        self._sequence_numbers = count()
        self._expansion_count = 0

    def push_option(self, priority: float, category: object, node: SearchNode, option: Option) -> None:
        queue, sequence_number = self._queues.setdefault(category, []), next(self._sequence_numbers)
        heapq.heappush(queue, (priority, sequence_number, node, option))
        if queue[0][1] == sequence_number:
            self._update_head(category)

    def pop_option(self) -> tuple[SearchNode, Option]:
        _, _, category = heapq.heappop(self._heads)
        _, _, node, option = heapq.heappop(self._queues[category])
        self._pop_counts[category] += 1
        self._expansion_count += 1
        self._update_head(category)
        return node, option

    def _get_head(self, category: object) -> tuple[float, int, object] | None:
        if not (queue := self._queues[category]):
            return None
        return queue[0][0] + REPEAT_COST * self._pop_counts[category], queue[0][1], category

    def _update_head(self, category: object) -> None:
        """Queue the first option of `category` in `_heads`, and drop stale entries from the front."""
        heads = self._heads
        if head := self._get_head(category):
            heapq.heappush(heads, head)
        while heads and heads[0] != self._get_head(heads[0][2]):
            heapq.heappop(heads)
        self.priority = heads[0][0] + EXPANSION_COST * self._expansion_count if heads else math.inf
