"""The adapters and `AdaptedEnvironment`, checked against the environments themselves."""

from random import Random

import gymnasium
import numpy as np
import pytest
from minigrid.core.constants import IDX_TO_COLOR, IDX_TO_OBJECT
from minigrid.core.world_object import Ball, Door, Goal, Key, Lava, Wall
from minigrid.wrappers import FullyObsWrapper

from tbrl import Observation
from tbrl.environment.adapted import AdaptedEnvironment
from tbrl.environment.adapters.frozen_lake import FrozenLakeAdapter
from tbrl.environment.adapters.minigrid import MiniGridAdapter
from tbrl.environment.endings import EndingEncoder
from tbrl.records.environment_entries import decode_frame, encode_frame

MOVES = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
LEFT, RIGHT, FORWARD, PICKUP, TOGGLE = 0, 1, 2, 3, 5


def create_room(front_object=None, carried_object=None, max_steps=100):
    """Return an empty room whose agent is at (1, 1) and faces right, towards `front_object`."""
    environment = AdaptedEnvironment(
        MiniGridAdapter(gymnasium.make("MiniGrid-Empty-6x6-v0")), "room", "paper"
    )
    environment.reset(0, max_steps)
    environment.adapter.env.unwrapped.grid.set(2, 1, front_object)
    environment.adapter.env.unwrapped.carrying = carried_object
    return environment


@pytest.mark.parametrize(
    ("front_object", "carried_object", "expected_actions", "expected_x"),
    [
        (None, None, [FORWARD], 2),
        (Wall(), None, [FORWARD, PICKUP, TOGGLE], 1),
        (Key("red"), None, [FORWARD, PICKUP, FORWARD], 2),
        (Ball("red"), Key("red"), [FORWARD, PICKUP, TOGGLE], 1),
        (Door("red"), None, [FORWARD, PICKUP, TOGGLE, FORWARD], 2),
        (Door("red", is_open=True), None, [FORWARD], 2),
        (Door("red", is_locked=True), Key("blue"), [FORWARD, PICKUP, TOGGLE], 1),
        (Door("red", is_locked=True), Key("red"), [FORWARD, PICKUP, TOGGLE, FORWARD], 2),
    ],
)
def test_a_blocked_move_tries_each_interaction(front_object, carried_object, expected_actions, expected_x):
    environment = create_room(front_object, carried_object)
    assert environment.step("right").sprites["agent"] == [[expected_x, 1]]
    assert environment.actions == expected_actions


def test_a_move_turns_the_shortest_way():
    environment = create_room()
    for move in ("down", "up", "right", "down", "right"):
        environment.step(move)
    assert environment.actions == [
        *(RIGHT, FORWARD, RIGHT, RIGHT, FORWARD, RIGHT, FORWARD),
        *(RIGHT, FORWARD, LEFT, FORWARD),
    ]


@pytest.mark.parametrize(("max_steps", "is_observed"), [(1, False), (2, True)])
def test_a_move_that_truncation_cuts_short_is_not_observed(max_steps, is_observed):
    environment = create_room(max_steps=max_steps)
    assert (environment.step("down") is not None) == is_observed
    assert (len(environment.actions), environment.is_truncated) == (max_steps, True)


@pytest.mark.parametrize(("front_object", "expected_outcome"), [(Goal(), "win"), (Lava(), "loss")])
def test_the_reward_decides_the_outcome(front_object, expected_outcome):
    assert create_room(front_object).step("right").outcome == expected_outcome


@pytest.mark.parametrize("task", ["DoorKey-5x5-v0", "MultiRoom-N2-S4-v0", "KeyCorridorS3R1-v0"])
def test_minigrid_frames_match_its_full_observation_and_survive_a_record(task):
    env, reference = gymnasium.make(f"MiniGrid-{task}"), FullyObsWrapper(gymnasium.make(f"MiniGrid-{task}"))
    environment, rng = AdaptedEnvironment(MiniGridAdapter(env), task, "paper"), Random(0)
    previous = environment.reset(7)
    reference.reset(seed=7)
    decoded = decode_frame(None, encode_frame(None, previous))
    for action in rng.choices(list(MOVES), k=25):
        step_count = len(environment.actions)
        if not (frame := environment.step(action)) or frame.outcome:
            break
        image = [reference.step(each)[0]["image"] for each in environment.actions[step_count:]][-1]
        expected_sprites = set()
        for x, y in zip(*np.nonzero(image[:, :, 0] > 1), strict=True):
            name, colour, state = IDX_TO_OBJECT[image[x, y, 0]], IDX_TO_COLOR[image[x, y, 1]], image[x, y, 2]
            door_kinds = [
                ["doorway"],
                *(["doorway", f"{each}_{colour}_door"] for each in ("closed", "locked")),
            ]
            kinds = door_kinds[state] if name == "door" else [name if name == "agent" else f"{colour}_{name}"]
            expected_sprites |= {(kind, x, y) for kind in kinds}
        sprites = {(kind, x, y) for kind, positions in frame.sprites.items() for x, y in positions}
        assert sprites - {("doorway", *frame.sprites["agent"][0])} == expected_sprites
        decoded = decode_frame(decoded, encode_frame(previous, previous := frame))
        assert (decoded.sprites, decoded.resources) == (frame.sprites, frame.resources)
    assert len(environment.actions) > 10


@pytest.mark.parametrize(
    ("moves", "expected_outcome", "expected_kinds"),
    [
        ("right down up", None, {"agent", "start", "hole", "goal"}),
        ("down", "loss", {"start", "hole", "goal"}),
        ("wait up right right down", "win", {"agent", "start", "hole"}),
    ],
)
@pytest.mark.parametrize("rewards", [(1, 0, 0), (10, 2, 1), (-1, -100, -2)])
def test_frozen_lake_follows_its_map(moves, expected_outcome, expected_kinds, rewards):
    env = gymnasium.make("FrozenLake-v1", desc=["SFF", "HFG"], is_slippery=False, reward_schedule=rewards)
    environment = AdaptedEnvironment(FrozenLakeAdapter(env), "lake", "paper")
    assert environment.reset(0).sprites == {
        "agent": [[0, 0]],
        "start": [[0, 0]],
        "hole": [[0, 1]],
        "goal": [[2, 1]],
    }
    frame = [environment.step(move) for move in moves.split()][-1]
    assert (frame.outcome, set(frame.sprites)) == (expected_outcome, expected_kinds)


def build_frame(x, outcome=None, **positions):
    sprites = {"me": [[x, 0]], **{kind: [[each, 0] for each in xs] for kind, xs in positions.items()}}
    return Observation(4, 1, sprites, "me", outcome=outcome)


def test_a_win_keeps_the_kinds_that_the_avatar_has_crossed():
    encoder, level = EndingEncoder(), {"floor": [0, 1], "flag": [1, 3]}
    first = encoder.encode_frame(None, build_frame(0, **level))
    last = encoder.encode_frame(first, build_frame(1, "win", **level))
    assert last == build_frame(1, "win", floor=[0, 1], flag=[3])


@pytest.mark.parametrize("outcome", ["win", "loss"])
def test_an_ending_that_changes_a_count_is_left_as_it_is(outcome):
    last = build_frame(1, outcome, mat=[1])
    assert EndingEncoder().encode_frame(build_frame(0, mat=[1], coin=[1]), last) == last
