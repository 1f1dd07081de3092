"""Plain-language descriptions of statements."""

import pytest

from tbrl.interfaces.web.phrases import KindReference, describe_statement
from tbrl.language import bundled_games, parse, parse_line, read_theory


@pytest.mark.parametrize("name", bundled_games())
def test_distinct_statements_have_distinct_descriptions(name):
    theory = read_theory(name)
    assert len(
        {tuple(describe_statement(statement, theory.dialect)) for statement in theory.statements}
    ) == len(set(theory.statements))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("crate avatar > bounceForward", "avatar pushes crate"),
        ("crate avatar > nothing", "avatar passes through crate"),
        ("crate lava > transformTo stype=ember", "lava turns crate into ember"),
        ("crate lava > killBoth", "lava and crate destroy each other"),
        ("crate lava > killWithScoreChange value=-2", "lava destroys crate, for -2 points"),
        ("coin avatar > collectResource value=1 limit=1", "avatar collects coin"),
        (
            "lava avatar > killIfOtherHasMore res=coin lim=1",
            "avatar destroys lava if avatar holds at least 1 coin",
        ),
        ("SpriteCounter stype=coin limit=2 win=False", "You lose when there are at most 2 coin left"),
    ],
)
def test_describe_statement(yard, text, expected):
    parts = describe_statement(parse_line(text, read_theory(yard)), "paper")
    assert "".join(part.kind if isinstance(part, KindReference) else part for part in parts) == expected


def test_description_of_a_gvgai_effect_includes_its_name():
    statement = parse_line("bat arrow > killIfFromAbove", read_theory("bat_cave"))
    assert describe_statement(statement, "gvgai") == [
        KindReference("arrow"),
        " destroys ",
        KindReference("bat"),
        " (kill if from above)",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("key me > collectResource", "me gets key"),
        ("door me > removeResource resource=key", "me destroys door and gets -1 key (remove resource)"),
        (
            "me door > stepBackIfHasLess resource=key",
            "me destroys door if me holds at least 1 key, and is blocked otherwise (step back if has less)",
        ),
        ("me door > catapultForward exhaustStype=key", "me turns door into key (catapult forward)"),
    ],
)
def test_descriptions_of_effects_on_the_agent(text, expected):
    theory = parse("me > MovingAvatar\nkey > Resource\ndoor > Immovable", dialect="colas")
    parts = describe_statement(parse_line(text, theory), "colas")
    assert "".join(part.kind if isinstance(part, KindReference) else part for part in parts) == expected
