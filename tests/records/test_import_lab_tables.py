"""Tables as labs' own tools export them."""

import csv
import json
import re
import shlex
import warnings
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tbrl
from tbrl.errors import InputWarning
from tbrl.interfaces.cli.main import main
from tbrl.records import AnswerEntry
from tbrl.records.row_errors import format_lines

LAB_EXPORT = Path(__file__).parents[1] / "cases" / "imports" / "lab_export.csv"
HEADER = "player,game,run,action"
LOSING_ACTIONS = ["down", "down", *["right"] * 7]


@pytest.fixture
def import_lines(tmp_path):
    """Import a table with these lines, and return the runs of its first player."""

    def run_import(*lines, **options):
        (tmp_path / "play.csv").write_text("\n".join(lines), encoding="utf-8")
        records = tbrl.import_play(tmp_path / "play.csv", tmp_path / "out", **options)
        return tbrl.read_record(next(iter(records.values()))).runs

    return run_import


def get_actions(run):
    return [step.action for step in run.steps]


def list_suggested_options(message):
    """Return the first option that each line of `message` offers, with those that directly follow it."""
    matches = re.findall(r"pass ((?:--\w+ [^\s,]+ ?)+)", message)
    return [word for match in matches for word in shlex.split(match)]


def test_the_options_in_the_first_error_import_a_labs_table(tmp_path, capsys):
    command = ["import", str(LAB_EXPORT), "--out", str(tmp_path / "out")]
    assert main(command) == 2
    assert main([*command, *list_suggested_options(capsys.readouterr().err), "--json"]) == 0
    record = tbrl.read_record(json.loads(capsys.readouterr().out)["records"]["S01"])
    (run,) = record.runs
    assert (run.observe, run.start.label) == ("states", "1")
    assert get_actions(run) == ["right", "right", "wait", "up"]
    assert [step.response_time for step in run.steps] == [0.287, 0.732, 1.5, 0.214]
    assert run.compute_onsets() == [0.287, 1.019, 2.519, 2.733]
    assert record.extra_columns == ["condition", "rt_ms"]
    assert run.steps[1].extra == {"condition": "A", "rt_ms": "732"}


def test_the_first_error_also_covers_the_keys_of_a_column_that_it_suggests(tmp_path, capsys):
    table = tmp_path / "play.csv"
    table.write_text(
        "Participant,task,episode,key_resp.keys\n" + "".join(f"1,fill_the_gaps,1,{key}\n" for key in "dsdw")
    )
    command = ["import", str(table), "--out", str(tmp_path / "out")]
    assert main(command) == 2
    assert main([*command, *list_suggested_options(capsys.readouterr().err)]) == 0
    assert get_actions(tbrl.read_record(tmp_path / "out" / "1").runs[0]) == ["right", "down", "right", "up"]


def test_key_names_and_codes(import_lines):
    keys = ["ArrowLeft", "arrowdown", "39", "38.0", "Space", " ", '" "', "None", "J", "", "left"]
    (run,) = import_lines(
        f"{HEADER},note",
        *(f"p,fill_the_gaps,1,{key},x" for key in keys),
        keys={"j": "up", "": "wait", "Left": "right"},
    )
    assert get_actions(run) == [
        "left",
        "down",
        "right",
        "up",
        "use",
        "use",
        "use",
        "wait",
        "up",
        "wait",
        "right",
    ]


def test_padding_after_a_delimiter_is_not_the_space_key(import_lines):
    with pytest.raises(tbrl.InputError, match=":2: a row needs an action"):
        import_lines("player, game, run, action, note", "p, fill_the_gaps, 1, , x")


def test_every_bad_row_is_reported_in_one_pass(import_lines, tmp_path):
    rows = [
        "p,fill_the_gaps,1,q,1",
        "p,fill_the_gaps,1,q,slow",
        "p,fill_the_gaps,1,up,1,surplus",
        "p,no_such_game,1,up,1",
        "p,fill_the_gaps,,up,1",
        *["r,bat_cave,1,wait,1"] * 20,
        "s,fill_the_gaps,1,q,1",
    ]
    with pytest.raises(tbrl.InputError) as caught:
        import_lines(f"{HEADER},rt_ms", *rows)
    expected = {
        "unknown action 'q'": [2, 3, 27],
        "rt_ms 'slow' is not a number": [3],
        "the row has 6 cells": [4],
        "no_such_game": [5],
        "the row has no run": [6],
    }
    for reason, lines in expected.items():
        assert [error.line for error in caught.value.errors if error.reason.startswith(reason)] == lines
    assert "[also lines 3, 27]" in str(caught.value)
    assert str(caught.value).count("no seed") == 1
    assert str(caught.value).endswith("8 errors: nothing was imported")
    assert not (tmp_path / "out").exists()


@given(st.sets(st.integers(1, 60), min_size=1))
def test_line_ranges_name_exactly_their_lines(lines):
    ranges = re.findall(r"(\d+)(?:-(\d+))?", format_lines(sorted(lines)))
    assert {line for first, last in ranges for line in range(int(first), int(last or first) + 1)} == lines


def test_keys_after_the_end_of_a_game_are_counted(tmp_path, capsys):
    game = tbrl.Game(*tbrl.language.read_game("fill_the_gaps")[0])
    actions, state, step_count = [*LOSING_ACTIONS, "right", "up", "up"], game.reset(), 0
    while not state.outcome:
        state, step_count = game.step(state, actions[step_count]), step_count + 1
    table = tmp_path / "play.csv"
    table.write_text("\n".join([HEADER, *(f"p,fill_the_gaps,1,{action}" for action in actions)]))
    assert main(["import", str(table), "--out", str(tmp_path / "out"), "--json"]) == 0
    output, late_count = capsys.readouterr(), len(actions) - step_count
    assert json.loads(output.out)["late_keys"] == late_count > 1
    assert f"{late_count} key(s) follow the end of a game" in output.err
    assert f"lines {step_count + 2}-{len(actions) + 1}" in output.err
    (run,) = tbrl.read_record(tmp_path / "out" / "p").runs
    assert (get_actions(run), run.outcome) == (actions[:step_count], "loss")


def test_defaults_skipped_rows_and_joined_columns(import_lines):
    runs = import_lines(
        "block,trial,phase,key,action",
        "0,1,practice,up,a",
        "1,1,main,down,b",
        "1,2,main,Escape,c",
        "1,2,main,left,d",
        "2,1,main,right,e",
        columns={"run": "block+trial", "action": "Key"},
        defaults={"player": "p", "game": "fill_the_gaps"},
        skip={"phase": "practice", "key": ["escape"]},
    )
    assert [(run.start.label, get_actions(run)) for run in runs] == [
        ("1/1", ["down"]),
        ("1/2", ["left"]),
        ("2/1", ["right"]),
    ]
    assert runs[0].steps[0].extra == {"phase": "main", "action": "b"}


def test_a_run_does_not_continue_into_another_table(tmp_path):
    tables = [tmp_path / "day1.csv", tmp_path / "day2.csv"]
    for table, action in zip(tables, ("up", "down"), strict=True):
        table.write_text(f"{HEADER}\np,fill_the_gaps,1,{action}\n")
    records = tbrl.import_play([*tables, tables[0]], tmp_path / "out")
    assert list(map(get_actions, tbrl.read_record(records["p"]).runs)) == [["up"], ["down"]]


def test_times_are_converted_to_seconds(import_lines):
    (run,) = import_lines(
        "player;game;run;action;onset;rt",
        "p;fill_the_gaps;1;up;12,5;250",
        "p;fill_the_gaps;1;null;1.4e1;-1",
        "p;fill_the_gaps;1;up;n/a;NaN",
        columns={"time_s": "onset", "rt_ms": "rt"},
    )
    assert run.compute_onsets() == [12.5, 14, None]
    assert [step.response_time for step in run.steps] == [0.25, None, None]


def test_a_point_before_three_digits_is_ambiguous_only_among_semicolons(import_lines):
    lines = "player,game,run,action,rt_ms", "p,fill_the_gaps,1,up,1.500"
    with pytest.raises(tbrl.InputError, match=r":2: rt_ms '1\.500' may have a thousands separator"):
        import_lines(*(line.replace(",", ";") for line in lines))
    assert import_lines(*lines)[0].steps[0].response_time == 0.0015


@pytest.mark.parametrize(
    ("cells", "options", "message"),
    [
        (["5", "4"], {}, ":3: the time is earlier"),
        (['"1,500"'], {}, ":2: time_ms '1,500' may have a thousands separator"),
        (["1.79945E+12"], {}, ":2: .* a spreadsheet has rounded"),
        (["inf"], {}, ":2: time_ms 'inf' is not a number"),
        (["1"], {"columns": {"time": "time_ms"}}, "name the unit, with time_s or time_ms"),
        (["1"], {"columns": {"subject": "player"}}, "as in --column player=subject"),
        (["1"], {"columns": {"player": "plyer"}}, "no column 'plyer' .*did you mean 'player'"),
        (["1"], {"keys": {"w": "north"}}, "unknown action 'north'"),
        (["1"], {"skip": {"player": "p"}}, "no rows that are not skipped"),
        (["1"], {"observe": "board"}, "unknown observation mode"),
    ],
)
def test_invalid_times_and_options_are_refused(import_lines, cells, options, message):
    with pytest.raises(tbrl.InputError, match=message):
        import_lines(f"{HEADER},time_ms", *(f"p,fill_the_gaps,1,up,{cell}" for cell in cells), **options)


@pytest.mark.parametrize(
    ("column", "runs", "message"),
    [
        ("level_id", "1", "--column level=level_id"),
        ("rt", "1", "--column rt_s=rt or --column rt_ms=rt"),
        ("note", "1234", "every run has one step"),
    ],
)
def test_a_probable_misreading_is_reported(import_lines, column, runs, message):
    with pytest.warns(InputWarning, match=message):
        import_lines(f"{HEADER},{column}", *(f"p,fill_the_gaps,{run},up,1" for run in runs))


def test_a_column_with_a_fields_name_can_be_only_an_extra_one(import_lines):
    with warnings.catch_warnings(action="error"):
        (run,) = import_lines(f"{HEADER},level", "p,fill_the_gaps,1,up,hard", columns={"level": ""})
    assert run.steps[0].extra == {"level": "hard"}


def test_single_sliders_share_a_column_with_the_keys(import_lines, tmp_path):
    (tmp_path / "questions.csv").write_text(
        "bias,pair,game,trigger,upheld,violated\n"
        "purpose,q1,fill_the_gaps,avatar/type2,involves type5,\n"
        "non_arbitrary,q2,fill_the_gaps,avatar/type2,,type3 type2 > killSprite\n"
    )
    (run,) = import_lines(
        "subject,game,trial,response,question,rt_ms",
        "p,,,null,,9000",
        "p,fill_the_gaps,1,39,,300",
        "p,fill_the_gaps,1,39,q1,2500",
        "p,fill_the_gaps,1,null,q2,",
        "p,fill_the_gaps,1,0,q2,",
        columns={"player": "subject", "run": "trial", "action": "response"}
        | {"slider": "response", "pair": "question"},
        questions=tmp_path / "questions.csv",
    )
    assert get_actions(run) == ["right"]
    assert run.answers == [
        AnswerEntry("purpose", "q1", upheld=39, response_time=2.5, extra={"rt_ms": "2500"}),
        AnswerEntry("non_arbitrary", "q2", violated=0),
    ]


@settings(max_examples=25, deadline=None)
@given(
    st.permutations(range(5)),
    st.sampled_from(",;\t"),
    st.lists(st.tuples(st.sampled_from(["Up", "Left"]), st.text('a,;"\n=é', max_size=4)), min_size=1),
)
def test_steps_and_notes_survive_any_column_order_and_delimiter(tmp_path_factory, order, delimiter, rows):
    directory = tmp_path_factory.mktemp("table")
    table = [("id", "game", "run", "pressed", "note")]
    table += [("p", "fill_the_gaps", "1", f"Arrow{key}", note) for key, note in rows]
    with (directory / "play.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([row[index] for index in order] for row in table)
    columns = {"player": "id", "action": "pressed"}
    (run,) = tbrl.read_record(tbrl.import_play(directory / "play.csv", directory, columns=columns)["p"]).runs
    assert [(step.action, step.extra.get("note", "")) for step in run.steps] == [
        (key.lower(), note.strip()) for key, note in rows
    ]


def test_expected_values_expose_a_replay_that_the_player_did_not_see(import_lines):
    game = tbrl.Game(*tbrl.language.read_game("fill_the_gaps")[0])
    [(x, y)] = game.reset().sprites()["avatar"]
    lines = [f"{HEADER},points,expected_x,expected_y", f"p,fill_the_gaps,1,right,0,{x + 1},{y}"]
    columns = {"expected_score": "points"}
    with pytest.raises(tbrl.InputError, match=":3: expected_score is 5, but the replay has 0"):
        import_lines(*lines, "p,fill_the_gaps,1,up,5,,", columns=columns)
    with pytest.raises(tbrl.InputError, match=f":3: expected_y is {y}, but the replay has {y - 1}"):
        import_lines(*lines, f"p,fill_the_gaps,1,up,0,{x + 1},{y}", columns=columns)
    assert get_actions(import_lines(*lines, columns=columns)[0]) == ["right"]


def test_random_events_that_nothing_confirms_are_reported(import_lines):
    with pytest.warns(InputWarning, match="1 run.s. have random events"):
        import_lines(f"{HEADER},seed", *["p,bat_cave,1,wait,7"] * 20)
