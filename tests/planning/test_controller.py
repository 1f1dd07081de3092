"""The controller and its rollouts, on a given subgoal under the true rules."""

from dataclasses import replace
from random import Random

import pytest

import tbrl
from tbrl.engine import Game, Rules
from tbrl.environment.vgdl import VgdlEnvironment
from tbrl.language import parse, parse_level
from tbrl.planning.config import DEFAULT_CONFIG
from tbrl.planning.controller import Controller
from tbrl.planning.search.beam import estimate_risk
from tbrl.planning.situation import ModelCache, Situation
from tbrl.planning.subgoals import Estimate, Evaluation, Pursuit, Subgoal

ACTIONS = ["wait", "up", "down", "left", "right"]


def create_game(mover, rules, level, avatar="MovingAvatar"):
    """Return a game that is won when no `goal` or no `x` is left. `rules` separates its lines with `;`."""
    lines = [
        "BasicGame dialect=gvgai",
        " SpriteSet",
        "  water > Immovable",
        "  goal > Immovable",
        "  shot > Missile singleton=True",
        f"  x > {mover}",
        f"  me > {avatar}",
        " LevelMapping",
        *("  A > me", "  x > x", "  g > goal", "  o > water", "  X > water x"),
        " InteractionSet",
        *(f"  {rule.strip()}" for rule in f"me wall > stepBack; goal me > killSprite; {rules}".split(";")),
        " TerminationSet",
        "  SpriteCounter stype=me win=False",
        f"  SpriteCounter stype={'goal' if 'g' in level else 'x'} win=True",
    ]
    theory = parse("\n".join(lines))
    return Game(theory, parse_level("\n".join(level.split()), theory, "level"))


def pursue_collision(game, mover, target, max_steps):
    """Return the outcome and the actions of one controller that pursues the collision."""
    agent = tbrl.Agent("gvgai", observe="rules")
    agent.set_initial_theory(game.theory)
    environment = VgdlEnvironment(game, agent.anonymizer, "rules")
    agent.start_episode(environment.reset(0))
    models, actions = ModelCache(agent.posterior.anonymous, lambda: None, DEFAULT_CONFIG), []
    kinds = agent.anonymizer.ids[mover], agent.anonymizer.ids[target]
    evaluation = Evaluation(Subgoal("use", kinds, "pursuit"), Estimate(reward=1), Pursuit(*kinds))
    controller = Controller(Situation(models, DEFAULT_CONFIG), evaluation, Random(0))
    while not environment.state.outcome and len(actions) < max_steps:
        actions.append(controller.select_action(Situation(models, DEFAULT_CONFIG)))
        agent.observe_transition(actions[-1], environment.step(actions[-1]))
    return environment.state.outcome, actions


def test_the_controller_waits_for_a_raft_and_rides_it():
    game = create_game(
        "Missile orientation=RIGHT speed=0.25",
        "me x > shieldFrom ftype=killSprite stype=water; me x > pullWithIt; me water > killSprite",
        "wwwwwwwww wwwwwwgww Xoooooooo Xoooooooo wwwAwwwww wwwwwwwww",
    )
    outcome, actions = pursue_collision(game, "me", "goal", 40)
    assert outcome == "win"
    assert actions[0] != "up"


def test_the_agent_tries_a_raft_on_water_that_has_killed_it(create_simulator):
    game = create_game(
        "Missile orientation=RIGHT speed=0.25",
        "me x > shieldFrom ftype=killSprite stype=water; me water > killSprite; x EOS > wrapAround",
        "wwwwgwwww XXoooXXoo wwwwAwwww wwwwwwwww",
    )
    simulator = create_simulator("gvgai").run_scripts(game, "u")
    assert simulator.state.outcome == "loss"
    simulator.run_agent(game, 60)
    assert simulator.state.outcome == "win"


def test_the_controller_shoots_ahead_of_a_mover():
    level = "x......... .......... .......... .......... .......... .......A.."
    game = create_game(
        "Missile orientation=RIGHT speed=0.5",
        "x shot > killBoth; shot EOS > killSprite",
        level,
        "ShootAvatar stype=shot orientation=UP",
    )
    assert pursue_collision(game, "shot", "x", 18)[0] == "win"


def test_the_controller_intercepts_a_mover_that_is_out_of_its_reach():
    level = " ".join(["x" + "." * 11, *["." * 12] * 10, "." * 10 + "A."])
    game = create_game("Missile orientation=DOWN speed=0.5", "x me > killSprite", level, "HorizontalAvatar")
    assert pursue_collision(game, "me", "x", 24)[0] == "win"


def test_the_controller_takes_the_shorter_way_round_the_edge():
    game = create_game(
        "Missile", "me EOS > wrapAround", ".A" + "." * 20 + "g.", "OrientedAvatar rotateInPlace=False"
    )
    outcome, actions = pursue_collision(game, "me", "goal", 8)
    assert (outcome, actions[0]) == ("win", "left")


def test_the_risk_of_an_action_is_the_probability_of_its_loss():
    game = create_game("RandomNPC", "me x > killSprite", "....... ...x... ...A... ....... g......")
    theories = [game.rules] * 400
    assert estimate_risk(theories, game.reset(), 0, ["wait"], ACTIONS, 4) == pytest.approx(1 / 4, abs=0.07)
    assert estimate_risk(theories[:50], game.reset(), 0, ["down"], ACTIONS, 4) == 0


def test_each_rollout_has_its_own_theory_and_foresees_a_dead_end():
    game = create_game("Missile orientation=RIGHT", "me x > killSprite", "wwww.w x...Aw wwwwwg")
    harmless_rules = Rules(replace(game.theory, rules=game.theory.rules[:-1]))
    theories = [game.rules, harmless_rules, harmless_rules, harmless_rules]
    assert estimate_risk(theories, game.reset(), 0, ["wait"], ["wait", "right"], 6) == 1 / 4
    assert estimate_risk(theories, game.reset(), 0, ["wait"], ACTIONS, 6) == 0


def test_kinds_that_share_a_cell_from_the_start_are_not_untested():
    game = create_game("Immovable", "me x > stepBack", "A.X.g")
    agent = tbrl.Agent("gvgai", observe="rules")
    agent.start_episode(VgdlEnvironment(game, agent.anonymizer, "rules").reset(0))
    beliefs, ids = (
        ModelCache(agent.posterior.anonymous, lambda: None, DEFAULT_CONFIG).get_beliefs(),
        agent.anonymizer.ids,
    )
    assert not beliefs.is_untested(ids["water"], ids["x"])
    assert beliefs.is_untested(ids["water"], ids["goal"])
