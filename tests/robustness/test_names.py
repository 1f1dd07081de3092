"""Every command accepts kind names that are keywords or non-ASCII, under a path that contains quotes."""

import csv
import io
import json
import re
import sys
from pathlib import Path

import pytest

from tbrl.interfaces.cli.main import main

PLAIN_NAMES, SPECIAL_NAMES = ("me", "rock", "gem", "box", "fire"), ("not", "Wall", "clé", "key_2", "is")
GAME = """BasicGame unlisted=block
    SpriteSet
        {0} > MovingAvatar color=White
        {1} > Passive color=Gray
        {2} > Passive color=Gold
        {3} > Passive color=Blue
        {4} > Passive color=Red
    LevelMapping
        A > {0}
        w > {1}
        g > {2}
        b > {3}
        f > {4}
    InteractionSet
        {2} {0} > killWithScoreChange value=1
        {3} {0} > bounceForward
        {4} {3} > transformTo stype={2}
        {0} {4} > killSprite
    TerminationSet
        SpriteCounter stype={2} limit=0 win=True
        SpriteCounter stype={0} limit=0 win=False
"""
QUESTIONS = """bias,pair,game,trigger,imagined,upheld,violated
purpose,1,g.vgdl,{0}/{2} or {0}/{3},{1} {3} > killSprite,involves {4},{3} {1} > transformTo stype={2}
"""
PLAY_TABLE = "player,game,run,action,bias,pair,upheld,violated\np,g.vgdl,1,right,purpose,1,70,20\n"


@pytest.fixture
def prepare_game(tmp_path, monkeypatch, capsys):
    """Return a function that writes the game with `names`, and returns a command runner and the directory."""

    def write_inputs(names):
        directory = tmp_path / f'l\'été "{names[0]}" 2'
        directory.mkdir()
        files = {
            "g.vgdl": GAME,
            "g_lvl0.txt": "Ag...\n.b.f.\n..w.g\n",
            "q.csv": QUESTIONS,
            "p.csv": PLAY_TABLE,
        }
        for name, text in files.items():
            (directory / name).write_text(text.format(*names), "utf-8")

        def run_command(*arguments, stdin=""):
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.format(*names).encode())))
            status = main([argument.format(*names, directory=directory) for argument in arguments])
            captured = capsys.readouterr()
            assert status == 0, captured.err
            return captured.out

        return run_command, directory

    return write_inputs


def test_results_are_the_same_as_with_plain_names(prepare_game):
    def collect_results(names):
        run_command, _ = prepare_game(names)
        solve_result = json.loads(run_command("solve", "{directory}/g.vgdl", "--json"))
        check_result = json.loads(run_command("check", "{directory}/g.vgdl", "--obstacle", "{1}", "--json"))
        chains = json.loads(run_command("chains", "{directory}/g.vgdl", "--json"))
        return solve_result["runs"], check_result["log_prior"], sorted(chains["forward"])

    runs, log_prior, forward = collect_results(PLAIN_NAMES)
    special_by_plain = dict(zip(PLAIN_NAMES, SPECIAL_NAMES, strict=True))
    renamed = [
        re.sub(r"\w+", lambda match: special_by_plain.get(match[0], match[0]), item) for item in forward
    ]
    assert collect_results(SPECIAL_NAMES) == (runs, log_prior, sorted(renamed))


@pytest.mark.slow
def test_every_other_command_accepts_special_names(prepare_game):
    run_command, directory = prepare_game(SPECIAL_NAMES)
    game, study_options = (
        "{directory}/g.vgdl",
        ["--questions", "{directory}/q.csv", "--effort", "0.05", "--workers", "1"],
    )
    assert "clé not > killWithScoreChange" in run_command("solve", game, "--out", "{directory}/run")
    assert json.loads(
        run_command("solve", game, "--theory", "{directory}/run/theory.vgdl", "--runs", "1", "--json")
    )["won"]
    assert "is key_2 > killBoth  # given" in run_command("theories", game, "--given", "is key_2 > killBoth")
    ask_output = run_command(
        "ask",
        game,
        "clé not > killWithScoreChange value=1",
        "--record",
        "{directory}/run",
        "--effort",
        "0.05",
    )
    assert "= 1 ± 0" in ask_output
    assert all(
        f'"{name}' in run_command("chains", game, "--format", "dot")
        for name in SPECIAL_NAMES
        if name != "Wall"
    )
    stdin = "why is\nwhynot Wall\nstep right\nasp avatar(A)\ndrop not is > killSprite\ngiven met not is\n"
    shell_output = run_command("shell", game, stdin=stdin)
    assert 'A = "not"' in shell_output and "clé not > killWithScoreChange value=1\n" in shell_output
    run_command("show", "{directory}/run", "-o", "{directory}/r.html")
    run_command("show", "{directory}/run", "-o", "{directory}/r.gif", "--rules")
    assert "clé not > killWith" in (directory / "r.html").read_text("utf-8")
    run_command("import", "{directory}/p.csv", "--simulated", "--out", "{directory}/people")
    run_command(
        "study",
        "biases",
        *study_options,
        "--participants",
        "{directory}/people",
        "--out",
        "{directory}/study",
    )
    with Path(directory, "study", "predictions.csv").open(encoding="utf-8") as file:
        assert all(0 < float(row["p_upheld"]) < 1 for row in csv.DictReader(file))
    assert (
        json.loads(run_command("fit", "{directory}/people", *study_options, "--json"))["players"][0][
            "answers"
        ]
        == 2
    )
