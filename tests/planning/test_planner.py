"""The default planner as a whole: the prior drives play, and the options of `solve` that concern it."""

from pathlib import Path

import pytest

import tbrl
from tbrl.environment.vgdl import VgdlEnvironment
from tbrl.records import IntentEntry, read_record

CASES = Path(__file__).parents[1] / "cases" / "biases"
TWO_ITEM_GAME = """BasicGame unlisted=block
    SpriteSet
        me > MovingAvatar color=White
        frog > Passive color=Green
        coin > Passive color=Gold
    LevelMapping
        A > me
        f > frog
        c > coin
    InteractionSet
        me frog > killSprite
        coin me > killSprite
    TerminationSet
        SpriteCounter stype=coin limit=0 win=True
        SpriteCounter stype=me limit=0 win=False
"""
GREEN_KILLS = """bias(green_kills, 20).
violated(green_kills, K) :- colour(K, "green"), avatar(A), not rule(A, K, killSprite).
"""


@pytest.fixture
def two_items(tmp_path):
    (tmp_path / "game.vgdl").write_text(TWO_ITEM_GAME)
    (tmp_path / "game_lvl0.txt").write_text("fA.......c\n")
    (tmp_path / "game_lvl1.txt").write_text("A...c\n")
    return tmp_path / "game.vgdl"


def test_the_puppy_is_reached_at_once_under_its_bias():
    (run,) = tbrl.solve(CASES / "puppy.vgdl", bias=CASES / "green_wins.lp", runs=1).runs
    assert run["outcome"] == "win"
    assert run["steps"] <= 6


def test_a_bias_that_green_kills_keeps_the_agent_away_and_the_record_shows_the_terms(two_items, tmp_path):
    (tmp_path / "green.lp").write_text(GREEN_KILLS)
    options = {"level": tmp_path / "game_lvl0.txt", "runs": 1}
    assert tbrl.solve(two_items, **options).runs[0]["actions"] == ["left"]
    assert tbrl.solve(
        two_items, bias=tmp_path / "green.lp", out=tmp_path / "run", set={"step_cost": 0.25}, **options
    ).won
    record = read_record(tmp_path / "run")
    assert record.header.settings["planner"]["step_cost"] == 0.25
    selected = next(entry for entry in record.runs[0].entries if isinstance(entry, IntentEntry)).subgoals[0]
    assert "coin" in selected.kinds
    assert sum(selected.terms.values()) == pytest.approx(-selected.terms["steps"] / (0.25 * 8), abs=1e-3)
    assert '"reachability"' in tbrl.show(tmp_path / "run").html


def test_a_level_needs_consecutive_wins_and_all_runs_share_the_step_budget(two_items):
    result = tbrl.solve(two_items, theory=two_items, wins_to_advance=2, max_total_steps=22)
    runs = [(run["level"][-5], run["outcome"], run["steps"]) for run in result.runs]
    assert runs == [("0", "win", 8), ("0", "win", 8), ("1", "win", 4), ("1", "stuck", 2)]
    assert result.failures == {"game_lvl1.txt": "out_of_steps"}


def test_a_failed_plan_does_not_retract_the_true_goal(two_items, tmp_path):
    (tmp_path / "blocked.txt").write_text("Afc\n")
    result = tbrl.solve(two_items, level=tmp_path / "blocked.txt", theory=two_items, runs=2)
    assert result.failures == {"blocked.txt": "no_plan"}


def test_the_planner_replans_after_an_action_that_it_did_not_select(two_items):
    game = tbrl.load(two_items)
    agent = tbrl.Agent("paper", observe="rules")
    agent.set_initial_theory(game.theory)
    environment, actions = VgdlEnvironment(game, agent.anonymizer, "rules"), []
    agent.start_episode(environment.reset(0))
    while selected_action := agent.select_action():
        probabilities = agent.get_action_probabilities()
        assert max(probabilities, key=probabilities.get) == selected_action == "right"
        assert min(probabilities.values()) > 0
        actions.append("left" if len(actions) == 3 else selected_action)
        agent.observe_transition(actions[-1], environment.step(actions[-1]))
    assert (environment.state.outcome, len(actions)) == ("win", 10)


@pytest.mark.slow
def test_a_push_that_an_obstacle_hid_is_tested_again():
    """Each product appears in front of the sprite that made it, so its first push is blocked."""
    game = Path(__file__).parents[2] / "benchmarks" / "new_games" / "smelter.vgdl"
    assert tbrl.solve(game, observe="states", seed=101, runs=3, max_steps=250).won
