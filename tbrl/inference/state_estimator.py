"""Reconcile the agent's state estimate with an observation."""

from collections.abc import Collection
from dataclasses import replace

from tbrl.engine import Rules, State
from tbrl.inference.behaviours import get_behaviours
from tbrl.inference.hidden_state import estimate_hidden_state, list_accumulations
from tbrl.inference.scene import Actor
from tbrl.inference.sprite_tracker import SpriteTracker
from tbrl.language import Level, Theory


class StateEstimator:
    """Follows one episode. A sprite is recreated when the theory changes what the state stores of it."""

    def __init__(self, rules: Rules, level: Level, tracker: SpriteTracker) -> None:
        self._theory, self._level, self._tracker = rules.theory, level, tracker
        self.state = rules.start(level)

    def update_state(self, action: str, rules: Rules) -> bool:
        """Advance the state to the tracker's observation. Return whether `rules` mispredicted that."""
        previous_theory, self._theory = self._theory, rules.theory
        stale_kinds = _find_reclassified_kinds(previous_theory, self._theory)
        if previous_theory.options == self._theory.options:
            predicted_state = rules.step(self.state, action)
        else:
            predicted_state = rules.start(self._level)
            stale_kinds.update(get_behaviours(self._theory).speeds, [self._tracker.observation.avatar or ""])
        health_change = self._estimate_avatar_health_change()
        self.state = correct_state(predicted_state, rules, self._tracker, stale_kinds, health_change)
        return self.state is not predicted_state

    def _estimate_avatar_health_change(self) -> int:
        if (avatar := self._tracker.observation.avatar) is None:
            return 0
        counts = self._tracker.collision_counts[avatar, next(iter(self._tracker.poses[avatar]))]
        accumulations = list_accumulations(self._theory.rules, self._theory.dialect)
        return estimate_hidden_state(
            Actor(avatar, (0, 0), (), (*counts.items(),)), accumulations
        ).health_change


def _find_reclassified_kinds(previous_theory: Theory, theory: Theory) -> set[str]:
    if previous_theory is theory:
        return set()
    previous_kinds = {kind.name: kind for kind in previous_theory.kinds}
    return {
        kind.name
        for kind in theory.kinds
        if replace(previous_kinds.get(kind.name, kind), parent=kind.parent) != kind
    }


def correct_state(
    state: State,
    rules: Rules,
    tracker: SpriteTracker,
    reclassified_kinds: Collection[str],
    health_change: int = 0,
) -> State:
    """Return `state` itself if it matches the tracker's observation, or else a corrected state.

    All sprites of `reclassified_kinds` are recreated. `health_change` applies to a recreated avatar.
    """
    observation, predicted_sprites = tracker.observation, state.sprites()
    recreated_kinds = {kind for kind in reclassified_kinds if kind in observation.sprites}
    is_orientation_wrong = any(observation.orientation) and state.get_orientation() != observation.orientation
    if observation.avatar and (is_orientation_wrong or state.resources() != observation.resources):
        recreated_kinds.add(observation.avatar)
    if (
        predicted_sprites == observation.sprites
        and state.outcome == observation.outcome
        and not recreated_kinds
    ):
        return state
    poses_by_kind = {
        kind: list(tracker.poses.get(kind, {}).values())
        for kind in {**predicted_sprites, **observation.sprites}
        if kind in recreated_kinds or predicted_sprites.get(kind) != observation.sprites.get(kind)
    }
    if observation.avatar in poses_by_kind:
        poses_by_kind[observation.avatar] = [
            pose._replace(health_change=health_change) for pose in poses_by_kind[observation.avatar]
        ]
    status = tracker.tick, observation.score, observation.outcome
    return rules.override_state(state, status, poses_by_kind, recreated_kinds, observation.resources)
