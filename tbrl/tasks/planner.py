"""The planner that all representations share: Pouncy, Tsividis & Gershman (2021), section 2."""

import math
from collections.abc import Hashable, Iterable, Sequence
from random import Random
from typing import Any

from tbrl.planning.search import mcts
from tbrl.tasks import budget
from tbrl.tasks.parameters import Parameters
from tbrl.tasks.representations.base import Representation


def estimate_action_values(
    model: Representation, encoded: Hashable, actions: Iterable[Any], parameters: Parameters, rng: Random
) -> list[float]:
    """Return Q(s, a) for each action. An action that `model` cannot predict has the value `-choice_cost`."""
    config = mcts.MctsConfig(
        simulations=parameters.simulations,
        depth=budget.MAX_TARGETS,
        trace_decay=parameters.trace_decay,
        learning_rate=parameters.learning_rate,
        exploration=1.0,
        transpositions=True,
    )
    values = mcts.estimate_action_values(_RepresentationProblem(model, parameters, rng), encoded, config, rng)
    return [values.get(action, -parameters.choice_cost) for action in actions]


def compute_softmax(values: Sequence[float], temperature: float) -> list[float]:
    """Return P(a|s), the third equation of section 2."""
    max_value = max(values)
    weights = [math.exp((value - max_value) / temperature) for value in values]
    total = sum(weights)
    return [weight / total for weight in weights]


class _RepresentationProblem:
    def __init__(self, model: Representation, parameters: Parameters, rng: Random) -> None:
        self.get_actions, self._predict, self._rng = model.actions, model.predict, rng
        self._cost, self._discount = parameters.choice_cost, parameters.discount

    def step(self, state: Hashable, action: Hashable) -> mcts.StepResult[Hashable]:
        """Sample a transition. The reward is the change in section 3.1's R(s) = p - w_c * c."""
        next_state, points = self._predict(state, action, self._rng)
        return mcts.StepResult(next_state, points - self._cost, 0.0 if next_state is None else self._discount)

    def get_rollout_weights(self, state: Hashable, actions: Sequence[Hashable]) -> list[float]:
        return [1.0] * len(actions)
