"""The output of `tbrl fit` for records of VGDL games."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from tbrl.errors import sanitize_text
from tbrl.studies.biases.fitting import FittedWeights


def print_weights(fitted: FittedWeights) -> None:
    table = Table("player", "bias", "weight", "95% interval", "posterior mean", box=None, header_style="dim")
    if not fitted.factor_note:
        table.add_column("by factor analysis")
    simulated = {row["player"] for row in fitted.players if row["simulated"]}
    for row in fitted.weights:
        name = sanitize_text(row["player"])
        cells = [Text(name + " (simulated)" * (row["player"] in simulated)), row["bias"]]
        if row["identified"]:
            cells += [f"{row['weight']:.2f}", f"{row['low']:.2f} to {row['high']:.2f}", f"{row['mean']:.2f}"]
        else:
            cells += ["-", "the answers cannot identify it", "-"]
        if not fitted.factor_note:
            cells.append("-" if row["factor_weight"] is None else f"{row['factor_weight']:.2f}")
        table.add_row(*cells)
    console = Console(highlight=False)
    console.width = console.width if console.is_terminal else 1000
    console.print(table)
    if fitted.factor_note:
        console.print(f"There is no factor analysis: {fitted.factor_note}.")
