"""Samples of the candidate rules, against the whole space and against closed forms."""

import math
from collections import Counter

import pytest

import tbrl
from tbrl.language import Kind, Rule, Theory, get_named_kinds, parse_line
from tbrl.prior import EvidenceSummary, HypothesisSpace, Prior, thinning
from tbrl.prior.base_measure import BaseMeasure, build_base_measure
from tbrl.prior.thinning import Coverage, ThinningPlan, sample_rules


def build_game(dialect, classes):
    return Theory(
        dialect, tuple(Kind(f"k{index}" if index else "avatar", name) for index, name in enumerate(classes))
    )


def sum_by_feature(measure):
    totals = Counter()
    for rule, probability in zip(measure.statements, measure.probabilities, strict=True):
        if isinstance(rule, Rule):
            third_kinds = get_named_kinds(rule, measure.theory.dialect)
            features = rule.effect, ("patient", rule.patient), ("agent", rule.agent), ("third", third_kinds)
            totals.update(dict.fromkeys(features, probability))
    return totals


@pytest.mark.parametrize(
    ("dialect", "classes"),
    [("paper", ["Passive"] * 6), ("gvgai", ["MovingAvatar", "Resource", "RandomNPC", *["Passive"] * 3])],
)
def test_a_sample_has_the_totals_of_the_whole_space(dialect, classes, monkeypatch):
    monkeypatch.setattr(thinning, "_MIN_RULE_COUNT", 0)
    game = build_game(dialect, ["MovingAvatar", *classes])
    whole, space = build_base_measure(game), HypothesisSpace(EvidenceSummary(game), listed_rules_only=True)
    required = parse_line("k3 k4 > transformTo stype=k5", game)

    def build_measure(coverage):
        sample = sample_rules(game, space, [required], ThinningPlan(coverage, frozenset({"k6"}), 0))
        return BaseMeasure(game, list(sample.multiplicities), (), space, thinning=sample)

    expected = dict(zip(whole.statements, whole.probabilities, strict=True))
    complete, sampled = build_measure(Coverage.RULES), build_measure(Coverage.NAMED_KINDS)
    assert dict(zip(complete.statements, complete.probabilities, strict=True)) == pytest.approx(
        {rule: probability for rule, probability in expected.items() if isinstance(rule, Rule)}
    )
    assert len(sampled.statements) < 0.7 * len(complete.statements)
    assert sum_by_feature(sampled) == pytest.approx(sum_by_feature(whole), rel=0.06, abs=0.03)
    for rule in required, parse_line("k6 avatar > killBoth", game):
        assert sampled.probabilities[sampled.find_index(rule)] == pytest.approx(expected[rule])


@pytest.mark.slow
def test_ask_answers_where_the_whole_space_is_past_the_limit():
    """Each of 11 effects has 32/11 rules on average. stepBack has 32 * 32 - 1 candidates."""
    game, weights = (
        build_game("paper", ["MovingAvatar", *["Passive"] * 31]),
        dict.fromkeys(Prior.load().weights, 0),
    )
    answer = tbrl.ask(game, query='rule("k1", _, stepBack)', weight=weights)
    assert answer.probability == pytest.approx(1 - math.exp(-32 / 11 * 32 / 1023), abs=4 * answer.stderr)
