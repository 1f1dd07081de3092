"""Read the CSV tables that users supply."""

import csv
import io
import operator
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from difflib import get_close_matches
from functools import lru_cache
from itertools import islice

from tbrl.errors import InputError, SourceLocation, format_suggestion
from tbrl.language.files import PathLike, read_text

MAX_TABLE_BYTES = 100_000_000
MAX_TITLE_LINES = 100
_DELIMITERS = ",;\t"
_ROUNDED_NUMBER = re.compile(r"\d(?:[.,]\d+)?[Ee]\+\d+")
_SEPARATOR_HINT = re.compile(r'"?sep=([^\w\r\n"])', re.IGNORECASE)


class Table:
    """A CSV file and its header. Cells are stripped and column names are lower case.

    Title lines above the header, Excel's `sep=` line, blank rows and repeats of the header are skipped.
    """

    def __init__(self, path: PathLike, header_names: Collection[str], required: Sequence[str]) -> None:
        """The header is the first line with the most `header_names`."""
        self.file, self._required = os.fspath(path), required
        self._lines = io.StringIO(read_text(path, MAX_TABLE_BYTES), newline="").readlines()
        for line_number, line in enumerate(self._lines, 1):
            if "\0" in line:
                raise InputError(
                    "unexpected NUL character: save the file as UTF-8 text", self.file, line_number
                )
        self._header_index, self.delimiter = _find_header(self._lines, header_names)
        self._rows = self._iterate_cells()
        header = next(self._rows, None)
        if header is None:
            reason = f"the table is empty: it needs the columns {', '.join(required)}"
            raise SourceLocation(self.file, 1).make_error(reason)
        self.columns, self.header_source = list(map(normalize_column, header[0])), header[1]

    def validate_header(self) -> None:
        """Raise InputError if a column is repeated, or if a line above the header may be data."""
        for index, line in enumerate(self._lines[: self._header_index]):
            # Sorting a sheet can move its header down. The rows above it must not be dropped as titles.
            if sum(map(bool, _split_line(line, self.delimiter))) >= len(self._required):
                raise SourceLocation(self.file, index + 1).make_error(
                    "the line looks like a data row, but the header is below it, on line "
                    f"{self._header_index + 1}: move the header up, or delete this line"
                )
        for name, count in Counter(filter(None, self.columns)).items():
            if count > 1:
                raise self.header_source.make_error(f"the header has the column '{name}' twice")

    def iterate_rows(self) -> Iterator[tuple[list[str], SourceLocation]]:
        """Yield the cells of each row below the header, with the location of the row's last line."""
        return (row for row in self._rows if not _is_header(row[0], self.columns))

    def index_cells(self, cells: Sequence[str], source: SourceLocation) -> dict[str, str]:
        """Return `cells` by column. Those that a short row lacks are empty."""
        if any(cells[len(self.columns) :]):
            raise source.make_error(f"the row has {len(cells)} cells, and the header has {len(self.columns)}")
        return dict.fromkeys(self.columns, "") | dict(zip(self.columns, cells, strict=False))

    def is_space_cell(self, column: str) -> bool:
        """Return whether `column` is exactly one space, not padding, in the row that was yielded last."""
        index = self.columns.index(column)
        header, cells = (
            next(csv.reader(lines, delimiter=self.delimiter), [])[index : index + 1]
            for lines in ([self._lines[self._header_index]], self._row_lines)
        )
        return cells == [" "] and header == [cell.strip() for cell in header]

    def _iterate_cells(self) -> Iterator[tuple[list[str], SourceLocation]]:
        lines = islice(self._lines, self._header_index, None)
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        end = self._header_index
        try:
            for row in reader:
                start, end = end, self._header_index + reader.line_num
                if any(cells := [cell.strip() for cell in row]):
                    self._row_lines = self._lines[start:end]
                    yield cells, SourceLocation(self.file, end)
        except csv.Error as error:
            source = SourceLocation(self.file, self._header_index + reader.line_num)
            raise source.make_error(f"not a row of CSV: {error}") from None


def read_table(
    path: PathLike, required: Sequence[str], nullable: Sequence[str] = (), spell_checked: Sequence[str] = ()
) -> Iterator[tuple[dict[str, str], SourceLocation]]:
    """Yield each row of the `Table` at `path`, by column, with its location.

    In the `nullable` columns, NA is R's empty cell. Elsewhere it may be a name.
    The `spell_checked` columns are optional, but a name close to an absent one is an error.
    """
    table = Table(path, required, required)
    _require_columns(table.columns, required, table.header_source)
    table.validate_header()
    _check_spelling(table.columns, spell_checked, table.header_source)
    for cells, source in table.iterate_rows():
        row = table.index_cells(cells, source)
        yield row | {column: "" for column in nullable if row.get(column) == "NA"}, source


def parse_number_cell(
    row: dict[str, str], column: str, low: float, high: float, source: SourceLocation
) -> float:
    """Return the number in `column`. The bounds exclude thousands, so a comma is a decimal separator."""
    try:
        if low <= (value := float(row[column].replace(",", ".").replace("\N{MINUS SIGN}", "-"))) <= high:
            return value
    except ValueError:
        pass
    raise source.make_error(f"{column} must be a number from {low:g} to {high:g}, not '{row[column]}'")


@lru_cache(maxsize=4096)
def normalize_label(label: str) -> str:
    """Return `label` in NFC, and `1` for `1.0`, which pandas writes in a column with missing values."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", unicodedata.normalize("NFC", label))


class PlayerIdParser:
    """Normalises the player ids of one table, and rejects ids that could be one player or several."""

    def __init__(self) -> None:
        self._first_spellings: dict[str, tuple[str, SourceLocation]] = {}

    def parse_id(self, cell: str, source: SourceLocation) -> str:
        if _ROUNDED_NUMBER.fullmatch(cell):
            reason = f"player '{cell}' is a number that a spreadsheet has rounded, so it may merge players"
            raise source.make_error(f"{reason}: export the column as text")
        player = normalize_label(cell)
        key = player.lstrip("0") if player.isdecimal() else player.casefold()
        first_spelling, first_source = self._first_spellings.setdefault(key, (player, source))
        if first_spelling != player:
            location = (
                f"on line {first_source.line}"
                if first_source.file == source.file
                else f"in {first_source.file}"
            )
            raise source.make_error(
                f"player '{cell}' and player '{first_spelling}' {location} differ only in case or "
                "leading zeros: use one spelling for one player, or distinct ids for two"
            )
        return player


def normalize_column(cell: str) -> str:
    """Return `win_share` for `Win Share`. Each part of a concatenated file may have a byte order mark."""
    return "_".join(cell.lstrip("\ufeff").lower().split())


def _is_header(cells: Sequence[str], columns: Sequence[str]) -> bool:
    return len(cells) == len(columns) and all(
        map(operator.eq, map(normalize_column, cells), columns, strict=False)
    )


def _check_spelling(columns: Sequence[str], optional: Sequence[str], source: SourceLocation) -> None:
    for name in optional:
        if name not in columns and (similar_names := get_close_matches(name, columns, n=1, cutoff=0.8)):
            reason = f"the column '{similar_names[0]}' would be ignored"
            raise source.make_error(f"{reason}: rename it to '{name}', or to something less similar")


def _find_header(lines: Sequence[str], header_names: Collection[str]) -> tuple[int, str]:
    """Return the line index and the delimiter of the first line with the most `header_names`."""
    lines = lines[: MAX_TITLE_LINES + 1]
    hint = _SEPARATOR_HINT.match(lines[0]) if lines else None
    candidates = [
        (index, delimiter, list(map(normalize_column, _split_line(line, delimiter))))
        for index, line in enumerate(lines)
        if index or not hint
        for delimiter in sorted(_DELIMITERS + (hint[1] if hint else ""), key=line.count, reverse=True)
    ]
    header_index, delimiter, _ = max(
        (candidate for candidate in candidates if any(candidate[2])),
        key=lambda candidate: len(set(header_names).intersection(candidate[2])),
        default=(len(lines), ",", list[str]()),
    )
    return header_index, delimiter


def _split_line(line: str, delimiter: str) -> list[str]:
    """Return the stripped cells of one line, or no cells if it is not CSV, which a title need not be."""
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
    except csv.Error:
        return []


def _require_columns(names: list[str], required: Sequence[str], source: SourceLocation) -> None:
    if set(required).isdisjoint(names):
        raise source.make_error(f"the table has no header with the columns {', '.join(required)}")
    for name in required:
        if name not in names:
            raise source.make_error(
                f"the header has no column '{name}'{format_suggestion(name, filter(None, names))}"
            )
