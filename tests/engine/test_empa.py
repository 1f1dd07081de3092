"""Worked examples of where the EMPA dialect differs from GVGAI."""

import pytest

PASSIVE_KINDS = "a > Passive; b > Passive; c > Passive"
PUSH_RULE = "a avatar > bounceForward"


def test_step_back_propagates_along_a_push_chain(empa, gvgai):
    rules = f"{PUSH_RULE}; a b > stepBack"
    assert empa(PASSIVE_KINDS, rules, "A a b").run_actions("right").get_positions("avatar") == [(0, 0)]
    assert gvgai(PASSIVE_KINDS, rules, "A a b").run_actions("right").get_positions("avatar") == [(1, 0)]


def test_step_back_at_the_edge_does_not_propagate(empa):
    episode = empa(PASSIVE_KINDS, f"{PUSH_RULE}; a EOS > stepBack", "A a").run_actions("right")
    assert episode.get_positions("avatar") == episode.get_positions("a") == [(1, 0)]


def test_eos_first_never_fires(empa):
    assert empa(PASSIVE_KINDS, "EOS avatar > stepBack", "A").run_actions("left").get_positions("avatar") == [
        (-1, 0)
    ]


def test_collision_passes_repeat(empa):
    episode = empa(PASSIVE_KINDS, f"b a > killSprite; {PUSH_RULE}", "A a b").run_actions("right")
    assert episode.count_sprites("b") == 0


def test_a_created_sprite_collides_a_tick_later_if_its_sprite_list_is_cached(empa):
    rules = "a c > transformTo stype=b; b c > transformTo stype=wall"
    assert empa(PASSIVE_KINDS, rules, "A a+c").record_counts("wall", 2) == [1, 1]
    assert empa(PASSIVE_KINDS, f"{rules}; b avatar > nothing", "A a+c").record_counts("wall", 2) == [0, 1]


def test_a_push_rebuilds_the_cached_sprite_list(empa):
    rules = (
        "a avatar > transformTo stype=b; b c > killSprite; b avatar > bounceForward; c avatar > bounceForward"
    )
    assert empa(PASSIVE_KINDS, rules, "A a .").run_actions("right").get_positions("b") == [(1, 0)]
    rules = "a avatar > transformTo stype=b; b c > killSprite; b wall > turnAround"
    assert empa(PASSIVE_KINDS, rules, "A a+c b+wall").run_actions("right").get_positions("b") == [(2, 1)]


def test_a_step_back_during_a_wait_undoes_the_last_move(empa):
    episode = empa("m > Missile", "avatar m > stepBack", "m . . / . . A").run_actions("up wait")
    assert episode.get_positions("avatar") == [(2, 1)]


def test_score_change_ignores_the_condition(empa):
    episode = empa(
        f"{PASSIVE_KINDS}; r > Resource", "a avatar > killIfOtherHasMore resource=r scoreChange=2", "A a"
    )
    assert (episode.run_actions("right").score, episode.count_sprites("a"), episode.report.fired) == (
        2,
        1,
        (),
    )


def test_a_killed_singleton_can_be_replaced_in_the_same_tick(empa):
    rules = "a b > killSprite; c b > transformTo stype=a"
    assert (
        empa("a > Passive singleton=True; b > Passive; c > Passive", rules, "A a+b+c")
        .wait()
        .count_sprites("c")
        == 0
    )


@pytest.mark.parametrize(("limit", "expected_inventory"), [("", {}), ("limit=1", {"r": 1})])
def test_a_collected_resource_is_always_removed(empa, limit, expected_inventory):
    episode = empa(f"r > Resource {limit}", "r avatar > collectResource", "A r r").run_actions("right right")
    assert (episode.count_sprites("r"), episode.state.resources()) == (0, expected_inventory)


def test_resource_counts_are_clamped_at_minus_one(empa):
    episode = empa(f"{PASSIVE_KINDS}; r > Resource", "avatar a > changeResource resource=r value=-5", "A a")
    assert episode.run_actions("right").state.resources() == {"r": -1}


def test_turn_around_moves_down_once(empa):
    episode = empa("m > Missile cooldown=2", "m EOS > turnAround", ". m / . . / A .")
    assert episode.record_positions("m", 3) == [(1, 1), (1, 1), (0, 1)]


def test_pull_with_it_goes_right_once_if_nothing_moved(empa):
    assert empa(PASSIVE_KINDS, "a b > pullWithIt; a c > pullWithIt", "a+b c . A").wait().get_positions(
        "a"
    ) == [(1, 0)]


def test_kill_if_from_above_accepts_any_offset(empa):
    kinds = f"{PASSIVE_KINDS}; m > Missile orientation=DOWN speed=0.4"
    assert empa(
        kinds,
        "b m > transformTo stype=c; c m > transformTo stype=a; a m > killIfFromAbove;"
        "a b > nothing; c b > nothing",
        "m / b / A",
    ).record_counts("a", 3) == [0, 1, 0]


def test_a_flicker_lasts_twenty_updates(empa):
    assert empa("f > Flicker", "", "A f").record_counts("f", 21) == [1] * 20 + [0]


def test_a_sprite_that_expires_does_not_collide(empa):
    assert (
        empa(f"{PASSIVE_KINDS}; f > Flicker limit=1", "f a > changeScore value=1", "A f+a").wait(3).score == 1
    )


@pytest.mark.parametrize(("period", "first_spawn_tick"), [(4, 4), (10, 10), (11, 3)])
def test_spawn_cooldown_uses_the_global_tick(empa, period, first_spawn_tick):
    episode = empa(f"{PASSIVE_KINDS}; s > SpawnPoint stype=a spawnCooldown={period}", "", "A s")
    assert episode.record_counts("a", 10).index(1) + 1 == first_spawn_tick


def test_a_blocked_spawn_counts_and_the_spawner_is_removed_an_update_later(empa):
    episode = empa("a > Passive singleton=True; s > SpawnPoint stype=a total=2", "", "A s")
    assert (episode.record_counts("s", 3), episode.count_sprites("a")) == ([1, 1, 0], 1)


def test_a_bomber_moves_when_its_cooldown_expires_and_then_spawns(empa):
    episode = empa(f"{PASSIVE_KINDS}; s > Bomber stype=a cooldown=2", "", "s . A").wait(2)
    assert episode.get_positions("a") == [(0, 0), (1, 0)]


def test_a_chaser_uses_euclidean_distance(empa):
    episode = empa(f"{PASSIVE_KINDS}; s > Chaser stype=a", "", "a . . s . . / . . . . . . / A . . . . a")
    assert all(episode.restart(seed).wait().get_positions("s")[0] in [(4, 0), (3, 1)] for seed in range(20))


def test_losing_the_avatar_is_tested_first(empa):
    terminations = "Timeout limit=1 win=True; SpriteCounter stype=a; SpriteCounter stype=avatar win=False"
    episode = empa(PASSIVE_KINDS, "avatar b > killSprite", "A b", terminations)
    assert episode.restart(0).wait().report.goals == (episode.game.theory.terminations[1],)
    assert episode.run_actions("right").outcome == "loss"


def test_a_timeout_pays_its_bonus_until_it_holds(empa):
    episode = empa(PASSIVE_KINDS, "", "A", "Timeout limit=3 bonus=0.5")
    assert [(episode.wait().score, episode.outcome) for _ in range(3)] == [
        (0.5, None),
        (1, None),
        (1, "loss"),
    ]


def test_a_multi_counter_takes_any_number_of_kinds(empa):
    termination = "MultiSpriteCounter stype1=a stype2=b stype3=c stype4=avatar limit=4 bonus=7"
    episode = empa(PASSIVE_KINDS, "", "A a b c", termination).wait()
    assert (episode.outcome, episode.score) == ("win", 7)
