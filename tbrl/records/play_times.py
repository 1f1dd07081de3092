"""Parse the times in a row of a table of play."""

import re
from collections.abc import Mapping

from tbrl.errors import SourceLocation
from tbrl.records.play_columns import MISSING_VALUES, TIME_FIELDS, PlayColumns

_NUMBER = re.compile(r"[+-]?(?:\d{1,20}\.?\d*|\.\d+)(?:[eE][+-]?\d{1,2})?")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?P<separator>[.,])\d{3}")
_ROUNDED_TIME = re.compile(r"\d(?:[.,]\d{1,5})?E\+(?:09|1\d)")


def parse_times(row: Mapping[str, str], columns: PlayColumns, source: SourceLocation) -> dict[str, float]:
    """Return those of `time` and `response_time` that `row` has, in seconds."""
    times = {}
    for name, fields in TIME_FIELDS.items():
        for field, scale in zip(fields, (1, 1000), strict=True):
            if (cell := row[field]).casefold() in MISSING_VALUES:
                continue
            value = _parse_time(cell, scale, columns.get_column(field), columns.table.delimiter, source)
            if name == "time" or value >= 0:  # Tools write -1 for no response.
                times[name] = value
    return times


def _parse_time(cell: str, scale: int, column: str, delimiter: str, source: SourceLocation) -> float:
    """The locales that delimit cells with semicolons separate thousands with points."""
    thousands = _THOUSANDS.fullmatch(cell)
    if scale > 1 and thousands and (thousands["separator"] == "," or delimiter == ";"):
        reason = "may have a thousands separator or a decimal separator: export it with neither"
    elif _ROUNDED_TIME.fullmatch(cell):
        reason = "is a number that a spreadsheet has rounded: export the column with all its digits"
    elif _NUMBER.fullmatch(text := cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")):
        return round(float(text) / scale, 9)
    else:
        reason = f"is not a number of {'milli' * (scale > 1)}seconds"
    raise source.make_error(f"{column} '{cell}' {reason}")
