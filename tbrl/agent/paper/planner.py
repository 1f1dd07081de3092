"""The planner of the paper's agent: Pouncy & Gershman (2022), section 2.7 and Appendix A."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from functools import cache
from random import Random
from typing import NamedTuple

from tbrl.agent.paper.option_detector import CollisionTarget
from tbrl.agent.paper.particle import PaperParticle
from tbrl.agent.paper.posterior import ParticlePosterior
from tbrl.agent.paper.rewards import compute_entropy_bonus, compute_task_reward
from tbrl.agent.paper.route_cache import KindPair, RouteCache, RouteOutcome
from tbrl.environment.grid import MOVE_ACTIONS
from tbrl.language import Rule, get_vocabulary
from tbrl.planning.model.board import Board
from tbrl.planning.model.option_model import AbstractState, OptionModel
from tbrl.planning.protocol import Plan, Planner
from tbrl.planning.search import mcts

DISCOUNT, ACTION_COST = 0.9, 0.01
MCTS_CONFIG = mcts.MctsConfig(simulations=50, depth=4, learning_rate=0.05, leaf_rollouts=2)
"""Table 9, as are `DISCOUNT` and `ACTION_COST`.

The table misprints the depth, and gives no λ, UCT factor or number of rollouts.
"""
CACHED_STEPS = 4
"""The number of object-oriented actions for which one set of search trees is reused."""
RELEVANCE_WEIGHT = 4
"""The factor by which a collision's rollout weight grows for each causal link closer to a win."""
_MAX_CACHED_DETECTORS = 20_000


class SimulatedState(NamedTuple):
    abstract_state: AbstractState
    rewarded_pairs: frozenset[frozenset[str]]
    """The untested pairs whose exploration bonus this simulation has already received."""


class PaperPlanner(Planner):
    """Selects the action with the highest Q_MDP value. It ignores dead ends and never abandons an episode."""

    def __init__(
        self,
        posterior: ParticlePosterior,
        rng: Random,
        check_deadline: Callable[[], None],
        search: mcts.MctsConfig = MCTS_CONFIG,
    ) -> None:
        self._posterior, self._rng, self._check_deadline = posterior, rng, check_deadline
        self._config = search
        self._problems: list[_PaperSearchProblem] = []
        self._route_cache: RouteCache | None = None
        self._initial_board: Board | None = None
        self._trees: list[tuple[float, mcts.MctsNode[SimulatedState, CollisionTarget]]] = []
        self._tree_age = 0

    def start_episode(self) -> None:
        self._initial_board = None

    def make_plan(self) -> Plan:
        route_cache, current, values = self.evaluate_collisions()
        if not values:
            return Plan([self._rng.choice(MOVE_ACTIONS)], "wander", ())
        max_value = max(values.values())
        collision = self._rng.choice(
            [collision for collision, value in values.items() if value > max_value - 1e-9]
        )
        self._trees = [(weight, node) for weight, tree in self._trees if (node := tree.get_child(collision))]
        self._tree_age += 1
        is_known = route_cache.option_model.collision_model.get_outcome(collision.mover, collision.target)
        return Plan(
            route_cache.get_detector(current).find_route(collision) or [],
            "use" if is_known else "test",
            (collision.mover.kind, collision.target.kind),
        )

    def evaluate_collisions(self) -> tuple[RouteCache, AbstractState, dict[CollisionTarget, float]]:
        """Return the route cache, the current state, and the Q_MDP value of each available collision."""
        evidence, particles = self._posterior.evidence, self._posterior.get_particles()
        route_cache = self._route_cache
        if (
            route_cache is None
            or not route_cache.option_model.is_current()
            or route_cache.get_detector.cache_info().currsize > _MAX_CACHED_DETECTORS
        ):
            option_model = OptionModel(
                evidence, self._check_deadline, route_cache.option_model if route_cache else None
            )
            self._route_cache = route_cache = RouteCache(option_model, evidence.rules, self._rng)
            self._problems = []
        current = route_cache.option_model.get_abstract_state(evidence.state)
        self._initial_board = self._initial_board or current.board
        if {id(problem.particle) for problem in self._problems} != set(map(id, particles)):
            get_entropy = cache(
                lambda first_kind, second_kind: compute_entropy_bonus(particles, first_kind, second_kind)
            )
            self._problems = [
                _PaperSearchProblem(route_cache, particle, self._initial_board, get_entropy)
                for particle in particles
            ]
            self._trees = []
        collision_model = route_cache.option_model.collision_model
        detector = route_cache.get_detector(current)
        avatar = current.board.avatar
        movers = [
            group
            for group in current.board.cells
            if avatar and (group == avatar or collision_model.can_push(avatar, group))
        ]
        values = {
            collision: value
            for collision, value in self._compute_qmdp_values(current).items()
            if collision.mover in movers
        }
        if not values or self._tree_age >= CACHED_STEPS:
            self._build_trees(
                current,
                [
                    collision
                    for mover in movers
                    for collision in detector.find_targets(mover)
                    if detector.find_route(collision)
                ],
            )
            values = self._compute_qmdp_values(current)
        return route_cache, current, values

    def _build_trees(self, current: AbstractState, collisions: list[CollisionTarget]) -> None:
        """Build one search tree per particle. Every action is simulated, even if there are more than N_s."""
        config = replace(self._config, simulations=max(0, self._config.simulations - len(collisions)))
        root = SimulatedState(current, frozenset())
        self._trees = [
            (problem.particle.weight, mcts.build_tree(problem, root, collisions, config, self._rng))
            for problem in self._problems
        ]
        self._tree_age = 0

    def _compute_qmdp_values(self, current: AbstractState) -> dict[CollisionTarget, float]:
        """Return Q_MDP (Eq. 8, estimated by Eq. 9), from the trees whose root is `current`."""
        values: dict[CollisionTarget, float] = defaultdict(float)
        for weight, tree in self._trees:
            if tree.state.abstract_state is current:
                for collision, value in tree.get_action_values().items():
                    values[collision] += weight * value
        return values


class _PaperSearchProblem:
    """The MCTS problem under one particle's theory, in which every kind it deems pushable is a mover."""

    def __init__(
        self,
        route_cache: RouteCache,
        particle: PaperParticle,
        initial_board: Board,
        get_entropy: Callable[[str, str], float],
    ) -> None:
        self.particle = particle
        self._route_cache = route_cache
        self._initial_board = initial_board
        self._get_entropy = get_entropy
        avatars = route_cache.option_model.collision_model.avatars
        self._mover_kinds = {*avatars, *_find_pushable_kinds(particle.theory.rules, avatars)}
        self._guessed_pairs = {
            frozenset((rule.patient, rule.agent)) for rule in particle.guesses if isinstance(rule, Rule)
        }
        self._outcomes_by_final_step: dict[Hashable, RouteOutcome] = {}
        self._transitions: dict[
            tuple[AbstractState, CollisionTarget], tuple[AbstractState, float, frozenset[str]]
        ] = {}
        self._get_rollout_weight = cache(
            lambda first_kind, second_kind: float(
                RELEVANCE_WEIGHT ** particle.get_goal_relevance(first_kind, second_kind)
            )
        )
        self._is_terminal = cache(
            lambda current: any(
                current.board.count_sprites(kinds) <= limit
                for kinds, limit, _ in particle.removal_terminations
            )
        )

    def get_actions(self, state: SimulatedState) -> Sequence[CollisionTarget]:
        detector, collisions = self._route_cache.get_detector(state.abstract_state), []
        for group in state.abstract_state.board.cells:
            if group.kind in self._mover_kinds:
                collisions += detector.find_targets(group)
        return collisions

    def step(self, state: SimulatedState, action: CollisionTarget) -> mcts.StepResult[SimulatedState] | None:
        """Eq. 6 and 10."""
        current, rewarded_pairs = state
        if (result := self._transitions.get((current, action))) is None:
            if (route := self._route_cache.get_detector(current).find_route(action)) is None:
                return None
            result = self._transitions[current, action] = self._compute_transition(current, action, route)
        successor, reward, untested_pair = result
        if untested_pair and untested_pair not in rewarded_pairs:
            reward += self._get_entropy(action.mover.kind, action.target.kind)
            rewarded_pairs |= {untested_pair}
        return mcts.StepResult(
            SimulatedState(successor, rewarded_pairs), reward, 0.0 if successor.outcome else DISCOUNT
        )

    def get_rollout_weights(self, state: SimulatedState, actions: Sequence[CollisionTarget]) -> list[float]:
        get_weight = self._get_rollout_weight
        return [get_weight(collision.mover.kind, collision.target.kind) for collision in actions]

    def _compute_transition(
        self, current: AbstractState, collision: CollisionTarget, route: list[str]
    ) -> tuple[AbstractState, float, frozenset[str]]:
        """Return the next state, the reward, and the pair of kinds if they have never collided."""
        pair = frozenset((collision.mover.kind, collision.target.kind))
        successor, points = self._get_route_outcome(current, collision, route, pair)
        reward = (
            compute_task_reward(self.particle, self._initial_board, current.board, successor, points)
            - ACTION_COST
        )
        known_outcome = self._route_cache.option_model.collision_model.get_outcome(
            collision.mover, collision.target
        )
        return successor, reward, frozenset() if known_outcome else pair

    def _get_route_outcome(
        self, current: AbstractState, collision: CollisionTarget, route: list[str], pair: KindPair
    ) -> RouteOutcome:
        """Return the outcome of `route` under the particle's rules, simulating only on a cache miss."""
        route_cache = self._route_cache
        cached_route = (
            None if self._is_terminal(current) else route_cache.get_route(current, collision, route)
        )
        if cached_route is None or not self._guessed_pairs.isdisjoint(cached_route.crossed_pairs):
            return route_cache.option_model.simulate_actions(current.state, route, self.particle.rules)
        if cached_route.is_blocked and pair not in self._guessed_pairs:
            return route_cache.simulate_blocked_route(current, route, cached_route)
        if cached_route.final_step_key not in self._outcomes_by_final_step:
            self._outcomes_by_final_step[cached_route.final_step_key] = (
                route_cache.option_model.simulate_actions(current.state, route, self.particle.rules)
            )
        return self._outcomes_by_final_step[cached_route.final_step_key]


def _find_pushable_kinds(rules: Sequence[Rule], avatars: frozenset[str]) -> list[str]:
    effects = get_vocabulary("paper").effects
    return [
        rule.patient
        for rule in rules
        if rule.agent in avatars and ("moves", "patient") in effects[rule.effect].properties
    ]
