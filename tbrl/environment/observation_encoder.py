"""Validate a user's observation, and convert it to opaque ids."""

import math
from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

from tbrl.environment.anonymizer import Anonymizer
from tbrl.environment.observation import Observation
from tbrl.errors import InputError
from tbrl.language import limits

_ORIENTATIONS = ((0, 0), (0, -1), (0, 1), (-1, 0), (1, 0))


class ObservationEncoder:
    """Remembers each kind's colour, so that later observations may omit it."""

    def __init__(self, anonymizer: Anonymizer) -> None:
        self._anonymizer = anonymizer
        self._colours: dict[str, str | None] = {}

    def encode_observation(self, observation: Observation) -> Observation:
        """Return `observation` as an environment would give it. Raise InputError if it is malformed."""
        if isinstance(observation, Observation) and observation.is_anonymous:
            return observation
        observation = normalize_observation(observation)
        sprites, resources = observation.sprites, observation.resources
        kind_count = len({*self._anonymizer.ids, *sprites, *resources})
        if kind_count > limits.MAX_AGENT_KINDS:
            raise InputError(
                f"the observations have {kind_count:,} kinds, and the limit is {limits.MAX_AGENT_KINDS:,}"
            )
        self._colours = {**dict.fromkeys((*sprites, *resources)), **self._colours, **observation.colours}
        anonymizer = self._anonymizer
        anonymizer.add_kinds(sprites, self._colours.get)
        anonymous_resources = {anonymizer.anonymize_name(name): count for name, count in resources.items()}
        has_avatar = observation.avatar in sprites
        return Observation(
            observation.width,
            observation.height,
            dict(sorted((anonymizer.ids[kind], positions) for kind, positions in sprites.items())),
            anonymizer.ids[str(observation.avatar)] if has_avatar else None,
            anonymous_resources if has_avatar else {},
            observation.score,
            observation.outcome,
            {
                kind_id: self._colours[name]
                for kind_id, name in sorted(anonymizer.names.items())
                if name in self._colours
            },
            observation.orientation if has_avatar else (0, 0),
            is_anonymous=True,
        )


def normalize_observation(observation: Observation) -> Observation:
    """Return a sorted copy in built-in types, with no empty entry. Raise InputError if it is malformed."""
    if not isinstance(observation, Observation):
        raise InputError(f"expected a tbrl.Observation, not {type(observation).__name__}")
    _validate_scalars(observation)
    sprites = {
        kind: _convert_positions(kind, positions)
        for kind, positions in _list_items(observation.sprites, "sprites")
    }
    resources = _list_items(observation.resources, "resources")
    for name, count in resources:
        if not isinstance(count, Integral) or abs(int(count)) > limits.MAX_MAGNITUDE:
            raise InputError(
                f"resources[{name!r}] must be an integer within ±{limits.MAX_MAGNITUDE:,}, not {count!r}"
            )
    if not isinstance(observation.avatar, str | None):
        raise InputError(f"avatar must be the name of a kind, not {observation.avatar!r}")
    if (avatar_count := len(sprites.get(observation.avatar or "", ()))) > 1:
        raise InputError(f"the avatar's kind {observation.avatar!r} must have one sprite, not {avatar_count}")
    dx, dy = (0, 0) if observation.orientation is None else observation.orientation
    return Observation(
        int(observation.width),
        int(observation.height),
        {kind: positions for kind, positions in sprites.items() if positions},
        observation.avatar,
        {name: int(count) for name, count in sorted(resources) if count},
        float(observation.score),
        observation.outcome,
        {kind: str(colour) for kind, colour in _list_items(observation.colours or {}, "colours") if colour},
        (int(dx), int(dy)),
    )


def _validate_scalars(observation: Observation) -> None:
    for name, size in (("width", observation.width), ("height", observation.height)):
        if not isinstance(size, Integral) or size < 1:
            raise InputError(f"{name} must be an integer greater than 0, not {size!r}")
    if (cell_count := observation.width * observation.height) > limits.MAX_AGENT_CELLS:
        raise InputError(
            f"the level has {cell_count:,} cells, and the agent's limit is {limits.MAX_AGENT_CELLS:,}"
        )
    if observation.outcome not in (None, "win", "loss"):
        raise InputError(f"outcome must be None, 'win' or 'loss', not {observation.outcome!r}")
    if not _is_number(observation.score):
        raise InputError(f"score must be a finite number, not {observation.score!r}")
    orientation = (0, 0) if observation.orientation is None else observation.orientation
    if not isinstance(orientation, Iterable) or tuple(orientation) not in _ORIENTATIONS:
        raise InputError(f"orientation must be one of {_ORIENTATIONS}, not {orientation!r}")


def _list_items(mapping: Any, field_name: str) -> list[tuple[str, Any]]:
    if not isinstance(mapping, Mapping) or not all(isinstance(key, str) for key in mapping):
        raise InputError(f"{field_name} must map the names of kinds, as strings, to values")
    return list(mapping.items())


def _convert_positions(kind: str, positions: Any) -> list[list[float]]:
    """Return the sorted positions, with whole coordinates as ints and the others rounded as by the engine."""
    try:
        pairs = [(x, y) for x, y in positions]
    except TypeError, ValueError:
        raise InputError(f"sprites[{kind!r}] must be a list of [x, y] positions") from None
    for value in (value for pair in pairs for value in pair):
        if not _is_number(value):
            raise InputError(f"sprites[{kind!r}] has the coordinate {value!r}, which is not a finite number")
    return sorted(
        [int(value) if value == int(value) else round(float(value), 3) for value in pair] for pair in pairs
    )


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and math.isfinite(value) and abs(float(value)) < 1e15
