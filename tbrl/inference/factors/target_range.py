"""The distance from the avatar within which a kind chases or flees, as a change point in its moves."""

import math
from collections import Counter
from itertools import accumulate

from tbrl.inference.factors.class_likelihood import NOISE_PROBABILITY

_UPDATE_PERIOD = 16
"""The number of moves between estimates."""
_MIN_LOG_RATIO = 6.0
"""By how much a range must explain the moves better than both a random walk and an unlimited range do."""
_MATCH_LOG_RATIO, _MISMATCH_LOG_RATIO = math.log(2), math.log(2 * NOISE_PROBABILITY)
"""Half of a random walker's moves lead towards the avatar."""


class RangeEstimator:
    def __init__(self) -> None:
        self.distance: float | None = None
        """The estimate, as a Manhattan distance in cells. None if the moves show no limit."""
        self._counts: Counter[tuple[float, bool]] = Counter()
        self._move_count = 0

    def add_move(self, distance: float, is_approach: bool) -> None:
        if distance < 1:  # Every move of an overlapping sprite can lead away.
            return
        self._counts[round(2 * distance) / 2, is_approach] += 1
        self._move_count += 1
        if not self._move_count % _UPDATE_PERIOD:
            log_ratio, best_distance = max(map(self._find_change_point, (False, True)))
            self.distance = best_distance if log_ratio > _MIN_LOG_RATIO else None

    def _find_change_point(self, is_approach: bool) -> tuple[float, float]:
        """Return the log likelihood ratio of the best range for moves of one direction, and that range."""
        distances = sorted({distance for distance, _ in self._counts})
        log_ratios = list(
            accumulate(
                _MATCH_LOG_RATIO * self._counts[distance, is_approach]
                + _MISMATCH_LOG_RATIO * self._counts[distance, not is_approach]
                for distance in distances
            )
        )
        log_ratio, distance = max(zip(log_ratios, distances, strict=True))
        return log_ratio - max(0, log_ratios[-1]), distance
