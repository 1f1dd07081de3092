"""Games are grouped with their variants."""

from dataclasses import replace

import pytest

from tbrl.errors import InputError
from tbrl.language import Theory, read_theory
from tbrl.studies.prior_learning.families import assign_folds, find_families, read_families


def test_names_link_variants():
    expected = {
        "bait": "bait",
        "variant_bait_2": "bait",
        "study3_Bait": "bait",
        "baiting": "baiting",
        "sokoban": "sokoban",
        "realsokoban": "sokoban",
        "plaqueAttack": "plaqueAttack",
        "plaque_attack": "plaqueAttack",
        "witnessprotected": "witnessprotected",
        "witnessprotection": "witnessprotected",
        "game_1": "game_1",
        "game_10": "game_10",
    }
    assert find_families(list(expected), [Theory()] * len(expected)) == list(expected.values())


def test_similar_rules_link_games_unless_labels_separate_them():
    game, other = read_theory("bat_cave"), read_theory("wasp_orchard")
    theories = [game, replace(game, rules=game.rules[1:]), other]
    assert find_families(["a", "b", "c"], theories) == ["a", "a", "c"]
    assert find_families(["a", "b", "c"], theories, ["x", "y", "y"]) == ["x", "y", "y"]


def test_folds_are_balanced_and_depend_on_the_seed():
    families = [f"family{index}" for index in range(11)]
    folds = assign_folds(families * 2, 5, seed=0)
    assert sorted(map(list(folds.values()).count, range(5))) == [2, 2, 2, 2, 3]
    assert folds != assign_folds(families, 5, seed=1)


def test_family_table(tmp_path):
    table, stems = tmp_path / "families.csv", {"old/maze": "maze", "new/maze": "maze", "cave": "cave"}
    table.write_text("Game;Family\nmaze;1.0\ncave;\n")
    assert read_families(table, stems) == {"old/maze": "1", "new/maze": "1"}
    for rows, message in (
        ("mase,a\n", ":2: no game is named 'mase'"),
        ("cave,a\ncave,b\n", ":3: .* already"),
    ):
        table.write_text(f"game,family\n{rows}")
        with pytest.raises(InputError, match=message):
            read_families(table, stems)
