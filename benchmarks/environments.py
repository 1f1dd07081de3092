"""The agent on Gymnasium environments, from no knowledge. It needs the extra `all`. Usage:

    python benchmarks/environments.py SUITE [--match TEXT] [--seeds FIRST LAST] [--dialect NAME]

Each seed is a new agent, which plays five episodes and then five more, each with a new seed of the
environment. The adapters were written against the suite `tuning`, at seeds below 100. The other suites were
listed before any of their tasks was run.
"""

import time
from argparse import ArgumentParser
from itertools import accumulate
from statistics import mean, median

from gymnasium.envs.toy_text.frozen_lake import generate_random_map
from harness import print_header, print_row

import tbrl
from tbrl.process import raise_gc_thresholds

LEARNING_EPISODES = EVALUATION_EPISODES = 5
RANDOM_LAKE = "FrozenLake, random 8x8 maps"
SUITES = {
    "tuning": ["DoorKey-8x8-v0", "LavaCrossingS9N2-v0", "FrozenLake-v1"],
    "sizes": [
        *[
            "DoorKey-5x5-v0",
            "DoorKey-16x16-v0",
            "LavaCrossingS9N3-v0",
            "LavaCrossingS11N5-v0",
            "FrozenLake8x8-v1",
        ],
        RANDOM_LAKE,
    ],
    "siblings": [
        "Empty-Random-6x6-v0",
        "SimpleCrossingS9N3-v0",
        "LavaGapS7-v0",
        "DistShift1-v0",
        "FourRooms-v0",
        "Unlock-v0",
        "MultiRoom-N2-S4-v0",
        "MultiRoom-N4-S5-v1",
    ],
    "reserve": [
        "DoorKey-6x6-v0",
        "SimpleCrossingS11N5-v0",
        "DistShift2-v0",
        "MultiRoom-N6-v0",
        "LockedRoom-v0",
    ],
    "beyond": [
        "UnlockPickup-v0",
        "KeyCorridorS3R2-v0",
        "Fetch-6x6-N2-v0",
        "RedBlueDoors-6x6-v0",
        "Dynamic-Obstacles-6x6-v0",
    ],
}
"""No VGDL theory describes the tasks of `beyond` through the adapter."""


def get_environment(task: str, seed: int) -> tuple[str, dict[str, object]]:
    """Return the id of `task` and the arguments of `gymnasium.make`."""
    if task == RANDOM_LAKE:
        return "FrozenLake-v1", {"is_slippery": False, "desc": generate_random_map(8, seed=seed)}
    return (task, {"is_slippery": False}) if task.startswith("FrozenLake") else (f"MiniGrid-{task}", {})


def measure_task(task: str, seeds: range, dialect: str | None) -> None:
    first_win_steps, later_runs, failed_seeds, start_time = [], [], [], time.process_time()
    for seed in seeds:
        environment_id, arguments = get_environment(task, seed)
        runs = tbrl.solve(
            env=environment_id,
            env_args=arguments,
            dialect=dialect,
            seed=seed,
            runs=LEARNING_EPISODES + EVALUATION_EPISODES,
            keep_playing=True,
        ).runs
        totals = zip(runs, accumulate(run["steps"] for run in runs[:LEARNING_EPISODES]), strict=False)
        if steps := next((total for run, total in totals if run["outcome"] == "win"), None):
            first_win_steps.append(steps)
        later_runs += runs[LEARNING_EPISODES:]
        if not steps or any(run["outcome"] != "win" for run in runs[LEARNING_EPISODES:]):
            failed_seeds.append(seed)
    later_win_steps = [run["steps"] for run in later_runs if run["outcome"] == "win"]
    print_row(
        task,
        f"{len(first_win_steps)}/{len(seeds)}",
        f"{median(first_win_steps):g} ({max(first_win_steps)})" if first_win_steps else "-",
        f"{len(later_win_steps)}/{len(later_runs)}",
        f"{mean(later_win_steps):.0f}" if later_win_steps else "-",
        f"{(time.process_time() - start_time) / len(seeds):.1f}",
        " ".join(map(str, failed_seeds)),
    )


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=SUITES)
    parser.add_argument("--match", default="", help="run only the tasks whose name contains this")
    parser.add_argument("--seeds", nargs=2, type=int, default=[100, 109], metavar=("FIRST", "LAST"))
    parser.add_argument("--dialect")
    args = parser.parse_args()
    raise_gc_thresholds()
    print_header(
        "Task",
        "Agents that win within 5 episodes",
        "Steps to the first win: median (maximum)",
        "Episodes 6 to 10 won",
        "Steps in such a win",
        "CPU s an agent",
        "Seeds with a failure",
    )
    for task in SUITES[args.suite]:
        if args.match in task:
            measure_task(task, range(args.seeds[0], args.seeds[1] + 1), args.dialect)


if __name__ == "__main__":
    main()
