"""A table of play can name the dialect of a game file that has no mark of it."""

import shutil
from pathlib import Path

import pytest

import tbrl
from tbrl.interfaces.cli.main import main
from tbrl.studies.biases.participants import read_participants

CASES = Path(__file__).parents[1] / "cases" / "dialects"


def test_the_dialect_of_an_import_reaches_the_records_and_their_analysis(tmp_path):
    for file in CASES.glob("tab_indent*"):
        shutil.copy(file, tmp_path)
    table, questions, out = tmp_path / "play.csv", tmp_path / "questions.csv", tmp_path / "out"
    table.write_text("player,game,run,action\np1,tab_indent,1,right\n")
    questions.write_text(
        "bias,pair,game,trigger,upheld,violated\n"
        "purpose,1,tab_indent,avatar/flag,involves flag,avatar flag > killSprite\n"
    )
    with pytest.raises(tbrl.InputError, match="tab"):
        tbrl.import_play(table, out)
    assert main(["import", str(table), f"--out={out}", f"--questions={questions}", "--dialect=colas"]) == 0
    [run] = tbrl.read_record(out / "p1").runs
    assert (run.game.theory.dialect, run.outcome) == ("colas", "win")
    for arguments in ((), (questions,), (questions, "tab_indent"), (None, tmp_path / "tab_indent.txt")):
        [block], [player] = read_participants(out, *arguments)
        assert (block.theory, len(player.runs)) == (run.game.theory, 1)
    for games in ((), "tab_indent"):
        [block], _ = read_participants((), questions, games, "colas")
        assert block.theory == run.game.theory
