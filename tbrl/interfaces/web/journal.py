"""A participant's journal: a header, then every event. All their other files can be rebuilt from it.

The field names of `JournalHeader`, `JournalEntry` and `Event` are the keys of the stored format.
"""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from tbrl.errors import InputError, SourceLocation
from tbrl.interfaces.web.screens import Event
from tbrl.language.tables import MAX_TABLE_BYTES
from tbrl.records.versions import read_version, require_version

FILE_NAME = "journal.jsonl"
VERSION = 1

type Row = tuple[str, dict[str, Any]]
"""The name of a table to export, and the cells to add to it."""


class JournalHeader(Struct):
    version: int
    participant: str
    simulated: bool
    seed: int
    code: str
    """The participant's individual completion code."""
    time: datetime


class JournalEntry(Struct, omit_defaults=True):
    time: datetime
    event: Event
    rows: list[Row] = []


class Journal(Struct):
    header: JournalHeader
    entries: list[JournalEntry]
    size: int
    """The byte count of its complete lines. Further bytes are a partial, unacknowledged write."""

    def get_completion(self) -> dict[str, Any] | None:
        """Return the completion code and link that were issued, or None before completion."""
        rows = (row for entry in self.entries for row in entry.rows)
        return next((cells for table, cells in rows if table == "endings"), None)


def get_current_time() -> datetime:
    return datetime.now(UTC)


def encode_entry(entry: JournalHeader | JournalEntry) -> bytes:
    return msgspec.json.encode(entry) + b"\n"


def read_journal(directory: Path) -> Journal | None:
    """Return the journal in `directory`, or None if it is missing or has no complete line."""
    path, line_number = directory / FILE_NAME, 1
    try:
        if path.stat().st_size > MAX_TABLE_BYTES:
            raise InputError(f"the file is larger than the limit of {MAX_TABLE_BYTES:,} bytes", str(path))
        content = path.read_bytes().rpartition(b"\n")[0]
        if not content:
            return None
        header_line, *lines = content.split(b"\n")
        require_version("journal", read_version(header_line), VERSION, path)
        journal = Journal(msgspec.json.decode(header_line, type=JournalHeader), [], len(content) + 1)
        for line in lines:
            line_number += 1
            journal.entries.append(msgspec.json.decode(line, type=JournalEntry))
    except FileNotFoundError, NotADirectoryError:
        return None
    except OSError as error:
        raise InputError(f"cannot read the journal: {error.strerror}", str(path)) from None
    except ValueError as error:
        raise SourceLocation(str(path), line_number).make_error(f"invalid journal entry: {error}") from None
    return journal
