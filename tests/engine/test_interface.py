"""The Python and Prolog interfaces, as a caller sees them."""

import gc
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from tbrl.engine import Game, Predicate, PrologError, Rules
from tbrl.engine.bridge import count_live_handles, load_module
from tbrl.errors import InputError
from tbrl.language import (
    Kind,
    Level,
    Params,
    Placement,
    Rule,
    Termination,
    Theory,
    get_hierarchy,
    parse,
    parse_level,
    read_game,
)

PROBES = Path(__file__).with_name("probes.pl")
PASSIVE_KINDS = "a > Passive; b > Passive; c > Passive"
PUSH_RULE = "a avatar > bounceForward"


def get_probe(name):
    return Predicate("probes", name, PROBES)


@pytest.mark.parametrize("name", ["bat_cave", "sentry_yard", "wasp_orchard", "push_freeze"])
def test_a_trace_of_one_kind_has_its_collisions_from_the_whole_trace(name):
    game, rng, collision_count = Game(*read_game(name)[0]), random.Random(0), 0
    state, avatar = game.reset(), get_hierarchy(game.theory).avatars[0]
    for seed, action in enumerate(rng.choices(game.actions, k=400)):
        collisions = get_probe("trace_kind")(game.rules, state, action, avatar)
        state, report = game.trace(state, action)
        expected = [sorted((each.kind, each.other)) for each in report.contacts]
        assert sorted(sorted((each[0], each[2])) for each in collisions) == sorted(
            pair for pair in expected if avatar in pair
        )
        collision_count += len(collisions)
        state = game.reset(seed) if state.outcome else state
    assert collision_count > 20


def test_an_unknown_action_suggests_the_closest(paper):
    episode = paper(PASSIVE_KINDS, "", "A")
    with pytest.raises(InputError, match=r"unknown action 'Up' \(did you mean 'up'"):
        episode.run_actions("Up")
    with pytest.raises(TypeError, match="expected a State"):
        episode.game.step(None, "up")


def test_actions_are_those_that_the_avatar_has(paper, gvgai):
    assert paper(PASSIVE_KINDS, "", "A").game.actions == ("up", "down", "left", "right")
    assert gvgai(f"avatar > FlakAvatar stype=a; {PASSIVE_KINDS}", "", "A").game.actions == (
        "left",
        "right",
        "use",
        "wait",
    )


def test_rules_reject_an_incompatible_state(paper, gvgai):
    with pytest.raises(InputError, match="gvgai rules cannot step a paper state"):
        gvgai(PASSIVE_KINDS, "", "A").game.step(paper(PASSIVE_KINDS, "", "A").state, "up")
    with pytest.raises(PrologError, match="kind"):
        gvgai("b > Passive", "", "A").game.step(gvgai(PASSIVE_KINDS, "", "A a").state, "up")


@pytest.mark.parametrize(
    ("placement", "reason"),
    [(Placement("aa", 0, 0), "no sprites of kind 'aa'"), (Placement("a", 2, 0), "outside")],
)
def test_an_invalid_level_is_rejected(paper, placement, reason):
    with pytest.raises(InputError, match=reason):
        paper(PASSIVE_KINDS, "", "A").game.rules.start(Level(2, 1, (placement,)))


def test_a_level_can_have_initial_inventories(paper):
    rules = paper(PASSIVE_KINDS, "a avatar > killIfOtherHasMore res=b lim=2", "A").game.rules
    level = Level(2, 1, (Placement("avatar", 0, 0, (("c", 0), ("b", 2))), Placement("a", 1, 0)))
    state = rules.step(rules.start(level), "right")
    assert (state.sprites(), state.resources()) == ({"avatar": [[1, 0]]}, {"b": 2})


@pytest.mark.parametrize("dialect", ["gvgai", "empa"])
def test_new_rules_apply_to_an_overlap_that_the_old_rules_ignored(request, dialect):
    start_episode = request.getfixturevalue(dialect)
    episode = start_episode(PASSIVE_KINDS, PUSH_RULE, "A a b c+b").run_actions("right left left")
    state = start_episode(PASSIVE_KINDS, "a b > killSprite; c b > killSprite", "A").game.step(
        episode.state, "wait"
    )
    assert state.sprites().keys() == {"avatar", "b"}


@pytest.mark.parametrize(
    "name", ["Wall", "clé", "o'brien", "is", 'a"b\\', "true", "none", "[]", "put", "鍵", "EOS"]
)
def test_kind_names_are_quoted_in_prolog(name):
    rules = (
        Rule("seed", "me", "transformTo", Params(stype=name)),
        Rule(name, "me", "collectResource", Params(value=1, limit=1)),
    )
    kinds = (Kind("me", "MovingAvatar"), Kind("seed", "Passive"), Kind(name, "Passive"))
    theory = Theory(
        "paper", kinds, rules, (Termination("SpriteCounter", Params(stype=name, limit=1, win=True)),)
    )
    game = Game(theory, Level(3, 1, (Placement("me", 0, 0), Placement("seed", 1, 0), Placement(name, 2, 0))))
    state, report = game.trace(game.reset(), "right")
    assert (state.sprites()[name], state.resources(), state.outcome) == ([[2, 0]], {name: 1}, "win")
    assert report.fired[1].patient == name


def test_garbage_collected_handles_are_released_in_prolog(paper):
    gc.collect()
    initial_count = count_live_handles()
    episode = paper(PASSIVE_KINDS, PUSH_RULE, "A a . .").run_actions("right right")
    loaded_rules = [Rules(episode.game.theory) for _ in range(100)]
    assert count_live_handles() == initial_count + 2 * 102 + 2
    state, rules = episode.state, loaded_rules[0]
    del episode, loaded_rules
    assert count_live_handles() == initial_count + 2 * 2 + 1
    assert rules.step(state, "left").sprites()["a"] == [[3, 0]]
    del state, rules
    assert count_live_handles() == initial_count


def test_prolog_can_step_states_and_return_their_handles(paper):
    episode = paper(PASSIVE_KINDS, f"{PUSH_RULE}; b avatar > nothing; a b > nothing", "A a b .")
    handle, *facts = get_probe("run_actions")(episode.game.rules, episode.state, ["right", "right"], "a")
    assert facts == [2, [4, 1], 1, 2, [["avatar", []], ["b", []]]]
    assert episode.state.derived(handle).sprites() == episode.run_actions("right right").state.sprites()
    assert dict(get_probe("sprite_positions")(episode.state)) == episode.state.sprites()


@pytest.mark.parametrize("dialect", ["paper", "gvgai", "empa"])
def test_a_step_leaves_no_choice_point(request, dialect):
    episode = request.getfixturevalue(dialect)(PASSIVE_KINDS, PUSH_RULE, "A a .")
    assert get_probe("check_determinism")(episode.game.rules, episode.state, "right") == "yes"


def test_state_changes_are_path_independent(gvgai):
    episode = gvgai(PASSIVE_KINDS, PUSH_RULE, "A a . . / . . . .")
    assert get_probe("changed_cells")(episode.run_actions("down up").state) == []
    assert get_probe("changed_cells")(episode.run_actions("right left wait").state) == [
        [1, []],
        [2, [["a", []]]],
    ]


def test_values_round_trip_through_the_bridge():
    value = [1, -2, 2**70, 0.1, -1e-30, "Å 'b'\n", [], {"k": -1}]
    assert get_probe("echo")(value) == value


def test_a_failure_or_an_exception_in_prolog_is_an_error():
    with pytest.raises(PrologError, match="failed"):
        Predicate("lists", "last")([])
    with pytest.raises(PrologError, match="no_such_predicate"):
        Predicate("lists", "no_such_predicate")()


def test_a_syntax_error_in_a_prolog_file_is_raised_on_every_load(tmp_path):
    path = tmp_path / "l'été 1.pl"
    path.write_text(":- module(malformed, []).\ngood(1).\nbad(.\n")
    for _ in range(2):
        with pytest.raises(PrologError, match=r"été 1.pl:3"):
            load_module(path)


def test_threaded_and_sequential_results_are_equal():
    def play_randomly(seed):
        game = Game(*read_game("fill_the_gaps")[0])
        state = game.reset()
        for action in random.Random(seed).choices(game.actions, k=200):
            state = game.step(state, action)
        return state.sprites()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(play_randomly, range(8))) == [play_randomly(seed) for seed in range(8)]


def test_games_can_be_pickled_and_states_cannot(paper):
    episode = paper(PASSIVE_KINDS, PUSH_RULE, "A a .")
    assert pickle.loads(pickle.dumps(episode.game)).reset().sprites() == episode.state.sprites()
    with pytest.raises(TypeError, match="cannot be pickled"):
        pickle.dumps(episode.state)


@pytest.mark.parametrize("dialect", ["gvgai", "empa"])
def test_unbounded_spawning_stops_at_the_sprite_limit(request, dialect):
    assert (
        request.getfixturevalue(dialect)(PASSIVE_KINDS, "a a > cloneSprite", "A a+a").record_counts("a", 6)[
            -1
        ]
        == 2000
    )


@pytest.mark.slow
def test_a_theory_with_too_many_expanded_rules_is_rejected(gvgai):
    theory = gvgai(PASSIVE_KINDS, "", "A").game.theory
    with pytest.raises(InputError, match="too many rules"):
        Rules(replace(theory, rules=(Rule("a", "b", "stepBack", Params(repeat=10**9)),)))


def test_an_unused_implicit_avatar_adds_no_actions():
    theory = parse("BasicGame\n SpriteSet\n  paddle > HorizontalAvatar\n LevelMapping\n  p > paddle\n")
    assert Game(theory, parse_level(".p.", theory, "level")).actions == ("left", "right", "wait")
    assert "up" in Game(theory, parse_level(".A.", theory, "level")).actions
