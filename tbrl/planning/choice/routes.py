"""Every action that starts a shortest route: to each collision, and along a plan of several collisions."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from tbrl.engine import State
from tbrl.environment.grid import MOVE_ACTIONS, Cells, shift_cells
from tbrl.planning.choice.table import Progress
from tbrl.planning.model.board import Board
from tbrl.planning.model.option_model import AbstractState, OptionModel
from tbrl.planning.model.options import CollisionPair, CollisionPredicate, Option, find_options

_MAX_CACHED_BOARDS = 64


class CollisionRoute(NamedTuple):
    option: Option
    """One of the shortest."""
    progress: Progress


class RouteFinder:
    """Finds the routes to the collisions that have a known effect or satisfy `is_test`."""

    def __init__(self, option_model: OptionModel, is_test: CollisionPredicate) -> None:
        self._option_model, self._collision_model = option_model, option_model.collision_model
        self._is_test = is_test
        self._options_by_board: dict[object, dict[CollisionPair, list[Option]]] = {}

    def find_routes(self, state: AbstractState) -> dict[CollisionPair, CollisionRoute]:
        """An action serves a collision if the shortest option from the next state is shorter."""
        shortest_options = self._find_shortest_options(state.board)
        completing_actions = {
            collision: {MOVE_ACTIONS[option.direction] for option in options}
            for collision, options in shortest_options.items()
            if options[0].steps == 1
        }
        eventful_actions = {
            action
            for collision, actions in completing_actions.items()
            for action in actions
            if not self._collision_model.can_push(*collision)
        }
        next_options = {
            action: self._find_shortest_options(board)
            for action in (MOVE_ACTIONS if shortest_options else ())
            if action not in eventful_actions and (board := self._move_avatar(state, action))
        }
        routes = {}
        for collision, (option, *_) in shortest_options.items():
            actions = completing_actions.get(collision) or {
                action
                for action, options in next_options.items()
                if collision in options and options[collision][0].steps < option.steps
            }
            progress = Progress(
                option.steps, actions or option.actions[:1], completing_actions.get(collision, ())
            )
            routes[collision] = CollisionRoute(option, progress)
        return routes

    def _find_shortest_options(self, board: Board) -> dict[CollisionPair, list[Option]]:
        cache, key = self._options_by_board, frozenset(board.cells.items())
        if key not in cache:
            if len(cache) >= _MAX_CACHED_BOARDS:
                del cache[next(iter(cache))]
            cache[key] = shortest_options = dict[CollisionPair, list[Option]]()
            for option in find_options(board, self._collision_model, self._is_test):
                options = shortest_options.setdefault(option.collision, [])
                if not options or option.steps == options[0].steps:
                    options.append(option)
        return cache[key]

    def _move_avatar(self, state: AbstractState, action: str) -> Board | None:
        """Return the board after a walk or a push, or None if `action` is neither."""
        board, model = state.board, self._option_model
        assert board.avatar is not None
        cell = shift_cells(board.cells[board.avatar], board.grid.offsets[MOVE_ACTIONS.index(action)])
        if cell & _find_free_cells(board, model):
            return replace(board, cells={**board.cells, board.avatar: cell})
        if not any(
            cells & cell and self._collision_model.can_push(board.avatar, group)
            for group, cells in board.cells.items()
        ):
            return None
        next_board = model.simulate_actions(state.state, [action], model.rules)[0].board
        is_push = next_board.sprite_counts == board.sprite_counts and next_board.cells[board.avatar] == cell
        return next_board if is_push else None


class _Waypoint(NamedTuple):
    """An action of a plan that is not a walk, taken from `cell`."""

    cell: Cells
    action: str
    remaining_steps: int
    collisions: frozenset[tuple[str, str]]
    """The pairs of kinds in the plan's next collision that is not a push."""
    collision_steps: int


class PlanTracker:
    """Measures progress along a plan, for a player who may walk between its collisions by any path."""

    def __init__(self, option_model: OptionModel, start: State, actions: Sequence[str]) -> None:
        self._waypoints: dict[object, list[_Waypoint]] = {}
        states, reports = [option_model.get_abstract_state(start)], []
        for action in actions:
            state, report = option_model.rules.trace(states[-1].state, action)
            states.append(option_model.get_abstract_state(state))
            reports.append(report)
        collision_index, collisions = len(actions) - 1, frozenset[tuple[str, str]]()
        for index, action in reversed(list(enumerate(actions))):
            board, next_board = states[index].board, states[index + 1].board
            if board.avatar is None:
                continue
            if board.sprite_counts != next_board.sprite_counts:
                collision_index = index
                collisions = frozenset((each.kind, each.other) for each in reports[index].contacts)
            cell = board.cells[board.avatar]
            next_cell = dict(zip(MOVE_ACTIONS, board.grid.shift_in_each_direction(cell), strict=True)).get(
                action
            )
            if index + 1 == len(actions) or next_board.cells != {**board.cells, board.avatar: next_cell}:
                self._waypoints.setdefault(get_layout_key(board), []).append(
                    _Waypoint(cell, action, len(actions) - index, collisions, collision_index + 1 - index)
                )

    def measure_progress(
        self, board: Board, option_model: OptionModel, routes: dict[CollisionPair, CollisionRoute]
    ) -> Progress | None:
        """Return None if `board` has left the plan. Any shortest route to its next collision serves it."""
        assert board.avatar is not None
        avatar_cell, free_cells = board.cells[board.avatar], _find_free_cells(board, option_model)
        progresses = []
        for waypoint in self._waypoints.get(get_layout_key(board), ()):
            layers = board.grid.compute_distance_layers(waypoint.cell, free_cells | avatar_cell)
            if (distance := next((n for n, layer in enumerate(layers) if layer & avatar_cell), None)) is None:
                continue
            neighbours = zip(MOVE_ACTIONS, board.grid.shift_in_each_direction(avatar_cell), strict=True)
            actions = (
                {action for action, cell in neighbours if cell & layers[distance - 1]}
                if distance
                else {waypoint.action}
            )
            for (mover, target), (_, progress) in routes.items():
                is_as_short = progress.steps == distance + waypoint.collision_steps
                if is_as_short and (mover.kind, target.kind) in waypoint.collisions:
                    actions.update(progress.actions)
            steps = distance + waypoint.remaining_steps
            progresses.append(Progress(steps, actions, actions if steps == 1 else ()))
        return min(progresses, key=lambda progress: progress.steps, default=None)


def get_layout_key(board: Board) -> object:
    """Return a key that is equal for boards that differ only in the avatar's cell."""
    return frozenset((group, group != board.avatar and cells) for group, cells in board.cells.items())


def _find_free_cells(board: Board, option_model: OptionModel) -> Cells:
    assert board.avatar is not None
    return board.grid.inside & ~option_model.collision_model.find_obstacles(board.avatar, board.cells)
