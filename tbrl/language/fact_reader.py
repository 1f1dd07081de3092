"""Parse files of ASP facts without importing clingo."""

from collections import defaultdict
from collections.abc import Iterable
from importlib.resources import files
from importlib.resources.abc import Traversable
from itertools import chain, product
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput

from tbrl.errors import InputError

type FactTerm = int | str | tuple[Any, ...]
"""Constants and strings are both `str`, and `f(a, b)` is `("f", "a", "b")`."""


class _PoolExpander(Transformer[Token, list[FactTerm]]):
    """Expands the pools in each term, which gives a list of terms. Methods are named after grammar rules."""

    def constant(self, children: list[Token]) -> list[FactTerm]:
        return [str(children[0])]

    def string(self, children: list[Token]) -> list[FactTerm]:
        return [children[0][1:-1]]

    def integer(self, children: list[Token]) -> list[FactTerm]:
        return [int(children[0])]

    def arguments(self, children: list[list[FactTerm]]) -> list[FactTerm]:
        return list(product(*children))

    def function(self, children: list[Any]) -> list[FactTerm]:
        name, pool = children
        return [(str(name), *arguments) for arguments in pool]

    def alternatives(self, children: list[list[FactTerm]]) -> list[FactTerm]:
        return list(chain.from_iterable(children))

    pool = start = alternatives


def read_facts(paths: Iterable[Traversable]) -> dict[str, list[tuple[Any, ...]]]:
    """Return the argument tuples of each predicate, in source order."""
    grammar = (files("tbrl") / "grammars" / "facts.lark").read_text(encoding="utf-8")
    parser = Lark(grammar, parser="lalr", lexer="basic", transformer=_PoolExpander())
    facts: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
    for path in paths:
        try:
            terms: Any = parser.parse(path.read_text(encoding="utf-8-sig"))
        except UnexpectedInput as error:
            raise InputError("expected only facts", str(path), error.line, error.column) from None
        for predicate, *arguments in terms:
            facts[predicate].append(tuple(arguments))
    return facts
