"""Rules, states and games: thin wrappers around handles to Prolog objects."""

import operator
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple

from tbrl.engine.bridge import Handle, Predicate
from tbrl.engine.report import Report, parse_report
from tbrl.engine.serialization import format_inventory, serialize_level, serialize_theory
from tbrl.engine.terms import RawTerm, format_compound
from tbrl.errors import InputError, format_suggestion
from tbrl.language import Dialect, Level, Theory, get_dialect_constant, get_hierarchy

ACTIONS = ("up", "down", "left", "right", "use", "wait")
Outcome = Literal["win", "loss"] | None

_load_rules = Predicate("calls", "load_theory")
_start_level = Predicate("calls", "start_level")
_reseed = Predicate("calls", "reseed_state", brief=True)
_step = Predicate("calls", "step_state", brief=True)
_trace = Predicate("calls", "trace_state", brief=True)
_fetch_status = Predicate("calls", "score_and_outcome", brief=True)
_get_rng_state = Predicate("calls", "rng_state", brief=True)
_get_changed_sprites = Predicate("calls", "changed_sprites", brief=True)
_get_sprite_ids = Predicate("calls", "sprite_ids", brief=True)
_override_state = Predicate("calls", "apply_overrides", brief=True)
_get_avatar = Predicate("calls", "avatar_summary", brief=True)
_get_dialect_setting = Predicate("dialect_settings", "dialect_setting", brief=True)


@cache
def get_dialect_setting(dialect: Dialect, name: str) -> object:
    """Return the value of `dialect` in the row `name` of prolog/engine/dialect_settings.pl."""
    return _get_dialect_setting(get_dialect_constant(dialect), name)


class Pose(NamedTuple):
    """The observable state of a sprite. Positions are in cells.

    `dx` and `dy` are its orientation, or 0, 0 for the default of its kind. `creation_tick` is -1 for an
    initial sprite, and `last_move_tick` is None if it has not moved.
    """

    x: float
    y: float
    dx: int = 0
    dy: int = 0
    creation_tick: int = -1
    last_move_tick: int | None = None
    spawn_count: int = 0
    health_change: int = 0

    def to_term(self) -> RawTerm:
        x, y, dx, dy, creation_tick, last_move_tick, spawn_count, health_change = self
        last_move = "none" if last_move_tick is None else last_move_tick
        counts = f"{spawn_count:d},{health_change:d}"
        return RawTerm(f"pose({x!r},{y!r},{dx:d},{dy:d},{creation_tick:d},{last_move},{counts})")


class _LoadedLevel(Handle):
    """A level loaded in Prolog, which is kept alive by its states."""

    def __init__(self, handle: int, level: Level, dialect: Dialect) -> None:
        super().__init__(handle)
        self.level, self.dialect = level, dialect

    @cached_property
    def positions(self) -> dict[str, list[tuple[float, float]]]:
        """The initial positions by kind, cached so that Prolog only sends the kinds that have changed."""
        positions: dict[str, list[tuple[float, float]]] = defaultdict(list)
        for kind, x, y, _ in sorted(self.level.placements):
            positions[kind].append((x, y))
        return positions


class State(Handle):
    """An immutable game state, including the RNG state. It can be stepped any number of times."""

    __slots__ = ("_loaded_level", "_status")

    def __init__(self, loaded_level: _LoadedLevel, handle: int, *status: Any) -> None:
        self.handle, self._loaded_level, self._status = handle, loaded_level, status

    def derived(self, handle: int) -> State:
        """Take ownership of a `handle` from `keep_state/2`, for a state that Prolog derived from this one."""
        return State(self._loaded_level, handle)

    def reseeded(self, seed: int) -> State:
        """Return this state with its RNG state initialised from `seed`."""
        return State(self._loaded_level, *_reseed(self, operator.index(seed)))

    @property
    def rng_state(self) -> int:
        """The state of the random number generator. A step changes it only by making a random choice."""
        return int(_get_rng_state(self))

    @property
    def score(self) -> float:
        """An int, unless an EMPA game pays a fractional bonus."""
        score: float = self._get_score_and_outcome()[0]
        return score

    @property
    def outcome(self) -> Outcome:
        outcome = self._get_score_and_outcome()[1]
        return None if outcome == "none" else "win" if outcome == "win" else "loss"

    def sprites(self) -> dict[str, list[list[float]]]:
        """Return the sorted [x, y] of each kind that has a sprite, in cells: ints, unless between cells."""
        changed, initial = dict(_get_changed_sprites(self)), self._loaded_level.positions
        unchanged = {kind: [[x, y] for x, y in initial[kind]] for kind in initial if kind not in changed}
        return {kind: positions for kind, positions in sorted((changed | unchanged).items()) if positions}

    def resources(self) -> dict[str, int]:
        """Return the non-zero resource counts of the living avatar."""
        avatar = _get_avatar(self)
        return dict(avatar[1]) if avatar else {}

    def get_orientation(self) -> tuple[int, int]:
        """Return the orientation of the living avatar, or (0, 0) if there is none."""
        avatar = _get_avatar(self)
        return (round(avatar[2]), round(avatar[3])) if avatar else (0, 0)

    def get_sprite_ids(self, kinds: Sequence[str]) -> dict[str, list[int]]:
        """Return the persistent ids of the sprites of `kinds`, in the order of `sprites()`."""
        return dict(zip(kinds, _get_sprite_ids(self, kinds), strict=True)) if kinds else {}

    def _get_score_and_outcome(self) -> tuple[Any, ...]:
        if not self._status:
            self._status = tuple(_fetch_status(self))
        return self._status

    def __repr__(self) -> str:
        return f"<State score={self.score} outcome={self.outcome}>"


class Rules(Handle):
    """A valid theory, loaded in Prolog.

    It can step any state of its dialect whose kinds it declares with the same classes.
    """

    __slots__ = ("theory",)

    def __init__(self, theory: Theory) -> None:
        self.theory = theory
        if not (rules_fields := _load_rules(serialize_theory(theory))):
            raise theory.source.make_error(
                "the game has too many rules, once they are expanded for each pair of kinds and each repeat"
            )
        super().__init__(*rules_fields)

    def start(self, level: Level, seed: int = 0) -> State:
        level_handle, state_fields = _start_level(
            self, serialize_level(level, self.theory), operator.index(seed)
        )
        return State(_LoadedLevel(level_handle, level, self.theory.dialect), *state_fields)

    def step(self, state: State, action: str) -> State:
        """Return the state after one tick.

        An action that the avatar does not have moves nothing. A terminal state does not change.
        """
        self._validate_step(state, action)
        return State(state._loaded_level, *_step(self.handle, state.handle, action))

    def trace(self, state: State, action: str) -> tuple[State, Report]:
        """Return the same state as `step`, and a report of the tick's events."""
        self._validate_step(state, action)
        state_fields, report = _trace(self.handle, state.handle, action)
        return State(state._loaded_level, *state_fields), parse_report(report, self.theory)

    def override_state(
        self,
        state: State,
        status: tuple[int, float, str | None],
        poses_by_kind: Mapping[str, Iterable[Pose]],
        recreated_kinds: Container[str] = (),
        resources: Mapping[str, int] | None = None,
    ) -> State:
        """Return `state` with the (tick, score, outcome) of `status` and the sprites of `poses_by_kind`.

        Kinds that are not in `poses_by_kind` are unchanged. An existing sprite at a pose's position is kept
        as it is, unless its kind is in `recreated_kinds`. A new avatar has `resources`.
        """
        tick, score, outcome = status
        overrides = [
            format_compound("kind_override", kind, kind not in recreated_kinds, map(Pose.to_term, poses))
            for kind, poses in poses_by_kind.items()
        ]
        inventory = format_inventory((resources or {}).items())
        state_fields = _override_state(
            self, state, format_compound("progress", tick, score, outcome or "none"), overrides, inventory
        )
        return State(state._loaded_level, *state_fields)

    def _validate_step(self, state: State, action: str) -> None:
        if action not in ACTIONS:
            raise InputError(f"unknown action {action!r}{format_suggestion(str(action), ACTIONS)}")
        if not isinstance(state, State):
            raise TypeError(f"expected a State from reset() or step(), not {type(state).__name__}")
        if state._loaded_level.dialect != self.theory.dialect:
            raise InputError(f"{self.theory.dialect} rules cannot step a {state._loaded_level.dialect} state")

    def __reduce__(self) -> Any:
        return Rules, (self.theory,)


class Game:
    """A theory and a level to play it on."""

    def __init__(self, theory: Theory, level: Level) -> None:
        self.theory, self.level = theory, level
        self.rules = Rules(theory)
        self._initial_state = self.rules.start(level)

    @property
    def actions(self) -> tuple[str, ...]:
        """The actions of any avatar kind. Outside the paper's dialect, they include `wait`."""
        kinds = get_hierarchy(self.theory)
        placed_kinds = {placement.kind for placement in self.level.placements}
        usable_kinds = [
            kind
            for kind in kinds.values()
            if kind.name in placed_kinds or (kind.is_leaf and not kind.implicit)
        ]
        available_actions = {
            class_property[1]
            for kind in usable_kinds
            for class_property in kind.properties
            if class_property[0] == "action"
        }
        if self.theory.dialect != "paper":
            available_actions.add("wait")
        return tuple(action for action in ACTIONS if action in available_actions)

    def reset(self, seed: int = 0) -> State:
        return self._initial_state.reseeded(seed)

    def step(self, state: State, action: str) -> State:
        return self.rules.step(state, action)

    def trace(self, state: State, action: str) -> tuple[State, Report]:
        return self.rules.trace(state, action)

    def __reduce__(self) -> Any:
        return Game, (self.theory, self.level)

    def __repr__(self) -> str:
        return f"<Game {self.level.name or 'level'} in the {self.theory.dialect} dialect>"
