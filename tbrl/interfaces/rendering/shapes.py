"""The polygon outlines from which every image of a board is drawn."""

import math
from collections.abc import Sequence

from tbrl.environment.task_instance import Shape

Outline = Sequence[tuple[float, float]]


def build_radial_outline(vertex_count: int, *radii: float) -> Outline:
    """Return vertices at equal angles, clockwise from the top, whose distances cycle through `radii`."""
    polar = [(2 * math.pi * index / vertex_count, radii[index % len(radii)]) for index in range(vertex_count)]
    return [(radius * math.sin(angle), -radius * math.cos(angle)) for angle, radius in polar]


_BELT_CORNER = [(-0.3, 1), (-0.3, 0.1), (-1, 0.1), (-1, -0.5), (0.3, -0.5), (0.3, 1)]
_CROSS_ARM = [(-0.35, -1), (0.35, -1), (0.35, -0.35)]
OUTLINES: dict[Shape, Outline] = {
    "circle": build_radial_outline(32, 0.95),
    "square": [(-0.85, -0.85), (0.85, -0.85), (0.85, 0.85), (-0.85, 0.85)],
    "triangle": [(0, -0.95), (1, 0.85), (-1, 0.85)],
    "diamond": build_radial_outline(4, 1.1, 0.8),
    "star": build_radial_outline(10, 1.1, 0.48),
    "cross": [
        (a * x - b * y, b * x + a * y) for a, b in ((1, 0), (0, 1), (-1, 0), (0, -1)) for x, y in _CROSS_ARM
    ],
    "hexagon": [(y, 0.8 * x) for x, y in build_radial_outline(6, 1.1)],
    "hourglass": [(-0.9, -0.9), (0.9, -0.9), (0.15, 0), (0.9, 0.9), (-0.9, 0.9), (-0.15, 0)],
    "belt_straight": [(-0.3, -1), (0.3, -1), (0.3, 1), (-0.3, 1)],
    "belt_left": _BELT_CORNER,
    "belt_right": [(-x, y) for x, y in _BELT_CORNER],
}
"""In units of half a cell, with y downwards."""
