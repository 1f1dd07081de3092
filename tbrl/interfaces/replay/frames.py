"""Re-simulate a recorded run, and convert its states to animation frames."""

from collections.abc import Container, Iterator, Sequence
from typing import Any

from msgspec import Struct

from tbrl.environment.protocol import SimulatorState
from tbrl.environment.task_game import Cell
from tbrl.interfaces.rendering.icons import Icon, Icons, build_icons
from tbrl.language import Theory, get_hierarchy
from tbrl.records import RecordedEpisode, StepEntry, TargetEntry

PACE = 5
"""Actions per second, as in the videos of Pouncy & Gershman (2022), Appendix E."""

Positions = list[list[float]]


class Frame(Struct, omit_defaults=True):
    """The board after `action`. The first frame of a run has no action."""

    changes: dict[str, Positions]
    """The positions of each kind whose positions differ from the previous frame's."""
    score: float
    action: str = ""
    held: dict[str, int] = {}
    """The avatar's inventory."""
    target: Cell | None = None
    """In a 2021 task, the cell that the avatar is walking to."""
    ride: Sequence[Cell] | None = None
    """In a 2021 task, the cells through which a belt carried the avatar during `action`."""
    facing: dict[str, tuple[int, int]] = {}
    """The avatar's orientation, keyed by its kind, if it has one."""


class Animation(Struct):
    """The frames of one run."""

    title: str
    width: int
    height: int
    outcome: str | None
    icons: list[tuple[str, Icon]]
    frames: list[Frame]

    def iterate_boards(self) -> Iterator[dict[str, Positions]]:
        """Yield the positions of all kinds in each frame."""
        sprites: dict[str, Positions] = {}
        for frame in self.frames:
            yield (sprites := sprites | frame.changes)


def build_animation(run: RecordedEpisode[Any]) -> Animation:
    icons = build_icons(run.simulator)
    return Animation(run.title, *run.size, run.outcome, list(icons.items()), list(iterate_frames(run, icons)))


def iterate_frames[S: SimulatorState](run: RecordedEpisode[S], icons: Icons) -> Iterator[Frame]:
    """Yield a frame for each state of `run`. Kinds that are not in `icons` are invisible, and omitted."""
    oriented_kinds = get_oriented_avatars(run.theory) if run.theory else []
    previous_sprites: dict[str, Positions] = {}
    previous_state: S | None = None
    for state, action, target in iterate_states(run):
        sprites = {
            kind: [[round(x, 2), round(y, 2)] for x, y in positions]
            for kind, positions in state.sprites().items()
            if kind in icons
        }
        changes = {
            kind: sprites.get(kind, [])
            for kind in previous_sprites | sprites
            if previous_sprites.get(kind) != sprites.get(kind)
        }
        ride = None if previous_state is None else run.trace_ride(previous_state, action)
        facing = get_facing(state, oriented_kinds, sprites)
        yield Frame(changes, state.score, action, state.resources(), target, ride, facing)
        previous_sprites, previous_state = sprites, state


def get_oriented_avatars(theory: Theory) -> list[str]:
    return [
        name
        for name, kind in get_hierarchy(theory).items()
        if kind.is_avatar and ("oriented",) in kind.properties
    ]


def get_facing(
    state: SimulatorState, oriented_kinds: list[str], present_kinds: Container[str]
) -> dict[str, tuple[int, int]]:
    """Return the avatar's orientation, keyed by its kind, if that is in both collections of kinds."""
    return {
        kind: direction
        for kind in oriented_kinds
        if kind in present_kinds and any(direction := state.get_orientation())
    }


def iterate_states[S: SimulatorState](run: RecordedEpisode[S]) -> Iterator[tuple[S, str, Cell | None]]:
    """Yield each state of `run`, with the action and the target that led to it."""
    state, target = run.initial_state, None
    yield state, "", None
    for entry in run.entries:
        if isinstance(entry, TargetEntry):
            target = entry.x, entry.y
        elif isinstance(entry, StepEntry):
            state = run.simulator.step(state, entry.action)
            if state.score != entry.score:
                raise run.source.make_error("this run does not repeat: its actions give another score")
            yield state, entry.action, target
