"""Worked examples of the task dynamics that section 4 describes."""

import pytest

from tbrl import InputError
from tbrl.tasks import Navigator

MOVES = {"u": "up", "d": "down", "l": "left", "r": "right"}
LOCKED = """
    #######
    #$#####
    #G###B#
    #@dgb.#
    #.....#
    #######
"""


def play_moves(game, letters):
    return game.trace(game.reset(), *(MOVES[letter] for letter in letters))


def test_treasures_pay_traps_cost_walls_block_and_the_exit_ends_the_game(build_game):
    game = build_game("####### #@$!E$# #######")
    assert [play_moves(game, "r" * n)[0].score for n in range(4)] == [0, 3, 1, 1]
    assert play_moves(game, "rlr")[0].score == 3
    assert play_moves(game, "u") == (game.reset(), ["wall"])
    assert play_moves(game, "rrr")[0].outcome == "win"
    assert play_moves(game, "rrrr") == play_moves(game, "rrr")


def test_the_inventory_has_one_slot(build_game):
    state, collided = play_moves(build_game(LOCKED), "rr")
    assert collided == ["decoy", "key"]
    assert state.resources() == {"green triangle": 1}
    assert state.sprites()["pink triangle"] == [[3, 3]]
    assert play_moves(state.game, "rrrr")[0] == state


@pytest.mark.parametrize(("letters", "opens"), [("u", False), ("rlu", False), ("rrlu", True)])
def test_only_the_matching_key_opens_a_door_and_is_consumed(build_game, letters, opens):
    state, _ = play_moves(build_game(LOCKED), letters)
    assert state.avatar == ((1, 2) if opens else (1, 3))
    assert ("green hexagon" in state.sprites()) is not opens
    assert not (opens and state.held)


def test_the_key_to_another_door_does_not_open_this_one(build_game):
    state, collided = play_moves(build_game("##### #G#B# #@.g# #b..# #####"), "duu")
    assert (collided, state.avatar, state.held.colour) == (["key", "door"], (1, 2), "blue")


def test_sender_teleports_to_its_receiver_or_blocks(build_game):
    assert play_moves(build_game("###### #@S#s# ######"), "r")[0].avatar == (4, 1)
    assert play_moves(build_game("##### #@S.# #####"), "r")[0].avatar == (1, 1)


@pytest.mark.parametrize(("belt", "points"), [("<", 3), (">", -2), ("^", 0)])
def test_a_belt_carries_along_its_shape_and_chains_with_the_next(build_game, belt, points):
    game = build_game(f"""
        #######
        ...S...
        .......
        .S$.!S.
        ...{belt}...
        .......
        .......
        ...^...
        ...s...
        ...@...
    """)
    state, collided = play_moves(game, "uu")
    assert (state.score, state.avatar) == (points, (3, 8))
    assert collided[:3] == ["receiver", "belt", "belt"]


def test_a_ride_stops_at_a_wall_even_between_belts_that_face_each_other(build_game):
    assert play_moves(build_game("#### #><# #@.#"), "u")[0].avatar == (1, 1)


def test_navigator_avoids_objects_except_receivers(build_game):
    navigator = Navigator(build_game("###### #@!$#E #.s.## ######").reset())
    assert navigator.route((3, 1)) == ["down", "right", "right", "up"]
    assert navigator.route((5, 1)) == navigator.route((-1, 40)) == navigator.route((1, 1)) == []


def test_a_bad_action_or_a_state_of_another_instance_is_refused(build_game):
    game = build_game(LOCKED)
    with pytest.raises(InputError, match="unknown action 'halt'"):
        game.step(game.reset(), "halt")
    with pytest.raises(InputError, match="another instance"):
        game.step(build_game(LOCKED).reset(), "up")
