"""Read the shell's commands, from a terminal or a pipe."""

import sys
from collections.abc import Iterator

from tbrl.errors import InputError
from tbrl.interfaces.shell.commands import Shell
lazy from tbrl.interfaces.shell.editor import create_line_editor


def run_repl(shell: Shell) -> int:
    """Execute commands until the input ends. Return 2 if a piped command failed, and otherwise 0."""
    is_terminal, status = sys.stdin.isatty(), 0
    for line_number, line in enumerate(
        _read_terminal_lines(shell) if is_terminal else _read_piped_lines(), 1
    ):
        try:
            for text in shell.execute_line(line):
                print(text, flush=True)
        except InputError as error:
            location = "" if is_terminal else f"<stdin>:{line_number}: "
            is_about_input = (error.file or "<").startswith("<")
            message = error.reason if is_about_input else error
            print(f"{location}{message}", file=sys.stderr, flush=True)
            status = 0 if is_terminal else 2
        except KeyboardInterrupt:
            if not is_terminal:
                raise
            print("\ninterrupted", file=sys.stderr)
        if shell.has_quit:
            break
    return status


def _read_piped_lines() -> Iterator[str]:
    for line in sys.stdin.buffer:
        yield line.decode("utf-8-sig", errors="replace")


def _read_terminal_lines(shell: Shell) -> Iterator[str]:

    editor = create_line_editor(shell)
    print("`help` lists the commands, Tab completes, and Ctrl-D exits.")
    while True:
        try:
            yield from editor.prompt().splitlines()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
