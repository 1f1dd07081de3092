"""A mutated table of play, record, game or game directory gives a result or an error that names a file."""

import re
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

import tbrl
from tbrl.errors import InputError
from tbrl.interfaces.cli.commands.compare import parse_conditions
from tbrl.language import DIALECTS, parse, read_game, to_vgdl
from tbrl.prior import Prior
from tbrl.studies.prior_learning.families import read_families

CASES = Path(__file__).parents[1] / "cases" / "dialects"
TABLE = """subject,game,trial,level,key,time_s,rt_ms,expected_x,seed,bias,pair,upheld,note
s1,fill_the_gaps,1,0,ArrowRight,0.5,287,,3,,,,a
s1,fill_the_gaps,1,0,null,2,1500,,3,,,,b
s1,fill_the_gaps,1,0,,3,900,,3,purpose,1,60,c
s2,fill_the_gaps,2,0,38,1,200,,,,,,d
"""
ENVIRONMENT_RECORD = """{"type": "header", "version": 1}
{"type": "environment", "name": "lake", "dialect": "gvgai", "seed": 1, "frame": { "width": 3, "height": 1, \
"avatar": "me", "sprites": { "me": [ [ 0, 0 ] ], "wall": [ [ 2, 0 ] ] }, "colours": { "wall": "red" } } }
{"type": "step", "action": "right", "score": 1, "frame": { "width": 3, "height": 1, "avatar": "me", \
"sprites": { "me": [ [ 1, 0 ] ], "wall": [ ] }, "resources": { "key": 1 }, "outcome": "win" } }
"""
GAME_NAMES = ("over_limit", "grid_words", "tab_indent", "img_colours", "leaf_class", "generated")
FILE_NAMES = [
    directory + stem + suffix
    for directory in ("", "levels/")
    for stem in ("g", "._g", "h", "g_lvl0", "g_Lvl1", "g_desc_0", "g_desc_1", "level2", "g_glvl")
    for suffix in (".txt", ".TXT", ".vgdl")
]

tokens = st.text(max_size=3) | st.sampled_from(
    [*',;\t\n\r"\0 >=#', "", "NA", "null", "-1", "1e999", "nan", "9" * 30, "\u00b2", "..", "LevelMapping"]
)


@st.composite
def mutate_text(draw, text):
    fragments = re.split(r"([\s,=]+)", text)
    for _ in range(draw(st.integers(0, 3))):
        fragments[draw(st.integers(0, len(fragments) - 1))] = draw(tokens | st.sampled_from(fragments))
    return "".join(fragments)


def check_game(game, dialect, directory):
    try:
        levels = read_game(game, dialect=dialect)
    except InputError as error:
        assert Path(error.file).is_relative_to(directory), error
        return
    assert levels
    for theory, level in levels:
        assert to_vgdl(parse(to_vgdl(theory))) == to_vgdl(theory)
        assert all(0 <= x < level.width and 0 <= y < level.height for _, x, y, _ in level.placements)


@settings(max_examples=100, deadline=None)
@given(mutate_text(TABLE))
def test_fuzzed_play_tables(tmp_path_factory, text):
    table = tmp_path_factory.mktemp("table") / "play.csv"
    table.write_bytes(text.encode())
    columns = {"player": "subject", "run": "trial", "action": "key"}
    try:
        records = tbrl.import_play(table, table.with_name("out"), columns=columns)
    except InputError as error:
        assert str(error).startswith(f"{table}:{error.line}:"), error
        assert list(table.parent.iterdir()) == [table]
        return
    runs = [run for directory in records.values() for run in tbrl.read_record(directory).runs]
    assert sum(len(run.compute_onsets()) for run in runs) == sum(run.step_count for run in records.runs)


@settings(max_examples=100, deadline=None)
@given(mutate_text(ENVIRONMENT_RECORD))
def test_fuzzed_records_of_environments(tmp_path_factory, text):
    record = tmp_path_factory.mktemp("record") / "record.jsonl"
    record.write_bytes(text.encode())
    try:
        page = tbrl.show(record).html
    except InputError as error:
        assert error.file == str(record), error
        return
    assert '"frames"' in page


@settings(max_examples=100, deadline=None)
@given(st.data(), st.sampled_from(GAME_NAMES), st.sampled_from([None, "colas", "py-vgdl"]))
def test_fuzzed_games_and_levels_of_each_dialect(tmp_path_factory, data, name, dialect):
    directory = tmp_path_factory.mktemp("game")
    level = data.draw(st.sampled_from(sorted(CASES.glob(f"{name}_*lvl*.txt"))))
    for file in (CASES / f"{name}.txt", level):
        (directory / file.name).write_bytes(data.draw(mutate_text(file.read_text())).encode())
    check_game(directory, dialect, directory)


@settings(max_examples=60, deadline=None)
@given(st.sets(st.sampled_from(FILE_NAMES), max_size=6), st.sampled_from(DIALECTS))
def test_fuzzed_directory_layouts(tmp_path_factory, names, dialect):
    directory = tmp_path_factory.mktemp("layout")
    (directory / "levels").mkdir()
    for name in names:
        is_level = re.search("(?i)lvl|level2", name)
        (directory / name).write_text((CASES / f"generated{'_lvl0' * bool(is_level)}.txt").read_text())
    check_game(directory, dialect, directory)


@given(mutate_text("flat: --prior syntactic --bias 'a b.lp' --weight purpose=1 --runs 3 --set step_cost=0.1"))
def test_fuzzed_conditions(text):
    try:
        (name,) = parse_conditions([text])
    except InputError as error:
        assert "condition" in error.reason
    else:
        assert text.strip().startswith(name)


@given(mutate_text("game,family\nmaze,a\nold/cave,b\n"))
def test_fuzzed_family_tables(tmp_path_factory, text):
    table, stems = tmp_path_factory.mktemp("table") / "families.csv", {"maze": "maze", "old/cave": "cave"}
    table.write_bytes(text.encode())
    try:
        assert read_families(table, stems).keys() <= stems.keys()
    except InputError as error:
        assert error.file == str(table), error


@settings(max_examples=40)
@given(mutate_text('reweight( purpose, "0.5" ).\nreweight( win_lose, -2 ).\n'))
def test_fuzzed_reweights(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("biases") / "weights.lp"
    path.write_bytes(text.encode())
    try:
        assert len(Prior.load(biases=path).weights) == 14
    except InputError as error:
        assert error.file == str(path), error
