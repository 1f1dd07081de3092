"""The win rate, step count and CPU time of `tbrl solve`, with no rule known at the start.

A set is one trial: three runs of at most 250 steps on one level. Usage:

    python benchmarks/solve.py [SUITE ...] [--seeds FIRST COUNT] [--jobs N] [-- OPTIONS FOR SOLVE]

The CPU time excludes a process's start-up. The memory is the peak of a worker, which plays many sets.
"""

import resource
import sys
from argparse import ArgumentError, ArgumentParser
from collections.abc import Iterable
from pathlib import Path
from statistics import mean, median

from harness import print_header, print_row, run_comparison

import tbrl
from tbrl.interfaces.cli.commands.compare import parse_options
from tbrl.interfaces.cli.options import add_runner_options
from tbrl.language import bundled_games, find_game_files, read_theory
from tbrl.studies.comparison.outcomes import TrialOutcome
from tbrl.studies.comparison.play import TrialWatcher

BENCHMARK_DIRECTORY = Path(__file__).parent
PROTOCOL = ["--runs", "3", "--keep-playing", "--max-steps", "250"]


class MemoryWatcher(TrialWatcher):
    def measure_result(self, *_: object) -> float:
        """Return the peak memory of this process in megabytes."""
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
            2**20 if sys.platform == "darwin" else 2**10
        )


def find_suites() -> dict[str, list[tuple[Path, Path]]]:
    """Return each suite's games and levels: the paper's seven, then each directory beside this file."""
    paper_games = {
        name: find_game_files(name)[0] for name in bundled_games() if read_theory(name).dialect == "paper"
    }
    suites = {"seven": [(path, path.with_name(f"{name}_lvl0.txt")) for name, path in paper_games.items()]}
    for level in sorted(BENCHMARK_DIRECTORY.glob("*/*_lvl*.txt")):
        name = level.stem.rpartition("_lvl")[0]
        suites.setdefault(level.parent.name, []).append(
            (paper_games.get(name, level.with_name(f"{name}.vgdl")), level)
        )
    return suites


def load_levels(names: Iterable[str]) -> dict[str, tbrl.Game]:
    """Return the levels of the suites in `names`, by the stem of their file. A name may be such a stem."""
    suites = find_suites()
    suites |= {level.stem: [(game, level)] for pairs in suites.values() for game, level in pairs}
    return {level.stem: tbrl.load(game, level) for name in names for game, level in suites[name]}


def print_sets(name: str, sets: list[TrialOutcome]) -> None:
    steps_to_win = [each.win_steps[0] for each in sets if each.win_steps]
    print_row(
        name,
        len(sets),
        f"{len(steps_to_win) / len(sets):.0%}",
        f"{mean(bool(each.runs) and each.runs[-1]['outcome'] == 'win' for each in sets):.0%}",
        f"{mean([run['outcome'] == 'stuck' for each in sets for run in each.runs] or [0]):.0%}",
        f"{median(steps_to_win):.0f}" if steps_to_win else "-",
        f"{median(each.cpu_seconds for each in sets):.1f}",
        f"{max(each.cpu_seconds for each in sets):.1f}",
        f"{max(each.result['measures'] or 0 for each in sets):.0f}",
    )


def main() -> None:
    words = [*sys.argv[1:], "--"]
    separator_index, suites = words.index("--"), find_suites()
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=list(suites))
    parser.add_argument("--seeds", nargs=2, type=int, default=(100, 10), metavar=("FIRST", "COUNT"))
    parser.add_argument("--jobs", type=int, dest="workers", help="the same as --workers")
    add_runner_options(parser, required=False)
    args = parser.parse_args(words[:separator_index])
    try:
        arguments = parse_options([*PROTOCOL, *words[separator_index + 1 : -1]])
    except ArgumentError as error:
        parser.error(str(error))
    seeds = range(args.seeds[0], sum(args.seeds))
    outcomes = run_comparison(args, load_levels(args.suites), seeds, arguments, watcher_type=MemoryWatcher)
    print_header(
        *("Level", "Sets", "With a win", "Third run won", "Runs stuck", "Median steps to a win"),
        *("Median CPU s", "Max CPU s", "Max MB"),
    )
    for suite in args.suites:
        levels = [level.stem for _, level in suites[suite]] if suite in suites else [suite]
        groups = {level: [level] for level in levels} | ({f"**{suite}**": levels} if suite in suites else {})
        for name, group in groups.items():
            if sets := [outcome for key, outcome in outcomes.items() if key.game in group]:
                print_sets(name, sets)


if __name__ == "__main__":
    main()
