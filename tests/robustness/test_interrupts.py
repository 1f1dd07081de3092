"""Ctrl-C stops any command within one second of CPU time, which is independent of the machine's load."""

import os

import pytest

from tbrl.records import read_record

INTERRUPT_DURING_CALL = """
import os, signal, sys, threading, time, traceback
from tbrl.interfaces.cli.main import run_process
signal.signal(signal.SIGINT, signal.default_int_handler)
function_names = sys.argv.pop(1).split()

def send_interrupt():
    '''Send SIGINT once two samples show the same frame, with all of function_names on the stack.'''
    previous_frame = None
    while True:
        time.sleep(0.02)
        frame = sys._current_frames()[threading.main_thread().ident]
        names = [caller.f_code.co_name for caller, _ in traceback.walk_stack(frame)]
        if frame is previous_frame and set(function_names) <= set(names):
            print(time.process_time(), file=sys.__stdout__, flush=True)
            return os.kill(os.getpid(), signal.SIGINT)
        previous_frame = frame

threading.Thread(target=send_interrupt, daemon=True).start()
run_process()
"""
INTERRUPT_ON_ENTRY = """
import signal, sys
from tbrl.interfaces.cli.main import run_process
signal.signal(signal.SIGINT, signal.default_int_handler)
qualified_name = sys.argv.pop(1)

def send_interrupt(frame, event, _):
    if event == "call" and frame.f_code.co_qualname == qualified_name:
        sys.setprofile(None)
        signal.raise_signal(signal.SIGINT)

sys.setprofile(send_interrupt)
run_process()
"""
MANY_KINDS_LEVEL = "A" + "".join("." + chr(48 + index + 200 * (index > 9)) for index in range(40)) + "\n"
UNWINNABLE_LEVEL = "A" + "." * 39 + "\n" + ("." * 38 + "2.\n") * 8 + "1" * 40 + "\n0" + "." * 39 + "\n"
PUSH_RULES = (
    "k0 me > killSprite",
    "me k1 > stepBack",
    "k2 me > bounceForward",
    "k2 k1 > undoAll",
    "me EOS > stepBack",
)
SOLVE_COMMAND = ["solve", "g.vgdl", "--out", "run"]


@pytest.mark.parametrize(
    ("function_names", "game", "command"),
    [
        (
            "select_action ground_program run_interruptibly",
            {"kinds": 40, "level": MANY_KINDS_LEVEL},
            SOLVE_COMMAND,
        ),
        ("ground_rules run_interruptibly", {"kinds": 14}, ["ask", "g.vgdl", "involves k0"]),
        ("iterate_ranked _run_solver", {"kinds": 40}, ["theories", "g.vgdl", "-n", "1000"]),
    ],
    ids=["grounding", "grounding to ask", "ranking"],
)
def test_ctrl_c_stops_a_native_call_within_a_second(
    run_python, write_game, tmp_path, function_names, game, command
):
    write_game(**game)
    initial_cpu_time = sum(os.times()[2:4])
    process = run_python("-c", INTERRUPT_DURING_CALL, function_names, *command)
    assert process.returncode == 130 and "Traceback" not in process.stderr, process.stderr
    assert sum(os.times()[2:4]) - initial_cpu_time - float(process.stdout) < 1
    if "--out" in command:
        assert read_record(tmp_path / "run").runs[-1].outcome is None


def test_ctrl_c_stops_an_endless_prolog_call(run_python):
    program = """from tbrl.engine import Predicate
from tbrl.engine.terms import RawTerm
try: Predicate("system", "findall")("x", RawTerm("(repeat, fail)"))
except KeyboardInterrupt: print(Predicate("lists", "sum_list")([1, 2]))"""
    process = run_python("-c", INTERRUPT_DURING_CALL.replace("run_process()", program), "run_interruptibly")
    assert (process.returncode, process.stdout.split()[-1]) == (0, "3"), process.stderr


@pytest.mark.parametrize(
    "qualified_name",
    [
        "Control.__del__",
        pytest.param("Handle.__del__", marks=pytest.mark.slow),
        "_SolveEventHandler.on_model",
        pytest.param("_SolveEventHandler.on_statistics", marks=pytest.mark.slow),
        "_pyclingo_ast_callback",
        pytest.param("TheorySelector._find_selection.<locals>.store_model", marks=pytest.mark.slow),
    ],
)
def test_ctrl_c_in_a_finaliser_or_a_callback(run_python, write_game, qualified_name):
    write_game(kinds=3, rules=PUSH_RULES, level=UNWINNABLE_LEVEL, root="")
    process = run_python("-c", INTERRUPT_ON_ENTRY, qualified_name, *SOLVE_COMMAND)
    assert process.returncode == 130 and "Traceback" not in process.stderr, process.stderr


def test_a_program_that_catches_ctrl_c_in_grounding_continues_and_exits_cleanly(run_python, write_game):
    write_game(kinds=10)
    program = """import tbrl
try: tbrl.ask("g.vgdl", "involves k0")
except KeyboardInterrupt: print(tbrl.chains("g.vgdl").forward[0])"""
    process = run_python(
        "-c", INTERRUPT_DURING_CALL.replace("run_process()", program), "ground_rules run_interruptibly"
    )
    assert (process.returncode, process.stdout.split()[1:], process.stderr) == (0, ["me"], "")
