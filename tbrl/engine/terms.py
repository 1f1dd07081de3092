"""Format Python values as Prolog terms.

>>> format_term(["Wall", 2, ("o'brien", True)])
"['Wall',2,['o\\\\'brien',true]]"
"""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Protocol


class RawTerm(str):
    """Text that is already in Prolog's syntax."""

    __slots__ = ()


class HandleOwner(Protocol):
    """An object, such as Rules or State, that Prolog identifies by a handle."""

    handle: int


type PrologValue = int | float | str | HandleOwner | Mapping[str, PrologValue] | Iterable[PrologValue]


def format_term(value: PrologValue) -> str:
    """Return `value` as a term: a string as a quoted atom, a mapping as a dict, an iterable as a list."""
    if type(value) is int or type(value) is RawTerm:
        return str(value)
    if isinstance(value, str):
        return _quote_atom(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float):
        return f"{value:.17e}"
    if (handle := getattr(value, "handle", None)) is not None:
        return str(handle)
    if isinstance(value, Mapping):
        return (
            "t{" + ",".join(f"{_quote_atom(key)}: {format_term(item)}" for key, item in value.items()) + "}"
        )
    if isinstance(value, Iterable):
        return "[" + ",".join(map(format_term, value)) + "]"
    return f"{value:d}"


def format_compound(name: str, *arguments: PrologValue) -> RawTerm:
    return RawTerm(f"{_quote_atom(name)}({','.join(map(format_term, arguments))})")


@lru_cache(maxsize=4096)
def _quote_atom(name: str) -> str:
    escaped = name.replace("\\", "\\\\").replace("'", "\\'")
    return "'" + "".join(char if char.isprintable() else f"\\x{ord(char):x}\\" for char in escaped) + "'"
