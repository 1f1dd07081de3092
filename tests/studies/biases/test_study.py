import csv
import json
from collections import Counter
from random import Random

import pytest

import tbrl
from tbrl.interfaces.cli.main import main
from tbrl.prior import Prior
from tbrl.studies.biases.fitting import read_weights
from tbrl.studies.biases.play import INTERACTIONS, measure_runs
from tbrl.studies.biases.players import iterate_question_contexts, read_players
from tbrl.studies.biases.predictions import estimate_eq13, predict_answers
from tbrl.studies.biases.questions import read_blocks

HEADER = "player,game,run,action,bias,pair,upheld,violated\n"
MOVES = {"u": "up", "d": "down", "l": "left", "r": "right"}


def read_rows(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def import_script(yard, script, name="play", players=("ann",)):
    """Import `script` as records. In it, letters are moves, `|` starts a run, and a tuple is an answer."""
    lines = []
    for player in players:
        run = 1
        for item in (item for part in script for item in ([part] if isinstance(part, tuple) else part)):
            run += item == "|"
            if item != "|":
                cells = ("", *item) if isinstance(item, tuple) else (MOVES[item],)
                lines.append(",".join(map(str, (player, "yard.vgdl", run, *cells))))
    (table := yard.with_name(f"{name}.csv")).write_text(HEADER + "\n".join(lines))
    tbrl.import_play(table, yard.with_name(name), simulated=True)
    return yard.with_name(name)


def read_scripted_runs(yard, script):
    (block,) = read_blocks(yard)
    return block, read_players(import_script(yard, script), [block])[0].runs


def test_the_bundled_questions_are_three_pairs_for_each_bias_on_seven_games():
    blocks = read_blocks()
    assert len(blocks) == 7
    assert Counter(pair.bias for block in blocks for pair in block.pairs) == dict.fromkeys(
        Prior.load().semantic, 3
    )


def test_a_pair_occurs_once_at_its_trigger_with_the_evidence_of_earlier_runs(yard):
    block, runs = read_scripted_runs(yard, ["dr|r|r"])
    by_bias = {
        context.pair.bias: context.evidence_summary.seen.rules
        for context in iterate_question_contexts(block, runs)
    }
    assert by_bias == {
        "non_arbitrary": block.theory.rules[:1],
        "informativeness": block.theory.rules[:2],
        "attainability": block.theory.rules[:2],
    }


def test_an_answered_pair_uses_the_evidence_at_its_answer(yard):
    block, runs = read_scripted_runs(yard, ["rd", ("informativeness", 1, 80, 20), "rr"])
    context = next(context for context in iterate_question_contexts(block, runs) if context.answer)
    assert {rule.patient for rule in context.evidence_summary.seen.rules} == {"box", "coin"}
    assert context.evidence_summary.seen.terminations == ()


def test_the_marginal_matches_ask_and_only_the_semantic_prior_separates_the_pair(yard):
    block, runs = read_scripted_runs(yard, ["r"])
    priors = {name: Prior.load(name) for name in ("semantic", "syntactic")}
    rows = {(row["prior"], row["bias"]): row for row in predict_answers(block, runs, priors, 0.5, "seed")}
    answer = tbrl.ask(
        yard.with_name("yard.vgdl"),
        "SpriteCounter stype=coin limit=0 win=True",
        record=yard.with_name("play") / "ann",
    )
    semantic, syntactic = rows["semantic", "informativeness"], rows["syntactic", "informativeness"]
    assert semantic["p_upheld"] == pytest.approx(
        answer.probability, abs=4 * (answer.stderr + semantic["stderr_upheld"])
    )
    assert semantic["p_upheld"] > 2 * semantic["p_violated"]
    assert syntactic["p_upheld"] == pytest.approx(syntactic["p_violated"], rel=0.25)
    # With half the particles constrained and all scores equal, Eq. 13 is 0.5 or slightly more.
    assert 0.5 - 1e-9 <= syntactic["eq13_upheld"] <= 0.7
    # There has been one fire and no win, so that count cannot be the winning termination.
    assert (semantic["open"], rows["semantic", "non_arbitrary"]["open"]) == (True, False)


def test_observed_statements_are_certain_and_an_imagined_rule_overrides_evidence(yard):
    block, runs = read_scripted_runs(
        yard, ["drr|rrdd", "r", ("informativeness", 1, 99, 1), ("attainability", 1, 50, 50)]
    )
    by_bias = {context.pair.bias: context for context in iterate_question_contexts(block, runs)}
    (row,) = (
        r
        for r in predict_answers(block, runs, {"p": Prior.load()}, 0.1, "")
        if r["bias"] == "informativeness"
    )
    assert (row["p_upheld"], row["p_violated"], row["open"]) == (1, 0, False)
    assert estimate_eq13(by_bias["informativeness"], [Prior.load()], Random(0)) == [
        [pytest.approx(1), pytest.approx(0, abs=1e-3)]
    ]
    assert ("box", "fire") in by_bias["informativeness"].evidence_summary.inventories
    assert ("box", "fire") not in by_bias["attainability"].evidence_summary.inventories


def test_interactions_are_counted_by_role_and_learning_ends_with_the_first_win(yard):
    block, runs = read_scripted_runs(yard, ["drr|rrrd|rrddr|r"])
    rows = list(measure_runs(block, runs))
    assert [(row["outcome"], row["learning"]) for row in rows] == [
        ("stuck", True),
        ("loss", True),
        ("win", True),
        ("stuck", False),
    ]
    assert [{name: row[name] for name in INTERACTIONS if row[name]} for row in rows[:3]] == [
        {"tool/blocker": 1},
        {"avatar/reward": 1, "avatar/hazard": 1},
        {"avatar/reward": 2},
    ]


@pytest.mark.slow
def test_a_study_of_participants_and_a_user_bias_has_every_output(yard, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("tbrl.studies.biases.grid_search.WEIGHTS", (-3, 0, 3, 4))
    answers = ("informativeness", 1, 90, 10), ("non_arbitrary", 1, 60, 30)
    participants = import_script(yard, ["r", *answers, "rddr"], players=("=1+1", "<script>"))
    (bias := tmp_path / "calm.lp").write_text("bias(calm, 4).\nviolated(calm, K) :- goal(K, _, win).\n")
    out = tmp_path / "out"
    options = [
        "--questions",
        yard,
        "--participants",
        participants,
        "--bias",
        bias,
        "--agents",
        1,
        "--effort",
        0.1,
    ]
    assert (
        main(["study", "biases", *map(str, options), "--out", str(out), "--workers", "1", "--grid", "--json"])
        == 0
    )
    assert json.loads(capsys.readouterr().out)["report"] == str(out / "report.md")
    assert {path.stem for path in out.glob("*.png")} == {"grid", *(f"figure{n}" for n in (4, 5, 7, 8, 9, 10))}
    predictions = read_rows(out / "predictions.csv")
    lesions = {f"no_{name}" for name in Prior.load().semantic}
    assert {row["prior"] for row in predictions} == {"semantic", "syntactic", "custom", "fitted", *lesions}
    assert {(row["agent"], row["follows"]) for row in predictions} == {
        ("'=1+1", "simulated"),
        ("<script>", "simulated"),
    }
    wins = {row["prior"]: float(row["p_upheld"]) for row in predictions if row["bias"] == "informativeness"}
    assert wins["custom"] < wins["semantic"]
    assert {(row["model"], row["prior"]) for row in read_rows(out / "runs.csv")} == {
        ("simulated participants", ""),
        *(
            (model, prior)
            for model in ("default", "paper")
            for prior in ("semantic", "syntactic", "custom", "fitted")
        ),
    }
    grid = {(row["omega_s"], row["omega_a"]): float(row["perfect"]) for row in read_rows(out / "grid.csv")}
    assert (len(grid), grid["0", "0"]) == (16, 1)
    assert grid["4", "3"] > grid["4", "-3"]
    assert "<script>" not in (out / "report.md").read_text()
    assert "simulated participants vs semantic" in (out / "tests.csv").read_text()
    assert set(read_weights(out / "weights.csv", Prior.load())) == {"=1+1", "<script>"}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("me/coin,,", "me/con,,", "questions.csv:2: unknown kind 'con' .*'coin'"),
        ("me/coin,,", "me,,", "questions.csv:2: a trigger is KIND/KIND"),
        ("fire > nothing", "fire > nothin", "questions.csv:4: unknown effect 'nothin'"),
        (
            "non_arbitrary,1",
            "informativeness,1",
            "questions.csv:3: pair 1 of informativeness is already on line 2",
        ),
        ("attainability,1,yard", "attainability,1,yards", "questions.csv:4: yards.vgdl: no such file"),
        ("trigger", "triger", "questions.csv:1: the header has no column 'trigger'"),
        ("involves fire", "involves fire,more", "questions.csv:4: the row has 8 cells"),
        ("involves fire", '"involves fire', "questions.csv:4: not a row of CSV"),
        ("attainability", "atainability", "questions.csv:4: no bias is named 'atainability'"),
    ],
)
def test_an_error_in_the_questions_is_located_before_any_job_runs(yard, tmp_path, old, new, message):
    yard.write_text(yard.read_text().replace(old, new))
    with pytest.raises(tbrl.InputError, match=message):
        tbrl.study_biases(tmp_path / "out", questions=yard)
    assert not (tmp_path / "out").exists()


def test_a_table_saved_by_a_spreadsheet_gives_the_same_pairs(yard):
    def read_pairs():
        return [(p.key, p.triggers, p.imagined, p.upheld, p.violated) for p in read_blocks(yard)[0].pairs]

    expected = read_pairs()
    spreadsheet_text = (
        yard.read_text().replace("bias,", "Bias,").replace(",", " , ").replace("\n", ",\r\n") + ",,,\r\n"
    )
    yard.write_bytes(spreadsheet_text.encode("utf-8-sig"))
    assert read_pairs() == expected
