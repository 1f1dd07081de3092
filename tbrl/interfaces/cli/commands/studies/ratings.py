"""Analyse ratings of recorded play: Figures 6 and 11 and Table 16 of Pouncy & Gershman (2022)."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tbrl.interfaces.cli import options
lazy from tbrl.studies.ratings.study import study_ratings


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("table", metavar="CSV", help="the ratings.csv of `tbrl play --experiment --rate`")
    parser.add_argument("--out", required=True, metavar="DIR", help="the output directory")
    parser.add_argument(
        "--baseline",
        default="syntactic",
        metavar="GROUP",
        help="compare with this group (default: syntactic)",
    )
    parser.add_argument(
        "--omit", action="append", default=[], metavar="GAME", help="exclude this game (repeatable)"
    )
    parser.add_argument(
        "--min-wins",
        type=options.parse_positive_int,
        default=0,
        metavar="N",
        help="exclude raters who won fewer than N runs",
    )
    options.add_json_option(parser)


def run_command(args: Namespace) -> int:

    results = study_ratings(
        args.table, out=args.out, baseline=args.baseline, omit=args.omit, min_wins=args.min_wins
    )
    report = Path(args.out, "report.md")
    if args.json:
        options.print_json({"report": str(report), "raters": len(results.raters)})
    else:
        print(f"{len(results.raters)} raters: see {report}")
    return 0
