"""Errors and warnings with a location in the user's input, and failures of the environment."""

import errno
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches

__all__ = [
    "ENVIRONMENT_ERRNOS",
    "Diagnostic",
    "EnvironmentFailure",
    "IgnoredInputWarning",
    "InputError",
    "InputWarning",
    "MissingExtraError",
    "SourceLocation",
    "find_environment_failure",
    "format_suggestion",
    "iterate_error_chain",
    "require_extra",
    "sanitize_text",
]

_MAX_EXCERPT_WIDTH = 120
_MAX_LISTED_NAMES = 12
ENVIRONMENT_ERRNOS = frozenset(
    (
        errno.ENOSPC,
        errno.EDQUOT,
        errno.EFBIG,
        errno.EIO,
        errno.ESTALE,
        errno.ENOMEM,
        errno.EMFILE,
        errno.ENFILE,
    )
)
_ALLOCATION_FAILURE = re.compile(r"can't start new thread|failed to map segment|cannot allocate memory", re.I)
"""Python reports these as a RuntimeError or, for a shared library, as an ImportError or an OSError."""


class Diagnostic(Exception):
    """A reason and its location in the input. Lines and columns are 1-based, and None if unknown."""

    label = ""

    def __init__(
        self,
        reason: str,
        file: str | None = None,
        line: int | None = None,
        column: int | None = None,
        text: str = "",
    ) -> None:
        super().__init__(reason, file, line, column, text)
        self.reason, self.file, self.line, self.column, self.text = reason, file, line, column, text

    @property
    def headline(self) -> str:
        """`file:line:column: reason`, without the parts of the location that are unknown."""
        location = ":".join(str(part) for part in (self.file, self.line, self.column) if part is not None)
        return sanitize_text(f"{location}: " if location else "") + self.label + self.reason

    def __str__(self) -> str:
        if not self.text or self.column is None:
            return self.headline
        indent = len(self.text) - len(self.text.lstrip())
        start = max(min(indent, self.column - 1), self.column - _MAX_EXCERPT_WIDTH // 2)
        excerpt = sanitize_text(self.text[start : start + _MAX_EXCERPT_WIDTH]).rstrip()
        return f"{self.headline}\n    {excerpt}\n    {' ' * (self.column - 1 - start)}^"


class InputError(Diagnostic):
    """The base of every error that bad input causes."""


class InputWarning(Diagnostic, UserWarning):
    """A probable mistake in a game or a level that does not prevent play."""

    label = "warning: "


class IgnoredInputWarning(InputWarning):
    """Part of the input is ignored, and the game might play differently if it were not."""


class MissingExtraError(ModuleNotFoundError):
    """An optional dependency is not installed."""


class EnvironmentFailure(OSError):
    """The input is valid, but the machine or the cluster failed: a full disk, a lost worker, no memory."""


def iterate_error_chain(error: BaseException) -> Iterator[BaseException]:
    """Yield `error` and then each exception that was being handled when the previous one was raised."""
    current: BaseException | None = error
    while current is not None:
        yield current
        current = current.__context__


def find_environment_failure(error: BaseException) -> EnvironmentFailure | None:
    """Return the failure of the environment that caused `error`, or None if it has another cause.

    The whole chain is searched, because a handler or a clean-up may have raised another exception in turn.
    """
    headline = None
    for cause in iterate_error_chain(error):
        if isinstance(cause, EnvironmentFailure):
            return cause
        if isinstance(cause, Diagnostic):
            headline = cause.headline
        elif isinstance(cause, MemoryError):
            detail = str(cause).partition("\n")[0]
            return EnvironmentFailure(f"out of memory: {detail}" if detail else "out of memory")
        elif isinstance(cause, OSError) and cause.errno in ENVIRONMENT_ERRNOS:
            if cause.__context__ and (original := find_environment_failure(cause.__context__)):
                return original
            location = f"{cause.filename}: " if cause.filename else ""
            return EnvironmentFailure(headline or f"{location}{cause.strerror}")
        elif type(cause) in (RuntimeError, ImportError, OSError) and (
            match := _ALLOCATION_FAILURE.search(str(cause))
        ):
            return EnvironmentFailure(f"out of memory or threads: {match[0]}")
    return None


@contextmanager
def require_extra(extra: str) -> Iterator[None]:
    """Convert a ModuleNotFoundError in the block to a MissingExtraError that says how to install `extra`."""
    try:
        yield
    except MissingExtraError:
        raise
    except ModuleNotFoundError as error:
        advice = f"this needs {error.name}, an extra: in tbrl's checkout, run pip install -e '.[{extra}]'"
        raise MissingExtraError(advice, name=error.name) from None


@dataclass(frozen=True)
class SourceLocation:
    """A line of input. The default value denotes an object that was constructed in code."""

    file: str | None = None
    line: int | None = None
    text: str = ""

    def make_error(self, reason: str, at: str | int | None = None) -> InputError:
        """Return an error located at `at`: a word of the line, a column, or by default the line's start."""
        return InputError(reason, self.file, self.line, self._find_column(at), self.text)

    def make_warning(self, reason: str, at: str | int | None = None) -> InputWarning:
        return InputWarning(reason, self.file, self.line, self._find_column(at), self.text)

    def make_ignored_warning(self, reason: str, at: str | int | None = None) -> IgnoredInputWarning:
        return IgnoredInputWarning(reason, self.file, self.line, self._find_column(at), self.text)

    def _find_column(self, at: str | int | None) -> int | None:
        if isinstance(at, int):
            return at
        if not self.text:
            return None
        match = at and re.search(rf"(?<![^\s>=,]){re.escape(at)}(?![^\s>=,#])", self.text)
        return 1 + (match.start() if match else len(self.text) - len(self.text.lstrip()))


def format_suggestion(name: str, valid_names: Iterable[str]) -> str:
    """Return a message suffix for an unknown `name`: the closest of `valid_names`, or else a list of them."""
    names_by_casefold = {valid_name.casefold(): valid_name for valid_name in sorted(valid_names)}
    if close_matches := get_close_matches(name[:_MAX_EXCERPT_WIDTH].casefold(), names_by_casefold, n=1):
        return f" (did you mean '{names_by_casefold[close_matches[0]]}'?)"
    sorted_names = list(names_by_casefold.values())
    ellipsis = ", ..." if len(sorted_names) > _MAX_LISTED_NAMES else ""
    return f" (known: {', '.join(sorted_names[:_MAX_LISTED_NAMES])}{ellipsis})" if sorted_names else ""


def sanitize_text(text: str) -> str:
    """Return `text` with unprintable characters replaced, so that it is safe for a terminal.

    Each is replaced by one character, which keeps the caret of a diagnostic aligned.
    """
    return "".join(char if char.isprintable() else " " if char.isspace() else "?" for char in text)
