"""Find and read games and their levels, from files, directories, bundled names or objects."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

from tbrl.errors import Diagnostic, IgnoredInputWarning, InputError, InputWarning, format_suggestion
from tbrl.language.detection import reject_unsupported_game
from tbrl.language.diagnostics import ReadingHint, append_hint, diagnose_theory, emit_warnings, get_hint
from tbrl.language.game_objects import (
    GameSource,
    LevelSelection,
    LevelSelector,
    assign_level_names,
    get_theory,
    split_game,
    validate_game_object,
    validate_level_object,
)
from tbrl.language.layout import (
    find_descriptions,
    find_level_files,
    find_numbered_files,
    find_owning_game,
    list_directory,
    list_games,
    parse_file_number,
)
from tbrl.language.level import Level
from tbrl.language.level_cells import attach_levels
from tbrl.language.level_parser import parse_level
from tbrl.language.parser import DEFAULT_FILE, parse
from tbrl.language.reading_hints import suggest_reading
from tbrl.language.text_files import PathLike as PathLike
from tbrl.language.text_files import read_text as read_text
from tbrl.language.theory import Dialect, Theory

BUNDLED_DIRECTORY = Path(str(files("tbrl") / "games"))


def as_list[T: (str, PathLike)](values: T | Iterable[T]) -> list[T]:
    """Return `values` as a list. The Python API accepts one value wherever a CLI option is repeatable."""
    return [values] if isinstance(values, str | os.PathLike) else list(values)


def bundled_games() -> dict[str, str]:
    """Return each bundled game's name and description, which is the comment on its first line."""
    return {
        path.stem: read_text(path).splitlines()[0].lstrip("# ")
        for path in sorted(BUNDLED_DIRECTORY.glob("*.vgdl"))
    }


def read_theory(game: GameSource, dialect: Dialect | None = None, *, validated: bool = True) -> Theory:
    """Return the game's theory, with `level_cells` from the level files in its directory, if any.

    If the game has one description file per level, the first is read.
    """
    if not isinstance(game, str | os.PathLike):
        return validate_game_object(game, dialect, validated)
    path = find_game_files(game)[0]
    theory = _read_description(path, dialect, validated)
    try:
        levels = [_read_level(file, theory, path, dialect) for file in find_level_files(path)]
    except InputError as error:
        reason, *position = error.args
        consequence = "the causal chains use the LevelMapping instead of the levels"
        levels, level_warnings = [], [InputWarning(f"{reason}; {consequence}", *position)]
    else:
        level_warnings = [warning for level in levels for warning in level.warnings]
    emit_warnings(level_warnings)
    return replace(attach_levels(theory, levels), warnings=(*theory.warnings, *level_warnings))


def _read_description(path: Path, dialect: Dialect | None, validated: bool = True) -> Theory:
    text = read_text(path)
    reject_unsupported_game(text, str(path))

    def find_hint(problems: Sequence[Diagnostic]) -> str | None:
        return suggest_reading(text, dialect, _read_level_texts(path), problems) if problems else None

    try:
        theory = parse(text, str(path), dialect)
    except InputError as parse_error:
        raise append_hint(parse_error, find_hint([parse_error])) from None
    input_warnings, error = diagnose_theory(theory)
    ignored_warnings = [warning for warning in input_warnings if isinstance(warning, IgnoredInputWarning)]
    if hint := find_hint([error] if error else ignored_warnings):
        hint_warning = ReadingHint(hint, theory.source.file, theory.source.line)
        theory = replace(theory, warnings=(*theory.warnings, hint_warning))
        input_warnings, error = diagnose_theory(theory)
    if error and validated:
        raise error
    emit_warnings(input_warnings)
    return theory


def _read_level(
    level: Path | Level, theory: Theory, description: Path | None, dialect: Dialect | None
) -> Level:
    if isinstance(level, Level):
        validate_level_object(level, theory)
        return level
    text = read_text(level)
    try:
        return parse_level(text, theory, str(level))
    except InputError as error:
        if description is None or get_hint(theory):
            raise
        raise append_hint(error, suggest_reading(read_text(description), dialect, [text], [error])) from None


def _read_level_texts(description: Path) -> list[str]:
    """Return the texts of the levels of `description`, or none if one is unreadable."""
    try:
        return [read_text(file) for file in find_level_files(description)]
    except InputError:
        return []


def read_game(
    game: GameSource, levels: LevelSelection = None, dialect: Dialect | None = None
) -> list[tuple[Theory, Level]]:
    """Return each level with its validated theory.

    `levels` defaults to all the levels of a file, by number, or to the level of a `Game`.
    """
    selectors = split_game(game, levels)[1]
    theories: dict[Path | None, Theory]
    if isinstance(game, str | os.PathLike):
        paths = find_game_files(game)
        theories = {path: _read_description(path, dialect) for path in paths}
        path_pairs = [(path, level) for path in paths for level in find_level_files(path)]
        selected = [_select_level(selector, paths, path_pairs) for selector in selectors] or [*path_pairs]
        if not selected:
            reason = f"no level found: put {paths[0].stem}_lvl0.txt beside the game, or name a level file"
            raise InputError(reason, str(paths[0]), 1)
    else:
        theories = {None: (theory := validate_game_object(game, dialect))}
        selected = [(None, _select_object_level(selector, theory)) for selector in selectors]
        if not selected:
            raise InputError("a Theory has no level: pass level=, or Game(theory, level) as the game")
    parsed_levels = [_read_level(level, theories[path], path, dialect) for path, level in selected]
    if any(isinstance(selector, Level) for selector in selectors):
        parsed_levels = assign_level_names(parsed_levels)
    emit_warnings(warning for level in parsed_levels for warning in level.warnings)
    for (path, _), level in zip(selected, parsed_levels, strict=True):
        theories[path] = attach_levels(theories[path], [level])
    return [(theories[path], level) for (path, _), level in zip(selected, parsed_levels, strict=True)]


def _select_object_level(selector: LevelSelector, theory: Theory) -> Path | Level:
    """Return the level for `selector`. A number or a relative path refers to the source file of `theory`."""
    if isinstance(selector, Level):
        return selector
    if os.path.isfile(description := Path(theory.source.file or "")):
        path_pairs = [(description, level) for level in find_level_files(description)]
        return _select_level(selector, [description], path_pairs)[1]
    if isinstance(selector, str | os.PathLike):
        return Path(selector)
    raise InputError(
        f"level={selector} is a number, but the Theory was not read from a file: pass a Level or a level file"
    )


def _select_level(
    selector: LevelSelector, descriptions: list[Path], path_pairs: list[tuple[Path, Path]]
) -> tuple[Path | None, Path | Level]:
    """Return the description and the level for `selector`. Digits may name a file too."""
    if isinstance(selector, Level):
        return _select_description(Path(selector.name), descriptions), selector
    if isinstance(selector, str | os.PathLike):
        level = _resolve_level_path(Path(selector), descriptions[0])
        if os.path.isfile(level) or not (isinstance(selector, str) and selector.isdecimal()):
            return _select_description(level, descriptions), level
    by_number = {str(number): pair for pair in path_pairs if (number := parse_file_number(pair[1])) >= 0}
    if pair := by_number.get(str(selector).lstrip("0") or "0"):
        return pair
    available = f"its levels are numbered {', '.join(by_number)}" if by_number else "it has no numbered level"
    raise InputError(f"the game has no level {selector}: {available}", str(descriptions[0]))


def find_game_files(game: PathLike) -> list[Path]:
    """Return the file that `game` names, or all `STEM_desc_N` files if it has a description per level."""
    path = Path(game)
    if os.path.isfile(path):
        if game_path := find_owning_game(path):
            raise InputError(f"this is a level; its game is {game_path}", os.fspath(game), 1)
        return [path]
    if os.fspath(game) in bundled_games():
        return [BUNDLED_DIRECTORY / f"{os.fspath(game)}.vgdl"]
    if descriptions := find_numbered_files(path.parent, f"{path.stem}_desc_"):
        return descriptions
    if os.path.isdir(path):
        return find_descriptions(path)
    if os.path.exists(path):
        return [path]
    candidate_names = list_directory(path.parent) if path.suffix or path.parent != Path() else bundled_games()
    raise InputError(
        f"no such file or bundled game{format_suggestion(path.name, candidate_names)}", os.fspath(game)
    )


def names_local_game(game: GameSource) -> bool:
    """Return whether `game` is an object, a file or a game's directory, and not only a name."""
    return not isinstance(game, str | os.PathLike) or os.path.isfile(game) or _is_game_directory(game)


def get_game_file(game: GameSource) -> str | None:
    """Return the path at which errors locate `game`, or None for an object that has no source file."""
    return os.fspath(game) if isinstance(game, str | os.PathLike) else get_theory(game).source.file


def get_game_name(game: GameSource) -> str:
    """Return the name by which records and tables identify `game`: the stem of its file, or else `game`."""
    if not isinstance(game, str | os.PathLike):
        file = get_game_file(game)
        return Path(file).stem if file and file != DEFAULT_FILE else "game"
    return (find_game_files(game)[0] if _is_game_directory(game) else Path(game)).stem


def _is_game_directory(game: PathLike) -> bool:
    return os.path.isdir(game) and os.fspath(game) not in bundled_games() and bool(list_games(Path(game)))


def resolve_game_path(game: PathLike) -> Path:
    """Return the canonical path of `game`, which is equal for all spellings of one file."""
    return find_game_files(game)[0].resolve()


def is_bundled_game(game: PathLike) -> bool:
    return resolve_game_path(game).parent == BUNDLED_DIRECTORY.resolve()


def find_table_game(table: PathLike, name: str) -> PathLike:
    """Return the game that a cell of `table` names, with or without its suffix.

    A game in the table's directory takes precedence over a bundled one and over the working directory.
    """
    path = Path(table).parent / name
    for candidate in (path, Path(f"{path}.vgdl")):
        if os.path.isfile(candidate):
            return candidate
    # Levels distinguish a game from any other text file of that name.
    if os.path.isfile(candidate := Path(f"{path}.txt")) and find_level_files(candidate):
        return candidate
    if find_numbered_files(path.parent, f"{path.stem}_desc_"):
        # The suffix prevents `find_game_files` from taking a bare name for a bundled game.
        return path if path.suffix else Path(f"{path}.txt")
    if any(find_level_files(paths[0]) for paths in list_games(path).values()):
        return os.path.abspath(path)  # A relative path could be the name of a bundled game.
    return name


def find_table_level(table: PathLike, name: str) -> PathLike:
    """Return the level file that a cell of `table` names. The table's directory takes precedence."""
    path = Path(table).parent / name
    return path if os.path.isfile(path) else name


def _resolve_level_path(level: Path, game: Path) -> Path:
    """Return `level` if it exists, or else the file of that name in the directory of `game`, if any."""
    sibling_path = game.parent / level
    return sibling_path if not os.path.exists(level) and os.path.isfile(sibling_path) else level


def _select_description(level: Path, descriptions: list[Path]) -> Path:
    matching = [
        path
        for path in descriptions
        if len(descriptions) == 1 or parse_file_number(path) == parse_file_number(level)
    ]
    if not matching:
        raise InputError(
            f"name the description to play this level with, such as {descriptions[0]}", str(level)
        )
    return matching[0]
