"""The age and the direction of a spawned sprite, which its first frame does not show."""

from tbrl.engine import Rules
from tbrl.inference.attribution import Attribution
from tbrl.inference.factors.class_likelihood import get_initial_age
from tbrl.inference.factors.class_statistics import DIRECTION_NAMES
from tbrl.inference.learning_table import find_parameter
from tbrl.inference.sprite_tracker import SpriteChange, get_direction
from tbrl.inference.transition import Transition
from tbrl.language import Theory, get_hierarchy, get_vocabulary


def set_spawn_poses(transition: Transition, attribution: Attribution, rules: Rules) -> None:
    """Give each spawned sprite, in the tracker, the pose that it has under `rules`."""
    for key, children in attribution.children.items():
        parent = transition.get_change(key)
        kind = get_hierarchy(rules.theory)[parent.kind]
        # A new spawner is about to be declared so that it is updated after its children.
        is_new_spawner = not kind.is_avatar and not any(verb == "makes" for verb, *_ in kind.properties)
        for child in children:
            dx, dy = _get_initial_direction(parent, child, rules.theory)
            age = 0 if is_new_spawner else get_initial_age(rules, parent.kind, child.kind)
            pose = child.pose._replace(dx=dx, dy=dy, creation_tick=transition.tick - age)
            transition.tracker.set_pose(child.key, pose)


def _get_initial_direction(parent: SpriteChange, child: SpriteChange, theory: Theory) -> tuple[int, int]:
    kind = get_hierarchy(theory)[parent.kind]
    offset = get_direction(child.pose.x - parent.pose.x, child.pose.y - parent.pose.y)
    if kind.is_avatar and any(offset):
        return parent.pose[2:4]
    if offset in DIRECTION_NAMES and parent.before == parent.after:
        return offset
    entry = get_vocabulary(theory.dialect).classes[str(kind.sprite_class)]
    aim = kind.settings.get(find_parameter(entry, "aim") or "")
    return next((vector for vector, name in DIRECTION_NAMES.items() if name == aim), (0, 0))
