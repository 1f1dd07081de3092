"""Each kind's icon as coloured polygons, so that the browser and the GIF renderer draw the same image."""

from dataclasses import replace
from functools import singledispatch
from itertools import cycle
from random import Random
from typing import NamedTuple, get_args

from rich.color import blend_rgb, parse_rgb_hex

from tbrl.engine import Game
from tbrl.environment.task_game import TaskGame
from tbrl.environment.task_instance import Instance, PlainShape, Shape
from tbrl.interfaces.rendering.board import KindStyle, assign_styles
from tbrl.interfaces.rendering.shapes import OUTLINES, Outline, build_radial_outline
from tbrl.interfaces.rendering.task_board import BACKGROUND_COLOUR, PALETTE
from tbrl.language import Theory
from tbrl.records.environment_runs import FramePlayback


class Polygon(NamedTuple):
    colour: str
    outline: Outline
    """In units of half a cell, from its centre."""


Icon = tuple[Polygon, ...]
Icons = dict[str, Icon]
"""By kind, from the bottom layer up."""

_CELL_OUTLINE = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
_TILE_OUTLINE = [
    (0.72 * (1 if x > 0 else -1) + 0.22 * x, 0.72 * (1 if y > 0 else -1) + 0.22 * y)
    for x, y in build_radial_outline(32, 1)[1::2]
]
_DARK_THRESHOLD = 90
"""A tile whose RGB channels are all below this gets a border, for contrast with the background."""


class IconStyle(NamedTuple):
    """Kinds differ in their mark as well as their colour. A floor and an avatar show no mark."""

    style: KindStyle
    mark: Shape
    hollow: bool

    @property
    def icon(self) -> Icon:
        if self.style.is_floor:
            return (_create_polygon(self.style.colour.hex, _CELL_OUTLINE),)
        return _build_avatar_icon(self.style) if self.style.is_avatar else _build_tile_icon(*self)


def assign_icon_styles(theory: Theory, rng: Random | None = None) -> dict[str, IconStyle]:
    """Return the style of each visible kind. `rng` randomises colours and marks, except those of floors."""
    palette, shapes = list(PALETTE.values()), list(get_args(PlainShape))
    if rng:
        rng.shuffle(palette)
        rng.shuffle(shapes)
    colours = cycle(parse_rgb_hex(colour[1:]) for colour in palette)
    marks = cycle((shape, hollow) for hollow in (False, True) for shape in shapes)
    return {
        name: IconStyle(
            replace(style, colour=next(colours)) if rng and not style.is_floor else style,
            *(("circle", False) if style.is_floor or style.is_avatar else next(marks)),
        )
        for name, style in assign_styles(theory).items()
        if style.visible
    }


@singledispatch
def build_icons(simulator: object) -> Icons:
    """Return the icons of the kinds in `simulator`'s states. Each simulator type registers a builder."""
    raise TypeError(f"no icon builder is registered for {type(simulator).__name__}")


@build_icons.register
def _build_game_icons(game: Game | FramePlayback) -> Icons:
    return {name: style.icon for name, style in assign_icon_styles(game.theory).items()}


build_icons.register(TaskGame, lambda game: build_task_icons(game.instance))


def build_task_icons(instance: Instance) -> Icons:
    """Return icons in the instance's own colours and shapes. The avatar's has a white border."""
    icons: Icons = {
        f"{colour} {shape}": (_create_polygon(PALETTE[colour], OUTLINES[shape], 0.84),)
        for colour, shape, _, _ in instance.things
    }
    colour, shape, _, _ = instance.avatar
    border = (
        _create_polygon("#ffffff", _CELL_OUTLINE),
        _create_polygon(BACKGROUND_COLOUR, _CELL_OUTLINE, 0.88),
    )
    return {**icons, "avatar": (*border, _create_polygon(PALETTE[colour], OUTLINES[shape], 0.74))}


def _build_tile_icon(style: KindStyle, shape: Shape, hollow: bool) -> Icon:
    mark_colour, colour = blend_rgb(style.colour, style.foreground_colour, 0.55).hex, style.colour.hex
    body = (
        [_create_polygon(mark_colour, _TILE_OUTLINE), _create_polygon(colour, _TILE_OUTLINE, 0.9)]
        if max(style.colour) < _DARK_THRESHOLD
        else [_create_polygon(colour, _TILE_OUTLINE)]
    )
    hole = [_create_polygon(colour, OUTLINES[shape], 0.3)] if hollow else []
    return (*body, _create_polygon(mark_colour, OUTLINES[shape], 0.6 if hollow else 0.46), *hole)


def _build_avatar_icon(style: KindStyle) -> Icon:
    eyes = (
        _create_polygon(
            style.foreground_colour.hex,
            [(x + eye_x, 1.4 * y - 0.1) for x, y in build_radial_outline(10, 0.13)],
        )
        for eye_x in (-0.3, 0.3)
    )
    return (
        _create_polygon("#ffffff", build_radial_outline(24, 0.96)),
        _create_polygon(style.colour.hex, build_radial_outline(24, 0.82)),
        *eyes,
    )


def _create_polygon(colour: str, outline: Outline, scale: float = 1) -> Polygon:
    return Polygon(colour, tuple((round(scale * x, 2), round(scale * y, 2)) for x, y in outline))
