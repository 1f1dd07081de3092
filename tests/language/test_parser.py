import pickle
import re

import pytest

from tbrl.errors import InputError
from tbrl.language import (
    Kind,
    Params,
    Rule,
    Termination,
    Theory,
    bundled_games,
    find_game_files,
    format_statement,
    limits,
    parse,
    parse_line,
    read_text,
    read_theory,
    to_vgdl,
    validate,
)

DOOR_GAME = """\
BasicGame unlisted=block  # a comment
    SpriteSet
        hero > MovingAvatar color=Red
        thing > Passive
            key >
            door > color=Blue
    LevelMapping
        A > hero
        > > key door
    InteractionSet
        door hero key > killIfOtherHasMore res=key lim=1
    TerminationSet
        SpriteCounter stype=door limit=0 win=True
"""
KEY_CONDITION = Params(resource="key", limit=1)


def test_a_game_parses_to_the_expected_theory():
    assert parse(DOOR_GAME) == Theory(
        "paper",
        kinds=(
            Kind("hero", "MovingAvatar", Params(color="Red")),
            Kind("thing", "Passive"),
            Kind("key", parent="thing"),
            Kind("door", None, Params(color="Blue"), "thing"),
        ),
        rules=(
            Rule("door", "hero", "killIfOtherHasMore", KEY_CONDITION),
            Rule("door", "key", "killIfOtherHasMore", KEY_CONDITION),
        ),
        terminations=(Termination("SpriteCounter", Params(stype="door", limit=0, win=True)),),
        mapping=(("A", ("hero",)), (">", ("key", "door"))),
    )


FORMAT_VARIANTS = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "tabs": lambda text: text.replace("    ", "\t"),
    "trailing whitespace": lambda text: text.replace("\n", " \t\n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n"),
    "no final newline": str.rstrip,
    "true": lambda text: text.replace("True", "true").replace("False", "FALSE"),
    "no spaces around >": lambda text: text.replace(" > ", ">"),
    "spaces around =": lambda text: re.sub(r"\b=", " = ", text),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
}


@pytest.mark.parametrize("transform", FORMAT_VARIANTS.values(), ids=FORMAT_VARIANTS)
def test_file_formatting_does_not_change_the_theory(transform):
    for game in bundled_games():
        text = read_text(find_game_files(game)[0])
        assert parse(transform(text)) == parse(text), game


@pytest.mark.parametrize(
    "name", ["Wall", "key_2", "clé", "not", "is", "true", "7", "o'brien", "鍵", "SpriteSet"]
)
def test_any_word_can_name_a_kind(name):
    theory = parse(DOOR_GAME.replace("key", name))
    assert validate(theory) == ()
    assert theory.rules[0].params["resource"] == name
    assert parse(to_vgdl(theory)) == theory


@pytest.mark.parametrize("headings", [True, False])
def test_a_listing_in_the_papers_format_parses(headings):
    game = read_theory("opens_everything")
    lines = [
        line.strip()
        for line in to_vgdl(Theory("paper", game.kinds, game.rules, game.terminations)).splitlines()[1:]
    ]
    listing = parse("\n".join(line for line in lines if headings or not line.endswith("Set")))
    assert (listing.dialect, listing.kinds, listing.rules, listing.terminations) == (
        "paper",
        game.kinds,
        game.rules,
        game.terminations,
    )


@pytest.mark.parametrize(
    ("text", "dialect"),
    [
        ("a > Passive", "paper"),
        ("BasicGame unlisted=block\n a b > nothing", "paper"),
        ("BasicGame\n a b > stepBack # > nothing bonus=1", "gvgai"),
        ("BasicGame\n SpriteSet\n  nothing > Passive\n LevelMapping\n  n > nothing", "gvgai"),
        ("BasicGame\n a b>nothing", "empa"),
        ("BasicGame\n a b > changeScore value=1", "empa"),
        ("BasicGame\n Timeout bonus=1", "empa"),
        ("BasicGame dialect=EMPA\n a b > stepBack", "empa"),
        ("BasicGame dialect=gvgai\n a b > nothing", "gvgai"),
    ],
)
def test_the_dialect_is_detected_and_can_be_overridden(text, dialect):
    assert parse(text).dialect == dialect
    assert parse(to_vgdl(parse(text))).dialect == dialect
    assert parse(text, dialect="empa").dialect == "empa"


def test_only_a_kind_can_be_a_parent():
    assert parse("a b > stepBack\n  a > Passive").kinds == (Kind("a", "Passive"),)


def test_tab_width_depends_on_the_dialect():
    text = "BasicGame\n SpriteSet\n    a > Passive\n  \tb > Passive"
    assert parse(text, dialect="gvgai").kinds[1].parent is None
    assert parse(text, dialect="empa").kinds[1].parent == "a"


def test_eos_is_accepted_in_either_position_only_in_gvgai():
    text = "BasicGame\n InteractionSet\n  EOS a b > stepBack\n  c eos > stepBack"
    pairs = {
        dialect: [(rule.patient, rule.agent) for rule in parse(text, dialect=dialect).rules]
        for dialect in ("gvgai", "empa")
    }
    assert pairs["gvgai"] == [("a", "EOS"), ("b", "EOS"), ("c", "EOS")]
    assert pairs["empa"] == [("EOS", "a"), ("EOS", "b"), ("c", "eos")]


def test_unexpected_indentation_skips_a_rule_except_in_the_papers_dialect():
    text = (
        "BasicGame\n InteractionSet\n  a b > stepBack\n   a c > stepBack\n  a d > stepBack\n a e > stepBack"
    )
    empa_theory = parse(text, dialect="empa")
    assert [rule.agent for rule in empa_theory.rules] == ["b", "d"]
    assert [warning.line for warning in empa_theory.warnings] == [4, 6]
    assert len(parse(text, dialect="paper").rules) == 4


def test_parameters_are_printed_as_the_dialect_spells_them():
    (rule,) = parse("a b > killIfHasLess resource=key lim=1").rules
    assert format_statement(rule, "paper") == "a b > killIfHasLess res=key lim=1"
    assert format_statement(rule, "gvgai") == "a b > killIfHasLess resource=key limit=1"


def test_notes_become_comments():
    theory = parse(DOOR_GAME)
    text = to_vgdl(theory, {theory.rules[1]: "seen\ntwice", theory.terminations[0]: "guessed"})
    assert [line.split("# ")[1] for line in text.splitlines() if "#" in line] == ["seen twice", "guessed"]
    assert parse(text) == theory


def test_parse_line_returns_a_rule_or_a_termination():
    theory = parse(DOOR_GAME)
    assert parse_line("key hero>killSprite", theory) == Rule("key", "hero", "killSprite")
    assert parse_line("SpriteCounter stype=door limit=0 win=true", theory) == theory.terminations[0]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("", "expected one rule or termination"),
        ("kee hero > killSprite", "did you mean 'key'"),
        ("key hero killSprite", "patient agent > effect"),
        ("key hero door > killSprite", "expected one rule"),
        ("key hero > killSprite value=1", "no such parameter"),
        ("SpriteCounter stype=dor win=True", "did you mean 'door'"),
    ],
)
def test_parse_line_raises_warnings_as_errors(line, reason):
    with pytest.raises(InputError, match=reason):
        parse_line(line, parse(DOOR_GAME))


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("#" * (limits.MAX_FILE_BYTES + 1), id="file"),
        pytest.param("a > " + "b" * limits.MAX_LINE_LENGTH, id="line"),
        pytest.param("".join(f"k{n} > Passive\n" for n in range(limits.MAX_KINDS + 1)), id="kinds"),
        pytest.param(
            "".join(f"{' ' * n}k{n} >\n" for n in range(limits.MAX_NESTING_DEPTH + 1)), id="nesting"
        ),
        pytest.param(f"a{' b' * 100} > stepBack\n" * (limits.MAX_RULES // 100 + 1), id="rules"),
        pytest.param("Timeout limit=1\n" * (limits.MAX_TERMINATIONS + 1), id="terminations"),
    ],
)
def test_input_over_a_limit_is_rejected(text):
    with pytest.raises(InputError, match=r"game\.txt:\d+.* limit"):
        parse(text, "game.txt")


def test_params_are_hashable_picklable_and_independent_of_order():
    params = Params({"resource": "key"}, limit=1)
    assert {params: "found"}[Params(limit=1, resource="key")] == "found"
    restored = pickle.loads(pickle.dumps(params))
    assert (type(restored), list(restored.items())) == (Params, [("resource", "key"), ("limit", 1)])


def test_the_repr_of_params_has_braces_even_if_empty():
    assert repr(Params()) == "Params({})"
    assert repr(KEY_CONDITION) == "Params({'resource': 'key', 'limit': 1})"
