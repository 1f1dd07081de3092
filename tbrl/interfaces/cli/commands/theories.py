"""List the highest-scoring theories over a game's kinds that fit the evidence."""

from argparse import ArgumentParser, Namespace

from tbrl.interfaces.cli import options, workbench_options
lazy from tbrl.interfaces.rendering import workbench_text
lazy from tbrl.workbench.theories import theories


def add_arguments(parser: ArgumentParser) -> None:
    options.add_game_argument(parser)
    parser.add_argument(
        "-n",
        type=options.parse_positive_int,
        default=3,
        metavar="N",
        help="the number of theories (default: 3)",
    )
    workbench_options.add_evidence_options(parser)
    options.add_seed_option(parser)
    options.add_json_option(parser)
    options.add_prior_options(parser)


def run_command(args: Namespace) -> int:

    ranked = theories(
        args.game,
        args.n,
        given=args.given,
        record=args.record,
        dialect=args.dialect,
        seed=args.seed,
        **options.get_prior_arguments(args),
    )
    workbench_options.print_output(
        args,
        lambda: {"theories": [theory.as_json() for theory in ranked]},
        workbench_text.format_theories(ranked),
    )
    return 0
