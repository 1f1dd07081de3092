"""Draw the learning curves."""

import math
from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from tbrl.errors import require_extra
from tbrl.studies.comparison.curves import CURVES
from tbrl.studies.figures import create_figure
from tbrl.studies.statistics import PROPORTION
from tbrl.studies.tables import Rows

with require_extra("studies"):
    from matplotlib.axes import Axes
    from matplotlib.lines import Line2D
    from matplotlib.ticker import StrMethodFormatter

MAX_GAME_PANELS = 12
_COLUMN_COUNT = 3
_LINE_STYLES = ("-", "--", "-.", ":")
_MAX_LINEAR_RANGE = 30
"""The step axis is logarithmic if it is this many times as long as the steps to the first event."""


def draw_curves(path: Path, rows: Rows, conditions: Sequence[str]) -> None:
    """Draw each measure over all games and, if there are at most MAX_GAME_PANELS, each game's levels won."""
    games = list(dict.fromkeys(row["game"] for row in rows if row["game"]))
    panels = [("", measure) for measure in CURVES]
    if 1 < len(games) <= MAX_GAME_PANELS:
        panels += [(game, "levels_won") for game in games]
    row_count = math.ceil(len(panels) / _COLUMN_COUNT)
    with create_figure(path, 10, 0.7 + 2.5 * row_count) as figure:
        for index, (game, measure) in enumerate(panels):
            axes = figure.add_subplot(row_count, _COLUMN_COUNT, index + 1)
            _draw_panel(axes, [row for row in rows if (row["game"], row["measure"]) == (game, measure)])
            title = game or (games[0] if len(games) == 1 else f"All {len(games)} games")
            axes.set(title=title, xlabel="Steps", ylabel=CURVES[measure].label)
            top = 1 if CURVES[measure].bounds == PROPORTION else max(1, axes.get_ylim()[1])
            axes.set_ylim(-0.02 * top, 1.02 * top)
        handles = [Line2D([], [], **_get_style(index)) for index in range(len(conditions))]
        figure.legend(handles, conditions, loc="outside upper center", ncols=min(len(conditions), 6))
        figure.supxlabel(
            f"Bands are one standard error over {rows[0]['unit']}s"
            + ", or over seeds for one game" * (row_count > 1 and rows[0]["unit"] == "game"),
            fontsize=8,
        )


def _draw_panel(axes: Axes, rows: Rows) -> None:
    for index, (_, points) in enumerate(groupby(rows, itemgetter("condition"))):
        steps, means, errors = np.transpose(list(map(itemgetter("steps", "mean", "stderr"), points)))
        axes.step(steps, means, where="post", **_get_style(index))
        axes.fill_between(
            steps, means - errors, means + errors, step="post", alpha=0.15, color=f"C{index}", linewidth=0
        )
    last_step = max(1, *(row["steps"] for row in rows))
    first_step = max(1, min((row["steps"] for row in rows if row["mean"]), default=last_step))
    if last_step > _MAX_LINEAR_RANGE * first_step:
        axes.set(xscale="log", xlim=(first_step / 2, last_step * 1.1))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    else:
        axes.set_xlim(0, last_step * 1.02)


def _get_style(index: int) -> dict[str, Any]:
    """Return a colour and a dash pattern, so that a curve stays visible under an equal one."""
    return {"color": f"C{index}", "linestyle": _LINE_STYLES[index % len(_LINE_STYLES)]}
