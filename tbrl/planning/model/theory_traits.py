"""The properties of a theory that decide which searches apply to it, read from the vocabulary."""

from collections.abc import Collection, Iterable
from functools import cached_property
from itertools import product

from tbrl.inference.belief_state import get_dynamic_kinds
from tbrl.language import (
    EDGE,
    TIME,
    Rule,
    Theory,
    get_effect_properties,
    get_hierarchy,
    get_parameters,
    get_vocabulary_entry,
)
from tbrl.planning.model.kinds import can_walk, get_created_kinds


class TheoryTraits:
    def __init__(self, theory: Theory) -> None:
        self._theory, self._kinds = theory, get_hierarchy(theory)
        self._avatars = [self._kinds[name] for name in self._kinds if self._kinds[name].is_avatar]
        self._properties = {rule: get_effect_properties(rule, theory.dialect) for rule in theory.rules}
        self.avatar_kinds = frozenset(avatar.name for avatar in self._avatars)

    @cached_property
    def dynamic_kinds(self) -> frozenset[str]:
        """The kinds that change without input, and the avatars that do not walk one cell per move."""
        return get_dynamic_kinds(self._theory) | {
            avatar.name
            for avatar in self._avatars
            if not can_walk(avatar) or avatar.settings.get("speed", 1) != 1
        }

    @cached_property
    def slow_avatar_kinds(self) -> frozenset[str]:
        """The avatars that spend actions on turns or on a cooldown."""
        return frozenset(
            avatar.name
            for avatar in self._avatars
            if avatar.settings.get("rotateInPlace") or avatar.settings.get("cooldown", 1) != 1
        )

    @cached_property
    def movable_kinds(self) -> frozenset[str]:
        """The kinds that a collision can displace."""
        return frozenset(
            kind
            for rule in self._properties
            if self._displaces_sprite(rule)
            for kind in self._get_members(rule.patient)
        )

    @cached_property
    def wrapping_kinds(self) -> frozenset[str]:
        """The kinds that the edge of the level displaces."""
        rules = (rule for rule in self._properties if rule.agent == EDGE and self._displaces_sprite(rule))
        return frozenset(kind for rule in rules for kind in self._get_members(rule.patient))

    @cached_property
    def interacting_pairs(self) -> frozenset[frozenset[str]]:
        """The pairs of kinds that have a rule."""
        return self._list_pairs(self._properties)

    @cached_property
    def contextual_pairs(self) -> frozenset[frozenset[str]]:
        """The pairs of kinds with a rule that reads or writes more than the contents of nearby cells."""
        return self._list_pairs(
            rule
            for rule, properties in self._properties.items()
            if self._has_hidden_effect(rule)
            or self._has_hidden_condition(rule)
            or any(
                name == "removes" and kind not in (rule.patient, rule.agent) for name, kind, *_ in properties
            )
        )

    @cached_property
    def has_only_moves(self) -> bool:
        """Whether the avatar's moves cause every change, and the cells' contents are the whole state."""
        return (
            not self.dynamic_kinds
            and not self.wrapping_kinds
            and self.movable_kinds.isdisjoint(self.avatar_kinds)
            and not any(("action", "use") in avatar.properties for avatar in self._avatars)
            and not any(rule.agent == TIME or self._has_hidden_effect(rule) for rule in self._properties)
        )

    @cached_property
    def has_pairwise_effects(self) -> bool:
        """Whether each effect needs a walk or a push into one sprite, as the delete relaxation assumes."""
        movers = self.movable_kinds | self.avatar_kinds
        return (
            self.has_only_moves
            and not any(map(self._has_hidden_condition, self._properties))
            and all(
                all(name == "blocks" for name, *_ in properties)
                or (
                    rule.agent != EDGE
                    and any(
                        movers.issuperset(self._kinds.get_leaves(side)) for side in (rule.patient, rule.agent)
                    )
                    and self._creates_only_replacements(rule)
                )
                for rule, properties in self._properties.items()
            )
        )

    def is_deterministic(self, present_kinds: Collection[str]) -> bool:
        """Return whether none of `present_kinds`, and no kind that they spawn in turn, is stochastic."""
        names = list(present_kinds)
        for name in names:
            kind = self._kinds[name]
            if ("random",) in kind.properties or any(
                value != 1 for key, value in kind.settings.items() if key.endswith("prob")
            ):
                return False
            names += [created for created in get_created_kinds(kind) if created not in names]
        return True

    def _get_members(self, name: str) -> tuple[str, ...]:
        return self._kinds[name].members if name in self._kinds else ()

    def _displaces_sprite(self, rule: Rule) -> bool:
        return ("moves", rule.patient) in self._properties[rule]

    def _creates_only_replacements(self, rule: Rule) -> bool:
        names = {name for name, *_ in self._properties[rule]}
        return "makes" not in names or ("removes", rule.patient) in self._properties[rule]

    def _list_pairs(self, rules: Iterable[Rule]) -> frozenset[frozenset[str]]:
        return frozenset(
            frozenset(pair)
            for rule in rules
            for pair in product(self._get_members(rule.patient), self._get_members(rule.agent))
        )

    def _has_hidden_effect(self, rule: Rule) -> bool:
        """Return whether `rule` changes what a cell's content does not show, or makes a random choice."""
        return any(name in ("alters", "delays", "picks") for name, *_ in self._properties[rule])

    def _has_hidden_condition(self, rule: Rule) -> bool:
        """Return whether `rule` names a kind that no property explains, or makes one that may be unique."""
        dialect, properties = self._theory.dialect, self._properties[rule]
        entry = get_vocabulary_entry(rule, dialect)
        roles = {role for effect_property in (entry.properties if entry else ()) for role in effect_property}
        made_kinds = {
            kind for name, *kinds in properties if name == "makes" for kind in kinds if kind in self._kinds
        }
        return (
            any(
                parameter.refers_to_kinds and name in rule.params and name not in roles
                for name, parameter in get_parameters(rule, dialect).items()
            )
            or len(made_kinds) > 1
            or any(self._kinds[kind].singletons for kind in made_kinds)
        )
