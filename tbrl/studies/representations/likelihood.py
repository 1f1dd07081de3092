"""log P(d_i | M, theta_i): the log-likelihood of a player's moves, by the two equations of section 5.3."""

import math
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbrl.errors import InputError
from tbrl.studies.representations.players import PlayedInstance
from tbrl.tasks.agents import TaskMove
from tbrl.tasks.navigator import Navigator, Target
from tbrl.tasks.parameters import Parameters
from tbrl.tasks.planner import compute_softmax, estimate_action_values
from tbrl.tasks.recording import replay_moves
from tbrl.tasks.representations.base import Representation

LAPSE_RATE = 0.02
"""The probability of a random move. Without it, a move on no target's route would have probability 0."""

type _Choice = tuple[Hashable, tuple[Hashable, ...]]
"""An encoded state, and its available actions."""
type _Options = Mapping[Any, Sequence[Target]]


@dataclass(frozen=True)
class LikelihoodConfig:
    """The paper uses 1 for both fields: every move is a new choice, from one sample of the values."""

    rerouting: float = 0.02
    """The probability, at each move, of choosing again before the target is reached."""
    value_samples: int = 4
    """The number of searches that the integral over V(s) averages."""

    def __post_init__(self) -> None:
        if not 0 <= self.rerouting <= 1:
            raise InputError(f"rerouting must be from 0 to 1, not {self.rerouting:g}")
        if self.value_samples < 1:
            raise InputError(f"value_samples must be at least 1, not {self.value_samples}")


class _Segment(NamedTuple):
    """The moves between two collisions. The arrays' first index is the move, and the last is the target."""

    choice: _Choice
    target_probabilities: NDArray[np.float64]
    """The probability of the target, given the action in the middle index."""
    emissions: NDArray[np.float64]
    """The probability of the move, given the target."""
    persistences: NDArray[np.float64]
    """The probability that the target is retained for the next move."""


class MoveLikelihood:
    """Scores only moves, so that all representations are compared on the same data.

    The target is a latent variable, which the forward algorithm marginalises.
    """

    def __init__(
        self, model: Representation, played: Iterable[PlayedInstance], seed: int, config: LikelihoodConfig
    ) -> None:
        self._model, self._seed, self._config = model, seed, config
        self._segments = [
            segment
            for entry in played
            for segment in self._split_segments(replay_moves(entry.instance, entry.actions))
        ]

    def __call__(self, parameters: Parameters) -> float:
        rng = Random(f"values {self._seed}")
        choices = dict.fromkeys(segment.choice for segment in self._segments)
        policies = {choice: self._estimate_policy(choice, parameters, rng) for choice in choices}
        total = 0.0
        for choice, target_probabilities, emissions, persistences in self._segments:
            retained = np.zeros(target_probabilities.shape[2])
            for resampled, emission, persistence in zip(
                policies[choice] @ target_probabilities, emissions, persistences, strict=True
            ):
                joint = (retained + (1 - retained.sum()) * resampled) * emission
                total += math.log(probability := joint.sum())
                retained = joint * persistence / probability
        return total

    def _estimate_policy(self, choice: _Choice, parameters: Parameters, rng: Random) -> NDArray[np.float64]:
        """Return P(a | s, M, theta)."""
        sample_count = self._config.value_samples if self._model.actions(choice[0]) else 1
        values = (estimate_action_values(self._model, *choice, parameters, rng) for _ in range(sample_count))
        return np.asarray(
            np.mean([compute_softmax(sample, parameters.temperature) for sample in values], axis=0)
        )

    def _split_segments(self, moves: Iterable[TaskMove]) -> Iterator[_Segment]:
        segments: list[tuple[_Choice, list[tuple[TaskMove, _Options]]]] = []
        has_collided = True
        for move in moves:
            # With no options, all moves are equally likely.
            options = self._model.options(move.before) or {None: move.before.game.actions}
            choice = self._model.encode(move.before), tuple(options)
            if has_collided or choice != segments[-1][0]:
                segments.append((choice, []))
            segments[-1][1].append((move, options))
            has_collided = move.touched not in ([], ["receiver"])
        return (self._build_segment(*segment) for segment in segments)

    def _build_segment(self, choice: _Choice, moves: Sequence[tuple[TaskMove, _Options]]) -> _Segment:
        all_targets = (target for _, options in moves for targets in options.values() for target in targets)
        columns = {target: column for column, target in enumerate(dict.fromkeys(all_targets))}
        target_probabilities = np.zeros((len(moves), len(choice[1]), len(columns)))
        matches_route, is_unfinished = [], []
        for step, (move, options) in enumerate(moves):
            for action, targets in enumerate(options.values()):
                target_probabilities[step, action, [columns[target] for target in targets]] = 1 / len(targets)
            routes = list(map(Navigator(move.before).route, columns))
            matches_route.append([route[:1] == [move.action] for route in routes])
            is_unfinished.append([len(route) > 1 for route in routes])
        emissions = (1 - LAPSE_RATE) * np.array(matches_route) + LAPSE_RATE / 4
        return _Segment(
            choice, target_probabilities, emissions, (1 - self._config.rerouting) * np.array(is_unfinished)
        )
