"""Follow recorded play, and write each step's action probability, surprise and change in belief."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tbrl.interfaces.cli import options
lazy from tbrl.studies.moves.analysis import analyze


def add_arguments(parser: ArgumentParser) -> None:
    options.add_records_argument(parser)
    parser.add_argument(
        "--query",
        action="append",
        default=[],
        metavar="BODY",
        help="add a column with the probability that this ASP body holds after each step (repeatable)",
    )
    parser.add_argument("--bids", action="store_true", help="also write a BIDS events.tsv for each run")
    parser.add_argument(
        "--bids-run",
        metavar="COLUMN",
        help="as --bids, with one file for each scan number in this extra column of the imported table",
    )
    options.add_runner_options(parser)
    options.add_planner_option(parser)
    options.add_effort_option(parser)
    options.add_seed_option(parser)
    options.add_json_option(parser)
    options.add_prior_options(parser)


def run_command(args: Namespace) -> int:
    analysis = analyze(
        args.records,
        query=args.query,
        bids=args.bids,
        bids_run=args.bids_run,
        effort=args.effort,
        seed=args.seed,
        set=dict(args.set),
        **options.get_runner_arguments(args),
        **options.get_prior_arguments(args),
    )
    if args.json:
        options.print_json(analysis.as_json())
    else:
        print(Path(args.out, "steps.csv"))
        if args.bids or args.bids_run:
            print(Path(args.out, "bids"))
    return 0
