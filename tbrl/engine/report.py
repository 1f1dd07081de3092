"""The events of one tick."""

from dataclasses import replace
from typing import Any, NamedTuple

from tbrl.language import Rule, Termination, Theory

type Inventory = tuple[tuple[str, int], ...]
"""A sprite's non-zero resource counts, sorted by name."""


class RuleFiring(NamedTuple):
    """A rule that fired, and its two sprites' kinds. For an edge or timer rule, `agent` is EOS or TIME."""

    rule: Rule
    patient: str
    agent: str

    @property
    def instance(self) -> Rule:
        """The rule, specialised to these two kinds."""
        return replace(self.rule, patient=self.patient, agent=self.agent)


class Collision(NamedTuple):
    """A sprite of `kind` moved onto one of kind `other`. The inventories are those at the collision."""

    kind: str
    inventory: Inventory
    other: str
    other_inventory: Inventory
    blocked: bool


class Report(NamedTuple):
    """Rule firings and collisions in chronological order, and the terminations that ended the game."""

    fired: tuple[RuleFiring, ...]
    contacts: tuple[Collision, ...]
    goals: tuple[Termination, ...]


def parse_report(reply: Any, theory: Theory) -> Report:
    firings, collisions, termination_indices = reply
    return Report(
        tuple(RuleFiring(theory.rules[index], patient, agent) for index, patient, agent in firings),
        tuple(
            Collision(
                kind, parse_inventory(inventory), other, parse_inventory(other_inventory), blocked == "true"
            )
            for kind, inventory, other, other_inventory, blocked in collisions
        ),
        tuple(theory.terminations[index] for index in termination_indices),
    )


def parse_inventory(pairs: list[list[Any]]) -> Inventory:
    return tuple((name, count) for name, count in pairs)
