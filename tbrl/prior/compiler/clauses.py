"""User-written ASP rules as data, which can be checked and converted back to text."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from clingo import ast

from tbrl.prior.compiler.arithmetic import INTERVAL
from tbrl.prior.encoder import quote_string

type Signature = tuple[str, int]
type PredicateRenames = Mapping[Signature, str]
"""New names for some predicates."""


@dataclass(frozen=True)
class AspTerm:
    """A term. `name` is a function or variable name, the text of a constant, or an operation's template."""

    shape: Literal["function", "variable", "string", "number", "operation"]
    name: str
    arguments: tuple[AspTerm, ...]
    node: ast.AST = field(compare=False, repr=False)
    operator: str = ""
    """An operation's operator, as `arithmetic.apply_operator` takes it."""

    @property
    def is_constant(self) -> bool:
        """Whether the term has a single value: it has no variable and no interval."""
        return all(term.shape != "variable" and term.operator != INTERVAL for term in self.iterate_subterms())

    @property
    def signature(self) -> Signature:
        return self.name, len(self.arguments)

    def iterate_variables(self) -> Iterator[str]:
        return (term.name for term in self.iterate_subterms() if term.shape == "variable")

    def iterate_subterms(self) -> Iterator[AspTerm]:
        yield self
        for argument in self.arguments:
            yield from argument.iterate_subterms()

    def rename_local_variables(self, global_variables: Container[str]) -> AspTerm:
        """Rename an element's local variables, so that in the body they do not constrain an aggregate."""
        if self.shape == "variable" and self.name != "_" and self.name not in global_variables:
            return replace(self, name=f"{self.name}'own")
        arguments = tuple(argument.rename_local_variables(global_variables) for argument in self.arguments)
        return replace(self, arguments=arguments)

    def to_asp(self, renames: PredicateRenames | None = None) -> str:
        parts = [argument.to_asp() for argument in self.arguments]
        if self.shape == "operation":
            return self.name.format(*parts)
        if self.shape != "function":
            return quote_string(self.name).replace("\n", "\\n") if self.shape == "string" else self.name
        name = (renames or {}).get(self.signature, self.name)
        if not name:
            return f"({','.join(parts)}{',' * (len(parts) == 1)})"
        return f"{name}({','.join(parts)})" if parts else name


@dataclass(frozen=True)
class AspLiteral:
    """An atom, or else a comparison or Boolean constant whose text is `template` filled with `terms`."""

    sign: str
    atom: AspTerm | None
    terms: tuple[AspTerm, ...]
    template: str = ""

    @property
    def variables(self) -> set[str]:
        return {name for term in self.terms for name in term.iterate_variables()} - {"_"}

    def replace_terms(self, transform: Callable[[AspTerm], AspTerm]) -> AspLiteral:
        terms = tuple(map(transform, self.terms))
        return replace(self, atom=self.atom and replace(self.atom, arguments=terms), terms=terms)

    def get_bound_variables(self) -> set[str]:
        """Return the variables that the literal can bind, as a positive atom or an assignment."""
        if self.sign or self.atom:
            return set() if self.sign else self.variables
        is_equation = self.template == "{}={}"
        return {term.name for term in self.terms if is_equation and term.shape == "variable"}

    def is_test(self, bound_variables: set[str]) -> bool:
        """Return whether the literal compares several variables, all of them in `bound_variables`."""
        is_anonymous = any(name == "_" for term in self.terms for name in term.iterate_variables())
        is_pattern_match = "{}={}" in self.template and any(
            term.shape != "operation" and any(term.iterate_variables()) for term in self.terms
        )
        return (
            not (self.atom or is_pattern_match or is_anonymous)
            and len(self.variables) > 1
            and self.variables <= bound_variables
        )

    def to_asp(self, renames: PredicateRenames) -> str:
        text = (
            self.atom.to_asp(renames)
            if self.atom
            else self.template.format(*(term.to_asp() for term in self.terms))
        )
        return self.sign + text


@dataclass(frozen=True)
class AggregateElement:
    """`terms : condition` in an aggregate, or `literal : condition`."""

    terms: tuple[AspTerm, ...]
    literal: AspLiteral | None
    condition: tuple[AspLiteral, ...]

    @property
    def literals(self) -> tuple[AspLiteral, ...]:
        return (self.literal, *self.condition) if self.literal else self.condition


@dataclass(frozen=True)
class Aggregate:
    """An aggregate, as `opening`, `elements` and `closing`. A conditional literal has empty texts."""

    opening: str
    elements: tuple[AggregateElement, ...]
    closing: str
    guards: tuple[AspTerm, ...]
    is_monotone: bool
    """Whether it stays true when more of its elements hold."""

    def iterate_terms(self) -> Iterator[AspTerm]:
        yield from self.guards
        for element in self.elements:
            yield from element.terms
            yield from (term for literal in element.literals for term in literal.terms)


@dataclass(frozen=True)
class Clause:
    head: AspTerm
    literals: tuple[AspLiteral, ...]
    aggregates: tuple[Aggregate, ...]
    location: str
    """Its file and line, as an ASP term."""

    def get_global_terms(self) -> list[AspTerm]:
        """Return the terms of the body that are outside aggregate elements."""
        terms = [term for literal in self.literals for term in literal.terms]
        return terms + [term for aggregate in self.aggregates for term in aggregate.guards]

    def get_global_variables(self) -> set[str]:
        return {name for term in self.get_global_terms() for name in term.iterate_variables()} - {"_"}

    def iterate_scopes(self) -> Iterator[tuple[AspLiteral, ...]]:
        """Yield each group of literals that share variables: the body alone, then with each element."""
        yield self.literals
        yield from (
            self.literals + element.literals
            for aggregate in self.aggregates
            for element in aggregate.elements
        )

    def iterate_body_atoms(self) -> Iterator[tuple[AspTerm, bool]]:
        """Yield each body atom, and whether the body is monotone in it."""
        yield from ((literal.atom, not literal.sign) for literal in self.literals if literal.atom)
        for aggregate in self.aggregates:
            for element in aggregate.elements:
                for literal in element.literals:
                    is_positive = aggregate.is_monotone if aggregate.opening else literal is element.literal
                    if literal.atom:
                        yield literal.atom, is_positive and not literal.sign

    def to_asp(self, renames: PredicateRenames, counted: bool) -> str:
        """Return the rule as text. If `counted`, its ground instances count towards the grounding limit."""

        def format_conjunction(literals: Sequence[AspLiteral]) -> list[str]:
            if not counted:
                return [item.to_asp(renames) for item in literals]
            bound_variables = {
                name for item in (*self.literals, *literals) for name in item.get_bound_variables()
            }
            counter = (
                [f"{self._format_counter(literals)}=0"] if any(item.variables for item in literals) else []
            )
            return counter + [
                self._format_counted_test(item) if item.is_test(bound_variables) else item.to_asp(renames)
                for item in literals
            ]

        def format_element(item: AggregateElement) -> str:
            prefix = (
                item.literal.to_asp(renames)
                if item.literal
                else ",".join(term.to_asp() for term in item.terms)
            )
            return f"{prefix}:{','.join(format_conjunction(item.condition)) or '#true'}"

        aggregates = [
            aggregate.opening + ";".join(map(format_element, aggregate.elements)) + aggregate.closing
            for aggregate in self.aggregates
        ]
        body = ";".join(format_conjunction(self.literals) + aggregates)
        return f"{self.head.to_asp(renames)}{':-' if body else ''}{body}."

    def _format_counter(self, literals: Sequence[AspLiteral]) -> str:
        variables = sorted({name for literal in literals for name in literal.variables})
        return f"@count_instance({self.location},{','.join(variables)})"

    def _format_counted_test(self, comparison: AspLiteral) -> str:
        """Return `comparison` with the counter inside it, so that a join that always fails is also counted.

        clingo would otherwise evaluate the comparison before the counter.
        """
        if "{}={}" in comparison.template:
            # clingo splits an equation between tuples, so the counter is added to an arithmetic side.
            texts = [term.to_asp() for term in comparison.terms]
            index = next(
                index for index, term in enumerate(comparison.terms) if any(term.iterate_variables())
            )
            texts[index] = f"({texts[index]}+{self._format_counter([comparison])})"
            return comparison.sign + comparison.template.format(*texts)
        extras = [self._format_counter([comparison]), *["0"] * (len(comparison.terms) - 1)]
        sides = (f"({term.to_asp()},{extra})" for term, extra in zip(comparison.terms, extras, strict=True))
        return comparison.sign + comparison.template.format(*sides)
