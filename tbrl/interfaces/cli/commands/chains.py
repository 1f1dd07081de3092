"""Show the forward causal chain from the avatar, and the reverse chain from each termination."""

from argparse import ArgumentParser, Namespace

from tbrl.interfaces.cli import options, workbench_options
lazy from tbrl.interfaces.rendering import diagrams, workbench_text
lazy from tbrl.workbench.chains import chains


def add_arguments(parser: ArgumentParser) -> None:
    options.add_game_argument(parser)
    parser.add_argument(
        "--format",
        choices=("text", "dot", "mermaid"),
        default="text",
        help="the output format; dot is for Graphviz (default: text)",
    )
    parser.add_argument(
        "--needed",
        action="store_true",
        help="show only the steps that each termination needs (always included in JSON)",
    )
    options.add_json_option(parser)


def run_command(args: Namespace) -> int:

    result = chains(args.game, dialect=args.dialect)
    formatters = {
        "text": workbench_text.format_chains,
        "dot": diagrams.format_dot,
        "mermaid": diagrams.format_mermaid,
    }
    workbench_options.print_output(args, result.as_json, formatters[args.format](result, args.needed))
    return 0
