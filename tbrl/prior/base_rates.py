"""The base rates of asp/core/base_rates.lp, applied to the statements and classes of one SpriteSet."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from tbrl.language import (
    EDGE,
    Kind,
    Parameter,
    Params,
    Rule,
    Termination,
    Theory,
    Value,
    get_effect_properties,
    get_hierarchy,
    get_named_kinds,
    get_parameters,
    get_vocabulary,
    get_vocabulary_entry,
    resolve_settings,
)
from tbrl.language.fact_reader import read_facts
from tbrl.language.settings import as_name_tuple
from tbrl.prior.effect_forms import is_basic_effect, is_idle_effect, is_resource_effect
from tbrl.prior.evidence_summary import Statement
from tbrl.prior.solver import BASE_RATES

EXPECTED_TERMINATION_COUNT = 1.5
"""The mean number of terminations in a uniform theory. The mean number of rules is the number of kinds."""
TERMINATION_LIMITS = range(6)
"""The limits of a candidate termination: Pouncy & Gershman (2022), Table 4."""
_MAX_PROBABILITY = 0.9


class BaseRates:
    """Gives each statement a factor on its probability under the uniform measure."""

    def __init__(self, theory: Theory) -> None:
        self._dialect, self._kinds = theory.dialect, get_hierarchy(theory)
        self._tables = _load_tables(BASE_RATES.stat().st_mtime_ns)
        self.is_uniform = (theory.dialect,) in self._tables["uniform_dialect"]
        leaves = [self._kinds[name] for name in self._kinds.leaves if not self._kinds[name].implicit]
        self._kind_count = max(1, len(leaves))
        self._resource_count = sum(("resource",) in kind.properties for kind in leaves)
        self._projectiles = {
            name
            for kind in leaves
            for verb, *arguments in (kind.properties if kind.is_avatar else ())
            if verb == "makes"
            for name in as_name_tuple(kind.settings.get(arguments[0], ()))
        }
        effect_count = sum(
            is_basic_effect(entry) and not is_idle_effect(entry, theory.dialect)
            for entry in get_vocabulary(theory.dialect).effects.values()
        )
        self.pair_probability = 1 / (effect_count * self._kind_count)
        """The uniform probability of one effect on one ordered pair of kinds."""
        self._termination_probability = EXPECTED_TERMINATION_COUNT / (
            2 * len(TERMINATION_LIMITS) * self._kind_count
        )

    def list_timeouts(self) -> list[Termination]:
        """Return the candidate terminations that test the tick count."""
        return [
            Termination(entry.name, Params(limit=limit, win=is_win))
            for entry in get_vocabulary(self._dialect).terminations.values()
            if ("times",) in entry.properties
            for (limit,) in self._tables["timeout_limit"]
            for is_win in (True, False)
        ]

    def get_factor(self, statement: Statement, pair_probability: float) -> float:
        """Return the factor for `statement`, given the uniform probability of an effect on a pair."""
        if self.is_uniform:
            return 1.0
        if isinstance(statement, Termination):
            return self._get_termination_factor(statement)
        roles = self._get_role(statement.patient), self._get_role(statement.agent)
        if probability := self._tables["rule_probability"].get((statement.effect, *roles)):
            return probability / pair_probability
        rate = self._get_relative_rate(statement.effect)
        return rate * self._tables["feature_rate"]["further_avatar",] ** self._adds_avatar(statement)

    def compute_probability(self, statement: Statement) -> float:
        """Return the base probability of any statement, without enumerating the candidates."""
        probability = self.get_factor(statement, self.pair_probability)
        if isinstance(statement, Termination):
            return min(probability * self._termination_probability, _MAX_PROBABILITY)
        entry, parameters = (
            get_vocabulary_entry(statement, self._dialect),
            get_parameters(statement, self._dialect),
        )
        is_restricted = not self.is_uniform and entry and is_resource_effect(entry)
        value_count = max(1, self._resource_count) if is_restricted else self._kind_count
        probability /= value_count ** len(get_named_kinds(statement, self._dialect))
        return min(
            probability * self.pair_probability * self._get_option_factor(statement.params, parameters),
            _MAX_PROBABILITY,
        )

    def compute_class_log_rate(self, kind: Kind) -> float:
        """Return the unnormalised log base probability of the class and parameters of `kind`."""
        entry = get_vocabulary(self._dialect).classes[str(kind.sprite_class)]
        rate = self._get_relative_rate(entry.name) * self._get_option_factor(kind.params, entry.parameters)
        for name, value in kind.params.items():
            parameter = entry.parameters.get(name)
            if parameter and parameter.refers_to_kinds and ("moves", "itself") in entry.properties:
                is_target = ("makes", name) not in entry.properties
                if is_target and self._get_role(as_name_tuple(value)[-1]) != "avatar":
                    rate *= self._tables["feature_rate"]["other_target",]
        return math.log(rate)

    def compute_setting_rate(self, parameter: str, value: Value) -> float:
        """Return the factor for a class parameter that a rule reads. A larger count is less probable."""
        rate = self._tables["parameter_rate"].get((parameter,))
        return 1.0 if rate is None else rate / (abs(value) or 1 if isinstance(value, int) else 1)

    def _adds_avatar(self, rule: Rule) -> bool:
        properties = get_effect_properties(rule, self._dialect)
        verbs = {
            verb for verb, *arguments in properties if arguments and self._get_role(arguments[0]) == "avatar"
        }
        return "makes" in verbs and "removes" not in verbs

    def _get_termination_factor(self, termination: Termination) -> float:
        entry, settings = (
            get_vocabulary_entry(termination, self._dialect),
            resolve_settings(termination, self._dialect),
        )
        properties = entry.get_properties(settings) if entry else ()
        kinds, limit = get_named_kinds(termination, self._dialect), settings.get("limit", 0)
        if len(kinds) == 1 and limit == 0 and ("counts", "at_most") in properties:
            key = self._get_role(kinds[0]), "win" if settings["win"] else "loss"
            if probability := self._tables["termination_probability"].get(key):
                return probability / self._termination_probability
        is_usual = (limit,) in self._tables["timeout_limit"] if not kinds else limit in TERMINATION_LIMITS
        feature_counts = {
            "further_kind": max(0, len(kinds) - 1),
            "unusual_limit": not is_usual,
            "rising_count": bool(kinds) and limit != 0 and ("counts", "at_most") not in properties,
        }
        return self._get_relative_rate(termination.condition) * math.prod(
            self._tables["feature_rate"][feature,] ** count for feature, count in feature_counts.items()
        )

    def _get_option_factor(self, params: Params, parameters: Mapping[str, Parameter]) -> float:
        default_rate = self._tables["feature_rate"]["optional_parameter",]
        return math.prod(
            self._tables["parameter_rate"].get((name,), default_rate)
            for name, parameter in parameters.items()
            if name in params and not parameter.required and params[name] != parameter.default
        )

    def _get_relative_rate(self, name: str) -> float:
        rates = self._tables["relative_rate"]
        return rates.get((name,), rates["other",])

    def _get_role(self, name: str) -> str:
        if name not in self._kinds:
            return "edge" if name == EDGE else ""
        kind = self._kinds[self._kinds[name].leaves[0]]
        if kind.is_avatar:
            return "avatar"
        if kind.name in self._projectiles:
            return "projectile"
        return "mover" if ("moves", "itself") in kind.properties else "static"


@lru_cache(maxsize=1)
def _load_tables(modification_time: int) -> Mapping[str, Mapping[tuple[Any, ...], float]]:
    """Return each predicate's rows. A final percentage becomes the row's value, as a fraction."""
    facts = read_facts([BASE_RATES])
    tables = {name: dict.fromkeys(facts[name], 1.0) for name in ("uniform_dialect", "timeout_limit")}
    for name in (
        "rule_probability",
        "termination_probability",
        "relative_rate",
        "feature_rate",
        "parameter_rate",
    ):
        tables[name] = {row[:-1]: row[-1] / 100 for row in facts[name]}
    return tables
