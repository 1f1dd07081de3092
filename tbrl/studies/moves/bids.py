"""Steps as the events files of the Brain Imaging Data Structure (BIDS)."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from tbrl.errors import InputError, format_suggestion
from tbrl.records.episodes import MIN_UNIX_TIME
from tbrl.studies.moves.sessions import GameRun, Session
from tbrl.studies.output_directory import write_atomically
from tbrl.studies.tables import Rows, write_csv

_MISSING = "n/a"
_DATASET = frozendict(
    Name="tbrl analyze", BIDSVersion="1.10.0", DatasetType="derivative", GeneratedBy=[{"Name": "tbrl"}]
)
_RENAMED_COLUMNS = frozendict(action="trial_type", response_time="decision_time")
"""In BIDS, `response_time` follows the onset. A record's precedes it."""
_SCAN_TASK = "games"


def plan_event_files(sessions: Sequence[Session], scan_column: str | None) -> list[Path]:
    """Return the relative path of each step's file: one for each run, or each value of `scan_column`.

    Raise InputError if a step has no time or no scan.
    """
    subjects = _create_labels([session.player for session in sessions], "players")
    tasks = {} if scan_column else _create_labels([session.game for session in sessions], "games")
    paths = []
    for session in sessions:
        subject = f"sub-{subjects[session.player]}"
        prefix = f"{subject}_task-{tasks.get(session.game, _SCAN_TASK)}"
        for number, run in enumerate(session.runs, 1):
            if None in (onsets := run.compute_onsets()):
                raise run.source.make_error(
                    f"BIDS events need a time or a response time, and step {onsets.index(None) + 1} of this "
                    "run has neither"
                )
            numbers = _read_scan_numbers(run, scan_column) if scan_column else [number] * len(onsets)
            paths += [Path(subject, "func", f"{prefix}_run-{each:02}_events.tsv") for each in numbers]
    return paths


def write_event_files(
    directory: Path, paths: Sequence[Path], rows: Rows, descriptions: Mapping[str, Mapping[str, str]]
) -> None:
    """Write each of `rows` to its file in `paths`, in order of onset. A key press has a duration of 0."""
    sources: dict[str, str | None] = {"onset": "onset", "duration": None}
    for name in dict.fromkeys(("action", *rows[0])):
        if name not in ("player", "onset", "time"):
            column = _RENAMED_COLUMNS.get(name, name)
            sources[f"extra_{column}" if column in sources else column] = name
    sidecar = {
        column: descriptions[name] for column, name in sources.items() if name and name in descriptions
    }
    events_by_path: dict[Path, Rows] = {}
    for path, row in sorted(zip(paths, rows, strict=True), key=lambda item: float(item[1]["onset"])):
        event = {column: _format_value(row[name]) if name else 0 for column, name in sources.items()}
        events_by_path.setdefault(directory / path, []).append(event)
    write_atomically(directory / "dataset_description.json", json.dumps(dict(_DATASET), indent=1))
    for path, events in events_by_path.items():
        write_csv(path, list(sources), events, delimiter="\t")
        write_atomically(path.with_suffix(".json"), json.dumps(sidecar, indent=1))


def _read_scan_numbers(run: GameRun, column: str) -> list[int]:
    """A running sum of response times restarts with each run, so a scan needs the steps' own times."""
    numbers = []
    for index, step in enumerate(run.steps, 1):
        if (text := step.extra.get(column := column.lower())) is None:
            suggestion = format_suggestion(column, step.extra)
            raise run.source.make_error(f"step {index} of this run has no value in '{column}'{suggestion}")
        if not re.fullmatch(r"[0-9]{1,9}(\.0*)?", text):
            raise run.source.make_error(f"'{column}' must be a whole number, and step {index} has '{text}'")
        if step.time is None or step.time > MIN_UNIX_TIME:
            raise run.source.make_error(f"step {index} of this run has no time from the start of its scan")
        numbers.append(int(float(text)))
    return numbers


def _format_value(value: object) -> object:
    """Return `value` with no tab or line break, which readers of BIDS tables take as separators."""
    return _MISSING if value is None else re.sub(r"\s", " ", value) if isinstance(value, str) else value


def _create_labels(names: Sequence[str], category: str) -> dict[str, str]:
    """Return the letters and digits of each name, which are all that BIDS allows, without a prefix `sub-`."""
    labels: dict[str, str] = {}
    names_by_label: dict[str, str] = {}
    for name in names:
        if not (label := re.sub(r"^sub-|[^A-Za-z0-9]", "", name)):
            raise InputError(f"'{name}' has no ASCII letter or digit, so it cannot be a BIDS label")
        if (other := names_by_label.setdefault(label.lower(), name)) != name:
            raise InputError(
                f"the {category} '{other}' and '{name}' would have the same BIDS label '{label}'"
            )
        labels[name] = label
    return labels
