"""The log of a participant's URL parameters. A line is added whenever they differ from the last."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec

from tbrl.interfaces.web import journal

FILE_NAME = "visits.jsonl"


class _VisitEntry(msgspec.Struct):
    time: datetime
    parameters: dict[str, str]


def read_visits(directory: Path) -> list[dict[str, str]]:
    """Return the parameters of each visit, oldest first. A partially written line is skipped."""
    visits = []
    with suppress(FileNotFoundError):
        for line in (directory / FILE_NAME).read_bytes().splitlines():
            with suppress(ValueError):
                visits.append(msgspec.json.decode(line, type=_VisitEntry).parameters)
    return visits


def encode_visit(directory: Path, parameters: dict[str, str]) -> bytes:
    """Return the bytes to append to the log, which are empty if `parameters` equal the last visit's."""
    if read_visits(directory)[-1:] == [parameters]:
        return b""
    path = directory / FILE_NAME
    has_partial_line = path.exists() and path.read_bytes()[-1:] not in (b"", b"\n")
    return (
        b"\n" * has_partial_line
        + msgspec.json.encode(_VisitEntry(journal.get_current_time(), parameters))
        + b"\n"
    )
