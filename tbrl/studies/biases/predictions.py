"""A yoked agent's answers: the true marginal, and the paper's estimator (Eq. 13)."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np

from tbrl.agent.paper.coordinate_ascent import DISTRIBUTION_COUNT, AscentStart, CoordinateAscent, LocalOptimum
from tbrl.agent.paper.slots import validate_slot_capacity
from tbrl.errors import InputError
from tbrl.inference.dpvi import normalize_log_scores
from tbrl.inference.sampling.estimates import Samples
from tbrl.inference.sampling.questions import Involves, Question
from tbrl.inference.sampling.sampler import sample
from tbrl.language import Theory
from tbrl.prior import Prior, replace_statements
from tbrl.prior.compiler.query_compiler import Query
from tbrl.records import RecordedRun
from tbrl.studies.biases.players import QuestionContext, iterate_question_contexts
from tbrl.studies.biases.questions import Block

SIDES = ("upheld", "violated")
ESTIMATES = tuple(f"{quantity}_{side}" for quantity in ("p", "stderr", "eq13") for side in SIDES)


def predict_answers(
    block: Block, runs: Sequence[RecordedRun], priors: Mapping[str, Prior], effort: float, seed: str
) -> list[dict[str, Any]]:
    """Return a row for each prior and each pair that occurred. `priors` differ only in their weights.

    A pair is `open` unless the observations determine one of its two answers, whatever the prior.
    """
    rows, rng = [], Random(seed)
    base_prior = next(iter(priors.values()))
    weights_by_bias = {
        name: [prior.weights[name] for prior in priors.values()] for name in base_prior.weights
    }
    weight_ranges = {
        name: (min(weights), max(weights))
        for name, weights in weights_by_bias.items()
        if min(weights) < max(weights)
    }
    # The study compares the two sliders of a pair, at the player's last answer to either.
    contexts = {context.pair.key: context for context in iterate_question_contexts(block, runs)}
    for context in (context for context in contexts.values() if len(context.pair.sliders) == 2):
        pair = context.pair
        samples = sample_posterior(context, base_prior, weight_ranges, effort, rng)
        particle_estimates = estimate_eq13(context, list(priors.values()), rng)
        is_open = all(samples.probability(question).stderr for question in pair.sliders.values())
        for (name, prior), estimates in zip(priors.items(), particle_estimates, strict=True):
            upheld, violated = (
                samples.probability(question, prior.weights) for question in pair.sliders.values()
            )
            values = upheld.probability, violated.probability, upheld.stderr, violated.stderr, *estimates
            row = {"prior": name, "bias": pair.bias, "pair": pair.number, "game": block.name, "open": is_open}
            rows.append(row | dict(zip(ESTIMATES, values, strict=True)))
    return rows


def sample_posterior(
    context: QuestionContext,
    prior: Prior,
    vary: Mapping[str, tuple[float, float]],
    effort: float,
    rng: Random,
) -> Samples:
    pair = context.pair
    return sample(
        context.evidence_summary,
        prior,
        given=pair.imagined,
        focus=tuple(pair.sliders.values()),
        vary=vary,
        effort=effort,
        seed=rng.getrandbits(63),
    )


def estimate_eq13(context: QuestionContext, priors: Sequence[Prior], rng: Random) -> list[list[float]]:
    """Return Eq. 13 for each prior and both questions, with half the particles constrained to answer yes.

    The two questions share the unconstrained half. A value is NaN if the paper's slots cannot encode the game
    or the question.
    """
    pair, evidence_summary = context.pair, context.evidence_summary
    # The slots cannot hold a disjunction, so its simplest statement represents it.
    explanations = (statements[0] for statements in evidence_summary.list_explanations())
    seen = replace_statements(
        evidence_summary.seen,
        dict.fromkeys((*evidence_summary.seen.statements, *explanations, *pair.imagined)),
    )
    if not fits_paper_slots(seen):
        return [[math.nan] * 2 for _ in priors]
    ascent = CoordinateAscent(
        replace(evidence_summary, seen=seen), priors[0], np.random.default_rng(rng.getrandbits(64))
    )
    question_indices = [_find_statement_indices(question, ascent) for question in pair.sliders.values()]
    required_groups = [[], *(_select_required_indices(indices or [], ascent) for indices in question_indices)]
    group_size = DISTRIBUTION_COUNT // 2
    optima = iter(
        ascent.find_local_optima(
            [
                AscentStart(prior, indices)
                for prior in priors
                for indices in required_groups
                for _ in range(group_size)
            ]
        )
    )
    results = []
    for _ in priors:
        unconstrained, *constrained = ([next(optima) for _ in range(group_size)] for _ in required_groups)
        results.append(
            [
                _estimate_probability(unconstrained + group, indices)
                for group, indices in zip(constrained, question_indices, strict=True)
            ]
        )
    return results


def fits_paper_slots(theory: Theory) -> bool:
    """Return whether the slot encoding of the paper's agent has the capacity for `theory`."""
    try:
        validate_slot_capacity(theory)
    except InputError:
        return False
    return True


def _find_statement_indices(question: Question, ascent: CoordinateAscent) -> list[int] | None:
    """Return the indices of the statements that each make the answer yes, or None if it has no encoding."""
    slots = ascent.slots
    if isinstance(question, Involves):
        return [
            index
            for index in slots.find_rules_involving(question.kind)
            if index not in ascent.observed_indices
        ]
    if isinstance(question, Query):
        return None
    assert not isinstance(question, tuple)
    index = slots.find_index(question)
    return (
        [index]
        if index is not None and (index in ascent.observed_indices or slots.encode_statement(question))
        else None
    )


def _select_required_indices(indices: list[int], ascent: CoordinateAscent) -> list[int]:
    """Return `indices` as a constraint on the search, or none if already observed or no slot is free."""
    is_unobserved = indices and indices[0] not in ascent.observed_indices
    return indices if is_unobserved and ascent.has_slot_for(ascent.slots.statements[indices[0]]) else []


def _estimate_probability(optima: Sequence[LocalOptimum], indices: list[int] | None) -> float:
    """Return the posterior mass of the `optima` that have any statement in `indices`.

    Counting each distinct theory once is the division by V_k in Eq. 18.
    """
    if indices is None:
        return math.nan
    scores = {frozenset(optimum.statement_indices.tolist()): optimum.log_score for optimum in optima}
    weighted_theories = zip(scores, normalize_log_scores(list(scores.values())), strict=True)
    return min(
        1.0, math.fsum(weight for theory, weight in weighted_theories if not theory.isdisjoint(indices))
    )
