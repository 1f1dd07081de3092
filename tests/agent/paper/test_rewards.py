"""The terms of the reward, on worked examples."""

import math

import pytest

from tbrl.agent.paper.particle import PaperParticle
from tbrl.agent.paper.rewards import compute_entropy_bonus, compute_goal_progress
from tbrl.environment.grid import Grid
from tbrl.inference.dpvi import normalize_log_scores
from tbrl.language import Params, Rule, Termination, read_theory
from tbrl.planning.model.board import Board, SpriteGroup
from tbrl.prior import Proposal

OBSERVED_THEORY = read_theory("fill_the_gaps")


def make_particle(*guesses, weight=1.0):
    particle = PaperParticle(OBSERVED_THEORY, Proposal(guesses, {}, {}))
    particle.weight = weight
    return particle


def make_board(**counts):
    return Board(Grid(9, 1), {SpriteGroup(kind): 2**count - 1 for kind, count in counts.items()}, None)


def test_log_scores_normalise_to_posterior_weights():
    assert normalize_log_scores([-1000, -1000 + math.log(3)]) == pytest.approx([0.25, 0.75])


def test_entropy_is_0_when_particles_agree_and_1_when_all_differ():
    rules = [Rule("type5", "type2", effect) for effect in ("killSprite", "killBoth", "nothing", "stepBack")]
    all_distinct = [make_particle(rule, weight=0.25) for rule in rules]
    two_groups = [make_particle(rule, weight=0.25) for rule in rules[:2] * 2]
    assert compute_entropy_bonus(all_distinct, "type2", "type5") == pytest.approx(1)
    assert compute_entropy_bonus(two_groups, "type5", "type2") == pytest.approx(0.5)
    assert compute_entropy_bonus(all_distinct, "type6", "type5") == 0


def test_progress_is_signed_by_the_outcome_and_scaled_by_the_initial_count():
    losing_particle = make_particle(Termination("SpriteCounter", Params(stype="type3", limit=1, win=False)))
    initial_board = make_board(avatar=1, type4=4, type3=3)
    assert (
        compute_goal_progress(
            losing_particle, initial_board, initial_board, make_board(avatar=1, type4=3, type3=3)
        )
        == 1 / 4
    )
    assert (
        compute_goal_progress(
            losing_particle, initial_board, initial_board, make_board(avatar=1, type4=4, type3=2)
        )
        == -1 / 2
    )
    assert (
        compute_goal_progress(
            losing_particle, make_board(avatar=1, type3=1), initial_board, make_board(avatar=1, type3=2)
        )
        == 0
    )
