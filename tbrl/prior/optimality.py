"""Conditions under which a log prior is provably optimal over all theories, searched or not."""

import math
from collections.abc import Mapping

from tbrl.language import get_hierarchy
from tbrl.prior.biases import Prior
from tbrl.prior.compiler.bias_analysis import BiasAnalysis
from tbrl.prior.evaluation import evaluate_theory
from tbrl.prior.evidence_summary import EvidenceSummary


def compute_upper_bound(
    evidence_summary: EvidenceSummary, prior: Prior, analyses: Mapping[str, BiasAnalysis]
) -> float:
    """Return an upper bound on the log prior of every theory that has the observed statements.

    Each bias takes its better verdict, unless no further statement can change its current verdict. A graded
    bias keeps the violations that no further statement can repair.
    """
    if _rewards_further_violations(prior, analyses):
        return math.inf
    penalties = evaluate_theory(evidence_summary.seen, prior, evidence_summary.obstacles).penalties

    def compute_best_penalty(name: str) -> int:
        if prior.weights[name] > 0:
            return 0 if analyses[name].can_be_repaired else penalties.get(name, 0)
        return 1 if analyses[name].can_be_broken else penalties.get(name, 0)

    return prior.compute_log_prior({name: compute_best_penalty(name) for name in analyses})


def is_search_complete(
    evidence_summary: EvidenceSummary, prior: Prior, analyses: Mapping[str, BiasAnalysis]
) -> bool:
    """Return whether the extended space has every theory, up to numbers that no bias distinguishes.

    The space lacks statements about parent kinds, and the optional parameters and multi-kind terminations of
    the GVGAI and EMPA dialects. Its costs are the weights rounded to thousandths.
    """
    kinds = get_hierarchy(evidence_summary.seen)
    return (
        evidence_summary.seen.dialect == "paper"
        and all(kinds[kind.name].is_leaf for kind in evidence_summary.seen.kinds)
        and not any(analysis.distinguishes_numbers for analysis in analyses.values())
        and not _rewards_further_violations(prior, analyses)
        and all(round(weight, 3) == weight for weight in prior.weights.values())
    )


def _rewards_further_violations(prior: Prior, analyses: Mapping[str, BiasAnalysis]) -> bool:
    """Return whether further statements may raise the log prior without bound, through a graded bias."""
    return any(prior.weights[name] < 0 and analyses[name].can_be_broken for name in prior.graded)
