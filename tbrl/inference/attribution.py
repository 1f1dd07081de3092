"""Which of a transition's changes the sprites' own classes caused, rather than a collision."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from tbrl.inference.behaviours import Behaviours
from tbrl.inference.sprite_matching import TOLERANCE
from tbrl.inference.sprite_tracker import SpriteChange, SpriteKey, is_overlapping
from tbrl.inference.transition import ACTION_DIRECTIONS, Transition
from tbrl.language import Dialect, Rule, get_effect_properties

WEAPON_RANGE = 1.1
"""The distance from the avatar, in cells, within which its projectile first appears."""
_COMMON_COUNT = 40
"""A kind with this many sprites is not taken for a new spawner. Among the others, the rarer is preferred."""


class Attribution(NamedTuple):
    moves: list[SpriteChange]
    expiries: list[SpriteChange]
    children: Mapping[SpriteKey, list[SpriteChange]]
    """The sprites that each parent spawned."""
    is_inferred: bool
    """Whether the rules that fired were not observed."""


def attribute_changes(
    transition: Transition, behaviours: Behaviours, fired: tuple[Rule, ...] | None, dialect: Dialect
) -> Attribution:
    """Attribute by the rules that `fired` or, if those were not observed, by which sprites touched."""
    affected = {item[:2] for rule in fired or () for item in get_effect_properties(rule, dialect)}
    attribution = Attribution([], [], defaultdict(list), fired is None)
    avatars = transition.previous_observation.avatar, transition.observation.avatar
    changes = [change for change in transition.changes if change.kind not in avatars]
    for change in (change for change in changes if not change.before):
        parent = _find_parent(
            change, transition, behaviours, may_be_rule=fired is None or ("makes", change.kind) in affected
        )
        if parent:
            attribution.children[parent].append(change)
    has_mass_removal = fired is None and _has_trigger(transition)
    for change in (change for change in changes if change.before):
        speed = behaviours.speeds.get(change.kind)
        if change.after:
            is_caused = (
                ("moves", change.kind) in affected
                if fired is not None
                else transition.is_touched(change, speed)
            )
            if change.is_step and not is_caused:
                attribution.moves.append(change)
        elif change.key in attribution.children or (
            ("removes", change.kind) not in affected
            if fired is not None
            else not _may_have_collided(change, transition, speed, has_mass_removal)
        ):
            attribution.expiries.append(change)
    return attribution


def _may_have_collided(
    change: SpriteChange, transition: Transition, speed: float | None, has_trigger: bool
) -> bool:
    """Return whether a rule may have removed the sprite: at a collision, or from a distance."""
    pose = change.pose
    if transition.is_touched(change, None) or (
        has_trigger and pose.creation_tick < 0 and not pose.spawn_count
    ):
        return True
    if speed is not None:
        return bool(transition.list_obstructed_directions(change.key, pose, speed))
    neighbours = (
        transition.find_departures(pose.x + dx, pose.y + dy) for dx, dy in ACTION_DIRECTIONS.values()
    )
    return pose.creation_tick >= 0 and any(not other.after for others in neighbours for other in others)


def _has_trigger(transition: Transition) -> bool:
    """Return whether some sprite ran into a kind that it has never moved over."""
    return _is_avatar_obstructed(transition) or any(
        change.after and transition.find_obstacles(change.key, *change.after[:2])
        for change in transition.changes
    )


def _find_parent(
    child: SpriteChange, transition: Transition, behaviours: Behaviours, may_be_rule: bool
) -> SpriteKey | None:
    """Return the sprite whose class created `child`, or None if a rule is the likelier cause."""
    avatar = transition.avatar_change
    is_replacement = may_be_rule and any(
        _may_be_replaced(change, child, transition, behaviours) for change in transition.changes
    )
    if avatar and transition.action == "use" and compute_change_distance(avatar, child) <= WEAPON_RANGE:
        known_children = behaviours.children.get(avatar.kind)
        if child.kind in known_children if known_children else not is_replacement:
            return avatar.key
    candidates = sorted(_generate_parent_candidates(child, transition, behaviours))
    if not candidates:
        return None
    is_new_parent, _, parent = candidates[0]
    if not is_new_parent or not may_be_rule:
        return parent
    visitors = [
        key
        for key in transition.find_sprites(*child.pose[:2])
        if key not in (parent, child.key)
        and (key in transition.changes_by_key or (avatar and key == avatar.key))
    ]
    has_collided = bool(visitors) or (avatar and is_overlapping(avatar.pose, child.pose))
    if parent in transition.changes_by_key:
        has_collided = has_collided or any(
            key != child.key for key in transition.find_obstacles(parent, *child.pose[:2])
        )
    is_near_avatar = avatar and compute_change_distance(avatar, child) <= 2 + TOLERANCE
    is_triggered = is_near_avatar and _is_avatar_obstructed(transition)
    return None if is_replacement or has_collided or is_triggered else parent


def _may_be_replaced(
    change: SpriteChange, child: SpriteChange, transition: Transition, behaviours: Behaviours
) -> bool:
    """Return whether `change` is a removal at `child`, or one move away from overlapping it."""
    if change.after or change.kind == child.kind:
        return False
    may_be_pushed = transition.action != "use" and transition.is_touched(change, None)
    may_have_moved = change.kind in behaviours.speeds or may_be_pushed
    return compute_change_distance(change, child) <= (2 - TOLERANCE if may_have_moved else TOLERANCE)


def _is_avatar_obstructed(transition: Transition) -> bool:
    """Return whether the avatar's action led into a kind that it has never moved over."""
    avatar, direction = transition.avatar_change, ACTION_DIRECTIONS.get(transition.action)
    if not avatar or not direction:
        return False
    x, y = avatar.pose.x + direction[0], avatar.pose.y + direction[1]
    return bool(transition.find_obstacles(avatar.key, x, y))


def _generate_parent_candidates(
    child: SpriteChange, transition: Transition, behaviours: Behaviours
) -> Iterator[tuple[bool, float, SpriteKey]]:
    """Yield each neighbour, ranked by whether it is known to spawn the kind, by distance and by rarity."""
    pose = child.pose
    nearby_keys = (
        key
        for dx, dy in ((0, 0), *ACTION_DIRECTIONS.values())
        for key in transition.find_sprites(pose.x + dx, pose.y + dy)
    )
    for key in dict.fromkeys(nearby_keys):
        change, kind = transition.get_change(key), key[0]
        is_known = child.kind in behaviours.children.get(kind, ())
        is_avatar = kind in (transition.previous_observation.avatar, transition.observation.avatar)
        if not change.before or (is_avatar and transition.action != "use" and not is_known):
            continue
        rarity = len(transition.previous_observation.sprites[kind]) / _COMMON_COUNT
        if is_known or (change.after and not is_avatar and kind != child.kind and rarity < 1):
            yield not is_known, round(compute_change_distance(change, child)) + rarity, key


def compute_change_distance(change: SpriteChange, other: SpriteChange) -> float:
    poses = filter(None, (change.before, change.after))
    return min(abs(pose.x - other.pose.x) + abs(pose.y - other.pose.y) for pose in poses)
