"""The `tbrl` command."""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from typing import NoReturn

from tbrl.interfaces.cli.exit_status import ExitStatus, override_exit_status, run_with_exit_status
from tbrl.process import exit_process, install_interrupt_retry, raise_gc_thresholds

# These resolve inside `run_with_exit_status`, so a failed import gets an exit status like any other failure.
lazy from tbrl.interfaces.cli import options
lazy from tbrl.interfaces.cli.commands import (
    analyze,
    ask,
    chains,
    check,
    compare,
    fit,
    games,
    import_,
    learn_prior,
    play,
    shell,
    show,
    solve,
    study,
    task,
    theories,
)
lazy from tbrl.interfaces.cli.warning_output import print_input_warnings


def run_process() -> NoReturn:
    """Configure the process, run the command in `sys.argv`, and exit with its status."""
    if sys.stderr is None:  # With stderr closed, print(file=sys.stderr) would write to stdout.
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    raise_gc_thresholds()
    install_interrupt_retry()
    override_exit_status(ExitStatus.ENVIRONMENT_FAILURE)
    try:
        status = main()
    except SystemExit as request:  # From argparse.
        status = int(request.code or 0)
    except KeyboardInterrupt:  # During the report of another error.
        status = ExitStatus.INTERRUPTED
    override_exit_status(status)
    exit_process(status)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv`, and return an `ExitStatus`."""
    return run_with_exit_status(lambda: _run_command(argv))


def _run_command(argv: Sequence[str] | None) -> int:
    parser = ArgumentParser(
        prog="tbrl",
        description="Theory-based reinforcement learning: learn VGDL games under a prior that you can edit.",
    )
    commands = (
        solve,
        compare,
        check,
        chains,
        theories,
        ask,
        shell,
        play,
        show,
        task,
        study,
        analyze,
        fit,
        learn_prior,
        import_,
        games,
    )
    options.add_commands(parser, commands, "command")
    args = parser.parse_args(argv)
    with print_input_warnings():
        status: int = args.command(args)
    return status
