"""The game that the shell steps. The state persists when the rules change between steps."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from rich.console import Console

from tbrl.engine import ACTIONS, Game, Predicate, Report, Rules, State
from tbrl.errors import InputError, format_suggestion
from tbrl.interfaces.rendering.board import BoardRenderer
from tbrl.language import Theory, format_statement, read_game, validate
from tbrl.language.files import PathLike

_ACTIONS_BY_INITIAL = {action[0]: action for action in ("up", "down", "left", "right")}
_find_answers = Predicate("shell", "run_query", "shell.pl")


class ShellSimulation:
    def __init__(self, game: PathLike, theory: Theory, level: PathLike | None, seed: int) -> None:
        self._read_game_arguments, self._seed = (game, level, theory.dialect), seed
        self._rules: Rules | None = None

    @cached_property
    def _game(self) -> Game:
        return Game(*read_game(*self._read_game_arguments)[0])

    @cached_property
    def _state(self) -> State:
        return self._game.reset(self._seed)

    def reset(self) -> None:
        self._state = self._game.reset(self._seed)

    def step(self, theory: Theory, tokens: Sequence[str]) -> Iterator[str]:
        actions = [action for token in tokens for action in _parse_actions(token)]
        rules = self._load_rules(theory)
        if self._state.outcome:
            raise InputError(f"the game has ended in a {self._state.outcome}: `reset` restarts it")
        for action in actions:
            self._state, report = rules.trace(self._state, action)
            yield "\n    ".join([f"{action}:", *(_format_events(report, theory) or ["nothing fired"])])
            if self._state.outcome:
                break
        yield from self.render_board()

    def render_board(self) -> Iterator[str]:
        state, level = self._state, self._game.level
        board = BoardRenderer(self._game.theory, level.width, level.height)
        console = Console(file=sys.stdout, highlight=False, soft_wrap=True)
        with console.capture() as captured:
            console.print(board.render_text(state.sprites()), board.render_legend(), sep="\n", end="")
        yield captured.get()
        inventory = [f"{name} {count}" for name, count in state.resources().items()]
        yield ", ".join([f"score {state.score:g}", *inventory, *filter(None, [state.outcome])])

    def run_query(self, theory: Theory, text: str, max_answers: int) -> list[str]:
        bindings: dict[str, Rules | State] = {}
        if "Rules" in text:
            bindings["Rules"] = self._load_rules(theory)
        if "State" in text:
            bindings["State"] = self._state
        status, output, rows = _find_answers(text, list(bindings.items()), max_answers + 1)
        if status == "error":
            raise InputError(output.strip())
        answers = [", ".join(row) or "true" for row in rows[:max_answers]] + ["and more"] * (
            len(rows) > max_answers
        )
        return [*output.splitlines(), *(answers or ["false"])]

    def _load_rules(self, theory: Theory) -> Rules:
        if self._rules is None or self._rules.theory != theory:
            validate(theory)
            self._rules = Rules(theory)
        return self._rules


def _parse_actions(token: str) -> list[str]:
    if token in ACTIONS:
        return [token]
    if set(token) <= _ACTIONS_BY_INITIAL.keys():
        return [_ACTIONS_BY_INITIAL[letter] for letter in token]
    raise InputError(f"unknown action '{token}'{format_suggestion(token, ACTIONS)}")


def _format_events(report: Report, theory: Theory) -> list[str]:
    events = Counter(format_statement(firing.rule, theory.dialect) for firing in report.fired)
    events.update(
        f"{collision.other} blocks {collision.kind}" for collision in report.contacts if collision.blocked
    )
    terminations = [format_statement(termination, theory.dialect) for termination in report.goals]
    return [
        *(text if count == 1 else f"{text}  ({count} times)" for text, count in events.items()),
        *terminations,
    ]
