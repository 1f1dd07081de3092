"""Read participants' records with the games that they played and the questions that they answered."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from tbrl.errors import InputError, InputWarning, SourceLocation
from tbrl.language import Dialect, read_game
from tbrl.language.diagnostics import emit_warnings
from tbrl.language.files import PathLike, names_local_game
from tbrl.language.game_objects import GameSource
from tbrl.records import QuestionPair, Record, RecordedRun
from tbrl.records.question_table import BUNDLED_QUESTIONS, QuestionRow, QuestionTable, read_question_table
from tbrl.studies.biases.players import Player, group_players, is_run_of, read_records
from tbrl.studies.biases.questions import (
    Block,
    build_block,
    compute_question_digest,
    index_games,
    read_blocks,
    select_played_dialect,
)


def read_participants(
    paths: PathLike | Iterable[PathLike],
    questions: PathLike | None = None,
    games: GameSource | Iterable[GameSource] = (),
    dialect: Dialect | None = None,
) -> tuple[list[Block], list[Player]]:
    """Return the blocks to analyse, limited to `games` if there are any, and the players at `paths`.

    The pairs are those of `questions`, or else those that the records store, or else the paper's Table 12.
    A game file is read in `dialect`, or else in that of its recorded runs.
    """
    records, selected = read_records(paths), index_games(games)
    first_runs: dict[str, RecordedRun] = {}
    for record in records.values():
        for run in record.runs:
            first_runs.setdefault(run.start.name, run)
    table = read_question_table(questions, supplied_games={*selected, *first_runs})
    recorded_rows = _collect_recorded_rows(records) if questions is None else []
    is_table_recorded = not {row for row, _ in recorded_rows} <= {row for row, _ in table.rows}
    if is_table_recorded:
        table = QuestionTable("the records", recorded_rows)
    if selected and not is_table_recorded:
        played_dialects = {name: run.game.theory.dialect for name, run in first_runs.items()}
        blocks = read_blocks(questions, selected.values(), dialect, played_dialects)
    else:
        names = selected or dict.fromkeys(row.game for row, _ in table.rows)
        blocks = [
            _build_played_block(name, table, first_runs.get(name), selected.get(name), dialect)
            for name in names
            if name in table.games or name in first_runs or name in selected
        ]
    if not blocks:
        raise InputError("the table has no questions", table.file, 1)
    players = group_players(records, blocks)
    unverified = [
        file
        for file, record in records.items()
        if _has_answers(record)
        and not record.header.questions
        and not _verify_experiment_digest(file, table, first_runs, blocks)
    ]
    if unverified and questions is None:
        _assume_bundled_questions({file: records[file] for file in unverified}, table)
    return blocks, players


def _has_answers(record: Record) -> bool:
    return any(run.answers for run in record.runs)


def _collect_recorded_rows(records: Mapping[Path, Record]) -> list[QuestionRow]:
    """Return the first recorded form of each pair. `group_players` refuses an answer to any other form."""
    with_answers = {file: record for file, record in records.items() if _has_answers(record)}
    rows: dict[tuple[str, str], tuple[QuestionPair, SourceLocation]] = {}
    for file, record in (with_answers or records).items():
        for row in record.header.questions:
            rows.setdefault(row.key, (row, SourceLocation(str(file), 1)))
    return list(rows.values())


def _build_played_block(
    name: str,
    table: QuestionTable,
    run: RecordedRun | None,
    selected_game: GameSource | None = None,
    dialect: Dialect | None = None,
) -> Block:
    """Return the block `name`, from the table's game if `run` played that, and else from `run` itself."""
    played_dialect = run.game.theory.dialect if run else None
    if selected_game is not None and (not run or names_local_game(selected_game)):
        theory, level = read_game(
            selected_game, dialect=dialect or select_played_dialect(selected_game, played_dialect)
        )[0]
    elif run and name not in table.games:
        theory, level = run.game.theory, run.game.level
    else:
        theory, level = table.read_game(
            name, dialect or select_played_dialect(table.games[name], played_dialect)
        )
        if run and not is_run_of(run, theory):
            theory, level = run.game.theory, run.game.level
            table.require_compatible(name, theory, run.source)
    return build_block(name, theory, level, table.rows)


def _verify_experiment_digest(
    file: Path, table: QuestionTable, first_runs: Mapping[str, RecordedRun], blocks: Sequence[Block]
) -> bool:
    """Check `table` against the digest in the study.json of the experiment that wrote the record `file`.

    Return False if the record is not in an experiment's directory. Raise InputError if the digest differs.
    """
    try:
        settings_file = file.resolve().parents[2] / "study.json"
        settings = json.loads(settings_file.read_text("utf-8-sig"))["settings"]
        if settings["study"] != "experiment":
            return False
        expected_digest, names = settings["questions"], [name for name, _ in settings["games"]]
    except OSError, ValueError, LookupError, TypeError:
        return False
    blocks_by_name = {block.name: block for block in blocks}
    experiment_blocks = [
        blocks_by_name.get(name) or _build_played_block(name, table, first_runs.get(name))
        for name in names
        if name in blocks_by_name or name in table.games or name in first_runs
    ]
    if compute_question_digest(experiment_blocks) != expected_digest:
        reason = f"the record does not store its questions, and by {settings_file} they are not those of"
        advice = "pass the experiment's question table with --questions"
        raise InputError(f"{reason} {table.file}: {advice}", str(file), 1)
    return True


def _assume_bundled_questions(records: Mapping[Path, Record], table: QuestionTable) -> None:
    """Warn that `records`, which identify no question table, are scored against Table 12.

    Raise InputError instead if there is any sign that they answer other questions.
    """
    first_file = str(next(iter(records)))
    reason, advice = "the record does not store its questions", "pass its question table with --questions"
    if table.file != str(BUNDLED_QUESTIONS):
        raise InputError(f"{reason}, unlike the other records: {advice}", first_file, 1)
    theories = {name: table.read_game(name)[0] for name in table.games}
    for run in (run for record in records.values() for run in record.runs if run.answers):
        if run.start.name not in theories or not is_run_of(run, theories[run.start.name]):
            raise run.source.make_error(
                f"{reason}, and this run is not of a game of the paper's Table 12: {advice}"
            )
    assumption = (
        f"{len(records)} record(s) do not store their questions, so the answers are taken to be to "
        "the paper's Table 12: pass --questions with the table that was asked, "
        f"or with {BUNDLED_QUESTIONS} to confirm this"
    )
    emit_warnings([InputWarning(assumption, first_file, 1)])
