"""Authenticate participants, and apply their events to their sessions."""

import asyncio
import hashlib
import secrets
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from weakref import WeakValueDictionary

from tbrl.interfaces.web import journal, visit_log
from tbrl.interfaces.web.export import PARTICIPANTS
from tbrl.interfaces.web.recruiting import Visit
from tbrl.interfaces.web.screens import Event, Screen, View
from tbrl.interfaces.web.session import (
    ExperimentProtocol,
    ParticipantContext,
    ParticipantSession,
    PendingAppend,
    write_appends,
)
from tbrl.records.importer import make_directory_name

KEY_FILE = "key"
MAX_ID_LENGTH = 100
_WRITER_THREAD_COUNT = 32
"""The threads only wait for `fsync`, and the disk can serve many syncs with one write."""


class RequestError(Exception):
    """A rejected request, with its HTTP status and a reason that is shown to the participant."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status


@dataclass
class SessionRegistry:
    """An id belongs to the first browser that uses it, which authenticates with a key that it generates.

    An MTurk assignment id is a second credential, since a browser may not store the key of a framed page.
    """

    output_directory: Path
    protocol: ExperimentProtocol
    seed: int
    simulated: bool
    id_parameters: Sequence[str] = ()
    """The URL parameters that may hold an id. If empty, there is one player, in `output_directory`."""
    max_participants: int = 1
    requires_key: bool = True
    needs_keyboard: bool = False
    _sessions: dict[Path, ParticipantSession] = field(default_factory=dict)
    _locks: WeakValueDictionary[Path, asyncio.Lock] = field(default_factory=WeakValueDictionary)

    def __post_init__(self) -> None:
        self._writer_pool = ThreadPoolExecutor(_WRITER_THREAD_COUNT)
        self._participant_directories = {
            path.parent for path in self.output_directory.glob(f"{PARTICIPANTS}/*/{journal.FILE_NAME}")
        }

    def get_first_screen(self) -> Screen:
        """Return the first screen of a new participant, without storing anything."""
        return next(self.protocol(ParticipantContext(self._create_header(""))))

    async def take_turns(self, visit: Visit, key: str, turn: int, events: Sequence[Event]) -> View:
        """Apply `events`, which are for consecutive turns from `turn`. Resending an event has no effect."""
        participant_id = visit.participant_id
        if len(participant_id) > MAX_ID_LENGTH or not participant_id.isprintable():
            raise RequestError(400, f"An id may have up to {MAX_ID_LENGTH} printable characters.")
        directory = (
            self.output_directory / PARTICIPANTS / make_directory_name(participant_id)
            if self.id_parameters
            else self.output_directory
        )
        async with self._locks.setdefault(directory, asyncio.Lock()):
            await self._verify_credentials(directory, key, visit.assignment_id)
            # A session is uncached until its changes are saved, so after a failure it is reloaded.
            session = self._sessions.pop(directory, None)
            is_new_visit = not events
            if not session or not session.matches_disk():
                session, is_new_visit = await self._open_session(directory, participant_id), True
            if self.id_parameters and is_new_visit:
                line = visit_log.encode_visit(directory, visit.parameters)
                await self._write_appends([PendingAppend(directory / visit_log.FILE_NAME, line)])
            if events and turn == session.turn and not session.screen.accepts(events[0]):
                self._sessions[directory] = session
                raise RequestError(400, "That cannot be done now.")
            if new_events := session.select_new_events(turn, events):
                session.apply_events(*new_events)
                await self._write_appends(session.pending_appends)
            self._sessions[directory] = session
            return View(session.turn, session.screen, session.segment_start)

    async def _verify_credentials(self, directory: Path, key: str, assignment_id: str) -> None:
        if not self.requires_key:
            return
        path = directory / KEY_FILE
        stored = path.read_bytes().split() if path.exists() else []
        credentials = [key, f"assignment {assignment_id}"] if assignment_id else [key]
        digests = [hashlib.sha256(text.encode()).hexdigest().encode() for text in credentials]
        if not stored:
            self._reserve_slot(directory)
            await self._write_appends([PendingAppend(path, b"\n".join(digests))])
        elif set(stored).isdisjoint(digests):
            reason = "This id is in use in another browser. Go back to that one, or ask the researcher."
            raise RequestError(403, reason)
        elif assignment_id and digests[1] not in stored:
            await self._write_appends([PendingAppend(path, b"\n" + digests[1])])

    def _reserve_slot(self, directory: Path) -> None:
        """Count `directory` towards `max_participants`. Deleted directories no longer count."""
        if len(self._participant_directories - {directory}) >= self.max_participants:
            self._participant_directories = {
                other for other in self._participant_directories if other in self._locks or other.is_dir()
            }
        if (
            directory not in self._participant_directories
            and len(self._participant_directories) >= self.max_participants
        ):
            raise RequestError(403, "The study is full.")
        self._participant_directories.add(directory)

    def _create_header(self, participant_id: str) -> journal.JournalHeader:
        seed = Random(f"{self.seed} {participant_id}").randrange(2**31) if participant_id else self.seed
        code = secrets.token_hex(5).upper()
        return journal.JournalHeader(
            journal.VERSION, participant_id, self.simulated, seed, f"T{code}", journal.get_current_time()
        )

    async def _open_session(self, directory: Path, participant_id: str) -> ParticipantSession:
        stored = journal.read_journal(directory) or self._create_header(participant_id)
        session = ParticipantSession(directory, self.protocol, stored)
        await self._write_appends(session.pending_appends)
        return session

    async def _write_appends(self, appends: Sequence[PendingAppend]) -> None:
        await asyncio.get_running_loop().run_in_executor(self._writer_pool, write_appends, appends)
