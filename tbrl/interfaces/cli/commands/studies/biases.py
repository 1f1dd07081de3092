"""Replicate Pouncy & Gershman (2022): the effect of the semantic biases on predictions and play."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tbrl.interfaces.cli import options
lazy from tbrl.studies.biases.study import study_biases


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--agents",
        type=options.parse_positive_int,
        metavar="N",
        help="the number of agents of each type (default: 27, or one for each participant)",
    )
    parser.add_argument(
        "--game",
        action="append",
        default=[],
        metavar="GAME",
        help="play this game (repeatable; default: those that the questions are about)",
    )
    options.add_dialect_option(parser)
    options.add_prediction_options(parser)
    parser.add_argument(
        "--participants",
        action="extend",
        nargs="+",
        default=[],
        metavar="DIR",
        help="records of participants' play and answers, to yoke agents to, fit and compare with",
    )
    parser.add_argument("--fitted", metavar="CSV", help="add agents with the weights that `tbrl fit` wrote")
    parser.add_argument("--grid", action="store_true", help="also search the grid of weights of section 4.1")
    options.add_runner_options(parser)
    options.add_seed_option(parser)
    options.add_json_option(parser)
    options.add_prior_options(parser)


def run_command(args: Namespace) -> int:

    results = study_biases(
        agents=args.agents,
        games=args.game,
        dialect=args.dialect,
        questions=args.questions,
        participants=args.participants,
        fitted=args.fitted,
        search_grid=args.grid,
        effort=args.effort,
        seed=args.seed,
        **options.get_runner_arguments(args),
        **options.get_prior_arguments(args),
    )
    report = Path(args.out, "report.md")
    if args.json:
        options.print_json(
            {"report": str(report), "predictions": len(results.predictions), "runs": len(results.runs)}
        )
    else:
        print(f"{len(results.runs)} runs and {len(results.predictions)} predictions: see {report}")
    return 0
