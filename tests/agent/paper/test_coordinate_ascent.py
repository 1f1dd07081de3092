"""Algorithm 3 of Pouncy & Gershman (2022), on a small theory space."""

import numpy as np
import pytest

from tbrl.agent.paper.coordinate_ascent import AscentStart, CoordinateAscent
from tbrl.language import parse, parse_line
from tbrl.prior import Prior, evaluate_theory, replace_statements
from tbrl.workbench.evidence_parser import build_evidence_summary

GAME = parse("SpriteSet\n me > MovingAvatar\n box > Passive\n coin > Passive\n wall > Passive\n")
PRIOR = Prior.load()
SYNTACTIC = Prior.load("syntactic")
EVIDENCE = ["box me > bounceForward", "met box me", "met me wall", "blocks wall", "count box 2", "count me 1"]


@pytest.mark.parametrize("prior", [PRIOR, SYNTACTIC], ids=["semantic", "syntactic"])
def test_local_optimum_fits_the_evidence_and_has_the_exact_score(prior):
    evidence_summary = build_evidence_summary(GAME, EVIDENCE)
    ascent = CoordinateAscent(evidence_summary, prior, np.random.default_rng(0))
    optima = ascent.find_local_optima([AscentStart(prior)] * 20)
    assert len({optimum.codes for optimum in optima}) == 20
    for optimum in optima:
        guesses = ascent.decode_guesses(optimum)
        evaluation = evaluate_theory(
            replace_statements(GAME, [*evidence_summary.seen.statements, *guesses]), prior, ["wall"]
        )
        assert evaluation.penalties == optimum.penalties
        assert optimum.log_score == evaluation.log_prior - prior.compute_log_prior({})
        assert parse_line("wall me > killSprite", GAME) not in guesses
        assert parse_line("SpriteCounter stype=box limit=2 win=True", GAME) not in guesses
    if prior is SYNTACTIC:
        assert sum(optimum.log_score == 0 for optimum in optima) >= 15


def test_semantic_prior_halves_the_violation_count():
    ascent = CoordinateAscent(build_evidence_summary(GAME, EVIDENCE), PRIOR, np.random.default_rng(1))
    optima = ascent.find_local_optima([AscentStart(PRIOR)] * 30 + [AscentStart(SYNTACTIC)] * 30)
    semantic_count, syntactic_count = (
        sum(len(optimum.penalties) for optimum in half) for half in (optima[:30], optima[30:])
    )
    assert semantic_count < syntactic_count / 2


def test_required_statement_is_kept_even_if_refuted():
    ascent = CoordinateAscent(build_evidence_summary(GAME, EVIDENCE), PRIOR, np.random.default_rng(2))
    refuted = parse_line("wall me > killSprite", GAME)
    for optimum in ascent.find_local_optima([AscentStart(PRIOR, [ascent.slots.get_index(refuted)])] * 5):
        assert refuted in ascent.decode_guesses(optimum)
        assert optimum.log_score <= -10
