"""Map each way in which a command can end to an exit status and a message on stderr."""

import ctypes
import os
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from enum import IntEnum
from typing import TextIO

from tbrl.errors import (
    InputError,
    MissingExtraError,
    find_environment_failure,
    iterate_error_chain,
    sanitize_text,
)


class ExitStatus(IntEnum):
    SUCCESS = 0
    NOT_WON = 1
    BAD_INPUT = 2
    ENVIRONMENT_FAILURE = 3
    INTERNAL_ERROR = 4
    INTERRUPTED = 130
    BROKEN_PIPE = 141
    """The reader of a pipe has exited, as `head` does. Like a process ended by SIGPIPE, tbrl is silent."""


def run_with_exit_status(run_command: Callable[[], int]) -> int:
    """Return the status of `run_command`, or else report its exception. Only argparse's exits propagate."""
    if sys.stdout is None:
        _print_error("tbrl: cannot write to stdout: it is closed")
        return ExitStatus.ENVIRONMENT_FAILURE
    try:
        try:
            status = run_command()
        except SystemExit:
            sys.stdout.flush()
            raise
        sys.stdout.flush()
    except BaseException as error:
        if isinstance(error, SystemExit) and error.code in (ExitStatus.SUCCESS, ExitStatus.BAD_INPUT):
            raise
        return _report_error(error)
    return status


def override_exit_status(status: int) -> None:
    """Make the process end with `status`, whatever is passed to C's exit(). The last call takes precedence.

    A native library can call exit(1) itself, as OpenBLAS does when it cannot allocate memory. The handler
    is C's _exit, which needs no interpreter. Python has finalised before it runs.
    """
    with suppress(AttributeError, OSError, TypeError):  # The C library lacks the functions.
        libc = ctypes.CDLL(None)
        libc["__cxa_atexit"](libc["_exit"], ctypes.c_void_p(status), None)


def _report_error(error: BaseException) -> ExitStatus:
    if isinstance(error, MemoryError):
        traceback.clear_frames(error.__traceback__)  # Frees what the frames hold, so that printing can work.
    stdout_error = _flush_or_discard(sys.stdout)
    if isinstance(error, KeyboardInterrupt):
        return ExitStatus.INTERRUPTED
    if failure := find_environment_failure(error):
        is_stdout_failure = isinstance(error, OSError) and stdout_error and stdout_error.errno == error.errno
        _print_error(
            f"tbrl: {'cannot write to stdout: ' if is_stdout_failure else ''}{sanitize_text(str(failure))}"
        )
        return ExitStatus.ENVIRONMENT_FAILURE
    if isinstance(error, InputError | MissingExtraError):
        _print_error(str(error))
        return ExitStatus.BAD_INPUT
    # rich turns a BrokenPipeError into SystemExit(1).
    if any(isinstance(cause, BrokenPipeError) for cause in iterate_error_chain(error)):
        _flush_or_discard(sys.stderr)
        return ExitStatus.BROKEN_PIPE
    if isinstance(error, OSError):
        _print_error(f"tbrl: {sanitize_text(str(error))}")
        return ExitStatus.ENVIRONMENT_FAILURE
    _print_error("".join(traceback.format_exception(error)) + "tbrl: internal error: please report it")
    return ExitStatus.INTERNAL_ERROR


def _print_error(message: str) -> None:
    """Print `message` on stderr, and ignore a write error, which must not change the exit status."""
    with suppress(OSError):
        print(message, file=sys.stderr)
    _flush_or_discard(sys.stderr)


def _flush_or_discard(stream: TextIO) -> OSError | None:
    """Return the error if `stream` cannot be flushed, and redirect it to the null device.

    Python flushes it again on exit, and would replace the exit status with 120 if that failed.
    """
    try:
        stream.flush()
    except OSError as error:
        with suppress(OSError), open(os.devnull, "wb") as null_device:
            os.dup2(null_device.fileno(), stream.fileno())
        return error
    return None
