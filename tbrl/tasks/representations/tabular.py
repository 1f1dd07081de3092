"""Tabular models: the lookup table K[C_S(s), C_A(a)] of section 3, and its training.

The paper's Appendix A is not available. The table counts the transitions after each action, under an
exploration policy that always takes the least tried action.
"""

from abc import abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import islice
from random import Random
from statistics import fmean
from typing import Any

from tbrl.environment.grid import Cells
from tbrl.environment.task_game import ObjectKind, TaskGame, TaskState
from tbrl.environment.task_instance import Instance, Task
from tbrl.tasks.budget import ActionBudget
from tbrl.tasks.navigator import Navigator, Target
from tbrl.tasks.representations.base import Prediction, Representation, TrainingSummary


class Tabular(Representation):
    """A subclass defines `encode` and `options`."""

    batch_size = 40
    """The number of instances between two checks of the table's accuracy."""
    stable_batch_count = 3
    """Training stops after this many batches that do not improve on the best accuracy by `tolerance`."""
    tolerance = 0.005
    max_instances = 4000

    def __init__(self, task: Task) -> None:
        super().__init__(task)
        self._table: dict[Hashable, dict[Hashable, list[Prediction]]] = {}
        self._states: dict[Hashable, Hashable] = {}
        """The interned states, so that look-ups compare by identity."""

    def actions(self, encoded: Any) -> Sequence[Hashable]:
        return list(self._table.get(encoded, ()))

    def predict(self, encoded: Any, action: Any, rng: Random) -> Prediction:
        outcomes = self._table[encoded][action]
        return outcomes[int(rng.random() * len(outcomes))]

    def train(self, instances: Iterable[Instance], rng: Random) -> TrainingSummary:
        stream = islice(instances, self.max_instances)
        counts: Counter[tuple[Hashable, Hashable, Prediction]] = Counter()
        instance_count, accuracy, best_accuracy, stable_batches = 0, 0.0, -1.0, 0
        while stable_batches < self.stable_batch_count and (batch := list(islice(stream, self.batch_size))):
            instance_count += len(batch)
            accuracy = fmean(self._explore_instance(TaskGame(instance), counts, rng) for instance in batch)
            best_accuracy, stable_batches = (
                (accuracy, 0)
                if accuracy > best_accuracy + self.tolerance
                else (best_accuracy, stable_batches + 1)
            )
        return TrainingSummary(
            instance_count,
            sum(map(len, self._table.values())),
            accuracy,
            stable_batches == self.stable_batch_count,
        )

    def _explore_instance(
        self, game: TaskGame, counts: Counter[tuple[Hashable, Hashable, Prediction]], rng: Random
    ) -> float:
        """Train on one instance, and return the table's mean prior probability of its transitions.

        A transition that the table has only from this instance has probability 0.
        """
        state, budget = game.reset(), ActionBudget()
        encoded = self._intern_state(state)
        probabilities: dict[tuple[Hashable, Hashable], float] = {}
        while not state.outcome and not budget.is_exhausted and (options := self.options(state)):
            row = self._table.setdefault(encoded, {})
            action = min(options, key=lambda action: len(row.get(action, ())) + rng.random())
            target = rng.choice(options[action])
            next_state, _ = game.trace(state, *budget.consume_route(state, target))
            result = Prediction(
                None if next_state.outcome else self._intern_state(next_state), next_state.score - state.score
            )
            outcomes = row.setdefault(action, [])
            probabilities.setdefault(
                (encoded, action), counts[encoded, action, result] / max(1, len(outcomes))
            )
            outcomes.append(result)
            counts[encoded, action, result] += 1
            state, encoded = next_state, result.state
        return fmean(probabilities.values()) if probabilities else 0.0

    def _intern_state(self, state: TaskState) -> Hashable:
        encoded = self.encode(state)
        return self._states.setdefault(encoded, encoded)


class ObjectTable(Tabular):
    """A table over sets of descriptions, as in Table 1. A subclass defines `describe`.

    A state is the set of descriptions on the board, those of them that the navigator can reach, and that of
    the object in the inventory. An action is a description.
    """

    nearest = False
    """Whether an action goes to the nearest matching object, or to a random one."""

    @abstractmethod
    def describe(self, kind: ObjectKind, state: TaskState) -> Hashable:
        """Return the model's features of an object of `kind`."""

    def encode(self, state: TaskState) -> Hashable:
        return (
            frozenset([self.describe(kind, state) for kind in state.layout]),
            frozenset([self.describe(kind, state) for kind in Navigator(state).find_reachable_objects()]),
            state.held and self.describe(state.held, state),
        )

    def options(self, state: TaskState) -> Mapping[Any, Sequence[Target]]:
        navigator = Navigator(state)
        groups: dict[Hashable, Cells] = {}
        for kind, cells in navigator.find_reachable_objects().items():
            description = self.describe(kind, state)
            groups[description] = groups.get(description, 0) | cells
        return {
            description: state.game.get_positions(navigator.find_nearest(cells) if self.nearest else cells)
            for description, cells in groups.items()
        }
