"""The projection of a game onto the sprites that keep still, in which the search over options applies."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

from tbrl.engine import Pose, Rules, State
from tbrl.inference.belief_state import BeliefState, get_count_termination
from tbrl.language import Kind, Params, Theory
from tbrl.planning.beliefs import PosteriorView
from tbrl.planning.model.board import SpriteGroup
from tbrl.planning.model.kinds import get_inert_class, get_walking_class, has_unit_steps


def is_level_still(evidence: BeliefState, beliefs: PosteriorView, avatar: str) -> bool:
    """Return whether the level is its own static abstraction."""
    return has_unit_steps(beliefs.kinds[avatar]) and beliefs.dynamic_kinds.isdisjoint(
        evidence.tracker.observation.sprites
    )


def list_stationary_poses(evidence: BeliefState, beliefs: PosteriorView, kind: str) -> list[Pose]:
    """Return the sprites of the dynamic `kind` that cannot move, or have not moved for several periods."""
    resolved_kind, tracker = beliefs.kinds[kind], evidence.tracker
    poses = tracker.poses.get(kind, {}).values()
    if ("static",) in resolved_kind.properties:
        return list(poses)
    idle_ticks = 2 * int(str(resolved_kind.settings.get("cooldown", 1))) + 4
    return [
        pose
        for pose in poses
        if tracker.tick - max(pose.creation_tick, pose.last_move_tick or 0) > idle_ticks
    ]


class StaticAbstraction:
    """The working theory with inert sprites, and an avatar that moves one cell per step."""

    def __init__(self, beliefs: PosteriorView) -> None:
        self._beliefs, theory = beliefs, beliefs.theory
        self.theory: Theory = replace(
            theory,
            kinds=tuple(map(self._convert_kind, theory.kinds)),
            terminations=tuple(
                termination
                for termination in theory.terminations
                if (counter := get_count_termination(termination, theory))
                and beliefs.dynamic_kinds.isdisjoint(counter.kinds)
            ),
        )

    @cached_property
    def rules(self) -> Rules:
        return Rules(self.theory)

    def project_state(self, evidence: BeliefState, avatar: SpriteGroup) -> State:
        """Return the current state with each retained sprite in its nearest cell.

        A dynamic sprite is retained if it is stationary and its collision with the avatar is tested, or if
        its collision with a pushable kind removes a sprite.
        """
        beliefs, tracker = self._beliefs, evidence.tracker
        tools = [
            group
            for group in map(SpriteGroup, tracker.observation.sprites)
            if group.kind != avatar.kind and beliefs.get_outcome(avatar, group).moves_target
        ]
        poses = {}
        for kind in (*sorted(beliefs.dynamic_kinds.intersection(tracker.observation.sprites)), avatar.kind):
            retained: Collection[Pose] = ()
            if kind == avatar.kind or any(
                beliefs.get_outcome(tool, SpriteGroup(kind)).count_changes for tool in tools
            ):
                retained = tracker.poses[kind].values()
            elif ("static",) in beliefs.kinds[kind].properties or not beliefs.is_untested(avatar.kind, kind):
                retained = list_stationary_poses(evidence, beliefs, kind)
            poses[kind] = [Pose(round(pose.x), round(pose.y)) for pose in retained]
        # The tick is kept, because the cooldown of a sprite that has been pushed counts from an earlier one.
        progress = tracker.tick, 0, None
        return self.rules.override_state(evidence.state, progress, poses, poses, dict(avatar.inventory))

    def _convert_kind(self, kind: Kind) -> Kind:
        beliefs, dialect = self._beliefs, self._beliefs.theory.dialect
        if kind.sprite_class and beliefs.kinds[kind.name].is_avatar:
            return Kind(kind.name, get_walking_class(dialect), Params(), kind.parent)
        if kind.sprite_class and kind.name in beliefs.dynamic_kinds:
            return Kind(kind.name, get_inert_class(dialect), Params(), kind.parent)
        return kind
