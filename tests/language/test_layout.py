"""Games and levels are found in the layouts that people use."""

from pathlib import Path

import pytest

import tbrl
from tbrl.errors import InputError
from tbrl.language import read_game
from tbrl.language.files import find_table_game, resolve_game_path
from tbrl.records.question_table import read_question_table
from tbrl.studies.biases.questions import index_games

GAME = (Path(__file__).parents[1] / "cases" / "dialects" / "generated.txt").read_text()


def write_layout(directory, games, levels):
    for name in (*games, *levels):
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(GAME if name in games else "Af\n")
    return directory


def list_level_names(*arguments):
    return [level.name for _, level in read_game(*arguments)]


@pytest.mark.parametrize(
    "levels",
    [
        ["level.txt"],
        ["level1.txt", "level2.txt", "level10.txt"],
        ["Level_0.txt", "Level_1.txt"],
        ["lvl0.txt"],
        ["maze_level.txt"],
        ["maze_level1.txt", "maze_level2.txt"],
        ["levels/level1.txt", "levels/level2.txt"],
        ["levels/maze_lvl0.txt"],
        ["maze_glvl.txt"],
        ["maze_glvl.TXT"],
        ["maze_lvl0.txt", "maze_lvl1.TXT", "maze_Lvl2.txt"],
        ["Levels/level1.txt"],
    ],
)
def test_levels_are_found_from_the_file_and_from_its_directory(tmp_path, levels):
    write_layout(tmp_path, ["maze.txt"], [*levels, "README.txt", "other_lvl0.txt"])
    expected = [Path(name).name for name in levels]
    assert list_level_names(tmp_path / "maze.txt") == list_level_names(tmp_path) == expected


@pytest.mark.parametrize("game", ["maze.TXT", "maze.VGDL", "maze.vgdl"])
def test_a_directorys_game_is_found_in_any_case_and_beside_macos_metadata(tmp_path, game):
    write_layout(tmp_path, [game], ["level0.txt"])
    (tmp_path / f"._{game}").write_bytes(b"\x00\x05\x16\x07\xff")
    assert list_level_names(tmp_path) == ["level0.txt"]


def test_a_games_own_levels_take_precedence(tmp_path):
    write_layout(tmp_path, ["maze.txt"], ["maze_lvl3.txt", "level1.txt"])
    assert list_level_names(tmp_path) == ["maze_lvl3.txt"]


def test_a_level_in_place_of_a_game_names_the_game(tmp_path):
    write_layout(tmp_path, ["game.txt"], ["level1.txt"])
    with pytest.raises(InputError, match=r"this is a level; its game is .*game\.txt"):
        read_game(tmp_path / "level1.txt")


def test_a_directory_selects_one_of_several_games(tmp_path):
    directory = write_layout(tmp_path / "maze_v0", ["maze.txt", "draft.vgdl"], ["level.txt"])
    assert resolve_game_path(directory).name == "maze.txt"
    directory = write_layout(tmp_path / "work", ["maze.txt", "theory.vgdl"], ["maze_lvl0.txt"])
    assert resolve_game_path(directory).name == "maze.txt"
    with pytest.raises(InputError, match="a directory of 2 games"):
        read_game(write_layout(tmp_path / "both", ["a.txt", "b.txt"], ["level.txt"]))
    with pytest.raises(InputError, match="a directory with no game file"):
        read_game(tmp_path)


def test_a_directory_with_a_description_for_each_level_is_one_game(tmp_path):
    write_layout(tmp_path, ["maze_desc_0.txt", "maze_desc_1.txt"], ["maze_lvl0.txt", "maze_lvl1.txt"])
    assert list_level_names(tmp_path) == ["maze_lvl0.txt", "maze_lvl1.txt"]
    assert read_game(tmp_path, 1)[0][0].source.file.endswith("maze_desc_1.txt")


def test_a_number_selects_the_level_with_that_number(tmp_path):
    write_layout(tmp_path, ["maze.txt"], ["level1.txt", "level02.txt", "level10.txt"])
    assert list_level_names(tmp_path, 1) == ["level1.txt"]
    assert list_level_names(tmp_path, ["10", 2, "level1.txt"]) == ["level10.txt", "level02.txt", "level1.txt"]
    with pytest.raises(InputError, match="no level 0: its levels are numbered 1, 2, 10"):
        read_game(tmp_path, 0)


def test_a_table_and_a_survey_take_a_directory_for_each_game(tmp_path):
    for name in ("maze", "race"):
        write_layout(tmp_path / f"{name}_v0", [f"{name}.txt"], ["level1.txt"])
    assert resolve_game_path(find_table_game(tmp_path / "plays.csv", "race_v0")).name == "race.txt"
    for games, game_count in ((tmp_path, 2), ([tmp_path / "maze_v0"], 1)):
        survey = tbrl.check(games)
        assert (len(survey.games), survey.unread) == (game_count, [])


def test_check_reports_on_the_game_of_a_directory_with_one_game(tmp_path):
    directory = write_layout(tmp_path / "maze_v0", ["maze.txt"], ["level1.txt"])
    (directory / "notes.txt").write_text("Pilot study.")
    expected = tbrl.check(directory / "maze.txt").as_json() | {"game": str(directory)}
    assert tbrl.check(directory).as_json() == expected


def test_a_directory_has_the_name_that_its_records_have(tmp_path):
    directory = write_layout(tmp_path / "maze_v0", ["maze.txt"], ["level1.txt"])
    tbrl.solve(directory, out=tmp_path / "out")
    (tmp_path / "questions.csv").write_text(
        "bias,pair,game,trigger,upheld,violated\n"
        "purpose,1,maze_v0,flag avatar > killSprite,avatar wall > stepBack,wall avatar > killSprite\n"
    )
    record_name = tbrl.read_record(tmp_path / "out").runs[0].start.name
    table_names = list(read_question_table(tmp_path / "questions.csv").games)
    assert [record_name] == table_names == list(index_games(directory)) == ["maze"]
