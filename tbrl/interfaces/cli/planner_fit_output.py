"""The output of `tbrl fit` for records of the 2021 tasks."""

from itertools import groupby

from rich.console import Console
from rich.table import Table
from rich.text import Text

from tbrl.studies.representations.fitting import BOUNDS
from tbrl.studies.representations.runs import Row


def print_planner_fits(fits: list[Row]) -> None:
    """Print each player's representations in order of descending log-likelihood."""
    console = Console(highlight=False)
    console.width = console.width if console.is_terminal else 1000
    for (player, task), group in groupby(fits, key=lambda row: (row["player"], row["task"])):
        rows = sorted(group, key=lambda row: -row["log_likelihood"])
        name = "".join(character if character.isprintable() else "?" for character in player)
        label = "" if rows[0]["human"] or name.startswith("simulated") else " (simulated)"
        console.print(Text(f"{name}{label}: {rows[0]['moves']} moves on {task}", "bold"))
        headers = (parameter.replace("_", " ") for parameter in BOUNDS)
        table = Table("representation", "log-likelihood", *headers, box=None, header_style="dim")
        for row in rows:
            cells = (f"{row[parameter]:.3g}" if row["identified"] else "-" for parameter in BOUNDS)
            table.add_row(Text(row["representation"]), f"{row['log_likelihood']:.1f}", *cells)
        console.print(table)
    if not all(row["identified"] for row in fits):
        console.print("-: the parameters make no difference, as for a table that has met none of the states.")
