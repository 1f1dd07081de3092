"""Queries on an agent's posterior, against its other estimates."""

import math

import pytest

import tbrl


def build_observation(x, coins, bat=None):
    sprites = {"me": [[x, 0]], "coin": [[coin, 0] for coin in coins], "rock": [[0, 0]]}
    return tbrl.Observation(20, 3, sprites | ({"bat": [[bat, 2]]} if bat else {}), avatar="me")


@pytest.mark.parametrize("name", ["default", "paper"])
def test_a_query_agrees_with_the_probability_of_its_statement(name):
    agent = tbrl.Agent(dialect="paper", seed=0, **({"agent": name} if name == "paper" else {}))
    agent.start_episode(build_observation(3, [4, 6]))
    agent.observe_transition("right", build_observation(4, [6]))
    posterior = agent.posterior
    assert posterior.estimate_query_probability('goal("coin", 0, win)') == pytest.approx(
        posterior.estimate_probability("SpriteCounter stype=coin limit=0 win=True"), abs=0.02
    )
    assert posterior.estimate_query_probability('stated(R), would(R, removes("coin"))') == 1
    assert math.isnan(posterior.estimate_query_probability('deadly("bat")', unseen=math.nan))
    with pytest.raises(tbrl.InputError, match="unknown kind 'bat'"):
        posterior.estimate_query_probability('deadly("bat")')


def test_a_query_about_a_class_follows_the_class_probabilities():
    agent = tbrl.Agent(dialect="gvgai", seed=0)
    agent.start_episode(build_observation(3, [6], bat=1))
    for bat in 2, 3:
        agent.observe_transition("wait", build_observation(3, [6], bat))
    classes = agent.posterior.get_class_probabilities("bat")
    expected = sum(probability for kind, probability in classes.items() if kind.sprite_class == "Chaser")
    assert 0.1 < expected < 0.99
    assert agent.posterior.estimate_query_probability('class("bat", "Chaser")') == pytest.approx(
        expected, abs=0.05
    )
