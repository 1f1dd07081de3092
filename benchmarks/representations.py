"""The 2021 tasks: speed, and whether more training or search raises the tabular models' scores. Usage:

python benchmarks/representations.py [speed | handicaps | study] ...

Times are CPU times. `study` is the whole study on one worker, and runs only when it is named.
"""

import os
import sys
import tempfile
from dataclasses import replace
from random import Random
from statistics import fmean
from time import process_time

import tbrl
from tbrl.studies.representations.runs import (
    derive_player_seed,
    generate_evaluation_instances,
    play_instances,
)
from tbrl.tasks import TASKS, Features, Relations, RuleRepresentation, TaskGame, generate
from tbrl.tasks.agents import PlanningAgent
from tbrl.tasks.generators import generate_training_instances

PLAYER_SEEDS = [derive_player_seed("benchmark", 0, number) for number in range(8)]


def measure_speed() -> None:
    print("task   instances/s  moves/s  rules: ms an instance")
    for task in TASKS:
        rng, times = Random(0), [process_time()]
        games = [TaskGame(generate(task, 0, number)) for number in range(200)]
        times.append(process_time())
        for game in games:
            state = game.reset()
            for _ in range(100):
                state = game.step(state, rng.choice(game.actions))
        times.append(process_time())
        play_instances(PlanningAgent(RuleRepresentation(task), RuleRepresentation.parameters), games[:20])
        generation_time, step_time, planning_time = (
            times[1] - times[0],
            times[2] - times[1],
            process_time() - times[2],
        )
        rates = f"{200 / generation_time:11,.0f} {20_000 / step_time:8,.0f}"
        print(f"{task:6} {rates} {planning_time / 20 * 1000:6.0f}")


def measure_handicaps() -> None:
    print(
        f"% of possible points, over {len(PLAYER_SEEDS)} simulated players\n{'':38}",
        *(f"{t:>6}" for t in TASKS),
    )
    for base in (Features, Relations):
        variants = {
            "as shipped": {},
            "2,000 training instances": {"stable_batch_count": 50, "max_instances": 2000},
            "1,000 simulations": {"parameters": replace(base.parameters, simulations=1000)},
            "any object" if base.nearest else "the nearest object": {"nearest": not base.nearest},
        }
        for label, changes in variants.items():
            assert all(hasattr(base, name) for name in changes), changes
            variant = type(base.__name__, (base,), changes)
            scores = (
                fmean(compute_score_percent(variant(task), seed) for seed in PLAYER_SEEDS) for task in TASKS
            )
            print(f"{base.name:10} {label:27}", *(f"{score:6.0f}" for score in scores), flush=True)


def compute_score_percent(model: Features | Relations, seed: int) -> float:
    instances = generate_evaluation_instances(model.task, seed)
    model.train(generate_training_instances(model.task, seed, instances), Random(seed))
    rows = play_instances(PlanningAgent(model, model.parameters), map(TaskGame, instances))
    return 100 * fmean(row["points"] / row["max_points"] for row in rows)


def measure_study() -> None:
    with tempfile.TemporaryDirectory() as directory:
        start_time = sum(os.times()[:4])
        print(tbrl.study_representations(directory, workers=1).report)
        print(f"{(sum(os.times()[:4]) - start_time) / 60:.1f} CPU minutes")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["speed", "handicaps"]:
        {"speed": measure_speed, "handicaps": measure_handicaps, "study": measure_study}[name]()
