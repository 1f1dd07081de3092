"""Strongly connected components, compared with the transitive closure of the adjacency matrix."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tbrl.prior.strong_components import find_strong_components


@given(st.lists(st.sets(st.integers(0, 7), max_size=3), min_size=8, max_size=8))
def test_components_are_mutually_reachable_sets_in_reverse_topological_order(edges):
    reachable = np.linalg.matrix_power([[j == i or j in edges[i] for j in range(8)] for i in range(8)], 8)
    component_indices = {
        node: index
        for index, component in enumerate(find_strong_components(range(8), edges.__getitem__))
        for node in component
    }
    for i, j in np.ndindex(8, 8):
        assert (component_indices[i] == component_indices[j]) == (reachable[i, j] and reachable[j, i])
        assert component_indices[i] >= component_indices[j] or not reachable[i, j]
