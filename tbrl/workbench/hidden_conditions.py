"""The rules that could have caused an event, which shows an effect without its condition."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from tbrl.engine import Report
from tbrl.environment.observation_modes import convert_to_event, list_conditional_effects
from tbrl.language import Dialect, Params, Rule, get_effect_properties, get_vocabulary_entry, resolve_settings
from tbrl.prior import Inventory


class CollisionSummary(NamedTuple):
    """What the sprites of a patient kind and an agent kind did in one tick."""

    inventories: frozenset[tuple[Inventory, Inventory]]
    """The patient's and the agent's, for each pair of sprites. Empty if the agent is EOS or TIME."""
    changed_resources: frozenset[str]
    """Those that a rule changed in the tick, before or after a condition was tested."""
    events: tuple[Rule, ...]


def summarize_collision(patient: str, agent: str, report: Report, dialect: Dialect) -> CollisionSummary:
    inventories = {
        (collision.inventory, collision.other_inventory)
        for collision in report.contacts
        if (collision.kind, collision.other) == (patient, agent)
    }
    inventories |= {
        (collision.other_inventory, collision.inventory)
        for collision in report.contacts
        if (collision.other, collision.kind) == (patient, agent)
    }
    rules = [firing.instance for firing in dict.fromkeys(report.fired)]
    changed_resources = {
        effect[2] for rule in rules for effect in get_effect_properties(rule, dialect) if effect[0] == "gives"
    }
    events = (
        convert_to_event(rule, dialect) for rule in rules if (rule.patient, rule.agent) == (patient, agent)
    )
    return CollisionSummary(
        frozenset(inventories), frozenset(changed_resources), tuple(dict.fromkeys(events))
    )


def list_consistent_rules(
    event: Rule, collisions: Sequence[CollisionSummary], resources: Sequence[str], dialect: Dialect
) -> list[Rule]:
    """Return the rules that can fire in each of `collisions` that showed `event`, and need not in the rest.

    If every such rule must have fired in one of the rest, it was pre-empted there, and all are returned.
    """
    positive = [collision for collision in collisions if event in collision.events]
    negative = [collision for collision in collisions if event not in collision.events]
    rules = [
        rule
        for rule in dict.fromkeys(_list_rules(event, positive, resources, dialect))
        if all(can_fire(rule, collision, dialect) for collision in positive)
    ]
    consistent = [
        rule
        for rule in rules
        if all(False in _evaluate_condition(rule, collision, dialect) for collision in negative)
    ]
    return consistent or rules


def can_fire(rule: Rule, collision: CollisionSummary, dialect: Dialect) -> bool:
    return True in _evaluate_condition(rule, collision, dialect)


def _evaluate_condition(rule: Rule, collision: CollisionSummary, dialect: Dialect) -> set[bool]:
    """Return the truth values that the resource condition of `rule` may have had."""
    entry, settings = get_vocabulary_entry(rule, dialect), resolve_settings(rule, dialect)
    conditions = [effect[1:] for effect in (entry.properties if entry else ()) if effect[0] == "needs"]
    if not conditions or (entry and any(effect[0] == "else_blocks" for effect in entry.properties)):
        return {True}
    ((holder, parameter, bound),) = conditions
    resource, limit = str(settings[parameter]), int(str(settings["limit"]))
    if resource in collision.changed_resources or not collision.inventories:
        return {True, False}
    amounts = (dict(pair[holder == "agent"]).get(resource, 0) for pair in collision.inventories)
    return {amount >= limit if bound == "at_least" else amount <= limit for amount in amounts}


def _list_rules(
    event: Rule, collisions: Sequence[CollisionSummary], resources: Sequence[str], dialect: Dialect
) -> Iterator[Rule]:
    """Yield rules that look like `event`, with the smallest informative limit or an amount that was held."""
    if "resource" not in event.params:
        yield event
    inventories = [
        dict(inventory) for collision in collisions for pair in collision.inventories for inventory in pair
    ]
    changed_resources = {resource for collision in collisions for resource in collision.changed_resources}
    candidate_resources = sorted(
        {*resources, *changed_resources, *(resource for inventory in inventories for resource in inventory)}
    )
    for effect, _, bound in list_conditional_effects(event, dialect):
        for resource in (
            [str(event.params["resource"])] if "resource" in event.params else candidate_resources
        ):
            amounts = {inventory.get(resource, 0) for inventory in inventories}
            limits = (
                {1, *(amount for amount in amounts if amount > 0)} if bound == "at_least" else {0, *amounts}
            )
            for limit in sorted(limits):
                yield replace(
                    event, effect=effect, params=Params(event.params, resource=resource, limit=limit)
                )
