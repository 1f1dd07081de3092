"""The style and chart types that the studies' figures share. pyplot's global state is not used."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tbrl.errors import require_extra
from tbrl.studies.statistics import compute_standard_error

with require_extra("studies"):
    from matplotlib import rc_context
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_STYLE: dict[Any, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.titlesize": 10,
    "font.size": 9,
    "grid.color": "0.9",
    "legend.frameon": False,
    "text.parse_math": False,
}


@contextmanager
def create_figure(path: Path, width: float, height: float) -> Iterator[Figure]:
    """Yield a figure of `width` by `height` inches, and save it to `path` on exit."""
    with rc_context(_STYLE):
        figure = Figure((width, height), layout="constrained")
        yield figure
        figure.savefig(path, dpi=120)


def draw_grouped_bars(
    axes: Axes,
    categories: Sequence[str],
    groups: Mapping[str, Sequence[ArrayLike]],
    colours: Mapping[str, str] | None = None,
) -> None:
    """Draw a bar for each group in each category: the mean of its values, with the standard error."""
    width = 0.8 / max(1, len(groups))
    for index, (name, samples) in enumerate(groups.items()):
        arrays = [np.asarray(sample, float) for sample in samples]
        axes.bar(
            np.arange(len(categories)) + (index + 0.5) * width - 0.4,
            [array.mean() if len(array) else np.nan for array in arrays],
            width * 0.92,
            yerr=[compute_standard_error(array) for array in arrays],
            label=name,
            color=(colours or {}).get(name),
            error_kw={"linewidth": 0.8},
        )
    axes.axhline(0, color="0.3", linewidth=0.8)
    axes.set_xticks(range(len(categories)), categories)
