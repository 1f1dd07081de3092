"""The corpus games parse as they do in their reference engines."""

import csv
import gzip
import json
from collections import defaultdict

import pytest

from tbrl.errors import InputError
from tbrl.language import get_hierarchy, parse, read_game, to_vgdl


@pytest.fixture(scope="module")
def index(corpus):
    with (corpus / "index.csv").open() as stream:
        return {
            (row["corpus"], row["game"]): row for row in csv.DictReader(stream) if row["game"] != "invest"
        }


@pytest.fixture(scope="module")
def games(corpus, index):
    return {(directory, name): read_game(corpus / directory / f"{name}.txt") for directory, name in index}


def test_every_game_has_the_dialect_and_vocabulary_that_the_index_lists(games, index):
    for (directory, name), pairs in games.items():
        theories = {theory for theory, _ in pairs}
        rules = [rule for theory in theories for rule in theory.rules]
        used_names = {
            "effects": {rule.effect for rule in rules}
            | {rule.params.get("ftype", rule.effect) for rule in rules},
            "terminations": {
                termination.condition for theory in theories for termination in theory.terminations
            },
        }
        has_no_mark = (directory, name) == ("py-vgdl", "chase")
        assert {theory.dialect for theory in theories} == {"gvgai" if has_no_mark else directory}, name
        if not any(theory.warnings for theory in theories):  # the index also counts lines that are skipped
            assert used_names == {
                column: set(index[directory, name][column].split()) for column in used_names
            }, name
        classes = {kind.sprite_class for theory in theories for kind in get_hierarchy(theory).values()}
        assert classes >= set(index[directory, name]["classes"].split()), name


def test_every_game_round_trips_through_the_printer(games):
    for name, pairs in games.items():
        assert parse(to_vgdl(pairs[0][0])) == pairs[0][0], name


def assert_first_frames(pairs, traces):
    levels = {level.name: level for _, level in pairs}
    with gzip.open(traces, "rt") as stream:
        for trace in map(json.loads, stream):
            sprites = defaultdict(list)
            for kind, x, y, _ in sorted(levels[trace["level"]].placements):
                sprites[kind].append([x, y])
            assert sprites == trace["frames"][0]["sprites"], trace["level"]


def test_levels_match_the_first_frame_of_each_trace(corpus, games):
    trace_paths = {key: corpus / "traces" / key[0] / f"{key[1]}.jsonl.gz" for key in games}
    trace_paths = {key: path for key, path in trace_paths.items() if path.exists()}
    assert trace_paths
    for key, path in trace_paths.items():
        assert_first_frames(games[key], path)


def test_the_papers_levels_match_their_traces(corpus):
    paths = list((corpus.parent / "games" / "traces").glob("*.jsonl.gz"))
    assert paths
    for path in paths:
        assert_first_frames(read_game(path.name.split(".")[0]), path)


def test_an_unknown_effect_is_an_error_with_file_and_line(corpus):
    with pytest.raises(InputError, match=r"invest\.txt:37:\d+: unknown effect 'killIfScoreNegative'"):
        read_game(corpus / "gvgai" / "invest.txt")
