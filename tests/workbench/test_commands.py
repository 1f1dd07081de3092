"""`check`, `theories` and `ask`, through the CLI and the Python API."""

import json
import subprocess
import sys
from functools import cache
from itertools import chain, combinations

import pytest

import tbrl
from tbrl.language import find_game_files, parse, read_theory
from tbrl.prior import HypothesisSpace, Prior, evaluate_theory, replace_statements
from tbrl.workbench.evidence_parser import build_evidence_summary
from tbrl.workbench.theories import find_best_theories

PRIOR = Prior.load()


def test_check_gives_each_bias_its_weight_verdict_and_violations(run_cli):
    status, stdout, _ = run_cli("check", "collect_the_key", "--json", "--weight", "purpose=1.5")
    report = json.loads(stdout)
    assert (status, report["log_prior"], report["dialect"]) == (0, 47, "paper")
    assert report["biases"]["purpose"] == {
        "holds": False,
        "weight": 1.5,
        "violations": ["type5 serves no goal"],
    }
    assert tbrl.check("collect_the_key", obstacle="type5").log_prior == 50


def test_check_evaluates_an_invalid_game_and_reports_the_error(run_cli, tmp_path):
    game = tmp_path / "typo.vgdl"
    game.write_text(
        find_game_files("collect_the_key")[0].read_text().replace("type6 avatar >", "ghost avatar >")
    )
    status, stdout, stderr = run_cli("check", game)
    assert status == 2
    assert stderr.startswith(f"{game}:29:")
    assert "ghost is undeclared in `ghost avatar > killSprite`" in stdout


def test_check_tabulates_a_directory_without_its_levels(run_cli):
    directory = find_game_files("collect_the_key")[0].parent
    status, stdout, _ = run_cli("check", directory, "--json")
    satisfied_count = sum(tbrl.check(name).biases["purpose"].holds for name in tbrl.bundled_games())
    assert status == 0
    assert json.loads(stdout)["biases"]["purpose"] == {
        "weight": 3,
        "holds": satisfied_count,
        "of": len(tbrl.bundled_games()),
    }


def test_check_and_chains_do_not_import_numpy_and_only_a_record_starts_prolog(special_names_game):
    script = """import sys
from tbrl.interfaces.cli.main import main
assert not {"clingo", "lark"} & set(sys.modules)
assert main(["check", sys.argv[1]]) == main(["chains", sys.argv[1]]) == 0
assert not {"numpy", "pyswip.core", "prompt_toolkit"} & set(sys.modules)
assert main(["theories", sys.argv[1], "-n", "1"]) == 0
assert main(["ask", sys.argv[1], "involves Wall", "--effort", "0.01"]) == 0
assert "pyswip.core" not in sys.modules"""
    subprocess.run([sys.executable, "-c", script, special_names_game], check=True, capture_output=True)


@cache
def count_penalties(theory):
    return evaluate_theory(theory, PRIOR).penalties


@pytest.mark.slow
@pytest.mark.parametrize("weights", [{}, {"win_lose": -1.5, "purpose": 0.25}])
def test_theories_lists_the_best_of_all_that_fit_in_order_and_once_each(weights):
    game = parse("SpriteSet\n me > MovingAvatar\n it > Passive\n")
    evidence_summary = build_evidence_summary(
        game, ["it me > killBoth", "met it me", "met it it", "count it 1", "count me 0"]
    )
    prior, candidates = PRIOR.replace_weights(weights), HypothesisSpace(evidence_summary)
    refuted = candidates.find_refuted(evidence_summary)
    unrefuted = [
        statement
        for statement in candidates.statements
        if refuted.isdisjoint(candidates.get_atoms(statement))
    ]
    assert len(unrefuted) == 8
    subsets = chain.from_iterable(combinations(unrefuted, size) for size in range(len(unrefuted) + 1))
    scores = {
        frozenset(subset): prior.compute_log_prior(
            count_penalties(replace_statements(game, (*evidence_summary.seen.statements, *subset)))
        )
        for subset in subsets
    }
    for count in (12, 300):
        ranked_theories = find_best_theories(evidence_summary, prior, count)
        assert [ranked.log_prior for ranked in ranked_theories] == sorted(scores.values(), reverse=True)[
            :count
        ]
        assert [ranked.log_prior for ranked in ranked_theories] == [
            scores[frozenset(ranked.guesses)] for ranked in ranked_theories
        ]
        assert len({frozenset(ranked.guesses) for ranked in ranked_theories}) == len(ranked_theories)
        assert all(ranked.proven for ranked in ranked_theories)


def assert_printed_as_scored(ranked_theories):
    for ranked in ranked_theories:
        verdict = evaluate_theory(parse(ranked.vgdl), PRIOR)
        assert (verdict.log_prior, verdict.broken) == (ranked.log_prior, set(ranked.broken))


def test_theories_keep_what_is_given_and_a_seed_breaks_ties(special_names_game):
    first, repeated, reseeded = (
        tbrl.theories(special_names_game, 4, given="clé not > bounceForward", seed=seed) for seed in (0, 0, 1)
    )
    assert first == repeated != reseeded
    assert all("clé not > bounceForward" in ranked.vgdl for ranked in first)
    assert_printed_as_scored(first)


@pytest.mark.parametrize(
    ("name", "given"),
    [("gvgai/zelda.txt", "movable wall > stepBack"), ("gvgai/bait.txt", ()), ("empa/butterflies.txt", ())],
)
def test_theories_work_on_corpus_games(corpus, name, given):
    assert_printed_as_scored(tbrl.theories(corpus / name, 2, given=given))


@pytest.mark.slow
def test_ask_works_on_a_corpus_game_whose_avatar_changes_kind(corpus):
    game, loss = corpus / "gvgai" / "bait.txt", "SpriteCounter stype=avatar limit={} win=False"
    limit_0, limit_2 = (tbrl.ask(game, loss.format(limit), effort=0.1) for limit in (0, 2))
    assert limit_0.probability > limit_2.probability + 3 * (limit_0.stderr + limit_2.stderr)
    assert read_theory(game).dialect == "gvgai"


@pytest.mark.parametrize("question", ["involves wall", "avatar wall > stepBack"])
def test_ask_refuses_a_kind_that_only_the_dialect_supplies(corpus, question):
    with pytest.raises(tbrl.InputError, match="makes no use of the kind 'wall'"):
        tbrl.ask(corpus / "empa" / "jaws.txt", question)


@pytest.mark.slow
def test_ask_reports_a_missed_precision(run_cli):
    for effort, is_imprecise in (0.001, True), (0.5, False):
        _, stdout, _ = run_cli("ask", "push_freeze", "type2 type3 > killBoth", "--effort", effort)
        assert ("fell short" in stdout) == is_imprecise


@pytest.mark.slow
def test_ask_prefers_the_rule_that_makes_a_given_rule_attainable(run_cli, special_names_game):
    def ask_probability(rule, *extra_arguments):
        status, stdout, _ = run_cli(
            "ask",
            special_names_game,
            rule,
            "--given",
            "is clé > killSprite",
            "--json",
            "--effort",
            0.3,
            *extra_arguments,
        )
        answer = json.loads(stdout)
        assert status == 0
        assert answer["stderr"] <= 0.05 * answer["probability"]
        return answer["probability"]

    enabling_rule, unrelated_rule = "clé not > bounceForward", "Wall not > bounceForward"
    assert ask_probability(enabling_rule) > 1.5 * ask_probability(unrelated_rule)
    assert ask_probability(enabling_rule, "--prior", "syntactic") == pytest.approx(
        ask_probability(unrelated_rule, "--prior", "syntactic"), rel=0.15
    )


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["ask", "push_freeze", "typo avatar > killSprite"], "<question>:1:1: unknown kind 'typo'"),
        (["ask", "push_freeze", "involves typo"], "unknown kind 'typo'"),
        (["ask", "push_freeze", ""], "expected one rule or termination"),
        (["ask", "push_freeze", "involves type2", "--effort", "nan"], "effort must be"),
        (["theories", "push_freeze", "--given", "count type2 many"], "expected `count KIND N`"),
        (["theories", "push_freeze", "-n", "5000"], "from 1 to 1,000"),
        (["check", "push_freeze", "--weight", "purpos=1"], "did you mean 'purpose'"),
        (["check", "push_freeze", "--bias", "nowhere.lp"], "nowhere.lp: no such bias file"),
        (["check", "push_freeze", "--obstacle", "wall"], "unknown kind 'wall'"),
        (["chains", "push_freez"], "did you mean 'push_freeze'"),
    ],
)
def test_bad_input_is_refused_with_its_reason(run_cli, arguments, reason):
    status, stdout, stderr = run_cli(*arguments)
    assert (status, stdout) == (2, "")
    assert reason in stderr
