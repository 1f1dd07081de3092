"""The output and the exit status of `tbrl compare`."""

import sys
from pathlib import Path

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from tbrl.errors import InputError, sanitize_text
from tbrl.interfaces.cli.exit_status import ExitStatus
from tbrl.studies.comparison.comparison import TrialCallback
from tbrl.studies.comparison.outcomes import TrialOutcome
from tbrl.studies.comparison.play import InputFailure, InternalFailure
from tbrl.studies.comparison.results import ComparisonResults, describe_failure
from tbrl.studies.comparison.trials import TrialKey
from tbrl.studies.workers.jobs import JobFailure


def create_failure_printer() -> TrialCallback:
    """Return a callback that prints each distinct failure of a game once, on stderr."""
    printed_failures = set()

    def print_failure(key: TrialKey, outcome: TrialOutcome | InputError | JobFailure) -> None:
        if isinstance(outcome, TrialOutcome):
            return
        if (key.game, reason := describe_failure(outcome)) not in printed_failures:
            printed_failures.add((key.game, reason))
            line = f"{reason} (no result for '{key.game}' under '{key.condition}', seed {key.seed})"
            print(sanitize_text(line), file=sys.stderr)

    return print_failure


def print_summary(results: ComparisonResults, directory: str) -> None:
    console = Console(highlight=False)
    console.width = console.width if console.is_terminal else 1000
    for part in results.build_summary():
        if isinstance(part, str):
            console.print(Text(part))
        else:
            header, rows = part
            table = Table(
                *(Column(Text(name), overflow="fold") for name in header), box=None, header_style="dim"
            )
            for row in rows:
                table.add_row(*map(Text, row))
            console.print(table)
        console.print()
    file_name = "errors.csv" if results.failures else "report.md"
    print(sanitize_text(f"See {Path(directory, file_name)} and the files beside it."))


def get_exit_status(results: ComparisonResults) -> ExitStatus:
    """Return the status of the most serious failure of a trial."""
    return max(map(_classify_failure, results.failures.values()), default=ExitStatus.SUCCESS)


def _classify_failure(failure: InputError | JobFailure) -> ExitStatus:
    if isinstance(failure, InputError | InputFailure):
        return ExitStatus.BAD_INPUT
    return (
        ExitStatus.INTERNAL_ERROR if isinstance(failure, InternalFailure) else ExitStatus.ENVIRONMENT_FAILURE
    )
