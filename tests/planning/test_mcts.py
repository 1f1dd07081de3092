from random import Random

import pytest

from tbrl.planning.search.mcts import MctsConfig, StepResult, build_tree, estimate_action_values


class RandomTreeProblem:
    """Every state has three actions, with rewards determined by `seed`."""

    def __init__(self, seed, depth):
        self.seed, self.depth = seed, depth

    def get_actions(self, state):
        return "abc"

    def step(self, state, action):
        state += action
        return StepResult(
            state, Random(f"{self.seed}{state}").random(), 0.9 if len(state) < self.depth else 0.0
        )

    def get_rollout_weights(self, state, actions):
        return [1.0] * len(actions)

    def compute_exact_value(self, state, action):
        state, reward, discount = self.step(state, action)
        return reward + (
            discount and discount * max(self.compute_exact_value(state, next_action) for next_action in "abc")
        )


@pytest.mark.parametrize("seed", range(12))
def test_best_action_and_value_match_exhaustive_search(seed):
    problem = RandomTreeProblem(seed, 3)
    values = estimate_action_values(
        problem, "", MctsConfig(simulations=1500, depth=5, exploration=0.5), Random(seed)
    )
    exact_values = {action: problem.compute_exact_value("", action) for action in "abc"}
    best_action = max(values, key=values.get)
    assert exact_values[best_action] > max(exact_values.values()) - 0.15
    assert values[best_action] == pytest.approx(exact_values[best_action], abs=0.15)


@pytest.mark.parametrize(
    ("trace_decay", "expected"), [(1.0, 1 + 0.5 * 4), (0.5, 1 + 0.5 * 0.5 * 4), (0.0, 1)]
)
def test_first_backup_decays_later_rewards_by_lambda(trace_decay, expected):
    class ChainProblem(RandomTreeProblem):
        def get_actions(self, state):
            return "a"

        def step(self, state, action):
            return StepResult(state + action, 4 if state else 1, 0 if state else 0.5)

    assert estimate_action_values(ChainProblem(0, 2), "", MctsConfig(0, 2, trace_decay), Random(0)) == {
        "a": expected
    }


def test_a_leaf_gets_several_rollouts_in_one_simulation():
    root = build_tree(
        RandomTreeProblem(0, 3), "", "ab", MctsConfig(simulations=0, depth=2, leaf_rollouts=3), Random(0)
    )
    assert set(root.get_action_values()) == {"a", "b"}
    assert all(set(root.get_child(action).get_action_values()) == set("abc") for action in "ab")


def test_inapplicable_action_is_skipped():
    class BlockedActionProblem(RandomTreeProblem):
        def step(self, state, action):
            return None if action == "b" else super().step(state, action)

    assert set(estimate_action_values(BlockedActionProblem(0, 2), "", MctsConfig(), Random(0))) == {"a", "c"}
