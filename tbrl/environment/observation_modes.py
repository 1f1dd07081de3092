"""Observation modes: which parts of a fired rule or a satisfied termination the agent observes."""

from dataclasses import replace
from functools import lru_cache
from typing import Literal, Protocol

from tbrl.errors import InputError, format_suggestion
from tbrl.language import (
    Dialect,
    Params,
    Rule,
    get_parameters,
    get_vocabulary,
    get_vocabulary_entry,
)

ObservationModeName = Literal["rules", "events", "states"]

PLAIN_KILL = "killSprite"


class ObservationMode(Protocol):
    """A filter from the statements that applied in a step to what the agent observes of them."""

    reveals_rules: bool
    """Whether the agent is told of each rule that fires, and of the sprites' ids and the avatar's class."""
    reveals_terminations: bool

    def observe_rule(self, rule: Rule, dialect: Dialect) -> Rule | None:
        """Return what the agent observes when `rule` fires."""

    def is_rule_revealed(self, rule: Rule, dialect: Dialect) -> bool:
        """Return whether the observation of `rule` identifies it, precondition included."""


class RuleObservationMode:
    """The agent observes each rule when it fires, and each termination when it ends an episode."""

    reveals_rules = reveals_terminations = True

    def observe_rule(self, rule: Rule, dialect: Dialect) -> Rule | None:
        return rule

    def is_rule_revealed(self, rule: Rule, dialect: Dialect) -> bool:
        return True


class EventObservationMode:
    """The agent observes what EMPA does: effects without their preconditions, and no terminations."""

    reveals_rules, reveals_terminations = True, False

    def observe_rule(self, rule: Rule, dialect: Dialect) -> Rule | None:
        return convert_to_event(rule, dialect)

    def is_rule_revealed(self, rule: Rule, dialect: Dialect) -> bool:
        return not is_ambiguous_event(convert_to_event(rule, dialect), dialect)


class StateObservationMode:
    """The agent observes frames, and nothing else."""

    reveals_rules = reveals_terminations = False

    def observe_rule(self, rule: Rule, dialect: Dialect) -> Rule | None:
        return None

    def is_rule_revealed(self, rule: Rule, dialect: Dialect) -> bool:
        return False


OBSERVATION_MODES: frozendict[ObservationModeName, ObservationMode] = frozendict(
    {"rules": RuleObservationMode(), "events": EventObservationMode(), "states": StateObservationMode()}
)


def get_observation_mode(name: ObservationModeName) -> ObservationMode:
    if name not in OBSERVATION_MODES:
        raise InputError(f"unknown observation mode '{name}'{format_suggestion(name, OBSERVATION_MODES)}")
    return OBSERVATION_MODES[name]


@lru_cache(maxsize=4096)
def convert_to_event(rule: Rule, dialect: Dialect) -> Rule:
    """Return the event of `rule`: its effect, without its resource threshold or unknown parameters."""
    entry = get_vocabulary_entry(rule, dialect)
    property_names = {effect_property[0] for effect_property in entry.properties} if entry else set()
    if "needs" not in property_names:
        parameters = get_parameters(rule, dialect)
        return replace(rule, params=Params({k: v for k, v in rule.params.items() if k in parameters}))
    effect = PLAIN_KILL if property_names == {"removes", "needs"} else rule.effect
    parameters = get_vocabulary(dialect).effects[effect].parameters
    return replace(
        rule,
        effect=effect,
        params=Params({k: v for k, v in rule.params.items() if k in parameters and k != "limit"}),
    )


@lru_cache(maxsize=4096)
def list_conditional_effects(event: Rule, dialect: Dialect) -> tuple[tuple[str, str, str], ...]:
    """Return (effect, kind whose inventory it reads, bound) for each conditional effect that has `event`."""
    return tuple(
        (entry.name, event.patient if holder == "patient" else event.agent, bound)
        for entry in get_vocabulary(dialect).effects.values()
        if "limit" in entry.parameters
        and convert_to_event(replace(event, effect=entry.name), dialect) == event
        for _, holder, _, bound in (item for item in entry.properties if item[0] == "needs")
    )


def is_ambiguous_event(event: Rule, dialect: Dialect) -> bool:
    """Return whether rules with different preconditions all have `event`."""
    return bool(list_conditional_effects(event, dialect))
