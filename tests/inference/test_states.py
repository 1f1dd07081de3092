"""A theory learned from states alone plays like the true game, also on an unseen level."""

from random import Random

import pytest

from tbrl.engine import Game
from tbrl.language import parse_level

OVERLAP_DIALECTS = ("gvgai", "empa", "colas")
DIALECTS = ("paper", *OVERLAP_DIALECTS)
AVATAR = "me > MovingAvatar"
COLLECTION_RULES = {
    "paper": "key me > collectResource value=1 limit={limit}",
    "gvgai": "key me > collectResource",
    "empa": "me key > changeResource resource=key value=1; key me > killSprite",
    "colas": "key me > addResource resource=key",
}


@pytest.fixture
def learn_resource_game(learn_game):
    """As `learn_game`, with the avatar and a collectable `key`, of which it can hold `limit`."""

    def learn_with_key(dialect, kinds, rules, *arguments, limit=5, **options):
        key = "key > Passive" if dialect == "paper" else f"key > Resource limit={limit}"
        rules = f"{COLLECTION_RULES[dialect].format(limit=limit)}; {rules}"
        return learn_game(dialect, f"{AVATAR}; {key}; {kinds}", rules, *arguments, **options)

    return learn_with_key


@pytest.mark.parametrize("dialect", DIALECTS)
def test_blocking_and_overlap(learn_game, dialect):
    rules = "me grass > nothing" if dialect == "paper" else "me wall > stepBack"
    simulator = learn_game(dialect, f"{AVATAR}; wall > Immovable; grass > Immovable", rules, "wAg.", "lrr")
    simulator.assert_theory_transfers("Ag. gw. .g.", "drddrur")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_pushing_and_a_blocked_push(learn_game, dialect):
    blocking_rule = {"paper": "", "gvgai": "box wall > undoAll"}.get(dialect, "box wall > stepBack")
    kinds, rules = f"{AVATAR}; box > Passive; wall > Immovable", f"box me > bounceForward; {blocking_rule}"
    simulator = learn_game(dialect, kinds, rules, "Ab.w.", "rr")
    simulator.assert_theory_transfers(".A... .b... ..b.w .w...", "dddrdlr")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_removal_with_its_score_and_terminations(learn_game, dialect):
    effect = "killWithScoreChange value=3" if dialect == "paper" else "killSprite scoreChange=3"
    simulator = learn_game(
        dialect,
        f"{AVATAR}; coin > Immovable; lava > Immovable",
        f"coin me > {effect}; me lava > killSprite",
        "lAc.c",
        "l",
        "rrr",
        terminations="SpriteCounter stype=me limit=0 win=False; SpriteCounter stype=coin limit=0 win=True",
    )
    simulator.assert_theory_transfers("Ac cc l.", "drd" + "uu")
    simulator.assert_theory_transfers("Ac cc l.", "dd")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_transformation_of_a_pushed_sprite(learn_game, dialect):
    simulator = learn_game(
        dialect,
        f"{AVATAR}; box > Passive; fire > Immovable; coal > Immovable",
        "box me > bounceForward; box fire > transformTo stype=coal",
        "Ab.f.",
        "rr",
    )
    simulator.assert_theory_transfers("Abf b.. f..", "rld")


@pytest.mark.parametrize("dialect", OVERLAP_DIALECTS)
def test_transformation_of_the_avatar(learn_game, dialect):
    simulator = learn_game(
        dialect,
        f"{AVATAR}; hero > MovingAvatar; potion > Immovable; troll > Immovable",
        "me troll > stepBack; troll hero > killSprite; me potion > transformTo stype=hero",
        ".tAp.",
        "lrlll",
    )
    simulator.assert_theory_transfers("At. pt.", "rdrur")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_resource_and_its_limit(learn_resource_game, dialect):
    simulator = learn_resource_game(dialect, "wall > Immovable", "", "Akkkk.", "rrrrr", limit=2)
    assert simulator.state.resources() == {"key": 2}
    simulator.assert_theory_transfers("A.k kkk", "drru")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_threshold_on_the_agents_inventory(learn_resource_game, dialect):
    # In colas a block precedes every other rule, so the door would never be removed.
    rules = "door me > killIfOtherHasMore resource=key limit=2"
    rules += "; me door > stepBack" * (dialect in ("gvgai", "empa"))
    simulator = learn_resource_game(dialect, "door > Immovable", rules, ".dAkk", "l", "rll", "rrlll")
    assert "door" not in simulator.state.sprites()
    simulator.assert_theory_transfers("Akkk. dddd.", "drdrrdd")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_threshold_on_the_patients_inventory(learn_resource_game, dialect):
    rules = "me lava > killIfHasLess resource=key limit=1" + "; me lava > nothing" * (dialect == "paper")
    simulator = learn_resource_game(
        dialect,
        "lava > Immovable",
        rules,
        "lAkk",
        "rrlll",
        "l",
        "rll",
        terminations="SpriteCounter stype=me limit=0 win=False",
    )
    for script in ("d", "rd", "rrd", "rrrd"):
        simulator.assert_theory_transfers("Akkk llll", script)


def test_a_high_threshold_on_a_collision_that_was_harmless_before(learn_resource_game):
    rules, level = "me rock > killIfHasMore resource=key limit=7", "A" + "kr" * 8
    simulator = learn_resource_game(
        "gvgai",
        "rock > Immovable",
        rules,
        level,
        *["r" * 14] * 2,
        terminations="SpriteCounter stype=me limit=0 win=False",
    )
    for script in ("r" * 6 + "d", "r" * 7 + "d"):
        simulator.assert_theory_transfers("Akkkkkkk rrrrrrrr", script)


@pytest.mark.parametrize("dialect", OVERLAP_DIALECTS)
def test_a_resource_that_is_spent_before_it_is_tested(learn_resource_game, dialect):
    rules = (
        "me poison > changeResource resource=key value=-1; me poison > killIfHasLess resource=key limit=-1;"
        " poison me > killSprite"
    )
    simulator = learn_resource_game(
        dialect,
        "poison > Immovable",
        rules,
        "Akpp.",
        "rrr",
        terminations="SpriteCounter stype=me limit=0 win=False",
    )
    simulator.assert_theory_transfers("Akkppp.", "rrrrrr")


def test_a_door_that_blocks_below_a_threshold(learn_resource_game):
    rules = "me door > stepBackIfHasLess resource=key limit=1"
    simulator = learn_resource_game("colas", "door > Immovable", rules, ".dAk", "lrlll")
    assert "door" not in simulator.state.sprites()
    simulator.assert_theory_transfers("Ak dd ..", "drddlu")


def test_a_push_after_one_that_only_overlapped(learn_game):
    kinds = f"{AVATAR}; box > Passive; wall > Immovable"
    simulator = learn_game("gvgai", kinds, "box me > bounceForward; box wall > stepBack", "wbA.b..", "lrlrrr")
    simulator.assert_theory_transfers("Ab.w", "rr")


@pytest.mark.parametrize("step", [1, -1], ids=["blocked_first", "removed_first"])
def test_rule_order(build_game, create_simulator, step):
    # `+` is a pit under a cover, where only the order of the two rules decides whether the box is removed.
    rules = ["box me > bounceForward", *["box cover > undoAll", "box pit > killSprite"][::step]]
    kinds = f"{AVATAR}; box > Passive; pit > Immovable; cover > Immovable"
    game = build_game(
        "gvgai", kinds, ";".join(rules), "+.bAb.c ...b... ....... ...p...", mapping="+ > pit cover"
    )
    simulator = create_simulator("gvgai").run_scripts(game, "dd", "rr", "ll")
    assert len(simulator.state.sprites()["box"]) == (3 if step == 1 else 2)
    simulator.assert_theory_transfers("Abp b.. +..", "rld")


def test_a_transformation_of_one_sprite_among_several(learn_game):
    kinds = f"{AVATAR}; box > Passive; coin > Passive; door > Passive; wall > Immovable"
    rules = "box me > bounceForward; coin box > transformTo stype=door"
    simulator = learn_game("gvgai", kinds, rules, "Abcw dc..", "r")
    simulator.assert_theory_transfers("Ab.c c...", "rr")


def test_health(learn_game):
    simulator = learn_game(
        "gvgai",
        f"{AVATAR} healthPoints=3; spike > Immovable",
        "me spike > subtractHealthPoints",
        "As.s.s.",
        "rrrrr",
        "rlrlr",
        terminations="SpriteCounter stype=me limit=0 win=False",
    )
    assert simulator.state.outcome == "loss"
    simulator.assert_theory_transfers("A..ss..s.", "r" * 8)


def test_a_timer(learn_game):
    kinds = f"{AVATAR}; egg > Immovable; hen > Immovable"
    rules = "egg TIME > transformTo stype=hen nextExecution=5 timer=5 repeating=False"
    simulator = learn_game("gvgai", kinds, rules, "A.e.e", "w" * 12, "w" * 12)
    assert len(simulator.state.sprites()["hen"]) == 2
    simulator.assert_theory_transfers("e.A eee", "w" * 12)


@pytest.mark.parametrize("dialect", OVERLAP_DIALECTS)
def test_a_timeout(learn_game, dialect):
    kinds, terminations = f"{AVATAR}; wall > Immovable", "Timeout limit=7 win=True"
    simulator = learn_game(dialect, kinds, "", "A.w", "", terminations=terminations)
    while not simulator.state.outcome:
        simulator.apply_action("wait")
    simulator.assert_theory_transfers("w..A", "lr" * 5)


@pytest.mark.parametrize("dialect", ["empa", "colas"])
def test_a_conveyor(learn_game, dialect):
    kinds = f"{AVATAR}; belt > Conveyor orientation=DOWN strength=1"
    simulator = learn_game(dialect, kinds, "me belt > conveySprite", "... Ab. ... ...", "rwruullrwr")
    simulator.assert_theory_transfers("..bA .... .... ....", "lwl")


@pytest.mark.parametrize("dialect", OVERLAP_DIALECTS)
def test_wrapping(learn_game, dialect):
    kinds = f"{AVATAR}; car > Missile orientation=RIGHT speed=1"
    simulator = learn_game(dialect, kinds, "car EOS > wrapAround", "A..... ..c...", "w" * 16)
    simulator.assert_theory_transfers("c....... A....... .....c..", "w" * 12)


def test_a_count_that_must_rise(learn_game):
    simulator = learn_game(
        "gvgai",
        f"{AVATAR}; seed > Immovable; tree > Immovable",
        "seed me > transformTo stype=tree",
        "Assssss",
        "rrr",
        terminations="SpriteCounterMore stype=tree limit=3 win=True",
    )
    # With fewer seeds, the level is not won when three are left, which refutes a limit on their count.
    theory = simulator.game.theory
    simulator.run_scripts(Game(theory, parse_level("Assss", theory, "level")), "wrrr")
    assert simulator.state.outcome == "win"
    simulator.assert_theory_transfers("A.ss.s.s", "r" * 7)


def play_random_game(build_game, create_simulator, dialect, seed):
    rng, names = Random(seed), ["box", "coin", "door"]
    rules = ["box me > bounceForward", *(f"{name} wall > stepBack" for name in ("me", *names))]
    for name in names[1:]:
        patient, agent = rng.sample([name, rng.choice(["me", "box"])], 2)
        target = rng.choice([other for other in names if other != patient])
        effects = ["killSprite", "stepBack"] + [f"transformTo stype={target}"] * (patient != "me")
        rules.append(f"{patient} {agent} > {rng.choice(effects)}")
    cells = "".join(rng.sample("Abbccdd.........", 16))
    level = " ".join(["w" * 6, *(f"w{cells[index : index + 4]}w" for index in range(0, 16, 4)), "w" * 6])
    kinds = ";".join([AVATAR, *(f"{name} > Passive" for name in (*names, "wall"))])
    game = build_game(dialect, kinds, ";".join(rules), level, "SpriteCounter stype=me limit=0 win=False")
    return create_simulator(dialect).run_random_actions(game, 40, seed)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("seed", range(6))
def test_the_working_theory_replays_random_play(build_game, create_simulator, dialect, seed):
    play_random_game(build_game, create_simulator, dialect, seed).assert_episodes_replay()


def test_a_first_push_that_ends_in_a_transformation(build_game, create_simulator):
    play_random_game(build_game, create_simulator, "empa", 22005).assert_episodes_replay()


def test_a_row_of_pushed_sprites(learn_game):
    rules = "box me > bounceForward; box box > bounceForward repeat=10"
    simulator = learn_game("gvgai", f"{AVATAR}; box > Passive", rules, ".....b.b.bA", "lllll")
    simulator.assert_theory_transfers("....bbbbA", "lll")


def test_a_near_miss_does_not_stand_for_a_harmless_collision(learn_resource_game):
    rules = "me mud > killIfHasMore resource=key limit=1"
    simulator = learn_resource_game(
        "gvgai",
        "mud > Immovable; floor > Immovable",
        rules,
        "Af12fkf2",
        "r" * 7,
        mapping="1 > floor; 2 > floor mud",
    )
    simulator.assert_theory_transfers("Amk.m", "rrrr")


def test_a_first_push_off_a_goal_cell_is_a_push_and_a_transformation(learn_game):
    rules = (
        "box me > bounceForward; placed me > bounceForward; box hole > transformTo stype=placed; "
        "placed ground > transformTo stype=box"
    )
    kinds = f"ground > Immovable; hole > Immovable; {AVATAR}; box > Passive; placed > Passive"
    mapping = "A > ground me; b > ground box; g > ground; h > hole"
    simulator = learn_game("gvgai", kinds, rules, "Abhghggg", "rrrrr", mapping=mapping)
    simulator.assert_episodes_replay()
    simulator.assert_theory_transfers("Abhhgg", "rrr")


def test_a_block_that_prevents_a_transformation(learn_game):
    rules = (
        "box me > bounceForward; me placed > stepBack; box placed > undoAll; "
        "box hole > transformTo stype=placed scoreChange=1"
    )
    kinds = f"{AVATAR}; hole > Immovable; box > Passive; placed > Passive"
    simulator = learn_game("gvgai", kinds, rules, "Abh.. ..b.. .....", "rwwrddruu")
    simulator.assert_episodes_replay()
    assert ("box", "hole", "transformTo") in simulator.list_rule_heads()
