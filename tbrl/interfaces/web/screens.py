"""The messages between a protocol and the browser."""

from collections.abc import Generator
from typing import Annotated

from msgspec import Meta, Struct

from tbrl.interfaces.rendering.icons import Icon
from tbrl.interfaces.replay.frames import Animation, Positions
from tbrl.records.entries import Slider

NEXT, GIVE_UP, CLICK, WALK = "next", "give_up", "click", "walk"
MAX_TEXT_LENGTH = 5_000

Seconds = Annotated[float, Meta(ge=0, le=1e11)]


class Event(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A key press, a click on the board, or a dialog's button with the dialog's inputs."""

    action: str
    cell: tuple[int, int] | None = None
    values: list[Slider] = []
    text: Annotated[str, Meta(max_length=MAX_TEXT_LENGTH)] = ""
    time: Seconds | None = None
    """The Unix time of the input or of the clock's tick, by the browser's clock."""
    response_time: Seconds | None = None
    """The time since the browser drew the state that a key answers, in a turn-based game."""


class Mention(Struct, omit_defaults=True):
    """A kind in a sentence. `icon` is an id in `Scene.icons`."""

    icon: str
    name: str = ""


type RichText = list[str | Mention]


class ListItem(Struct):
    marker: str
    text: str
    depth: int


type Paragraph = RichText | ListItem


class Submission(Struct):
    """A form that the browser posts to the recruiting platform."""

    url: str
    fields: dict[str, str]


class RatingScale(Struct):
    prompt: RichText
    low: str
    high: str


class Dialog(Struct, omit_defaults=True):
    title: str
    paragraphs: list[Paragraph] = []
    scales: list[RatingScale] = []
    buttons: dict[str, str] = {}
    """Labels by action. The first is the default."""
    asks_text: bool = False
    animations: list[Animation] = []
    pace: float = 0
    min_watch_seconds: float = 0
    """How long `animations` must play before the dialog can be submitted."""
    code: str = ""
    link: str = ""
    submission: Submission | None = None
    id_field: str = ""
    """The name of the URL parameter in which to return a participant id."""
    asks_key_press: bool = False


class Scene(Struct, omit_defaults=True):
    width: int
    height: int
    icons: list[tuple[str, Icon]]
    sprites: dict[str, Positions]
    player_kind: str
    """The id of the avatar's kind."""
    score: float
    held: dict[str, int]
    actions: tuple[str, ...]
    pace: float = 0
    """Ticks per second that the browser sends without input. At 0, the game is turn-based."""
    rules: list[RichText] | None = None
    new_rule_count: int = 0
    """The number of entries at the end of `rules` that were just discovered."""
    target: tuple[int, int] | None = None
    route_length: int = 0
    """The number of `walk` events needed to reach `target`."""
    unreachable: tuple[int, int] | None = None
    """The cell of an object that has just been clicked, and to which there is no route."""
    ride: list[tuple[int, int]] | None = None
    """The cells through which the last move took the avatar, if a belt carried it."""
    facing: dict[str, tuple[int, int]] = {}
    """The avatar's orientation, keyed by its kind, if it has one."""


class Screen(Struct, omit_defaults=True):
    """While `dialog` is set, `scene` is displayed but takes no input."""

    progress: str
    scene: Scene | None = None
    dialog: Dialog | None = None

    def accepts(self, event: Event) -> bool:
        if dialog := self.dialog:
            is_complete = (
                len(event.values) == len(dialog.scales) and bool(event.text.strip()) == dialog.asks_text
            )
            return event.action in dialog.buttons and is_complete and not event.cell
        if not self.scene or event.values or event.text or event.action not in (*self.scene.actions, GIVE_UP):
            return False
        if event.cell is None:
            return event.action != CLICK
        x, y = event.cell
        return event.action == CLICK and 0 <= x < self.scene.width and 0 <= y < self.scene.height


class View(Struct):
    turn: int
    """The number of events saved in the journal."""
    screen: Screen
    segment_start: int = 0
    """The last turn at which a dialog opened or closed. Events queued before that turn are void."""


type Script[Result] = Generator[Screen, Event, Result]
"""Yields each `Screen`, and is sent the participant's `Event` for it.

Its randomness is seeded, so replaying the events of a journal restores its state.
"""


def build_notice(title: str, *paragraphs: str, button: str = "Continue") -> Dialog:
    return Dialog(title, [[text] for text in paragraphs], buttons={NEXT: button})
