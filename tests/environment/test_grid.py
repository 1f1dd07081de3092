"""The grid's index-based operations agree with direct computation on bit sets."""

from itertools import combinations
from random import Random

from tbrl.environment.grid import Grid, iterate_cells, iterate_indices


def test_iterate_indices_yields_the_set_bits():
    rng = Random(0)
    for cells in (0, 1, 2**70, *(rng.getrandbits(90) for _ in range(20))):
        assert [1 << index for index in iterate_indices(cells)] == list(iterate_cells(cells))


def test_biconnected_components_agree_with_flood_fill():
    rng, grid, observed_results = Random(0), Grid(7, 6), set()
    for _ in range(60):
        free = grid.inside & (rng.getrandbits(80) | rng.getrandbits(80))
        get_block = grid.label_blocks(free)
        for index in iterate_indices(free):
            neighbours = [index + offset for offset in grid.offsets if free >> (index + offset) & 1]
            for first, second in combinations(neighbours, 2):
                is_connected = bool(grid.flood_fill(1 << first, free ^ 1 << index) >> second & 1)
                assert (get_block(index, first) == get_block(index, second)) == is_connected
                observed_results.add(is_connected)
    assert observed_results == {True, False}
