"""The simulator protocol, which VGDL games (`Game`) and the 2021 tasks (`TaskGame`) both implement."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from tbrl.engine import Outcome


class SimulatorState(Protocol):
    """An immutable state, which can be stepped any number of times."""

    @property
    def score(self) -> float: ...

    @property
    def outcome(self) -> Outcome:
        """None until the episode terminates."""

    def sprites(self) -> Mapping[str, Sequence[Sequence[float]]]:
        """Return the [x, y] positions, in cells, of each kind that has a sprite."""

    def resources(self) -> dict[str, int]:
        """Return the non-zero counts of the avatar's inventory."""

    def get_orientation(self) -> tuple[int, int]:
        """Return the avatar's direction, or (0, 0) if it has none."""


class Simulator[State: SimulatorState](Protocol):
    """The dynamics of one level. The same seed and actions always give the same states."""

    @property
    def actions(self) -> Sequence[str]:
        """The actions that the avatar has."""

    def reset(self, seed: int = 0) -> State:
        """Return the initial state, with its RNG state derived from `seed`."""

    def step(self, state: State, action: str) -> State:
        """Return the successor of `state` under `action`."""
