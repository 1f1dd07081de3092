"""Best-first width search over single pushes and other moves with an effect, on a still board."""

import heapq
import math
from collections import Counter, defaultdict
from contextlib import suppress
from functools import partial
from itertools import count
from typing import NamedTuple

from tbrl.environment.grid import Cells
from tbrl.inference.belief_state import get_count_terminations
from tbrl.planning.config import PlannerConfig
from tbrl.planning.model.move_model import ModelError, MoveModel, MoveNode
from tbrl.planning.model.tool_matching import ToolMatching
from tbrl.planning.search.goals import CountGoal, EnableCollision, Win
from tbrl.planning.search.plan_shortening import shorten_plan
from tbrl.planning.search.problem import SearchProblem, SearchStage

MAX_RESTARTS = 32
"""The maximum number of searches after the first. Each follows a transition that the engine refuted."""


def search_moves(
    problem: SearchProblem,
    model: MoveModel,
    matchings: dict[CountGoal, ToolMatching | None],
    config: PlannerConfig,
) -> SearchStage:
    """Search for `problem.goal`. `matchings` has the bound, if any, for each of `problem.count_goals`."""
    for _ in range(MAX_RESTARTS + 1):
        try:
            return (yield from _MoveSearch(problem, model, matchings, config).run_search())
        except ModelError:
            continue
    return None


class _CountSummary(NamedTuple):
    gaps: list[int]
    """The sprites that each count goal still needs."""
    may_end: bool
    """Whether the counts satisfy a count goal or a termination."""
    change: float
    """A reward for progress that the goal does not count, such as keys and doors. Each other kind adds the
    logarithm of the decrease in its count since the root, or 1 for any increase."""


class _MoveSearch:
    """The priorities are those of prolog/agent/width_search.pl, with a distance that includes pushes.

    A feature is the content of one cell. The avatar's position counts only through its region.
    """

    def __init__(
        self,
        problem: SearchProblem,
        model: MoveModel,
        matchings: dict[CountGoal, ToolMatching | None],
        config: PlannerConfig,
    ) -> None:
        self._problem, self._model, self._matchings, self._config = problem, model, matchings, config
        self._terminations = get_count_terminations(problem.rules.theory)
        self._summaries: dict[tuple[int, ...], _CountSummary] = {}
        self._features: set[tuple[object, int, str]] = set()
        self._ranks: Counter[tuple[object, bool]] = Counter()
        self._partition_ranks: dict[float, dict[object, int]] = defaultdict(dict)

    def run_search(self) -> SearchStage:
        model = self._model
        if (root := model.create_root(self._problem.state)) is None:
            return None
        if self._estimate_distance(root) == math.inf:
            return None
        queue, sequence_numbers = [(0.0, 0, root)], count(1)
        generated: dict[object, Cells] = {}
        expanded: dict[object, Cells] = {}
        node_cost = 0.2 + len(root.cells) / 2000
        evaluation_cost = 2 * node_cost + sum(m.size for m in self._matchings.values() if m) / 40
        spent_nodes = 0.0
        while queue:
            node = heapq.heappop(queue)[2]
            key = node.cells, node.avatar, node.counts
            if expanded.get(key, 0) >> node.position & 1:
                continue
            region, children = model.expand_node(node)
            expanded[key] = expanded.get(key, 0) | region
            generated[key] = generated.get(key, 0) | region
            for child in children:
                spent_nodes += node_cost
                key = child.cells, child.avatar, child.counts
                if (positions := generated.get(key, 0)) >> child.position & 1 and not child.is_final:
                    continue
                generated[key] = positions | 1 << child.position
                if self._is_solution(child):
                    return self._shorten_plan(child)
                spent_nodes += evaluation_cost
                if (distance := self._estimate_distance(child)) < math.inf:
                    heapq.heappush(
                        queue, (self._compute_priority(child, distance), next(sequence_numbers), child)
                    )
            if (total := spent_nodes + model.node_count) >= 100:
                yield int(total)
                spent_nodes, model.node_count = total % 1, 0
        return None

    def _summarize_counts(self, counts: tuple[int, ...]) -> _CountSummary:
        if counts not in self._summaries:
            get_count = dict(zip(self._model.kinds, counts, strict=True)).__getitem__
            gaps = [goal.compute_gap(sum(map(get_count, goal.kinds))) for goal in self._matchings]
            may_end = 0 in gaps or any(
                termination.is_satisfied(sum(map(get_count, termination.kinds)))
                for termination in self._terminations
            )
            root_counts = next(iter(self._summaries), counts)
            change = sum(
                1 if new > old else math.log2(1 + old - new)
                for kind, old, new in zip(self._model.kinds, root_counts, counts, strict=True)
                if not any(kind in goal.kinds for goal in self._matchings)
            )
            self._summaries[counts] = _CountSummary(gaps, may_end, change)
        return self._summaries[counts]

    def _is_solution(self, node: MoveNode) -> bool:
        """Return whether `node` satisfies the goal. The engine confirms it."""
        gaps, may_end, _ = self._summarize_counts(node.counts)
        return node.is_final or (
            may_end
            and (
                self._model.get_state(node).outcome == "win"
                or (0 in gaps and not isinstance(self._problem.goal, Win))
            )
        )

    def _estimate_distance(self, node: MoveNode) -> float:
        """Return the sprites and the pushes that the nearest count goal needs, or infinity at a dead end."""
        distance = math.inf if self._matchings else 0
        for gap, matching in zip(
            self._summarize_counts(node.counts).gaps, self._matchings.values(), strict=True
        ):
            get_cells = partial(self._model.get_cells, node.cells)
            distance = min(
                distance,
                gap + (matching.estimate_pushes(get_cells, 1 << node.position, gap) if matching else 0),
            )
        return distance

    def _compute_priority(self, node: MoveNode, distance: float) -> float:
        partition_ranks, features = self._partition_ranks[distance], self._features
        partition_rank = partition_ranks.setdefault((node.counts, node.avatar), len(partition_ranks) + 1)
        partition = distance, partition_rank
        feature_count = len(features)
        for index in node.changed_indices:
            features.add((partition, index, node.cells[index]))
        is_novel = len(features) > feature_count or not node.changed_indices
        self._ranks[partition, is_novel] += 1
        return (
            math.log2(self._ranks[partition, is_novel] * partition_rank)
            + (0 if is_novel else self._config.novelty_penalty)
            + self._config.goal_weight * distance
            - self._config.change_weight * self._summarize_counts(node.counts).change
        )

    def _shorten_plan(self, node: MoveNode) -> list[str]:
        actions = self._list_actions(node)
        with suppress(ModelError):
            shortened = shorten_plan(self._model, node, self._is_solution, self._config.shortening_budget)
            return min(actions, self._list_actions(shortened), key=len)
        return actions

    def _list_actions(self, node: MoveNode) -> list[str]:
        actions = [action for ancestor in node.list_path() for action in ancestor.actions]
        if isinstance(self._problem.goal, EnableCollision):
            while actions.pop() == "wait":
                pass
        return actions
