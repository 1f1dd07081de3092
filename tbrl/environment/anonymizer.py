"""Replace a game's kind names by opaque ids for the agent, and restore them for the user."""

from collections.abc import Callable, Container, Mapping
from dataclasses import replace
from random import Random

from tbrl.environment.observation import PLAYER, UNION_SEPARATOR
from tbrl.language import (
    Dialect,
    Kind,
    Parameter,
    Params,
    ResolvedKind,
    Rule,
    Termination,
    Theory,
    get_hierarchy,
    get_vocabulary,
    rename_kinds,
)
from tbrl.language.renaming import rename_params


class Anonymizer:
    """Opaque ids for kinds, drawn from a seeded generator as each kind first appears.

    Kinds that appear together are ordered by position and colour, so an id depends on neither the kind's
    name nor the order of declarations.
    """

    def __init__(self, seed: int) -> None:
        self._rng = Random(f"veil {seed}")
        self.ids: dict[str, str] = {}
        self.names: dict[str, str] = {}

    def anonymize_name(self, name: str) -> str:
        while name not in self.ids:
            candidate_id = f"k{self._rng.randrange(10**6):06}"
            if candidate_id not in self.names:
                self.ids[name], self.names[candidate_id] = candidate_id, name
        return self.ids[name]

    def add_kinds(
        self, sprites: Mapping[str, list[list[float]]], get_colour: Callable[[str], str | None]
    ) -> None:
        new_kinds = [kind for kind in sprites if kind not in self.ids]
        for kind in sorted(new_kinds, key=lambda kind: (sprites[kind], get_colour(kind) or "")):
            self.anonymize_name(kind)

    def anonymize_counted_kind(self, name: str, theory: Theory) -> str:
        """Return the id under which a termination counts `name`: its own, its only leaf's, or `PLAYER`."""
        kinds = get_hierarchy(theory)
        if leaves := list_non_avatar_leaves(name, theory):
            return self.anonymize_name(name if len(leaves) > 1 else leaves[0])
        avatars = [leaf for leaf, kind in kinds.items() if kind.is_leaf and kind.is_avatar]
        is_one_of_several = name in avatars and len(avatars) > 1
        return self.anonymize_name(name) if is_one_of_several else PLAYER

    def deanonymize_theory(self, theory: Theory, game: Theory) -> Theory:
        """Return `theory` in the names of `game`, with a LevelMapping so that it can be played."""
        rename = self._build_deanonymizer(theory, game)
        has_one_avatar = len(get_hierarchy(theory)[PLAYER].leaves) == 1
        kinds = tuple(
            _rename_kind(
                replace(kind, parent=None) if has_one_avatar and kind.parent == PLAYER else kind,
                theory.dialect,
                rename,
            )
            for kind in theory.kinds
            if not (has_one_avatar and kind.name == PLAYER)
        )
        declared_names = {kind.name for kind in kinds}
        declaration_indices = {kind.name: index for index, kind in enumerate(game.kinds)}
        properties = (
            item for kind in get_hierarchy(theory).values() if not kind.is_avatar for item in kind.properties
        )
        if not any(kind.parent for kind in kinds) and not any(verb == "makes" for verb, *_ in properties):
            kinds = tuple(sorted(kinds, key=lambda kind: declaration_indices.get(kind.name, -1)))
        return Theory(
            theory.dialect,
            kinds,
            tuple(rename_kinds(rule, theory, rename) for rule in theory.rules),
            tuple(rename_kinds(termination, theory, rename) for termination in theory.terminations),
            tuple(
                (character, names) for character, names in game.mapping if declared_names.issuperset(names)
            ),
            rename_params(theory.options, get_vocabulary(theory.dialect).options, rename),
        )

    def deanonymize_statement[S: Rule | Termination](self, statement: S, theory: Theory, game: Theory) -> S:
        return rename_kinds(statement, theory, self._build_deanonymizer(theory, game))

    def deanonymize_kind(self, kind: Kind, theory: Theory, game: Theory) -> Kind:
        """Return the declaration `kind` in the names of `game`, without its parent."""
        return _rename_kind(
            replace(kind, parent=None), theory.dialect, self._build_deanonymizer(theory, game)
        )

    def deanonymize_name(self, name: str, theory: Theory, game: Theory) -> str:
        return self._build_deanonymizer(theory, game)(name)

    def _build_deanonymizer(self, theory: Theory, game: Theory) -> Callable[[str], str]:
        first_avatar, *other_avatars = (self.names[kind] for kind in get_hierarchy(theory)[PLAYER].leaves)
        kinds = get_hierarchy(game)
        ancestors = kinds[first_avatar].ancestors if first_avatar in kinds else ()
        common_ancestors = (parent for parent in ancestors if set(other_avatars) <= set(kinds[parent].leaves))
        player_name = (
            next(common_ancestors, UNION_SEPARATOR.join([first_avatar, *other_avatars]))
            if other_avatars
            else first_avatar
        )

        def deanonymize_id(name: str) -> str:
            if name == PLAYER:
                return player_name
            return UNION_SEPARATOR.join(
                sorted(self.names.get(each, each) for each in name.split(UNION_SEPARATOR))
            )

        return deanonymize_id


def list_non_avatar_leaves(name: str, theory: Theory) -> list[str]:
    kinds = get_hierarchy(theory)
    return [leaf for leaf in kinds.get_leaves(name) if not kinds[leaf].is_avatar]


def declare_class(
    name: str,
    kind: ResolvedKind,
    dialect: Dialect,
    rename: Callable[[str], str],
    keys: Container[str] | None = None,
) -> Kind:
    """Declare `name` with the class of `kind` and its non-default parameters, or those of them in `keys`.

    A resource's own parameters are always stated, because an omitted one would be left to inference.
    """
    parameters = _get_class_parameters(kind.sprite_class, dialect)
    common_parameters = (
        _get_class_parameters("Passive", dialect) if ("resource",) in kind.properties else parameters
    )
    settings = {**kind.settings, "singleton": bool(kind.singletons)}
    kept_settings = {
        key: value[0] if isinstance(value, tuple) and len(value) == 1 else value
        for key, parameter in parameters.items()
        if (value := settings.get(key)) is not None
        and (value != parameter.default or key not in common_parameters)
        and (keys is None or key in keys)
    }
    return Kind(
        name, kind.sprite_class or "Passive", rename_params(Params(kept_settings), parameters, rename)
    )


def _rename_kind(kind: Kind, dialect: Dialect, rename: Callable[[str], str]) -> Kind:
    params = rename_params(kind.params, _get_class_parameters(kind.sprite_class, dialect), rename)
    return Kind(rename(kind.name), kind.sprite_class, params, kind.parent and rename(kind.parent))


def _get_class_parameters(sprite_class: str | None, dialect: Dialect) -> Mapping[str, Parameter]:
    return get_vocabulary(dialect).classes[sprite_class].parameters if sprite_class else {}
