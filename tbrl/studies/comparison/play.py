"""Play one trial on a worker."""

import threading
import time
import traceback
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypedDict

from tbrl.agent.episode_runner import LevelRunner, Watcher
from tbrl.agent.result import FailureReason, Result, Run
from tbrl.agent.solve_options import SolveInputs
from tbrl.engine import Game
from tbrl.errors import InputError, find_environment_failure
from tbrl.studies.workers.jobs import JobFailure

_MIN_POLL_SECONDS = 0.02


class TrialResult(TypedDict):
    runs: list[Run]
    failures: dict[str, FailureReason]
    """For each level that was not won, the reason."""
    cpu_seconds: dict[str, float]
    """The CPU time of the runs on each level that was played."""
    measures: Any
    """The result of `TrialWatcher.measure_result`."""


class InternalFailure(JobFailure):
    """A trial raised an exception that neither its input nor the machine explains."""


class InputFailure(JobFailure):
    """A trial's input was refused during play."""


class TrialWatcher(Watcher):
    """Times a trial. A subclass can add measures that need the agent, which stays on the worker."""

    def __init__(self) -> None:
        self.cpu_seconds: defaultdict[str, float] = defaultdict(float)
        self._last_time = time.process_time()

    def run_ended(self, run: Run) -> None:
        previous_time, self._last_time = self._last_time, time.process_time()
        self.cpu_seconds[run["level"]] += self._last_time - previous_time

    def measure_result(self, result: Result, games: list[Game], runner: LevelRunner[Game]) -> object:
        """Return a value that is serialisable as JSON. It is called once, after the last run."""
        return None


def play_trial(
    inputs: SolveInputs, seed: int, time_limit: float | None, watcher_type: type[TrialWatcher]
) -> TrialResult:
    """Return the result, or raise a JobFailure, so that the other trials continue."""
    try:
        inputs, watcher = inputs.replace_seed(seed), watcher_type()
        runner = inputs.create_episode_runner(watcher, None)
        with _limit_cpu_time(runner, time_limit):
            result = inputs.play_levels(runner)
        measures = watcher.measure_result(result, inputs.games, runner)
    except Exception as error:
        raise _convert_error(error) from None
    return TrialResult(
        runs=result.runs,
        failures=dict(result.failures),
        cpu_seconds=dict(watcher.cpu_seconds),
        measures=measures,
    )


def _convert_error(error: Exception) -> JobFailure:
    if failure := find_environment_failure(error):
        return JobFailure(str(failure))
    if isinstance(error, InputError):
        return InputFailure(error.headline)
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return InternalFailure(f"internal error at {Path(frame.filename).name}:{frame.lineno}: {error!r}")


@contextmanager
def _limit_cpu_time(runner: LevelRunner[Game], seconds: float | None) -> Iterator[None]:
    """Expire the deadline of `runner` once this process has used `seconds` of CPU time in the block.

    A thread does this, because only the main thread can handle a timer's signal, and Dask uses another.
    """
    if seconds is None:
        yield
        return
    end_time, has_finished = time.process_time() + seconds, threading.Event()

    def expire_deadline() -> None:
        while (remaining_seconds := end_time - time.process_time()) > 0:
            if has_finished.wait(min(max(remaining_seconds, _MIN_POLL_SECONDS), 1)):
                return
        runner.deadline = 0

    threading.Thread(target=expire_deadline, daemon=True).start()
    try:
        yield
    finally:
        has_finished.set()
