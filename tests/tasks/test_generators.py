import math
from collections import Counter, defaultdict
from itertools import islice
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tbrl.tasks import TASKS, Navigator, TaskGame, generate, generate_protocol, layouts
from tbrl.tasks.generators import generate_training_instances, get_blocks

TASK_BLOCKS = [(task, block) for task in TASKS for block in get_blocks(task)]


def find_best_score(game):
    """Return the best score at the exit, by exhaustive search over 15 targets."""
    frontier, visited, final_scores = [game.reset()], set(), set()
    for _ in range(15):
        next_frontier = []
        for state in frontier:
            navigator = Navigator(state)
            for kind, cells in navigator.find_reachable_objects().items():
                for cell in game.get_positions(cells) if kind.category != "wall" else ():
                    after, _ = game.trace(state, *navigator.route(cell))
                    if after.outcome:
                        final_scores.add(after.score)
                    elif (key := after._replace(avatar=Navigator(after).region)) not in visited:
                        visited.add(key)
                        next_frontier.append(after)
        frontier = next_frontier
    return max(final_scores)


@pytest.mark.parametrize(("task", "block"), TASK_BLOCKS)
@settings(max_examples=6)
@given(seed=st.integers(0, 10**6))
def test_max_points_equals_exhaustive_search_within_15_targets(task, block, seed):
    instance = generate(task, seed, 1, block)
    assert find_best_score(TaskGame(instance)) == instance.max_points


@pytest.mark.parametrize(("task", "block"), TASK_BLOCKS)
@settings(max_examples=5)
@given(seed=st.integers(0, 10**6))
def test_routes_are_shortest_and_collide_only_with_their_target(task, block, seed):
    game = TaskGame(generate(task, seed, 1, block))
    start = game.reset()
    frontier, distances = [start], {start.avatar: 0}
    for state in frontier:
        for after, collided in (game.trace(state, action) for action in game.actions):
            if collided in ([], ["receiver"]) and after.avatar not in distances:
                distances[after.avatar] = distances[state.avatar] + 1
                frontier.append(after)
    navigator = Navigator(start)
    for target in game.get_positions(sum(navigator.find_reachable_objects().values())):
        first, *rest = route = navigator.route(target)
        assert len(route) == 1 + min(d for cell, d in distances.items() if math.dist(cell, target) == 1)
        assert set(game.trace(start, *route[:-1])[1]) <= {"receiver"}
        assert not rest or Navigator(game.step(start, first)).route(target) == rest


@settings(max_examples=40)
@given(st.integers(0, 10**6))
def test_prolog_finds_the_roles_of_aofvt_from_relations_alone(seed):
    instance = generate("aofvt", seed)
    roles = layouts.build_feature_layout(Random(f"aofvt {seed} 1 1")).roles
    doors = {role.link for role in roles.values() if role.name == "door"}
    expected = {
        cell: "decoy" if name == "key" and link not in doors else name
        for cell, (name, link, _) in roles.items()
        if name != "avatar"
    }
    game = TaskGame(instance)
    actual = {
        cell: kind.category
        for kind, cells in game.initial_layout.items()
        for cell in game.get_positions(cells)
    }
    assert (actual, instance.marks) == (expected, {})
    assert "decoy" in actual.values()


def compute_feature_accuracies(task):
    """Return the accuracy of predicting a role from its colour and from its shape, and the base rate."""
    kinds = [kind for number in range(150) for kind in TaskGame(generate(task, 3, number)).initial_layout]
    scores = []
    for feature in (0, 1):
        roles = defaultdict(Counter)
        for kind in kinds:
            roles[kind[feature]][kind.category.replace("decoy", "key")] += 1
        scores.append(sum(max(counts.values()) for counts in roles.values()) / len(kinds))
    return scores, max(Counter(kind.category.replace("decoy", "key") for kind in kinds).values()) / len(kinds)


@pytest.mark.parametrize(("task", "informative"), [("onvt", (0, 1)), ("sofvt", (1,)), ("aofvt", ())])
def test_only_informative_features_predict_a_role(task, informative):
    scores, base_rate = compute_feature_accuracies(task)
    for feature, score in enumerate(scores):
        assert score == 1 if feature in informative else score < base_rate + 0.04


@pytest.mark.parametrize("block", [3, 4])
def test_distance_to_a_treasure_does_not_predict_the_prize(block):
    counts = Counter()
    for number in range(200):
        game = TaskGame(generate("ocvt", 0, number, block))
        start, navigator = game.reset(), Navigator(game.reset())
        prizes = [
            (cell, kind.category == "treasure")
            for kind, cells in start.layout.items()
            for cell in game.get_positions(cells)
            if kind.category in ("treasure", "trap")
        ]
        for kind, cells in navigator.find_reachable_objects().items():
            for belt in game.get_positions(cells) if kind.category == "belt" else ():
                state, collided = game.trace(start, *navigator.route(belt))
                assert collided.count("belt") in ((1,) if block == 3 else (2, 3))
                assert state.score in (3, -2)
                _, nearest = min(prizes, key=lambda prize: math.dist(prize[0], belt))
                counts.update(belts=1, pays=state.score > 0, nearest=nearest == (state.score > 0))
    assert counts["nearest"] / counts["belts"] == pytest.approx(0.5, abs=0.05)
    assert counts["pays"] / counts["belts"] == pytest.approx(0.5, abs=0.05)


def test_protocol_is_reproducible_and_has_distinct_instances():
    for task in TASKS:
        instances = generate_protocol(task, 7)
        assert instances == generate_protocol(task, 7) != generate_protocol(task, 8)
        assert len({instance.things for instance in instances}) == (20 if task == "ocvt" else 10)


def test_training_skips_held_out_boards():
    first, second = islice(generate_training_instances("onvt", 0), 2)
    assert next(generate_training_instances("onvt", 0, [first])) == second
