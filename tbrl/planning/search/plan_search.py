"""The entry point of the search: a plan for one goal under one theory, within a budget of nodes."""

import math
from collections.abc import Callable, Iterable, Mapping, Sized
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap
from operator import attrgetter

from tbrl.engine import Report, Rules, State
from tbrl.inference.belief_state import BeliefState
from tbrl.language import EDGE, Level, Theory
from tbrl.planning.config import DEFAULT_CONFIG, PlannerConfig
from tbrl.planning.model.board import SpriteGroup, simulate_route
from tbrl.planning.model.move_model import MoveModel
from tbrl.planning.model.option_model import AbstractState, OptionModel
from tbrl.planning.model.options import CollisionPair
from tbrl.planning.model.theory_traits import TheoryTraits
from tbrl.planning.model.tool_matching import ToolMatching, build_tool_matching
from tbrl.planning.search.best_first import estimate_distance, search_options
from tbrl.planning.search.goals import CauseCollision, CountGoal, DecreaseCount, EnableCollision, Goal, Win
from tbrl.planning.search.landmarks import find_landmarks
from tbrl.planning.search.move_search import search_moves
from tbrl.planning.search.plan_cache import PlanCache
from tbrl.planning.search.problem import SearchProblem, SearchStage
from tbrl.planning.search.width import WidthVariant, release_searches, search_width

_MAX_SUSPENDED_SEARCHES = 4


@dataclass(frozen=True)
class SearchResult:
    actions: list[str] | None
    """The plan, or None if none was found. It is empty if the goal already holds."""
    state: State | None
    """The state after `actions`."""
    is_exhausted: bool
    """Whether a larger budget cannot help."""
    node_count: int
    """The nodes spent on this state and goal, in this call and in those that it resumed."""


@dataclass
class _ScheduledStage:
    """The stage with the lowest `virtual_time` runs next. Each node adds `1 / share` to it."""

    stage: SearchStage
    share: float
    virtual_time: float = 0
    is_complete: bool = False
    """Whether no other stage can find a plan once this one is exhausted."""


@dataclass
class _SuspendedSearch:
    problem: SearchProblem
    stages: list[_ScheduledStage]
    node_count: int = 0


class _TheoryBeliefs(BeliefState):
    """The beliefs that `theory` is true of all pairs of kinds except `untested_pairs`."""

    def __init__(self, theory: Theory, level: Level, untested_pairs: frozenset[frozenset[str]]) -> None:
        super().__init__(theory.dialect)
        self.seen, self.rules, self.level = theory, Rules(theory), level
        self.untested_pairs = untested_pairs

    def has_collided(self, kind: str, other_kind: str) -> bool:
        return frozenset((kind, other_kind)) not in self.untested_pairs


class PlanSearch:
    """Searches in the states of `level` under `theory`, and caches what it probes.

    A plan causes no collision of `untested_pairs`, except as its goal. `check_deadline` is called often, and
    may raise an exception to interrupt the search.
    """

    def __init__(
        self,
        theory: Theory,
        level: Level,
        config: PlannerConfig = DEFAULT_CONFIG,
        check_deadline: Callable[[], None] = lambda: None,
        untested_pairs: frozenset[frozenset[str]] = frozenset(),
    ) -> None:
        self._beliefs = _TheoryBeliefs(theory, level, untested_pairs)
        self._config, self._check_deadline = config, check_deadline
        self._traits = TheoryTraits(theory)
        self._suspended_searches: dict[object, _SuspendedSearch] = {}

    @cached_property
    def option_model(self) -> OptionModel:
        return OptionModel(self._beliefs, self._check_deadline, None)

    def find_plan(
        self,
        state: State,
        goal: Goal,
        budget: int,
        loss_weight: float = 1,
        *,
        use_width: bool = True,
        cache: PlanCache | None = None,
    ) -> SearchResult:
        """Search until `budget` nodes are spent. A call with the same `state` object and goal resumes.

        `loss_weight` is the cost in pushes of one unit of reachability loss. Without `use_width`, the search
        finds nothing on a board with moving sprites. `cache` stores a plan that took more than
        `search_budget` nodes, and supplies its remainder for as long as the engine confirms it.
        """
        key = state.handle, goal, loss_weight, use_width
        if (search := self._suspended_searches.pop(key, None)) is None:
            problem = SearchProblem(self._beliefs.rules, state, goal, self._beliefs.untested_pairs)
            if _is_satisfied(goal, state):
                return SearchResult([], state, False, 0)
            for actions in cache.iterate_remainders(problem) if cache else ():
                if plan := self._replay_plan(problem, actions):
                    return SearchResult(*plan, False, 0)
            search = _SuspendedSearch(problem, self._create_stages(problem, loss_weight, use_width))
        result = self._resume_search(search, budget)
        if result.actions is None and not result.is_exhausted:
            self._suspended_searches[key] = search
            if len(self._suspended_searches) > _MAX_SUSPENDED_SEARCHES:
                del self._suspended_searches[next(iter(self._suspended_searches))]
        else:
            search.stages.clear()
        release_searches()
        if (
            cache
            and result.actions
            and result.node_count > self._config.search_budget
            and not isinstance(goal, EnableCollision)
        ):
            cache.store_plan(search.problem, result.actions)
        return result

    def is_deterministic(self, state: State) -> bool:
        """Return whether no kind on the board, and no kind that those spawn, is known to be stochastic."""
        return self._traits.is_deterministic(state.sprites())

    def _resume_search(self, search: _SuspendedSearch, budget: int) -> SearchResult:
        while search.stages and search.node_count <= budget:
            self._check_deadline()
            scheduled = min(search.stages, key=attrgetter("virtual_time"))
            try:
                node_count = next(scheduled.stage)
            except StopIteration as stop:
                search.stages.remove(scheduled)
                if stop.value is not None and (plan := self._replay_plan(search.problem, stop.value)):
                    return SearchResult(*plan, False, search.node_count)
                if scheduled.is_complete and stop.value is None:
                    search.stages.clear()
                continue
            search.node_count += node_count
            scheduled.virtual_time += node_count / scheduled.share
        return SearchResult(None, None, not search.stages, search.node_count)

    def _create_stages(
        self, problem: SearchProblem, loss_weight: float, use_width: bool
    ) -> list[_ScheduledStage]:
        """The search over options runs alone for `search_budget` nodes, because its plans are short."""
        config, traits, sprites = self._config, self._traits, problem.state.sprites()
        may_survive = isinstance(problem.goal, Win) and self._beliefs.has_timeout_win
        is_still = traits.dynamic_kinds.isdisjoint(sprites)
        use_moves = (
            is_still and config.move_search_share > 0 and _count_sprites(sprites, traits.avatar_kinds) == 1
        )
        is_complete = use_moves and traits.has_only_moves
        goals = self._list_feasible_goals(problem) if is_still else []
        stages = []
        if goals and traits.slow_avatar_kinds.isdisjoint(sprites):
            start = self.option_model.get_abstract_state(problem.state)
            for goal in goals:
                stages.append(
                    _ScheduledStage(
                        search_options(self.option_model, start, goal, loss_weight), 1 / len(goals)
                    )
                )
        delay = config.search_budget if stages else 0
        if goals and use_moves:
            stage = self._search_moves(problem)
            stages.append(
                _ScheduledStage(stage, config.move_search_share, delay, is_complete and not may_survive)
            )
        if use_width and traits.is_deterministic(sprites):
            variants: list[WidthVariant] = ["survive"] if may_survive else []
            if not is_complete and (problem.count_goals or not may_survive):
                variants += ["plain", "guided"] if is_still or find_landmarks(problem) else ["plain"]
            stages += [
                _ScheduledStage(search_width(problem, config, variant), 1, delay) for variant in variants
            ]
        return stages

    def _list_feasible_goals(self, problem: SearchProblem) -> list[CountGoal | CauseCollision]:
        """Return the goal, or the counts that would win, except those that are proven dead ends."""
        goal = problem.goal
        goals: list[CountGoal | CauseCollision] = (
            [goal] if isinstance(goal, CauseCollision) else [*problem.count_goals]
        )
        if not self._is_relaxation_sound(problem.state):
            return goals
        start = self.option_model.get_abstract_state(problem.state)
        if isinstance(goal, CauseCollision) and any(
            goal.matches_collision(mover, SpriteGroup(EDGE)) for mover in start.relaxed_graph.exiting_movers
        ):
            return goals
        return [
            goal
            for goal in goals
            if estimate_distance(start, goal) is not None and self._has_enough_tools(start, goal)
        ]

    def _has_enough_tools(self, start: AbstractState, goal: CountGoal | CauseCollision) -> bool:
        board = start.board
        if (
            not isinstance(goal, DecreaseCount)
            or not board.avatar
            or not (matching := self._build_matching(start, goal))
        ):
            return True
        gap = goal.compute_gap(board.count_sprites(goal.kinds))
        return (
            matching.estimate_pushes(lambda group: board.cells.get(group, 0), board.cells[board.avatar], gap)
            < math.inf
        )

    def _build_matching(self, start: AbstractState, goal: CountGoal) -> ToolMatching | None:
        if (
            self._config.use_tool_matching
            and isinstance(goal, DecreaseCount)
            and self._is_relaxation_sound(start.state)
        ):
            return build_tool_matching(start.relaxed_graph, goal.kinds)
        return None

    def _is_relaxation_sound(self, state: State) -> bool:
        """No plan takes the avatar out of the level, but one may push a tool out."""
        return self._traits.has_pairwise_effects and not any(
            mover.kind not in self._traits.avatar_kinds and self._beliefs.has_collided(mover.kind, EDGE)
            for mover in self.option_model.get_abstract_state(state).relaxed_graph.exiting_movers
        )

    def _search_moves(self, problem: SearchProblem) -> SearchStage:
        goal, start = problem.goal, self.option_model.get_abstract_state(problem.state)
        is_goal = goal.matches_collision if isinstance(goal, CauseCollision) else lambda *_: False
        model = MoveModel(problem.rules, self._traits, self._beliefs.level, problem.untested_pairs, is_goal)
        matchings = {
            count_goal: self._build_matching(start, count_goal) for count_goal in problem.count_goals
        }
        return (yield from search_moves(problem, model, matchings, self._config))

    def _replay_plan(self, problem: SearchProblem, actions: list[str]) -> tuple[list[str], State] | None:
        """Return `actions` up to the goal and the state after them, or None if they miss it in the engine."""
        goal, state = problem.goal, problem.state
        if type(goal) is CauseCollision:
            for step_count, action in enumerate(actions, 1):
                state, report = problem.rules.trace(state, action)
                if state.outcome == "win" or any(
                    starmap(goal.matches_collision, self._list_collisions(state, report))
                ):
                    return actions[:step_count], state
            return None
        state = simulate_route(problem.rules, state, actions).state
        is_valid = (
            state.outcome != "loss" if isinstance(goal, EnableCollision) else _is_satisfied(goal, state)
        )
        return (actions, state) if is_valid else None

    def _list_collisions(self, state: State, report: Report) -> list[CollisionPair]:
        """Return the collisions in `report`, and one with the edge for each kind outside the level."""
        level = self._beliefs.level
        return [(SpriteGroup(*contact[:2]), SpriteGroup(*contact[2:4])) for contact in report.contacts] + [
            (SpriteGroup(kind), SpriteGroup(EDGE))
            for kind, positions in state.sprites().items()
            if not all(0 <= x <= level.width - 1 and 0 <= y <= level.height - 1 for x, y in positions)
        ]


def _is_satisfied(goal: Goal, state: State) -> bool:
    if state.outcome or isinstance(goal, Win | CauseCollision):
        return state.outcome == "win"
    return not goal.compute_gap(_count_sprites(state.sprites(), goal.kinds))


def _count_sprites(sprites: Mapping[str, Sized], kinds: Iterable[str]) -> int:
    return sum(len(sprites.get(kind, ())) for kind in kinds)
