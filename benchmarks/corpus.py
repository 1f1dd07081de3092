"""Learning outside games from events or states, beside EMPA. It needs TBRL_CORPUS. Usage:

    python benchmarks/corpus.py [SUITE | GAME ...] [--observe states] [--seconds S] [--seeds N ...]

Levels are played in order, with at most 15 runs each and one budget of CPU seconds for the game. The suites:

- `measured`: the games in baselines/empa.csv, beside the corpus.
- `tuned` and `aside`: EMPA's and all turn-based games. A third were set aside before any tuning: whole
  families, in the order of their names' SHA-256.
- `colas` and `reason-to-play`: the games in py-vgdl-family, beside the corpus. Nothing was tuned on them.
"""

import csv
import hashlib
import os
import re
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from statistics import geometric_mean

from accuracy import COLUMNS, AccuracyWatcher, format_accuracy
from harness import add_job_options, print_header, print_row, run_comparison

from tbrl.studies.comparison.outcomes import TrialOutcome
from tbrl.studies.comparison.trials import TrialKey

MAX_RUNS, MAX_STEPS = 15, 2000


def select_aside_games(families: dict[str, str], excluded_families: Collection[str] = ()) -> list[str]:
    """Return a third of the games of `families`: whole families, in the order of their names' SHA-256."""
    aside: list[str] = []
    for family in sorted(
        set(families.values()).difference(excluded_families),
        key=lambda name: hashlib.sha256(name.encode()).digest(),
    ):
        if 3 * len(aside) < len(families):
            aside += [game for game in families if families[game] == family]
    return aside


def find_corpus() -> Path:
    if not os.environ.get("TBRL_CORPUS"):
        print("skipped: TBRL_CORPUS is not set")
        raise SystemExit(0)
    return Path(os.environ["TBRL_CORPUS"]).resolve()


def read_baseline(corpus: Path, name: str) -> list[dict[str, str]]:
    with (corpus.parent / "baselines" / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def read_suites(corpus: Path, measured: set[str]) -> tuple[dict[str, list[str]], set[str]]:
    """Return the games of each suite, and the set of turn-based games."""
    with (corpus / "index.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["corpus"] == "empa" or row["tier"] == "turn"]
    families = {f"{row['corpus']}/{row['game']}": re.sub(r"^variant_|_\d+$", "", row["game"]) for row in rows}
    aside = select_aside_games(families, measured)
    games_by_suite = {
        "measured": [f"empa/{game}" for game in sorted(measured)],
        "tuned": [game for game in families if game not in aside],
        "aside": sorted(aside),
    }
    for suite in ("colas", "reason-to-play"):
        directory = f"../py-vgdl-family/{suite}"
        levels = sorted((corpus / directory).glob("*_lvl0.txt"))
        games_by_suite[suite] = [f"{directory}/{level.stem.removesuffix('_lvl0')}" for level in levels]
    return games_by_suite, {f"{row['corpus']}/{row['game']}" for row in rows if row["tier"] == "turn"}


def format_win_rate(outcomes: list[TrialOutcome]) -> str:
    won_count = sum(len(outcome.level_win_steps) for outcome in outcomes)
    level_count = sum(len(outcome.level_names) for outcome in outcomes)
    return f"{won_count} of {level_count} ({won_count / max(1, level_count):.0%})"


def count_level_steps(outcome: TrialOutcome, level: str) -> int:
    return sum(run["steps"] for run in outcome.runs if run["level"] == level)


def print_empa_comparison(outcomes: dict[TrialKey, TrialOutcome], baseline: list[dict[str, str]]) -> None:
    """Compare each seed of tbrl with each seed of EMPA, on the levels that both won."""
    pairs = defaultdict(list)
    for row in (row for row in baseline if row["won"] == "1"):
        for outcome in (outcome for key, outcome in outcomes.items() if key.game == f"empa/{row['game']}"):
            if (level := outcome.level_names[int(row["level"])]) in outcome.level_win_steps:
                steps, seconds = count_level_steps(outcome, level), outcome.result["cpu_seconds"][level]
                pairs[row["game"]].append((steps, int(row["steps"]), seconds, float(row["cpu_seconds"])))
    if pairs:
        print_header("Game", "Steps ÷ EMPA's", "CPU ÷ EMPA's")
        pairs["all"] = [row for game_rows in pairs.values() for row in game_rows]
    for game, rows in pairs.items():
        steps, seconds = (geometric_mean(row[n] / row[n + 1] for row in rows) for n in (0, 2))
        print(f"| {game} | {steps:.2f} | {seconds:.3f} |")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=["measured"])
    parser.add_argument("--observe", choices=("rules", "events", "states"), default="events")
    parser.add_argument("--seconds", type=float, default=240)
    add_job_options(parser, [100])
    args = parser.parse_args()
    corpus = find_corpus()
    baseline = read_baseline(corpus, "empa")
    games_by_suite, turn_based_games = read_suites(corpus, {row["game"] for row in baseline})
    games = {
        game: corpus / f"{game}.txt" for suite in args.suites for game in games_by_suite.get(suite, [suite])
    }
    arguments = {
        "runs": MAX_RUNS,
        "max_steps": MAX_STEPS,
        "observe": args.observe,
        "time_limit": args.seconds,
    }
    outcomes = run_comparison(args, games, args.seeds, arguments, watcher_type=AccuracyWatcher)
    print_header("Game", "Seed", "Levels won", "Steps on each level", "CPU s", *COLUMNS)
    for key, outcome in outcomes.items():
        levels, won_levels = outcome.level_names, outcome.level_win_steps
        print_row(
            key.game,
            key.seed,
            f"{len(won_levels)} of {len(levels)}",
            " ".join(
                str(count_level_steps(outcome, level)) if level in won_levels else "-" for level in levels
            ),
            f"{outcome.cpu_seconds:.0f}",
            *format_accuracy([outcome]),
        )
    print_header("Games", "Levels won", "In EMPA's corpus", "Turn-based", *COLUMNS)
    for suite in (suite for suite in games_by_suite if suite in args.suites):
        suite_games = set(games_by_suite[suite])
        empa_games = {game for game in suite_games if game.startswith("empa/")}
        parts = [
            [outcome for key, outcome in outcomes.items() if key.game in part]
            for part in (suite_games, empa_games, suite_games & turn_based_games)
        ]
        print_row(suite, *map(format_win_rate, parts), *format_accuracy(parts[0]))
    print_empa_comparison(outcomes, baseline)


if __name__ == "__main__":
    main()
