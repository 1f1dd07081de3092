"""Parse single lines of VGDL with the grammar in grammars/vgdl.lark."""

import re
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from typing import Any, Literal

from lark import Lark, Token, Transformer, UnexpectedInput, UnexpectedToken

from tbrl.errors import SourceLocation
from tbrl.language import limits
from tbrl.language.theory import Params, Value
from tbrl.language.vocabulary import get_kind_parameters

type LineCategory = Literal["root", "kind", "mapping", "rule", "termination"]

_EXPECTED_SYNTAX: dict[LineCategory, str] = {
    "root": "BasicGame key=value ...",
    "kind": "name > Class key=value ...",
    "mapping": "character > kind ...",
    "rule": "patient agent > effect key=value ...",
    "termination": "Condition key=value ...",
}
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_INTEGER = re.compile(r"[-+]?[0-9]{1,18}")
_DECIMAL = re.compile(r"[-+]?([0-9]{1,18}\.?|[0-9]{0,18}\.[0-9]+)([eE][-+]?[0-9]{1,2})?")


def split_lines(text: str, file: str) -> list[SourceLocation]:
    """Return every line, including blank ones. A trailing newline does not start another line."""
    if len(text) > limits.MAX_FILE_BYTES:
        raise SourceLocation(file, 1).make_error(
            f"the file is larger than the limit of {limits.MAX_FILE_BYTES:,} bytes"
        )
    rows = re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))
    return [
        SourceLocation(file, line_number, row)
        for line_number, row in enumerate(rows if rows[-1] else rows[:-1], 1)
    ]


def iterate_code_lines(text: str, file: str) -> Iterator[tuple[str, SourceLocation]]:
    """Yield each line that contains code, with its comment removed and its indentation kept."""
    for source in split_lines(text, file):
        code = source.text.partition("#")[0].rstrip()
        if len(code) > limits.MAX_LINE_LENGTH:
            raise source.make_error(
                f"the line is longer than the limit of {limits.MAX_LINE_LENGTH:,} characters"
            )
        if match := _CONTROL_CHARACTER.search(code):
            reason = f"unexpected control character {match[0]!a}; save the file as UTF-8 text"
            raise source.make_error(reason, match.start() + 1)
        if code:
            yield code, source


def parse_code_line(code: str, category: LineCategory, source: SourceLocation) -> Any:
    """Return the components of `code`, in the order of the grammar rule for `category`."""
    try:
        return _get_parser().parse(code, start=category)
    except UnexpectedInput as error:
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            problem, column = "unexpected end of line", len(code) + 1
        else:
            problem, column = f"unexpected '{code[error.column - 1 :].split()[0]}'", error.column
        raise source.make_error(f"{problem}: expected `{_EXPECTED_SYNTAX[category]}`", column) from None


def _parse_value(key: str, text: str) -> Value:
    if "," in text:
        return tuple(name for name in text.split(",") if name)
    if key.rstrip("0123456789") in get_kind_parameters():
        return text
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _DECIMAL.fullmatch(text) else text


class _LineTransformer(Transformer[Token, Any]):
    """Converts a parse tree to tuples and Params. Methods are named after grammar rules."""

    def param(self, children: list[Token]) -> tuple[str, Value]:
        key, text = map(str, children)
        return key, _parse_value(key, text)

    def params(self, pairs: list[tuple[str, Value]]) -> Params:
        return Params(dict(pairs))

    def names(self, children: list[Any]) -> tuple[Any, ...]:
        return tuple(str(child) if isinstance(child, Token) else child for child in children)

    root = kind = mapping = rule = termination = names


@cache
def _get_parser() -> Lark:
    grammar = (files("tbrl") / "grammars" / "vgdl.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", start=list(_EXPECTED_SYNTAX), transformer=_LineTransformer())
