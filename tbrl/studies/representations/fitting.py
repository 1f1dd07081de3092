"""Fit each player's planner parameters under each representation, by Bayesian optimisation (section 5.3)."""

import math
import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

lazy from bayes_opt import BayesianOptimization, acquisition

from tbrl.errors import require_extra
from tbrl.language.files import PathLike
from tbrl.studies.output_directory import compute_digest
from tbrl.studies.representations.likelihood import LikelihoodConfig, MoveLikelihood
from tbrl.studies.representations.players import TaskPlayer, read_players
from tbrl.studies.representations.runs import Row
from tbrl.studies.runner import JobRunner
from tbrl.studies.tables import write_csv
from tbrl.tasks.parameters import Parameters
from tbrl.tasks.representations.registry import RepresentationSpec, get_representation_specs

BOUNDS = {
    "simulations": (10, 300),
    "learning_rate": (0.01, 1),
    "discount": (0.1, 0.99),
    "trace_decay": (0, 1),
    "temperature": (0.005, 5),
    "choice_cost": (0, 1),
}
_LOG_SCALE_PARAMETERS = ("simulations", "temperature")
FIT_COLUMNS = ("player", "human", "task", "representation", "moves", "log_likelihood", "identified", *BOUNDS)


def fit_planner(
    records: PathLike | Iterable[PathLike],
    *,
    representations: PathLike | Iterable[PathLike] = (),
    all_instances: bool = False,
    rerouting: float = LikelihoodConfig.rerouting,
    value_samples: int = LikelihoodConfig.value_samples,
    seed: int = 0,
    out: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> list[Row]:
    """Return a row of `FIT_COLUMNS` for each player and representation, and write them to `out`/fits.csv."""
    players, specs = read_players(records, all_instances), get_representation_specs(representations)
    config = LikelihoodConfig(rerouting, value_samples)
    settings = {
        "study": "planner fit",
        "records": compute_digest(players),
        "representations": [spec.text or spec.name for spec in specs],
        **asdict(config),
        "seed": seed,
    }
    with JobRunner(out, settings, workers, scheduler) as runner:
        rows = fit_players(runner, "fitting", players, specs, seed, config)
        if out is not None:
            write_csv(Path(out, "fits.csv"), FIT_COLUMNS, rows)
    return rows


def fit_players(
    runner: JobRunner,
    label: str,
    players: Sequence[TaskPlayer],
    specs: Sequence[RepresentationSpec],
    seed: int,
    config: LikelihoodConfig,
) -> list[Row]:
    """Return a fit for each player and spec. As in the paper, players with no evaluation are excluded."""
    jobs = {
        repr((player.key, spec.name)): (player, spec, seed, config)
        for player in players
        if player.evaluation
        for spec in specs
    }
    return list(runner.run_jobs(label, fit_player, jobs).values())


def fit_player(player: TaskPlayer, spec: RepresentationSpec, seed: int, config: LikelihoodConfig) -> Row:
    """Return a row of `FIT_COLUMNS`. A flat likelihood gives `identified` false and no parameters."""
    held_out = [played.instance for played in (*player.training, *player.evaluation)]
    with spec.train_model(player.task, held_out[0].seed, held_out) as (model, _):
        log_likelihood, best_parameters = maximize_objective(
            MoveLikelihood(model, player.evaluation, seed, config), seed
        )
    move_count = sum(len(played.actions) for played in player.evaluation)
    row = {"player": player.name, "human": player.human, "task": player.task, "representation": spec.name}
    fitted = asdict(best_parameters) if best_parameters else dict.fromkeys(BOUNDS)
    return {
        **row,
        "moves": move_count,
        "log_likelihood": log_likelihood,
        "identified": bool(best_parameters),
        **fitted,
    }


def maximize_objective(
    objective: Callable[[Parameters], float], seed: int, sample_count: int = 20, iteration_count: int = 20
) -> tuple[float, Parameters | None]:
    """Return the best value found and its parameters, which are None if the initial samples are all equal."""
    with require_extra("studies"):

        class Acquisition(acquisition.UpperConfidenceBound):
            def suggest(self, *arguments: Any, **options: Any) -> Any:
                """Return the best random candidate. Refining it would cost more than the likelihood does."""
                return super().suggest(*arguments, **{**options, "n_random": 4000, "n_smart": 0})

    unit_cube = dict.fromkeys(BOUNDS, (0.0, 1.0))
    optimizer = BayesianOptimization(
        None, unit_cube, Acquisition(kappa=2), random_state=seed % 2**32, verbose=0
    )
    optimizer.set_gp_params(alpha=0.01, n_restarts_optimizer=0)  # One sample of the values is noisy.
    trials: list[tuple[float, Parameters]] = []

    def evaluate_point(point: dict[str, Any]) -> None:
        parameters = Parameters().replace_values(
            {name: _scale_to_bounds(name, float(fraction)) for name, fraction in point.items()}
        )
        trials.append((value := objective(parameters), parameters))
        # Compress the objective: poor values are orders of magnitude worse, and would dominate the fit.
        optimizer.register(point, -math.log1p(-value))

    for point in optimizer.random_sample(sample_count):
        evaluate_point(point)
    if max(value for value, _ in trials) - min(value for value, _ in trials) < 1e-6:
        return trials[0][0], None
    with warnings.catch_warnings(action="ignore"):  # The kernel's length scale may reach its bound.
        for _ in range(iteration_count):
            evaluate_point(optimizer.suggest())
    return max(trials, key=lambda trial: trial[0])


def get_fitted_parameters(row: Row) -> Parameters | None:
    return Parameters().replace_values({name: row[name] for name in BOUNDS}) if row["identified"] else None


def _scale_to_bounds(name: str, fraction: float) -> float:
    low, high = BOUNDS[name]
    return (
        float(low * (high / low) ** fraction)
        if name in _LOG_SCALE_PARAMETERS
        else low + (high - low) * fraction
    )
