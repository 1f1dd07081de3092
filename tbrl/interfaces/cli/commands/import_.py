"""Convert CSV tables of participants' play into records."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from functools import partial

from tbrl.errors import InputError
from tbrl.interfaces.cli import options
lazy from tbrl.environment.observation_modes import ObservationModeName
lazy from tbrl.records.importer import ImportedRecords, import_play

_OBSERVATIONS = {
    "rules": "each rule as it fired",
    "events": "effects, but no conditions or terminations",
    "states": "only the board",
}
_ASSIGNMENT_OPTIONS = {
    "--column": ("FIELD=COLUMN", "read a field from the table's own column, as in player=subject_id"),
    "--key": ("KEY=ACTION", "the action of a key, as in w=up; a browser's arrow keys and Space are known"),
    "--default": ("FIELD=VALUE", "the value of a field whose column is absent or empty, as in game=maze"),
    "--skip": ("COLUMN=VALUE", "skip the rows that have this value, as in phase=practice"),
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "tables", nargs="+", metavar="CSV", help="a table with a row for each action or answer"
    )
    parser.add_argument(
        "--out", required=True, metavar="DIR", help="the output directory; each player gets a subdirectory"
    )
    for option, (form, description) in _ASSIGNMENT_OPTIONS.items():
        parser.add_argument(
            option,
            action="append",
            default=[],
            type=partial(_parse_assignment, form=form),
            metavar=form,
            help=f"{description} (repeatable)",
        )
    parser.add_argument(
        "--observe",
        choices=_OBSERVATIONS,
        help="what the players were shown: "
        + "; ".join(f"{name}, {text}" for name, text in _OBSERVATIONS.items())
        + " (default: rules)",
    )
    parser.add_argument(
        "--questions", metavar="CSV", help="the questions that were answered, to store in each record"
    )
    parser.add_argument("--simulated", action="store_true", help="mark the players as simulated")
    options.add_dialect_option(parser)
    options.add_json_option(parser)


def run_command(args: Namespace) -> int:
    skipped_values: dict[str, list[str]] = {}
    for column, value in args.skip:
        skipped_values.setdefault(column, []).append(value)
    observe: ObservationModeName = args.observe or "rules"
    try:
        records = import_play(
            args.tables,
            args.out,
            columns=dict(args.column),
            keys=dict(args.key),
            defaults=dict(args.default),
            skip=skipped_values,
            observe=observe,
            questions=args.questions,
            simulated=args.simulated,
            dialect=args.dialect,
        )
    except InputError as error:
        # A table that needs options is another tool's, whose players are unlikely to have seen the rules.
        if not args.observe and "--column" in str(error):
            raise InputError(
                f"{error}\nAlso pass --observe states if the players saw only the board."
            ) from None
        raise
    counts = _count_contents(records)
    if args.json:
        directories = {player: str(directory) for player, directory in records.items()}
        options.print_json({"records": directories, "observe": observe, **counts})
        return 0
    print(*records.values(), sep="\n", flush=True)
    summary = ", ".join(f"{name.replace('_', ' ')} {count}" for name, count in counts.items() if count)
    advice = "" if args.observe else " If they saw only the board, import them with --observe states."
    print(f"Imported: {summary}.\nThe players saw {_OBSERVATIONS[observe]}.{advice}", file=sys.stderr)
    return 0


def _count_contents(records: ImportedRecords) -> dict[str, int]:
    runs, outcomes = records.runs, Counter(run.outcome for run in records.runs)
    return {
        "players": len(records),
        "runs": len(runs),
        "wins": outcomes["win"],
        "losses": outcomes["loss"],
        "steps": sum(run.step_count for run in runs),
        "answers": sum(run.answer_count for run in runs),
        "late_keys": sum(len(run.late_keys) for run in runs),
        "skipped_rows": records.skipped_row_count,
    }


def _parse_assignment(text: str, form: str) -> tuple[str, str]:
    """Split `text` at its first `=` or, since `=` is also a key, at the last in KEY=ACTION."""
    name, separator, value = text.rpartition("=") if form.startswith("KEY") else text.partition("=")
    if not separator:
        raise ArgumentTypeError(f"expected {form}, not '{text}'")
    return name, value
