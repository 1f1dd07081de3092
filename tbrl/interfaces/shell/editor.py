"""History and completion at the shell's prompt."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document
from prompt_toolkit.history import FileHistory, History, InMemoryHistory

from tbrl.errors import InputError
from tbrl.interfaces.shell.commands import Shell
from tbrl.language import format_statement, get_hierarchy, get_vocabulary
from tbrl.prior.compiler.type_checker import load_signatures
lazy from tbrl.engine import ACTIONS

_KEYWORDS_BY_COMMAND = frozendict(given=("met", "blocks", "count"), ask=("involves", "--query"))


def create_line_editor(shell: Shell) -> PromptSession[str]:
    return PromptSession(
        "tbrl> ",
        history=_open_history(),
        completer=ShellCompleter(shell),
        complete_while_typing=False,
        auto_suggest=AutoSuggestFromHistory(),
    )


class ShellCompleter(Completer):
    """Completes commands and their arguments: kinds, effects, parameters, statements, biases and paths."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        command, separator, argument = document.text_before_cursor.lstrip().partition(" ")
        if command == "bias" and separator:
            yield from PathCompleter(expanduser=True).get_completions(Document(argument), complete_event)
            return
        # A bias file may be invalid during an edit. The next command reports the error.
        with suppress(InputError):
            prefix, candidates = (
                self._list_candidates(command, argument) if separator else (command, self._shell.commands)
            )
            yield from (
                Completion(candidate, -len(prefix))
                for candidate in dict.fromkeys(candidates)
                if candidate.startswith(prefix)
            )

    def _list_candidates(self, command: str, argument: str) -> tuple[str, Iterable[str]]:
        """Return the suffix of `argument` that is being completed, and the candidates for it."""
        session, theory = self._shell.session, self._shell.session.theory
        prefix, vocabulary = re.split(r"[\s=>(,\"]", argument)[-1], get_vocabulary(theory.dialect)
        preceding, kinds = argument[: len(argument) - len(prefix)], list(get_hierarchy(theory))
        match command:
            case "help":
                return prefix, self._shell.commands
            case "weight":
                return prefix, session.prior.weights
            case "forget":
                return argument, session.given
            case "drop" | "reverse" | "needed":
                statements = theory.statements if command == "drop" else theory.terminations
                return argument, (format_statement(statement, theory.dialect) for statement in statements)
            case "step":
                return prefix, ACTIONS
            case "asp" if not preceding.endswith('"'):
                return prefix, sorted(name for name, _ in load_signatures().predicates)
        if preceding.rstrip().endswith(">"):
            return prefix, vocabulary.effects
        entries = {**vocabulary.effects, **vocabulary.terminations}
        entry = next(
            (entries[token] for token in preceding.replace(">", " ").split() if token in entries), None
        )
        if entry and not preceding.endswith("="):
            return prefix, (f"{parameter.spelling}=" for parameter in entry.parameters.values())
        if preceding.endswith("win="):
            return prefix, ("True", "False")
        return prefix, kinds if preceding.strip() else [
            *kinds,
            *vocabulary.terminations,
            *_KEYWORDS_BY_COMMAND.get(command, ()),
        ]


def _open_history() -> History:
    """Return a history under XDG_STATE_HOME, or one in memory if that directory is not writable."""
    try:
        path = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state", "tbrl", "history")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.open("a").close()
    except OSError, RuntimeError:
        return InMemoryHistory()
    return FileHistory(path)
