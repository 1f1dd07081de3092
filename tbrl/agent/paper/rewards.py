"""The reward that planning maximises: Pouncy & Gershman (2022), section 2.7."""

import math
from collections import Counter
from collections.abc import Sequence

from tbrl.agent.paper.particle import PaperParticle
from tbrl.planning.model.board import Board
from tbrl.planning.model.option_model import AbstractState

OUTCOME_REWARD = {"win": 5.0, "loss": -5.0, None: 0.0}


def compute_task_reward(
    particle: PaperParticle, initial_board: Board, before: Board, after: AbstractState, points: float
) -> float:
    """Return Eq. 6 without the exploration bonus and action cost. `initial_board` starts the episode."""
    return (
        points
        + OUTCOME_REWARD[after.outcome]
        + compute_goal_progress(particle, initial_board, before, after.board)
    )


def compute_entropy_bonus(particles: Sequence[PaperParticle], first_kind: str, second_kind: str) -> float:
    """Return the entropy of the particles' rules for a pair of kinds, scaled to [0, 1]: Eq. 11 and 12."""
    outcomes: Counter[object] = Counter()
    for particle in particles:
        outcomes[particle.get_guessed_rules(first_kind, second_kind)] += particle.weight  # type: ignore[assignment]
    entropy = -sum(p * math.log(p) for p in outcomes.values() if p > 0)
    # A pair has more possible outcomes than there are particles, so Z_H = log(min(N_E, K)) is log K.
    return entropy / math.log(len(particles)) if len(particles) > 1 else 0.0


def compute_goal_progress(
    particle: PaperParticle, initial_board: Board, before: Board, after: Board
) -> float:
    """Return the change in Eq. 7 from `before` to `after`, signed by each termination's outcome."""
    progress = 0.0
    for kinds, limit, is_win in particle.removal_terminations:
        if (initial_surplus := initial_board.count_sprites(kinds) - limit) > 0:
            progress += (
                (1 if is_win else -1)
                * (before.count_sprites(kinds) - after.count_sprites(kinds))
                / initial_surplus
            )
    return progress
