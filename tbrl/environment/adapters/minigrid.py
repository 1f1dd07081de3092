"""The adapter for MiniGrid, on the full grid."""

from collections.abc import Iterator
from typing import Any

from tbrl.environment.adapters.adapter import Adapter
from tbrl.environment.observation import Observation

_DIRECTIONS = ("right", "down", "left", "up")
"""In the order of MiniGrid's `agent_dir`."""
_TURNS = ((), ("right",), ("right", "right"), ("left",))
"""By the number of clockwise quarter turns."""
_DOOR_STATES = (None, "closed", "locked")
"""In the order of the state in MiniGrid's encoding of a cell."""


class MiniGridAdapter(Adapter):
    """Each object is a sprite, named by its colour and type, and the carried one is the inventory.

    A door is a `doorway` and, unless it is open, a second sprite such as `locked_red_door`.
    """

    def translate_observation(self, observation: Any) -> Observation:
        env = self.env.unwrapped
        sprites: dict[str, list[list[float]]] = {"agent": [list(env.agent_pos)]}
        colours = {"agent": "red"}
        for index, cell in enumerate(env.grid.grid):
            for kind, colour in _list_kinds(cell) if cell else ():
                sprites.setdefault(kind, []).append([index % env.width, index // env.width])
                if colour:
                    colours[kind] = colour
        resources = {kind: 1 for kind, _ in _list_kinds(env.carrying)} if env.carrying else {}
        return Observation(env.width, env.height, sprites, "agent", resources, colours=colours)

    def translate_action(self, action: str) -> Iterator[int]:
        actions, action_count = self.env.unwrapped.actions, self.env.action_space.n
        for name in self._iterate_action_names(action):
            if actions[name] < action_count:
                yield int(actions[name])

    def _iterate_action_names(self, action: str) -> Iterator[str]:
        """Translate a move into turns and `forward`, and then into each interaction if it was blocked.

        The sequence depends only on whether an action had an effect, and never on the object in front.
        """
        env = self.env.unwrapped
        if action not in _DIRECTIONS:
            yield "drop" if action == "use" else "done"
            return
        yield from _TURNS[(_DIRECTIONS.index(action) - env.agent_dir) % 4]
        position = tuple(env.agent_pos)
        yield "forward"
        if tuple(env.agent_pos) != position:
            return
        front_cell = self._encode_front_cell()
        for interaction in ("pickup", "toggle"):
            yield interaction
            if self._encode_front_cell() != front_cell:
                yield "forward"
                return

    def _encode_front_cell(self) -> tuple[int, int, int] | None:
        env = self.env.unwrapped
        cell = env.grid.get(*env.front_pos)
        return cell.encode() if cell else None


def _list_kinds(cell: Any) -> list[tuple[str, str | None]]:
    """Return the kind and colour of each sprite of the object `cell`."""
    if cell.type != "door":
        return [(f"{cell.color}_{cell.type}", cell.color)]
    state = _DOOR_STATES[cell.encode()[2]]
    return [("doorway", None), *([(f"{state}_{cell.color}_door", cell.color)] if state else [])]
