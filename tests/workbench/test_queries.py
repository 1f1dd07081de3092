"""Queries, against enumeration with clingo and against games that are labelled by hand."""

import math
from contextlib import suppress
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tbrl
from tbrl.errors import InputError
from tbrl.inference.sampling.sampler import sample
from tbrl.interfaces.cli.main import main
from tbrl.interfaces.web.phrases import KindReference, describe_query
from tbrl.language import parse, parse_line, read_theory
from tbrl.prior import EvidenceSummary, Prior
from tbrl.prior.base_measure import compile_base_measure
from tbrl.prior.compiler.query_compiler import parse_query
from tbrl.prior.query import run_query
from tbrl.prior.scorer import Scorer

GAME = parse("SpriteSet\n me > MovingAvatar\n box > Passive\n coin > Passive\n")
MOVING_GAME = parse(
    "BasicGame dialect=gvgai\n SpriteSet\n  avatar > MovingAvatar\n"
    "  animal >\n   bat > RandomNPC\n   cat > Missile\n"
)
PRIOR = Prior.load()
STATEMENTS = [
    parse_line(text, GAME)
    for text in (
        "box me > bounceForward",
        "me box > killSprite",
        "box me > killBoth",
        "coin box > killSprite",
        "coin me > killSprite",
        "coin box > transformTo stype=box",
        "SpriteCounter stype=coin limit=0 win=True",
        "SpriteCounter stype=coin limit=1 win=True",
        "SpriteCounter stype=me limit=0 win=False",
    )
]
THEORIES = np.array(list(product((False, True), repeat=len(STATEMENTS))))


def list_answers(body, game):
    return {answer["K"].strip('"') for answer in run_query(body, read_theory(game), Prior((), {}))}


def test_named_queries_describe_the_bundled_games():
    assert list_answers("deadly(K)", "fill_the_gaps") == {"type4"}
    assert list_answers("pushable(K)", "fill_the_gaps") == {"type2", "type6"}
    assert list_answers("blocks(K)", "fill_the_gaps") == {"type5"}
    assert list_answers("wins(K)", "fill_the_gaps") == {"type4"}
    assert list_answers('deadly(K, "bat")', "bat_cave") == {"arrow"}
    assert list_answers("blocks(K)", "bat_cave") == {"wall"}
    assert list_answers('blocks(K, "bat")', "bat_cave") == {"wall", "grate"}


def test_a_kind_that_turns_the_avatar_into_another_avatar_is_not_deadly():
    game = parse(
        "BasicGame dialect=gvgai\n SpriteSet\n  avatar > MovingAvatar\n   small >\n   big >\n"
        "  food > Passive\n  trap > Passive\n InteractionSet\n  small food > transformTo stype=big\n"
        "  big trap > transformTo stype=food\n"
    )
    assert run_query("deadly(K)", game, Prior((), {})) == [{"K": '"trap"'}]


def test_sampled_probabilities_agree_with_enumeration():
    column = THEORIES.T
    answers = {
        'deadly("box")': column[1] | column[2],
        'pushable(K), deadly(K), not wins("coin")': column[0]
        & (column[1] | column[2])
        & ~column[6]
        & ~column[7],
        'attainable(rule("coin", "box", killSprite))': column[3] & column[0],
        '#count { A, E : rule("coin", A, E) } >= 2': THEORIES[:, 3:6].sum(axis=1) >= 2,
    }
    probabilities, scorer = (
        compile_base_measure(GAME, PRIOR, (), STATEMENTS)[0].probabilities,
        Scorer(GAME, STATEMENTS, PRIOR),
    )
    masses = np.where(THEORIES, probabilities, 1 - probabilities).prod(axis=1)
    masses *= np.exp(scorer.log_prior(scorer.broken(THEORIES)))
    queries, z_scores = [parse_query(text).bind_kinds(GAME) for text in answers], []
    for seed in range(6):
        samples = sample(EvidenceSummary(GAME), PRIOR, focus=queries, among=STATEMENTS, effort=0.1, seed=seed)
        for query, holds in zip(queries, answers.values(), strict=True):
            probability, error = samples.probability(query)
            z_scores.append((probability - masses[holds].sum() / masses.sum()) / error)
    assert 0.4 < math.sqrt(np.mean(np.square(z_scores))) < 1.6


def test_a_rare_conjunction_has_the_product_of_its_base_probabilities():
    rules = "box me > bounceForward", "coin me > transformTo stype=box", "me coin > killBoth"
    measure = compile_base_measure(GAME, PRIOR, ())[0]
    expected = math.prod(measure.probabilities[measure.find_index(parse_line(rule, GAME))] for rule in rules)
    body = 'pushable("box"), rule("coin", "me", transformTo("box")), rule("me", "coin", killBoth)'
    answer = tbrl.ask(GAME, query=body, weight=dict.fromkeys(PRIOR.weights, 0), effort=0.1)
    assert expected < 2e-4
    assert answer.stderr < 0.15 * expected
    assert answer.probability == pytest.approx(expected, abs=4 * answer.stderr)


@pytest.mark.parametrize(("evidence", "expected"), [("box me > bounceForward", 1), ("met me box", 0)])
def test_evidence_can_determine_a_query(evidence, expected):
    answer = tbrl.ask(GAME, 'pushable("box")', given=evidence, effort=0.01)
    assert (answer.probability, answer.stderr) == (expected, 0)


def test_a_parent_kind_stands_for_some_one_of_its_leaves():
    options = {"given": ["avatar cat > killSprite", "met avatar bat"], "effort": 0.01}
    assert tbrl.ask(MOVING_GAME, query='deadly("animal")', **options).probability == 1


def test_a_class_that_is_asked_about_is_unknown_and_follows_the_biases(tmp_path):
    (tmp_path / "b.lp").write_text('bias(b, 2). violated(b, K) :- class(K, "Chaser").')
    options = {"query": 'class("bat", "Chaser")', "bias": tmp_path, "effort": 0.2}
    weights = dict.fromkeys(PRIOR.weights, 0)
    base, biased = (tbrl.ask(MOVING_GAME, weight=weights | {"b": weight}, **options) for weight in (0, 2))
    assert 0.05 < base.probability < 0.3
    odds = base.probability / (1 - base.probability) * math.exp(-2)
    assert biased.probability == pytest.approx(odds / (1 + odds), rel=0.25)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("deadly(box)", '1:8: a kind is a string: write "box"'),
        ('kind(K),\n deadly("bx")', "2:9: unknown kind 'bx' .did you mean 'box'"),
        ('dedly("box")', "1:1: nothing defines dedly/1 .did you mean 'deadly'"),
        ("kind(K). goal(K, 0, win)", "1:8: a query is only the body of one rule"),
        ("a :- kind(K)", "1:3: a query is only the body"),
        ('kind(K). #include "x"', "1:10: a query is only the body of one rule, so it cannot have #include"),
        ("#script (python) pass #end", "cannot have #script"),
        ("X = @f(1)", "1:5: .*cannot have @"),
        ("not deadly(K)", "1:12: the variable 'K' is unsafe"),
        ("% nothing", "the query is empty"),
        ("X = 1..9999999", "1: .* ground instances"),
        ("kind(K)" + ", kind(K)" * 2000, "longer than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_an_invalid_query_has_a_located_error(body, message):
    with pytest.raises(InputError, match=f"^<query>:.*{message}"):
        parse_query(body).bind_kinds(GAME)


TOKENS = [
    *'( ) , ; . : :- { } = != < % %* *% " \\ \n é _ K 0 -1 1..2 / not #count #show & | ~'.split(" "),  # noqa: SIM905
    "\0",
]
ATOMS = ['deadly("box")', "kind(K)", "rule(K, _, E)", 'class("box", C)', "wins(K)", '"coin"']


@settings(max_examples=60)
@given(st.lists(st.sampled_from(TOKENS) | st.sampled_from(ATOMS), max_size=6), st.sampled_from([" ", ", "]))
def test_any_text_gives_one_bias_or_an_input_error(tokens, separator):
    with suppress(InputError):
        query = parse_query(separator.join(tokens)).bind_kinds(GAME)
        assert Scorer(GAME, STATEMENTS, Prior((query.file,), {query.name: 0})).broken(THEORIES).shape == (
            512,
            1,
        )


@pytest.mark.parametrize("arguments", [[], ["involves type2", "--query", "kind(K)"]])
def test_ask_needs_exactly_one_of_a_rule_and_a_query(arguments, capsys):
    assert main(["ask", "fill_the_gaps", *arguments]) == 2
    assert "either a rule or a query" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('pushable("box")', ["You can push ", KindReference("box")]),
        ('pushable("box"), wins("box") % The "box" matters', ["The ", KindReference("box"), " matters"]),
    ],
)
def test_a_participant_reads_the_wording_of_a_query(body, expected):
    assert describe_query(parse_query(body).bind_kinds(GAME), GAME) == expected
