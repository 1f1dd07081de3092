"""Validate a game and evaluate each bias on it. For many games, tabulate how often each bias holds."""

import sys
import warnings
from argparse import ArgumentParser, Namespace

from tbrl.errors import InputWarning
from tbrl.interfaces.cli import options, workbench_options
lazy from tbrl.interfaces.rendering import workbench_text
lazy from tbrl.workbench.check import CheckResult, check


def add_arguments(parser: ArgumentParser) -> None:
    options.add_game_argument(parser)
    parser.add_argument(
        "more_games", nargs="*", metavar="GAME", help="further games, or directories of games"
    )
    parser.add_argument(
        "--obstacle",
        action="append",
        default=[],
        metavar="KIND",
        help="a kind that has been observed to block, which gives it a purpose (repeatable)",
    )
    options.add_json_option(parser)
    options.add_prior_options(parser)


def run_command(args: Namespace) -> int:

    game = [args.game, *args.more_games] if args.more_games else args.game
    with warnings.catch_warnings(action="ignore", category=InputWarning):  # The report lists them.
        result = check(
            game, dialect=args.dialect, obstacle=args.obstacle, **options.get_prior_arguments(args)
        )
    if isinstance(result, CheckResult):
        errors = [result.error]
        workbench_options.print_output(args, result.as_json, workbench_text.format_check(result))
    else:
        errors = [*result.unread, *(checked.error for checked in result.games)]
        workbench_options.print_output(args, result.as_json, workbench_text.format_survey(result))
    for message in workbench_text.truncate_list([str(error) for error in errors if error]):
        print(message, file=sys.stderr)
    return 2 if any(errors) else 0
