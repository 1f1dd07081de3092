"""The parser, validator and printer for VGDL games and levels, in five dialects.

>>> theory, level = read_game("fill_the_gaps")[0]
>>> format_statement(theory.rules[0], theory.dialect)
'type2 avatar > bounceForward'
>>> parse(to_vgdl(theory)) == theory
True
"""

from tbrl.language.files import bundled_games, find_game_files, read_game, read_text, read_theory
from tbrl.language.hierarchy import Hierarchy, ResolvedKind, get_hierarchy
from tbrl.language.level import Level, Placement
from tbrl.language.level_parser import get_level_mapping, parse_level
from tbrl.language.parser import parse, parse_line
from tbrl.language.printer import format_statement, to_vgdl
from tbrl.language.renaming import rename_kinds
from tbrl.language.settings import (
    get_effect_properties,
    get_named_kinds,
    get_parameters,
    get_vocabulary_entry,
    resolve_options,
    resolve_settings,
)
from tbrl.language.theory import (
    DIALECTS,
    EDGE,
    TIME,
    Cues,
    Dialect,
    Kind,
    Params,
    Rule,
    Termination,
    Theory,
    Value,
    get_dialect_constant,
)
from tbrl.language.validation import validate
from tbrl.language.vocabulary import Parameter, Vocabulary, VocabularyEntry, get_vocabulary

__all__ = [
    "DIALECTS",
    "EDGE",
    "TIME",
    "Cues",
    "Dialect",
    "Hierarchy",
    "Kind",
    "Level",
    "Parameter",
    "Params",
    "Placement",
    "ResolvedKind",
    "Rule",
    "Termination",
    "Theory",
    "Value",
    "Vocabulary",
    "VocabularyEntry",
    "bundled_games",
    "find_game_files",
    "format_statement",
    "get_dialect_constant",
    "get_effect_properties",
    "get_hierarchy",
    "get_level_mapping",
    "get_named_kinds",
    "get_parameters",
    "get_vocabulary",
    "get_vocabulary_entry",
    "parse",
    "parse_level",
    "parse_line",
    "read_game",
    "read_text",
    "read_theory",
    "rename_kinds",
    "resolve_options",
    "resolve_settings",
    "to_vgdl",
    "validate",
]
