"""The optimizer's verdicts, optimality and minimality, checked against `evaluate_theory`."""

from dataclasses import replace
from itertools import combinations
from random import Random

import pytest

from tbrl.language import Kind, Params, Rule, Termination, Theory, bundled_games, read_theory
from tbrl.prior import EvidenceSummary, Prior, TheoryOptimizer, evaluate_theory

PAPER_GAMES = [name for name in bundled_games() if read_theory(name).dialect == "paper"]
PRIOR = Prior.load()


def build_optimizer(theory, prior=PRIOR, **options):
    optimizer = TheoryOptimizer(
        EvidenceSummary(replace(theory, rules=(), terminations=())), prior, Random(0), **options
    )
    optimizer.update_evidence()
    return optimizer


@pytest.mark.parametrize("name", PAPER_GAMES)
def test_space_contains_each_paper_game_with_the_same_verdict(name):
    game = read_theory(name)
    proposal = build_optimizer(game, exhaustive=True).find_best(game.statements, forbid_additions=True)
    assert set(proposal.guesses) == set(game.statements)
    assert proposal.broken == evaluate_theory(game, PRIOR).broken


def test_space_contains_scores_undo_and_avatar_transformations():
    kinds = (
        Kind("hero"),
        Kind("bare", "MovingAvatar", parent="hero"),
        Kind("armed", "MovingAvatar", parent="hero"),
        *(Kind(name, "Passive") for name in ("crate", "sword", "troll")),
    )
    statements = (
        Rule("crate", "troll", "undoAll"),
        Rule("bare", "sword", "transformTo", Params(stype="armed")),
        Rule("sword", "bare", "killSprite", Params(scoreChange=1)),
        Rule("troll", "armed", "killSprite", Params(scoreChange=7)),
        Termination("SpriteCounter", Params(stype="hero", limit=0, win=False)),
    )
    optimizer = build_optimizer(Theory("gvgai", kinds), exhaustive=True, include=statements[3:4])
    assert set(optimizer.find_best(statements, forbid_additions=True).guesses) == set(statements)


@pytest.mark.parametrize("weights", [{}, {"win_lose": -1.5}, {"rules_exist": -9, "purpose": 0.25}])
def test_best_theory_matches_exhaustive_enumeration(weights):
    prior = Prior.load(weights=weights)
    empty_theory = Theory("paper", (Kind("me", "MovingAvatar"), Kind("it", "Passive")))
    rules = [Rule("it", "me", "killSprite"), Rule("it", "me", "killBoth"), Rule("it", "me", "bounceForward")]
    terminations = [
        Termination("SpriteCounter", Params(stype=kind, limit=0, win=win))
        for kind, win in (("it", True), ("me", False))
    ]
    theories = [
        replace(empty_theory, rules=rule_subset, terminations=termination_subset)
        for rule_subset in [(), *combinations(rules, 1)]
        for size in range(3)
        for termination_subset in combinations(terminations, size)
    ]
    best = build_optimizer(empty_theory, prior).find_best()
    assert prior.compute_log_prior(best.penalties) == max(
        evaluate_theory(theory, prior).log_prior for theory in theories
    )


@pytest.mark.parametrize("name", PAPER_GAMES[:3])
def test_best_theory_is_minimal(name):
    game = replace(read_theory(name), mapping=())
    guesses = build_optimizer(game).find_best().guesses

    def find_broken_biases(statements):
        rules = tuple(statement for statement in statements if isinstance(statement, Rule))
        terminations = tuple(statement for statement in statements if isinstance(statement, Termination))
        return evaluate_theory(replace(game, rules=rules, terminations=terminations), PRIOR).broken

    assert not find_broken_biases(guesses)
    assert all(
        find_broken_biases([guess for guess in guesses if guess != statement]) for statement in guesses
    )
