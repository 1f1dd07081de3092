"""The engine's speed and memory, as Markdown tables. Needs TBRL_CORPUS, and python3.11 for the peers.

    python benchmarks/engine.py            memory, speed against the peers, and speed by area
    python benchmarks/engine.py sweep      500 random steps on every level of the corpus, slowest first

Play is uniformly random, in episodes of up to 100 steps, and is timed in CPU seconds.
"""

import argparse
import csv
import os
import random
import resource
import statistics
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from tbrl.engine import Game, Predicate, Rules
from tbrl.errors import InputError, InputWarning
from tbrl.language import Params, Placement, read_game

EPISODE_LENGTH = 100
REPEAT_COUNT = 5
# Steps per CPU second, each with `measure_python_loop()` on the machine that measured it: GVGAI's copy+step
# (commit e58ff65, Java 17), and the step of the faster of py-vgdl (e1d491c) and EMPA (8df431a).
PEERS = {
    ("sokoban", 0): ((44_660, 47.79e6), (9_821, 38.89e6)),
    ("bait", 1): ((61_816, 50.56e6), (8_865, 37.99e6)),
    ("zelda", 0): ((36_071, 46.47e6), (1_954, 37.97e6)),
    ("aliens", 0): ((19_174, 40.85e6), (4_473, 37.50e6)),
}
YARDSTICK_PYTHON = "python3.11"
"""The loop's rate differs between versions, and the peers' figures are tied to this one."""
YARDSTICK_SCRIPT = """
import time
def measure_rate():
    start_time, s = time.process_time(), 0
    for i in range(10**7):
        s += i & 3
    return 10**7 / (time.process_time() - start_time)
print(measure_rate())
"""

_run_episodes = Predicate("engine_benchmark", "time_episodes", Path(__file__).resolve().with_suffix(".pl"))
type RateFunction = Callable[[Game, list[list[str]]], float]


def measure_python_loop() -> float:
    """Return the iterations per CPU second of the loop that rescales the peers' figures."""
    return float(subprocess.check_output([YARDSTICK_PYTHON, "-c", YARDSTICK_SCRIPT], text=True))


def generate_episodes(game: Game, count: int) -> list[list[str]]:
    rng = random.Random(0)
    return [rng.choices(game.actions, k=EPISODE_LENGTH) for _ in range(count)]


def measure_prolog_rate(game: Game, episodes: list[list[str]]) -> float:
    steps, seconds = _run_episodes(game.rules, game.reset(), episodes)
    return float(steps / seconds)


def measure_python_rate(game: Game, episodes: list[list[str]]) -> float:
    steps, start_time = 0, time.process_time()
    for seed, actions in enumerate(episodes):
        state = game.reset(seed)
        for action in actions:
            state = game.step(state, action)
            steps += 1
            if state.outcome:
                break
    return steps / (time.process_time() - start_time)


def measure_median_rates(measure_rate: RateFunction, game: Game, episode_count: int) -> tuple[float, float]:
    """Return the medians of steps per second and of the Python loop's rate, measured alternately."""
    action_sequences = generate_episodes(game, episode_count)
    rates, loops = zip(
        *((measure_rate(game, action_sequences), measure_python_loop()) for _ in range(REPEAT_COUNT)),
        strict=True,
    )
    return statistics.median(rates), statistics.median(loops)


def load_gvgai_game(corpus: Path, name: str, level: int) -> Game:
    return Game(*read_game(corpus / "gvgai" / f"{name}.txt")[level])


def tabulate_peers(corpus: Path) -> Iterator[str]:
    yield "| Game | In Prolog | GVGAI copy+step | Ratio | From Python | Python peer | Ratio |"
    yield "|---|--:|--:|--:|--:|--:|--:|"
    for (name, level), figures in PEERS.items():
        game, row = load_gvgai_game(corpus, name, level), f"| {name} |"
        for measure_rate, episode_count, (peer, peer_loop) in zip(
            (measure_prolog_rate, measure_python_rate), (500, 150), figures, strict=True
        ):
            step_rate, loop = measure_median_rates(measure_rate, game, episode_count)
            rescaled = peer * loop / peer_loop
            row += f" {step_rate:,.0f} | {rescaled:,.0f} | {step_rate / rescaled:.2f} |"
        yield row


def enlarge_level(game: Game, factor: int) -> Game:
    """Multiply the level's height by `factor` with copies of its walls and floor, at the same cell size."""
    level = game.level
    static_placements = [p for p in level.placements if p.kind in ("wall", "floor", "background")]
    extra = [
        Placement(p.kind, p.x, p.y + n * level.height) for n in range(1, factor) for p in static_placements
    ]
    options = {"square_size": 800 // max(level.width, level.height), **game.theory.options}
    theory = replace(game.theory, options=Params(options))
    return Game(theory, replace(level, height=level.height * factor, placements=(*level.placements, *extra)))


def tabulate_area(corpus: Path) -> Iterator[str]:
    yield "| Game | Slowdown at ten times the area, in Prolog | From Python |"
    yield "|---|--:|--:|"
    for name, level in PEERS:
        small = load_gvgai_game(corpus, name, level)
        large, action_sequences = enlarge_level(small, 10), generate_episodes(small, 150)
        slowdowns = (
            statistics.median(
                measure_rate(small, action_sequences) / measure_rate(large, action_sequences)
                for _ in range(REPEAT_COUNT)
            )
            for measure_rate in (measure_prolog_rate, measure_python_rate)
        )
        yield f"| {name} | " + " | ".join(f"{slowdown:.2f}" for slowdown in slowdowns) + " |"


def get_peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def tabulate_memory(corpus: Path) -> Iterator[str]:
    yield "| After, from Python | Peak memory, MB |"
    yield "|---|--:|"
    game, rng = load_gvgai_game(corpus, "zelda", 0), random.Random(0)
    state, actions = game.reset(), game.actions
    for steps in range(1, 10**6 + 1):
        state = game.reset(steps) if state.outcome else game.step(state, rng.choice(actions))
        if steps in (10**5, 10**6):
            yield f"| {steps:,} steps of zelda | {get_peak_megabytes():.1f} |"
    game = Game(*read_game("fill_the_gaps")[0])
    state, start_time = game.reset(), time.process_time()
    for count in range(1, 10**5 + 1):
        Rules(game.theory).step(state, "down")
        if count in (10**4, 10**5):
            milliseconds = 1000 * (time.process_time() - start_time) / count
            label = f"{count:,} theories loaded and stepped, {milliseconds:.2f} ms each"
            yield f"| {label} | {get_peak_megabytes():.1f} |"


def tabulate_sweep(corpus: Path) -> Iterator[str]:
    with open(corpus / "index.csv", newline="") as index:
        paths = [corpus / row["corpus"] / f"{row['game']}.txt" for row in csv.DictReader(index)]
    rates: list[tuple[float, str]] = []
    warnings.simplefilter("ignore", InputWarning)
    for path in paths:
        try:
            games = [Game(*pair) for pair in read_game(path)]
        except InputError as error:
            print(f"refused: {error.headline}", file=sys.stderr)
            continue
        rates += [
            (measure_random_play(game, 500), f"{path.parent.name}/{Path(game.level.name).stem}")
            for game in games
        ]
    rates.sort()
    yield "| Level | Steps per second from Python |"
    yield "|---|--:|"
    yield from (f"| {name} | {rate:,.0f} |" for rate, name in rates[:15])
    yield f"| median of all {len(rates)} | {rates[len(rates) // 2][0]:,.0f} |"


def measure_random_play(game: Game, steps: int) -> float:
    """Return the steps per CPU second over `steps` random actions, with a reset whenever the game ends."""
    state, start_time = game.reset(), time.process_time()
    for seed, action in enumerate(random.Random(0).choices(game.actions, k=steps)):
        state = game.step(game.reset(seed) if state.outcome else state, action)
    return steps / (time.process_time() - start_time)


def main() -> None:
    tables = {
        "memory": tabulate_memory,
        "peers": tabulate_peers,
        "area": tabulate_area,
        "sweep": tabulate_sweep,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table", nargs="?", choices=tables)
    selected = parser.parse_args().table
    if not os.environ.get("TBRL_CORPUS"):
        parser.exit(0, "skipped: set TBRL_CORPUS to the directory that holds gvgai/ and empa/\n")
    for name in [selected] if selected else ["memory", "peers", "area"]:
        for line in (*tables[name](Path(os.environ["TBRL_CORPUS"])), ""):
            print(line)


if __name__ == "__main__":
    main()
