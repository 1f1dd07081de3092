"""The criterion by which a clause is selected."""

import numpy as np
from scipy import special

from tbrl.studies.prior_learning.dataset import Dataset, Floats
from tbrl.studies.prior_learning.grammar import Clause, Scope

STANDARD_ERRORS = 0.5
WINSORIZED_COUNT = 2
"""This many of the largest gains are lowered to the next largest, so that no single family decides."""
MAX_DISPERSION = 2.0
_MIN_RATE = 0.1


def compute_score(clause: Clause, gains: Floats) -> float:
    """Return the score of `clause` from each family's held-out gain. A selected clause's is positive."""
    return float(compute_gain_bound(gains, clause.scope)) - compute_clause_cost(clause)


def compute_clause_cost(clause: Clause) -> float:
    """Return the nats that `clause` must gain. Longer clauses are more numerous, and more often spurious.

    The pseudo-likelihood counts a dependence between two pairs of kinds at both, so its cost is doubled.
    """
    length = len(clause.literals)
    links_pairs = any(each.condition.is_relational and each.condition.group for each in clause.literals)
    return clause.scope.penalty * (1 + length * (length + 1) / 2 + (not clause.is_graded)) * (1 + links_pairs)


def compute_gain_bound(gains: Floats, scope: Scope) -> Floats:
    """Return a lower bound on the sum of `gains` over their first axis."""
    if len(gains) > 2 * WINSORIZED_COUNT:
        gains = np.minimum(gains, np.sort(gains, axis=0)[-1 - WINSORIZED_COUNT])
    return np.asarray(gains.sum(axis=0) - scope.penalty * STANDARD_ERRORS * compute_standard_error(gains))


def compute_standard_error(gains: Floats) -> Floats:
    """Return the standard error of the sum of `gains` over their first axis."""
    return np.asarray(np.sqrt(len(gains) * gains.var(axis=0, ddof=1)))


def is_overdispersed(dataset: Dataset, clause: Clause, log_odds: Floats) -> bool:
    """Return whether the non-zero violation counts vary more than truncated Poisson counts at `log_odds`.

    An ungraded bias changes only the probability of no violation, so the games that violate it must fit the
    model without it. If they do not, games differ in ways that the model lacks. The pseudo-likelihood would
    infer those from a game's other statements, and give the clause a weight that distorts every marginal.
    """
    counts = dataset.count_violations(clause)
    rows, values = dataset.build_clause_column(clause._replace(is_graded=True))
    residuals = dataset.is_present[rows] - special.expit(log_odds[:, rows].mean(axis=0))
    corrections = np.bincount(
        dataset.row_games[rows], dataset.multiplicities[rows] * residuals * values, len(counts)
    )
    rates = np.maximum(counts + corrections, _MIN_RATE)
    means = rates / -np.expm1(-rates)
    errors = ((counts - means) ** 2 / (means * (1 + rates - means)))[counts > 0]
    return bool(errors.sum() > MAX_DISPERSION * len(errors))
