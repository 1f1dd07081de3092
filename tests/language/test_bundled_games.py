"""The bundled games with moving sprites are winnable, but not by the shortest path to the target."""

import pytest

from tbrl.engine import Game
from tbrl.language import read_game

ACTIONS_BY_KEY = {"u": "up", "d": "down", "l": "left", "r": "right", "f": "use", "w": "wait"}
CLEAR_TUNNEL = "rfwrrrrrr"
GO_TO_NEXT_TUNNEL = "llllllluuu"


def play_keys(name, keys, seed):
    game = Game(*read_game(name)[0])
    state = game.reset(seed)
    for key in keys:
        state = game.step(state, ACTIONS_BY_KEY[key])
    return state.outcome, state.score


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("name", "keys", "expected"),
    [
        (
            "bat_cave",
            "dddddllrr" + CLEAR_TUNNEL + GO_TO_NEXT_TUNNEL + CLEAR_TUNNEL + GO_TO_NEXT_TUNNEL + CLEAR_TUNNEL,
            ("win", 9),
        ),
        ("bat_cave", "rrrrrrr", ("loss", -1)),
        ("sentry_yard", "wwwrrrrrrrrrruullllllllll", ("win", 6)),
        ("sentry_yard", "rrrrrrrrrr", ("loss", 0)),
        ("wasp_orchard", "rrrrrrrrrrddddddllllllllll", ("win", 5)),
    ],
)
def test_action_sequences_give_the_expected_outcome_and_score(name, keys, expected, seed):
    assert play_keys(name, keys, seed) == expected
