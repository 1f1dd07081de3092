"""Counterparts of the figures of Pouncy & Gershman (2022). Error bars are standard errors over agents."""

import math
from pathlib import Path

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from tbrl.studies.biases.play import INTERACTIONS
from tbrl.studies.biases.results import ESTIMATOR_PHRASES, ESTIMATORS, PARTICIPANTS, BiasStudyResults
from tbrl.studies.figures import create_figure, draw_grouped_bars
from tbrl.studies.statistics import compute_correlation, format_p_value

_COLOURS = {
    "syntactic": "#4c72b0",
    "semantic": "#dd8452",
    "lesioned": "#55a868",
    "custom": "#937860",
    "fitted": "#c44e52",
    PARTICIPANTS: "#8172b3",
}
_DIFFERENCE_LABEL = "upheld less violated"


def draw_figures(results: BiasStudyResults, directory: Path) -> None:
    _draw_figure_5(results, directory / "figure5.png")
    _draw_figure_7(results, directory / "figure7.png")
    if results.predictions:
        _draw_figure_4(results, directory / "figure4.png")
        _draw_figure_8(results, directory / "figure8.png")
    if results.weights:
        _draw_figure_9(results, directory / "figure9.png")
    if results.answers:
        _draw_figure_10(results, directory / "figure10.png")
    if results.grid:
        _draw_grid(results, directory / "grid.png")


def _draw_figure_4(results: BiasStudyResults, path: Path) -> None:
    with create_figure(path, 9, 6) as figure:
        for axes, estimator in zip(figure.subplots(2), ESTIMATORS, strict=True):
            groups = {
                prior: [results.compute_differences(estimator, prior, bias) for bias in results.biases]
                for prior in _COLOURS
            }
            nonempty_groups = {
                results.get_prior_label(prior): bars for prior, bars in groups.items() if any(map(len, bars))
            }
            draw_grouped_bars(
                axes,
                results.biases,
                nonempty_groups,
                {results.get_prior_label(prior): colour for prior, colour in _COLOURS.items()},
            )
            axes.set(title=f"By {ESTIMATOR_PHRASES[estimator]}", ylabel=_DIFFERENCE_LABEL)
        _add_legend_and_title(
            figure, f"Figure 4: predictions of agents yoked to {_describe_yoked_players(results)}"
        )


def _draw_figure_5(results: BiasStudyResults, path: Path) -> None:
    frames = results.agent_measures
    colours = {name: _get_group_colour(name) for name in frames}
    panels = {"a": ["runs won"], "b": list(INTERACTIONS), "c": ["runs stuck while learning"]}
    with create_figure(path, 11, 4) as figure:
        panel_axes = figure.subplots(1, 3, width_ratios=(1, 4.5, 1))
        for axes, (letter, measures) in zip(panel_axes, panels.items(), strict=True):
            groups = {
                name: [100 * rows[measure].dropna() for measure in measures] for name, rows in frames.items()
            }
            draw_grouped_bars(
                axes, [measure.replace(" while", "\nwhile") for measure in measures], groups, colours
            )
            axes.set(title=f"({letter})", ylabel="% of interactions while learning" if letter == "b" else "%")
        _add_legend_and_title(figure, "Figure 5: play")


def _draw_figure_7(results: BiasStudyResults, path: Path) -> None:
    groups = results.get_posterior_frames()
    models = list(dict.fromkeys(name.partition(",")[0] for name in groups))
    with create_figure(path, 9, 3.4) as figure:
        for axes, model in zip(figure.subplots(1, len(models), squeeze=False)[0], models, strict=True):
            shares_by_group = {
                name: rows["perfect"] for name, rows in groups.items() if name.startswith(model)
            }
            bins = np.linspace(-0.05, 1.05, 12)
            axes.hist(
                list(shares_by_group.values()),
                bins,
                label=list(shares_by_group),
                color=[_get_group_colour(name) for name in shares_by_group],
            )
            axes.set(
                title=f"{model} agent", xlabel="share of particles that meet every bias", ylabel="posteriors"
            )
        _add_legend_and_title(figure, "Figure 7: how well the search does")


def _draw_figure_8(results: BiasStudyResults, path: Path) -> None:
    priors = ["syntactic", *(prior for prior in results.priors if prior.startswith("no_")), "semantic"]
    priors += [PARTICIPANTS] * bool(results.answers)
    with create_figure(path, 11, 6.5) as figure:
        for axes, bias in _add_panels(figure, results.biases):
            groups = {
                label: [results.compute_differences(estimator, prior, bias) for prior in priors]
                for estimator, label in ESTIMATORS.items()
            }
            names = [results.get_prior_label(prior) for prior in priors]
            draw_grouped_bars(axes, names, groups, dict(zip(groups, ("0.25", "0.7"), strict=True)))
            axes.set_xticks(range(len(names)), names, rotation=45, ha="right")
            axes.set(ylabel=_DIFFERENCE_LABEL)
        _add_legend_and_title(
            figure, f"Figure 8: lesioned agents, yoked to {_describe_yoked_players(results)}"
        )


def _draw_figure_9(results: BiasStudyResults, path: Path) -> None:
    rows = results.weights.weights if results.weights else []
    with create_figure(path, 10, 5.5) as figure:
        for axes, bias in _add_panels(figure, sorted({row["bias"] for row in rows})):
            bias_rows = [row for row in rows if row["bias"] == bias]
            direct_weights = [row["weight"] for row in bias_rows if row["identified"]]
            factor_weights = [row["factor_weight"] for row in bias_rows if row["factor_weight"] is not None]
            labels = "direct fit, where identified", "factor analysis"
            axes.hist([direct_weights, factor_weights], 10, label=labels, color=[_COLOURS["fitted"], "0.7"])
            axes.set(xlabel="weight", ylabel=results.participant_label)
        _add_legend_and_title(figure, "Figure 9: fitted bias weights")


def _draw_figure_10(results: BiasStudyResults, path: Path) -> None:
    with create_figure(path, 11, 6.5) as figure:
        for axes, bias in _add_panels(figure, results.biases):
            differences = results.compute_differences("p", PARTICIPANTS, bias)
            for prior in (name for name in _COLOURS if name != PARTICIPANTS):
                observed, predicted = differences.align(
                    results.compute_differences("p", prior, bias), join="inner"
                )
                if len(predicted):
                    r, p = compute_correlation(observed, predicted)
                    label = prior if math.isnan(p) else f"{prior}: r {r.value:.2f} (p {format_p_value(p)})"
                    axes.scatter(observed, predicted, 12, _COLOURS[prior], label=label)
            axes.set(xlabel=results.participant_label, ylabel="yoked agent's marginal")
            if len(differences):
                axes.legend(fontsize=7)
        figure.suptitle(f"Figure 10: {_DIFFERENCE_LABEL}, for each participant and their agents")


def _draw_grid(results: BiasStudyResults, path: Path) -> None:
    table = results.get_frame("grid").pivot(index="omega_s", columns="omega_a", values="perfect")
    with create_figure(path, 5.5, 4.5) as figure:
        axes = figure.subplots()
        axes.grid(False)
        cells = axes.pcolormesh(table.columns, table.index, table, vmin=0, vmax=1)
        figure.colorbar(cells, label="share of particles that meet every weighted bias")
        axes.set(xlabel="semantic weight", ylabel="syntactic weight", title="Algorithm 3 over the grid")


def _add_panels(figure: Figure, titles: list[str]) -> list[tuple[Axes, str]]:
    row_count, column_count = -(-len(titles) // 3), min(3, len(titles))
    return [
        (figure.add_subplot(row_count, column_count, index, title=title), title)
        for index, title in enumerate(titles, 1)
    ]


def _add_legend_and_title(figure: Figure, title: str) -> None:
    """Add `title`, and one legend that merges those of all the panels."""
    entries = {
        label: handle
        for axes in figure.axes
        for handle, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=5)
    figure.suptitle(title)


def _get_group_colour(group: str) -> str:
    """Return the colour of the prior in `group`, which is translucent for the default agent."""
    model, _, prior = group.partition(", ")
    return _COLOURS[prior or PARTICIPANTS] + ("80" if model == "default" else "")


def _describe_yoked_players(results: BiasStudyResults) -> str:
    return (
        PARTICIPANTS if all(row["follows"] == "human" for row in results.predictions) else "simulated players"
    )
