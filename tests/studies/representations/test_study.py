import csv
import json
import math
import shutil

import pytest

import tbrl
from tbrl.interfaces.cli.main import main
from tbrl.studies.representations import recovery
from tbrl.studies.representations.grid_search import run_grid_search, select_best_parameters
from tbrl.studies.representations.likelihood import LikelihoodConfig
from tbrl.studies.representations.players import read_players
from tbrl.studies.representations.tables import tabulate_confusion
from tbrl.tasks import Parameters, generate
from tbrl.tasks.representations.registry import RepresentationSpec

NAMES = ["rules", "relations", "features", "baseline", "random"]


class InProcessRunner:
    def run_jobs(self, label, function, jobs):
        return {name: function(*arguments) for name, arguments in jobs.items()}


def read_rows(path):
    with open(path, encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    """Three instances by a simulated player of `relations`, whose name is a spreadsheet formula."""
    directory = tmp_path_factory.mktemp("player")
    tbrl.task("onvt", seed=3, protocol=True, agent="relations", out=directory)
    text = (directory / "record.jsonl").read_text().replace("simulated relations 3", "=1+1")
    start = '{"type":"instance"'
    (directory / "record.jsonl").write_text(start.join(text.split(start)[:4]) + '{"type":"inst')
    return directory


@pytest.mark.slow
def test_a_study_with_a_recorded_player_writes_every_table_and_figure(record, tmp_path, capsys):
    arguments = [
        "study",
        "representations",
        "--out",
        str(tmp_path),
        "--workers",
        "1",
        "--record",
        str(record),
    ]
    arguments += ["--value-samples", "1"]
    assert main([*arguments, "--json"]) == 0
    output = json.loads(capsys.readouterr().out)

    scores = read_rows(tmp_path / "scores.csv")
    assert list(scores[0]) == ["agent", "task", "representation", "instance", "points", "max_points"]
    assert [(row["representation"], row["instance"]) for row in scores] == [
        (n, i) for n in NAMES for i in "23"
    ]
    assert {row["agent"] for row in scores} == {"'=1+1"}
    assert all(
        int(row["max_points"]) == generate("onvt", 3, int(row["instance"])).max_points for row in scores
    )
    assert {row["representation"] for row in read_rows(tmp_path / "scores_players.csv")} == {
        "simulated players"
    }

    table3 = {row["representation"]: float(row["total"]) for row in read_rows(tmp_path / "table3.csv")}
    assert table3["relations"] > table3["features"] > table3["baseline"]
    assert output["table2"][0]["onvt"] < 0 and len(read_rows(tmp_path / "table4.csv")) == 4
    assert all((tmp_path / f"figure{number}.png").is_file() for number in range(6, 11))
    assert "People: 0. Simulated players: 1." in (tmp_path / "report.md").read_text("utf-8")

    assert main([*arguments, "--seed", "1"]) == 2
    assert "differs in seed" in capsys.readouterr().err


@pytest.mark.slow
def test_fit_ranks_the_representations_for_a_record_of_a_task(tmp_path, capsys):
    [run] = tbrl.task("aofvt", agent="random", seed=2, out=tmp_path / "player")
    arguments = ["fit", str(tmp_path / "player"), "--out", str(tmp_path / "fit"), "--workers", "1"]
    assert main(arguments) == 2
    assert "--all-instances" in capsys.readouterr().err
    assert main([*arguments, "--all-instances", "--value-samples", "1"]) == 0
    heading, _, best, *_ = capsys.readouterr().out.splitlines()
    assert heading == f"simulated random 2: {len(run.actions)} moves on aofvt"
    assert best.split()[:3] == ["baseline", f"{len(run.actions) * math.log(1 / 4):.1f}", "-"]
    assert [row["identified"] for row in read_rows(tmp_path / "fit" / "fits.csv")] == ["False"] * 2 + [
        "True"
    ] * 2


def test_a_record_whose_scores_differ_from_the_engines_is_refused(record, tmp_path):
    text = (record / "record.jsonl").read_text()
    (tmp_path / "record.jsonl").write_text(text.replace('"score":3', '"score":30', 1))
    with pytest.raises(tbrl.InputError, match=r"record.jsonl:2: step \d+ of this instance scores 3, not 30"):
        read_players([tmp_path])


def test_two_records_with_one_name_are_two_simulated_players_but_not_two_people(record, tmp_path):
    files = [shutil.copytree(record, tmp_path / name) / "record.jsonl" for name in "ab"]
    assert len({player.name for player in read_players(tmp_path)}) == 2
    for file in files:
        file.write_text(file.read_text().replace('"player":', '"human":true,"player":'))
    with pytest.raises(tbrl.InputError, match="another record"):
        read_players(tmp_path)


def test_a_player_who_is_never_perfect_has_no_evaluation_instance_unless_all_count(tmp_path):
    [run] = tbrl.task("ocvt", agent="random", out=tmp_path)
    with pytest.raises(tbrl.InputError, match="--all-instances"):
        read_players([tmp_path])
    [player] = read_players([tmp_path], all_instances=True)
    assert player.evaluation == [(run.instance, run.actions, run.points)]


def test_recovery_distinguishes_two_representations_from_users_files(tmp_path, monkeypatch):
    monkeypatch.setattr(recovery, "generate_evaluation_instances", lambda task, seed: [generate(task, seed)])
    specs = []
    for name, base in {"walker": "Baseline", "chooser": "Features"}.items():
        text = f"import tbrl.tasks\nclass Mine(tbrl.tasks.{base}):\n    name, max_instances = '{name}', 0\n"
        (tmp_path / f"{name}.py").write_text(text)
        specs.append(RepresentationSpec.from_name(tmp_path / f"{name}.py"))
    fits = recovery.run_model_recovery(
        InProcessRunner(), specs, {model.name: Parameters() for model in specs}, 1, 0, LikelihoodConfig()
    )
    assert [(row["true"], row[row["true"]]) for row in tabulate_confusion(fits)] == [
        ("walker", 1),
        ("chooser", 1),
    ] * 4
    assert not any(row["identified"] for row in fits)


def test_the_confusion_matrix_counts_each_players_best_fit():
    fits = {("p1", "a"): (-1, -5), ("p2", "a"): (-9, -2), ("p3", "b"): (-4, -3)}
    table = [
        {"player": player, "true": true, "task": "onvt", "representation": name, "log_likelihood": value}
        for (player, true), values in fits.items()
        for name, value in zip("ab", values, strict=True)
    ]
    assert tabulate_confusion(table) == [
        {"task": "onvt", "true": "a", "a": 1, "b": 1, "worst_miss": 7},
        {"task": "onvt", "true": "b", "a": 0, "b": 1, "worst_miss": 0},
    ]


def test_the_grid_search_prefers_a_low_temperature_to_a_random_policy():
    grid = run_grid_search(
        InProcessRunner(),
        [RepresentationSpec("rules")],
        0,
        {"temperature": (100, 0.01)},
        player_count=1,
        instance_count=1,
    )
    assert select_best_parameters(grid, "rules").temperature == 0.01
    assert grid[1]["points"] == 1 and grid[1]["z"] == 1 - grid[1]["steps"]
