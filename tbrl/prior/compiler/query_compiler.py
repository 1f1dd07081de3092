"""Compilation of a query, which is the body of one ASP rule, to a bias of weight 0 that it violates."""

import hashlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from tbrl.errors import format_suggestion
from tbrl.language import Theory, get_hierarchy, read_text
from tbrl.prior.biases import Prior
from tbrl.prior.compiler.arithmetic_checks import build_arithmetic_checks
from tbrl.prior.compiler.bias_file import BiasDeclaration, BiasFile, require_defined
from tbrl.prior.compiler.clause_parser import ClauseList
from tbrl.prior.compiler.clauses import AspLiteral, AspTerm, Clause, Signature
from tbrl.prior.compiler.source_validation import AspSource, QuerySource
from tbrl.prior.compiler.type_checker import TypeChecker, load_signatures
from tbrl.prior.encoder import get_used_kinds, quote_string
from tbrl.prior.solver import QUERIES, ground_program

CLASS_PREDICATES = frozenset({"class", "behaves", "trait"})


@dataclass(frozen=True)
class Query:
    """Asks whether some binding of its variables satisfies the rule body `text`."""

    text: str
    file: BiasFile
    class_kinds: tuple[str, ...]
    """The leaf kinds whose class it asks about by name."""
    named_kinds: frozenset[str]
    """The leaves of the kinds that it names."""
    has_variables: bool

    @property
    def name(self) -> str:
        """The name of the bias that is violated where the query holds."""
        return self.file.biases[0].name


@dataclass(frozen=True)
class ParsedQuery:
    """A valid query, in which a variable stands for each kind name until `bind_leaves` gives its values."""

    _query: Query
    _clauses: ClauseList
    _kind_terms: Mapping[str, AspTerm]

    @property
    def kind_names(self) -> list[str]:
        return list(self._kind_terms)

    def bind_kinds(self, theory: Theory) -> Query:
        """Return the query over the kinds of `theory`. Raise InputError if it names another kind."""
        hierarchy, used_kinds = get_hierarchy(theory), get_used_kinds(theory)
        return self.bind_leaves(
            {
                name: leaves
                for name in hierarchy
                if (leaves := [leaf for leaf in hierarchy.get_leaves(name) if leaf in used_kinds])
            }
        )

    def bind_leaves(self, leaves_by_name: Mapping[str, Iterable[str]]) -> Query:
        """Return the query in which each kind name stands for some one of its leaves."""
        query, facts = self._query, []
        for index, (name, term) in enumerate(self._kind_terms.items()):
            if name not in leaves_by_name:
                reason = f"unknown kind '{name}'{format_suggestion(name, leaves_by_name)}"
                raise self._clauses.make_error(reason, term)
            facts += [f"{query.name}'leaf({index},{quote_string(leaf)})." for leaf in leaves_by_name[name]]
        leaves = frozenset(leaf for name in self._kind_terms for leaf in leaves_by_name[name])
        return replace(
            query,
            file=replace(query.file, rules="\n".join([query.file.rules, *facts])),
            named_kinds=leaves,
            class_kinds=tuple(leaf for name in query.class_kinds for leaf in leaves_by_name[name]),
        )


def parse_query(text: str, file: str = "<query>") -> ParsedQuery:
    """Raise InputError, located in `file`, unless `text` is a valid body over the vocabulary."""
    return _parse_query(text, file, load_named_queries())


def add_queries(prior: Prior, queries: Iterable[Query]) -> Prior:
    """Return `prior` with a further bias of weight 0 for each of `queries`."""
    files = {query.name: query.file for query in queries}
    return replace(
        prior, files=(*prior.files, *files.values()), weights={**prior.weights, **dict.fromkeys(files, 0.0)}
    )


def load_named_queries() -> tuple[Clause, ...]:
    """Return the rules of asp/core/queries.lp."""
    return _parse_named_queries(read_text(QUERIES))


@lru_cache(maxsize=1)
def _parse_named_queries(text: str) -> tuple[Clause, ...]:
    clauses, signatures = ClauseList(AspSource(text, str(QUERIES))), load_signatures()
    require_defined(clauses, {*signatures.predicates, *(clause.head.signature for clause in clauses.all)})
    TypeChecker(clauses, signatures).check_clauses()
    return tuple(clauses.all)


@lru_cache(maxsize=256)
def _parse_query(text: str, file: str, named_queries: tuple[Clause, ...]) -> ParsedQuery:
    clauses, signatures = ClauseList(QuerySource(text, file)), load_signatures()
    require_defined(clauses, {*signatures.predicates, *(clause.head.signature for clause in named_queries)})
    own_clauses, helpers = clauses.all, _select_definitions(clauses.all, named_queries)
    clauses.all = [*helpers, *own_clauses]
    checker = TypeChecker(clauses, signatures, allows_kind_names=True)
    checker.check_clauses()
    kind_terms: dict[str, AspTerm] = {}
    for term in checker.kind_terms:
        kind_terms.setdefault(term.name, term)

    name = f"_query{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:16]}"
    kind_locations = {term.node.location for term in checker.kind_terms}
    variables = {
        kind: AspTerm("variable", f"_Kind'{index}", (), term.node)
        for index, (kind, term) in enumerate(kind_terms.items())
    }

    def replace_kinds(term: AspTerm) -> AspTerm:
        if term.shape == "string" and term.node.location in kind_locations:
            return variables[term.name]
        return replace(term, arguments=tuple(map(replace_kinds, term.arguments)))

    head = replace(own_clauses[0].head, name=f"violated({name},())")
    bindings = [_build_binding(name, index, variable) for index, variable in enumerate(variables.values())]
    clauses.all = [
        replace(each, head=head, literals=(*bindings, *each.literals))
        for each in (_replace_body_terms(clause, replace_kinds) for clause in own_clauses)
    ]
    renames = {clause.head.signature: f"{name}'{clause.head.name}" for clause in helpers}
    rules = [clause.to_asp(renames, counted=True) for clause in clauses.all]
    ground_program((), rules)  # Rejects a body that exceeds the grounding limit by itself.
    own_atoms = _list_body_atoms(own_clauses)
    read_predicates = frozenset(
        atom.name
        for atom in (*own_atoms, *_list_body_atoms(helpers))
        if atom.signature in signatures.predicates
    )
    rules += [
        *(clause.to_asp(renames, counted=False) for clause in helpers),
        *build_arithmetic_checks(clauses, renames),
        *(f"reads({predicate})." for predicate in sorted(read_predicates)),
    ]
    declaration = BiasDeclaration(name, 0.0, 1, is_graded=False, is_query=True)
    class_subjects = (atom.arguments[0] for atom in own_atoms if atom.name in CLASS_PREDICATES)
    query = Query(
        " ".join(text.split()),
        BiasFile(
            Path(file),
            text,
            (declaration,),
            "\n".join(rules),
            "",
            (),
            read_predicates,
            checker.reads_third_kinds(own_clauses),
        ),
        tuple(dict.fromkeys(term.name for term in class_subjects if term.shape == "string")),
        frozenset(),
        any(name != "_" for atom in own_atoms for name in atom.iterate_variables()),
    )
    return ParsedQuery(query, clauses, kind_terms)


def _list_body_atoms(clauses: Iterable[Clause]) -> list[AspTerm]:
    return [atom for clause in clauses for atom, _ in clause.iterate_body_atoms()]


def _select_definitions(clauses: Iterable[Clause], definitions: tuple[Clause, ...]) -> list[Clause]:
    """Return those of `definitions` on which `clauses` depend."""
    used: set[Signature] = set()
    while unvisited := {atom.signature for atom in _list_body_atoms(clauses)} - used:
        used |= unvisited
        clauses = [clause for clause in definitions if clause.head.signature in unvisited]
    return [clause for clause in definitions if clause.head.signature in used]


def _replace_body_terms(clause: Clause, transform: Callable[[AspTerm], AspTerm]) -> Clause:
    def replace_literals(literals: Iterable[AspLiteral]) -> tuple[AspLiteral, ...]:
        return tuple(literal.replace_terms(transform) for literal in literals)

    aggregates = tuple(
        replace(
            aggregate,
            elements=tuple(
                replace(
                    element,
                    literal=element.literal and element.literal.replace_terms(transform),
                    condition=replace_literals(element.condition),
                )
                for element in aggregate.elements
            ),
        )
        for aggregate in clause.aggregates
    )
    return replace(clause, literals=replace_literals(clause.literals), aggregates=aggregates)


def _build_binding(name: str, index: int, variable: AspTerm) -> AspLiteral:
    arguments = AspTerm("number", str(index), (), variable.node), variable
    return AspLiteral("", AspTerm("function", f"{name}'leaf", arguments, variable.node), arguments)
