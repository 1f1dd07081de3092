"""Recorded runs of Gymnasium environments. They replay from their frames, without the environment."""

from collections.abc import Sequence
from dataclasses import dataclass

from tbrl.engine import ACTIONS
from tbrl.environment.frame_state import FrameState, SpriteSetBuilder, normalize_frame
from tbrl.errors import InputError, SourceLocation
from tbrl.language import Theory
from tbrl.records.entries import StepEntry, TargetEntry
from tbrl.records.environment_entries import EnvironmentStart, FrameEntry, decode_frame
from tbrl.records.episodes import EpisodeEntry, RecordedEpisode


@dataclass(frozen=True)
class FramePlayback:
    """A `Simulator` that returns `states` in order, so it is valid only for the recorded actions."""

    theory: Theory
    states: Sequence[FrameState]
    actions: Sequence[str] = ACTIONS

    def reset(self, seed: int = 0) -> FrameState:
        return self.states[0]

    def step(self, state: FrameState, action: str) -> FrameState:
        return self.states[state.step_index + 1]


class RecordedEnvironmentRun(RecordedEpisode[FrameState]):
    """`states` holds what the agent observed. It shares the kinds of `previous_run`, as the agent does."""

    def __init__(
        self, start: EnvironmentStart, source: SourceLocation, previous_run: RecordedEnvironmentRun | None
    ) -> None:
        self.start, self.source, self.entries, self.outcome, self.observe = start, source, [], None, "states"
        self.states: list[FrameState] = []
        self._sprite_set: SpriteSetBuilder = (
            previous_run._sprite_set if previous_run else SpriteSetBuilder(start.dialect, start.name)
        )
        self._append_frame(start.frame, 0, source)

    @property
    def simulator(self) -> FramePlayback:
        return FramePlayback(self.theory, self.states)

    @property
    def initial_state(self) -> FrameState:
        return self.states[0]

    @property
    def title(self) -> str:
        return self.start.name

    @property
    def game_name(self) -> str:
        return self.start.name

    @property
    def size(self) -> tuple[int, int]:
        return self.start.frame.width, self.start.frame.height

    @property
    def theory(self) -> Theory:
        """The kinds of the record's frames, with no rules."""
        return self._sprite_set.theory

    def append_entry(self, entry: EpisodeEntry, source: SourceLocation) -> None:
        if isinstance(entry, TargetEntry):
            raise source.make_error("a target belongs in an instance of a task, not in an environment")
        if isinstance(entry, StepEntry):
            if entry.frame is None:
                raise source.make_error("a step in an environment needs a `frame`")
            self._append_frame(entry.frame, entry.score, source)
        self.entries.append(entry)

    def _append_frame(self, entry: FrameEntry, score: float, source: SourceLocation) -> None:
        previous = self.states[-1].observation if self.states else None
        try:
            observation = normalize_frame(decode_frame(previous, entry))
            self._sprite_set.add_kinds(observation)
        except InputError as error:
            raise source.make_error(error.reason) from None
        self.states.append(FrameState(observation, score, len(self.states)))
