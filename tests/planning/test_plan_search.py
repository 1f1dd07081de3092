"""The search entry point and each of its stages, checked in the engine and against exhaustive search."""

import ctypes
import math
from collections import deque
from itertools import pairwise, permutations
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tbrl.engine import Game
from tbrl.environment.grid import MOVE_ACTIONS
from tbrl.language import EDGE, parse, parse_level
from tbrl.planning.config import PlannerConfig
from tbrl.planning.model.assignment import compute_assignment_cost
from tbrl.planning.model.board import SpriteGroup
from tbrl.planning.model.move_model import MoveModel
from tbrl.planning.model.theory_traits import TheoryTraits
from tbrl.planning.model.tool_matching import build_tool_matching
from tbrl.planning.search.best_first import estimate_distance
from tbrl.planning.search.goals import CauseCollision, DecreaseCount, EnableCollision, IncreaseCount, Win
from tbrl.planning.search.landmarks import find_landmarks
from tbrl.planning.search.move_search import search_moves
from tbrl.planning.search.plan_cache import PlanCache
from tbrl.planning.search.plan_search import PlanSearch
from tbrl.planning.search.plan_shortening import shorten_plan
from tbrl.planning.search.problem import SearchProblem
from tbrl.planning.search.width import search_width

KINDS = {
    "floor": "Immovable",
    "spot": "Immovable",
    "pit": "Immovable",
    "gem": "Immovable",
    "key": "Resource limit=9",
    "door": "Immovable",
    "box": "Passive",
    "placed": "Passive",
    "wall": "Immovable",
    "avatar": "OrientedAvatar rotateInPlace=False",
}
CHARACTERS = {"s": "spot", "P": "spot placed", ".": "floor"} | {
    kind[0].replace("a", "A"): f"floor {kind}"
    for kind in ("pit", "gem", "key", "door", "box", "wall", "avatar")
}
WALLS = ("avatar wall EOS > stepBack",)
PUSHES = ("box avatar > bounceForward", "box wall box placed EOS > undoAll")
SOKOBAN = (
    *WALLS,
    "placed avatar > bounceForward",
    *PUSHES,
    "placed wall box placed EOS > undoAll",
    "box spot > transformTo stype=placed",
    "placed floor > transformTo stype=box",
)
BRIDGES = (*WALLS, *PUSHES, "avatar pit > killSprite", "pit box > killBoth", "gem avatar > killSprite")
DOORS = (
    *WALLS,
    "key avatar > collectResource",
    "door avatar > killIfOtherHasMore resource=key limit=2",
    "avatar door > stepBack",
    "gem avatar > killSprite",
)
WRAPPING = ("avatar EOS > wrapAround", "box avatar > bounceForward", "box EOS > wrapAround")
WRAPPING += ("avatar wall > stepBack", "box wall box > undoAll", "box spot > killSprite")
TASKS = {
    "sokoban": (SOKOBAN, "box", "Abbssw"),
    "placed": (SOKOBAN, "box", "AbPsw"),
    "bridges": (BRIDGES, "gem", "Abbpppppgww"),
    "pits": (BRIDGES, "pit", "Abbppw"),
    "doors": (DOORS, "gem", "Akkddggwwww"),
    "reusable tool": ((*WALLS, *PUSHES, "pit box > killSprite"), "pit", "Abpp"),
    "reusable spot": (SOKOBAN[:-1], "box", "Abbs"),
    "wrapping": (WRAPPING, "box", "Abswwww"),
}


def build_game(rules, counted_kind, level, terminations=None, **kinds):
    characters = CHARACTERS | {kind[0].upper(): f"floor {kind}" for kind in kinds if kind not in KINDS}
    sections = {
        "SpriteSet": [f"{kind} > {sprite_class}" for kind, sprite_class in (KINDS | kinds).items()],
        "LevelMapping": [f"{character} > {names}" for character, names in characters.items()],
        "InteractionSet": rules,
        "TerminationSet": [
            "SpriteCounter stype=avatar limit=0 win=False",
            *(terminations or [f"SpriteCounter stype={counted_kind} limit=0 win=True"]),
        ],
    }
    text = "".join(
        f"  {name}\n" + "".join(f"    {line}\n" for line in lines) for name, lines in sections.items()
    )
    theory = parse(f"BasicGame\n{text}", dialect="gvgai")
    return Game(theory, parse_level("\n".join(level.split()), theory, "level"))


def generate_game(task, seed):
    rules, counted_kind, sprites = TASKS[task]
    cells = list(sprites.ljust(16, "."))
    Random(seed).shuffle(cells)
    return build_game(rules, counted_kind, " ".join("".join(cells[row : row + 4]) for row in range(0, 16, 4)))


def count_fewest_pushes(game):
    """Return the fewest pushes of any win, by 0-1 breadth-first search of the engine's states."""

    def get_tool_cells(sprites):
        return sorted(sprites.get("box", []) + sprites.get("placed", []))

    queue, visited = deque([(game.reset(), 0)]), set()
    while queue:
        state, push_count = queue.popleft()
        if state.outcome == "win":
            return push_count
        if (key := repr(sprites := state.sprites())) not in visited and not state.outcome:
            visited.add(key)
            for child in (game.step(state, action) for action in ("up", "down", "left", "right")):
                if get_tool_cells(child.sprites()) == get_tool_cells(sprites):
                    queue.appendleft((child, push_count))
                else:
                    queue.append((child, push_count + 1))
    return math.inf


def list_states(game, actions):
    states = [game.reset()]
    for action in actions:
        states.append(game.step(states[-1], action))
    return states


def run_stage(stage):
    while True:
        try:
            next(stage)
        except StopIteration as stop:
            return stop.value


def run_move_search(game, traits=None):
    problem = SearchProblem(game.rules, game.reset(), Win(), frozenset())
    model = MoveModel(
        game.rules, traits or TheoryTraits(game.theory), game.level, frozenset(), lambda *_: False
    )
    return run_stage(search_moves(problem, model, dict.fromkeys(problem.count_goals), PlannerConfig()))


def find_plan(game, goal=None, budget=100_000, untested_pairs=(), **overrides):
    pairs = frozenset(map(frozenset, untested_pairs))
    search = PlanSearch(game.theory, game.level, PlannerConfig(**overrides), untested_pairs=pairs)
    return search.find_plan(game.reset(), goal or Win(), budget)


def find_winning_actions(game, **options):
    actions = find_plan(game, **options).actions
    assert actions and list_states(game, actions)[-1].outcome == "win"
    return actions


def estimate_pushes(game, kind):
    state = PlanSearch(game.theory, game.level).option_model.get_abstract_state(game.reset())
    board, matching = state.board, build_tool_matching(state.relaxed_graph, frozenset([kind]))
    return matching and matching.estimate_pushes(
        lambda group: board.cells.get(group, 0), board.cells[board.avatar], board.count_sprites([kind])
    )


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    "seed", [pytest.param(0, marks=pytest.mark.slow), pytest.param(1, marks=pytest.mark.slow), 2]
)
def test_each_complete_search_wins_exactly_the_winnable_levels(task, seed):
    game, config = generate_game(task, seed), PlannerConfig()
    problem = SearchProblem(game.rules, game.reset(), Win(), frozenset())
    result, push_count = find_plan(game), count_fewest_pushes(game)
    assert result.is_exhausted == (push_count == math.inf)
    for actions in (
        result.actions,
        run_move_search(game),
        run_stage(search_width(problem, config, "guided" if seed % 2 else "plain")),
    ):
        assert (actions is None) == (push_count == math.inf)
        assert actions is None or list_states(game, actions)[-1].outcome == "win"
    if task != "wrapping":
        assert (estimate_pushes(game, TASKS[task][1]) or 0) <= push_count


@settings(max_examples=50)
@given(st.integers(0, 4), st.integers(0, 2), st.randoms(use_true_random=False))
def test_assignment_cost_matches_enumeration(row_count, extra_count, rng):
    columns = range(row_count + extra_count)
    costs = [[rng.choice([*range(9), math.inf, math.inf]) for _ in columns] for _ in range(row_count)]
    expected = min(
        sum(row[column] for row, column in zip(costs, assignment, strict=True))
        for assignment in permutations(columns, row_count)
    )
    assert compute_assignment_cost(costs) == expected


def test_matching_gives_each_box_its_own_spot():
    # Both boxes are one push from the left spot, so one of them must travel to the right one.
    assert estimate_pushes(build_game(SOKOBAN, "box", "......... Absb....s ........."), "box") == 1 + 5


def test_two_boxes_that_reach_only_one_spot_are_a_dead_end():
    game = build_game(SOKOBAN, "box", ".b.s.b. ...A... ...s... .......")
    start = PlanSearch(game.theory, game.level).option_model.get_abstract_state(game.reset())
    assert estimate_distance(start, DecreaseCount(frozenset(["box"]), 0)) is not None
    assert estimate_pushes(game, "box") == math.inf


@pytest.mark.parametrize(
    ("level", "expected"), [("....www Ab..ppg ....www", math.inf), (".....www Ab.b.ppg .....www", 7)]
)
def test_tools_are_counted_against_the_barriers(level, expected):
    game = build_game(BRIDGES, "gem", level)
    assert estimate_pushes(game, "gem") == expected
    assert (find_plan(game).actions is None) == (expected == math.inf)


@pytest.mark.parametrize(
    "level",
    ["b..w. .A.pg ...w.", "wwwwwwww w...wwww wAb.ppgw w...wwww wwwwwwww"],
    ids=["corner", "too few tools"],
)
def test_a_dead_end_spends_no_budget(level):
    result = find_plan(build_game(BRIDGES, "gem", level))
    assert (result.actions, result.is_exhausted, result.node_count) == (None, True, 0)


def test_a_search_spends_its_budget_and_a_larger_one_resumes_it():
    game = build_game(SOKOBAN, "box", "....... .b.b.b. ..wAw.. .s.s.s. ...P...")
    config, state = PlannerConfig(search_budget=1), game.reset()
    search, budget = PlanSearch(game.theory, game.level, config), 50
    while (result := search.find_plan(state, Win(), budget)).actions is None:
        assert not result.is_exhausted and result.node_count > budget
        budget *= 2
    expected = find_plan(game, search_budget=1)
    assert budget > 50
    assert (result.actions, result.node_count) == (expected.actions, expected.node_count)


def test_a_plan_wraps_round_the_edge():
    game = build_game(WRAPPING, "box", "wwwwww .sw.Ab wwwwww")
    states = list_states(game, find_winning_actions(game))
    assert states[-1].sprites()["avatar"] == [[0, 1]]


def test_a_plan_waits_for_a_spawner_with_a_long_cooldown():
    rules = (*WALLS, "gem shot > killSprite")
    game = build_game(
        rules,
        "gem",
        "AwC..g",
        cannon="SpawnPoint stype=shot cooldown=40 total=1",
        shot="Missile orientation=RIGHT",
    )
    assert "wait" in find_winning_actions(game)


def test_a_plan_shoots_ahead_of_a_mover():
    rules = (*WALLS, "target shot > killBoth", "target EOS > reverseDirection", "shot EOS > killSprite")
    kinds = {"avatar": "FlakAvatar stype=shot", "shot": "Missile orientation=UP singleton=True"}
    game = build_game(
        rules, "target", "T...... ....... ....... ..wAw..", target="Missile orientation=RIGHT", **kinds
    )
    assert "use" in find_winning_actions(game)


def test_a_plan_rides_a_mover_across_a_hazard():
    rules = (*WALLS, "avatar raft > shieldFrom stype=pit ftype=killSprite", "avatar raft > pullWithIt")
    rules += ("avatar pit > killSprite", "gem avatar > killSprite")
    game = build_game(rules, "gem", "wwwwwww ARppppg wwwwwww", raft="Missile orientation=RIGHT speed=0.25")
    assert len(find_winning_actions(game)) > 12


def test_a_plan_survives_until_a_winning_timeout():
    rules = (*WALLS, "avatar hazard > killSprite", "hazard EOS > wrapAround")
    kinds = {"hazard": "Missile orientation=RIGHT", "threat": "Missile orientation=LEFT"}
    rules += ("avatar threat > killSprite", "threat EOS > wrapAround")
    game = build_game(rules, None, "H..A. ...T.", ["Timeout limit=60 win=True"], **kinds)
    assert len(find_winning_actions(game)) > 60


def test_a_sliding_sprite_is_one_move():
    rules = (*WALLS, "box avatar > transformTo stype=moving", "moving avatar > attractGaze")
    rules += ("moving wall > transformTo stype=box", "moving gem > killBoth", "moving EOS > killSprite")
    game = build_game(rules, "gem", "wwwwwww wA....w w.b..gw wwwwwww", moving="Missile")
    actions = run_move_search(game)
    assert actions[:3] == ["down", "right", "wait"] and list_states(game, actions)[-1].outcome == "win"


COUNTING = (
    *WALLS,
    "door avatar > transformIfCount stype=gem stypeCount=door geq=2 leq=2",
    "door avatar > transformTo stype=pit",
)
"""The first of two doors becomes a gem and the second a pit, although both moves read the same contents."""


def test_a_move_that_depends_on_a_count_is_not_memoised():
    game = build_game(COUNTING, None, "A.d.d", ["SpriteCounterMore stype=pit limit=1 win=True"])
    assert run_move_search(game) == ["right"] * 4


def test_a_memoised_move_that_the_engine_refutes_is_not_reused():
    rules = (*COUNTING, "pit avatar > transformTo stype=key")
    game = build_game(rules, None, "A.d.d.", ["MultiSpriteCounter stype1=gem stype2=key limit=2 win=True"])
    traits = TheoryTraits(game.theory)
    traits.contextual_pairs = frozenset()
    assert list_states(game, run_move_search(game, traits))[-1].outcome == "win"


def test_a_cell_that_is_passable_from_one_side_only_is_not_crossed_from_another():
    rules = (*WALLS, "avatar spot > killIfFrontal", "gem avatar > killSprite")
    game = build_game(rules, "gem", "As.. w.w. wsw. wg..")
    assert list_states(game, run_move_search(game))[-1].outcome == "win"


def test_a_rule_that_piles_up_sprites_does_not_starve_the_search():
    rules = ("wall avatar > spawnAbove stype=key stepBack=True", *SOKOBAN)
    game = build_game(rules, "box", "w.... wA.b. w.... .s...")
    assert list_states(game, run_move_search(game))[-1].outcome == "win"


STAGE_KINDS = pytest.mark.parametrize(
    "kinds",
    [{}, {"avatar": "OrientedAvatar"}, {"idler": "Missile speed=0"}],
    ids=["options", "moves", "width"],
)
"""Kinds with which the first applicable stage is each of the three, on a level that contains `I`."""


def build_stage_game(rules, level, kinds):
    return build_game(rules, None, level, ["Timeout limit=500 win=False"], **({"idler": "Immovable"} | kinds))


@STAGE_KINDS
def test_a_plan_avoids_untested_collisions(kinds):
    game = build_stage_game(DOORS, "A.s.g ..... wwwwI", kinds)
    result = find_plan(game, DecreaseCount(frozenset(["gem"]), 0), untested_pairs=[("avatar", "spot")])
    assert "gem" not in result.state.sprites()
    assert [[2, 0]] not in [state.sprites()["avatar"] for state in list_states(game, result.actions)]


@STAGE_KINDS
def test_a_collision_goal_ends_with_that_collision_at_that_inventory(kinds):
    game = build_stage_game(DOORS, "k.A.s wwwwI", kinds)
    pairs = frozenset([("spot", SpriteGroup("avatar", (("key", 1),)))])
    actions = find_plan(game, CauseCollision(pairs), untested_pairs=[("avatar", "spot")]).actions
    *earlier_states, last_state = list_states(game, actions)
    assert (last_state.sprites()["avatar"], last_state.resources()) == ([[4, 0]], {"key": 1})
    assert [[4, 0]] not in [state.sprites()["avatar"] for state in earlier_states]
    approach = find_plan(game, EnableCollision(pairs), untested_pairs=[("avatar", "spot")])
    assert approach.state.resources() == {"key": 1} and approach.state.sprites()["avatar"] != [[4, 0]]


@STAGE_KINDS
def test_a_count_can_be_increased(kinds):
    game = build_stage_game(SOKOBAN, "Ab..s wwwwI", kinds)
    assert find_plan(game, IncreaseCount(frozenset(["placed"]), 1)).actions == ["right"] * 3


def test_the_edge_can_be_the_goal_of_a_collision():
    game = build_stage_game(("avatar wall > stepBack",), "wwww wA.. wwww", {})
    states = list_states(game, find_plan(game, CauseCollision(frozenset([("avatar", EDGE)]))).actions)
    assert [after.sprites()["avatar"] for _, after in pairwise(states)] == [[[2, 1]], [[3, 1]], [[4, 1]]]


def test_a_goal_that_holds_needs_no_actions():
    assert find_plan(build_game(DOORS, "gem", "A.g"), DecreaseCount(frozenset(["gem"]), 1)).actions == []


def test_landmarks_regress_from_the_goal_to_the_kinds_on_the_board():
    rules = (
        "gem placed > killSprite",
        "box spot > transformTo stype=placed",
        "key avatar > transformTo stype=box",
    )
    game = build_game(rules, "gem", "A.k.s.g")
    landmarks = find_landmarks(SearchProblem(game.rules, game.reset(), Win(), frozenset()))
    assert landmarks == [{("gem", "placed")}, {("box", "spot")}, {("key", "avatar")}]


@pytest.mark.parametrize(("probability", "expected"), [(1, True), (0.5, False)])
def test_determinism_follows_spawners_of_spawners(probability, expected):
    kinds = {
        "nest": "SpawnPoint stype=flyer",
        "flyer": "Bomber stype=mine",
        "mine": f"Bomber stype=key prob={probability}",
    }
    game = build_game(WALLS, "gem", "A.N.g", **kinds)
    assert PlanSearch(game.theory, game.level).is_deterministic(game.reset()) == expected


def test_a_plan_keeps_sprites_inside_an_untested_edge():
    game = build_game((*WALLS, "box avatar > bounceForward", "gem avatar > killSprite"), "gem", "Awg ..b www")
    assert find_plan(game, search_budget=1).actions == ["down", "right", "right", "up"]
    assert find_plan(game, untested_pairs=[("box", EDGE)]).actions is None


def test_the_avatar_does_not_collide_with_itself():
    game = build_game(DOORS, None, "A..g", ["Timeout limit=500 win=False"])
    assert find_plan(game, CauseCollision(frozenset([("avatar", "avatar")]))).actions is None


def test_the_remainder_of_a_cached_plan_is_reused_only_while_the_engine_confirms_it():
    level, config, cache = "...... Ab...s ......", PlannerConfig(search_budget=1), PlanCache()
    game = build_game(SOKOBAN, "box", level)
    actions = (
        PlanSearch(game.theory, game.level, config).find_plan(game.reset(), Win(), 9999, cache=cache).actions
    )
    state = game.step(game.reset(), actions[0])
    result = PlanSearch(game.theory, game.level, config).find_plan(state, Win(), 9999, cache=cache)
    assert (result.actions, result.node_count) == (actions[1:], 0)
    revised_theory = build_game(("box spot > undoAll", *WALLS, *PUSHES), "box", level).theory
    assert (
        PlanSearch(revised_theory, game.level, config).find_plan(state, Win(), 9999, cache=cache).actions
        is None
    )


@pytest.mark.parametrize(
    ("level", "moves", "expected"),
    [
        ("k..A..g", [(1, "left"), (5, "right")], ["right"] * 3),
        ("g....A....g....g", [(9, "right"), (1, "left"), (14, "right")], ["left"] * 5 + ["right"] * 15),
    ],
    ids=["elimination", "reordering"],
)
def test_a_plan_is_shortened(level, moves, expected):
    game = build_game(DOORS, "gem", level)
    model = MoveModel(game.rules, TheoryTraits(game.theory), game.level, frozenset(), lambda *_: False)
    node = model.create_root(game.reset())
    for x, action in moves:
        model.expand_node(node)
        node = model.apply_move(node, model.grid.get_cell(x, 0).bit_length() - 1, MOVE_ACTIONS.index(action))
    node = shorten_plan(model, node, lambda node: model.get_state(node).outcome == "win", 1000)
    assert [action for ancestor in node.list_path() for action in ancestor.actions] == expected


def test_a_width_search_leaves_the_signal_stack_unchanged():
    """The kernel would otherwise deliver Ctrl-C onto memory that Prolog has freed."""

    def get_signal_stack():
        stack = ctypes.create_string_buffer(64)
        assert ctypes.CDLL(None).sigaltstack(None, stack) == 0
        return stack.raw

    game = generate_game(next(iter(TASKS)), seed=2)
    expected = get_signal_stack()
    run_stage(search_width(SearchProblem(game.rules, game.reset(), Win(), frozenset()), PlannerConfig()))
    assert get_signal_stack() == expected
