"""The grid search over ω_s and ω_a of section 4.1."""

from collections.abc import Sequence
from random import Random

import numpy as np

from tbrl.agent.paper.coordinate_ascent import DISTRIBUTION_COUNT, AscentStart, CoordinateAscent
from tbrl.prior import Prior
from tbrl.records import RecordedRun
from tbrl.studies.biases.players import iterate_question_contexts
from tbrl.studies.biases.questions import Block

WEIGHTS = range(-5, 6)


def build_grid_priors(prior: Prior, syntactic_weight: int) -> list[Prior]:
    """Return a prior for each ω_a, with ω_s = `syntactic_weight`. A bias of weight 0 stays at 0."""
    semantic_biases, weighted_biases = (
        prior.semantic,
        [name for name, weight in prior.weights.items() if weight],
    )
    return [
        prior.replace_weights(
            {name: weight if name in semantic_biases else syntactic_weight for name in weighted_biases}
        )
        for weight in WEIGHTS
    ]


def evaluate_grid_row(
    block: Block, runs: Sequence[RecordedRun], priors: Sequence[Prior], seed: str
) -> list[list[float]]:
    """Return, by question and prior, the share of particles that satisfy every bias of non-zero weight."""
    rng, shares = np.random.default_rng(Random(seed).getrandbits(64)), []
    for context in iterate_question_contexts(block, runs):
        starts = [AscentStart(prior) for prior in priors for _ in range(DISTRIBUTION_COUNT)]
        optima = CoordinateAscent(context.evidence_summary, priors[0], rng).find_local_optima(starts)
        is_perfect = [
            not any(start.prior.weights[name] for name in optimum.penalties)
            for start, optimum in zip(starts, optima, strict=True)
        ]
        shares.append(np.reshape(is_perfect, (-1, DISTRIBUTION_COUNT)).mean(axis=1).tolist())
    return shares
