"""An output directory: claimed for one set of settings, locked by one process, and written atomically."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
lazy from filelock import FileLock, Timeout

from tbrl.errors import ENVIRONMENT_ERRNOS, EnvironmentFailure, InputError, require_extra
from tbrl.records.versions import require_version
from tbrl.studies.fingerprint import Fingerprint, describe_differences

VERSION = 2
"""The format version of study.json and parts/. Version 1 is the same without a fingerprint."""
_MAX_LISTED_SETTINGS = 8


def compute_digest(content: object) -> str:
    """Return the digest that represents a large setting, such as a game or a record, in study.json."""
    return hashlib.sha256(msgspec.json.encode(content)).hexdigest()[:16]


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replace `path` with `content`, so that a killed process never leaves a partial file."""
    temporary_path = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path.write_bytes(content.encode() if isinstance(content, str) else content)
        temporary_path.replace(path)
    except OSError as error:
        with suppress(OSError):
            temporary_path.unlink()
        raise _convert_write_error(error, "write the file", path) from None


@contextmanager
def claim_directory(
    directory: Path,
    settings: Mapping[str, object],
    fingerprint: Fingerprint | None = None,
    is_extensible: bool = False,
) -> Iterator[None]:
    """Hold the lock of `directory`, which must be empty or have the same `settings` and `fingerprint`.

    `fingerprint` is for a directory whose computed results are reused. A refused directory is not changed.
    If `is_extensible`, only the keys that both have must be equal, and the others are added to study.json.
    The operating system releases the lock of a process that is killed.
    """
    with require_extra("studies"):
        lock = FileLock(directory / ".lock", blocking=False)
    settings = json.loads(json.dumps(settings))
    _check_directory(directory, settings, fingerprint, is_extensible)
    try:
        directory.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        reason = "another tbrl process is using this directory: wait for it to end, or name another"
        raise InputError(reason, str(directory)) from None
    except OSError as error:
        raise _convert_write_error(error, "lock the directory", directory) from None
    try:
        # Another process may have claimed and released the directory since the first check.
        stored_settings = _check_directory(directory, settings, fingerprint, is_extensible)
        if stored_settings is None or (is_extensible and settings.keys() - stored_settings.keys()):
            settings = {**(stored_settings or {}), **settings}
            manifest = {"version": VERSION, "settings": settings, "fingerprint": fingerprint}
            write_atomically(directory / "study.json", json.dumps(manifest, indent=1))
        yield
    finally:
        lock.release()


def _check_directory(
    directory: Path, settings: Mapping[str, object], fingerprint: Fingerprint | None, is_extensible: bool
) -> dict[str, object] | None:
    """Return the stored settings if `directory` holds this study, or None if it is empty.

    Otherwise raise an InputError.
    """
    path = directory / "study.json"
    names = {entry.name for entry in directory.glob("[!.]*")}
    if not path.is_file():
        if names:
            raise InputError("the directory is not empty, and holds no study: name another", str(directory))
        return None
    try:
        manifest = json.loads(path.read_text("utf-8-sig"))
        if manifest["version"] != 1:
            require_version("study", manifest["version"], VERSION, path)
        stored_settings, stored_fingerprint = (
            dict(manifest["settings"]),
            dict(manifest.get("fingerprint") or {}),
        )
    except OSError, ValueError, KeyError, TypeError:
        raise InputError("this is not a study's settings: name another directory", str(path), 1) from None
    keys = (
        [key for key in settings if key in stored_settings]
        if is_extensible
        else {**stored_settings, **settings}
    )
    changed = [
        key for key in dict.fromkeys(("study", *keys)) if stored_settings.get(key) != settings.get(key)
    ]
    if fingerprint and not stored_fingerprint and "study" not in changed:
        reason = (
            "the study here has no fingerprint of the code that computed it, so it cannot be resumed: "
            "its tables and records remain readable, but name another directory for new results"
        )
    elif changed:
        listed = ["study"] if changed[0] == "study" else changed[:_MAX_LISTED_SETTINGS]
        remainder = f" and {len(changed) - len(listed)} more" * (
            len(listed) == _MAX_LISTED_SETTINGS < len(changed)
        )
        reason = (
            f"the study here differs in {', '.join(listed)}{remainder}: "
            "repeat its options, or name another directory"
        )
    elif fingerprint and (differences := describe_differences(fingerprint, stored_fingerprint)):
        reason = (
            f"the study here differs in {differences}: restore what it ran with, or name another directory"
        )
    else:
        return stored_settings
    raise InputError(reason, str(path), 1)


def _convert_write_error(error: OSError, operation: str, path: Path) -> Exception:
    """Return an EnvironmentFailure for an error such as a full disk, or an InputError for a bad path."""
    input_error = InputError(f"cannot {operation}: {error.strerror}", str(path))
    return EnvironmentFailure(input_error.headline) if error.errno in ENVIRONMENT_ERRNOS else input_error
