"""`tbrl compare` on small games, against `tbrl solve`."""

import csv
import json
import os
import shutil
import signal
import time

import pytest
lazy from distributed import LocalCluster

import tbrl
from tbrl.interfaces.cli.commands.compare import parse_conditions
from tbrl.interfaces.cli.main import main
from tbrl.studies import runner
from tbrl.studies.comparison import figures
from tbrl.studies.comparison.comparison import Comparison
from tbrl.studies.comparison.games import find_games
from tbrl.studies.comparison.play import TrialWatcher
from tbrl.studies.workers import local_pool

BIAS = 'bias(gold_wins, 5).\nviolated(gold_wins, K) :- colour(K, "gold"), not goal(K, 0, win).\n'
TRUE_RULES = {"true": {"theory": "{game}"}}


@pytest.fixture
def no_figure(monkeypatch):
    monkeypatch.setattr(figures, "draw_curves", lambda *_: None)


def read_rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def run_compare(games, out, *conditions, options=()):
    condition_words = [word for condition in conditions for word in ("--condition", condition)]
    return main(["compare", str(games), *condition_words, "--seeds", "1", "--out", str(out), *options])


def test_a_trial_repeats_solve_with_the_same_options_and_seed(games, tmp_path, played_jobs, capsys):
    conditions = "=flat: --prior syntactic --observe states --runs 4", "true: --theory {game}"
    options = "--seed", "7", "--runs", "1", "--json"
    assert run_compare(games, tmp_path / "out", *conditions, options=options) == 0
    rows = read_rows(tmp_path / "out" / "runs.csv")
    expected = tbrl.solve(games / "far.vgdl", prior="syntactic", observe="states", runs=4, seed=7).runs
    assert [
        (row["level"], row["outcome"], int(row["steps"]), int(row["run_seed"]))
        for row in rows
        if (row["condition"], row["game"], row["seed"]) == ("'=flat", "far", "7")
    ] == [(run["level"], run["outcome"], run["steps"], run["seed"]) for run in expected]
    assert [(row["game"], row["total_steps"]) for row in rows if row["condition"] == "true"] == [
        ("far", "3"),
        ("far", "4"),
        ("near", "2"),
    ]
    document = json.loads(capsys.readouterr().out)
    assert [row["step_budget"] for row in document["trials"]] == [16_000, 4000, 8000, 2000]
    assert document["differences"][0]["condition_mean"] == pytest.approx(6**0.5)
    assert (tmp_path / "out" / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_a_directory_is_extended_with_seeds_games_and_conditions(games, tmp_path, played_jobs, no_figure):
    tbrl.compare(games / "near.vgdl", TRUE_RULES, seeds=1, out=tmp_path / "out")
    conditions = TRUE_RULES | {"short": {"theory": "{game}", "max_steps": 1}}
    results = tbrl.compare(games, conditions, seeds=2, out=tmp_path / "out")
    assert len(played_jobs) == len(set(played_jobs)) == len(results.trials) == 8
    with pytest.raises(tbrl.InputError, match="differs in the options of 'short':"):
        tbrl.compare(games, {"short": {"theory": "{game}", "max_steps": 2}}, seeds=1, out=tmp_path / "out")


@pytest.mark.parametrize(
    ("file_name", "old", "new", "difference"),
    [
        ("gold.lp", '"gold"', '"red"', "the biases of 'a'"),
        ("near_lvl0.txt", "A.", "A..", "the rules or levels of 'a' on 'near'"),
        ("far.vgdl", "me fire", "fire me", "the theory of 'a' on 'near'"),
    ],
)
def test_an_edited_input_is_refused_and_the_directory_is_unchanged(
    games, tmp_path, played_jobs, no_figure, file_name, old, new, difference
):
    (games / "gold.lp").write_text(BIAS)
    conditions = {"a": {"bias": games / "gold.lp", "theory": games / "far.vgdl", "max_total_steps": 1}}
    tbrl.compare(games / "near.vgdl", conditions, seeds=1, out=(out := tmp_path / "out"))
    contents = {path: path.read_bytes() for path in out.rglob("*.*")}
    (games / file_name).write_text((games / file_name).read_text().replace(old, new))
    with pytest.raises(tbrl.InputError, match=f"differs in {difference}:"):
        tbrl.compare(games / "near.vgdl", conditions, seeds=2, out=out)
    assert {path: path.read_bytes() for path in out.rglob("*.*")} == contents


def test_a_directory_of_other_code_or_another_study_is_refused(games, tmp_path, monkeypatch):
    with runner.JobRunner(tmp_path / "biases", {"study": "biases"}):
        pass
    with pytest.raises(tbrl.InputError, match="differs in study:"):
        tbrl.compare(games, TRUE_RULES, out=tmp_path / "biases")
    with runner.JobRunner(tmp_path / "old", {"study": "compare"}):
        fingerprint = runner.compute_fingerprint()
    monkeypatch.setattr(runner, "compute_fingerprint", lambda: {**fingerprint, "tbrl/": "0"})
    with pytest.raises(tbrl.InputError, match="differs in tbrl/:"):
        tbrl.compare(games, TRUE_RULES, out=tmp_path / "old")


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("--prior syntactic", "expected a condition such as"),
        (": --runs 2", "expected a condition such as"),
        ("a: --runs 2", "two conditions are named 'a'"),
        ("b: --prior flat", "in the condition 'b': argument --prior: invalid choice"),
        ("b: --seed 3", "in the condition 'b': unrecognized arguments: --seed 3"),
        ("b: --bias 'open", "in the condition 'b': No closing quotation"),
        ("b: --bias missing.lp", "missing.lp: in the condition 'b': no such bias file"),
        ("b: --weight purpos=1", "did you mean 'purpose'"),
        ("b: --set step_cost=-1", "in the condition 'b': "),
        ("b: --runs 1 --wins-to-advance 2", "wins_to_advance must be at most runs"),
        ("b: --agent paper --set step_cost=1", "in the condition 'b': planner parameters apply"),
        ("b: --theory {name}.missing", "far.missing: in the condition 'b': no such file"),
        ("b: --level 9", "in the condition 'b': the game has no level 9"),
    ],
)
def test_a_bad_condition_is_refused_before_any_trial(games, tmp_path, capsys, condition, message):
    assert run_compare(games, tmp_path / "out", "a:", condition) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("conditions", "options", "message"),
    [
        ({"a": {"prio": "syntactic"}}, {}, "did you mean 'prior'"),
        ({"a": {"seed": 1}}, {}, "'seed' cannot be set by a condition"),
        ({"a": "--prior syntactic"}, {}, "must be a dictionary"),
        ({}, {}, "at least one condition"),
        ({"a": {}}, {"seeds": 0}, "seeds must be at least 1"),
        ({"a": {}}, {"seeds": 10**12}, "must be at most 100,000"),
    ],
)
def test_bad_arguments_in_python_are_input_errors(games, conditions, options, message):
    with pytest.raises(tbrl.InputError, match=message):
        tbrl.compare(games, conditions, **options)


def test_a_condition_overrides_the_shared_options_and_adds_to_their_biases(games, tmp_path, monkeypatch):
    received = {}

    def record_conditions(games, conditions, seeds):
        received.update(conditions)
        raise tbrl.InputError("stop")

    monkeypatch.setattr("tbrl.interfaces.cli.commands.compare.Comparison", record_conditions)
    shared = "--level", "0", "--bias", "x.lp", "--runs", "2"
    run_compare(games, tmp_path, "a: --level 1 --bias 'y z.lp' --runs 3", "b:", options=shared)
    assert [(each["level"], each["bias"], each["runs"]) for each in received.values()] == [
        (["1"], ["x.lp", "y z.lp"], 3),
        (["0"], ["x.lp"], 2),
    ]
    assert parse_conditions(["a: --bias ~/x.lp"])["a"]["bias"] == [os.path.expanduser("~/x.lp")]


def test_games_are_found_once_and_have_distinct_names(games, tmp_path):
    copy = shutil.copytree(games, tmp_path / "copy")
    (copy / "far.vgdl").rename(copy / "far_desc_0.txt")
    shutil.copy(copy / "far_desc_0.txt", copy / "far_desc_1.txt")
    sources = [games / "near.vgdl", games / "near_lvl0.txt", copy, "fill_the_gaps", copy / "near.vgdl"]
    assert find_games(sources) == {
        f"{games.name}/near": games / "near.vgdl",
        "far": copy / "far.txt",
        "copy/near": copy / "near.vgdl",
        "fill_the_gaps": "fill_the_gaps",
    }
    assert len(find_games(tmp_path)) == 4
    with pytest.raises(tbrl.InputError, match="no such file or bundled game"):
        find_games([games, "fill_the_gap"])


def test_a_refused_game_loses_no_other(games, tmp_path, played_jobs, no_figure, capsys):
    (games / "far_lvl1.txt").write_text("c?f\n")
    assert run_compare(games, tmp_path / "out", "true: --theory {game}") == 2
    assert [row["game"] for row in read_rows(tmp_path / "out" / "runs.csv")] == ["near"]
    [error] = read_rows(tmp_path / "out" / "errors.csv")
    assert error["game"] == "far" and "far_lvl1.txt:1" in error["error"]
    output = capsys.readouterr()
    assert error["error"] in output.err and "1 of 2 trials have no result" in output.out


def test_a_trial_that_raises_is_reported_and_retried_on_resumption(
    games, tmp_path, played_jobs, no_figure, monkeypatch
):
    def raise_error(watcher, game, state, number):
        if game.level.name.startswith("far"):
            raise KeyError("planted")

    with monkeypatch.context() as patch:
        patch.setattr(TrialWatcher, "run_started", raise_error)
        assert run_compare(games, tmp_path / "out", "true: --theory {game}") == 4
    assert "KeyError('planted')" in read_rows(tmp_path / "out" / "errors.csv")[0]["error"]
    assert run_compare(games, tmp_path / "out", "true: --theory {game}") == 0
    assert len(played_jobs) == 3 and read_rows(tmp_path / "out" / "errors.csv") == []


def test_an_interrupted_comparison_writes_the_finished_trials(games, tmp_path, played_jobs, no_figure):
    def interrupt(key, outcome):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Comparison(games, TRUE_RULES, [0]).run_trials(tmp_path / "out", report_trial=interrupt)
    assert [row["game"] for row in read_rows(tmp_path / "out" / "trials.csv")] == ["far"]
    assert "1 of 2 trials have no result" in (tmp_path / "out" / "report.md").read_text()


def test_the_time_limit_counts_cpu_time_and_not_waiting(games, played_jobs):
    def create_comparison(use_time):
        class DelayWatcher(TrialWatcher):
            def run_started(self, game, state, number):
                use_time()

        comparison = Comparison(games / "near.vgdl", TRUE_RULES, [0], {"time_limit": 0.3}, DelayWatcher)
        comparison.run_trials()
        return comparison

    def use_cpu():
        end_time = time.process_time() + 0.4
        while time.process_time() < end_time:
            pass

    tbrl.compare(games / "near.vgdl", TRUE_RULES, seeds=1)  # Fills the caches.
    assert create_comparison(lambda: time.sleep(0.4)).results.trials[0]["wins"] == 1
    results = create_comparison(use_cpu).results
    assert results.trials[0]["failures"] == "out_of_time"
    assert results.build_summary()[-1].endswith("also reflect speed: 1 under 'true'.")


@pytest.mark.slow
def test_a_game_that_kills_its_worker_loses_no_other(games, monkeypatch):
    class KillingWatcher(TrialWatcher):
        def run_started(self, game, state, number):
            if game.level.name.startswith("far"):
                os.kill(os.getpid(), signal.SIGKILL)

    monkeypatch.setattr(local_pool, "MAX_ATTEMPTS", 2)
    comparison = Comparison(games, TRUE_RULES, [0], watcher_type=KillingWatcher)
    comparison.run_trials(workers=1)
    assert [(row["game"], row["wins"]) for row in comparison.results.trials] == [("near", 1)]
    [error] = comparison.results.errors
    assert error["game"] == "far" and "died with SIGKILL" in error["error"]


@pytest.mark.slow
def test_a_cluster_without_the_files_gives_the_runs_of_local_workers(games):
    (games / "gold.lp").write_text(BIAS)
    conditions = TRUE_RULES | {"gold": {"bias": games / "gold.lp", "time_limit": 600}}
    local, remote = (Comparison(games, conditions, [0, 1]) for _ in range(2))
    shutil.rmtree(games)
    local.run_trials(workers=2)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, **options) as cluster:
        remote.run_trials(scheduler=cluster.scheduler_address)
    assert len(remote.results.trials) == 8 and remote.results.runs == local.results.runs
