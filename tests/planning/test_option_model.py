"""Options, the relaxed planning graph and best-first search, checked against exhaustive search."""

from collections import deque
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tbrl
from tbrl.engine import Game
from tbrl.language import bundled_games, parse, parse_level, read_theory
from tbrl.planning.model.board import SpriteGroup
from tbrl.planning.model.push_reachability import compute_push_reachability
from tbrl.planning.model.relaxed_planning_graph import compute_reachability_loss
from tbrl.planning.search.best_first import estimate_distance, search_options
from tbrl.planning.search.goals import DecreaseCount

PAPER_GAMES = [name for name in bundled_games() if read_theory(name).dialect == "paper"]
GAME = """
SpriteSet
    me > MovingAvatar
    box > Passive
    pit > Passive
    gem > Passive
    wall > Passive
    key > Passive
    door > Passive
InteractionSet
    box me > bounceForward
    box box > bounceForward
    pit box > killBoth
    gem me > killSprite
    key me > collectResource value=1 limit=1000
    door me > killIfOtherHasMore res=key lim=9
TerminationSet
    SpriteCounter stype=gem limit=0 win=True
"""
SOKOBAN = GAME.replace("box box > bounceForward", "").replace("stype=gem", "stype=box")
NO_GEMS, NO_BOXES = DecreaseCount(frozenset(["gem"]), 0), DecreaseCount(frozenset(["box"]), 0)


def generate_level(seed):
    cells = list("Abbppgwww" + "." * 11)
    Random(seed).shuffle(cells)
    return " ".join("".join(cells[row : row + 5]) for row in range(0, 20, 5))


def search_best_first(option_model, start, goal, budget):
    """Return the plan that simulating at most `budget` options finds, or None."""
    stage = search_options(option_model, start, goal, 1)
    try:
        for _ in range(budget + 1):
            next(stage)
    except StopIteration as stop:
        return stop.value
    return None


def load_game(level, text=GAME):
    theory = parse(text)
    return Game(theory, parse_level("\n".join(level.split()), theory, "level"))


def iterate_reachable_states(game):
    queue, visited = deque([game.reset()]), set()
    while queue:
        state = queue.popleft()
        if (key := repr(state.sprites())) not in visited:
            visited.add(key)
            yield state
            queue.extend(game.step(state, action) for action in game.actions)


def is_winnable(game):
    return any(state.outcome for state in iterate_reachable_states(game))


def get_outcome(game, actions):
    state = game.reset()
    for action in actions:
        state = game.step(state, action)
    return state.outcome


@settings(max_examples=60)
@given(st.integers(0, 10**6), st.sampled_from([(GAME, NO_GEMS), (SOKOBAN, NO_BOXES)]))
def test_search_wins_exactly_the_winnable_levels(build_known_model, seed, task):
    (text, goal), level = task, generate_level(seed)
    actions = search_best_first(*build_known_model(text, level), goal, 5000)
    assert (actions is not None) == is_winnable(load_game(level, text))
    assert actions is None or get_outcome(load_game(level, text), actions) == "win"


@given(st.integers(0, 10**6))
def test_push_reachability_matches_exhaustive_search_for_one_box(build_known_model, seed):
    cells = list("Ab" + "w" * 7 + "." * 21)
    Random(seed).shuffle(cells)
    level = " ".join("".join(cells[row : row + 6]) for row in range(0, 30, 6))
    board = build_known_model(GAME, level)[1].board
    grid = board.grid
    reached = {
        grid.get_cell(*state.sprites()["box"][0])
        for state in iterate_reachable_states(load_game(level, SOKOBAN.split("Term")[0]))
    }
    free = grid.inside & ~board.cells[SpriteGroup("wall")]
    layers = compute_push_reachability(
        grid,
        board.cells[SpriteGroup("box")],
        board.cells[SpriteGroup("me")],
        grid.flood_fill(board.cells[SpriteGroup("me")], free),
        free,
    )
    assert sum(layers) & free == sum(reached)


@settings(max_examples=40)
@given(st.integers(0, 10**6))
def test_option_ends_in_its_collision(build_known_model, seed):
    level = generate_level(seed)
    game = load_game(level)
    for option in build_known_model(GAME, level)[1].options:
        state = game.reset()
        for action in option.actions:
            state, report = game.trace(state, action)
        assert len(option.actions) == option.steps
        assert (option.mover.kind, option.target.kind) in {
            (collision.kind, collision.other) for collision in report.contacts
        }


def test_push_with_a_turn_takes_the_fewest_steps(build_known_model):
    _, start = build_known_model(GAME, "Ab... ..... ...p. g....")
    # A box in the top row cannot be pushed down, since the avatar cannot get above it.
    assert not [option for option in start.options if option.target.kind == "pit"]
    _, start = build_known_model(GAME, "..... Ab... ..... ...p. g....")
    assert min(option.steps for option in start.options if option.target.kind == "pit") == 2 + 2 + 2


@pytest.mark.parametrize("name", PAPER_GAMES)
def test_search_wins_with_the_true_rules(build_known_model, name):
    game = tbrl.load(name)
    termination = next(termination for termination in game.theory.terminations if termination.params["win"])
    actions = search_best_first(
        *build_known_model(name), DecreaseCount(frozenset([termination.params["stype"]]), 0), 300
    )
    assert get_outcome(game, actions) == "win"


def test_a_tool_in_a_corner_is_a_dead_end(build_known_model):
    assert estimate_distance(build_known_model(GAME, "b..w. .A.pg ...w.")[1], NO_GEMS) is None
    assert estimate_distance(build_known_model(GAME, "...w. Ab.pg ...w.")[1], NO_GEMS) is not None


def test_only_a_push_against_the_boundary_loses_reachability(build_known_model):
    option_model, start = build_known_model(GAME, "....... ....... .b..... ....... ...A..g")
    losses = {
        option.direction: compute_reachability_loss(
            start.relaxed_graph, option_model.apply_option(start, option).relaxed_graph
        )
        for option in start.options
        if option.target.kind == "box"
    }
    right, left = 1, 3
    assert losses[right] == 0
    assert losses[left] > 0.4


def test_relaxed_graph_terminates_and_reaches_a_door_with_a_high_resource_limit(build_known_model):
    level = "kkkkkww kkkkAdg"
    assert (
        get_outcome(load_game(level), search_best_first(*build_known_model(GAME, level), NO_GEMS, 500))
        == "win"
    )
