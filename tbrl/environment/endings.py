"""Express the end of an episode as a change of a count, which is how VGDL states a termination."""

from dataclasses import replace

from tbrl.environment.observation import Observation


class EndingEncoder:
    """An environment can terminate with every sprite in place, as when the avatar stands on a goal.

    If the final step changed no count, a loss removes the avatar, and a win removes the sprites that the
    avatar overlaps, except those of kinds that it has overlapped without an ending. Only frames are read.
    """

    def __init__(self) -> None:
        self._passable_kinds: set[str] = set()

    def encode_frame(self, previous: Observation | None, frame: Observation) -> Observation:
        """Return `frame` as the agent is to observe it. `previous` is None at the start of an episode."""
        avatar_positions = frame.sprites.get(frame.avatar or "")
        if not avatar_positions:
            return frame
        [(avatar_x, avatar_y)] = avatar_positions
        remaining_sprites = {
            kind: [[x, y] for x, y in positions if abs(x - avatar_x) >= 1 or abs(y - avatar_y) >= 1]
            for kind, positions in frame.sprites.items()
        }
        overlapped_kinds = {
            kind
            for kind, positions in remaining_sprites.items()
            if kind != frame.avatar and len(positions) < len(frame.sprites[kind])
        }
        if not frame.outcome:
            self._passable_kinds |= overlapped_kinds
        if not frame.outcome or not previous or _count_sprites(previous) != _count_sprites(frame):
            return frame
        if frame.outcome == "loss":
            removed_kinds, frame = {str(frame.avatar)}, replace(frame, resources={}, orientation=(0, 0))
        else:
            removed_kinds = overlapped_kinds - self._passable_kinds or overlapped_kinds
        sprites = {**frame.sprites, **{kind: remaining_sprites[kind] for kind in removed_kinds}}
        return replace(frame, sprites={kind: positions for kind, positions in sprites.items() if positions})


def _count_sprites(frame: Observation) -> dict[str, int]:
    return {kind: len(positions) for kind, positions in frame.sprites.items()}
