"""Render a state of a 2021 task as coloured text, and display play in a terminal."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from tbrl.environment.task_game import TaskState
from tbrl.environment.task_instance import Colour, Shape
from tbrl.tasks.agents import TaskMove
from tbrl.tasks.task_runner import TaskRun, TaskWatcher

BACKGROUND_COLOUR = "#20242c"
PALETTE: dict[Colour, str] = {
    "red": "#e5383b",
    "orange": "#ff9224",
    "yellow": "#f7ea48",
    "green": "#38b000",
    "cyan": "#4ee1e8",
    "blue": "#3f6fff",
    "purple": "#a04ee8",
    "pink": "#ffa3cf",
    "brown": "#96643c",
    "grey": "#b4b8bf",
}
_GLYPHS: dict[Shape, str] = {
    "circle": "●",
    "square": "■",
    "triangle": "▲",
    "diamond": "◆",
    "star": "★",
    "cross": "✚",
    "hexagon": "⬢",
    "hourglass": "⧗",
    "belt_straight": "↑",
    "belt_left": "↰",
    "belt_right": "↱",
}


def render_board(state: TaskState) -> Text:
    """Return three columns per cell, with the avatar in brackets, followed by a legend and the score."""
    instance = state.game.instance
    rows = [[Text("   ")] * instance.width for _ in range(instance.height)]
    for colour, shape, x, y in state.get_objects():
        rows[y][x] = Text.assemble(" ", _get_styled_glyph(colour, shape), " ")
    x, y = state.avatar
    rows[y][x] = Text.assemble(
        ("[", "bold white"), _get_styled_glyph(*instance.avatar[:2]), ("]", "bold white")
    )
    lines = [Text.assemble(*row, style=f"on {BACKGROUND_COLOUR}") for row in rows]
    glyphs: dict[str, list[tuple[str, str]]] = {}
    for colour, shape, category in state.layout:
        glyphs.setdefault(category, []).append(_get_styled_glyph(colour, shape))
    legend = Text("  ").join(Text.assemble(*glyphs[name], f" {name}") for name in sorted(glyphs))
    held_text = Text.assemble(", holding ", _get_styled_glyph(*state.held[:2])) if state.held else ""
    status = Text.assemble(f"{state.score} of {instance.max_points} points", held_text)
    return Text("\n").join([*lines, legend, status])


@contextmanager
def create_task_watcher(pace: float) -> Iterator[TaskWatcher]:
    """Yield a watcher that draws a live board if stderr is a terminal, and otherwise does nothing."""
    console = Console(stderr=True, highlight=False)
    if not console.is_terminal or console.is_dumb_terminal:
        yield TaskWatcher()
        return
    with Live(console=console, auto_refresh=False, redirect_stdout=False) as live:
        yield _LiveTaskWatcher(live, 1 / pace if pace > 0 else 0)


def format_run(run: TaskRun) -> str:
    instance = run.instance
    block = f", block {instance.block}" if instance.task == "ocvt" else ""
    outcome_text = "reached the exit" if run.outcome == "win" else "stopped at the limit"
    targets = f" and {len(run.targets)} targets" if run.targets else ""
    return (
        f"{instance.task}, instance {instance.number}{block}: {run.points} of {instance.max_points} points, "
        f"{outcome_text} after {len(run.actions)} moves{targets}"
    )


class _LiveTaskWatcher(TaskWatcher):
    def __init__(self, live: Live, interval: float) -> None:
        self.live, self.interval, self.intent = live, interval, ""

    def run_started(self, state: TaskState) -> None:
        self.intent = ""
        self._draw_state(state)

    def stepped(self, move: TaskMove) -> None:
        if move.target:
            cell = move.before.game.grid.get_cell(*move.target)
            kinds = (kind for kind, cells in move.before.layout.items() if cells & cell)
            self.intent = "".join(f"going to the {kind.colour} {kind.category}" for kind in kinds)
        self._draw_state(move.after)

    def _draw_state(self, state: TaskState) -> None:
        self.live.update(Group(render_board(state), Text(self.intent, "cyan")), refresh=True)
        time.sleep(self.interval)


def _get_styled_glyph(colour: Colour, shape: Shape) -> tuple[str, str]:
    return _GLYPHS[shape], PALETTE[colour]
