"""Boxoban with the true rules: one run a level, within a limit of CPU seconds. It needs TBRL_CORPUS. Usage:

    python benchmarks/boxoban.py [hard | unfiltered] [--levels FIRST LAST] [--seconds S] [--set NAME=VALUE]

The levels are in puzzles/, beside the corpus, and are played under GVGAI's realsokoban. Hard levels 0 to 69
were set aside before any tuning.
"""

from argparse import ArgumentParser
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from corpus import MAX_STEPS, find_corpus
from harness import add_job_options, print_header, print_row, run_comparison

import tbrl
from tbrl.interfaces.cli.options import add_planner_option

LEVEL_CHARACTERS = str.maketrans("# $.@", "w.*oA")


def read_levels(path: Path) -> list[str]:
    """Return the layouts in a Boxoban file, in the characters of realsokoban."""
    blocks = path.read_text(encoding="utf-8").split(";")[1:]
    return [block.partition("\n")[2].strip("\n").translate(LEVEL_CHARACTERS) for block in blocks]


def load_level(game_path: Path, layout: str) -> tbrl.Game:
    with TemporaryDirectory() as directory:
        (level_path := Path(directory, "level.txt")).write_text(layout, encoding="utf-8")
        return tbrl.load(game_path, level_path)


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("suite", nargs="?", choices=["hard", "unfiltered"], default="hard")
    parser.add_argument("--levels", nargs=2, type=int, default=[0, 69], metavar=("FIRST", "LAST"))
    parser.add_argument("--seconds", type=float, default=10)
    add_job_options(parser, [100])
    add_planner_option(parser)
    args, corpus = parser.parse_args(), find_corpus()
    layouts = read_levels(corpus.parent / "puzzles" / f"boxoban_{args.suite}.txt")
    game_path = corpus / "gvgai" / "realsokoban.txt"
    games = {
        str(index): load_level(game_path, layouts[index])
        for index in range(args.levels[0], args.levels[1] + 1)
    }
    arguments = {
        "theory": game_path,
        "runs": 1,
        "max_steps": MAX_STEPS,
        "time_limit": args.seconds,
        "set": dict(args.set),
    }
    outcomes = run_comparison(args, games, args.seeds, arguments)
    print_header("Level", "Steps", "CPU s")
    for key, outcome in outcomes.items():
        print_row(key.game, *outcome.win_steps or "-", f"{outcome.cpu_seconds:.1f}")
    cpu_seconds = [outcome.cpu_seconds for outcome in outcomes.values()]
    step_counts = [
        steps for each in outcomes.values() if each.cpu_seconds <= args.seconds for steps in each.win_steps
    ]
    print_header("Levels", "Won", "Median steps", "Median CPU s", "Maximum CPU s")
    median_steps = f"{median(step_counts):g}" if step_counts else "-"
    print_row(
        len(cpu_seconds),
        len(step_counts),
        median_steps,
        f"{median(cpu_seconds):.1f}",
        f"{max(cpu_seconds):.1f}",
    )


if __name__ == "__main__":
    main()
