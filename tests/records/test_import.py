import pytest

import tbrl
from tbrl.records import AnswerEntry

TABLE = """player,game,run,action,bias,pair,upheld,violated
../Zoë,fill_the_gaps,1,right,,,,
p2,fill_the_gaps,1,down,,,,
../Zoë,fill_the_gaps,1,Right,,,,
../Zoë,fill_the_gaps,1,,non_arbitrary,1,70,20.5
../Zoë,fill_the_gaps,2,up,,,,
"""


def test_import_replays_each_players_actions_into_a_record(tmp_path):
    (tmp_path / "play.csv").write_bytes(TABLE.replace("\n", "\r\n").encode("utf-8-sig"))
    directories = tbrl.import_play(tmp_path / "play.csv", tmp_path / "out")
    assert [directory.parent for directory in directories.values()] == [tmp_path / "out"] * 2
    record = tbrl.read_record(directories["../Zoë"])
    assert (record.header.player, record.header.human) == ("../Zoë", True)
    first, second = record.runs
    assert (first.start.name, first.outcome) == ("fill_the_gaps", "stuck")
    assert [step.fired for step in first.steps] == [[], ["type2 avatar > bounceForward"]]
    assert first.entries[-1] == AnswerEntry("non_arbitrary", "1", 70, 20.5)
    assert [step.action for step in second.steps] == ["up"]
    with pytest.raises(tbrl.InputError, match="already there"):
        tbrl.import_play(tmp_path / "play.csv", tmp_path / "out")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Right", "rihgt", r"4: unknown action 'rihgt' \(did you mean 'right'"),
        ("70,", "170,", "5: upheld must be a number from 0 to 100"),
        ("non_arbitrary,1,70,20.5", ",,,", "5: a row needs an action, or an answer"),
        ("p2,fill_the_gaps", "p2,fill_the_gap", "3: fill_the_gap: no such file or bundled game"),
        ("p2", "", "3: the row has no player"),
    ],
)
def test_a_bad_row_is_located_and_nothing_is_written(tmp_path, old, new, message):
    (tmp_path / "play.csv").write_text(TABLE.replace(old, new), encoding="utf-8")
    with pytest.raises(tbrl.InputError, match=f"play.csv:{message}"):
        tbrl.import_play(tmp_path / "play.csv", tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "saved",
    [
        TABLE.replace(",", ";").replace("20.5", "20,5"),
        TABLE.replace(",", "\t"),
        TABLE.replace("non_arbitrary,1,70", "non_arbitrary,1.0,70.0"),
        TABLE.replace(",,,,", ",NA,NA,NA,NA").replace("1,,non", "1,NA,non"),
    ],
    ids=["semicolons", "tabs", "pandas", "R"],
)
def test_a_table_as_other_tools_save_it_gives_the_same_records(tmp_path, saved):
    def import_table(name, text):
        (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
        directories = tbrl.import_play(tmp_path / f"{name}.csv", tmp_path / name)
        return {
            player: (directory / "record.jsonl").read_bytes() for player, directory in directories.items()
        }

    assert import_table("saved", saved) == import_table("clean", TABLE)
