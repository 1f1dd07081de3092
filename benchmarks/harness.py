"""Run an agent benchmark through `tbrl compare`, and print its tables."""

import signal
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Mapping
from contextlib import suppress

from tbrl.errors import InputError
from tbrl.interfaces.cli.options import add_runner_options, get_runner_arguments
from tbrl.studies.comparison.comparison import Comparison
from tbrl.studies.comparison.games import GameSelection
from tbrl.studies.comparison.outcomes import TrialOutcome
from tbrl.studies.comparison.play import TrialResult, TrialWatcher
from tbrl.studies.comparison.results import describe_failure
from tbrl.studies.comparison.trials import Arguments, Trial, TrialKey


def add_job_options(parser: ArgumentParser, seeds: list[int], needs_output: bool = False) -> None:
    parser.add_argument("--seeds", nargs="+", type=int, default=seeds)
    add_runner_options(parser, required=needs_output)


def run_comparison(
    args: Namespace,
    games: GameSelection,
    seeds: Iterable[int],
    arguments: Arguments,
    conditions: Mapping[str, Arguments] = frozendict(tbrl={}),
    watcher_type: type[TrialWatcher] = TrialWatcher,
) -> dict[TrialKey, TrialOutcome]:
    """Return the trials that finished before any SIGINT or SIGTERM. One that crashed has no runs, so is lost.

    Each trial is reported on stderr as it finishes.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        comparison = Comparison(games, conditions, seeds, arguments, watcher_type)
        with suppress(KeyboardInterrupt):
            comparison.run_trials(**get_runner_arguments(args), report_trial=_print_trial)
    except InputError as error:
        raise SystemExit(str(error)) from None
    results = comparison.results
    outcomes = dict(results.outcomes)
    for key, failure in results.failures.items():
        if isinstance(trial := comparison.trials[key], Trial):
            outcomes[key] = TrialOutcome(
                trial, TrialResult(runs=[], failures={}, cpu_seconds={}, measures=None)
            )
        status = "Counted as lost" if key in outcomes else "Refused"
        print(f"{status}: {_format_key(key)}: {describe_failure(failure)}")
    if len(outcomes) < results.trial_count:
        print(f"Partial results: {len(outcomes)} of {results.trial_count} trials.")
    if not outcomes:
        raise SystemExit("no trial finished")
    return outcomes


def _format_key(key: TrialKey) -> str:
    return f"{key.game}, {key.condition}, seed {key.seed}"


def _print_trial(key: TrialKey, outcome: TrialOutcome | Exception) -> None:
    summary = (
        f"{len(outcome.level_win_steps)} of {len(outcome.level_names)} levels won, "
        f"{outcome.total_steps} steps, {outcome.cpu_seconds:.1f} s"
        if isinstance(outcome, TrialOutcome)
        else outcome
    )
    print(f"{_format_key(key)}: {summary}", file=sys.stderr, flush=True)


def print_header(*columns: str) -> None:
    print(f"\n| {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) - 1)}")


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |")
