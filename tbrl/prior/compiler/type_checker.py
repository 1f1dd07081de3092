"""Type checking of a bias file against asp/core/signatures.lp, to find rules that could never apply."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from tbrl.errors import format_suggestion
from tbrl.language import DIALECTS, get_vocabulary, read_text
from tbrl.prior.compiler.clause_parser import ClauseList
from tbrl.prior.compiler.clauses import AspLiteral, AspTerm, Clause, Signature
from tbrl.prior.solver import SIGNATURES, derive_atoms

type ArgumentTypes = Mapping[Signature, tuple[str, ...]]
"""The argument types of some predicates or functions."""
type ArgumentPosition = tuple[Signature, int]

_UNCONSTRAINED_TYPES = ("any", "value")
_THIRD_KIND_SYMBOLS = frozenset({"makes", "gives", "needs", "setting", "names"})
_LITERAL_VALUE_PATTERN = re.compile(r"[-+.e\d]+|UP|DOWN|LEFT|RIGHT")
_SPRITE_NAME_MESSAGE = (
    "a bias cannot name the sprite '{}', because the agent knows no names: "
    "use a variable, with avatar(K), class(K, C), colour(K, C) or the rules that K is in"
)


@dataclass(frozen=True)
class Signatures:
    predicates: ArgumentTypes
    statement_predicates: frozenset[Signature]
    """The predicates that hold for the statements of a theory."""
    tables: frozenset[Signature]
    terms: Mapping[str, ArgumentTypes]

    def exclude_shadowed(self, clauses: Iterable[Clause]) -> Signatures:
        """Return the signatures that a file sees, given that one of its `clauses` may shadow cue/2."""
        shadowed = {clause.head.signature for clause in clauses} & {("cue", 2)}
        return replace(
            self, predicates={key: types for key, types in self.predicates.items() if key not in shadowed}
        )


def load_signatures() -> Signatures:
    return _parse_signatures(read_text(SIGNATURES))


@lru_cache(maxsize=1)
def _parse_signatures(_text: str) -> Signatures:
    """`_text` is only a cache key."""
    groups: dict[str, dict[Signature, tuple[str, ...]]] = defaultdict(dict)
    for group, *type_name, (name, *arguments) in derive_atoms([SIGNATURES], ()):
        groups[type_name[0][0] if type_name else group][name, len(arguments)] = tuple(
            type_name for (type_name,) in arguments
        )
    statement_predicates, tables = groups.pop("states"), groups.pop("table")
    return Signatures(
        groups.pop("offers") | statement_predicates | tables,
        frozenset(statement_predicates),
        frozenset(tables),
        dict(groups),
    )


@cache
def _get_vgdl_constructors() -> Mapping[str, ArgumentTypes]:
    effects = [entry for dialect in DIALECTS for entry in get_vocabulary(dialect).effects.values()]
    arities = [
        (entry.name, sum(parameter.type == "kind" for parameter in entry.parameters.values()))
        for entry in effects
    ]
    return {
        "effect": {(name, arity): ("kind",) * arity for name, arity in arities},
        "name": {(entry.name, 0): () for entry in effects},
        "family": {(entry.family, 0): () for entry in effects if entry.family},
        "class": {(name, 0): () for dialect in DIALECTS for name in get_vocabulary(dialect).classes},
    }


def format_signature(signature: Signature, type_names: Iterable[str] | None = None) -> str:
    """Return text such as `goal(Kind, Number, Outcome)`, or `goal/3` without `type_names`."""
    name, arity = signature
    if type_names is None:
        return f"{name}/{arity}"
    return f"{name}({', '.join(type_name.title() for type_name in type_names)})" if arity else name


class TypeChecker:
    """Infers the type of each variable and helper argument, and checks terms against those types."""

    def __init__(self, clauses: ClauseList, signatures: Signatures, allows_kind_names: bool = False) -> None:
        self._clauses, self._signatures, self._allows_kind_names = clauses, signatures, allows_kind_names
        self.kind_terms: list[AspTerm] = []
        """With `allows_kind_names`, the strings that `check_clauses` has found to name a kind."""
        self._head_arguments: dict[ArgumentPosition, list[tuple[AspTerm, Clause]]] = defaultdict(list)
        for clause in clauses.all:
            for index, argument in enumerate(clause.head.arguments):
                self._head_arguments[clause.head.signature, index].append((argument, clause))
        self._helper_types: dict[ArgumentPosition, str] = {}
        while inferred := dict(self._infer_helper_types()):
            self._helper_types |= inferred

    def check_clauses(self) -> None:
        for clause in self._clauses.all:
            for scope in clause.iterate_scopes():
                self._check_scope(scope)
                self._check_joins(scope)
            self._check_term(clause.head, "any", self._infer_variable_types(clause.literals))
            for aggregate in clause.aggregates:
                for element in aggregate.elements:
                    if "#sum" in aggregate.opening and element.terms:
                        variable_types = self._infer_variable_types(clause.literals + element.literals)
                        self._check_term(element.terms[0], "number", variable_types)

    def reads_third_kinds(self, clauses: Iterable[Clause]) -> bool:
        """Return whether one of `clauses` reads a kind that an effect takes as a parameter."""
        effects = self._get_constructors("effect")
        terms = (
            subterm
            for clause in clauses
            for scope in clause.iterate_scopes()
            for literal in scope
            for term in ([literal.atom] if literal.atom else literal.terms)
            for subterm in term.iterate_subterms()
        )
        return any(
            term.shape == "function"
            and (term.name in _THIRD_KIND_SYMBOLS or term.signature in effects)
            and any(argument.name != "_" for argument in term.arguments)
            for term in terms
        )

    def _infer_helper_types(self) -> Iterator[tuple[ArgumentPosition, str]]:
        """Yield each untyped helper argument where every rule has a variable of the same type."""
        for position, arguments in self._head_arguments.items():
            if position not in self._helper_types:
                type_names = {
                    self._infer_variable_types(clause.literals).get(term.name)
                    if term.shape == "variable"
                    else None
                    for term, clause in arguments
                    if not self._is_passed_through(term, clause, position)
                }
                if len(type_names) == 1 and (type_name := type_names.pop()):
                    yield position, type_name

    def _is_passed_through(self, term: AspTerm, clause: Clause, position: ArgumentPosition) -> bool:
        """Return whether a recursive `clause` only copies the argument from its body to its head."""
        signature, index = position
        atoms = (literal.atom for literal in clause.literals if literal.atom and not literal.sign)
        return any(atom.signature == signature and atom.arguments[index] == term for atom in atoms)

    def _iterate_typed_arguments(self, atom: AspTerm) -> Iterator[tuple[AspTerm, str]]:
        type_names = self._signatures.predicates.get(atom.signature)
        for index, argument in enumerate(atom.arguments):
            yield (
                argument,
                type_names[index] if type_names else self._helper_types.get((atom.signature, index), "any"),
            )

    def _infer_variable_types(self, scope: Iterable[AspLiteral]) -> dict[str, str]:
        variable_types: dict[str, str] = {}
        pending = [
            pair
            for literal in scope
            if literal.atom and not literal.sign
            for pair in self._iterate_typed_arguments(literal.atom)
        ]
        for term, type_name in pending:
            if term.shape == "variable" and term.name != "_" and type_name not in _UNCONSTRAINED_TYPES:
                variable_types.setdefault(term.name, type_name)
            elif term.shape == "function" and term.arguments:
                pending.extend(
                    zip(
                        term.arguments,
                        self._get_constructors(type_name).get(term.signature, ()),
                        strict=False,
                    )
                )
        return variable_types

    def _get_constructors(self, type_name: str) -> ArgumentTypes:
        return self._signatures.terms.get(type_name) or _get_vgdl_constructors().get(type_name, {})

    def _check_scope(self, scope: tuple[AspLiteral, ...]) -> None:
        variable_types = self._infer_variable_types(scope)
        for literal in scope:
            if literal.atom is None:
                type_names = (
                    variable_types.get(term.name) for term in literal.terms if term.shape == "variable"
                )
                type_name = next(filter(None, type_names), "any")
                for term in literal.terms:
                    self._check_term(term, type_name, variable_types)
                continue
            for index, (term, type_name) in enumerate(self._iterate_typed_arguments(literal.atom)):
                self._check_term(term, type_name, variable_types)
                head_terms = [
                    head_term
                    for head_term, _ in self._head_arguments.get((literal.atom.signature, index), ())
                ]
                if term.shape == "variable" and not any(
                    True for head_term in head_terms for _ in head_term.iterate_variables()
                ):
                    for head_term in head_terms:
                        self._check_term(head_term, variable_types.get(term.name, "any"), {})

    def _check_term(self, term: AspTerm, type_name: str, variable_types: Mapping[str, str]) -> None:
        if reason := self._find_type_error(term, type_name, variable_types):
            raise self._clauses.make_error(reason, term)
        argument_types = (
            self._get_constructors(type_name).get(term.signature)
            if term.shape == "function" and term.arguments
            else None
        )
        for index, argument in enumerate(term.arguments):
            default_type = "number" if term.shape == "operation" else "any"
            self._check_term(
                argument, argument_types[index] if argument_types else default_type, variable_types
            )

    def _find_type_error(
        self, term: AspTerm, type_name: str, variable_types: Mapping[str, str]
    ) -> str | None:
        if term.shape == "variable":
            variable_type = variable_types.get(term.name, type_name)
            if type_name in (variable_type, *_UNCONSTRAINED_TYPES):
                return None
            actual, expected = _describe_type(variable_type), _describe_type(type_name)
            return f"'{term.name}' stands for {actual}, but {expected} belongs here"
        is_name = term.shape == "string" or (term.shape == "function" and not term.arguments)
        if (
            term.shape == "function"
            and term.signature in self._get_constructors(type_name)
            and type_name != "class"
        ):
            return None
        if (type_name == "kind" and is_name) or (type_name == "value" and term.shape == "string"):
            if not self._allows_kind_names:
                return _SPRITE_NAME_MESSAGE.format(term.name)
            if term.shape != "string":
                return f'a kind is a string: write "{term.name}"'
            if type_name == "kind" or not _LITERAL_VALUE_PATTERN.fullmatch(term.name):
                self.kind_terms.append(term)
            return None
        if type_name in _UNCONSTRAINED_TYPES or (
            type_name in ("number", "form") and term.shape in ("number", "operation")
        ):
            return None
        if type_name == "colour" and is_name:
            is_valid = term.shape == "string" and term.name == term.name.lower()
            return None if is_valid else f'a colour is a string in lower case: write "{term.name.lower()}"'
        if type_name == "class":
            classes = [f'"{name}"' for name, _ in self._get_constructors(type_name)]
            return (
                None
                if term.to_asp() in classes
                else f"unknown class {term.to_asp()}{format_suggestion(term.to_asp(), classes)}"
            )
        constructors = self._get_constructors(type_name) if is_name or term.shape == "function" else {}
        for signature, type_names in constructors.items():
            if signature[0] == term.name:
                return f"this {type_name} is written {format_signature(signature, type_names)}"
        if constructors:
            suggestion = format_suggestion(term.name, (name for name, _ in constructors))
            return f"unknown {type_name} '{term.name}'{suggestion}"
        return f"{_describe_type(type_name)} belongs here"

    def _check_joins(self, scope: tuple[AspLiteral, ...]) -> None:
        """Reject a table atom whose key is not bound by the theory: it would match every candidate."""
        atoms = [(literal.atom, not literal.sign) for literal in scope if literal.atom]
        tables = [
            (atom, is_positive) for atom, is_positive in atoms if atom.signature in self._signatures.tables
        ]
        bound_variables = {
            name for pair in atoms if pair[1] and pair not in tables for name in pair[0].iterate_variables()
        } - {"_"}
        while bound_tables := [
            pair for pair in tables if bound_variables.issuperset(pair[0].arguments[0].iterate_variables())
        ]:
            tables = [pair for pair in tables if pair not in bound_tables]
            bound_variables |= {
                name for atom, is_positive in bound_tables if is_positive for name in atom.iterate_variables()
            } - {"_"}
        for atom, _ in tables:
            is_form = self._signatures.predicates[atom.signature][0] == "form"
            binder = "line(P, A, F)" if is_form else "stated(Item)"
            raise self._clauses.make_error(
                f"{format_signature(atom.signature)} covers every candidate statement, so bind its first "
                f"argument to a statement of the theory, with {binder}",
                atom,
            )


def _describe_type(type_name: str) -> str:
    description = {"name": "effect's name", "item": "statement or step"}.get(type_name, type_name)
    return f"{'an' if description[0] in 'aeiou' else 'a'} {description}"
