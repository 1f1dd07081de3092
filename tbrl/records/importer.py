"""Convert tables of people's play from another tool to records. docs/records.md describes the tables."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from tbrl.engine import Game, State
from tbrl.environment.observation_modes import ObservationModeName, get_observation_mode
from tbrl.errors import InputError, InputWarning, SourceLocation
from tbrl.language import Dialect, get_hierarchy
from tbrl.language.diagnostics import emit_warnings
from tbrl.language.files import PathLike, as_list
from tbrl.records.entries import FILE_NAME, VERSION, AnswerEntry, Header, RunEnd, build_observe_setting
from tbrl.records.key_names import KeyMap
from tbrl.records.play_columns import ColumnOptions
from tbrl.records.play_table import PlayTableReader, TableRun
from tbrl.records.question_table import read_question_table
from tbrl.records.row_errors import ErrorCollector, format_lines
from tbrl.records.staging import stage_directory
from tbrl.records.writer import Recorder, build_step_entry

_MIN_ONE_STEP_RUNS = 4
"""This many runs, all of one step, suggest that the run's column counts key presses."""
_CHECK_TOLERANCE = 0.01
_NO_SEED_REASON = (
    "the game makes a random choice at this step, and the run has no seed, so what the player saw cannot "
    "be reproduced: give the seed that tbrl's engine ran with in a column 'seed'"
)


class ImportedRun(NamedTuple):
    source: SourceLocation
    outcome: str
    step_count: int
    answer_count: int
    late_keys: list[SourceLocation]
    """The rows of the keys that were pressed after the end of the game."""
    needs_check: bool
    """Whether the engine made a random choice, and no expected value confirms the replay."""


class ImportedRecords(dict[str, Path]):
    """Each player's directory, with a summary of the import."""

    runs: list[ImportedRun]
    skipped_row_count: int


def import_play(
    table: PathLike | Iterable[PathLike],
    out: PathLike,
    *,
    columns: Mapping[str, str] = frozendict(),
    keys: Mapping[str, str] = frozendict(),
    defaults: Mapping[str, object] = frozendict(),
    skip: Mapping[str, str | Iterable[str]] = frozendict(),
    observe: ObservationModeName = "rules",
    questions: PathLike | None = None,
    simulated: bool = False,
    dialect: Dialect | None = None,
) -> ImportedRecords:
    """Write a record for each player in a subdirectory of `out`. On any failure, `out` is left unchanged.

    The arguments are the options of `tbrl import`. If several rows are invalid, the InputError is a
    `TableErrors`, which lists them.
    """
    get_observation_mode(observe)
    options = ColumnOptions(
        columns,
        {field: str(value) for field, value in defaults.items()},
        [(name, value) for name, values in skip.items() for value in as_list(values)],
    )
    question_table = None if questions is None else read_question_table(questions)
    question_pairs = [row for row, _ in question_table.rows] if question_table else []
    errors = ErrorCollector()
    reader = PlayTableReader(options, KeyMap(keys), question_table, dialect, errors)
    if not (paths := {os.path.realpath(path): path for path in as_list(table)}):
        raise InputError("table is empty: name at least one table to import")
    for path in paths.values():
        with errors:
            reader.read_table(path)
    emit_warnings(reader.warnings)
    records = ImportedRecords({player: Path(out, make_directory_name(player)) for player in reader.players})
    records.runs, records.skipped_row_count = [], reader.skipped_row_count
    if existing := [path / FILE_NAME for path in records.values() if os.path.lexists(path / FILE_NAME)]:
        errors.add_error(InputError("a record is already there: name another directory", str(existing[0])))
    if existing or not records:
        errors.raise_errors()
    settings = build_observe_setting(observe)
    with stage_directory(Path(out)) as staging_directory:
        for player, runs in reader.players.items():
            header = Header(
                VERSION, 0, settings, player=player, human=not simulated, questions=question_pairs
            )
            with Recorder(staging_directory / records[player].name, header) as recorder:
                records.runs += [_replay_run(run, recorder, errors) for run in runs if run.is_replayable]
        errors.raise_errors()
    emit_warnings(_list_replay_warnings(records.runs))
    return records


def make_directory_name(player: str) -> str:
    """Return a safe directory name for the id `player`, unique even on a case-insensitive file system."""
    if re.fullmatch(r"[a-z0-9_]{1,40}", player):
        return player
    return f"{re.sub(r'[^A-Za-z0-9]+', '_', player)[:40]}-{hashlib.sha256(player.encode()).hexdigest()[:8]}"


def _replay_run(run: TableRun, recorder: Recorder, errors: ErrorCollector) -> ImportedRun:
    game, seed = run.game, run.seed or 0
    state = game.reset(seed)
    initial_rng_state, answer_count, is_checked, error = state.rng_state, 0, False, None
    steps: list[tuple[State, SourceLocation]] = []
    late_keys: list[SourceLocation] = []
    recorder.record_start(game, seed, run.label)
    for entry, source in run.entries:
        if isinstance(entry, AnswerEntry):
            recorder.write_entry(entry)
            answer_count += 1
        elif state.outcome:
            late_keys.append(source)
        else:
            state, report = game.trace(state, entry.action)
            steps.append((state, source))
            if reason := _describe_mismatch(game, state, entry.expected):
                error = source.make_error(reason)
                break
            is_checked |= bool(entry.expected)
            recorder.write_entry(build_step_entry(game.theory, entry.action, state, report, **entry.fields))
    is_random = state.rng_state != initial_rng_state
    if is_random and run.seed is None:
        source = next(source for step_state, source in steps if step_state.rng_state != initial_rng_state)
        error = source.make_error(_NO_SEED_REASON)
    if error := error or (None if state.outcome else run.error_if_unfinished):
        errors.add_error(error)
    recorder.write_entry(end := RunEnd(state.outcome or "stuck", len(late_keys)))
    return ImportedRun(
        run.source, end.outcome, len(steps), answer_count, late_keys, is_random and not is_checked
    )


def _describe_mismatch(game: Game, state: State, expected: Mapping[str, float]) -> str:
    """Return how `state` differs from the table's `expected` values, or "" if it does not."""
    if not expected:
        return ""
    actual, sprites = {"expected_score": state.score}, state.sprites()
    for kind in sprites.keys() & get_hierarchy(game.theory).avatars:
        actual["expected_x"], actual["expected_y"] = sprites[kind][0]
    for name, value in expected.items():
        if abs(actual.get(name, value) - value) > _CHECK_TOLERANCE:
            return (
                f"{name} is {value:g}, but the replay has {actual[name]:g} after this step, so it is not "
                "what the player saw: check the game, the dialect, the level and the seed"
            )
    return ""


def _list_replay_warnings(runs: list[ImportedRun]) -> list[InputWarning]:
    lines_by_file: dict[str | None, list[int]] = {}
    for source in (source for run in runs for source in run.late_keys):
        lines_by_file.setdefault(source.file, []).append(source.line or 0)
    input_warnings = [
        InputWarning(
            f"{len(lines)} key(s) follow the end of a game, and are not steps: "
            f"{format_lines(sorted(lines))}. If the player was still playing, check the game, the level and "
            "the run's label",
            file,
            min(lines),
        )
        for file, lines in lines_by_file.items()
    ]
    if unchecked := [run for run in runs if run.needs_check]:
        reason = (
            f"{len(unchecked)} run(s) have random events, which are what the players saw only if tbrl's "
            "engine ran the study: pass --column expected_score=COLUMN to check the replay"
        )
        input_warnings.append(unchecked[0].source.make_warning(reason))
    if len(runs) >= _MIN_ONE_STEP_RUNS and all(run.step_count == 1 for run in runs):
        reason = "every run has one step: the run's column must change with each attempt, not with each key"
        input_warnings.append(InputWarning(reason))
    return input_warnings
