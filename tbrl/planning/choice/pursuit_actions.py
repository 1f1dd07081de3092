"""The actions that serve a subgoal among moving sprites: a one-step stand-in for the controller."""

from collections.abc import Sequence

from tbrl.planning.choice.table import Progress
from tbrl.planning.generators.pursuits import list_target_cells
from tbrl.planning.model.cost_map import ACTION_VECTORS, IMPASSABLE_COST
from tbrl.planning.model.kinds import get_legal_actions
from tbrl.planning.search.beam import is_survivable
from tbrl.planning.situation import Situation
from tbrl.planning.subgoals import Pursuit


def list_safe_actions(situation: Situation) -> list[str]:
    """Return the actions that the working theory does not expect to lose at once, or all if each does."""
    evidence, sprites = situation.evidence, situation.observation.sprites
    actions, (x, y) = get_legal_actions(evidence), sprites[situation.avatar.kind][0]
    moving_kinds = situation.beliefs.dynamic_kinds.intersection(sprites) - situation.rewards.controlled_kinds
    if not any(
        abs(x - u) + abs(y - v) <= situation.config.nearby_distance
        for kind in moving_kinds
        for u, v in sprites[kind]
    ):
        return actions
    return [
        action
        for action in actions
        if is_survivable(evidence.rules, evidence.state, situation.tick, [action], actions, 1)
    ] or actions


def measure_pursuit(situation: Situation, pursuit: Pursuit, safe_actions: Sequence[str]) -> Progress | None:
    """Return the safe actions that approach or attack the target, or None if it is unreachable."""
    navigation = situation.navigation
    targets, avatar_cell = list_target_cells(situation, pursuit), navigation.avatar_cell
    distances = navigation.avatar_map.compute_distances(targets, stop_cell=avatar_cell)
    if (distance := distances[avatar_cell]) >= IMPASSABLE_COST:
        return None
    if (distance, avatar_cell) not in targets:
        cells = navigation.avatar_map.list_descents(distances, avatar_cell)
        actions = [action for cell in cells for action in _list_moves_towards(situation, cell)]
    elif pursuit.mover in situation.rewards.projectiles:
        actions = _list_attack_actions(situation, pursuit.target)
    else:
        actions = ["wait"]
    steps = min(distance, situation.config.max_counted_steps)
    return Progress(steps, [action for action in actions if action in safe_actions] or safe_actions)


def _list_moves_towards(situation: Situation, cell: int) -> list[str]:
    """Return the moves that lower the Manhattan distance from the avatar to `cell`."""
    width = situation.observation.width
    (y, x), (target_y, target_x) = divmod(situation.navigation.avatar_cell, width), divmod(cell, width)
    return [
        action for action, (dx, dy) in ACTION_VECTORS.items() if dx * (target_x - x) + dy * (target_y - y) > 0
    ]


def _list_attack_actions(situation: Situation, target: str) -> list[str]:
    """Return the turns towards a `target` in line with the avatar, or `use` if none is needed or possible."""
    cells = situation.navigation.get_cells(target)
    turns = {moves[0] for cell in cells if len(moves := _list_moves_towards(situation, cell)) == 1}
    turns.intersection_update(get_legal_actions(situation.evidence))
    is_aimed = any(ACTION_VECTORS[action] == situation.observation.orientation for action in turns)
    return ["use"] if is_aimed or not turns else sorted(turns)
