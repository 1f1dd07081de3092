"""Every entry point reports the typos in a game, and an experiment refuses those that change play."""

import shutil
from pathlib import Path

import gymnasium
import pytest

import tbrl
import tbrl.interfaces.gym
from tbrl.errors import IgnoredInputWarning, InputWarning
from tbrl.interfaces.cli.main import main
from tbrl.language import read_game
from tbrl.language.diagnostics import reject_ignored_input

GAME = str(Path(__file__).parents[1] / "cases" / "answers" / "typos.vgdl")
TYPO_LINES = {11, 12, 14}  # `scorechange=`, an over-indented rule, and `Win=`
RULE = "gem avatar > killSprite"

FUNCTIONS = {
    "load": lambda: tbrl.load(GAME),
    "solve": lambda: tbrl.solve(GAME, runs=1, max_steps=1),
    "solve with time_limit": lambda: tbrl.solve(GAME, runs=1, max_steps=1, time_limit=60),
    "check": lambda: tbrl.check(GAME),
    "chains": lambda: tbrl.chains(GAME),
    "theories": lambda: tbrl.theories(GAME, 1),
    "ask": lambda: tbrl.ask(GAME, RULE, given=RULE, effort=0.01),
    "gymnasium": lambda: gymnasium.make("tbrl/VGDL-v0", game=GAME),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_python_function_issues_a_warning_for_each_typo(name):
    with pytest.warns(IgnoredInputWarning) as caught:
        FUNCTIONS[name]()
    assert {(warning.message.file, warning.message.line) for warning in caught} == {
        (GAME, line) for line in TYPO_LINES
    }


@pytest.mark.parametrize(
    "arguments",
    [
        ["solve", GAME, "--runs", "1", "--max-steps", "1"],
        ["check", GAME],
        ["chains", GAME, "--json"],
        ["theories", GAME, "-n", "1"],
        ["ask", GAME, RULE, "--given", RULE, "--effort", "0.01"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_command_prints_each_typo_once(arguments, capsys):
    main(arguments)
    output = "".join(capsys.readouterr())
    assert [output.count(f"typos.vgdl:{line}:") for line in TYPO_LINES] == [1, 1, 1]


def test_import_reports_the_typos_of_a_game_that_the_table_names(tmp_path):
    for path in Path(GAME).parent.glob("typos*"):
        shutil.copy(path, tmp_path)
    table = tmp_path / "play.csv"
    table.write_text("player,game,run,action\np1,typos.vgdl,1,up\n")
    with pytest.warns(IgnoredInputWarning) as caught:
        tbrl.import_play(table, out=tmp_path / "people", simulated=True)
    assert {warning.message.line for warning in caught} >= TYPO_LINES


def test_experiment_refuses_to_start_and_writes_nothing(tmp_path, capsys):
    output_directory = tmp_path / "study"
    assert main(["play", GAME, "--experiment", "--out", str(output_directory), "--port", "0"]) == 2
    assert "an experiment cannot start" in capsys.readouterr().err
    assert not output_directory.exists()


CLEAN_GAME = """BasicGame
    SpriteSet
        avatar > MovingAvatar
        gem > Immovable color=GOLD
    LevelMapping
        g > gem
    InteractionSet
        gem avatar > killSprite scoreChange=5
    TerminationSet
        SpriteCounter stype=gem limit=0 win=True
"""


def read_edited_game(directory, original, replacement, level="Ag"):
    (directory / "game.vgdl").write_text(CLEAN_GAME.replace(original, replacement))
    (directory / "game_lvl0.txt").write_text(level)
    with pytest.warns(InputWarning):
        return read_game(directory / "game.vgdl")[0]


@pytest.mark.parametrize(
    ("original", "replacement", "level", "line"),
    [
        ("win=True", "Win=True", "Ag", 10),
        ("scoreChange", "scorechange", "Ag", 8),
        ("MovingAvatar", "MovingAvatar sped=2", "Ag", 3),
        ("=5\n", "=5\n          avatar gem > stepBack\n", "Ag", 9),
        ("", "", "AgG", 1),
    ],
)
def test_ignored_input_that_changes_play_is_rejected(tmp_path, original, replacement, level, line):
    theory, parsed_level = read_edited_game(tmp_path, original, replacement, level)
    with pytest.raises(tbrl.InputError) as caught:
        reject_ignored_input(theory, parsed_level)
    assert caught.value.line == line


@pytest.mark.parametrize(
    ("original", "replacement"),
    [("color=GOLD", "shrinkFactor=0.5"), ("g > gem", "g > gem\n        x > rock")],
)
def test_ignored_input_that_cannot_change_play_is_accepted(tmp_path, original, replacement):
    assert reject_ignored_input(*read_edited_game(tmp_path, original, replacement)) is None
