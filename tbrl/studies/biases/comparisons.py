"""The paper's t-tests, with Bonferroni's correction within each column of each table."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from numpy.typing import ArrayLike

from tbrl.studies.biases.play import INTERACTIONS
from tbrl.studies.biases.results import (
    ESTIMATOR_PHRASES,
    ESTIMATORS,
    PARTICIPANTS,
    BiasStudyResults,
    format_group_name,
)
from tbrl.studies.statistics import (
    NON_NEGATIVE,
    PROPORTION,
    PROPORTION_DIFFERENCE,
    Bounds,
    TTestResult,
    apply_bonferroni,
    run_t_test,
)

_TABLE_2_COLUMNS = (
    ("semantic", "syntactic"),
    ("custom", "semantic"),
    ("fitted", "lesioned"),
    (PARTICIPANTS, "lesioned"),
    (PARTICIPANTS, "semantic"),
    (PARTICIPANTS, "fitted"),
)
_PROPORTION_MEASURES = {"runs won", "games won", "runs stuck while learning", *INTERACTIONS}


class Comparison(NamedTuple):
    table: str
    column: str
    row: str
    test: TTestResult
    corrected_p: float


def compute_comparisons(results: BiasStudyResults) -> list[Comparison]:
    """Return the tests of predictions and of play. Each agent's mean is one observation."""
    return [*_compare_predictions(results), *_compare_play(results)]


def get_measure_bounds(measure: str) -> Bounds:
    """Return the range of a column of `BiasStudyResults.agent_measures`: a proportion or a mean count."""
    return PROPORTION if measure in _PROPORTION_MEASURES else NON_NEGATIVE


def _compare_predictions(results: BiasStudyResults) -> Iterator[Comparison]:
    lesions = [prior for prior in results.priors if prior.startswith("no_")]
    tables = {
        "Table 2": _TABLE_2_COLUMNS,
        "Table 13": [(lesion, "syntactic") for lesion in lesions],
        "Table 14": [(lesion, "semantic") for lesion in lesions],
    }
    for estimator, (table, columns) in product(ESTIMATORS, tables.items()):
        for priors in columns:
            groups = {
                bias: [results.compute_differences(estimator, prior, bias) for prior in priors]
                for bias in results.biases
            }
            name = " vs ".join(map(results.get_prior_label, priors))
            yield from _compare_column(
                f"{table}, by {ESTIMATOR_PHRASES[estimator]}", name, groups, PROPORTION_DIFFERENCE
            )


def _compare_play(results: BiasStudyResults) -> Iterator[Comparison]:
    """Yield the tests of play. Only the interactions are corrected as one family, as in Figure 5b."""
    frames = results.agent_measures
    models = dict.fromkeys(row["model"] for row in results.runs)
    columns = [
        (format_group_name(model, "semantic"), format_group_name(model, "syntactic")) for model in models
    ]
    columns += [
        (group, second) for group in frames if PARTICIPANTS in group for second in frames if second != group
    ]
    for first, second in (column for column in columns if set(column) <= set(frames)):
        groups = {
            str(measure_name): [frames[first][measure_name].dropna(), frames[second][measure_name].dropna()]
            for measure_name in frames[first]
        }
        name = f"{first} vs {second}"
        for measure in (measure for measure in groups if measure not in INTERACTIONS):
            yield from _compare_column("Play", name, {measure: groups[measure]}, get_measure_bounds(measure))
        yield from _compare_column(
            "Play", name, {measure: groups[measure] for measure in INTERACTIONS}, PROPORTION
        )


def _compare_column(
    table: str, column: str, samples_by_row: Mapping[str, Sequence[ArrayLike]], bounds: Bounds
) -> Iterator[Comparison]:
    """Yield a t-test for each row that has enough data, corrected for the number of rows."""
    tests = {row: run_t_test(first, second, bounds) for row, (first, second) in samples_by_row.items()}
    for row, test in tests.items():
        if not math.isnan(test.difference.value):
            yield Comparison(table, column, row, test, apply_bonferroni(test.p, len(tests)))
