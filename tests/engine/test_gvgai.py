"""Worked examples of GVGAI's tick, effects and terminations, especially those that no trace covers."""

import pytest

PASSIVE_KINDS = "a > Passive; b > Passive; c > Passive"
RIGHTWARD_MISSILE = "m > Missile orientation=RIGHT"
COLLECT_RULE = "r avatar > collectResource"


def test_positions_are_truncated_to_whole_pixels(gvgai):
    assert gvgai(f"{RIGHTWARD_MISSILE} speed=0.39", "", "m . A").record_positions("m", 3) == [
        (0, 0),
        (0.3, 0),
        (0.6, 0),
    ]


def test_the_cell_size_follows_from_the_level(gvgai):
    assert gvgai(f"{RIGHTWARD_MISSILE} speed=0.1", "", "m . A", options="").wait(2).get_positions("m") == [
        (0.098, 0)
    ]


def test_rules_on_the_same_kinds_are_grouped_at_the_first(gvgai):
    rules = "avatar a > stepBack scoreChange=1; b avatar > killSprite; avatar a > killSprite"
    episode = gvgai(PASSIVE_KINDS, rules, "A+a+b").wait()
    assert [firing.rule.effect for firing in episode.report.fired] == ["stepBack", "killSprite", "killSprite"]
    assert episode.report.fired[1].patient == "avatar"


def test_each_edge_rule_runs_all_edge_rules_of_its_kind(gvgai):
    rules = "m EOS > reverseDirection scoreChange=1; m EOS > reverseDirection scoreChange=10"
    assert gvgai(RIGHTWARD_MISSILE, rules, "A m").wait(2).score == 22


def test_repeat_applies_a_rule_several_times(gvgai):
    assert gvgai(PASSIVE_KINDS, "a b > stepBack scoreChange=1 repeat=3", "A a+b").wait(2).score == 6


def test_a_created_sprite_collides_only_in_later_rules(gvgai):
    episode = gvgai(PASSIVE_KINDS, "a b > cloneSprite; a c > stepBack scoreChange=1", "A a+b+c").wait()
    assert (episode.count_sprites("a"), episode.score) == (2, 2)


def test_a_killed_avatar_is_not_listed_but_still_collides(gvgai):
    episode = gvgai(
        f"{PASSIVE_KINDS}; {RIGHTWARD_MISSILE}", "avatar a > killSprite; m avatar > killSprite", "m . A+a"
    ).wait()
    assert (episode.count_sprites("avatar"), episode.outcome) == (0, None)
    assert episode.run_actions("left left").count_sprites("m") == 0


def test_a_sprite_of_an_inner_kind_is_a_member_of_its_descendants(gvgai):
    assert (
        gvgai("p > Passive;   a >;   b >", "a avatar > killSprite", "A p")
        .run_actions("right")
        .count_sprites("p")
        == 0
    )


def test_a_killed_singleton_still_blocks_creation(gvgai):
    rules = "a b > killSprite; c b > spawn stype=a"
    assert gvgai("a > Passive singleton=True; b > Passive; c > Passive", rules, "A a+b+c").record_counts(
        "a", 2
    ) == [
        0,
        1,
    ]


@pytest.mark.parametrize(
    ("timing", "scores"),
    [
        ("timer=2", [1, 1, 1, 1, 1]),
        ("timer=2 repeating=True", [1, 1, 2, 2, 3]),
        ("timer=2 nextExecution=9", [0, 0, 1, 1, 1]),
        ("timer=2 nextExecution=9 repeating=True", [0, 0, 1, 1, 2]),
    ],
)
def test_timed_rules(gvgai, timing, scores):
    episode = gvgai(PASSIVE_KINDS, f"a TIME > stepBack scoreChange=1 {timing}", "A a")
    assert [episode.wait().score for _ in scores] == scores


def test_simultaneous_timers_fire_in_reverse_order_of_scheduling(gvgai):
    episode = gvgai(
        PASSIVE_KINDS,
        "a TIME > stepBack timer=1 repeating=True; b TIME > stepBack timer=1 repeating=True",
        "A a b",
    )
    assert [[firing.patient for firing in episode.wait().report.fired] for _ in range(2)] == [
        ["b", "a"],
        ["a", "b"],
    ]


def test_add_timer_scores_twice(gvgai):
    rules = "avatar a > addTimer timer=2 ftype=killAll stype=b scoreChange=1; a avatar > killSprite"
    episode = gvgai(PASSIVE_KINDS, rules, "A a b").run_actions("right")
    assert (episode.score, episode.record_counts("b", 2), episode.score) == (1, [1, 0], 2)


def test_turn_around_moves_down_twice_regardless_of_cooldown(gvgai):
    episode = gvgai(f"{RIGHTWARD_MISSILE} cooldown=2", "m EOS > turnAround", ". m / . . / . . / A .")
    assert episode.record_positions("m", 4) == [(1, 0), (1, 2), (1, 2), (0, 2)]


def test_pixel_perfect_step_back_leaves_no_gap(gvgai):
    episode = gvgai(
        f"{PASSIVE_KINDS}; {RIGHTWARD_MISSILE} speed=0.7", "m a > stepBack pixelPerfect=True", "m . a A"
    )
    assert episode.wait(3).get_positions("m") == [(1, 0)]


@pytest.mark.parametrize(("pixel_perfect", "x"), [(False, 1.5), (True, 0.5)])
def test_pull_with_it_pulls_once_per_statement(gvgai, pixel_perfect, x):
    kinds = f"{PASSIVE_KINDS}; {RIGHTWARD_MISSILE} speed=0.5; n > Missile orientation=RIGHT speed=0.5"
    assert gvgai(kinds, f"a m n > pullWithIt pixelPerfect={pixel_perfect}", "m+n a . A").wait(
        2
    ).get_positions("a") == [(x, 0)]


@pytest.mark.parametrize(("speed", "expected_count"), [(1, 0), (0.4, 0), (0, 1)])
def test_kill_if_from_above(gvgai, speed, expected_count):
    kinds = f"{PASSIVE_KINDS}; m > Missile orientation=DOWN speed={speed}"
    assert gvgai(kinds, "a m > killIfFromAbove", "m / a / A").wait(2).count_sprites("a") == expected_count


def test_from_above_means_more_than_half_a_cell(gvgai):
    kinds = f"{PASSIVE_KINDS}; m > Missile orientation=DOWN speed=0.2"
    rules = "b TIME > transformTo stype=a timer={} nextExecution=1; a m > killIfFromAbove"
    assert gvgai(kinds, rules.format(3), "m / b / A").wait(5).count_sprites("a") == 0
    assert gvgai(kinds, rules.format(4), "m / b / A").wait(5).count_sprites("a") == 1


@pytest.mark.parametrize(
    ("effect", "head_on", "sideways"), [("killIfFrontal", 0, 1), ("killIfNotFrontal", 1, 0)]
)
def test_frontal_kills(gvgai, effect, head_on, sideways):
    assert (
        gvgai(RIGHTWARD_MISSILE, f"avatar m > {effect}", "m . A")
        .run_actions("wait left")
        .count_sprites("avatar")
        == head_on
    )
    assert (
        gvgai(RIGHTWARD_MISSILE, f"avatar m > {effect}", "m . / . A")
        .run_actions("wait up")
        .count_sprites("avatar")
        == sideways
    )
    assert gvgai(RIGHTWARD_MISSILE, f"avatar m > {effect}", "m A").wait(2).count_sprites("avatar") == 0


def test_change_resource_applies_only_within_capacity(gvgai):
    rule = "avatar a > changeResource resource=r value=2 killResource=True scoreChange=1"
    episode = gvgai(f"{PASSIVE_KINDS}; r > Resource limit=3", rule, "A a a").run_actions("right right")
    assert (episode.state.resources(), episode.count_sprites("a"), episode.score) == ({"r": 2}, 1, 1)


def test_collecting_a_non_resource_only_scores(gvgai):
    episode = gvgai(PASSIVE_KINDS, "a avatar > collectResource scoreChange=1", "A a").run_actions("right")
    assert (episode.state.resources(), episode.count_sprites("a"), episode.score) == ({}, 1, 1)


def test_collect_resource_if_held(gvgai):
    rules = f"{COLLECT_RULE}; s avatar > collectResourceIfHeld heldResource=r scoreChange=1"
    episode = gvgai("r > Resource; s > Resource value=2 limit=3", rules, "A s r s s").run_actions(
        "right " * 4
    )
    assert (episode.get_positions("s"), episode.state.resources(), episode.score) == (
        [(1, 0)],
        {"r": 1, "s": 2},
        1,
    )


def test_spawn_if_has_less(gvgai):
    rules = f"{COLLECT_RULE}; avatar a > spawnIfHasLess resource=r stype=b scoreChange=1"
    episode = gvgai(f"{PASSIVE_KINDS}; r > Resource", rules, "A a r a").run_actions("right " * 3)
    assert (episode.get_positions("b"), episode.score) == ([(1, 0)], 1)


def test_spawn_behind_needs_the_agent_to_have_moved_clear(gvgai):
    episode = gvgai(PASSIVE_KINDS, "a avatar > spawnBehind stype=b", "A a")
    assert episode.run_actions("right wait").get_positions("b") == [(0, 0)]


def test_the_fatal_hit_has_its_own_score_except_on_a_timer(gvgai):
    damage_effect = "subtractHealthPoints scoreChange=1 scoreChangeIfKilled=10"
    kinds = "a > Passive healthPoints=2; b > Passive"
    assert gvgai(kinds, f"a b > {damage_effect}", "A a+b").wait(3).score == 11
    assert gvgai(kinds, f"a TIME > {damage_effect} timer=1 repeating=True", "A a").wait(3).score == 2


@pytest.mark.parametrize(("effect", "ticks"), [("addHealthPointsToMax", 3), ("addHealthPoints", 1)])
def test_healing_and_its_limit(gvgai, effect, ticks):
    kinds = "a > Passive healthPoints=1 limitHealthPoints=3; b > Passive; c > Passive"
    rules = f"a b > {effect} value=5; b a > killSprite; a c > subtractHealthPoints"
    assert gvgai(kinds, rules, "A a+b+c").record_counts("a", 4).index(0) + 1 == ticks


def test_teleporting_with_no_exit_kills(gvgai):
    assert (
        gvgai(f"{PASSIVE_KINDS}; p > Portal stype=a", "avatar p > teleportToExit", "A p")
        .run_actions("right")
        .count_sprites("avatar")
        == 0
    )


def test_set_speed_for_all_activates_an_inactive_sprite(gvgai):
    kinds = f"{PASSIVE_KINDS}; s > Passive orientation=RIGHT"
    episode = gvgai(kinds, "avatar a > setSpeedForAll stype=s value=1", "A a / s .").run_actions(
        "wait wait right"
    )
    assert episode.record_positions("s", 2) == [(1, 1), (2, 1)]


@pytest.mark.parametrize(
    ("termination", "ticks"),
    [
        ("Timeout limit=3", 4),
        ("SpriteCounterMore stype=a limit=2", 2),
        ("MultiSpriteCounter stype1=a stype2=s limit=4", 3),
        ("MultiSpriteCounter stype1=a stype2=s limit=1 min=True", 1),
        ("MultiSpriteCounterSubTypes stype1=p limit=3 subTypesNum=2", 2),
        ("MultiSpriteCounterSubTypes stype1=p limit=3 subTypesNum=3; Timeout limit=5", 6),
    ],
)
def test_terminations(gvgai, termination, ticks):
    episode = gvgai("p > Passive;   a >;   b >;   c >; s > SpawnPoint stype=a", "", "A s b", termination)
    assert [episode.wait().outcome for _ in range(ticks)] == [None] * (ticks - 1) + ["loss"]


def test_tick_2000_is_a_loss(gvgai):
    episode = gvgai(PASSIVE_KINDS, "", "A").wait(2000)
    assert (episode.outcome, episode.wait().outcome, episode.report.goals) == (None, "loss", ())


def test_the_first_termination_that_holds_counts(gvgai):
    assert (
        gvgai(PASSIVE_KINDS, "", "A", "SpriteCounter stype=a win=True; SpriteCounter stype=b").wait().outcome
        == "win"
    )


def test_collisions_are_all_overlaps_in_the_first_tick_and_then_only_new_ones(gvgai):
    episode = gvgai(PASSIVE_KINDS, "avatar b > stepBack", "A a b c+a")
    assert [{collision.kind, collision.other} for collision in episode.wait().report.contacts] == [{"c", "a"}]
    assert episode.run_actions("right").report.contacts == (("avatar", (), "a", (), False),)
    assert episode.wait().report.contacts == ()
    assert episode.run_actions("right").report.contacts == (("avatar", (), "b", (), True),)
