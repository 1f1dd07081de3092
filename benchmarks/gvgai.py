"""Level 0 of GVGAI's games, beside OLETS. It needs TBRL_CORPUS. Usage:

    python benchmarks/gvgai.py [tuned | aside | GAME ...] [--observe states] [--seconds S] [--seeds N ...]

By default the agent has the true rules and one run. With `--observe`, it has no rules and 15 runs. The games
are those of baselines/gvgai.csv, of which a third were set aside before any tuning, as in corpus.py.
"""

from argparse import ArgumentParser
from statistics import fmean

from accuracy import COLUMNS, AccuracyWatcher, format_accuracy
from corpus import MAX_RUNS, find_corpus, read_baseline, select_aside_games
from harness import add_job_options, print_header, print_row, run_comparison

from tbrl.interfaces.cli.options import add_planner_option
from tbrl.studies.comparison.play import TrialWatcher

MAX_STEPS = 2001


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=["tuned", "aside"])
    parser.add_argument("--observe", choices=("rules", "events", "states"))
    parser.add_argument("--seconds", type=float, default=60)
    add_job_options(parser, [100])
    add_planner_option(parser)
    args, corpus = parser.parse_args(), find_corpus()
    olets_wins = {
        row["game"]: row["won"] == "1" for row in read_baseline(corpus, "gvgai") if row["player"] == "olets"
    }
    aside = select_aside_games({game: game for game in olets_wins})
    games_by_suite = {"tuned": [game for game in olets_wins if game not in aside], "aside": sorted(aside)}
    games = {
        game: corpus / "gvgai" / f"{game}.txt"
        for suite in args.suites
        for game in games_by_suite.get(suite, [suite])
    }
    arguments = {"level": 0, "max_steps": MAX_STEPS, "time_limit": args.seconds, "set": dict(args.set)}
    arguments |= (
        {"observe": args.observe, "runs": MAX_RUNS} if args.observe else {"theory": "{game}", "runs": 1}
    )
    watcher_type = AccuracyWatcher if args.observe else TrialWatcher
    outcomes = run_comparison(args, games, args.seeds, arguments, watcher_type=watcher_type)
    print_header("Game", "Seed", "Outcome", "Runs", "Steps", "CPU s")
    outcomes_by_game = {}
    for key, outcome in outcomes.items():
        outcomes_by_game.setdefault(key.game, []).append(outcome)
        status = "won" if outcome.win_steps else "".join(outcome.result["failures"].values()) or "error"
        print_row(
            key.game, key.seed, status, len(outcome.runs), outcome.total_steps, f"{outcome.cpu_seconds:.1f}"
        )
    print_header(
        "Games", "Count", "Won, mean over seeds", "OLETS won", "CPU s in all", *COLUMNS * bool(args.observe)
    )
    for suite, suite_games in (games_by_suite | {"all": games}).items():
        if played := [game for game in suite_games if game in outcomes_by_game]:
            suite_outcomes = [outcome for game in played for outcome in outcomes_by_game[game]]
            won = sum(fmean(bool(each.win_steps) for each in outcomes_by_game[game]) for game in played)
            print_row(
                suite,
                len(played),
                f"{won:g} ({won / len(played):.0%})",
                sum(olets_wins[game] for game in played),
                f"{sum(outcome.cpu_seconds for outcome in suite_outcomes):.0f}",
                *(format_accuracy(suite_outcomes) if args.observe else ()),
            )


if __name__ == "__main__":
    main()
