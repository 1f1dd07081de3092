"""Time and memory of each command and its Python function, at a usual size and at ten times that. Usage:

    python benchmarks/speed.py [PATTERN] [--seed N] [--write]

PATTERN selects rows by name. `--write` puts the table in docs/results/speed.md, as `make bench` does.
"""

import json
import os
import platform
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import chdir
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple
from urllib.request import ProxyHandler, Request, build_opener

RESULTS_PAGE = Path(__file__).resolve().parents[1] / "docs" / "results" / "speed.md"
TABLE_PATTERN = re.compile(r"(?<=<!-- make bench -->\n).*?(?=<!-- end -->)", re.S)
RULE = "t0 me > bounceForward"
_INPUTS_PRELUDE = (
    f"import sys; sys.path.insert(0, {str(Path(__file__).resolve().parent)!r})\nfrom inputs import *\n"
)
_TIMER_SCRIPT = """
import os, random, sys, tbrl
function = eval(sys.argv[1].partition("(")[0])
before = sum(os.times()[:4])
exec(sys.argv[1])
print(sum(os.times()[:4]) - before)
"""
_STEP_SETUP = """
def run_steps():
    game, rng = tbrl.load("g.vgdl"), random.Random(0)
    state = game.reset()
    for action in rng.choices(game.actions, k=20_000):
        state = game.reset() if state.outcome else game.step(state, action)
"""
_GYM_SETUP = """
import gymnasium, tbrl.interfaces.gym
def run_episodes():
    env = gymnasium.make("tbrl/VGDL-v0", game="g.vgdl")
    env.reset(seed=0), env.action_space.seed(0)
    for _ in range(5_000):
        if any(env.step(env.action_space.sample())[2:4]):
            env.reset()
"""


class Size(NamedTuple):
    unit: str
    baseline: int
    input_code: str
    """Calls to inputs.py. They run in a separate process, since children inherit their parent's peak RSS."""


class Case(NamedTuple):
    """In `command` and `call`, {n} is the size."""

    name: str
    sizes: tuple[Size, ...]
    command: str
    call: str = ""
    setup: str = ""
    stdin_text: str = ""


KINDS = Size("kinds", 7, "write_game(seed, kind_count=n, area=max(120, 7 * n))")
RULES = Size("rules", 20, "write_game(seed, kind_count=25, rule_count=n, area=240)")
AREA = Size("cells", 120, "write_game(seed, area=n)")
BIASES = Size("biases", 15, "write_game(seed); write_biases(seed, n)")
STEPS = Size("steps", 300, "write_game(seed); write_records(seed, step_count=n)")
REPLAY_AREA = Size("cells", 120, "write_game(seed, area=n); write_records(seed)")
IMPORTED_PLAYERS = Size("players", 27, "write_game(seed); write_play_table(seed, player_count=n)")
PLAYERS = Size("players", 5, "write_game(seed); write_records(seed, player_count=n)")
AGENTS = Size("agents", 1, "write_game(seed); write_play_table(seed)")

CASES = (
    Case("solve", (RULES, AREA), "solve g.vgdl", "tbrl.solve('g.vgdl')"),
    Case(
        "solve, 50 steps",
        (KINDS,),
        "solve g.vgdl --runs 1 --max-steps 50",
        "tbrl.solve('g.vgdl', runs=1, max_steps=50)",
    ),
    Case(
        "solve --prior corpus, 50 steps",
        (KINDS,),
        "solve g.vgdl --prior corpus --runs 1 --max-steps 50",
        "tbrl.solve('g.vgdl', prior='corpus', runs=1, max_steps=50)",
    ),
    Case("solve --bias", (BIASES,), "solve g.vgdl --bias biases", "tbrl.solve('g.vgdl', bias='biases')"),
    Case(
        "solve --agent paper",
        (AREA,),
        "solve g.vgdl --agent paper --runs 3",
        "tbrl.solve('g.vgdl', agent='paper', runs=3)",
    ),
    Case(
        "solve --env",
        (Size("cells a side", 8, ""),),
        "solve --env MiniGrid-DoorKey-8x8-v0 --env-arg size={n}",
        "tbrl.solve(env='MiniGrid-DoorKey-8x8-v0', env_args={{'size': {n}}})",
    ),
    Case("check", (KINDS, RULES), "check g.vgdl", "tbrl.check('g.vgdl')"),
    Case("check --bias", (BIASES,), "check g.vgdl --bias biases", "tbrl.check('g.vgdl', bias='biases')"),
    Case("chains", (KINDS, RULES), "chains g.vgdl --json", "tbrl.chains('g.vgdl').as_json()"),
    Case("theories", (KINDS,), "theories g.vgdl", "tbrl.theories('g.vgdl')"),
    Case(
        "theories --bias",
        (BIASES,),
        "theories g.vgdl --bias biases",
        "tbrl.theories('g.vgdl', bias='biases')",
    ),
    Case(
        "theories --record",
        (STEPS,),
        "theories g.vgdl --record people/p0",
        "tbrl.theories('g.vgdl', record='people/p0')",
    ),
    Case("ask", (KINDS,), f"ask g.vgdl '{RULE}'", f"tbrl.ask('g.vgdl', '{RULE}')"),
    Case(
        "ask --query",
        (KINDS,),
        "ask g.vgdl --query 'deadly(\"t1\")'",
        "tbrl.ask('g.vgdl', query='deadly(\"t1\")')",
    ),
    Case(
        "ask --bias",
        (BIASES,),
        f"ask g.vgdl '{RULE}' --bias biases",
        f"tbrl.ask('g.vgdl', '{RULE}', bias='biases')",
    ),
    Case(
        "ask --record",
        (STEPS,),
        "ask g.vgdl 'involves t1' --record people/p0",
        "tbrl.ask('g.vgdl', 'involves t1', record='people/p0')",
    ),
    Case(
        "shell, 50 commands",
        (KINDS, RULES),
        "shell g.vgdl",
        stdin_text=f"drop {RULE}\nwhynot t1\nrestore\nwhy {RULE}\nforward\n" * 10,
    ),
    Case("play, 300 keys", (AREA,), "play g.vgdl --port 0 --simulated --out out"),
    Case("play --export", (Size("participants", 27, "write_journals(seed, n)"),), "play --export experiment"),
    Case(
        "show, as HTML",
        (STEPS, REPLAY_AREA),
        "show people/p0 -o r.html",
        "tbrl.show('people/p0', out='r.html')",
    ),
    Case(
        "show, as a GIF",
        (STEPS, REPLAY_AREA),
        "show people/p0 -o r.gif",
        "tbrl.show('people/p0', out='r.gif')",
    ),
    Case(
        "import",
        (IMPORTED_PLAYERS,),
        "import play.csv --simulated --out out",
        "tbrl.import_play('play.csv', 'again', simulated=True)",
    ),
    Case(
        "fit",
        (PLAYERS,),
        "fit people --questions questions.csv --workers 1",
        "tbrl.fit_biases('people', questions='questions.csv', workers=1)",
    ),
    Case("analyze", (STEPS, REPLAY_AREA), "analyze people --out out", "tbrl.analyze('people')"),
    Case(
        "fit, on moves",
        (STEPS,),
        "fit people --model semantic --model fitted",
        "tbrl.fit_moves('people', models=['semantic', 'fitted'])",
    ),
    Case(
        "fit, on a task",
        (Size("players", 1, "write_task_records(seed, n)"),),
        "fit people --all-instances --workers 1",
        "tbrl.fit_planner('people', all_instances=True, workers=1)",
    ),
    Case(
        "task",
        (Size("simulations", 100, ""),),
        "task ocvt --protocol --simulations {n}",
        "tbrl.task('ocvt', protocol=True, parameters={{'simulations': {n}}})",
    ),
    Case(
        "compare",
        (Size("seeds", 1, "write_game(seed)"),),
        "compare g.vgdl --condition a: --condition 'b: --prior syntactic' --seeds {n} --workers 1 --out out",
        "tbrl.compare('g.vgdl', dict(a={{}}, b=dict(prior='syntactic')), seeds={n}, workers=1, out='again')",
    ),
    Case(
        "learn-prior",
        (Size("games", 3, "write_games(seed, n)"),),
        "learn-prior games --workers 1 --out out",
        "tbrl.learn_prior('games', workers=1)",
    ),
    Case(
        "study biases",
        (AGENTS,),
        "study biases --questions questions.csv --agents {n} --workers 1 --out out",
        "tbrl.study_biases('again', questions='questions.csv', agents={n}, workers=1)",
    ),
    Case(
        "study representations",
        (AGENTS,),
        "study representations --agents {n} --workers 1 --out out",
        "tbrl.study_representations(agents={n}, workers=1)",
    ),
    Case(
        "study ratings",
        (Size("raters", 27, "write_ratings(seed, n)"),),
        "study ratings ratings.csv --out out",
        "tbrl.study_ratings('ratings.csv', out='again')",
    ),
    Case("Game.step, 20,000 times", (KINDS, AREA), "", "run_steps()", _STEP_SETUP),
    Case("Gymnasium, 5,000 steps", (KINDS, AREA), "", "run_episodes()", _GYM_SETUP),
)


def run_python(arguments: list[str], stdin_text: str = "") -> tuple[float, float, str] | None:
    """Return the CPU seconds, peak megabytes and stdout of a new Python, or None if an input limit is hit."""
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONUTF8": "1"}
    Path("stdin").write_text(stdin_text)
    with open("stdin") as stdin, open("errors", "w") as stderr:
        child = subprocess.Popen(
            [sys.executable, *arguments],
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env=environment,
            text=True,
        )
    with child:
        if "--port" in arguments:
            press_keys(child.stdout.readline().split()[1])
            child.send_signal(signal.SIGINT)
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
    errors = Path("errors").read_text()
    if "the limit" in errors:
        return None
    if "Traceback" in errors or os.waitstatus_to_exitcode(status) not in (0, 1):
        raise SystemExit(f"{shlex.join(arguments)} failed:\n{errors}")
    return (
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10),
        output,
    )


def press_keys(url: str) -> None:
    view, opener = {"turn": -1, "screen": {}}, build_opener(ProxyHandler({}))
    for move in islice(cycle(("left", "right")), 301):
        dialog = view["screen"].get("dialog")
        event = {"action": next(iter(dialog["buttons"])) if dialog else move}
        body = json.dumps({"query": "", "key": "k" * 32, "turn": view["turn"], "event": event}).encode()
        with opener.open(Request(f"{url}turn", body, {"Content-Type": "application/json"})) as reply:
            view = json.load(reply)


def measure_case(case: Case, size: Size, n: int, seed: int) -> tuple[str, str, str]:
    """Return the CPU seconds of the command and of the function, and the larger peak memory."""
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        run_python(["-c", f"{_INPUTS_PRELUDE}seed, n = {seed}, {n}\n{size.input_code}"])
        command = case.command and run_python(
            ["-m", "tbrl", *shlex.split(case.command.format(n=n))], case.stdin_text
        )
        call = case.call and run_python(["-c", case.setup + _TIMER_SCRIPT, case.call.format(n=n)])
    if command is None or call is None:
        return "refused", "refused", "refused"
    peak = max(result[1] for result in (command, call) if result)
    return command and f"{command[0]:.2f}", call and f"{float(call[2].split()[-1]):.2f}", f"{peak:.0f}"


def iterate_rows(pattern: str, seed: int) -> Iterator[list[str]]:
    for case in CASES:
        for size in (size for size in case.sizes if re.search(pattern, f"{case.name}: {size.unit}")):
            columns = zip(
                *(measure_case(case, size, n, seed) for n in (size.baseline, 10 * size.baseline)), strict=True
            )
            row = [case.name, f"{size.baseline:,} → {10 * size.baseline:,} {size.unit}"]
            row += [" → ".join(cells) if any(cells) else "" for cells in columns]
            print(*row, sep=" | ", flush=True)
            yield row


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--seed", type=int, default=100, help="the seed of the inputs (tuning used 0 to 99)")
    parser.add_argument("--write", action="store_true")
    args = parser.parse_args()
    header = [["What", "Size", "Command, s", "Function, s", "Peak MB"], ["---", "---", *["--:"] * 3]]
    table = "\n".join(f"| {' | '.join(row)} |" for row in (*header, *iterate_rows(args.pattern, args.seed)))
    if args.write:
        machine = f"Measured on {describe_processor()}, with Python {platform.python_version()}."
        RESULTS_PAGE.write_text(
            TABLE_PATTERN.sub(lambda _: f"{table}\n\n{machine}\n", RESULTS_PAGE.read_text("utf-8")), "utf-8"
        )


def describe_processor() -> str:
    cpu_info = Path("/proc/cpuinfo")
    match = re.search(r"model name\s*: (.*)", cpu_info.read_text()) if cpu_info.exists() else None
    return f"one core of {match[1] if match else platform.machine()}"


if __name__ == "__main__":
    main()
