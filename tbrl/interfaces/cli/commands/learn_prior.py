"""Learn weighted biases from a set of games, and refit the weights of the given ones."""

from argparse import ArgumentParser, Namespace
from functools import partial

from tbrl.interfaces.cli import options
lazy from tbrl.interfaces.cli.summary_output import print_parts
lazy from tbrl.studies.prior_learning.study import learn_prior


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("games", nargs="+", metavar="GAME_OR_DIR", help="a game, or a directory of games")
    options.add_dialect_option(parser)
    parser.add_argument(
        "--max-biases",
        type=int,
        default=40,
        metavar="N",
        help="learn at most N biases; 0 only refits the given ones (default: 40)",
    )
    parser.add_argument(
        "--without",
        action="append",
        default=[],
        choices=("cues", "colours", "classes", "relations", "chains", "ungraded"),
        help="leave these conditions, or ungraded biases, out of the grammar (repeatable)",
    )
    parser.add_argument(
        "--penalty",
        action="append",
        default=[],
        type=partial(options.parse_assignment, example="touch=0.25"),
        metavar="SCOPE=X",
        help="scale the gain that a touch, rule, goal, timeout or kind clause needs (default: 2; repeatable)",
    )
    parser.add_argument(
        "--folds", type=int, default=5, metavar="N", help="the folds of the cross-validation (default: 5)"
    )
    parser.add_argument(
        "--families",
        metavar="CSV",
        help="a table with the columns game and family, for games whose variants are not detected correctly",
    )
    options.add_runner_options(parser)
    options.add_seed_option(parser)
    options.add_json_option(parser)
    options.add_prior_options(parser)


def run_command(args: Namespace) -> int:
    result = learn_prior(
        args.games,
        max_biases=args.max_biases,
        without=args.without,
        penalty=dict(args.penalty),
        folds=args.folds,
        families=args.families,
        dialect=args.dialect,
        seed=args.seed,
        **options.get_runner_arguments(args),
        **options.get_prior_arguments(args),
    )
    if args.json:
        options.print_json(result.as_json())
    else:
        print_parts([*result.build_summary(), f"To use this prior, pass --bias {args.out}"])
    return 0
