"""The kinds whose distant sprites a short search may omit: see prolog/agent/suspension.pl."""

from collections.abc import Set

from tbrl.environment.observation import Observation
from tbrl.inference.participant_grouper import RuleIndex
from tbrl.planning.beliefs import PosteriorView
from tbrl.planning.model.board import SpriteGroup
from tbrl.planning.model.kinds import get_named_targets


def list_suspendable_kinds(beliefs: PosteriorView, controlled_kinds: Set[str]) -> list[str]:
    """Return the dynamic kinds that no class or rule refers to from a distance."""
    kinds, theory = beliefs.kinds, beliefs.theory
    remote_names = {name for kind in kinds.values() for name in get_named_targets(kind)}
    remote_names.update(RuleIndex(theory.rules, theory.dialect).remote_kinds)
    remote_kinds = {leaf for name in remote_names for leaf in kinds.get_leaves(name)}
    return sorted(beliefs.dynamic_kinds - controlled_kinds - remote_kinds)


def compute_jump_distance(beliefs: PosteriorView, observation: Observation, avatar: SpriteGroup) -> float:
    """Return the distance from `avatar` to the nearest portal, or to the edge if it wraps around."""
    x, y = observation.sprites[avatar.kind][0]
    distances = [
        abs(x - portal_x) + abs(y - portal_y)
        for kind in beliefs.list_portals(avatar)
        for portal_x, portal_y in observation.sprites.get(kind, ())
    ]
    if beliefs.wraps_around(avatar.kind):
        distances += x + 1, y + 1, observation.width - x, observation.height - y
    return min(distances, default=float("inf"))
