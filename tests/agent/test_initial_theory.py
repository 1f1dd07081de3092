"""The working theory that `--theory` gives plays like the file, also where kinds have parents."""

import pytest

import tbrl
from tbrl.engine import Game
from tbrl.environment.vgdl import VgdlEnvironment
from tbrl.language import parse, parse_level

GAME_TEMPLATE = """BasicGame dialect=gvgai
  SpriteSet
{kinds}
  LevelMapping
    A > me
    a > first
    b > second
  InteractionSet
    me first > killSprite
  TerminationSet
    SpriteCounter stype=me win=False
    SpriteCounter stype=group win=True
"""
PARENT_WITH_CLASS = """
    me > MovingAvatar
    group > Missile speed=0.5
      first > orientation=LEFT
      second > orientation=RIGHT"""
PARENT_WITH_AVATAR = """
    first > Chaser stype=group
    group >
      me > MovingAvatar
      second > Immovable"""


@pytest.mark.parametrize("kinds", [PARENT_WITH_CLASS, PARENT_WITH_AVATAR], ids=["class", "avatar"])
@pytest.mark.parametrize("observe", ["rules", "states"])
def test_the_initial_theory_predicts_the_first_steps(kinds, observe):
    theory = parse(GAME_TEMPLATE.format(kinds=kinds))
    game = Game(theory, parse_level("A...a......b....", theory, "level"))
    agent = tbrl.Agent("gvgai", observe=observe)
    agent.set_initial_theory(theory)
    environment = VgdlEnvironment(game, agent.anonymizer, observe)
    agent.start_episode(environment.reset(0))
    rules, state = agent.evidence.rules, agent.evidence.state
    for _ in range(3):
        state = rules.step(state, "wait")
        assert state.sprites() == environment.step("wait").sprites
