"""Track each sprite's pose across observations."""

import math
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from tbrl.engine import Pose
from tbrl.environment.observation import Observation
from tbrl.inference.scene import Sprite
from tbrl.inference.sprite_matching import TOLERANCE, match_sprites

type Position = Sequence[float] | Pose
type SpriteKey = tuple[str, int]
"""A sprite's kind and id."""

MAX_STEP = 2.0
"""A longer displacement, in cells, is a jump: only a rule causes one."""


class SpriteChange(NamedTuple):
    """A sprite's pose before and after a tick. One is None if it was created or removed in that tick."""

    kind: str
    sprite_id: int
    before: Pose | None
    after: Pose | None

    @property
    def key(self) -> SpriteKey:
        return self.kind, self.sprite_id

    @property
    def pose(self) -> Pose:
        """The first pose that the sprite has."""
        pose = self.before or self.after
        assert pose is not None
        return pose

    @property
    def displacement(self) -> tuple[float, float]:
        before, after = self.before, self.after
        return (after.x - before.x, after.y - before.y) if before and after else (0, 0)

    @property
    def is_step(self) -> bool:
        """Whether the sprite moved along one axis, by at most `MAX_STEP`."""
        dx, dy = self.displacement
        return bool(dx) != bool(dy) and abs(dx + dy) <= MAX_STEP


class SpriteTracker:
    """Follows sprites by their ids if the observations have any, and otherwise by their positions."""

    def __init__(self, observation: Observation) -> None:
        self.observation = observation
        self.tick = 0
        """The index of the next tick."""
        self.poses: dict[str, dict[int, Pose]] = {}
        self.collision_counts: dict[SpriteKey, Counter[str]] = defaultdict(Counter)
        """For how many ticks each sprite has collided with each kind."""
        self._new_ids = count()
        self._keys_by_cell: dict[tuple[int, int], dict[SpriteKey, None]] = defaultdict(dict)
        for kind, positions in observation.sprites.items():
            sprite_ids = observation.sprite_ids.get(kind) or [next(self._new_ids) for _ in positions]
            orientation = observation.orientation if kind == observation.avatar else (0, 0)
            for sprite_id, (x, y) in zip(sprite_ids, positions, strict=True):
                self.set_pose((kind, sprite_id), Pose(x, y, *orientation))

    def update_tracks(
        self, observation: Observation, speeds: Mapping[str, float], children: Mapping[str, Container[str]]
    ) -> list[SpriteChange]:
        """Return the sprites that changed. `speeds` has the kinds that are known to move by themselves.

        `children` has the kinds that each spawner is known to create.
        """
        previous, changes = self.observation, list[SpriteChange]()
        for kind in {**previous.sprites, **observation.sprites}:
            positions, sprite_ids = observation.sprites.get(kind, []), observation.sprite_ids.get(kind)
            parents = (parent for parent, kinds in children.items() if kind in kinds)
            spawners = [position for parent in parents for position in previous.sprites.get(parent, ())]
            # A steady stream from a spawner gives identical frames.
            spawn_indices = _find_spawn_indices(positions, spawners) if sprite_ids is None else set()
            may_flow = kind in speeds and spawn_indices
            if (
                positions == previous.sprites.get(kind)
                and sprite_ids == previous.sprite_ids.get(kind)
                and not may_flow
            ):
                continue
            if sprite_ids is None:
                if kind in children and kind not in speeds and kind != observation.avatar:
                    # A static spawner can expire just as a rule turns its neighbour into another.
                    spawn_indices |= _find_replacement_indices(positions, previous, observation)
                sprite_ids = self._assign_ids(kind, positions, speeds.get(kind), spawners, spawn_indices)
            changes += self._update_kind(kind, dict(zip(sprite_ids, positions, strict=True)))
        self.observation, self.tick = observation, self.tick + 1
        self._update_avatar(previous.avatar, changes)
        return changes

    def get_pose(self, key: SpriteKey) -> Pose:
        return self.poses[key[0]][key[1]]

    def set_pose(self, key: SpriteKey, pose: Pose | None) -> None:
        """Add, move or, if `pose` is None, remove a sprite."""
        poses = self.poses.setdefault(key[0], {})
        if previous_pose := poses.get(key[1]):
            for cell in list_covered_cells(*previous_pose[:2]):
                del self._keys_by_cell[cell][key]
        if pose is None:
            del poses[key[1]]
            return
        poses[key[1]] = pose
        for cell in list_covered_cells(pose.x, pose.y):
            self._keys_by_cell[cell][key] = None

    def set_orientations(self, sprites: Iterable[Sprite]) -> None:
        """Give the tracked sprite at the position of each of `sprites` its orientation, if it has one."""
        for kind, x, y, dx, dy in sprites:
            for key in self.find_overlapping(x, y) if bool(dx) != bool(dy) else ():
                if key[0] == kind and abs((pose := self.get_pose(key)).x - x) + abs(pose.y - y) < 0.1:
                    self.poses[kind][key[1]] = pose._replace(dx=round(dx), dy=round(dy))

    def find_overlapping(self, x: float, y: float) -> list[SpriteKey]:
        """Return the sprites that now overlap a sprite at (x, y)."""
        cells = list_covered_cells(x, y)
        if len(cells) == 1:
            return list(self._keys_by_cell.get(cells[0], ()))
        keys = dict.fromkeys(key for cell in cells for key in self._keys_by_cell.get(cell, ()))
        return [key for key in keys if is_overlapping(self.get_pose(key), (x, y))]

    def is_out_of_bounds(self, x: float, y: float) -> bool:
        width, height = self.observation.width, self.observation.height
        return not (-TOLERANCE < x < width - 1 + TOLERANCE and -TOLERANCE < y < height - 1 + TOLERANCE)

    def _assign_ids(
        self,
        kind: str,
        positions: list[list[float]],
        speed: float | None,
        spawners: Sequence[list[float]],
        spawn_indices: Container[int],
    ) -> list[int]:
        """Match by distance. A mobile sprite that is left over has jumped, unless it is at a spawner."""
        poses = self.poses.get(kind, {})
        new_ids = {
            sprite_id
            for sprite_id, pose in poses.items()
            if pose.last_move_tick is None
            and pose.creation_tick >= max(0, self.tick - 2)
            and any(is_overlapping(pose, spawner) for spawner in spawners)
        }
        matches = match_sprites(poses, positions, speed, new_ids, spawn_indices)
        unmatched_ids = sorted(poses.keys() - matches.values())
        unmatched_indices = [index for index in range(len(positions)) if index not in matches]
        is_mobile = speed is not None or kind == self.observation.avatar
        max_jump = math.inf if len(unmatched_ids) == len(unmatched_indices) else MAX_STEP + 1
        for index in unmatched_indices:
            position = positions[index]
            distances = {each: _compute_distance(poses[each], position) for each in unmatched_ids}
            may_jump = is_mobile and all(_compute_distance(each, position) > 1.01 for each in spawners)
            candidates = [
                each
                for each, distance in distances.items()
                if self._has_wrapped(poses[each], position) or (may_jump and distance <= max_jump)
            ]
            matches[index] = min(candidates, key=distances.__getitem__) if candidates else next(self._new_ids)
            unmatched_ids = [each for each in unmatched_ids if each != matches[index]]
        return [matches[index] for index in range(len(positions))]

    def _has_wrapped(self, pose: Pose, position: Position) -> bool:
        dx, dy = abs(position[0] - pose.x), abs(position[1] - pose.y)
        return (not dy and dx > self.observation.width - 2) or (not dx and dy > self.observation.height - 2)

    def _update_kind(self, kind: str, positions: Mapping[int, Sequence[float]]) -> Iterator[SpriteChange]:
        poses = self.poses.get(kind, {})
        changes = [
            SpriteChange(kind, sprite_id, poses[sprite_id], None) for sprite_id in poses.keys() - positions
        ]
        for sprite_id, (x, y) in positions.items():
            if (pose := poses.get(sprite_id)) is None:
                changes.append(SpriteChange(kind, sprite_id, None, Pose(x, y, creation_tick=self.tick)))
            elif x != pose.x or y != pose.y:
                moved_pose = pose._replace(x=x, y=y, last_move_tick=self.tick)
                change = SpriteChange(kind, sprite_id, pose, moved_pose)
                if change.is_step:
                    dx, dy = get_direction(*change.displacement)
                    change = change._replace(after=moved_pose._replace(dx=dx, dy=dy))
                changes.append(change)
        for change in sorted(changes, key=lambda change: change.sprite_id):
            self.set_pose(change.key, change.after)
            yield change

    def _update_avatar(self, previous_kind: str | None, changes: list[SpriteChange]) -> None:
        """Give the avatar its observed orientation and, if its kind changed, its predecessor's history."""
        kind, (dx, dy) = self.observation.avatar, self.observation.orientation
        for sprite_id, pose in self.poses[kind].items() if kind else ():
            assert kind is not None
            if dx or dy:
                self.poses[kind][sprite_id] = pose._replace(dx=dx, dy=dy)
            for change in changes if kind != previous_kind else ():
                if change.kind == previous_kind:
                    self.collision_counts[kind, sprite_id] = self.collision_counts[change.key]


def _find_spawn_indices(positions: Sequence[Position], spawners: Sequence[Position]) -> set[int]:
    """Return the indices of the `positions` that overlap a spawner. A new sprite may have moved already."""
    if not spawners:
        return set()
    cells = {cell for spawner in spawners for cell in list_covered_cells(*spawner[:2])}
    return {
        index for index, each in enumerate(positions) if not cells.isdisjoint(list_covered_cells(*each[:2]))
    }


def _find_replacement_indices(
    positions: Sequence[Position], previous: Observation, observation: Observation
) -> set[int]:
    """Return the indices of the `positions` that a sprite of some kind had in `previous` and has no more."""
    vacated_positions = {
        position
        for kind, each in previous.sprites.items()
        if each != (current := observation.sprites.get(kind, []))
        for position in set(map(tuple, each)).difference(map(tuple, current))
    }
    return {index for index, each in enumerate(positions) if tuple(each) in vacated_positions}


def _compute_distance(position: Position, other_position: Position) -> float:
    return abs(position[0] - other_position[0]) + abs(position[1] - other_position[1])


def get_direction(dx: float, dy: float) -> tuple[int, int]:
    return (dx > 0) - (dx < 0), (dy > 0) - (dy < 0)


def is_overlapping(position: Position, other_position: Position) -> bool:
    return abs(position[0] - other_position[0]) < 0.998 and abs(position[1] - other_position[1]) < 0.998


def list_covered_cells(x: float, y: float) -> list[tuple[int, int]]:
    left, top = math.floor(x + 0.002), math.floor(y + 0.002)
    columns = (left,) if x - left < 0.002 else (left, left + 1)
    rows = (top,) if y - top < 0.002 else (top, top + 1)
    return [(column, row) for column in columns for row in rows]
