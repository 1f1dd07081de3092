"""`tbrl solve` and `tbrl games`: their output and their exit statuses."""

import json
import os
import pty
import subprocess
import sys

import pytest

from tbrl.interfaces.cli.main import main
from tbrl.language import bundled_games, parse
from tbrl.records import BeliefsEntry, read_record

TBRL_COMMAND = [sys.executable, "-m", "tbrl"]
GAME = """BasicGame unlisted=block
    SpriteSet
        me > MovingAvatar
        [red]gem > Passive
    LevelMapping
        A > me
        g > [red]gem
    InteractionSet
        [red]gem me > killSprite
    TerminationSet
        SpriteCounter stype=[red]gem limit=0 win=True
"""


@pytest.fixture
def game(tmp_path):
    directory = tmp_path / "it's a café"
    directory.mkdir()
    (directory / "gem.vgdl").write_text(GAME)
    for number, level in ((2, "A.g"), (10, "g\nA")):
        (directory / f"gem_lvl{number}.txt").write_text(level)
    return directory / "gem.vgdl"


def test_json_is_all_of_stdout_and_levels_go_in_numeric_order(game, capsys):
    assert main(["solve", str(game), "--json"]) == 0
    stdout, stderr = capsys.readouterr()
    document = json.loads(stdout)
    assert [(run["level"], run["actions"]) for run in document["runs"]] == [
        ("gem_lvl2.txt", ["right", "right"]),
        ("gem_lvl10.txt", ["up"]),
    ]
    assert parse(document["theory"]).rules[0] == parse(GAME).rules[0]
    assert "paper dialect" in stderr and "[red]gem me > killSprite" in stderr


def test_the_table_is_followed_by_the_annotated_theory(game, capsys):
    main(["solve", str(game), "--runs", "2", "--keep-playing"])
    table, _, theory = capsys.readouterr().out.partition("BasicGame")
    assert [line.split()[:3] for line in table.strip().splitlines()[1:]] == [
        [level, run, "win"] for level in ("gem_lvl2.txt", "gem_lvl10.txt") for run in "12"
    ]
    annotations = {
        line.split("#")[0].strip(): line.split("#")[1].strip() for line in theory.splitlines() if "#" in line
    }
    assert annotations["[red]gem me > killSprite"] == "seen"
    main(["solve", str(game), "--runs", "1", "--max-steps", "1", "--level", "gem_lvl2.txt"])
    stdout = capsys.readouterr().out
    assert "# seen" not in stdout
    assert "# Never tested:\n#   me with [red]gem\n" in stdout


def test_particles_sets_the_number_of_theories_in_the_record(game, tmp_path):
    assert main(["solve", str(game), "--particles", "3", "--out", str(tmp_path / "run")]) == 0
    record = read_record(tmp_path / "run")
    entries = [entry for run in record.runs for entry in run.entries if isinstance(entry, BeliefsEntry)]
    assert record.header.settings["particles"] == 3
    assert max(len(entry.particles) for entry in entries) == 3


@pytest.mark.parametrize("value", ["0", "-1", "2.5", "ten", "1001"])
def test_a_bad_particle_count_gives_status_2(game, capsys, value):
    try:
        status = main(["solve", str(game), "--particles", value])
    except SystemExit as error:
        status = error.code
    stdout, stderr = capsys.readouterr()
    assert (status, stdout) == (2, "")
    assert "particles" in stderr.splitlines()[-1] and value in stderr.splitlines()[-1]


def test_a_level_that_is_not_won_gives_status_1(game, capsys):
    assert main(["solve", str(game), "--runs", "2", "--max-steps", "1", "--json"]) == 1
    assert [run["outcome"] for run in json.loads(capsys.readouterr().out)["runs"]] == [
        "stuck",
        "stuck",
        "win",
    ]


def test_the_time_limit_stops_with_the_results_so_far(capsys):
    assert main(["solve", "push_freeze", "--time-limit", "0.001", "--json"]) == 1
    result = json.loads(capsys.readouterr().out)
    assert set(result["failures"].values()) == {"out_of_time"}
    # On a loaded machine the limit may pass before the first run starts.
    assert [run["outcome"] for run in result["runs"]] in ([], ["stuck"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fill_the_gap"], "did you mean 'fill_the_gaps'"),
        (["fill_the_gaps", "--level", "nowhere.txt"], "nowhere.txt"),
        (["fill_the_gaps", "--weight", "purpos=1"], "did you mean 'purpose'"),
        (["fill_the_gaps", "--weight", "purpose=nan"], "number"),
        (["fill_the_gaps", "--time-limit", "-1"], "greater than 0"),
    ],
)
def test_bad_input_gives_status_2_and_a_reason(arguments, message, capsys):
    assert main(["solve", *arguments]) == 2
    stdout, stderr = capsys.readouterr()
    assert not stdout and message in stderr


def test_an_error_in_the_game_reports_its_line_and_column(game, capsys):
    game.write_text(GAME.replace("killSprite", "killSprit"))
    assert main(["solve", str(game)]) == 2
    assert capsys.readouterr().err.startswith(
        f"{game}:9:23: unknown effect 'killSprit' (did you mean 'killSprite'?)"
    )


def test_games_lists_every_bundled_game(capsys):
    assert main(["games"]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == list(bundled_games())


def test_help_loads_no_heavy_library():
    process = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "tbrl", "solve", "--help"], capture_output=True, text=True
    )
    assert "--keep-playing" in process.stdout
    assert not {"clingo", "lark", "numpy", "pyswip", "rich"} & {
        line.split("|")[-1].strip() for line in process.stderr.splitlines()
    }


def test_without_prolog_one_line_gives_the_install_command(tmp_path):
    environment = {
        "PATH": str(tmp_path),
        "LIBSWIPL_PATH": str(tmp_path / "none"),
        "SWI_HOME_DIR": str(tmp_path),
    }
    process = subprocess.run(
        [*TBRL_COMMAND, "solve", "fill_the_gaps"], capture_output=True, text=True, env=environment
    )
    assert process.returncode == 2
    assert len(process.stderr.splitlines()) == 1 and "apt-get install" in process.stderr


@pytest.mark.slow
def test_one_seed_gives_one_result_whatever_the_hash_seed_and_whether_or_not_it_is_watched():
    command = [
        *TBRL_COMMAND,
        "solve",
        "collect_the_key",
        "--seed",
        "7",
        "--runs",
        "2",
        "--max-steps",
        "20",
        "--json",
        "--pace",
        "0",
    ]
    unwatched = subprocess.run(command, capture_output=True, env={**os.environ, "PYTHONHASHSEED": "1"})
    master_fd, slave_fd = pty.openpty()
    environment = {**os.environ, "PYTHONHASHSEED": "2", "TERM": "xterm-256color", "COLUMNS": "100"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=slave_fd, env=environment) as watched:
        os.close(slave_fd)
        terminal_output = b""
        try:
            while chunk := os.read(master_fd, 65536):
                terminal_output += chunk
        except OSError:  # Linux raises EIO once the slave end is closed.
            pass
        assert watched.stdout.read() == unwatched.stdout
    os.close(master_fd)
    assert b"the way to win" in terminal_output and b"48;" in terminal_output, (
        "expected the subgoal and a board in colour"
    )
