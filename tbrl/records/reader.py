"""Read a record, which may be truncated."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from tbrl.display import Displayable
from tbrl.environment.observation_modes import OBSERVATION_MODES, ObservationModeName
from tbrl.environment.task_instance import Instance
from tbrl.errors import InputError, SourceLocation
from tbrl.language.files import PathLike, as_list
from tbrl.records.entries import (
    FILE_NAME,
    VERSION,
    AnswerEntry,
    BeliefsEntry,
    Header,
    RecordEntry,
    RunEnd,
    RunStart,
)
from tbrl.records.environment_entries import EnvironmentStart
from tbrl.records.environment_runs import RecordedEnvironmentRun
from tbrl.records.episodes import RecordedEpisode, RecordedInstance, RecordedRun
from tbrl.records.staging import STAGING_PREFIX
from tbrl.records.versions import read_version, require_version

MAX_LINE_BYTES = 50_000_000
_DECODER = msgspec.json.Decoder(RecordEntry)


@dataclass(frozen=True)
class Record(Displayable):
    header: Header
    runs: list[RecordedRun]
    instances: list[RecordedInstance] = field(default_factory=list)
    environment_runs: list[RecordedEnvironmentRun] = field(default_factory=list)

    @property
    def episodes(self) -> list[RecordedEpisode[Any]]:
        """`runs`, `instances` and `environment_runs`, in that order."""
        return [*self.runs, *self.instances, *self.environment_runs]

    @property
    def extra_columns(self) -> list[str]:
        """The keys of the steps' `extra`, in order of first use."""
        return list(dict.fromkeys(name for run in self.runs for step in run.steps for name in step.extra))


def read_record(directory: PathLike) -> Record:
    """Read the record in `directory`, which is an `--out` directory or the record file itself."""
    path = Path(directory, FILE_NAME) if Path(directory).is_dir() else Path(directory)
    entries = _iterate_entries(path)
    header, source = next(entries, (None, SourceLocation(str(path), 1)))
    if not isinstance(header, Header):
        raise source.make_error("this is not a record of play, which starts with a header")
    record = Record(header, [])
    observe: ObservationModeName = next(
        (name for name in OBSERVATION_MODES if name == header.settings.get("observe")), "rules"
    )
    run: RecordedEpisode[Any] | None = None
    for entry, source in entries:
        if isinstance(entry, RunStart):
            record.runs.append(run := RecordedRun(entry, source, observe=observe))
        elif isinstance(entry, Instance):
            record.instances.append(run := RecordedInstance(entry, source))
        elif isinstance(entry, EnvironmentStart):
            previous_run = next(reversed(record.environment_runs), None)
            record.environment_runs.append(run := RecordedEnvironmentRun(entry, source, previous_run))
        elif isinstance(entry, Header):
            raise source.make_error("a record has only one header")
        elif not run or (run.outcome and not isinstance(entry, BeliefsEntry | AnswerEntry)):
            raise source.make_error("this line belongs in a run, and none is under way")
        elif isinstance(entry, RunEnd):
            run.outcome = entry.outcome
        else:
            run.append_entry(entry, source)
    return record


def _iterate_entries(path: Path) -> Iterator[tuple[RecordEntry, SourceLocation]]:
    """Yield each entry with its location. An incomplete last line, as a killed process leaves, is skipped."""
    try:
        with path.open("rb") as file:
            for line_number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), 1):
                source = SourceLocation(str(path), line_number)
                if len(line) == MAX_LINE_BYTES:
                    raise source.make_error(f"the line is longer than the limit of {MAX_LINE_BYTES:,} bytes")
                try:
                    if text := line.decode("utf-8-sig").strip():
                        yield _decode_entry(text, source), source
                except (ValueError, RecursionError) as error:
                    if line.endswith(b"\n") or isinstance(error, msgspec.ValidationError):
                        raise source.make_error(f"not a line of a record: {error}") from None
    except OSError as error:
        raise InputError(f"cannot read the record: {error.strerror}", str(path)) from None


def _decode_entry(text: str, source: SourceLocation) -> RecordEntry:
    if source.line == 1:
        require_version("record", read_version(text), VERSION, source.file)
    entry: RecordEntry = _DECODER.decode(text)
    return entry


def find_record_files(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    """Return each distinct record file that is one of `paths` or is below one of them."""
    files_by_real_path: dict[Path, Path] = {}
    for path in map(Path, as_list(paths)):
        files = _find_records(path) if path.is_dir() else [path]
        if not files:
            raise InputError(f"there is no {FILE_NAME} in this directory or below it", str(path))
        for file in files:
            files_by_real_path.setdefault(file.resolve(), file)
    return list(files_by_real_path.values())


def _find_records(directory: Path) -> list[Path]:
    """Return the records below `directory`, except the uncommitted ones of a killed or running import."""
    return sorted(
        file
        for file in directory.rglob(FILE_NAME)
        if not any(part.startswith(STAGING_PREFIX) for part in file.relative_to(directory).parts)
    )
