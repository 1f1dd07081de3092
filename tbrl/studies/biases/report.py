"""Write the study's report.md and tests.csv."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from numpy.typing import ArrayLike

from tbrl.studies.biases.comparisons import Comparison, compute_comparisons, get_measure_bounds
from tbrl.studies.biases.results import ESTIMATORS, PARTICIPANTS, BiasStudyResults
from tbrl.studies.output_directory import write_atomically
from tbrl.studies.statistics import PROPORTION, PROPORTION_DIFFERENCE, compute_mean_interval, format_p_value
from tbrl.studies.tables import escape_markdown, format_markdown_table, write_csv

_TEST_COLUMNS = ("table", "comparison", "measure", "difference", "low", "high", "t", "df", "p", "p_corrected")


def write_report(results: BiasStudyResults, directory: Path) -> None:
    comparisons = compute_comparisons(results)
    rows = (
        (item.table, item.column, item.row, *item.test.difference, *item.test[1:], item.corrected_p)
        for item in comparisons
    )
    write_csv(
        directory / "tests.csv", _TEST_COLUMNS, (dict(zip(_TEST_COLUMNS, row, strict=True)) for row in rows)
    )
    paragraphs = [
        "# Inductive biases in theory-based reinforcement learning",
        "A replication of Pouncy & Gershman (2022). Brackets hold 95% confidence intervals over agents.",
        *(
            _format_predictions(results)
            if results.predictions
            else ["No question with two sliders was triggered."]
        ),
        *_format_play(results),
        *_format_weights(results),
        *_format_grid(results),
        *_format_tests(comparisons),
    ]
    write_atomically(directory / "report.md", "\n\n".join(paragraphs) + "\n")


def _format_predictions(results: BiasStudyResults) -> Iterator[str]:
    player_types = {row["agent"]: row["follows"] for row in results.predictions}
    human_count = sum(player_type == "human" for player_type in player_types.values())
    open_flags = [row["open"] for row in results.predictions if row["prior"] == "semantic"]
    yield "## Predictions (sections 4.1 and 4.2)"
    yield (
        f"Agents are yoked to {human_count} people and {len(player_types) - human_count} simulated players. "
        "Each cell is the upheld answer less the violated one, averaged over the bias's pairs. "
        f"Of {len(open_flags)} pairs that came up, {open_flags.count(False)} are left out because play had "
        "already shown one of their answers."
    )
    priors = [
        "syntactic",
        "lesioned",
        "semantic",
        *(prior for prior in ("custom", "fitted") if prior in results.priors),
    ]
    priors += [PARTICIPANTS] * bool(results.answers)
    names = [results.get_prior_label(prior) for prior in priors]
    for estimator, label in ESTIMATORS.items():
        rows = (
            [
                bias,
                *(
                    _format_difference(results.compute_differences(estimator, prior, bias))
                    for prior in priors
                ),
            ]
            for bias in results.biases
        )
        yield format_markdown_table([label, *names], rows)
    pairs = results.pair_differences[results.pair_differences["prior"] == "semantic"].groupby(
        ["bias", "pair"]
    )
    yield "The semantic prior, pair by pair:"
    yield format_markdown_table(
        ["bias", "pair", "agents", *ESTIMATORS.values()],
        (
            [*key, len(frame), *(_format_difference(frame[estimator].dropna()) for estimator in ESTIMATORS)]
            for key, frame in pairs
        ),
    )
    yield "![Figure 4](figure4.png)\n![Figure 8](figure8.png)"
    if results.answers:
        yield "![Figure 10](figure10.png)"


def _format_difference(differences: ArrayLike) -> str:
    return f"{compute_mean_interval(differences, PROPORTION_DIFFERENCE):.3f}"


def _format_play(results: BiasStudyResults) -> Iterator[str]:
    measures_by_group, posteriors_by_group = results.agent_measures, results.get_posterior_frames()
    yield "## Play (sections 4.3 and 4.6)"
    yield (
        "Learning lasts up to a game's first win, and steps to that win are for the games that were won. "
        "An interaction's figure is its share of all of them while learning."
    )
    rows = [
        [
            measure,
            *(
                f"{compute_mean_interval(frame[measure].dropna(), get_measure_bounds(str(measure))):.2f}"
                for frame in measures_by_group.values()
            ),
        ]
        for measure in next(iter(measures_by_group.values()))
    ]
    for label, counts_empty in (
        ("particles that meet every bias", False),
        ("posteriors with no such particle", True),
    ):
        shares = {
            name: ((frame["perfect"] == 0) if counts_empty else frame["perfect"])
            .groupby(frame["agent"])
            .mean()
            for name, frame in posteriors_by_group.items()
        }
        rows.append(
            [
                label,
                *(
                    f"{compute_mean_interval(shares.get(name, []), PROPORTION):.2f}"
                    for name in measures_by_group
                ),
            ]
        )
    yield format_markdown_table(["", *measures_by_group], rows)
    yield "![Figure 5](figure5.png)\n![Figure 7](figure7.png)"


def _format_weights(results: BiasStudyResults) -> Iterator[str]:
    if not (fitted := results.weights):
        return
    yield "## Fitted weights (section 4.4)"
    rows = []
    for bias in dict.fromkeys(row["bias"] for row in fitted.weights):
        bias_rows = [row for row in fitted.weights if row["bias"] == bias]
        direct_weights = [row["weight"] for row in bias_rows if row["identified"]]
        factor_weights = [row["factor_weight"] for row in bias_rows if row["factor_weight"] is not None]
        rows.append(
            [
                bias,
                f"{len(direct_weights)} of {len(bias_rows)}",
                *(f"{compute_mean_interval(weights):.2f}" for weights in (direct_weights, factor_weights)),
            ]
        )
    yield format_markdown_table(["bias", "identified", "direct fit", "factor analysis"], rows)
    if fitted.factor_note:
        yield f"There is no factor analysis: {fitted.factor_note}."
    else:
        models = (
            [
                model["model"],
                f"{model['chi2']:.1f}",
                f"{model['dof']:.0f}",
                f"{model['rmsea']:.3f}",
                f"{model['cfi']:.2f}",
            ]
            for model in fitted.factor_models
        )
        yield format_markdown_table(["Table 15", "χ²", "df", "RMSEA", "CFI"], models)
    yield "![Figure 9](figure9.png)"


def _format_grid(results: BiasStudyResults) -> Iterator[str]:
    if not results.grid:
        return
    yield "## The grid of weights (section 4.1)"
    yield "The share of Algorithm 3's particles that meet every weighted bias. Columns are ω_a."
    table = results.get_frame("grid").pivot(index="omega_s", columns="omega_a", values="perfect")
    rows = ([weight, *(f"{share:.2f}" for share in shares)] for weight, shares in table.iterrows())
    yield format_markdown_table(["ω_s", *table.columns], rows)
    yield "![The grid](grid.png)"


def _format_tests(comparisons: Sequence[Comparison]) -> Iterator[str]:
    if not comparisons:
        return
    yield "## Tests"
    yield "Each cell is a difference of means, with the corrected p-value of Welch's t-test. See tests.csv."
    for table, group in groupby(comparisons, key=lambda item: item.table):
        cells = {
            (
                item.row,
                item.column,
            ): f"{item.test.difference.value:+.3f}, p {format_p_value(item.corrected_p)}"
            for item in group
        }
        rows, columns = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
        yield f"### {escape_markdown(table)}"
        yield format_markdown_table(
            ["", *columns], ([row, *(cells.get((row, column), "") for column in columns)] for row in rows)
        )
