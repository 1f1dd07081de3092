"""Report an exception in an environment or an adapter as bad input, at the user's line that raised it."""

import sysconfig
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tbrl.errors import InputError, MissingExtraError


@contextmanager
def convert_user_errors(operation: str) -> Iterator[None]:
    """Convert an exception in the block to an InputError that names `operation`, and has it as its cause."""
    try:
        yield
    except InputError, MissingExtraError:
        raise
    except SyntaxError as error:
        raise InputError(f"cannot {operation}: {error.msg}", error.filename, error.lineno) from error
    except Exception as error:
        frames = reversed(traceback.extract_tb(error.__traceback__))
        locations = ((frame.filename, frame.lineno) for frame in frames if _is_user_file(frame.filename))
        reason = f"cannot {operation}: {type(error).__name__}: {' '.join(str(error).split())}"
        raise InputError(reason, *next(locations, (None, None))) from error


def _is_user_file(path: str) -> bool:
    """Return whether `path` is outside tbrl, the standard library and the installed packages."""
    directories = (str(Path(__file__).parents[2]), *map(sysconfig.get_path, ("stdlib", "purelib")))
    return not path.startswith("<frozen") and not any(map(Path(path).is_relative_to, directories))
