"""The agent's grounding of the prior, and when new evidence replaces it.

Most of a grounding's cost is in the biases that read the causal chains. In games that move or have many
kinds, new classes and unusual statements come often, so those biases are grounded at doubling intervals.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import chain

from tbrl.inference.sampling.symmetry import Transpositions
from tbrl.language import Rule, Theory, get_hierarchy, get_named_kinds
from tbrl.language.settings import as_name_tuple
from tbrl.prior import EvidenceSummary, Prior, Statement
from tbrl.prior.base_measure import BaseMeasure
from tbrl.prior.base_rates import BaseRates
from tbrl.prior.bias_inputs import (
    CHAIN_PREDICATES,
    CLASS_DEPENDENT_PREDICATES,
    reads_any,
    reads_cues,
    select_files,
    select_user_files,
)
from tbrl.prior.encoder import get_declared_leaves
from tbrl.prior.hypothesis_space import MAX_EXHAUSTIVE_KINDS, find_mobile_kinds
from tbrl.prior.scorer import Scorer

MAX_EXACT_KINDS = 32
"""Above this number of kinds, a query too may get the chain biases of an earlier grounding."""


class GroundingStep(Enum):
    KEEP = auto()
    """The grounding has every class and statement of the evidence."""
    DEFER = auto()
    """It lacks some, and is kept. No bias sees them, and a statement that it lacks counts as certain."""
    PATCH = auto()
    """Ground the candidates again, and the biases that read no chain."""
    REPLACE = auto()


@dataclass(frozen=True, eq=False)
class Grounding:
    measure: BaseMeasure
    scorer: Scorer
    transpositions: Transpositions
    summary: EvidenceSummary
    """The evidence that it was made for."""
    patched: Grounding | None = None
    """The last whole grounding, if the chain biases are still those of that one."""

    def copy(self) -> Grounding:
        """Return a grounding whose base rates can change independently."""
        return replace(self, measure=copy(self.measure))

    def has_statement(self, statement: Statement) -> bool:
        return self.measure.find_index(statement) is not None

    def choose_step(self, summary: EvidenceSummary, may_defer: bool, is_due: bool) -> GroundingStep:
        """Return the cheapest step for `summary`. With `is_due`, the chain biases may not lag any longer."""
        theory, old_theory, prior = summary.seen, self.summary.seen, self.scorer.prior
        has_candidates = _get_candidate_key(theory, prior) == _get_candidate_key(old_theory, prior)
        has_classes = _get_class_key(theory) == _get_class_key(old_theory)
        has_statements = all(
            self.has_statement(each) and summary.aliases.get(each) == self.summary.aliases.get(each)
            for each in list_required(summary)
        )
        is_costly = _count_kinds(theory) > MAX_EXHAUSTIVE_KINDS or not BaseRates(theory).is_uniform
        may_lag = is_costly and not is_due and (may_defer or not is_exact_size(theory))
        if has_candidates and has_classes and has_statements and (may_lag or not self.patched):
            return GroundingStep.KEEP
        if not may_lag:
            return GroundingStep.REPLACE
        user_prior = select_user_files(prior)
        is_noticed = (user_prior.files and not has_statements) or (
            reads_any(user_prior, CLASS_DEPENDENT_PREDICATES) and not has_classes
        )
        if may_defer and has_candidates and not is_noticed:
            return GroundingStep.DEFER
        return GroundingStep.PATCH if self._can_patch(theory) else GroundingStep.REPLACE

    def match_statements(self, statements: Sequence[Statement]) -> list[int]:
        """Return the index of each statement, or of a rule that differs only in numbers, or the padding."""
        own_statements, dialect = self.measure.statements, self.measure.theory.dialect

        def omit_numbers(each: Statement) -> object:
            if not isinstance(each, Rule):
                return each
            return each.patient, each.agent, each.effect, get_named_kinds(each, dialect)

        exact_indices = {each: index for index, each in enumerate(own_statements)}
        indices = {omit_numbers(each): index for each, index in reversed(exact_indices.items())}
        return [
            exact_indices[each]
            if each in exact_indices
            else indices.get(omit_numbers(each), len(own_statements))
            for each in statements
        ]

    def _can_patch(self, theory: Theory) -> bool:
        """Chain biases never lag behind the cues, nor, with few kinds, behind the kinds or for a user."""
        old_theory = (self.patched or self).summary.seen
        chain_prior = select_files(
            self.scorer.prior, lambda file: bool(file.read_predicates & CHAIN_PREDICATES)
        )
        if not chain_prior.files or (reads_cues(chain_prior) and theory.cues != old_theory.cues):
            return False
        return _count_kinds(theory) > MAX_EXHAUSTIVE_KINDS or (
            _get_roles(theory) == _get_roles(old_theory) and not select_user_files(chain_prior).files
        )


def is_exact_size(theory: Theory) -> bool:
    return _count_kinds(theory) <= MAX_EXACT_KINDS


def list_required(summary: EvidenceSummary) -> tuple[Statement, ...]:
    return (*summary.seen.statements, *chain.from_iterable(summary.disjunctions))


def _count_kinds(theory: Theory) -> int:
    return len(get_declared_leaves(theory))


def _get_roles(theory: Theory) -> object:
    kinds = get_hierarchy(theory).items()
    return {(name, kind.is_avatar, ("resource",) in kind.properties) for name, kind in kinds if kind.is_leaf}


def _get_candidate_key(theory: Theory, prior: Prior) -> object:
    """Return what the candidate statements depend on, and what a player sees and a bias reads."""
    behaviours = reads_any(prior, ["behaves"]) and {
        (name, verb)
        for name, kind in get_hierarchy(theory).items()
        for verb, *_ in kind.properties
        if verb in ("moves", "makes", "expires")
    }
    mobile_kinds = _count_kinds(theory) > MAX_EXHAUSTIVE_KINDS and find_mobile_kinds(theory)
    return _get_roles(theory), mobile_kinds, theory.cues, behaviours


def _get_class_key(theory: Theory) -> object:
    """Return what the biases can read of the SpriteSet, which is all but its numbers."""
    kinds = get_hierarchy(theory)
    return {
        (
            name,
            kind.sprite_class,
            kind.ancestors,
            *(each for value in kind.settings.values() for each in as_name_tuple(value) if each in kinds),
        )
        for name, kind in kinds.items()
    }
