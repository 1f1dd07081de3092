"""The distribution over a kind's class before any bias applies, for a query that asks about it."""

import math
from collections import Counter
from collections.abc import Mapping

from tbrl.language import Kind, Params, Theory, get_hierarchy, get_vocabulary
from tbrl.prior.base_rates import BaseRates
from tbrl.prior.encoder import get_used_kinds
from tbrl.prior.evidence_summary import EvidenceSummary

type ClassDistribution = Mapping[Kind, float]


def compute_class_distribution(name: str, evidence_summary: EvidenceSummary) -> ClassDistribution:
    """Return base rate times likelihood, normalised. With no observation, every class is a candidate."""
    theory, rates = evidence_summary.seen, BaseRates(evidence_summary.seen)
    if not (log_likelihoods := evidence_summary.class_log_likelihoods.get(name)):
        return _compute_base_distribution(name, theory, rates)
    scores = {kind: value + rates.compute_class_log_rate(kind) for kind, value in log_likelihoods.items()}
    return merge_declarations(
        {kind: math.exp(score - max(scores.values())) for kind, score in scores.items()}, theory
    )


def merge_declarations(masses: Mapping[Kind, float], theory: Theory) -> ClassDistribution:
    """Normalise `masses`, and drop the parameters that name no kind, which the vocabulary does not show."""
    classes, merged = get_vocabulary(theory.dialect).classes, Counter[Kind]()
    for kind, mass in masses.items():
        parameters = classes[str(kind.sprite_class)].parameters
        params = {
            key: value
            for key, value in kind.params.items()
            if key in parameters and parameters[key].refers_to_kinds
        }
        merged.update({Kind(kind.name, kind.sprite_class, Params(params)): mass})
    return {kind: merged[kind] / merged.total() for kind in sorted(merged, key=repr)}


def _compute_base_distribution(name: str, theory: Theory, rates: BaseRates) -> ClassDistribution:
    """Each class has its base rate, which the values of its first kind parameter share."""
    masses: dict[Kind, float] = {}
    other_kinds, is_avatar = (
        [each for each in get_used_kinds(theory) if each != name],
        get_hierarchy(theory)[name].is_avatar,
    )
    for entry in get_vocabulary(theory.dialect).classes.values():
        if (("avatar",) in entry.properties) != is_avatar:
            continue
        plain = Kind(name, entry.name)
        keys = [key for key, parameter in entry.parameters.items() if parameter.refers_to_kinds][:1]
        declarations = [Kind(name, entry.name, Params({key: other})) for key in keys for other in other_kinds]
        shares = {each: math.exp(rates.compute_class_log_rate(each)) for each in declarations or [plain]}
        scale = math.exp(rates.compute_class_log_rate(plain)) / math.fsum(shares.values())
        masses |= {each: share * scale for each, share in shares.items()}
    return merge_declarations(masses, theory)
