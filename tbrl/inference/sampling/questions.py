"""Yes-or-no questions about a theory, and the statements of a base measure that answer them."""

from collections.abc import Iterable
from dataclasses import dataclass

from tbrl.errors import InputError, format_suggestion
from tbrl.language import Rule, format_statement, get_hierarchy, get_named_kinds
from tbrl.prior import Statement
from tbrl.prior.base_measure import BaseMeasure
from tbrl.prior.compiler.query_compiler import Query


@dataclass(frozen=True)
class Involves:
    """Asks whether some rule that is neither observed nor given names `kind`, in any argument."""

    kind: str


type Question = Statement | Involves | Query | tuple[Statement, ...]
"""A tuple asks whether the theory has any of its statements."""


def list_asked_statements(questions: Iterable[Question]) -> list[Statement]:
    """Return the statements that `questions` name. An `Involves` or a `Query` names none."""
    return [
        statement
        for question in questions
        if not isinstance(question, Involves | Query)
        for statement in (question if isinstance(question, tuple) else (question,))
    ]


def get_statement_index(statement: Statement, measure: BaseMeasure) -> int:
    if (index := measure.find_index(statement)) is None:
        text = format_statement(statement, measure.theory.dialect)
        raise InputError(f"`{text}` is not in the base measure: list it in `focus`")
    return index


def find_involving_rules(kind: str, measure: BaseMeasure) -> list[int]:
    """Return the indices of the rules that name a kind which shares a leaf with `kind`."""
    hierarchy, dialect = get_hierarchy(measure.theory), measure.theory.dialect
    if kind not in hierarchy:
        raise InputError(f"unknown kind '{kind}'{format_suggestion(kind, hierarchy)}")
    related_kinds = {name for name in hierarchy if set(hierarchy[name].leaves) & set(hierarchy[kind].leaves)}
    rules = {index: rule for index, rule in enumerate(measure.statements) if isinstance(rule, Rule)}
    rule_by_effect = {(rule.effect, rule.params): rule for rule in rules.values()}
    naming_effects = {
        effect
        for effect, rule in rule_by_effect.items()
        if related_kinds.intersection(get_named_kinds(rule, dialect))
    }
    return [
        index
        for index, rule in rules.items()
        if rule.patient in related_kinds
        or rule.agent in related_kinds
        or (rule.effect, rule.params) in naming_effects
    ]
