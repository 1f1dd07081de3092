import pytest
from rich.text import Text

from tbrl.interfaces.rendering.board import BoardRenderer, assign_styles
from tbrl.language import Kind, Params, Theory, limits, parse

GAME = parse("""\
BasicGame
  SpriteSet
    hero > MovingAvatar color=BLUE
    box > Passive color=RED
    [b]ball > Passive color=Red
    ghost > Passive invisible=True
    grass > Immovable color=NOSUCH
  LevelMapping
    . > grass
    A > grass hero
    o > grass box
""")
SPRITES = {
    "grass": [[x, y] for x in range(3) for y in range(2) if (x, y) != (2, 1)],
    "hero": [[0, 0]],
    "box": [[0, 0], [1.5, 0], [-1, 0], [0, 7]],
    "[b]ball": [[0, 1]],
    "ghost": [[1, 1]],
}
RENDERER = BoardRenderer(GAME, 3, 2)


def test_text_shows_the_top_sprite_of_each_cell():
    assert RENDERER.render_text(SPRITES).plain == "@ . o \nb .   "


def test_ansi_output_matches_the_text_output():
    assert "\x1b[" in RENDERER.render_ansi(SPRITES)
    assert Text.from_ansi(RENDERER.render_ansi(SPRITES)).plain == RENDERER.render_text(SPRITES).plain


def test_legend_lists_visible_kinds():
    assert RENDERER.render_legend(SPRITES).plain.split() == [
        ".",
        "grass",
        "o",
        "box",
        "b",
        "[b]ball",
        "@",
        "hero",
    ]


def test_image_draws_fractional_positions():
    image = RENDERER.render_rgb(SPRITES, cell_size=10)
    assert (image.shape, image.dtype) == ((20, 30, 3), "uint8")
    pixels = [tuple(image[5, x]) for x in (5, 14, 15, 24, 25)]
    assert pixels == [RENDERER.styles[kind].colour for kind in ("hero", "grass", "box", "box", "grass")]
    red, green, blue = map(int, image[5, 20])
    assert red > 2 * max(green, blue)


@pytest.mark.parametrize("params", [Params(), Params(color="Green")])
def test_glyphs_and_colours_are_unique(params):
    kinds = tuple(Kind(f"鍵{n}", "Passive", params) for n in range(limits.MAX_KINDS))
    styles = assign_styles(Theory(kinds=kinds)).values()
    assert len({style.glyph for style in styles}) == len({style.colour for style in styles}) == len(kinds)
