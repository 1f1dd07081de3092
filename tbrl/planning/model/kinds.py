"""The roles of a theory's kinds, as asp/vgdl declares them for their classes."""

from tbrl.engine import ACTIONS
from tbrl.inference.belief_state import BeliefState
from tbrl.language import Dialect, ResolvedKind, get_hierarchy, get_vocabulary
from tbrl.language.settings import as_name_tuple

_WALKING_PROPERTIES = {("avatar",), *(("action", action) for action in ("up", "down", "left", "right"))}


def get_walking_class(dialect: Dialect) -> str:
    """Return the class of an avatar that only walks."""
    classes = get_vocabulary(dialect).classes
    return next(name for name, entry in classes.items() if set(entry.properties) == _WALKING_PROPERTIES)


def get_inert_class(dialect: Dialect) -> str:
    """Return the class of a sprite that does nothing by itself."""
    return next(name for name, entry in get_vocabulary(dialect).classes.items() if not entry.properties)


def get_legal_actions(evidence: BeliefState) -> list[str]:
    """Return "wait", followed by the actions of the avatar's class."""
    avatar = evidence.tracker.observation.avatar
    properties = get_hierarchy(evidence.seen)[avatar].properties if avatar else ()
    return ["wait", *(action for action in ACTIONS if ("action", action) in properties)]


def can_walk(avatar: ResolvedKind) -> bool:
    """Return whether `avatar` moves in four directions, and only on input."""
    return ("action", "up") in avatar.properties and ("moves", "itself") not in avatar.properties


def has_unit_steps(avatar: ResolvedKind) -> bool:
    """Return whether each move of `avatar` enters the adjacent cell."""
    settings = avatar.settings
    return can_walk(avatar) and settings.get("speed", 1) == 1 and not settings.get("rotateInPlace")


def get_created_kinds(kind: ResolvedKind) -> tuple[str, ...]:
    """Return the kinds that `kind` spawns or, for an avatar, fires."""
    return tuple(
        name
        for functor, *arguments in kind.properties
        if functor == "makes"
        for name in as_name_tuple(kind.settings.get(arguments[0], ()))
    )


def get_named_targets(kind: ResolvedKind) -> tuple[str, ...]:
    """Return the kinds that `kind` chases, flees or leads to."""
    return () if get_created_kinds(kind) else as_name_tuple(kind.settings.get("stype", ()))
