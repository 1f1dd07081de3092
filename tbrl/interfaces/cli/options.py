"""Arguments that several commands share."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable
from functools import partial
from types import ModuleType
from typing import Any

GAME_HELP = "a VGDL file or its directory, or the name of a bundled game"


def add_commands(parser: ArgumentParser, modules: Iterable[ModuleType], name: str) -> None:
    """Add a subcommand for each of `modules`. Parsing stores its `run_command` in the attribute `name`."""
    commands = parser.add_subparsers(metavar=name.upper(), required=True)
    for module in modules:
        command = commands.add_parser(
            module.__name__.rpartition(".")[2].rstrip("_").replace("_", "-"),
            help=module.__doc__,
            description=module.__doc__,
        )
        module.add_arguments(command)
        command.set_defaults(**{name: module.run_command})


def add_game_argument(parser: ArgumentParser) -> None:
    parser.add_argument("game", metavar="GAME", help=GAME_HELP)
    add_dialect_option(parser)


def add_records_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "records", nargs="+", metavar="RECORD", help="a record, or a directory to search recursively"
    )


def add_dialect_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--dialect",
        choices=("paper", "gvgai", "empa", "colas", "py-vgdl"),
        help="read the game in this dialect (default: detect it)",
    )


def add_json_option(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON document and nothing else")


def add_seed_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--seed",
        type=int,
        default=0,
        metavar="N",
        help="the random seed; equal seeds give equal results (default: 0)",
    )


def add_prior_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("the prior")
    group.add_argument(
        "--prior",
        choices=("semantic", "syntactic", "corpus"),
        default="semantic",
        help="syntactic sets the weights of the semantic biases to 0, and corpus is learned from other games "
        "(default: semantic)",
    )
    group.add_argument(
        "--bias",
        action="append",
        default=[],
        metavar="FILE_OR_DIR",
        help="add the biases in .lp files (repeatable)",
    )
    group.add_argument(
        "--weight",
        action="append",
        default=[],
        type=partial(parse_assignment, example="purpose=1.5"),
        metavar="NAME=REAL",
        help="set a bias's weight; 0 lesions it (repeatable)",
    )


def get_prior_arguments(args: Namespace) -> dict[str, Any]:
    """Return the options of `add_prior_options` as keyword arguments."""
    return {"prior": args.prior, "bias": args.bias, "weight": dict(args.weight)}


def add_planner_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        type=partial(parse_assignment, example="step_cost=0.01"),
        metavar="NAME=VALUE",
        help="set a parameter of the default agent's planner (repeatable)",
    )


def add_prediction_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--questions", metavar="CSV", help="the question pairs (default: the paper's Table 12)"
    )
    add_effort_option(parser)


def add_effort_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--effort", type=float, default=1.0, metavar="X", help="scale the sample size by X (default: 1)"
    )


def add_runner_options(parser: ArgumentParser, required: bool = True) -> None:
    parser.add_argument(
        "--out",
        required=required,
        metavar="DIR",
        help="the output directory; the same command resumes an interrupted run",
    )
    execution_group = parser.add_mutually_exclusive_group()
    execution_group.add_argument(
        "--workers",
        type=parse_positive_int,
        metavar="N",
        help="the number of local processes (default: all cores)",
    )
    execution_group.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on the workers of this Dask scheduler"
    )


def get_runner_arguments(args: Namespace) -> dict[str, Any]:
    """Return the options of `add_runner_options` as keyword arguments."""
    return {"out": args.out, "workers": args.workers, "scheduler": args.scheduler}


def print_json(document: object) -> None:
    print(json.dumps(document))


def parse_positive_int(text: str) -> int:
    if not text.strip().isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"expected a positive integer, not '{text}'")
    return int(text)


def parse_assignment(text: str, example: str) -> tuple[str, float]:
    name, _, value = text.partition("=")
    try:
        return name.strip(), float(value)
    except ValueError:
        raise ArgumentTypeError(f"expected NAME=REAL, such as {example}, not '{text}'") from None
