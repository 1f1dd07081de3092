"""Read the text files that users supply."""

import os

from tbrl.errors import InputError, SourceLocation
from tbrl.language import limits

type PathLike = str | os.PathLike[str]


def read_text(path: PathLike, max_bytes: int = limits.MAX_FILE_BYTES) -> str:
    """Return the text of a UTF-8 file of at most `max_bytes`, with its line endings unchanged."""
    file = os.fspath(path)
    try:
        with open(file, "rb") as stream:
            data = stream.read(max_bytes + 1)
        if len(data) > max_bytes:
            raise SourceLocation(file, 1).make_error(
                f"the file is larger than the limit of {max_bytes:,} bytes"
            )
        return data.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"cannot read the file: {error.strerror}", file) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError("the file is not UTF-8 text: save it as UTF-8", file, line) from None
