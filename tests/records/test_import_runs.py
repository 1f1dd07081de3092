from pathlib import Path

import pytest

import tbrl

CASES = Path(__file__).parents[1] / "cases" / "imports"
GAME = """BasicGame unlisted=block
    SpriteSet
        avatar > MovingAvatar color=Red
        coin > Passive color=Gold
    LevelMapping
        A > avatar
        c > coin
    InteractionSet
        coin avatar > killWithScoreChange value=1
    TerminationSet
        SpriteCounter stype=coin limit=0 win=True
"""
FIRST, SECOND = "lane_lvl0.txt", "lane_lvl1.txt"


@pytest.fixture
def import_rows(tmp_path):
    """Import rows of `player,game,run,level,seed,action`, and return each player's runs."""
    (tmp_path / "lane.vgdl").write_text(GAME)
    (tmp_path / FIRST).write_text("A.c\n")
    (tmp_path / SECOND).write_text("A..c\n")

    def run_import(*rows):
        header = "player,game,run,level,seed,action,bias,pair,upheld,violated"
        (tmp_path / "play.csv").write_text("\n".join([header, *rows]))
        directories = tbrl.import_play(tmp_path / "play.csv", tmp_path / "out")
        return {player: tbrl.read_record(path).runs for player, path in directories.items()}

    return run_import


def make_rows(*levels):
    return [f"p,lane.vgdl,1,{level},,right" for level in levels]


@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ([SECOND, "", ""], [(SECOND, 3, "win")]),
        ([SECOND, f"./{SECOND}", SECOND], [(SECOND, 3, "win")]),
        (["", FIRST], [(FIRST, 2, "win")]),
        ([FIRST, "", SECOND, "", ""], [(FIRST, 2, "win"), (SECOND, 3, "win")]),
        ([FIRST, SECOND, SECOND], [(FIRST, 1, "stuck"), (SECOND, 2, "stuck")]),
        (["", "", SECOND], [(FIRST, 2, "win"), (SECOND, 1, "stuck")]),
        ([SECOND, SECOND, SECOND, ""], [(SECOND, 3, "win"), (FIRST, 1, "stuck")]),
    ],
)
def test_level_cells_delimit_runs(import_rows, levels, expected):
    runs = import_rows(*make_rows(*levels))["p"]
    assert [(run.start.level, len(run.steps), run.outcome) for run in runs] == expected


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (make_rows("", SECOND), ":3: only some rows of run 1 of player p name a level"),
        (make_rows(SECOND, SECOND, ""), ":4: only some rows of run 1"),
        (make_rows(FIRST, SECOND, FIRST), ":4: run 1 of player p starts on line 2, and resumes"),
        ([f"p,lane.vgdl,{run},,,left" for run in (1, 2, 1)], ":4: run 1 .* another run started on line 3"),
        (
            ["p,lane.vgdl,1,,,up", "p,lane.vgdl,2,,,up", "p,lane.vgdl,1,,,,purpose,1,5,5"],
            ":4: run 1 .* resumes",
        ),
        (["01,lane.vgdl,1,,,up", "1,lane.vgdl,1,,,up"], ":3: player '1' and player '01' on line 2"),
        (["P1,lane.vgdl,1,,,up", "p1,lane.vgdl,1,,,up"], ":3: player 'p1' and player 'P1' on line 2"),
        (["p,lane.vgdl,1,,1.000,up"], ":2: seed must be a whole number, in digits only, not '1.000'"),
        (["1.23E+11,lane.vgdl,1,,,up"], ":2: .*a spreadsheet has rounded"),
    ],
)
def test_ambiguous_rows_are_refused(import_rows, tmp_path, rows, message):
    with pytest.raises(tbrl.InputError, match=message):
        import_rows(*rows)
    assert not (tmp_path / "out").exists()


def test_spellings_of_one_player_game_run_and_seed_make_one_run(import_rows):
    players = import_rows("1,lane.vgdl,1,,,up", "1.0,./lane.vgdl,1.0,,7.0,right", "1,lane,1,,7,right")
    assert [(run.start.seed, len(run.steps), run.outcome) for run in players.pop("1")] == [(7, 3, "win")]
    assert not players


def test_an_answer_can_follow_play_of_another_game(import_rows):
    rows = "p,lane,1,,,up", "p,fill_the_gaps,1,,,up", "p,lane,1,,,,purpose,1,5,6"
    assert [len(run.answers) for run in import_rows(*rows)["p"]] == [1, 0]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("no_seed.csv", r"no_seed.csv:\d+: the game makes a random choice .* no seed"),
        ("conflicting_seeds.csv", "conflicting_seeds.csv:3: seed 8 conflicts with seed 7 on line 2"),
    ],
)
def test_play_that_cannot_be_reproduced_is_refused(tmp_path, name, message):
    with pytest.raises(tbrl.InputError, match=message):
        tbrl.import_play(CASES / name, tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_a_seed_on_the_last_row_applies_to_the_whole_run(import_rows):
    (run,) = import_rows("p,bat_cave,1,,,down", "p,bat_cave,1,,5,up")["p"]
    assert (run.start.seed, len(run.steps)) == (5, 2)


def test_an_edited_game_beside_the_table_replaces_the_bundled_one(import_rows, tmp_path):
    (tmp_path / "fill_the_gaps.vgdl").write_text(GAME)
    (tmp_path / "fill_the_gaps_lvl0.txt").write_text("Ac\n")
    assert [run.outcome for run in import_rows("p,fill_the_gaps,1,,,right")["p"]] == ["win"]
