"""What a theory's sprite classes say about which kinds move and spawn."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from tbrl.inference.belief_state import can_expire
from tbrl.inference.scene import Assumption
from tbrl.language import ResolvedKind, Theory, get_hierarchy
from tbrl.language.settings import as_name_tuple


class Behaviours(NamedTuple):
    speeds: Mapping[str, float]
    """For the kinds that move by themselves."""
    children: Mapping[str, Collection[str]]
    """For the kinds that spawn."""


def get_behaviours(theory: Theory) -> Behaviours:
    kinds, children = get_hierarchy(theory), dict[str, set[str]]()
    for name, kind in kinds.items():
        for parameter in (arguments[0] for verb, *arguments in kind.properties if verb == "makes"):
            leaves = map(kinds.get_leaves, as_name_tuple(kind.settings.get(parameter, ())))
            children.setdefault(name, set()).update(*leaves)
    return Behaviours({name: speed for name, kind in kinds.items() if (speed := _get_speed(kind))}, children)


def _get_speed(kind: ResolvedKind) -> float:
    """Return the speed at which a sprite of `kind` moves by itself, or 0."""
    if kind.is_avatar:
        return 0
    speed = float(str(kind.settings.get("speed", 0)))
    if ("moves", "itself") in kind.properties:
        return speed or float(("random",) in kind.properties)
    return speed if ("oriented",) in kind.properties else 0


def list_refuted_assumptions(previous_theory: Theory, theory: Theory) -> set[Assumption]:
    """Return the assumptions about classes that held under `previous_theory` and fail under `theory`."""
    previous, current = get_behaviours(previous_theory), get_behaviours(theory)
    assumptions: set[Assumption] = {("static", kind) for kind in current.speeds.keys() - previous.speeds}
    previous_kinds = get_hierarchy(previous_theory)
    for name, kind in get_hierarchy(theory).items():
        previous_kind = previous_kinds.get(name, kind)
        has_new_class = kind.sprite_class != previous_kind.sprite_class
        if not has_new_class and kind.settings == previous_kind.settings:
            continue
        new_children = set(current.children.get(name, ())).difference(previous.children.get(name, ()))
        assumptions.update(("not_spawned", child) for child in new_children)
        if can_expire(kind) and not can_expire(previous_kind):
            assumptions.add(("permanent", name))
        if has_new_class or kind.is_avatar:
            assumptions.add(("update", name))
    return assumptions
