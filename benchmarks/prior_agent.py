"""The agent under `--prior corpus` against `--prior syntactic`, on unseen families. It needs TBRL_CORPUS.

    python benchmarks/prior_agent.py --out DIR [--seeds N ...]

Each family that prior_split.py sets aside gives its first short game, in the order of the names' SHA-256. A
GVGAI game is short if a player in baselines/gvgai.csv won it within the step budget, and any other game if no
timeout wins it. That choice depends on neither prior.
"""

import hashlib
from argparse import ArgumentParser
from pathlib import Path

from corpus import find_corpus, read_baseline
from harness import add_job_options
from prior_split import CorpusGame, read_corpus

import tbrl
from tbrl.inference.belief_state import is_timeout
from tbrl.interfaces.cli.comparison_output import print_summary
from tbrl.interfaces.cli.options import get_runner_arguments

INSPECTED_FAMILIES = ("bait", "escape", "zelda")
"""The agent played games of these under drafts of the prior, so they do not count as unseen."""
STEP_BUDGET = 250
OPTIONS = {"observe": "states", "level": 0, "runs": 10, "max_total_steps": STEP_BUDGET, "time_limit": 30}
CONDITIONS = {
    "syntactic": {"prior": "syntactic"},
    "corpus": {"prior": "corpus"},
    "true theory": {"prior": "syntactic", "theory": "{game}"},
}
"""The true theory shows how many steps any prior could save."""


def select_games(corpus: Path) -> dict[str, Path]:
    short_gvgai_games = {
        f"gvgai/{row['game']}"
        for row in read_baseline(corpus, "gvgai")
        if row["won"] == "1" and int(row["steps"]) <= STEP_BUDGET
    }

    def is_short(game: CorpusGame) -> bool:
        if game.name.startswith("gvgai/"):
            return game.name in short_gvgai_games
        wins = (each for each in game.theory.terminations if each.params.get("win"))
        return not any(is_timeout(each, game.theory.dialect) for each in wins)

    games_by_family: dict[str, CorpusGame] = {}
    for game in sorted(read_corpus(corpus), key=lambda game: hashlib.sha256(game.name.encode()).digest()):
        if game.is_aside and game.family not in INSPECTED_FAMILIES and is_short(game):
            games_by_family.setdefault(game.family, game)
    return {game.name: game.path for game in games_by_family.values()}


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    add_job_options(parser, [100, 101], needs_output=True)
    args, games = parser.parse_args(), select_games(find_corpus())
    results = tbrl.compare(games, CONDITIONS, seeds=args.seeds, **OPTIONS, **get_runner_arguments(args))
    print_summary(results, args.out)


if __name__ == "__main__":
    main()
