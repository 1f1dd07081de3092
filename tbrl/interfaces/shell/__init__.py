"""`tbrl shell`: its commands, its simulation, its line editor and its read-eval-print loop."""

from tbrl.interfaces.shell.commands import Shell
from tbrl.interfaces.shell.repl import run_repl

__all__ = ["Shell", "run_repl"]
