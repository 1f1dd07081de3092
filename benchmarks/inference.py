"""The agent's posterior from states alone, through `tbrl.Agent` with every kind renamed. Usage:

python benchmarks/inference.py [MEASURE ...], where MEASURES lists the names
"""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import chdir
from functools import partial
from itertools import chain, pairwise
from random import Random
from statistics import correlation, mean, median, quantiles
from tempfile import TemporaryDirectory

import numpy as np
from inputs import MOVES, write_game

import tbrl
from tbrl.engine import State
from tbrl.inference.sampling.population import Population
from tbrl.inference.sampling.sampler import sample
from tbrl.language import (
    Kind,
    Level,
    Placement,
    bundled_games,
    get_hierarchy,
    parse_line,
    read_theory,
    rename_kinds,
)
from tbrl.language.settings import normalize_statement
from tbrl.prior import Prior, replace_statements
from tbrl.workbench.evidence_parser import build_evidence_summary

SEED = 100
MAX_RUNS, MAX_STEPS, RECORD_STEPS = 3, 250, 25
CALIBRATION_GAMES, CALIBRATION_STEPS, BIN_COUNT = 600, 60, 10
GAMES_PER_POPULATION = 50
"""Games are drawn from several populations, so that the sampling error of one does not bias them all."""
PAPER_GAMES = [name for name in bundled_games() if read_theory(name).dialect == "paper"]


def rename_kind(name: str) -> str:
    return f"x{name.encode().hex()}"


def build_observation(game: tbrl.Game, state: State) -> tbrl.Observation:
    kinds, sprites = get_hierarchy(game.theory), state.sprites()
    return tbrl.Observation(
        game.level.width,
        game.level.height,
        {rename_kind(kind): positions for kind, positions in sprites.items()},
        rename_kind(next(iter(kinds.avatars))),
        {rename_kind(kind): count for kind, count in state.resources().items()},
        state.score,
        state.outcome,
        {rename_kind(kind): kinds[kind].colour for kind in sprites},
    )


def generate_steps(
    game: tbrl.Game, agent: tbrl.Agent, select_action: Callable[[], str | None], max_steps: int = MAX_STEPS
) -> Iterator[tuple[State, str]]:
    """Play one run. Yield each state and its action before the agent observes the result."""
    state = game.reset()
    agent.start_episode(build_observation(game, state))
    for _ in range(max_steps):
        if state.outcome or (action := select_action()) is None:
            return
        yield state, action
        state = game.step(state, action)
        agent.observe_transition(action, build_observation(game, state))


def play_until_win(game: tbrl.Game, seed: int) -> tuple[list[list[str]], bool]:
    """Return the actions of each run, and whether the last one won."""
    agent, runs = tbrl.Agent(seed=seed), list[list[str]]()
    for _ in range(MAX_RUNS):
        steps = list(generate_steps(game, agent, agent.select_action))
        runs.append([action for _, action in steps])
        if steps and game.step(*steps[-1]).outcome == "win":
            return runs, True
    return runs, False


def measure_wins() -> str:
    results = [play_until_win(tbrl.load(name), seed) for name in PAPER_GAMES for seed in (SEED, SEED + 1)]
    steps = [sum(map(len, runs)) for runs, is_won in results if is_won]
    return f"{len(steps)} of {len(results)} sets have a win, after a median of {median(steps):.0f} steps"


def draw_games(prior: Prior, rng: Random) -> Iterator[tbrl.Game]:
    """Yield games from `prior`, on the kinds of a bundled game, with 8 sprites of each at random."""
    summary = build_evidence_summary(read_theory("fill_the_gaps"))
    kinds = get_hierarchy(summary.seen)
    names = [name for name in kinds.leaves for _ in range(1 if kinds[name].is_avatar else 8)]
    populations = (Population(prior, rng) for _ in range(CALIBRATION_GAMES // GAMES_PER_POPULATION))
    batches = (
        population.update(summary).draw_theories(GAMES_PER_POPULATION, rng) for population in populations
    )
    for statements in chain.from_iterable(batches):
        cells = rng.sample([(x, y) for x in range(9) for y in range(9)], len(names))
        placements = tuple(Placement(name, *cell) for name, cell in zip(names, cells, strict=True))
        yield tbrl.Game(replace_statements(summary.seen, statements), Level(9, 9, placements))


def predict_first_collisions(
    game: tbrl.Game, weights: dict[str, float], rng: Random
) -> Iterator[tuple[float, bool, float, bool]]:
    """Yield the probability and truth of the likeliest set of rules on a new pair, and of it having any."""
    agent, tested_pairs = tbrl.Agent(seed=rng.getrandbits(32), weight=weights), set[frozenset[str]]()
    runs = (
        generate_steps(game, agent, lambda: rng.choice(MOVES), CALIBRATION_STEPS) for _ in range(MAX_RUNS)
    )
    for state, action in chain.from_iterable(runs):
        for collision in game.trace(state, action)[1].contacts:
            pair = frozenset((collision.kind, collision.other))
            if pair in tested_pairs or not pair <= state.sprites().keys():
                continue
            tested_pairs.add(pair)
            true_rules = {
                normalize_statement(rename_kinds(rule, game.theory, rename_kind), "paper")
                for rule in game.theory.rules
                if {rule.patient, rule.agent} == pair
            }
            prediction = agent.posterior.predict_collision(*map(rename_kind, collision[0:3:2]))
            rules, probability = next(iter(prediction.items()))
            is_correct = {normalize_statement(rule, "paper") for rule in rules} == true_rules
            yield probability, is_correct, 1 - prediction.get((), 0), bool(true_rules)


def compute_calibration_error(probabilities: np.ndarray, outcomes: np.ndarray) -> float:
    bins = np.minimum(probabilities * BIN_COUNT, BIN_COUNT - 1).astype(int)
    return float(np.abs(np.bincount(bins, probabilities - outcomes)).sum() / len(bins))


def measure_calibration(**weights: float) -> str:
    """Both the games and the agent have the default prior, with `weights`."""
    rng = Random(SEED)
    games = draw_games(Prior.load().replace_weights(weights), rng)
    columns = np.array([row for game in games for row in predict_first_collisions(game, weights, rng)]).T
    return (
        f"{columns.shape[1]} first collisions: expected calibration error "
        f"{compute_calibration_error(*columns[:2]):.3f} for the likeliest set of rules, and "
        f"{compute_calibration_error(*columns[2:]):.3f} for there being a rule, with a mean probability of "
        f"{columns[2].mean():.3f} and a frequency of {columns[3].mean():.3f}"
    )


def measure_marginals() -> str:
    """Compare the statements' probabilities in a record, if below 1, with those of `ask --record`."""
    differences, prior = [], Prior.load()
    for name in PAPER_GAMES:
        theory = read_theory(name)
        with TemporaryDirectory() as directory:
            record = f"{directory}/record"
            tbrl.solve(name, out=record, runs=1, max_steps=RECORD_STEPS, seed=SEED, observe="states")
            summary = build_evidence_summary(theory, record=record)
            rows = tbrl.show(record).panels[0].timeline.posteriors[-1].probabilities
        statements = (row for row in rows if row[1] < 1 and not row[0].partition(" ")[2].startswith(">"))
        probabilities = {parse_line(text, theory): probability for text, probability in statements}
        samples = sample(summary, prior, focus=list(probabilities), effort=0.5, seed=SEED)
        differences += [abs(samples.probability(each).probability - p) for each, p in probabilities.items()]
    return f"{len(differences)} statements differ by {mean(differences):.3f}, at most {max(differences):.3f}"


def list_belief_changes(game: tbrl.Game, runs: list[list[str]], seed: int) -> list[float]:
    """Follow `runs`. Return the Euclidean distance between the marginals before and after each step."""
    agent, marginals = tbrl.Agent(seed=seed), []
    for actions in map(iter, runs):
        for _ in generate_steps(game, agent, lambda actions=actions: next(actions, None)):
            probabilities = agent.posterior.anonymous.get_beliefs().probabilities
            statements = (each for each in probabilities if not isinstance(each, Kind))
            marginals.append({agent.posterior.rename_statement(s): probabilities[s] for s in statements})
    return [
        sum((before.get(key, 0) - after.get(key, 0)) ** 2 for key in before | after) ** 0.5
        for before, after in pairwise(marginals)
    ]


def measure_seeds() -> str:
    pairs = []
    for game in map(tbrl.load, PAPER_GAMES):
        runs, _ = play_until_win(game, SEED)
        changes = (list_belief_changes(game, runs, seed) for seed in (SEED + 1, SEED + 2))
        pairs += filter(any, zip(*changes, strict=True))
    return f"{len(pairs)} steps with a change of belief: r = {correlation(*zip(*pairs, strict=True)):.3f}"


def time_updates(kind_count: int, seed: int) -> list[float]:
    """Return the CPU milliseconds of each step that changed the evidence, with the marginals' update."""
    with TemporaryDirectory() as directory, chdir(directory):
        write_game(seed, kind_count, area=120 if kind_count < 10 else 240)
        game = tbrl.load("g.vgdl")
    agent, times, version, start = tbrl.Agent(seed=seed), [], None, 0.0

    def select_action() -> str | None:
        agent.posterior.anonymous.get_termination_probabilities()
        if version not in (None, agent.evidence.version):
            times.append(1000 * (time.process_time() - start))
        return agent.select_action()

    for _ in range(MAX_RUNS):
        version = None
        for _ in generate_steps(game, agent, select_action):
            version, start = agent.evidence.version, time.process_time()
    return times


def measure_speed() -> str:
    samples = {
        kind_count: [
            each for seed in range(SEED, SEED + game_count) for each in time_updates(kind_count, seed)
        ]
        for kind_count, game_count in ((7, 16), (25, 3))
    }
    return "; ".join(
        f"{kind_count} kinds: median {median(times):.0f} ms and upper quartile {quantiles(times)[2]:.0f} ms "
        f"over {len(times)} updates"
        for kind_count, times in samples.items()
    )


MEASURES = {
    "wins": measure_wins,
    "calibration": measure_calibration,
    "calibration_without_purpose": partial(measure_calibration, purpose=0),
    "marginals": measure_marginals,
    "seeds": measure_seeds,
    "speed": measure_speed,
}

if __name__ == "__main__":
    for measure in sys.argv[1:] or MEASURES:
        print(f"{measure}: {MEASURES[measure]()}", flush=True)
