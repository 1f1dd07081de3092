"""The outcome of any set of rules on a collision, determined by one step of the engine.

The mover becomes a walking avatar, and all other sprites inert. Kinds are renamed by role, so that one probe
serves every collision with the same rules.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from tbrl.engine import Predicate, Rules
from tbrl.language import (
    Dialect,
    Hierarchy,
    Kind,
    Level,
    Params,
    Placement,
    ResolvedKind,
    Rule,
    Theory,
    get_named_kinds,
    get_vocabulary,
    rename_kinds,
)
from tbrl.language.renaming import rename_params
from tbrl.planning.model.board import SpriteGroup
from tbrl.planning.model.kinds import get_inert_class, get_named_targets, get_walking_class

_MOVER = "kind0"
_get_avatar_health = Predicate("routes", "get_avatar_health", "agent/routes.pl", brief=True)


class ProbeOutcome(NamedTuple):
    """What changes when a mover enters a cell."""

    count_changes: tuple[tuple[str, int], ...] = ()
    resource_changes: tuple[tuple[str, int], ...] = ()
    """Those of the mover's inventory."""
    health_change: int = 0
    points: float = 0
    is_blocked: bool = False
    moves_target: bool = False
    destination: str | None = None
    """The kind to whose cell the mover is teleported."""

    def removes_kind(self, kind: str) -> bool:
        return dict(self.count_changes).get(kind, 0) < 0

    @property
    def has_effect(self) -> bool:
        """Whether anything happens other than that the mover enters the cell or is blocked."""
        return self._replace(is_blocked=False) != ProbeOutcome()


def probe_collision(
    dialect: Dialect,
    kinds: Hierarchy,
    rules: Sequence[Rule],
    mover: SpriteGroup,
    targets: Sequence[SpriteGroup],
) -> ProbeOutcome:
    """Return the outcome of `rules`, which name leaf kinds, when `mover` enters a cell with `targets`."""
    named_kinds = [name for rule in rules for name in get_named_kinds(rule, dialect)]
    exits = [name for target in targets if rules for name in _get_exit_kinds(kinds[target.kind])]
    names = [mover.kind, *(target.kind for target in targets)]
    names += [name for name in dict.fromkeys(named_kinds + exits) if name not in names]
    # If the mover collides with its own kind, that kind has two roles, and parameters name the later one.
    roles = {name: f"kind{index}" for index, name in enumerate(names)}

    def place_group(group: SpriteGroup, role: str, x: int) -> Placement:
        inventory = sorted((roles[name], count) for name, count in group.inventory if name in roles)
        return Placement(role, x, 0, tuple(inventory))

    renamed_rules = []
    for rule in rules:
        renamed = rename_kinds(rule, Theory(dialect), roles.__getitem__)
        for patient in (f"kind{index}" for index, name in enumerate(names) if name == rule.patient):
            agents = (f"kind{index}" for index, name in enumerate(names) if name == rule.agent)
            renamed_rules += [Rule(patient, agent, rule.effect, renamed.params) for agent in agents]
    outcome = _simulate_collision(
        Theory(
            dialect,
            tuple(_declare_kind(dialect, kinds.get(name), index, roles) for index, name in enumerate(names)),
            tuple(renamed_rules),
        ),
        (
            place_group(mover, _MOVER, 0),
            *(place_group(target, f"kind{index}", 1) for index, target in enumerate(targets, 1)),
        ),
    )
    names_by_role = {f"kind{index}": name for index, name in enumerate(names)}
    count_changes: dict[str, int] = {}
    for role, change in outcome.count_changes:
        count_changes[names_by_role[role]] = count_changes.get(names_by_role[role], 0) + change
    return outcome._replace(
        count_changes=tuple(sorted(count_changes.items())),
        resource_changes=tuple(sorted((names_by_role[role], n) for role, n in outcome.resource_changes)),
        destination=outcome.destination and names_by_role[outcome.destination],
    )


def _get_exit_kinds(kind: ResolvedKind) -> tuple[str, ...]:
    return get_named_targets(kind) if ("static",) in kind.properties else ()


def _declare_kind(dialect: Dialect, kind: ResolvedKind | None, index: int, roles: Mapping[str, str]) -> Kind:
    """Keep the mover's health, and the class of a resource or of a kind with an exit."""
    classes = get_vocabulary(dialect).classes
    if index == 0:
        walking_class = get_walking_class(dialect)
        parameters = classes[walking_class].parameters
        integer_settings = {
            key: value
            for key, value in (kind.settings.items() if kind and kind.is_avatar else ())
            if key in parameters and parameters[key].type == "integer"
        }
        return Kind(_MOVER, walking_class, Params(integer_settings))
    if kind and kind.sprite_class:
        exits = _get_exit_kinds(kind)
        if ("resource",) in kind.properties or (exits and roles.keys() >= set(exits)):
            settings = {key: value for key, value in kind.settings.items() if not isinstance(value, bool)}
            params = rename_params(settings, classes[kind.sprite_class].parameters, roles.__getitem__)
            return Kind(f"kind{index}", kind.sprite_class, params)
    return Kind(f"kind{index}", get_inert_class(dialect))


@lru_cache(maxsize=4096)
def _simulate_collision(theory: Theory, placements: tuple[Placement, ...]) -> ProbeOutcome:
    """One sprite of every other kind stands in the bottom row, to reveal the effects on whole kinds."""
    bystanders = [Placement(kind.name, x, 3) for x, kind in enumerate(theory.kinds[len(placements) :])]
    rules = Rules(theory)
    before = rules.start(Level(max(4, len(bystanders)), 4, (*placements, *bystanders)))
    after = rules.step(before, "right")
    sprites = after.sprites()
    mover_positions = sprites.get(_MOVER, [])
    inventory = dict(placements[0].inventory)
    new_inventory = after.resources() if mover_positions else inventory
    return ProbeOutcome(
        count_changes=tuple(
            (kind.name, change) for kind in theory.kinds if (change := len(sprites.get(kind.name, ())) - 1)
        ),
        resource_changes=tuple(
            (name, change)
            for name in {**inventory, **new_inventory}
            if (change := new_inventory.get(name, 0) - inventory.get(name, 0))
        ),
        health_change=_get_avatar_health(after) - _get_avatar_health(before) if mover_positions else 0,
        points=after.score,
        is_blocked=[0, 0] in mover_positions,
        moves_target=any([2, 0] in sprites.get(target.kind, ()) for target in placements[1:]),
        destination=next((kind for kind, x, y, _ in bystanders if [x, y] in mover_positions), None),
    )
