"""A `Theory` or a `Game` as a `game` argument, and a `Level` as a `level` argument."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Protocol, runtime_checkable

from tbrl.errors import InputError
from tbrl.language.diagnostics import diagnose_theory, emit_warnings
from tbrl.language.hierarchy import get_hierarchy
from tbrl.language.level import Level
from tbrl.language.level_cells import attach_levels
from tbrl.language.text_files import PathLike
from tbrl.language.theory import Dialect, Theory


@runtime_checkable
class LoadedGame(Protocol):
    """The interface of `tbrl.engine.Game`, which this package cannot import."""

    @property
    def theory(self) -> Theory: ...

    @property
    def level(self) -> Level: ...


type GameObject = Theory | LoadedGame
type GameSource = PathLike | GameObject
"""A game's file or directory, a bundled game's name, a `Theory` or a `Game`."""
type LevelSelector = PathLike | int | Level
"""A level's file, the number in its file name, or a `Level`."""
type LevelSelection = LevelSelector | Iterable[LevelSelector] | None


def get_theory(game: GameObject) -> Theory:
    """Return the theory of `game`. The level of a `Game` is added to its `level_cells`."""
    if isinstance(game, Theory):
        return game
    if isinstance(game, LoadedGame):
        return attach_levels(game.theory, [game.level])
    raise TypeError(f"game must be a path, a bundled name, a Theory or a Game, not {type(game).__name__}")


def validate_game_object(game: GameObject, dialect: Dialect | None, must_be_playable: bool = True) -> Theory:
    """Return the theory of `game`, with the warnings and errors that reading its file would give."""
    theory = get_theory(game)
    if dialect not in (None, theory.dialect):
        raise InputError(
            f"dialect={dialect!r} contradicts the {type(game).__name__}, whose dialect is "
            f"{theory.dialect!r}: omit dialect, or pass the game's file"
        )
    input_warnings, error = diagnose_theory(theory)
    if error and must_be_playable:
        raise error
    emit_warnings(input_warnings)
    return theory


def validate_level_object(level: Level, theory: Theory) -> None:
    """Raise InputError unless `level` has exactly one avatar of `theory`, as a level file must."""
    avatar_kinds = get_hierarchy(theory).avatars
    if (avatar_count := sum(placement.kind in avatar_kinds for placement in level.placements)) != 1:
        reason = f"the level must have exactly one avatar ({', '.join(avatar_kinds)}), not {avatar_count}"
        raise InputError(reason, level.name or None)


def split_game(game: GameSource, levels: LevelSelection) -> tuple[str | Theory, list[LevelSelector]]:
    """Return `game` and `levels` with no reference to the engine. A `Game`'s level is the default."""
    if isinstance(levels, str) or not isinstance(levels, Iterable):
        selectors = [] if levels is None or levels == "" else [levels]
    else:
        selectors = list(levels)
    if isinstance(game, str | os.PathLike):
        return os.fspath(game), selectors
    if isinstance(game, LoadedGame) and not selectors:
        selectors = [game.level]
    return get_theory(game), selectors


def assign_level_names(levels: Iterable[Level]) -> list[Level]:
    """Return `levels`, with distinct names for distinct levels, since results identify a level by its name.

    A missing name becomes `level{index}`, and a repeated one gets the suffix `#{index}`.
    """
    levels_by_name: dict[str, Level] = {}
    named_levels = []
    for index, level in enumerate(levels):
        name = level.name or f"level{index}"
        while levels_by_name.setdefault(name, level) != level:
            name = f"{name}#{index}"
        named_levels.append(replace(level, name=name))
    return named_levels


def list_game_sources(games: GameSource | Iterable[GameSource]) -> list[GameSource]:
    return [games] if isinstance(games, str) or not isinstance(games, Iterable) else list(games)
