"""The kinds that have been observed, and their declaration as a SpriteSet."""

from collections.abc import Callable, Iterator, Mapping, Sized
from dataclasses import replace

from tbrl.engine import get_dialect_setting
from tbrl.environment.observation import PLAYER, Observation
from tbrl.inference.learning_table import get_default_class
from tbrl.language import Dialect, Kind, Params, Rule, get_vocabulary

type KindDeclarer = Callable[[Mapping[str, Kind], tuple[Rule, ...]], tuple[Kind, ...]]
"""Returns the SpriteSet of a theory from its rules, and its classes that differ from the working theory's."""


class KindTable:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self.avatars: dict[str, None] = {}
        self.colours: dict[str, str | None] = {}
        self._given_groups: dict[str, tuple[str, ...]] = {}
        self.inferred_groups: Mapping[str, tuple[str, ...]] = {}
        self._ranks: Mapping[str, int] = {}
        self._instantiated_groups: set[str] = set()
        """The parent kinds that have had a sprite. Any other gets no class, which can override a child's."""

    @property
    def _groups(self) -> dict[str, tuple[str, ...]]:
        """The leaves of each parent kind."""
        return {**self._given_groups, **self.inferred_groups}

    def add_observation(self, observation: Observation) -> bool:
        """Add the kinds and groups of `observation`. Return whether any is new."""
        tables: list[Sized] = [self.avatars, self.colours, self._given_groups, self._instantiated_groups]
        previous_size = sum(map(len, tables))
        if observation.avatar is not None:
            self.avatars.setdefault(observation.avatar)
        self.colours.update(observation.colours)
        self._given_groups.update(observation.groups)
        self._instantiated_groups.update(observation.sprites.keys() & self._given_groups)
        return sum(map(len, tables)) > previous_size

    def set_order(self, names: list[str]) -> None:
        """Declare `names` in this order, which decides the order of their updates."""
        self._ranks = {name: rank for rank, name in enumerate(names)}

    def declare_kinds(self, classes: Mapping[str, Kind]) -> tuple[Kind, ...]:
        """Return the SpriteSet. A kind that `classes` omits gets a default class."""
        avatars = (self._declare_kind(name, PLAYER, classes) for name in self.avatars)
        return Kind(PLAYER), *avatars, *self._generate_descendants(None, classes)

    def _generate_descendants(self, parent: str | None, classes: Mapping[str, Kind]) -> Iterator[Kind]:
        leaves = sorted(
            self.colours.keys() - self._groups, key=lambda name: self._get_order_key(name, classes)
        )
        names = (name for name in (*self._groups, *leaves) if name not in self.avatars)
        children = [name for name in names if self._find_parent(name) == parent]
        for name in sorted(
            children, key=lambda name: self._ranks.get(self._groups.get(name, (name,))[0], -1)
        ):
            yield (
                Kind(name, parent=parent)
                if name in self._groups and name not in self._instantiated_groups
                else self._declare_kind(name, parent, classes)
            )
            if name in self._groups:
                yield from self._generate_descendants(name, classes)

    def _get_order_key(self, name: str, classes: Mapping[str, Kind]) -> tuple[bool, str]:
        """Return a key that updates spawners last, so that a child is first updated in the next tick."""
        entry = (
            get_vocabulary(self._dialect).classes[str(classes[name].sprite_class)]
            if name in classes
            else None
        )
        is_spawner = entry is not None and any(verb == "makes" for verb, *_ in entry.properties)
        return is_spawner != (get_dialect_setting(self._dialect, "update_order") == "reversed"), name

    def _find_parent(self, name: str) -> str | None:
        """Return the smallest group that strictly contains the kind or group `name`."""
        members = set(self._groups.get(name, (name,)))
        enclosing_groups = (group for group, leaves in self._groups.items() if members < set(leaves))
        return min(enclosing_groups, key=lambda group: len(self._groups[group]), default=None)

    def _declare_kind(self, name: str, parent: str | None, classes: Mapping[str, Kind]) -> Kind:
        kind = classes.get(name) or Kind(
            name, get_default_class("avatar" if name in self.avatars else "static")
        )
        params = {"color": colour} if (colour := self.colours[name]) else {}
        return replace(kind, params=Params({**params, **kind.params}), parent=parent)
