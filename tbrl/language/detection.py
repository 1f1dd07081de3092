"""Decide the dialect of a game, and reject the games that no dialect can play."""

import re
from collections.abc import Sequence

from tbrl.errors import SourceLocation, format_suggestion
from tbrl.language.syntax import iterate_code_lines, parse_code_line
from tbrl.language.theory import DIALECTS, Dialect, Params

type CodeLine = tuple[str, SourceLocation]

DEFAULT_DIALECT: Dialect = "gvgai"
CONTINUOUS_REFUSAL = "games with continuous physics are not supported"

_MARKS: dict[Dialect, re.Pattern[str]] = {
    "empa": re.compile(r"\sbonus\s*=|\S\s+\S+\s*>\s*(nothing|changeScore|scoreChange)(?!\s*=)(\s|$)"),
    "colas": re.compile(r"\simg\s*=\s*colors/"),
    "py-vgdl": re.compile(r"\sblock_size\s*="),
}
_MULTIPLAYER_OPTION = re.compile(r"(?<=\s)no_players\s*=\s*0*([2-9]|[1-9][0-9]+)(\s|$)")
_CONTINUOUS_PARAMETER = re.compile(r"(?<=\s)physicstype\s*=\s*(?!grid|none)\S+", re.IGNORECASE)


def parse_root(lines: Sequence[CodeLine]) -> Params | None:
    """Return the parameters of the BasicGame line, or None if `lines` do not start with one."""
    code, source = lines[0]
    return parse_code_line(code, "root", source)[0] if code.split()[0] == "BasicGame" else None


def detect_dialect(lines: Sequence[CodeLine]) -> Dialect | None:
    """Return the dialect that the non-empty `lines` declare or have a mark of, or None if there is none."""
    root_params, source = parse_root(lines), lines[0][1]
    if root_params is None:
        return "paper"
    if root_params.get("unlisted", "block") != "block":
        raise source.make_error("unlisted can only be 'block', which selects the paper's dialect", "unlisted")
    if "dialect" in root_params:
        return parse_dialect(str(root_params["dialect"]), source)
    if "unlisted" in root_params:
        return "paper"
    return next(
        (dialect for dialect, mark in _MARKS.items() if any(mark.search(code) for code, _ in lines)), None
    )


def parse_dialect(name: str, source: SourceLocation) -> Dialect:
    for dialect in DIALECTS:
        if dialect == name.lower():
            return dialect
    raise source.make_error(f"unknown dialect '{name}'{format_suggestion(name, DIALECTS)}", name)


def reject_unsupported_game(text: str, file: str) -> None:
    """Raise InputError if `text` declares several players or continuous physics, whatever its syntax."""
    for code, source in iterate_code_lines(text, file):
        if match := _MULTIPLAYER_OPTION.search(code):
            reason = f"the game has {match[1]} players: two-player games are not supported"
            raise source.make_error(reason, match.start() + 1)
        if match := _CONTINUOUS_PARAMETER.search(code):
            raise source.make_error(f"the game has {match[0]}: {CONTINUOUS_REFUSAL}", match.start() + 1)
