"""One participant's progress through a protocol, persisted so that it survives a server restart."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from tbrl.environment.observation_modes import ObservationModeName
from tbrl.errors import InputError
from tbrl.interfaces.web import journal
from tbrl.interfaces.web.journal import Journal, JournalEntry, JournalHeader, Row
from tbrl.interfaces.web.screens import Event, Screen, Script
from tbrl.records import Header, QuestionPair
from tbrl.records.entries import FILE_NAME, VERSION, build_observe_setting
from tbrl.records.writer import BufferedRecorder, restore_header


class PendingAppend(NamedTuple):
    """Bytes to append to a file."""

    path: Path
    lines: bytes
    needs_sync: bool = True
    """Whether to call `fsync` after the write."""


class ParticipantContext:
    """A protocol's access to its participant's seed, records and table rows."""

    def __init__(self, header: JournalHeader, completion: dict[str, Any] | None = None) -> None:
        self.header = header
        self.completion = completion
        """The journal's `endings` row, if the participant had already finished."""
        self.recorders: dict[str, BufferedRecorder] = {}
        self.rows: list[Row] = []
        self.questions: list[QuestionPair] = []
        """The question table for the header of the main record. Set it before calling `get_record`."""
        self.observe: ObservationModeName = "rules"
        """What the participant is shown. Set it before calling `get_record`."""
        self.last_event_time: float | None = None

    def create_rng(self, purpose: str) -> Random:
        return Random(f"{purpose} {self.header.seed}")

    def get_record(self, name: str = FILE_NAME) -> BufferedRecorder:
        """Return the recorder of the file `name`.

        The first call creates it, so a participant who leaves during the tutorial has no record to analyse.
        """
        if name not in self.recorders:
            header, questions = self.header, self.questions if name == FILE_NAME else []
            self.recorders[name] = BufferedRecorder(
                Header(
                    VERSION,
                    header.seed,
                    build_observe_setting(self.observe),
                    player=header.participant,
                    human=not header.simulated,
                    questions=questions,
                )
            )
        return self.recorders[name]

    def add_row(self, table: str, **cells: object) -> None:
        self.rows.append((table, cells))


type ExperimentProtocol = Callable[[ParticipantContext], Script[None]]
"""Its script never ends: the last screen accepts no event."""


class ParticipantSession:
    """Changes are made in memory, and are committed by `write_appends(session.pending_appends)`.

    The journal is written first, so a record is never ahead of it. A record can be rebuilt from the journal,
    so it is synced only at a dialog, which halves the latency of a move.
    """

    def __init__(
        self, directory: Path, protocol: ExperimentProtocol, stored: Journal | JournalHeader
    ) -> None:
        history = Journal(stored, [], 0) if isinstance(stored, JournalHeader) else stored
        self.directory = directory
        self.turn = self.segment_start = 0
        self._context = ParticipantContext(history.header, history.get_completion())
        self._script, self._journal_path = protocol(self._context), directory / journal.FILE_NAME
        self.screen: Screen = next(self._script)
        for line_number, entry in enumerate(history.entries, 2):
            if not self.screen.accepts(entry.event):
                reason = "this event is not valid at that point of the experiment"
                raise InputError(reason, str(self._journal_path), line_number)
            self._send_event(entry.event)
        self.pending_appends = [
            PendingAppend(self._journal_path, b"" if history.size else journal.encode_entry(history.header)),
            *(
                PendingAppend(file, _get_unwritten_suffix(file, lines))
                for file, lines in self._drain_recorders().items()
            ),
        ]
        if self._journal_path.exists():
            os.truncate(self._journal_path, history.size)
        self._expected_sizes: dict[Path, int] = {}
        self._update_expected_sizes()

    def matches_disk(self) -> bool:
        """Return False if another process has deleted or resized one of the session's files."""
        return all(_get_size(path) == size for path, size in self._expected_sizes.items())

    def select_new_events(self, turn: int, events: Sequence[Event]) -> Sequence[Event]:
        """Return the `events`, for consecutive turns from `turn`, that are neither applied nor void."""
        return events[self.turn - turn :] if self.segment_start <= turn <= self.turn else ()

    def apply_events(self, *events: Event) -> None:
        """Apply `events` until one is not accepted, or a dialog opens or closes."""
        lines, segment_start = [], self.segment_start
        for event in events:
            if self.segment_start != segment_start or not self.screen.accepts(event):
                break
            lines.append(
                journal.encode_entry(JournalEntry(journal.get_current_time(), event, self._send_event(event)))
            )
        self.pending_appends = [PendingAppend(self._journal_path, b"".join(lines))]
        for file, new_lines in self._drain_recorders().items():
            # A record that this session has just created may exist already, if its journal was deleted.
            unwritten = new_lines if file in self._expected_sizes else _get_unwritten_suffix(file, new_lines)
            self.pending_appends.append(PendingAppend(file, unwritten, bool(self.screen.dialog)))
        self._update_expected_sizes()

    def _send_event(self, event: Event) -> list[Row]:
        self._context.rows, had_dialog = [], self.screen.dialog is not None
        self._context.last_event_time = event.time
        self.screen, self.turn = self._script.send(event), self.turn + 1
        if had_dialog or self.screen.dialog:
            self.segment_start = self.turn
        return self._context.rows

    def _update_expected_sizes(self) -> None:
        for path, lines, _ in self.pending_appends:
            size = self._expected_sizes[path] if path in self._expected_sizes else _get_size(path)
            self._expected_sizes[path] = size + len(lines)

    def _drain_recorders(self) -> dict[Path, bytes]:
        return {
            self.directory / name: recorder.drain_buffer()
            for name, recorder in self._context.recorders.items()
        }


def write_appends(appends: Iterable[PendingAppend]) -> None:
    for path, lines, needs_sync in (append for append in appends if append.lines):
        if is_new := not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(lines)
            file.flush()
            if needs_sync:
                os.fsync(file.fileno())
        for directory in path.parents[:2] if is_new and needs_sync else ():
            _sync_directory(directory)


def _get_size(path: Path) -> int:
    return path.stat().st_size if path.is_file() else 0


def _sync_directory(directory: Path) -> None:
    with suppress(OSError):  # Some systems cannot sync a directory.
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _get_unwritten_suffix(record_path: Path, lines: bytes) -> bytes:
    """Return the end of `lines` that a crash left unwritten. Raise if the record is not a prefix of them."""
    written = record_path.read_bytes() if record_path.exists() else b""
    lines = restore_header(lines, written)
    if not lines.startswith(written):
        raise InputError(
            "the record does not match its journal: move it away to have it rebuilt from the journal",
            str(record_path),
        )
    return lines[len(written) :]
