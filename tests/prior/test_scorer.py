"""The bulk scorer's verdicts, compared with clingo's on one theory at a time."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tbrl.language import Params, Rule, Termination, parse, read_theory
from tbrl.prior import EvidenceSummary, HypothesisSpace, Prior, evaluate_theory
from tbrl.prior.scorer import Scorer

PRIOR = Prior.load(biases=Path(__file__).with_name("all_constructs.lp"))
SMALL_THEORY = parse(
    "SpriteSet\n me > MovingAvatar\n box > Passive color=Red\n coin > Passive\n hole > Passive\n"
)
ILL_FORMED = (
    Rule("ghost", "me", "killSprite"),
    Rule("box", "me", "transformTo"),
    Termination("SpriteCounter", Params(stype="ghost", win=True)),
)


@cache
def get_small_scorer():
    return Scorer(
        SMALL_THEORY, (*HypothesisSpace(EvidenceSummary(SMALL_THEORY)).statements, *ILL_FORMED), PRIOR
    )


def assert_matches_clingo(scorer, matrix, obstacles=()):
    for row, verdicts in zip(matrix, scorer.broken(matrix, obstacles), strict=True):
        expected = evaluate_theory(scorer.decode_theory(row), scorer.prior, obstacles)
        assert {
            name for name, broken in zip(scorer.biases, verdicts, strict=True) if broken
        } == expected.broken
        assert scorer.log_prior(verdicts) == pytest.approx(expected.log_prior)


@pytest.mark.slow
@settings(max_examples=60)
@given(st.integers(0, 2**32), st.integers(0, 14), st.sets(st.sampled_from(["box", "coin", "hole"])))
def test_scorer_matches_clingo_on_random_theories_and_user_written_biases(seed, size, obstacles):
    scorer = get_small_scorer()
    weights = [
        8 if isinstance(statement, Termination) or statement.effect == "bounceForward" else 1
        for statement in scorer.statements
    ]
    probabilities = size * np.array(weights) / sum(weights)
    assert_matches_clingo(
        scorer, np.random.default_rng(seed).random((2, len(weights))) < probabilities, obstacles
    )


def test_random_theories_satisfy_and_violate_each_bias_that_depends_on_statements():
    scorer, rng = get_small_scorer(), np.random.default_rng(0)
    matrix = rng.random((5000, len(scorer.statements))) < rng.random((5000, 1)) / 15
    broken = scorer.broken(matrix)
    varying_biases = {
        name for name, column in zip(scorer.biases, broken.T, strict=True) if 0 < column.mean() < 1
    }
    assert varying_biases == set(scorer.biases) - {"avatar_exists"}
    examples = [*broken.argmax(axis=0), *broken.argmin(axis=0), 4999]
    assert_matches_clingo(scorer, matrix[examples])
    assert (scorer.broken(matrix[examples]) == broken[examples]).all()

    indices = np.sort(np.where(matrix, np.arange(len(scorer.statements)), len(scorer.statements)))[:, :60]
    assert ((scorer.count_violations(np.hstack([indices, indices[:, :2]])) > 0) == broken).all()


@pytest.mark.parametrize("name", ["push_freeze", "bat_cave", "wasp_orchard"])
def test_scorer_matches_clingo_on_subsets_of_a_bundled_game(name):
    game = read_theory(name)
    assert_matches_clingo(
        Scorer(game, game.statements, PRIOR),
        np.random.default_rng(0).random((12, len(game.statements))) < 0.8,
    )


@pytest.mark.parametrize("name", ["gvgai/zelda.txt", "gvgai/boulderdash.txt", "empa/bait.txt"])
def test_scorer_matches_clingo_on_subsets_of_a_corpus_game(corpus, name):
    game = read_theory(corpus / name)
    assert_matches_clingo(
        Scorer(game, game.statements, PRIOR), np.random.default_rng(0).random((8, len(game.statements))) < 0.8
    )


def test_scorer_accepts_no_statements_no_theories_and_no_avatar():
    assert_matches_clingo(
        Scorer(replace(SMALL_THEORY, kinds=SMALL_THEORY.kinds[1:]), (), PRIOR), np.zeros((1, 0), bool)
    )
    assert get_small_scorer().broken(np.zeros((0, len(get_small_scorer().statements)))).shape == (
        0,
        len(PRIOR.weights),
    )
    with pytest.raises(ValueError, match="columns"):
        get_small_scorer().broken(np.zeros((1, 3)))
