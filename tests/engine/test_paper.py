"""Worked examples of the paper's dialect."""

import pytest

KINDS = "a > Passive; b > Passive; c > Passive; d > Passive"
PUSH_RULE = "a avatar > bounceForward"


def test_a_collision_with_no_rule_blocks_and_the_nothing_effect_allows_overlap(paper):
    assert paper(KINDS, "", "A a").run_actions("right").get_positions("avatar") == [(0, 0)]
    assert paper(KINDS, "a avatar > nothing", "A a").run_actions("right").get_positions("avatar") == [(1, 0)]


def test_the_edge_blocks_the_avatar_and_what_it_pushes(paper):
    episode = paper(KINDS, PUSH_RULE, "A a").run_actions("left up right")
    assert (episode.get_positions("avatar"), episode.get_positions("a")) == ([(0, 0)], [(1, 0)])
    assert episode.report.contacts[0].blocked


def test_a_push_chain_moves_atomically(paper):
    episode = paper(KINDS, f"{PUSH_RULE}; b a > bounceForward", "A a b . c").run_actions("right")
    assert (episode.get_positions("avatar"), episode.get_positions("b")) == ([(1, 0)], [(3, 0)])
    episode.run_actions("right")
    assert (episode.get_positions("avatar"), episode.get_positions("a"), episode.get_positions("b")) == (
        [(1, 0)],
        [(2, 0)],
        [(3, 0)],
    )


def test_a_block_cancels_movement_but_not_kills_or_score(paper):
    episode = paper(
        KINDS, f"{PUSH_RULE}; b a > killWithScoreChange value=3; a b > stepBack", "A a b"
    ).run_actions("right")
    assert (episode.get_positions("a"), episode.get_positions("b"), episode.score) == ([(1, 0)], [], 3)


def test_a_sprite_transformed_from_a_moved_one_also_steps_back(paper):
    episode = paper(KINDS, f"{PUSH_RULE}; a b > transformTo stype=c", "A a b").run_actions("right")
    assert (episode.get_positions("avatar"), episode.get_positions("a"), episode.get_positions("c")) == (
        [(0, 0)],
        [],
        [(1, 0)],
    )


def test_conditions_are_evaluated_before_any_effect(paper):
    rules = "a avatar > collectResource value=1 limit=5; b avatar > killIfOtherHasMore res=a lim=1"
    episode = paper(KINDS, rules, "A a+b").run_actions("right")
    assert (episode.get_positions("avatar"), episode.count_sprites("b"), episode.state.resources()) == (
        [(0, 0)],
        1,
        {"a": 1},
    )
    assert episode.run_actions("right").count_sprites("b") == 0


def test_an_inventory_is_clamped_to_its_limit_and_the_resource_is_still_removed(paper):
    episode = paper(KINDS, "a avatar > collectResource value=2 limit=3", "A a a a").run_actions(
        "right right right"
    )
    assert (episode.state.resources(), episode.count_sprites("a")) == ({"a": 3}, 0)


def test_a_removed_sprite_is_not_pushed(paper):
    episode = paper(
        KINDS, f"{PUSH_RULE}; a avatar > transformTo stype=b; b avatar > nothing", "A a ."
    ).run_actions("right")
    assert (episode.get_positions("avatar"), episode.get_positions("b")) == ([(1, 0)], [(1, 0)])


def test_pushing_what_has_moved_blocks_unless_one_of_the_two_is_removed(paper):
    rules = f"{PUSH_RULE}; a b > bounceForward"
    assert paper(KINDS, rules, "A a b .").run_actions("right").get_positions("a") == [(1, 0)]
    assert paper(KINDS, f"{rules}; b a > killSprite", "A a b .").run_actions("right").get_positions("a") == [
        (2, 0)
    ]


def test_a_rule_on_one_kind_fires_for_both_sprites(paper):
    episode = paper(KINDS, f"{PUSH_RULE}; a a > killWithScoreChange value=1", "A a a").run_actions("right")
    assert (episode.count_sprites("a"), episode.score) == (0, 2)


def test_kill_all_excludes_sprites_created_in_the_same_round(paper):
    rules = "a avatar > transformTo stype=b; a avatar > killAll stype=b; b avatar > nothing"
    assert paper(KINDS, rules, "A a . b b").run_actions("right").get_positions("b") == [(1, 0)]


def test_a_killed_sprite_is_still_transformed(paper):
    assert (
        paper(KINDS, "a avatar > killSprite; a avatar > transformTo stype=b", "A a")
        .run_actions("right")
        .count_sprites("b")
        == 1
    )


def test_a_cycle_of_transformations_blocks(paper):
    episode = paper(
        KINDS, "a avatar > transformTo stype=b; b avatar > transformTo stype=a", "A a"
    ).run_actions("right")
    assert (episode.get_positions("avatar"), episode.get_positions("b"), episode.get_positions("a")) == (
        [(0, 0)],
        [(1, 0)],
        [],
    )
    assert episode.run_actions("right").get_positions("a") == [(1, 0)]


@pytest.mark.parametrize(("second_kind", "expected_counts"), [("c", (1, 0)), ("d", (1, 1))])
def test_two_transformations_make_one_sprite_of_each_kind_named(paper, second_kind, expected_counts):
    rules = f"a avatar > transformTo stype=c; a avatar > transformTo stype={second_kind}"
    episode = paper(KINDS, rules, "A a").run_actions("right")
    assert (episode.count_sprites("c"), episode.count_sprites("d")) == expected_counts


def test_a_loss_takes_precedence_over_a_win_and_later_actions_change_nothing(paper):
    terminations = "SpriteCounter stype=a limit=0 win=True; SpriteCounter stype=b limit=0 win=False"
    episode = paper(
        KINDS, "a avatar > killSprite; b avatar > killSprite", "A a+b .", terminations
    ).run_actions("right")
    assert (episode.outcome, episode.report.goals) == ("loss", (episode.game.theory.terminations[1],))
    assert episode.run_actions("right").get_positions("avatar") == [(1, 0)]
    assert episode.report == ((), (), ())


def test_a_rule_on_a_parent_applies_to_its_children(paper):
    episode = paper("p > Passive;   a >;   b >", "p avatar > killSprite", "A a b").run_actions("right right")
    assert (episode.count_sprites("a"), episode.count_sprites("b"), episode.report.fired[0][1:]) == (
        0,
        0,
        ("b", "avatar"),
    )


def test_the_report_includes_collisions_whose_rules_did_not_fire(paper):
    rules = "a avatar > collectResource value=1 limit=5; b avatar > killIfOtherHasMore res=a lim=2"
    episode = paper(KINDS, rules, "A a b").run_actions("right")
    assert episode.report.fired == ((episode.game.theory.rules[0], "a", "avatar"),)
    assert episode.report.contacts == (("avatar", (), "a", (), False),)
    assert episode.run_actions("right").report == ((), (("avatar", (("a", 1),), "b", (), True),), ())
