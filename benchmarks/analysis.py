"""The speed of `tbrl analyze`, and the agreement of its measures between seeds. Usage:

    python benchmarks/analysis.py seven|fmri --out DIR [GAME ...] [--seeds N ...]

`seven` follows the default agent's three runs of each of the paper's games. `fmri` needs TBRL_CORPUS, and
follows a random player from states, for 100 steps on each of a game's first three levels. DIR keeps the
records. Times are CPU times in one process, with no scorer compiled beforehand.
"""

import os
import time
import warnings
from argparse import ArgumentParser
from pathlib import Path
from random import Random
from statistics import correlation

from harness import print_header, print_row
from moves import GAMES

import tbrl
from tbrl.errors import InputWarning
from tbrl.language import read_game
from tbrl.process import raise_gc_thresholds
from tbrl.records import Header, Recorder, RunEnd
from tbrl.records.entries import VERSION
from tbrl.studies.tables import Rows

LEVEL_COUNT, STEPS_PER_LEVEL, REPEAT_PROBABILITY = 3, 100, 0.7
MEASURES = ("belief_change", "surprise", "entropy", "action_probability")


def record_random_play(path: Path, directory: Path) -> None:
    rng, action = Random(path.stem), "wait"
    with Recorder(directory, Header(VERSION, settings={"observe": "states"}, player="random")) as recorder:
        for theory, level in read_game(path)[:LEVEL_COUNT]:
            game, step_count = tbrl.Game(theory, level), 0
            while step_count < STEPS_PER_LEVEL:
                state = game.reset(seed := rng.randrange(2**31))
                recorder.record_start(game, seed)
                while step_count < STEPS_PER_LEVEL and not state.outcome:
                    action = action if rng.random() < REPEAT_PROBABILITY else rng.choice(game.actions)
                    state, report = game.trace(state, action)
                    recorder.record_step(theory, action, state, report)
                    step_count += 1
                recorder.write_entry(RunEnd(state.outcome or "stuck"))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=("seven", "fmri"))
    parser.add_argument("games", nargs="*")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1])
    args = parser.parse_args()
    raise_gc_thresholds()
    warnings.simplefilter("ignore", InputWarning)
    fmri = Path(os.environ.get("TBRL_CORPUS", ""), "fmri")
    fmri_games = sorted(path.name.removesuffix("_lvl0.txt") for path in fmri.glob("*_lvl0.txt"))
    rows_by_seed: dict[int, Rows] = {seed: [] for seed in args.seeds}
    total_seconds = 0.0
    print_header("Game", "Steps", "ms a step")
    for game in args.games or (GAMES if args.suite == "seven" else fmri_games):
        if not (directory := args.out / game).exists():
            if args.suite == "seven":
                tbrl.solve(game, runs=3, keep_playing=True, max_steps=250, seed=100, out=directory)
            else:
                record_random_play(fmri / f"{game}.txt", directory)
        start_time = time.process_time()
        for seed, rows in rows_by_seed.items():
            rows += (steps := tbrl.analyze(directory, seed=seed).steps)
        total_seconds += (seconds := (time.process_time() - start_time) / len(args.seeds))
        print_row(game, len(steps), f"{1000 * seconds / len(steps):.1f}")
    first, *others = rows_by_seed.values()
    print_row("All", len(first), f"{1000 * total_seconds / len(first):.1f}")
    for second in others:
        updates = [
            pair for pair in zip(first, second, strict=True) if any(row["belief_change"] for row in pair)
        ]
        print_header("Measure", f"r, {len(first)} steps", f"r, {len(updates)} steps that change beliefs")
        for name in MEASURES:
            samples = (zip(first, second, strict=True), updates)
            print_row(
                name,
                *(
                    f"{correlation(*zip(*((a[name], b[name]) for a, b in each), strict=True)):.3f}"
                    for each in samples
                ),
            )


if __name__ == "__main__":
    main()
