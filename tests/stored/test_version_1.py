"""Open each sample in v1/ with each reader that its README names. Expected values come from raw files."""

import csv
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import msgspec
import pytest

import tbrl
from tbrl.errors import InputWarning
from tbrl.interfaces.cli.main import main
from tbrl.language import format_statement, read_theory
from tbrl.studies.biases.play import measure_runs
from tbrl.studies.biases.questions import read_blocks

SAMPLES = Path(__file__).parent / "v1"
RECORDS = sorted(
    path.relative_to(SAMPLES).as_posix() for path in SAMPLES.rglob("*.jsonl") if path.stem != "journal"
)


@pytest.fixture
def samples(tmp_path):
    return shutil.copytree(SAMPLES, tmp_path / "v1")


def load_entries(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def select_entries(entries, *types):
    return [entry for entry in entries if entry["type"] in types]


def load_rows(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def read_files(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.rglob("[!.]*.*")}


def test_every_record_is_covered():
    assert len(RECORDS) == 10


@pytest.mark.parametrize("name", RECORDS)
def test_a_record_is_read_without_loss(samples, name):
    entries, record = load_entries(samples / name), tbrl.read_record(samples / name)
    runs = [*record.runs, *record.instances]
    starts = [run.start for run in record.runs] + [run.instance for run in record.instances]
    parsed = [record.header]
    for start, run in zip(starts, runs, strict=True):
        parsed += [start, *run.entries]
    assert json.loads(msgspec.json.encode(parsed)) == [entry for entry in entries if entry["type"] != "end"]
    expected_outcomes = [entry["outcome"] for entry in select_entries(entries, "end")]
    assert [run.outcome for run in runs if run.outcome] == expected_outcomes


@pytest.mark.parametrize("name", [n for n in RECORDS if not n.startswith("study/") or "paper-semantic" in n])
def test_show_replays_every_step(samples, name, monkeypatch):
    monkeypatch.setattr("tbrl.interfaces.replay.chain_graphs.MAX_GRAPHS", 4)
    assert main(["show", str(samples / name), "-o", str(samples / "replay.html")]) == 0
    page = (samples / "replay.html").read_text("utf-8")
    (panel,) = json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])["panels"]
    scores = [frame.get("score", 0) for animation in panel["animations"] for frame in animation["frames"][1:]]
    assert scores == [step["score"] for step in select_entries(load_entries(samples / name), "step")]


@pytest.mark.parametrize(
    ("name", "game", "statement"),
    [
        ("solve_rules", "fill_the_gaps", "type3 type2 > transformTo stype=type6"),
        ("solve_events", "wasp_orchard", "apple avatar > changeScore value=1"),
    ],
)
def test_ask_takes_a_record_as_evidence(samples, name, game, statement):
    steps = select_entries(load_entries(samples / name / "record.jsonl"), "step")
    assert any(statement in step.get("fired", ()) for step in steps)
    assert tbrl.ask(game, statement, record=samples / name, effort=0.01).probability > 0.5


@pytest.mark.parametrize(
    ("name", "game"), [("solve_rules", "fill_the_gaps"), ("solve_events", "wasp_orchard")]
)
def test_solve_starts_from_a_saved_theory(samples, name, game):
    path = samples / name / "theory.vgdl"
    expected = {line.split("#")[0].strip() for line in path.read_text().splitlines() if "# seen" in line}
    theory = read_theory(path)
    assert expected <= {format_statement(statement, theory.dialect) for statement in theory.statements}
    assert set(theory.rules) <= set(tbrl.solve(game, theory=path, runs=1, max_steps=1).learned.rules)


@pytest.mark.slow
def test_fit_reads_the_moves_of_a_task(samples):
    fits = tbrl.fit_planner(samples / "task", all_instances=True, value_samples=1, workers=1)
    assert {(fit["player"], fit["task"], fit["moves"]) for fit in fits} == {("simulated rules 0", "onvt", 9)}


@pytest.mark.slow
def test_fit_reads_imported_answers(samples):
    with pytest.warns(InputWarning, match="Table 12"):
        fitted = tbrl.fit_biases(samples / "imported", effort=0.01, workers=1)
    assert [(row["player"], row["simulated"], row["answers"]) for row in fitted.players] == [("p1", True, 2)]
    assert len(fitted.weights) == 6


def test_the_play_table_imports_to_the_same_record(samples):
    tbrl.import_play(samples / "play.csv", samples / "again", simulated=True)
    unlabelled = {
        path: content.replace(b',"label":"1"', b"") for path, content in read_files(samples / "again").items()
    }
    assert unlabelled == read_files(samples / "imported")


def test_a_studys_records_give_its_table_of_runs(samples):
    (block,) = read_blocks(games="fill_the_gaps")
    rows = []
    for path in (samples / "study" / "records").rglob("record.jsonl"):
        model, prior = path.parents[2].name.split("-")
        labels = {"agent": path.parents[1].name, "model": model, "prior": prior}
        rows += [labels | row for row in measure_runs(block, tbrl.read_record(path).runs)]
    expected = load_rows(samples / "study" / "runs.csv")
    assert len(rows) == len(expected) == 12
    assert {frozenset((key, str(value)) for key, value in row.items()) for row in rows} == {
        frozenset(row.items()) for row in expected
    }


def test_a_study_refuses_new_results_and_is_unchanged(samples):
    with pytest.raises(tbrl.InputError, match=r"study\.json:1: .*cannot be resumed"):
        tbrl.study_biases(samples / "study", games="fill_the_gaps", agents=1, effort=0.1, workers=1)
    assert read_files(samples / "study") == read_files(SAMPLES / "study")


def test_an_experiment_exports_the_same_tables(samples):
    directory = samples / "experiment"
    for table in directory.glob("*.csv"):
        table.unlink()
    assert main(["play", "--export", str(directory)]) == 0
    assert read_files(directory) == read_files(SAMPLES / "experiment")


def test_an_experiment_resumes_and_new_records_store_the_questions(samples):
    directory = samples / "experiment"
    record = directory / "participants" / "p1" / "record.jsonl"
    stored = record.read_bytes()
    command = [sys.executable, "-m", "tbrl", "play", "fill_the_gaps", "--experiment", "--simulated"]
    with subprocess.Popen(
        [*command, "--out", directory, "--port=0"], stdout=subprocess.PIPE, text=True
    ) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0] + "turn"

            def send_event(turn, event, participant="p1"):
                body = {"query": f"?participant={participant}", "key": "0" * 48, "turn": turn, "event": event}
                request = Request(url, json.dumps(body).encode(), {"Content-Type": "application/json"})
                with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
                    return json.load(response)

            assert send_event(-1, None)["turn"] == 8
            assert record.read_bytes() == stored
            # The stored play triggered a pair two steps ago, so the next step makes it due.
            assert len(send_event(8, {"action": "up"})["screen"]["dialog"]["scales"]) == 2
            send_event(9, {"action": "next", "values": [40, 40]})
            for turn, action in enumerate(["next", "give_up", "next", "next"]):
                send_event(turn, {"action": action}, "p2")
        finally:
            server.terminate()
    assert record.read_bytes().startswith(stored)
    (run,) = tbrl.read_record(record).runs
    assert [step.action for step in run.steps] == ["right", "right", "down", "right", "up"]
    assert [(answer.bias, answer.pair, answer.upheld) for answer in run.answers] == [
        ("non_arbitrary", "1", 40)
    ]
    questions = tbrl.read_record(directory / "participants" / "p2").header.questions
    assert [row.key for row in questions] == [
        ("non_arbitrary", "1"),
        ("attainability", "1"),
        ("win_lose", "2"),
    ]
    assert questions[0].violated == "SpriteCounter stype=type3 limit=2 win=True"
