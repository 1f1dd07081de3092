"""The games of Tomov et al. (2023), beside people and other agents. It needs TBRL_CORPUS. Usage:

    python benchmarks/fmri.py [GAME ...] [--observe MODE] [--seconds S] [--seeds N ...]

As in baselines/fmri.csv, the two sokobans are left out, and two wins in a row advance a level, up to level 8,
within 1,600 steps. Every tick counts as a step. Steps to a first win are also given without the waits.
"""

from argparse import ArgumentParser
from collections.abc import Iterator
from itertools import groupby, takewhile
from operator import itemgetter
from statistics import mean, median

from corpus import MAX_STEPS, find_corpus, read_baseline
from harness import add_job_options, print_header, print_row, run_comparison

from tbrl.interfaces.cli.options import add_planner_option
from tbrl.studies.comparison.outcomes import TrialOutcome

CHECKPOINTS = (400, 800, 1600)
MAX_LEVEL, WINS_TO_ADVANCE, MAX_RUNS = 8, 2, 100


def count_levels_reached(outcome: TrialOutcome) -> list[int]:
    """Return the levels completed by each of CHECKPOINTS. A level that is not completed ends the count."""
    advance_steps = list(takewhile(bool, map(outcome.level_win_steps.get, outcome.level_names)))
    return [min(MAX_LEVEL, sum(steps <= limit for steps in advance_steps)) for limit in CHECKPOINTS]


def iterate_first_wins(outcome: TrialOutcome) -> Iterator[tuple[int, int]]:
    """Yield the steps to a first win on each level that was reached, with and without the waits."""
    for level, level_runs in groupby(outcome.runs, key=itemgetter("level")):
        runs = list(level_runs)
        if "win" in (run_outcomes := [run["outcome"] for run in runs]):
            actions = [action for run in runs[: run_outcomes.index("win") + 1] for action in run["actions"]]
            yield len(actions), len(actions) - actions.count("wait")
        if level not in outcome.level_win_steps:
            return


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("games", nargs="*")
    parser.add_argument("--observe", choices=("rules", "events", "states"), default="states")
    parser.add_argument("--seconds", type=float, default=240)
    add_job_options(parser, [100])
    add_planner_option(parser)
    args, corpus = parser.parse_args(), find_corpus()
    names = sorted(path.name.removesuffix("_lvl0.txt") for path in (corpus / "fmri").glob("*_lvl0.txt"))
    names = args.games or [name for name in names if not name.endswith("sokoban")]
    arguments = {
        "observe": args.observe,
        "runs": MAX_RUNS,
        "wins_to_advance": WINS_TO_ADVANCE,
        "max_steps": MAX_STEPS,
        "max_total_steps": CHECKPOINTS[-1],
        "time_limit": args.seconds,
        "set": dict(args.set),
    }
    outcomes = run_comparison(
        args, {name: corpus / "fmri" / f"{name}.txt" for name in names}, args.seeds, arguments
    )
    level_columns = [f"Level at {limit:,}" for limit in CHECKPOINTS]
    print_header("Game", "Seed", *level_columns, "CPU s")
    for key, outcome in outcomes.items():
        print_row(key.game, key.seed, *count_levels_reached(outcome), f"{outcome.cpu_seconds:.0f}")
    print_header("Player", "Median steps to a first win", *level_columns)
    first_wins = [steps for outcome in outcomes.values() for steps in iterate_first_wins(outcome)] or [(0, 0)]
    ticks, presses = map(median, zip(*first_wins, strict=True))
    levels = (
        f"{mean(column):.2f}" for column in zip(*map(count_levels_reached, outcomes.values()), strict=True)
    )
    print_row(f"tbrl, from {args.observe}", f"{ticks:g} ({presses:g} without waits)", *levels)
    for row in read_baseline(corpus, "fmri"):
        print_row(*row.values())


if __name__ == "__main__":
    main()
