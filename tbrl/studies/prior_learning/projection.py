"""Projection of a real game onto the candidate statements, which are all that the posterior can guess."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from tbrl.language import (
    EDGE,
    TIME,
    Params,
    Rule,
    Termination,
    Theory,
    get_effect_properties,
    get_hierarchy,
    get_named_kinds,
    resolve_settings,
)
from tbrl.language.vocabulary import EffectProperty
from tbrl.prior import Statement
from tbrl.prior.base_measure import BaseMeasure
from tbrl.prior.encoder import TheoryEncoder

_DECISIVE_VERBS = frozenset({"removes", "blocks"})
"""A candidate with one of these can stand for a rule with another effect."""


class Projection(NamedTuple):
    indices: frozenset[int]
    """The candidates that the game has, as indices into the measure's statements."""
    context: tuple[Statement, ...]
    """The game's statements that no candidate resembles. Clauses read them, but they are not predicted."""


def project_theory(theory: Theory, measure: BaseMeasure) -> Projection:
    """Expand the statements of `theory` to leaf kinds, and replace each with the nearest candidates."""
    indices: set[int] = set()
    context: dict[Statement, None] = {}
    for rule in _generate_leaf_rules(theory, measure):
        matches = _find_rule_candidates(rule, measure)
        indices.update(matches)
        if not matches and get_effect_properties(rule, theory.dialect):
            context[rule] = None
    encoder = TheoryEncoder(theory)
    candidates = {
        atom: index
        for index, statement in enumerate(measure.statements)
        if isinstance(statement, Termination)
        for atom in encoder.encode_statement(statement)
    }
    for termination in theory.terminations:
        matches = [
            index
            for atom in encoder.encode_statement(termination)
            if (index := _find_nearest_limit(atom, candidates)) is not None
        ]
        indices.update(matches)
        if not matches:
            context[termination] = None
    return Projection(frozenset(indices), tuple(context))


def _generate_leaf_rules(theory: Theory, measure: BaseMeasure) -> Iterator[Rule]:
    """Yield the rules on each pair of leaves. A rule on an undeclared kind never fires, and is omitted."""
    kinds = get_hierarchy(theory)
    for rule in theory.rules:
        patients, agents = (
            [leaf for leaf in kinds.get_leaves(name) if leaf in measure.kinds]
            for name in (rule.patient, rule.agent)
        )
        if rule.agent in (EDGE, TIME) and rule.agent not in kinds:
            agents = [rule.agent]
        for patient, agent in product(patients, agents):
            yield replace(rule, patient=patient, agent=agent)


def _find_rule_candidates(rule: Rule, measure: BaseMeasure) -> list[int]:
    """Return the candidate equal to `rule`, or else a greedy cover of its effect properties."""
    if (exact_index := measure.find_index(rule)) is not None:
        return [exact_index]
    dialect = measure.theory.dialect
    properties = _get_properties(rule, measure.theory)
    avatars = get_hierarchy(measure.theory).avatars
    made_avatars = properties & {("makes", name) for name in avatars}
    options: dict[int, tuple[set[EffectProperty], tuple[float, ...]]] = {}
    named_kinds = set(_get_named_leaves(rule, measure.theory))
    for index in measure.rule_indices_by_pair.get(frozenset((rule.patient, rule.agent)), ()):
        candidate = measure.statements[index]
        assert isinstance(candidate, Rule)
        if not named_kinds.issuperset(get_named_kinds(candidate, dialect)):
            continue
        covered, is_same_effect = _get_properties(candidate, measure.theory), candidate.effect == rule.effect
        if any(("removes", name) in covered for name in avatars) and not made_avatars <= covered:
            continue  # A change of the avatar's kind must not become its death.
        if covered <= properties and (is_same_effect or any(each[0] in _DECISIVE_VERBS for each in covered)):
            preference = (
                is_same_effect,
                candidate.patient == rule.patient,
                measure.probabilities[index],
                _get_score(candidate, measure.theory) == _get_score(rule, measure.theory),
                not _get_score(candidate, measure.theory),
            )
            options[index] = covered, preference
    matches: list[int] = []
    while options := {index: option for index, option in options.items() if option[0] & properties}:
        matches.append(max(options, key=lambda each: (len(options[each][0] & properties), options[each][1])))
        properties -= options[matches[-1]][0]
    return matches


def _get_named_leaves(rule: Rule, theory: Theory) -> list[str]:
    kinds = get_hierarchy(theory)
    return [leaf for name in get_named_kinds(rule, theory.dialect) for leaf in kinds.get_leaves(name)[:1]]


def _get_properties(rule: Rule, theory: Theory) -> set[EffectProperty]:
    """Return the effect properties of `rule` without their numbers. A parent kind becomes its first leaf."""
    kinds = get_hierarchy(theory)
    return {
        (verb,) if verb == "pays" else (verb, *((*kinds.get_leaves(name), name)[0] for name in arguments))
        for verb, *arguments in get_effect_properties(rule, theory.dialect)
        if verb != "measures"
    }


def _get_score(rule: Rule, theory: Theory) -> int:
    """Return the sign of the points that `rule` adds."""
    settings: Params = resolve_settings(rule, theory.dialect)
    values = [each[1] for each in get_effect_properties(rule, theory.dialect) if each[0] == "pays"]
    total = sum(float(str(value)) for value in (settings.get("scoreChange", 0), *values))
    return (total > 0) - (total < 0)


def _find_nearest_limit(atom: str, candidates: dict[str, int]) -> int | None:
    """Return the candidate whose atom differs from the termination's `atom` only by the nearest limit."""
    key, limit = _split_limit(atom)
    distances = {
        index: abs(candidate_limit - limit)
        for candidate, index in candidates.items()
        for candidate_key, candidate_limit in [_split_limit(candidate)]
        if candidate_key == key
    }
    return min(distances, key=distances.__getitem__, default=None)


def _split_limit(atom: str) -> tuple[tuple[str, str], float]:
    """Split `goal("box",0,win)` or `timeout(200,win)` into the text around its limit, and the limit."""
    head, _, outcome = atom.rpartition(",")
    start = max(head.rfind(","), head.find("(")) + 1
    return (head[:start], outcome), float(head[start:].strip('"'))
