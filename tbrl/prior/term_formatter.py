"""Formatting of ground terms for output, with statements as VGDL."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from tbrl.language import EDGE, TIME, Theory, format_statement
from tbrl.prior.encoder import quote_string
from tbrl.prior.evidence_summary import Statement
from tbrl.prior.solver import GroundTerm

_RESERVED_KINDS = {"eos": EDGE, "time": TIME}


class TermFormatter:
    """Maps between a theory's statements and their terms, using the `source/2` atoms."""

    def __init__(self, theory: Theory, atoms: Iterable[tuple[Any, ...]]) -> None:
        self.theory = theory
        self._statements: dict[GroundTerm, list[Statement]] = defaultdict(list)
        self._terms: dict[Statement, list[tuple[Any, ...]]] = defaultdict(list)
        statements = theory.statements
        for _, term, index in (atom for atom in atoms if atom[0] == "source"):
            if statements[index] not in self._statements[term]:
                self._statements[term].append(statements[index])
                self._terms[statements[index]].append(term)

    def get_statements(self, term: GroundTerm) -> list[Statement]:
        """Return the statements of the theory that expand to `term`, if any."""
        return self._statements.get(term, [])

    def get_terms(self, statement: Statement) -> list[tuple[Any, ...]]:
        """Return the terms of `statement`. A statement about parent kinds has a term for each leaf."""
        return self._terms.get(statement, [])

    def format_statement(self, statement: Statement) -> str:
        return format_statement(statement, self.theory.dialect)

    def format_term(self, term: GroundTerm, is_nested: bool = False) -> str:
        """Return `term` as text. The elements of a top-level tuple are joined with spaces."""
        if statements := self.get_statements(term):
            text = "; ".join(map(self.format_statement, statements))
            return f"`{text}`" if is_nested else text
        if not isinstance(term, tuple):
            return str(term)
        name, *arguments = term
        parts = [self.format_term(argument, is_nested=True) for argument in arguments]
        if not name and not is_nested:
            return " ".join(parts)
        return f"{name}({', '.join(parts)})" if arguments else _RESERVED_KINDS.get(name, str(name))


def format_asp_term(term: GroundTerm) -> str:
    """Return `term` in ASP syntax."""
    if not isinstance(term, tuple):
        return quote_string(term) if isinstance(term, str) else str(term)
    name, *arguments = term
    return f"{name}({','.join(map(format_asp_term, arguments))})" if arguments or not name else str(name)
