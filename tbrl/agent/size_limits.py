"""Refuse games that the engine can play but that are too large for an agent to learn."""

from collections.abc import Sequence

from tbrl.errors import InputError
from tbrl.language import Level, Theory, get_hierarchy, get_named_kinds, limits
from tbrl.language.settings import as_name_tuple


def check_size_limits(levels: Sequence[tuple[Theory, Level]]) -> None:
    """Raise InputError if a level, or the kinds of all levels together, exceed an `AGENT_` limit."""
    kind_names: set[str] = set()
    for theory, level in levels:
        _check_level_size(level)
        kind_names |= _find_observable_kinds(theory, level)
        if len(kind_names) > limits.MAX_AGENT_KINDS:
            raise theory.source.make_error(
                f"the levels and rules can create {len(kind_names):,} kinds, "
                f"and the agent's limit is {limits.MAX_AGENT_KINDS:,}"
            )


def _check_level_size(level: Level) -> None:
    cell_count, sprite_count = level.width * level.height, len(level.placements)
    if cell_count > limits.MAX_AGENT_CELLS:
        reason = f"the level has {cell_count:,} cells, and the agent's limit is {limits.MAX_AGENT_CELLS:,}"
        raise InputError(reason, level.name, 1)
    if sprite_count > (max_sprites := limits.MAX_AGENT_CELLS_TIMES_SPRITES // cell_count):
        reason = (
            f"the level has {sprite_count:,} sprites, "
            f"and the agent's limit for {cell_count:,} cells is {max_sprites:,}"
        )
        raise InputError(reason, level.name, 1)


def _find_observable_kinds(theory: Theory, level: Level) -> set[str]:
    """Return the kinds that `level` places, and the leaves that a rule's or a class's parameter names."""
    kinds = get_hierarchy(theory)
    names = [name for rule in theory.rules for name in get_named_kinds(rule, theory.dialect)]
    names += [name for kind in kinds.values() for name in as_name_tuple(kind.settings.get("stype", ()))]
    placed_kinds = {placement.kind for placement in level.placements}
    return placed_kinds.union(*(kinds.get_leaves(name) for name in set(names)))
