"""Proposals that exchange the roles of two kinds, or of winning and losing, throughout a theory.

Under heavy weights the posterior has a mode for each assignment of roles to kinds. A change to one statement
violates a bias, so it rarely leaves a mode. A transposition moves between modes in one step.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tbrl.inference.sampling.arrays import Flags, Indices
from tbrl.language import Termination
from tbrl.prior import Statement

_OUTCOME_SWAP_PROBABILITY = 0.15
_LOSS, _WIN, _FIRST_KIND = 1, 2, 3
"""Symbol numbers. 0 pads a statement that has fewer symbols than another."""


class Transpositions:
    """Encodes each statement as a template and its symbols, which are the kinds and outcome that it names."""

    def __init__(self, statements: Sequence[Statement], kinds: Sequence[str]) -> None:
        kind_symbols = {kind: symbol for symbol, kind in enumerate(kinds, _FIRST_KIND)}
        self._symbol_count = _FIRST_KIND + max(2, len(kinds))
        templates: dict[object, int] = {}
        encoded = [_encode_statement(statement, kind_symbols) for statement in statements]
        width = max((len(symbols) for _, symbols in encoded), default=0)
        rows = [
            [templates.setdefault(template, len(templates)), *symbols, *[0] * (width - len(symbols))]
            for template, symbols in encoded
        ]
        self._codes = np.array(rows, np.int64).reshape(-1, 1 + width)
        keys = self._compute_keys(self._codes)
        self._order = np.argsort(keys)
        self._sorted_keys = keys[self._order]

    def transpose_symbols(self, theories: Indices, is_free: Flags, rng: np.random.Generator) -> Indices:
        """Exchange one random pair of symbols in each row of `theories`.

        A statement is unchanged unless its image exists and `is_free`. Each transposition is therefore its
        own inverse on free statements, and the proposal is symmetric.
        """
        kind_count = self._symbol_count - _FIRST_KIND
        offsets = rng.integers([0, 1], kind_count, size=(len(theories), 2))
        pairs = _FIRST_KIND + offsets.cumsum(axis=1) % kind_count
        pairs[rng.random(len(theories)) < _OUTCOME_SWAP_PROBABILITY] = _LOSS, _WIN
        rows, columns = np.nonzero(theories < len(self._codes))
        statements = theories[rows, columns]
        codes, (first, second) = self._codes[statements], np.hsplit(pairs[rows], 2)
        symbols = codes[:, 1:]
        codes[:, 1:] = np.where(symbols == first, second, np.where(symbols == second, first, symbols))
        keys = self._compute_keys(codes)
        positions = np.searchsorted(self._sorted_keys[:-1], keys)
        images = self._order[positions]
        result = theories.copy()
        has_image = (self._sorted_keys[positions] == keys) & is_free[images]
        result[rows, columns] = np.where(has_image, images, statements)
        return result

    def _compute_keys(self, codes: NDArray[np.int64]) -> NDArray[np.int64]:
        return np.asarray(codes @ self._symbol_count ** np.arange(codes.shape[1])[::-1], np.int64)


def _encode_statement(statement: Statement, kind_symbols: dict[str, int]) -> tuple[object, list[int]]:
    """Return the statement's template, which has None for each symbol, and the symbols in order."""
    fields = sorted(statement.params.items())
    if isinstance(statement, Termination):
        name = statement.condition
    else:
        name, fields = statement.effect, [("", statement.patient), ("", statement.agent), *fields]
    template: list[object] = [name]
    symbols = []
    for key, value in fields:
        symbol = (_WIN if value else _LOSS) if key == "win" else kind_symbols.get(str(value))
        template.append((key, None if symbol else value))
        if symbol:
            symbols.append(symbol)
    return tuple(template), symbols
