"""Worked examples of the colas dialect, above all of the rules that no trace reaches."""

from collections import Counter

import pytest

PUSH_RULES = "box avatar > bounceForward; box wall > stepBack"
KEY_RULE = "key avatar > addResource resource=key"


def count_first_moves(episode, kind, seed_count=400):
    return Counter(episode.restart(seed).wait().get_positions(kind)[0] for seed in range(seed_count))


def test_a_cooldown_is_the_number_of_updates_between_moves(colas):
    episode = colas("shot > Missile cooldown=3 speed=0.29", "", "shot . . A")
    assert [x for x, _ in episode.record_positions("shot", 6)] == [0, 0, 0.28, 0.28, 0.28, 0.56]


def test_a_random_walker_draws_a_new_direction_for_each_move(colas):
    episode = colas("bee > RandomNPC cons=5", "", "A . . / . bee . / . . .")
    counts = count_first_moves(episode, "bee")
    assert counts.keys() == {(1, 0), (0, 1), (2, 1), (1, 2)}
    assert all(count == pytest.approx(100, abs=30) for count in counts.values())
    assert any(episode.restart(seed).wait(2).get_positions("bee") == [(1, 1)] for seed in range(20))


def test_a_chaser_draws_from_the_joined_directions_of_its_nearest_targets(colas):
    # Both targets are at Manhattan distance 2: one lists right, and the other right and down.
    episode = colas("cat > Chaser stype=fish; fish > Immovable", "", "cat . fish / A fish .")
    counts = count_first_moves(episode, "cat")
    assert counts.keys() == {(1, 0), (0, 1)}
    assert counts[1, 0] == pytest.approx(400 * 2 / 3, abs=35)


def test_a_fleeing_sprite_takes_any_direction_but_the_nearer_one(colas):
    episode = colas("goat > Fleeing stype=avatar", "", ". . . / A goat . / . . .")
    assert count_first_moves(episode, "goat", 60).keys() == {(1, 0), (2, 1), (1, 2)}


def test_the_avatar_is_updated_at_its_declared_index(colas):
    layout, chaser, avatar = "A . / cat .", "cat > Chaser stype=avatar", "avatar > MovingAvatar"

    def list_chaser_moves(kinds):
        episode = colas(kinds, "", layout)
        return {episode.restart(seed).run_actions("right").get_positions("cat")[0] for seed in range(20)}

    assert list_chaser_moves(f"{chaser}; {avatar}") == {(0, 0)}
    assert list_chaser_moves(f"{avatar}; {chaser}") == {(0, 0), (1, 1)}


def test_a_spawner_follows_the_clock_and_is_removed_with_its_last_child(colas):
    kinds = "hole > SpawnPoint stype=egg cooldown=3 total=2; egg > Immovable"
    assert colas(kinds, "", "A hole").record_counts("egg", 7) == [0, 0, 1, 1, 1, 2, 2]
    assert colas(kinds, "", "A hole").record_counts("hole", 7) == [1, 1, 1, 1, 1, 0, 0]


def test_a_spawner_spawns_with_its_probability(colas):
    episode = colas("hole > SpawnPoint stype=egg prob=0.25; egg > Immovable", "", "A hole").wait(400)
    assert episode.count_sprites("egg") == pytest.approx(100, abs=30)


def test_a_bomber_moves_and_then_spawns_on_one_cooldown(colas):
    episode = colas("ship > Bomber stype=egg cooldown=2; egg > Immovable", "", "ship . . A").wait(4)
    assert (episode.get_positions("ship"), episode.get_positions("egg")) == ([(2, 0)], [(1, 0), (2, 0)])


def test_a_queued_sprite_collides_from_the_next_tick(colas):
    episode = colas(
        "egg > Immovable; bird > Immovable",
        "egg avatar > transformTo stype=bird; avatar bird > killSprite",
        "A egg",
    ).run_actions("right")
    assert episode.state.sprites() == {"avatar": [[1, 0]], "bird": [[1, 0]]}
    assert episode.wait().count_sprites("avatar") == 0


def test_a_shot_shows_in_limit_frames_and_collides_in_one_tick_more(colas):
    episode = colas(
        "avatar > ShootAvatar stype=sword; sword > Flicker limit=2; post > Immovable",
        "post sword > undoAll scoreChange=1",
        "A post",
    ).run_actions("use")
    assert (episode.record_counts("sword", 3), episode.score) == ([1, 0, 0], 3)


def test_a_killed_singleton_still_blocks_a_shot(colas):
    episode = colas("sword > Flicker singleton=True; avatar > ShootAvatar stype=sword", "", "A .")
    assert [episode.run_actions("use").count_sprites("sword") for _ in range(3)] == [1, 0, 1]


def test_conditions_do_not_see_queued_resource_changes(colas):
    rules = f"{KEY_RULE}; door avatar > killIfOtherHasMore resource=key"
    episode = colas("key > Resource; door > Immovable", rules, "A key+door").run_actions("right")
    assert (episode.state.resources(), episode.count_sprites("door")) == ({"key": 1}, 1)
    assert episode.wait().count_sprites("door") == 0


def test_queued_resource_changes_are_clamped_one_by_one_in_order(colas):
    rules = "; ".join(f"avatar well > changeResource resource=water value={value}" for value in (-3, 9, -1))
    episode = colas("water > Resource limit=4; well > Immovable", rules, "A well").run_actions("right")
    assert episode.state.resources() == {"water": 3}


def test_collecting_is_immediate_and_unlimited_and_leaves_the_resource(colas):
    rules = "gem avatar > collectResource; door avatar > killIfOtherHasMore resource=gem limit=50"
    episode = colas("gem > Resource value=50; door > Immovable", rules, "A gem+door").run_actions("right")
    assert episode.state.sprites().keys() == {"avatar", "gem"}
    assert episode.wait().state.resources() == {"gem": 100}


def test_step_back_returns_the_agent_if_the_patient_has_not_moved(colas):
    episode = colas("wall > Immovable", "wall avatar > stepBack", "A wall").run_actions("right")
    assert episode.get_positions("avatar") == [(0, 0)]
    assert [collision.blocked for collision in episode.report.contacts] == [True]


def test_a_blocked_push_returns_the_pusher(colas):
    episode = colas("box > Passive; wall > Immovable", PUSH_RULES, "A box wall").run_actions("right")
    assert (episode.get_positions("avatar"), episode.get_positions("box")) == ([(0, 0)], [(1, 0)])


def test_a_push_by_a_still_agent_swaps_the_roles(colas):
    episode = colas("box > Passive", "avatar box > bounceForward", ". box A").run_actions("left")
    assert (episode.get_positions("avatar"), episode.get_positions("box")) == ([(1, 0)], [(0, 0)])


@pytest.mark.parametrize(("spare_shots", "expected_score"), [(".", 2), ("shot shot", 1)])
def test_a_rule_loops_over_the_agents_if_the_patients_are_more(colas, spare_shots, expected_score):
    # The outer sprite lists its overlaps once. The shot lists both mats; the second mat finds it gone.
    episode = colas(
        "shot > Missile; mat > Immovable",
        "shot mat > reverseDirection scoreChange=1",
        f"shot mat+mat A / {spare_shots}",
    )
    assert episode.wait().score == expected_score


def test_an_edge_rule_kills_a_sprite_that_it_leaves_outside(colas):
    assert colas("", "avatar EOS > changeResource resource=r", "A").run_actions("up").state.sprites() == {}
    assert colas("", "avatar EOS > stepBack", "A").run_actions("up").get_positions("avatar") == [(0, 0)]
    assert colas("", "", "A").run_actions("up").get_positions("avatar") == [(0, -1)]


def test_turning_around_drops_one_whole_cell(colas):
    episode = colas("alien > Missile speed=0.3", "alien EOS > turnAround", "A alien / . .").wait(2)
    assert episode.get_positions("alien") == [(0.7, 1)]


def test_a_timeout_holds_on_action_number_limit_and_scores(colas):
    episode = colas("", "", "A", "Timeout limit=3 win=True scoreChange=7; Timeout limit=3 win=False").wait(2)
    assert (episode.outcome, episode.wait().outcome, episode.score) == (None, "win", 7)


def test_a_transformed_avatar_keeps_the_control_but_not_the_inventory(colas):
    episode = colas(
        "avatar > MovingAvatar; hero > MovingAvatar; key > Resource; gate > Immovable",
        f"{KEY_RULE}; avatar gate > transformTo stype=hero",
        "A key gate .",
    ).run_actions("right right right")
    assert (episode.get_positions("hero"), episode.state.resources()) == ([(3, 0)], {})


def test_a_locked_door_blocks_and_an_open_one_is_exhausted_twice(colas):
    episode = colas(
        "key > Resource; door > Immovable; used > Immovable",
        f"{KEY_RULE}; avatar door > stepBackIfHasLess resource=key exhaustStype=used",
        "key A door",
    ).run_actions("right")
    assert (episode.report.fired[0].rule.effect, episode.report.contacts[0].blocked) == (
        "stepBackIfHasLess",
        True,
    )
    episode.run_actions("left right right")
    assert episode.state.sprites() == {"avatar": [[2, 0]], "used": [[2, 0], [2, 0]]}
    assert episode.state.resources() == {"key": 1}


@pytest.mark.parametrize(("layout", "x", "used_count"), [("A sling wall", 2, 1), ("A sling", 1, 0)])
def test_a_catapult_launches_onto_a_wall_but_not_out_of_the_level(colas, layout, x, used_count):
    episode = colas(
        "sling > Immovable; used > Immovable; wall > Immovable",
        "avatar wall > stepBack; avatar sling > catapultForward exhaustStype=used",
        layout,
    ).run_actions("right")
    assert (episode.get_positions("avatar"), episode.count_sprites("used")) == ([(x, 0)], used_count)


def test_a_portal_leads_to_a_random_other_one_and_does_not_send_back(colas):
    episode = colas("gate > Portal", "avatar gate > teleportToOther", "A gate . gate . gate")
    runs = [episode.restart(seed).run_actions("right wait") for seed in range(20)]
    assert {run.get_positions("avatar")[0] for run in runs} == {(3, 0), (5, 0)}
