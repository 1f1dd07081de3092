"""One observed transition, with the geometry that tells a sprite's own update from a rule's effect."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property

from tbrl.engine import Pose, Rules, State, get_dialect_setting
from tbrl.environment.observation import Observation
from tbrl.inference.sprite_tracker import (
    SpriteChange,
    SpriteKey,
    SpriteTracker,
    is_overlapping,
    list_covered_cells,
)

ACTION_DIRECTIONS = frozendict({"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)})
MAX_PUSH_LENGTH = 12
"""The longest row of sprites that one move is assumed to affect."""


class Transition:
    """The tick that `tracker` has just followed, from the estimated `state`.

    `passable` has the kinds that each kind has moved over. `rules` are any that declare the state's kinds.
    """

    def __init__(
        self,
        tracker: SpriteTracker,
        previous_observation: Observation,
        action: str,
        changes: Sequence[SpriteChange],
        passable: Mapping[str, Collection[str]],
        state: State,
        rules: Rules,
    ) -> None:
        self.tracker, self.action, self.changes, self._passable = tracker, action, changes, passable
        self.state, self._rules = state, rules
        self.previous_observation, self.observation = previous_observation, tracker.observation
        self.tick = tracker.tick - 1
        self.changes_by_key = {change.key: change for change in changes}
        self._departures: dict[tuple[int, int], list[SpriteChange]] = defaultdict(list)
        for change in changes:
            for cell in list_covered_cells(*change.before[:2]) if change.before else ():
                self._departures[cell].append(change)

    def get_change(self, key: SpriteKey) -> SpriteChange:
        """Return the change of any sprite. If it has not changed, both poses are its current one."""
        return self.changes_by_key.get(key) or SpriteChange(*key, *[self.tracker.get_pose(key)] * 2)

    def find_departures(self, x: float, y: float) -> list[SpriteChange]:
        """Return the changed sprites that overlapped (x, y) before the tick."""
        changes = (change for cell in list_covered_cells(x, y) for change in self._departures.get(cell, ()))
        return [change for change in dict.fromkeys(changes) if is_overlapping(change.pose, (x, y))]

    def find_sprites(self, x: float, y: float) -> list[SpriteKey]:
        """Return the sprites that overlapped (x, y) before or after the tick."""
        departed_keys = (change.key for change in self.find_departures(x, y))
        return list(dict.fromkeys((*self.tracker.find_overlapping(x, y), *departed_keys)))

    def find_obstacles(self, key: SpriteKey, x: float, y: float) -> list[SpriteKey]:
        """Return the other sprites at (x, y) whose kinds the sprite `key` has never moved over."""
        passable_kinds = self._passable.get(key[0], ())
        return [other for other in self.find_sprites(x, y) if other != key and other[0] not in passable_kinds]

    def is_obstructed(self, key: SpriteKey, x: float, y: float) -> bool:
        return self.tracker.is_out_of_bounds(x, y) or bool(self.find_obstacles(key, x, y))

    def list_obstructed_directions(self, key: SpriteKey, pose: Pose, speed: float) -> list[tuple[int, int]]:
        """Return the directions, including (0, 0), in which a rule may have interfered with the sprite."""
        return [
            (dx, dy)
            for dx, dy in ((0, 0), *ACTION_DIRECTIONS.values())
            if self.is_obstructed(key, pose.x + speed * dx, pose.y + speed * dy)
        ]

    def is_touched(self, change: SpriteChange, speed: float | None) -> bool:
        """Return whether another sprite arrived where `change` began.

        Sprites of a kind that moves by itself at `speed` follow one another, and pass what they can cross.
        """
        pose, passable_kinds = change.pose, self._passable.get(change.kind, ())
        return any(
            key != change.key
            and (key[0] != change.kind or self.get_change(key).before is not None)
            and (speed is None or (key[0] != change.kind and key[0] not in passable_kinds))
            and is_overlapping(position, pose)
            for cell in list_covered_cells(pose.x, pose.y)
            for key, position in self._arrivals.get(cell, ())
        )

    def is_entered_by_avatar(self, pose: Pose) -> bool:
        avatar = self.avatar_change
        return bool(avatar and avatar.after and avatar.is_step and is_overlapping(avatar.after, pose))

    @cached_property
    def avatar_change(self) -> SpriteChange | None:
        """The change of the avatar that acted. It has no later pose if it died or changed its kind."""
        kind, (dx, dy) = self.previous_observation.avatar, self.previous_observation.orientation
        if kind is None:
            return None
        if change := next((change for change in self.changes if change.kind == kind and change.before), None):
            return change
        change = self.get_change((kind, next(iter(self.tracker.poses[kind]))))
        return change._replace(before=change.pose._replace(dx=dx, dy=dy)) if dx or dy else change

    @cached_property
    def update_state(self) -> State:
        """The state that the other sprites' updates see: the avatar has moved, unless it is updated last."""
        avatar, update_order = (
            self.avatar_change,
            get_dialect_setting(self._rules.theory.dialect, "update_order"),
        )
        if not avatar or not avatar.after or not any(avatar.displacement) or update_order == "avatar_last":
            return self.state
        return self._rules.override_state(self.state, (self.tick, 0, None), {avatar.kind: [avatar.after]})

    @cached_property
    def _arrivals(self) -> Mapping[tuple[int, int], list[tuple[SpriteKey, tuple[float, float]]]]:
        arrivals = defaultdict(list)
        for key, position in self._generate_arrivals():
            for cell in list_covered_cells(*position):
                arrivals[cell].append((key, position))
        return arrivals

    def _generate_arrivals(self) -> Iterator[tuple[SpriteKey, tuple[float, float]]]:
        """Yield where each sprite arrived, or may have arrived before a rule removed or blocked it."""
        for change in self.changes:
            if change.after:
                yield change.key, change.after[:2]
            elif change.pose.last_move_tick is not None or change.pose.creation_tick >= 0:
                for dx, dy in ((0, 0), *ACTION_DIRECTIONS.values()):
                    yield change.key, (change.pose.x + dx, change.pose.y + dy)
        if avatar := self.avatar_change:
            facing = avatar.pose[2:4] if self.action == "use" else (0, 0)
            (x, y), (dx, dy) = avatar.pose[:2], ACTION_DIRECTIONS.get(self.action, facing)
            yield avatar.key, (x, y)
            for distance in range(1, MAX_PUSH_LENGTH):
                yield avatar.key, (x + distance * dx, y + distance * dy)
                departures = self.find_departures(x + distance * dx, y + distance * dy)
                if not any(change.key != avatar.key for change in departures):
                    break
