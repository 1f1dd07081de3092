"""The output of `tbrl solve`: progress on stderr while the agent plays, and the result on stdout."""

import math
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from tbrl.agent.episode_runner import Watcher
from tbrl.agent.result import Result, Run
from tbrl.environment.protocol import SimulatorState
from tbrl.interfaces.rendering.board import BoardRenderer
from tbrl.language import Termination, Theory, format_statement, get_named_kinds, resolve_settings
from tbrl.language.game_objects import LoadedGame
from tbrl.prior import Statement

_OUTCOME_STYLES = {"win": "bold green", "loss": "bold red", "stuck": "bold yellow"}
_INTENT_TEMPLATES = {
    "win": "going for the win",
    "guess": "seeing whether it wins to get rid of {0}",
    "test": "testing {0} on {1}",
    "wander": "moving at random",
    "wait": "watching and keeping safe",
    "probe": "bringing about something new",
    "use": "using {0} on {1}",
}
_FAILURE_MESSAGES = {
    "goal_unknown": "the agent never found out how to win",
    "no_plan": "the agent knows how to win, but found no plan that worked within its budget",
    "unexplained": "some of what happened is explained by no theory that the agent can form",
    "out_of_time": "the time ran out",
    "out_of_steps": "the step limit of --max-total-steps was reached",
}
_MAX_LISTED_TERMINATIONS = 3
_FRAMES_PER_SECOND = 30


def format_intent(purpose: str, kinds: Sequence[str]) -> str:
    """Describe the `purpose` of a plan. A purpose with no template is followed by `kinds`, unchanged."""
    try:
        return _INTENT_TEMPLATES[purpose].format(*kinds)
    except LookupError:
        return " ".join([purpose, *kinds])


@contextmanager
def create_watcher(
    run_count: int, max_steps: int, pace: float, time_limit: float | None
) -> Iterator[Watcher]:
    """Yield a watcher that logs each discovery and run, and draws a live board if stderr is a terminal."""
    console = Console(stderr=True, highlight=False, soft_wrap=True)
    if not console.is_terminal or console.is_dumb_terminal:
        yield _LogWatcher(console)
        return
    with Live(console=console, auto_refresh=False, redirect_stdout=False) as live:
        yield _LiveWatcher(live, run_count, max_steps, pace, time.monotonic() + (time_limit or math.inf))


def print_result(result: Result) -> None:
    table = Table("level", "run", "outcome", "steps", "score", box=None, header_style="dim")
    for column in table.columns[1:2] + table.columns[3:]:
        column.justify = "right"
    run_counts: Counter[str] = Counter()
    for run in result.runs:
        run_counts[run["level"]] += 1
        outcome = Text(run["outcome"], _OUTCOME_STYLES[run["outcome"]])
        table.add_row(
            Text(run["level"]), str(run_counts[run["level"]]), outcome, str(run["steps"]), f"{run['score']:g}"
        )
    theory = Text(result.theory)
    theory.highlight_regex(r"(?m)^.*# guessed.*$", "dim italic")
    theory.highlight_regex(r"(?m)# seen$", "green")
    console = Console(highlight=False)
    console.print("", table, "", sep="")
    for level, failure in result.failures.items():
        console.print(Text(f"{level} was not won: {_FAILURE_MESSAGES[failure]}.", "yellow"), soft_wrap=True)
    console.print("\n" * bool(result.failures), theory, sep="", soft_wrap=True)


class _LogWatcher(Watcher):
    def __init__(self, console: Console) -> None:
        self.console = console
        self.theory: Theory | None = None
        self.run_number = self.step_count = 0

    def run_started(self, game: LoadedGame, state: SimulatorState, number: int) -> None:
        if self.theory is None or game.theory.source != self.theory.source:
            name = Path(game.theory.source.file or "").name
            self.console.print(Text(f"{name}: {game.theory.dialect} dialect", "dim"))
        self.theory, self.run_number, self.step_count = game.theory, number, 0

    def stepped(self, state: SimulatorState, found: list[Statement]) -> None:
        assert self.theory is not None
        self.step_count += 1
        for statement in found:
            prefix = f"run {self.run_number}, step {self.step_count:>3}: "
            self.console.print(
                Text.assemble((prefix, "dim"), format_statement(statement, self.theory.dialect))
            )

    def run_ended(self, run: Run) -> None:
        outcome = run["outcome"], _OUTCOME_STYLES[run["outcome"]]
        self.console.print(
            Text.assemble(f"{run['level']}, run {self.run_number}: ", outcome, f" after {run['steps']} steps")
        )


class _LiveWatcher(_LogWatcher):
    """Draws a board at a fixed position, below the scrolling log."""

    game: LoadedGame
    renderer: BoardRenderer
    state: SimulatorState

    def __init__(self, live: Live, run_count: int, max_steps: int, pace: float, deadline: float) -> None:
        super().__init__(live.console)
        self.live, self.run_count, self.max_steps = live, run_count, max_steps
        self.interval, self.deadline = 1 / pace if pace > 0 else 0, deadline
        self.level = self.intent = ""
        self.termination_lines: list[Text] = []
        self.last_draw_time = 0.0

    def run_started(self, game: LoadedGame, state: SimulatorState, number: int) -> None:
        super().run_started(game, state, number)
        self.game, self.renderer = game, BoardRenderer(game.theory, game.level.width, game.level.height)
        self.level, self.state, self.intent = game.level.name, state, "thinking"
        self._draw_state()

    def planned(self, purpose: str, kinds: tuple[str, ...], goals: Mapping[Termination, float]) -> None:
        self.intent = format_intent(purpose, kinds)
        likeliest = sorted(goals, key=goals.__getitem__, reverse=True)[:_MAX_LISTED_TERMINATIONS]
        self.termination_lines = [
            Text.assemble((f"{goals[termination]:>5.0%} ", "dim"), self._describe_termination(termination))
            for termination in likeliest
        ]

    def stepped(self, state: SimulatorState, found: list[Statement]) -> None:
        super().stepped(state, found)
        self.state = state
        if self.game.theory is not self.theory:  # An environment has shown a new kind.
            self.theory = self.game.theory
            self.renderer = BoardRenderer(self.theory, self.renderer.width, self.renderer.height)
        if time.monotonic() - self.last_draw_time > 1 / _FRAMES_PER_SECOND:
            self._draw_state()
        time.sleep(max(0, min(self.interval, self.deadline - time.monotonic())))

    def run_ended(self, run: Run) -> None:
        super().run_ended(run)
        self.intent = run["outcome"]
        self._draw_state()

    def _describe_termination(self, termination: Termination) -> Text:
        assert self.theory is not None
        kinds, dialect = get_named_kinds(termination, self.theory.dialect), self.theory.dialect
        if termination.condition != "SpriteCounter":
            return Text(format_statement(termination, dialect))
        limit = resolve_settings(termination, dialect)["limit"]
        return Text.assemble(
            f"leave {f'at most {limit}' if limit else 'no'} ",
            self.renderer.render_swatch(kinds[0]),
            " ",
            kinds[0],
        )

    def _draw_state(self) -> None:
        sprites = self.state.sprites()
        status_panel = Table.grid()
        rows: tuple[RenderableType, ...] = (
            Text(f"{self.level}, run {self.run_number} of {self.run_count}", "bold"),
            Text(f"step {self.step_count} of {self.max_steps}, score {self.state.score:g}"),
            ProgressBar(self.max_steps, self.step_count, width=28),
            Text(self.intent, "cyan"),
            Text("the way to win:" if self.termination_lines else "no idea yet how to win", "dim"),
            *self.termination_lines,
        )
        for row in rows:
            status_panel.add_row(row)
        layout = Table.grid(padding=(0, 2))
        layout.add_row(self.renderer.render_text(sprites), status_panel)
        self.live.update(Group("", layout, self.renderer.render_legend(sprites)), refresh=True)
        self.last_draw_time = time.monotonic()
