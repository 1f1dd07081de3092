"""Render a replay as an animated GIF, with its panels side by side."""

import io
from collections.abc import Iterator, Sequence
from itertools import accumulate, repeat

from tbrl.errors import require_extra
from tbrl.interfaces.rendering.task_board import BACKGROUND_COLOUR
from tbrl.interfaces.replay.belief_timeline import Discovery
from tbrl.interfaces.replay.frames import PACE
from tbrl.interfaces.replay.gif_board import (
    FACING_COLOUR,
    RIDE_COLOUR,
    create_chevron,
    draw_icon,
    render_boards,
)
from tbrl.interfaces.replay.gif_text import LINE_HEIGHT, TextLine, draw_lines, wrap_text
from tbrl.interfaces.replay.panel import ReplayPanel

with require_extra("gif"):
    from PIL import Image

RUN_END_MS, LAST_FRAME_MS = 1_000, 3_000
MAX_LIST_LINES = 30
_MAX_CELL_SIZE, _MAX_BOARD_SIZE = 32, 640
_MARGIN, _LIST_WIDTH, _MIN_HEADING_WIDTH = 12, 420, 220
_HIGHLIGHT_FRAMES = 2 * PACE
_PAGE_COLOUR, _TEXT_COLOUR, _MUTED_COLOUR, _HIGHLIGHT_COLOUR = "#14171d", "#e8ebf0", "#98a2b3", "#ffd166"
_OUTCOME_COLOURS: frozendict[str | None, str] = frozendict({"win": "#6fdc9b", "loss": "#ff8a8a"})

type ColouredLine = tuple[TextLine, str]


def render_gif(panels: Sequence[ReplayPanel], lists_rules: bool, comment: str) -> bytes:
    """Return the GIF. A panel with fewer frames stays on its last one.

    A single panel without `lists_rules` is only the board. Otherwise each panel has a heading.
    """
    animations = [animation for panel in panels for animation in panel.animations]
    longest_side = max(max(animation.width, animation.height) for animation in animations)
    cell_size = max(1, min(_MAX_CELL_SIZE, _MAX_BOARD_SIZE // longest_side))
    renderers = [_PanelRenderer(panel, cell_size, len(panels) > 1, lists_rules) for panel in panels]
    top = max(renderer.heading_height for renderer in renderers)
    margin = _MARGIN if top else 0
    *lefts, width = accumulate((renderer.width + 2 * margin for renderer in renderers), initial=0)
    size = width, top + max(renderer.body_height for renderer in renderers) + 2 * margin
    durations, palette = _compute_durations(panels), _build_palette(panels, cell_size)
    streams = [renderer.render_frames(top) for renderer in renderers]

    def compose_frame() -> Image.Image:
        image = Image.new("RGB", size, _PAGE_COLOUR)
        for stream, left in zip(streams, lefts, strict=True):
            image.paste(next(stream), (left + margin, margin))
        return image.quantize(palette=palette, dither=Image.Dither.NONE)

    images, file = (compose_frame() for _ in durations), io.BytesIO()
    next(images).save(
        file, "GIF", save_all=True, append_images=images, duration=durations, loop=0, comment=comment
    )
    return file.getvalue()


def _compute_durations(panels: Sequence[ReplayPanel]) -> list[int]:
    """Return each frame's duration in milliseconds. The last frame of any run is held."""
    run_ends = {
        end for panel in panels for end in accumulate(len(animation.frames) for animation in panel.animations)
    }
    durations = [RUN_END_MS if count in run_ends else 1000 // PACE for count in range(1, max(run_ends))]
    return [*durations, LAST_FRAME_MS]


class _PanelRenderer:
    """One panel: its heading above its board, and its discovered statements to the right."""

    def __init__(self, panel: ReplayPanel, cell_size: int, has_title: bool, lists_rules: bool) -> None:
        self._panel, self._cell_size, self._lists_rules = panel, cell_size, lists_rules
        self._has_heading = has_title or lists_rules
        board_width = cell_size * max(animation.width for animation in panel.animations)
        board_height = cell_size * max(animation.height for animation in panel.animations)
        self._list_left = board_width + _MARGIN
        self.width = self._list_left + _LIST_WIDTH if lists_rules else board_width
        if self._has_heading:
            self.width = max(self.width, _MIN_HEADING_WIDTH)
        self._title_lines = wrap_text(panel.title, self.width) if has_title else []
        self.heading_height = (len(self._title_lines) + 1) * LINE_HEIGHT + 4 if self._has_heading else 0
        icons_by_game = {
            game_index: dict(animation.icons)
            for game_index, animation in zip(panel.timeline.game_indices, panel.animations, strict=True)
        }
        self._statement_lines = {
            game_index: {
                discovery.statement: wrap_text(discovery.statement, _LIST_WIDTH, icons)
                for discovery in panel.timeline.discoveries
                if discovery.game_index == game_index and lists_rules
            }
            for game_index, icons in icons_by_game.items()
        }
        line_counts = [list(map(len, lines.values())) for lines in self._statement_lines.values()]
        # The capacity always fits the longest statement, with the line that counts the earlier ones.
        longest = max(max(counts, default=0) for counts in line_counts)
        self._line_capacity = min(max(map(sum, line_counts)), max(MAX_LIST_LINES, longest + 1))
        self.body_height = max(board_height, self._line_capacity * LINE_HEIGHT)

    def render_frames(self, top: int) -> Iterator[Image.Image]:
        """Yield each frame with its board `top` pixels down, and then the last frame indefinitely."""
        frame = 0
        for run_index, animation in enumerate(self._panel.animations):
            for step, board in enumerate(render_boards(animation, self._cell_size)):
                image = Image.new("RGB", (self.width, top + self.body_height), _PAGE_COLOUR)
                image.paste(board, (0, top))
                if self._has_heading:
                    draw_lines(image, self._layout_heading(run_index, step), 0, 0)
                if self._lists_rules:
                    draw_lines(image, self._layout_list(run_index, frame), self._list_left, top)
                frame += 1
                yield image
        yield from repeat(image)

    def _layout_heading(self, run_index: int, step: int) -> list[ColouredLine]:
        animation = self._panel.animations[run_index]
        outcome = animation.outcome if step == len(animation.frames) - 1 else None
        caption = f"Run {self._panel.run_numbers[run_index]}, step {step}{f': {outcome}' if outcome else ''}"
        caption_colour = _OUTCOME_COLOURS.get(outcome, _MUTED_COLOUR)
        return [
            *((line, _TEXT_COLOUR) for line in self._title_lines),
            *((line, caption_colour) for line in wrap_text(caption, self.width)),
        ]

    def _layout_list(self, run_index: int, frame: int) -> list[ColouredLine]:
        """Return the lines of the latest statements that fit, below a count of the earlier ones."""
        discoveries = self._panel.timeline.list_discoveries(run_index, frame)
        blocks = [self._layout_statement(discovery, frame) for discovery in discoveries]
        lines = [line for block in blocks for line in block]
        if len(lines) <= self._line_capacity:
            return lines
        omitted_count = 0
        while len(lines) >= self._line_capacity:
            del lines[: len(blocks[omitted_count])]
            omitted_count += 1
        return [(wrap_text(f"({omitted_count} earlier)", _LIST_WIDTH)[0], _MUTED_COLOUR), *lines]

    def _layout_statement(self, discovery: Discovery, frame: int) -> list[ColouredLine]:
        rule_colour = _HIGHLIGHT_COLOUR if frame - discovery.frame < _HIGHLIGHT_FRAMES else _TEXT_COLOUR
        colour = _OUTCOME_COLOURS.get(self._panel.timeline.outcomes.get(discovery.statement), rule_colour)
        return [(line, colour) for line in self._statement_lines[discovery.game_index][discovery.statement]]


def _build_palette(panels: Sequence[ReplayPanel], cell_size: int) -> Image.Image:
    """Return one palette for all frames, quantised from every icon and text colour, to prevent flicker."""
    animations = (animation for panel in panels for animation in panel.animations)
    chevrons = [create_chevron(colour, 1, 0) for colour in (FACING_COLOUR, RIDE_COLOUR)]
    icons = dict.fromkeys([*(icon for animation in animations for _, icon in animation.icons), *chevrons])
    text_colours = _TEXT_COLOUR, _MUTED_COLOUR, _HIGHLIGHT_COLOUR, *_OUTCOME_COLOURS.values()
    icons_width, height = cell_size * (len(icons) + 1), max(cell_size, len(text_colours) * LINE_HEIGHT)
    sample = Image.new("RGB", (icons_width + _LIST_WIDTH, height), _PAGE_COLOUR)
    sample.paste(BACKGROUND_COLOUR, (0, 0, icons_width, height))
    for index, icon in enumerate(icons):
        draw_icon(sample, icon, cell_size, [(index * cell_size, 0)])
    [line] = wrap_text("SpriteCounter limit=0", _LIST_WIDTH)
    draw_lines(sample, [(line, colour) for colour in text_colours], icons_width, 0)
    return sample.quantize(255, Image.Quantize.MAXCOVERAGE)
