"""Find the games of a comparison, and give each a distinct name."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

from tbrl.errors import InputError
from tbrl.language.files import bundled_games, get_game_name, resolve_game_path
from tbrl.language.game_objects import GameSource, list_game_sources
from tbrl.language.layout import find_level_files, is_level_file, list_games, list_survey_paths

type GameSelection = GameSource | Iterable[GameSource] | Mapping[str, GameSource]


def find_games(selection: GameSelection) -> dict[str, GameSource]:
    """Return the games by name, with directories expanded. Raise InputError for a missing path."""
    if isinstance(selection, Mapping):
        games = dict(selection)
    else:
        games = _assign_names(
            [game for source in list_game_sources(selection) for game in _expand_source(source)]
        )
    if not games:
        raise InputError("there is no game to play: name a game file or a directory of games")
    return games


def _expand_source(source: GameSource) -> list[GameSource]:
    if not isinstance(source, str | os.PathLike):
        return [source]
    path = Path(source)
    if os.path.isfile(path):  # A shell pattern such as *.txt matches levels too.
        return [] if is_level_file(path) else [source]
    if not os.path.isdir(path) or (os.fspath(source) in bundled_games() and not list_games(path)):
        return [source]
    if not (games := list_games(path)):
        if directories := list(filter(os.path.isdir, list_survey_paths(path))):
            return [game for directory in directories for game in _expand_source(directory)]
        raise InputError("this is a directory with no game file", os.fspath(source))
    playable_games = {name: paths for name, paths in games.items() if find_level_files(paths[0])}
    # `NAME.txt` denotes all the descriptions of a game that has one for each level.
    return [
        paths[0] if paths[0].stem == name else path / f"{name}.txt"
        for name, paths in sorted((playable_games if len(playable_games) == 1 else games).items())
    ]


def _assign_names(sources: list[GameSource]) -> dict[str, GameSource]:
    """Name each game by its file, with its directory if two have one name. A repeated file counts once."""
    distinct_sources: dict[Path | int, GameSource] = {}
    for source in sources:
        key = resolve_game_path(source) if isinstance(source, str | os.PathLike) else id(source)
        distinct_sources.setdefault(key, source)
    name_counts = Counter(map(get_game_name, distinct_sources.values()))
    games: dict[str, GameSource] = {}
    for key, source in distinct_sources.items():
        name = get_game_name(source)
        if name_counts[name] > 1 and isinstance(key, Path):
            name = f"{key.parent.name}/{name}"
        games[f"{name}#{len(games)}" if name in games else name] = source
    return games
