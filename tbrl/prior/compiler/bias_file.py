"""Compilation of one bias file: validation, private names for its helpers, and a grounding limit."""

import itertools
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from tbrl.errors import InputError, format_suggestion
from tbrl.language import read_text
from tbrl.prior.compiler.arithmetic_checks import build_arithmetic_checks
from tbrl.prior.compiler.clause_parser import ClauseList
from tbrl.prior.compiler.clauses import AspLiteral, AspTerm, Clause, PredicateRenames, Signature
from tbrl.prior.compiler.source_validation import AspSource
from tbrl.prior.compiler.type_checker import TypeChecker, format_signature, load_signatures
from tbrl.prior.solver import BUILT_IN_DIRECTORIES, SIGNATURES, ground_program
from tbrl.prior.strong_components import find_strong_components

MAX_WEIGHT = 1000
"""The maximum absolute weight. Costs are in thousandths, and clingo's integers have 32 bits."""

_VIOLATED = ("violated", 2)
_REWEIGHT = ("reweight", 2)
_GRADED_MARKER = "per_violation"


@dataclass(frozen=True)
class BiasDeclaration:
    name: str
    weight: float
    line: int
    is_graded: bool
    """Whether each distinct violation costs `weight`, rather than only the first."""
    is_query: bool = False


class Reweight(NamedTuple):
    """A new weight for a bias that any file declares."""

    name: str
    weight: float
    line: int


@dataclass(frozen=True)
class BiasFile:
    path: Path
    text: str = field(repr=False)
    """The source that was compiled. The file may have changed since, or be on another machine."""
    biases: tuple[BiasDeclaration, ...]
    rules: str = field(repr=False)
    """The compiled rules."""
    provenance_rules: str = field(repr=False)
    """The rules that derive the input of asp/core/provenance.lp."""
    helpers: tuple[tuple[Signature, str], ...] = field(repr=False)
    """The private name of each predicate that the file defines."""
    read_predicates: frozenset[str] = field(repr=False)
    """The names of the vocabulary's predicates that its rules read."""
    reads_third_kinds: bool = field(repr=False)
    """Whether it may distinguish two rules by the kind that their effect takes as a parameter."""
    reweights: tuple[Reweight, ...] = ()


def read_bias_file(path: Path) -> BiasFile:
    """Compile the current contents of `path`. Raise InputError if they are invalid."""
    return _compile_file(path, read_text(path), SIGNATURES.stat().st_mtime_ns)


def validate_weight(name: str, weight: float | str) -> float:
    try:
        if abs(value := float(weight)) <= MAX_WEIGHT:
            return value
    except TypeError, ValueError:
        pass
    raise InputError(
        f"the weight of '{name}' must be a number between -{MAX_WEIGHT} and {MAX_WEIGHT}, not {weight}"
    )


def require_defined(clauses: ClauseList, defined: Collection[Signature], note: str = "") -> None:
    """Raise InputError, with a suggestion, for a body atom whose signature is not in `defined`."""
    argument_types = load_signatures().predicates
    for atom, _ in (body_atom for clause in clauses.all for body_atom in clause.iterate_body_atoms()):
        if atom.signature not in defined:
            if alternatives := [
                format_signature(signature, argument_types.get(signature))
                for signature in sorted(defined)
                if signature[0] == atom.name
            ]:
                suggestion = f" (did you mean {' or '.join(alternatives)}?)"
            else:
                suggestion = format_suggestion(atom.name, (name for name, _ in defined))
            raise clauses.make_error(
                f"nothing defines {format_signature(atom.signature)}{note}{suggestion}", atom
            )


@lru_cache(maxsize=256)
def _compile_file(path: Path, text: str, _vocabulary_version: int) -> BiasFile:
    clauses = ClauseList(AspSource(text, str(path)))
    signatures = load_signatures().exclude_shadowed(clauses.all)
    rules = [each for each in clauses.all if each.head.name != "bias" and each.head.signature != _REWEIGHT]
    reweights = _parse_reweights(clauses)
    biases = {} if 0 < len(reweights) == len(clauses.all) else _parse_declarations(clauses)
    for clause in rules:
        _check_head(clauses, clause.head, signatures.predicates)
    helpers = {clause.head.signature for clause in rules} - {_VIOLATED}
    require_defined(clauses, {*signatures.predicates, *helpers, _VIOLATED}, " in this file or the vocabulary")
    _check_dependencies(clauses, rules, biases)
    checker = TypeChecker(clauses, signatures)
    checker.check_clauses()

    renames = {signature: f"_{next(iter(biases))}'{signature[0]}" for signature in sorted(helpers)}
    # Grounding without a theory is cheap, and rejects a rule that exceeds the limit by itself.
    counted_rules = [clause.to_asp(renames, counted=True) for clause in rules]
    ground_program((), counted_rules)
    # Counting calls Python once per ground instance, which is too slow for the built-in biases in the agent.
    compiled_rules = (
        [clause.to_asp(renames, counted=False) for clause in rules]
        if path.parent in BUILT_IN_DIRECTORIES
        else counted_rules
    )
    read_predicates = {
        atom.name
        for clause in rules
        for atom, _ in clause.iterate_body_atoms()
        if atom.signature in signatures.predicates
    }
    return BiasFile(
        path,
        text,
        tuple(bias for _, bias in biases.values()),
        "\n".join(
            [
                *compiled_rules,
                *build_arithmetic_checks(clauses, renames),
                *(f"reads({name})." for name in sorted(read_predicates)),
                *(f"graded({name})." for name, (_, bias) in biases.items() if bias.is_graded),
            ]
        ),
        "\n".join(
            _generate_provenance_rules(
                rules, renames, {*helpers, *signatures.statement_predicates, _VIOLATED}
            )
        ),
        tuple(renames.items()),
        frozenset(read_predicates),
        checker.reads_third_kinds(rules),
        reweights=reweights,
    )


def _parse_declarations(clauses: ClauseList) -> dict[str, tuple[AspTerm, BiasDeclaration]]:
    biases: dict[str, tuple[AspTerm, BiasDeclaration]] = {}
    for clause in clauses.all:
        if clause.head.name != "bias":
            continue
        if len(clause.head.arguments) not in (2, 3) or clause.literals or clause.aggregates:
            forms = f"bias(Name, Weight) or bias(Name, Weight, {_GRADED_MARKER})"
            raise clauses.make_error(f"a bias is declared by a plain fact, {forms}", clause.head)
        name, weight, *markers = clause.head.arguments
        if markers and markers[0].to_asp() != _GRADED_MARKER:
            reason = f"the third argument of bias can only be {_GRADED_MARKER}, not {markers[0].node}"
            raise clauses.make_error(reason, markers[0])
        if not re.fullmatch(r"[a-z]\w*", name.to_asp(), re.ASCII):
            raise clauses.make_error(
                "a bias's name must be an identifier that starts in lower case, such as one_tool", name
            )
        if name.name in biases:
            raise clauses.make_error(
                f"the bias '{name.name}' is already declared on line {biases[name.name][1].line}", name
            )
        value = _parse_weight(clauses, name, weight)
        biases[name.name] = (
            name,
            BiasDeclaration(name.name, value, name.node.location.begin.line, bool(markers)),
        )
    if not biases:
        violated_heads = [clause.head for clause in clauses.all if clause.head.signature == _VIOLATED]
        if violated_heads:
            raise _make_undeclared_error(clauses, violated_heads[0].arguments[0], ())
        raise clauses.source.make_error(
            "the file declares no bias: it needs a fact such as bias(one_tool, 2).", 1
        )
    return biases


def _parse_reweights(clauses: ClauseList) -> tuple[Reweight, ...]:
    reweights: dict[str, Reweight] = {}
    for clause in (clause for clause in clauses.all if clause.head.signature == _REWEIGHT):
        if clause.literals or clause.aggregates:
            raise clauses.make_error("reweight(Name, Weight) must be a plain fact", clause.head)
        name, weight = clause.head.arguments
        if previous := reweights.get(text := name.to_asp()):
            raise clauses.make_error(f"the weight of '{text}' is already set on line {previous.line}", name)
        reweights[text] = Reweight(text, _parse_weight(clauses, name, weight), name.node.location.begin.line)
    return tuple(reweights.values())


def _parse_weight(clauses: ClauseList, name: AspTerm, weight: AspTerm) -> float:
    try:
        return validate_weight(name.name, weight.name if weight.shape == "string" else str(weight.node))
    except InputError as error:
        raise clauses.make_error(error.reason, weight) from None


def _make_undeclared_error(clauses: ClauseList, name: AspTerm, declared: Collection[str]) -> InputError:
    if name.shape == "variable":
        return clauses.make_error(
            "the first argument of violated is the name of a bias, not a variable", name
        )
    suggestion = format_suggestion(name.to_asp(), declared) or f": add bias({name.to_asp()}, Weight)."
    return clauses.make_error(f"this file declares no bias named '{name.to_asp()}'{suggestion}", name)


def _check_head(clauses: ClauseList, head: AspTerm, vocabulary: Collection[Signature]) -> None:
    if head.signature in vocabulary:
        reason = f"{format_signature(head.signature)} belongs to the vocabulary, which a bias only reads"
        raise clauses.make_error(f"{reason}: give this helper another name", head)
    if head.name == "violated" and head.signature != _VIOLATED:
        raise clauses.make_error("violated takes two arguments: the bias's name and the reason", head)


def _check_dependencies(
    clauses: ClauseList, rules: list[Clause], biases: Mapping[str, tuple[AspTerm, BiasDeclaration]]
) -> None:
    """Check that each rule affects a verdict and can apply, and that no recursion passes through negation."""

    def get_node(atom: AspTerm) -> Signature | str:
        if atom.signature != _VIOLATED:
            return atom.signature
        if (name := atom.arguments[0].to_asp()) not in biases:
            raise _make_undeclared_error(clauses, atom.arguments[0], biases)
        return name

    definitions: dict[Signature | str, list[Clause]] = defaultdict(list)
    for clause in rules:
        definitions[get_node(clause.head)].append(clause)
    heads = set(definitions)
    roots: list[Signature | str] = list(biases)
    components = list(
        find_strong_components(
            roots,
            lambda node: [
                get_node(atom) for rule in definitions[node] for atom, _ in rule.iterate_body_atoms()
            ],
        )
    )
    used = {node for component in components for node in component}
    for head in (clause.head for clause in rules if get_node(clause.head) not in used):
        read_names = {atom.name for clause in rules for atom, _ in clause.iterate_body_atoms()} | {"violated"}
        suggestion = format_suggestion(head.name, read_names - {head.name})
        reason = f"no violated rule depends on {format_signature(head.signature)}, so this rule does nothing"
        raise clauses.make_error(reason + (suggestion if "did you mean" in suggestion else ""), head)
    for name, (term, _) in biases.items():
        if name not in heads:
            raise clauses.make_error(
                f"no rule derives violated({name}, Why), so this bias could never fail", term
            )
    for component in components:
        component_rules = [clause for node in component for clause in definitions[node]]
        for atom, is_monotone in (
            body_atom for clause in component_rules for body_atom in clause.iterate_body_atoms()
        ):
            if not is_monotone and get_node(atom) in component:
                raise clauses.make_error(
                    f"{format_signature(atom.signature)} depends on itself through negation or an aggregate, "
                    "so a theory could have no verdict, or several",
                    atom,
                )
        if component_rules and all(
            any(get_node(atom) in component for atom in _iterate_positive_atoms(clause.literals))
            for clause in component_rules
        ):
            head = component_rules[0].head
            reason = f"every rule for {format_signature(head.signature)} is recursive, so it never holds"
            raise clauses.make_error(f"{reason}: add a base case", head)


def _iterate_positive_atoms(literals: Iterable[AspLiteral]) -> Iterator[AspTerm]:
    return (literal.atom for literal in literals if literal.atom and not literal.sign)


def _generate_provenance_rules(
    rules: list[Clause], renames: PredicateRenames, traced: Collection[Signature]
) -> Iterator[str]:
    """Yield a rule that derives `body_atom(Head, Atom)` for each positive body atom that is in `traced`."""
    fresh_names = (f"_Any{number}" for number in itertools.count())

    def name_wildcards(term: AspTerm) -> AspTerm:
        if term.shape == "variable" and term.name == "_":
            return replace(term, name=next(fresh_names))
        return replace(term, arguments=tuple(map(name_wildcards, term.arguments)))

    for clause in rules:
        rename_locals = partial(
            AspTerm.rename_local_variables, global_variables=clause.get_global_variables()
        )
        for scope in clause.iterate_scopes():
            element = [literal.replace_terms(rename_locals) for literal in scope[len(clause.literals) :]]
            for atom in (
                name_wildcards(atom)
                for atom in _iterate_positive_atoms(element or scope)
                if atom.signature in traced
            ):
                text = f"body_atom({clause.head.to_asp(renames)},{atom.to_asp(renames)})"
                head = replace(clause.head, shape="function", name=text, arguments=())
                literals = (*clause.literals, *element, AspLiteral("", atom, atom.arguments))
                yield replace(clause, head=head, literals=literals).to_asp(renames, counted=True)
