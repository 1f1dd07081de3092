"""Search for the parameters that maximise performance (section 5.3), on held-out player seeds."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from itertools import product
from statistics import fmean

from tbrl.environment.task_game import TaskGame
from tbrl.environment.task_instance import Task
from tbrl.studies.representations.runs import Row, derive_player_seed, play_instances
from tbrl.studies.runner import JobRunner
from tbrl.tasks.agents import PlanningAgent
from tbrl.tasks.generators import TASKS, generate
from tbrl.tasks.parameters import Parameters
from tbrl.tasks.representations.registry import RepresentationSpec

GRID: Mapping[str, Sequence[float]] = {
    "simulations": (50, 200),
    "learning_rate": (0.02, 0.3),
    "discount": (0.7, 0.9),
    "trace_decay": (0.3, 0.8),
    "temperature": (0.005, 0.05, 0.3),
    "choice_cost": (0.03, 0.15),
}


def run_grid_search(
    runner: JobRunner,
    specs: Sequence[RepresentationSpec],
    seed: int,
    grid: Mapping[str, Sequence[float]] = GRID,
    player_count: int = 3,
    instance_count: int = 8,
) -> list[Row]:
    """Return a row for each representation and grid point, with Z = rho_p - s_p over the four tasks."""
    points = [
        Parameters().replace_values(dict(zip(grid, values, strict=True)))
        for values in product(*grid.values())
    ]
    trials = list(
        product(TASKS, (derive_player_seed("tuning", seed, number) for number in range(player_count)))
    )
    jobs = {
        f"{spec.name} {task} {player_seed}": (spec, task, player_seed, instance_count, points)
        for spec in specs
        for task, player_seed in trials
    }
    results = runner.run_jobs("grid search", _evaluate_grid, jobs)
    rows = []
    for spec, (index, point) in product(specs, enumerate(points)):
        trial_results = [results[f"{spec.name} {task} {player_seed}"][index] for task, player_seed in trials]
        point_share, steps = map(fmean, zip(*trial_results, strict=True))
        measures = {"points": point_share, "steps": steps, "z": point_share - steps}
        rows.append({"representation": spec.name, **asdict(point), **measures})
    return rows


def select_best_parameters(rows: Sequence[Row], name: str) -> Parameters:
    """Return the parameters that earn the most points, with ties broken by Z.

    Z alone would reward a weak model for exiting immediately.
    """
    matching_rows = (row for row in rows if row["representation"] == name)
    best = max(matching_rows, key=lambda row: (round(row["points"], 9), round(row["z"], 9)))
    return Parameters().replace_values({key: best[key] for key in GRID})


def _evaluate_grid(
    spec: RepresentationSpec, task: Task, seed: int, instance_count: int, points: Sequence[Parameters]
) -> list[tuple[float, float]]:
    instances = [generate(task, seed, number + 1) for number in range(instance_count)]
    games = list(map(TaskGame, instances))
    with spec.train_model(task, seed, instances) as (model, _):
        trials = [play_instances(PlanningAgent(model, point), games) for point in points]
    return [
        (fmean(row["points"] / row["max_points"] for row in rows), fmean(row["steps"] for row in rows))
        for rows in trials
    ]
