"""A random sample of the candidate rules, which stands for a space too large to ground.

A rule that is kept with probability q gets 1/q times its base probability. Over the choice of the sample,
each rule is then in a theory independently with its base probability, as in the whole space. Systematic
sampling and raking make the total for each kind and effect nearly exact in every sample.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tbrl.language import Rule, Theory, get_hierarchy, get_named_kinds
from tbrl.prior.base_rates import BaseRates
from tbrl.prior.effect_forms import Form
from tbrl.prior.hypothesis_space import MAX_CANDIDATE_RULES, HypothesisSpace

type Floats = NDArray[np.float64]
type Indices = NDArray[np.intp]

MAX_THINNED_KINDS = 100
"""The candidates are indexed before they are sampled, in memory that is cubic in the kinds."""
_RULES_PER_KIND, _MIN_RULE_COUNT = 70, 2000
"""The size of the sample, before the rules that `ThinningPlan` requires."""
_MAX_KEPT_PROBABILITY = 0.05
"""The base probability above which a rule is always kept, and the most that 1/q raises another's to."""
_NAMED_KIND_BOOST = 2
_MIN_STRATUM_SIZE = 4
"""A stratum is the rules of one template that have the avatar and named kinds in the same roles."""
_RAKING_ROUNDS = 8


class Coverage(IntEnum):
    """How much of the space must be kept, because a bias or a query may single out any part of it."""

    NAMED_KINDS = 0
    """Every form on the pairs of an avatar or of two named kinds, with some value of its third kind."""
    PAIRS = 1
    """The same on every pair."""
    RULES = 2
    """Every rule if there are at most MAX_CANDIDATE_RULES, and otherwise as PAIRS."""


@dataclass(frozen=True)
class ThinningPlan:
    coverage: Coverage
    named_kinds: frozenset[str]
    """The kinds that the questions name. Every rule about only these and the avatar's kinds is kept."""
    seed: int


class RuleSample(NamedTuple):
    multiplicities: dict[Rule, float]
    """The factor on the base probability of each rule that is kept."""
    effect_sizes: Counter[str]
    """The number of rules with each effect in the whole space."""


class _Candidates(NamedTuple):
    """A column of indices for each feature of the rules. A rule with no third kind has the kind count."""

    forms: Indices
    patients: Indices
    agents: Indices
    third_kinds: Indices
    templates: Indices
    """Equal for forms that differ only in the third kind."""


def sample_rules(
    theory: Theory, space: HypothesisSpace, required: Iterable[Rule], plan: ThinningPlan
) -> RuleSample:
    """Sample the rules that `space` would offer. Those of `required` are kept."""
    if len(space.kinds) > MAX_THINNED_KINDS:
        raise theory.source.make_error(
            f"{len(space.kinds)} kinds are more than the limit of {MAX_THINNED_KINDS}"
        )
    kinds, forms, rules = space.kinds, *_index_candidates(theory, space)
    effect_sizes = Counter[str]()
    for (effect, _), size in zip(forms, np.bincount(rules.forms, minlength=len(forms)).tolist(), strict=True):
        effect_sizes[effect] += size
    means = np.array([len(kinds) / len(effect_sizes) / max(1, effect_sizes[effect]) for effect, _ in forms])
    probabilities = means[rules.forms] * _compute_rate_factors(theory, kinds, forms, rules)

    is_avatar = np.isin([*kinds, ""], get_hierarchy(theory).avatars)
    is_named, roles = np.isin([*kinds, ""], list(plan.named_kinds)), np.array(rules[1:4])
    named_roles, has_avatar = is_named[roles], is_avatar[roles[:2]].any(axis=0)
    is_certain = np.append((is_avatar | is_named)[:-1], True)[roles].all(axis=0)
    is_certain |= _find_required(theory, kinds, forms, rules, required)
    is_certain |= plan.coverage == Coverage.RULES and len(probabilities) <= MAX_CANDIDATE_RULES
    is_covered = has_avatar | named_roles[:2].all(axis=0) | (plan.coverage >= Coverage.PAIRS)
    strata = _combine_columns(rules.templates, has_avatar, *named_roles)
    pairs = _combine_columns(rules.templates, rules.patients, rules.agents, named_roles[2])
    rule_count = max(_MIN_RULE_COUNT, _RULES_PER_KIND * len(kinds))
    inclusion = np.maximum.reduce(
        [
            _scale_to_total(probabilities * _NAMED_KIND_BOOST ** named_roles.sum(axis=0), rule_count),
            probabilities / _MAX_KEPT_PROBABILITY,
            _MIN_STRATUM_SIZE / np.maximum(np.bincount(strata, ~is_certain), 1)[strata],
            is_covered / np.maximum(np.bincount(pairs, ~is_certain), 1)[pairs],
            is_certain,
        ]
    ).clip(max=1)

    rng, rows = np.random.default_rng([abs(plan.seed), plan.seed < 0]), _combine_columns(strata, rules.agents)
    order = np.lexsort((rng.random(len(pairs)), rows + rng.random(pairs.max() + 1)[pairs]))
    kept = _sample_systematically(inclusion, order, rng)
    margins = (
        _combine_columns(rules.patients, has_avatar),
        rules.third_kinds,
        rows,
        (pairs + 1) * is_covered,
        strata,
    )
    multiplicities = _rake_sample(probabilities, inclusion, kept, margins)
    return RuleSample(
        {
            Rule(kinds[rules.patients[index]], kinds[rules.agents[index]], *forms[rules.forms[index]]): factor
            for index, factor in zip(kept.tolist(), multiplicities.tolist(), strict=True)
        },
        effect_sizes,
    )


def _index_candidates(theory: Theory, space: HypothesisSpace) -> tuple[list[Form], _Candidates]:
    kinds, patients_by_form, exclusive_pairs = (
        space.kinds,
        space.list_offered_patients(),
        space.list_exclusive_pairs(),
    )
    is_offered = np.array([[kind in patients for kind in kinds] for patients in patients_by_form.values()])
    can_collide = np.reshape(
        [pair not in exclusive_pairs for pair in product(kinds, kinds)], (len(kinds), -1)
    )
    templates: dict[object, int] = {}
    rows = []
    for effect, params in patients_by_form:
        named = get_named_kinds(Rule("", "", effect, params), theory.dialect)
        key = effect, tuple(item for item in params.items() if item[1] not in named)
        rows.append(
            (kinds.index(named[0]) if named else len(kinds), templates.setdefault(key, len(templates)))
        )
    forms, patients, agents = np.nonzero(is_offered[:, :, None] & can_collide)
    return list(patients_by_form), _Candidates(forms, patients, agents, *np.array(rows, np.intp).T[:, forms])


def _compute_rate_factors(
    theory: Theory, kinds: Sequence[str], forms: Sequence[Form], rules: _Candidates
) -> Floats:
    """Return each rule's base rate factor. One third kind stands for all those that are not avatars."""
    rates = BaseRates(theory)
    if rates.is_uniform:
        return np.ones(len(rules.forms))
    is_avatar = np.isin([*kinds, ""], get_hierarchy(theory).avatars)
    groups = _combine_columns(rules.templates, rules.patients, rules.agents, is_avatar[rules.third_kinds])
    _, firsts, inverse = np.unique(groups, return_index=True, return_inverse=True)
    factors = [
        rates.get_factor(Rule(kinds[patient], kinds[agent], *forms[form]), rates.pair_probability)
        for form, patient, agent in np.array(rules[:3]).T[firsts].tolist()
    ]
    return np.array(factors)[inverse]


def _find_required(
    theory: Theory, kinds: Sequence[str], forms: Sequence[Form], rules: _Candidates, required: Iterable[Rule]
) -> NDArray[np.bool_]:
    form_indices, get_leaves = (
        {form: index for index, form in enumerate(forms)},
        get_hierarchy(theory).get_leaves,
    )
    is_required = np.zeros((len(forms), len(kinds), len(kinds)), bool)
    for rule in required:
        if (form_index := form_indices.get((rule.effect, rule.params))) is not None:
            is_required[form_index] |= np.outer(
                *(np.isin(kinds, get_leaves(name)) for name in (rule.patient, rule.agent))
            )
    return is_required[rules.forms, rules.patients, rules.agents]


def _combine_columns(*columns: NDArray[np.intp | np.bool_]) -> Indices:
    """Return an index for each combination of values."""
    shape = [int(column.max()) + 1 for column in columns]
    return np.asarray(np.ravel_multi_index(tuple(column.astype(np.intp) for column in columns), shape))


def _scale_to_total(values: Floats, total: int) -> Floats:
    """Return a multiple of `values`, capped at 1, whose sum is about `total` if there are that many."""
    if len(values) <= total:
        return np.ones(len(values))
    scaled = np.zeros(len(values))
    while (is_capped := scaled >= 1).sum() < total and scaled.sum() < 0.99 * total:
        scaled = np.minimum(values * (total - is_capped.sum()) / values[~is_capped].sum(), 1)
    return scaled


def _sample_systematically(inclusion: Floats, order: Indices, rng: np.random.Generator) -> Indices:
    """Return sorted indices, each with its probability of `inclusion`, spread evenly along `order`."""
    order = order[inclusion[order] < 1]
    crossings = np.diff(np.floor(rng.random() + np.cumsum(np.append(0, inclusion[order]))))
    return np.union1d(order[crossings > 0], np.flatnonzero(inclusion == 1))


def _rake_sample(
    probabilities: Floats, inclusion: Floats, kept: Indices, margins: Collection[Indices]
) -> Floats:
    """Return the factors of the `kept` rules, adjusted so that each group of `margins` has its true total."""
    uncertain_probabilities, factors = probabilities * (inclusion < 1), 1 / inclusion[kept]
    groups = [(margin[kept], np.bincount(margin, uncertain_probabilities)) for margin in margins]
    for kept_groups, totals in groups * _RAKING_ROUNDS:
        sums = np.bincount(kept_groups, uncertain_probabilities[kept] * factors, len(totals))
        factors *= np.divide(
            totals[kept_groups], sums[kept_groups], out=np.ones(len(kept)), where=inclusion[kept] < 1
        )
    return factors
