"""Lay out and draw word-wrapped text with inline icons for a GIF."""

import math
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from tbrl.errors import require_extra
from tbrl.interfaces.rendering.icons import Icon
from tbrl.interfaces.replay.gif_board import draw_icon

with require_extra("gif"):
    from PIL import Image, ImageDraw, ImageFont

LINE_HEIGHT = 22
_FONT_SIZE, _ICON_SIZE, _ICON_GAP, _WORD_GAP, _HANGING_INDENT = 14, 15, 3, 6, 18


class TextSpan(NamedTuple):
    """A string or an icon, `x` pixels from the start of its line."""

    x: int
    content: str | Icon


type TextLine = list[TextSpan]


def wrap_text(text: str, width: int, icons: Mapping[str, Icon] = frozendict()) -> list[TextLine]:
    """Return `text` as lines of at most `width` pixels. Each name in `icons` is preceded by its icon."""
    lines: list[TextLine] = [[]]
    x = 0
    for word in text.split():
        for unit in _split_word(word, width - _HANGING_INDENT, icons):
            if lines[-1] and x + sum(map(_measure_width, unit)) > width:
                lines.append([])
                x = _HANGING_INDENT
            for content in unit:
                lines[-1].append(TextSpan(x, content))
                x += _measure_width(content)
        x += _WORD_GAP
    return lines


def _split_word(word: str, max_width: int, icons: Mapping[str, Icon]) -> list[list[str | Icon]]:
    """Return the unbreakable units of `word`: itself if it fits in `max_width`, or else its characters."""
    key, equals, name = word.rpartition("=")
    prefix, suffix = _escape_missing_glyphs(key + equals), _escape_missing_glyphs(name)
    icon = [icons[name]] if name in icons else []
    whole: list[str | Icon] = [prefix, *icon, suffix]
    if sum(map(_measure_width, whole)) <= max_width:
        return [whole]
    characters: list[str | Icon] = [*prefix, *icon, *suffix]
    return [[character] for character in characters]


def draw_lines(image: Image.Image, lines: Iterable[tuple[TextLine, str]], left: int, top: int) -> None:
    """Draw each line in its colour, one below the other."""
    for index, (line, colour) in enumerate(lines):
        y = top + index * LINE_HEIGHT
        for x, content in line:
            if isinstance(content, str):
                image.paste(colour, (left + x, y), _rasterize_text(content))
            else:
                draw_icon(image, content, _ICON_SIZE, [(left + x, y + 1)])


def _escape_missing_glyphs(text: str) -> str:
    """Return `text` with each character that the font lacks as its Python escape, so names stay distinct."""
    missing_glyph = _rasterize_text("\uffff")
    return "".join(
        character.encode("unicode_escape").decode()
        if _rasterize_text(character) == missing_glyph
        else character
        for character in text
    )


def _measure_width(content: str | Icon) -> int:
    return _rasterize_text(content).width if isinstance(content, str) else _ICON_SIZE + _ICON_GAP


@lru_cache(maxsize=4096)
def _rasterize_text(text: str) -> Image.Image:
    """Return `text` as an alpha mask."""
    font = _load_font()
    mask = Image.new("L", (math.ceil(max(font.getlength(text), font.getbbox(text)[2])), LINE_HEIGHT))
    ImageDraw.Draw(mask).text((0, 0), text, 255, font)
    return mask


@cache
def _load_font() -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(_FONT_SIZE)
