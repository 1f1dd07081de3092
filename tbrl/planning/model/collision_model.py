"""The outcome of each collision under the observed rules, determined by probing the engine.

A probe simulates one step on a minimal level with one row of sprites, so the planner depends on no effect's
name.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from tbrl.engine import Rules
from tbrl.environment.grid import Cells
from tbrl.inference.belief_state import BeliefState
from tbrl.language import Level, Placement, get_hierarchy
from tbrl.planning.model.board import BoardBuilder, SpriteGroup, simulate_route


@dataclass(frozen=True)
class CollisionOutcome:
    """The result of a probe. Distances are in cells from the target, in the mover's direction."""

    results: tuple[tuple[SpriteGroup, int], ...]
    """The surviving and newly created sprites, each with its distance."""
    is_passable: bool
    """Whether the mover enters the target's cell with no other effect."""
    is_push: bool
    has_side_effect: bool
    """Whether anything other than a position changed."""
    destroys_mover: bool
    """Whether the only effect is the removal of the mover."""
    mover_stays: bool
    """Whether the mover remains in its original cell."""
    remainder: SpriteGroup | None
    """The group in the target's cell afterwards, other than the mover."""
    removed_kinds: frozenset[str]
    """Those of the two kinds whose count decreased."""
    eliminated_kinds: frozenset[str]
    """The kinds that are removed from the whole board."""


class CollisionModel:
    """Collision outcomes for one observed theory. `refresh_tested_pairs` rereads which pairs collided."""

    def __init__(self, evidence: BeliefState) -> None:
        self._evidence, self.theory = evidence, evidence.seen
        self._rules = Rules(replace(self.theory, terminations=()))
        kinds = get_hierarchy(self.theory)
        self.avatars = frozenset(kinds.avatars)
        self._control_kinds = [
            kind.name for kind in self.theory.kinds if kind.sprite_class and kind.name not in self.avatars
        ]
        self._probe_results: dict[tuple[SpriteGroup, SpriteGroup], CollisionOutcome] = {}
        self._pushers: dict[SpriteGroup, tuple[SpriteGroup, ...]] = {}
        self._outcomes: dict[tuple[SpriteGroup, SpriteGroup], CollisionOutcome | None] = {}

    def refresh_tested_pairs(self) -> None:
        self._outcomes.clear()

    def is_avatar(self, group: SpriteGroup) -> bool:
        return group.kind in self.avatars

    def get_outcome(self, mover: SpriteGroup, target: SpriteGroup) -> CollisionOutcome | None:
        """Return the outcome, or None if the two kinds have never collided.

        `mover` must be the avatar or a group that is known to be pushable.
        """
        collision = mover, target
        try:
            return self._outcomes[collision]
        except KeyError:
            has_collided = self._evidence.has_collided(mover.kind, target.kind) and not self.is_avatar(target)
            if has_collided and collision not in self._probe_results:
                self._probe_results[collision] = self._probe_collision(mover, target)
            return self._outcomes.setdefault(
                collision, self._probe_results[collision] if has_collided else None
            )

    def can_pass(self, mover: SpriteGroup, target: SpriteGroup) -> bool:
        return (outcome := self.get_outcome(mover, target)) is not None and outcome.is_passable

    def can_push(self, mover: SpriteGroup, target: SpriteGroup) -> bool:
        return (outcome := self.get_outcome(mover, target)) is not None and outcome.is_push

    def get_useful_outcome(self, mover: SpriteGroup, target: SpriteGroup) -> CollisionOutcome | None:
        """Return the outcome, or None if it is unknown, has no effect or only kills the avatar."""
        outcome = self.get_outcome(mover, target)
        if outcome is None or (outcome.destroys_mover and self.is_avatar(mover)):
            return None
        return outcome if outcome.has_side_effect or outcome.is_push else None

    def find_obstacles(self, mover: SpriteGroup, cells: Mapping[SpriteGroup, Cells]) -> Cells:
        """Return the cells that `mover` is not known to cross without an effect."""
        blocked = 0
        for group, occupied in cells.items():
            if group.kind not in self.avatars and not self.can_pass(mover, group):
                blocked |= occupied
        return blocked

    def can_leave_level(self, mover: SpriteGroup) -> bool:
        """Return whether the edge lets `mover`, which must be the avatar or pushable, move."""
        row = (*self._pushers.get(mover, ()), mover)
        placements = tuple(Placement(kind, x, 0, inventory) for x, (kind, inventory) in enumerate(row))
        state = self._rules.start(Level(len(row), 1, placements))
        return bool(simulate_route(self._rules, state, ["right"]).changes)

    def _probe_collision(self, mover: SpriteGroup, target: SpriteGroup) -> CollisionOutcome:
        push_chain = (*self._pushers.get(mover, ()), mover)
        target_x = len(push_chain)
        placements = [
            Placement(kind, x, 0, inventory) for x, (kind, inventory) in enumerate((*push_chain, target))
        ]
        placements += [Placement(kind, x, 2) for x, kind in enumerate(self._control_kinds)]
        level = Level(max(target_x + 3, len(self._control_kinds)), 3, tuple(placements))
        board_builder = BoardBuilder(level, self.avatars)
        route_result = simulate_route(self._rules, self._rules.start(level), ["right"])
        final_cells, get_cell = board_builder.build_board(route_result).cells, board_builder.grid.get_cell

        row_sprites = [
            (group, x - target_x)
            for x in range(target_x + 2)
            for group, cells in final_cells.items()
            if cells & get_cell(x, 0)
        ]
        for pusher in push_chain[:-1]:
            if rearmost := next((item for item in row_sprites if item[0].kind == pusher.kind), None):
                row_sprites.remove(rearmost)
        results = tuple((group, distance) for group, distance in row_sprites if distance >= -1)
        remaining_kinds = [group.kind for group, _ in results]
        involved = [mover.kind, target.kind]
        eliminated_kinds = frozenset(
            kind
            for x, kind in enumerate(self._control_kinds)
            if not final_cells.get(SpriteGroup(kind), 0) & get_cell(x, 2)
        )
        has_side_effect = sorted(group for group, _ in results) != sorted((mover, target)) or bool(
            eliminated_kinds or route_result.points
        )
        groups_at_target = [group for group, distance in results if distance == 0]
        entered = next(
            (group for group in groups_at_target if group.kind == mover.kind or self.is_avatar(group)), None
        )
        outcome = CollisionOutcome(
            results=results,
            is_passable=not has_side_effect and len(groups_at_target) == 2,
            is_push=not has_side_effect and (target, 1) in results,
            has_side_effect=has_side_effect,
            destroys_mover=results == ((target, 0),) and not eliminated_kinds,
            mover_stays=any(distance == -1 for _, distance in results),
            remainder=next((group for group in groups_at_target if group is not entered), None),
            removed_kinds=frozenset(
                kind for kind in involved if remaining_kinds.count(kind) < involved.count(kind)
            ),
            eliminated_kinds=eliminated_kinds,
        )
        if outcome.is_push:
            self._pushers.setdefault(target, push_chain)
        return outcome
