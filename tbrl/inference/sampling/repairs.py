"""Tilts towards the statements that a bias demands, such as the rule that opens a door with its key.

A demanded rule can be too rare under the base measure for any chain to draw it. What a bias demands depends
on the evidence, so the scorer tries each statement beside the known ones.
"""

import numpy as np

from tbrl.inference.sampling.arrays import Floats
from tbrl.inference.sampling.conditioning import ConditionedMeasure
from tbrl.inference.sampling.estimates import build_weight_vector
from tbrl.prior import Prior
from tbrl.prior.bias_inputs import select_added_files
from tbrl.prior.scorer import Scorer

_BATCH_SIZE = 4096


def fit_repair_tilts(scorer: Scorer, conditioned: ConditionedMeasure, prior: Prior) -> Floats:
    """Return each statement's tilt: below 0 if it alone improves the verdict of a bias.

    The paper's biases demand only common statements, so they are left out.
    """
    weights = build_weight_vector(prior)
    is_selected = np.isin(list(prior.weights), list(select_added_files(prior).weights))
    probabilities, padding = conditioned.probabilities, len(conditioned.probabilities)
    tilts = np.zeros(padding)
    # `fit_graded_tilts` already favours the disjunctive penalties of a negative weight.
    is_favoured = (weights < 0) & np.isin(np.arange(len(weights)), scorer.disjunctive_penalties.biases)
    if not len(biases := np.flatnonzero(is_selected & (weights != 0) & ~is_favoured)):
        return tilts
    witnesses = [indices[probabilities[indices].argmax()] for indices in conditioned.disjunctions]
    known = np.array([*np.flatnonzero(probabilities == 1), *witnesses], np.int32)
    free = np.flatnonzero((probabilities > 0) & (probabilities < 1))
    theories = np.asarray(np.column_stack([np.tile(known, (len(free) + 1, 1)), [*free, padding]]), np.int32)
    batches = np.split(theories, range(_BATCH_SIZE, len(theories), _BATCH_SIZE))
    counts = np.vstack([scorer.count_violations(batch, conditioned.obstacles) for batch in batches])
    for bias in biases:
        weight, known_count = weights[bias], int(counts[-1, bias])
        if weight < 0 and known_count and not scorer.is_graded[bias]:
            continue
        repairs = free[np.sign(weight) * (known_count - counts[:-1, bias]) > 0]
        violation_count = max(1, known_count) if weight > 0 else 1
        log_odds = abs(weight) / (1 if scorer.is_graded[bias] else violation_count)
        # The factor that gives the repairs of one violation their posterior probability.
        base_probability = probabilities[repairs].sum() / violation_count
        tilts[repairs] = np.minimum(tilts[repairs], np.log(np.exp(-min(log_odds, 50)) + base_probability))
    return tilts
