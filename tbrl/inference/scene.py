"""A scene: the part of one transition that involves a few neighbouring sprites."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from tbrl.language import EDGE, TIME
from tbrl.prior import Inventory

type Path = tuple[float, float, float, float]
"""The (x, y) at which a sprite starts a tick, and the (x, y) to which its own update moves it."""
type Assumption = tuple[Literal["update", "static", "permanent", "not_spawned", "straight"], str]
"""What a scene takes for granted about a kind's class: its exact update, or that it lacks a behaviour."""


def is_move(path: Path) -> bool:
    return path[:2] != path[2:]


class Actor(NamedTuple):
    """A sprite as the collisions begin. Its update was one of `paths`, where None means that it is absent."""

    kind: str
    orientation: tuple[int, int]
    paths: tuple[Path | None, ...]
    collision_counts: tuple[tuple[str, int], ...] = ()
    """For how many earlier ticks it has collided with each kind, which gives its hidden state."""
    is_new: bool = False
    """Whether a class spawned it in this tick."""


class Sprite(NamedTuple):
    """A sprite at the end of a tick. An orientation of (0, 0) was not observed."""

    kind: str
    x: float
    y: float
    dx: float = 0
    dy: float = 0


@dataclass(frozen=True, eq=False)
class Scene:
    """The collisions of `actors` turned them into `results`. It holds no engine state and no class."""

    size: tuple[int, int]
    tick: int
    action: str
    actors: tuple[Actor, ...]
    results: tuple[Sprite, ...]
    signature: Hashable
    """Equal for scenes in which the same things happened to the same kinds."""
    is_eventful: bool = True
    """False if every sprite ended where its own update took it, with an unchanged inventory."""
    avatar: str | None = None
    inventory: Inventory = ()
    final_inventory: Inventory | None = None
    """None unless the scene has an avatar that survives."""
    score: int | None = None
    """The points that the scene earned, or None if they cannot be separated from those of other scenes."""
    assumptions: frozenset[Assumption] = frozenset()
    is_crowded: bool = False
    """Whether it has so many moving sprites that their identities may have been confused."""
    replays: dict[Hashable, object] = field(default_factory=dict, init=False, repr=False)
    """A cache for `SceneReplayer`."""

    @cached_property
    def kinds(self) -> frozenset[str]:
        return frozenset(actor.kind for actor in self.actors) | {sprite.kind for sprite in self.results}

    @cached_property
    def agents(self) -> frozenset[str]:
        """The agents of the rules that can fire: its kinds, the clock, and the edge if a sprite is at it."""
        width, height = self.size
        points = (path[2:] for actor in self.actors for path in actor.paths if path)
        is_at_edge = not all(0 < x < width - 1 and 0 < y < height - 1 for x, y in points)
        return self.kinds | {TIME, *[EDGE] * is_at_edge}

    @cached_property
    def past_pairs(self) -> frozenset[tuple[str, str]]:
        """Each actor's kind, with each kind that it has collided with before."""
        return frozenset((actor.kind, kind) for actor in self.actors for kind, _ in actor.collision_counts)

    @cached_property
    def replay_cost(self) -> int:
        """The number of sprites that one replay simulates, over all choices of paths."""
        return len(self.actors) * math.prod(len(actor.paths) for actor in self.actors)
