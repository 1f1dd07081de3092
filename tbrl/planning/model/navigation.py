"""The cost maps of one observation, from the outcomes of entering its cells."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, cached_property
from itertools import islice, product

from tbrl.inference.belief_state import BeliefState
from tbrl.planning.beliefs import PosteriorView
from tbrl.planning.config import PlannerConfig
from tbrl.planning.model.board import SpriteGroup
from tbrl.planning.model.cost_map import (
    ACTION_VECTORS,
    ALL_VECTORS,
    IMPASSABLE_COST,
    CellTarget,
    CostMap,
    iterate_ray,
)
from tbrl.planning.model.static_abstraction import list_stationary_poses
from tbrl.planning.rewards import RewardModel

type Stack = tuple[str, ...]
"""The kinds in one cell."""


def build_stacks(sprites: Mapping[str, Sequence[Sequence[float]]], width: int, height: int) -> list[Stack]:
    stacks: list[Stack] = [()] * (width * height)
    for kind in sorted(sprites):
        for x, y in {(round(x), round(y)) for x, y in sprites[kind]}:
            if 0 <= x < width and 0 <= y < height:
                stacks[y * width + x] += (kind,)
    return stacks


class Navigation:
    def __init__(
        self,
        evidence: BeliefState,
        beliefs: PosteriorView,
        rewards: RewardModel,
        avatar: SpriteGroup,
        static_stacks: Sequence[Stack],
        config: PlannerConfig,
    ) -> None:
        self._static_stacks, self._config = static_stacks, config
        self._evidence, self._beliefs, self._rewards, self._avatar = evidence, beliefs, rewards, avatar
        self._observation = evidence.tracker.observation
        self.avatar_cell = self.get_cells(avatar.kind)[0]

    def get_cell(self, x: float, y: float) -> int:
        width, height = self._observation.width, self._observation.height
        return min(max(round(y), 0), height - 1) * width + min(max(round(x), 0), width - 1)

    def get_cells(self, kind: str) -> list[int]:
        """Return the cells of the sprites of `kind` that are not wholly outside the level."""
        observation = self._observation
        return [
            self.get_cell(x, y)
            for x, y in observation.sprites.get(kind, ())
            if kind == self._avatar.kind or (-1 < x < observation.width and -1 < y < observation.height)
        ]

    @cached_property
    def stacks(self) -> list[Stack]:
        """The stationary kinds in each cell."""
        beliefs, stacks = self._beliefs, list(self._static_stacks)
        for kind in sorted(
            beliefs.dynamic_kinds.intersection(self._observation.sprites) - self._rewards.controlled_kinds
        ):
            poses = list_stationary_poses(self._evidence, beliefs, kind)
            for cell in {self.get_cell(pose.x, pose.y) for pose in poses}:
                stacks[cell] += (kind,)
        return stacks

    @cached_property
    def avatar_map(self) -> CostMap:
        """A deadly cell costs less while a moving sprite in it would protect the avatar."""
        beliefs, avatar, get_cost = self._beliefs, self._avatar, cache(self._compute_entry_cost)
        costs = list(map(get_cost, self.stacks))
        for kind in beliefs.dynamic_kinds.intersection(self._observation.sprites):
            if frozenset((avatar.kind, kind)) in beliefs.rules_by_pair:
                for cell in self.get_cells(kind):
                    if costs[cell] > self._config.deadly_cost and kind not in self.stacks[cell]:
                        costs[cell] = min(costs[cell], get_cost((*self.stacks[cell], kind)))
        exits = {
            cell: self.get_cells(destination)
            for kind, destination in beliefs.list_portals(avatar).items()
            for cell in self.get_cells(kind)
        }
        properties = beliefs.kinds[avatar.kind].properties
        vectors = tuple(
            vector for action, vector in ACTION_VECTORS.items() if ("action", action) in properties
        )
        wraps = beliefs.wraps_around(avatar.kind)
        return CostMap(self._observation.width, costs, exits, vectors or ALL_VECTORS, wraps)

    def build_map(self, get_cost: Callable[[Stack], int]) -> CostMap:
        return CostMap(self._observation.width, list(map(cache(get_cost), self.stacks)))

    def list_attack_cells(self, mover: str, target_cells: Iterable[int]) -> list[CellTarget]:
        """Return the cells from which the avatar can make `mover`, itself or a projectile, hit a target."""
        if mover == self._avatar.kind:
            return [(0, cell) for cell in target_cells]
        width, height, stacks = self._observation.width, self._observation.height, self.stacks
        is_open = cache(lambda stack: not self.stops_mover(mover, stack))
        is_walkable = cache(lambda stack: self._compute_entry_cost(stack) < IMPASSABLE_COST)
        is_missile = ("moves", "itself") in self._beliefs.kinds[mover].properties
        turns_in_place = self._beliefs.kinds[self._avatar.kind].settings.get("rotateInPlace")
        targets = []
        for start, vector in product(target_cells, ALL_VECTORS):
            if is_missile:
                ray = iterate_ray(width, height, start, vector, lambda cell: is_open(stacks[cell]))
                targets += [(1 + shot_range // 2, cell) for shot_range, cell in enumerate(ray)]
            elif cells := list(
                islice(iterate_ray(width, height, start, vector, lambda cell: is_walkable(stacks[cell])), 2)
            ):
                # An avatar that turns by moving must enter the cell from behind.
                targets.append((1 if turns_in_place or len(cells) == 2 else self._config.push_cost, cells[0]))
        return targets

    def list_interception_cells(self, kind: str) -> list[CellTarget]:
        """Return the cells ahead of the sprites of `kind` that the avatar is near enough to reach first.

        The initial cost is the number of ticks until the sprite arrives, if it keeps its direction.
        """
        width, height, stacks = self._observation.width, self._observation.height, self.stacks
        settings = self._beliefs.kinds[kind].settings
        cooldown, speed = (float(str(settings.get(name) or 1)) for name in ("cooldown", "speed"))
        is_open = cache(lambda stack: not self.stops_mover(kind, stack))
        avatar_y, avatar_x = divmod(self.avatar_cell, width)
        poses = (pose for pose in self._evidence.tracker.poses.get(kind, {}).values() if pose.dx or pose.dy)
        targets = []
        for pose in poses:
            start = self.get_cell(pose.x, pose.y)
            ray = iterate_ray(width, height, start, pose[2:4], lambda cell: is_open(stacks[cell]))
            for distance, cell in enumerate(ray, 1):
                y, x = divmod(cell, width)
                if abs(x - avatar_x) + abs(y - avatar_y) <= (ticks := round(distance * (cooldown / speed))):
                    targets.append((ticks, cell))
        return targets

    def compute_distance(self, targets: Iterable[CellTarget]) -> int:
        """Return the avatar's cost to the cheapest of `targets`."""
        return self.avatar_map.compute_distances(targets, self.avatar_cell)[self.avatar_cell]

    def is_deadly(self, cell: int) -> bool:
        """Return whether the stationary kinds in `cell` are known to kill the avatar."""
        outcome = self._beliefs.get_outcome(self._avatar, *map(SpriteGroup, self.stacks[cell]))
        return self._beliefs.is_fatal(self._avatar.kind, outcome)

    def stops_mover(self, mover: str, stack: Stack) -> bool:
        """Return whether a cell with `stack` blocks or destroys a sprite of `mover`, and is not removed."""
        outcome = self._beliefs.get_outcome(SpriteGroup(mover), *map(SpriteGroup, stack))
        return (outcome.is_blocked or outcome.removes_kind(mover)) and not any(
            map(outcome.removes_kind, stack)
        )

    def find_remover(self, kind: str) -> str | None:
        """Return the avatar's kind or a projectile, if it is known to remove a sprite of `kind` safely."""
        for mover in (self._avatar, *map(SpriteGroup, self._rewards.projectiles)):
            outcome = self._beliefs.get_outcome(mover, SpriteGroup(kind))
            if outcome.removes_kind(kind) and not self._beliefs.is_fatal(mover.kind, outcome):
                return mover.kind
        return None

    def _may_be_covered(self, stack: Stack) -> bool:
        """Return whether a deadly `stack` may move away, or a moving sprite on it may protect the avatar."""
        beliefs, avatar = self._beliefs, self._avatar
        return any(
            kind in stack
            or beliefs.is_untested(avatar.kind, kind)
            or not beliefs.is_fatal(
                avatar.kind, beliefs.get_outcome(avatar, *map(SpriteGroup, (*stack, kind)))
            )
            for kind in beliefs.dynamic_kinds.intersection(beliefs.kinds.leaves)
            - self._rewards.controlled_kinds
        )

    def _compute_entry_cost(self, stack: Stack) -> int:
        beliefs, avatar, groups = self._beliefs, self._avatar, list(map(SpriteGroup, stack))
        cost = 1.0
        for group in groups:
            if beliefs.is_untested(avatar.kind, group.kind):
                cost += self._config.untested_cost + self._config.deadly_cost * sum(
                    probability
                    for outcome, probability in beliefs.predict_outcomes(avatar, group).items()
                    if outcome.is_blocked or beliefs.is_fatal(avatar.kind, outcome)
                )
        outcome = beliefs.get_outcome(avatar, *groups)
        is_fatal = beliefs.is_fatal(avatar.kind, outcome) or outcome.health_change < 0
        if is_fatal or outcome.is_blocked:
            remaining = tuple(kind for kind in stack if not self.find_remover(kind))
            if remaining != stack:
                return self._config.removal_cost + self._compute_entry_cost(remaining)
            is_passable = is_fatal and (outcome.health_change < 0 or self._may_be_covered(stack))
            return round(cost) + (self._config.deadly_cost if is_passable else IMPASSABLE_COST)
        harm = max(0, -self._rewards.compute_reward(avatar, outcome))
        return round(
            cost + self._config.push_cost * outcome.moves_target + self._config.deadly_cost * min(1, harm)
        )
