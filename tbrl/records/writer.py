"""Append entries to a record during play."""

import io
from contextlib import ExitStack
from pathlib import Path
from types import TracebackType
from typing import Any, BinaryIO

import msgspec
from msgspec.structs import replace

from tbrl.engine import Game, Report, State
from tbrl.errors import InputError
from tbrl.language import Theory, format_statement, to_vgdl
from tbrl.language.files import PathLike, get_game_name
from tbrl.records.entries import FILE_NAME, THEORY_FILE, Header, RecordEntry, RunStart, StepEntry


class Recorder:
    """Flushes each entry, so a killed process loses at most the last one."""

    def __init__(self, directory: PathLike, header: Header) -> None:
        self._path = Path(directory, FILE_NAME)
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._file: BinaryIO = self._path.open("xb")
        except OSError as error:
            if self._path.exists():
                raise InputError(
                    "a record is already there: name another directory", str(self._path)
                ) from None
            raise self._make_write_error(error) from None
        with ExitStack() as on_failure:
            on_failure.push(self)
            self.write_entry(header)
            on_failure.pop_all()

    def write_entry(self, entry: RecordEntry) -> None:
        try:
            self._file.write(msgspec.json.encode(entry) + b"\n")
            self._file.flush()
        except OSError as error:
            raise self._make_write_error(error) from None

    def record_start(self, game: Game, seed: int, label: str = "", time: float | None = None) -> RunStart:
        level = game.level
        if any(placement.inventory for placement in level.placements):
            raise InputError("a record cannot store a level with initial inventories", level.name or None)
        sprites = [(kind, x, y) for kind, x, y, _ in level.placements]
        text, name = to_vgdl(game.theory), get_game_name(game.theory)
        start = RunStart(text, level.name, level.width, level.height, sprites, seed, name, label, time)
        self.write_entry(start)
        return start

    def record_step(self, theory: Theory, action: str, state: State, report: Report) -> StepEntry:
        self.write_entry(step := build_step_entry(theory, action, state, report))
        return step

    def save_theory(self, text: str) -> None:
        """Write the learned theory `text` beside the record."""
        try:
            with self._path.with_name(THEORY_FILE).open("x", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise self._make_write_error(error) from None

    def __enter__(self) -> Recorder:
        return self

    def __exit__(
        self, error_type: type[BaseException] | None, *_: BaseException | TracebackType | None
    ) -> None:
        try:
            self._file.close()
        except OSError as error:
            # Closing retries a failed write, which has been reported already.
            if error_type is None:
                raise self._make_write_error(error) from None

    def _make_write_error(self, error: OSError) -> InputError:
        return InputError(f"cannot write the record: {error.strerror}", str(self._path))


class BufferedRecorder(Recorder):
    """Buffers a record in memory, for a caller that writes it to disk."""

    def __init__(self, header: Header) -> None:
        self._file = self._buffer = io.BytesIO()
        self.write_entry(header)

    def drain_buffer(self) -> bytes:
        """Return the bytes written since the last call."""
        data = self._buffer.getvalue()
        self._file = self._buffer = io.BytesIO()
        return data


def build_step_entry(theory: Theory, action: str, state: State, report: Report, **fields: Any) -> StepEntry:
    """Return the entry of the step to `state`. `fields` are those that the engine does not determine."""
    rules = (firing.instance for firing in report.fired)
    return StepEntry(
        action,  # type: ignore[arg-type]
        state.score,
        contacts=list(dict.fromkeys((collision.kind, collision.other) for collision in report.contacts)),
        fired=[format_statement(rule, theory.dialect) for rule in dict.fromkeys(rules)],
        goals=[format_statement(termination, theory.dialect) for termination in report.goals],
        **fields,
    )


def restore_header(regenerated: bytes, stored: bytes) -> bytes:
    """Return `regenerated` with the header line of `stored`, if the two headers differ only in `questions`.

    A record is append-only, so it keeps the header that it started with, which may have no questions.
    """
    stored_line = stored.partition(b"\n")[0]
    regenerated_line, newline, body = regenerated.partition(b"\n")
    try:
        stored_header, regenerated_header = (
            replace(msgspec.json.decode(line, type=Header), questions=[])
            for line in (stored_line, regenerated_line)
        )
    except ValueError:
        return regenerated
    return stored_line + newline + body if stored_header == regenerated_header else regenerated
