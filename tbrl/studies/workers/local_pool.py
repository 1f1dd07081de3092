"""Run jobs in processes on this machine, and run them again if a process is killed."""

import os
import re
import signal
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from itertools import islice
from typing import Any

from tbrl.errors import require_extra
from tbrl.process import raise_gc_thresholds
from tbrl.studies.fingerprint import Fingerprint
from tbrl.studies.workers.jobs import Job, JobFailure, get_job_result, run_job, serialize_job

with require_extra("studies"):
    import loky

MAX_ATTEMPTS = 3
"""A job fails after this many attempts during which a worker died."""
_WORKER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "LOKY_MAX_MEMORY_LEAK_SIZE": "3e9",
}
"""A worker uses one core. It caches ground programs, which loky would otherwise treat as a memory leak."""


class LocalPool:
    """loky starts fresh interpreters, as Prolog needs, without running the caller's script again."""

    def __init__(self, worker_count: int | None, fingerprint: Fingerprint) -> None:
        self._worker_count: int = worker_count or loky.cpu_count()
        self._fingerprint = fingerprint
        self._executor: Any = None

    def run_jobs(
        self, jobs: Mapping[str, Job], notify: Callable[[str], None]
    ) -> Iterator[tuple[str, str | JobFailure]]:
        """Yield each job's name and JSON result, in order of completion.

        A dead worker interrupts every submitted job. A job's last attempt runs alone, so that only the job
        that kills its worker fails.
        """
        unfinished, attempt_counts = dict(jobs), Counter[str]()
        while unfinished:
            last_attempts = [name for name in unfinished if attempt_counts[name] == MAX_ATTEMPTS - 1]
            batch = {name: unfinished[name] for name in last_attempts[:1] or unfinished}
            try:
                for name, result in self._run_once(batch, attempt_counts):
                    del unfinished[name]
                    yield name, result
            except BrokenExecutor as error:
                self.close()
                exit_codes = re.search(r"exit codes of the workers are \{(.+?)\}", str(error))
                event = "a worker process died" + (f" with {exit_codes[1]}" if exit_codes else "")
                if last_attempts:
                    del unfinished[last_attempts[0]]
                    yield last_attempts[0], JobFailure(f"{event}, in {MAX_ATTEMPTS} consecutive attempts")
                elif any(attempt_counts[name] == 1 for name in unfinished):
                    notify(f"{event}: retrying the unfinished jobs; if memory ran out, lower --workers")

    def close(self) -> None:
        if self._executor is not None:
            self._executor.shutdown(kill_workers=True)
            self._executor = None

    def _run_once(
        self, jobs: Mapping[str, Job], attempt_counts: Counter[str]
    ) -> Iterator[tuple[str, str | JobFailure]]:
        """Yield results, with at most two jobs submitted per worker to bound the payloads' memory."""
        if self._executor is None:
            self._executor = loky.ProcessPoolExecutor(
                self._worker_count,
                initializer=_initialize_worker,
                initargs=(os.getpid(),),
                env=_WORKER_ENVIRONMENT,
            )
        queued = iter(jobs.items())
        submitted: dict[Future[str], str] = {}
        while True:
            for name, job in islice(queued, 2 * self._worker_count - len(submitted)):
                attempt_counts[name] += 1
                submitted[self._executor.submit(run_job, self._fingerprint, serialize_job(job))] = name
            if not submitted:
                return
            finished = wait(submitted, return_when=FIRST_COMPLETED).done
            for future in sorted(finished, key=lambda future: future.exception() is not None):
                yield submitted.pop(future), get_job_result(future)


def _initialize_worker(parent_pid: int) -> None:
    """Ignore SIGINT, which the parent handles, and exit when the process `parent_pid` does."""

    def watch_parent() -> None:
        while os.getppid() == parent_pid:
            time.sleep(0.5)
        os._exit(1)

    raise_gc_thresholds()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch_parent, daemon=True).start()
