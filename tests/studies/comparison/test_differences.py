"""The paired statistics and the curves, against worked examples and SciPy."""

import math
from random import Random
from types import SimpleNamespace

import pytest
from scipy import stats

from tbrl.studies.comparison.curves import MAX_POINTS, compute_curves
from tbrl.studies.comparison.differences import compute_differences
from tbrl.studies.comparison.outcomes import TrialOutcome
from tbrl.studies.comparison.trials import TrialKey
from tbrl.studies.statistics import PROPORTION_DIFFERENCE, run_paired_test

OUTCOMES = {"w": "win", "l": "loss", "s": "stuck"}


def build_outcome(script, step_budget=1000, wins_to_advance=1):
    """`script` has the runs of each level, such as `l5 w10 | s7`: each is an outcome and a step count."""
    levels = script.split("|")
    runs = [
        {"level": str(index), "outcome": OUTCOMES[word[0]], "steps": int(word[1:])}
        for index, level in enumerate(levels)
        for word in level.split()
    ]
    games = [SimpleNamespace(level=SimpleNamespace(name=str(index))) for index in range(len(levels))]
    trial = SimpleNamespace(
        inputs=SimpleNamespace(games=games),
        step_budget=step_budget,
        settings={"wins_to_advance": wins_to_advance},
    )
    return TrialOutcome(trial, {"runs": runs})


def build_outcomes(**scripts):
    return {
        TrialKey(condition, "game", seed): build_outcome(script)
        for condition, condition_scripts in scripts.items()
        for seed, script in enumerate(condition_scripts)
    }


def compute_pooled_rows(outcomes):
    return {row["measure"]: row for row in compute_differences(outcomes, ["a", "b"]) if not row["game"]}


def test_dying_or_giving_up_early_is_not_fast_learning():
    rows = compute_pooled_rows(build_outcomes(a=["w100", "l50 w50", "w100"], b=["l2 l2", "s1", "w10"]))
    assert rows["steps_to_first_win"]["estimate"] == pytest.approx((10 * 10 * 0.1) ** (1 / 3))
    assert rows["steps_to_first_win"]["condition_censored"] == 2
    assert (rows["steps_if_both_won"]["estimate"], rows["steps_if_both_won"]["pairs"]) == (
        pytest.approx(0.1),
        1,
    )
    assert rows["won_sooner"]["estimate"] == pytest.approx(1 / 3 - 2 / 3)
    assert rows["levels_won"]["estimate"] == rows["wins"]["estimate"] == pytest.approx(-2 / 3)
    assert rows["deaths"]["estimate"] == pytest.approx(1 / 3)


def test_conditions_with_different_budgets_are_compared_within_the_smaller():
    outcomes = {
        TrialKey("a", "game", 0): build_outcome("s50", 50),
        TrialKey("b", "game", 0): build_outcome("w80"),
    }
    rows = compute_pooled_rows(outcomes)
    assert (rows["steps_to_first_win"]["estimate"], rows["won_sooner"]["estimate"]) == (1, 0)
    assert "steps_if_both_won" not in rows


@pytest.mark.parametrize(("game_count", "unit", "axis"), [(4, "seed", 0), (6, "game", 1)])
def test_the_pooled_interval_is_the_paired_t_interval_of_the_unit_means(game_count, unit, axis):
    rng = Random(game_count)
    steps = {name: [[rng.randint(1, 900) for _ in range(3)] for _ in range(game_count)] for name in "ab"}
    outcomes = {
        TrialKey(name, f"game{game}", seed): build_outcome(f"w{steps[name][game][seed]}")
        for name in "ab"
        for game in range(game_count)
        for seed in range(3)
    }
    outcomes[TrialKey("b", "unpaired", 0)] = build_outcome("w1")
    row = compute_pooled_rows(outcomes)["steps_to_first_win"]
    expected = stats.ttest_rel(*(list(map(math.log, stats.gmean(steps[name], axis))) for name in "ba"))
    assert (row["unit"], row["n"], row["pairs"]) == (unit, expected.df + 1, 3 * game_count)
    assert [row["low"], row["high"]] == pytest.approx(list(map(math.exp, expected.confidence_interval())))
    assert row["p"] == pytest.approx(expected.pvalue)


def test_equal_differences_are_not_certain():
    interval, p = run_paired_test([1, 1, 1], PROPORTION_DIFFERENCE)
    wilson = stats.binomtest(3, 3).proportion_ci(method="wilson")
    assert (*interval, p) == pytest.approx((1, 2 * wilson.low - 1, 1, stats.binomtest(3, 3).pvalue))
    assert math.isnan(run_paired_test([2, 2])[0].low)
    assert run_paired_test([0, 0]) == ((0, 0, 0), 1)


def test_a_level_is_won_at_the_end_of_its_consecutive_wins():
    assert build_outcome("w1 l2 w3 w4 w5 | w6 | ", wins_to_advance=2).level_win_steps == {"0": 10}


def test_a_curve_counts_the_events_up_to_each_step():
    rows = compute_curves(build_outcomes(a=["l2 w3 | w5", "w4 | l8"]), ["a"])
    points = {
        measure: [
            (row["steps"], row["mean"]) for row in rows if row["measure"] == measure and not row["game"]
        ]
        for measure in ("first_win", "levels_won", "deaths")
    }
    assert points == {
        "first_win": [(0, 0), (4, 0.5), (5, 1), (12, 1)],
        "levels_won": [(0, 0), (4, 0.25), (5, 0.5), (10, 0.75), (12, 0.75)],
        "deaths": [(0, 0), (2, 0.5), (12, 1)],
    }


def test_a_curve_of_many_events_is_sampled_exactly():
    rows = [
        row for row in compute_curves(build_outcomes(a=["l3 " * 500]), ["a"]) if row["measure"] == "deaths"
    ]
    assert len(rows) == 2 * MAX_POINTS and rows[-1]["steps"] == 1500
    assert all(row["mean"] == row["steps"] // 3 for row in rows)
