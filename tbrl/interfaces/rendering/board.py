"""Render a game state as coloured text or as an RGB array.

>>> import tbrl
>>> game = tbrl.load("fill_the_gaps")
>>> board = BoardRenderer(game.theory, game.level.width, game.level.height)
>>> board.render_text(game.reset().sprites()).plain.count("@")
1
"""

import colorsys
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, count, islice

from rich.cells import cell_len
from rich.color import Color, blend_rgb
from rich.color_triplet import ColorTriplet
from rich.style import Style
from rich.text import Text
lazy import numpy as np
lazy from numpy.typing import NDArray

from tbrl.language import ResolvedKind, Theory, get_hierarchy, get_level_mapping

__all__ = ["BoardRenderer", "KindStyle", "Sprites", "assign_styles"]

type Sprites = Mapping[str, Iterable[Sequence[float]]]
"""Each kind's `[x, y]` positions, in cells, as `State.sprites()` gives them."""

_BLACK, _WHITE, _BACKGROUND = ColorTriplet(0, 0, 0), ColorTriplet(250, 250, 250), ColorTriplet(44, 48, 60)
_HUES = {
    "black": _BLACK,
    "white": _WHITE,
    "gray": ColorTriplet(140, 140, 140),
    "grey": ColorTriplet(140, 140, 140),
    "red": ColorTriplet(215, 50, 50),
    "orange": ColorTriplet(245, 140, 30),
    "gold": ColorTriplet(225, 180, 30),
    "yellow": ColorTriplet(250, 240, 70),
    "green": ColorTriplet(50, 170, 70),
    "cyan": ColorTriplet(50, 200, 210),
    "blue": ColorTriplet(50, 100, 230),
    "purple": ColorTriplet(140, 70, 190),
    "pink": ColorTriplet(245, 150, 195),
    "brown": ColorTriplet(140, 90, 50),
}
_NAMED_COLOURS = {
    **_HUES,
    **{f"light{name}": blend_rgb(hue, _WHITE, 0.5) for name, hue in _HUES.items()},
    **{f"dark{name}": blend_rgb(hue, _BLACK, 0.35) for name, hue in _HUES.items()},
}
_HUE_STEP = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True)
class KindStyle:
    """How one kind is drawn. No two kinds of a game share a glyph or a colour."""

    glyph: str
    colour: ColorTriplet
    is_floor: bool = False
    is_avatar: bool = False
    visible: bool = True

    @property
    def foreground_colour(self) -> ColorTriplet:
        """Black or white, whichever contrasts more with `colour`."""
        red, green, blue = self.colour
        return _BLACK if 0.299 * red + 0.587 * green + 0.114 * blue > 130 else _WHITE


_EMPTY_STYLE = KindStyle(" ", _BACKGROUND, is_floor=True)


class BoardRenderer:
    """Renders the states of one level."""

    def __init__(self, theory: Theory, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.styles = assign_styles(theory)

    def render_text(self, sprites: Sprites) -> Text:
        """Return two columns per cell, with the topmost sprite whose position rounds to that cell."""
        return Text("\n", no_wrap=True, overflow="crop").join(
            Text.assemble(*map(_format_cell, row)) for row in self._build_grid(sprites)
        )

    def render_ansi(self, sprites: Sprites) -> str:
        """Return the output of `render_text` as a string with ANSI colour escapes."""
        rows = (
            "".join(style.render(text) for text, style in map(_format_cell, row))
            for row in self._build_grid(sprites)
        )
        return "\n".join(rows)

    def render_swatch(self, kind: str) -> Text:
        """Return one cell of `kind`, or empty text for a kind that is never drawn, such as a parent."""
        return Text.assemble(_format_cell(self.styles[kind])) if kind in self.styles else Text()

    def render_legend(self, kinds: Iterable[str] | None = None) -> Text:
        """Return the swatch and name of each visible kind in `kinds`, or by default in the game."""
        selected = set(self.styles if kinds is None else kinds)
        visible_kinds = (name for name, style in self.styles.items() if name in selected and style.visible)
        return Text("  ").join(Text.assemble(self.render_swatch(name), " ", name) for name in visible_kinds)

    def render_rgb(self, sprites: Sprites, cell_size: int = 16) -> NDArray[np.uint8]:
        """Return an image with `cell_size` pixels per cell. Fractional positions are not rounded to cells."""
        # A margin of one cell holds the parts of sprites that extend past the edge.
        image = np.full(
            ((self.height + 2) * cell_size, (self.width + 2) * cell_size, 3), _BACKGROUND, dtype=np.uint8
        )
        centred = (np.arange(cell_size) + 0.5) / cell_size - 0.5
        radius = np.hypot(centred[:, None], centred[None, :])
        for style, x, y in self._iterate_visible_sprites(sprites):
            if -1 < x < self.width and -1 < y < self.height:
                left, top = round((x + 1) * cell_size), round((y + 1) * cell_size)
                square = image[top : top + cell_size, left : left + cell_size]
                if style.is_avatar:
                    square[radius <= 0.5] = style.foreground_colour
                    square[radius <= 0.38] = style.colour
                else:
                    square[:] = style.colour
        return image[cell_size:-cell_size, cell_size:-cell_size].copy()

    def _iterate_visible_sprites(self, sprites: Sprites) -> Iterator[tuple[KindStyle, float, float]]:
        for name, style in self.styles.items():
            if style.visible:
                yield from ((style, x, y) for x, y in sprites.get(name, ()))

    def _build_grid(self, sprites: Sprites) -> list[list[KindStyle]]:
        grid = [[_EMPTY_STYLE] * self.width for _ in range(self.height)]
        for style, x, y in self._iterate_visible_sprites(sprites):
            column, row = math.floor(x + 0.5), math.floor(y + 0.5)
            if 0 <= column < self.width and 0 <= row < self.height:
                grid[row][column] = style
        return grid


def assign_styles(theory: Theory) -> dict[str, KindStyle]:
    """Return the style of each kind that has a class, in drawing order: floors, other kinds, avatars."""
    mapping = get_level_mapping(theory)
    kinds = [kind for kind in get_hierarchy(theory).values() if kind.sprite_class]
    floors = _find_floors(kinds, mapping)
    glyphs, colours = _assign_glyphs(kinds, floors, mapping), _assign_colours(kinds, floors)
    return {
        kind.name: KindStyle(
            glyphs[kind.name],
            colours[kind.name],
            is_floor=kind.name in floors,
            is_avatar=kind.is_avatar,
            visible=kind.is_avatar or kind.declared_params.get("invisible") is not True,
        )
        for kind in sorted(kinds, key=lambda kind: (kind.is_avatar, kind.name not in floors))
    }


def _find_floors(kinds: list[ResolvedKind], mapping: Mapping[str, tuple[str, ...]]) -> set[str]:
    """Return the static kinds in at least half of the multi-kind level characters, or in one if `hidden`."""
    stacks = [names for names in mapping.values() if len(names) > 1]
    stack_counts = Counter(chain.from_iterable(stacks))
    return {
        kind.name
        for kind in kinds
        if ("static",) in kind.properties
        and stack_counts[kind.name] >= (1 if kind.declared_params.get("hidden") else max(2, len(stacks) / 2))
    }


def _assign_glyphs(
    kinds: list[ResolvedKind], floors: set[str], mapping: Mapping[str, tuple[str, ...]]
) -> dict[str, str]:
    """Give each kind its character in the level file if that is unused, or else a letter of its name."""
    level_chars = {
        name: char for char, names in mapping.items() for name in [n for n in names if n not in floors][-1:]
    }
    kind_by_glyph: dict[str, str] = {}
    for kind in sorted(kinds, key=lambda kind: (kind.name not in level_chars, kind.implicit)):
        name = kind.name
        preferred = "@" if kind.is_avatar else "." if name in floors else level_chars.get(name, "")
        letters = filter(
            str.isalnum, chain(filter(str.isdigit, name[-1]), name, name.upper(), map(chr, count()))
        )
        kind_by_glyph[
            next(
                char
                for char in chain(preferred, letters)
                if char not in kind_by_glyph and cell_len(char) == 1
            )
        ] = name
    return {name: glyph for glyph, name in kind_by_glyph.items()}


def _assign_colours(kinds: list[ResolvedKind], floors: set[str]) -> dict[str, ColorTriplet]:
    """Give each kind its declared colour or a shade of it, or else grey if static, or an unused hue."""
    declared_colours = {
        kind.name: _NAMED_COLOURS.get((kind.colour or "").lower().replace("_", "")) for kind in kinds
    }
    kind_by_colour = {_BACKGROUND: ""}
    for kind in sorted(kinds, key=lambda kind: (declared_colours[kind.name] is None, not kind.is_leaf)):
        if base := declared_colours[kind.name]:
            preferred = [base, blend_rgb(base, _WHITE, 0.25), blend_rgb(base, _BLACK, 0.25)]
        else:
            hues = chain(
                [_HUES["gray"]] if ("static",) in kind.properties else [], islice(_generate_colours(), 30)
            )
            preferred = list(
                islice(
                    (
                        colour
                        for colour in hues
                        if all(math.dist(colour, used) > 60 for used in kind_by_colour)
                    ),
                    1,
                )
            )
        candidates = (
            blend_rgb(_BACKGROUND, colour, 0.2) if kind.name in floors else colour
            for colour in chain(preferred, _generate_colours())
        )
        kind_by_colour[next(colour for colour in candidates if colour not in kind_by_colour)] = kind.name
    return {name: colour for colour, name in kind_by_colour.items()}


def _generate_colours() -> Iterator[ColorTriplet]:
    """Yield an infinite sequence of colours, with hues a golden angle apart."""
    for n in count(1):
        rgb = colorsys.hsv_to_rgb(n * _HUE_STEP % 1, 0.65, 0.95 - n % 3 * 0.15)
        yield ColorTriplet(*(round(255 * channel) for channel in rgb))


@cache
def _format_cell(kind_style: KindStyle) -> tuple[str, Style]:
    foreground = blend_rgb(
        kind_style.colour,
        kind_style.foreground_colour,
        1 if kind_style.is_avatar else 0.2 if kind_style.is_floor else 0.6,
    )
    style = Style(
        color=Color.from_triplet(foreground),
        bgcolor=Color.from_triplet(kind_style.colour),
        bold=kind_style.is_avatar,
    )
    return kind_style.glyph + " ", style
