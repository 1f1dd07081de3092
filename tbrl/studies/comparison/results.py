"""The tables of a comparison, and the files that hold them."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tbrl.errors import InputError
from tbrl.studies.comparison.pairing import Outcomes
from tbrl.studies.comparison.trials import TrialKey
from tbrl.studies.output_directory import write_atomically
from tbrl.studies.tables import Rows, format_markdown_table, write_csv
from tbrl.studies.workers.jobs import JobFailure
lazy from tbrl.studies.comparison import curves, differences, figures
lazy from tbrl.studies.statistics import Interval, format_p_value

_RUN_COLUMNS = ("level", "run", "outcome", "steps", "score", "total_steps", "run_seed")
_TRIAL_COLUMNS = (
    *("levels", "levels_won", "runs", "wins", "deaths", "total_steps"),
    *("steps_to_first_win", "censored", "step_budget", "failures"),
)

type Table = tuple[list[str], list[list[str]]]
"""A header and rows, as text."""


@dataclass(frozen=True, repr=False)
class ComparisonResults:
    """`runs`, `trials`, `differences`, `curves`, `timings` and `errors` are the rows of the CSV files."""

    conditions: Sequence[str]
    trial_count: int
    """The number of trials that were requested."""
    outcomes: Outcomes
    failures: Mapping[TrialKey, InputError | JobFailure]

    @cached_property
    def runs(self) -> Rows:
        return [key._asdict() | row for key, each in self.outcomes.items() for row in each.build_run_rows()]

    @cached_property
    def trials(self) -> Rows:
        return [key._asdict() | outcome.build_row() for key, outcome in self.outcomes.items()]

    @cached_property
    def differences(self) -> Rows:
        return differences.compute_differences(self.outcomes, self.conditions)

    @cached_property
    def curves(self) -> Rows:
        return curves.compute_curves(self.outcomes, self.conditions)

    @cached_property
    def timings(self) -> Rows:
        return [key._asdict() | {"cpu_seconds": each.cpu_seconds} for key, each in self.outcomes.items()]

    @cached_property
    def errors(self) -> Rows:
        return [key._asdict() | {"error": describe_failure(error)} for key, error in self.failures.items()]

    def write_files(self, directory: Path) -> None:
        key_columns = TrialKey._fields
        write_csv(directory / "runs.csv", (*key_columns, *_RUN_COLUMNS), self.runs)
        write_csv(directory / "trials.csv", (*key_columns, *_TRIAL_COLUMNS), self.trials)
        write_csv(directory / "timings.csv", (*key_columns, "cpu_seconds"), self.timings)
        write_csv(directory / "errors.csv", (*key_columns, "error"), self.errors)
        write_csv(directory / "differences.csv", differences.COLUMNS, self.differences)
        write_csv(directory / "curves.csv", curves.COLUMNS, self.curves)
        if self.curves:
            figures.draw_curves(directory / "curves.png", self.curves, self.conditions)
        else:
            (directory / "curves.png").unlink(missing_ok=True)
        image = "\n![Learning curves](curves.png)\n" * bool(self.curves)
        write_atomically(directory / "report.md", f"# Comparison\n\n{self._repr_markdown_()}\n{image}")

    def as_json(self) -> dict[str, Any]:
        """Return the trials, the differences over all games and the errors, with null for NaN."""
        pooled_rows = [
            {
                name: None if isinstance(value, float) and math.isnan(value) else value
                for name, value in row.items()
            }
            for row in self.differences
            if not row["game"]
        ]
        return {"trials": self.trials, "differences": pooled_rows, "errors": self.errors}

    def build_summary(self) -> list[Table | str]:
        """Return each condition's totals and its differences from the first, as tables and paragraphs."""
        columns = ("levels_won", "levels", "wins", "deaths")
        total_rows = []
        for condition in self.conditions:
            trials = [row for row in self.trials if row["condition"] == condition]
            levels_won, *counts = (sum(row[column] for row in trials) for column in columns)
            cells = (
                len(trials),
                sum(row["censored"] for row in trials),
                f"{levels_won} of {counts[0]}",
                *counts[1:],
            )
            total_rows.append([condition, *map(str, cells)])
        summary: list[Table | str] = [
            (["condition", "trials", "with no win", "levels won", "wins", "deaths"], total_rows)
        ]
        baseline = self.conditions[0]
        if rows := [row for row in self.differences if not row["game"] and row["baseline"] == baseline]:
            header = [
                "condition",
                "measure",
                "mean",
                baseline,
                "contrast",
                "estimate [95% interval]",
                "p",
                "n",
            ]
            summary.append((header, list(map(_format_difference, rows))))
            if any(row["condition_censored"] or row["baseline_censored"] for row in rows):
                summary.append("In steps_to_first_win, a trial with no win counts as its whole step budget.")
        if timeout_counts := Counter(
            row["condition"] for row in self.trials if "out_of_time" in row["failures"]
        ):
            counts_text = ", ".join(f"{count} under '{name}'" for name, count in timeout_counts.items())
            summary.append(
                f"The time limit ended some trials, so the results also reflect speed: {counts_text}."
            )
        if missing_count := self.trial_count - len(self.outcomes):
            summary.append(
                f"{missing_count} of {self.trial_count} trials have no result, {len(self.failures)} of them "
                "because of an error. A difference uses the games and seeds that both conditions finished."
            )
        return summary

    def _repr_markdown_(self) -> str:
        parts = self.build_summary()
        return "\n\n".join(part if isinstance(part, str) else format_markdown_table(*part) for part in parts)


def describe_failure(failure: InputError | JobFailure) -> str:
    return failure.headline if isinstance(failure, InputError) else str(failure)


def _format_difference(row: Mapping[str, Any]) -> list[str]:
    is_ratio = row["contrast"] == "ratio"
    return [
        row["condition"],
        row["measure"],
        *(format(row[name], ".1f" if is_ratio else ".2f") for name in ("condition_mean", "baseline_mean")),
        row["contrast"],
        format(Interval(row["estimate"], row["low"], row["high"]), ".2f" if is_ratio else "+.2f"),
        format_p_value(row["p"]),
        f"{row['n']} {row['unit']}" + "s" * (row["n"] > 1),
    ]
