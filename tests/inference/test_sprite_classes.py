"""The classes that the agent learns from states alone."""

import pytest

from tbrl.inference.factors.class_statistics import ClassStatistics
from tbrl.language import get_hierarchy

OVERLAP_DIALECTS = ("gvgai", "empa", "colas")
AVATAR = "me > MovingAvatar"


@pytest.mark.parametrize("dialect", OVERLAP_DIALECTS)
@pytest.mark.parametrize(
    ("avatar_class", "weapon"),
    [
        ("ShootAvatar", "OrientedFlicker limit=2 singleton=True"),
        ("ShootAvatar", "Missile"),
        ("FlakAvatar", "Missile orientation=UP"),
    ],
)
def test_the_avatars_class_and_weapon(learn_game, dialect, avatar_class, weapon):
    simulator = learn_game(
        dialect,
        f"me > {avatar_class} stype=shot; shot > {weapon}; target > Immovable",
        "target shot > killSprite" + "; shot EOS > killSprite" * weapon.startswith("Missile"),
        "...t... ....... ....... ..A.t.. .......",
        "llxwwwwwuuxwwwwwddrrxwwwwwrxwwwww",
        "rrxwwwww" if avatar_class == "FlakAvatar" else "rxwwwww",
    )
    avatar, true_kinds = simulator.get_learned_kind("me"), get_hierarchy(simulator.game.theory)
    assert (avatar.sprite_class, avatar.settings["stype"]) == (
        avatar_class,
        true_kinds["me"].settings["stype"],
    )
    assert ("target", "shot", "killSprite") in simulator.list_rule_heads()
    simulator.assert_episodes_replay()


@pytest.mark.parametrize("kill_second", [True, False])
def test_a_weapon_whose_first_use_transforms_a_sprite(build_game, create_simulator, kill_second):
    kinds = "me > ShootAvatar stype=spade; spade > Flicker limit=1; grass > Immovable; hole > Immovable"
    rules = f"grass spade > transformTo stype=hole killSecond={kill_second}"
    simulator = create_simulator("gvgai")
    simulator.run_agent(build_game("gvgai", kinds, rules, "ggg gAg ggg"), 3)
    assert simulator.get_learned_kind("me").settings.get("stype") == ("spade",)


@pytest.mark.parametrize("avatar_class", ["HorizontalAvatar", "OrientedAvatar", "OngoingAvatar"])
def test_an_unarmed_avatars_class(learn_game, avatar_class):
    level = " ".join(["." * 9] * 4 + ["....A...."] + ["." * 9] * 3 + ["w" * 9])
    simulator = learn_game("gvgai", f"me > {avatar_class}; wall > Immovable", "", level, "rrwuuwllwddwrulx")
    assert simulator.get_learned_kind("me").sprite_class == avatar_class
    simulator.assert_episodes_replay()


@pytest.mark.parametrize("repeat_count", [0, 3])
def test_a_random_walkers_persistence(learn_game, repeat_count):
    level = " ".join(
        ["w" * 11, *["w.........w"] * 3, "w..b...b..w", *["w.........w"] * 3, "w" * 11, "A" + "." * 10]
    )
    kinds = f"{AVATAR}; bat > RandomNPC cons={repeat_count}; wall > Immovable"
    simulator = learn_game("gvgai", kinds, "bat wall > stepBack", level, "w" * 60)
    bat = simulator.get_learned_kind("bat")
    assert (bat.sprite_class, bat.settings["cons"]) == ("RandomNPC", repeat_count)
    assert simulator.list_rule_heads() == [("bat", "wall", "stepBack")]


ARENA = " ".join(
    [
        "wwwwwwwwwwwwwwwwwww",
        "wA....w...........w",
        "w.....w...x.......w",
        "w..ww.w...........w",
        "w.....w..wwww..x..w",
        "w.................w",
        "w...x.......w.....w",
        "wwwwwwwwwwwwwwwwwww",
    ]
)


@pytest.mark.parametrize(
    "declaration",
    [
        "RandomNPC speed=0.4 cons=6",
        "PathChaser stype=me speed=0.2",
        "Fleeing stype=me speed=0.3",
        "SpawnPoint stype=spark cooldown=4",
        "BomberRandomMissile stypeMissile=spark,shot prob=0.6 speed=0.1 orientation=LEFT",
    ],
)
def test_classes_among_walls(learn_game, declaration):
    missiles = "spark > RandomMissile speed=0.5; shot > Missile orientation=UP"
    kinds = f"{AVATAR}; wall > Immovable; {missiles}; x > {declaration}"
    rules = "me wall > stepBack; x wall > stepBack; spark wall > killSprite; shot wall > killSprite"
    simulator = learn_game(
        "gvgai", kinds, rules, ARENA, "rdlu" * (4 if "prob" in declaration else 12), options="obs=wall"
    )
    assert simulator.get_learned_kind("x").sprite_class == declaration.split()[0]
    if declaration.startswith("SpawnPoint"):
        assert simulator.get_learned_kind("spark").sprite_class == "RandomMissile"


def test_spawners_that_spread_by_a_rule_are_static_and_their_children_do_not_turn(learn_game):
    kinds = (
        f"{AVATAR}; wall > Immovable; grass > Immovable;"
        " x > SpawnPoint stype=spark cooldown=2 total=6; spark > RandomMissile speed=0.25"
    )
    rules = "me wall > stepBack; grass spark > transformTo stype=x; spark grass > killSprite"
    level = " ".join(["w" * 14, *["wxxggggggggw.w"] * 4, "wxxggggggggwAw", "w" * 14])
    simulator = learn_game("gvgai", kinds, f"{rules}; spark wall > killSprite", level, "w" * 45)
    assert simulator.get_learned_kind("x").sprite_class == "SpawnPoint"
    assert simulator.get_learned_kind("spark").sprite_class == "RandomMissile"


@pytest.mark.parametrize("sprite_class", ["Chaser", "Fleeing"])
def test_the_range_of_a_chase(learn_game, sprite_class):
    # A cell is 42 pixels wide on this level.
    kinds = f"{AVATAR}; wall > Immovable; x > {sprite_class} stype=me maxDistance=252"
    simulator = learn_game(
        "gvgai", kinds, "me wall > stepBack; x wall > stepBack", ARENA, *["dddd" + "r" * 9 + "w" * 9] * 6
    )
    learned = simulator.get_learned_kind("x")
    assert (learned.sprite_class, learned.settings["maxDistance"]) == (
        sprite_class,
        pytest.approx(252, abs=45),
    )


@pytest.mark.parametrize(
    ("declaration", "parameter", "expected"),
    [
        ("RandomPathAltChaser stype1=me epsilon=0.25", "epsilon", 0.25),
        ("PathAltChaser stype1=goal randomTarget=True", "randomTarget", True),
    ],
)
def test_the_random_choices_of_a_path_chaser(learn_game, declaration, parameter, expected):
    kinds = f"{AVATAR}; wall > Immovable; goal > Immovable; x > {declaration}"
    level = ARENA.replace("w.................w", "wg...............gw").replace("w..ww.w...", "w..ww.wg..")
    rules = "me wall > stepBack; x wall > stepBack"
    simulator = learn_game("gvgai", kinds, rules, level, *["w" * 16] * 5, options="obs=wall")
    assert simulator.get_learned_kind("x").settings[parameter] == expected


@pytest.mark.parametrize("total", [0, 7])
def test_a_spawner_that_a_rule_removes_as_it_spawns_has_no_total(learn_game, total):
    kinds = f"{AVATAR}; bomb > Flicker limit=2; trap > Immovable"
    kinds += f"; plane > Bomber stype=bomb speed=1 total={total}"
    level = (
        "p...t....... ............ ............ ............ p........... "
        + "............ " * 3
        + "A..........."
    )
    simulator = learn_game("gvgai", kinds, "plane trap > killSprite", level, "w" * 9)
    assert simulator.get_learned_kind("plane").settings["total"] == total


def test_a_path_chaser(learn_game):
    # The shortest path first leads away from the avatar.
    level = "wwwwwwwww wAw....gw w.w.wwwww w.w.....w w.wwwww.w w.......w wwwwwwwww"
    kinds = f"{AVATAR}; ghost > PathChaser stype=me; wall > Immovable"
    rules = "ghost wall > stepBack; me wall > stepBack"
    simulator = learn_game("gvgai", kinds, rules, level, "w" * 21, "w" * 21, options="obs=wall")
    assert simulator.get_learned_kind("ghost").sprite_class == "PathChaser"
    simulator.assert_theory_transfers("wwwww wAwgw w.w.w w...w wwwww", "w" * 5)


def test_a_first_shot_in_the_tick_of_a_pickup(learn_game):
    kinds = "me > ShootAvatar stype=shot; shot > Missile; coin > Immovable"
    simulator = learn_game("gvgai", kinds, "coin me > killSprite", "1.....", "xww", mapping="1 > me coin")
    assert simulator.get_learned_kind("me").sprite_class == "ShootAvatar"


def test_a_transient_sprite_that_always_expires_under_the_avatar(learn_game):
    kinds = f"{AVATAR}; grass > Immovable; dust > Flicker limit=1"
    simulator = learn_game("gvgai", kinds, "grass me > transformTo stype=dust", "A" + "..g" * 4, "rrrwww" * 4)
    assert simulator.get_learned_kind("dust").sprite_class == "Flicker"


def test_one_unexplained_removal_does_not_give_a_walker_a_lifetime():
    statistics = ClassStatistics()
    statistics.speed_counts[1.0], statistics.expiry_counts[22] = 50, 1
    assert "RandomNPC" in {kind.sprite_class for kind in statistics.generate_classes("bat", "empa")}
    statistics.expiry_counts[22] = 5
    assert "RandomNPC" not in {kind.sprite_class for kind in statistics.generate_classes("bat", "empa")}


@pytest.mark.parametrize("cell_size", range(21, 60, 4))
def test_a_slow_mover_at_any_cell_size(learn_game, cell_size):
    kinds = f"{AVATAR}; car > Missile orientation=LEFT speed=0.1"
    learn_game(
        "gvgai", kinds, "", "A.... ....c", "w" * 20, options=f"square_size={cell_size}"
    ).assert_episodes_replay()


@pytest.mark.parametrize("speed", [0.25, 0.5])
def test_a_steady_stream_from_a_spawner(learn_game, speed):
    ray = f"ray > Missile orientation=RIGHT speed={speed}"
    kinds = f"{AVATAR}; wall > Immovable; gun > SpawnPoint stype=ray; {ray}"
    simulator = learn_game("gvgai", kinds, "ray wall > killSprite", "A...... g.....w", "w" * 40)
    assert simulator.list_rule_heads() == [("ray", "wall", "killSprite")]
    assert simulator.get_learned_kind("gun").settings["prob"] == 1
    simulator.assert_episodes_replay()


def test_a_chaser_keeps_its_class_after_removing_its_last_target(learn_game):
    level = " ".join(
        ["w" * 13, "wb..........w", *["w...........w"] * 7, "w..........cw", "w" * 13, "A" + "." * 12]
    )
    kinds = f"{AVATAR}; bat > Chaser stype=cake; cake > Immovable; wall > Immovable"
    simulator = learn_game("gvgai", kinds, "bat wall > stepBack; cake bat > killSprite", level, "w" * 70)
    bat = simulator.get_learned_kind("bat")
    assert (bat.sprite_class, bat.settings["stype"]) == ("Chaser", ("cake",))


def test_a_mover_with_few_children_may_have_a_class_that_spawns_none():
    statistics = ClassStatistics()
    statistics.speed_counts[1] += 1
    statistics.targets = ["player"]
    class_sets = []
    for tick in range(4):
        statistics.add_child("spark", tick)
        class_sets.append({kind.sprite_class for kind in statistics.generate_classes("bat", "gvgai")})
    assert {"Bomber", "Chaser"} <= class_sets[0]
    assert "Chaser" not in class_sets[-1]
