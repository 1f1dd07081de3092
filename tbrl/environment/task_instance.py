"""The observable description of an instance of a 2021 task. Prolog derives each object's category."""

from typing import Annotated, Literal, NamedTuple

from msgspec import Meta, Struct

Task = Literal["onvt", "sofvt", "aofvt", "ocvt"]
Colour = Literal["red", "orange", "yellow", "green", "cyan", "blue", "purple", "pink", "brown", "grey"]
PlainShape = Literal["circle", "square", "triangle", "diamond", "star", "cross", "hexagon", "hourglass"]
Shape = Literal[PlainShape, "belt_straight", "belt_left", "belt_right"]
Mark = Literal["treasure", "trap", "sender", "receiver"]
_SideLength = Annotated[int, Meta(ge=1, le=50)]


class TaskObject(NamedTuple):
    """The paper's primitive representation of an object (section 3.1). Row 0 is the top."""

    colour: Colour
    shape: Shape
    x: int
    y: int


class Instance(Struct, tag="instance", frozen=True):
    """One generated level of a task. As a record entry, it starts a run."""

    task: Task
    block: Annotated[int, Meta(ge=1, le=4)]
    seed: int
    """The player's seed, which determines the colours and shapes that are constant across instances."""
    number: int
    width: _SideLength
    height: _SideLength
    avatar: TaskObject
    things: tuple[TaskObject, ...]
    marks: dict[PlainShape, Mark]
    """The role of each shape whose category does not follow from a relation."""
    max_points: Annotated[int, Meta(ge=1)]

    def __post_init__(self) -> None:
        cells = [(x, y) for _, _, x, y in (self.avatar, *self.things)]
        if len(set(cells)) < len(cells):
            raise ValueError("two objects are in one cell")
        if not all(0 <= x < self.width and 0 <= y < self.height for x, y in cells):
            raise ValueError("an object is off the board")
