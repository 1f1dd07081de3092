"""Recorded play as evidence."""

import json
from random import Random

import pytest

import tbrl
from tbrl.language import parse_line, read_theory
from tbrl.prior import HypothesisSpace
from tbrl.workbench.evidence_parser import build_evidence_summary

GAME = """BasicGame unlisted=block
    SpriteSet
        me > MovingAvatar color=Blue
        wall > Passive color=Gray
        coin > Passive color=Gold
        box > Passive color=Brown
    LevelMapping
        A > me
        w > wall
        c > coin
        b > box
    InteractionSet
        coin me > killSprite
        box me > bounceForward
    TerminationSet
        SpriteCounter stype=coin limit=0 win=True
"""


def write_record(directory, path, actions):
    """Write a record of `actions` on the game's first level, with only the required fields."""
    game = tbrl.load(path)
    level, state = game.level, game.reset(seed=0)
    entries = [
        {"type": "header", "version": 1, "seed": 0, "settings": {}, "weights": {}, "biases": []},
        {"type": "start", "game": path.read_text(), "level": "it", "seed": 0}
        | {
            "width": level.width,
            "height": level.height,
            "sprites": [placement[:3] for placement in level.placements],
        },
    ]
    for action in actions:
        if not state.outcome:
            state = game.step(state, action)
            entries.append({"type": "step", "action": action, "score": state.score})
    directory.mkdir()
    (directory / "record.jsonl").write_text("".join(json.dumps(entry) + "\n" for entry in entries))
    return directory


@pytest.fixture
def game(tmp_path):
    (tmp_path / "coins_lvl0.txt").write_text("wwwwwww\nw.bAccw\nwwwwwww\n")
    (tmp_path / "coins.vgdl").write_text(GAME)
    return tmp_path / "coins.vgdl"


@pytest.fixture
def record(tmp_path, game):
    """The avatar walks into a wall, and takes one coin of two."""
    return write_record(tmp_path / "run", game, ["up", "right"])


def test_ask_counts_the_statements_that_a_record_shows_or_refutes(game, record):
    def ask_probability(statement):
        return tbrl.ask(game, statement, record=record, effort=0.1).probability

    assert ask_probability("coin me > killSprite") == 1
    assert (
        ask_probability("wall me > bounceForward")
        == ask_probability("SpriteCounter stype=coin limit=1 win=True")
        == 0
    )
    assert (
        0
        < ask_probability("box me > bounceForward")
        < ask_probability("SpriteCounter stype=coin limit=0 win=True")
        < 1
    )


def test_records_and_given_evidence_are_combined(run_cli, tmp_path, game, record):
    second_record = write_record(tmp_path / "other", game, ["left"])
    termination = "SpriteCounter stype=me limit=0 win=False"
    status, stdout, _ = run_cli(
        "theories", game, "-n1", "--record", record, "--record", second_record, "--given", termination
    )
    given = {line.partition("#")[0].strip() for line in stdout.splitlines() if line.endswith("# given")}
    assert (status, given) == (0, {"coin me > killSprite", "box me > bounceForward", termination})


def test_the_shell_keeps_the_record_and_its_obstacles(run_cli, game, record):
    commands = "given met box me\nforget\nasp obstacle(K)\nask coin me > killSprite\n"
    status, stdout, _ = run_cli("shell", game, "--record", record, stdin=commands)
    assert (status, stdout.splitlines()[1:]) == (
        0,
        [f"given: the record {record}", 'K = "wall"', "P(coin me > killSprite) = 1 ± 0"],
    )


def test_a_record_that_solve_wrote_shows_the_win(run_cli, tmp_path, game):
    assert run_cli("solve", game, "--out", tmp_path / "solved")[0] == 0
    termination = "SpriteCounter stype=coin limit=0 win=True"
    _, stdout, _ = run_cli(
        "ask", game, termination, "--record", tmp_path / "solved", "--json", "--effort", 0.1
    )
    assert json.loads(stdout)["probability"] == 1


@pytest.mark.parametrize("name", ["gvgai/bait.txt", "gvgai/zelda.txt", "empa/butterflies.txt"])
def test_a_record_of_a_corpus_game_refutes_no_true_statement(corpus, tmp_path, name):
    actions = Random(0).choices(["up", "down", "left", "right"], k=60)
    theory = read_theory(corpus / name)
    evidence_summary = build_evidence_summary(
        theory, record=write_record(tmp_path / "run", corpus / name, actions)
    )
    candidates = HypothesisSpace(evidence_summary, theory.statements)
    seen, true = (
        {atom for statement in source.statements for atom in candidates.get_atoms(statement)}
        for source in (evidence_summary.seen, theory)
    )
    assert seen
    assert candidates.find_refuted(evidence_summary) & true <= seen <= true


def test_a_statement_about_a_parent_kind_and_those_about_its_leaves_imply_each_other(corpus):
    game = corpus / "gvgai" / "bait.txt"
    parent, *leaves = (f"{kind} wall > stepBack" for kind in ("avatar", "nokey", "withkey"))
    assert parse_line(parent, read_theory(game)) in read_theory(game).rules
    assert tbrl.ask(game, parent, given=[*leaves, "met avatar wall"], effort=0.01).probability == 1
    assert tbrl.ask(game, leaves[0], given=[parent, "met avatar wall"], effort=0.01).probability == 1


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("box", "crate", "record.jsonl:2: this run is of another game: it has a kind 'crate'"),
        ("Gold", "Red", "record.jsonl:2: this run is of another game: its 'coin' has another colour"),
        ('"score": 0', '"score": 7', "record.jsonl:2: this run does not repeat"),
        ('"up"', '"jump"', "record.jsonl:3: not a line of a record"),
    ],
)
def test_a_mismatched_record_is_refused(run_cli, game, record, old, new, reason):
    path = record / "record.jsonl"
    path.write_text(path.read_text().replace(old, new))
    status, stdout, stderr = run_cli("theories", game, "--record", record)
    assert (status, stdout) == (2, "")
    assert reason in stderr
