"""Resolve the effective parameters of a statement: fill in defaults and drop ignored parameters."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from tbrl.language.theory import TIME, Dialect, Params, Rule, Termination, Theory, Value
from tbrl.language.vocabulary import EffectProperty, Parameter, VocabularyEntry, get_vocabulary


def get_vocabulary_entry(statement: Rule | Termination, dialect: Dialect) -> VocabularyEntry | None:
    """Return the entry for a rule's effect or a termination's condition, or None if `dialect` has none."""
    vocabulary = get_vocabulary(dialect)
    return (
        vocabulary.effects.get(statement.effect)
        if isinstance(statement, Rule)
        else vocabulary.terminations.get(statement.condition)
    )


def get_parameters(statement: Rule | Termination, dialect: Dialect) -> Mapping[str, Parameter]:
    """Return the parameters that `statement` accepts. Timer and numbered ones depend on its contents."""
    entry = get_vocabulary_entry(statement, dialect)
    if entry is None:
        return {}
    parameters = entry.parameters
    if entry.numbered:
        numbered_names = [name for name in statement.params if re.fullmatch(rf"{entry.numbered}\d+", name)]
        parameters = {name: Parameter(name, "kind", None, False, name) for name in numbered_names} | dict(
            parameters
        )
    if isinstance(statement, Rule):
        vocabulary = get_vocabulary(dialect)
        for functor, *arguments in entry.properties:
            if functor == "delays" and (
                delayed_effect := vocabulary.effects.get(str(statement.params.get(arguments[0])))
            ):
                parameters = {**delayed_effect.parameters, **parameters}
        if statement.agent == TIME:
            parameters = {**vocabulary.timer_parameters, **parameters}
    return parameters


def resolve_settings(statement: Rule | Termination, dialect: Dialect) -> Params:
    """Return the effective parameters of `statement`.

    A parameter with no default is absent unless it is declared. A value of type `kinds` is always a tuple.
    """
    return fill_defaults(statement.params, get_parameters(statement, dialect))


def normalize_statement[S: Rule | Termination](statement: S, dialect: Dialect) -> S:
    """Return `statement` with its settings as parameters, so that equivalent spellings compare equal."""
    return replace(statement, params=resolve_settings(statement, dialect))


def resolve_options(theory: Theory) -> Params:
    """Return the options of the BasicGame line that affect play, with defaults filled in."""
    return fill_defaults(theory.options, get_vocabulary(theory.dialect).options)


def get_named_kinds(statement: Rule | Termination, dialect: Dialect) -> tuple[str, ...]:
    """Return the kinds in the parameters of `statement`. For a termination, these are the counted kinds."""
    return tuple(
        name
        for key, parameter in get_parameters(statement, dialect).items()
        if parameter.refers_to_kinds and key in statement.params
        for name in as_name_tuple(statement.params[key])
    )


@lru_cache(maxsize=8192)
def get_effect_properties(rule: Rule, dialect: Dialect) -> tuple[EffectProperty, ...]:
    """Return the properties of the rule's effect, with each role replaced by its kind or value."""
    entry, settings = get_vocabulary_entry(rule, dialect), resolve_settings(rule, dialect)
    value_by_role = {
        "patient": rule.patient,
        "agent": rule.agent,
        **{key: str(value) for key, value in settings.items()},
    }
    return tuple(
        (functor, *map(value_by_role.get, arguments, arguments, strict=False))
        for functor, *arguments in (entry.get_properties(settings) if entry else ())
    )


def fill_defaults(params: Mapping[str, Value], parameters: Mapping[str, Parameter]) -> Params:
    values = {}
    for name, parameter in parameters.items():
        value = params.get(name, parameter.default)
        if value is not None:
            values[name] = as_name_tuple(value) if parameter.type == "kinds" else value
    return Params(values)


def as_name_tuple(value: Value) -> tuple[str, ...]:
    return value if isinstance(value, tuple) else (str(value),)
