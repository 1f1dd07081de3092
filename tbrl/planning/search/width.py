"""Width search over primitive actions, which runs in prolog/agent/width_search.pl."""

from collections import deque
from itertools import permutations
from typing import Literal

from tbrl.engine import ACTIONS, Predicate
from tbrl.engine.terms import PrologValue, format_compound
from tbrl.inference.belief_state import get_dynamic_kinds
from tbrl.language import EDGE, get_hierarchy
from tbrl.language.limits import MAX_MAGNITUDE
from tbrl.planning.config import PlannerConfig
from tbrl.planning.model.board import SpriteGroup
from tbrl.planning.model.move_model import MAX_SETTLING_TICKS
from tbrl.planning.search.goals import CauseCollision, DecreaseCount, EnableCollision, Win
from tbrl.planning.search.landmarks import find_landmarks
from tbrl.planning.search.problem import SearchProblem, SearchStage

_start_search = Predicate("width_search", "start_search", "agent/width_search.pl", brief=True)
_resume_search = Predicate("width_search", "resume_search", brief=True)
_stop_search = Predicate("width_search", "stop_search", brief=True)

type WidthVariant = Literal["plain", "guided", "survive"]

_SLICE_SIZE = 250
"""The number of nodes that Prolog searches in one call."""
_abandoned_handles: deque[int] = deque()


def search_width(
    problem: SearchProblem, config: PlannerConfig, variant: WidthVariant = "plain"
) -> SearchStage:
    """Search for `problem.goal`.

    The `guided` variant follows landmarks and, from a still board, acts only once the board is still again.
    The `survive` variant searches depth first, for a win by timeout.
    """
    handle = _start_search(problem.rules, problem.state, _serialize_problem(problem, config, variant))
    try:
        while (result := _resume_search(handle))[0] == "running":
            yield _SLICE_SIZE
    finally:
        # The garbage collector may run this during a call, so `release_searches` frees the handle.
        _abandoned_handles.append(handle)
    if result[0] != "found":
        return None
    actions: list[str] = result[1]
    return actions[:-1] if isinstance(problem.goal, EnableCollision) else actions


def release_searches() -> None:
    """Free the memory of the searches that have ended or been discarded."""
    while _abandoned_handles:
        _stop_search(_abandoned_handles.popleft())


def _serialize_problem(
    problem: SearchProblem, config: PlannerConfig, variant: WidthVariant
) -> dict[str, PrologValue]:
    theory, goal = problem.rules.theory, problem.goal
    kinds, dynamic_kinds = get_hierarchy(theory), get_dynamic_kinds(theory)
    actions = [
        action for action in ACTIONS if any(("action", action) in kinds[k].properties for k in kinds.avatars)
    ]
    goal_pairs = sorted(goal.pairs, key=repr) if isinstance(goal, CauseCollision) else []
    goal_kinds = {kind for count_goal in problem.count_goals for kind in count_goal.kinds}
    landmarks = find_landmarks(problem) if variant == "guided" and config.cell_weight else []
    is_settling = variant == "guided" and dynamic_kinds.isdisjoint(problem.state.sprites())
    return {
        "goal": "survive" if variant == "survive" else _serialize_goal(problem, goal_pairs),
        "actions": ["wait", *actions],
        "counted_kinds": [kind for kind in kinds if kind not in dynamic_kinds or kind in goal_kinds],
        "untested_pairs": [
            format_compound("pair", *kind_names)
            for pair in sorted(map(sorted, problem.untested_pairs))
            for kind_names in permutations((pair[0], pair[-1]))
        ],
        "edge_kinds": sorted(
            kind for pair in problem.untested_pairs if EDGE in pair for kind in pair - {EDGE}
        ),
        "edge_goal_kinds": [
            _serialize_side(side)[0] for pair in goal_pairs if EDGE in pair for side in pair if side != EDGE
        ],
        "novelty_penalties": format_compound(
            "penalties", 0, config.novelty_penalty, 2 * config.novelty_penalty
        ),
        "goal_weight": config.goal_weight,
        "cell_weight": config.cell_weight,
        "landmarks": [[format_compound("pair", *pair) for pair in sorted(pairs)] for pairs in landmarks],
        "transient_kinds": sorted(dynamic_kinds),
        "max_waits": MAX_SETTLING_TICKS if is_settling else 0,
        "slice_size": _SLICE_SIZE,
    }


def _serialize_goal(
    problem: SearchProblem, goal_pairs: list[tuple[str | SpriteGroup, str | SpriteGroup]]
) -> PrologValue:
    if isinstance(problem.goal, CauseCollision):
        pairs = (format_compound("pair", *_serialize_side(a), *_serialize_side(b)) for a, b in goal_pairs)
        return format_compound("collision", pairs)
    ranges = (
        format_compound(
            "range",
            sorted(goal.kinds),
            *((0, goal.limit) if isinstance(goal, DecreaseCount) else (goal.limit, MAX_MAGNITUDE)),
        )
        for goal in problem.count_goals
    )
    return format_compound("win" if isinstance(problem.goal, Win) else "counts", ranges)


def _serialize_side(side: str | SpriteGroup) -> tuple[str, PrologValue]:
    if isinstance(side, str):
        return side, "any"
    return side.kind, [format_compound("-", *item) for item in side.inventory]
