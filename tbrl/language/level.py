"""A level: the size of the grid and the initial sprites."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tbrl.errors import InputWarning


class Placement(NamedTuple):
    """An initial sprite: its kind, its position in cells from the top left, and its inventory."""

    kind: str
    x: int
    y: int
    inventory: tuple[tuple[str, int], ...] = ()


@dataclass(frozen=True)
class Level:
    """The grid size and the initial sprites. `placements` is in creation order."""

    width: int
    height: int
    placements: tuple[Placement, ...]
    name: str = field(default="", compare=False)
    warnings: tuple[InputWarning, ...] = field(default=(), compare=False, repr=False)
