"""Attach the cells of a game's levels to its theory. They determine the causal chains' initial kinds."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from tbrl.language.level import Level
from tbrl.language.theory import Theory


def attach_levels(theory: Theory, levels: Iterable[Level]) -> Theory:
    """Return `theory` with `levels` added to its `levels`, and their distinct cells to its `level_cells`."""
    cells, levels = set(theory.level_cells or ()), list(levels)
    for level in levels:
        kinds_by_position: dict[tuple[int, int], list[str]] = defaultdict(list)
        for placement in level.placements:
            kinds_by_position[placement.x, placement.y].append(placement.kind)
        cells.update(map(tuple, kinds_by_position.values()))
    distinct_levels = tuple(dict.fromkeys((*theory.levels, *levels)))
    return replace(theory, level_cells=tuple(sorted(cells)) or None, levels=distinct_levels)
