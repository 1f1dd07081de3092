"""The flips of all games as one logistic regression, with a sparse column for any bias or clause."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tbrl.studies.prior_learning.flips import GameFlips
from tbrl.studies.prior_learning.grammar import Clause, Scope

type Floats = NDArray[np.float64]
type Indices = NDArray[np.intp]

MAX_RELATIVE_SIZE = 2.5
"""A game with more than this multiple of the median number of statements is scaled down to it. One rule on
parent kinds can expand to hundreds."""


class Column(NamedTuple):
    """For each flip in `rows`, the violations without its statement less the violations with it."""

    rows: Indices
    values: Floats


class ScopeTable:
    """The instances of one scope in all games. Instances with equal static literals share a pattern."""

    def __init__(self, scope: Scope, games: Sequence[GameFlips], row_starts: Indices) -> None:
        static = np.vstack([game[f"{scope.name}_static"] for game in games])
        packed = np.ascontiguousarray(np.packbits(static, axis=1))
        _, first_indices, pattern_indices = np.unique(
            packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True
        )
        self.patterns: NDArray[np.bool_] = np.asfortranarray(static[first_indices])
        """A row per pattern and a column per static literal."""
        self._pattern_rows = static[first_indices]
        sizes = [len(game[f"{scope.name}_static"]) for game in games]
        instance_games, instance_starts = np.repeat(np.arange(len(games)), sizes), np.cumsum([0, *sizes])
        active = np.hstack([game[f"{scope.name}_active"] for game in games])
        contexts, instances, rows = np.hstack(
            [
                game[f"{scope.name}_changes"] + np.array([[0], [instance_start], [row_start]], np.int32)
                for game, instance_start, row_start in zip(games, instance_starts, row_starts, strict=False)
            ]
        )
        self.changes: list[sparse.csc_array] = []
        """For each context, the change in the number of instances, by flip and pattern."""
        self.counts: list[sparse.csr_array] = []
        """For each context, the number of instances, by game and pattern."""
        for context, is_active in enumerate(active):
            is_selected = contexts == context
            changed = instances[is_selected]
            self.changes.append(
                sparse.csc_array(
                    (np.where(is_active[changed], -1.0, 1.0), (rows[is_selected], pattern_indices[changed])),
                    shape=(row_starts[-1], len(self.patterns)),
                )
            )
            self.counts.append(
                sparse.csr_array(
                    (np.ones(is_active.sum()), (instance_games[is_active], pattern_indices[is_active])),
                    shape=(len(games), len(self.patterns)),
                )
            )

    def get_pattern_rows(self, indices: Indices) -> Floats:
        return np.asarray(self._pattern_rows[indices], float)

    def match_patterns(self, static_indices: Sequence[int]) -> NDArray[np.bool_]:
        return np.asarray(self.patterns[:, list(static_indices)].all(axis=1))


class Dataset:
    """A row for each flip. Each family of games has a total weight of one game."""

    def __init__(self, games: Sequence[GameFlips], families: Sequence[str], grammar: Sequence[Scope]) -> None:
        sizes = [len(game["is_present"]) for game in games]
        family_sizes = Counter(families)
        self.families = sorted(family_sizes)
        self.row_games = np.repeat(np.arange(len(games)), sizes)
        self.row_families: Indices = np.searchsorted(self.families, families)[self.row_games]
        self.is_present: NDArray[np.bool_] = np.concatenate([game["is_present"] for game in games])
        self.log_odds: Floats = np.concatenate([game["log_odds"] for game in games])
        self.multiplicities: Floats = np.concatenate([game["multiplicity"] for game in games])
        statement_counts = [
            game["weights"][game["is_present"] & (game["multiplicity"] > 0)].sum() for game in games
        ]
        limit = MAX_RELATIVE_SIZE * max(1, np.median(statement_counts))
        game_weights = limit / np.maximum(statement_counts, limit) / [family_sizes[name] for name in families]
        self.row_weights: Floats = (
            np.concatenate([game["weights"] for game in games]) * game_weights[self.row_games]
        )
        self.signs = np.where(self.is_present, 1.0, -1.0)
        self.tables = {scope: ScopeTable(scope, games, np.cumsum([0, *sizes])) for scope in grammar}
        self.violation_counts = np.array([game["violation_counts"] for game in games])
        """The violations of the prior's biases, by game and bias."""
        self._violation_changes = np.vstack([game["violation_changes"] for game in games])

    def build_bias_column(self, bias_index: int, is_graded: bool) -> Column:
        counts = None if is_graded else self.violation_counts[:, bias_index]
        return self._build_column(self._violation_changes[:, bias_index], counts)

    def build_clause_column(self, clause: Clause) -> Column:
        table = self.tables[clause.scope]
        is_matched = table.match_patterns(clause.static_indices).astype(float)
        counts = None if clause.is_graded else self.count_violations(clause)
        return self._build_column(table.changes[get_context(clause)] @ is_matched, counts)

    def count_violations(self, clause: Clause) -> Floats:
        """Return the number of violations of `clause` in each game."""
        table = self.tables[clause.scope]
        is_matched = table.match_patterns(clause.static_indices).astype(float)
        return np.asarray(table.counts[get_context(clause)] @ is_matched)

    def _build_column(self, changes: Floats, counts: Floats | None) -> Column:
        """With the `counts` of each game, only a change from or to no violation matters."""
        rows = np.flatnonzero(changes)
        values = changes[rows].astype(float)
        if counts is not None:
            before = counts[self.row_games[rows]]
            values = (before + values > 0) - (before > 0).astype(float)
            rows, values = rows[values != 0], values[values != 0]
        return Column(rows, values * self.signs[rows])


def get_context(clause: Clause) -> int:
    return 0 if clause.relational_index is None else clause.relational_index + 1
