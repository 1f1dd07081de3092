"""The observation: all the information that the agent receives about a game."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import NamedTuple

from tbrl.language import Kind, Level, Placement, Rule, Termination, Theory

PLAYER = "player"
"""The parent of every kind that the avatar has been. Terminations count those kinds together."""
UNION_SEPARATOR = "_or_"
"""Joins the names of several kinds into that of a parent which the game does not name."""


@dataclass(frozen=True)
class Observation:
    """One frame. The fields after `orientation` are what the modes `rules` and `events` also reveal."""

    width: int
    height: int
    sprites: Mapping[str, list[list[float]]]
    """The [x, y] of each sprite, by kind, in cells from the top left."""
    avatar: str | None
    resources: Mapping[str, int] = field(default_factory=dict)
    score: float = 0
    outcome: str | None = None
    colours: Mapping[str, str | None] = field(default_factory=dict)
    orientation: tuple[int, int] = (0, 0)
    """The direction in which the avatar faces, or (0, 0) if that does not show."""
    _: KW_ONLY
    is_anonymous: bool = False
    """Whether the kinds are opaque ids, `colours` has all so far, and `avatar` is None once it has died."""
    fired: tuple[Rule, ...] = ()
    """Each rule that fired, instantiated with the leaf kinds of the two sprites."""
    terminations: tuple[Termination, ...] = ()
    """The terminations that ended the episode."""
    groups: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The leaf kinds of each name in `terminations` that has several."""
    sprite_ids: Mapping[str, list[int]] = field(default_factory=dict)
    """A persistent id for each of `sprites`, in the dialects that have dynamic kinds."""
    given_classes: Mapping[str, Kind] = field(default_factory=dict)
    """The classes that need no inference: of the avatar, its projectile, and resources that changed."""

    def has_overlap(self, kind: str, other_kind: str) -> bool:
        positions, other_positions = self.sprites.get(kind, ()), self.sprites.get(other_kind, ())
        return any(
            abs(x - u) < 0.999 and abs(y - v) < 0.999 and (kind != other_kind or i != j)
            for i, (x, y) in enumerate(positions)
            for j, (u, v) in enumerate(other_positions)
        )

    def to_level(self) -> Level:
        """Return the observation as a level, with each sprite in its nearest cell."""
        inventory = tuple(sorted(self.resources.items()))
        placements = (
            Placement(kind, round(x), round(y), inventory if kind == self.avatar else ())
            for kind, positions in sorted(self.sprites.items())
            for x, y in positions
        )
        in_bounds_placements = (
            placement
            for placement in placements
            if 0 <= placement.x < self.width and 0 <= placement.y < self.height
        )
        return Level(self.width, self.height, tuple(in_bounds_placements))


class InitialTheory(NamedTuple):
    """A theory that the agent starts from. It declares only leaves, in their order of update."""

    theory: Theory
    colours: Mapping[str, str | None]
    groups: Mapping[str, tuple[str, ...]]
    """The leaf kinds of each parent that a termination or a parameter names."""
    has_classes: bool
    """False if the classes and options of `theory` are only defaults."""
