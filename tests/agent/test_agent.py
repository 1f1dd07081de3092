"""`tbrl.Agent`, stepped by a user's simulator."""

import math
from dataclasses import replace

import pytest

import tbrl

FIRST_FRAME = tbrl.Observation(4, 1, {"me": [[0, 0]], "box": [[1, 0]]}, "me")
NEW_NAMES = {"me": "wall", "box": "EOS", "pit": "clé d'or", "wall": "avatar"}


def test_the_agent_wins_with_the_same_actions_whatever_the_kinds_are_called(build_game, create_simulator):
    game = build_game(
        "paper",
        "me > MovingAvatar; box > Passive; pit > Passive; wall > Passive",
        "box me > bounceForward; pit box > killSprite",
        "w..... .Ab... ....p. ......",
        "SpriteCounter stype=pit limit=0 win=True",
    )
    action_sequences = []
    for rename_kind in (str, NEW_NAMES.get):
        simulator = create_simulator("paper", rename_kind)
        action_sequences.append(simulator.run_agent(game, 60))
        assert simulator.state.outcome == "win"
        assert simulator.agent.select_action() is None
    assert action_sequences[0] == action_sequences[1]


def test_the_agent_learns_from_actions_that_it_did_not_select(build_game, create_simulator):
    arguments = "gvgai", "me > MovingAvatar; gem > Immovable; lava > Immovable"
    rules = "gem me > killSprite; me lava > killSprite"
    terminations = "SpriteCounter stype=gem limit=0 win=True; SpriteCounter stype=me limit=0 win=False"
    simulator = create_simulator("gvgai")
    simulator.run_scripts(build_game(*arguments, rules, "lAg", terminations), "l", "r")
    actions = simulator.run_agent(build_game(*arguments, rules, "Alg ...", terminations), 10)
    assert [action for action in actions if action != "use"] == ["down", "right", "right", "up"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"width": 0}, "width must be an integer greater than 0, not 0"),
        ({"height": 1.5}, "height must be an integer greater than 0, not 1.5"),
        ({"width": 10**6}, "1,000,000 cells"),
        ({"sprites": [[0, 0]]}, "sprites must map"),
        ({"sprites": {"me": [0, 0]}}, r"sprites\['me'\] must be a list of \[x, y\] positions"),
        ({"sprites": {"me": [[0, math.nan]]}}, "nan, which is not a finite number"),
        ({"sprites": {"me": [["0", "0"]]}}, "'0', which is not a finite number"),
        ({"sprites": {"me": [[0, 0], [1, 0]]}}, "'me' must have one sprite, not 2"),
        ({"avatar": "hero"}, "no sprite of the avatar's kind 'hero'"),
        ({"resources": {"key": 0.5}}, r"resources\['key'\] must be an integer"),
        ({"score": None}, "score must be a finite number, not None"),
        ({"outcome": "won"}, "outcome must be None, 'win' or 'loss', not 'won'"),
        ({"orientation": (1, 1)}, "orientation must be one of"),
    ],
)
def test_a_malformed_observation_is_rejected_with_its_field(create_simulator, fields, message):
    with pytest.raises(tbrl.InputError, match=message):
        create_simulator("paper").agent.start_episode(replace(FIRST_FRAME, **fields))


def test_a_rejected_call_leaves_the_agent_usable(create_simulator):
    agent = create_simulator("paper").agent
    next_frame = replace(FIRST_FRAME, sprites={"me": [[1, 0]], "box": [[2, 0]]}, outcome="win")
    with pytest.raises(tbrl.InputError, match="call start_episode first"):
        agent.select_action()
    agent.start_episode(FIRST_FRAME)
    for action, observation, message in [
        ("rihgt", next_frame, "unknown action 'rihgt'.*'right'"),
        ("right", next_frame.sprites, "expected a tbrl.Observation, not dict"),
        ("right", replace(next_frame, width=5), "width and height cannot change"),
    ]:
        with pytest.raises(tbrl.InputError, match=message):
            agent.observe_transition(action, observation)
    agent.observe_transition("right", next_frame)
    with pytest.raises(tbrl.InputError, match="the episode has ended"):
        agent.observe_transition("right", next_frame)
    with pytest.raises(tbrl.InputError, match=r"no observation has had the kind 'boxx'.*'box'"):
        agent.posterior.predict_collision("me", "boxx")
    assert agent.posterior.estimate_probability("box me > bounceForward") == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dialect": "gvgia"}, "unknown dialect 'gvgia'.*'gvgai'"),
        ({"observe": "state"}, "unknown observation mode 'state'.*'states'"),
        ({"particles": 0}, "particles must be an integer from 1"),
    ],
)
def test_a_bad_option_is_rejected(options, message):
    with pytest.raises(tbrl.InputError, match=message):
        tbrl.Agent(**options)
