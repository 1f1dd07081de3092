"""Split tables of actions and answers into runs. docs/records.md describes the tables."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from tbrl.engine import Game
from tbrl.errors import InputError, InputWarning, SourceLocation, format_suggestion
from tbrl.language import Dialect, read_game
from tbrl.language.files import PathLike, find_table_game, find_table_level, get_game_name, resolve_game_path
from tbrl.language.tables import PlayerIdParser, normalize_label, parse_number_cell
from tbrl.records.entries import AnswerEntry, QuestionPair
from tbrl.records.key_names import NO_RESPONSE_KEYS, KeyMap, format_option
from tbrl.records.play_columns import (
    CHECK_FIELDS,
    LABEL_FIELDS,
    MISSING_VALUES,
    VALUE_FIELDS,
    ColumnOptions,
    PlayColumns,
)
from tbrl.records.play_times import parse_times
from tbrl.records.question_table import QuestionTable
from tbrl.records.row_errors import ErrorCollector, format_lines

_MAX_SEED_DIGITS = 20
_MAX_EXPECTED_VALUE = 1e9
_THOUSANDS_OR_DECIMAL = re.compile(r"[1-9]\d{0,2}[.,]000")


class TableStep(NamedTuple):
    action: str
    fields: dict[str, Any]
    """The times and the extra cells, as arguments of `StepEntry`."""
    expected: dict[str, float]
    """The row's values of `CHECK_FIELDS`."""


@dataclass
class TableRun:
    label: str
    game_path: Path
    game: Game
    source: SourceLocation
    """The location of the run's first row."""
    seed: int | None = None
    seed_line: int | None = None
    level_cell_count: int = 0
    """The number of its rows that name the level."""
    entries: list[tuple[TableStep | AnswerEntry, SourceLocation]] = field(default_factory=list)
    error_if_unfinished: InputError | None = None
    """Set if a later row can be taken as the start of another run only because this one has ended."""
    is_replayable: bool = True
    """False if one of its actions or its seed is invalid."""
    last_time: float = float("-inf")


class PlayTableReader:
    """Reads tables into `players`, and adds the errors in their rows to `errors`.

    With `questions`, each answer must be to one of its rows.
    """

    def __init__(
        self,
        options: ColumnOptions,
        keys: KeyMap,
        questions: QuestionTable | None,
        dialect: Dialect | None,
        errors: ErrorCollector,
    ) -> None:
        self.players: dict[str, list[TableRun]] = {}
        """Each player's runs, in order."""
        self.warnings: list[InputWarning] = []
        self.skipped_row_count = 0
        self._options, self._keys, self._errors = options, keys, errors
        self._questions, self._dialect = questions, dialect
        self._games_by_cells: dict[tuple[str, str, str], tuple[Path, Game] | str] = {}
        self._games_by_content: dict[object, Game] = {}
        self._player_ids = PlayerIdParser()

    def read_table(self, path: PathLike) -> None:
        """Add the runs of the table at `path`. No run continues from another table."""
        self._path, self._columns = Path(path), PlayColumns(path, self._options)
        self._directory = str(self._path.parent)
        self._table_runs: dict[str, list[TableRun]] = {}
        self._runs_by_label: dict[tuple[str, Path, str], list[TableRun]] = {}
        self._lines_without_play: list[int] = []
        self.warnings += self._columns.warnings
        for error in self._columns.errors:
            self._errors.add_error(error)
        if not self._columns.is_complete:
            return
        table, error_count, skipped_count = self._columns.table, len(self._errors.errors), 0
        for cells, source in table.iterate_rows():
            with self._errors:
                if row := self._columns.split_row(table.index_cells(cells, source)):
                    self._add_row(*row, source)
                else:
                    skipped_count += 1
        if lines := self._lines_without_play:
            reason = "rows with no game and no key, or with an unanswered question, are skipped"
            self.warnings.append(InputWarning(f"{reason}: {format_lines(lines)}", table.file, lines[0]))
        skipped_count += len(lines)
        self.skipped_row_count += skipped_count
        if not self._table_runs and len(self._errors.errors) == error_count:
            raise InputError(
                f"the table has no rows{' that are not skipped' * bool(skipped_count)}", table.file, 1
            )

    def _add_row(self, row: dict[str, str], extra: dict[str, str], source: SourceLocation) -> None:
        """Add `row` to its run. Its cells are checked separately, so that each error is reported."""
        for name in ("seed", "bias", "pair", *VALUE_FIELDS):
            if row[name].casefold() in MISSING_VALUES:
                row[name] = ""
        has_answer = any(row[name] for name in ("bias", "pair", *VALUE_FIELDS))
        has_key = bool(row["action"]) and row["action"].casefold() not in NO_RESPONSE_KEYS
        has_action = (has_key and row["action"] != " ") or not has_answer
        is_unanswered = has_answer and self._columns.has_sliders and not any(map(row.get, VALUE_FIELDS))
        if not (row["game"] or has_key or has_answer) or (is_unanswered and not has_action):
            self._lines_without_play.append(source.line or 0)
            return
        fields: dict[str, Any] = {"extra": extra}
        action, expected = None, {}
        for name in (name for name in CHECK_FIELDS if row[name].casefold() not in MISSING_VALUES):
            with self._errors:
                expected[name] = parse_number_cell(
                    row, name, -_MAX_EXPECTED_VALUE, _MAX_EXPECTED_VALUE, source
                )
        with self._errors:
            fields |= parse_times(row, self._columns, source)
        if has_action:
            with self._errors:
                action = self._keys.parse_action(row["action"], self._columns.get_column("action"), source)
        for name in (name for name in LABEL_FIELDS if not row[name]):
            option = format_option("skip", self._columns.get_column(name), "")
            raise source.make_error(f"the row has no {name}: fill it in, or pass {option} to skip such rows")
        run = self._select_run(row, has_action, source)
        run.level_cell_count += bool(row["level"])
        if action:
            run.entries.append((TableStep(action, fields, expected), source))
            with self._errors:
                _advance_time(run, fields.get("time"), source)
        elif has_action:
            run.is_replayable = False
        if has_answer:
            with self._errors:
                run.entries.append((self._parse_answer(row, fields, source), source))
        if row["seed"]:
            _set_seed(run, row["seed"], source)

    def _select_run(self, row: dict[str, str], has_action: bool, source: SourceLocation) -> TableRun:
        """Return the run that `row` continues or starts. Runs on different levels can share a label."""
        player, label = self._player_ids.parse_id(row["player"], source), normalize_label(row["run"])
        level = normalize_label(row["level"])
        game_path, game = self._load_game(row["game"], level, source)
        runs = self._table_runs.setdefault(player, [])
        same_label = self._runs_by_label.setdefault((player, game_path, label), [])
        previous = same_label[-1] if same_label else None
        if previous and not level and (previous.level_cell_count == 1 or not has_action):
            run: TableRun | None = previous
        else:
            run = next((candidate for candidate in same_label if candidate.game is game), None)
        if run:
            # An answer depends only on the play of its own game, so it may follow runs of other games.
            latest = next(
                candidate for candidate in reversed(runs) if has_action or candidate.game_path == game_path
            )
            if latest is not run:
                raise source.make_error(
                    f"run {label} of player {player} starts on line {run.source.line}, and resumes here "
                    f"after another run started on line {latest.source.line}: put the rows in the order "
                    "of play, and give each run its own label, which --column run=A+B joins from two columns"
                )
            return run
        if previous and not (level and previous.level_cell_count):
            previous.error_if_unfinished = source.make_error(
                f"only some rows of run {label} of player {player} name a level, so this row may continue "
                f"the run from line {previous.source.line} or start another: name the level on every row "
                "of a run, or on its first row only"
            )
        run = TableRun(label, game_path, game, source)
        runs.append(run)
        self.players.setdefault(player, []).append(run)
        same_label.append(run)
        return run

    def _load_game(self, name: str, level_name: str, source: SourceLocation) -> tuple[Path, Game]:
        """Return the game's canonical path, and one `Game` object for all spellings of it and its level."""
        key = self._directory, name, level_name
        if key not in self._games_by_cells:
            try:
                self._games_by_cells[key] = self._read_game(name, level_name)
            except InputError as error:
                self._games_by_cells[key] = error.headline
        if isinstance(game_or_reason := self._games_by_cells[key], str):
            raise source.make_error(game_or_reason)
        return game_or_reason

    def _read_game(self, name: str, level_name: str) -> tuple[Path, Game]:
        file = find_table_game(self._path, name)
        level_file = find_table_level(self._path, level_name) if level_name else None
        theory, level = read_game(file, level_file, self._dialect)[0]
        game_path = resolve_game_path(file)
        content = game_path, theory, level.name, level.width, level.height, level.placements
        if content not in self._games_by_content:
            self._games_by_content[content] = Game(theory, level)
        if self._questions:
            self._questions.require_compatible(get_game_name(file), theory, SourceLocation())
        return game_path, self._games_by_content[content]

    def _parse_answer(
        self, row: dict[str, str], fields: dict[str, Any], source: SourceLocation
    ) -> AnswerEntry:
        bias, pair = row["bias"], normalize_label(row["pair"])
        names = [name for name in VALUE_FIELDS if row[name]]
        if not (pair and names):
            raise source.make_error(
                f"an answer needs a pair, and a value in one of {', '.join(VALUE_FIELDS)}: "
                "name their columns with --column"
            )
        values: dict[str, Any] = {name: parse_number_cell(row, name, 0, 100, source) for name in names}
        if not self._questions:
            if not bias or row["slider"]:
                raise source.make_error("an answer with no bias, or in the column slider, needs --questions")
            return AnswerEntry(bias, pair, **values, **fields)
        question = _find_question(
            self._questions, get_game_name(find_table_game(self._path, row["game"])), bias, pair, source
        )
        if names == ["slider"] and len(question.slider_names) == 1:
            values = {question.slider_names[0]: values["slider"]}
        if not set(values) <= set(question.slider_names):
            raise source.make_error(
                f"the row has a value for {' and '.join(names)}, but question '{question.bias} {pair}' "
                f"has {' and '.join(question.slider_names)}"
            )
        return AnswerEntry(question.bias, pair, **values, **fields)


def _find_question(
    questions: QuestionTable, game_name: str, bias: str, pair: str, source: SourceLocation
) -> QuestionPair:
    """Return the question `pair` of the game. `bias` may be empty if only one bias has that pair."""
    rows = [row for row, _ in questions.rows if row.game == game_name]
    matches = [row for row in rows if row.pair == pair and bias in ("", row.bias)]
    if len(matches) > 1:
        raise source.make_error(f"several biases have a pair {pair} on {game_name}: the row needs a bias")
    if not matches:
        name, known_names = f"{bias} {pair}".strip(), [" ".join(row.key) for row in rows]
        reason = f"{questions.file} has no question '{name}' on {game_name}"
        raise source.make_error(reason + format_suggestion(name, known_names))
    return matches[0]


def _advance_time(run: TableRun, time: float | None, source: SourceLocation) -> None:
    if time is not None:
        previous_time, run.last_time = run.last_time, time
        if time < previous_time:
            raise source.make_error(
                "the time is earlier than that of the run's previous step: put the rows in the order of play"
            )


def _set_seed(run: TableRun, cell: str, source: SourceLocation) -> None:
    text = cell if _THOUSANDS_OR_DECIMAL.fullmatch(cell) else normalize_label(cell)
    if not text.isdecimal() or len(text) > _MAX_SEED_DIGITS:
        run.is_replayable = False
        raise source.make_error(f"seed must be a whole number, in digits only, not '{text}'")
    if run.seed is None:
        run.seed, run.seed_line = int(text), source.line
    elif run.seed != int(text):
        reason = f"seed {text} conflicts with seed {run.seed} on line {run.seed_line}"
        raise source.make_error(f"{reason}: run {run.label} must have one seed")
