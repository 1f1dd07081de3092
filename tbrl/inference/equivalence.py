"""Equivalent rules: those that no frame can distinguish, such as `a b > killBoth` and `b a > killBoth`."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from tbrl.inference.learning_table import find_parameter, get_dependency, is_elementary, is_symmetric
from tbrl.language import (
    Rule,
    Theory,
    get_effect_properties,
    get_hierarchy,
    get_parameters,
    get_vocabulary,
    resolve_settings,
)
from tbrl.prior import Statement
from tbrl.prior.base_rates import BaseRates


def group_equivalents(statements: Iterable[Statement], theory: Theory) -> list[list[Statement]]:
    """Partition `statements`, about the kinds of `theory`. The groups and their members keep their order."""
    groups: dict[Hashable, list[Statement]] = defaultdict(list)
    for statement in dict.fromkeys(statements):
        groups[_get_behaviour(statement, theory) if isinstance(statement, Rule) else statement].append(
            statement
        )
    return list(groups.values())


def find_aliases(disjunctions: Iterable[Sequence[Statement]], theory: Theory) -> dict[Statement, Statement]:
    """Map each rule to the equivalent one in its disjunction that has a more common effect, if any."""
    aliases: dict[Statement, Statement] = {}
    for statements in disjunctions:
        for group in group_equivalents(statements, theory):
            rules = [statement for statement in group if isinstance(statement, Rule)]
            if len({rule.effect for rule in rules}) > 1:
                canonical = max(sorted(rules, key=repr), key=BaseRates(theory).compute_probability)
                aliases |= {rule: canonical for rule in rules if rule.effect != canonical.effect}
    return aliases


def _get_behaviour(rule: Rule, theory: Theory) -> Hashable:
    """Return a key that is equal only for equivalent rules."""
    dialect, kinds = theory.dialect, get_hierarchy(theory)
    if rule.patient == rule.agent or rule.agent not in kinds:
        return rule
    pair, settings = frozenset((rule.patient, rule.agent)), dict(resolve_settings(rule, dialect))
    if is_symmetric(rule.effect):
        return pair, rule.effect, frozenset(settings.items())
    if not is_elementary(rule.effect):
        return rule
    amount = settings.pop(find_parameter(get_vocabulary(dialect).effects[rule.effect], "amount") or "", None)
    if amount is None and (dependency := get_dependency(rule.effect)):
        amount = kinds[rule.patient].settings.get(dependency.parameter, 1)
    parameters = get_parameters(rule, dialect)
    # The properties already have what the kinds and flags among the parameters do.
    numbers = (item for item in settings.items() if parameters[item[0]].type not in ("kind", "boolean"))
    return pair, frozenset(get_effect_properties(rule, dialect)), amount, frozenset(numbers)
