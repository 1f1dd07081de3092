"""The Theory type, which represents a true game, a particle and a user's hypothesis alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal, get_args

from tbrl.errors import InputWarning, SourceLocation
from tbrl.language.level import Level

Dialect = Literal["paper", "gvgai", "empa", "colas", "py-vgdl"]
DIALECTS: tuple[Dialect, ...] = get_args(Dialect)
type Value = bool | int | float | str | tuple[str, ...]
type Cues = frozenset[tuple[str, str]]
"""The facts of `cue/2`, as (kind, cue)."""

EDGE = "EOS"
"""The agent of a rule that fires when its patient leaves the level."""
TIME = "TIME"
"""The agent of a rule that fires on a timer."""


def get_dialect_constant(dialect: Dialect) -> str:
    """Return the name of `dialect` in ASP and Prolog, where a constant cannot contain a hyphen."""
    return dialect.replace("-", "_")


class Params(frozendict[str, Value]):
    """The `key=value` parameters of a kind, a statement or the BasicGame line."""

    __slots__ = ()

    def __repr__(self) -> str:
        # Observed statements are sorted by repr, and the inherited `Params()` would sort differently.
        return f"Params({dict(self)!r})"


@dataclass(frozen=True)
class Kind:
    """A declaration in the SpriteSet, without the class and parameters that it inherits."""

    name: str
    sprite_class: str | None = None
    params: Params = field(default_factory=Params)
    parent: str | None = None
    source: SourceLocation = field(default=SourceLocation(), compare=False, repr=False)


@dataclass(frozen=True)
class Rule:
    """`patient agent > effect params`: the effect acts on the patient."""

    patient: str
    agent: str
    effect: str
    params: Params = field(default_factory=Params)
    source: SourceLocation = field(default=SourceLocation(), compare=False, repr=False)


@dataclass(frozen=True)
class Termination:
    """A statement of the TerminationSet, such as `SpriteCounter stype=coin limit=0 win=True`."""

    condition: str
    params: Params = field(default_factory=Params)
    source: SourceLocation = field(default=SourceLocation(), compare=False, repr=False)


@dataclass(frozen=True)
class Theory:
    """A VGDL description. It may be ill-formed, which the syntactic biases evaluate."""

    dialect: Dialect = "paper"
    kinds: tuple[Kind, ...] = ()
    rules: tuple[Rule, ...] = ()
    terminations: tuple[Termination, ...] = ()
    mapping: tuple[tuple[str, tuple[str, ...]], ...] = ()
    options: Params = field(default_factory=Params)
    source: SourceLocation = field(default=SourceLocation(), compare=False, repr=False)
    mapping_sources: Mapping[str, SourceLocation] = field(default_factory=dict, compare=False, repr=False)
    warnings: tuple[InputWarning, ...] = field(default=(), compare=False, repr=False)
    level_cells: tuple[tuple[str, ...], ...] | None = field(default=None, compare=False, repr=False)
    """The kinds in each distinct cell of the game's levels, or None if no level is known.

    It is not part of the description, so equality ignores it: a cache of ASP programs must add it to its key.
    """
    levels: tuple[Level, ...] = field(default=(), compare=False, repr=False)
    """The distinct levels that `level_cells` comes from."""
    cues: Cues = field(default=frozenset(), repr=False)
    """What a player sees of the kinds. Reading a game leaves it empty: see `attach_cues`."""

    @property
    def statements(self) -> tuple[Rule | Termination, ...]:
        """The rules, followed by the terminations."""
        return (*self.rules, *self.terminations)
