"""The routes of the paper's planner. Routes that share their final step are simulated only once."""

from collections.abc import Hashable
from functools import cache
from random import Random
from typing import NamedTuple

from tbrl.agent.paper.option_detector import CollisionTarget, OptionDetector
from tbrl.engine import Rules
from tbrl.environment.grid import Cells
from tbrl.planning.model.board import SpriteGroup
from tbrl.planning.model.option_model import AbstractState, OptionModel

type KindPair = frozenset[str]
type RouteOutcome = tuple[AbstractState, float]
"""The final state of a route, and the points scored on it."""


class CachedRoute(NamedTuple):
    """A route on which no observed rule has an effect before the final step."""

    final_step_key: Hashable
    """Equal for routes that take the same final step from the same state."""
    crossed_pairs: frozenset[KindPair]
    """The pairs that can collide before the final step. Only guesses on these can alter that prefix."""
    is_blocked: bool
    """Whether the final step also creates and removes nothing, and displaces only the mover."""


class _RouteStart(NamedTuple):
    layout: Hashable
    """The mover, and the cells of all sprites except the mover and the avatar."""
    crossed_pairs: frozenset[KindPair]
    overlap_cells: Cells
    """The cells that hold more than one sprite."""


class RouteCache:
    """The collision targets and routes of each state, shared by all particles."""

    def __init__(self, option_model: OptionModel, rules: Rules, rng: Random) -> None:
        self.option_model, self._rules = option_model, rules
        self.get_detector = cache(
            lambda state: OptionDetector(state.board, option_model.collision_model, rng)
        )
        self._get_start = cache(self._analyze_start)
        self._blocked_outcomes: dict[Hashable, RouteOutcome] = {}

    def get_route(
        self, state: AbstractState, collision: CollisionTarget, route: list[str]
    ) -> CachedRoute | None:
        mover, source, target, cell = collision
        if (start := self._get_start(state, mover, source)) is None or start.overlap_cells & cell:
            return None
        outcome = self.option_model.collision_model.get_outcome(mover, target)
        is_blocked = not (outcome and (outcome.has_side_effect or outcome.is_push))
        return CachedRoute((start.layout, cell, route[-1]), start.crossed_pairs, is_blocked)

    def simulate_blocked_route(
        self, state: AbstractState, route: list[str], cached_route: CachedRoute
    ) -> RouteOutcome:
        """Return the outcome of `route` under the observed rules."""
        if (result := self._blocked_outcomes.get(cached_route.final_step_key)) is None:
            result = self._blocked_outcomes[cached_route.final_step_key] = self.option_model.simulate_actions(
                state.state, route, self._rules
            )
        return result

    def _analyze_start(self, state: AbstractState, mover: SpriteGroup, source: Cells) -> _RouteStart | None:
        """Return what all routes of the `mover` at `source` share, or None if they cannot be cached.

        Caching requires a board without stacks, and a single avatar that is the mover or is known to push it.
        """
        collision_model, board, avatar = self.option_model.collision_model, state.board, state.board.avatar
        if avatar is None or board.has_stacks or board.count_sprites(collision_model.avatars) > 1:
            return None
        occupied = overlap_cells = 0
        for cells in board.cells.values():
            overlap_cells |= occupied & cells
            occupied |= cells
        if overlap_cells & source or not (mover == avatar or collision_model.can_push(avatar, mover)):
            return None
        crossings = [
            (moving, group)
            for moving in {avatar, mover}
            for group in board.cells
            if collision_model.can_pass(moving, group)
        ]
        crossings += [(avatar, mover)] * (mover != avatar)
        other_cells = {**board.cells, mover: board.cells[mover] ^ source, avatar: 0}
        crossed_pairs = frozenset(frozenset((moving.kind, other.kind)) for moving, other in crossings)
        return _RouteStart((mover, frozenset(other_cells.items())), crossed_pairs, overlap_cells)
