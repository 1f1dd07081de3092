"""The option-level model of the game under the observed rules: abstract states and their transitions."""

from collections.abc import Callable, Sequence
from functools import cached_property
from weakref import WeakValueDictionary

from tbrl.engine import Rules, State
from tbrl.inference.belief_state import BeliefState
from tbrl.planning.model.board import Board, BoardBuilder, RouteResult, simulate_route
from tbrl.planning.model.collision_model import CollisionModel
from tbrl.planning.model.options import Option, find_options
from tbrl.planning.model.relaxed_planning_graph import RelaxedPlanningGraph


class AbstractState:
    """An engine state with its board, and its lazily computed options."""

    def __init__(
        self, state: State, outcome: str | None, board: Board, key: str, collision_model: CollisionModel
    ) -> None:
        self.state, self.outcome, self.board, self.key = state, outcome, board, key
        self._collision_model = collision_model

    @cached_property
    def equivalence_key(self) -> object:
        """A key that is equal for states that differ only in the avatar's cell within its free region."""
        board = self.board
        if board.avatar is None:
            return self.key
        free = board.grid.inside & ~self._collision_model.find_obstacles(board.avatar, board.cells)
        return frozenset(
            {**board.cells, board.avatar: board.grid.flood_fill(board.cells[board.avatar], free)}.items()
        )

    @cached_property
    def relaxed_graph(self) -> RelaxedPlanningGraph:
        return RelaxedPlanningGraph(self.board, self._collision_model)

    @cached_property
    def options(self) -> list[Option]:
        """The options whose collision has a known effect."""
        return find_options(self.board, self._collision_model)


class OptionModel:
    """Valid until the evidence changes. `check_deadline` is called for every simulated option."""

    def __init__(
        self, evidence: BeliefState, check_deadline: Callable[[], None], previous: OptionModel | None
    ) -> None:
        self._evidence, self._check_deadline = evidence, check_deadline
        self._version = evidence.version, evidence.prediction_error_count
        self._level, self.rules = evidence.level, evidence.rules
        is_reusable = previous is not None and previous.collision_model.theory is evidence.seen
        self.collision_model: CollisionModel = (
            previous.collision_model if previous and is_reusable else CollisionModel(evidence)
        )
        self.collision_model.refresh_tested_pairs()
        self._board_builder = BoardBuilder(evidence.level, self.collision_model.avatars)
        self._abstract_states: WeakValueDictionary[str, AbstractState] = WeakValueDictionary()

    def is_current(self) -> bool:
        evidence = self._evidence
        return (
            self._version == (evidence.version, evidence.prediction_error_count)
            and self._level is evidence.level
        )

    def get_abstract_state(self, state: State) -> AbstractState:
        return self._intern_state(simulate_route(self.rules, state, ()))

    def apply_option(self, abstract_state: AbstractState, option: Option) -> AbstractState:
        """Return the state after `option` under the observed rules."""
        self._check_deadline()
        return self._intern_state(simulate_route(self.rules, abstract_state.state, option.actions))

    def simulate_actions(
        self, state: State, actions: Sequence[str], rules: Rules
    ) -> tuple[AbstractState, float]:
        """Return the state and points after `actions` under `rules`."""
        self._check_deadline()
        route_result = simulate_route(rules, state, actions)
        return self._intern_state(route_result), route_result.points

    def _intern_state(self, route_result: RouteResult) -> AbstractState:
        key = f"{route_result.outcome}{route_result.changes}"
        abstract_state = self._abstract_states.get(key)
        if abstract_state is None:
            board = self._board_builder.build_board(route_result)
            abstract_state = self._abstract_states[key] = AbstractState(
                route_result.state, route_result.outcome, board, key, self.collision_model
            )
        return abstract_state
