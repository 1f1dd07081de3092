"""Static analysis of bias files: what their verdicts depend on, whatever the candidate statements are."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tbrl.prior.biases import Prior
from tbrl.prior.compiler.bias_file import BiasFile
from tbrl.prior.compiler.clause_parser import ClauseList
from tbrl.prior.compiler.clauses import AspTerm, Clause, Signature
from tbrl.prior.compiler.source_validation import AspSource
from tbrl.prior.compiler.type_checker import load_signatures
from tbrl.prior.solver import BUILT_IN_DIRECTORIES

_NUMERIC_TYPES = frozenset({"number", "value", "form", "item"})
_INCREASING_TABLES = frozenset({"would", "accepts"})
"""One rule term can stand for several forms, so a further statement can add rows to these tables."""
_BOTH_DIRECTIONS = frozenset({1, -1})


@dataclass(frozen=True)
class BiasAnalysis:
    """The monotonicity and the constants of one bias."""

    can_be_broken: bool
    """False if adding statements to a theory that satisfies the bias never violates it."""
    can_be_repaired: bool
    """False if adding statements to a theory that violates the bias never satisfies it."""
    distinguishes_numbers: bool
    """Whether the verdict may depend on more than the signs of a statement's numbers."""
    numbers: frozenset[int]
    """The non-zero integers in its rules."""
    symbols: frozenset[str]
    """The names of the predicates, functions and constants in its rules."""


def analyze_biases(prior: Prior) -> dict[str, BiasAnalysis]:
    """Return the analysis of each bias whose weight is not 0."""
    analyses: dict[str, BiasAnalysis] = {}
    for file in prior.files:
        if names := [bias.name for bias in file.biases if prior.weights[bias.name]]:
            clauses = ClauseList(AspSource(file.text, str(file.path))).all
            analyses |= {name: _analyze_bias(name, clauses, file) for name in names}
    return analyses


def _analyze_bias(name: str, clauses: Sequence[Clause], file: BiasFile) -> BiasAnalysis:
    """Follow the dependencies of `name`, with polarity 1 where an atom favours a violation, and else -1."""
    predicates = load_signatures().exclude_shadowed(clauses).predicates
    pending: list[tuple[Signature | str, int]] = [(name, 1)]
    visited = set(pending)
    directions: set[int] = set()
    atoms: list[AspTerm] = []
    terms: list[AspTerm] = []
    while pending:
        node, polarity = pending.pop()
        for clause in (clause for clause in clauses if _get_node(clause.head) == node):
            terms += (subterm for term in _iterate_arguments(clause) for subterm in term.iterate_subterms())
            for atom, signs in _iterate_signed_atoms(clause):
                if atom.signature in predicates:
                    atoms.append(atom)
                    directions.update(
                        polarity * sign * direction
                        for sign in signs
                        for direction in _get_directions(atom, clause)
                    )
                else:
                    successors = {(_get_node(atom), polarity * sign) for sign in signs} - visited
                    visited |= successors
                    pending += successors
    numbers = {int(term.name) for term in terms if term.shape == "number"} - {0}
    symbols = {term.name for term in (*terms, *atoms) if term.shape == "function"}
    # The built-in biases compare numbers only with 0, unless they have been edited.
    compares_with_zero = file.path.parent in BUILT_IN_DIRECTORIES and not numbers
    distinguishes_numbers = not compares_with_zero and any(map(_reads_number, atoms))
    return BiasAnalysis(
        1 in directions, -1 in directions, distinguishes_numbers, frozenset(numbers), frozenset(symbols)
    )


def _get_node(atom: AspTerm) -> Signature | str:
    """Return the dependency graph node of `atom`: a helper's signature, or the bias name in `violated`."""
    return atom.arguments[0].to_asp() if atom.signature == ("violated", 2) else atom.signature


def _iterate_signed_atoms(clause: Clause) -> Iterator[tuple[AspTerm, Iterable[int]]]:
    """Yield each body atom, with 1 if its truth can make the body true and -1 if it can make it false."""
    negated = [literal.atom for literal in clause.literals if literal.sign.split() == ["not"]]
    for atom, is_monotone in clause.iterate_body_atoms():
        is_negated = any(atom is negated_atom for negated_atom in negated)
        yield atom, (1,) if is_monotone else (-1,) if is_negated else _BOTH_DIRECTIONS


def _get_directions(atom: AspTerm, clause: Clause) -> Iterable[int]:
    """Return 1 if a further statement can make the vocabulary atom true, and -1 if it can make it false."""
    signatures = load_signatures()
    if atom.signature in signatures.statement_predicates or atom.name in _INCREASING_TABLES:
        return (1,)
    if atom.name == "idle":
        return () if _requires_statement(clause, atom.arguments[0]) else (1,)
    is_chain = atom.signature not in signatures.tables and "item" in signatures.predicates[atom.signature]
    return _BOTH_DIRECTIONS if is_chain else ()


def _requires_statement(clause: Clause, item: AspTerm) -> bool:
    """Return whether the body of `clause` holds only in theories that have the statement `item`."""
    body = [literal.atom for literal in clause.literals if literal.atom and not literal.sign]
    if item.signature != ("rule", 3):
        return any(atom.name == "stated" and atom.arguments == (item,) for atom in body)
    patient, agent, effect = item.arguments
    forms = {atom.arguments[0] for atom in body if atom.name == "form" and atom.arguments[1:2] == (effect,)}
    line_arguments = {atom.arguments for atom in body if atom.name == "line"}
    return item in body or any((patient, agent, form) in line_arguments for form in forms)


def _reads_number(atom: AspTerm) -> bool:
    argument_types = load_signatures().predicates[atom.signature]
    return any(
        type_name in _NUMERIC_TYPES and argument.to_asp() not in ("0", "_")
        for type_name, argument in zip(argument_types, atom.arguments, strict=True)
    )


def _iterate_arguments(clause: Clause) -> Iterator[AspTerm]:
    yield from clause.head.arguments
    yield from (term for scope in clause.iterate_scopes() for literal in scope for term in literal.terms)
    yield from (term for aggregate in clause.aggregates for term in aggregate.guards)
