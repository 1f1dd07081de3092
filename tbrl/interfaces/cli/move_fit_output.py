"""The output of `tbrl fit` for moves."""

from collections.abc import Mapping
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from tbrl.errors import sanitize_text
from tbrl.studies.moves.fitting import FittedMoves


def print_move_fits(fitted: FittedMoves) -> None:
    """Print the estimates of each player's best model and their bias weights, then every model's totals."""
    console = Console(highlight=False)
    console.width = console.width if console.is_terminal else 1000
    estimates = Table(
        "player", "model", "parameter", "estimate", "95% interval", "", box=None, header_style="dim"
    )
    for best in (row for row in fitted.models if row["best"]):
        player = Text(sanitize_text(best["player"]) + " (simulated)" * best["simulated"])
        for row in fitted.parameters:
            if (row["player"], row["model"]) == (best["player"], best["model"]):
                model = Text(sanitize_text(row["model"]) + " (best)")
                estimates.add_row(player, model, row["parameter"], *_format_estimate(row["estimate"], row))
        for row in fitted.weights:
            if row["player"] == best["player"]:
                estimates.add_row(player, "fitted", row["bias"], *_format_estimate(row["weight"], row))
    if estimates.row_count:
        console.print(estimates, "")
    columns = "model", "held-out log-likelihood", "per move", "difference ± SE", "players best fitted"
    comparison = Table(*columns, "log evidence", box=None, header_style="dim")
    for row in fitted.totals:
        error = "" if row["stderr"] is None else f" ± {row['stderr']:.1f}"
        comparison.add_row(
            Text(sanitize_text(row["model"])),
            f"{row['cv_log_likelihood']:.1f}",
            f"{row['cv_log_likelihood'] / row['steps']:.3f}",
            "-" if row is fitted.totals[0] else f"{row['difference']:.1f}{error}",
            str(row["best_count"]),
            "" if row["log_evidence"] is None else f"{row['log_evidence']:.1f}",
        )
    console.print(comparison)
    for note in fitted.notes:
        console.print(Text(f"Note: {sanitize_text(note)}."))


def _format_estimate(estimate: float, row: Mapping[str, Any]) -> tuple[str, str, str]:
    interval = f"{row['low']:.3g} to {row['high']:.3g}"
    return f"{estimate:.3g}", interval, "" if row["identified"] else "not identified"
