"""The registry of agents: each is a posterior, a planner and a default step limit."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from random import Random
from typing import Any, Literal

from tbrl.agent.paper.dpvi import CoordinateAscentDpvi
from tbrl.agent.paper.planner import PaperPlanner
from tbrl.agent.paper.slots import validate_slot_capacity
from tbrl.agent.paper.tabulator import PaperTabulator
from tbrl.errors import InputError, format_suggestion
from tbrl.inference.learner import Learner
from tbrl.inference.posterior import TheoryPosterior
from tbrl.inference.protocol import LearningPosterior
from tbrl.inference.reweighting import PosteriorFamily
from tbrl.language import Theory
from tbrl.planning.choice.table import SubgoalTabulator
from tbrl.planning.choice.tabulator import DefaultTabulator
from tbrl.planning.config import DEFAULT_CONFIG, PlannerConfig
from tbrl.planning.planner import DefaultPlanner
from tbrl.planning.protocol import Planner
from tbrl.prior import Prior

AgentName = Literal["default", "paper"]


@dataclass(frozen=True)
class AgentSpec:
    create_posterior: Callable[[Learner, Prior, Random, int], LearningPosterior]
    create_planner: Callable[[Any, Random, Callable[[], None]], Planner]
    """Its first argument is the result of `create_posterior`."""
    create_tabulator: Callable[[Any, Prior, int, PlannerConfig], SubgoalTabulator]
    """For the choice model, from the result of `create_posterior` and a seed. It does not change play."""
    max_steps: int
    validate_game: Callable[[Theory], None] = lambda game: None
    """Raises InputError for a game that the agent cannot play. The agent itself never reads the game."""
    planner_config: PlannerConfig = DEFAULT_CONFIG


def _create_default_tabulator(
    posterior: TheoryPosterior, prior: Prior, seed: int, config: PlannerConfig
) -> SubgoalTabulator:
    return DefaultTabulator(PosteriorFamily(posterior.evidence, [prior], seed), config)


def _create_paper_tabulator(
    posterior: CoordinateAscentDpvi, prior: Prior, seed: int, config: PlannerConfig
) -> SubgoalTabulator:
    return PaperTabulator(posterior, seed)


AGENT_SPECS: dict[str, AgentSpec] = {
    "default": AgentSpec(TheoryPosterior, DefaultPlanner, _create_default_tabulator, 2000),
    "paper": AgentSpec(
        CoordinateAscentDpvi, PaperPlanner, _create_paper_tabulator, 250, validate_slot_capacity
    ),
}


def get_agent_spec(
    name: str, games: Iterable[Theory], planner_config: PlannerConfig | None = None
) -> AgentSpec:
    """Return the agent `name`, which must be able to play `games`, with `planner_config` applied."""
    if name not in AGENT_SPECS:
        raise InputError(f"unknown agent '{name}'{format_suggestion(name, AGENT_SPECS)}")
    for game in games:
        AGENT_SPECS[name].validate_game(game)
    if planner_config is None:
        return AGENT_SPECS[name]
    if name != "default":
        raise InputError(f"planner parameters apply to the default agent only, not to agent '{name}'")
    create_planner = partial(DefaultPlanner, config=planner_config)
    return replace(AGENT_SPECS[name], create_planner=create_planner, planner_config=planner_config)
