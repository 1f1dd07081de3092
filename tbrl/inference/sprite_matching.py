"""Data association: which sprite of one frame is which sprite of the next, from positions alone."""

import math
from collections import defaultdict
from collections.abc import Container, Mapping, Sequence

from tbrl.engine import Pose

TOLERANCE = 0.02
"""The distance, in cells, within which two coordinates are equal."""
_MAX_CHAIN_LENGTH = 12
"""The most sprites that are rematched to make room for one more, as when a row moves by one cell."""
_CONTINUE_COST, _FIRST_MOVE_COST, _TURN_COST = 0.9, 1.5, 2.0
_STAY_COST = 1.0
_SPAWNER_STAY_COST, _UNKNOWN_SPEED_STAY_COST = 1.9, 5.0
"""A new sprite leaves its spawner by a move at the kind's speed or, if that is unknown, by any short move."""
_SPEED_ERROR_COST = 4.0
"""The cost of each cell by which a move differs from the kind's speed."""


def match_sprites(
    poses: Mapping[int, Pose],
    positions: Sequence[Sequence[float]],
    speed: float | None,
    new_ids: Container[int] = (),
    spawn_indices: Container[int] = (),
) -> dict[int, int]:
    """Return the id of the sprite at each index of `positions` that it can have reached in one tick.

    `speed` is that of a kind that moves by itself. Its sprites prefer to continue in their direction, and the
    others prefer to stay. Those of `new_ids` are still on their spawner and prefer to leave, since it can
    have replaced them. Only an expected move ends at one of `spawn_indices`, which are on a spawner.
    Among such preferences, the matching has the maximum size.
    """
    indices_by_position = defaultdict(list)
    for index, (x, y) in enumerate(positions):
        indices_by_position[x, y].append(index)
    matches: dict[int, int] = {}
    for sprite_id, pose in poses.items() if speed is None else ():
        if sprite_id not in new_ids and (indices := indices_by_position.get((pose.x, pose.y))):
            matches[indices.pop()] = sprite_id
    if len(matches) in (len(poses), len(positions)):
        return matches
    preferences = _PreferenceIndex(poses, positions, speed, new_ids)
    unmatched_ids = dict.fromkeys(poses.keys() - matches.values())
    edges = (
        (cost, sprite_id, index) for sprite_id in unmatched_ids for cost, index in preferences[sprite_id]
    )
    for cost, sprite_id, index in sorted(edges):
        is_expected = cost < _TURN_COST + _SPEED_ERROR_COST * 2 * TOLERANCE or sprite_id in new_ids
        if (
            sprite_id in unmatched_ids
            and index not in matches
            and (is_expected or index not in spawn_indices)
        ):
            matches[index] = sprite_id
            del unmatched_ids[sprite_id]
    for sprite_id in sorted(unmatched_ids):
        if len(matches) < len(positions):
            _augment_matching(sprite_id, matches, preferences, spawn_indices)
    if speed is not None:
        _exchange_matches(matches, preferences, new_ids)
    return matches


class _PreferenceIndex(dict[int, list[tuple[float, int]]]):
    """For each sprite id, the (cost, index) of the positions that it can reach, computed on demand."""

    def __init__(
        self,
        poses: Mapping[int, Pose],
        positions: Sequence[Sequence[float]],
        speed: float | None,
        new_ids: Container[int],
    ) -> None:
        self._poses, self._positions, self._speed, self._new_ids = poses, positions, speed, new_ids
        self._reach = max(1, speed or 0) + TOLERANCE
        self._indices_by_line: dict[tuple[int, float], list[int]] = defaultdict(list)
        for index, (x, y) in enumerate(positions):
            self._indices_by_line[0, x].append(index)
            self._indices_by_line[1, y].append(index)

    def __missing__(self, sprite_id: int) -> list[tuple[float, int]]:
        pose, speed, edges = self._poses[sprite_id], self._speed or 0, []
        for index in {*self._indices_by_line[0, pose.x], *self._indices_by_line[1, pose.y]}:
            dx, dy = self._positions[index][0] - pose.x, self._positions[index][1] - pose.y
            if (distance := abs(dx + dy)) <= self._reach:
                if distance:
                    is_continuing = speed and pose.dx * dx + pose.dy * dy > 0
                    turn_cost = _FIRST_MOVE_COST if sprite_id in self._new_ids else _TURN_COST
                    cost = _CONTINUE_COST if is_continuing else turn_cost
                    edges.append((cost + _SPEED_ERROR_COST * abs(distance - speed), index))
                else:
                    spawner_cost = _SPAWNER_STAY_COST if speed else _UNKNOWN_SPEED_STAY_COST
                    edges.append((spawner_cost if sprite_id in self._new_ids else _STAY_COST, index))
        return self.setdefault(sprite_id, sorted(edges))

    def get_costs(self, sprite_id: int) -> dict[int, float]:
        return {index: cost for cost, index in self[sprite_id]}


def _augment_matching(
    sprite_id: int, matches: dict[int, int], preferences: _PreferenceIndex, spawn_indices: Container[int]
) -> None:
    """Match `sprite_id` along the shortest augmenting path that does not end at one of `spawn_indices`."""
    paths: list[tuple[int, list[tuple[int, int]]]] = [(sprite_id, [])]
    visited_indices = set()
    for current_id, path in paths:
        for _, index in preferences[current_id]:
            if index not in visited_indices and (index in matches or index not in spawn_indices):
                visited_indices.add(index)
                extended_path = [*path, (index, current_id)]
                if index not in matches:
                    matches.update(extended_path)
                    return
                if len(path) < _MAX_CHAIN_LENGTH:
                    paths.append((matches[index], extended_path))


def _exchange_matches(
    matches: dict[int, int], preferences: _PreferenceIndex, new_ids: Container[int]
) -> None:
    """Exchange the positions of two older sprites wherever that costs less, as when both may have stayed."""
    indices = {index for index, sprite_id in matches.items() if sprite_id not in new_ids}
    for index in indices:
        costs = preferences.get_costs(matches[index])
        for other_index in costs.keys() & indices:
            other_costs = preferences.get_costs(matches[other_index])
            exchanged_cost = costs[other_index] + other_costs.get(index, math.inf)
            if exchanged_cost < costs[index] + other_costs[other_index]:
                matches[index], matches[other_index] = matches[other_index], matches[index]
                break
