"""Read an initial theory (`--theory`), and convert it to opaque ids for the agent."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from tbrl.engine import Game
from tbrl.environment.anonymizer import Anonymizer, declare_class, list_non_avatar_leaves
from tbrl.environment.observation import InitialTheory, Observation
from tbrl.errors import IgnoredInputWarning, InputError, format_suggestion
from tbrl.inference.learning_table import get_default_class
from tbrl.language import (
    EDGE,
    TIME,
    Dialect,
    Kind,
    Params,
    ResolvedKind,
    Theory,
    get_effect_properties,
    get_hierarchy,
    get_named_kinds,
    get_vocabulary,
    parse,
    read_text,
    rename_kinds,
    resolve_options,
    validate,
)
from tbrl.language.diagnostics import emit_warnings
from tbrl.language.files import PathLike, find_game_files
from tbrl.language.renaming import rename_params
from tbrl.language.settings import as_name_tuple
from tbrl.prior import get_used_kinds


def read_initial_theory(source: PathLike | Theory | Game, dialect: Dialect) -> Theory:
    if isinstance(source, Theory | Game):
        theory = source if isinstance(source, Theory) else source.theory
        if theory.dialect != dialect:
            raise InputError(f"the theory's dialect is {theory.dialect}, not {dialect}")
        return theory
    path = find_game_files(source)[0]
    return parse(read_text(path), str(path), dialect)


def describe_observation(observation: Observation, theory: Theory) -> Theory:
    """Return a SpriteSet with the kinds of `observation`, and those that `theory` declares or names."""
    named_kinds = (
        name for statement in theory.statements for name in get_named_kinds(statement, theory.dialect)
    )
    participants = (
        name for rule in theory.rules for name in (rule.patient, rule.agent) if name not in (EDGE, TIME)
    )
    declared_names = {kind.name for kind in theory.kinds}
    kinds = (
        Kind(name, get_default_class("avatar" if name == observation.avatar else "static"))
        for name in dict.fromkeys((*observation.sprites, *participants, *named_kinds))
        if name not in declared_names
    )
    return Theory(theory.dialect, (*theory.kinds, *kinds))


def complete_theory(theory: Theory, game: Theory) -> Theory:
    """Return `theory`, which may omit any part, validated and with every kind of `game`.

    With no SpriteSet, it uses the kind names of `game` and asserts nothing about their classes.
    """
    kinds = get_hierarchy(game)
    for kind in theory.kinds:
        if kind.name not in kinds and kind.sprite_class:
            raise kind.source.make_error(
                f"the game has no kind '{kind.name}'{format_suggestion(kind.name, kinds)}", kind.name
            )
    completed_theory = replace(theory, kinds=_complete_kinds(theory, game), mapping=())
    game_rule_names = {name for rule in game.rules for name in (rule.patient, rule.agent)}
    for rule in completed_theory.rules:
        for name in (
            {rule.patient, rule.agent} - game_rule_names - {EDGE, TIME, *get_hierarchy(completed_theory)}
        ):
            raise rule.source.make_error(
                f"the game has no kind '{name}'{format_suggestion(name, kinds)}", name
            )
    emit_warnings(
        warning for warning in validate(completed_theory) if isinstance(warning, IgnoredInputWarning)
    )
    return completed_theory


def _complete_kinds(theory: Theory, game: Theory) -> tuple[Kind, ...]:
    """Return the kinds of `theory`, and those of `game` that it omits, with parents before their children.

    An omitted leaf is `Passive` or `MovingAvatar`. A kind with no parent in `theory` takes its parent in
    `game`, unless `theory` gives that one a class, which the kind would inherit.
    """
    game_kinds = get_hierarchy(game)
    declared = {kind.name: kind for kind in theory.kinds}
    omitted = {
        name: Kind(name, _choose_default_class(kind), source=theory.source)
        for name, kind in game_kinds.items()
        if name not in declared and not kind.implicit
    }
    # A redeclared kind's meaning depends on the order of declaration, which must then be kept.
    is_reorderable = len(declared) == len(theory.kinds)
    kinds = omitted | declared if is_reorderable else omitted

    def is_descendant(name: str | None, ancestor: str) -> bool:
        return name is not None and (name == ancestor or is_descendant(kinds[name].parent, ancestor))

    for name, kind in kinds.items():
        ancestors = game_kinds[name].ancestors if name in game_kinds and not kind.parent else ()
        groups = (
            ancestor for ancestor in ancestors if ancestor in kinds and not kinds[ancestor].sprite_class
        )
        if parent := next((group for group in groups if not is_descendant(group, name)), None):
            kinds[name] = replace(kind, parent=parent)

    def list_descendants(parent: str | None) -> Iterator[Kind]:
        for kind in kinds.values():
            if kind.parent == parent:
                descendants = list(list_descendants(kind.name))
                if descendants or kind.sprite_class or kind.name in declared:
                    yield from (kind, *descendants)

    return (*list_descendants(None), *(() if is_reorderable else theory.kinds))


def _choose_default_class(kind: ResolvedKind) -> str | None:
    if not kind.is_leaf:
        return None
    return get_default_class("avatar" if kind.is_avatar else "static")


def _list_avatars_apart(kind: ResolvedKind, theory: Theory) -> ResolvedKind:
    """Add to each list of kinds in the settings the avatars that it covers, which no agent's group has."""
    kinds, entry = get_hierarchy(theory), get_vocabulary(theory.dialect).classes.get(kind.sprite_class or "")
    settings = dict(kind.settings)
    for key, value in kind.settings.items():
        if entry and key in entry.parameters and entry.parameters[key].type == "kinds":
            names = as_name_tuple(value)
            leaves = (
                leaf
                for name in names
                if list_non_avatar_leaves(name, theory)
                for leaf in kinds.get_leaves(name)
            )
            settings[key] = (*(leaf for leaf in leaves if kinds[leaf].is_avatar), *names)
    return replace(kind, settings=Params(settings))


def anonymize_theory(theory: Theory, anonymizer: Anonymizer) -> InitialTheory:
    """Return `theory` in opaque ids, with each rule expanded to its leaf kinds."""
    kinds, used_kinds, dialect = get_hierarchy(theory), get_used_kinds(theory), theory.dialect
    made_kinds = {
        arguments[0]
        for rule in theory.rules
        for verb, *arguments in get_effect_properties(rule, dialect)
        if verb in ("makes", "gives") and ("picks", arguments[0]) not in get_effect_properties(rule, dialect)
    }
    groups: dict[str, tuple[str, ...]] = {}

    def anonymize_group(name: str) -> str:
        if len(leaves := list_non_avatar_leaves(name, theory)) > 1:
            groups[anonymizer.anonymize_name(name)] = tuple(map(anonymizer.anonymize_name, leaves))
        return anonymizer.anonymize_counted_kind(name, theory)

    def anonymize_kind(name: str) -> str:
        if name not in kinds:
            return name
        is_single = kinds[name].is_leaf or name in made_kinds
        return anonymizer.anonymize_name(kinds[name].leaves[0]) if is_single else anonymize_group(name)

    rules = (
        replace(rule, patient=patient, agent=agent)
        for rule in theory.rules
        for patient, agent in product(
            kinds.get_leaves(rule.patient), kinds.get_leaves(rule.agent) or [rule.agent]
        )
        if agent in kinds or agent in (EDGE, TIME)
    )
    terminations = tuple(
        rename_kinds(termination, theory, anonymize_group) for termination in theory.terminations
    )
    declarations = tuple(
        declare_class(
            anonymizer.anonymize_name(name), _list_avatars_apart(kinds[name], theory), dialect, anonymize_kind
        )
        for name in used_kinds
    )
    options = Params(
        {name: value for name, value in resolve_options(theory).items() if name in theory.options}
    )
    anonymous_theory = Theory(
        dialect,
        declarations,
        tuple(dict.fromkeys(rename_kinds(rule, theory, anonymize_kind) for rule in rules)),
        terminations,
        options=rename_params(options, get_vocabulary(dialect).options, anonymize_kind),
    )
    colours = {anonymizer.anonymize_name(name): kinds[name].colour for name in used_kinds}
    has_classes = any(kind.params or kind.source != theory.source for kind in theory.kinds)
    return InitialTheory(anonymous_theory, colours, groups, has_classes)
