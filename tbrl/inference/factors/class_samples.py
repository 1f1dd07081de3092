"""Turn one transition into samples and statistics of each kind's own updates."""

import math
from collections import Counter
from collections.abc import Callable, Container, Sequence

from tbrl.environment.observation import PLAYER
from tbrl.inference.attribution import Attribution
from tbrl.inference.factors.class_likelihood import Situation, UpdateSample, get_cell_size
from tbrl.inference.factors.class_posterior import ClassPosterior
from tbrl.inference.sprite_tracker import SpriteChange, get_direction
from tbrl.inference.transition import ACTION_DIRECTIONS, Transition
from tbrl.language import Value

MAX_TARGET_SPRITES = 40
"""A kind with more sprites than this is not considered as the target of a chase."""
_MAX_SINGLE_TARGETS, _MAX_TARGET_PAIRS = 7, 2
_MAX_EVENTS_PER_TICK, _MAX_IDLE_SAMPLES_PER_TICK = 6, 2
_MIN_AVATAR_SAMPLES = 12
"""After this many samples of the avatar, only a new sort of response to an action is added."""
_MIN_SPAWN_SAMPLES = 16
"""A kind's first spawns are sampled even if its moves have filled the budget."""
_MAX_TRANSIENT_AGE = 5
_IDLE_SAMPLE_PERIOD = 7
"""The ticks between samples of a kind that is presumed to move, but has not been seen to."""


class TransitionSampler:
    """`get_posterior` returns None for a kind whose class needs no inference."""

    def __init__(
        self,
        transition: Transition,
        attribution: Attribution,
        get_posterior: Callable[[str], ClassPosterior | None],
        static_spawners: Container[str],
    ) -> None:
        self._static_spawners = static_spawners
        self._transition, self._attribution, self._get_posterior = transition, attribution, get_posterior
        self._observation, self._tick = transition.observation, transition.tick

    def add_avatar_sample(self) -> None:
        change, action = self._transition.avatar_change, self._transition.action
        if not change or not change.after or not (posterior := self._get_posterior(change.kind)):
            return
        children, has_moved = self._attribution.children.get(change.key, ()), any(change.displacement)
        if action == "use" and not self._observe_shot(posterior, children):
            return
        if self._is_carried(change) or (has_moved and not change.is_step):
            return
        if has_moved and get_direction(*change.displacement) == ACTION_DIRECTIONS.get(
            action, change.pose[2:4]
        ):
            posterior.statistics.add_move(change, self._tick)
        orientation = self._observation.orientation
        is_novel = (
            posterior.count_response((action, has_moved, bool(children), orientation == change.pose[2:4]))
            <= 2
        )
        if is_novel or posterior.total_event_count < _MIN_AVATAR_SAMPLES:
            inventory = tuple(sorted(self._transition.previous_observation.resources.items()))
            situation = Situation(self._transition.state, self._tick, change.pose, action, inventory)
            posterior.add_sample(
                self._build_sample(change, posterior, situation)._replace(orientation=orientation)
            )
        if is_novel:
            posterior.request_update()

    def add_event_samples(self) -> None:
        """Add the moves, spawns and expiries of the sprites other than the avatar."""
        parents = map(self._transition.get_change, self._attribution.children)
        sample_counts: Counter[str] = Counter()
        # First moves are rare and the most informative, so later ones must not fill the tick's budget.
        moves = sorted(self._attribution.moves, key=lambda change: change.pose.last_move_tick is not None)
        for change in dict.fromkeys((*parents, *moves)):
            if (posterior := self._get_posterior(change.kind)) and not posterior.statistics.is_avatar:
                is_informative = self._update_statistics(change, posterior)
                if is_informative and change.after and sample_counts[change.kind] < _MAX_EVENTS_PER_TICK:
                    if not sample_counts[change.kind]:
                        targets = posterior.statistics.targets
                        posterior.statistics.targets = self._list_possible_targets(change.kind, targets)
                    sample_counts[change.kind] += 1
                    situation = self._build_situation(change, self._is_unaimed(change, posterior))
                    posterior.add_sample(self._build_sample(change, posterior, situation))
        for change in self._attribution.expiries:
            if posterior := self._get_posterior(change.kind):
                self._observe_expiry(change, posterior)
        for change in self._transition.changes:
            if (
                not change.after
                and change not in self._attribution.expiries
                and self._attribution.is_inferred
            ):
                self._observe_removal(change)

    def add_idle_samples(self, posterior: ClassPosterior) -> None:
        """Add sprites that did nothing, and count those that have outlived a possible lifetime."""
        statistics, kind = posterior.statistics, posterior.name
        poses = self._transition.tracker.poses.get(kind, {})
        for pose in poses.values() if statistics.expiry_counts else ():
            if (age := self._tick - pose.creation_tick) in statistics.expiry_counts:
                statistics.expiry_counts[age] -= 1
        is_unconfirmed = (
            posterior.is_presumed_to_move and not statistics.speed_counts and posterior.needs_samples
        )
        if not (
            posterior.needs_idle_sample
            if statistics.speed_counts
            else is_unconfirmed and not self._tick % _IDLE_SAMPLE_PERIOD
        ):
            return
        keys = [
            key
            for sprite_id, pose in poses.items()
            if (key := (kind, sprite_id)) not in self._transition.changes_by_key
            and key not in self._attribution.children
            if pose.last_move_tick is not None or pose.creation_tick < 0
        ]
        for offset in range(min(len(keys), 1 if is_unconfirmed else _MAX_IDLE_SAMPLES_PER_TICK)):
            change = self._transition.get_change(keys[(offset + self._tick) % len(keys)])
            posterior.add_sample(
                self._build_sample(change, posterior, self._build_situation(change)), is_event=is_unconfirmed
            )

    def _observe_shot(self, posterior: ClassPosterior, children: Sequence[SpriteChange]) -> bool:
        """Update the weapon's statistics. Return False if a projectile may have prevented the shot."""
        statistics, previous_observation = posterior.statistics, self._transition.previous_observation
        resources = previous_observation.resources
        flying_kinds = sorted(statistics.child_counts.keys() & previous_observation.sprites.keys())
        is_loaded = not statistics.ammunition or not statistics.ammunition.keys().isdisjoint(resources)
        for kind in flying_kinds if is_loaded else ():
            if (projectile := self._get_posterior(kind)) and kind in self._observation.sprites:
                projectile.statistics.uniqueness_balance += -3 if children else 1
        for child in children:
            statistics.add_child(child.kind, self._tick)
            spent_resources = (
                name for name, count in resources.items() if self._observation.resources.get(name, 0) < count
            )
            statistics.ammunition.update(dict.fromkeys(spent_resources))
        return bool(children) or not flying_kinds

    def _is_carried(self, avatar: SpriteChange) -> bool:
        """Return whether the avatar did other than its action while on top of a sprite that moved."""
        assert avatar.after is not None
        if avatar.displacement == ACTION_DIRECTIONS.get(self._transition.action, (0, 0)):
            return False
        keys = self._transition.tracker.find_overlapping(*avatar.after[:2])
        return any(key != avatar.key and any(self._transition.get_change(key).displacement) for key in keys)

    def _update_statistics(self, change: SpriteChange, posterior: ClassPosterior) -> bool:
        """Return whether `change` is worth a sample. A spawned sprite's first move depends on its parent."""
        statistics, tracker, pose = posterior.statistics, self._transition.tracker, change.pose
        statistics.max_active_spawn_count = max(pose.spawn_count, statistics.max_active_spawn_count)
        if change.is_step:
            statistics.add_move(change, self._tick)
        if children := self._attribution.children.get(change.key, ()):
            for child in children:
                statistics.add_child(child.kind, self._tick)
            if change.after:
                spawn_count = pose.spawn_count + len(children)
                tracker.set_pose(change.key, tracker.get_pose(change.key)._replace(spawn_count=spawn_count))
            return posterior.needs_samples or statistics.child_counts.total() < _MIN_SPAWN_SAMPLES
        if pose.last_move_tick is not None:
            return self._observe_approach(change, posterior) or posterior.needs_samples
        if pose.creation_tick >= 0 and not self._is_unaimed(change, posterior):
            return not (posterior.total_event_count or posterior.presumed)
        return posterior.request_first_move_sample()

    def _observe_approach(self, change: SpriteChange, posterior: ClassPosterior) -> bool:
        """Record whether a move led towards the avatar. Return whether it tests the estimated range."""
        avatar = self._transition.avatar_change
        if not (avatar and avatar.after and change.is_step):
            return False
        offsets = avatar.after.x - change.pose.x, avatar.after.y - change.pose.y
        distance, statistics = sum(map(abs, offsets)), posterior.statistics
        statistics.range_estimator.add_move(distance, math.sumprod(offsets, change.displacement) > 0)
        if is_test := posterior.request_range_sample(distance):
            statistics.cell_size = get_cell_size(self._transition.state)
        return is_test

    def _is_unaimed(self, change: SpriteChange, posterior: ClassPosterior) -> bool:
        """Return whether the sprite is leaving a static spawner whose children go in many directions."""
        if change.pose.last_move_tick is not None or not change.is_step:
            return False
        keys = self._transition.tracker.find_overlapping(*change.pose[:2])
        spawner = next((kind for kind, _ in keys if kind in self._static_spawners), None)
        directions = posterior.statistics.directions_by_spawner[spawner] if spawner else set()
        directions.add(get_direction(*change.displacement))
        return len(directions) > 2

    def _observe_removal(self, change: SpriteChange) -> None:
        """A collision may have removed the sprite. If that recurs at one early age, it is an expiry."""
        pose, age = change.pose, self._tick - change.pose.creation_tick
        is_transient = pose.creation_tick >= 0 and pose.last_move_tick is None and age <= _MAX_TRANSIENT_AGE
        if is_transient and (posterior := self._get_posterior(change.kind)):
            statistics = posterior.statistics
            statistics.removal_counts[age] += 1
            is_static = not (statistics.is_avatar or statistics.speed_counts)
            is_recurring = statistics.removal_counts[age] > 1 and len(statistics.removal_counts) == 1
            if is_static and is_recurring and not self._transition.is_entered_by_avatar(pose):
                self._observe_expiry(change, posterior)

    def _observe_expiry(self, change: SpriteChange, posterior: ClassPosterior) -> None:
        """Record a spawner's total, or else a possible lifetime."""
        pose, statistics, age = change.pose, posterior.statistics, self._tick - change.pose.creation_tick
        if spawn_count := pose.spawn_count + len(self._attribution.children.get(change.key, ())):
            statistics.max_final_spawn_count = max(spawn_count, statistics.max_final_spawn_count)
            return
        if age not in statistics.expiry_counts:
            poses = self._transition.tracker.poses[change.kind].values()
            statistics.expiry_counts[age] = -sum(self._tick - other.creation_tick > age for other in poses)
        previous_lifetime = statistics.lifetime
        statistics.expiry_counts[age] += 1
        if statistics.lifetime == age != previous_lifetime:
            posterior.add_sample(UpdateSample(Situation(self._transition.state, self._tick, pose), "removed"))
            if age > 1:
                survival = UpdateSample(Situation(self._transition.state, self._tick - 1, pose), "survived")
                posterior.add_sample(survival, is_event=False)

    def _build_situation(self, change: SpriteChange, is_unaimed: bool = False) -> Situation:
        """A spawned sprite may have been aimed, so its first move is taken to be straight ahead.

        The unknown order of updates decides whether it was already updated in the tick of its creation.
        """
        pose = change.pose
        if pose.last_move_tick is None and pose.creation_tick >= 0 and change.after:
            dx, dy = (0, 0) if is_unaimed else change.after[2:4]
            was_updated = any(change.displacement) and pose.creation_tick == self._tick - 1
            pose = pose._replace(dx=dx, dy=dy, creation_tick=pose.creation_tick - was_updated)
        return Situation(self._transition.update_state, self._tick, pose)

    def _build_sample(
        self, change: SpriteChange, posterior: ClassPosterior, situation: Situation
    ) -> UpdateSample:
        pose = change.pose
        children = [
            (child.kind, child.pose.x - pose.x, child.pose.y - pose.y)
            for child in self._attribution.children.get(change.key, ())
        ]
        reach = 1 if situation.action == "use" else posterior.statistics.speed or 1
        obstacles = self._transition.list_obstructed_directions(change.key, pose, reach)
        return UpdateSample(situation, change.displacement, (0, 0), children, obstacles)

    def _list_possible_targets(self, kind: str, previous_targets: Sequence[Value]) -> list[Value]:
        """Return the avatar, the rarest kinds, and the avatar together with a kind that is moving.

        Numerous kinds, and floors under `kind`, are excluded. A kind of `previous_targets` that has since
        vanished stays, because the chase may have removed it.
        """
        observation, moving_kinds = self._observation, {change.kind for change in self._attribution.moves}
        counts = {
            other: len(positions)
            for other, positions in observation.sprites.items()
            if other not in (kind, observation.avatar)
        }
        others = sorted(
            (
                other
                for other, count in counts.items()
                if count <= MAX_TARGET_SPRITES / 4
                or (count <= MAX_TARGET_SPRITES and not observation.has_overlap(kind, other))
            ),
            key=counts.__getitem__,
        )
        pairs = [(PLAYER, other) for other in others if other in moving_kinds]
        vanished = (
            each for each in previous_targets[1:] if isinstance(each, str) and each not in observation.sprites
        )
        return [PLAYER, *others[:_MAX_SINGLE_TARGETS], *pairs[-_MAX_TARGET_PAIRS:], *vanished]
