"""The fit of a whole prior to a dataset: the given biases' weights, and new clauses with theirs."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from tbrl.prior import Prior
from tbrl.studies.prior_learning.criterion import compute_standard_error
from tbrl.studies.prior_learning.dataset import Dataset, Floats
from tbrl.studies.prior_learning.grammar import Clause
from tbrl.studies.prior_learning.pseudo_likelihood import Model, Regression
from tbrl.studies.prior_learning.results import FittedBias
from tbrl.studies.prior_learning.search import ClauseSearch


class PriorEstimate(NamedTuple):
    """The fields are those of `LearnedPrior`."""

    biases: list[FittedBias]
    held_out: dict[str, float]
    clauses: dict[str, Clause]


def estimate_prior(
    dataset: Dataset, folds: Mapping[str, int], prior: Prior, fixed_names: Collection[str], max_biases: int
) -> PriorEstimate:
    """Select at most `max_biases` clauses, and fit every weight except those of `fixed_names`."""
    given, columns = [], {}
    offsets, given_log_odds = dataset.log_odds.copy(), dataset.log_odds.copy()
    for index, (name, weight) in enumerate(prior.weights.items()):
        rows, values = column = dataset.build_bias_column(index, name in prior.graded)
        given_log_odds[rows] += weight * values
        holds = int(np.count_nonzero(dataset.violation_counts[:, index] == 0))
        given.append(FittedBias(name, "refitted", name in prior.graded, weight, holds))
        if name in fixed_names or not len(rows):
            offsets[rows] += weight * values
            given[-1] = replace(given[-1], origin="fixed" if name in fixed_names else "unidentified")
        else:
            columns[name] = column
    regression = Regression(dataset, offsets, np.array([folds[family] for family in dataset.families]))
    refitted = Model(regression, list(columns.values()), np.array([prior.weights[name] for name in columns]))
    search = ClauseSearch(refitted, max_biases)
    search.select_clauses()
    clauses: dict[str, Clause] = {}
    for clause in search.clauses:
        clauses[_choose_name(clause, {*prior.weights, *clauses})] = clause
    learned = [
        FittedBias(name, "learned", clause.is_graded, 0, holds, clause=clause.format_body())
        for name, clause in clauses.items()
        for holds in [int(np.count_nonzero(dataset.count_violations(clause) == 0))]
    ]
    estimates = dict(zip((*columns, *clauses), _summarize_columns(search.model), strict=True))
    learned, given = (
        [replace(bias, **estimates.get(bias.name, {})) for bias in biases] for biases in (learned, given)
    )
    held_out: dict[str, Floats] = {
        "given": regression.sum_by_family(np.broadcast_to(given_log_odds, refitted.log_odds.shape)),
        "refitted": refitted.held_out,
        "learned": search.model.held_out,
    }
    return PriorEstimate(
        [*sorted(learned, key=lambda bias: -(bias.gain or 0)), *given],
        {name: float(likelihoods.mean()) for name, likelihoods in held_out.items()},
        clauses,
    )


def _summarize_columns(model: Model) -> list[dict[str, Any]]:
    summaries = []
    for index, (weight, half_width) in enumerate(zip(*model.estimate_weights(), strict=True)):
        gains = model.held_out - model.remove_column(index).held_out
        summaries.append(
            {
                "weight": round(float(weight), 2),
                "low": float(weight - half_width),
                "high": float(weight + half_width),
                "gain": float(gains.mean()),
                "gain_stderr": float(compute_standard_error(gains)) / len(gains),
            }
        )
    return summaries


def _choose_name(clause: Clause, used_names: Collection[str]) -> str:
    name = stem = clause.format_name()
    suffix = 1
    while name in used_names:
        name = f"{stem}_{(suffix := suffix + 1)}"
    return name
