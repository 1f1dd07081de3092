"""What a prior's biases read and weigh, so that nothing else needs to be computed."""

from collections.abc import Callable, Collection
from dataclasses import replace

from tbrl.prior.biases import Prior
from tbrl.prior.compiler.bias_analysis import analyze_biases
from tbrl.prior.compiler.bias_file import BiasFile
from tbrl.prior.solver import BUILT_IN_DIRECTORIES, SEMANTIC_DIRECTORY

CHAIN_PREDICATES = frozenset({"forward", "attainable", "chain", "serves"})
CLASS_DEPENDENT_PREDICATES = CHAIN_PREDICATES | {"class", "behaves", "trait"}


def reads_any(prior: Prior, predicates: Collection[str]) -> bool:
    return any(not file.read_predicates.isdisjoint(predicates) for file in prior.files)


def reads_cues(prior: Prior) -> bool:
    return reads_any(prior, ["cue"])


def select_files(prior: Prior, is_selected: Callable[[BiasFile], bool]) -> Prior:
    """Return the prior that has only the selected files of `prior`."""
    files = tuple(filter(is_selected, prior.files))
    names = {bias.name for file in files for bias in file.biases}
    return replace(prior, files=files, weights={n: w for n, w in prior.weights.items() if n in names})


def drop_unweighted_files(prior: Prior) -> Prior:
    """Return the same distribution, without the files whose biases all have the weight 0."""
    return select_files(prior, lambda file: any(prior.weights[bias.name] for bias in file.biases))


def select_added_files(prior: Prior) -> Prior:
    """Return the biases other than the paper's fourteen, which treat all kinds alike."""
    return select_files(prior, lambda file: file.path.parent.parent != SEMANTIC_DIRECTORY.parent)


def select_user_files(prior: Prior) -> Prior:
    return select_files(prior, lambda file: file.path.parent not in BUILT_IN_DIRECTORIES)


def weigh_user_symbols(prior: Prior) -> dict[str, float]:
    """Return the largest absolute weight of a user's bias that mentions each symbol."""
    weights: dict[str, float] = {}
    for name, analysis in analyze_biases(select_user_files(prior)).items():
        for symbol in analysis.symbols:
            weights[symbol] = max(abs(prior.weights[name]), weights.get(symbol, 0))
    return weights
