"""`tbrl.study_ratings`: from a table of ratings to figures, tables and a report."""

import os
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from tbrl.errors import InputError, format_suggestion
from tbrl.language.files import PathLike, as_list
from tbrl.studies.output_directory import claim_directory, write_atomically
from tbrl.studies.ratings.analysis import ALL_RATERS, MODELS, Ratings
from tbrl.studies.ratings.figures import draw_figure_6, draw_figure_11
from tbrl.studies.ratings.table import PREDICTORS, read_ratings
from tbrl.studies.statistics import Interval, format_p_value
from tbrl.studies.tables import Rows, escape_markdown, format_markdown_table, write_csv

_MODEL_COLUMNS = ("scale", "raters", "term", "estimate", "stderr", "p")


@dataclass(frozen=True)
class RatingResults:
    raters: Rows
    differences: Rows
    models: Rows


def study_ratings(
    table: PathLike,
    *,
    out: PathLike,
    baseline: str = "syntactic",
    omit: Collection[str] = (),
    min_wins: int = 0,
) -> RatingResults:
    """Analyse ratings as in section 4.5. The arguments are the options of `tbrl study ratings`."""
    frame, directory = read_ratings(table, as_list(omit), min_wins), Path(out)
    if baseline not in (groups := set(frame["group"])):
        reason = (
            f"no group is named '{baseline}'{format_suggestion(baseline, groups)}: choose one with --baseline"
        )
        raise InputError(reason, os.fspath(table))
    if len(groups) < 2:
        raise InputError("only one group was rated, so there is nothing to compare", os.fspath(table))
    with claim_directory(directory, {"study": "ratings"}):
        ratings = Ratings.from_frame(frame, baseline)
        fits = {model: ratings.fit_mixed_model(*model) for model in MODELS}
        results = RatingResults(
            ratings.raters, list(ratings.run_tests()), [row for rows, _ in fits.values() for row in rows]
        )
        write_csv(directory / "raters.csv", list(results.raters[0]), results.raters)
        write_csv(directory / "differences.csv", list(results.differences[0]), results.differences)
        write_csv(directory / "table16.csv", _MODEL_COLUMNS, results.models)
        draw_figure_6(ratings, directory / "figure6.png")
        draw_figure_11(ratings, directory / "figure11.png")
        notes = {model: note for model, (_, note) in fits.items() if note}
        write_atomically(directory / "report.md", "\n\n".join(_format_report(ratings, results, notes)) + "\n")
    return results


def _format_report(
    ratings: Ratings, results: RatingResults, notes: dict[tuple[str, str], str]
) -> Iterator[str]:
    frame = ratings.frame
    yield "# Ratings of recorded play"
    raters = f"{len(ratings.raters)} {ratings.rater_label}"
    yield f"{len(frame)} ratings of {frame['game'].nunique()} games, by {raters}."
    if simulated := sorted(set(frame[frame["video_simulated"]]["group"])):
        yield f"The videos of these groups show simulated players: {escape_markdown(', '.join(simulated))}."
    yield f"## Differences from {escape_markdown(ratings.baseline)} (Figure 6)"
    yield "![Figure 6](figure6.png)"
    yield "Brackets hold 95% confidence intervals over raters. The p-values are not corrected."
    yield format_markdown_table(
        ("scale", "raters", "group", "n", "difference", "p"),
        (
            [
                *(row[column] for column in ("scale", "raters", "group", "n")),
                f"{Interval(row['difference'], row['low'], row['high']):.1f}",
                format_p_value(row["p"]),
            ]
            for row in results.differences
        ),
    )
    yield "## Correlations within raters (Figure 11)"
    yield "![Figure 11](figure11.png)"
    yield "## Mixed models (Table 16)"
    yield "Each has a random intercept for each rater. A dash is a term that could not be estimated."
    if missing := [column for name, columns in PREDICTORS.items() if name not in frame for column in columns]:
        yield f"Some predictors are left out, for want of these columns: {', '.join(missing)}."
    cells = {
        (row["term"], row["scale"], row["raters"]): f"{row['estimate']:.2f} (p {format_p_value(row['p'])})"
        for row in results.models
    }
    yield format_markdown_table(
        ["term", *map(_format_model_title, MODELS)],
        (
            [term, *(cells.get((term, *model), "-") for model in MODELS)]
            for term in dict.fromkeys(row["term"] for row in results.models)
        ),
    )
    yield from (
        f"The model of {_format_model_title(model)}: {escape_markdown(note)}."
        for model, note in notes.items()
    )


def _format_model_title(model: tuple[str, str]) -> str:
    return model[0] if model[1] == ALL_RATERS else f"{model[0]} ({model[1]})"
