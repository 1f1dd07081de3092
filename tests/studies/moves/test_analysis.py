"""`tbrl analyze`, and the beliefs in the replay of a person."""

import csv
import json
import math
import re

import pytest

import tbrl
from tbrl.environment.vgdl import VgdlEnvironment
from tbrl.interfaces.cli.main import main
from tbrl.studies.moves.beliefs import compute_divergence

ACTIONS = ("right", "wait", "down", "use", "right", "right")
"""The avatar collects a coin, pushes the box, and dies in the fire."""


def read_rows(path, delimiter=","):
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


@pytest.mark.parametrize("observe", [pytest.param("rules", marks=pytest.mark.slow), "states"])
def test_measures_match_an_agent_that_follows_the_same_steps(import_moves, observe):
    records = import_moves("player,run,action", [f"p1,1,{action}" for action in ACTIONS], observe=observe)
    rows = tbrl.analyze(records, seed=3, set={"lapse_rate": 0.2}).steps
    [run] = tbrl.read_record(records / "p1").runs
    agent = tbrl.Agent(seed=3, observe=observe, set={"lapse_rate": 0.2})
    environment = VgdlEnvironment(run.game, agent.anonymizer, observe)
    agent.start_episode(environment.reset(0))
    for number, (row, action) in enumerate(zip(rows, ACTIONS, strict=True), 1):
        assert (row["player"], row["game"], row["run"], row["step"], row["action"]) == (
            "p1",
            "yard",
            1,
            number,
            action,
        )
        assert row["action_probability"] == agent.get_action_probabilities()[action.replace("use", "wait")]
        assert row["belief_change"] == row["rule_change"] + row["termination_change"] + row["class_change"]
        agent.observe_transition(action, environment.step(action))
    assert [row["surprise"] > 1 for row in rows] == [True, False, True, False, False, True]
    assert (rows[1]["belief_change"], rows[1]["action_probability"]) == (0, pytest.approx(0.2 / 5))
    assert rows[-1]["entropy"] < rows[0]["entropy"]
    assert (rows[0]["subgoal"], rows[-1]["outcome"]) == ("test me coin", "loss")


@pytest.mark.slow
def test_a_prior_that_expects_an_event_is_less_surprised_and_a_query_follows_it(import_moves, yard):
    records = import_moves(
        "player,run,action", [f"p1,{run},{action}" for run in (1, 2) for action in ACTIONS]
    )
    bias = yard.with_name("fire.lp")
    bias.write_text(
        'bias(fire, 9).\nviolated(fire, K) :- colour(K, "orange"), avatar(A), not rule(A, K, killSprite).\n'
    )
    plain = tbrl.analyze(records, query='deadly("fire")').steps
    informed = tbrl.analyze(records, bias=bias).steps
    assert informed[5]["surprise"] < plain[5]["surprise"] - 2
    assert plain[4]["query_1"] < 0.5 < 0.95 < plain[5]["query_1"]
    assert sum(row["surprise"] + row["belief_change"] for row in plain[6:]) < 0.5


def test_the_divergence_of_a_worked_example():
    expected = 0.5 * math.log(0.5 / 0.25) + 0.5 * math.log(0.5 / 0.75) + 0.96 * math.log(0.98 / 0.02)
    assert compute_divergence({"a": 0.5, "b": 1, "c": 0.01}, {"a": 0.25}) == pytest.approx(expected)


def test_times_and_extra_columns_reach_the_table_and_the_bids_events(import_moves, tmp_path, capsys):
    rows = ["sub-0_1,x,right,1234.567891,-3,=1+1,a\tb", "sub-0_1,x,wait,1236,4,,"]
    records = import_moves("player,run,action,time_s,entropy,note,duration", rows)
    assert main(["analyze", str(records), "--out", str(tmp_path / "out"), "--bids", "--json"]) == 0
    first, second = read_rows(tmp_path / "out" / "steps.csv")
    assert json.loads(capsys.readouterr().out)["columns"] == list(first)
    expected = {"time": "1234.567891", "run_label": "x", "extra_entropy": "-3", "note": "'=1+1"}
    assert first.items() >= expected.items() and second["note"] == ""
    events = read_rows(tmp_path / "out/bids/sub-01/func/sub-01_task-yard_run-01_events.tsv", "\t")
    assert list(events[0].items())[:3] == [
        ("onset", "1234.567891"),
        ("duration", "0"),
        ("trial_type", "right"),
    ]
    assert (events[0]["extra_duration"], events[1]["note"], events[0]["surprise"]) == (
        "a b",
        "n/a",
        first["surprise"],
    )


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (["p1,1,right,1", "p1,1,left,"], {"bids": True}, "record.jsonl:2: BIDS events need .* step 2 of"),
        (["p_1,1,right,1", "p-1,1,left,2"], {"bids": True}, "would have the same BIDS label 'p1'"),
        (["p1,1,right,1"], {"bids_run": "scan"}, "step 1 of this run has no value in 'scan'"),
        (["p1,1,right,1"], {"query": 'deadly("fier")'}, "fier"),
        (["p1,1,right,1"], {"set": {"persistence": 2}}, "persistence must be a number from 0 to 1"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(import_moves, tmp_path, rows, options, message):
    with pytest.raises(tbrl.InputError, match=message):
        tbrl.analyze(import_moves("player,run,action,time_s", rows), out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_the_runs_of_one_scan_share_an_events_file(import_moves, tmp_path):
    records = import_moves(
        "player,run,action,time_s,Scan", ["p1,1,wait,5,3", "p1,2,wait,9,3", "p1,3,wait,2,4"]
    )
    rows = tbrl.analyze(records, out=tmp_path / "out", bids_run="Scan").steps
    assert rows[0]["surprise"] == rows[0]["belief_change"] == 0
    files = sorted((tmp_path / "out/bids/sub-p1/func").glob("*.tsv"))
    assert {file.name: [(row["run"], row["onset"]) for row in read_rows(file, "\t")] for file in files} == {
        "sub-p1_task-games_run-03_events.tsv": [("1", "5.0"), ("2", "9.0")],
        "sub-p1_task-games_run-04_events.tsv": [("3", "2.0")],
    }


def test_a_record_whose_actions_give_another_score_is_refused(import_moves):
    file = import_moves("player,run,action", ["p1,1,right"]) / "p1" / "record.jsonl"
    file.write_text(file.read_text().replace('"action":"right"', '"action":"down"'))
    with pytest.raises(tbrl.InputError, match=r"record\.jsonl:2: this run does not repeat"):
        tbrl.analyze(file)


def test_the_replay_of_a_person_shows_the_measures_and_beliefs(import_moves):
    records = import_moves("player,run,action", [f"p1,1,{action}" for action in ACTIONS[:2]])

    def read_timeline(**options):
        data = re.search(r'type="application/json">(.*?)</script>', tbrl.show(records / "p1", **options).html)
        return json.loads(data[1])["panels"][0]["timeline"]

    timeline, [first, _] = read_timeline(), tbrl.analyze(records).steps
    assert (
        f"P(action) {first['action_probability']:.2f} · surprise {first['surprise']:.1f}"
        in dict(timeline["intents"])[0]
    )
    assert [posterior["frame"] for posterior in timeline["posteriors"]] == [0, 1]
    assert dict(timeline["posteriors"][1]["probabilities"])["SpriteCounter stype=coin limit=0 win=True"] > 0.3
    assert read_timeline(beliefs=False)["posteriors"] == []
