"""The rule-based representation of section 3.4: prolog/tasks/rules.pl, run by the logic engine."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property, lru_cache
from random import Random
from typing import Any

from tbrl.environment.task_game import TaskState
from tbrl.tasks.navigator import Navigator, Target
from tbrl.tasks.representations.base import Prediction, Representation


class RuleRepresentation(Representation):
    """Uses the game's states, with one action for each object. All walls share one action."""

    name = "rules"

    def encode(self, state: TaskState) -> Hashable:
        """Normalise the avatar's position within its region, because the cost is per target, not per move."""
        region = Navigator(state).region
        return _get_encoded_state(
            state._replace(avatar=state.game.get_positions(region & -region)[0], score=0)
        )

    def options(self, state: TaskState) -> Mapping[Any, Sequence[Target]]:
        return _list_options(state)

    def actions(self, encoded: _EncodedState) -> Sequence[Hashable]:
        return list(encoded.options)

    def predict(self, encoded: _EncodedState, action: Any, rng: Random) -> Prediction:
        if (prediction := encoded.predictions.get(action)) is None:
            state = encoded.state
            next_state, _ = state.game.trace(state, *Navigator(state).route(encoded.options[action][0]))
            prediction = Prediction(None if next_state.outcome else self.encode(next_state), next_state.score)
            encoded.predictions[action] = prediction
        return prediction


class _EncodedState:
    """A state, with its cached options and predictions."""

    def __init__(self, state: TaskState) -> None:
        self.state = state
        self.predictions: dict[Hashable, Prediction] = {}

    @cached_property
    def options(self) -> Mapping[Any, Sequence[Target]]:
        return _list_options(self.state)


_get_encoded_state = lru_cache(maxsize=20_000)(_EncodedState)


def _list_options(state: TaskState) -> Mapping[Any, Sequence[Target]]:
    options: dict[Any, Sequence[Target]] = {}
    for kind, cells in Navigator(state).find_reachable_objects().items():
        positions = state.game.get_positions(cells)
        options.update(
            {"wall": positions} if kind.category == "wall" else {cell: [cell] for cell in positions}
        )
    return options
