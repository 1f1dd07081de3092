"""Model recovery: test whether the likelihood identifies a simulated player's representation."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from tbrl.environment.task_game import TaskGame
from tbrl.environment.task_instance import Instance
from tbrl.studies.representations.fitting import fit_players
from tbrl.studies.representations.likelihood import LikelihoodConfig
from tbrl.studies.representations.players import PlayedInstance, TaskPlayer
from tbrl.studies.representations.runs import Row, derive_player_seed, generate_evaluation_instances
from tbrl.studies.runner import JobRunner
from tbrl.tasks.agents import PlanningAgent, create_instance_rng, play_instance
from tbrl.tasks.generators import TASKS
from tbrl.tasks.parameters import Parameters
from tbrl.tasks.representations.registry import RepresentationSpec


def run_model_recovery(
    runner: JobRunner,
    specs: Sequence[RepresentationSpec],
    parameters: Mapping[str, Parameters],
    player_count: int,
    seed: int,
    config: LikelihoodConfig,
) -> list[Row]:
    """Fit every representation to `player_count` simulated players of each, on each task.

    The column `true` names the player's representation. The fit trains its tables and samples its values
    independently of the simulation.
    """
    jobs = {
        f"simulated {spec.name} {index + 1} on {task}": (
            spec,
            parameters[spec.name],
            generate_evaluation_instances(task, derive_player_seed("recovery", seed, index)),
        )
        for task, spec, index in product(TASKS, specs, range(player_count))
    }
    players = []
    for name, runs in runner.run_jobs("simulating players", _simulate_player, jobs).items():
        instances = jobs[name][2]
        played = [PlayedInstance(instance, *run) for instance, run in zip(instances, runs, strict=True)]
        players.append(TaskPlayer(name, False, instances[0].task, [], played))
    fits = fit_players(runner, "recovery", players, specs, seed, config)
    return [{**row, "true": jobs[row["player"]][0].name} for row in fits]


def _simulate_player(
    spec: RepresentationSpec, parameters: Parameters, instances: Sequence[Instance]
) -> list[Any]:
    with spec.train_model(instances[0].task, instances[0].seed, instances, "simulated") as (model, _):
        agent = PlanningAgent(model, parameters)
        runs = [
            list(play_instance(TaskGame(instance), agent, create_instance_rng(instance)))
            for instance in instances
        ]
    return [([move.action for move in moves], moves[-1].after.score if moves else 0) for moves in runs]
