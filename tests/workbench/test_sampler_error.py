"""The sampler's stated error, against exact symmetries and against simulated replicates."""

from itertools import product

import numpy as np
import pytest

from tbrl.inference.sampling.jackknife import estimate_ratio_error
from tbrl.inference.sampling.sampler import sample
from tbrl.inference.sampling.symmetry import Transpositions
from tbrl.language import parse, parse_line, read_theory
from tbrl.prior import EvidenceSummary, Prior, replace_statements
from tbrl.prior.base_measure import compile_base_measure

GAME = parse("SpriteSet\n me > MovingAvatar\n box > Passive\n coin > Passive\n")
PRIOR = Prior.load()


@pytest.mark.slow
def test_interchangeable_kinds_get_the_same_probability_at_weights_of_10():
    game = parse("SpriteSet\n me > MovingAvatar\n" + "".join(f" kind{n} > Passive\n" for n in range(6)))
    wins = [parse_line(f"SpriteCounter stype=kind{n} limit=0 win=True", game) for n in range(6)]
    prior = PRIOR.replace_weights(dict.fromkeys(PRIOR.semantic, 10))
    samples = sample(EvidenceSummary(game), prior, focus=wins[:1], effort=0.5)
    probabilities, errors = np.transpose([samples.probability(win) for win in wins])
    assert (np.abs(probabilities - probabilities.mean()) < 3 * errors).all()
    assert errors.mean() < 0.15 * probabilities.mean()


@pytest.mark.parametrize("log_weight_sd", [0, 1, 2])
def test_the_error_covers_the_true_ratio_however_uneven_the_island_weights(log_weight_sd):
    rng = np.random.default_rng(0)
    weights, values = rng.lognormal(0, log_weight_sd, (1000, 64)), rng.beta(2, 6, (1000, 64))
    errors = [estimate_ratio_error(*island) for island in zip(weights * values, weights, strict=True)]
    z_scores = (np.average(values, axis=1, weights=weights) - 0.25) / errors
    assert 0.75 < z_scores.std() < 1.08
    assert np.mean(np.abs(z_scores) < 2) > 0.93


def test_the_error_of_a_tiny_probability_does_not_underflow():
    values, weights = np.random.default_rng(0).random(16), np.ones(16)
    error = estimate_ratio_error(values * 1e-200, weights)
    assert error * 1e200 == pytest.approx(estimate_ratio_error(values, weights))


def test_the_error_of_an_answer_that_was_never_drawn_counts_each_chain_once(tmp_path):
    rule = parse_line("me me > killSprite", GAME)
    (tmp_path / "b.lp").write_text("bias(b, 1). violated(b, x) :- avatar(A), rule(A, A, killSprite).")
    samples = sample(EvidenceSummary(GAME), Prior.load(biases=tmp_path), among=[rule], effort=0.125)
    probability, error = samples.probability(rule, {"b": 1000})
    assert probability == 0
    assert 1 / 1000 < error < 1 / 50


def test_a_transposition_renames_every_statement_whose_image_is_free():
    texts = [
        "box coin > transformTo stype=box",
        "coin box > transformTo stype=coin",
        "SpriteCounter stype=box limit=0 win=True",
        "SpriteCounter stype=coin limit=0 win=True",
        "SpriteCounter stype=box limit=0 win=False",
        "box me > killSprite",
        "coin me > killSprite",
    ]
    transpositions = Transpositions([parse_line(text, GAME) for text in texts], ["box", "coin"])
    theories = np.tile(np.array([0, 2, 5, len(texts)], np.int32), (100, 1))
    is_free = np.arange(len(texts)) != 6
    images = transpositions.transpose_symbols(theories, is_free, np.random.default_rng(0))
    assert set(map(tuple, images.tolist())) == {(1, 3, 5, 7), (0, 4, 5, 7)}
    assert (transpositions.transpose_symbols(images, is_free, np.random.default_rng(0)) == theories).all()


def test_a_focus_statement_that_violates_heavy_biases_agrees_with_enumeration():
    game = read_theory("collect_the_key")
    statements = [*game.statements, parse_line("type5 type5 > killSprite", game)]
    evidence_summary = EvidenceSummary(replace_statements(game, ()))
    prior = PRIOR.replace_weights(dict.fromkeys(PRIOR.semantic, 20))
    measure, scorer = compile_base_measure(evidence_summary.seen, prior, (), statements)
    theories = np.array(list(product((False, True), repeat=len(statements))))
    masses = np.where(theories, measure.probabilities, 1 - measure.probabilities).prod(axis=1)
    masses *= np.exp(-np.dot(scorer.broken(theories), list(prior.weights.values())))
    samples = sample(evidence_summary, prior, focus=statements[-1:], among=statements, effort=0.2)
    probability, error = samples.probability(statements[-1])
    assert abs(probability - masses[theories[:, -1]].sum() / masses.sum()) < 3 * error < 0.3 * probability
