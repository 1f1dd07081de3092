"""Killed workers, workers with other code, and clusters that are empty or lost."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from functools import partial

import cloudpickle
import pytest
from distributed import LocalCluster

from tbrl.errors import EnvironmentFailure
from tbrl.studies.fingerprint import compute_fingerprint
from tbrl.studies.runner import JobRunner
from tbrl.studies.workers import dask_pool, jobs, local_pool


@pytest.fixture
def cluster(monkeypatch):
    """A scheduler on loopback with no workers. Any that are added run in this process."""
    monkeypatch.setattr(dask_pool, "POLL_INTERVAL_SECONDS", 0.02)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with LocalCluster(n_workers=0, threads_per_worker=1, processes=False, **options) as local_cluster:
        yield local_cluster


def run_on_cluster(cluster, fingerprint, notify):
    with ExitStack() as stack:
        pool = dask_pool.DaskPool(cluster.scheduler_address, fingerprint)
        stack.callback(pool.close)
        return dict(pool.run_jobs({"cube": partial(pow, 2, 3)}, notify))


def test_a_killed_worker_is_retried_until_the_limit_and_results_are_kept(tmp_path, monkeypatch, capsys):
    def kill_worker(marker_path):
        if marker_path and marker_path.exists():
            return "retried"
        if marker_path:
            marker_path.touch()
        os.kill(os.getpid(), signal.SIGKILL)

    monkeypatch.setattr(local_pool, "MAX_ATTEMPTS", 2)
    once, always = {"once": (tmp_path / "marker",)}, {"always": (None,)}
    with JobRunner(tmp_path / "out", {}, workers=1) as runner:
        assert runner.run_jobs("jobs", kill_worker, once) == {"once": "retried"}
        assert "died with SIGKILL(-9): retrying" in capsys.readouterr().err
        with pytest.raises(EnvironmentFailure, match=r"died with SIGKILL\(-9\), in 2 consecutive attempts"):
            runner.run_jobs("jobs", kill_worker, always)
    with JobRunner(tmp_path / "out", {}, workers=1) as runner:
        assert runner.run_jobs("jobs", pow, once) == {"once": "retried"}


def test_an_empty_cluster_is_reported_once_and_used_when_a_worker_joins(cluster):
    notices = []

    def add_worker(notice):
        notices.append(notice)
        cluster.scale(1)

    assert run_on_cluster(cluster, compute_fingerprint(), add_worker) == {"cube": "8"}
    address = cluster.scheduler_address
    assert notices == [f"the Dask cluster at '{address}' has no workers: waiting for one to join"]


def test_a_lost_scheduler_is_an_environment_failure(cluster):
    with pytest.raises(EnvironmentFailure, match="lost the Dask scheduler"):
        run_on_cluster(cluster, compute_fingerprint(), lambda _: cluster.close())


def test_a_dask_worker_with_other_sources_is_refused(cluster):
    cluster.scale(1)
    with pytest.raises(EnvironmentFailure, match=r"a worker on .* differs from the study in asp/:"):
        run_on_cluster(cluster, {**compute_fingerprint(), "asp/": "0"}, print)


def test_a_worker_without_this_release_reports_it():
    code = "import pickle, sys; sys.modules['tbrl'] = None; pickle.load(sys.stdin.buffer)({}, b'')"
    entry_point = cloudpickle.dumps(dask_pool._create_entry_point())
    process = subprocess.run([sys.executable, "-c", code], input=entry_point, capture_output=True)
    assert b"lacks this version of tbrl" in process.stderr.splitlines()[-1]


def test_a_result_is_discarded_if_the_sources_change_during_the_job(monkeypatch):
    expected = compute_fingerprint()
    monkeypatch.setattr(jobs, "compute_fingerprint", lambda: {**expected, "prolog/": "0"})
    with pytest.raises(EnvironmentFailure, match="differs from the study in prolog/:"):
        jobs.run_job(expected, jobs.serialize_job(int))


def test_a_worker_that_loaded_older_code_is_refused_after_its_files_are_updated(monkeypatch):
    expected = compute_fingerprint()
    monkeypatch.setattr(jobs, "_get_initial_fingerprint", lambda: {**expected, "tbrl/": "0"})
    with pytest.raises(EnvironmentFailure, match="differs from the study in tbrl/:"):
        jobs.run_job(expected, jobs.serialize_job(int))


def test_a_job_that_runs_out_of_memory_is_an_environment_failure():
    with pytest.raises(EnvironmentFailure, match=r"a worker on .* failed: out of memory"):
        jobs.run_job(compute_fingerprint(), jobs.serialize_job(partial(bytearray, 2**60)))
