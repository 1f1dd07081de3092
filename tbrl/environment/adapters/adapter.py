"""The adapter protocol, as a base class."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from tbrl.environment.observation import Observation
from tbrl.language import Dialect


class Adapter(ABC):
    """Translates the observations and actions of the Gymnasium environment `env`, and never steps it."""

    dialect: Dialect = "paper"
    """The agent's dialect, unless `solve` is given another."""

    def __init__(self, env: Any) -> None:
        self.env = env

    @abstractmethod
    def translate_observation(self, observation: Any) -> Observation:
        """Return the frame for `observation`, the environment's latest. Its `outcome` is ignored."""

    @abstractmethod
    def translate_action(self, action: str) -> Iterable[Any]:
        """Return the environment's actions for the agent's: up, down, left, right, use or wait.

        Each is executed before the next is requested, so a generator can read `env` between them.
        """

    def translate_outcome(self, reward: float, info: Mapping[str, Any]) -> Literal["win", "loss"]:
        """Return the outcome of an episode that terminated in a step with `reward` and `info`."""
        return "win" if reward > 0 else "loss"
