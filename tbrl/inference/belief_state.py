"""The part of the evidence that planners read, and count-based views of terminations."""

from typing import NamedTuple

from tbrl.engine import Rules, State
from tbrl.inference.learning_table import get_parameters_with_role
from tbrl.inference.sprite_tracker import SpriteTracker
from tbrl.language import (
    Dialect,
    Level,
    ResolvedKind,
    Termination,
    Theory,
    get_hierarchy,
    get_named_kinds,
    get_vocabulary_entry,
    resolve_settings,
)
from tbrl.prior import EvidenceSummary


class RemovalTermination(NamedTuple):
    """A termination that is satisfied when at most `limit` sprites of `kinds` remain."""

    kinds: frozenset[str]
    limit: int
    is_win: bool


class CountTermination(NamedTuple):
    """A termination that compares the sprite count of `kinds` with `limit`."""

    kinds: frozenset[str]
    limit: int
    is_win: bool
    bound: str
    """`at_most`, `exactly` or `at_least`."""

    @property
    def is_removal(self) -> bool:
        return self.bound == "at_most" or (self.bound, self.limit) == ("exactly", 0)

    def is_satisfied(self, count: int) -> bool:
        return count == self.limit or self.bound == ("at_most" if count < self.limit else "at_least")


def get_count_termination(termination: Termination, theory: Theory) -> CountTermination | None:
    entry, settings = (
        get_vocabulary_entry(termination, theory.dialect),
        resolve_settings(termination, theory.dialect),
    )
    property_name, *arguments = entry.get_properties(settings)[-1] if entry else ("",)
    if property_name != "counts":
        return None
    kinds = get_hierarchy(theory)
    leaves = frozenset(
        leaf for name in get_named_kinds(termination, theory.dialect) for leaf in kinds.get_leaves(name)
    )
    return CountTermination(leaves, int(str(settings["limit"])), bool(settings["win"]), arguments[0])


def get_count_terminations(theory: Theory) -> list[CountTermination]:
    return [
        counter
        for termination in theory.terminations
        if (counter := get_count_termination(termination, theory))
    ]


def get_removal_terminations(theory: Theory) -> list[RemovalTermination]:
    return [
        RemovalTermination(*counter[:3]) for counter in get_count_terminations(theory) if counter.is_removal
    ]


def get_dynamic_kinds(theory: Theory) -> frozenset[str]:
    """Return the kinds that move, spawn or expire without a collision."""
    return frozenset(
        name
        for name, kind in get_hierarchy(theory).items()
        if not kind.is_avatar and (("moves", "itself") in kind.properties or can_expire(kind))
    )


def can_expire(kind: ResolvedKind) -> bool:
    return ("expires",) in kind.properties or not kind.settings.keys().isdisjoint(
        get_parameters_with_role("lifetime")
    )


def is_timeout(termination: Termination, dialect: Dialect) -> bool:
    entry = get_vocabulary_entry(termination, dialect)
    return entry is not None and ("times",) in entry.properties


class BeliefState(EvidenceSummary):
    """An evidence summary, with the current state estimate under the observed rules."""

    state: State
    tracker: SpriteTracker
    level: Level
    """The level that `state` belongs to."""
    rules: Rules
    """The observed theory, loaded in the engine."""

    def __init__(self, dialect: Dialect) -> None:
        super().__init__(Theory(dialect))
        self.version = 0
        """Incremented for each new rule, termination, kind or collision."""
        self.prediction_error_count = 0
        """Incremented whenever an observation differs from the prediction of the observed rules."""
        self.has_dynamic_kinds = False
        """Whether some kind moves, spawns or expires without a collision."""
        self.out_of_bounds_kinds: set[str] = set()
        """The kinds that have been outside the level's bounds."""
        self.win_count = 0
        self.untested_actions: tuple[str, ...] = ()
        """The actions whose result is uncertain because the avatar's class is."""
        self.closed_world_kinds: set[str] = set()
        """The kinds among which the initial theory is assumed to list every rule."""
        self.presumed_pairs: set[frozenset[str]] = set()
        """The pairs of kinds for which the initial theory has a rule that is still presumed."""

    @property
    def removal_terminations(self) -> list[RemovalTermination]:
        return get_removal_terminations(self.seen)

    @property
    def count_terminations(self) -> list[CountTermination]:
        return get_count_terminations(self.seen)

    @property
    def has_count_win(self) -> bool:
        return any(counter.is_win for counter in self.count_terminations)

    @property
    def has_timeout_win(self) -> bool:
        seen = self.seen
        return any(
            is_timeout(termination, seen.dialect) and resolve_settings(termination, seen.dialect)["win"]
            for termination in seen.terminations
        )

    def relax_initial_theory(self) -> bool:
        """Stop assuming that the initial theory lists every rule. Return whether that was assumed."""
        return False

    def get_min_nonwinning_count(self, kind: str) -> float:
        """Return the lowest count of `kind` that did not win, or infinity if there is none."""
        return self.min_counts.get((kind, True), float("inf"))

    def has_collided(self, kind: str, other_kind: str) -> bool:
        pair = frozenset((kind, other_kind))
        return (
            (kind, other_kind) in self.inventories
            or pair <= self.closed_world_kinds
            or pair in self.presumed_pairs
        )
