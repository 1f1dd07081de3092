"""Resolve the kinds of a theory: nesting, inheritance and the dialect's implicit kinds."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from tbrl.language.settings import fill_defaults
from tbrl.language.theory import Dialect, Kind, Params, Theory
from tbrl.language.vocabulary import EffectProperty, get_vocabulary

_IMAGE_COLOUR = re.compile(r"colors/(\w+)|colored_shapes/(\w+)_[^\W_]+")


@dataclass(frozen=True)
class ResolvedKind:
    """A kind after inheritance. All tuples of names except `ancestors` are in declaration order."""

    name: str
    sprite_class: str | None
    declared_params: Params
    """Its own and its inherited parameters, including display parameters."""
    settings: Params
    """The parameters of its class, with defaults filled in."""
    properties: tuple[EffectProperty, ...]
    ancestors: tuple[str, ...]
    """Ordered from the parent to the root."""
    members: tuple[str, ...]
    """Itself and all its descendants."""
    leaves: tuple[str, ...]
    """The members that have no children."""
    singletons: tuple[str, ...]
    """The kinds, among itself and its ancestors, whose members are limited to one sprite in total."""
    implicit: bool
    is_abstract: bool
    """It has children, and lacks the class or the parameters to have sprites of its own."""
    colour: str | None

    @property
    def is_leaf(self) -> bool:
        return len(self.members) == 1

    @property
    def is_avatar(self) -> bool:
        return ("avatar",) in self.properties


class Hierarchy(Mapping[str, ResolvedKind]):
    """Kinds by name, in declaration order. Implicit kinds are first, and a redeclaration moves a kind."""

    def __init__(self, kinds: Mapping[str, ResolvedKind]) -> None:
        self._kinds = kinds
        self.leaves = tuple(name for name, kind in kinds.items() if kind.is_leaf)
        self.avatars = tuple(name for name in self.leaves if kinds[name].is_avatar)

    def __getitem__(self, name: str) -> ResolvedKind:
        return self._kinds[name]

    def __contains__(self, name: object) -> bool:
        return name in self._kinds

    def __iter__(self) -> Iterator[str]:
        return iter(self._kinds)

    def __len__(self) -> int:
        return len(self._kinds)

    def get_leaves(self, name: str) -> tuple[str, ...]:
        """Return the leaf kinds under `name`, or an empty tuple if it is not declared."""
        return self._kinds[name].leaves if name in self._kinds else ()


def get_hierarchy(theory: Theory) -> Hierarchy:
    """Return the hierarchy of `theory`, which may be ill-formed. It is cached by dialect and SpriteSet."""
    return _build_hierarchy(theory.dialect, theory.kinds)


@lru_cache(maxsize=256)
def _build_hierarchy(dialect: Dialect, declared_kinds: tuple[Kind, ...]) -> Hierarchy:
    vocabulary = get_vocabulary(dialect)
    lineages: dict[str, tuple[Kind, ...]] = {
        name: (Kind(name, sprite_class),) for name, sprite_class in vocabulary.implicit_classes.items()
    }
    for kind in declared_kinds:
        ancestors = lineages.get(kind.parent, ()) if kind.parent else ()
        lineages.pop(kind.name, None)
        lineages[kind.name] = (*ancestors, kind)

    members: dict[str, list[str]] = {name: [] for name in lineages}
    for name, lineage in lineages.items():
        for ancestor_name in dict.fromkeys(kind.name for kind in lineage):
            members[ancestor_name].append(name)

    declared_names = {kind.name for kind in declared_kinds}
    kinds = {}
    for name, lineage in lineages.items():
        is_leaf = len(members[name]) == 1
        sprite_class = _resolve_class(lineage, is_leaf and "parent_class_wins" in vocabulary.syntax)
        entry = vocabulary.classes.get(sprite_class or "")
        declared_params = Params({key: value for kind in lineage for key, value in kind.params.items()})
        effective_params = {
            key: value
            for key, value in declared_params.items()
            if value or key not in vocabulary.zero_is_default
        }
        settings = fill_defaults(effective_params, entry.parameters if entry else {})
        has_required_params = entry and all(
            key in declared_params for key, parameter in entry.parameters.items() if parameter.required
        )
        singleton_candidates = lineage[-1:] * is_leaf if "own_singleton" in vocabulary.syntax else lineage
        kinds[name] = ResolvedKind(
            name=name,
            sprite_class=sprite_class,
            declared_params=declared_params,
            settings=settings,
            properties=entry.get_properties(settings) if entry else (),
            ancestors=tuple(kind.name for kind in reversed(lineage) if kind.name != name),
            members=tuple(members[name]),
            leaves=tuple(member for member in members[name] if len(members[member]) == 1),
            singletons=tuple(
                kind.name for kind in singleton_candidates if kind.params.get("singleton") is True
            ),
            implicit=name not in declared_names,
            is_abstract=not is_leaf and ("leaves_only" in vocabulary.syntax or not has_required_params),
            colour=_resolve_colour(declared_params, "image_colours" in vocabulary.syntax),
        )
    return Hierarchy(kinds)


def _resolve_colour(params: Params, reads_image: bool) -> str | None:
    if reads_image and (match := _IMAGE_COLOUR.match(str(params.get("img")))):
        return match[1] or match[2]
    return str(params["color"]) if "color" in params else None


def _resolve_class(lineage: tuple[Kind, ...], prefers_ancestor: bool) -> str | None:
    """Return the nearest class in `lineage`. With `prefers_ancestor`, the kind's own class comes last."""
    *ancestors, own_kind = lineage
    nearest_first = [*reversed(ancestors), own_kind] if prefers_ancestor else [own_kind, *reversed(ancestors)]
    return next((kind.sprite_class for kind in nearest_first if kind.sprite_class), None)
