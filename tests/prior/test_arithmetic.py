"""Undefined arithmetic and overflow in a bias are located errors, and guarded arithmetic is not."""

from pathlib import Path
from random import Random

import clingo
import numpy as np
import pytest

import tbrl
from tbrl.errors import InputError
from tbrl.language import read_theory
from tbrl.prior import Prior, evaluate_theory
from tbrl.prior.compiler.bias_file import read_bias_file
from tbrl.prior.scorer import Scorer
from tbrl.prior.solver import derive_atoms

CASES = Path(__file__).parents[1] / "cases" / "biases"
SMALL_GAME = CASES.parent / "answers" / "typos.vgdl"
FACTS = "n(0..3). big(2147483647). low(-2147483647-1). word(a)."


def write_bias(directory, rule):
    """Write a bias file with `rule` on line 3. Line 2 uses every helper in FACTS, as is required."""
    path = directory / "b.lp"
    path.write_text(f"bias(b, 1). {FACTS}\nviolated(b, x) :- n(9), big(9), low(9), word(9).\n{rule}\n")
    return path


def derive_reasons(path):
    atoms = derive_atoms((), [read_bias_file(path).rules, "#show violated/2."])
    return {atom[2] for atom in atoms}


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ("violated(b, x) :- n(X), 6 / X > 9.", "division by zero in 6 / 0"),
        ("violated(b, x) :- n(X), 6 \\ X > 9.", "modulo by zero"),
        ("violated(b, x) :- n(X), X / 0 > 9.", "division by zero"),
        ("violated(b, x) :- n(X), X ** -1 > 9.", "division by zero"),
        ("violated(b, 6 / X) :- n(X).", "division by zero"),
        ("violated(b, x) :- n(X), n(6 / X).", "division by zero"),
        ("violated(b, x) :- n(X), not n(6 / X).", "division by zero"),
        ("violated(b, x) :- n(X), 6 / X > 9, 7 / X > 9.", "division by zero"),
        ("violated(b, x) :- n(X), Q = 6 / X, R = 7 / X, Q > R.", "division by zero"),
        ("violated(b, x) :- n(X + 1), 6 / X > 9.", "division by zero"),
        ("violated(b, x) :- n(X + 1), n(X + 2), 6 / X > 9.", "division by zero"),
        ("violated(b, x) :- -1 <= X <= 1, 6 / X > 9.", "division by zero"),
        ("violated(b, x) :- 6 / (0..1) > 9.", "division by zero"),
        ("violated(b, x) :- #count { X : n(X), 6 / X > 1 } > 9.", "division by zero"),
        ("violated(b, x) :- #count { 6 / X : n(X) } > 9.", "division by zero"),
        ("violated(b, x) :- n(X), #count { Y : n(Y) } > 6 / X.", "division by zero"),
        ("violated(b, x) :- 6 / X > 1 : n(X).", "division by zero"),
        ("violated(b, x) :- word(X), X + 1 > 0.", "non-number: a in a + 1"),
        ("violated(b, x) :- word(X), -X > 0.", "non-number"),
        ("violated(b, x) :- word(X), Y = 1..X, Y > 0.", "non-number"),
        ("violated(b, x) :- #sum { X : word(X) } > 0.", "non-number"),
        ("violated(b, x) :- M = #max { X : n(X), X > 9 }, M - 1 > 0.", "non-number: #inf"),
        ("violated(b, x) :- big(X), X + 1 > 0.", "overflow in 2147483647 + 1"),
        ("violated(b, x) :- big(X), X * X / X > 0.", "overflow"),
        ("violated(b, x) :- big(X), 2 ** X > 0.", "overflow"),
        ("violated(b, x) :- big(X), X + 1 > 0, X + 2 > 0.", "overflow"),
        ("violated(b, x) :- low(X), |X| > 0.", "overflow"),
        ("violated(b, x) :- low(X), X / -1 > 0.", "overflow"),
        ("violated(b, x) :- 2 ** 36 > 0.", "overflow"),
        ("violated(b, x) :- (-2147483647 - 1) / -1 > 0.", "overflow"),
        ("violated(b, x) :- #sum { W, X : big(W), n(X) } > 0.", "overflow in a #sum"),
    ],
)
def test_failed_arithmetic_is_an_error_with_file_and_line(tmp_path, rule, reason):
    path = write_bias(tmp_path, rule)
    with pytest.raises(InputError) as raised:
        derive_reasons(path)
    assert (raised.value.file, raised.value.line) == (str(path), 3) and reason in raised.value.reason


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("violated(b, X) :- n(X), X > 0, 6 / X > 2.", {1, 2}),
        ("violated(b, X) :- 6 / X > 2, n(X), X != 0.", {1, 2}),
        ("violated(b, X) :- n(X), 6 / X > 2, X - 1 >= 0.", {1, 2}),
        ("violated(b, X) :- n(X), 6 / X > 2, X \\ 2 = 1.", {1}),
        ("violated(b, X) :- n(X), 6 / X > 2, D = X - 1, n(D).", {1, 2}),
        ("violated(b, X) :- n(X), 6 / X > 2, #count { Y : n(Y), Y < X } > 0.", {1, 2}),
        ("violated(b, X) :- n(X), 6 / X > 2, word(b).", set()),
        ("violated(b, 6 / X) :- n(X), n(X - 1).", {6, 3, 2}),
        ("violated(b, X) :- n(X), n(Y), X * X = Y + 3.", {2}),
        ("violated(b, X) :- n(X + 1).", {-1, 0, 1, 2}),
        ("violated(b, X) :- big(X), X * X > 0, X - 1 < 100.", set()),
        ("violated(b, X - 1 + 1) :- big(X).", {2**31 - 1}),
        ("violated(b, X \\ -1) :- low(X).", {0}),
        ("violated(b, S) :- S = #sum { 6 / X : n(X), X > 0 }.", {11}),
        ("violated(b, S) :- n(X), S = #sum { W : big(W), X > 0 }.", {0, 2**31 - 1}),
        ("violated(b, X) :- n(X), X > 0, 6 / X >= Y : n(Y).", {1, 2}),
    ],
)
def test_guarded_arithmetic_is_not_an_error(tmp_path, rule, expected):
    assert derive_reasons(write_bias(tmp_path, rule)) == expected


def test_random_expressions_agree_with_clingo_or_with_exact_arithmetic(tmp_path):
    """Python's unbounded integers decide whether there is an error, and plain clingo gives the value."""

    def generate_expression(depth):
        if not depth:
            return rng.choice(list(values.items()))
        (left_text, left), (right_text, right) = (
            generate_expression(depth - 1),
            generate_expression(depth - 1),
        )
        symbol = rng.choice("+-*/\\")
        value = None
        if None not in (left, right) and (right or symbol in "+-*"):
            quotient = int(left / right) if right else 0
            results = left + right, left - right, left * right, quotient, left - right * quotient
            value = results["+-*/\\".index(symbol)]
        return f"({left_text}{symbol}{right_text})", value if value is None or abs(value) < 2**31 else None

    rng, error_count = Random(0), 0
    for _ in range(60):
        values = {name: rng.choice([0, 3, -7, 50_000, -2_000_000_000]) for name in "XYZ"}
        text, value = generate_expression(2)
        bindings = ", ".join(f"{name} = {number}" for name, number in values.items())
        path = write_bias(tmp_path, f"violated(b, {text}) :- {bindings}.")
        if value is None:
            error_count += 1
            with pytest.raises(InputError, match=r"b\.lp:3: .*(by zero|overflow)"):
                derive_reasons(path)
        else:
            constant = text.translate({ord(name): f"({number})" for name, number in values.items()})
            assert derive_reasons(path) == {clingo.parse_term(constant).number} == {value}
    assert 10 < error_count < 50


@pytest.mark.parametrize(
    ("file", "reason"), [("division_by_zero.lp", "division by zero"), ("overflow.lp", "integer overflow")]
)
def test_check_reports_the_error(file, reason):
    with pytest.raises(InputError, match=rf"{file}:3: {reason}"):
        tbrl.check("fill_the_gaps", bias=CASES / file)


@pytest.mark.parametrize(
    "run_command",
    [
        lambda bias: tbrl.theories(SMALL_GAME, bias=bias),
        lambda bias: tbrl.solve(SMALL_GAME, bias=bias, runs=1, max_steps=1),
    ],
    ids=["theories", "solve"],
)
def test_searches_report_an_error_that_depends_on_the_theory(tmp_path, run_command):
    path = tmp_path / "b.lp"
    path.write_text("bias(b, 1).\nviolated(b, x) :- N = #count { O : goal(_, _, O) }, 6 / (N - 2) > 9.")
    with pytest.raises(InputError, match=r"b\.lp:2: division by zero"):
        run_command(path)


def test_scorer_raises_for_the_same_theories_as_evaluate_theory(tmp_path):
    """The empty theory fails, and the scorer pads each batch with empty theories."""
    game = read_theory("fill_the_gaps")
    path = tmp_path / "b.lp"
    path.write_text("bias(b, 1).\nviolated(b, x) :- N = #count { K, O : goal(K, _, O) }, 2 / N > 1.")
    prior = Prior.load(biases=path)
    scorer = Scorer(game, game.terminations, prior)
    assert len(game.terminations) == 2
    broken = scorer.broken([[True, False], [False, True], [True, True]])
    assert broken[:, scorer.biases.index("b")].tolist() == [True, True, False]
    assert scorer.count_violations(np.array([[0, 1]]))[0, scorer.biases.index("b")] == 0
    for score_empty_theory in (
        lambda: scorer.broken([[True, True], [False, False]]),
        lambda: scorer.count_violations(np.array([[2, 2]])),
        lambda: evaluate_theory(scorer.decode_theory([False, False]), prior),
    ):
        with pytest.raises(InputError, match=r"b\.lp:2: division by zero in 2 / 0"):
            score_empty_theory()


def test_a_search_reports_no_error_for_an_instance_that_no_theory_makes_true(tmp_path):
    """The ground program has an instance with N = 0, though the rule's first literal excludes it."""
    path = tmp_path / "b.lp"
    path.write_text(
        "bias(b, 100).\nviolated(b, x) :- goal(_, _, win), N = #count { K : goal(K, _, win) }, 2 / N > 1."
    )
    assert tbrl.solve(SMALL_GAME, bias=path, runs=1, max_steps=1).runs[0]["steps"] == 1
