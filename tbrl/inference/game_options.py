"""Estimates of the options of the BasicGame line that affect play."""

from collections.abc import Iterable

from tbrl.inference.evidence import Evidence
from tbrl.inference.learning_table import get_option_statistics
from tbrl.inference.sprite_tracker import SpriteChange
from tbrl.language import Params, Theory, Value, get_hierarchy, get_vocabulary

_CELL_SIZES = range(16, 201)
_COORDINATE_ERROR = 0.0006
"""Observed coordinates are rounded to three decimals."""


class OptionEstimator:
    def __init__(self) -> None:
        self.presumed_options: Params | None = None
        self._fractions: set[float] = set()
        self._cell_sizes = list(_CELL_SIZES)

    def add_changes(self, changes: Iterable[SpriteChange]) -> bool:
        """Keep the cell sizes at which every position is a whole pixel. Return whether the best changed."""
        previous_size = self.cell_size
        fractions = {round(value % 1, 3) for change in changes if change.after for value in change.after[:2]}
        for fraction in fractions - self._fractions - {0}:
            self._fractions.add(fraction)
            sizes = [
                size
                for size in self._cell_sizes
                if abs(fraction - round(fraction * size) / size) < _COORDINATE_ERROR
            ]
            self._cell_sizes = sizes or self._cell_sizes
        return self.cell_size != previous_size

    def estimate_options(self, theory: Theory, evidence: Evidence) -> Params:
        if self.presumed_options is not None:
            return self.presumed_options
        values: dict[str, Value | None] = {
            "cell_size": self.cell_size,
            "obstacles": _find_obstacles(theory, evidence),
        }
        options = get_vocabulary(theory.dialect).options
        return Params(
            {
                name: value
                for name, statistic in get_option_statistics().items()
                if name in options and (value := values[statistic])
            }
        )

    @property
    def cell_size(self) -> int | None:
        return self._cell_sizes[0] if self._fractions else None


def _find_obstacles(theory: Theory, evidence: Evidence) -> tuple[str, ...]:
    """Return the commonest stationary kind that nothing has moved over, if some kind moves by itself."""
    kinds = get_hierarchy(theory)
    movers = {name for name in kinds.leaves if ("moves", "itself") in kinds[name].properties}
    crossed_kinds = set().union(*evidence.passable.values())
    candidates = (
        name for name in kinds.leaves if not kinds[name].is_avatar and name not in movers | crossed_kinds
    )
    has_mover = any(not kinds[name].is_avatar for name in movers)
    return tuple(sorted(candidates, key=evidence.get_max_count)[-1:]) if has_mover else ()
