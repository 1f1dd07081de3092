"""The base measure, conditioned on the evidence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tbrl.errors import InputError
from tbrl.inference.sampling.arrays import Floats, Indices
from tbrl.inference.sampling.questions import get_statement_index
from tbrl.language import Termination, format_statement
from tbrl.language.settings import normalize_statement
from tbrl.prior import EvidenceSummary, Statement
from tbrl.prior.base_measure import BaseMeasure


class ConditionedMeasure(NamedTuple):
    probabilities: Floats
    """For each statement of the measure: 1 if it is known, 0 if it is refuted, else its base probability."""
    disjunctions: list[Indices]
    """Every theory has at least one statement of each of these arrays of indices."""
    obstacles: frozenset[str]
    class_choices: Sequence[tuple[Indices, Floats]] = ()
    """For each kind whose class is open, the scorer's indices of its candidates, with their probabilities."""


def condition_measure(
    measure: BaseMeasure,
    evidence_summary: EvidenceSummary,
    given: Sequence[Statement],
    asked: Sequence[Statement],
    explanations: Sequence[Sequence[Statement]],
) -> ConditionedMeasure:
    """Condition `measure` on the evidence and on the `given` statements.

    `explanations` is the result of `evidence_summary.list_explanations`. asp/core/evidence.lp excludes every
    rule on a pair that has collided, even one that another rule would pre-empt, and splits a termination into
    one for each leaf kind. That suffices for guesses, but a `given` or `asked` statement has probability 0
    only if `evidence_summary.refutes` it as a whole.
    """
    is_excluded, is_implied = measure.find_refuted(evidence_summary), measure.find_implied(evidence_summary)
    probabilities = np.where(is_implied, 1, np.where(is_excluded, 0, measure.probabilities))
    dialect = evidence_summary.seen.dialect
    seen_indices = {measure.find_index(statement) for statement in evidence_summary.seen.statements}
    seen = {normalize_statement(statement, dialect) for statement in evidence_summary.seen.statements}
    for statement in (*given, *asked):
        index = get_statement_index(statement, measure)
        if index in seen_indices or normalize_statement(statement, dialect) in seen:
            probabilities[index] = 1
        elif isinstance(statement, Termination) or probabilities[index] == 0:
            probabilities[index] = 0 if evidence_summary.refutes(statement) else measure.probabilities[index]
    for statement in given:
        if not probabilities[index := get_statement_index(statement, measure)]:
            raise InputError(
                f"`{format_statement(statement, dialect)}` is given, but the evidence refutes it"
            )
        probabilities[index] = 1
    disjunctions = []
    for statements in explanations:
        indices = np.unique([get_statement_index(statement, measure) for statement in statements]).astype(
            np.int32
        )
        is_known = probabilities[indices] == 1
        if len(indices) == 1:
            probabilities[indices] = 1
        elif not is_known.any():
            probabilities[indices] = measure.probabilities[indices]
            disjunctions.append(indices)
    return ConditionedMeasure(probabilities, disjunctions, frozenset(evidence_summary.obstacles))
