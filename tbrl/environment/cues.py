"""The cues of `cue/2`: what frames show about each kind, in coarse classes that rarely change."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import median_low

from tbrl.environment.observation import Observation
from tbrl.language import Cues, Level

_MIN_COUNTS = {"many": 20, "several": 5, "few": 2, "lone": 1}
CUES = (*reversed(_MIN_COUNTS), "border", "clustered", "under", "covers", "appeared", "moved", "approaches")

_MAX_STEP_DISTANCE = 1.5
"""In cells. A sprite that reappears farther away has moved, but in no direction."""
_APPROACH_LOG_ODDS, _RETREAT_LOG_ODDS = math.log(0.9 / 0.5), math.log(0.1 / 0.5)
"""The evidence of one step that a kind approaches the avatar on 90% of its steps, rather than on half."""
_APPROACH_THRESHOLD = 5.5 * _APPROACH_LOG_ODDS
"""`approaches` starts at this evidence, which six steps give, and ends at 0."""

type _Cell = tuple[int, int]
type _Position = tuple[float, ...]


class CueTracker:
    """Accumulates the frames of one game. It needs no sprite identities, so all modes give the same cues."""

    def __init__(self) -> None:
        self._levels: set[Level] = set()
        self._initial_counts: dict[str, list[int]] = defaultdict(list)
        """A kind's count in each distinct level that has it."""
        self._layout_counts: Counter[tuple[str, str]] = Counter()
        """The number of those levels in which a kind has a layout cue."""
        self._kinds: set[str] = set()
        self._avatars: set[str | None] = set()
        self._moved_kinds: set[str] = set()
        self._approaching_kinds: set[str] = set()
        self._approach_evidence: dict[str, float] = defaultdict(float)

    def start_episode(self, observation: Observation) -> None:
        self._observation = observation
        self._kinds.update(observation.sprites)
        self._avatars.add(observation.avatar)
        if (level := observation.to_level()) not in self._levels:
            self._levels.add(level)
            for kind, positions in observation.sprites.items():
                self._initial_counts[kind].append(len(positions))
            self._layout_counts.update(_generate_layout_cues(level))

    def observe_frame(self, observation: Observation) -> None:
        previous, self._observation = self._observation, observation
        self._kinds.update(observation.sprites)
        self._avatars.add(observation.avatar)
        avatar_positions = [
            position
            for frame in (previous, observation)
            for position in frame.sprites.get(frame.avatar or "", ())
        ]
        for kind, positions in observation.sprites.items():
            if kind not in self._avatars and positions != (before := previous.sprites.get(kind, positions)):
                self._observe_motion(kind, before, positions, avatar_positions)

    def get_cues(self) -> Cues:
        cues = {(kind, "appeared") for kind in self._kinds.difference(self._initial_counts)}
        for kind, counts in self._initial_counts.items():
            cues.add((kind, next(cue for cue, count in _MIN_COUNTS.items() if median_low(counts) >= count)))
        cues.update(
            (kind, cue)
            for (kind, cue), level_count in self._layout_counts.items()
            if 2 * level_count >= len(self._initial_counts[kind])
        )
        cues.update((kind, "moved") for kind in self._moved_kinds)
        cues.update((kind, "approaches") for kind in self._approaching_kinds)
        return frozenset((kind, cue) for kind, cue in cues if kind not in self._avatars)

    def _observe_motion(
        self,
        kind: str,
        before: Sequence[Sequence[float]],
        after: Sequence[Sequence[float]],
        avatar_positions: Sequence[Sequence[float]],
    ) -> None:
        """`avatar_positions` has the avatar's position in the previous frame, and in this one if it lives."""
        old_positions, new_positions = Counter(map(tuple, before)), Counter(map(tuple, after))
        origins, destinations = list(old_positions - new_positions), list(new_positions - old_positions)
        avatar_has_moved = len(avatar_positions) == 2 and avatar_positions[0] != avatar_positions[1]
        if avatar_has_moved:  # The avatar may have pushed the sprites that it now overlaps.
            origins = [origin for origin in origins if math.dist(origin, avatar_positions[1]) >= 1]
        if not origins or not destinations:
            return
        self._moved_kinds.add(kind)
        for origin, destination in _match_steps(origins, destinations) if avatar_positions else ():
            if math.dist(origin, avatar_positions[0]) < 1:
                continue  # A sprite that overlaps the avatar can only move away.
            # A sprite may have aimed at the avatar's position before or after the avatar's own move.
            is_approach = any(
                _compute_distance(destination, target) < _compute_distance(origin, target)
                for target in avatar_positions
            )
            self._approach_evidence[kind] += _APPROACH_LOG_ODDS if is_approach else _RETREAT_LOG_ODDS
        if self._approach_evidence[kind] >= _APPROACH_THRESHOLD:
            self._approaching_kinds.add(kind)
        elif self._approach_evidence[kind] <= 0:
            self._approaching_kinds.discard(kind)


def _generate_layout_cues(level: Level) -> Iterator[tuple[str, str]]:
    cells_by_kind: dict[str, set[_Cell]] = defaultdict(set)
    for kind, x, y, _ in level.placements:
        cells_by_kind[kind].add((x, y))
    interior_size = max(0, level.width - 2) * max(0, level.height - 2)
    border_size = level.width * level.height - interior_size
    for kind, cells in cells_by_kind.items():
        interior_count = sum(0 < x < level.width - 1 and 0 < y < level.height - 1 for x, y in cells)
        adjacent_count = sum(
            not cells.isdisjoint(((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1))) for x, y in cells
        )
        if _lies_under_others(cells, cells_by_kind):
            yield kind, "under"
        elif 2 * (len(cells) - interior_count) >= border_size:
            yield kind, "border"
        if 2 * adjacent_count > len(cells):
            yield kind, "clustered"
        if 2 * interior_count >= interior_size > 0:
            yield kind, "covers"


def _lies_under_others(cells: set[_Cell], cells_by_kind: Mapping[str, set[_Cell]]) -> bool:
    """A frame has no depth order, so of two kinds in one cell, the one with more cells is the lower."""
    return any(len(other) < len(cells) and not other.isdisjoint(cells) for other in cells_by_kind.values())


def _match_steps(
    origins: Sequence[_Position], destinations: Sequence[_Position]
) -> Iterator[tuple[_Position, _Position]]:
    """Yield each destination with the nearest origin, if that is within one step."""
    origins_by_cell: dict[_Cell, list[_Position]] = defaultdict(list)
    for origin in origins:
        origins_by_cell[round(origin[0]), round(origin[1])].append(origin)
    for destination in destinations:
        x, y = round(destination[0]), round(destination[1])
        neighbours = (
            (math.dist(origin, destination), origin)
            for dx in (-1, 0, 1)
            for dy in (-1, 0, 1)
            for origin in origins_by_cell.get((x + dx, y + dy), ())
        )
        distance, nearest = min(neighbours, default=(math.inf, destination))
        if distance <= _MAX_STEP_DISTANCE:
            yield nearest, destination


def _compute_distance(position: Sequence[float], other: Sequence[float]) -> float:
    return abs(position[0] - other[0]) + abs(position[1] - other[1])
