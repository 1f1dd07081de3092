"""Find the columns of a table of play, which another tool has named, and split each row by them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from tbrl.errors import InputError, InputWarning, format_suggestion
from tbrl.language.files import PathLike
from tbrl.language.tables import Table, normalize_column, normalize_label
from tbrl.records.entries import SLIDER_NAMES
from tbrl.records.key_names import format_option, normalize_key

LABEL_FIELDS = ("player", "game", "run")
REQUIRED_FIELDS = (*LABEL_FIELDS, "action")
VALUE_FIELDS = (*SLIDER_NAMES, "slider")
TIME_FIELDS = {"time": ("time_s", "time_ms"), "response_time": ("rt_s", "rt_ms")}
"""The fields, in seconds and in milliseconds, for each time in a record's entry."""
_UNIT_FIELDS = tuple(field for fields in TIME_FIELDS.values() for field in fields)
CHECK_FIELDS = ("expected_score", "expected_x", "expected_y")
"""What the lab's own engine had after the step: the score, and the avatar's cell."""
_KEPT_FIELDS = (*_UNIT_FIELDS, *CHECK_FIELDS)
"""These stay among the extra columns too, as the table has them."""
FIELDS = (*REQUIRED_FIELDS, "level", "seed", "bias", "pair", *VALUE_FIELDS, *_KEPT_FIELDS)
MISSING_VALUES = frozenset(("", "na", "n/a", "nan", "null", "none", "undefined"))
"""What tools write for a number that is missing, in lower case."""

_COMMON_NAMES = {
    "player": "subject participant subj sub worker prolific_pid pid user player",
    "game": "game task environment env",
    "run": "run episode attempt round trial block",
    "action": "action key key_press keypress key_code keys response move button",
    "level": "level lvl",
    "seed": "seed rng_seed random_seed",
    "time": "time onset timestamp time_elapsed",
    "response_time": "rt response_time reaction_time latency",
}
"""Names for suggestions only, the likeliest first: `trial`, for one, may count runs or key presses."""
_NAME_SUFFIXES = ("", "_id", "id", "_name", "_number", "_num", "_index", "_file", "_s", "_ms")
_CANDIDATE_COLUMNS = {
    field: [name + suffix for name in names.split() for suffix in _NAME_SUFFIXES]
    for field, names in _COMMON_NAMES.items()
}


@dataclass(frozen=True)
class ColumnOptions:
    columns: Mapping[str, str]
    """The table's column for each field. `a+b` joins two, and an empty name means that there is none."""
    defaults: Mapping[str, str]
    """The value of a field whose cell is empty or absent."""
    skip: Sequence[tuple[str, str]]
    """A row is skipped if any of these columns or fields has its value."""

    def __post_init__(self) -> None:
        for option, fields in (("column", self.columns), ("default", self.defaults)):
            for field in (field for field in fields if field not in FIELDS):
                if field in ("time", "rt", "response_time"):
                    choices = " or ".join(TIME_FIELDS.get(field, TIME_FIELDS["response_time"]))
                    raise InputError(f"--{option} {field}: name the unit, with {choices}")
                if option == "column" and fields[field] in FIELDS:
                    swapped = format_option(option, fields[field], field)
                    raise InputError(f"--column takes tbrl's name first, as in {swapped}")
                raise InputError(f"--{option}: unknown field '{field}'{format_suggestion(field, FIELDS)}")


class PlayColumns:
    """A table with the columns of each field.

    If `errors` is not empty, the columns are those that the errors suggest, so that the rows can be checked.
    """

    def __init__(self, path: PathLike, options: ColumnOptions) -> None:
        required = [field for field in REQUIRED_FIELDS if field not in options.defaults]
        header_names = {*FIELDS, *map(normalize_column, options.columns.values())} - {""}
        header_names.update(name for field in required for name in _CANDIDATE_COLUMNS[field])
        self.table = Table(path, header_names, required or REQUIRED_FIELDS)
        self.errors: list[InputError] = []
        self.warnings: list[InputWarning] = []
        self._options, self._source = options, self.table.header_source
        self._names = list(filter(None, self.table.columns))
        self._columns: dict[str, list[str]] = {}
        self._assign_columns()
        self._guess_required_columns(required)
        self.is_complete = all(field in self._columns for field in required)
        self.has_sliders = any(field in self._columns for field in VALUE_FIELDS)
        if self.is_complete:
            self.table.validate_header()
        self._check_optional_columns()
        self._skipped_values = [
            (self._find_columns(name, "skip", self._columns)[:1], normalize_key(value.strip()))
            for name, value in options.skip
        ]
        consumed = {
            name for field, names in self._columns.items() if field not in _KEPT_FIELDS for name in names
        }
        self._extra_columns = [name for name in self._names if name not in consumed]

    def get_column(self, field: str) -> str:
        """Return the table's name for `field`."""
        return self._columns.get(field, [field])[0]

    def split_row(self, cells: dict[str, str]) -> tuple[dict[str, str], dict[str, str]] | None:
        """Return the row's value of each field and its other non-empty cells, or None if it is skipped."""
        key_column = self.get_column("action")
        if cells.get(key_column) == "" and self.table.is_space_cell(key_column):
            cells[key_column] = " "
        for names, value in self._skipped_values:
            if any(
                normalize_key(cells[name]) == value or (cells[name], value) == ("NA", "") for name in names
            ):
                return None
        row = dict.fromkeys(FIELDS, "")
        for field, names in self._columns.items():
            parts = [cells[name] for name in names]
            if all(parts) and (field == "player" or parts != ["NA"]):
                row[field] = parts[0] if len(parts) == 1 else "/".join(map(normalize_label, parts))
        for field in VALUE_FIELDS:
            if self.get_column(field) == key_column:  # As jsPsych's `response` holds keys and sliders.
                row[field if row["pair"].casefold() in MISSING_VALUES else "action"] = ""
        row |= {field: value for field, value in self._options.defaults.items() if not row[field]}
        return row, {name: cells[name] for name in self._extra_columns if cells[name]}

    def _assign_columns(self) -> None:
        for field, text in self._options.columns.items():
            if text and (names := self._find_columns(text, f"column {field}")):
                self._columns[field] = names
        explicit_names = {name for names in self._columns.values() for name in names}
        explicit_fields = set(self._options.columns)
        for fields in TIME_FIELDS.values():
            explicit_fields.update(fields if explicit_fields.intersection(fields) else ())
        for field in FIELDS:
            if field in self._names and field not in explicit_fields and field not in explicit_names:
                self._columns[field] = [field]

    def _find_columns(
        self, text: str, option: str, fields: Mapping[str, list[str]] = frozendict()
    ) -> list[str]:
        """Return the columns that `text` names. If one is absent, add an error and return none."""
        name = normalize_column(text)
        names = (
            [name] if name in self._names else fields.get(name) or [*map(normalize_column, text.split("+"))]
        )
        for name in (name for name in names if name not in self._names):
            reason = f"--{option}: the header has no column '{name}'{format_suggestion(name, self._names)}"
            self.errors.append(self._source.make_error(reason))
            return []
        return names

    def _guess_required_columns(self, required: Iterable[str]) -> None:
        missing = [f for f in required if f not in self._columns and not self._options.columns.get(f)]
        if not missing:
            return
        options = []
        for field in missing:
            if name := self._guess_column(field) or self._find_misspelling(field):
                self._columns[field] = [name]
            options.append(format_option("column", field, name or "COLUMN"))
        reason = (
            f"the header has no column {' or '.join(map(repr, missing))}, only {', '.join(self._names)}: "
            f"pass {' '.join(options)}"
        )
        if any(field not in self._columns for field in missing):
            reason += ", or --default FIELD=VALUE for a field that is the same in every row"
        self.errors.append(self._source.make_error(reason))

    def _check_optional_columns(self) -> None:
        """Report each column that seems to hold a field, but would be only an extra one."""
        given_fields = {*self._columns, *self._options.columns, *self._options.defaults}
        for field in ("level", "seed"):
            if field in given_fields:
                continue
            advice = f"pass {{}} if it is the {field}, or else --column {field}="
            if field == "level" and (name := self._find_misspelling(field)):
                reason = f"the column '{name}' would be ignored: rename it to '{field}' or "
                self.errors.append(
                    self._source.make_error(reason + advice.format(format_option("column", field, name)))
                )
            elif name := self._guess_column(field):
                reason = f"the column '{name}' does not affect the replay: "
                self.warnings.append(
                    self._source.make_warning(reason + advice.format(format_option("column", field, name)))
                )
        for time_name, fields in TIME_FIELDS.items():
            if given_fields.isdisjoint(fields) and (name := self._guess_column(time_name)):
                matching = [field for field in fields if name.endswith(field[field.rindex("_") :])] or fields
                options = " or ".join(format_option("column", field, name) for field in matching)
                reason = f"the column '{name}' is kept as text: pass {options} to use it as the {time_name}"
                self.warnings.append(self._source.make_warning(reason))

    def _get_unused_columns(self) -> list[str]:
        used = {name for names in self._columns.values() for name in names}
        return [name for name in self._names if name not in used]

    def _guess_column(self, field: str) -> str | None:
        """Return the unused column with the likeliest name for `field`, as in `key` or `key_resp.keys`."""
        unused = self._get_unused_columns()
        by_last_part = {re.split(r"[.:]", name)[-1]: name for name in unused} | {
            name: name for name in unused
        }
        return next((by_last_part[name] for name in _CANDIDATE_COLUMNS[field] if name in by_last_part), None)

    def _find_misspelling(self, field: str) -> str | None:
        return next(iter(get_close_matches(field, self._get_unused_columns(), n=1, cutoff=0.8)), None)
