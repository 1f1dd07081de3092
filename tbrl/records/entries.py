"""The entries of a record, one per line, tagged by `type`. Statements are VGDL text in the game's names."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from tbrl.environment.observation_modes import ObservationModeName
from tbrl.environment.task_instance import Instance
from tbrl.records.environment_entries import EnvironmentStart, FrameEntry

FILE_NAME = "record.jsonl"
THEORY_FILE = "theory.vgdl"
VERSION = 1

Slider = Annotated[float, Meta(ge=0, le=100)]
SLIDER_NAMES = ("upheld", "violated")


class _Entry(Struct, omit_defaults=True, frozen=True):
    """Each subclass states its `tag`, which is stored in records and must not follow the class name."""


class QuestionPair(Struct, omit_defaults=True, frozen=True):
    """A row of a question table. An `AnswerEntry` refers to it by `bias` and `pair`."""

    bias: str
    pair: str
    game: str
    """The `name` in the `RunStart` of the game's runs."""
    trigger: str
    upheld: str
    violated: str
    imagined: str = ""

    @property
    def key(self) -> tuple[str, str]:
        return self.bias, self.pair

    @property
    def slider_names(self) -> list[str]:
        """Those of `SLIDER_NAMES` that have a question."""
        return [name for name in SLIDER_NAMES if getattr(self, name)]


class Header(_Entry, tag="header", frozen=True):
    """The first entry."""

    version: int
    seed: int = 0
    settings: dict[str, Any] = {}
    weights: dict[str, float] = {}
    biases: list[str] = []
    """The text of each bias file."""
    player: str = ""
    """A participant's id, or the name of an agent."""
    human: bool = False
    """False for a simulated player."""
    questions: list[QuestionPair] = []
    """The question table that the record's answers refer to. Empty if it is unknown or there is none."""


def build_observe_setting(observe: ObservationModeName) -> dict[str, Any]:
    """Return the settings that store `observe`. The default is omitted, as in files that predate it."""
    return {} if observe == "rules" else {"observe": observe}


class RunStart(_Entry, tag="start", frozen=True):
    """The start of a run, with everything needed to reproduce it."""

    game: str
    """The game's VGDL source."""
    level: str
    width: int
    height: int
    sprites: list[tuple[str, int, int]]
    """In order of creation."""
    seed: int
    name: str = ""
    """The game's name, as in the `game` column of a question table."""
    label: str = ""
    """The run's label in the table that it was imported from."""
    time: float | None = None
    """When the run started, on the clock of `StepEntry.time`."""


class ParticleEntry(Struct, frozen=True):
    """A particle: the statements observed so far plus `guesses`. `broken` names the violated biases."""

    weight: float
    guesses: list[str]
    broken: list[str]


class BeliefsEntry(_Entry, tag="beliefs", frozen=True):
    """The posterior after an update."""

    particles: list[ParticleEntry]
    probabilities: dict[str, float] = {}
    """The marginal probability of each inferred class, and of each unobserved statement above 0.05."""


class SubgoalEntry(Struct, frozen=True):
    """A subgoal that the planner evaluated. Its value is the sum of `terms`."""

    purpose: str
    kinds: list[str]
    terms: dict[str, float]


class IntentEntry(_Entry, tag="intent", frozen=True):
    """The purpose of the plan that the following steps execute."""

    purpose: str
    kinds: list[str]
    subgoals: list[SubgoalEntry] = []
    """The subgoals that were evaluated, the selected one first."""


class TargetEntry(_Entry, tag="target", frozen=True):
    """In a 2021 task, the object that was clicked or chosen. The steps that follow lead to it."""

    x: int
    y: int


class StepEntry(_Entry, tag="step", frozen=True):
    action: Literal["up", "down", "left", "right", "use", "wait"]
    score: int | float
    contacts: list[tuple[str, str]] = []
    fired: list[str] = []
    goals: list[str] = []
    time: float | None = None
    """When the action was taken, in seconds on the clock of the browser or of the imported table."""
    response_time: float | None = None
    """The seconds from the display of the state to the action."""
    extra: dict[str, str] = {}
    """The other non-empty cells of the imported row, by column."""
    frame: FrameEntry | None = None
    """In a Gymnasium environment, the observation after the step."""
    environment_actions: list[Any] = []
    """In a Gymnasium environment, its own actions for the step."""


class AnswerEntry(_Entry, tag="answer", frozen=True):
    """The player's values for one or both sliders of a question pair. The rest is as in `StepEntry`."""

    bias: str
    pair: str
    upheld: Slider | None = None
    violated: Slider | None = None
    time: float | None = None
    response_time: float | None = None
    extra: dict[str, str] = {}

    @property
    def sliders(self) -> dict[str, float]:
        """The values that were given, by name in `SLIDER_NAMES`."""
        return {name: value for name in SLIDER_NAMES if (value := getattr(self, name)) is not None}


class RunEnd(_Entry, tag="end", frozen=True):
    outcome: Literal["win", "loss", "stuck"]
    late_keys: int = 0
    """The number of keys that an imported table has after the end of the game. They are not steps."""


RecordEntry = (
    Header
    | RunStart
    | Instance
    | EnvironmentStart
    | BeliefsEntry
    | IntentEntry
    | TargetEntry
    | StepEntry
    | AnswerEntry
    | RunEnd
)
