"""Run one of the papers' experiments."""

from argparse import ArgumentParser, Namespace

from tbrl.interfaces.cli import options
from tbrl.interfaces.cli.commands.studies import biases, ratings, representations

STUDIES = (biases, ratings, representations)


def add_arguments(parser: ArgumentParser) -> None:
    options.add_commands(parser, STUDIES, "study")


def run_command(args: Namespace) -> int:
    status: int = args.study(args)
    return status
