"""Prolog's start-up, interruption and shutdown, each tested in a subprocess."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tbrl

PLAY_STEP_SCRIPT = """
from tbrl.engine import *
from tbrl.language import read_game
def play_step():
    game = Game(*read_game("fill_the_gaps")[0])
    return game.step(game.reset(), "up").score
"""


def run_script(script, cwd=None, **environment):
    command = [sys.executable, "-c", script]
    process = subprocess.run(
        command, capture_output=True, text=True, cwd=cwd, env=os.environ | environment, timeout=120
    )
    return process.returncode, process.stdout.strip(), process.stderr


def test_prolog_starts_lazily_and_exits_silently_with_threads_and_forks():
    script = f"""{PLAY_STEP_SCRIPT}
import multiprocessing, sys, threading
assert "pyswip.core" not in sys.modules
thread = threading.Thread(target=play_step)
thread.start(), thread.join()
play_step()
child = multiprocessing.get_context("fork").Process(target=play_step)
child.start(), child.join()
print(play_step(), child.exitcode)
"""
    assert run_script(script) == (0, "0 0", "")


def test_calls_do_not_leak_memory():
    script = """
import resource, sys
from tbrl.engine import Predicate
successor, peaks = Predicate("system", "succ", brief=True), []
for _ in range(2):
    for number in range(60_000):
        successor(number)
    peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
print((peaks[1] - peaks[0]) / (2**20 if sys.platform == "darwin" else 2**10) < 5)
"""
    assert run_script(script) == (0, "True", "")


def test_a_missing_prolog_gives_one_line_of_install_advice():
    script = f"""{PLAY_STEP_SCRIPT}
try:
    play_step()
except PrologMissingError as error:
    print(error)
"""
    status, stdout, stderr = run_script(script, LIBSWIPL_PATH="/no/such/libswipl.so", SWI_HOME_DIR="/no/such")
    assert (status, stderr, stdout.count("\n")) == (0, "", 0)
    assert "apt-get install swi-prolog-nox" in stdout


def test_the_package_path_may_contain_quotes_and_non_ascii_characters(tmp_path):
    install_directory = tmp_path / 'l\'été "2"'
    shutil.copytree(
        Path(tbrl.__file__).parent, install_directory / "tbrl", ignore=shutil.ignore_patterns("__pycache__")
    )
    script = f"{PLAY_STEP_SCRIPT}\nimport tbrl\nprint(play_step(), 'l\\'' in tbrl.__file__)"
    assert run_script(script, cwd=install_directory, LC_ALL="C", PYTHONPATH=str(install_directory)) == (
        0,
        "0 True",
        "",
    )


def run_with_interrupt(goal, handler="default_int_handler", receiver="threading.main_thread()", setup=""):
    """Send SIGINT to the thread `receiver` while Prolog runs `goal`, and then step a game."""
    return run_script(f"""{PLAY_STEP_SCRIPT}
import signal, threading
signal.signal(signal.SIGINT, signal.{handler})
{setup}
probes = {str(Path(__file__).with_name("probes.pl"))!r}
Predicate("probes", "echo", probes)(1)

def send_interrupt():
    threading.Event().wait(0.2)
    signal.pthread_kill({receiver}.ident, signal.SIGINT)

try:
    threading.Thread(target=send_interrupt).start()
    print(Predicate("probes", {goal!r})())
except KeyboardInterrupt:
    print("stopped")
print(play_step())
""")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"setup": "thread = threading.Thread(target=play_step); thread.start(); thread.join()"},
        {"receiver": "threading.current_thread()"},
    ],
    ids=["default", "Prolog started in another thread", "the signal goes to another thread"],
)
def test_ctrl_c_stops_a_query_and_the_engine_remains_usable(options):
    assert run_with_interrupt("loop_forever", **options) == (0, "stopped\n0", "")


def test_a_query_completes_if_sigint_is_ignored():
    assert run_with_interrupt("sleep_briefly", handler="SIG_IGN") == (0, "done\n0", "")


def test_a_query_that_is_stopped_before_it_starts_never_runs():
    script = """
from tbrl.engine import Predicate, PrologError
from tbrl.engine.terms import format_compound
stoppable = Predicate("bridge", "call_stoppable", brief=True)
Predicate("bridge", "stop_call", brief=True)(7)
print(stoppable(8, format_compound("succ", 1)))
try: stoppable(7, format_compound("succ", 1))
except PrologError: print("stopped")
"""
    assert run_script(script) == (0, "2\nstopped", "")
