"""Format versions. Each stored format starts with its version, which determines how the rest is read."""

from pathlib import Path

import msgspec

from tbrl.errors import InputError


class _Versioned(msgspec.Struct):
    version: int


def read_version(first_line: str | bytes) -> int:
    return msgspec.json.decode(first_line, type=_Versioned).version


def require_version(
    format_name: str, version: object, supported_version: int, path: Path | str | None
) -> None:
    if version != supported_version:
        reason = (
            f"the {format_name} has format version {version}, and this tbrl reads version {supported_version}"
        )
        raise InputError(reason, str(path), 1)
