"""The engine, tested against traces of the reference engines and on every game of the corpus."""

import csv
import gzip
import json
import os
import random
from itertools import islice
from pathlib import Path

import pytest

from tbrl.engine import Game
from tbrl.language import read_game

CORPUS = Path(os.environ.get("TBRL_CORPUS", "no corpus"))
UNSUPPORTED_GAME = "invest"  # it uses an effect that GVGAI does not have
TRACES = [
    *sorted(CORPUS.parent.glob("games/traces/*.jsonl.gz") if CORPUS.exists() else []),
    *sorted(
        path for path in CORPUS.glob("traces/*/*.jsonl.gz") if not path.name.startswith(UNSUPPORTED_GAME)
    ),
]
FAMILY_TRACES = sorted(CORPUS.parent.glob("py-vgdl-family/traces/*/*.jsonl.gz") if CORPUS.exists() else [])
TRACE_COUNTS = pytest.mark.parametrize(
    "trace_count", [1, pytest.param(None, marks=pytest.mark.slow)], ids=["first", "all"]
)


def format_trace_id(path):
    return f"{path.parent.name}/{path.name.split('.')[0]}"


def are_positions_close(actual, expected):
    return actual == expected or (
        actual.keys() == expected.keys()
        and all(
            sum(actual[kind], []) == pytest.approx(sum(expected[kind], []), abs=0.0011)  # noqa: RUF017
            for kind in actual
            if actual[kind] != expected[kind]
        )
    )


@pytest.mark.parametrize("path", TRACES, ids=format_trace_id)
@TRACE_COUNTS
def test_traces_match_frame_by_frame(corpus, path, trace_count):
    name = path.name.split(".")[0]
    is_paper_game = path.parent.name == "traces"
    file = path.parents[1] / f"{name}.vgdl" if is_paper_game else corpus / path.parent.name / f"{name}.txt"
    games = {Path(level.name).name: Game(theory, level) for theory, level in read_game(file)}
    assert_traces_match(read_traces(path, trace_count), games)


@pytest.mark.parametrize("path", FAMILY_TRACES, ids=format_trace_id)
@TRACE_COUNTS
def test_traces_of_the_py_vgdl_family_match_with_the_detected_dialect(corpus, path, trace_count):
    name, traces = path.name.split(".")[0], read_traces(path, trace_count)
    level_directory, is_py_vgdl = path.parents[2] / path.parent.name, path.parent.name == "py-vgdl"
    file = (corpus / "py-vgdl" if is_py_vgdl else level_directory) / f"{name}.txt"
    level_names = sorted({trace["level"] for trace in traces})
    levels = [level if (level := level_directory / name).exists() else name for name in level_names]
    pairs = read_game(file, levels, "py-vgdl" if name == "chase" else None)  # chase has no mark
    assert pairs[0][0].dialect == ("py-vgdl" if is_py_vgdl else "colas")
    assert_traces_match(traces, {level.name: Game(theory, level) for theory, level in pairs})


def read_traces(path, count=None):
    with gzip.open(path) as lines:
        return [json.loads(line) for line in islice(lines, count)]


def assert_traces_match(traces, games):
    assert traces
    for trace in traces:
        game, sprites = games[trace["level"]], {}
        state = game.reset()
        for tick, (action, frame) in enumerate(zip([None, *trace["actions"]], trace["frames"], strict=True)):
            state = game.step(state, action) if action else state
            sprites = {
                kind: positions for kind, positions in (sprites | frame["sprites"]).items() if positions
            }
            location = f"{trace['level']}, frame {tick}"
            assert (state.score, state.outcome) == (frame["score"], frame["outcome"]), location
            assert state.resources() == frame["resources"], location
            assert are_positions_close(state.sprites(), sprites), location


@pytest.mark.slow
def test_every_game_steps_identically_with_and_without_tracing(corpus):
    """A short rollout on one level of each game. `benchmarks/engine.py sweep` plays them all at length."""
    with open(corpus / "index.csv", newline="") as index:
        rows = [row for row in csv.DictReader(index) if row["game"] != UNSUPPORTED_GAME]
    rng = random.Random(0)
    for row in rows:
        game = Game(*rng.choice(read_game(corpus / row["corpus"] / f"{row['game']}.txt")))
        untraced = traced = game.reset()
        for action in rng.choices(game.actions, k=60):
            untraced, traced = game.step(untraced, action), game.trace(traced, action)[0]
        assert (untraced.sprites(), untraced.score) == (traced.sprites(), traced.score), row["game"]
