"""Read a question table into unparsed rows, and find the game that each row names."""

import os
from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from tbrl.errors import InputError, SourceLocation
from tbrl.language import Dialect, Level, Theory, read_game, read_text, read_theory
from tbrl.language.files import (
    BUNDLED_DIRECTORY,
    PathLike,
    find_table_game,
    get_game_name,
    is_bundled_game,
    resolve_game_path,
)
from tbrl.language.tables import normalize_label, read_table
from tbrl.records.entries import SLIDER_NAMES, QuestionPair

BUNDLED_QUESTIONS = BUNDLED_DIRECTORY / "questions.csv"
_REQUIRED_COLUMNS = ("bias", "pair", "game", "trigger")
_OPTIONAL_COLUMNS = (*SLIDER_NAMES, "imagined")

QuestionRow = tuple[QuestionPair, SourceLocation]


@dataclass(frozen=True)
class QuestionTable:
    file: str
    rows: list[QuestionRow] = field(default_factory=list)
    games: dict[str, PathLike] = field(default_factory=dict)
    """By name, in order of first use. A supplied game that the table cannot locate is absent."""

    def read_game(self, name: str, dialect: Dialect | None = None) -> tuple[Theory, Level]:
        """Return the game `name` with its first level. Errors are located at its first row."""
        source = next(source for row, source in self.rows if row.game == name)
        try:
            theory, level = read_game(self.games[name], dialect=dialect)[0]
            local_level = Path(self.file).with_name(level.name)
            if (
                is_bundled_game(self.games[name])
                and os.path.isfile(local_level)
                and read_text(local_level).split() != read_text(BUNDLED_DIRECTORY / level.name).split()
            ):
                reason = f"this level differs from the bundled one: to use it, put {name}.vgdl beside it"
                raise InputError(reason, str(local_level))
        except InputError as error:
            raise source.make_error(error.headline) from None
        return theory, level

    def require_compatible(self, name: str, theory: Theory, source: SourceLocation) -> None:
        """Raise InputError at `source` if the table's own file for the game `name` is not `theory`.

        Questions about a bundled game also apply to an edited copy of it.
        """
        game = self.games.get(name)
        if game is not None and not is_bundled_game(game) and not _has_reading(game, theory):
            reason = f"two different games are named '{name}': this one, and {game}, which {self.file} names"
            raise source.make_error(reason)


def _has_reading(game: PathLike, theory: Theory) -> bool:
    """Return whether the file of `game` is `theory`, in the dialect of `theory` or else in its own."""
    with suppress(InputError):
        return read_theory(game, theory.dialect) == theory
    return read_theory(game) == theory


def read_question_table(path: PathLike | None, supplied_games: Container[str] = ()) -> QuestionTable:
    """Read the table at `path`, by default the paper's Table 12.

    Each row's game must exist, unless its name is in `supplied_games`, and one name must mean one file.
    """
    table = QuestionTable(os.fspath(BUNDLED_QUESTIONS if path is None else path))
    pair_lines: dict[tuple[str, str], int | None] = {}
    first_uses: dict[str, tuple[Path, str, int | None]] = {}
    for cells, source in read_table(
        table.file, _REQUIRED_COLUMNS, nullable=_OPTIONAL_COLUMNS, spell_checked=_OPTIONAL_COLUMNS
    ):
        if empty := [column for column in _REQUIRED_COLUMNS if not cells[column]]:
            raise source.make_error(f"the row has no {empty[0]}")
        if not any(map(cells.get, SLIDER_NAMES)):
            raise source.make_error("the row has no question: it needs upheld, violated or both")
        game = find_table_game(table.file, cells["game"])
        try:
            name = get_game_name(game)
        except InputError as error:
            raise source.make_error(error.headline) from None
        row = QuestionPair(
            cells["bias"],
            normalize_label(cells["pair"]),
            name,
            *(cells.get(column, "") for column in ("trigger", "upheld", "violated", "imagined")),
        )
        if row.key in pair_lines:
            raise source.make_error(f"pair {row.pair} of {row.bias} is already on line {pair_lines[row.key]}")
        pair_lines[row.key] = source.line
        try:
            game_path = resolve_game_path(game)
            table.games.setdefault(name, game)
        except InputError as error:
            if name not in supplied_games:
                raise source.make_error(error.headline) from None
            game_path = Path(game).with_suffix("")
        first_path, first_cell, line = first_uses.setdefault(name, (game_path, cells["game"], source.line))
        if game_path != first_path:
            reason = f"two games are named '{name}': {cells['game']}, and {first_cell} on line {line}"
            raise source.make_error(f"{reason}; records identify a game by its file name, so rename one")
        table.rows.append((row, source))
    return table
