"""The variants of a rule that differ from it only in a resource condition."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from functools import cache

from tbrl.language import Dialect, Params, Rule, VocabularyEntry, get_vocabulary
from tbrl.prior.effect_forms import get_threshold_parameter

MAX_THRESHOLDS = 8
"""How many thresholds are candidates for one resource. The amounts that were held come first."""


def list_thresholds(amounts: Collection[int], bound: str) -> list[int]:
    """Return thresholds for `bound` that can separate `amounts`, the smallest informative one first.

    A rule may change the amount before another tests it, so a threshold can lie just outside their range.
    """
    smallest = 1 if bound == "at_least" else 0
    between = range(min(0, *amounts) - 1, max(0, *amounts) + 2)
    held = (
        sorted(amounts, key=abs)
        if bound == "at_least"
        else sorted((amount - 1 for amount in amounts), key=abs)
    )
    thresholds = dict.fromkeys((smallest, *held[:4], *held[-2:], *between))
    return [threshold for threshold in thresholds if threshold > 0 or bound != "at_least"][:MAX_THRESHOLDS]


def generate_conditional_variants(
    rule: Rule, amounts: Mapping[str, Collection[int]], dialect: Dialect
) -> Iterator[Rule]:
    """Yield `rule` with no condition, and with each condition on a resource of `amounts`."""
    entry = get_vocabulary(dialect).effects[rule.effect]
    own_parameters = _get_condition_parameters(entry)
    for variant in _list_similar_effects(rule.effect, dialect):
        params = {
            name: value
            for name, value in rule.params.items()
            if name not in own_parameters and (name in variant.parameters or name not in entry.parameters)
        }
        condition = next((arguments for verb, *arguments in variant.properties if verb == "needs"), None)
        if condition is None:
            yield replace(rule, effect=variant.name, params=Params(params))
            continue
        for resource, held_amounts in amounts.items():
            for threshold in list_thresholds(held_amounts, condition[2]):
                condition_params = {condition[1]: resource, get_threshold_parameter(variant): threshold}
                yield replace(rule, effect=variant.name, params=Params({**params, **condition_params}))


def _get_condition_parameters(entry: VocabularyEntry) -> set[str]:
    return {
        name
        for verb, *arguments in entry.properties
        if verb == "needs"
        for name in (arguments[1], get_threshold_parameter(entry))
    }


@cache
def _list_similar_effects(effect: str, dialect: Dialect) -> list[VocabularyEntry]:
    """Return the effects whose properties are those of `effect`, apart from a condition."""

    def get_consequences(entry: VocabularyEntry) -> set[tuple[str, ...]]:
        return {item for item in entry.properties if item[0] not in ("needs", "measures")}

    effects = get_vocabulary(dialect).effects
    consequences = get_consequences(effects[effect])
    return [
        entry
        for entry in effects.values()
        if consequences
        and get_consequences(entry) == consequences
        and all(
            name in effects[effect].parameters.keys() - _get_condition_parameters(effects[effect])
            or name in _get_condition_parameters(entry)
            for name, parameter in entry.parameters.items()
            if parameter.required
        )
    ]
