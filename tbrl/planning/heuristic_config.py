"""The thresholds and weights of the planner's heuristics, which few users need to change."""

from dataclasses import dataclass, field


def define_parameter[T: (int, float)](default: T, minimum: float, maximum: float) -> T:
    return field(default=default, metadata={"minimum": minimum, "maximum": maximum})


@dataclass(frozen=True, kw_only=True)
class HeuristicConfig:
    """The fields that `PlannerConfig` inherits."""

    # The objective
    min_gain: float = define_parameter(0.0002, 1e-6, 100)
    """A subgoal with a lower gain, before any failure, is not worth trying."""

    # Subgoal selection
    caution_growth: float = define_parameter(5.0, 0, 100)
    """The factor on `proximity_cost` for each level of caution."""
    failures_per_caution: int = define_parameter(2, 1, 10_000)
    """The failed runs after which the level of caution rises."""
    caution_levels: int = define_parameter(3, 1, 100)
    """The number of levels of caution, after which it returns to the lowest."""
    timeouts_per_doubling: int = define_parameter(2, 1, 10_000)
    """The failed subgoals among moving sprites after which the search budget doubles."""
    reselection_ticks: int = define_parameter(10, 0, 10_000)
    """The ticks after which a subgoal that has no route is compared with the others again."""
    initial_max_doublings: int = define_parameter(3, 0, 100)
    """The doublings of the search budget while pairs are untested. An abandoned episode allows one more."""
    gamble_doublings: int = define_parameter(2, 0, 100)
    """The doublings of the search budget before a gamble is accepted, or a probable win is postponed."""
    choice_search_budget: int = define_parameter(3_000, 1, 100_000_000)
    """The nodes in the choice model's search for a count."""

    # The posterior
    min_guess_share: float = define_parameter(0.3, 0, 1)
    """The share of a pair's probability of any rule that one set of rules needs, for plans to assume it."""
    max_rule_sets: int = define_parameter(24, 1, 10_000)
    """The number of a pair's most probable rule sets that are probed."""

    # Information
    min_retest_entropy: float = define_parameter(0.1, 0, 100)
    """The entropy, in nats, from which a collision that has been observed is worth repeating."""
    min_avatar_relevance: float = define_parameter(0.4, 0, 1)
    """The least relevance of the avatar's first collision with a kind, which routes depend on."""
    static_shot_relevance: float = define_parameter(0.3, 0, 1)
    """The relevance of a shot at a static kind, which the avatar can test by itself."""
    removable_target_relevance: float = define_parameter(0.3, 0, 1)
    """The relevance of a tool's collision with a kind that a known collision already removes."""

    # Rewards
    max_chain_length: int = define_parameter(3, 0, 100)
    """The links of a causal chain along which values propagate."""
    threat_probability: float = define_parameter(0.1, 0, 1)
    """The probability of harm to the avatar from which a dynamic kind is a threat."""
    min_termination_probability: float = define_parameter(0.005, 0, 1)
    """The probability from which a termination gives a value to its counts."""

    # Counts
    incomplete_theory_weight: float = define_parameter(0.5, 1e-6, 100)
    """The factor on the budget of an exact search for a win while pairs are untested."""
    min_search_gain: float = define_parameter(0.01, 1e-6, 100)
    """The least gain that is counted. A search's budget is proportional to the gain's square root."""
    nonzero_limit_divisor: float = define_parameter(5.0, 1, 100)
    """The divisor of `novelty_bonus` for a guessed count above 0."""
    exploration_loss_weight: float = define_parameter(5.0, 0, 100)
    """The cost in pushes of one unit of reachability loss, in a search for anything but a known win."""
    abstract_plan_reliability: float = define_parameter(0.9, 0, 1)
    """The factor on the win probability of a plan that ignores the moving sprites."""
    abstract_search_weight: float = define_parameter(0.25, 1e-6, 100)
    """The factor on the budget of a search that ignores the moving sprites, and is repeated often."""
    guess_information: float = define_parameter(3.0, 0, 100)
    """The information, in nats, of testing a guessed rule on which a plan for a win relies."""
    complete_theory_weight: float = define_parameter(8.0, 1e-6, 100)
    """The factor on the budget of an exact search when no pair is untested."""

    # Experiments
    blind_search_weight: float = define_parameter(0.25, 1e-6, 100)
    """The factor on the budget of the search for any untested collision."""
    max_options: int = define_parameter(16, 1, 10_000)
    """The number of a collision's shortest options that are compared."""
    interior_relevance: float = define_parameter(0.6, 0, 1)
    """The relevance of a target that is no gateway to unreachable cells."""
    sealed_gateway_loss: float = define_parameter(2.0, 0, 100)
    """The reachability loss if a collision leaves a permanent obstacle in a gateway."""
    blind_relevance: float = define_parameter(0.1, 0, 1)
    """The relevance of whichever untested collision a search finds first, with unknown costs."""
    approach_loss_weight: float = define_parameter(0.3, 0, 100)
    """The weight of the reachability loss on the way to a distant collision, which may use tools well."""
    action_information: float = define_parameter(3.0, 0, 100)
    """The information, in nats, of an action whose effect is unknown."""
    min_search_steps: int = define_parameter(15, 0, 10_000)
    """The optimistic length of a plan that needs more than one option."""

    # Pursuits
    max_counted_steps: int = define_parameter(60, 0, 10_000)
    """A cost map's distance includes penalties, so it counts as at most this many steps."""
    release_risk: float = define_parameter(0.5, 0, 1)
    """The probability of a loss from clearing the path of a kind that kills the avatar."""

    # Survival
    min_observed_ticks: int = define_parameter(25, 0, 10_000)
    """The episode length after which a level in which nothing has moved is taken to be still."""
    max_tested_timeout: int = define_parameter(500, 0, 10_000)
    """The longest guessed timeout that a first episode without threats waits for. A failure doubles it."""
    min_still_failures: int = define_parameter(3, 0, 10_000)
    """The failed episodes after which a level in which nothing moves is tested for a winning timeout."""

    # The controller
    suspend_distant_sprites: int = define_parameter(1, 0, 1)
    """Whether the beam and the rollouts omit the sprites that cannot reach the avatar or its shot in time."""
    first_growth_ticks: int = define_parameter(8, 0, 10_000)
    """The ticks without progress after which the beam grows."""
    second_growth_ticks: int = define_parameter(30, 0, 10_000)
    """The ticks without progress after which the beam grows again."""
    width_growth: float = define_parameter(2.5, 1, 4)
    """The factor by which the beam's width grows."""
    depth_growth: float = define_parameter(1.7, 1, 4)
    """The factor by which the beam's depth grows."""
    arrival_distance: int = define_parameter(2, 0, 10_000)
    """The distance within which the avatar is at its target, so that the beam does not grow."""
    arrival_timeout_divisor: int = define_parameter(3, 1, 10_000)
    """The divisor of `subgoal_timeout` once the avatar is at a static target."""
    max_detour: int = define_parameter(30, 0, 10_000)
    """The most by which the beam counts a cell as farther from the target than the avatar is."""
    max_centre_distance: int = define_parameter(40, 0, 10_000)
    """The highest distance from the level's centre that the beam counts while it has no target."""
    centre_distance_divisor: int = define_parameter(4, 1, 10_000)
    """The divisor of the distance from the level's centre."""
    subgoal_reward: float = define_parameter(0.6, 0, 100)
    """The beam's reward for the subgoal's collision. One step of distance costs 0.004 per tick."""
    risk_depth: int = define_parameter(4, 1, 100)
    """The ticks for which a rollout must avoid a loss."""
    escape_depth: int = define_parameter(8, 1, 100)
    """The ticks after the end of a plan for which a loss must be avoidable."""
    nearby_distance: float = define_parameter(3.5, 0, 100)
    """The distance within which a dynamic sprite calls for all `rollout_count` rollouts."""
    survival_caution: float = define_parameter(5.0, 0, 100)
    """The factor on `proximity_cost` if survival wins."""

    # Cost maps
    deadly_cost: int = define_parameter(25, 0, 100)
    """The extra steps that a deadly cell costs. It is passable only if a moving sprite may cover it."""
    push_cost: int = define_parameter(6, 0, 100)
    """The extra steps that a cell with a pushable sprite costs."""
    removal_cost: int = define_parameter(3, 0, 100)
    """The extra steps that a cell with a removable obstacle costs."""
    untested_cost: int = define_parameter(3, 0, 100)
    """The extra steps that a cell with an untested kind costs, apart from its risk."""
