"""Recovery of priors and parameters from the moves of simulated players. Usage:

    python benchmarks/moves.py priors --out DIR [--players N] [--games N] [--steps N] [--workers N]
    python benchmarks/moves.py BIAS --out DIR [--players N] [--games N] [--steps N] [--workers N]

Each player samples every action from `Agent.get_action_probabilities`, on the paper's games.
`priors` compares PRIORS on each player, and a BIAS has its weight varied and fitted. DIR keeps the records.
"""

import math
from argparse import ArgumentParser, Namespace
from collections import Counter
from operator import itemgetter
from pathlib import Path
from random import Random
from statistics import correlation, mean
from typing import Any

from harness import print_header, print_row

import tbrl
from tbrl.environment.vgdl import VgdlEnvironment
from tbrl.process import raise_gc_thresholds
from tbrl.records import Header, RunEnd
from tbrl.records.entries import FILE_NAME, VERSION
from tbrl.records.writer import BufferedRecorder
from tbrl.studies.moves.fitting import FittedMoves

GAMES = (
    "collect_the_key",
    "creates_coins",
    "destroy_the_blocks",
    "fill_the_gaps",
    "opens_everything",
    "push_freeze",
    "transmute_destroy",
)
PRIORS: dict[str, dict[str, Any]] = {name: {"prior": name} for name in ("semantic", "syntactic", "corpus")}
RANGES = {
    "information_weight": (0.05, 0.8),
    "step_cost": (0.02, 0.5),
    "lapse_rate": (0.02, 0.3),
    "temperature": (0.003, 0.03),
    "persistence": (0.5, 0.98),
}
"""Each is drawn log-uniformly, and correlated on that scale. The first three are the ones to recover."""
CRITERIA = ("log_evidence", "cv_log_likelihood")
"""The columns by which a player's model is selected."""
FIT_SEED = 0
"""Each player's posterior has another seed, so no two share their sampling noise."""


def simulate_session(
    path: Path,
    name: str,
    game_name: str,
    prior: dict[str, Any],
    parameters: dict[str, float],
    step_count: int,
) -> None:
    """Write the record of `step_count` steps, with a new run after each that ends."""
    game, rng = tbrl.load(game_name), Random(f"actions {name} {game_name}")
    agent = tbrl.Agent(
        seed=Random(f"agent {name}").randrange(1, 2**31), observe="rules", set=parameters, **prior
    )
    recorder = BufferedRecorder(Header(VERSION, player=name))
    while step_count:
        environment = VgdlEnvironment(game, agent.anonymizer)
        agent.start_episode(environment.reset(0))
        recorder.record_start(game, 0)
        while step_count and not environment.state.outcome:
            probabilities = agent.get_action_probabilities()
            [action] = rng.choices(list(probabilities), list(probabilities.values()))
            agent.observe_transition(action, environment.step(action))
            recorder.record_step(game.theory, action, environment.state, environment.report)
            step_count -= 1
        recorder.write_entry(RunEnd(environment.state.outcome or "stuck"))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(recorder.drain_buffer())


def simulate_players(args: Namespace, priors: dict[str, dict[str, Any]]) -> dict[str, dict[str, float]]:
    """Write each player's missing records, and return their parameters."""
    parameters = {}
    for name in priors:
        rng = Random(f"parameters {name}")
        parameters[name] = {
            key: math.exp(rng.uniform(math.log(low), math.log(high))) for key, (low, high) in RANGES.items()
        }
    for game in GAMES[: args.games]:
        for name, prior in priors.items():
            if not (path := args.out / "players" / name / game / FILE_NAME).exists():
                simulate_session(path, name, game, prior, parameters[name], args.steps)
    return parameters


def fit_players(args: Namespace, names: list[str], **options: Any) -> FittedMoves:
    records = [args.out / "players" / name / game for name in names for game in GAMES[: args.games]]
    directory = args.out / f"fit of {args.games} games at effort {args.effort:g}"
    return tbrl.fit_moves(
        records, seed=FIT_SEED, out=directory, effort=args.effort, workers=args.workers, **options
    )


def print_parameter_recovery(
    fitted: FittedMoves, parameters: dict[str, dict[str, float]], models: dict[str, str]
) -> None:
    """Use each player's estimates under their model in `models`."""
    print_header("Parameter", "r", "Intervals that cover the truth")
    for name in RANGES:
        rows = [
            row
            for row in fitted.parameters
            if (row["parameter"], row["model"]) == (name, models[row["player"]])
        ]
        truths = [parameters[row["player"]][name] for row in rows]
        r = correlation([*map(math.log, truths)], [math.log(row["estimate"]) for row in rows])
        covered_count = sum(
            row["low"] <= truth <= row["high"] for row, truth in zip(rows, truths, strict=True)
        )
        print_row(name, f"{r:.2f}", f"{covered_count} of {len(rows)}")


def recover_priors(args: Namespace, names: list[str]) -> None:
    truths = {name: list(PRIORS)[index % len(PRIORS)] for index, name in enumerate(names)}
    parameters = simulate_players(args, {name: PRIORS[truths[name]] for name in names})
    fitted = fit_players(args, names, models={**PRIORS, "repeat": None, "random": None})
    for criterion in CRITERIA:
        ranked_rows = sorted(fitted.models, key=itemgetter(criterion))
        selected = {row["player"]: row["model"] for row in ranked_rows}
        counts = Counter((truths[name], selected[name]) for name in names)
        print_header(f"True prior, by {criterion}", *(f"Selected {name}" for name in PRIORS))
        for truth in PRIORS:
            print_row(truth, *(counts[truth, name] for name in PRIORS))
        print(f"\nRecovered: {sum(counts[name, name] for name in PRIORS)} of {len(names)}")
        print_parameter_recovery(fitted, parameters, selected)
    print_header("Model", *(f"Held-out log-likelihood per move, {name} players" for name in PRIORS))
    for model in dict.fromkeys(row["model"] for row in fitted.models):
        rows = [row for row in fitted.models if row["model"] == model]
        means = (
            mean(row["cv_log_likelihood"] / row["steps"] for row in rows if truths[row["player"]] == truth)
            for truth in PRIORS
        )
        print_row(model, *(f"{value:.3f}" for value in means))
    print("\nUnder each player's true prior:")
    print_parameter_recovery(fitted, parameters, truths)


def recover_weight(args: Namespace, names: list[str]) -> None:
    """The true weights are evenly spaced from 0 to 5."""
    truths = {name: 5 * index / (len(names) - 1) for index, name in enumerate(names)}
    simulate_players(args, {name: {"weight": {args.measure: truths[name]}} for name in names})
    fitted = fit_players(args, names, models="fitted", fit_bias=args.measure)
    print_header("True weight", "Estimate", "Interval")
    for row in fitted.weights:
        print_row(
            f"{truths[row['player']]:.2f}", f"{row['weight']:.2f}", f"{row['low']:.2f} to {row['high']:.2f}"
        )
    print(f"\nr = {correlation(list(truths.values()), [row['weight'] for row in fitted.weights]):.2f}")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("measure", help="priors, or the name of a bias")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--players", type=int, default=40)
    parser.add_argument("--first", type=int, default=200, help="the number that seeds the first player")
    parser.add_argument("--games", type=int, default=len(GAMES), help="the first N, in alphabetical order")
    parser.add_argument("--steps", type=int, default=80, help="on each game")
    parser.add_argument("--effort", type=float, default=1, help="that of the fit")
    parser.add_argument("--workers", type=int)
    args = parser.parse_args()
    raise_gc_thresholds()
    names = [f"{args.measure}{number:03}" for number in range(args.first, args.first + args.players)]
    (recover_priors if args.measure == "priors" else recover_weight)(args, names)


if __name__ == "__main__":
    main()
