"""How well `tbrl fit` recovers known bias weights from simulated participants. Usage:

    python benchmarks/recovery.py [--out DIR] [--participants N] [--first N] [--workers N]

Each one plays the seven games as the default agent, and answers with weights drawn uniformly from 0 to 5.
Its marginals are sampled independently of the fit's. DIR stores the records and the fit, and is resumed.
"""

import resource
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from random import Random

from scipy.special import expit, logit

import tbrl
from tbrl.agent.solve import build_record_header
from tbrl.prior import Prior
from tbrl.records import AnswerEntry, Header, Recorder, RunEnd, read_record
from tbrl.records.entries import FILE_NAME, VERSION
from tbrl.studies.biases.play import play_block
from tbrl.studies.biases.players import iterate_question_contexts
from tbrl.studies.biases.predictions import sample_posterior
from tbrl.studies.biases.questions import Block, get_question_rows, read_blocks
from tbrl.studies.output_directory import write_atomically
from tbrl.studies.runner import JobRunner
from tbrl.studies.statistics import compute_correlation

SLOPE, MIDPOINT, NOISE = 0.6, 0.1, 10
"""A slider is 100·logistic(SLOPE·(logit p - logit MIDPOINT)) plus Gaussian noise, clipped to 0 to 100."""


def sample_true_weights(name: str) -> dict[str, float]:
    rng = Random(f"weights {name}")
    return {bias: rng.uniform(0, 5) for bias in Prior.load().semantic}


def simulate_participant(block: Block, name: str) -> str:
    """Return the record of one game, with each answer just after the step that triggered it."""
    rng, prior = Random(f"participant {name} {block.name}"), Prior.load()
    participant_prior = prior.replace_weights(sample_true_weights(name))
    with tempfile.TemporaryDirectory() as directory:
        agent_record = Path(directory, "played.jsonl")
        agent_record.write_text(
            play_block(
                block,
                build_record_header("default", rng.randrange(2**31), {}, participant_prior),
                participant_prior,
            ),
            "utf-8",
        )
        runs, pending_answers = read_record(agent_record).runs, {}
        for context in iterate_question_contexts(block, runs):
            pair, samples = context.pair, sample_posterior(context, participant_prior, {}, 0.5, rng)
            log_odds = (logit(samples.probability(q).probability) for q in (pair.upheld, pair.violated))
            means = (100 * float(expit(SLOPE * (value - logit(MIDPOINT)))) for value in log_odds)
            sliders = (min(100, max(0, round(rng.gauss(mean, NOISE)))) for mean in means)
            pending_answers[pair.key] = pair.triggers, AnswerEntry(*pair.key, *sliders)
        with Recorder(
            directory, Header(VERSION, player=name, questions=get_question_rows([block]))
        ) as recorder:
            for run in runs:
                recorder.write_entry(run.start)
                for step in run.steps:
                    recorder.write_entry(step)
                    for key, (triggers, answer) in list(pending_answers.items()):
                        if triggers & set(map(frozenset, step.contacts)):
                            recorder.write_entry(answer)
                            del pending_answers[key]
                recorder.write_entry(RunEnd(run.outcome))
        return Path(directory, FILE_NAME).read_text("utf-8")


def get_cpu_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("build/recovery"))
    parser.add_argument("--participants", type=int, default=50)
    parser.add_argument("--first", type=int, default=100, help="the fit was tuned on those numbered below 50")
    parser.add_argument("--workers", type=int)
    args = parser.parse_args()
    names = [f"simulated_{number:02}" for number in range(args.first, args.first + args.participants)]
    jobs = {f"{name}/{block.name}": (block, name) for block in read_blocks() for name in names}
    with JobRunner(args.out / "simulation", {"sliders": [SLOPE, MIDPOINT, NOISE]}, args.workers) as runner:
        for path, text in runner.run_jobs("simulating", simulate_participant, jobs).items():
            write_atomically(args.out / "records" / path / FILE_NAME, text)
    start = get_cpu_seconds()
    fitted = tbrl.fit_biases(
        [args.out / "records" / name for name in names], out=args.out / "fit", workers=args.workers
    )
    seconds = (get_cpu_seconds() - start) / len(names)
    print(f"{seconds:.1f} CPU seconds a participant, unless the fit was resumed")
    print("| Bias | r, maximum | r, mean | r, factor analysis | Identified | Interval holds the truth |")
    print("|---|---|---|---|--:|--:|")
    for bias in Prior.load().semantic:
        rows = [row for row in fitted.weights if row["bias"] == bias]
        true_weights = [sample_true_weights(row["player"])[bias] for row in rows]
        keys = ("weight", "mean", "factor_weight")
        cells = " | ".join(
            f"{compute_correlation(true_weights, [row[key] for row in rows])[0]:.2f}" for key in keys
        )
        covered = sum(
            row["low"] <= weight <= row["high"] for row, weight in zip(rows, true_weights, strict=True)
        )
        print(f"| {bias} | {cells} | {sum(row['identified'] for row in rows)} | {covered} |")
    print(*fitted.factor_models, sep="\n")


if __name__ == "__main__":
    main()
