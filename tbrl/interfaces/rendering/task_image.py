"""Render instances of the 2021 tasks as an image, in the style of the paper's Figures 2 to 5."""

from collections.abc import Sequence
from pathlib import Path

from tbrl.environment.task_instance import Instance
from tbrl.errors import InputError, require_extra
from tbrl.interfaces.rendering.shapes import OUTLINES
from tbrl.interfaces.rendering.task_board import BACKGROUND_COLOUR, PALETTE
from tbrl.language.files import PathLike
from tbrl.studies.figures import create_figure

with require_extra("studies"):
    from matplotlib.axes import Axes
    from matplotlib.patches import Polygon, Rectangle

_CELL_INCHES = 0.17


def save_image(path: PathLike, instances: Sequence[Instance], column_count: int = 5) -> None:
    """Save the initial state of each instance to `path`, with the avatar in a white box."""
    path = Path(path)
    if path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise InputError("the image must be a .png, .pdf or .svg file", str(path))
    if path.exists():
        raise InputError("a file is already there: choose another path", str(path))
    column_count = min(column_count, len(instances))
    rows = [instances[start : start + column_count] for start in range(0, len(instances), column_count)]
    heights = [_CELL_INCHES * max(instance.height for instance in row) for row in rows]
    width = _CELL_INCHES * max(instance.width for instance in instances)
    try:
        with create_figure(path, column_count * (width + 0.1), sum(heights) + 0.3 * len(rows)) as figure:
            grid = figure.add_gridspec(len(rows), column_count, height_ratios=heights)
            for index, instance in enumerate(instances):
                _draw_instance(figure.add_subplot(grid[index]), instance)
    except OSError as error:
        raise InputError(f"cannot write the image: {error.strerror}", str(path)) from None


def _draw_instance(axes: Axes, instance: Instance) -> None:
    axes.add_patch(Rectangle((-0.5, -0.5), instance.width, instance.height, color=BACKGROUND_COLOUR))
    for colour, shape, x, y in (*instance.things, instance.avatar):
        corners = [(x + 0.42 * dx, y + 0.42 * dy) for dx, dy in OUTLINES[shape]]
        axes.add_patch(Polygon(corners, facecolor=PALETTE[colour]))
    axes.add_patch(Rectangle((x - 0.52, y - 0.52), 1.04, 1.04, fill=False, edgecolor="white"))
    axes.set(xlim=(-0.5, instance.width - 0.5), ylim=(instance.height - 0.5, -0.5), aspect="equal")
    block = f", block {instance.block}" if instance.task == "ocvt" else ""
    axes.set_title(f"{instance.task}{block}: {instance.max_points} points", fontsize=8, pad=3)
    axes.set_axis_off()
