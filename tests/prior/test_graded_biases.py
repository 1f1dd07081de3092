"""Graded biases in every consumer of the prior, against clingo and exact enumeration."""

import math
from functools import cache
from itertools import compress, product
from pathlib import Path

import numpy as np
import pytest

import tbrl
from tbrl.errors import InputError
from tbrl.inference.sampling.sampler import sample
from tbrl.interfaces.rendering.workbench_text import format_check
from tbrl.language import parse, parse_line, read_theory
from tbrl.prior import EvidenceSummary, HypothesisSpace, Prior, evaluate_theory
from tbrl.prior.base_measure import compile_base_measure
from tbrl.prior.scorer import Scorer
from tbrl.prior.selection import TheorySelector

GRADED_FILE = Path(__file__).with_name("graded.lp")
PRIOR = Prior.load(biases=GRADED_FILE)
GAME = parse("SpriteSet\n me > MovingAvatar\n box > Passive\n coin > Passive\n")
STATEMENTS = [
    parse_line(text, GAME)
    for text in (
        "box me > bounceForward",
        "coin box > killSprite",
        "me coin > killSprite",
        "box coin > killSprite",
        "coin me > killSprite",
        "coin box > transformTo stype=box",
        "SpriteCounter stype=coin limit=0 win=True",
        "SpriteCounter stype=coin limit=1 win=True",
        "SpriteCounter stype=box limit=0 win=False",
        "SpriteCounter stype=me limit=0 win=False",
    )
]
THEORIES = np.array(list(product((False, True), repeat=len(STATEMENTS))))
RULE_COST = "bias(few_rules, {}, per_violation).\nviolated(few_rules, rule(P, A, E)) :- rule(P, A, E).\n"


def write_bias(directory, text):
    path = directory / "custom.lp"
    path.write_text(text)
    return path


@cache
def enumerate_penalties():
    return Scorer(GAME, STATEMENTS, PRIOR).count_penalties(THEORIES)


def compute_exact_probability(column, weights):
    probabilities = compile_base_measure(GAME, PRIOR, (), STATEMENTS)[0].probabilities
    masses = np.where(THEORIES, probabilities, 1 - probabilities).prod(axis=1)
    masses *= np.exp(-enumerate_penalties() @ list(PRIOR.replace_weights(weights).weights.values()))
    return masses[THEORIES[:, column]].sum() / masses.sum()


def test_each_distinct_violation_costs_the_weight(tmp_path):
    path, rule_count = (
        write_bias(tmp_path, RULE_COST.format('"0.5"')),
        len(read_theory("fill_the_gaps").rules),
    )
    result = tbrl.check("fill_the_gaps", bias=path)
    assert result.log_prior == tbrl.check("fill_the_gaps").log_prior + 0.5 - 0.5 * rule_count
    assert result.as_json()["biases"]["few_rules"]["penalties"] == rule_count > 1
    assert any(line.endswith(f"0.5  BROKEN x {rule_count}") for line in format_check(result))


@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        ("bias(b, 1, per_rule).", "1:12: the third argument of bias can only be per_violation, not per_rule"),
        ('bias(b, 1, "per_violation").', "can only be per_violation"),
        ("bias(b, 1, per_violation, 2).", "plain fact"),
        ("bias(b, 1, per_violation). bias(b, 1).", "already declared"),
        ("bias(b, per_violation, 1).", "can only be per_violation, not 1"),
        ("bias(b, per_violation).", "must be a number"),
    ],
)
def test_an_invalid_declaration_has_a_located_error(tmp_path, declaration, message):
    with pytest.raises(InputError, match=message):
        Prior.load(biases=write_bias(tmp_path, f"{declaration}\nviolated(b, K) :- kind(K).\n"))


def test_the_scorer_counts_the_penalties_that_clingo_counts():
    scorer = Scorer(GAME, HypothesisSpace(EvidenceSummary(GAME)).statements, PRIOR)
    densities = np.geomspace(0.005, 1, 12)[:, None]
    matrix = np.random.default_rng(0).random((len(densities), len(scorer.statements))) < densities
    penalties = scorer.count_penalties(np.tile(matrix, (7, 1)), ["box"])
    assert (penalties.reshape(7, len(matrix), -1) == penalties[: len(matrix)]).all()
    for row, counts in zip(matrix, penalties, strict=False):
        expected = evaluate_theory(scorer.decode_theory(row), PRIOR, ["box"])
        assert dict(compress(zip(scorer.biases, counts, strict=True), counts)) == expected.penalties
        assert scorer.log_prior(counts) == pytest.approx(expected.log_prior)
    with pytest.raises(ValueError, match="count_penalties"):
        scorer.log_prior(scorer.broken(matrix))


@pytest.mark.parametrize("vary", [None, {"few_rules": (0, 5)}], ids=["fixed", "reweighted"])
def test_sampled_marginals_agree_with_enumeration(vary):
    weights, z_scores = {"few_rules": 2} if vary else {}, []
    for seed in range(6):
        samples = sample(
            EvidenceSummary(GAME),
            PRIOR,
            focus=STATEMENTS[2:3],
            vary=vary,
            among=STATEMENTS,
            effort=0.1,
            seed=seed,
        )
        for column in (0, 2, 7):
            probability, error = samples.probability(STATEMENTS[column], weights)
            assert error < 0.05
            z_scores.append((probability - compute_exact_probability(column, weights)) / error)
    assert 0.4 < math.sqrt(np.mean(np.square(z_scores))) < 1.6


def test_joint_selection_ranks_as_enumeration_does():
    scores = [
        [selection.log_score, set(selection.hypotheses)]
        for selection in TheorySelector(EvidenceSummary(GAME), [], STATEMENTS[4:], PRIOR).find_best(64)
    ]
    unweighted = PRIOR.replace_weights(dict.fromkeys(PRIOR.weights, 0))
    base_scores = {
        frozenset(selection.hypotheses): selection.log_score
        for selection in TheorySelector(EvidenceSummary(GAME), [], STATEMENTS[4:], unweighted).find_best(64)
    }
    costs = enumerate_penalties() @ list(PRIOR.weights.values())
    cost_by_theory = {
        frozenset(compress(STATEMENTS, row)): cost for row, cost in zip(THEORIES, costs, strict=True)
    }
    assert len(scores) == 64
    for score, theory in scores:
        assert score == pytest.approx(base_scores[frozenset(theory)] - cost_by_theory[frozenset(theory)])


def test_theories_prove_the_best_under_a_cost_for_each_rule(tmp_path):
    path = write_bias(tmp_path, RULE_COST.format(1))
    (best,) = tbrl.theories(GAME, 1, given=["box me > bounceForward", "coin box > killSprite"], bias=path)
    expected = evaluate_theory(best.theory, Prior.load(biases=path))
    assert (best.log_prior, best.proven) == (expected.log_prior, True)
    assert expected.penalties["few_rules"] == len(best.theory.rules) <= 3


def test_no_theory_is_proven_when_each_further_rule_is_rewarded(tmp_path):
    game = parse("SpriteSet\n me > MovingAvatar\n box > Passive\n")
    (best,) = tbrl.theories(game, 1, bias=write_bias(tmp_path, RULE_COST.format(-1)), prior="syntactic")
    assert not best.proven
    assert len(best.theory.rules) > 10


def test_heavy_additive_biases_give_the_marginals_of_independent_statements(tmp_path):
    weights = {"killSprite": -5, "stepBack": 6, "bounceForward": -3.5}
    text = "".join(
        f'bias({name}, "{weight}", per_violation). violated({name}, (P, A)) :- rule(P, A, {name}).\n'
        for name, weight in weights.items()
    )
    prior = Prior.load(biases=write_bias(tmp_path, text), weights=dict.fromkeys(Prior.load().weights, 0))
    measure, samples = (
        compile_base_measure(GAME, prior, ())[0],
        sample(EvidenceSummary(GAME), prior, effort=0.1),
    )
    assert samples.compute_effective_island_fraction() > 0.9
    for name in ("killSprite", "bounceForward"):
        rule = parse_line(f"box coin > {name}", GAME)
        base_probability = measure.probabilities[measure.find_index(rule)]
        odds = base_probability / (1 - base_probability) * math.exp(-weights[name])
        probability, error = samples.probability(rule)
        assert probability == pytest.approx(odds / (1 + odds), abs=4 * error)


def test_a_cost_that_overflows_in_clingo_is_an_input_error(tmp_path):
    path = write_bias(tmp_path, "bias(b, 1000, per_violation). violated(b, 1..5000) :- not rule(_, _, _).")
    with pytest.raises(InputError, match="costs more than the limit"):
        tbrl.theories(GAME, 1, bias=path)


def test_the_agent_has_the_marginals_of_ask(tmp_path):
    path = write_bias(tmp_path, RULE_COST.format(-1))
    agent = tbrl.Agent(dialect="paper", seed=0, bias=path, prior="syntactic")
    agent.start_episode(tbrl.Observation(5, 1, {"me": [[0, 0]], "box": [[2, 0]], "coin": [[4, 0]]}, "me"))
    body = "#count { P, A, E : rule(P, A, E) } >= 6"
    expected = tbrl.ask(GAME, query=body, bias=path, prior="syntactic", effort=0.1).probability
    assert expected > 0.2
    assert agent.posterior.estimate_query_probability(body) == pytest.approx(expected, abs=0.12)
