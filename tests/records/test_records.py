import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tbrl
from tbrl.errors import InputError
from tbrl.interfaces.cli.main import main
from tbrl.language import format_statement
from tbrl.records import BeliefsEntry, IntentEntry, StepEntry, read_record

VERSION_1 = Path(__file__).with_name("version_1.jsonl")


@pytest.fixture(scope="module")
def recorded_solve(tmp_path_factory):
    directory = tmp_path_factory.mktemp("play") / "new directory"
    return tbrl.solve("fill_the_gaps", seed=3, weight={"purpose": 1.5}, out=directory), directory


def test_record_reproduces_play_without_the_game_files(recorded_solve):
    result, directory = recorded_solve
    record = read_record(directory)
    assert (record.header.seed, record.header.weights["purpose"]) == (3, 1.5)
    assert any("bias(purpose, 3)" in text for text in record.header.biases)
    for run, reported in zip(record.runs, result.runs, strict=True):
        assert [step.action for step in run.steps] == reported["actions"]
        state = run.game.reset(seed=run.start.seed)
        for step in run.steps:
            state = run.game.step(state, step.action)
            assert state.score == step.score
        assert (state.outcome or "stuck") == run.outcome == reported["outcome"]


def test_record_stores_observed_statements_and_final_beliefs(recorded_solve):
    result, directory = recorded_solve
    runs = read_record(directory).runs
    observed = {text for run in runs for step in run.steps for text in (*step.fired, *step.goals)}
    last = runs[-1].entries[-1]
    assert isinstance(last, BeliefsEntry)
    assert sum(particle.weight for particle in last.particles) == pytest.approx(1)
    assert observed | set(last.particles[0].guesses) == {
        format_statement(statement, "paper") for statement in result.learned.statements
    }


def test_recording_does_not_change_play(recorded_solve):
    assert tbrl.solve("fill_the_gaps", seed=3, weight={"purpose": 1.5}).runs == recorded_solve[0].runs


def test_a_record_is_never_overwritten(recorded_solve, capsys):
    file = recorded_solve[1] / "record.jsonl"
    before = file.read_bytes()
    assert main(["solve", "fill_the_gaps", "--out", str(recorded_solve[1])]) == 2
    assert "already there" in capsys.readouterr().err
    assert main(["solve", "fill_the_gaps", "--out", str(file)]) == 2
    assert file.read_bytes() == before


def test_bad_input_leaves_no_record_behind(tmp_path):
    assert main(["solve", "fill_the_gaps", "--weight", "nonsense=1", "--out", str(tmp_path / "out")]) == 2
    assert not (tmp_path / "out").exists()


def test_killed_run_keeps_every_reported_statement(tmp_path):
    command = [sys.executable, "-m", "tbrl", "solve", "push_freeze", "--out", str(tmp_path)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
        found = next(line for line in child.stderr if ">" in line).partition(": ")[2].strip()
        child.send_signal(signal.SIGKILL)
    assert found in [text for step in read_record(tmp_path).runs[0].steps for text in step.fired]


def test_version_1_opens_whole():
    record = read_record(VERSION_1)
    (run,) = record.runs
    assert [type(entry) for entry in run.entries] == [BeliefsEntry, IntentEntry, StepEntry, StepEntry]
    assert (run.steps[-1].contacts, run.steps[-1].fired) == ([("me", "clé")], ["clé me > killSprite"])
    state = run.game.step(run.game.step(run.game.reset(), "right"), "right")
    assert state.outcome == run.outcome == "win"


def test_truncated_record_loses_only_its_last_line(tmp_path):
    data, file = VERSION_1.read_bytes(), tmp_path / "record.jsonl"
    for end in range(data.index(b"\n") + 1, len(data)):
        file.write_bytes(data[:end])
        complete = [json.loads(line) for line in data[: end + 1].split(b"\n")[:-1]]
        steps = [step for run in read_record(tmp_path).runs for step in run.steps]
        assert len(steps) == sum(entry["type"] == "step" for entry in complete)


def test_a_byte_order_mark_and_crlf_change_nothing(tmp_path):
    (tmp_path / "record.jsonl").write_bytes(
        b"\xef\xbb\xbf" + VERSION_1.read_bytes().replace(b"\n", b"\r\n\r\n")
    )
    assert read_record(tmp_path).runs[0].entries == read_record(VERSION_1).runs[0].entries


@pytest.mark.parametrize(
    ("old", "new", "line", "reason"),
    [
        ('"version":1', '"version":2', 1, "format version 2"),
        ('"action":"right"', '"action":"jump"', 5, "jump"),
        ('{"type":"intent"', '{"type":"intent', 4, "not a line of a record"),
        ("killSprite", "killSprit", 2, "unknown effect"),
        ('"width":3', '"width":3000000', 2, "limit"),
        ('["me",0,0]', '["you",0,0]', 2, "you"),
    ],
)
def test_corruption_is_located(tmp_path, old, new, line, reason):
    (tmp_path / "record.jsonl").write_text(VERSION_1.read_text("utf-8").replace(old, new, 1), "utf-8")
    with pytest.raises(InputError, match=reason) as caught:
        read_record(tmp_path).runs[0].game.reset()
    assert caught.value.line == line


@given(st.data())
def test_any_corruption_gives_a_record_or_a_located_error(tmp_path_factory, data):
    original = VERSION_1.read_bytes()
    offset = data.draw(st.integers(0, len(original)))
    file = tmp_path_factory.getbasetemp() / "damaged.jsonl"
    file.write_bytes(
        original[:offset]
        + data.draw(st.binary(max_size=4))
        + original[offset + data.draw(st.integers(0, 40)) :]
    )
    try:
        assert all(run.game.reset().outcome is None for run in read_record(file).runs)
    except InputError as error:
        assert error.file == str(file) and error.line
