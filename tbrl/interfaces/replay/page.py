"""Render a replay as one HTML file that works offline."""

import base64
import hashlib
import html
from collections.abc import Sequence
from importlib.resources import files
from string import Template

import msgspec

from tbrl.interfaces.replay.chain_graphs import build_chain_history
from tbrl.interfaces.replay.frames import PACE
from tbrl.interfaces.replay.panel import ReplayPanel

_STATIC = files("tbrl.interfaces") / "static"
_SCRIPTS = (
    "board.js",
    "replay/text.js",
    "replay/lists.js",
    "replay/chain_view.js",
    "replay/timeline_plot.js",
    "replay/panel.js",
    "replay/playback.js",
    "replay.js",
)
"""Classic scripts, concatenated in this order: an inline script cannot import modules offline."""


def render_page(panels: Sequence[ReplayPanel], generator: str) -> str:
    """Return the page, with `generator` as the content of its generator meta tag."""
    script = _concatenate_files(*_SCRIPTS)
    data = msgspec.json.encode({"pace": PACE, "panels": list(map(_serialize_panel, panels))})
    return Template(_concatenate_files("replay.html")).substitute(
        generator=generator,
        title=html.escape(" and ".join(panel.title for panel in panels)),
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        style=_concatenate_files("base.css", "replay.css"),
        script=script,
        data=data.decode().replace("<", "\\u003c"),
    )


def _serialize_panel(panel: ReplayPanel) -> dict[str, object]:
    header, timeline = panel.header, panel.inferred_timeline or panel.timeline
    return {
        "title": panel.title,
        "player": header.player,
        "player_type": "person" if header.human else "agent" if header.weights else "simulated player",
        "has_inferred_beliefs": timeline is not panel.timeline,
        "weights": panel.bias_weights,
        "questions": header.questions,
        "run_numbers": panel.run_numbers,
        "animations": panel.animations,
        "timeline": timeline,
        "chains": build_chain_history(panel.runs, timeline),
    }


def _concatenate_files(*names: str) -> str:
    return "\n".join((_STATIC / name).read_text("utf-8") for name in names)
