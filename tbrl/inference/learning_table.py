"""A typed view of asp/vgdl/learning.lp, so that no Python code names an effect or a class."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from tbrl.language import Dialect, VocabularyEntry, get_dialect_constant
from tbrl.language.fact_reader import read_facts


class Dependency(NamedTuple):
    """A class parameter that an effect reads. `sprite_class` is empty if every class has it."""

    role: str
    sprite_class: str
    parameter: str


@cache
def _load_facts() -> Mapping[str, list[tuple[Any, ...]]]:
    return read_facts([files("tbrl") / "asp" / "vgdl" / "learning.lp"])


@cache
def get_default_class(role: str) -> str:
    """Return the default class for `role`: `static`, `avatar` or `resource`."""
    return str(dict(_load_facts()["default_class"])[role])


def get_parameter_statistics(entry: VocabularyEntry) -> dict[str, str]:
    """Return the statistic from which each estimated parameter of the class `entry` takes its values."""
    verbs = {"any", *(verb for verb, *_ in entry.properties)}
    statistics: dict[str, str] = {}
    for parameter, verb, statistic in _load_facts()["estimated_from"]:
        if parameter in entry.parameters and verb in verbs and statistic not in statistics.values():
            statistics.setdefault(parameter, statistic)
    return statistics


def get_option_statistics() -> dict[str, str]:
    return dict(_load_facts()["option_estimated_from"])


@cache
def get_dependency(effect: str) -> Dependency | None:
    dependencies = (
        Dependency(role, "" if sprite_class == "any" else sprite_class, parameter)
        for name, role, sprite_class, parameter in _load_facts()["depends_on"]
        if name == effect
    )
    return next(dependencies, None)


@cache
def get_health_change(effect: str) -> tuple[str, int] | None:
    """Return the parameter by which `effect` changes its patient's health, and the sign of the change."""
    changes = (
        (parameter, 1 if direction == "up" else -1)
        for name, parameter, direction in _load_facts()["changes_health"]
        if name == effect
    )
    return next(changes, None)


def find_parameter(entry: VocabularyEntry, role: str) -> str | None:
    """Return the name of the parameter of `entry` that has `role`, if any."""
    return next((name for name in get_parameters_with_role(role) if name in entry.parameters), None)


@cache
def get_parameters_with_role(role: str) -> tuple[str, ...]:
    return tuple(name for name, other_role in _load_facts()["parameter_role"] if other_role == role)


def is_elementary(effect: str) -> bool:
    return (effect,) in _load_facts()["elementary"]


def is_symmetric(effect: str) -> bool:
    return (effect,) in _load_facts()["symmetric"]


@cache
def is_order_ignored(dialect: Dialect) -> bool:
    return (get_dialect_constant(dialect),) in _load_facts()["ignores_order"]


@cache
def has_edge_rules(dialect: Dialect) -> bool:
    return (get_dialect_constant(dialect),) not in _load_facts()["fixed_edge"]
