"""Results do not depend on the hash seed, the load, the process or the environment."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import loky
import pytest

import tbrl

PIN_TO_ONE_CORE = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n"
RUN_ALL_COMMANDS = """
from tbrl.interfaces.cli.main import main
for command in (
    ["solve", "push_freeze", "--runs", "2", "--max-steps", "30"],
    ["solve", "fill_the_gaps", "--agent", "paper", "--runs", "1", "--max-steps", "15"],
    ["theories", "fill_the_gaps", "--given", "type2 avatar > bounceForward"],
    ["ask", "fill_the_gaps", "involves type3", "--effort", "0.1"],
    ["check", "collect_the_key"],
    ["chains", "collect_the_key"],
    ["task", "sofvt"],
):
    main([*command, "--json"])
"""


@pytest.mark.slow
def test_one_seed_gives_one_result_under_another_hash_seed_on_a_busy_cpu(run_python):
    idle_run = run_python("-c", RUN_ALL_COMMANDS, PYTHONHASHSEED="1")
    pin_script = PIN_TO_ONE_CORE if hasattr(os, "sched_setaffinity") else ""
    with subprocess.Popen([sys.executable, "-c", pin_script + "while True: pass"]) as busy_loop:
        try:
            loaded_run = run_python("-c", pin_script + RUN_ALL_COMMANDS, PYTHONHASHSEED="2")
        finally:
            busy_loop.kill()
    assert len([json.loads(line) for line in idle_run.stdout.splitlines()]) == 7
    assert loaded_run.stdout == idle_run.stdout


def test_worker_processes_and_the_parent_give_the_same_rollouts():
    def run_rollout(game):
        state = game.reset(3)
        for action in game.actions * 9:
            state = game.step(state, action)
        return state.sprites(), state.score

    games = [tbrl.load(name) for name in tbrl.bundled_games()]
    with loky.ProcessPoolExecutor(2) as pool:
        assert list(pool.map(run_rollout, games)) == list(map(run_rollout, games))
    assert any(run_rollout(game)[0] != game.reset(3).sprites() for game in games)


def test_the_command_works_by_its_full_path_without_an_activated_environment(tmp_path):
    scripts_directory, prolog_directory = Path(sys.executable).parent, Path(shutil.which("swipl")).parent
    process = subprocess.run(
        [scripts_directory / "tbrl", "solve", "fill_the_gaps", "--theory", "fill_the_gaps", "--json"],
        env={
            "PATH": os.defpath
            if prolog_directory == scripts_directory
            else f"{prolog_directory}{os.pathsep}{os.defpath}"
        },
        cwd=tmp_path,
        capture_output=True,
    )
    assert json.loads(process.stdout)["won"], process.stderr
