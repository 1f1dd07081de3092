"""The evidence: what has been observed, stored and summarised. Nothing here is inferred."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import product
from typing import NamedTuple

from tbrl.engine import Collision
from tbrl.inference.scene import Assumption, Scene
from tbrl.language import Rule, Termination
from tbrl.prior import Inventory

MAX_SCENES_PER_SIGNATURE = 4
MAX_SCENES_PER_KIND_SET = 32
"""Beyond this many scenes with the same kinds, only a surprising one is stored."""


class TerminalStep(NamedTuple):
    """The last step of an episode. The avatar's kinds are counted together."""

    is_win: bool
    counts: Mapping[str, int]
    previous_counts: Mapping[str, int]
    tick_count: int


class Evidence:
    def __init__(self) -> None:
        self.scene_counts: dict[Scene, int] = {}
        """Each stored scene, with the number of observed scenes that it stands for."""
        self._scenes_by_signature: dict[object, list[Scene]] = defaultdict(list)
        self._kind_set_counts: Counter[frozenset[str]] = Counter()
        self.crossing_counts: Counter[frozenset[str]] = Counter()
        """For a pair of kinds, the overlaps with no effect that were not worth a scene."""
        self.passable: dict[str, set[str]] = defaultdict(set)
        """For each kind, the kinds that it has moved over."""
        self.remote_removal_ticks: dict[str, list[int]] = defaultdict(list)
        """For each kind, the ticks at which sprites were removed far from any collision."""
        self.blocked_pushes: dict[tuple[str, str], bool] = {}
        """For an avatar kind and a kind that blocked it, whether something always stood behind that."""
        self.inventories: dict[tuple[str, str], set[Inventory]] = {}
        self.obstacles: set[str] = set()
        self.min_counts: dict[tuple[str, bool], int] = {}
        """These three are as in `EvidenceSummary`."""
        self.revealed_rules: dict[Rule, None] = {}
        """What the observation mode showed of each rule that fired, with its default parameters."""
        self.revealed_terminations: dict[Termination, None] = {}
        self.terminal_steps: list[TerminalStep] = []
        self.nonterminal_kind_sets: dict[frozenset[str], None] = {}
        """The sets of kinds that were present in non-terminal states."""
        self.count_ranges: dict[str, tuple[int, int]] = {}
        """The minimum and maximum count of each kind in those states, on levels that had it."""
        self.max_ticks = 0
        """The most ticks that an episode has lasted without terminating."""

    def get_change_period(self, kind: str) -> int:
        """Return the common divisor of the last ticks of remote removals, or 0 before the second."""
        ticks = self.remote_removal_ticks.get(kind, [])[-3:]
        return math.gcd(*ticks) if len(ticks) > 1 else 0

    def get_max_count(self, kind: str) -> int:
        return self.count_ranges.get(kind, (0, 0))[1]

    def add_scene(
        self, scene: Scene, get_errors: Callable[[Scene], object], is_surprising: bool
    ) -> tuple[Scene, bool]:
        """Store `scene`, or count a peer with its signature and errors. Return which, and if it is new."""
        peers = self._scenes_by_signature[scene.signature]
        for peer in peers:
            if get_errors(peer) == get_errors(scene) and (peer.score is not None or scene.score is None):
                self.scene_counts[peer] += 1
                return peer, False
        is_full = self._kind_set_counts[scene.kinds] >= MAX_SCENES_PER_KIND_SET and not is_surprising
        if is_full or len(peers) >= MAX_SCENES_PER_SIGNATURE:
            return scene, False
        peers.append(scene)
        self.scene_counts[scene] = 1
        self._kind_set_counts[scene.kinds] += 1
        return scene, True

    def discard_scenes(
        self, assumptions: Collection[Assumption], kinds: frozenset[str] = frozenset()
    ) -> list[Scene]:
        """Remove and return the scenes that have all of `kinds`, and rest on one of `assumptions`."""
        scenes = [
            scene
            for scene in self.scene_counts
            if kinds <= scene.kinds and not scene.assumptions.isdisjoint(assumptions)
        ]
        for scene in scenes:
            del self.scene_counts[scene]
            self._scenes_by_signature[scene.signature].remove(scene)
            self._kind_set_counts[scene.kinds] -= 1
        return scenes

    def add_collisions(self, collisions: Iterable[Collision]) -> bool:
        """Record `collisions`. Return whether a pair of kinds or an inventory is new."""
        has_news = False
        for mover, mover_inventory, other_kind, other_inventory, is_blocked in collisions:
            for pair, inventory in (
                ((mover, other_kind), mover_inventory),
                ((other_kind, mover), other_inventory),
            ):
                has_news |= inventory not in self.inventories.setdefault(pair, set())
                self.inventories[pair].add(inventory)
            if is_blocked:
                self.obstacles.add(other_kind)
        return has_news

    def forget_collisions(self, pair: frozenset[str]) -> None:
        for kind, other_kind in ((min(pair), max(pair)), (max(pair), min(pair))):
            self.inventories.pop((kind, other_kind), None)

    def add_counts(
        self,
        previous_counts: Mapping[str, int],
        counts: Mapping[str, int],
        tick_count: int,
        outcome: str | None,
    ) -> bool:
        """Record the counts around a step. Return whether that can change the possible terminations."""
        if outcome:
            self.terminal_steps.append(TerminalStep(outcome == "win", counts, previous_counts, tick_count))
            return True
        previous_summary = len(self.nonterminal_kind_sets), dict(self.count_ranges), self.max_ticks
        self.nonterminal_kind_sets[frozenset(counts)] = None
        self.max_ticks = max(tick_count, self.max_ticks)
        for kind in {*previous_counts, *counts}:
            values = previous_counts.get(kind, 0), counts.get(kind, 0), *self.count_ranges.get(kind, ())
            self.count_ranges[kind] = min(values), max(values)
        return previous_summary != (len(self.nonterminal_kind_sets), self.count_ranges, self.max_ticks)

    def add_min_counts(self, counts: Mapping[str, int], win_values: Iterable[bool]) -> None:
        """Record that no termination with one of `win_values` held at `counts`."""
        for (kind, count), is_win in product(counts.items(), win_values):
            if count < self.min_counts.get((kind, is_win), count + 1):
                self.min_counts[kind, is_win] = count
