"""What adding, removing or swapping one statement of a game does to the biases and the grammar's literals.

This is all that the pseudo-likelihood needs of a game, so each game is grounded once.
"""

import base64
import io
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbrl.inference.sampling.arrays import Floats
from tbrl.language import Rule, Theory, get_hierarchy
from tbrl.prior import Prior, Statement
from tbrl.prior.base_measure import BaseMeasure, build_base_measure
from tbrl.prior.probe import AtomProbe
from tbrl.studies.prior_learning.grammar import (
    HELPER_RULES,
    KIND_VARIABLE,
    ClauseLiteral,
    Condition,
    Scope,
)
from tbrl.studies.prior_learning.projection import project_theory
from tbrl.workbench.evidence_parser import build_evidence_summary

SAMPLED_RULES_PER_KIND = 60
"""Scales the sample of a game's absent rules. Their number is cubic in the kinds."""
FULL_WEIGHT_KINDS = 4
"""In a game with more kinds, the rules that name no avatar have proportionally less weight."""

type GameFlips = Mapping[str, NDArray[Any]]
"""Arrays by name. A flip adds, removes or swaps one statement. These have a row per flip:

- `is_present`, `log_odds`: whether the game has the statement, and its base log odds, which in a swap
  are those against the rival;
- `multiplicity`: the number of statements that it represents in the sample, or 0 in a swap;
- `weights`: its weight in the pseudo-likelihood;
- `violation_changes`: the change in the number of violations of each of the prior's biases.

`violation_counts` has those numbers for the game itself. For each scope S, and each of its contexts:

- `S_static`: a row per instance and a column per static literal;
- `S_active`: a row per context and a column per instance, True if the game has the instance in that context;
- `S_changes`: the rows context, instance and flip, with a column for each flip that negates `S_active`.

Context 0 is the scope alone, and context N is the scope with relational literal N - 1.
"""
type _AtomRows = Mapping[str, Mapping[tuple[str, ...], int]]


def build_game_measure(theory: Theory) -> BaseMeasure:
    """Return the base measure that `ask` samples for `theory` with no evidence."""
    return build_base_measure(build_evidence_summary(theory).seen)


def compute_flips(
    theory: Theory, measure: BaseMeasure, prior: Prior, grammar: Sequence[Scope], seed: str
) -> GameFlips:
    """Return the flips of the statements that `theory` has, and of an importance sample of the others."""
    projection = project_theory(theory, measure)
    is_present = np.isin(np.arange(len(measure.statements)), list(projection.indices))
    indices, multiplicity = _sample_statements(
        measure, is_present, np.random.default_rng(Random(seed).getrandbits(64))
    )
    statements: list[Statement] = [*(measure.statements[index] for index in indices), *projection.context]
    is_present = is_present[indices]
    log_odds = np.log(measure.probabilities[indices]) - np.log1p(-measure.probabilities[indices])
    swapped, rivals, shares = _list_swaps(
        statements[: len(indices)], is_present, np.exp(log_odds), multiplicity
    )
    flipped = np.append(np.arange(len(indices)), swapped)
    # The game itself, each of its flips, and the theory that has every statement.
    theories = np.tile(
        np.pad(is_present, (0, len(projection.context)), constant_values=True), (len(flipped) + 2, 1)
    )
    theories[1 + np.arange(len(flipped)), flipped] ^= True
    theories[1 + len(indices) + np.arange(len(rivals)), rivals] = True
    theories[-1] = True
    labels = _assign_labels(grammar)
    probe = AtomProbe(measure.theory, statements, prior, _generate_probe_rules(grammar, labels))
    values = np.vstack([probe.evaluate_atoms(theories), np.zeros(len(theories), bool)])
    rows: dict[str, dict[tuple[str, ...], int]] = defaultdict(dict)
    for row, (label, terms) in enumerate(probe.atoms):
        rows[label][terms] = row
    counts = np.array([values[list(rows[f"bias({name})"].values())].sum(axis=0) for name in prior.weights])
    counts = counts.reshape(len(prior.weights), len(theories))
    weights = multiplicity * _compute_importances(measure, indices)
    flips = {
        "is_present": is_present[flipped],
        "log_odds": np.append(log_odds, log_odds[swapped] - log_odds[rivals]),
        "multiplicity": np.pad(multiplicity, (0, len(rivals))),
        "weights": np.append(weights, weights[rivals] * shares),
        "statement_count": np.array(len(projection.indices)),
        "violation_counts": counts[:, 0],
        "violation_changes": (counts[:, 1:-1] - counts[:, :1]).T,
        "context_count": np.array(len(projection.context)),
    }
    for scope in grammar:
        flips |= _tabulate_scope(scope, values, rows, labels)
    return flips


def encode_flips(flips: GameFlips) -> str:
    """Return `flips` as text, because a job's result is JSON."""
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **flips)
    return base64.b64encode(buffer.getvalue()).decode()


def decode_flips(text: str) -> GameFlips:
    return dict(np.load(io.BytesIO(base64.b64decode(text))))


def _sample_statements(
    measure: BaseMeasure, is_present: NDArray[np.bool_], rng: np.random.Generator
) -> tuple[NDArray[np.intp], NDArray[np.float64]]:
    """Return a systematic sample of statements, and the inverse of each one's inclusion probability.

    It has the present statements and the terminations. Others are drawn in proportion to their base rates.
    """
    is_certain, rates = is_present | measure.is_termination, measure.probabilities
    size = SAMPLED_RULES_PER_KIND * len(measure.kinds)
    inclusion = np.ones(len(rates))
    while np.count_nonzero(~is_certain) > size > 0:
        inclusion = np.where(is_certain, 1, rates * size / rates[~is_certain].sum())
        if not (is_capped := inclusion > 1).any():
            break
        is_certain, size, inclusion = (
            is_certain | is_capped,
            size - int(is_capped.sum()),
            inclusion.clip(0, 1),
        )
    order = rng.permutation(np.flatnonzero(~is_certain))
    is_drawn = np.diff(np.floor(np.append(0, np.cumsum(inclusion[order])) + rng.random())) > 0
    indices = np.sort(np.append(np.flatnonzero(is_certain), order[is_drawn]))
    return indices, 1 / inclusion[indices]


def _list_swaps(
    statements: Sequence[Statement], is_present: NDArray[np.bool_], odds: Floats, multiplicity: Floats
) -> tuple[NDArray[np.intp], NDArray[np.intp], Floats]:
    """Return the indices of each present statement and of each absent rival, and the weight of their swap.

    Rivals are rules on one pair of kinds, or terminations that differ only in the kind. Games mostly have one
    of them, so single additions and removals would say little about which. A swap's weight is the two
    statements' share of the rivals' base `odds`, so that the swaps together count as one multinomial choice.
    """
    groups = defaultdict(list)
    for index, statement in enumerate(statements):
        if isinstance(statement, Rule):
            groups[frozenset[object]((statement.patient, statement.agent))].append(index)
        elif "stype" in statement.params:
            groups[frozenset((statement.params | {"stype": ""}).items())].append(index)
    totals, swaps = np.ones(len(statements)), []
    for group in groups.values():
        totals[group] = odds[group] @ multiplicity[group]
        swaps += [
            (index, rival) for index in group if is_present[index] for rival in group if not is_present[rival]
        ]
    swapped, rivals = np.array(swaps, np.intp).reshape(-1, 2).T
    return swapped, rivals, (odds[swapped] + odds[rivals]) / totals[swapped]


def _compute_importances(measure: BaseMeasure, indices: NDArray[np.intp]) -> NDArray[np.float64]:
    """Return a weight for each statement that does not depend on the game's rules, and so adds no bias.

    The avatar's kinds mostly repeat one rule, so they share the weight of one kind.
    """
    avatars = set(get_hierarchy(measure.theory).avatars)

    def compute_importance(statement: Statement) -> float:
        if not isinstance(statement, Rule):
            return 1
        if avatars.isdisjoint((statement.patient, statement.agent)):
            return min(1, FULL_WEIGHT_KINDS / len(measure.kinds))
        return 1 / len(avatars)

    return np.array([compute_importance(measure.statements[index]) for index in indices], float)


def _assign_labels(grammar: Sequence[Scope]) -> dict[tuple[Scope | None, Condition], int]:
    keys = (
        _get_label_key(scope, literal)
        for scope in grammar
        for literal in (*scope.static_literals, *scope.relational_literals)
    )
    return {key: label for label, key in enumerate(dict.fromkeys(keys))}


def _get_label_key(scope: Scope, literal: ClauseLiteral) -> tuple[Scope | None, Condition]:
    """A condition on a kind is probed once for all scopes."""
    return None if literal.variable else scope, literal.condition


def _generate_probe_rules(
    grammar: Sequence[Scope], labels: Mapping[tuple[Scope | None, Condition], int]
) -> Iterator[str]:
    yield "probe(bias(Name), (Why,)) :- violated(Name, Why)."
    yield "participant(K) :- kind(K). participant(eos; time)."
    for scope in grammar:
        yield f"probe({scope.name}, ({','.join(scope.variables)},)) :- {scope.body}."
    for (owner, condition), label in labels.items():
        variables = owner.variables if owner else (KIND_VARIABLE,)
        body = owner.body if owner else f"participant({KIND_VARIABLE})"
        yield f"probe({label}, ({','.join(variables)},)) :- {body}, {condition.atom}."
    yield from dict.fromkeys(HELPER_RULES[condition.helper] for _, condition in labels if condition.helper)


def _tabulate_scope(
    scope: Scope,
    values: NDArray[np.bool_],
    rows: _AtomRows,
    labels: Mapping[tuple[Scope | None, Condition], int],
) -> dict[str, NDArray[Any]]:
    """The last row of `values` is that of an atom that no theory derives."""
    instances = sorted(rows[scope.name])
    subjects = {"": instances} | {
        variable: [(instance[position],) for instance in instances]
        for position, variable in enumerate(scope.variables)
    }

    def find_rows(literal: ClauseLiteral) -> list[int]:
        rows_by_subject = rows[str(labels[_get_label_key(scope, literal)])]
        return [rows_by_subject.get(subject, -1) for subject in subjects[literal.variable]]

    static = [values[find_rows(literal), -1] ^ literal.is_negated for literal in scope.static_literals]
    in_scope = values[[rows[scope.name][instance] for instance in instances], :-1]
    # Few pairs of an instance and a theory are in scope, so the literals are read only at those.
    is_listed = in_scope | in_scope[:, :1]
    instance_indices, theory_indices = np.nonzero(is_listed)
    is_in_scope = in_scope[is_listed]
    active, changes = [], []
    for context, literal in enumerate((None, *scope.relational_literals)):
        holds = is_in_scope
        if literal:
            literal_rows = np.array(find_rows(literal), np.intp)[instance_indices]
            holds = holds & (values[literal_rows, theory_indices] ^ literal.is_negated)
        is_active = np.zeros(len(instances), bool)
        is_active[instance_indices[holds & (theory_indices == 0)]] = True
        changed = np.flatnonzero(holds != is_active[instance_indices])
        active.append(is_active)
        changes.append(
            [np.full(len(changed), context), instance_indices[changed], theory_indices[changed] - 1]
        )
    return {
        f"{scope.name}_static": np.array(static, bool).reshape(len(static), len(instances)).T,
        f"{scope.name}_active": np.array(active),
        f"{scope.name}_changes": np.hstack(changes, dtype=np.int32),
    }
