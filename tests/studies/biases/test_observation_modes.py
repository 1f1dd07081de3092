"""A fit uses only the evidence that the record's observation mode gave the player."""

import json

import tbrl
from tbrl.prior import Prior
from tbrl.studies.biases.fitting import DEFAULT_SPAN, fit_player
from tbrl.studies.biases.participants import read_participants

GAME = """BasicGame
    SpriteSet
        me > MovingAvatar color=Red
        coin > Passive color=Gold
        gem > Passive color=Blue
    LevelMapping
        A > me
        t > coin gem
    InteractionSet
        coin me > killSprite
        gem me > killSprite
    TerminationSet
        SpriteCounter stype={winning_kind} limit=0 win=True
"""
"""The coin and the gem are removed in the same step, so events do not show which of them won the game."""
QUESTIONS = """bias,pair,game,trigger,upheld,violated
purpose,1,pile.vgdl,me/coin,SpriteCounter stype=coin limit=0 win=True,SpriteCounter stype=gem limit=0 win=True
"""
ANSWER = {"type": "answer", "bias": "purpose", "pair": "1", "upheld": 80, "violated": 30}


def fit_answer_after_win(directory, winning_kind, observe):
    directory.mkdir()
    (directory / "pile.vgdl").write_text(GAME.format(winning_kind=winning_kind))
    (directory / "pile_lvl0.txt").write_text("At\n")
    (directory / "questions.csv").write_text(QUESTIONS)
    tbrl.solve(directory / "pile.vgdl", observe=observe, runs=1, out=directory / "out")
    record = directory / "out" / "record.jsonl"
    lines = record.read_text("utf-8").splitlines()
    lines.insert(lines.index('{"type":"end","outcome":"win"}'), json.dumps(ANSWER))
    record.write_text("\n".join([*lines, ""]), "utf-8")
    blocks, (player,) = read_participants(record, directory / "questions.csv")
    return fit_player(player, blocks, Prior.load(), {"purpose": 3}, DEFAULT_SPAN, 0.01, "seed")


def test_a_fit_to_events_does_not_depend_on_the_hidden_termination(tmp_path):
    coin_fit, gem_fit = (fit_answer_after_win(tmp_path / kind, kind, "events") for kind in ("coin", "gem"))
    assert coin_fit == gem_fit
    assert coin_fit["curve"]["answers"] == 2


def test_a_fit_to_rules_excludes_the_answer_about_the_observed_termination(tmp_path):
    assert fit_answer_after_win(tmp_path / "coin", "coin", "rules")["curve"]["answers"] == 1
