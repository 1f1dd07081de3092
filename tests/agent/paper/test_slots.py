"""The slot encoding of Tables 3 and 4, checked against clingo."""

import math
from random import Random

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from tbrl.agent.paper.slots import PREDICATE_COUNT, RULE_DIGITS, TERMINATION_DIGITS, SlotEncoding
from tbrl.language import parse, parse_line
from tbrl.prior import EvidenceSummary, Prior, TheoryOptimizer, evaluate_theory, replace_statements

GAME = parse("SpriteSet\n me > MovingAvatar\n box > Passive\n coin > Passive\n wall > Passive\n")
PRIOR = Prior.load()


def test_predicate_count_matches_tables_3_and_4():
    assert PREDICATE_COUNT == 10 * 3 + 12 * (4 + 2 * 4) + 3 * 4


@settings(max_examples=40)
@given(st.integers(0, 10**6))
def test_well_formed_slots_violate_the_same_biases_as_in_clingo(seed):
    slots, rng = SlotEncoding.get_cached(GAME, PRIOR), np.random.default_rng(seed)
    rule_codes = slots.sample_rule_codes((1, 5), rng)
    termination_codes = slots.sample_termination_codes((1, 3), rng)
    statements = [
        *filter(None, map(slots.decode_rule, rule_codes[0])),
        *filter(None, map(slots.decode_termination, termination_codes[0])),
    ]
    indices = np.hstack(
        [slots.get_rule_indices(rule_codes), slots.get_termination_indices(termination_codes)]
    )
    violated = {
        name
        for name, flag in zip(PRIOR.weights, slots.count_penalties(indices, ["wall"])[0], strict=True)
        if flag
    }
    assert violated == evaluate_theory(replace_statements(GAME, statements), PRIOR, ["wall"]).broken
    for statement in statements:
        assert (
            slots.decode_termination
            if statement in replace_statements(GAME, statements).terminations
            else slots.decode_rule
        )(slots.encode_statement(statement)) == statement


@settings(max_examples=60)
@given(st.integers(0, math.prod(RULE_DIGITS) - 1), st.integers(0, math.prod(TERMINATION_DIGITS) - 1))
def test_arbitrary_slots_have_the_same_syntactic_violations_as_in_clingo(rule_code, termination_code):
    slots = SlotEncoding.get_cached(GAME, PRIOR)
    indices = np.hstack(
        [
            slots.get_rule_indices(np.array([[rule_code]])),
            slots.get_termination_indices(np.array([[termination_code]])),
        ]
    )
    is_violated = dict(zip(PRIOR.weights, slots.count_penalties(indices, [])[0], strict=True))
    evaluation = evaluate_theory(
        replace_statements(
            GAME, filter(None, (slots.decode_rule(rule_code), slots.decode_termination(termination_code)))
        ),
        PRIOR,
    )
    for bias in ("correct_parameters", "goal_kinds_exist", "goals_exist", "rules_exist"):
        assert is_violated[bias] == (bias in evaluation.broken)
    if not is_violated["correct_parameters"]:
        assert is_violated["rule_kinds_exist"] == ("rule_kinds_exist" in evaluation.broken)


def test_goal_relevance_matches_the_default_agent():
    texts = ["box me > bounceForward", "coin box > killSprite", "SpriteCounter stype=coin limit=0 win=True"]
    evidence_summary = EvidenceSummary(replace_statements(GAME, (parse_line(text, GAME) for text in texts)))
    optimizer = TheoryOptimizer(evidence_summary, PRIOR, Random(0))
    optimizer.update_evidence()
    slots = SlotEncoding.get_cached(evidence_summary.seen, PRIOR)
    (relevance,) = slots.compute_goal_relevance(
        np.array([[slots.get_index(statement) for statement in evidence_summary.seen.statements]])
    )
    assert (
        relevance
        == optimizer.find_best(forbid_additions=True).goal_relevance
        == {frozenset(["box", "me"]): 1, frozenset(["coin", "box"]): 2}
    )
