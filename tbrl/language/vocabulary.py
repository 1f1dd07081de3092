"""A typed view of asp/vgdl, the single table of effects, classes and terminations.

>>> entry = get_vocabulary("gvgai").effects["transformTo"]
>>> entry.parameters["stype"].required, entry.properties
(True, (('removes', 'patient'), ('makes', 'stype')))
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from tbrl.language.fact_reader import read_facts
from tbrl.language.theory import DIALECTS, Dialect, Value, get_dialect_constant

ParameterType = Literal["kind", "kinds", "effect", "boolean", "direction", "integer", "count", "number"]
type EffectProperty = tuple[str, ...]
"""Argument 2 of a `does` fact: `removes(patient)` is `("removes", "patient")`, `avatar` is `("avatar",)`."""


@dataclass(frozen=True)
class Parameter:
    """A parameter's declaration. `default` is None if it is required, or optional with no default."""

    name: str
    type: ParameterType
    default: Value | None
    required: bool
    spelling: str

    @property
    def refers_to_kinds(self) -> bool:
        return self.type in ("kind", "kinds")


@dataclass(frozen=True)
class VocabularyEntry:
    """An effect, class or termination in one dialect, including the common parameters of its category."""

    name: str
    dialects: tuple[Dialect, ...]
    parameters: Mapping[str, Parameter]
    properties: tuple[EffectProperty, ...]
    conditional_properties: tuple[tuple[str, EffectProperty], ...]
    family: str | None
    numbered: str | None

    def get_properties(self, settings: Mapping[str, Value]) -> tuple[EffectProperty, ...]:
        """Return `properties`, and each conditional property whose flag is true or a kind in `settings`."""
        return self.properties + tuple(
            effect_property for flag, effect_property in self.conditional_properties if settings.get(flag)
        )


@dataclass(frozen=True)
class Vocabulary:
    """The effects, classes, terminations and options of one dialect."""

    effects: Mapping[str, VocabularyEntry]
    classes: Mapping[str, VocabularyEntry]
    terminations: Mapping[str, VocabularyEntry]
    timer_parameters: Mapping[str, Parameter]
    options: Mapping[str, Parameter]
    display_options: frozenset[str]
    display_parameters: frozenset[str]
    zero_is_default: frozenset[str]
    implicit_classes: Mapping[str, str]
    implicit_mapping: Mapping[str, str]
    inert_parameters: frozenset[str]
    refused_parameters: frozenset[str]
    effect_aliases: Mapping[str, str]
    reserved_words: frozenset[str]
    tab_width: int
    syntax: frozenset[str]
    """The features of asp/vgdl/dialects.lp that the dialect has."""


@cache
def get_vocabulary(dialect: Dialect) -> Vocabulary:
    constant = get_dialect_constant(dialect)

    def select_names(predicate: str) -> frozenset[str]:
        return frozenset(name for (name,) in _select_rows(predicate, constant))

    return Vocabulary(
        effects=_build_entries("effect", "every_rule_takes", constant),
        classes=_build_entries("sprite_class", "every_kind_takes", constant),
        terminations=_build_entries("termination", "every_goal_takes", constant),
        timer_parameters=_build_parameters(_select_rows("timed_rule_takes", constant), {}),
        options=_build_parameters(_select_rows("game_takes", constant), {}),
        display_options=select_names("display_option"),
        display_parameters=frozenset(name for (name,) in _load_facts()["drawing"]),
        zero_is_default=select_names("zero_is_default"),
        implicit_classes=dict(_select_rows("implicit", constant)),
        implicit_mapping=dict(_select_rows("implicit_character", constant)),
        inert_parameters=select_names("inert"),
        refused_parameters=select_names("refuses"),
        effect_aliases=dict(_select_rows("alias", constant)),
        reserved_words=select_names("reserved"),
        tab_width=_select_rows("tab_width", constant)[0][0],
        syntax=select_names("syntax"),
    )


def is_continuous_name(name: str) -> bool:
    """Return whether `name` is a class or an effect of continuous physics."""
    return name in _index_by_first_argument("continuous")


@cache
def get_canonical_names(effect: str) -> Mapping[str, str]:
    """Return the canonical name for each dialect's spelling of the parameters of `effect`."""
    return {spelling: name for _, name, spelling in _select_rows("spelt", effect)}


@cache
def get_kind_parameters() -> frozenset[str]:
    """Return the parameters whose values are kind names, which stay strings even if they are numeric."""
    rows = _load_facts()["takes"] + _load_facts()["game_takes"]
    names = {name for *_, name, type_, _ in rows if type_ in ("kind", "kinds")}
    return frozenset(names | {spelling for *_, name, spelling in _load_facts()["spelt"] if name in names})


@cache
def _load_facts() -> Mapping[str, list[tuple[Any, ...]]]:
    directory = files("tbrl") / "asp" / "vgdl"
    return read_facts(sorted((path for path in directory.iterdir() if path.name.endswith(".lp")), key=str))


@cache
def _index_by_first_argument(predicate: str) -> Mapping[str, list[tuple[Any, ...]]]:
    rows = defaultdict(list)
    for first, *rest in _load_facts()[predicate]:
        rows[first].append(tuple(rest))
    return dict(rows)


def _select_rows(predicate: str, *prefix: str) -> list[tuple[Any, ...]]:
    """Return the remaining arguments of each fact of `predicate` whose arguments start with `prefix`."""
    first, remaining_prefix = prefix[0], prefix[1:]
    return [
        row[len(remaining_prefix) :]
        for row in _index_by_first_argument(predicate).get(first, ())
        if row[: len(remaining_prefix)] == remaining_prefix
    ]


def _build_entries(category: str, common_predicate: str, dialect: str) -> dict[str, VocabularyEntry]:
    return {
        name: _build_entry(name, category, common_predicate, dialect)
        for name, entry_dialect in _load_facts()[category]
        if entry_dialect == dialect
    }


def _build_entry(name: str, category: str, common_predicate: str, dialect: str) -> VocabularyEntry:
    """`dialect` is the ASP constant."""
    own_parameters = _build_parameters(
        _select_rows("takes", name, dialect), dict(_select_rows("spelt", name, dialect))
    )
    common_parameters = _build_parameters(_select_rows(common_predicate, dialect), {})
    property_rows = _select_rows("does", name) + _select_rows("does_in", name, dialect)
    excluded_rows = _select_rows("does_not_in", name, dialect)
    return VocabularyEntry(
        name=name,
        dialects=tuple(
            other for other in DIALECTS if _select_rows(category, name, get_dialect_constant(other))
        ),
        parameters=own_parameters
        | {key: parameter for key, parameter in common_parameters.items() if key not in own_parameters},
        properties=tuple(_parse_property(term) for (term,) in property_rows if (term,) not in excluded_rows),
        conditional_properties=tuple(
            (flag, _parse_property(term)) for flag, term in _select_rows("does_if", name)
        ),
        family=next((family for (family,) in _select_rows("family", name)), None),
        numbered=next((stem for (stem,) in _select_rows("numbered", name, dialect)), None),
    )


def _build_parameters(rows: Iterable[tuple[Any, ...]], spellings: Mapping[str, str]) -> dict[str, Parameter]:
    constants = {"true": True, "false": False, "required": None, "optional": None}
    return {
        name: Parameter(
            name, type_, constants.get(default, default), default == "required", spellings.get(name, name)
        )
        for name, type_, default in rows
    }


def _parse_property(term: str | EffectProperty) -> EffectProperty:
    return (term,) if isinstance(term, str) else term
