import os
import signal
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
lazy from distributed import Client, LocalCluster

import tbrl
from tbrl.interfaces.cli.main import main
from tbrl.studies.runner import JobRunner

TABLES = ("predictions.csv", "runs.csv", "posteriors.csv", "tests.csv", "report.md")


def build_study_arguments(yard, out, *extra_arguments):
    return [
        "study",
        "biases",
        "--questions",
        str(yard),
        "--agents",
        "2",
        "--effort",
        "0.1",
        "--out",
        str(out),
        *extra_arguments,
    ]


def read_tables(directory):
    return {name: (directory / name).read_text() for name in TABLES}


def start_process(stack, *arguments, hash_seed):
    environment = {**os.environ, "PYTHONHASHSEED": str(hash_seed), "OMP_NUM_THREADS": "1"}
    process = subprocess.Popen([sys.executable, "-m", *arguments], env=environment, stderr=subprocess.DEVNULL)
    stack.callback(process.wait)
    stack.callback(process.kill)
    return process


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None
        time.sleep(0.01)


def get_part_mtimes(directory):
    return {path: path.stat().st_mtime_ns for path in directory.glob("parts/[!.]*")}


@pytest.mark.slow
def test_a_killed_study_and_a_cluster_that_loses_a_worker_give_the_tables_of_a_plain_run(yard, tmp_path):
    assert main(build_study_arguments(yard, tmp_path / "plain", "--workers", "1")) == 0
    expected = read_tables(tmp_path / "plain")

    with ExitStack() as stack:
        out = tmp_path / "killed"
        process = start_process(
            stack, "tbrl", *build_study_arguments(yard, out, "--workers", "2"), hash_seed=1
        )
        wait_until(lambda: len(get_part_mtimes(out)) >= 2, process)
        process.send_signal(signal.SIGKILL)
        process.wait()
        saved_parts = get_part_mtimes(out)
        assert not (out / "runs.csv").exists()
        corrupt_part = next(iter(saved_parts))
        corrupt_part.write_text(corrupt_part.read_text()[:100])
        del saved_parts[corrupt_part]
        assert main(build_study_arguments(yard, out, "--workers", "2")) == 0
        assert read_tables(out) == expected
        assert saved_parts.items() <= get_part_mtimes(out).items()

    with ExitStack() as stack:
        out = tmp_path / "cluster"
        cluster = stack.enter_context(
            LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0", protocol="tcp")
        )
        address = cluster.scheduler_address
        options = "--nthreads", "1", "--no-nanny", "--no-dashboard", "--host", "127.0.0.1"
        workers = [
            start_process(stack, "distributed.cli.dask_worker", address, *options, hash_seed=n)
            for n in (2, 3)
        ]
        with Client(address) as client:
            client.wait_for_workers(2, timeout=60)
        process = start_process(
            stack, "tbrl", *build_study_arguments(yard, out, "--scheduler", address), hash_seed=4
        )
        wait_until(lambda: get_part_mtimes(out), process)
        workers[0].kill()
        assert process.wait() == 0
        assert read_tables(out) == expected


def test_saved_results_are_not_recomputed(tmp_path):
    with JobRunner(tmp_path, {"size": (1, 2)}, workers=1) as runner:
        assert runner.run_jobs("powers", pow, {"../a": (2, 3), "b": (3, 2)}) == {"../a": 8, "b": 9}
    with JobRunner(tmp_path, {"size": (1, 2)}, workers=1) as runner:
        assert runner.run_jobs("powers", max, {"c": (4, 5), "../a": (2, 3)}) == {"c": 5, "../a": 8}
    assert {path.name for path in tmp_path.glob("[!.]*")} == {"parts", "study.json"}


def test_a_directory_with_other_contents_is_refused(tmp_path):
    JobRunner(tmp_path / "study", {"seed": 0, "effort": 1})
    with pytest.raises(tbrl.InputError, match="differs in seed:"):
        JobRunner(tmp_path / "study", {"seed": 1, "effort": 1})
    with pytest.raises(tbrl.InputError, match="not empty"):
        JobRunner(tmp_path, {})
    (tmp_path / "study" / "study.json").write_text('{"version": 3, "settings": {}}')
    with pytest.raises(tbrl.InputError, match="format version 3"):
        JobRunner(tmp_path / "study", {})


def test_an_input_error_in_a_job_keeps_its_source_location():
    with (
        JobRunner(None, {}, workers=1) as runner,
        pytest.raises(tbrl.InputError, match=r"^absent\.vgdl: no such"),
    ):
        runner.run_jobs("loading", tbrl.load, {"one": ("absent.vgdl",)})


@pytest.mark.slow
@pytest.mark.parametrize("address", ["localhost", "http://localhost:8787"])
def test_a_mistyped_scheduler_address_is_one_line_of_error(address, yard, tmp_path):
    command = [
        sys.executable,
        "-m",
        "tbrl",
        *build_study_arguments(yard, tmp_path / "out", "--scheduler", address),
    ]
    process = subprocess.run(command, capture_output=True, text=True, check=False)
    (line,) = process.stderr.splitlines()
    assert process.returncode == 2
    assert line.startswith(f"cannot reach a Dask scheduler at '{address}'")
