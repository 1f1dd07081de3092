from dataclasses import replace

import pytest

from tbrl.errors import InputError
from tbrl.language import (
    DIALECTS,
    Level,
    Placement,
    get_level_mapping,
    limits,
    parse,
    parse_level,
    read_game,
    read_theory,
)

GAME = """\
BasicGame dialect={}
  SpriteSet
    avatar > MovingAvatar
    box > Passive
    mat > Passive
  LevelMapping
    A > avatar
    b > mat box
"""
EXPECTED_LEVEL = Level(3, 2, (Placement("mat", 2, 0), Placement("box", 2, 0), Placement("avatar", 0, 1)))


def parse_test_level(dialect, text):
    return parse_level(text, parse(GAME.format(dialect)), "l.txt")


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    "text",
    ["..b\nA..\n", "..b\nA..", "\ufeff..b\r\nA..\r\n", "..b  \nA..  \n", "..b\t\nA.. \n", "  b\nA  \n"],
)
def test_line_endings_bom_and_trailing_whitespace_do_not_change_a_level(dialect, text):
    assert parse_test_level(dialect, text) == EXPECTED_LEVEL


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_level_padded_with_spaces_keeps_its_empty_rows_and_columns(dialect):
    level = parse_test_level(dialect, " b  \n    \nA   \n")
    assert (level.width, level.height) == (4, 3)


def test_empty_lines_are_rows_only_in_gvgai():
    assert (
        parse_test_level("empa", "\n..b\n\nA..\n\n")
        == parse_test_level("paper", "\n..b\nA..\n \n")
        == EXPECTED_LEVEL
    )
    taller_level = parse_test_level("gvgai", "..b\nA..\n\n")
    assert (taller_level, [warning.line for warning in taller_level.warnings]) == (
        replace(EXPECTED_LEVEL, height=3),
        [3],
    )


def test_gvgai_pads_and_truncates_rows_to_the_first():
    assert parse_test_level("gvgai", "..b\nA\n") == parse_test_level("gvgai", "..b\nA..b\n") == EXPECTED_LEVEL
    assert "truncated" in parse_test_level("gvgai", "..b\nA..b\n").warnings[0].reason


def test_empa_maps_walls_implicitly_and_ignores_unmapped_characters():
    level = parse_test_level("empa", "w??\nA..")
    assert [placement.kind for placement in level.placements] == ["wall", "avatar"]
    assert [(warning.line, warning.column) for warning in level.warnings] == [(1, 2)]


@pytest.mark.parametrize(
    ("dialect", "text", "message"),
    [
        ("paper", " \n", "1: the level is empty"),
        ("paper", "...\n.b.", "1: the level has no avatar"),
        ("paper", "A..\n.A.", "2:2: a second avatar"),
        ("paper", "A..\n.w.", "2:2: 'w' is not in the LevelMapping"),
        ("paper", "A..\n....\n...", "2:4: this row has 4 cells, where others have 3"),
        ("empa", "A..\n...\n..", "3:3: this row has 2 cells"),
        ("gvgai", "\nA..", "1: the first line is empty"),
        pytest.param("gvgai", "A" + "." * limits.MAX_LEVEL_SIDE, "1: .* limit", id="side"),
        pytest.param("gvgai", ("b" * 500 + "\n") * 500, r"\d+:\d+: .* limit", id="sprites"),
    ],
)
def test_invalid_levels_raise_located_errors(dialect, text, message):
    with pytest.raises(InputError, match=f"^l.txt:{message}"):
        parse_test_level(dialect, text)


@pytest.mark.parametrize("parent_class", ["", "SpawnPoint"])
def test_an_abstract_kind_cannot_be_placed(parent_class):
    game = GAME.format("gvgai").replace(
        "mat > Passive", f"mat > {parent_class}\n      rug > Passive stype=box"
    )
    with pytest.raises(InputError, match="only groups other kinds"):
        parse_level("Ab", parse(game))


def test_a_missing_mapping_is_derived_from_kind_names():
    game = read_theory("fill_the_gaps")
    assert get_level_mapping(replace(game, mapping=())) == dict(game.mapping)
    unmapped_theory = parse("me > MovingAvatar\nbox > Passive\nball > Passive\nwall > Passive")
    assert get_level_mapping(unmapped_theory) == {"A": ("me",), "w": ("wall",)}


def write_files(directory, files):
    for name, text in files.items():
        (directory / name).write_text(text, encoding="utf-8")


def test_levels_are_found_in_the_games_directory_in_numeric_order(tmp_path):
    stem = "l'été [1]"
    write_files(
        tmp_path, {f"{stem}_lvl{n}.txt": "A" for n in (10, 2, 0, "x")} | {f"{stem}.txt": GAME.format("paper")}
    )
    game = tmp_path / f"{stem}.txt"
    assert [level.name for _, level in read_game(game)] == [f"{stem}_lvl{n}.txt" for n in (0, 2, 10)]
    assert [level.name for _, level in read_game(str(game), f"{stem}_lvlx.txt")] == [f"{stem}_lvlx.txt"]


def test_each_level_can_have_a_description_of_its_own(tmp_path):
    write_files(tmp_path, {"ee_desc_0.txt": GAME.format("empa"), "ee_desc_1.txt": GAME.format("gvgai")})
    write_files(tmp_path, {"ee_lvl0.txt": "A", "ee_lvl1.txt": "A.", "other.txt": "A"})

    def read_levels(*arguments):
        return [(theory.dialect, level.name) for theory, level in read_game(*arguments)]

    expected = [("empa", "ee_lvl0.txt"), ("gvgai", "ee_lvl1.txt")]
    assert read_levels(tmp_path / "ee") == read_levels(tmp_path / "ee.txt") == expected
    assert (
        read_levels(tmp_path / "ee_desc_1.txt")
        == read_levels(tmp_path / "ee.txt", [tmp_path / "ee_lvl1.txt"])
        == expected[1:]
    )
    with pytest.raises(InputError, match="name the description"):
        read_levels(tmp_path / "ee.txt", tmp_path / "other.txt")


def test_unreadable_files_raise_errors_that_name_the_cause(tmp_path):
    write_files(tmp_path, {"alone.txt": GAME.format("paper"), "alone_lvlx.txt": "A"})
    (tmp_path / "latin.txt").write_bytes("BasicGame\n# clé".encode("latin-1"))
    for arguments, message in [
        (["fill_the_gap"], "did you mean 'fill_the_gaps'"),
        ([tmp_path / "alon.txt"], r"did you mean 'alone\.txt'"),
        ([tmp_path], r"alone\.txt:1: no level found"),
        ([tmp_path / "alone_lvlx.txt"], r"this is a level; its game is .*alone\.txt"),
        ([tmp_path / "latin.txt"], r"latin\.txt:2: .* UTF-8"),
        ([tmp_path / "alone.txt"], r"no level found: put alone_lvl0\.txt"),
        ([tmp_path / "alone.txt", "nowhere.txt"], r"nowhere\.txt: cannot read"),
    ]:
        with pytest.raises(InputError, match=message):
            read_game(*arguments)
