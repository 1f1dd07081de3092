"""Export an experiment's journals as CSV tables, with one row per observation."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from tbrl.errors import InputError
from tbrl.interfaces.web.journal import Journal, Row, read_journal
from tbrl.interfaces.web.screens import NEXT
from tbrl.interfaces.web.visit_log import read_visits
from tbrl.language.files import PathLike
from tbrl.records.entries import FILE_NAME as RECORD_FILE
from tbrl.studies.tables import write_csv

PARTICIPANTS = "participants"
_TABLE_NAMES = (PARTICIPANTS, "runs", "answers", "looks", "ratings", "descriptions")
_ANSWER_COLUMNS = ("bias", "pair", "first", "upheld", "violated")


class ExportResult(NamedTuple):
    paths: list[Path]
    errors: list[InputError]
    """One for each participant who is omitted from the tables."""


def export_tables(out: PathLike) -> ExportResult:
    """Write the tables in the experiment directory `out`. This is safe while the server runs."""
    if not Path(out, PARTICIPANTS).is_dir():
        raise InputError("no participant has joined an experiment in this directory", str(out))
    rows: list[Row] = []
    result = ExportResult([], [])
    for directory in sorted(Path(out, PARTICIPANTS).iterdir()):
        try:
            rows += _read_participant(directory)
        except InputError as error:
            reason = f"{error.reason}; the tables leave out {PARTICIPANTS}/{directory.name}"
            result.errors.append(InputError(reason, error.file, error.line))
    for name in _TABLE_NAMES:
        path, table_rows = Path(out, f"{name}.csv"), [cells for table, cells in rows if table == name]
        if table_rows:
            write_csv(path, list(dict.fromkeys(column for row in table_rows for column in row)), table_rows)
            result.paths.append(path)
        elif not result.errors:  # Its rows belonged to participants who have been deleted.
            path.unlink(missing_ok=True)
    return result


def _read_participant(directory: Path) -> list[Row]:
    try:
        if journal := read_journal(directory):
            return list(_build_rows(directory, journal))
        if (directory / RECORD_FILE).exists():
            raise InputError("the record has no journal", str(directory))
    except KeyError as error:
        raise InputError(f"a row of the journal has no {error} cell", str(directory)) from None
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}", str(error.filename)) from None
    return []


def _build_rows(directory: Path, journal: Journal) -> Iterator[Row]:
    header, rows = journal.header, list(_iterate_journal_rows(journal))
    identity = {"participant": header.participant, "simulated": header.simulated}
    win_count = sum(table == "runs" and cells["outcome"] == "win" for table, cells in rows)
    completion, last_time = (
        journal.get_completion(),
        journal.entries[-1].time if journal.entries else header.time,
    )
    summary = {
        "folder": f"{PARTICIPANTS}/{directory.name}",
        "started": header.time.isoformat(timespec="seconds"),
        "minutes": round((last_time - header.time).total_seconds() / 60, 2),
        "wins": win_count,
        "finished": completion is not None,
        "code": completion["code"] if completion else None,
    }
    parameters = {f"url_{name}": value for visit in read_visits(directory) for name, value in visit.items()}
    yield PARTICIPANTS, identity | summary | dict(sorted(parameters.items()))
    for table, cells in rows:
        yield table, identity | cells | ({"rater_wins": win_count} if table == "ratings" else {})


def _iterate_journal_rows(journal: Journal) -> Iterator[Row]:
    """Yield the rows of `journal`. Answers get a fixed column order, and the game and run of their trigger.

    A game starts with its `looks` rows. A run starts with its first event and ends with its `runs` row.
    """
    game, run, is_running = "", 0, False
    for entry in journal.entries:
        if entry.event.action != NEXT and not is_running:
            run, is_running = run + 1, True
        for table, cells in entry.rows:
            if table == "looks":
                game, run, is_running = cells["game"], 0, False
            elif table == "runs":
                is_running = False
            elif table == "answers":
                cells = {name: cells.get(name) for name in _ANSWER_COLUMNS} | {"game": game, "run": run}
            yield table, cells
