import pytest

from tbrl.tasks import Instance, TaskGame, TaskObject

APPEARANCES = {
    "@": ("red", "circle"),
    "E": ("red", "circle"),
    "#": ("grey", "square"),
    "$": ("yellow", "star"),
    "!": ("brown", "cross"),
    "g": ("green", "triangle"),
    "G": ("green", "hexagon"),
    "b": ("blue", "triangle"),
    "B": ("blue", "hexagon"),
    "d": ("pink", "triangle"),
    "S": ("cyan", "diamond"),
    "s": ("cyan", "hourglass"),
    "^": ("purple", "belt_straight"),
    "<": ("purple", "belt_left"),
    ">": ("purple", "belt_right"),
}
MARKS = {"star": "treasure", "cross": "trap", "diamond": "sender", "hourglass": "receiver"}


@pytest.fixture(scope="session")
def build_game():
    """Return a builder of games from ASCII maps.

    g and b are keys to the doors G and B, d is a decoy, S teleports to s.
    """

    def build_from_map(ascii_map, max_points=3):
        rows = ascii_map.split()
        symbols = {
            (x, y): symbol for y, row in enumerate(rows) for x, symbol in enumerate(row) if symbol != "."
        }
        [avatar] = [
            TaskObject(*APPEARANCES[symbol], *cell) for cell, symbol in symbols.items() if symbol == "@"
        ]
        others = tuple(
            TaskObject(*APPEARANCES[symbol], *cell) for cell, symbol in symbols.items() if symbol != "@"
        )
        return TaskGame(Instance("ocvt", 4, 0, 1, len(rows[0]), len(rows), avatar, others, MARKS, max_points))

    return build_from_map
