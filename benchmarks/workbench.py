"""The speed and accuracy of the bias workbench. Times are CPU times. Usage:

python benchmarks/workbench.py [scorer | shell | ask | shift | calibration | heavy | thinning] ...
"""

import json
import math
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from itertools import product
from pathlib import Path
from random import Random
from statistics import mean, median, stdev
from time import process_time

import numpy as np

import tbrl
from tbrl.inference.sampling.sampler import sample
from tbrl.interfaces.shell import Shell
from tbrl.language import Kind, Rule, Theory, bundled_games, format_statement, parse_line, read_theory
from tbrl.prior import EvidenceSummary, Prior, evaluate_theory
from tbrl.prior.base_measure import compile_base_measure
from tbrl.prior.circuit.ground_program import encode_candidates
from tbrl.prior.solver import OPTIONS, SCORE, VOCABULARY, ground_program
from tbrl.prior.thinning import Coverage, ThinningPlan
from tbrl.workbench.session import WorkbenchSession

PAPER_GAMES = [name for name in bundled_games() if read_theory(name).dialect == "paper"]
PRIOR = Prior.load()
SPREAD_QUESTIONS = (
    ("collect_the_key", "type2 avatar > bounceForward", ["type3 type2 > collectResource value=1 limit=1"]),
    (
        "fill_the_gaps",
        "SpriteCounter stype=type3 limit=0 win=True",
        ["type2 avatar > bounceForward", "type3 type2 > transformTo stype=type6"],
    ),
    ("collect_the_key", "SpriteCounter stype=avatar limit=0 win=False", []),
    ("fill_the_gaps", "avatar type4 > killSprite", ["blocks type5"]),
    ("collect_the_key", "involves type4", ["type6 avatar > killSprite", "met avatar type4"]),
)


def build_empty_theory(count: int) -> Theory:
    return Theory("paper", (Kind("k0", "MovingAvatar"), *(Kind(f"k{n}", "Passive") for n in range(1, count))))


def measure_cpu_time(function: Callable[..., object], *arguments: object) -> float:
    start = process_time()
    function(*arguments)
    return process_time() - start


def run_command(*arguments: str) -> tuple[float, str]:
    """Return the CPU time and stdout of `tbrl` with `arguments`, in a new process."""
    before = os.times()
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    output = subprocess.check_output([sys.executable, "-m", "tbrl", *arguments], text=True, env=environment)
    return sum(os.times()[2:4]) - sum(before[2:4]), output


def measure_scorer() -> None:
    """Print theories per second: with `Scorer`, by solving one grounding, and with `evaluate_theory`."""
    for count in (7, 10, 13):
        start = process_time()
        measure, scorer = compile_base_measure(build_empty_theory(count), PRIOR, ())
        setup = process_time() - start
        matrix = (
            np.random.default_rng(0).random((16_384, len(scorer.statements)), np.float32)
            < measure.probabilities
        )
        rate = len(matrix) / median(measure_cpu_time(scorer.broken, matrix) for _ in range(5))

        facts = [
            *encode_candidates(measure.theory, scorer.statements),
            *PRIOR.get_asp_rules(),
            "#show broken/1.",
        ]
        control = ground_program((*VOCABULARY, OPTIONS, SCORE), facts)
        atoms = control.symbolic_atoms.by_signature("chosen", 1)
        literals = np.array([literal for _, literal in sorted((atom.symbol, atom.literal) for atom in atoms)])
        for literal in literals.tolist():
            control.assign_external(literal, None)
        control.solve()
        answers, start = [], process_time()
        for row in matrix[:200]:
            with control.solve(np.where(row, literals, -literals).tolist(), yield_=True) as models:
                answers.append({atom.arguments[0].name for atom in next(iter(models)).symbols(shown=True)})
        solves = len(answers) / (process_time() - start)
        verdicts = scorer.broken(matrix[:200])
        assert answers == [{scorer.biases[index] for index in np.flatnonzero(row)} for row in verdicts]
        evaluations = 50 / sum(
            measure_cpu_time(evaluate_theory, scorer.decode_theory(row), PRIOR) for row in matrix[:50]
        )
        print(
            f"{count} kinds, {len(scorer.statements):,} statements, set-up {setup:.2f} s: "
            f"bulk {rate:,.0f}/s, "
            f"solve {solves:,.0f}/s ({rate / solves:,.0f}x), "
            f"evaluate_theory {evaluations:,.0f}/s ({rate / evaluations:,.0f}x)"
        )


def measure_shell() -> None:
    """Time each query on the slowest of the seven games, in a new session so that nothing is cached."""
    for query in ("forward", "reverse", "why type2", "whynot type2 type3 > killAll stype=type4"):
        slowest = max(
            measure_cpu_time(Shell(WorkbenchSession(name)).execute_line, query) for name in PAPER_GAMES
        )
        print(f"shell, {query.split()[0]}: {1000 * slowest:.0f} ms")


def measure_ask() -> None:
    """Time `ask` from a cold start on each statement of each 7-kind game, given a random half of the rest."""
    rng, seconds, errors = Random(0), [], []
    for name in (name for name in PAPER_GAMES if len(read_theory(name).kinds) == 7):
        texts = [format_statement(statement, "paper") for statement in read_theory(name).statements]
        for text in texts:
            given = [f"--given={other}" for other in texts if other != text and rng.random() < 0.5]
            cpu_seconds, output = run_command("ask", name, text, *given, "--json")
            answer = json.loads(output)
            seconds.append(cpu_seconds)
            errors.append(answer["stderr"] / answer["probability"])
    print(
        f"ask, {len(errors)} questions: median {median(seconds):.1f} s, slowest {max(seconds):.1f} s; "
        f"relative error median {median(errors):.1%}, largest {max(errors):.1%}"
    )


def measure_shift() -> None:
    """Compare the shift in a rule's log odds with -w, under a bias of weight w that only it violates."""
    with tempfile.TemporaryDirectory() as directory:
        text = 'bias(b, 0). violated(b, x) :- rule(P, A, bounceForward), colour(P, "green"), avatar(A).'
        Path(directory, "b.lp").write_text(text)

        def estimate_log_odds(weight: float, seed: int) -> float:
            rule = "type4 avatar > bounceForward"
            p = tbrl.ask("collect_the_key", rule, bias=directory, weight={"b": weight}, seed=seed).probability
            return math.log(p / (1 - p))

        errors = [
            abs(estimate_log_odds(w, seed) - estimate_log_odds(0, 100 + seed) + w)
            for seed, w in enumerate((-3, -1, 0.5, 2, 5, 20))
        ]
    print(f"log odds: mean error {mean(errors):.2f}, largest {max(errors):.2f}")


def measure_calibration() -> None:
    """Print z-scores against exact enumeration of 18 statements: a game's own, and random rules."""
    rng, scores = Random(0), []
    for name in PAPER_GAMES:
        game = read_theory(name)
        others = [Rule(*(rng.choice(game.kinds).name for _ in "pa"), "killSprite") for _ in range(40)]
        statements = list(dict.fromkeys([*game.statements, *others]))[:18]
        empty_theory = Theory("paper", game.kinds)
        measure, scorer = compile_base_measure(empty_theory, PRIOR, (), statements)
        matrix = (np.arange(2**18)[:, None] >> np.arange(18) & 1).astype(bool)
        masses = np.where(matrix, measure.probabilities, 1 - measure.probabilities).prod(axis=1)
        masses *= np.exp(scorer.log_prior(scorer.broken(matrix)))
        for index, statement in enumerate(statements):
            samples = sample(
                EvidenceSummary(empty_theory), PRIOR, focus=[statement], among=statements, seed=len(scores)
            )
            probability, error = samples.probability(statement)
            scores.append(float(probability - masses[matrix[:, index]].sum() / masses.sum()) / error)
    print(
        f"calibration, {len(scores)} seeds: mean {mean(scores):.2f}, SD {stdev(scores):.2f}, "
        f"within 2 errors {mean(abs(score) < 2 for score in scores):.0%}"
    )


def measure_spread() -> None:
    """Compare the spread of `ask` over 16 seeds with its stated error, at semantic weights of 3 and of 10."""
    for weight, (game, question, given) in product((3, 10), SPREAD_QUESTIONS):
        weights, start = dict.fromkeys(PRIOR.semantic, weight), process_time()
        answers = [
            tbrl.ask(game, question, given=given, weight=weights, seed=seed) for seed in range(1000, 1016)
        ]
        seconds = (process_time() - start) / len(answers)
        estimates, errors = np.transpose([(answer.probability, answer.stderr) for answer in answers])
        scores = (estimates - estimates.mean()) / errors
        print(
            f"weights of {weight}, {question}: {estimates.mean():.4f}, "
            f"SD over mean stated error {estimates.std(ddof=1) / errors.mean():.2f}, "
            f"RMS z {math.sqrt((scores**2).sum() / (len(scores) - 1)):.2f}, {seconds:.1f} s"
        )


def measure_thinning() -> None:
    """Compare samples of the candidate rules with all of them, on independent draws from the base measure."""
    kinds = (Kind("avatar", "MovingAvatar"), *(Kind(f"k{index}", "Passive") for index in range(1, 14)))
    game, rng, draw_count = Theory("paper", kinds), np.random.default_rng(0), 2**17
    given = [parse_line(text, game) for text in ("k2 k1 > killSprite", "k1 avatar > bounceForward")]

    def compute_hold_rates(thinning: ThinningPlan | None) -> np.ndarray:
        measure, scorer = compile_base_measure(game, PRIOR, given, thinning=thinning)
        rates, padding = -np.log1p(-measure.probabilities), len(measure.statements)
        theories = rng.choice(padding, (draw_count, 45), p=rates / rates.sum())
        theories[np.arange(45) >= rng.poisson(rates.sum(), (draw_count, 1))] = padding
        theories[:, -len(given) :] = list(map(measure.find_index, given))
        print(f"{padding:,} statements")
        return np.mean(
            [(scorer.count_violations(each) == 0).mean(axis=0) for each in np.split(theories, 32)], axis=0
        )

    expected = compute_hold_rates(None)
    plans = (ThinningPlan(Coverage.NAMED_KINDS, frozenset({"k1", "avatar"}), seed) for seed in range(4))
    sampled = np.array(list(map(compute_hold_rates, plans)))
    for name, rate, rates in zip(PRIOR.weights, expected, sampled.T, strict=True):
        if 0.01 < rate < 1:
            noise = math.sqrt(2 * (1 - rate) / rate / draw_count)
            print(f"{name} {rate:.4f}: relative errors {(rates / rate - 1).round(3)}, noise {noise:.3f}")


if __name__ == "__main__":
    parts = {
        "scorer": measure_scorer,
        "shell": measure_shell,
        "ask": measure_ask,
        "shift": measure_shift,
        "calibration": measure_calibration,
        "heavy": measure_spread,
        "thinning": measure_thinning,
    }
    for name in sys.argv[1:] or parts:
        parts[name]()
