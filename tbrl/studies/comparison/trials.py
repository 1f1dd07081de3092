"""Read and validate the inputs of each trial, which is one `solve` of a game under a condition and a seed."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from tbrl.agent.solve import solve
from tbrl.agent.solve_options import SolveInputs, SolveOptions
from tbrl.engine import Game
from tbrl.errors import InputError, format_suggestion
from tbrl.language import Level, Theory, to_vgdl
from tbrl.language.files import get_game_file, get_game_name
from tbrl.language.game_objects import GameSource
from tbrl.prior import Prior
from tbrl.studies.output_directory import compute_digest

type Arguments = Mapping[str, Any]
"""Keyword arguments of `solve`."""

_DEFAULTS = dict(solve.__kwdefaults__ or {})
_RESERVED_PARAMETERS = ("game", "env", "env_args", "adapter", "seed", "out", "watcher")
_PATH_PARAMETERS = ("level", "theory", "bias")
_PLACEHOLDER = re.compile(r"\{(game|name|seed)\}")


class TrialKey(NamedTuple):
    condition: str
    game: str
    seed: int


@dataclass(frozen=True)
class Trial:
    inputs: SolveInputs
    settings: Mapping[str, Any]
    """The settings of `solve`, as a record's header has them."""
    digests: Mapping[str, str]
    """A digest of each input that the result depends on, by a description of that input."""

    @property
    def step_budget(self) -> int:
        """The most steps that the trial may take."""
        step_count: int = len(self.inputs.games) * self.settings["runs"] * self.settings["max_steps"]
        return min(step_count, self.settings["max_total_steps"] or step_count)


class _UnloadedGame(Game):
    """A level that the engine accepts, without the engine's memory. It is unpickled as a `Game`."""

    def __init__(self, theory: Theory, level: Level) -> None:
        Game(theory, level)
        self.theory, self.level = theory, level


def build_trials(
    games: Mapping[str, GameSource], conditions: Mapping[str, Arguments], seeds: Sequence[int]
) -> dict[TrialKey, Trial | InputError]:
    """Return each trial, or why its game was refused. Raise InputError if a condition can play no game.

    The order is by seed and then by game, so that the trials that finish first are paired.
    """
    for condition, arguments in conditions.items():
        _validate_condition(condition, arguments)
    trials: dict[TrialKey, Trial | InputError] = {}
    for condition, arguments in conditions.items():
        for name, game in games.items():
            trial = None
            for seed in seeds:
                key = TrialKey(condition, name, seed)
                if trial is None or "seed" in _find_placeholders(*map(arguments.get, _PATH_PARAMETERS)):
                    trial = _build_trial(key, game, arguments)
                trials[key] = trial
        condition_trials = [trial for key, trial in trials.items() if key.condition == condition]
        if isinstance(error := condition_trials[0], InputError) and not any(
            isinstance(trial, Trial) for trial in condition_trials
        ):
            raise _add_condition(error, condition)
    keys = (TrialKey(condition, name, seed) for seed in seeds for name in games for condition in conditions)
    return {key: trials[key] for key in keys}


def _validate_condition(condition: str, arguments: Arguments) -> None:
    """Check all that does not depend on a game, since reading a corpus takes seconds."""
    known_names = _DEFAULTS.keys() - _RESERVED_PARAMETERS
    try:
        for name in arguments:
            if name in _RESERVED_PARAMETERS:
                raise InputError(f"'{name}' cannot be set by a condition")
            if name not in known_names:
                raise InputError(f"unknown option '{name}'{format_suggestion(name, known_names)}")
        options = SolveOptions.from_arguments({**_DEFAULTS, **arguments, "game": ""})
        if not _find_placeholders(options.biases):
            Prior.load(options.prior, options.biases, options.weights)
    except InputError as error:
        raise _add_condition(error, condition) from None


def _add_condition(error: InputError, condition: str) -> InputError:
    reason, *location = error.args
    return InputError(f"in the condition '{condition}': {reason}", *location)


def _build_trial(key: TrialKey, game: GameSource, arguments: Arguments) -> Trial | InputError:
    paths = {
        name: _substitute_placeholders(arguments[name], game, key.seed)
        for name in _PATH_PARAMETERS
        if name in arguments
    }
    try:
        inputs = SolveInputs(
            SolveOptions.from_arguments({**_DEFAULTS, **arguments, **paths, "game": game}), _UnloadedGame
        )
        header = inputs.build_header()
    except InputError as error:
        return error

    def describe_input(noun: str, parameter: str) -> str:
        """Return a description that is the same for all trials that share the input."""
        placeholders = _find_placeholders(arguments.get(parameter))
        game_suffix = f" on '{key.game}'" * bool(placeholders or parameter != "bias")
        return f"the {noun} of '{key.condition}'{game_suffix}" + f" with seed {key.seed}" * (
            "seed" in placeholders
        )

    settings = {name: value for name, value in header.settings.items() if name != "theory"}
    levels = [
        [
            to_vgdl(theory),
            theory.dialect,
            theory.level_cells,
            level.name,
            level.width,
            level.height,
            level.placements,
        ]
        for theory, level in ((each.theory, each.level) for each in inputs.games)
    ]
    contents = {
        f"the options of '{key.condition}'": [header.player, settings],
        describe_input("biases", "bias"): [header.biases, header.weights],
        describe_input("theory", "theory"): header.settings["theory"],
        describe_input("rules or levels", "level"): levels,
    }
    return Trial(inputs, settings, {name: compute_digest(content) for name, content in contents.items()})


def _find_placeholders(*values: object) -> set[str]:
    names: set[str] = set()
    for value in values:
        if isinstance(value, str | os.PathLike):
            names.update(_PLACEHOLDER.findall(os.fspath(value)))
        elif isinstance(value, list | tuple):
            names |= _find_placeholders(*value)
    return names


def _substitute_placeholders(value: object, game: GameSource, seed: int) -> object:
    """Return `value`, a path or a list of paths, for one trial. `{game}` alone may stand for an object."""
    if isinstance(value, list | tuple):
        return [_substitute_placeholders(each, game, seed) for each in value]
    if not isinstance(value, str | os.PathLike) or not _find_placeholders(value):
        return value
    if os.fspath(value) == "{game}":
        return game
    replacements = {"game": get_game_file(game), "name": get_game_name(game), "seed": seed}
    return _PLACEHOLDER.sub(lambda match: str(replacements[match[1]]), os.fspath(value))
