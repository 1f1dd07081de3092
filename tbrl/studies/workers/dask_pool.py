"""Run jobs on a Dask cluster. Its scheduler gives the jobs of a lost worker to another."""

import logging
import warnings
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, contextmanager, suppress
from queue import Empty, SimpleQueue

from tbrl.errors import EnvironmentFailure, InputError, require_extra
from tbrl.studies.fingerprint import Fingerprint
from tbrl.studies.workers.jobs import Job, JobFailure, get_job_result, serialize_job

with require_extra("dask"):
    from distributed import Client, KilledWorker
    from distributed.comm.addressing import get_address_host_port
    from distributed.versions import VersionMismatchWarning

CONNECT_TIMEOUT_SECONDS = 10
RESPONSE_TIMEOUT_SECONDS = 120
"""A scheduler that keeps its connection open but does not reply for this long is lost."""
POLL_INTERVAL_SECONDS = 1.0
_CLOSE_TIMEOUT_SECONDS = 2
_CLIENT_LOGGERS = ("distributed.client", "distributed.batched", "tornado.application")


class DaskPool:
    def __init__(self, address: str, fingerprint: Fingerprint) -> None:
        self._address, self._fingerprint = address, fingerprint
        with ExitStack() as stack:
            stack.enter_context(_silence_client_logs())
            self._client = _connect_client(address)
            stack.callback(self._close_client)
            self._stack = stack.pop_all()

    def run_jobs(
        self, jobs: Mapping[str, Job], notify: Callable[[str], None]
    ) -> Iterator[tuple[str, str | JobFailure]]:
        """Yield each job's name and JSON result, in order of completion.

        A cluster with no workers is reported and waited for, since they may be in a batch system's queue.
        """
        finished: SimpleQueue[Future[str]] = SimpleQueue()
        names: dict[Future[str], str] = {}
        executor, entry_point = self._client.get_executor(pure=False), _create_entry_point()
        for name, job in jobs.items():
            payload = serialize_job(job)
            with self._detect_lost_scheduler():
                future = executor.submit(entry_point, dict(self._fingerprint), payload)
            names[future] = name
            future.add_done_callback(finished.put)
        had_workers = True
        while names:
            try:
                future = finished.get(timeout=POLL_INTERVAL_SECONDS)
            except Empty:
                has_workers = self._count_workers() > 0
                if had_workers and not has_workers:
                    notify(f"the Dask cluster at '{self._address}' has no workers: waiting for one to join")
                had_workers = has_workers
            else:
                name = names.pop(future)
                yield name, self._get_result(name, future)

    def close(self) -> None:
        self._stack.close()

    def _get_result(self, name: str, future: Future[str]) -> str | JobFailure:
        try:
            return get_job_result(future)
        except KilledWorker as error:
            reason = f"{error.allowed_failures + 1} Dask workers died while running the job '{name}'"
            return JobFailure(f"{reason}: see the log of {error.last_worker.address}")
        except CancelledError:
            raise self._create_scheduler_failure() from None

    def _count_workers(self) -> int:
        with self._detect_lost_scheduler():
            return len(self._client.nthreads(callback_timeout=RESPONSE_TIMEOUT_SECONDS))

    @contextmanager
    def _detect_lost_scheduler(self) -> Iterator[None]:
        """Convert the many exception types that a disconnected client raises to an EnvironmentFailure."""
        try:
            yield
        except Exception as error:
            if isinstance(error, OSError) or self._client.status != "running":
                raise self._create_scheduler_failure() from None
            raise

    def _create_scheduler_failure(self) -> EnvironmentFailure:
        return EnvironmentFailure(f"lost the Dask scheduler at '{self._address}', or it cancelled the jobs")

    def _close_client(self) -> None:
        with suppress(OSError):
            self._client.close(timeout=_CLOSE_TIMEOUT_SECONDS)


def _connect_client(address: str) -> Client:
    reason = f"cannot reach a Dask scheduler at '{address}'"
    try:
        get_address_host_port(address)  # A client given a malformed address hangs as it closes.
        with warnings.catch_warnings(action="ignore", category=VersionMismatchWarning):
            return Client(address, set_as_default=False, timeout=CONNECT_TIMEOUT_SECONDS)
    except ValueError as error:
        raise InputError(f"{reason}: {error}") from None
    except OSError as error:
        raise EnvironmentFailure(f"{reason}: {error}") from None


def _create_entry_point() -> Callable[[dict[str, str], bytes], str]:
    """Return a nested function, which is pickled by value and so runs without this release of tbrl.

    Its imports must stay inside it. Its annotations are pickled too, so they must use only builtin types.
    """

    def run_tbrl_job(fingerprint: dict[str, str], payload: bytes) -> str:
        try:
            from tbrl.studies.workers.jobs import run_job
        except ImportError as error:
            import socket

            reason = f"a worker on {socket.gethostname()} lacks this version of tbrl ({error})"
            raise OSError(f"{reason}: install it there, and restart the worker") from None
        return run_job(fingerprint, payload)

    return run_tbrl_job


@contextmanager
def _silence_client_logs() -> Iterator[None]:
    """Suppress the tracebacks that the client logs for failures that the pool raises."""

    def reject_record(_: logging.LogRecord) -> bool:
        return False

    with ExitStack() as stack:
        for logger in map(logging.getLogger, _CLIENT_LOGGERS):
            logger.addFilter(reject_record)
            stack.callback(logger.removeFilter, reject_record)
        yield
