import shutil

import pytest

import tbrl
from tbrl.language.files import BUNDLED_DIRECTORY
from tbrl.studies.biases.questions import read_blocks


def write_questions(directory, *games):
    rows = [f"purpose,{n},{game},avatar/type2,involves type5,involves type2" for n, game in enumerate(games)]
    (directory / "questions.csv").write_text("\n".join(["bias,pair,game,trigger,upheld,violated", *rows]))
    return directory / "questions.csv"


def write_game(path, penalty):
    """Write a copy of fill_the_gaps whose only score change is `penalty` rather than -1."""
    path.parent.mkdir(exist_ok=True)
    path.write_text(
        (BUNDLED_DIRECTORY / "fill_the_gaps.vgdl").read_text().replace("value=-1", f"value={penalty}")
    )
    shutil.copy(BUNDLED_DIRECTORY / "fill_the_gaps_lvl0.txt", path.with_name(f"{path.stem}_lvl0.txt"))
    return path


def get_penalty(block):
    (penalty,) = (rule.params["value"] for rule in block.theory.rules if "value" in rule.params)
    return penalty


@pytest.mark.parametrize("selected", [(), "fill_the_gaps"])
@pytest.mark.parametrize("suffix", [".vgdl", ".txt"])
def test_a_game_beside_the_table_replaces_the_bundled_one(tmp_path, selected, suffix):
    write_game(tmp_path / f"fill_the_gaps{suffix}", -7)
    (block,) = read_blocks(write_questions(tmp_path, "fill_the_gaps", f"./fill_the_gaps{suffix}"), selected)
    assert (get_penalty(block), len(block.pairs)) == (-7, 2)


def test_notes_beside_the_table_are_not_a_game(tmp_path):
    (tmp_path / "fill_the_gaps.txt").write_text("Notes on the pilot.")
    assert get_penalty(read_blocks(write_questions(tmp_path, "fill_the_gaps"))[0]) == -1


def test_an_edited_level_of_a_bundled_game_is_not_ignored(tmp_path):
    (tmp_path / "fill_the_gaps_lvl0.txt").write_text("A24\n")
    with pytest.raises(tbrl.InputError, match=r"csv:2: .*lvl0.txt: this level differs from the bundled one"):
        read_blocks(write_questions(tmp_path, "fill_the_gaps"))


def test_a_selected_file_takes_the_bundled_questions(tmp_path):
    (block,) = read_blocks(games=write_game(tmp_path / "fill_the_gaps.vgdl", -7))
    assert (get_penalty(block), len(block.pairs)) == (-7, 3)


def test_two_games_with_one_name_are_refused(tmp_path):
    easy, hard = write_game(tmp_path / "easy/bakery.vgdl", -1), write_game(tmp_path / "hard/bakery.vgdl", -9)
    table = write_questions(tmp_path, "easy/bakery.vgdl", "hard/bakery.vgdl")
    for selected in (), easy:
        with pytest.raises(tbrl.InputError, match=r"csv:3: two games .* easy/bakery.vgdl on line 2"):
            read_blocks(table, selected)
    with pytest.raises(tbrl.InputError, match="two different games are named 'bakery'"):
        read_blocks(write_questions(tmp_path, "easy/bakery.vgdl"), hard)


@pytest.mark.parametrize("selected", [(), "fill_the_gaps"])
@pytest.mark.parametrize("typo", ["fill_the_gap", "Fill_the_gaps", "gams/fill_the_gaps.vgdl"])
def test_a_mistyped_game_is_refused(tmp_path, selected, typo):
    with pytest.raises(tbrl.InputError, match=f"questions.csv:3: {typo}: no such file"):
        read_blocks(write_questions(tmp_path, "fill_the_gaps", typo), selected)
