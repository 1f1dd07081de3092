"""The estimation loop: size an SMC population, and run it until the estimates reach a precision."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product

import numpy as np

from tbrl.inference.sampling.arrays import Floats
from tbrl.inference.sampling.conditioning import ConditionedMeasure
from tbrl.inference.sampling.estimates import Samples, build_weight_vector
from tbrl.inference.sampling.questions import Question, get_statement_index, list_asked_statements
from tbrl.inference.sampling.repairs import fit_repair_tilts
from tbrl.inference.sampling.smc import Draws, SmcSampler
from tbrl.inference.sampling.symmetry import Transpositions
from tbrl.prior import Prior
from tbrl.prior.base_measure import MAX_UNTHINNED_KINDS, BaseMeasure
from tbrl.prior.compiler.query_compiler import Query
from tbrl.prior.scorer import Scorer

MAX_EFFORT = 100
"""The limit on `effort`, summed over the rounds."""
_MAX_ROUNDS = 8
"""The maximum number of times that `effort` is spent to reach a precision."""
_LARGE_GAME_EFFORT = 0.4
"""Scales the rounds of a game whose steps are costly. Further rounds make up for it where that is needed."""
_UNSCALED_STATEMENT_COUNT = 12
"""In a large game whose theories have more guesses than this, moves redraw proportionally more rules."""
_STEPS_PER_EFFORT = 140_000
"""The Metropolis steps of all chains together at an effort of 1, after tempering."""
_BASE_CHAIN_COUNT = 4096
"""The number of chains at an effort of 1."""
_MAX_ISLANDS, _MIN_ISLAND_SIZE = 64, 32
_MIN_EFFECTIVE_ISLAND_FRACTION = 0.4
"""If a smaller fraction of the islands carries the weight, tempering was too fast for a reliable error."""
_RETRY_SLOWDOWN = 4
_MIN_MOVES_PER_STAGE, _EXTRA_MOVES_SCALE = 4, 4.5
_EXCESS_WEIGHT_RANGE = (4, 10)
_MAX_CORNERS = 64
_GRADED_RANGE_FRACTIONS = (0, 0.06, 0.15, 0.35, 1)
"""The ends of a graded bias's range can have no violation count in common, so these weights are sampled."""


def sample_posterior(
    measure: BaseMeasure,
    conditioned: ConditionedMeasure,
    prior: Prior,
    scorer: Scorer,
    rng: np.random.Generator,
    *,
    focus: Sequence[Question],
    weight_ranges: Mapping[str, tuple[float, float]],
    effort: float,
    precision: float | None,
) -> Samples:
    """Draw theories from the `conditioned` base measure, weighted by the biases of `prior`.

    scorer: has the statements of `measure` and the biases of `prior`, whatever their weights.
    focus: the questions whose statements are oversampled.
    weight_ranges: the range of each bias weight over which the samples can be reweighted.
    effort: scales the number of chains and steps.
    precision: run up to `_MAX_ROUNDS` rounds, until each focus has this relative standard error.
        If a few islands carry most of the weight, first restart with slower tempering.
    """
    probabilities = conditioned.probabilities
    redraw_scale = 1.0
    if len(measure.kinds) > MAX_UNTHINNED_KINDS:
        effort *= _LARGE_GAME_EFFORT if precision else 1
        redraw_scale = max(1, probabilities[probabilities < 1].sum() / _UNSCALED_STATEMENT_COUNT)
    chain_count = _BASE_CHAIN_COUNT * min(4, max(0.125, effort**0.75))
    island_count = min(_MAX_ISLANDS, int(chain_count / _MIN_ISLAND_SIZE))
    island_size = round(chain_count / island_count)
    step_count = round(effort * _STEPS_PER_EFFORT / (island_count * island_size))
    asked_indices = {get_statement_index(statement, measure) for statement in list_asked_statements(focus)}
    focus_indices = sorted(index for index in asked_indices if 0 < probabilities[index] < 1)
    weights = _choose_weight_vectors(prior, weight_ranges, rng)
    # The scorer indexes the statements, then the padding, and then the classes.
    input_probabilities = np.hstack([probabilities, 0, *(each for _, each in conditioned.class_choices)])
    queries = {
        query.name: scorer.simplify_query(query.name, input_probabilities, conditioned.obstacles)
        for query in focus
        if isinstance(query, Query)
    }

    repair_tilts = fit_repair_tilts(scorer, conditioned, prior)

    def generate_rounds(moves_per_stage: int) -> Iterator[Samples]:
        """Temper a new population, and yield all its samples so far after each round."""
        sampler = SmcSampler(
            scorer,
            conditioned,
            measure.is_termination,
            measure.features,
            _build_transpositions(measure),
            focus_indices,
            weights,
            island_count,
            island_size,
            moves_per_stage,
            rng,
            {name: residual for name, residual in queries.items() if residual.value is None},
            repair_tilts,
            redraw_scale,
        )
        draws: list[Draws] = []
        for _ in range(max(1, min(_MAX_ROUNDS, int(MAX_EFFORT / effort)))):
            draws += sampler.run_chains(step_count)
            yield Samples(measure, prior, conditioned, draws, island_count, queries)

    moves_per_stage = choose_moves_per_stage(weights[0], effort)
    samples = next(rounds := generate_rounds(moves_per_stage))
    if precision is None:
        return samples
    is_exact = not any(samples.probability(question).stderr for question in focus)
    if not is_exact and samples.compute_effective_island_fraction() < _MIN_EFFECTIVE_ISLAND_FRACTION:
        # The island weights are fixed once tempering ends, so further rounds cannot equalise them.
        samples = next(rounds := generate_rounds(_RETRY_SLOWDOWN * moves_per_stage))
    while any(stderr > precision * probability for probability, stderr in map(samples.probability, focus)):
        if (extended := next(rounds, None)) is None:
            break
        samples = extended
    return samples


def choose_moves_per_stage(weights: Floats, effort: float) -> int:
    """Return more moves for larger `weights`, which confine the posterior to rarer theories."""
    low, high = _EXCESS_WEIGHT_RANGE
    excess = float((np.clip(np.abs(weights), low, high) - low).sum())
    return _MIN_MOVES_PER_STAGE + round(_EXTRA_MOVES_SCALE * math.sqrt(excess) * min(effort, 4))


@lru_cache(maxsize=8)
def _build_transpositions(measure: BaseMeasure) -> Transpositions:
    return Transpositions(measure.statements, measure.kinds)


def _choose_weight_vectors(
    prior: Prior, weight_ranges: Mapping[str, tuple[float, float]], rng: np.random.Generator
) -> Floats:
    """Return the weights of `prior`, then the corners of `weight_ranges`, or a random subset of many."""
    ranges = [
        tuple(low + fraction * (high - low) for fraction in _GRADED_RANGE_FRACTIONS)
        if name in prior.graded
        else (low, high)
        for name, (low, high) in weight_ranges.items()
    ]
    if math.prod(map(len, ranges)) <= _MAX_CORNERS:
        corners = list(product(*ranges)) if ranges else []
    else:
        corners = [tuple(rng.choice(bounds) for bounds in ranges) for _ in range(_MAX_CORNERS)]
    priors = [
        prior,
        *(prior.replace_weights(dict(zip(weight_ranges, corner, strict=True))) for corner in corners),
    ]
    return np.array(list(map(build_weight_vector, priors)))
