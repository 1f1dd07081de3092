"""Monte Carlo tree search with Sarsa(λ) backups.

Pouncy, Tsividis & Gershman (2021), section 2, after Sarsa-UCT(λ) of Vodopivec, Samothrakis & Šter (2017).
"""

import math
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from random import Random
from typing import NamedTuple, Protocol


class StepResult[State](NamedTuple):
    """The result of an action. `discount` applies to all later rewards, and is 0 in a terminal state."""

    state: State
    reward: float
    discount: float


class SearchProblem[State, Action](Protocol):
    """A model of a task. It must be deterministic, unless the search uses `transpositions`."""

    def get_actions(self, state: State) -> Sequence[Action]: ...

    def step(self, state: State, action: Action) -> StepResult[State] | None:
        """Return the result of `action`, or None if it is not applicable."""

    def get_rollout_weights(self, state: State, actions: Sequence[Action]) -> list[float]:
        """Return a weight for each untried action. Rollouts sample in proportion to it."""


@dataclass(frozen=True)
class MctsConfig:
    simulations: int = 12
    """The number of simulations in addition to one per root action."""
    depth: int = 2
    """The maximum number of actions in a simulation."""
    trace_decay: float = 0.9
    """The λ of Sarsa(λ)."""
    learning_rate: float = 0.05
    """The nth update uses 1/n while that is larger, so early estimates are means."""
    exploration: float = 0.3
    """The factor of UCT's bound, sqrt(2 ln N / n)."""
    transpositions: bool = False
    """Whether to keep one node per state, however it is reached, and resample every step."""
    leaf_rollouts: int = 1
    """The rollouts per simulation from its first new state: leaf parallelisation (Chaslot et al.)."""


class _Edge[State, Action]:
    """An action's Q value, visit count and latest result. Without transpositions the result is fixed."""

    __slots__ = ("action", "node", "step", "value", "visits")

    def __init__(self, action: Action, step: StepResult[State]) -> None:
        self.action, self.step = action, step
        self.value = 0.0
        self.visits = 0
        self.node: MctsNode[State, Action] | None = None


class MctsNode[State, Action]:
    __slots__ = ("edges", "rollout_weights", "state", "untried", "visits")

    def __init__(self, state: State, actions: Sequence[Action] | None = None) -> None:
        self.state = state
        self.visits = 0
        self.untried = None if actions is None else list(actions)
        self.rollout_weights: list[float] | None = None
        self.edges: list[_Edge[State, Action]] = []

    def get_action_values(self) -> dict[Action, float]:
        """Return Q for each action that has been tried."""
        return {edge.action: edge.value for edge in self.edges}

    def get_child(self, action: Action) -> MctsNode[State, Action] | None:
        return next((edge.node for edge in self.edges if edge.action == action), None)


def estimate_action_values[State, Action](
    problem: SearchProblem[State, Action], state: State, config: MctsConfig, rng: Random
) -> dict[Action, float]:
    """Estimate Q(state, a) for every action."""
    return build_tree(problem, state, problem.get_actions(state), config, rng).get_action_values()


def build_tree[State, Action](
    problem: SearchProblem[State, Action],
    state: State,
    actions: Sequence[Action],
    config: MctsConfig,
    rng: Random,
) -> MctsNode[State, Action]:
    """Return the root of a search tree for `state`, with the root's actions restricted to `actions`."""
    root = MctsNode(state, actions)
    nodes = {state: root} if config.transpositions else None

    def extend_path(
        node: MctsNode[State, Action], path: list[tuple[_Edge[State, Action], StepResult[State]]]
    ) -> None:
        while len(path) < config.depth and (edge := _select_edge(problem, node, config.exploration, rng)):
            if nodes is None:
                edge.node = node = edge.node or MctsNode(edge.step.state)
            else:
                if edge.visits > 1:
                    edge.step = problem.step(node.state, edge.action) or edge.step
                next_state = edge.step.state
                node = nodes.get(next_state) or nodes.setdefault(next_state, MctsNode(next_state))
            path.append((edge, edge.step))
            if not edge.step.discount:
                break

    for _ in range(len(actions) + config.simulations if actions else 0):
        path: list[tuple[_Edge[State, Action], StepResult[State]]] = []
        extend_path(root, path)
        _backpropagate_rewards(path, config)
        if config.leaf_rollouts > 1:
            visited = [root, *(edge.node for edge, _ in path[:-1] if edge.node)]
            leaf_depth = next((depth for depth, node in enumerate(visited) if depth and node.visits == 1), 0)
            for _ in range(config.leaf_rollouts - 1 if leaf_depth else 0):
                prefix = path[:leaf_depth]
                for node, (edge, _) in zip(visited, prefix, strict=False):
                    node.visits += 1
                    edge.visits += 1
                extend_path(visited[leaf_depth], prefix)
                _backpropagate_rewards(prefix, config)
    return root


def _select_edge[State, Action](
    problem: SearchProblem[State, Action], node: MctsNode[State, Action], exploration: float, rng: Random
) -> _Edge[State, Action] | None:
    """Sample an untried action by rollout weight or, if none remains, return the edge with the highest bound.

    The bound is the first equation of section 2. The visit is counted immediately, so that a simulation that
    revisits a state can select a different action.
    """
    if node.untried is None:
        node.untried = list(problem.get_actions(node.state))
    if node.rollout_weights is None:
        node.rollout_weights = problem.get_rollout_weights(node.state, node.untried)
    best_edge = None
    while node.untried and best_edge is None:
        cumulative_weights = list(
            accumulate(node.rollout_weights)
        )  # Equivalent to Random.choices, in half the time.
        index = bisect(
            cumulative_weights, rng.random() * cumulative_weights[-1], 0, len(cumulative_weights) - 1
        )
        action, _ = node.untried.pop(index), node.rollout_weights.pop(index)
        if step := problem.step(node.state, action):
            node.edges.append(best_edge := _Edge(action, step))
    if best_edge is None:
        if not node.edges:
            return None
        log_term, max_bound, best_edge = 2 * math.log(node.visits), -math.inf, node.edges[0]
        for edge in node.edges:
            if (bound := edge.value + exploration * math.sqrt(log_term / edge.visits)) > max_bound:
                max_bound, best_edge = bound, edge
    node.visits += 1
    best_edge.visits += 1
    return best_edge


def _backpropagate_rewards[State, Action](
    path: Sequence[tuple[_Edge[State, Action], StepResult[State]]], config: MctsConfig
) -> None:
    """Apply offline Sarsa(λ): update each Q by its own TD error and the decayed errors that follow it.

    The TD error is the bracketed term in the second equation of section 2.
    """
    accumulated_error = next_value = 0.0
    trace_decay, min_rate = config.trace_decay, config.learning_rate
    for edge, (_, reward, discount) in reversed(path):
        accumulated_error = (
            reward + discount * next_value - edge.value + trace_decay * discount * accumulated_error
        )
        next_value = edge.value
        edge.value += max(min_rate, 1 / edge.visits) * accumulated_error
