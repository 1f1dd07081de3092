"""Sampled marginals against exact ones, from enumerating every theory of a small space."""

import math
from functools import cache
from itertools import compress, product

import numpy as np
import pytest

from tbrl.errors import InputError
from tbrl.inference.sampling.questions import Involves
from tbrl.inference.sampling.sampler import sample
from tbrl.language import Rule, parse, parse_line
from tbrl.prior import EvidenceSummary, Prior, evaluate_theory
from tbrl.prior.base_measure import compile_base_measure
from tbrl.prior.scorer import Scorer
from tbrl.workbench.evidence_parser import build_evidence_summary

GAME = parse("SpriteSet\n me > MovingAvatar\n box > Passive\n coin > Passive\n")
PRIOR = Prior.load()
# With three kinds and three effects, each effect has one rule on average.
# Four terminations share an expected count of 1.5. No probability exceeds 0.5.
BASE_PROBABILITIES = {
    "box me > bounceForward": 0.5,
    "coin box > killSprite": 1 / 3,
    "me coin > killSprite": 1 / 3,
    "box coin > killSprite": 1 / 3,
    "coin box > transformTo stype=box": 0.5,
    "SpriteCounter stype=coin limit=0 win=True": 0.375,
    "SpriteCounter stype=coin limit=1 win=True": 0.375,
    "SpriteCounter stype=box limit=0 win=False": 0.375,
    "SpriteCounter stype=me limit=0 win=False": 0.375,
}
STATEMENTS = [parse_line(text, GAME) for text in BASE_PROBABILITIES]
THEORIES = np.array(list(product((False, True), repeat=len(STATEMENTS))))
HEAVY_WEIGHTS = dict.fromkeys(PRIOR.semantic, 12)


def parse_statement(text):
    return parse_line(text, GAME)


@cache
def enumerate_broken_biases():
    """Return the violated biases of each theory. test_scorer.py checks the scorer against clingo."""
    scorer = Scorer(GAME, STATEMENTS, PRIOR)
    return [frozenset(compress(scorer.biases, row)) for row in scorer.broken(THEORIES)]


def compute_exact_probability(answers, weights=None, is_consistent=True):
    prior, probabilities = PRIOR.replace_weights(weights or {}), np.array(list(BASE_PROBABILITIES.values()))
    masses = np.where(THEORIES, probabilities, 1 - probabilities).prod(axis=1) * is_consistent
    masses *= np.exp(
        [prior.compute_log_prior(dict.fromkeys(broken, 1)) for broken in enumerate_broken_biases()]
    )
    return masses[answers].sum() / masses.sum()


def assert_calibrated(z_scores):
    """`z_scores` are the actual errors over the standard errors, and should be about standard normal."""
    assert 0.6 < np.sqrt(np.mean(np.square(z_scores))) < 1.4
    assert np.mean(np.abs(z_scores) < 2.2) > 0.87
    assert np.abs(np.mean(z_scores, axis=0)).max() < 4 / math.sqrt(len(z_scores))


@pytest.mark.parametrize(
    "weights",
    [
        {},
        pytest.param(HEAVY_WEIGHTS, marks=pytest.mark.slow),
        pytest.param({"win_lose": -2, "purpose": 0.5}, marks=pytest.mark.slow),
    ],
    ids=["paper", "heavy", "mixed"],
)
def test_marginals_agree_with_exact_ones_within_their_stated_errors_over_many_seeds(weights):
    questions = {STATEMENTS[index]: THEORIES[:, index] for index in (1, 2, 6)}
    questions[STATEMENTS[3], STATEMENTS[4]] = THEORIES[:, 3] | THEORIES[:, 4]
    expected = {
        question: compute_exact_probability(answers, weights) for question, answers in questions.items()
    }
    z_scores = []
    for seed in range(20):
        prior = PRIOR.replace_weights(weights)
        samples = sample(
            EvidenceSummary(GAME), prior, focus=questions, among=STATEMENTS, effort=0.1, seed=seed
        )
        estimates = {question: samples.probability(question) for question in questions}
        z_scores.append(
            [
                (probability - expected[question]) / error
                for question, (probability, error) in estimates.items()
            ]
        )
    assert_calibrated(z_scores)


@pytest.mark.slow
def test_one_set_of_samples_can_be_reweighted_over_the_whole_range():
    rng = np.random.default_rng(0)
    weight_sets = [dict(zip(PRIOR.semantic, rng.uniform(0, 5, 6), strict=True)) for _ in range(3)]
    weight_sets += [dict.fromkeys(PRIOR.semantic, weight) for weight in (0, 5)]
    expected, vary = (
        [compute_exact_probability(THEORIES[:, 0], weights) for weights in weight_sets],
        dict.fromkeys(PRIOR.semantic, (0, 5)),
    )
    z_scores = []
    for seed in range(15):
        samples = sample(EvidenceSummary(GAME), PRIOR, vary=vary, among=STATEMENTS, effort=0.1, seed=seed)
        estimates = np.array([samples.probability(STATEMENTS[0], weights) for weights in weight_sets])
        assert estimates[:, 1].mean() < 0.03
        z_scores.append((estimates[:, 0] - expected) / estimates[:, 1])
    assert_calibrated(z_scores)


def test_a_refuted_statement_has_probability_0_and_a_given_one_has_1():
    evidence_summary = build_evidence_summary(GAME, ["coin box > killSprite", "met box coin", "count coin 1"])
    samples = sample(evidence_summary, PRIOR, given=[STATEMENTS[0]], among=STATEMENTS, effort=0.3)
    assert [samples.probability(STATEMENTS[i]) for i in (0, 1, 3, 4, 6)] == [
        (1, 0),
        (1, 0),
        (0, 0),
        (0, 0),
        (0, 0),
    ]
    is_consistent = THEORIES[:, :2].all(axis=1) & ~THEORIES[:, [3, 4, 6]].any(axis=1)
    for question, column in ((STATEMENTS[5], 5), (Involves("coin"), 2)):
        probability, error = samples.probability(question)
        assert probability == pytest.approx(
            compute_exact_probability(THEORIES[:, column], is_consistent=is_consistent), abs=4 * error
        )
    assert samples.probability(Involves("box")) == (0, 0)
    with pytest.raises(InputError, match="the evidence refutes it"):
        sample(evidence_summary, PRIOR, given=[STATEMENTS[3]], among=STATEMENTS)


def test_each_sample_keeps_the_biases_that_clingo_finds_broken():
    samples = sample(build_evidence_summary(GAME, ["blocks box"]), PRIOR, effort=0.01)
    for row in range(0, len(samples), len(samples) // 20):
        assert evaluate_theory(samples.decode_theory(row), PRIOR, ["box"]).broken == set(
            compress(samples.biases, samples.broken[row])
        )


def test_a_collision_refutes_a_conditional_rule_only_if_its_condition_held():
    evidence_summary = EvidenceSummary(
        GAME, inventories={("me", "box"): {(("coin", 1),)}, ("box", "me"): {()}}
    )
    measure, _ = compile_base_measure(GAME, PRIOR, ())
    unrefuted = set(compress(measure.statements, ~measure.find_refuted(evidence_summary)))
    assert parse_statement("box me > killIfOtherHasMore res=coin lim=1") not in unrefuted
    assert parse_statement("box me > killIfOtherHasMore res=box lim=1") in unrefuted
    assert parse_statement("me box > killIfHasLess res=coin lim=0") in unrefuted


def test_with_no_weights_the_samples_are_the_base_measure():
    measure, _ = compile_base_measure(GAME, PRIOR, ())
    by_effect = {}
    for statement, probability in zip(measure.statements, measure.probabilities, strict=True):
        by_effect.setdefault(statement.effect if isinstance(statement, Rule) else "termination", []).append(
            probability
        )
    assert sum(by_effect.pop("termination")) == pytest.approx(1.5)
    assert [sum(probabilities) for probabilities in by_effect.values()] == pytest.approx(
        [3 / len(by_effect)] * len(by_effect)
    )
    unusual = parse_statement("coin me > killWithScoreChange value=70")
    uniform_prior = PRIOR.replace_weights(dict.fromkeys(PRIOR.weights, 0))
    probability, error = sample(
        EvidenceSummary(GAME), uniform_prior, focus=[unusual], effort=0.2
    ).probability(unusual)
    ordinary = measure.probabilities[
        measure.find_index(parse_statement("coin me > killWithScoreChange value=1"))
    ]
    assert probability == pytest.approx(ordinary, abs=4 * error)


@pytest.mark.parametrize("weight", [2.5, -1.5, 40])
def test_a_bias_that_one_rule_breaks_moves_its_log_odds_by_minus_the_weight(tmp_path, weight):
    rule = parse_statement("me me > killSprite")
    (tmp_path / "b.lp").write_text("bias(b, 0). violated(b, x) :- avatar(A), rule(A, A, killSprite).")
    prior = Prior.load(biases=tmp_path)
    before, after = (
        sample(EvidenceSummary(GAME), prior.replace_weights({"b": bias_weight}), focus=[rule], effort=0.5)
        .probability(rule)
        .probability
        for bias_weight in (0, weight)
    )
    assert math.log(after / (1 - after)) - math.log(before / (1 - before)) == pytest.approx(-weight, abs=0.2)


def test_one_seed_gives_one_answer():
    answers = [
        sample(EvidenceSummary(GAME), PRIOR, effort=0.01, seed=seed).probability(STATEMENTS[5])
        for seed in (3, 3, -3)
    ]
    assert answers[0] == answers[1] != answers[2]
