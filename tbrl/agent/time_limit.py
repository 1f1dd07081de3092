"""`solve` under a time limit: the agent runs in a child process, and the parent keeps the results so far.

At the limit the agent stops at its next deadline check and updates the posterior. If that takes longer
than `GRACE_SECONDS`, whatever it is doing, the child is killed and the result is built from its reports.
"""

import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from tbrl.agent.child_process import DeadlineExceededError, call_with_deadline
from tbrl.agent.episode_runner import Watcher
from tbrl.agent.result import FailureReason, Result, Run, is_level_won
from tbrl.agent.solve_options import SolveInputs, SolveOptions
from tbrl.engine import Game, Report, State
from tbrl.engine.game import Outcome
from tbrl.environment.protocol import SimulatorState
from tbrl.language import Level, Termination, Theory
from tbrl.language.files import get_game_name
from tbrl.language.game_objects import LoadedGame
from tbrl.prior import Statement
from tbrl.records import Header, Recorder, RunEnd, RunStart, StepEntry
from tbrl.records.entries import RecordEntry

GRACE_SECONDS = 1.0

type OpenRecorder = Callable[[Header], Recorder | None]


def solve_with_time_limit(
    options: SolveOptions, time_limit: float, open_recorder: OpenRecorder, watcher: Watcher | None
) -> Result:
    """Return within `time_limit` plus `GRACE_SECONDS`, apart from time that `watcher` itself takes."""
    deadline = time.monotonic() + time_limit
    kill_deadline = deadline + GRACE_SECONDS
    progress = _Progress(options, open_recorder, _WatcherRelay(watcher, kill_deadline) if watcher else None)
    try:
        return call_with_deadline(partial(_play_in_child, options, deadline), progress, kill_deadline)
    except DeadlineExceededError:
        return progress.build_partial_result()


class _WatcherRelay:
    """Calls the watcher in the parent. A `State` belongs to one process, so the parent replays each action.

    An engine call cannot be interrupted. The relay stops at the first that, judging by its duration in the
    child, might end after `deadline`.
    """

    def __init__(self, watcher: Watcher, deadline: float) -> None:
        self.watcher, self._deadline = watcher, deadline
        self._game_and_state: tuple[Game, State] | None = None
        self._is_running = False

    def start_run(
        self, theory: Theory, level: Level, seed: int, run_number: int, load_seconds: float
    ) -> bool:
        """Return whether there was time to report the event, as `replay_step` does."""
        if self._game_and_state and self._game_and_state[0].level is level:
            game = self._game_and_state[0]
        elif self._has_time_for(load_seconds):
            game = Game(theory, level)
        else:
            return False
        self._game_and_state = game, game.reset(seed)
        self._is_running = True
        self.watcher.run_started(*self._game_and_state, run_number)
        return True

    def replay_step(self, action: str, new_statements: list[Statement], step_seconds: float) -> bool:
        if not self._game_and_state or not self._has_time_for(step_seconds):
            return False
        game, state = self._game_and_state
        self._game_and_state = game, game.step(state, action)
        self.watcher.stepped(self._game_and_state[1], new_statements)
        return True

    def end_run(self, run: Run) -> None:
        if self._is_running:
            self._is_running = False
            self.watcher.run_ended(run)

    def _has_time_for(self, seconds: float) -> bool:
        return time.monotonic() + 1.5 * seconds < self._deadline


class _Progress:
    """The parent's copy of the child's progress. The child calls its methods through a proxy."""

    def __init__(
        self, options: SolveOptions, open_recorder: OpenRecorder, relay: _WatcherRelay | None
    ) -> None:
        self._open_recorder, self._relay = open_recorder, relay
        self._wins_to_advance = options.wins_to_advance
        self._recorder: Recorder | None = None
        self._levels: list[tuple[Theory, Level]] = []
        self._runs: list[Run] = []
        self._is_running = False
        # Until the levels are read, the game's file name represents all of them.
        if isinstance(game := options.game, Theory):
            name, dialect = get_game_name(game), game.dialect
        else:
            name, dialect = Path(game).name, options.dialect or "paper"
        failures: dict[str, FailureReason] = {name: "out_of_time"}
        self._result = Result([], Theory(dialect), (), failures)

    def start_play(self, header: Header, levels: list[tuple[Theory, Level]]) -> None:
        self._recorder, self._levels = self._open_recorder(header), levels
        failures: dict[str, FailureReason] = {level.name: "out_of_time" for _, level in levels}
        self._result = Result([], Theory(levels[0][0].dialect), (), failures)

    def update_result(self, result: Result) -> None:
        self._result = result

    def add_entry(self, entry: RecordEntry, outcome: Outcome = None) -> None:
        """`outcome` is that of the state after a `StepEntry`."""
        if self._recorder:
            self._recorder.write_entry(entry)
        match entry:
            case RunStart(level=level, seed=seed):
                self._runs.append(Run(level=level, seed=seed, outcome="stuck", steps=0, score=0, actions=[]))
                self._is_running = True
            case StepEntry(action=action, score=score):
                run = self._runs[-1]
                run["actions"].append(action)
                run.update({"outcome": outcome or "stuck", "steps": len(run["actions"]), "score": score})
            case RunEnd():
                self._is_running = False

    def report_run_start(self, level_index: int, run_number: int, load_seconds: float) -> None:
        theory, level = self._levels[level_index]
        seed = self._runs[-1]["seed"]
        if self._relay and not self._relay.start_run(theory, level, seed, run_number, load_seconds):
            self._relay = None

    def report_plan(
        self, purpose: str, kinds: tuple[str, ...], win_probabilities: Mapping[Termination, float]
    ) -> None:
        if self._relay:
            self._relay.watcher.planned(purpose, kinds, win_probabilities)

    def report_step(self, new_statements: list[Statement], step_seconds: float) -> None:
        if self._relay and not self._relay.replay_step(
            self._runs[-1]["actions"][-1], new_statements, step_seconds
        ):
            self._relay = None

    def report_run_end(self) -> None:
        if self._relay:
            self._relay.end_run(self._runs[-1])

    def build_partial_result(self) -> Result:
        """End the current run, if any, and return the last result that was reported, with all the runs."""
        if self._is_running:
            self.add_entry(RunEnd(self._runs[-1]["outcome"]))
            self.report_run_end()
        failures = {
            level: failure
            for level, failure in self._result.failures.items()
            if not is_level_won((run for run in self._runs if run["level"] == level), self._wins_to_advance)
        }
        return replace(self._result, runs=self._runs, failures=failures)


def _play_in_child(options: SolveOptions, deadline: float, progress: _Progress) -> Result:
    inputs = SolveInputs(options, _TimedGame)
    progress.start_play(inputs.build_header(), [(game.theory, game.level) for game in inputs.games])
    return inputs.play_levels(_Reporter(inputs, deadline, progress).runner)


class _TimedGame(Game):
    """Measures what it would cost the parent to repeat the engine's work."""

    def __init__(self, theory: Theory, level: Level) -> None:
        start_time = time.monotonic()
        super().__init__(theory, level)
        self.load_seconds, self.step_seconds = time.monotonic() - start_time, 0.0

    def trace(self, state: State, action: str) -> tuple[State, Report]:
        start_time = time.monotonic()
        transition = super().trace(state, action)
        self.step_seconds = time.monotonic() - start_time
        return transition


class _ForwardingRecorder(Recorder):
    """Sends each entry to the parent, which writes the record, so that a kill cannot truncate a line."""

    def __init__(self, progress: _Progress) -> None:
        self._progress = progress
        self._outcome: Outcome = None

    def record_step(self, theory: Theory, action: str, state: State, report: Report) -> StepEntry:
        self._outcome = state.outcome
        return super().record_step(theory, action, state, report)

    def write_entry(self, entry: RecordEntry) -> None:
        self._progress.add_entry(entry, self._outcome)


class _Reporter(Watcher):
    """Reports the runner's events, and the working theory whenever the evidence changes."""

    _game: _TimedGame

    def __init__(self, inputs: SolveInputs, deadline: float, progress: _Progress) -> None:
        self._games, self._progress = inputs.games, progress
        self._failures: dict[str, FailureReason] = {game.level.name: "out_of_time" for game in inputs.games}
        self._reported_version: int | None = None
        self.runner = inputs.create_episode_runner(self, _ForwardingRecorder(progress), deadline)

    def run_started(self, game: LoadedGame, state: SimulatorState, number: int) -> None:
        assert isinstance(game, _TimedGame)
        self._game = game
        if number == 1:
            self._reported_version = None  # The previous level's failure, if any, is now known.
        self._report_new_evidence()
        self._progress.report_run_start(self._games.index(game), number, game.load_seconds)

    def planned(self, purpose: str, kinds: tuple[str, ...], goals: Mapping[Termination, float]) -> None:
        self._progress.report_plan(purpose, kinds, goals)

    def stepped(self, state: SimulatorState, found: list[Statement]) -> None:
        self._report_new_evidence()
        self._progress.report_step(found, self._game.step_seconds)

    def run_ended(self, run: Run) -> None:
        self._progress.report_run_end()

    def _report_new_evidence(self) -> None:
        """Report the working theory if the evidence has changed. Its probabilities would take too long."""
        if self._reported_version != self.runner.agent.evidence.version:
            self._reported_version = self.runner.agent.evidence.version
            failures = self._failures | self.runner.failures
            self._progress.update_result(self.runner.reporter.build_result([], failures, None))
