"""The printing of a study's summary, which is a list of paragraphs and tables."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from tbrl.errors import sanitize_text


def print_parts(parts: Iterable[str | tuple[Sequence[str], Iterable[Sequence[str]]]]) -> None:
    """Print each paragraph, or header with rows, and a blank line between them."""
    console = Console(highlight=False)
    console.width = console.width if console.is_terminal else 1000
    for index, part in enumerate(parts):
        if index:
            console.print()
        if isinstance(part, str):
            console.print(Text(sanitize_text(part)))
            continue
        header, rows = part
        table = Table(*(Column(Text(name), overflow="fold") for name in header), box=None, header_style="dim")
        for row in rows:
            table.add_row(*(Text(sanitize_text(cell)) for cell in row))
        console.print(table)
