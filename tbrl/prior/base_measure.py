"""The base measure: the probability of each candidate statement before any bias applies."""

import threading
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from random import Random

import numpy as np
from numpy.typing import NDArray

from tbrl.language import Kind, Rule, Termination, Theory
from tbrl.prior import EvidenceSummary, HypothesisSpace, Prior, Statement, replace_statements
from tbrl.prior.base_rates import EXPECTED_TERMINATION_COUNT, BaseRates
from tbrl.prior.bias_inputs import reads_cues, select_user_files
from tbrl.prior.compiler.bias_file import BiasFile
from tbrl.prior.encoder import get_declared_leaves
from tbrl.prior.offers import StratifiedFormSampler
from tbrl.prior.scorer import Scorer
from tbrl.prior.solver import get_vocabulary_version
from tbrl.prior.thinning import RuleSample, ThinningPlan, sample_rules

MAX_UNSAMPLED_KINDS = 9
"""Up to this number of kinds, the agent grounds every candidate if a user's bias reads third kinds."""
MAX_UNTHINNED_KINDS = 10
"""Up to this number of kinds, `ask` grounds every candidate."""
_MAX_UNIFORM_PROBABILITY, _MAX_PROBABILITY = 0.5, 0.9


class BaseMeasure:
    """Includes each of the `ordinary` statements independently, at the rates of asp/core/base_rates.lp.

    An `extra` statement, such as one with an unusual number, has the probability of an ordinary statement
    with its effect, and does not lower theirs. If `space` is sampled, a rule of `ordinary` stands for all
    those that differ from it only in a third kind, and has their total probability. With `thinning`,
    `ordinary` starts with that sample of the rules.
    """

    def __init__(
        self,
        theory: Theory,
        ordinary: Sequence[Statement],
        extra: Sequence[Statement],
        space: HypothesisSpace,
        thinning: RuleSample | None = None,
    ):
        self._thinning = thinning
        self.theory, self.kinds, self._space = theory, space.kinds, space
        self._lock = threading.Lock()
        self._indices: dict[tuple[str, ...], int] = {}
        self.statements = self._add_statements(ordinary)
        self._ordinary_count, self._rates = len(self.statements), BaseRates(theory)
        self.statements += self._add_statements(extra)
        self.is_sampled, self._rated_kinds = space.sampler is not None, theory.kinds
        self.probabilities = self._compute_probabilities()
        self.is_termination = np.array(
            [isinstance(statement, Termination) for statement in self.statements], bool
        )
        feature_ids: dict[object, int] = {}
        features = [
            feature_ids.setdefault(feature, len(feature_ids))
            for statement in self.statements
            for feature in _get_features(statement)
        ]
        self.features = np.array(features, np.intp).reshape(-1, 3)

    def find_index(self, statement: Statement) -> int | None:
        """Return the index of `statement`, or of an equivalent one, in `statements`."""
        return self._indices.get(self._get_key(statement))

    def update_rates(self, theory: Theory) -> None:
        """Take the base rates from the classes of `theory`."""
        if theory.kinds != self._rated_kinds:
            self._rates, self._rated_kinds = BaseRates(theory), theory.kinds
            self.probabilities = self._compute_probabilities()

    def is_individual(self, statement: Statement) -> bool:
        """Return whether `statement` has its own probability, rather than that of a sampled group."""
        return not self.is_sampled or (self.find_index(statement) or 0) >= self._ordinary_count

    def find_implied(self, evidence_summary: EvidenceSummary) -> NDArray[np.bool_]:
        """Return a mask of the statements that the observed ones imply, about parent kinds or leaves."""
        observed_atoms = self._get_observed_atoms(evidence_summary)
        return np.array([observed_atoms.issuperset(key) for key in self._indices], bool)

    def find_refuted(self, evidence_summary: EvidenceSummary) -> NDArray[np.bool_]:
        """Return a mask of the unobserved statements that would have been observed if they were true."""
        if not (evidence_summary.inventories or evidence_summary.min_counts):
            return np.zeros(len(self.statements), bool)
        with self._lock:
            refuted_atoms = self._space.find_refuted(evidence_summary) - self._get_observed_atoms(
                evidence_summary
            )
        is_refuted = ~np.fromiter(map(refuted_atoms.isdisjoint, self._indices), bool)
        for index, limit in self._timeout_limits.items():
            is_refuted[index] = limit < evidence_summary.max_ticks
        for statement in evidence_summary.masked_rules:
            if (masked_index := self.find_index(statement)) is not None:
                is_refuted[masked_index] = False
        return is_refuted

    @cached_property
    def rule_indices_by_pair(self) -> dict[frozenset[str], list[int]]:
        indices_by_pair = defaultdict(list)
        for index, rule in enumerate(self.statements):
            if isinstance(rule, Rule):
                indices_by_pair[frozenset((rule.patient, rule.agent))].append(index)
        return dict(indices_by_pair)

    @cached_property
    def _timeout_limits(self) -> dict[int, int]:
        return {
            index: int(str(timeout.params["limit"]))
            for timeout in self._rates.list_timeouts()
            if (index := self.find_index(timeout)) is not None
        }

    def _compute_probabilities(self) -> NDArray[np.float64]:
        ordinary, kind_count = self.statements[: self._ordinary_count], len(self.kinds)
        sampler, category_sizes = self._space.sampler, Counter[str | None]()
        shares = [
            sampler.get_multiplicity(each) if sampler and isinstance(each, Rule) else 1
            for each in self.statements
        ]
        for statement, share in zip(ordinary, shares, strict=False):
            category_sizes[_get_category(statement)] += share
        if self._thinning:
            category_sizes |= self._thinning.effect_sizes
        rules_per_effect = kind_count / max(1, len(category_sizes.keys() - {None}))
        pair_probability = rules_per_effect / max(1, kind_count) ** 2
        if self.is_sampled:
            pair_count = len({(rule.patient, rule.agent) for rule in ordinary if isinstance(rule, Rule)})
            rules_per_effect = pair_probability * min(pair_count + 1, kind_count**2)
        means = [
            (EXPECTED_TERMINATION_COUNT if category is None else rules_per_effect)
            / (category_sizes[category] or kind_count**2)
            for category in map(_get_category, self.statements)
        ]
        factors = [self._rates.get_factor(statement, pair_probability) for statement in self.statements]
        probabilities = np.minimum(means, _MAX_UNIFORM_PROBABILITY) * factors * shares
        if self._thinning:
            multiplicities = self._thinning.multiplicities
            probabilities[: len(multiplicities)] *= list(multiplicities.values())
        probabilities = np.minimum(probabilities, _MAX_PROBABILITY)
        if self.is_sampled or not self._rates.is_uniform:
            extra = self.statements[self._ordinary_count :]
            probabilities[self._ordinary_count :] = list(map(self._rates.compute_probability, extra))
        return np.asarray(probabilities, float)

    def _get_observed_atoms(self, evidence_summary: EvidenceSummary) -> set[str]:
        return {atom for statement in evidence_summary.seen.statements for atom in self._get_key(statement)}

    def _get_key(self, statement: Statement) -> tuple[str, ...]:
        return tuple(sorted(self._space.get_atoms(statement)))

    def _add_statements(self, statements: Iterable[Statement]) -> list[Statement]:
        """Index the statements that have no equivalent yet, and return them."""
        added = []
        for statement in statements:
            if (key := self._get_key(statement)) not in self._indices:
                self._indices[key] = len(self._indices)
                added.append(statement)
        return added


def compile_base_measure(
    theory: Theory,
    prior: Prior,
    required: Iterable[Statement],
    among: Iterable[Statement] | None = None,
    classes: Iterable[Kind] = (),
    thinning: ThinningPlan | None = None,
    aliases: Mapping[Statement, Statement] = frozendict(),
) -> tuple[BaseMeasure, Scorer]:
    """Return `build_base_measure` and its scorer. Both are cached, whatever the evidence and weights.

    With `thinning` and no `among`, a game of many kinds gets a sample of the candidate rules.
    """
    if not reads_cues(prior):
        theory = replace(theory, cues=frozenset())
    if thinning and among is None and len(get_declared_leaves(theory)) > MAX_UNTHINNED_KINDS:
        version = get_vocabulary_version(), theory.level_cells
        measure = _build_thinned_measure(replace_statements(theory, ()), tuple(required), thinning, version)
    else:
        measure = build_base_measure(theory, required, among)
    return measure, build_scorer(measure, prior.files, tuple(classes), frozendict(aliases))


def build_base_measure(
    theory: Theory, required: Iterable[Statement] = (), among: Iterable[Statement] | None = None
) -> BaseMeasure:
    """Return a measure over the kinds of `theory`, with `required`. `among` replaces the candidates."""
    empty_theory, version = replace_statements(theory, ()), (get_vocabulary_version(), theory.level_cells)
    measure = _build_measure(empty_theory, None if among is None else tuple(among), (), version)
    if extra := tuple(
        dict.fromkeys(statement for statement in required if measure.find_index(statement) is None)
    ):
        measure = _build_measure(
            empty_theory, None if among is None else tuple(measure.statements), extra, version
        )
    return measure


def build_sampled_measure(
    evidence_summary: EvidenceSummary, required: Sequence[Statement], prior: Prior, rng: Random
) -> BaseMeasure:
    """Return a base measure with `required`, and a number of candidates that is quadratic in the kinds.

    The built-in biases treat all kinds alike, so one third kind per pair can represent the others. A user's
    bias may single one out, so a small game then gets every candidate.
    """
    theory = evidence_summary.seen
    reads_third_kinds = any(file.reads_third_kinds for file in select_user_files(prior).files)
    is_sampled = not reads_third_kinds or len(get_declared_leaves(theory)) > MAX_UNSAMPLED_KINDS
    space = HypothesisSpace(
        evidence_summary,
        required,
        rng if is_sampled else None,
        sampled_static_count=0,
        sampler_type=StratifiedFormSampler,
    )
    required_atoms = {atom for statement in required for atom in space.get_atoms(statement)}
    candidates = (*space.statements, *BaseRates(theory).list_timeouts())
    ordinary = [
        statement for statement in candidates if required_atoms.isdisjoint(space.get_atoms(statement))
    ]
    return BaseMeasure(replace_statements(theory, ()), ordinary, required, space)


@lru_cache(maxsize=8)
def _build_measure(
    theory: Theory, among: tuple[Statement, ...] | None, extra: tuple[Statement, ...], version: object
) -> BaseMeasure:
    """`version` is only a cache key."""
    space = HypothesisSpace(
        EvidenceSummary(theory), (*(among or ()), *extra), listed_rules_only=among is not None
    )
    if among is None:
        among = tuple(
            _build_measure(theory, None, (), version).statements
            if extra
            else (*space.statements, *BaseRates(theory).list_timeouts())
        )
    return BaseMeasure(theory, among, extra, space)


@lru_cache(maxsize=2)
def _build_thinned_measure(
    theory: Theory, required: tuple[Statement, ...], plan: ThinningPlan, version: object
) -> BaseMeasure:
    """`version` is only a cache key."""
    space = HypothesisSpace(EvidenceSummary(theory), listed_rules_only=True)
    sample = sample_rules(theory, space, (each for each in required if isinstance(each, Rule)), plan)
    ordinary = (*sample.multiplicities, *space.statements, *BaseRates(theory).list_timeouts())
    space = HypothesisSpace(
        EvidenceSummary(theory), (*sample.multiplicities, *required), listed_rules_only=True
    )
    return BaseMeasure(theory, ordinary, required, space, thinning=sample)


@lru_cache(maxsize=8)
def build_scorer(
    measure: BaseMeasure,
    files: tuple[BiasFile, ...],
    classes: tuple[Kind, ...],
    aliases: frozendict[Statement, Statement] = frozendict(),
) -> Scorer:
    weights = {bias.name: bias.weight for file in files for bias in file.biases}
    statements = [aliases.get(each, each) for each in measure.statements]
    return Scorer(measure.theory, statements, Prior(files, weights), classes)


def _get_category(statement: Statement) -> str | None:
    """Return the effect of a rule, or None for a termination."""
    return None if isinstance(statement, Termination) else statement.effect


def _get_features(statement: Statement) -> tuple[object, object, object]:
    """Return three features. Statements that share two of them are neighbours."""
    if isinstance(statement, Termination):
        return tuple((key, statement.params.get(key)) for key in ("stype", "win", "limit"))  # type: ignore[return-value]
    return statement.patient, statement.agent, (statement.effect, statement.params)
