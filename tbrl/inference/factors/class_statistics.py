"""Statistics of one kind's own behaviour, from which the parameters of its candidate classes take values."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from tbrl.environment.observation import PLAYER
from tbrl.inference.factors.target_range import RangeEstimator
from tbrl.inference.learning_table import get_parameter_statistics
from tbrl.inference.sprite_tracker import SpriteChange, get_direction
from tbrl.language import Dialect, Kind, Params, Value, VocabularyEntry, get_vocabulary

DIRECTION_NAMES = frozendict({(0, -1): "UP", (0, 1): "DOWN", (-1, 0): "LEFT", (1, 0): "RIGHT"})
_MAX_TURN_PERIOD = 32
_MAX_MEAN_EXCESS = 0.0002
_MIN_CERTAIN_EXPIRIES, _MAX_DOUBTFUL_CHILDREN = 3, 3
_NOISE_RATES = (0.1, 0.25, 0.5)
_CERTAIN_RATE = 0.85
"""A spawner that has used more than this fraction of its chances is taken to use all."""


class ClassStatistics:
    """Each `_list_<statistic>` method gives candidate values for a row of asp/vgdl/learning.lp."""

    def __init__(self, is_avatar: bool = False) -> None:
        self.is_avatar = is_avatar
        self.speed_counts: Counter[float] = Counter()
        self.first_directions: Counter[str] = Counter()
        self.directions_by_spawner: dict[str, set[tuple[int, int]]] = defaultdict(set)
        self.child_counts: Counter[str] = Counter()
        self.targets: Sequence[Value] = ()
        self.range_estimator = RangeEstimator()
        self.cell_size = 1
        """In pixels, which are the unit of a range."""
        self.sprite_tick_count = 0
        self.expiry_counts: Counter[int] = Counter()
        """For each age, the sprites that vanished by themselves at it, less those that have outlived it."""
        self.removal_counts: Counter[int] = Counter()
        """For each early age, the sprites that vanished at it where a collision was possible."""
        self.max_final_spawn_count = 0
        """The most children that a sprite had spawned when it vanished."""
        self.max_active_spawn_count = 0
        """The most that one had spawned before it moved or spawned again."""
        self.uniqueness_balance = 0
        """Positive if a second sprite of the kind has mostly been refused while one existed."""
        self.ammunition: dict[str, None] = {}
        self._distance_excesses: dict[float, float] = defaultdict(float)
        self._move_intervals: Counter[int] = Counter()
        self._min_first_move_age: int | None = None
        self._turn_periods = set(range(2, _MAX_TURN_PERIOD))
        self._spawn_ticks: set[int] = set()

    @property
    def speed(self) -> float | None:
        """The commonest speed, or the next higher if its moves exceed it by more than rounding explains."""
        if not self.speed_counts:
            return None
        [(speed, count)] = self.speed_counts.most_common(1)
        return round(speed + 0.01, 2) if self._distance_excesses[speed] > _MAX_MEAN_EXCESS * count else speed

    @property
    def spawn_total(self) -> int | None:
        is_refuted = self.max_active_spawn_count >= self.max_final_spawn_count
        return None if is_refuted else self.max_final_spawn_count

    @property
    def lifetime(self) -> int | None:
        return next((age for age, count in self.expiry_counts.most_common(1) if count > 0), None)

    @property
    def _is_lifetime_certain(self) -> bool:
        """Until then, the expiries may be collisions that went unnoticed."""
        return max(self.expiry_counts.values(), default=0) >= _MIN_CERTAIN_EXPIRIES

    @property
    def _may_have_no_children(self) -> bool:
        """What a rule creates beside a mover can be taken for its child."""
        return self.child_counts.total() <= _MAX_DOUBTFUL_CHILDREN * bool(self.speed_counts)

    def summarize_behaviour(self) -> object:
        """Return a value that changes when the kind shows a new sort of behaviour."""
        return (
            self.speed,
            min(self._move_intervals, default=None),
            len(self.child_counts),
            self.lifetime,
            self._is_lifetime_certain,
            self.spawn_total,
            self.uniqueness_balance > 0,
            len(self.ammunition),
        )

    def add_move(self, change: SpriteChange, tick: int) -> None:
        pose, (dx, dy) = change.pose, change.displacement
        # Engines truncate a move to whole pixels, so the speed is rounded up.
        speed = math.ceil(100 * abs(dx + dy) - 0.15) / 100
        self.speed_counts[speed] += 1
        self._distance_excesses[speed] += abs(dx + dy) - speed
        age = tick - pose.creation_tick
        if pose.last_move_tick is None:
            if not self.is_avatar:
                self.first_directions[DIRECTION_NAMES[get_direction(dx, dy)]] += 1
            self._min_first_move_age = min(age, self._min_first_move_age or age)
            self._turn_periods = {period for period in self._turn_periods if period <= age}
            return
        self._move_intervals[tick - pose.last_move_tick] += 1
        if get_direction(dx, dy) != pose[2:4]:
            previous_age = pose.last_move_tick - pose.creation_tick
            self._turn_periods = {
                period for period in self._turn_periods if previous_age // period != age // period
            }

    def add_child(self, kind: str, tick: int) -> None:
        self.child_counts[kind] += 1
        self._spawn_ticks.add(tick)

    def generate_classes(self, name: str, dialect: Dialect) -> Iterator[Kind]:
        """Yield a declaration of `name` for each class and choice of values that fits the statistics."""
        for entry in get_vocabulary(dialect).classes.values():
            statistics = get_parameter_statistics(entry)
            if self._has_fitting_properties(entry, set(statistics.values())):
                for params in self._generate_params(entry, list(statistics.items()), {}):
                    if all(
                        key in params for key, parameter in entry.parameters.items() if parameter.required
                    ):
                        yield Kind(name, entry.name, Params(params))

    def count_unexplained_children(self, entry: VocabularyEntry) -> int:
        return 0 if any(verb == "makes" for verb, *_ in entry.properties) else self.child_counts.total()

    def _has_fitting_properties(self, entry: VocabularyEntry, statistics: set[str]) -> bool:
        verbs = {verb for verb, *_ in entry.properties}
        if self.is_avatar or "avatar" in verbs:
            is_armed = "makes" in verbs or not self.child_counts
            return (
                self.is_avatar
                and "avatar" in verbs
                and is_armed
                and ("oriented" in verbs or not self.first_directions)
            )
        can_move = "moves" in verbs or {"oriented", "expires"} <= verbs
        return (
            (can_move if self.speed_counts else "moves" not in verbs)
            and (bool(self.child_counts) if "makes" in verbs else self._may_have_no_children)
            and (bool(self.lifetime) or "expires" not in verbs or "makes" in verbs)
            and ("lifetime" in statistics or not self._is_lifetime_certain)
            and "resource" not in verbs
        )

    def _generate_params(
        self,
        entry: VocabularyEntry,
        statistics: Sequence[tuple[str, str]],
        values: Mapping[str, Value | None],
    ) -> Iterator[dict[str, Value]]:
        """Yield the non-default parameters for `statistics`. `values` are those of the earlier statistics."""
        if not statistics:
            yield {}
            return
        (name, statistic), *remaining = statistics
        for value in dict.fromkeys(getattr(self, f"_list_{statistic}")(values)) or [None]:
            own_params = {} if value in (None, entry.parameters[name].default) else {name: value}
            for params in self._generate_params(entry, remaining, {**values, statistic: value}):
                yield own_params | params

    def _list_speed(self, _: object) -> list[float]:
        return [int(speed) if speed == int(speed) else speed] if (speed := self.speed) else []

    def _list_move_interval(self, _: object) -> list[int | None]:
        intervals, age = self._move_intervals, self._min_first_move_age
        if self.is_avatar:
            return [None, *([min(intervals)] if len(intervals) and self.speed_counts.total() > 3 else [])]
        if intervals:
            return [intervals.most_common(1)[0][0], min(intervals), math.gcd(*intervals)]
        return [interval for interval in (age, age + 1, age - 1) if interval > 0] if age else []

    def _list_first_direction(self, _: object) -> list[str | None]:
        directions: list[str | None] = [direction for direction, _ in self.first_directions.most_common(1)]
        return directions + [None] * (len(self.first_directions) > 2)

    def _list_turn_period(self, values: Mapping[str, Value | None]) -> list[int | None]:
        """A walker repeats its direction for one tick fewer than the period at which it can turn."""
        periods = sorted(self._turn_periods, reverse=True)[: 2 * (not self.child_counts)]
        return [None, *(period - 1 for period in periods)]

    def _list_target(self, values: Mapping[str, Value | None]) -> Sequence[Value]:
        return () if values.get("turn_period") else self.targets

    def _list_target_range(self, values: Mapping[str, Value | None]) -> list[int | None]:
        distance = self.range_estimator.distance
        has_range = distance is not None and values.get("target") == PLAYER
        return [None, round((distance or 0) * self.cell_size)] if has_range else []

    def _list_target_choice(self, values: Mapping[str, Value | None]) -> list[bool]:
        """Return whether the target may be a random sprite rather than the nearest. The avatar is unique."""
        return [False, values.get("target") != PLAYER]

    def _list_noise_rate(self, values: Mapping[str, Value | None]) -> list[float | None]:
        return [] if values.get("target_choice") else [None, *_NOISE_RATES]

    def _list_children(self, _: object) -> list[Value]:
        return [kind for kind, _ in self.child_counts.most_common(1)]

    def _list_all_children(self, _: object) -> list[Value]:
        return [tuple(sorted(self.child_counts))] if len(self.child_counts) > 1 else [*self.child_counts]

    def _list_spawn_period(self, _: object) -> list[int]:
        if not self._spawn_ticks or self.is_avatar:
            return []
        first_tick = min(self._spawn_ticks)
        if interval := math.gcd(*(tick - first_tick for tick in self._spawn_ticks)):
            return [*[period for period in range(interval, 1, -1) if interval % period == 0][:3], 1]
        return [period for period in (first_tick + 1, first_tick, 1) if period]

    def _list_spawn_rate(self, values: Mapping[str, Value | None]) -> list[float]:
        period = int(str(values.get("spawn_period") or values.get("move_interval") or 1))
        rate = self.child_counts.total() * period / max(1, self.sprite_tick_count)
        return [] if rate > _CERTAIN_RATE else [max(0.001, float(f"{rate:.1g}"))]

    def _list_spawn_total(self, _: object) -> list[int]:
        return [self.spawn_total] if self.spawn_total else []

    def _list_lifetime(self, _: object) -> list[int]:
        """Dialects differ by up to two in how a lifetime is counted, and the engine tells which fits."""
        lifetime = self.lifetime
        return [lifetime - offset for offset in range(3) if offset <= lifetime] if lifetime else []

    def _list_uniqueness(self, _: object) -> list[bool]:
        return [self.uniqueness_balance > 0]

    def _list_ammunition(self, _: object) -> list[str]:
        return list(self.ammunition)

    def _list_rotation(self, _: object) -> list[bool]:
        return [False, True] if self.is_avatar else []
