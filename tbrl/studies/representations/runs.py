"""Run an agent on task instances, and count its points and collisions."""

from collections import Counter
from collections.abc import Iterable, Sequence
from random import Random
from typing import Any

from tbrl.environment.task_game import TaskGame
from tbrl.environment.task_instance import Instance, Task
from tbrl.tasks.agents import (
    PlanningAgent,
    RandomAgent,
    TaskAgent,
    TaskMove,
    create_instance_rng,
    play_instance,
)
from tbrl.tasks.budget import ActionBudget
from tbrl.tasks.generators import generate_protocol, get_blocks
from tbrl.tasks.parameters import Parameters
from tbrl.tasks.representations.registry import RepresentationSpec

type Row = dict[str, Any]
COLLISION_TYPES = (
    "wall",
    "door_right_key",
    "door_wrong_key",
    "door_no_key",
    "belt_to_treasure",
    "belt_to_trap",
)
"""The collisions that Figures 7 and 9 count."""


def derive_player_seed(purpose: str, seed: int, index: int) -> int:
    """Return a seed that depends on `purpose`, so that tuning, study and recovery share no players."""
    return Random(f"{purpose} {seed} {index}").getrandbits(48)


def generate_evaluation_instances(task: Task, seed: int) -> list[Instance]:
    """Return the whole last block of the protocol, since an agent is trained before it starts."""
    return [instance for instance in generate_protocol(task, seed) if instance.block == get_blocks(task)[-1]]


def summarize_moves(instance: Instance, moves: Iterable[TaskMove]) -> Row:
    collision_counts: Counter[str] = Counter()
    points = move_count = 0
    for before, _, after, touched, _ in moves:
        points, move_count = after.score, move_count + 1
        collision_counts["wall"] += touched.count("wall")
        if "door" in touched:
            key = "no" if not before.held else "wrong" if after.held else "right"
            collision_counts[f"door_{key}_key"] += 1
        if "belt" in touched:
            collision_counts.update(f"belt_to_{category}" for category in touched)
    row = {"task": instance.task, "instance": instance.number, "max_points": instance.max_points}
    return {
        **row,
        "points": points,
        "moves": move_count,
        **{name: collision_counts[name] for name in COLLISION_TYPES},
    }


def play_instances(agent: TaskAgent, games: Iterable[TaskGame]) -> list[Row]:
    """Return a row for each game, in which `steps` is the fraction of the action budget that was used."""
    rows = []
    for game in games:
        moves = play_instance(game, agent, create_instance_rng(game.instance), budget := ActionBudget())
        rows.append({**summarize_moves(game.instance, moves), "steps": budget.used_fraction})
    return rows


def evaluate_representation(
    spec: RepresentationSpec | None, parameters: Parameters | None, instances: Sequence[Instance]
) -> Row:
    """Train an agent on other instances of the same player seed, and play `instances`.

    If `spec` is None, the agent is random.
    """
    games = map(TaskGame, instances)
    if spec is None:
        return {"rows": play_instances(RandomAgent(), games), "training": None}
    with spec.train_model(instances[0].task, instances[0].seed, instances) as (model, training):
        rows = play_instances(PlanningAgent(model, parameters or model.parameters), games)
        return {"rows": rows, "training": training and training._asdict()}
