"""Query a game's chains and biases interactively, or with commands from a pipe."""

from argparse import ArgumentParser, Namespace

from tbrl.interfaces.cli import options, workbench_options
lazy from tbrl.interfaces.shell import Shell, run_repl
lazy from tbrl.workbench.session import WorkbenchSession


def add_arguments(parser: ArgumentParser) -> None:
    options.add_game_argument(parser)
    parser.add_argument("--level", metavar="FILE", help="the level to simulate (default: the game's first)")
    workbench_options.add_evidence_options(parser)
    options.add_seed_option(parser)
    options.add_prior_options(parser)


def run_command(args: Namespace) -> int:

    session = WorkbenchSession(
        args.game,
        dialect=args.dialect,
        level=args.level,
        given=args.given,
        record=args.record,
        **options.get_prior_arguments(args),
    )
    return run_repl(Shell(session, args.level, args.seed))
