"""Print input warnings on stderr for the command line."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tbrl.errors import InputWarning

MAX_WARNINGS_PER_FILE = 5


@contextmanager
def print_input_warnings() -> Iterator[None]:
    """Print each distinct InputWarning as one line, up to MAX_WARNINGS_PER_FILE for each file."""
    headlines_by_file: dict[str | None, set[str]] = {}
    show_other_warning = warnings.showwarning

    def show_warning(message: Warning | str, *arguments: Any, **keywords: Any) -> None:
        if not isinstance(message, InputWarning):
            show_other_warning(message, *arguments, **keywords)
            return
        headlines = headlines_by_file.setdefault(message.file, set())
        if message.headline in headlines:
            return
        headlines.add(message.headline)
        if len(headlines) <= MAX_WARNINGS_PER_FILE:
            print(message.headline, file=sys.stderr)
        elif len(headlines) == MAX_WARNINGS_PER_FILE + 1:
            overflow = InputWarning("there are more warnings: `tbrl check --json` lists all", message.file)
            print(overflow.headline, file=sys.stderr)

    with warnings.catch_warnings(action="always", category=InputWarning):
        warnings.showwarning = show_warning
        yield
