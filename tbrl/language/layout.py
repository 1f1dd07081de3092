"""Find the games and levels in a directory, in the layouts that people use."""

import os
import re
from pathlib import Path

from tbrl.errors import InputError
from tbrl.language.text_files import read_text

GAME_SUFFIXES = (".vgdl", ".txt")
_PER_LEVEL_DESCRIPTION = re.compile(r"(?P<stem>.+)_desc_[0-9]+")
_LEVEL_NAME = r"(?i:(?:lvl|level)[-_ ]?[0-9]*\.txt)"
_GENERATED_LEVEL_NAME = r"(?i:glvl[0-9]*\.txt)"
_ANY_LEVEL_NAME = re.compile(rf"(?:.*[-_. ])?(?:{_LEVEL_NAME}|{_GENERATED_LEVEL_NAME})")
_NUMBERED_LEVEL_NAME = re.compile(r".*_lvl[0-9]+\.txt", re.IGNORECASE)
_GAME_HEADING = re.compile(r"^[ \t]*(BasicGame|SpriteSet)\b", re.MULTILINE)


def find_level_files(game: Path) -> list[Path]:
    """Return the level files of the description `game` by number, from the first layout that has any."""
    stem = re.escape(game.stem)
    if level_files := _find_numbered_levels(game.parent, game.stem):
        return level_files
    if match := _PER_LEVEL_DESCRIPTION.fullmatch(game.stem):
        levels = _find_numbered_levels(game.parent, match["stem"])
        return [level for level in levels if parse_file_number(level) == parse_file_number(game)]
    for pattern in (rf"{stem}[-_. ]?{_LEVEL_NAME}", _LEVEL_NAME, rf"{stem}_{_GENERATED_LEVEL_NAME}"):
        for directory in (game.parent, *_find_files(game.parent, "(?i:levels)")):
            if level_files := [path for path in _find_files(directory, pattern) if path != game]:
                return level_files
    return []


def find_descriptions(directory: Path) -> list[Path]:
    """Return the description of the one game in `directory`, or its description for each level.

    Of several games, the one with levels is selected, and then the one named like the directory.
    """
    games = list_games(directory)
    directory_name = Path(os.path.abspath(directory)).name
    games = {name: paths for name, paths in games.items() if find_level_files(paths[0])} or games
    for name in (directory_name, re.sub(r"[-_]v[0-9]+$", "", directory_name)):
        if name in games:
            return games[name]
    if not games:
        raise InputError("this is a directory with no game file", str(directory))
    if len(games) > 1:
        example = next(iter(games.values()))[0]
        raise InputError(
            f"this is a directory of {len(games)} games: name one, such as {example}", str(directory)
        )
    return next(iter(games.values()))


def list_games(directory: Path) -> dict[str, list[Path]]:
    """Return the description files in `directory` by game name."""
    games: dict[str, list[Path]] = {}
    for path in _find_files(directory, r"(?i:.*\.(vgdl|txt))"):
        is_vgdl = path.suffix.lower() == ".vgdl"
        if is_vgdl or (not _NUMBERED_LEVEL_NAME.fullmatch(path.name) and _has_game_heading(path)):
            match = _PER_LEVEL_DESCRIPTION.fullmatch(path.stem)
            if match:
                games.setdefault(match["stem"], []).append(path)
            elif is_vgdl or path.stem not in games:
                games[path.stem] = [path]
    return games


def find_owning_game(level: Path) -> Path | None:
    """Return the description that `level` is a level of, if it is one."""
    stem, separator, _ = level.name.rpartition("_lvl")
    candidates = [level.with_name(stem + suffix) for suffix in GAME_SUFFIXES if separator]
    if is_level_file(level):
        candidates += [
            path
            for paths in list_games(level.parent).values()
            for path in paths
            if level in find_level_files(path)
        ]
    return next(filter(os.path.isfile, candidates), None)


def is_level_file(path: Path) -> bool:
    """Return whether `path` is named like a level and is not a game."""
    return bool(_ANY_LEVEL_NAME.fullmatch(path.name)) and not _has_game_heading(path)


def list_survey_paths(directory: Path) -> list[Path]:
    """Return the .vgdl and .txt files in `directory` or, if none is a game, its subdirectories with one."""
    paths = [directory / name for name in list_directory(directory)]
    game_directories = [] if list_games(directory) else [path for path in paths if list_games(path)]
    return game_directories or [path for path in paths if path.suffix.lower() in GAME_SUFFIXES]


def find_numbered_files(directory: Path, prefix: str) -> list[Path]:
    """Return the files `{prefix}N.txt` in `directory`, sorted by N."""
    return _find_files(directory, rf"{re.escape(prefix)}[0-9]+(?i:\.txt)")


def _find_numbered_levels(directory: Path, stem: str) -> list[Path]:
    return _find_files(directory, rf"{re.escape(stem)}(?i:_lvl[0-9]+\.txt)")


def parse_file_number(path: Path) -> int:
    """Return the number at the end of the stem of `path`, or -1 if there is none."""
    digits = re.search(r"[0-9]+$", path.stem)
    return int(digits[0]) if digits else -1


def list_directory(directory: Path) -> list[str]:
    """Return the sorted names in `directory`, except the `._` metadata files that macOS adds to copies."""
    try:
        return sorted(name for name in os.listdir(directory) if not name.startswith("._"))
    except OSError:
        return []


def _find_files(directory: Path, pattern: str) -> list[Path]:
    names = filter(re.compile(pattern).fullmatch, list_directory(directory))
    return sorted((directory / name for name in names), key=parse_file_number)


def _has_game_heading(path: Path) -> bool:
    try:
        return os.path.isfile(path) and bool(_GAME_HEADING.search(read_text(path)))
    except InputError:
        return False
