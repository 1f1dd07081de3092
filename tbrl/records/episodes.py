"""Recorded runs of VGDL games and of the 2021 tasks, behind one interface."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from tbrl.engine import Game, State
from tbrl.environment.observation_modes import ObservationModeName
from tbrl.environment.protocol import Simulator, SimulatorState
from tbrl.environment.task_game import Cell, TaskGame, TaskState
from tbrl.environment.task_instance import Instance
from tbrl.errors import IgnoredInputWarning, InputError, SourceLocation
from tbrl.language import Level, Placement, Theory, limits, parse, validate
from tbrl.language.diagnostics import emit_warnings
from tbrl.language.level_cells import attach_levels
from tbrl.records.entries import AnswerEntry, BeliefsEntry, IntentEntry, RunStart, StepEntry, TargetEntry

MIN_UNIX_TIME = 1e8
"""Three years: no clock that starts with a session reaches it."""

type EpisodeEntry = BeliefsEntry | IntentEntry | TargetEntry | StepEntry | AnswerEntry


class RecordedEpisode[S: SimulatorState](ABC):
    """A run of either kind. Stepping `simulator` from `initial_state` through `steps` reproduces it."""

    source: SourceLocation
    entries: list[EpisodeEntry]
    outcome: str | None
    """None if the record ends before the run does."""
    observe: ObservationModeName = "rules"
    """The player's observation mode: the header's `observe` setting."""

    @property
    @abstractmethod
    def simulator(self) -> Simulator[S]: ...

    @property
    @abstractmethod
    def initial_state(self) -> S: ...

    @property
    @abstractmethod
    def title(self) -> str:
        """The name of the level or instance."""

    @property
    @abstractmethod
    def game_name(self) -> str:
        """The name of the game or task, which all of its levels share."""

    @property
    @abstractmethod
    def size(self) -> tuple[int, int]:
        """The width and height of the board, in cells."""

    @property
    def theory(self) -> Theory | None:
        """The true rules, if they are written in VGDL."""
        return None

    @property
    def steps(self) -> list[StepEntry]:
        return [entry for entry in self.entries if isinstance(entry, StepEntry)]

    @property
    def answers(self) -> list[AnswerEntry]:
        return [entry for entry in self.entries if isinstance(entry, AnswerEntry)]

    @property
    def start_time(self) -> float | None:
        """When the run started, on the clock of `StepEntry.time`, if that is known."""
        return None

    def compute_onsets(self) -> list[float | None]:
        """Return the time of each step in seconds, from `start_time` if it is known.

        Otherwise Unix times count from the display of the first timed step's state, and others are unchanged.
        In a run without times, it is the sum of the response times so far, up to the first missing one.
        """
        steps = self.steps
        if first := next((step for step in steps if step.time is not None), None):
            origin, first_time = self.start_time or 0, first.time or 0
            if self.start_time is None and first_time > MIN_UNIX_TIME:
                origin = first_time - (first.response_time or 0)
            return [None if step.time is None else round(step.time - origin, 6) for step in steps]
        onsets: list[float | None] = []
        total: float | None = 0
        for step in steps:
            total = None if total is None or step.response_time is None else total + step.response_time
            onsets.append(None if total is None else round(total, 6))
        return onsets

    def trace_ride(self, state: S, action: str) -> Sequence[Cell] | None:
        """Return the cells through which a belt carries the avatar during `action`, if one does."""
        return None

    @abstractmethod
    def append_entry(self, entry: EpisodeEntry, source: SourceLocation) -> None:
        """Append `entry`, or raise an `InputError` at `source` if this kind of run cannot contain it."""


@dataclass
class RecordedRun(RecordedEpisode[State]):
    """A run of a VGDL game."""

    start: RunStart
    source: SourceLocation
    entries: list[EpisodeEntry] = field(default_factory=list)
    outcome: str | None = None
    observe: ObservationModeName = "rules"

    @cached_property
    def game(self) -> Game:
        """The recorded game. Stepping the actions from `game.reset(seed=start.seed)` reproduces the run."""
        start = self.start
        if max(self.size) > limits.MAX_LEVEL_SIDE or len(start.sprites) > limits.MAX_LEVEL_SPRITES:
            raise self.source.make_error("the level is larger than the limit")
        level = Level(*self.size, tuple(Placement(*sprite) for sprite in start.sprites), start.level)
        try:
            theory = parse(start.game, "the game")
            file, line = self.source.file, self.source.line
            emit_warnings(
                IgnoredInputWarning(f"in the recorded game, {warning.reason}", file, line)
                for warning in validate(theory)
                if isinstance(warning, IgnoredInputWarning)
            )
            return Game(attach_levels(theory, [level]), level)
        except InputError as error:
            raise self.source.make_error(error.headline) from None

    @property
    def simulator(self) -> Simulator[State]:
        return self.game

    @property
    def initial_state(self) -> State:
        return self.game.reset(self.start.seed)

    @property
    def title(self) -> str:
        return self.start.level or self.start.name

    @property
    def game_name(self) -> str:
        return self.start.name

    @property
    def size(self) -> tuple[int, int]:
        return self.start.width, self.start.height

    @property
    def start_time(self) -> float | None:
        return self.start.time

    @property
    def theory(self) -> Theory:
        return self.game.theory

    def append_entry(self, entry: EpisodeEntry, source: SourceLocation) -> None:
        if isinstance(entry, TargetEntry):
            raise source.make_error("a target belongs in an instance of a task, not in a game")
        self.entries.append(entry)


@dataclass
class RecordedInstance(RecordedEpisode[TaskState]):
    """A run of a 2021 task."""

    instance: Instance
    source: SourceLocation
    entries: list[EpisodeEntry] = field(default_factory=list)
    outcome: str | None = None

    @cached_property
    def simulator(self) -> TaskGame:
        return TaskGame(self.instance)

    @property
    def initial_state(self) -> TaskState:
        return self.simulator.reset()

    @property
    def title(self) -> str:
        return f"{self.instance.task}, instance {self.instance.number}"

    @property
    def game_name(self) -> str:
        return self.instance.task

    @property
    def size(self) -> tuple[int, int]:
        return self.instance.width, self.instance.height

    def trace_ride(self, state: TaskState, action: str) -> Sequence[Cell] | None:
        return self.simulator.trace_ride(state, action)

    def append_entry(self, entry: EpisodeEntry, source: SourceLocation) -> None:
        is_move = isinstance(entry, StepEntry) and entry.action in TaskGame.actions
        if not (is_move or isinstance(entry, TargetEntry)):
            raise source.make_error(
                "an instance of a task has only targets, and steps up, down, left or right"
            )
        self.entries.append(entry)
