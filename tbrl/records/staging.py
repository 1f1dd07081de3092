"""Add a tree of files to a directory as one transaction."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from errno import EEXIST
from pathlib import Path

from tbrl.errors import InputError

STAGING_PREFIX = ".tbrl-staging-"


@contextmanager
def stage_directory(output_directory: Path) -> Iterator[Path]:
    """Yield a directory whose contents move to `output_directory` only if the block succeeds.

    If `output_directory` is new, the commit is a single rename. No existing file is replaced.
    """
    target = Path(os.path.realpath(output_directory))
    # Staging in the nearest existing ancestor keeps each rename within one file system.
    base = next(path for path in (target, *target.parents) if os.path.exists(path))
    try:
        with tempfile.TemporaryDirectory(prefix=STAGING_PREFIX, dir=base, ignore_cleanup_errors=True) as root:
            staging_directory = Path(root, target.relative_to(base))
            staging_directory.mkdir(parents=True, exist_ok=True)
            try:
                yield staging_directory
            except InputError as error:
                if error.file and Path(error.file).is_relative_to(staging_directory):
                    error.file = str(output_directory / Path(error.file).relative_to(staging_directory))
                raise
            with ExitStack() as rollback:
                _move_contents(Path(root), base, rollback)
                rollback.pop_all()
    except OSError as error:
        raise InputError(f"cannot write the directory: {error.strerror}", str(output_directory)) from None


def _move_contents(source_directory: Path, target_directory: Path, rollback: ExitStack) -> None:
    for source in sorted(source_directory.iterdir()):
        target = target_directory / source.name
        if source.is_dir() and target.is_dir():
            _move_contents(source, target, rollback)
        elif os.path.lexists(target):
            raise FileExistsError(EEXIST, f"{target} already exists")
        else:
            # Registered first, so that an interrupt just after the rename is also rolled back.
            rollback.callback(_undo_move, source, target)
            source.rename(target)


def _undo_move(source: Path, target: Path) -> None:
    if not source.exists():
        with suppress(OSError):
            target.rename(source)
