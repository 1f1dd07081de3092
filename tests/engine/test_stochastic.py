"""Stochastic classes and effects, tested against the frequencies that their definitions imply."""

from collections import Counter
from math import sqrt

import pytest

RUN_COUNT = 400
OPEN_LEVEL = ". . . . . / . . . . . / . . n . . / . . . . . / A . . . ."
UP, LEFT, DOWN, RIGHT = (2, 1), (1, 2), (2, 3), (3, 2)
UNIFORM_DIRECTIONS = dict.fromkeys([UP, LEFT, DOWN, RIGHT], 1 / 4)


def assert_frequencies(episode, observe, expected):
    """Over consecutive seeds, only the expected results occur, each within four standard errors."""
    observed_counts = Counter(observe(episode.restart(seed)) for seed in range(RUN_COUNT))
    assert observed_counts.keys() == expected.keys()
    for result, probability in expected.items():
        assert abs(observed_counts[result] - RUN_COUNT * probability) <= 4 * sqrt(
            RUN_COUNT * probability * (1 - probability)
        ), (result, observed_counts)


def observe_position_after(ticks):
    return lambda episode: episode.wait(ticks).get_positions("n")[0]


@pytest.mark.parametrize(
    ("kind", "ticks", "expected"),
    [
        ("RandomNPC", 1, UNIFORM_DIRECTIONS),
        ("RandomNPC cons=2", 2, {(2, 2): 1}),
        ("RandomNPC cons=2 speed=0.2", 5, dict.fromkeys([(2, 1.4), (1.4, 2), (2, 2.6), (2.6, 2)], 1 / 4)),
        ("RandomMissile speed=0.5", 3, UNIFORM_DIRECTIONS),
        ("RandomBomber stype=t", 1, UNIFORM_DIRECTIONS),
        ("Chaser stype=avatar", 1, {LEFT: 1 / 2, DOWN: 1 / 2}),
        ("Chaser stype=t", 1, UNIFORM_DIRECTIONS),
        ("Fleeing stype=avatar", 1, {UP: 1 / 2, RIGHT: 1 / 2}),
        ("Chaser stype=avatar fleeing=True", 1, {UP: 1 / 2, RIGHT: 1 / 2}),
        ("PathChaser stype=t", 1, UNIFORM_DIRECTIONS),
        ("RandomPathAltChaser stype1=avatar epsilon=0.4", 1, {UP: 0.1, LEFT: 0.7, DOWN: 0.1, RIGHT: 0.1}),
    ],
)
def test_gvgai_movement_distributions(gvgai, kind, ticks, expected):
    assert_frequencies(
        gvgai(f"t > Passive; n > {kind}", "", OPEN_LEVEL), observe_position_after(ticks), expected
    )


@pytest.mark.parametrize(
    ("kind", "ticks", "expected"),
    [
        ("RandomNPC cooldown=2 cons=5", 1, {(2, 2): 1}),
        ("RandomNPC cooldown=2 cons=5", 2, UNIFORM_DIRECTIONS),
        ("Chaser stype=avatar", 1, {LEFT: 1 / 2, DOWN: 1 / 2}),
        ("Fleeing stype=avatar", 1, {UP: 1 / 2, RIGHT: 1 / 2}),
        ("Chaser stype=t", 1, UNIFORM_DIRECTIONS),
    ],
)
def test_empa_movement_distributions(empa, kind, ticks, expected):
    assert_frequencies(
        empa(f"t > Passive; n > {kind}", "", OPEN_LEVEL), observe_position_after(ticks), expected
    )


def test_successive_draws_are_independent(gvgai):
    straight, diagonal = [(2, 0), (0, 2), (2, 4), (4, 2)], [(1, 1), (3, 1), (1, 3), (3, 3)]
    expected = {(2, 2): 1 / 4} | dict.fromkeys(straight, 1 / 16) | dict.fromkeys(diagonal, 1 / 8)
    assert_frequencies(gvgai("n > RandomNPC", "", OPEN_LEVEL), observe_position_after(2), expected)


def test_a_chaser_pools_the_directions_to_all_nearest_targets(gvgai):
    episode = gvgai("t > Passive; n > Chaser stype=t", "", "A . . . . / . . . t . / . . n . t")
    assert_frequencies(episode, observe_position_after(1), {RIGHT: 2 / 3, UP: 1 / 3})


def test_fleeing_from_an_aligned_target_has_three_directions(gvgai):
    episode = gvgai("n > Fleeing stype=avatar", "", ". / . / A . n / .")
    assert_frequencies(episode, observe_position_after(1), dict.fromkeys([UP, DOWN, RIGHT], 1 / 3))


def test_a_line_of_sight_chaser_sees_only_ahead(gvgai):
    """The chaser moves left twice if its first random move is left, because it then faces the avatar."""
    episode = gvgai("n > LOSChaser stype=avatar", "", "A wall . . . n")
    assert_frequencies(
        episode, lambda episode: episode.wait(2).get_positions("n") == [(3, 0)], {True: 1 / 4, False: 3 / 4}
    )


def test_a_random_target_is_drawn_uniformly(gvgai):
    episode = gvgai("t > Passive; n > PathAltChaser stype1=t randomTarget=True", "", "A / . / t . n t")
    assert_frequencies(episode, observe_position_after(1), {LEFT: 1 / 2, RIGHT: 1 / 2})


@pytest.mark.parametrize(
    ("dialect", "kinds", "rules"),
    [
        ("gvgai", "n > SpawnPoint stype=a prob=0.3", ""),
        ("gvgai", "n > Bomber stype=a prob=0.3", ""),
        ("gvgai", "n > SpawnPointMultiSprite stypes=a,b prob=0.3", ""),
        ("gvgai", "n > Passive", "n b > spawn stype=a prob=0.3"),
        ("empa", "n > SpawnPoint stype=a prob=0.3", ""),
        ("empa", "n > Bomber stype=a prob=0.3", ""),
    ],
)
def test_spawning_with_a_probability(request, dialect, kinds, rules):
    episode = request.getfixturevalue(dialect)(f"a > Passive; b > Passive; {kinds}", rules, "A n+b")
    assert_frequencies(
        episode, lambda episode: episode.wait(2).count_sprites("a"), {0: 0.49, 1: 0.42, 2: 0.09}
    )


def test_a_spreader_samples_each_direction_independently(gvgai):
    episode = gvgai("a > Passive; n > Spreader stype=a spreadprob=0.5", "", OPEN_LEVEL)
    expected = {0: 1 / 16, 1: 4 / 16, 2: 6 / 16, 3: 4 / 16, 4: 1 / 16}
    assert_frequencies(episode, lambda episode: episode.wait(2).count_sprites("a"), expected)


@pytest.mark.parametrize(
    ("kind", "rules"),
    [("BomberRandomMissile stypeMissile=a,b,c", ""), ("Passive", "n TIME > transformToRandomChild stype=p")],
)
def test_a_kind_is_drawn_uniformly(gvgai, kind, rules):
    episode = gvgai(f"p > Passive;   a >;   b >;   c >; n > {kind}", rules, "A n")
    assert_frequencies(
        episode,
        lambda episode: min(episode.wait().state.sprites().keys() - {"avatar"}),
        dict.fromkeys("abc", 1 / 3),
    )


def test_flip_direction(gvgai):
    assert_frequencies(
        gvgai("n > Missile", "n TIME > flipDirection", OPEN_LEVEL),
        observe_position_after(2),
        UNIFORM_DIRECTIONS,
    )


def test_attract_gaze_with_a_probability(gvgai):
    kinds = "n > Missile orientation=RIGHT; g > Immovable orientation=UP"
    episode = gvgai(kinds, "n g > attractGaze prob=0.25", OPEN_LEVEL.replace("n", "n+g"))
    assert_frequencies(episode, observe_position_after(2), {UP: 1 / 4, RIGHT: 3 / 4})


@pytest.mark.parametrize("dialect", ["gvgai", "empa"])
def test_an_exit_is_drawn_uniformly(request, dialect):
    kinds = "n > Passive; e > Immovable; p > Portal stype=e"
    episode = request.getfixturevalue(dialect)(kinds, "n p > teleportToExit", "e e e n+p A")
    assert_frequencies(episode, observe_position_after(1), {(x, 0): 1 / 3 for x in range(3)})
