"""The constructs that a bias file may use, and the error for each invalid one."""

import pickle
import shutil
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbrl.errors import InputError
from tbrl.language import read_theory
from tbrl.prior import Prior, evaluate_theory
from tbrl.prior.solver import ASP_DIRECTORY

GAME = read_theory("collect_the_key")
ONE_TOOL = """% Pushing is rare.
bias(one_tool, "1.5").
violated(one_tool, pushes(P, Q)) :- avatar(A), rule(P, A, bounceForward), rule(Q, A, bounceForward), P < Q.
"""


@pytest.fixture
def load_biases(tmp_path):
    def write_and_load(*texts):
        for index, text in enumerate(texts):
            (tmp_path / f"bias{index}.lp").write_bytes(text.encode())
        return Prior.load(biases=tmp_path)

    return write_and_load


def format_violations(prior, name="b"):
    return [str(violation) for violation in evaluate_theory(GAME, prior).violations[name]]


def test_violation_reports_its_reason_and_source_statements(load_biases):
    prior = load_biases(ONE_TOOL)
    assert format_violations(prior, "one_tool") == [
        "pushes(type2, type3): type2 avatar > bounceForward; type3 avatar > bounceForward"
    ]
    assert evaluate_theory(GAME, prior).log_prior == evaluate_theory(GAME, Prior.load()).log_prior
    assert prior.weights["one_tool"] == 1.5
    assert pickle.loads(pickle.dumps(prior)) == prior


@pytest.mark.parametrize(
    "file_text",
    [
        "\ufeff" + ONE_TOOL,
        ONE_TOOL.replace("\n", "\r\n"),
        ONE_TOOL.replace("\n", "\r"),
        ONE_TOOL.replace(" ", "\t"),
        ONE_TOOL.replace(" ", "\u00a0"),
        ONE_TOOL.replace("rare", "\u201crare\u201d, très %* rare"),
        "%* é %* nested *% *%" + ONE_TOOL + "#show violated/2.\n#defined kind/1.",
    ],
)
def test_bom_line_endings_whitespace_and_comments_do_not_change_the_verdict(load_biases, file_text):
    assert format_violations(load_biases(file_text), "one_tool") == format_violations(
        load_biases(ONE_TOOL), "one_tool"
    )


@pytest.mark.parametrize(
    ("rules", "reasons"),
    [
        ("violated(b, N) :- N = #count { P, A : rule(P, A, _) }, N > 8.", ["9"]),
        ("violated(b, N) :- N = #sum { V, P, A : points(P, A, V) }.", ["-3"]),
        ('#const most = 1. violated(b, K) :- colour(K, "red"), most < { rule(P, K, E) }.', ["type7"]),
        ("violated(b, K) :- kind(K), not rule(K, _, _), not rule(_, K, _).", ["type5"]),
        ("violated(b, K) :- kind(K), rule(_, K, _), avatar(A) : rule(K, A, _).", ["type7"]),
        ("violated(b, K) :- stated(R), would(R, gives(K, _)).", ["type2"]),
        ("violated(b, K) :- kind(K), goal(W, L, win), not chain(goal(W, L, win), kind(K)).", ["type5"]),
        ("violated(b, P) :- rule_family(P, _, push).", ["type2", "type3"]),
        ('violated(b, (1..2; x)) :- class(_, "Passive").', ["1", "2", "x"]),
        (
            "r(A) :- avatar(A). r(P) :- r(A), rule(P, A, _). violated(b, K) :- kind(K), not r(K).",
            ["type5", "type7"],
        ),
    ],
)
def test_aggregates_negation_and_recursion_work(load_biases, rules, reasons):
    assert [
        violation.why
        for violation in evaluate_theory(GAME, load_biases(f"bias(b, 1). {rules}")).violations["b"]
    ] == reasons


@pytest.mark.parametrize(
    "body",
    ["N = #count { P : rule(P, _, bounceForward) }, N > 1", "2 { rule(P, A, bounceForward) : avatar(A) }"],
)
def test_violation_reports_the_rules_that_an_aggregate_counts(load_biases, body):
    assert format_violations(load_biases(f"bias(b, 1). violated(b, many) :- {body}.")) == [
        "many: type2 avatar > bounceForward; type3 avatar > bounceForward"
    ]


def test_helpers_do_not_clash_with_other_files_or_internal_predicates(load_biases):
    first = "bias(a, 1). in_sum(K) :- avatar(K). odd(K) :- in_sum(K). violated(a, K) :- odd(K)."
    second = "bias(b, 1). odd(K) :- goal(K, _, win). broken(K) :- odd(K). violated(b, K) :- broken(K)."
    verdict = evaluate_theory(GAME, load_biases(first, second))
    assert [[violation.why for violation in verdict.violations[name]] for name in "ab"] == [
        ["avatar"],
        ["type6"],
    ]
    assert verdict.broken - {"a", "b"} == evaluate_theory(GAME, Prior.load()).broken


INVALID_RULES = [
    ("violated(b, K) :- kind(K)", "expected a full stop"),
    ("violated(b, K) :- kind(K),, avatar(K).", "syntax error"),
    ("violated(b, K) :- not kind(K).", "'K' is unsafe"),
    ("violated(b, \u201cx\u201d).", "curly quote"),
    ("violated(b, clé).", "only ASCII"),
    ('violated(b, "é\\d").', "escape"),
    ("violated(b, \x00).", "only ASCII"),
    ("violated(b, 9999999999).", "out of range"),
    ("violated(b, K) :- knd(K).", "did you mean 'kind'"),
    ("violated(b, K) :- goal(K, win).", "did you mean goal(Kind, Number, Outcome)"),
    ("violated(b, K) :- candidate(K, _, _).", "nothing defines candidate/3"),
    ("violated(c, x).", "declares no bias named 'c'"),
    ("violated(b).", "two arguments"),
    ("violated(B, x) :- kind(B).", "not a variable"),
    ("violated(b, x). bias(b, 3).", "already declared on line 1"),
    ("violated(b, x). bias(purpose, 1). violated(purpose, x).", "already declared at"),
    ("violated(b, x). bias(c, 1).", "could never fail"),
    ("bias(c, 0.5).", 'as "0.5"'),
    ('bias(c, "much").', "must be a number"),
    ('bias(c, "nan").', "must be a number"),
    ("bias(c, 1001).", "between -1000 and 1000"),
    ("bias(c, 1) :- kind(_).", "plain fact"),
    ("{ violated(b, K) } :- kind(K).", "exactly one verdict"),
    ("violated(b, x); p.", "exactly one verdict"),
    (":- kind(K).", "exactly one verdict"),
    ("p :- not q. q :- not p. violated(b, x) :- p.", "through negation"),
    ("violated(b, x) :- not violated(b, x).", "through negation"),
    ("p(K) :- kind(K), #count { J : p(J) } < 2. violated(b, K) :- p(K).", "an aggregate"),
    ("-p. violated(b, x) :- -p.", "write `not`"),
    ('violated(b, K) :- rule(K, "avatar", _).', "the agent knows no names"),
    ("violated(b, K) :- kind(K), K != wall.", "name the sprite 'wall'"),
    ("violated(b, K) :- rule(K, _, transformTo(coin)).", "name the sprite 'coin'"),
    ("special(box). violated(b, K) :- kind(K), special(K).", "name the sprite 'box'"),
    ('tool(K) :- rule(K, _, _). violated(b, x) :- tool("box").', "name the sprite 'box'"),
    ("violated(b, K) :- rule(K, _, killsprite).", "did you mean 'killSprite'"),
    ("violated(b, K) :- rule(K, _, transformTo).", "transformTo(Kind)"),
    ("violated(b, K) :- goal(K, 0, lose).", "did you mean 'loss'"),
    ("violated(b, K) :- colour(K, red).", 'write "red"'),
    ("violated(b, K) :- class(K, passive).", '"Passive"'),
    ("violated(b, K) :- rule(K, E, A), kind(A).", "stands for an effect"),
    ("violated(b, K) :- kind(K), K + 1 > 2.", "a number belongs here"),
    ("violated(b, P) :- kind(P), #count { P : rule(P, _, _) } > 1.", "also occurs outside"),
    ("violated(b, K) :- would(R, removes(K)).", "stated(Item)"),
    ("violated(b, x). violates(b, K) :- kind(K).", "did you mean 'violated'"),
    ("r(X) :- r(X). violated(b, X) :- r(X).", "never holds"),
    ("violated(b, x). forward(K) :- kind(K).", "belongs to the vocabulary"),
    ('#include "other.lp".', "cannot include"),
    ("#script (python) import os #end.", "not scripts"),
    ("violated(b, @f(1)).", "script"),
    (":~ kind(K). [1, K]", "not by optimisation"),
    ("#minimize { 1, K : kind(K) }.", "not by optimisation"),
    ("#external e.", "no meaning"),
    ("#program later.", "no meaning"),
    ("%* never closed", "never closed"),
    ("big(1..500, 1..500, 1..500). violated(b, x) :- big(_, _, _).", "limit of 200,000"),
    ("n(0). n(X + 1) :- n(X). violated(b, x) :- n(-1).", "limit of 200,000"),
    ("n(1..999). violated(b, x) :- n(A), n(B), n(C), A + B + C < 0.", "limit of 200,000"),
    ("violated(b, (" + ",".join(["(1;2;3;4)"] * 20) + ")).", "pools"),
    ("violated(b, " + "f(" * 99 + "1" + ")" * 99 + ").", "nested"),
]


@pytest.mark.parametrize(("rules", "reason"), INVALID_RULES, ids=[rules[:50] for rules, _ in INVALID_RULES])
def test_invalid_rule_raises_an_error_with_file_and_line(load_biases, tmp_path, rules, reason):
    with pytest.raises(InputError) as raised:
        load_biases(f"bias(b, 2).\n% a comment\n{rules}\n")
    assert (raised.value.file, raised.value.line) == (str(tmp_path / "bias0.lp"), 3)
    assert reason in raised.value.reason


def test_grounding_limit_applies_when_a_theory_is_evaluated(load_biases):
    prior = load_biases("bias(b, 1).\nviolated(b, (K, 1..999, 1..999)) :- kind(K).")
    with pytest.raises(InputError, match=r"bias0\.lp:2: .* limit"):
        evaluate_theory(GAME, prior)


@given(
    st.integers(0, len(ONE_TOOL)), st.integers(0, 9), st.text('é"\u201c%*\\.:-,;(){}#&@$_ \nPa1', max_size=4)
)
def test_mutated_file_gives_a_verdict_or_a_located_error(tmp_path_factory, offset, deleted_count, inserted):
    file = tmp_path_factory.getbasetemp() / "damaged.lp"
    file.write_text(ONE_TOOL[:offset] + inserted + ONE_TOOL[offset + deleted_count :], encoding="utf-8")
    try:
        evaluate_theory(GAME, Prior.load(biases=file))
    except InputError as error:
        assert error.file == str(file)
        assert error.line


def test_built_in_biases_are_discovered_from_the_files_under_asp(tmp_path):
    shutil.copytree(ASP_DIRECTORY.parent, tmp_path / "tbrl", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "tbrl" / "asp" / "chains" / "mine.lp").write_text(ONE_TOOL)
    (tmp_path / "tbrl" / "asp" / "biases" / "semantic" / "purpose.lp").unlink()
    script = "import tbrl; print(*tbrl.check('collect_the_key').biases)"
    names = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert set(names) == {*Prior.load().weights, "one_tool"} - {"purpose"}
