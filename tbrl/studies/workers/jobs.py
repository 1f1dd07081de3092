"""Serialise a job, and run it on a worker only if the worker has the study's fingerprint."""

import json
import pickle
import socket
from collections.abc import Callable
from concurrent.futures import Future
from functools import cache

lazy import cloudpickle

from tbrl.engine import PrologMissingError
from tbrl.errors import EnvironmentFailure, find_environment_failure, require_extra
from tbrl.studies.fingerprint import Fingerprint, compute_fingerprint, describe_differences

type Job = Callable[[], object]


class JobFailure(EnvironmentFailure):
    """One job failed in a way that does not affect the others. A pool yields it in place of the result."""


_get_initial_fingerprint = cache(compute_fingerprint)
"""A worker keeps the modules that it has loaded, even if the files are updated afterwards."""


def serialize_job(job: Job) -> bytes:
    """Return `job` as bytes, so that a worker can check its fingerprint before it unpickles anything."""
    with require_extra("studies"):
        dumps = cloudpickle.dumps
    payload: bytes = dumps(job)
    return payload


def run_job(fingerprint: Fingerprint, payload: bytes) -> str:
    """Return the result of the job in `payload` as JSON.

    The sources are checked again when the job ends, because it reads ASP and Prolog files as it runs.
    """
    try:
        _require_fingerprint(fingerprint, _get_initial_fingerprint())
        try:
            return json.dumps(pickle.loads(payload)())
        finally:
            _require_fingerprint(fingerprint, compute_fingerprint())
    except JobFailure:
        raise
    except Exception as error:
        # An exception's chain does not reach the parent process, so it is classified here.
        if failure := error if isinstance(error, PrologMissingError) else find_environment_failure(error):
            raise EnvironmentFailure(f"a worker on {socket.gethostname()} failed: {failure}") from None
        raise


def get_job_result(future: Future[str]) -> str | JobFailure:
    try:
        return future.result()
    except JobFailure as failure:
        return failure


def _require_fingerprint(expected: Fingerprint, actual: Fingerprint) -> None:
    if differences := describe_differences(expected, actual):
        raise EnvironmentFailure(
            f"it differs from the study in {differences}: "
            "restart it with the files and versions that the study began with"
        )
