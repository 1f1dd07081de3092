"""A record from bdd28ba, which read a py-vgdl file as GVGAI's, replays as it was played."""

from pathlib import Path

import tbrl
from tbrl.studies.biases.questions import read_blocks

RECORD = Path(__file__).with_name("gvgai_reading_record.jsonl")
GAME = Path(__file__).parents[1] / "cases" / "dialects" / "shooter_turns.txt"


def list_outcomes(game, actions):
    state = game.reset()
    return [(state := game.step(state, action)).outcome for action in actions]


def test_the_record_keeps_its_dialect_and_the_option_gives_the_old_reading():
    (run,) = tbrl.read_record(RECORD).runs
    actions = [step.action for step in run.steps]
    assert list_outcomes(run.game, actions) == [None, "win"]
    assert list_outcomes(tbrl.load(GAME, dialect="gvgai"), actions) == [None, "win"]
    assert list_outcomes(tbrl.load(GAME), actions) == ["win", "win"]


def test_an_experiment_can_keep_the_old_reading():
    (run,) = tbrl.read_record(RECORD).runs
    assert [block.theory for block in read_blocks(games=GAME, dialect="gvgai")] == [run.game.theory]
