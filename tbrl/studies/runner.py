"""Run a study's jobs on local cores or a Dask cluster, and save each result on completion.

A job is a module-level function and its arguments. It may run on another machine, so the arguments must
include all of its inputs, the seed too. Its result must be serialisable as JSON.
"""

import hashlib
import json
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

from tbrl.errors import InputError
from tbrl.language.files import PathLike
from tbrl.studies.fingerprint import compute_fingerprint
from tbrl.studies.output_directory import claim_directory, write_atomically
from tbrl.studies.workers.jobs import Job, JobFailure
lazy from tbrl.studies.workers.dask_pool import DaskPool
lazy from tbrl.studies.workers.local_pool import LocalPool


class WorkerPool(Protocol):
    def run_jobs(
        self, jobs: Mapping[str, Job], notify: Callable[[str], None]
    ) -> Iterator[tuple[str, str | JobFailure]]:
        """Yield each job's name and JSON result. `notify` takes a line of status for the user."""

    def close(self) -> None: ...


class JobRunner:
    """Runs jobs, and saves their results in `directory` unless that is None.

    `settings` are all the inputs that the results depend on. A directory with the same settings and
    fingerprint is resumed, and is locked until the runner exits. Workers start with the first job that has no
    saved result. If `is_extensible`, the settings may add keys to those of the directory, or omit some.
    """

    def __init__(
        self,
        directory: PathLike | None,
        settings: Mapping[str, object],
        workers: int | None = None,
        scheduler: str | None = None,
        *,
        is_extensible: bool = False,
    ) -> None:
        if workers is not None and workers < 1:
            raise InputError(f"workers must be at least 1, not {workers}")
        self._parts_directory = None if directory is None else Path(directory, "parts")
        self._worker_count, self._scheduler = workers, scheduler
        self._fingerprint = compute_fingerprint()
        self._stack = ExitStack()
        self._pool: WorkerPool | None = None
        if directory is not None:
            self._stack.enter_context(
                claim_directory(Path(directory), settings, self._fingerprint, is_extensible)
            )

    def __enter__(self) -> JobRunner:
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def run_jobs(
        self, label: str, function: Callable[..., object], jobs: Mapping[str, tuple[Any, ...]]
    ) -> dict[str, Any]:
        """Return the result of `function(*arguments)` for each named job, in the order of `jobs`."""
        results = {}
        with closing(self.iterate_results(label, function, jobs)) as completed_jobs:
            for name, result in completed_jobs:
                if isinstance(result, JobFailure):
                    raise result
                results[name] = result
        return {name: results[name] for name in jobs}

    def iterate_results(
        self, label: str, function: Callable[..., object], jobs: Mapping[str, tuple[Any, ...]]
    ) -> Generator[tuple[str, Any]]:
        """Yield each job's name and its result or JobFailure, saved results first. A failure is not saved."""
        pending: dict[str, Job] = {}
        for name, arguments in jobs.items():
            if (text := self._read_saved_result(label, name)) is None:
                pending[name] = partial(function, *arguments)
            else:
                yield name, json.loads(text)
        with _show_progress() as progress:
            task_id = progress.add_task(label, total=len(jobs), completed=len(jobs) - len(pending))
            notify = partial(
                progress.console.print, markup=False, emoji=False, highlight=False, soft_wrap=True
            )
            for name, result in self._get_pool().run_jobs(pending, notify) if pending else ():
                if isinstance(result, str) and self._parts_directory:
                    write_atomically(self._parts_directory / _get_part_file_name(label, name), result)
                progress.advance(task_id)
                yield name, json.loads(result) if isinstance(result, str) else result

    def _read_saved_result(self, label: str, name: str) -> str | None:
        """Return the job's saved JSON, or None if it is missing or corrupt, as after a power failure."""
        if self._parts_directory is None:
            return None
        try:
            json.loads(text := (self._parts_directory / _get_part_file_name(label, name)).read_text("utf-8"))
        except OSError, ValueError:
            return None
        return text

    def _get_pool(self) -> WorkerPool:
        """Return the pool, creating it on first use. Each is imported lazily, since it needs an extra."""
        if self._pool is None:
            if self._scheduler:
                self._pool = DaskPool(self._scheduler, self._fingerprint)
            else:
                self._pool = LocalPool(self._worker_count, self._fingerprint)
            self._stack.callback(self._pool.close)
        return self._pool


def _get_part_file_name(label: str, name: str) -> str:
    """Return a hashed file name, since `name` may be a user's text that is unsafe in a path."""
    return hashlib.sha256(json.dumps([label, name]).encode()).hexdigest()[:32] + ".json"


@contextmanager
def _show_progress() -> Iterator[Progress]:
    """Yield a progress display. If stderr is not a terminal, it prints only at the end, on success."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as progress:
        try:
            yield progress
        except BaseException:
            progress.console.quiet = not progress.console.is_terminal
            raise
