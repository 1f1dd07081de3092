"""The planner's models for several priors at once, and a search budget that never grows."""

from collections.abc import Callable, Hashable
from dataclasses import replace

from tbrl.engine import State
from tbrl.inference.protocol import Posterior
from tbrl.inference.reweighting import PosteriorFamily
from tbrl.planning.beliefs import PosteriorView
from tbrl.planning.config import PlannerConfig
from tbrl.planning.search.goals import Goal
from tbrl.planning.search.plan_search import PlanSearch, SearchResult
from tbrl.planning.search_budget import SearchBudget
from tbrl.planning.situation import ModelCache, Situation


class SharedModels:
    """Gives each prior its own beliefs and rewards. The models of the working theory are common to all."""

    def __init__(self, posteriors: PosteriorFamily, config: PlannerConfig) -> None:
        self._posteriors, self._config = posteriors, config
        self.prior_count = posteriors.prior_count
        self._models: list[_PriorModels] = []
        self._key: object = None
        self._shared_models: dict[Hashable, tuple[object, object]] = {}

    def create_situations(self) -> list[Situation]:
        """Return the current state under each prior. Its plans rely on no guess, so that all share them."""
        posteriors = self._posteriors.update_posteriors(self._config.max_rule_sets)
        if self._key != (key := (posteriors, self._posteriors.evidence.level)):
            beliefs = self._models[0].get_beliefs() if self._models else None
            self._key, self._models = key, []
            for posterior in posteriors:
                beliefs = PosteriorView(posterior, self._config, beliefs)
                self._models.append(_PriorModels(posterior, beliefs, self._shared_models, self._config))
        return [Situation(models, self._config, uses_guesses=False) for models in self._models]

    def get_model[T](self, name: Hashable, key: object, build_model: Callable[[], T]) -> T:
        return self._models[0].get_model(name, key, build_model)


class _PriorModels(ModelCache):
    def __init__(
        self,
        posterior: Posterior,
        beliefs: PosteriorView,
        shared_models: dict[Hashable, tuple[object, object]],
        config: PlannerConfig,
    ) -> None:
        super().__init__(posterior, lambda: None, config)
        self._beliefs, self._models = beliefs, shared_models
        self._own_models = ModelCache(posterior, lambda: None, config)

    def get_beliefs(self) -> PosteriorView:
        assert self._beliefs
        return self._beliefs

    def get_model[T](self, name: Hashable, key: object, build_model: Callable[[], T]) -> T:
        get_model = self._own_models.get_model if name == "rewards" else super().get_model
        return get_model(name, key, build_model)


class FixedBudget(SearchBudget):
    """Searches over options for `choice_search_budget` nodes, whatever the subgoal's value."""

    state: State
    """Where every search starts. A kept candidate passes a state in which the avatar was elsewhere."""

    def __init__(self, config: PlannerConfig) -> None:
        super().__init__(replace(config, search_budget=config.choice_search_budget))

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
        return super().find_plan(search, self.state, goal, weight=1, context=context, loss_weight=loss_weight)
