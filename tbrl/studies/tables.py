"""Write tables as CSV and Markdown, escaping a user's text."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from tbrl.studies.output_directory import write_atomically

type Rows = list[dict[str, Any]]

_FORMULA_PREFIXES = ("=", "+", "-", "@", "\t", "\r")


def write_csv(
    path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]], delimiter: str = ","
) -> None:
    """Write `rows` to `path`. A spreadsheet formula gets a leading apostrophe, and NaN and None are empty."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerow(map(_format_cell, columns))
    writer.writerows([_format_cell(row.get(column)) for column in columns] for row in rows)
    write_atomically(path, text.getvalue())


def unescape_cell(cell: str) -> str:
    """Return the original text of a `cell` that `write_csv` escaped."""
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(_FORMULA_PREFIXES) else cell


def format_markdown_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    lines = [" | ".join(escape_markdown(str(cell)) for cell in row) for row in (header, *rows)]
    lines.insert(1, " | ".join("---" for _ in header))
    return "\n".join(f"| {line} |" for line in lines)


def escape_markdown(text: str) -> str:
    """Escape the characters in `text` that could start a tag, a link, emphasis, code or another cell."""
    return re.sub(r"[\\`*|]|<(?![\d ])|(?<=\])\(|&(?=[#\w]+;)", r"\\\g<0>", " ".join(text.split()))


def _format_cell(value: object) -> object:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value:.6g}"
    if isinstance(value, str) and value.startswith(_FORMULA_PREFIXES):
        return f"'{value}"
    return value
