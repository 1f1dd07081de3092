"""The adapter for Gymnasium's FrozenLake."""

from collections.abc import Mapping
from typing import Any, Literal

from tbrl.environment.adapters.adapter import Adapter
from tbrl.environment.observation import Observation
from tbrl.errors import InputWarning
from tbrl.language.diagnostics import emit_warnings

_ACTIONS = ("left", "down", "right", "up")
_KINDS = frozendict({b"S": "start", b"H": "hole", b"G": "goal"})
_COLOURS = frozendict(agent="green", start="brown", hole="blue", goal="gold")


class FrozenLakeAdapter(Adapter):
    """Each tile of the map is a sprite, except plain ice. `use` and `wait` take no step."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        transitions = (each for row in env.unwrapped.P.values() for cell in row.values() for each in cell)
        if any(0 < probability < 1 for probability, *_ in transitions):
            emit_warnings([InputWarning("no VGDL theory explains slipping: set is_slippery=False")])

    def translate_observation(self, observation: int) -> Observation:
        rows = self.env.unwrapped.desc.tolist()
        width, height = len(rows[0]), len(rows)
        sprites: dict[str, list[list[float]]] = {"agent": [[observation % width, observation // width]]}
        for y, row in enumerate(rows):
            for x, tile in enumerate(row):
                if tile in _KINDS:
                    sprites.setdefault(_KINDS[tile], []).append([x, y])
        return Observation(width, height, sprites, "agent", colours=_COLOURS)

    def translate_action(self, action: str) -> list[int]:
        return [_ACTIONS.index(action)] if action in _ACTIONS else []

    def translate_outcome(self, reward: float, info: Mapping[str, Any]) -> Literal["win", "loss"]:
        """The goal's reward is the highest of `reward_schedule`, in which a hole's may be positive too."""
        return "win" if reward >= self.env.unwrapped.reward_range[1] else "loss"
