"""One module for each command, with `add_arguments(parser)` and `run_command(args) -> exit status`.

A module's docstring is its help. Imports from outside the CLI are lazy, so `--help` loads no large library.
"""
