"""An explanation: ordered rules, and the class parameters that those rules read."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from tbrl.inference.learning_table import (
    find_parameter,
    get_default_class,
    get_dependency,
    get_health_change,
)
from tbrl.language import Dialect, Kind, Params, Rule, Value, get_effect_properties, get_vocabulary

UNBOUNDED = 500
"""The capacity of a resource, or the health of a kind, until a limit has been observed."""


class Setting(NamedTuple):
    """A parameter of one kind's class. `sprite_class` is a class that has it, or empty for any."""

    kind: str
    sprite_class: str
    parameter: str
    value: Value


class Explanation(NamedTuple):
    rules: tuple[Rule, ...] = ()
    settings: tuple[Setting, ...] = ()

    def insert_rule(self, index: int, rule: Rule) -> Explanation:
        return self._replace(rules=(*self.rules[:index], rule, *self.rules[index:]))

    def remove_rule(self, rule: Rule) -> Explanation:
        return self._replace(rules=tuple(other for other in self.rules if other != rule))

    def replace_rule(self, rule: Rule, new_rule: Rule) -> Explanation:
        return self._replace(rules=tuple(new_rule if other == rule else other for other in self.rules))

    def set_parameter(self, setting: Setting) -> Explanation:
        others = (other for other in self.settings if other[::2] != setting[::2])
        return self._replace(settings=(*others, setting))


def apply_explanation(kinds: Iterable[Kind], explanation: Explanation, dialect: Dialect) -> tuple[Kind, ...]:
    """Return `kinds` with the settings of `explanation`, and with the defaults that its rules need."""
    defaults = [setting for rule in explanation.rules for setting in _list_default_settings(rule, dialect)]
    kinds_by_name = {kind.name: kind for kind in kinds}
    for setting in (*explanation.settings, *defaults):
        if (kind := kinds_by_name.get(setting.kind)) and kind.sprite_class:
            kinds_by_name[kind.name] = _apply_setting(kind, setting, dialect)
    return tuple(kinds_by_name.values())


def is_read_by(setting: Setting, rule: Rule, dialect: Dialect) -> bool:
    """Return whether the effect of `rule` depends on `setting`."""
    dependency = get_dependency(rule.effect)
    if dependency and setting[::2] == (getattr(rule, dependency.role), dependency.parameter):
        return True
    return any(default[::2] == setting[::2] for default in _list_default_settings(rule, dialect))


@lru_cache(maxsize=4096)
def _list_default_settings(rule: Rule, dialect: Dialect) -> tuple[Setting, ...]:
    """Return an unbounded capacity for each resource of `rule`, and unbounded health for one it damages."""
    settings = []
    if entry := get_vocabulary(dialect).classes.get(get_default_class("resource")):
        settings += [
            Setting(arguments[1], entry.name, str(find_parameter(entry, "capacity")), UNBOUNDED)
            for verb, *arguments in get_effect_properties(rule, dialect)
            if verb in ("gives", "needs")
        ]
    if get_health_change(rule.effect) and (dependency := get_dependency(rule.effect)):
        settings.append(Setting(rule.patient, "", dependency.parameter, UNBOUNDED))
    return tuple(settings)


@lru_cache(maxsize=4096)
def _apply_setting(kind: Kind, setting: Setting, dialect: Dialect) -> Kind:
    """Add `setting`, unless `kind` already has a value for it, or a class that excludes it."""
    is_default = kind.sprite_class == get_default_class("static")
    sprite_class = (setting.sprite_class if is_default else "") or str(kind.sprite_class)
    if setting.sprite_class not in ("", sprite_class) or setting.parameter in kind.params:
        return kind
    if setting.parameter not in get_vocabulary(dialect).classes[sprite_class].parameters:
        return kind
    params = Params({**kind.params, setting.parameter: setting.value})
    return replace(kind, sprite_class=sprite_class, params=params)
