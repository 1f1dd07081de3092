"""The goals of a search. A win satisfies each of them."""

from dataclasses import dataclass

from tbrl.planning.model.board import SpriteGroup


@dataclass(frozen=True)
class Win:
    """The goal of any winning termination of the theory."""


@dataclass(frozen=True)
class DecreaseCount:
    """The goal of at most `limit` sprites of `kinds`."""

    kinds: frozenset[str]
    limit: int

    def compute_gap(self, count: int) -> int:
        """Return the number of sprites that must still be removed when there are `count`."""
        return max(0, count - self.limit)


@dataclass(frozen=True)
class IncreaseCount:
    """The goal of at least `limit` sprites of `kinds`."""

    kinds: frozenset[str]
    limit: int

    def compute_gap(self, count: int) -> int:
        """Return the number of sprites that must still be created when there are `count`."""
        return max(0, self.limit - count)


@dataclass(frozen=True)
class CauseCollision:
    """The goal of a last action that causes the collision of one of `pairs`, in either order.

    A kind matches any inventory, and a `SpriteGroup` only its own. `EDGE` is the boundary of the level.
    """

    pairs: frozenset[tuple[str | SpriteGroup, str | SpriteGroup]]

    def matches_collision(self, first: SpriteGroup, second: SpriteGroup) -> bool:
        return any(
            (one, other) in self.pairs or (other, one) in self.pairs
            for one in (first, first.kind)
            for other in (second, second.kind)
        )


@dataclass(frozen=True)
class EnableCollision(CauseCollision):
    """As `CauseCollision`, but the plan stops before its last option, which the caller selects."""


type CountGoal = DecreaseCount | IncreaseCount
type Goal = Win | CountGoal | CauseCollision
