"""The options and the output function that the workbench's commands share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable

from tbrl.interfaces.cli import options


def add_evidence_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--given",
        action="append",
        default=[],
        metavar="RULE",
        help="evidence: a rule, a termination, `met KIND KIND`, `blocks KIND` or `count KIND N` (repeatable)",
    )
    parser.add_argument(
        "--record",
        action="append",
        default=[],
        metavar="DIR",
        help="evidence: the play that `tbrl solve --out DIR` recorded (repeatable)",
    )


def print_output(args: Namespace, build_document: Callable[[], object], lines: Iterable[str]) -> None:
    if args.json:
        options.print_json(build_document())
    else:
        print("\n".join(lines), flush=True)
