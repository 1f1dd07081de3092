"""The analysis of ratings, on simulated raters whose effects are known."""

import csv
from random import Random

import pytest

import tbrl
from tbrl.interfaces.cli.main import main
from tbrl.studies.ratings.analysis import ALL_RATERS, NEGATIVE_RATERS, POSITIVE_RATERS
from tbrl.studies.tables import write_csv

GROUP_EFFECTS = {"syntactic": 0, "semantic": 0, "=expert": 10}


def simulate_ratings(rater_count):
    """Yield ratings whose competence rises with wins and falls with stuck runs.

    Humanness is correlated with competence: positively for even raters, and negatively for odd ones.
    """
    rng = Random(0)
    for rater in range(rater_count):
        rater_offset = rng.gauss(0, 5)
        for game in "abcdef":
            for group, group_effect in GROUP_EFFECTS.items():
                won, stuck = rng.choice([(0, 1), (0, 0), (1, 0), (0.5, 0.5)])
                competence = 45 + rater_offset + group_effect + 15 * won - 20 * stuck + rng.gauss(0, 3)
                yield {
                    "participant": f"simulated {rater}",
                    "simulated": True,
                    "game": game,
                    "group": group,
                    "competence": competence,
                    "directedness": competence + rng.gauss(0, 3),
                    "humanness": 50 + (-1) ** rater * (competence - 50) * 0.8 + rng.gauss(0, 3),
                    "win_share": won,
                    "stuck_share": stuck,
                    "tool/tool": 0,
                    "rater_wins": rater,
                }


def write_ratings(directory, rows):
    rows = list(rows)
    write_csv(directory / "ratings.csv", list(rows[0]), rows)
    return directory / "ratings.csv"


def test_the_simulated_effects_are_recovered(tmp_path):
    results = tbrl.study_ratings(
        write_ratings(tmp_path, simulate_ratings(22)), out=tmp_path / "out", min_wins=2
    )
    assert {row["participant"]: row["camp"] for row in results.raters} == {
        f"simulated {n}": NEGATIVE_RATERS if n % 2 else POSITIVE_RATERS for n in range(2, 22)
    }
    fixed_effects = {(row["scale"], row["raters"], row["term"]): row["estimate"] for row in results.models}
    truth = {"share of runs won": 15, "share of runs stuck": -20, "=expert v. syntactic": 10}
    for term, value in (truth | {"semantic v. syntactic": 0}).items():
        assert fixed_effects["competence", ALL_RATERS, term] == pytest.approx(value, abs=1.5)
        assert fixed_effects["humanness", NEGATIVE_RATERS, term] == pytest.approx(-0.8 * value, abs=2.5)
    assert ("competence", ALL_RATERS, "tool/tool") not in fixed_effects
    tests = {(row["scale"], row["raters"]): row for row in results.differences if row["group"] == "=expert"}
    assert tests["competence", ALL_RATERS]["low"] < 10 < tests["competence", ALL_RATERS]["high"]
    assert tests["humanness", NEGATIVE_RATERS]["high"] < 0 < tests["humanness", POSITIVE_RATERS]["low"]
    assert tests["humanness", ALL_RATERS]["p"] > 0.05

    out = tmp_path / "out"
    assert "by 20 simulated raters" in (out / "report.md").read_text()
    assert "for want of these columns: avatar/hazard," in (out / "report.md").read_text()
    assert all((out / f"figure{n}.png").read_bytes().startswith(b"\x89PNG") for n in (6, 11))
    for name in ("differences.csv", "table16.csv"):
        assert not any(
            cell.startswith("=") for row in csv.reader((out / name).read_text().splitlines()) for cell in row
        )


def test_a_single_rater_is_reported_as_too_few_for_a_mixed_model(tmp_path):
    table = write_ratings(tmp_path, list(simulate_ratings(1))[:3])
    assert main(["study", "ratings", str(table), "--out", str(tmp_path / "out")]) == 0
    assert "The model of competence: it needs two raters." in (tmp_path / "out" / "report.md").read_text()


@pytest.mark.parametrize(
    ("change", "options", "reason"),
    [
        ({"competence": 101}, [], "ratings.csv:2: competence must be a number from 0 to 100"),
        ({"group": ""}, [], "ratings.csv:2: the row has no group"),
        ({"simulated": "maybe"}, [], "ratings.csv:2: simulated must be True or False"),
        ({}, ["--baseline", "syntatic"], "did you mean 'syntactic'"),
        ({}, ["--omit", "z"], "no rating is of the game 'z'"),
        ({}, ["--min-wins", "5"], "no rating is left"),
    ],
)
def test_bad_input_is_refused_and_writes_nothing(tmp_path, capsys, change, options, reason):
    first, *rest = simulate_ratings(1)
    table = write_ratings(tmp_path, [first | change, *rest])
    assert main(["study", "ratings", str(table), "--out", str(tmp_path / "out"), *options]) == 2
    assert reason in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
