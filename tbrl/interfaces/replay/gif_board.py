"""Rasterise icons and boards for a GIF."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise

from tbrl.errors import require_extra
from tbrl.interfaces.rendering.icons import Icon, Polygon
from tbrl.interfaces.rendering.task_board import BACKGROUND_COLOUR
from tbrl.interfaces.replay.frames import Animation, Frame, Positions

with require_extra("gif"):
    from PIL import Image, ImageDraw

FACING_COLOUR, RIDE_COLOUR = "#ffffff", "#ffd166"
_OVERSAMPLING = 4
_CHEVRON_OUTLINE = ((0.35, 0), (-0.15, 0.55), (-0.35, 0.35), (-0.03, 0), (-0.35, -0.35), (-0.15, -0.55))
"""Pointing right, in units of half a cell."""


def render_boards(animation: Animation, cell_size: int) -> Iterator[Image.Image]:
    """Yield an image of each frame of `animation`."""
    size = cell_size * animation.width, cell_size * animation.height
    for frame, sprites in zip(animation.frames, animation.iterate_boards(), strict=True):
        image = Image.new("RGB", size, BACKGROUND_COLOUR)
        for kind, icon in animation.icons:
            draw_icon(
                image, icon, cell_size, [(x * cell_size, y * cell_size) for x, y in sprites.get(kind, ())]
            )
        for icon, x, y in _iterate_chevrons(frame, sprites):
            draw_icon(image, icon, cell_size, [(x * cell_size, y * cell_size)])
        yield image


def draw_icon(image: Image.Image, icon: Icon, size: int, positions: Iterable[tuple[float, float]]) -> None:
    """Draw `icon`, `size` pixels wide, with its top left corner at each of `positions`."""
    bitmap = _rasterize_icon(icon, size)
    for x, y in positions:
        image.paste(bitmap, (round(x), round(y)), bitmap)


def create_chevron(colour: str, dx: int, dy: int) -> Icon:
    outline = tuple((x * dx - y * dy, x * dy + y * dx) for x, y in _CHEVRON_OUTLINE)
    return Polygon(BACKGROUND_COLOUR, tuple((1.4 * x, 1.4 * y) for x, y in outline)), Polygon(colour, outline)


def _iterate_chevrons(frame: Frame, sprites: dict[str, Positions]) -> Iterator[tuple[Icon, float, float]]:
    """Yield a chevron and its position for the avatar's orientation, and for each step of a belt ride."""
    for kind, (dx, dy) in frame.facing.items():
        for x, y in sprites[kind]:
            yield create_chevron(FACING_COLOUR, dx, dy), x + dx / 2, y + dy / 2
    for (x, y), (next_x, next_y) in pairwise(frame.ride or ()):
        if abs(dx := next_x - x) + abs(dy := next_y - y) == 1:
            yield create_chevron(RIDE_COLOUR, dx, dy), x + dx / 2, y + dy / 2


@cache
def _rasterize_icon(icon: Icon, size: int) -> Image.Image:
    side = size * _OVERSAMPLING
    image = Image.new("RGBA", (side, side))
    for colour, outline in icon:
        ImageDraw.Draw(image).polygon([((x + 1) * side / 2, (y + 1) * side / 2) for x, y in outline], colour)
    return image.resize((size, size), Image.Resampling.BOX)
