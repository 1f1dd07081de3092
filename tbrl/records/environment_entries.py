"""The entries of a run in a Gymnasium environment, which store frames because there is no game to replay."""

from typing import Literal

from msgspec import Struct

from tbrl.environment.observation import Observation
from tbrl.language import Dialect


class FrameEntry(Struct, omit_defaults=True, frozen=True):
    """An `Observation`. `sprites` and `colours` have only the kinds that differ from the previous frame."""

    width: int
    height: int
    avatar: str | None
    sprites: dict[str, list[tuple[float, float]]] = {}
    colours: dict[str, str | None] = {}
    resources: dict[str, int] = {}
    score: float = 0.0
    outcome: Literal["win", "loss"] | None = None
    orientation: tuple[int, int] = (0, 0)


class EnvironmentStart(Struct, tag="environment", frozen=True):
    """The start of a run. `seed` is the argument of the environment's `reset`."""

    name: str
    dialect: Dialect
    seed: int
    frame: FrameEntry


def encode_frame(previous: Observation | None, frame: Observation) -> FrameEntry:
    previous_sprites, previous_colours = (previous.sprites, previous.colours) if previous else ({}, {})
    return FrameEntry(
        frame.width,
        frame.height,
        frame.avatar,
        {
            kind: [(x, y) for x, y in frame.sprites.get(kind, ())]
            for kind in {**previous_sprites, **frame.sprites}
            if frame.sprites.get(kind) != previous_sprites.get(kind)
        },
        {kind: colour for kind, colour in frame.colours.items() if previous_colours.get(kind) != colour},
        dict(frame.resources),
        frame.score,
        frame.outcome,  # type: ignore[arg-type]
        frame.orientation,
    )


def decode_frame(previous: Observation | None, entry: FrameEntry) -> Observation:
    previous_sprites, previous_colours = (previous.sprites, previous.colours) if previous else ({}, {})
    changed_sprites = {kind: [[x, y] for x, y in positions] for kind, positions in entry.sprites.items()}
    return Observation(
        entry.width,
        entry.height,
        {kind: positions for kind, positions in {**previous_sprites, **changed_sprites}.items() if positions},
        entry.avatar,
        entry.resources,
        entry.score,
        entry.outcome,
        {**previous_colours, **entry.colours},
        entry.orientation,
    )
