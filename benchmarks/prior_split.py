"""The corpus's games, split by family into those that train `--prior corpus` and those that are set aside."""

import warnings
from pathlib import Path
from typing import NamedTuple

from corpus import read_baseline, read_suites, select_aside_games

from tbrl.errors import InputError, InputWarning
from tbrl.language import Theory, read_theory
from tbrl.studies.comparison.games import find_games
from tbrl.studies.prior_learning.families import find_families

DIRECTORIES = ("gvgai", "empa", "fmri", "py-vgdl")


class CorpusGame(NamedTuple):
    name: str
    path: Path
    theory: Theory
    family: str
    is_aside: bool


def read_corpus(corpus: Path) -> list[CorpusGame]:
    """Return the readable games. A family is set aside if corpus.py or gvgai.py sets any member aside."""
    warnings.simplefilter("ignore", InputWarning)
    paths, theories = {}, {}
    for directory in DIRECTORIES:
        for stem, path in find_games(corpus / directory).items():
            try:
                theories[f"{directory}/{stem}"] = read_theory(path)
            except InputError:
                continue
            paths[f"{directory}/{stem}"] = Path(path)
    stems = [name.partition("/")[2] for name in theories]
    families = dict(zip(theories, find_families(stems, list(theories.values())), strict=True))
    aside = read_suites(corpus, {row["game"] for row in read_baseline(corpus, "empa")})[0]["aside"]
    gvgai_games = {row["game"]: row["game"] for row in read_baseline(corpus, "gvgai")}
    aside += [f"gvgai/{game}" for game in select_aside_games(gvgai_games)]
    aside_families = {families[name] for name in aside}
    return [
        CorpusGame(name, paths[name], theory, families[name], families[name] in aside_families)
        for name, theory in theories.items()
    ]
