"""Serialise theories and levels as the terms that prolog/engine.pl loads."""

from collections.abc import Iterable
from functools import lru_cache

from tbrl.engine.terms import RawTerm, format_compound, format_term
from tbrl.errors import InputError, format_suggestion
from tbrl.language import (
    Dialect,
    Kind,
    Level,
    Rule,
    Termination,
    Theory,
    get_dialect_constant,
    get_hierarchy,
    resolve_options,
    resolve_settings,
)


def serialize_theory(theory: Theory) -> RawTerm:
    dialect = theory.dialect
    return format_compound(
        "theory",
        get_dialect_constant(dialect),
        resolve_options(theory),
        _serialize_kinds(dialect, theory.kinds),
        [
            RawTerm(f"rule({index},{_serialize_statement(rule, dialect)})")
            for index, rule in enumerate(theory.rules)
        ],
        [
            RawTerm(f"goal({index},{_serialize_statement(termination, dialect)})")
            for index, termination in enumerate(theory.terminations)
        ],
    )


def serialize_level(level: Level, theory: Theory) -> RawTerm:
    kinds = get_hierarchy(theory)
    file = level.name or None
    if level.width < 1 or level.height < 1:
        raise InputError("the level is empty", file)
    for name in dict.fromkeys(placement.kind for placement in level.placements):
        if name not in kinds or kinds[name].sprite_class is None:
            raise InputError(
                f"the game has no sprites of kind '{name}'{format_suggestion(name, kinds.leaves)}", file
            )
    placements = []
    for kind, x, y, inventory in level.placements:
        if not (0 <= x < level.width and 0 <= y < level.height):
            raise InputError(f"the {kind} at [{x}, {y}] is outside the level", file)
        inventory_term = format_inventory(inventory) if inventory else "[]"
        placements.append(f"at({format_term(kind)},{x:d},{y:d},{inventory_term})")
    return format_compound("layout", level.width, level.height, RawTerm(f"[{','.join(placements)}]"))


def format_inventory(inventory: Iterable[tuple[str, int]]) -> RawTerm:
    return RawTerm(format_term([format_compound("-", *pair) for pair in sorted(inventory) if pair[1]]))


# An agent's theories share their kinds and most of their statements, so those terms are cached.


@lru_cache(maxsize=64)
def _serialize_kinds(dialect: Dialect, declared_kinds: tuple[Kind, ...]) -> RawTerm:
    kinds = [
        format_compound(
            "kind",
            kind.name,
            kind.sprite_class or "none",
            kind.settings,
            [
                format_compound(*class_property) if len(class_property) > 1 else class_property[0]
                for class_property in kind.properties
            ],
            kind.members,
            kind.singletons,
        )
        for kind in get_hierarchy(Theory(dialect, declared_kinds)).values()
    ]
    return RawTerm(format_term(kinds))


@lru_cache(maxsize=8192)
def _serialize_statement(statement: Rule | Termination, dialect: Dialect) -> str:
    arguments = (
        (statement.patient, statement.agent, statement.effect)
        if isinstance(statement, Rule)
        else (statement.condition,)
    )
    return ",".join(map(format_term, (*arguments, resolve_settings(statement, dialect))))
