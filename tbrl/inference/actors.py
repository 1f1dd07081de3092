"""The updates that each changed sprite may have made before the collisions of a tick."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from tbrl.engine import Pose, Rules
from tbrl.inference.attribution import Attribution
from tbrl.inference.belief_state import can_expire
from tbrl.inference.factors.class_likelihood import Situation, Update, predict_updates
from tbrl.inference.scene import Assumption, Path, is_move
from tbrl.inference.sprite_tracker import SpriteChange, get_direction
from tbrl.inference.transition import ACTION_DIRECTIONS, Transition
from tbrl.language import EDGE, Hierarchy
from tbrl.prior import Inventory

_IDLE_CHECKS_PER_KIND = 3
"""How many sprites of a moving kind that did not move are checked for having been blocked, in each tick."""


@dataclass(eq=False)
class Participant:
    """A sprite's change, and the paths of its own update. With no paths, a rule created it."""

    change: SpriteChange
    paths: list[Path | None] = field(default_factory=list)
    is_regular: bool = False
    """Whether its only path ends where the sprite was observed."""
    assumptions: set[Assumption] = field(default_factory=set)
    is_new: bool = False
    """Whether a class spawned it in this tick."""

    @property
    def is_active(self) -> bool:
        """Whether its update may have brought it to a collision."""
        return any(path and (is_move(path) or self.is_new) for path in self.paths)

    def list_positions(self) -> list[tuple[float, float]]:
        positions = [path[2:] for path in self.paths if path]
        if not self.is_regular:
            positions += [pose[:2] for pose in (self.change.before, self.change.after) if pose]
        return list(dict.fromkeys(positions))


class ClassBeliefs(NamedTuple):
    """What the working theory says about the sprites' own updates."""

    rules: Rules
    kinds: Hierarchy
    speeds: Mapping[str, float]
    is_confident: Callable[[str], bool]
    is_tested: Callable[[str, str], bool]
    """Whether a kind has met another kind or the edge."""

    def keeps_direction(self, kind: str) -> bool:
        """Return whether a sprite of `kind` is known to turn only by a rule."""
        properties = self.kinds[kind].properties
        return (
            kind in self.speeds
            and ("oriented",) in properties
            and ("random",) not in properties
            and self.is_confident(kind)
        )


class ParticipantFinder:
    def __init__(self, transition: Transition, attribution: Attribution, beliefs: ClassBeliefs) -> None:
        self._transition, self._attribution, self._beliefs = transition, attribution, beliefs
        self.inventory: Inventory = tuple(sorted(transition.previous_observation.resources.items()))
        """The avatar's inventory after its own update."""
        self.turns: list[SpriteChange] = []
        """The moves that show a turn, which an earlier collision must have caused."""
        self.participants = list(self._generate_avatar_participants())
        avatar, spawned = (
            transition.avatar_change,
            {child for each in attribution.children.values() for child in each},
        )
        expiries, moves = set(attribution.expiries), set(attribution.moves)
        for change in transition.changes:
            if change not in expiries and (not avatar or change.key != avatar.key):
                self.participants.append(self._create_participant(change, change in spawned, change in moves))
        self.participants += self._find_blocked_sprites()

    def _generate_avatar_participants(self) -> Iterator[Participant]:
        """Yield the avatar, and a projectile that it may have fired and a rule removed at once."""
        transition = self._transition
        if (avatar := transition.avatar_change) is None:
            return
        pose = avatar.pose
        situation = Situation(transition.state, transition.tick, pose, transition.action, self.inventory)
        updates = predict_updates(self._beliefs.rules, [(avatar.kind, situation)])[0]
        paths = _convert_to_paths(pose, updates)
        is_free = not any(path and transition.is_obstructed(avatar.key, *path[2:]) for path in paths)
        is_free = is_free and not self._beliefs.is_confident(avatar.kind)
        is_steered = get_direction(*avatar.displacement) == ACTION_DIRECTIONS.get(transition.action)
        is_own_move = (avatar.is_step and is_steered) or (is_free and not any(avatar.displacement))
        if (
            avatar.after
            and is_own_move
            and not any(path and _is_near(path[2:], avatar.after) for path in paths)
        ):
            paths.append((*pose[:2], *avatar.after[:2]))
        if updates:
            self.inventory = updates[0].inventory
            avatar = avatar._replace(
                before=pose._replace(dx=updates[0].orientation[0], dy=updates[0].orientation[1])
            )
        is_regular = bool(
            avatar.after and len(paths) == 1 and paths[0] and _is_near(paths[0][2:], avatar.after)
        )
        is_stopped = avatar.after and not is_regular and not any(avatar.displacement)
        yield Participant(avatar, paths, is_regular, {("update", avatar.kind)} if is_stopped else set())
        for kind, dx, dy in (
            updates[0].children if updates and avatar.key not in self._attribution.children else ()
        ):
            x, y = pose.x + dx, pose.y + dy
            paths = [(x, y, x, y)] if transition.is_obstructed((kind, -1), x, y) else []
            yield Participant(
                SpriteChange(kind, -1, Pose(x, y, *avatar.pose[2:4]), None), [*paths, None], is_new=True
            )

    def _create_participant(self, change: SpriteChange, is_spawned: bool, is_own_move: bool) -> Participant:
        kind, before, after = change.kind, change.before, change.after
        speed, beliefs = self._beliefs.speeds.get(kind), self._beliefs
        if before is None:
            position = change.pose[:2]
            if is_spawned:
                return Participant(change, [(*position, *position)], is_regular=True, is_new=True)
            return Participant(change, assumptions={("not_spawned", kind)})
        if after and change.is_step and (is_own_move or speed):
            has_turned = any(before[2:4]) and before[2:4] != after[2:4]
            if has_turned and beliefs.keeps_direction(kind):
                paths = self._predict_paths(change)
                if any(
                    path and self._meets_something(change, path) for path in paths
                ) and not self._has_turned_back(change):
                    return Participant(change, paths, assumptions={("update", kind)})
                self.turns.append(change)
            return Participant(change, [(*before[:2], *after[:2])], is_regular=True)
        assumptions: set[Assumption] = {("permanent", kind)} if after is None else set()
        if speed is None:
            paths = [(*before[:2], *before[:2])]
            if after is None and can_expire(beliefs.kinds[kind]):
                paths = self._predict_paths(change)
            elif (
                after is None
                and before.creation_tick >= max(0, self._transition.tick - 2)
                and not self._transition.is_entered_by_avatar(before)
            ):
                # A new sprite may have been removed on its first move.
                paths += [
                    (*before[:2], before.x + dx, before.y + dy) for dx, dy in ACTION_DIRECTIONS.values()
                ]
            return Participant(change, paths, assumptions=assumptions | {("static", kind)})
        paths = self._predict_paths(change)
        if not beliefs.is_confident(kind) or not any(
            path is None or self._meets_something(change, path) for path in paths
        ):
            steps = ((0, 0), *ACTION_DIRECTIONS.values())
            paths += [(*before[:2], before.x + speed * dx, before.y + speed * dy) for dx, dy in steps]
        return Participant(change, list(dict.fromkeys(paths)), assumptions=assumptions)

    def _find_blocked_sprites(self) -> list[Participant]:
        """Return the moving sprites that stayed, beside something untested or something that changed."""
        transition, beliefs, tracker = self._transition, self._beliefs, self._transition.tracker
        changed_neighbours = {
            key
            for participant in self.participants
            if not participant.is_regular and participant.change.kind not in beliefs.speeds and beliefs.speeds
            if not participant.change.after or not participant.change.before
            for x, y in participant.list_positions()
            for dx, dy in ACTION_DIRECTIONS.values()
            for key in tracker.find_overlapping(x + dx, y + dy)
            if key[0] in beliefs.speeds
        }
        keys = dict.fromkeys(sorted(changed_neighbours)[:4])
        for kind in filter(beliefs.is_confident, beliefs.speeds):
            sprite_ids = [
                each for each in tracker.poses.get(kind, ()) if (kind, each) not in transition.changes_by_key
            ]
            for offset in range(min(len(sprite_ids), _IDLE_CHECKS_PER_KIND)):
                key = kind, sprite_ids[(offset + _IDLE_CHECKS_PER_KIND * transition.tick) % len(sprite_ids)]
                if self._has_untested_neighbour(transition.get_change(key)):
                    keys[key] = None
        participants = []
        for change in (transition.get_change(key) for key in keys if key not in transition.changes_by_key):
            paths, position = self._predict_paths(change), change.pose[:2]
            blocked_paths = [
                path
                for path in paths
                if path and path[2:] != position and self._meets_something(change, path)
            ]
            is_forced = (*position, *position) not in paths and beliefs.is_confident(change.kind)
            if blocked_paths and (is_forced or change.key in changed_neighbours):
                paths = [*blocked_paths, *([] if is_forced else [(*position, *position)])]
                participants.append(
                    Participant(change, paths, assumptions={("update", change.kind)} if is_forced else set())
                )
        return participants

    def _has_untested_neighbour(self, change: SpriteChange) -> bool:
        transition, pose, speed = self._transition, change.pose, self._beliefs.speeds[change.kind]
        for dx, dy in ACTION_DIRECTIONS.values():
            x, y = pose.x + speed * dx, pose.y + speed * dy
            kinds = [kind for kind, _ in transition.find_obstacles(change.key, x, y)]
            kinds += [EDGE] * transition.tracker.is_out_of_bounds(x, y)
            if not all(self._beliefs.is_tested(change.kind, kind) for kind in kinds):
                return True
        return False

    def _meets_something(self, change: SpriteChange, path: Path) -> bool:
        return self._transition.is_obstructed(change.key, *path[2:])

    def _has_turned_back(self, change: SpriteChange) -> bool:
        """Return whether the sprite has reversed, which a collision in its last update can have caused."""
        return change.after is not None and change.after[2:4] == (-change.pose.dx, -change.pose.dy)

    def _predict_paths(self, change: SpriteChange) -> list[Path | None]:
        situation = Situation(self._transition.update_state, self._transition.tick, change.pose)
        return _convert_to_paths(
            change.pose, predict_updates(self._beliefs.rules, [(change.kind, situation)])[0]
        )


def _convert_to_paths(pose: Pose, updates: Sequence[Update]) -> list[Path | None]:
    paths = (
        (*pose[:2], pose.x + update.dx, pose.y + update.dy) if update.is_alive else None for update in updates
    )
    return list(dict.fromkeys(paths)) or [(*pose[:2], *pose[:2])]


def _is_near(position: tuple[float, float], pose: Pose) -> bool:
    return abs(position[0] - pose.x) + abs(position[1] - pose.y) < 0.05
