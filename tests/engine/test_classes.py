"""Worked examples of GVGAI's deterministic sprite classes."""

import pytest

AMMO_KINDS = "r > Resource limit=9; s > Resource limit=9; x > Passive; y > Passive"
COLLECT_RULE = "r avatar > collectResource; s avatar > collectResource"


@pytest.mark.parametrize(
    ("kind", "counts"),
    [("Passive timeToLive=2", [1, 1, 0]), ("Flicker", [1, 1, 0]), ("OrientedFlicker limit=2", [1, 1, 1, 0])],
)
def test_lifetimes(gvgai, kind, counts):
    assert gvgai(f"f > {kind}", "", "A f").record_counts("f", len(counts)) == counts


def test_a_spawner_adds_the_tick_of_its_first_update(gvgai):
    kinds = "a > Passive; s > SpawnPoint stype=a cooldown=3 total=2; seed > Passive"
    episode = gvgai(kinds, "seed TIME > transformTo stype=s", "A seed")
    assert (episode.record_counts("a", 6), episode.count_sprites("s")) == ([0, 0, 1, 1, 1, 2], 0)


def test_a_bomber_spawns_then_moves_and_passes_on_its_orientation(gvgai):
    episode = gvgai("m > Missile speed=0.1; b > Bomber stype=m speed=1 cooldown=2", "", "b . . A").wait(3)
    assert (episode.get_positions("b"), episode.get_positions("m")) == ([(1, 0)], [(0.2, 0), (1, 0)])


def test_spawnorientation_overrides_the_child(gvgai):
    kinds = "m > Missile orientation=UP; s > SpawnPoint stype=m total=1 spawnorientation=DOWN"
    assert gvgai(kinds, "", "s A / . .").record_positions("m", 2) == [(0, 0), (0, 1)]


def test_a_multi_spawner_creates_every_kind(gvgai):
    episode = gvgai("a > Passive; b > Passive; s > SpawnPointMultiSprite stypes=a,b", "", "s A").wait(2)
    assert (episode.count_sprites("a"), episode.count_sprites("b")) == (2, 2)


def test_a_chaser_moves_towards_the_nearest_target_through_walls(gvgai):
    episode = gvgai("t > Passive; c > Chaser stype=t", "", "t . . . c wall t A")
    assert episode.record_positions("c", 2) == [(5, 0), (6, 0)]


@pytest.mark.parametrize(("max_distance", "x"), [(30, 1), (29, 0)])
def test_max_distance_is_in_pixels(gvgai, max_distance, x):
    assert gvgai(
        f"c > Chaser stype=avatar cons=5 maxDistance={max_distance}", "", "c . . A"
    ).wait().get_positions("c") == [(x, 0)]


def test_a_path_chaser_avoids_obstacles(gvgai):
    episode = gvgai("c > PathChaser stype=avatar", "", "c wall A / . wall . / . . .", options="obs=wall")
    assert episode.record_positions("c", 7) == [(0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (2, 0)]


def test_obstacles_are_those_of_the_initial_state(gvgai):
    episode = gvgai("c > PathChaser stype=avatar", "wall TIME > killSprite", "c wall A", options="obs=wall")
    assert (episode.wait(3).get_positions("c"), episode.count_sprites("wall")) == ([(0, 0)], 0)


def test_a_path_alt_chaser_keeps_its_target(gvgai):
    kinds = "avatar > MovingAvatar speed=3; t > Passive; c > {} stype=t,avatar stype1=t,avatar"
    level = "t . . . . . c . . . . . . A"
    assert gvgai(kinds.format("PathAltChaser"), "", level).run_actions("wait left left").get_positions(
        "c"
    ) == [(3, 0)]
    assert gvgai(kinds.format("PathChaser"), "", level).run_actions("wait left left").get_positions("c") == [
        (5, 0)
    ]


def test_a_horizontal_avatar_has_no_up_or_down(gvgai):
    episode = gvgai("avatar > HorizontalAvatar", "", ". . / A .")
    assert (episode.run_actions("up right").get_positions("avatar"), episode.game.actions) == (
        [(1, 1)],
        ("left", "right", "wait"),
    )


def test_flak_needs_more_than_min_ammo(gvgai):
    kinds = f"avatar > FlakAvatar stype=x ammo=r minAmmo=1 ammoCost=2; {AMMO_KINDS}"
    episode = gvgai(kinds, COLLECT_RULE, "A r r+r").run_actions("right use right use use")
    assert (episode.get_positions("x"), episode.state.resources()) == ([(2, 0)], {"r": 1})


def test_the_first_weapon_with_ammo_fires(gvgai):
    episode = gvgai(f"avatar > ShootAvatar stype=x,y ammo=r,s; {AMMO_KINDS}", COLLECT_RULE, "A s+s r .")
    episode.run_actions("use right use right use use use")
    assert (episode.get_positions("x"), episode.get_positions("y"), episode.state.resources()) == (
        [(3, 0)],
        [(2, 0), (3, 0)],
        {},
    )


def test_an_ongoing_avatar_moves_without_input(gvgai):
    episode = gvgai("avatar > OngoingAvatar", "", "A . . / . . .")
    assert episode.run_actions("wait wait down left").get_positions("avatar") == [(0, 1)]


def test_an_ongoing_shoot_avatar_fires_after_its_move(gvgai):
    episode = gvgai(f"avatar > OngoingShootAvatar stype=x; {AMMO_KINDS}", "", "A . .").run_actions("wait use")
    assert (episode.get_positions("avatar"), episode.get_positions("x")) == ([(1, 0)], [(2, 0)])


def test_an_ongoing_turning_avatar_cannot_reverse(gvgai):
    episode = gvgai(
        f"avatar > OngoingTurningAvatar spawnBehind=x; {AMMO_KINDS}", "", "A . / . ."
    ).run_actions("wait left down")
    assert (episode.get_positions("avatar"), episode.get_positions("x")) == ([(1, 1)], [(0, 0), (1, 0)])
