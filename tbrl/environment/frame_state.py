"""Frames of an environment that has no VGDL description, in the forms that renderers and replays take."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from tbrl.engine import Outcome
from tbrl.environment.observation import Observation
from tbrl.environment.observation_encoder import normalize_observation
from tbrl.errors import InputError, SourceLocation
from tbrl.language import EDGE, TIME, Dialect, Kind, Params, Theory, limits

_VGDL_NAME = re.compile(r"[^\s>=,#]+")
_MAX_COORDINATE = 100 * limits.MAX_LEVEL_SIDE


def normalize_frame(observation: Observation) -> Observation:
    """As `normalize_observation`, but also raise InputError if the frame is too large to draw."""
    frame = normalize_observation(observation)
    if (side := max(frame.width, frame.height)) > limits.MAX_LEVEL_SIDE:
        raise InputError(f"a side has {side:,} cells, and the limit is {limits.MAX_LEVEL_SIDE:,}")
    for kind, positions in frame.sprites.items():
        if any(abs(x) > _MAX_COORDINATE or abs(y) > _MAX_COORDINATE for x, y in positions):
            raise InputError(f"sprites[{kind!r}] has a coordinate beyond ±{_MAX_COORDINATE:,}")
    return frame


@dataclass(frozen=True)
class FrameState:
    """A `SimulatorState` that holds the agent's observation after `step_index` actions."""

    observation: Observation
    score: float
    """The sum of the environment's rewards."""
    step_index: int = 0

    @property
    def outcome(self) -> Outcome:
        return {"win": "win", "loss": "loss"}.get(self.observation.outcome or "")  # type: ignore[return-value]

    def sprites(self) -> Mapping[str, list[list[float]]]:
        return self.observation.sprites

    def resources(self) -> dict[str, int]:
        return dict(self.observation.resources)

    def get_orientation(self) -> tuple[int, int]:
        return self.observation.orientation


class SpriteSetBuilder:
    """Declares each kind that a frame has shown, with its colour. `theory` has no statements."""

    def __init__(self, dialect: Dialect, name: str) -> None:
        self.theory = Theory(dialect, source=SourceLocation(name))
        self._kinds: dict[str, Kind] = {}

    def add_kinds(self, observation: Observation) -> None:
        """Raise InputError if a new kind's name or colour cannot be written in VGDL."""
        names = [name for name in (*observation.sprites, *observation.resources) if name not in self._kinds]
        for name in names:
            colour = observation.colours.get(name)
            for text in filter(lambda text: text is not None, (name, colour)):
                if not _VGDL_NAME.fullmatch(str(text)) or not str(text).isprintable() or text in (EDGE, TIME):
                    raise InputError(
                        f"{text!r} is not a VGDL name, which has no space, '>', '=', ',' or '#', "
                        f"and is not {EDGE} or {TIME}"
                    )
            sprite_class = "MovingAvatar" if name == observation.avatar else "Passive"
            self._kinds[name] = Kind(name, sprite_class, Params({"color": colour} if colour else {}))
        if names:
            self.theory = Theory(self.theory.dialect, tuple(self._kinds.values()), source=self.theory.source)
