"""List the bundled games."""

from argparse import ArgumentParser, Namespace

from tbrl.interfaces.cli import options
lazy from tbrl.language import bundled_games


def add_arguments(parser: ArgumentParser) -> None:
    options.add_json_option(parser)


def run_command(args: Namespace) -> int:

    games = bundled_games()
    if args.json:
        options.print_json({"games": games})
    else:
        width = max(map(len, games))
        for name, description in games.items():
            print(f"{name:{width}}  {description}")
    return 0
