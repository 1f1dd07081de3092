"""The values of counts, against a worked example."""

from types import SimpleNamespace

import pytest

from tbrl import Observation
from tbrl.language import parse_line
from tbrl.planning.beliefs import PosteriorView
from tbrl.planning.config import DEFAULT_CONFIG
from tbrl.planning.model.board import SpriteGroup
from tbrl.planning.rewards import RewardModel


def test_a_mover_has_the_value_of_its_own_termination_and_of_what_it_removes(build_game):
    kinds = "me > MovingAvatar; bat > RandomNPC; cake > Immovable"
    game = build_game("gvgai", kinds, "cake bat > killSprite", "Abc")
    probabilities = {
        parse_line(f"SpriteCounter stype={kind} limit=0 win=True", game.theory): 0.08
        for kind in ("bat", "cake")
    }
    posterior = SimpleNamespace(
        evidence=SimpleNamespace(version=0, seen=game.theory, level=game.level, closed_world_kinds=set()),
        get_termination_probabilities=lambda: probabilities,
        predict_collision=lambda *_: {(): 1.0},
    )
    observation = Observation(3, 1, game.reset().sprites(), "me")
    rewards = RewardModel(
        PosteriorView(posterior, DEFAULT_CONFIG), observation, SpriteGroup("me"), DEFAULT_CONFIG
    )
    # Each link of a chain halves the value.
    assert rewards.count_values["cake"] == pytest.approx(-0.08 / 2)
    assert rewards.count_values["bat"] == pytest.approx(-0.08 / 2 + 0.08 / 4)
