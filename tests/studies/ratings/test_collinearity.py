"""Table 16 omits a term that the earlier ones determine, however the table's values were rounded."""

from random import Random

import numpy as np
import pytest

import tbrl
from tbrl.studies.ratings.collinearity import get_rounding_error, select_independent_terms
from tbrl.studies.tables import write_csv


def select_terms(**columns):
    arrays = {name: np.array(values, float) for name, values in columns.items()}
    errors = {
        name: np.array([get_rounding_error(x) for x in array.tolist()]) for name, array in arrays.items()
    }
    row_count = len(next(iter(arrays.values())))
    return select_independent_terms({"intercept": np.ones(row_count)} | arrays, errors)[1:]


@pytest.mark.parametrize("number_format", [".6g", ".2f"])
def test_one_loss_in_every_video_leaves_one_share_to_estimate(tmp_path, number_format):
    rng, rows = Random(0), []
    for index in range(120):
        wins = rng.randrange(3)
        rows.append(
            {"participant": index // 20, "game": index % 5, "group": ("syntactic", "semantic")[index % 2]}
            | {scale: 30 + 10 * wins + rng.gauss(0, 3) for scale in ("competence", "directedness")}
            | {"humanness": 50, "win_share": format(wins / 3, number_format)}
            | {"stuck_share": format((2 - wins) / 3, number_format)}
        )
    write_csv(tmp_path / "ratings.csv", list(rows[0]), rows)
    results = tbrl.study_ratings(tmp_path / "ratings.csv", out=tmp_path / "out")
    estimates = {row["term"]: row["estimate"] for row in results.models if row["scale"] == "competence"}
    expected = {"intercept": 50, "semantic v. syntactic": 0, "share of runs stuck": -30}
    assert estimates == pytest.approx(expected, abs=2)
    assert "earlier terms determine (share of runs won)" in (tmp_path / "out" / "report.md").read_text()


@pytest.mark.parametrize("number_format", [".2f", ".3f", ".3g", ".6g", ".17g"])
def test_shares_are_dependent_if_and_only_if_the_loss_count_is_constant(number_format):
    rng = np.random.default_rng(0)
    for run_count in range(3, 21):
        wins = rng.integers(run_count - 1, size=200)
        for extra_losses, expected in ((0, ["stuck"]), (np.arange(200) == 0, ["stuck", "won"])):
            counts = {"stuck": run_count - 1 - wins - extra_losses, "won": wins}
            shares = {
                name: [format(count / run_count, number_format) for count in values]
                for name, values in counts.items()
            }
            assert select_terms(**shares) == expected, run_count


def test_a_rounded_combination_of_any_terms_is_dependent():
    first, second, third = np.random.default_rng(0).uniform(0, 40, (3, 100))
    columns = {"first": first, "second": second, "combined": 7 + 3 * first - second / 7, "third": third}
    rounded = {name: values.round(2) for name, values in columns.items()}
    assert select_terms(**rounded, constant=np.zeros(100)) == ["first", "second", "third"]
