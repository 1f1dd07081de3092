"""The ground program that evaluates every subset of a list of statements."""

from collections.abc import Sequence
from dataclasses import dataclass

import clingo

from tbrl.errors import InputError
from tbrl.language import Kind, Theory
from tbrl.prior.bias_inputs import CHAIN_PREDICATES, reads_any
from tbrl.prior.biases import Prior
from tbrl.prior.encoder import TheoryEncoder, get_used_kinds, replace_statements
from tbrl.prior.evidence_summary import Statement
from tbrl.prior.solver import (
    FORWARD,
    GOAL_RELEVANCE,
    OPTIONS,
    REVERSE,
    SCORE,
    VOCABULARY,
    find_arithmetic_errors,
    ground_rules,
)


@dataclass(frozen=True)
class GroundProgram:
    """A ground program with its input and output atoms. Atoms are integers, and 0 is always false."""

    rules: list[str]
    """In aspif, clingo's intermediate format."""
    statements: list[int]
    """For each statement, the input atom that is true if the theory has it."""
    classes: list[int]
    """The same for each candidate class."""
    obstacles: dict[str, int]
    """For each kind, the input atom that is true if it has been observed to block."""
    broken: list[int]
    """For each bias, the atom that is true if it is violated."""
    penalties: dict[str, list[int]]
    """For each graded bias, an atom for each of its possible violations."""
    goal_relevance: dict[tuple[str, str, int], int]
    """The atoms of asp/core/goal_relevance.lp, by patient, agent and relevance level."""
    arithmetic_errors: list[tuple[int, InputError]]
    """Each atom that holds where a bias's arithmetic is undefined or overflows, with its error."""


def build_ground_program(
    theory: Theory,
    statements: Sequence[Statement],
    prior: Prior,
    with_goal_relevance: bool = False,
    classes: Sequence[Kind] = (),
) -> GroundProgram:
    """Ground `prior` for all subsets of `statements`, over the kinds of `theory`.

    With `with_goal_relevance`, the program includes asp/core/goal_relevance.lp. `classes` replace the classes
    of their kinds in `theory`, and are inputs.
    """
    has_chains = with_goal_relevance or reads_any(prior, CHAIN_PREDICATES)
    vocabulary = [path for path in VOCABULARY if has_chains or path not in (FORWARD, REVERSE)]
    control, rules = ground_rules(
        (*vocabulary, OPTIONS, SCORE, *([GOAL_RELEVANCE] if with_goal_relevance else [])),
        [*encode_candidates(theory, statements, classes), *prior.get_asp_rules()],
    )
    atoms = control.symbolic_atoms

    def get_literal(name: str, argument: clingo.Symbol) -> int:
        atom = atoms[clingo.Function(name, [argument])]
        return atom.literal if atom else 0

    penalties: dict[str, list[int]] = {name: [] for name in prior.graded}
    for penalty in atoms.by_signature("penalty", 2):
        penalties[penalty.symbol.arguments[0].name].append(penalty.literal)
    return GroundProgram(
        rules,
        [get_literal("chosen", clingo.Number(index)) for index in range(len(statements))],
        [get_literal("chosen", clingo.Number(len(statements) + index)) for index in range(len(classes))],
        {atom.symbol.arguments[0].string: atom.literal for atom in atoms.by_signature("obstacle", 1)},
        [get_literal("broken", clingo.Function(name)) for name in prior.weights],
        penalties,
        {
            (patient.string, agent.string, relevance.number): atom.literal
            for atom in atoms.by_signature("goal_relevance", 3)
            for patient, agent, relevance in [atom.symbol.arguments]
        },
        find_arithmetic_errors(control),
    )


def encode_candidates(
    theory: Theory, statements: Sequence[Statement], classes: Sequence[Kind] = ()
) -> list[str]:
    """Return the input facts of asp/core/options.lp."""
    encoder, facts = TheoryEncoder(theory), []
    for index, statement in enumerate(statements):
        atoms = encoder.encode_statement(statement)
        facts += [f"option({index},{atom})." for atom in atoms]
        facts += [f"multi_atom({index})."] * (len(atoms) > 1)
    for index, kind in enumerate(classes, len(statements)):
        facts += [f"option({index},{atom})." for atom in encoder.encode_class(kind)]
    leaves = get_used_kinds(replace_statements(theory, statements))
    return [*facts, *encoder.encode_kinds(leaves, {kind.name for kind in classes})]
