"""Data association, against brute force and against the identities of simulated sprites."""

from itertools import permutations
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tbrl import Observation
from tbrl.engine import Pose
from tbrl.inference.sprite_matching import match_sprites
from tbrl.inference.sprite_tracker import SpriteTracker

STEPS = ((0, 0), (0, 1), (0, -1), (1, 0), (-1, 0))
cell_lists = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2)), max_size=5)


def is_reachable(cell, other_cell):
    return (other_cell[0] - cell[0], other_cell[1] - cell[1]) in STEPS


def compute_max_matching_size(cells, other_cells):
    shorter, longer = sorted((cells, other_cells), key=len)
    return max(
        sum(map(is_reachable, shorter, order, strict=True)) for order in permutations(longer, len(shorter))
    )


def build_observation(cells):
    return Observation(12, 12, {"bat": sorted(map(list, cells))}, None)


@given(cell_lists, cell_lists, st.sampled_from([None, 1]))
def test_the_matching_is_feasible_and_has_the_maximum_size(cells, next_cells, speed):
    matches = match_sprites({index: Pose(*cell) for index, cell in enumerate(cells)}, next_cells, speed)
    assert len(set(matches.values())) == len(matches) == compute_max_matching_size(cells, next_cells)
    assert all(is_reachable(cells[sprite_id], next_cells[index]) for index, sprite_id in matches.items())


def test_a_pushed_row_moves_as_a_whole():
    poses = {sprite_id: Pose(sprite_id, 0) for sprite_id in range(4)}
    assert match_sprites(poses, [(x, 0) for x in range(1, 5)], None) == {0: 0, 1: 1, 2: 2, 3: 3}


def test_missiles_that_cross_keep_their_directions():
    poses = {7: Pose(1, 0, 1, 0), 8: Pose(2, 0, -1, 0)}
    assert match_sprites(poses, [(1, 0), (2, 0)], 1) == {1: 7, 0: 8}


@settings(max_examples=30)
@given(st.integers(0, 10**6))
def test_the_changes_transform_each_frame_into_the_next(seed):
    rng = Random(seed)
    cells = [(rng.randrange(4, 8), rng.randrange(4, 8)) for _ in range(4)]
    tracker = SpriteTracker(build_observation(cells))
    tracked_cells = {sprite_id: pose[:2] for sprite_id, pose in tracker.poses["bat"].items()}
    for _ in range(4):
        cells = [(x + dx, y + dy) for x, y in cells for dx, dy in [rng.choice(STEPS)] if rng.random() < 0.9]
        cells += [(rng.randrange(4, 8), rng.randrange(4, 8))] * rng.randrange(2)
        for change in tracker.update_tracks(build_observation(cells), {"bat": 1}, {}):
            assert tracked_cells.pop(change.sprite_id, None) == (change.before and change.before[:2])
            if change.after:
                tracked_cells[change.sprite_id] = change.after[:2]
        assert sorted(tracked_cells.values()) == sorted(cells)
        x, y = rng.uniform(4, 7), rng.randrange(4, 8)
        expected = {key for key, (u, v) in tracked_cells.items() if abs(u - x) < 0.998 and v == y}
        assert {sprite_id for _, sprite_id in tracker.find_overlapping(x, y)} == expected


@pytest.mark.parametrize("speed", [1, 0.25])
def test_walkers_that_stay_apart_keep_their_ids(speed):
    rng, cells = Random(0), [(2, 2), (2, 9), (9, 2), (9, 9)]
    tracker = SpriteTracker(build_observation(cells))
    for _ in range(3):
        cells = [(x + speed * dx, y + speed * dy) for x, y in cells for dx, dy in [rng.choice(STEPS)]]
        tracker.update_tracks(build_observation(cells), {"bat": speed}, {})
        assert [pose[:2] for _, pose in sorted(tracker.poses["bat"].items())] == cells


def test_a_slow_queue_waits_rather_than_exchanging_positions():
    poses = {7: Pose(0, 2, 0, 1), 8: Pose(0, 3, 0, 1), 9: Pose(5, 5, 0, 1)}
    assert match_sprites(poses, [(0, 2), (0, 3), (5, 6)], 1) == {0: 7, 1: 8, 2: 9}


def test_a_stream_that_ends_at_a_wall_does_not_flow_back():
    poses = {1: Pose(1, 0, 1, 0), 2: Pose(0.5, 0, 1, 0), 3: Pose(0, 0)}
    matches = match_sprites(poses, [(0, 0), (0.5, 0), (1, 0)], 0.5, new_ids={3}, spawn_indices={0, 1})
    assert matches == {1: 3, 2: 2}


def test_new_sprites_that_wait_on_adjacent_spawners_are_not_exchanged():
    poses = {1: Pose(0, 0), 2: Pose(1, 0)}
    matches = match_sprites(poses, [(0, 0), (1, 0)], 0.25, new_ids={1, 2}, spawn_indices={0, 1})
    assert matches == {0: 1, 1: 2}
