"""Play games under several conditions, and test the paired differences."""

import os
import shlex
from argparse import ArgumentError, ArgumentParser, Namespace
from copy import copy
from typing import Any

from tbrl.errors import InputError
from tbrl.interfaces.cli import options
from tbrl.interfaces.cli.commands.solve import add_play_options, get_play_arguments
lazy from tbrl.interfaces.cli import comparison_output
lazy from tbrl.studies.comparison.comparison import Comparison


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "games", nargs="+", metavar="GAME_OR_DIR", help="games, directories of games, or bundled names"
    )
    parser.add_argument(
        "--condition",
        action="append",
        required=True,
        metavar='"NAME: OPTIONS"',
        help='a name and options of solve, such as "flat: --prior syntactic" '
        "(repeatable; the first is the baseline)",
    )
    parser.add_argument(
        "--seeds",
        type=options.parse_positive_int,
        default=10,
        metavar="N",
        help="the number of seeds, from --seed on (default: 10)",
    )
    options.add_seed_option(parser)
    options.add_runner_options(parser)
    options.add_json_option(parser)
    _add_condition_options(parser)
    parser.epilog = (
        "An option of solve outside --condition applies to every condition. --time-limit counts CPU seconds. "
        "In --theory, --bias and --level, {game} is the game's file, {name} its name and {seed} the seed."
    )


def _add_condition_options(parser: ArgumentParser) -> None:
    options.add_dialect_option(parser)
    add_play_options(parser)


def parse_options(words: list[str], defaults: Namespace | None = None) -> dict[str, Any]:
    """Return the arguments of `solve` for `words`. Raise ArgumentError if `solve` would refuse them."""
    parser = ArgumentParser(add_help=False, exit_on_error=False)
    _add_condition_options(parser)
    namespace = copy(defaults) if defaults else Namespace()
    shared_levels, namespace.level = getattr(namespace, "level", None), None
    parser.parse_args(words, namespace)
    namespace.level = namespace.level or shared_levels
    return get_play_arguments(namespace)


def parse_conditions(texts: list[str], defaults: Namespace | None = None) -> dict[str, dict[str, Any]]:
    """Return the arguments of `solve` for each `NAME: OPTIONS` in `texts`."""
    conditions: dict[str, dict[str, Any]] = {}
    for text in texts:
        name, separator, option_text = map(str.strip, text.partition(":"))
        if not separator or not name or name.startswith("--"):
            raise InputError(f"expected a condition such as 'flat: --prior syntactic', not {text!r}")
        if not name.isprintable():
            raise InputError(f"a condition's name must be printable UTF-8 text, not {name!r}")
        if name in conditions:
            raise InputError(f"two conditions are named '{name}'")
        try:
            conditions[name] = parse_options(
                list(map(os.path.expanduser, shlex.split(option_text))), defaults
            )
        except (ArgumentError, ValueError) as error:
            raise InputError(f"in the condition '{name}': {error}") from None
    return conditions


def run_command(args: Namespace) -> int:
    conditions = parse_conditions(args.condition, args)
    comparison = Comparison(args.games, conditions, range(args.seed, args.seed + args.seeds))
    comparison.run_trials(
        **options.get_runner_arguments(args), report_trial=comparison_output.create_failure_printer()
    )
    if args.json:
        options.print_json(comparison.results.as_json())
    else:
        comparison_output.print_summary(comparison.results, args.out)
    return comparison_output.get_exit_status(comparison.results)
