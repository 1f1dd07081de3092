"""Statistics match worked examples, and intervals stay within the range of the estimated quantity."""

import csv
import re

import numpy as np
import pytest
from scipy import stats

from tbrl.studies.biases.play import INTERACTIONS
from tbrl.studies.biases.report import write_report
from tbrl.studies.biases.results import BiasStudyResults
from tbrl.studies.representations.tables import tabulate_performance
from tbrl.studies.statistics import (
    PROPORTION,
    Bounds,
    apply_bonferroni,
    compute_mean_interval,
    compute_standard_error,
    run_t_test,
)


def test_binary_values_give_the_wilson_interval():
    for successes in (0, 1, 60, 400):
        expected = stats.binomtest(successes, 400).proportion_ci(method="wilson")
        interval = compute_mean_interval(np.arange(400) < successes, PROPORTION)
        assert interval[1:] == pytest.approx(expected, rel=0.01)


def test_intervals_and_error_bars_stay_within_the_bounds():
    rng = np.random.default_rng(0)
    for _ in range(200):
        first, second = rng.beta(*rng.uniform(0.05, 2, 2), (2, rng.integers(2, 7))).round(rng.integers(4))
        mean, low, high = compute_mean_interval(first, PROPORTION)
        assert 0 <= low <= mean <= high <= 1
        assert compute_mean_interval(first, Bounds(low=0)).low >= 0
        assert compute_mean_interval(first, Bounds(high=1)).high <= 1
        assert compute_standard_error(first) <= min(mean, 1 - mean) + 1e-12
        difference = run_t_test(first, second, PROPORTION).difference
        assert not (difference.low < -1 or difference.high > 1)


@pytest.mark.parametrize("probability", [0.03, 0.5, 0.9])
def test_an_interval_on_a_proportion_has_its_nominal_coverage(probability):
    rng = np.random.default_rng(0)
    samples = rng.binomial(6, rng.beta(8 * probability, 8 * (1 - probability), (400, 12))) / 6
    intervals = [compute_mean_interval(sample, PROPORTION) for sample in samples]
    assert 0.92 < np.mean([low <= probability <= high for _, low, high in intervals]) < 0.995


def test_the_report_of_a_study_with_three_agents_has_no_impossible_limit(tmp_path):
    runs = [
        {"agent": agent, "model": "paper", "prior": prior, "game": "game", "run": 1, "outcome": outcome}
        | {"steps": 10, "score": 0, "learning": True}
        | dict.fromkeys(INTERACTIONS, 0)
        | {INTERACTIONS[agent]: 1}
        for prior, outcomes in (("semantic", "win win stuck"), ("syntactic", "stuck stuck win"))
        for agent, outcome in enumerate(outcomes.split())
    ]
    write_report(BiasStudyResults(runs=runs), tmp_path)
    row = re.search(r"\| runs won \|.*", (tmp_path / "report.md").read_text())[0]
    values = [float(text) for text in re.findall(r"-?\d\.\d+", row)]
    assert len(values) == 6
    assert all(0 < value < 1 for value in values)
    with (tmp_path / "tests.csv").open() as file:
        tests = [row for row in csv.DictReader(file) if row["measure"] in ("runs won", INTERACTIONS[0])]
    assert len(tests) == 2
    assert all(-1 < float(row["low"]) < float(row["high"]) < 1 for row in tests)


def test_the_percentage_of_possible_points_has_no_limit_above_100():
    rows = [
        {"agent": agent, "task": "onvt", "representation": "rules", "points": points, "max_points": 9}
        for agent, points in enumerate((9, 9, 9, 4))
    ]
    mean, low, high = tabulate_performance(rows)[0]["onvt"]
    assert low < mean < high < 100


def test_the_statistics_match_worked_examples():
    # Student's sleep data, as R's t.test gives them.
    first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
    second = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
    test = run_t_test(first, second)
    assert (test.t, test.df, test.p) == pytest.approx((-1.8608, 17.776, 0.07939), rel=1e-4)
    assert f"{test.difference:.3f}" == "-1.580 [-3.365, 0.205]"
    assert (
        f"{compute_mean_interval([a - b for a, b in zip(first, second, strict=True)]):.2f}"
        == "-1.58 [-2.46, -0.70]"
    )
    assert (apply_bonferroni(0.01, 6), apply_bonferroni(0.5, 6)) == (0.06, 1)
