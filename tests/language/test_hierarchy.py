import pytest

from tbrl.language import (
    Kind,
    Params,
    Rule,
    Termination,
    Theory,
    get_hierarchy,
    get_named_kinds,
    parse,
    resolve_settings,
)

NESTED_GAME = """\
BasicGame
  SpriteSet
    hero > ShootAvatar stype=dart
    thing > Immovable color=RED singleton=True
      goal > Passive color=BLUE
      flier > Missile speed=0.5
        dart > speed=0
        bee > orientation=UP
    wall > Passive
"""


def build_hierarchy(dialect):
    return get_hierarchy(parse(NESTED_GAME, dialect=dialect))


def test_members_and_leaves_include_all_descendants():
    thing, bee = build_hierarchy("gvgai")["thing"], build_hierarchy("gvgai")["bee"]
    assert thing.members == ("thing", "goal", "flier", "dart", "bee")
    assert thing.leaves == ("goal", "dart", "bee")
    assert (bee.ancestors, bee.singletons) == (("flier", "thing"), ("thing",))


@pytest.mark.parametrize(
    ("dialect", "expected_class"), [("gvgai", "Immovable"), ("empa", "Passive"), ("paper", "Passive")]
)
def test_a_leafs_class_is_overridden_by_its_ancestors_only_in_gvgai(dialect, expected_class):
    assert (build_hierarchy(dialect)["goal"].sprite_class, build_hierarchy(dialect)["bee"].sprite_class) == (
        expected_class,
        "Missile",
    )


def test_parameters_are_inherited_and_overridden():
    gvgai, empa = build_hierarchy("gvgai"), build_hierarchy("empa")
    assert (gvgai["goal"].colour, gvgai["bee"].colour, gvgai["hero"].colour) == ("BLUE", "RED", None)
    assert (gvgai["bee"].settings["speed"], gvgai["dart"].settings["speed"]) == (0.5, 0)
    assert (empa["dart"].settings["speed"], empa["dart"].settings["orientation"]) == (1, "RIGHT")
    assert not {"orientation", "color"} & set(gvgai["dart"].settings)


def test_gvgai_declares_a_wall_and_an_avatar_implicitly():
    gvgai = build_hierarchy("gvgai")
    assert gvgai.leaves == ("avatar", "hero", "goal", "dart", "bee", "wall")
    assert gvgai.avatars == ("avatar", "hero")
    assert [name for name in gvgai if gvgai[name].implicit] == ["avatar"]
    assert "avatar" not in build_hierarchy("paper")


def test_an_ill_formed_theory_still_has_a_hierarchy():
    hierarchy = get_hierarchy(
        Theory(kinds=(Kind("a", parent="b"), Kind("b", "Nonsense", parent="a"), Kind("a", parent="b")))
    )
    assert set(hierarchy) == {"a", "b"}
    assert hierarchy.avatars == hierarchy.get_leaves("c") == ()


def test_settings_fill_defaults_and_drop_ignored_parameters():
    rule = Rule("a", "b", "killIfHasLess", Params(resource="c", timer=3))
    assert resolve_settings(rule, "empa") == {"resource": "c", "limit": 1, "scoreChange": 0}
    assert resolve_settings(rule, "gvgai") == {"resource": "c", "limit": 0, "scoreChange": 0, "repeat": 1}
    assert resolve_settings(Rule("a", "TIME", rule.effect, rule.params), "gvgai")["timer"] == 3
    assert resolve_settings(Rule("a", "b", "undoAll", Params(notStype="c")), "gvgai")["notStype"] == ("c",)


def test_a_timer_takes_the_parameters_of_its_effect():
    rule = Rule("a", "b", "addTimer", Params(timer=5, ftype="killAll", stype="c", stypeTo="d"))
    assert get_named_kinds(rule, "gvgai") == ("c",)


def test_only_empa_counts_more_than_three_kinds():
    termination = Termination("MultiSpriteCounter", Params({f"stype{n}": f"k{n}" for n in range(1, 5)}))
    assert (len(get_named_kinds(termination, "gvgai")), len(get_named_kinds(termination, "empa"))) == (3, 4)
    assert (resolve_settings(termination, "gvgai")["win"], resolve_settings(termination, "empa")["win"]) == (
        False,
        True,
    )
