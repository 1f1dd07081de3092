"""Worked examples of where the py-vgdl dialect differs from colas."""

import pytest


def test_block_size_sets_the_smallest_move(py_vgdl):
    kinds, layout = "shot > Missile speed=0.45", "shot . A"
    assert py_vgdl(kinds, "", layout).wait().get_positions("shot") == [(0.4, 0)]
    assert py_vgdl(kinds, "", layout, options="").wait().get_positions("shot") == [(0, 0)]


def test_killing_a_member_of_a_leaf_skips_the_next(py_vgdl):
    episode = py_vgdl("ant > Immovable; fire > Immovable", "ant fire > killSprite", "ant+fire " * 4 + "A")
    assert episode.wait().get_positions("ant") == [(1, 0), (3, 0)]
    assert episode.record_counts("ant", 2) == [1, 0]


def test_a_parent_keeps_its_killed_members_which_score_without_effect(py_vgdl):
    episode = py_vgdl(
        "bug > Immovable;   ant >; fire > Immovable; ash > Immovable",
        "bug fire > killSprite; bug fire > transformTo stype=ash scoreChange=1; fire bug > killSprite",
        "ant+fire ant+fire A",
    ).wait()
    assert (episode.state.sprites(), episode.score) == ({"avatar": [[2, 0]], "fire": [[1, 0]]}, 2)


@pytest.mark.parametrize(("first_rule", "expected_score"), [("", 1), ("bug EOS > killSprite;", 0)])
def test_a_parent_lists_only_the_sprites_that_exist_at_its_first_mention(py_vgdl, first_rule, expected_score):
    episode = py_vgdl(
        "bug > Immovable;   ant >; egg > Immovable",
        f"{first_rule} egg avatar > transformTo stype=ant; bug avatar > killSprite scoreChange=1",
        "A egg",
    )
    assert episode.run_actions("right").score == expected_score


def test_a_parents_kinds_are_ordered_by_their_first_appearance_in_the_level(py_vgdl):
    kinds, rules = "bug > Immovable;   ant >;   bee >; trap > Immovable", "bug trap > killBoth"
    assert "ant" in py_vgdl(kinds, rules, "A bee+ant+trap").wait().state.sprites()
    assert "bee" in py_vgdl(kinds, rules, "A ant+bee+trap").wait().state.sprites()


def test_an_expired_flicker_removes_those_with_its_number(py_vgdl):
    # The first two shots are numbered 0 and 1. The third is made after the first has expired, so it is 1 too.
    episode = py_vgdl("blast > Flicker limit=3; avatar > ShootAvatar stype=blast", "", "A .")
    actions = ("use", "use", "wait", "use", "wait")
    assert [episode.run_actions(action).count_sprites("blast") for action in actions] == [1, 2, 2, 2, 0]


def test_resource_changes_are_immediate(py_vgdl):
    rules = "avatar key > changeResource resource=key; door avatar > killIfOtherHasMore resource=key"
    episode = py_vgdl("key > Resource; door > Immovable", rules, "A key+door")
    assert episode.run_actions("right").count_sprites("door") == 0


def test_step_back_returns_only_the_patient(py_vgdl):
    rules = "box avatar > bounceForward; box wall > stepBack"
    episode = py_vgdl("box > Passive; wall > Immovable", rules, "A box wall").run_actions("right")
    assert episode.get_positions("avatar") == episode.get_positions("box") == [(1, 0)]


def test_turning_around_makes_two_moves_down(py_vgdl):
    episode = py_vgdl("alien > Missile speed=0.3 cooldown=2", "alien EOS > turnAround", "A alien / . .")
    assert episode.wait(4).get_positions("alien") == [(0.7, 0.6)]


def test_a_missile_made_from_a_shooter_is_block_size_times_too_fast(py_vgdl):
    episode = py_vgdl(
        "avatar > ShootAvatar; ghost > Missile speed=0.2; gate > Immovable",
        "avatar gate > transformTo stype=ghost",
        "A / gate / . / .",
    )
    assert episode.run_actions("down wait").get_positions("ghost") == [(0, 3)]


def test_a_chaser_does_not_see_a_target_that_has_just_expired(py_vgdl):
    episode = py_vgdl("fish > Flicker; cat > Chaser stype=fish", "", "A . . / . cat fish / . . .")
    assert len({episode.restart(seed).wait().get_positions("cat")[0] for seed in range(40)}) == 4
