"""The positions of the objects in an instance: Pouncy, Tsividis & Gershman (2021), section 4.

The paper's Appendix B is not available, so these are model-designed from the main text. Each layout can be
solved in full within 15 targets, and counts its obtainable treasures.
"""

from collections.abc import Iterable, Sequence
from itertools import product
from random import Random
from typing import NamedTuple

from tbrl.environment.grid import Grid
from tbrl.environment.task_game import Cell
from tbrl.environment.task_instance import Shape

_BELT_DIRECTIONS: dict[Shape, Cell] = {"belt_straight": (0, -1), "belt_left": (-1, 0), "belt_right": (1, 0)}
"""The direction of each belt shape after its first step upwards."""


class Role(NamedTuple):
    """Objects with the same `link` share a colour. Only a belt has a `shape` of its own."""

    name: str
    link: int | None = None
    shape: Shape | None = None


class Layout:
    """A room with a border of walls, and the role of each occupied cell."""

    def __init__(self, width: int, height: int, rng: Random) -> None:
        self.width, self.height, self.rng = width, height, rng
        self.roles: dict[Cell, Role] = {}
        self.treasures = 0
        """The number of treasures that are obtainable without a collision with a trap."""
        self.add_walls(product((0, width - 1), range(height)))
        self.add_walls(product(range(width), (0, height - 1)))

    def add_walls(self, cells: Iterable[Cell]) -> None:
        self.roles.update(dict.fromkeys(cells, Role("wall")))

    def scatter_objects(
        self, roles: Sequence[Role], xs: range, ys: range, excluded: Iterable[Cell] = ()
    ) -> None:
        """Place `roles` at random in `xs` by `ys`, except on `excluded`, with every object reachable."""
        grid = Grid.get_cached(self.width, self.height)
        room = [cell for cell in product(xs, ys) if cell not in self.roles]
        room_mask, allowed_cells = (
            sum(grid.get_cell(*cell) for cell in room),
            sorted(set(room) - set(excluded)),
        )
        while True:
            cells = self.rng.sample(allowed_cells, len(roles))
            object_mask = sum(grid.get_cell(*cell) for cell in cells)
            floor_mask = room_mask ^ object_mask
            if grid.flood_fill(
                floor_mask & -floor_mask, floor_mask
            ) == floor_mask and not object_mask & ~grid.get_neighbours(floor_mask):
                self.roles.update(zip(cells, roles, strict=True))
                return


def build_number_layout(rng: Random) -> Layout:
    """Section 4.1: treasures, traps and walls, in varying numbers and positions."""
    layout = Layout(11, 9, rng)
    layout.treasures = rng.randint(1, 5)
    counts = {"treasure": layout.treasures, "trap": rng.randint(1, 5), "wall": rng.randint(2, 10)}
    roles = [Role(name) for name, count in counts.items() for _ in range(count)]
    layout.scatter_objects([Role("avatar"), Role("exit"), *roles], range(11), range(9))
    return layout


def build_feature_layout(rng: Random) -> Layout:
    """Sections 4.2 and 4.3: a hall with keys and decoys, and treasures in one or two locked rooms."""
    layout = Layout(13, 9, rng)
    sides = rng.sample([(3, range(1, 3), 4), (9, range(10, 12), 8)], rng.randint(1, 2))
    rows, hall, approach_cells = range(1, 8), set(range(1, 12)), []
    for link, (x, room, approach_x) in enumerate(sides):
        layout.add_walls(product([x], rows))
        layout.roles[x, (y := rng.choice(rows))] = Role("door", link)
        layout.treasures += (treasures := rng.randint(1, 3))
        layout.scatter_objects([Role("treasure")] * treasures, room, rows, excluded=[(2 * x - approach_x, y)])
        hall -= {x, *room}
        approach_cells.append((approach_x, y))
    keys = [Role("key", link) for link in range(len(sides) + rng.randint(1, 2))]
    layout.scatter_objects(
        [Role("avatar"), Role("exit"), *keys], range(min(hall), max(hall) + 1), rows, approach_cells
    )
    return layout


def build_composition_layout(rng: Random, block: int) -> Layout:
    """Section 4.4: four exits from a hall, each as likely to lead to a treasure as to a trap."""
    divider_y = {1: 4, 2: 4, 3: 4, 4: 8}[block]
    layout = Layout(22, divider_y + 4, rng)
    layout.add_walls(product(range(layout.width), [divider_y]))
    prizes: list[str] = []
    while len(set(prizes)) < 2:
        prizes = rng.choices(["treasure", "trap"], k=4)
    layout.treasures = prizes.count("treasure")
    entrances = [(x, divider_y) for x in (3, 8, 13, 18)]
    hall_roles = [Role("avatar"), Role("exit")]
    if block == 1:
        hall_roles += _add_corridors(layout, entrances, prizes)
    else:
        _add_belt_paths(layout, entrances, prizes, block)
    approach_cells = [(x, y + 2) for x, y in entrances]
    layout.scatter_objects(
        hall_roles, range(layout.width), range(divider_y + 1, layout.height), approach_cells
    )
    return layout


def _add_corridors(layout: Layout, entrances: Sequence[Cell], prizes: Sequence[str]) -> list[Role]:
    """Add block 1's closed corridors, each with its exit beyond the prize. Return the hall's senders."""
    return_link = len(prizes)
    for link, ((x, y), prize) in enumerate(zip(entrances, prizes, strict=True)):
        layout.add_walls(product((x - 1, x + 1), range(1, y)))
        corridor = [Role("receiver", link), Role(prize), Role("sender", return_link)]
        layout.roles.update({(x, y - 1 - step): role for step, role in enumerate(corridor)})
    x, y = layout.rng.choice(entrances)
    layout.roles[x, y + 1] = Role("receiver", return_link)
    return [Role("sender", link) for link in range(return_link)]


def _add_belt_paths(layout: Layout, entrances: Sequence[Cell], prizes: Sequence[str], block: int) -> None:
    """Add the disjoint belt paths of blocks 2 to 4. Each entrance is a belt, with a receiver in front."""
    divider_y = entrances[0][1]
    free_cells = set(product(range(1, layout.width - 1), range(1, divider_y)))
    path_roles: dict[Cell, Role | None] = {}
    for link, (entrance, prize) in enumerate(zip(entrances, prizes, strict=True)):
        for _ in range(50):
            path = _sample_belt_path(layout.rng, entrance, link, prize, block)
            cells = {cell for cell, _ in path[1:]}
            if len(cells) == len(path) - 1 and cells <= free_cells:
                break
        else:
            return _add_belt_paths(layout, entrances, prizes, block)
        free_cells -= cells
        path_roles.update([*path, ((entrance[0], divider_y + 1), Role("receiver", link))])
    layout.roles.update({cell: role for cell, role in path_roles.items() if role})


def _sample_belt_path(
    rng: Random, entrance: Cell, link: int, prize: str, block: int
) -> list[tuple[Cell, Role | None]]:
    """Return the cells of one belt path, each with its role or None.

    From block 3 the last belt also has a decoy branch, with the other prize. Both branches have the same
    distribution and distance from that belt, so only its shape distinguishes them.
    """
    path: list[tuple[Cell, Role | None]] = []
    x, y = entrance
    for _ in range(rng.randint(1, 2) if block == 4 else 0):
        dx, dy = _BELT_DIRECTIONS[shape := rng.choice(list(_BELT_DIRECTIONS))]
        path += [((x, y), Role("belt", shape=shape)), ((x, y - 1), None), ((x + dx, y - 1 + dy), None)]
        x, y = x + 2 * dx, y - 1 + 2 * dy
    branches = rng.sample(list(_BELT_DIRECTIONS), 1 if block == 2 else 2)
    path += [((x, y), Role("belt", shape=branches[0])), ((x, y - 1), None)]
    for branch, name in zip(branches, (prize, "trap" if prize == "treasure" else "treasure"), strict=False):
        dx, dy = _BELT_DIRECTIONS[branch]
        path += [((x + dx, y - 1 + dy), Role(name)), ((x + 2 * dx, y - 1 + 2 * dy), Role("sender", link))]
    return path
