"""The study's summaries: performance, Tables 2 to 4, and the confusion matrix."""

import math

from tbrl.errors import require_extra
from tbrl.studies.representations.bayes_factors import compare_groups
from tbrl.studies.representations.results import build_frame, compute_agent_means, list_tasks
from tbrl.studies.representations.runs import Row
from tbrl.studies.statistics import Bounds, compute_mean_interval

with require_extra("studies"):
    import pandas as pd

_PERCENT_BOUNDS = Bounds(high=100)
"""Traps cost points, so the percentage of possible points can be negative."""


def tabulate_performance(rows: list[Row]) -> list[Row]:
    """Return the percentage of possible points: its mean over agents, with a 95% interval."""
    table = build_frame(rows)
    return [
        {"representation": name}
        | {
            task: compute_mean_interval(compute_agent_means(table, "percent", name, task), _PERCENT_BOUNDS)
            for task in list_tasks(table)
        }
        for name in table.representation.unique()
    ]


def tabulate_bayes_factors(players: list[Row], agents: list[Row]) -> list[Row]:
    """Return Table 2 or 4: the log Bayes factor for a difference from the players, over instances."""
    player_table, agent_table = build_frame(players), build_frame([row for row in agents if row["yoked"]])
    return [
        {"representation": name}
        | {
            task: compare_groups(
                rows.percent[rows.task == task], player_table.percent[player_table.task == task]
            )
            for task in list_tasks(player_table)
        }
        for name, rows in agent_table.groupby("representation", sort=False)
    ]


def tabulate_log_likelihoods(fits: list[Row]) -> list[Row]:
    """Return Table 3: the log-likelihoods, summed over players."""
    table = pd.DataFrame(fits)
    return [
        {"representation": name}
        | {task: math.fsum(rows.log_likelihood[rows.task == task]) for task in list_tasks(table)}
        | {"total": math.fsum(rows.log_likelihood)}
        for name, rows in table.groupby("representation", sort=False)
    ]


def tabulate_confusion(recovery: list[Row]) -> list[Row]:
    """Return, by task and true representation, how many simulated players each representation fits best.

    `worst_miss` is the largest log-likelihood difference between the best representation and the true one.
    """
    table = pd.DataFrame(recovery)
    best_fits = table.loc[table.groupby("player", sort=False).log_likelihood.idxmax()]
    true_log_likelihoods = table[table.representation == table["true"]].set_index("player").log_likelihood
    best_fits = best_fits.assign(miss=best_fits.log_likelihood - best_fits.player.map(true_log_likelihoods))
    return [
        {"task": task, "true": true_name}
        | {name: int((rows.representation == name).sum()) for name in table.representation.unique()}
        | {"worst_miss": float(rows.miss.max())}
        for (task, true_name), rows in best_fits.groupby(["task", "true"], sort=False)
    ]
