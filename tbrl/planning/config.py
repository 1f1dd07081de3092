"""The parameters of the default planner. Values are in units of one win."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from tbrl.errors import InputError, format_suggestion
from tbrl.planning.heuristic_config import HeuristicConfig, define_parameter


@dataclass(frozen=True, kw_only=True)
class PlannerConfig(HeuristicConfig):
    """Raises InputError for a value of the wrong type or outside its range."""

    # The objective
    step_cost: float = define_parameter(0.1, 0, 100)
    """A subgoal's gain is divided by 1 plus this times its number of steps."""
    information_weight: float = define_parameter(0.2, 0, 100)
    """The value of one nat of information."""
    novelty_bonus: float = define_parameter(0.15, 0, 100)
    """The information, in nats, that any untested collision has in addition to the posterior's entropy."""
    background_count: int = define_parameter(6, 1, 1_000_000)
    """The number of sprites above which information about a kind is discounted."""
    reachability_weight: float = define_parameter(3.0, 0, 100)
    """The gain is multiplied by exp(-this) if the only tool of a kind is confined or destroyed."""
    hazard_aversion: float = define_parameter(10.0, 0, 1000)
    """The weight on a test's repeating a known harm: destroying the tool, or leaving an obstacle."""
    risk_weight: float = define_parameter(4.0, 0, 100)
    """The gain is multiplied by the probability of no loss, to the power of this."""
    min_risk_factor: float = define_parameter(0.2, 0, 1)
    """The least that risk leaves of an experiment's gain, while sprites move and no win is known.

    A loss then costs fewer steps than waiting for a guessed timeout, and the experiment still informs.
    """
    confidence: float = define_parameter(0.6, 0, 1)
    """The probability from which plans assume an unobserved termination."""
    min_guess_probability: float = define_parameter(0.06, 0, 1)
    """The probability from which plans may rely on a rule of an untested pair. At 1, none does."""

    # The rewards
    chain_discount: float = define_parameter(0.5, 0, 1)
    """The discount for each link of a causal chain that leads to a termination."""
    point_value: float = define_parameter(0.002, 0, 100)
    """The value of one point of score."""
    resource_value: float = define_parameter(0.05, 0, 100)
    """The value of collecting a resource with no known use."""
    threat_value: float = define_parameter(0.1, 0, 100)
    """The value of removing a dynamic sprite that may harm the avatar, and of one health point."""

    # The failure rule
    subgoal_timeout: int = define_parameter(50, 1, 1_000_000)
    """The ticks without progress after which a subgoal fails."""
    failure_discount: float = define_parameter(0.3, 0, 1)
    """The factor on a subgoal's probability of success for each failure."""
    max_failures: int = define_parameter(4, 1, 1000)
    """The failures after which a subgoal is not tried, until something is gained or learned."""
    retry_discount: float = define_parameter(0.05, 1e-6, 1)
    """The least of the random factors on subgoals, after a failed run in which nothing was learned."""

    # The controller
    beam_width: int = define_parameter(4, 1, 1000)
    """The states per tick in the beam search. It grows while there is no progress."""
    beam_depth: int = define_parameter(6, 1, 100)
    """The ticks that the beam search looks ahead. It grows with the width."""
    rollout_count: int = define_parameter(12, 1, 1000)
    """The rollouts, each on a sampled theory, that estimate the risk of an action."""
    proximity_cost: float = define_parameter(0.006, 0, 100)
    """The beam's cost of one tick next to a threat. One step of distance costs 0.004."""

    # The search
    search_budget: int = define_parameter(15_000, 1, 100_000_000)
    """The nodes, of about one engine step each, in the first search for a subgoal. A failure doubles it."""
    max_search_budget: int = define_parameter(960_000, 1, 100_000_000)
    """The nodes in the last search for a subgoal."""
    move_search_share: float = define_parameter(4.0, 0, 100)
    """The nodes of the search over single pushes for each node of the other searches. 0 disables it."""
    shortening_budget: int = define_parameter(10_000, 0, 100_000_000)
    """The nodes spent on shortening a plan of single pushes."""
    use_tool_matching: int = define_parameter(1, 0, 1)
    """Whether the search over single pushes uses the matching of tools to the cells that need them."""
    novelty_penalty: float = define_parameter(3.0, 0, 100)
    """Each level of novelty has 2 to the power of this times the expansions of the next."""
    goal_weight: float = define_parameter(1.0, 0, 100)
    """Each sprite or push of progress multiplies a state's share of expansions by 2 to the power of this."""
    change_weight: float = define_parameter(2.0, 0, 100)
    """As `goal_weight`, for each doubling of the decrease in a kind's count, in the search over pushes."""
    cell_weight: float = define_parameter(0.2, 0, 100)
    """As `goal_weight`, for each cell of progress towards a landmark, in the width search."""

    # The choice model
    temperature: float = define_parameter(0.01, 1e-6, 100)
    """The temperature of the softmax over subgoal values."""
    persistence: float = define_parameter(0.9, 0, 1)
    """The probability of keeping an unfinished subgoal for one more step, if nothing was learned."""
    lapse_rate: float = define_parameter(0.05, 1e-6, 1)
    """The probability of a uniformly random action."""
    idle_rate: float = define_parameter(0.0, 0, 0.999)
    """The probability of `wait` whatever the subgoal, for games that tick faster than a player acts."""

    def __post_init__(self) -> None:
        for parameter in fields(self):
            value, bounds = getattr(self, parameter.name), parameter.metadata
            is_integer = parameter.type is int
            if (
                isinstance(value, bool)
                or not isinstance(value, int if is_integer else int | float)
                or not bounds["minimum"] <= value <= bounds["maximum"]
            ):
                raise InputError(
                    f"planner parameter {parameter.name} must be {'an integer' if is_integer else 'a number'}"
                    f" from {bounds['minimum']:,} to {bounds['maximum']:,}, not {value!r}"
                )

    @classmethod
    def from_overrides(cls, overrides: Mapping[str, float]) -> PlannerConfig:
        """Return the defaults with `overrides` applied. An integer parameter accepts an integral float."""
        types = {parameter.name: parameter.type for parameter in fields(cls)}
        values: dict[str, Any] = {}
        for name, value in overrides.items():
            if name not in types:
                raise InputError(f"unknown planner parameter '{name}'{format_suggestion(str(name), types)}")
            is_integral = isinstance(value, float) and math.isfinite(value) and value.is_integer()
            values[name] = int(value) if types[name] is int and is_integral else value
        return cls(**values)


DEFAULT_CONFIG = PlannerConfig()
