"""Whether `learn-prior` recovers three planted biases from games that are sampled under them. Usage:

    python benchmarks/prior_recovery.py [SET ...] [--games N] [--seeds N ...]

The games are drawn by `ask`'s sampler, under the syntactic prior and one set of biases in planted_priors/.
A learned bias is equivalent to a planted one if it has the same penalty in each of 2,000 random theories.
"""

import tempfile
from argparse import ArgumentParser
from pathlib import Path

import numpy as np
from corpus import print_header, print_row

import tbrl
from tbrl.environment.level_cues import attach_cues
from tbrl.inference.sampling.estimates import Samples, build_weight_vector
from tbrl.inference.sampling.sampler import sample
from tbrl.language import Theory, read_theory
from tbrl.prior import Prior
from tbrl.prior.base_measure import compile_base_measure
from tbrl.workbench.evidence_parser import build_evidence_summary

DIRECTORY = Path(__file__).with_name("planted_priors")
SPRITE_SETS = {
    "ungraded": ("fill_the_gaps",),
    "chains": ("fill_the_gaps",),
    "cues": ("bat_cave", "sentry_yard", "wasp_orchard"),
}
"""For each set of biases, the bundled games whose kinds and levels the sampled games have."""


def draw_theories(samples: Samples, prior: Prior, count: int, seed: int) -> list[Theory]:
    log_weights = samples.log_weights - samples.penalties @ build_weight_vector(prior)
    weights = np.exp(log_weights - log_weights.max())
    rows = np.random.default_rng(seed).choice(len(weights), count, p=weights / weights.sum())
    return list(map(samples.decode_theory, rows))


def compute_penalties(templates: list[Theory], prior: Prior) -> dict[str, bytes]:
    """Return each bias's penalties in theories from the base measure at a quarter to four times its rates."""
    rng, penalties = np.random.default_rng(0), []
    for template in templates:
        measure, scorer = compile_base_measure(template, prior, ())
        rates = measure.probabilities * 2 ** rng.uniform(-2, 2, (2000, 1))
        penalties.append(scorer.count_penalties(rng.random(rates.shape) < rates))
    return {
        name: column.tobytes() for name, column in zip(prior.weights, np.vstack(penalties).T, strict=True)
    }


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("sets", nargs="*", default=list(SPRITE_SETS))
    parser.add_argument("--games", type=int, default=150)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0])
    parser.add_argument("--workers", type=int)
    args = parser.parse_args()
    print_header("Set", "Seed", "Planted bias", "Weight", "Equivalent learned bias", "Weight", "95% interval")
    for name, seed in ((name, seed) for name in args.sets for seed in args.seeds):
        prior = Prior.load("syntactic", DIRECTORY / f"{name}.lp")
        summaries = [build_evidence_summary(attach_cues(read_theory(g), prior)) for g in SPRITE_SETS[name]]
        games = [
            theory
            for summary in summaries
            for theory in draw_theories(
                sample(summary, prior, seed=seed), prior, args.games // len(summaries), seed
            )
        ]
        with tempfile.TemporaryDirectory() as directory:
            named_games = {f"sample_{index}": game for index, game in enumerate(games)}
            result = tbrl.learn_prior(named_games, prior="syntactic", out=directory, workers=args.workers)
            learned_prior = Prior.load(biases=directory)
        templates = [summary.seen for summary in summaries]
        planted, learned = compute_penalties(templates, prior), compute_penalties(templates, learned_prior)
        unmatched = [bias for bias in result.biases if bias.origin == "learned"]
        for declaration in prior.files[-1].biases:
            match = next((b for b in result.biases if learned[b.name] == planted[declaration.name]), None)
            cells = match.format_cells() if match else ["none", "", "-", "-"]
            print_row(name, seed, declaration.name, declaration.weight, cells[0], *cells[2:4])
            unmatched = [bias for bias in unmatched if bias is not match]
        for bias in unmatched:
            print_row(name, seed, "none", "-", bias.name, *bias.format_cells()[2:4])


if __name__ == "__main__":
    main()
