"""`time_limit` holds whatever is running, keeps the results so far, and does not change play."""

import json
import os
import signal
import time
from pathlib import Path

import pytest

import tbrl
from tbrl.agent.child_process import call_with_deadline
from tbrl.agent.episode_runner import Watcher
from tbrl.errors import EnvironmentFailure, InputError, InputWarning
from tbrl.language import parse
from tbrl.records import read_record

SLOW_JOIN = Path(__file__).parents[1] / "cases" / "biases" / "slow_join.lp"
ALLOWED_OVERRUN = 2


class EventLog(Watcher):
    def __init__(self):
        self.events = []

    def run_started(self, game, state, number):
        self.events.append((game.level.name, state.sprites(), number))

    def planned(self, purpose, kinds, goals):
        self.events.append((purpose, kinds, dict(goals)))

    def stepped(self, state, found):
        self.events.append((state.sprites(), state.score, found))

    def run_ended(self, run):
        self.events.append(dict(run))


def test_the_limit_holds_while_clingo_grounds(run_python):
    program = f"""import time, tbrl.agent
from tbrl.interfaces.cli.main import main
start_time = time.monotonic()
status = main(["solve", "fill_the_gaps", "--bias", {str(SLOW_JOIN)!r}, "--time-limit", "0.5", "--json"])
assert (status, time.monotonic() - start_time < 0.5 + {ALLOWED_OVERRUN}) == (1, True)"""
    process = run_python("-c", program)
    assert process.returncode == 0, process.stderr
    assert set(json.loads(process.stdout)["failures"].values()) == {"out_of_time"}


def test_a_limit_that_is_not_reached_changes_nothing(tmp_path, write_game):
    write_game(rules=("k0 me > killSprite", "k1 me > killSprite"))
    outcomes = []
    for time_limit in (None, float("inf")):
        log, output_directory = EventLog(), tmp_path / str(time_limit)
        result = tbrl.solve(tmp_path / "g.vgdl", time_limit=time_limit, watcher=log, out=output_directory)
        entries = (output_directory / "record.jsonl").read_text().splitlines()[1:]
        outcomes.append((result, log.events, entries, (output_directory / "theory.vgdl").read_text()))
    assert outcomes[0] == outcomes[1] and outcomes[0][0].won


def test_a_killed_session_keeps_its_runs_theory_and_record(tmp_path, write_game, monkeypatch):
    """The parent's clock jumps past the limit when the first rule is found, in the middle of a run."""

    class ClockAdvancer(EventLog):
        def stepped(self, state, found):
            super().stepped(state, found)
            if found:
                read_clock = time.monotonic
                monkeypatch.setattr(time, "monotonic", lambda: read_clock() + 1000)

    write_game(rules=("k0 me > killSprite", "k1 me > killSprite"), level="A.1.0\n")
    log = ClockAdvancer()
    result = tbrl.solve(tmp_path / "g.vgdl", time_limit=500, watcher=log, out=tmp_path / "out")
    [run] = result.runs
    assert (run["outcome"], run["actions"], run["steps"]) == ("stuck", ["right", "right"], 2)
    assert result.failures == {"g_lvl0.txt": "out_of_time"} and log.events[-1] == run
    [recorded_run] = read_record(tmp_path / "out").runs
    assert (recorded_run.outcome, [step.action for step in recorded_run.steps]) == ("stuck", run["actions"])
    [rule] = parse((tmp_path / "out" / "theory.vgdl").read_text()).rules
    assert (rule.patient, rule.agent, rule.effect, result.guesses) == ("k1", "me", "killSprite", ())


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_the_limit_holds_while_a_file_is_read(tmp_path):
    os.mkfifo(tmp_path / "g.vgdl")
    start_time = time.monotonic()
    result = tbrl.solve(tmp_path / "g.vgdl", time_limit=0.01, out=tmp_path / "out")
    assert time.monotonic() - start_time < ALLOWED_OVERRUN
    assert (result.runs, result.failures) == ([], {"g.vgdl": "out_of_time"})
    assert json.dumps(result.as_json()) and not (tmp_path / "out").exists()


def test_errors_and_warnings_reach_the_caller(tmp_path, write_game):
    write_game(root="unlisted=block colur=red")
    with pytest.warns(InputWarning, match="colur"), pytest.raises(InputError, match="no bias is named"):
        tbrl.solve(tmp_path / "g.vgdl", time_limit=500, weight={"nothing": 1})


def report_process_id(receiver):
    receiver.append(os.getpid())
    time.sleep(100)


def test_the_child_is_gone_after_an_exception_in_the_parent():
    class FailingReceiver(list):
        def append(self, process_id):
            super().append(process_id)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        call_with_deadline(report_process_id, process_ids := FailingReceiver(), time.monotonic() + 100)
    with pytest.raises(ProcessLookupError):
        os.kill(process_ids[0], 0)


def test_a_child_that_dies_is_a_failure_of_the_environment():
    class KillingReceiver:
        def append(self, process_id):
            os.kill(process_id, signal.SIGKILL)

    with pytest.raises(EnvironmentFailure, match="ended unexpectedly"):
        call_with_deadline(report_process_id, KillingReceiver(), time.monotonic() + 100)
