"""Learn `--prior corpus`, or an ablation of it, from the training families. It needs TBRL_CORPUS. Usage:

    python benchmarks/prior_training.py --out DIR [--without PART ...] [--include PART ...] [--whole-corpus]

To ship the result, copy DIR/*.lp to asp/corpus. `--whole-corpus` includes the families that are set aside.
"""

import os
import time
from argparse import ArgumentParser

from corpus import find_corpus
from prior_split import read_corpus

import tbrl
from tbrl.interfaces.cli.summary_output import print_parts

EXCLUDED_GROUPS = ("chains", "classes", "colours", "relations", "ungraded")
"""The agent cannot see classes before a collision, and colours are conventions of one corpus. Without the
others, each penalty depends on one pair of kinds, which the sampler folds into its base rates."""
PENALTIES = {"touch": 0.25, "rule": 1, "goal": 0.5, "timeout": 1, "kind": 1}
MAX_BIASES = 50


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--out", required=True)
    parser.add_argument("--without", nargs="+", default=[])
    parser.add_argument("--include", nargs="+", default=[])
    parser.add_argument("--whole-corpus", action="store_true")
    parser.add_argument("--workers", type=int)
    args, start_time = parser.parse_args(), time.perf_counter()
    result = tbrl.learn_prior(
        {
            game.name: game.path
            for game in read_corpus(find_corpus())
            if args.whole_corpus or not game.is_aside
        },
        out=args.out,
        max_biases=MAX_BIASES,
        without={*EXCLUDED_GROUPS, *args.without} - set(args.include),
        penalty=PENALTIES,
        prior="syntactic",
        workers=args.workers,
    )
    print_parts(result.build_summary())
    print(f"{time.perf_counter() - start_time:.0f} s, and {sum(os.times()[:4]):.0f} CPU s")


if __name__ == "__main__":
    main()
