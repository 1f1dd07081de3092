"""Replicate Pouncy, Tsividis & Gershman (2021): which representations transfer to new instances."""

from argparse import ArgumentParser, Namespace
from typing import Any

from tbrl.interfaces.cli import options
lazy from tbrl.studies.representations.study import study_representations


def add_arguments(parser: ArgumentParser) -> None:
    options.add_runner_options(parser)
    parser.add_argument(
        "--agents",
        type=options.parse_positive_int,
        metavar="N",
        help="agents per representation and task (default: 81, or with records only one per player)",
    )
    parser.add_argument(
        "--record",
        action="extend",
        nargs="+",
        default=[],
        metavar="DIR",
        help="records of players, or directories of them, for Tables 2 to 4 and Figures 8 to 10",
    )
    add_fitting_options(parser)
    parser.add_argument(
        "--grid-search",
        action="store_true",
        help="repeat the grid search for each representation's best parameters",
    )
    parser.add_argument(
        "--recovery",
        type=options.parse_positive_int,
        default=0,
        metavar="N",
        help="also fit N simulated players of each representation on each task, for a confusion matrix",
    )
    options.add_seed_option(parser)
    options.add_json_option(parser)


def add_fitting_options(parser: ArgumentParser) -> None:
    """Add the options that this study shares with `tbrl fit`."""
    group = parser.add_argument_group("the 2021 tasks")
    group.add_argument(
        "--representation",
        action="append",
        default=[],
        metavar="FILE",
        help="add the representation in a .py file (repeatable)",
    )
    group.add_argument(
        "--all-instances",
        action="store_true",
        help="use a player's instances up to the first perfect one too, as for a simulated player",
    )
    group.add_argument(
        "--rerouting",
        type=float,
        metavar="P",
        help="in the likelihood, the probability of replanning at a move (default: 0.02; the paper has 1)",
    )
    group.add_argument(
        "--value-samples",
        type=options.parse_positive_int,
        metavar="N",
        help="in the likelihood, the number of searches per choice (default: 4; the paper has 1)",
    )


def get_fitting_arguments(args: Namespace) -> dict[str, Any]:
    """Return the options of `add_fitting_options` as keyword arguments."""
    likelihood_options = {
        name: value for name in ("rerouting", "value_samples") if (value := getattr(args, name)) is not None
    }
    return {"representations": args.representation, "all_instances": args.all_instances, **likelihood_options}


def run_command(args: Namespace) -> int:

    study = study_representations(
        agents=args.agents,
        records=args.record,
        grid_search=args.grid_search,
        recovery=args.recovery,
        seed=args.seed,
        **get_fitting_arguments(args),
        **options.get_runner_arguments(args),
    )
    if args.json:
        options.print_json(study.as_json())
    else:
        print(study.report)
    return 0
