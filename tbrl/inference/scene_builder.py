"""Build the scenes of a transition: one for each group of sprites that is worth replaying."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

from tbrl.inference.actors import ClassBeliefs, Participant, ParticipantFinder
from tbrl.inference.evidence import Evidence
from tbrl.inference.participant_grouper import Group, ParticipantGrouper, RuleIndex
from tbrl.inference.scene import Actor, Assumption, Scene, Sprite, is_move
from tbrl.inference.sprite_tracker import (
    SpriteChange,
    SpriteKey,
    get_direction,
    is_overlapping,
)
from tbrl.inference.transition import ACTION_DIRECTIONS, Transition

MAX_PATH_COMBINATIONS = 32
MAX_SCENE_SIZE = 40
"""A scene with more choices of paths, or more sprites, is not worth replaying."""
_MAX_CLEAR_MOVERS = 2


class SceneBuilder:
    def __init__(
        self,
        transition: Transition,
        finder: ParticipantFinder,
        beliefs: ClassBeliefs,
        rule_index: RuleIndex,
        evidence: Evidence,
    ) -> None:
        self._transition, self._finder, self._beliefs = transition, finder, beliefs
        self._rule_index, self._evidence, self._tracker = rule_index, evidence, transition.tracker
        self._avatar_key = transition.avatar_change and transition.avatar_change.key

    def build_scenes(self) -> list[Scene]:
        """Return the scenes that are worth replaying, and count the overlaps of the rest in the evidence."""
        groups = ParticipantGrouper(
            self._transition,
            self._finder.participants,
            self._beliefs.speeds,
            self._rule_index,
            self._evidence,
        ).list_groups()
        scenes = [self._build_scene(group) for group in groups if self._is_informative(group)]
        for group in groups:
            self._record_overlaps(group)
        return scenes

    def build_turn_scenes(self) -> Iterator[Scene]:
        """Yield, for each sprite that has turned, the collision of its previous update."""
        for change in self._finder.turns:
            pose, speed = change.pose, self._beliefs.speeds[change.kind]
            (x, y), step_x, step_y = pose[:2], speed * pose.dx, speed * pose.dy
            paths = (x - step_x, y - step_y, x, y), (x, y, x + step_x, y + step_y)
            keys = dict.fromkeys(key for path in paths for key in self._tracker.find_overlapping(*path[2:]))
            others = [
                self._transition.get_change(key) for key in keys if key not in self._transition.changes_by_key
            ]
            actors = (
                Actor(change.kind, pose[2:4], paths),
                *(Actor(each.kind, (0, 0), ((*each.pose[:2], *each.pose[:2]),)) for each in others),
            )
            assert change.after is not None
            results = (
                Sprite(change.kind, x, y, *change.after[2:4]),
                *(Sprite(each.kind, *each.pose[:2]) for each in others),
            )
            is_reversal = change.after[2:4] == (-pose.dx, -pose.dy)
            signature = (
                change.kind,
                "turned",
                is_reversal or change.after[2:4],
                frozenset(each.kind for each in others),
            )
            assumptions: frozenset[Assumption] = frozenset([("update", change.kind)])
            yield Scene(
                self._get_size(),
                self._transition.tick,
                "wait",
                actors,
                results,
                signature,
                assumptions=assumptions,
            )

    def _is_informative(self, group: Group) -> bool:
        if (
            len(group) > MAX_SCENE_SIZE
            or math.prod(max(1, len(each.paths)) for each in group) > MAX_PATH_COMBINATIONS
        ):
            return False
        positions = (position for participant in group for position in participant.list_positions())
        if not all(participant.is_regular for participant in group) or any(
            self._tracker.is_out_of_bounds(*each) for each in positions
        ):
            return True
        kinds = sorted(participant.change.kind for participant in group)
        pairs = dict.fromkeys(combinations(kinds, 2))
        if any(participant.change.key == self._avatar_key for participant in group):
            return len(group) > 1
        if any(
            pair not in self._evidence.inventories or frozenset(pair) in self._rule_index.pairs
            for pair in self._find_overlapping_pairs(group)
        ):
            return True
        self._evidence.crossing_counts.update(map(frozenset, pairs))
        return False

    def _find_overlapping_pairs(self, group: Group) -> Iterator[tuple[str, str]]:
        movers = [participant for participant in group if participant.is_active]
        for mover in movers:
            for other in group:
                if other is not mover and is_overlapping(
                    mover.list_positions()[0], other.list_positions()[0]
                ):
                    yield mover.change.kind, other.change.kind

    def _record_overlaps(self, group: Group) -> None:
        """Record which kinds the surviving sprites moved over, and count their collisions."""
        targets = {participant: participant.list_positions()[0] for participant in group}
        movers = [
            each
            for each in group
            if each.is_active or any(each.change.displacement) or each.change.key == self._avatar_key
        ]
        touched_kinds: dict[SpriteKey, dict[str, None]] = defaultdict(dict)
        for mover, other in ((mover, other) for mover in movers for other in group if other is not mover):
            change, other_change = mover.change, other.change
            position = change.after[:2] if change.after and not mover.is_active else targets[mover]
            other_position = (
                other_change.after[:2] if other_change.after and not other.is_active else targets[other]
            )
            if is_overlapping(position, other_position):
                touched_kinds[change.key][other_change.kind] = None
                touched_kinds[other_change.key][change.kind] = None
            if change.after and other_change.after and is_overlapping(change.after, other_change.after):
                self._evidence.passable[change.kind].add(other_change.kind)
        for key, kinds in touched_kinds.items():
            self._tracker.collision_counts[key].update(kinds.keys())

    def _build_scene(self, group: Group) -> Scene:
        transition, observation = self._transition, self._transition.observation
        kinds = {participant.change.kind for participant in group}
        actors, results, assumptions = [], [], set[Assumption]()
        for participant in (*group, *self._find_distant_mover(group)):
            change = participant.change
            assumptions |= participant.assumptions
            is_straight = (
                participant in group
                and participant.is_regular
                and participant.is_active
                and self._beliefs.keeps_direction(change.kind)
            )
            is_straight = is_straight and not any(
                (change.kind, kind) in self._rule_index.turning_pairs for kind in kinds
            )
            pose = (
                change.after
                if participant.is_regular and change.after and change.key != self._avatar_key
                else change.pose
            )
            if participant.paths:
                counts = tuple(self._tracker.collision_counts.get(change.key, {}).items())
                actors.append(
                    Actor(change.kind, pose[2:4], tuple(participant.paths), counts, participant.is_new)
                )
            if change.after:
                orientation = (
                    pose[2:4]
                    if is_straight
                    else observation.orientation
                    if change.kind == observation.avatar
                    else (0, 0)
                )
                results.append(Sprite(change.kind, *change.after[:2], *orientation))
            if is_straight:
                assumptions.add(("straight", change.kind))
        avatar = next((each for each in group if each.change.key == self._avatar_key), None)
        inventory = self._finder.inventory if avatar else ()
        final_inventory = (
            tuple(sorted(observation.resources.items())) if avatar and observation.avatar in kinds else None
        )
        is_eventful = not all(participant.is_regular for participant in group) or final_inventory not in (
            None,
            inventory,
        )
        direction = next(
            (
                get_direction(path[2] - path[0], path[3] - path[1])
                for each in group
                for path in each.paths[:1]
                if path and is_move(path)
            ),
            None,
        )
        outline = (
            frozenset((each.change.kind, _describe_change(each)) for each in group),
            frozenset(self._find_overlapping_pairs(group)),
        )
        if avatar:
            self._record_blocked_push(avatar, group)
        return Scene(
            self._get_size(),
            transition.tick,
            transition.action,
            tuple(actors),
            tuple(results),
            (outline, inventory, final_inventory, is_eventful and direction),
            is_eventful,
            avatar.change.kind if avatar else None,
            inventory,
            final_inventory,
            assumptions=frozenset(assumptions),
            is_crowded=sum(participant.is_active for participant in group) > _MAX_CLEAR_MOVERS,
        )

    def _find_distant_mover(self, group: Group) -> Group:
        """Return a sprite that moved while one of `group` was stopped, which some blocks forbid."""
        if not any(_describe_change(participant) == "stopped" for participant in group):
            return []
        movers = (
            each
            for each in self._finder.participants
            if each.is_regular and each.change.is_step and each not in group
        )
        return [each for each in movers if not self._tracker.is_out_of_bounds(*each.list_positions()[0])][:1]

    def _record_blocked_push(self, avatar: Participant, group: Group) -> None:
        """Record whether something stood behind what stopped the avatar, so that a push would have failed."""
        transition, change = self._transition, avatar.change
        if avatar.is_regular or not change.after or any(change.displacement):
            return
        (x, y), (dx, dy) = change.pose[:2], ACTION_DIRECTIONS.get(transition.action, (0, 0))
        for key in transition.find_obstacles(change.key, x + dx, y + dy) if dx or dy else ():
            is_masked = transition.is_obstructed(change.key, x + 2 * dx, y + 2 * dy)
            pair = change.kind, key[0]
            self._evidence.blocked_pushes[pair] = is_masked and self._evidence.blocked_pushes.get(pair, True)

    def _get_size(self) -> tuple[int, int]:
        return self._transition.observation.width, self._transition.observation.height


def _describe_change(participant: Participant) -> str:
    change: SpriteChange = participant.change
    if participant.is_regular:
        return "moved" if participant.is_active else "still"
    if change.before is None or change.after is None:
        return "removed" if change.before else "created"
    return "displaced" if any(change.displacement) else "stopped"
