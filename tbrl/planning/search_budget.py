"""The node budgets of the searches in one episode."""

import math
from collections.abc import Hashable

from tbrl.engine import State
from tbrl.planning.config import PlannerConfig
from tbrl.planning.search.goals import Goal
from tbrl.planning.search.plan_cache import PlanCache
from tbrl.planning.search.plan_search import PlanSearch, SearchResult


class SearchBudget:
    """Runs each search with `search_budget * 2 ** doubling_count` nodes, scaled by the subgoal's weight."""

    def __init__(self, config: PlannerConfig) -> None:
        self._config = config
        self.doubling_count = 0
        self.max_limited_weight = 0.0
        """The highest weight of a search, since this was cleared, that a larger budget might complete."""
        self._failed_budgets: dict[Hashable, float] = {}
        self._plan_cache = PlanCache()

    def find_plan(
        self,
        search: PlanSearch,
        state: State,
        goal: Goal,
        *,
        weight: float,
        context: Hashable,
        loss_weight: float = 1,
        use_width: bool = False,
    ) -> SearchResult | None:
        """Return a plan, or None. A failed search is repeated only in a new `context` or with more nodes."""
        config, key = self._config, (goal, context, use_width)
        budget = min(
            config.max_search_budget, math.ceil(weight * config.search_budget * 2**self.doubling_count)
        )
        if self._failed_budgets.get(key, 0) < budget:
            result = search.find_plan(
                state, goal, budget, loss_weight, use_width=use_width, cache=self._plan_cache
            )
            if result.actions is not None:
                return result
            self._failed_budgets[key] = math.inf if result.is_exhausted else budget
        if self._failed_budgets[key] < config.max_search_budget:
            self.max_limited_weight = max(self.max_limited_weight, weight)
        return None
