"""Counterparts of Figures 6 to 10."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from tbrl.studies.figures import create_figure, draw_grouped_bars
from tbrl.studies.representations.fitting import BOUNDS
from tbrl.studies.representations.results import (
    RepresentationResults,
    build_frame,
    compute_agent_means,
    list_tasks,
)
from tbrl.studies.representations.runs import Row
from tbrl.tasks.generators import TASKS
from tbrl.tasks.parameters import Parameters

_COLOURS = {
    "people": "#222222",
    "people, training": "#777777",
    "simulated players": "#5b3a1e",
    "simulated players, training": "#b08c68",
    "rules": "#0072b2",
    "relations": "#009e73",
    "features": "#e69f00",
    "baseline": "#d55e00",
    "random": "#bbbbbb",
}
_FALLBACK_COLOURS = ("#cc79a7", "#56b4e9", "#f0e442", "#7f3c8d")
_DOOR_LABELS = {
    "door_right_key": "right key",
    "door_wrong_key": "decoy or\nother key",
    "door_no_key": "no key",
}
_BELT_LABELS = {"belt_to_treasure": "treasure", "belt_to_trap": "trap"}


def draw_figures(results: RepresentationResults, directory: Path) -> None:
    training_rows = [
        {**row, "representation": f"{row['representation']}, training"} for row in results.players_training
    ]
    title = "simulated agents, with the parameters that maximise performance"
    _draw_scores(directory / "figure6.png", training_rows + results.players + results.agents, title)
    _draw_collisions(directory / "figure7.png", results.players + results.agents, title)
    if results.fits:
        title = "simulated agents, with the parameters that maximise each player's likelihood"
        _draw_scores(
            directory / "figure8.png", training_rows + results.players + results.fitted_agents, title
        )
        _draw_collisions(directory / "figure9.png", results.players + results.fitted_agents, title)
        _draw_parameters(directory / "figure10.png", results.fits, results.parameters["rules"])


def _assign_colours(names: Sequence[str]) -> Mapping[str, str]:
    custom_names = [name for name in names if name not in _COLOURS]
    return {
        **_COLOURS,
        **{
            name: _FALLBACK_COLOURS[index % len(_FALLBACK_COLOURS)] for index, name in enumerate(custom_names)
        },
    }


def _draw_scores(path: Path, rows: list[Row], title: str) -> None:
    table = build_frame(rows)
    names, tasks = list(table.representation.unique()), list_tasks(table)
    with create_figure(path, 10, 3.3) as figure:
        axes = figure.subplots()
        groups = {
            name: [compute_agent_means(table, "percent", name, task) for task in tasks] for name in names
        }
        labels = [f"{task}\n{description}" for task, description in TASKS.items() if task in tasks]
        draw_grouped_bars(axes, labels, groups, _assign_colours(names))
        axes.set(ylabel="% of possible points (± 1 SE)")
        figure.suptitle(f"Points earned by {title}")
        figure.legend(loc="outside right center")


def _draw_collisions(path: Path, rows: list[Row], title: str) -> None:
    table = build_frame(rows)
    names = list(table.representation.unique())
    with create_figure(path, 10, 3.3) as figure:
        walls, doors, belts = figure.subplots(1, 3, width_ratios=(2, 3, 2))
        groups = {
            name: [compute_agent_means(table, "wall", name, task) for task in (None, "aofvt")]
            for name in names
        }
        draw_grouped_bars(walls, ["all tasks", "aofvt"], groups, _assign_colours(names))
        walls.set(
            title="A. Walls (log scale above 1)",
            ylabel="touches in an instance (± 1 SE)",
            yscale="symlog",
            ylim=(0, None),
        )
        walls.yaxis.set_major_formatter("{x:g}")
        figure.legend(loc="outside right center")
        for axes, task, columns, heading in (
            (doors, "aofvt", _DOOR_LABELS, "B. Doors in aofvt, by inventory"),
            (belts, "ocvt", _BELT_LABELS, "C. Belts in ocvt, by outcome"),
        ):
            groups = {
                name: [compute_agent_means(table, column, name, task) for column in columns] for name in names
            }
            draw_grouped_bars(axes, list(columns.values()), groups, _assign_colours(names))
            axes.set(title=heading, ylim=(0, None), xlim=(-0.5, len(columns) - 0.5))
        figure.suptitle(f"Objects touched by {title}")


def _draw_parameters(path: Path, fits: list[Row], best_parameters: Parameters) -> None:
    rows = [row for row in fits if row["representation"] == "rules" and row["identified"]]
    with create_figure(path, 10, 2.6) as figure:
        for axes, name in zip(figure.subplots(1, len(BOUNDS)), BOUNDS, strict=True):
            values = [row[name] for row in rows]
            axes.scatter(
                np.linspace(-0.3, 0.3, len(values)), values, s=14, color=_COLOURS["rules"], alpha=0.7
            )
            axes.axhline(getattr(best_parameters, name), color="0.3", linestyle="--", linewidth=1)
            scale = "log" if name == "temperature" else "linear"
            axes.set(title=name.replace("_", " "), xticks=[], xlim=(-0.6, 0.6), yscale=scale)
            axes.yaxis.set_major_formatter("{x:g}")
            axes.yaxis.set_minor_formatter("")
            axes.update_datalim([(0, bound) for bound in BOUNDS[name]])
            axes.autoscale(axis="y")
        player_label = " or ".join(sorted({"person" if row["human"] else "simulated player" for row in fits}))
        figure.suptitle(f"Parameters of rules, fitted to each {player_label}. Dashed: best for performance")
