"""`tbrl study representations`: sections 5 and 6 of the paper."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from tbrl.environment.task_instance import Instance
from tbrl.errors import InputError
from tbrl.language.files import PathLike
from tbrl.studies.output_directory import compute_digest, write_atomically
from tbrl.studies.representations import grid_search as grid
from tbrl.studies.representations.figures import draw_figures
from tbrl.studies.representations.fitting import fit_players, get_fitted_parameters
from tbrl.studies.representations.likelihood import LikelihoodConfig
from tbrl.studies.representations.players import PlayedInstance, TaskPlayer, read_players
from tbrl.studies.representations.recovery import run_model_recovery
from tbrl.studies.representations.report import build_summaries, format_report, write_tables
from tbrl.studies.representations.results import RepresentationResults
from tbrl.studies.representations.runs import (
    Row,
    derive_player_seed,
    evaluate_representation,
    generate_evaluation_instances,
    summarize_moves,
)
from tbrl.studies.representations.tables import tabulate_performance
from tbrl.studies.runner import JobRunner
from tbrl.tasks.generators import TASKS
from tbrl.tasks.parameters import Parameters
from tbrl.tasks.recording import replay_moves
from tbrl.tasks.representations.registry import RANDOM, RepresentationSpec, get_representation_specs

PAPER_AGENT_COUNT = 81


@dataclass(frozen=True)
class RepresentationStudy:
    results: RepresentationResults
    report: str
    """The report, as Markdown."""

    def as_json(self) -> dict[str, Any]:
        """Return the mean percentage of possible points and the summaries. Non-finite values are None."""
        means = [
            {key: getattr(cell, "value", cell) for key, cell in row.items()}
            for row in tabulate_performance(self.results.agents)
        ]
        return {
            name: [{key: _replace_non_finite(cell) for key, cell in row.items()} for row in rows]
            for name, rows in {"performance": means, **build_summaries(self.results)}.items()
        }


class _StudyAgent(NamedTuple):
    name: int | str
    spec: RepresentationSpec | None
    parameters: Parameters | None
    instances: Sequence[Instance]
    yoked: bool


def study_representations(
    out: PathLike | None = None,
    *,
    agents: int | None = None,
    records: PathLike | Iterable[PathLike] = (),
    representations: PathLike | Iterable[PathLike] = (),
    all_instances: bool = False,
    rerouting: float = LikelihoodConfig.rerouting,
    value_samples: int = LikelihoodConfig.value_samples,
    grid_search: bool = False,
    recovery: int = 0,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
) -> RepresentationStudy:
    """Run the study. Each of the `agents` plays all four tasks, each in isolation.

    For each recorded player, a yoked agent of every representation plays the same instances.
    """
    if agents is not None and agents < 1:
        raise InputError(f"agents must be at least 1, not {agents}")
    if recovery < 0:
        raise InputError(f"recovery must be at least 0, not {recovery}")
    all_players, specs = read_players(records, all_instances), get_representation_specs(representations)[::-1]
    players = [player for player in all_players if player.evaluation]
    agent_count = agents or (0 if players else PAPER_AGENT_COUNT)
    config = LikelihoodConfig(rerouting, value_samples)
    settings = {
        "study": "representations",
        "agents": agent_count,
        "records": compute_digest(all_players),
        "representations": [spec.text or spec.name for spec in specs],
        "grid_search": grid_search,
        "recovery": recovery,
        **asdict(config),
        "seed": seed,
    }
    results = RepresentationResults(
        players=[row for player in players for row in _summarize_instances(player, player.evaluation)],
        players_training=[row for player in players for row in _summarize_instances(player, player.training)],
        excluded=[player.name for player in all_players if not player.evaluation],
    )
    with JobRunner(out, settings, workers, scheduler) as runner:
        results.parameters = {spec.name: spec.model.parameters for spec in specs}
        if grid_search:
            results.grid = grid.run_grid_search(runner, specs, seed)
            results.parameters = {
                name: grid.select_best_parameters(results.grid, name) for name in results.parameters
            }
        study_agents = _build_agents(specs, results.parameters, agent_count, players, seed)
        results.agents, results.training = _run_agents(runner, "playing", study_agents)
        if players:
            results.fits = fit_players(runner, "fitting", players, specs, seed, config)
            fitted = [
                _StudyAgent(player.name, spec, get_fitted_parameters(fit), player.instances, True)
                for (player, spec), fit in zip(product(players, specs), results.fits, strict=True)
            ]
            results.fitted_agents, _ = _run_agents(runner, "playing as fitted", fitted)
        if recovery:
            results.recovery = run_model_recovery(runner, specs, results.parameters, recovery, seed, config)
        study = RepresentationStudy(results, format_report(results))
        if out is not None:
            write_tables(results, Path(out))
            draw_figures(results, Path(out))
            write_atomically(Path(out, "report.md"), study.report)
    return study


def _build_agents(
    specs: Sequence[RepresentationSpec],
    parameters: Mapping[str, Parameters],
    agent_count: int,
    players: Sequence[TaskPlayer],
    seed: int,
) -> list[_StudyAgent]:
    """Return an agent of each representation, and a random agent, for each set of instances."""
    assignments: list[tuple[int | str, list[Instance], bool]] = [
        (number, generate_evaluation_instances(task, derive_player_seed("study", seed, number)), False)
        for number, task in product(range(1, agent_count + 1), TASKS)
    ]
    assignments += [(player.name, player.instances, True) for player in players]
    return [
        _StudyAgent(name, spec, parameters[spec.name] if spec else None, instances, yoked)
        for (name, instances, yoked), spec in product(assignments, [*specs, None])
    ]


def _run_agents(
    runner: JobRunner, label: str, study_agents: Sequence[_StudyAgent]
) -> tuple[list[Row], list[Row]]:
    """Return a row for each instance played, and a row for each table trained."""
    jobs = {
        str(index): (agent.spec, agent.parameters, agent.instances)
        for index, agent in enumerate(study_agents)
    }
    rows, training = [], []
    for agent, result in zip(
        study_agents, runner.run_jobs(label, evaluate_representation, jobs).values(), strict=True
    ):
        representation = agent.spec.name if agent.spec else RANDOM
        labels = {"agent": agent.name, "task": agent.instances[0].task, "representation": representation}
        rows += [{**labels, **row, "yoked": agent.yoked} for row in result["rows"]]
        if result["training"]:
            training.append({**labels, **result["training"]})
    return rows, training


def _summarize_instances(player: TaskPlayer, played: Sequence[PlayedInstance]) -> list[Row]:
    labels = {"agent": player.name, "representation": player.group}
    return [
        {**labels, **summarize_moves(instance, replay_moves(instance, actions))}
        for instance, actions, _ in played
    ]


def _replace_non_finite(cell: object) -> object:
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell
