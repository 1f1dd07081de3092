"""Algorithm 4 of Pouncy & Gershman (2022), checked against the engine."""

from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from tbrl.agent.paper.option_detector import OptionDetector
from tbrl.planning.model.board import SpriteGroup

GAME = """
SpriteSet
    me > MovingAvatar
    box > Passive
    pit > Passive
    wall > Passive
LevelMapping
    A > me
    b > box
    p > pit
    w > wall
InteractionSet
    box me > bounceForward
    pit box > killBoth
TerminationSet
    SpriteCounter stype=me limit=0 win=False
"""
AVATAR, BOX, PIT = SpriteGroup("me"), SpriteGroup("box"), SpriteGroup("pit")


def trace_collisions(option_model, start, route):
    rules, state, collisions = option_model.rules, start.state, []
    for action in route:
        state, report = rules.trace(state, action)
        collisions.append([(collision.kind, collision.other) for collision in report.contacts])
    return collisions


def compute_success_rate(build_known_model, level, mover, target):
    option_model, state = build_known_model(GAME, level)
    detectors = [
        OptionDetector(state.board, option_model.collision_model, Random(seed)) for seed in range(40)
    ]
    routes = [
        detector.find_route(candidate)
        for detector in detectors
        for candidate in detector.find_targets(mover)
        if candidate.target == target
    ]
    return sum(route is not None for route in routes) / 40


@settings(max_examples=60)
@given(st.integers(0, 10**6))
def test_route_causes_only_the_target_collision(build_known_model, seed):
    cells = list("Abbppwwwww" + "." * 39)
    Random(seed).shuffle(cells)
    option_model, state = build_known_model(
        GAME, " ".join("".join(cells[row : row + 7]) for row in range(0, 49, 7))
    )
    detector = OptionDetector(state.board, option_model.collision_model, Random(seed))
    for candidate in (*detector.find_targets(AVATAR), *detector.find_targets(BOX)):
        if route := detector.find_route(candidate):
            *earlier_steps, last_step = trace_collisions(option_model, state, route)
            assert (candidate.mover.kind, candidate.target.kind) in last_step
            assert {collision for step in earlier_steps for collision in step} <= (
                {("me", "box")} if candidate.mover == BOX else set()
            )


def test_mover_targets_the_two_nearest_sprites_of_each_kind(build_known_model):
    option_model, state = build_known_model(GAME, "p..p.A.p..p ...........")
    cells = {
        candidate.cell
        for candidate in OptionDetector(state.board, option_model.collision_model, Random(0)).find_targets(
            AVATAR
        )
    }
    assert cells == {state.board.grid.get_cell(3, 0), state.board.grid.get_cell(7, 0)}


def test_route_is_always_found_without_obstacles(build_known_model):
    level = "....... .A..... ...b... ....... .....p. ......."
    assert compute_success_rate(build_known_model, level, AVATAR, PIT) == 1
    assert compute_success_rate(build_known_model, level, BOX, PIT) == 1


def test_route_is_usually_found_around_a_wall(build_known_model):
    level = "...w... .A.w.p. ...w... ....... ...w..."
    assert compute_success_rate(build_known_model, level, AVATAR, PIT) > 0.8
    level = ".....w..... .A.b.w..p.. .....w..... ........... .....w....."
    assert compute_success_rate(build_known_model, level, BOX, PIT) > 0.5


def test_no_route_is_found_for_a_box_in_a_corner(build_known_model):
    assert compute_success_rate(build_known_model, "b.... ..A.. ...p.", BOX, PIT) == 0
