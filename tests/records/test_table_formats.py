import csv
import io
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tbrl
from tbrl.language.files import BUNDLED_DIRECTORY
from tbrl.language.tables import read_table
from tbrl.prior import Prior
from tbrl.studies.biases.fitting import read_weights
from tbrl.studies.biases.questions import compute_question_digest, read_blocks

CASES = Path(__file__).parents[1] / "cases" / "imports"
COLUMNS = ("player", "bias", "weight")
PREAMBLES = [
    "",
    "sep={delimiter}\n",
    "Pilot study, March\n\n",
    "Pilot{delimiter}{delimiter}\n{delimiter}{delimiter}\n",
    '"An unclosed quote; in a title\r\n',
    'sep={delimiter}\r\n"A title of\ntwo lines"\r\nplayer\r\n',
]


def read_rows(path, text):
    path.write_bytes(text.encode())
    return [(row, source.line) for row, source in read_table(path, COLUMNS)]


@settings(max_examples=60)
@given(
    st.sampled_from(PREAMBLES),
    st.sampled_from(",;\t"),
    st.lists(st.tuples(*[st.text('ab1,;"é', min_size=1, max_size=4)] * 3), max_size=3),
)
def test_rows_and_line_numbers_survive_any_preamble(tmp_path_factory, preamble, delimiter, rows):
    body, preamble = io.StringIO(), preamble.format(delimiter=delimiter)
    csv.writer(body, delimiter=delimiter).writerows([COLUMNS, *rows])
    expected = [
        (dict(zip(COLUMNS, row, strict=True)), line)
        for line, row in enumerate(rows, preamble.count("\n") + 2)
    ]
    assert read_rows(tmp_path_factory.getbasetemp() / "table.csv", preamble + body.getvalue()) == expected


@pytest.mark.parametrize(
    "text",
    ["sep=|\nplayer|bias|weight\np|b|1\n", "player,bias,weight\n\ufeffPlayer,bias,weight\np,b,1\n"],
    ids=["declared separator", "repeated header"],
)
def test_lines_that_are_not_data_are_skipped(tmp_path, text):
    assert read_rows(tmp_path / "t.csv", text) == [({"player": "p", "bias": "b", "weight": "1"}, 3)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,1\nplayer,bias,weight\nq,b,1\n", ":1: the line looks like a data row.* line 2"),
        ("Title\nplayer;bias;wieght\n", ":2: the header has no column 'weight' .*'wieght'"),
        ("p,b,1\n", ":1: the table has no header with the columns player, bias, weight"),
        ("player,bias,weight\np,\0,1\n", ":2: unexpected NUL character"),
        ("sep=;\n\n", ":1: the table is empty"),
        ('Title\nplayer,bias,weight\np,"b\n', ":3: not a row of CSV"),
    ],
)
def test_a_malformed_table_is_located(tmp_path, text, message):
    with pytest.raises(tbrl.InputError, match=message):
        read_rows(tmp_path / "t.csv", text)


def test_a_play_table_with_a_title_imports(tmp_path):
    (run,) = tbrl.read_record(tbrl.import_play(CASES / "title_row.csv", tmp_path)["p1"]).runs
    assert [step.action for step in run.steps] == ["right", "up"]


def test_question_and_weight_tables_with_a_title_are_unchanged(tmp_path):
    table = tmp_path / "table.csv"
    table.write_text(
        "sep=;\nTable 12, v2\n" + (BUNDLED_DIRECTORY / "questions.csv").read_text().replace(",", ";")
    )
    assert compute_question_digest(read_blocks(table)) == compute_question_digest(read_blocks())
    table.write_text("Weights\nplayer;bias;weight\n1;purpose;2,5\n1.0;win_lose;1\n")
    assert read_weights(table, Prior.load()) == {"1": {"purpose": 2.5, "win_lose": 1}}


def test_spellings_of_a_column_an_id_and_a_number_are_equivalent(tmp_path):
    text = "player,bias,weight,Win Share\nZo\u00eb,purpose,\u22122,1\nZoe\u0308,win_lose,1,0\n"
    assert [row["win_share"] for row, _ in read_rows(tmp_path / "t.csv", text)] == ["1", "0"]
    assert read_weights(tmp_path / "t.csv", Prior.load()) == {"Zo\u00eb": {"purpose": -2, "win_lose": 1}}


def test_weights_with_merged_player_cells_are_refused(tmp_path):
    (tmp_path / "t.csv").write_text("player,bias,weight\nann,purpose,2\n,win_lose,1\n")
    with pytest.raises(tbrl.InputError, match=":3: only some rows name a player"):
        read_weights(tmp_path / "t.csv", Prior.load())


def test_a_misspelt_optional_column_is_not_ignored(tmp_path):
    table = tmp_path / "t.csv"
    table.write_text((BUNDLED_DIRECTORY / "questions.csv").read_text().replace("imagined", "imagine"))
    with pytest.raises(tbrl.InputError, match=r":1: the column 'imagine' .* rename it to 'imagined'"):
        read_blocks(table)
    table.write_text("player,game,run,levle,action\np,fill_the_gaps,1,other.txt,up\n")
    with pytest.raises(tbrl.InputError, match=r":1: the column 'levle' .* rename it to 'level'"):
        tbrl.import_play(table, tmp_path / "out")
