"""The settings that Table 9 leaves open, measured as the paper fitted its own: with the true theory.

Each row is one run of at most 250 steps on each of the seven games, for each of some seeds.
"""

import time
from dataclasses import replace
from functools import partial
from itertools import product
from statistics import mean

import tbrl
from tbrl.agent.episode_runner import EpisodeRunner
from tbrl.agent.paper.particle import PaperParticle
from tbrl.agent.paper.planner import MCTS_CONFIG, PaperPlanner
from tbrl.agent.paper.posterior import ParticlePosterior
from tbrl.agent.registry import AGENT_SPECS
from tbrl.prior import Prior, TheoryOptimizer
from tbrl.studies.biases.questions import read_blocks

SEEDS = range(6)
CHANGES = [
    {},
    *({"depth": depth} for depth in (1, 2, 3, 4, 6, 8) if depth != MCTS_CONFIG.depth),
    *({"leaf_rollouts": count} for count in (1, 2, 4) if count != MCTS_CONFIG.leaf_rollouts),
    *({"trace_decay": decay} for decay in (0.5, 0.9, 1.0) if decay != MCTS_CONFIG.trace_decay),
    *({"exploration": factor} for factor in (0.1, 0.3, 1.0) if factor != MCTS_CONFIG.exploration),
]


class KnownTheoryPosterior(ParticlePosterior):
    """A single particle with exactly the observed statements."""

    def _search_particles(self, previous_particles: list[PaperParticle]) -> list[PaperParticle]:
        if previous_particles:
            return previous_particles
        optimizer = TheoryOptimizer(self.evidence, self.prior, self._rng)
        optimizer.update_evidence()
        return [PaperParticle(self.evidence.seen, optimizer.find_best(forbid_additions=True))]


def run_with_true_theory(game: tbrl.Game, seed: int, changes: dict[str, float]) -> str:
    planner = partial(PaperPlanner, search=replace(MCTS_CONFIG, **changes))
    runner = EpisodeRunner(
        "paper",
        Prior.load(),
        seed,
        agent_spec=replace(
            AGENT_SPECS["paper"], create_posterior=KnownTheoryPosterior, create_planner=planner
        ),
    )
    runner.agent.set_initial_theory(game.theory)
    evidence = runner.agent.evidence
    evidence.inventories.update({pair: {()} for pair in product(evidence.closed_world_kinds, repeat=2)})
    return runner.run_episode(game, 1, 250)["outcome"]


def main() -> None:
    games = [tbrl.Game(block.theory, block.level) for block in read_blocks()]
    print("| Change | Runs won | CPU s a run |\n|---|--:|--:|")
    for changes in CHANGES:
        start = time.process_time()
        wins = [run_with_true_theory(game, seed, changes) == "win" for game in games for seed in SEEDS]
        label = ", ".join(f"{name} {value}" for name, value in changes.items()) or "none"
        print(f"| {label} | {mean(wins):.0%} | {(time.process_time() - start) / len(wins):.2f} |", flush=True)


if __name__ == "__main__":
    main()
