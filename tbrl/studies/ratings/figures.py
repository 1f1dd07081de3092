"""Counterparts of Figures 6 and 11 of Pouncy & Gershman (2022)."""

from pathlib import Path

import numpy as np

from tbrl.studies.figures import create_figure, draw_grouped_bars
from tbrl.studies.ratings.analysis import ALL_RATERS, ALPHA, NEGATIVE_RATERS, POSITIVE_RATERS, Ratings
from tbrl.studies.ratings.table import SCALES


def draw_figure_6(ratings: Ratings, path: Path) -> None:
    panels = {
        "(a) Each scale": {scale: (scale, ALL_RATERS) for scale in SCALES},
        "(b) Humanness, by how raters read it": {
            _format_rater_group(ratings, rater_group): ("humanness", rater_group)
            for rater_group in (POSITIVE_RATERS, NEGATIVE_RATERS)
        },
    }
    with create_figure(path, 9, 3.8) as figure:
        left, right = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
        for axes, (title, contrasts) in zip((left, right), panels.items(), strict=True):
            bars = {
                group: [ratings.compute_differences(*contrast, group) for contrast in contrasts.values()]
                for group in ratings.groups
            }
            draw_grouped_bars(axes, list(contrasts), bars)
            axes.set(title=title, xlim=(-0.5, len(contrasts) - 0.5))
        left.set_ylabel(f"rating less that of {ratings.baseline}")
        figure.legend(left.containers[1::2], ratings.groups, loc="outside right center")
        figure.suptitle(
            f"Differences within {len(ratings.raters)} {ratings.rater_label}, with standard errors"
        )


def draw_figure_11(ratings: Ratings, path: Path) -> None:
    with create_figure(path, 9, 3.4) as figure:
        panels = zip(figure.subplots(1, 2, sharey=True), "ab", ("directedness", "humanness"), strict=True)
        for axes, letter, scale in panels:
            r, p = (np.array([rater[f"{scale}_{name}"] for rater in ratings.raters]) for name in "rp")
            axes.hist(
                [r[p >= ALPHA], r[p < ALPHA]],
                np.linspace(-1, 1, 21),
                stacked=True,
                label=["not significant", f"p < {ALPHA}"],
                edgecolor="white",
            )
            axes.set(title=f"({letter}) Competence and {scale}", xlabel="Pearson's r", ylabel="raters")
            axes.set_xticks(np.linspace(-1, 1, 5))
            axes.yaxis.get_major_locator().set_params(integer=True)
            axes.label_outer()
        figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
        figure.suptitle(f"Correlations within each of {len(ratings.raters)} {ratings.rater_label}")


def _format_rater_group(ratings: Ratings, rater_group: str) -> str:
    return (
        rater_group.replace("= ", "=\n")
        + f"\n(n = {sum(rater['camp'] == rater_group for rater in ratings.raters)})"
    )
