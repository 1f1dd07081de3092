import json
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special

import tbrl
from tbrl.inference.sampling.sampler import sample
from tbrl.interfaces.cli.main import main
from tbrl.prior import Prior
from tbrl.studies.biases.factor_analysis import Anchors, estimate_factor_weights
from tbrl.studies.biases.fitting import build_pattern_table
from tbrl.studies.biases.likelihood import Marginals, PatternTable, ResponseCurve, _compute_cost, fit_answers
from tbrl.studies.biases.population import Respondent, estimate_posterior_means
from tbrl.studies.biases.questions import read_blocks
from tbrl.workbench.evidence_parser import build_evidence_summary

PATTERNS = np.array(list(product([False, True], repeat=3)))


def build_pattern_tables(rng, count):
    """Return tables where a yes violates the first bias, the second or neither. The third is unused."""
    violations = [PATTERNS[:, :2] @ [1, 2] == n % 3 for n in range(count)]
    neither = ~PATTERNS[:, :2].any(axis=1)
    return [PatternTable(PATTERNS, yes * rng.uniform(0.5, 8), neither * 1.0) for yes in violations]


def test_log_odds_decrease_by_the_weight_of_the_bias_that_a_yes_violates():
    marginals = Marginals.from_tables(build_pattern_tables(np.random.default_rng(0), 3))
    assert marginals.compute_log_odds(np.array([1.5, 4, 2])) - marginals.compute_log_odds(
        np.zeros(3)
    ) == pytest.approx([0, -1.5, -4])


@settings(max_examples=20)
@given(st.integers(0, 10**6))
def test_the_cost_gradient_matches_finite_differences(seed):
    rng = np.random.default_rng(seed)
    marginals = Marginals.from_tables(
        [PatternTable(PATTERNS, rng.random(8), rng.random(8)) for _ in range(6)]
    )
    arguments = marginals, np.array([0, 100, *rng.uniform(1, 99, 4)])
    values = np.append(rng.uniform(0.2, 2, 5), rng.uniform(2, 4))
    numeric = optimize.approx_fprime(values, lambda x: _compute_cost(x, *arguments)[0])
    assert _compute_cost(values, *arguments)[1] == pytest.approx(numeric, abs=1e-3, rel=1e-3)


@pytest.mark.slow
def test_intervals_cover_the_true_weights_and_an_irrelevant_weight_is_not_identified():
    covered_count, errors = 0, []
    for seed in range(20):
        rng = np.random.default_rng(seed)
        marginals, truth = Marginals.from_tables(build_pattern_tables(rng, 36)), rng.uniform(0.5, 4.5, 3)
        answers = np.clip(
            rng.normal(ResponseCurve(0.5, 0.7, 0).predict_answer(marginals.compute_log_odds(truth)), 5),
            0,
            100,
        )
        fit = fit_answers(marginals, answers.tolist(), [3, 3, 3], (0, 5))
        covered_count += sum(fit.lows[i] <= truth[i] <= fit.highs[i] for i in range(2))
        errors += np.abs(fit.weights - truth)[:2].tolist()
        assert (fit.weights[2], fit.lows[2], fit.highs[2]) == (pytest.approx(3), 0, 5)
    assert covered_count >= 34
    assert np.mean(errors) < 0.3


def test_the_posterior_mean_matches_grid_integration():
    odds, violations = np.linspace(-2, 3, 12), np.arange(12) % 2
    tables = [
        PatternTable(np.array([[b, 0], [0, 0]], bool), np.array([np.exp(o), 0]), np.array([0, 1.0]))
        for o, b in zip(odds, violations, strict=True)
    ]
    answers = np.random.default_rng(0).normal(100 * special.expit(0.5 + 0.3 * (odds - 4.5 * violations)), 8)
    axes = (0.05, 4.95, 50), (-1, 2, 30), (0.02, 1, 30), (0.5, 4, 12)
    weight, intercept, slope, log_noise = np.meshgrid(*(np.linspace(*axis) for axis in axes), sparse=True)
    log_likelihoods = 0
    for o, b, answer in zip(odds, violations, answers, strict=True):
        error = answer - 100 * special.expit(intercept + slope * (o - weight * b))
        log_likelihoods = log_likelihoods - (error / np.exp(log_noise)) ** 2 / 2 - log_noise
    exact = (np.exp(log_likelihoods) * weight).sum() / np.exp(log_likelihoods).sum()
    marginals = Marginals.from_tables(tables)
    fit = fit_answers(marginals, answers.tolist(), [3, 3], (0, 5))
    (means,) = estimate_posterior_means([Respondent(marginals, answers, fit.parameters)], (0, 5))
    assert means == pytest.approx([exact, 2.5], abs=0.1)
    assert abs(fit.weights[0] - exact) > 0.2


def simulate_confounded_players(rng, slopes):
    """Return players whose answers identify little more than slope times weight, and their true weights."""
    violations = np.arange(12) % 2
    tables = [
        PatternTable(np.array([[b], [0]], bool), np.array([np.exp(o), 0]), np.array([0, 1.0]))
        for o, b in zip(np.linspace(-0.6, 0.6, 12), violations, strict=True)
    ]
    marginals, truth = Marginals.from_tables(tables), rng.uniform(0, 5, len(slopes))
    means = [
        100 * special.expit(1 + b * marginals.compute_log_odds(np.array([w])))
        for b, w in zip(slopes, truth, strict=True)
    ]
    return [Respondent(marginals, rng.normal(m, 6).clip(0, 100), [2.5, 0, 1, 2]) for m in means], truth


@pytest.mark.slow
def test_pooling_a_shared_curve_is_as_accurate_as_knowing_it():
    players, truth = simulate_confounded_players(np.random.default_rng(0), [0.6] * 30)
    grid = np.linspace(0, 5, 200)[None]
    expected = 100 * special.expit(1 + 0.6 * players[0].marginals.compute_log_odds(grid))
    densities = [np.exp(-(((p.answers[:, None] - expected) / 6) ** 2).sum(axis=0) / 2) for p in players]
    oracle_means = [np.average(grid[0], weights=density) for density in densities]
    pooled = estimate_posterior_means(players, (0, 5))[:, 0]
    assert np.corrcoef(pooled, truth)[0, 1] > np.corrcoef(oracle_means, truth)[0, 1] - 0.01


def test_curves_that_clearly_differ_are_not_pooled():
    rng = np.random.default_rng(0)
    marginals, truth = Marginals.from_tables(build_pattern_tables(rng, 60)), rng.uniform(1, 3, (6, 3))
    players = [
        Respondent(
            marginals,
            rng.normal(ResponseCurve(0, slope, 0).predict_answer(marginals.compute_log_odds(w)), 1.5).clip(
                0, 100
            ),
            [*w, 0, slope, 1],
        )
        for slope, w in zip([0.4, 1.2] * 3, truth, strict=True)
    ]
    assert estimate_posterior_means(players, (0, 5))[:, :2] == pytest.approx(truth[:, :2], abs=0.25)


def test_a_table_gives_the_marginal_of_reweighted_samples(yard):
    (block,) = read_blocks(yard)
    prior, question, weights = Prior.load(), block.pairs[0].upheld, {"purpose": 0.5, "win_lose": 4.5}
    samples = sample(build_evidence_summary(block.theory), prior, focus=[question], effort=0.05)
    log_odds = Marginals.from_tables(
        [build_pattern_table(samples, question, prior, list(weights))]
    ).compute_log_odds(np.array([*weights.values()]))
    assert special.expit(log_odds[0]) == pytest.approx(samples.probability(question, weights).probability)


def test_factor_scores_recover_weights_on_the_scale_of_the_anchors():
    rng, intact = np.random.default_rng(0), {"a": 3.0, "b": 3.0, "c": 3.0}

    def simulate_responses(weights, noise):
        return {
            (b, str(n)): (8 + 3 * n) * w + rng.normal(0, noise) for b, w in weights.items() for n in range(3)
        }

    truth = [dict(zip(intact, rng.uniform(0, 5, 3), strict=True)) for _ in range(30)]
    players = [simulate_responses(weights, 5) for weights in truth]
    del players[0]["a", "0"]
    anchors = [
        Anchors(simulate_responses(intact, 2), {b: simulate_responses({**intact, b: 0}, 2) for b in intact})
        for _ in truth
    ]
    factors = estimate_factor_weights(players, anchors, intact)
    errors = [
        estimated[b] - weights[b]
        for estimated, weights in zip(factors.weights, truth, strict=True)
        for b in intact
    ]
    assert np.std(errors) < 0.45 and abs(np.mean(errors)) < 0.15
    assert [model["dof"] for model in factors.models[:2]] == [27, 24]
    assert (
        estimate_factor_weights(players[:2], anchors[:2], intact).failure_reason
        == "there are too few players"
    )


@pytest.mark.parametrize("seed", range(3))
def test_factor_scores_tolerate_a_residual_variance_of_zero(seed):
    rng, intact = np.random.default_rng(seed), {"a": 3.0, "b": 3.0}

    def simulate_responses(weights):
        noise = {bias: rng.normal() for bias in weights}
        return {
            (b, str(n)): w + (0, 1, -1)[n] * noise[b] + rng.normal(0, 0.3 * n)
            for b, w in weights.items()
            for n in range(3)
        }

    truth = [dict(zip(intact, rng.uniform(0, 5, 2), strict=True)) for _ in range(20)]
    anchors = [
        Anchors(simulate_responses(intact), {b: simulate_responses({**intact, b: 0}) for b in intact})
        for _ in truth
    ]
    estimated = estimate_factor_weights(
        [simulate_responses(weights) for weights in truth], anchors, intact
    ).weights
    assert estimated == [pytest.approx(weights, abs=0.05) for weights in truth]


@pytest.mark.slow
def test_the_command_fits_imported_answers_and_reports_unidentified_weights(yard, capsys):
    table = yard.with_name("play.csv")
    table.write_text(
        "player,game,run,action,bias,pair,upheld,violated\n[b]p1,yard.vgdl,1,right,informativeness,1,90,10\n"
    )
    assert main(["import", str(table), "--out", str(yard.with_name("participants"))]) == 0
    command = [
        "fit",
        str(yard.with_name("participants")),
        "--questions",
        str(yard),
        "--effort",
        "0.1",
        "--workers",
        "1",
    ]
    out = ["--out", str(yard.with_name("fit"))]
    assert main([*command, *out]) == 0
    output = capsys.readouterr().out
    assert output.count("[b]p1 ") == output.count("cannot identify") == 3
    assert main([*command, *out, "--json"]) == 0
    document = json.loads(capsys.readouterr().out)
    assert [row["identified"] for row in document["weights"]] == [False] * 3
    assert (document["players"][0]["answers"], document["players"][0]["simulated"]) == (2, False)


def test_records_with_no_answers_or_unknown_questions_are_refused(yard):
    table = yard.with_name("play.csv")
    for name, answer, message in (
        ("none", "", "hold no answers"),
        (
            "foreign",
            "purpose,1,5,5",
            r"record.jsonl:2: this run answers 'purpose 1', which is no question on yard",
        ),
    ):
        table.write_text(f"player,game,run,action,bias,pair,upheld,violated\np,yard.vgdl,1,right,{answer}\n")
        tbrl.import_play(table, yard.with_name(name))
        with pytest.raises(tbrl.InputError, match=message):
            tbrl.fit_biases(yard.with_name(name), questions=yard)
