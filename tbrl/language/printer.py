"""Format a Theory as VGDL text that parses back to an equal Theory."""

from collections.abc import Iterable, Iterator, Mapping

from tbrl.language.settings import get_parameters
from tbrl.language.theory import Dialect, Kind, Rule, Termination, Theory, Value

_INDENT = "    "


def to_vgdl(theory: Theory, notes: Mapping[Kind | Rule | Termination, str] | None = None) -> str:
    """Return the text of a game file. Each entry of `notes` becomes a trailing comment on its key's line."""
    notes = notes or {}
    rules, terminations = (
        [format_statement(statement, theory.dialect) for statement in statements]
        for statements in (theory.rules, theory.terminations)
    )
    dialect_option = "unlisted=block" if theory.dialect == "paper" else f"dialect={theory.dialect}"
    sections = {
        "SpriteSet": _append_notes(list(_format_kinds(theory.kinds)), map(notes.get, theory.kinds)),
        "LevelMapping": [" ".join([character, ">", *names]) for character, names in theory.mapping],
        "InteractionSet": _append_notes(rules, map(notes.get, theory.rules)),
        "TerminationSet": _append_notes(terminations, map(notes.get, theory.terminations)),
    }
    lines = [" ".join(["BasicGame", dialect_option, *_format_params(theory.options)])]
    for heading, body in sections.items():
        if body or heading != "LevelMapping":
            lines += [_INDENT + heading, *(2 * _INDENT + line for line in body)]
    return "\n".join(lines) + "\n"


def format_statement(statement: Rule | Termination, dialect: Dialect) -> str:
    """Return `statement` as a line of VGDL, with the parameter spellings of `dialect`."""
    parameters = get_parameters(statement, dialect)
    params = {
        parameters[key].spelling if key in parameters else key: value
        for key, value in statement.params.items()
    }
    head = (
        [statement.patient, statement.agent, ">", statement.effect]
        if isinstance(statement, Rule)
        else [statement.condition]
    )
    return " ".join(head + _format_params(params))


def format_kind(kind: Kind) -> str:
    """Return the declaration of `kind` as a line of VGDL, without indentation."""
    return " ".join([kind.name, ">", *filter(None, [kind.sprite_class]), *_format_params(kind.params)])


def format_value(value: Value) -> str:
    if isinstance(value, tuple):
        return ",".join(value) + ("," if len(value) < 2 else "")
    return str(value)


def _format_params(params: Mapping[str, Value]) -> list[str]:
    return [f"{key}={format_value(value)}" for key, value in params.items()]


def _format_kinds(kinds: tuple[Kind, ...]) -> Iterator[str]:
    ancestors: list[str] = []
    for kind in kinds:
        while ancestors and ancestors[-1] != kind.parent:
            ancestors.pop()
        yield _INDENT * len(ancestors) + format_kind(kind)
        ancestors.append(kind.name)


def _append_notes(texts: list[str], notes: Iterable[str | None]) -> list[str]:
    width = max(map(len, texts), default=0)
    return [
        f"{text:{width}}  # {' '.join(note.split())}" if note else text
        for text, note in zip(texts, notes, strict=True)
    ]
