"""What no frame shows of a sprite, its health and a tool's inventory, estimated from its past collisions."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from tbrl.inference.explanation import UNBOUNDED
from tbrl.inference.learning_table import find_parameter, get_health_change
from tbrl.inference.scene import Actor
from tbrl.language import Dialect, Params, Rule, get_effect_properties, get_vocabulary, resolve_settings
from tbrl.prior import Inventory


class HiddenState(NamedTuple):
    health_change: int = 0
    inventory: Inventory = ()


class Accumulation(NamedTuple):
    """Each collision of `holder` with `other_kind` adds `amount` of `resource`, or else of health."""

    holder: str
    other_kind: str
    resource: str
    amount: int
    capacity: int


def estimate_hidden_state(actor: Actor, accumulations: Sequence[Accumulation]) -> HiddenState:
    if not accumulations or not actor.collision_counts:
        return HiddenState()
    counts, totals = dict(actor.collision_counts), Counter[str]()
    for holder, other_kind, resource, amount, capacity in accumulations:
        if holder == actor.kind:
            totals[resource] = min(capacity, totals[resource] + amount * counts.get(other_kind, 0))
    inventory = tuple(
        sorted((resource, count) for resource, count in totals.items() if resource and count > 0)
    )
    return HiddenState(totals[""], inventory)


def list_accumulations(rules: Iterable[Rule], dialect: Dialect) -> list[Accumulation]:
    return [accumulation for rule in rules if (accumulation := get_accumulation(rule, dialect))]


@lru_cache(maxsize=4096)
def get_accumulation(rule: Rule, dialect: Dialect) -> Accumulation | None:
    entry, settings = get_vocabulary(dialect).effects[rule.effect], resolve_settings(rule, dialect)
    if change := get_health_change(rule.effect):
        return Accumulation(
            rule.patient, rule.agent, "", change[1] * int(str(settings[change[0]])), UNBOUNDED
        )
    for verb, *arguments in get_effect_properties(rule, dialect):
        if verb == "gives":
            holder, resource = arguments
            amount, capacity = (
                int(str(settings.get(find_parameter(entry, role) or "", default)))
                for role, default in (("amount", 1), ("capacity", UNBOUNDED))
            )
            return Accumulation(
                holder, rule.agent if holder == rule.patient else rule.patient, resource, amount, capacity
            )
    return None


def generate_collecting_variants(rule: Rule, dialect: Dialect) -> Iterator[Rule]:
    """Yield `rule`, if it only removes its patient, as a rule by which its agent also collects that."""
    effects = get_vocabulary(dialect).effects
    if effects[rule.effect].properties != (("removes", "patient"),):
        return
    for entry in effects.values():
        if set(entry.properties) == {("removes", "patient"), ("gives", "agent", "patient")}:
            params = {name: 1 for name, parameter in entry.parameters.items() if parameter.required}
            yield replace(rule, effect=entry.name, params=Params({**rule.params, **params}))
