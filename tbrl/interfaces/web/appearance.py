"""The icons and ids of a game's kinds for one player. All data about a kind reaches the browser this way."""

from collections.abc import Mapping
from random import Random

from tbrl.interfaces.rendering.icons import Icon, assign_icon_styles
from tbrl.interfaces.replay.frames import Animation, Frame, Positions, iterate_frames
from tbrl.interfaces.web.phrases import KindReference, Phrase
from tbrl.interfaces.web.screens import Mention, RichText
from tbrl.language import EDGE, TIME, Theory, get_hierarchy
from tbrl.records import RecordedRun

_PSEUDO_KIND_LABELS = {EDGE: "the edge", TIME: "time"}


class Appearance:
    """With `rng`, colours and marks are random. Names are withheld unless `shows_names` is set."""

    def __init__(self, theory: Theory, rng: Random | None = None, *, shows_names: bool = False) -> None:
        self.icon_styles = assign_icon_styles(theory, rng)
        self._hierarchy = get_hierarchy(theory)
        self._shows_names = shows_names
        self._icons = {name: style.icon for name, style in self.icon_styles.items()}
        self._ids: dict[str, str] = {}

    def get_kind_id(self, kind: str) -> str:
        """Return the id of `kind` in the browser. The first call adds its icon to `icons`."""
        return self._ids.setdefault(kind, kind if self._shows_names else f"item {len(self._ids) + 1}")

    @property
    def icons(self) -> list[tuple[str, Icon]]:
        """The icons of the kinds that have appeared on the board or in a sentence."""
        return [(self._ids[kind], icon) for kind, icon in self._icons.items() if kind in self._ids]

    def encode_sprites(self, sprites: Mapping[str, Positions]) -> dict[str, Positions]:
        return {self.get_kind_id(kind): sprites[kind] for kind in self._icons if kind in sprites}

    def rename_keys[T](self, by_kind: Mapping[str, T]) -> dict[str, T]:
        return {self.get_kind_id(kind): value for kind, value in by_kind.items()}

    def encode_phrase(self, phrase: Phrase) -> RichText:
        return [
            span
            for part in phrase
            for span in (self._encode_reference(part) if isinstance(part, KindReference) else [part])
        ]

    def build_animation(self, run: RecordedRun, title: str) -> Animation:
        """Return the frames of `run`, which may be another player's, with this player's icons."""
        frames = [
            Frame(
                self.encode_sprites(frame.changes),
                frame.score,
                held=self.rename_keys(frame.held),
                facing=self.rename_keys(frame.facing),
            )
            for frame in iterate_frames(run, self._icons)
        ]
        return Animation(title, run.start.width, run.start.height, run.outcome, self.icons, frames)

    def _encode_reference(self, reference: KindReference) -> RichText:
        """Encode a parent kind as its leaves that have appeared, or else as its first leaf."""
        if reference.kind not in self._hierarchy:
            return [_PSEUDO_KIND_LABELS.get(reference.kind) or self.get_kind_id(reference.kind)]
        leaves = [leaf for leaf in self._hierarchy.get_leaves(reference.kind) if leaf in self._icons]
        if not leaves:
            return [reference.kind if self._shows_names else "something hidden"]
        visible_leaves = [leaf for leaf in leaves if leaf in self._ids] or leaves[:1]
        name = reference.kind if self._shows_names else ""
        return [
            Mention(self.get_kind_id(leaf), name if leaf == visible_leaves[-1] else "")
            for leaf in visible_leaves
        ]
