"""Estimate the posterior probability of a rule, termination or query, given a game's kinds and evidence."""

from argparse import ArgumentParser, Namespace

from tbrl.interfaces.cli import options, workbench_options
lazy from tbrl.interfaces.rendering import workbench_text
lazy from tbrl.workbench.ask import ask


def add_arguments(parser: ArgumentParser) -> None:
    options.add_game_argument(parser)
    parser.add_argument(
        "rule",
        metavar="RULE",
        nargs="?",
        help="a rule or termination in VGDL, or `involves KIND` for any unobserved rule that names KIND",
    )
    parser.add_argument(
        "--query",
        metavar="BODY",
        help='an ASP rule body in place of RULE, such as deadly("bat") or wins(K), pushable(K)',
    )
    workbench_options.add_evidence_options(parser)
    options.add_effort_option(parser)
    options.add_seed_option(parser)
    options.add_json_option(parser)
    options.add_prior_options(parser)


def run_command(args: Namespace) -> int:
    answer = ask(
        args.game,
        args.rule,
        query=args.query,
        given=args.given,
        record=args.record,
        dialect=args.dialect,
        effort=args.effort,
        seed=args.seed,
        **options.get_prior_arguments(args),
    )
    workbench_options.print_output(args, answer.as_json, workbench_text.format_answer(answer))
    return 0
