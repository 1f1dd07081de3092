"""Which collisions a transition had, according to the replays of its scenes and any revealed rules."""

from collections.abc import Collection, Iterator, Sequence
from itertools import permutations, product

from tbrl.engine import Collision
from tbrl.inference.learning_table import is_order_ignored
from tbrl.inference.likelihood import Replay
from tbrl.inference.scene import Scene
from tbrl.inference.sprite_tracker import is_overlapping
from tbrl.inference.transition import Transition
from tbrl.language import Dialect


def generate_replayed_collisions(
    scene: Scene, replays: Sequence[Replay], dialect: Dialect
) -> Iterator[Collision]:
    """Yield the collisions of the best of `replays` that fired a rule, or that each equally good one has.

    Where rules have an order, a block may have undone a collision before its own rule was tried, and
    that rule may have been tried before another created one of the sprites.
    """
    best, error_count = replays[0], replays[0].differences.error_count
    if error_count and not scene.avatar:
        return
    ties = [replay for replay in replays[1:] if replay.differences.error_count == error_count]
    fired_pairs = {frozenset((firing.patient, firing.agent)) for firing in best.fired}
    is_undone = not is_order_ignored(dialect) and any(collision.blocked for collision in best.collisions)
    initial_kinds = {actor.kind for actor in scene.actors}
    for collision in best.collisions:
        has_fired = frozenset((collision.kind, collision.other)) in fired_pairs
        is_initial = is_order_ignored(dialect) or initial_kinds >= {collision.kind, collision.other}
        is_tested = collision.blocked or (is_initial and not is_undone)
        if has_fired or (is_tested and all(collision in replay.collisions for replay in ties)):
            yield collision
    if not (error_count or is_undone):
        yield from _generate_spawn_collisions(scene)


def _generate_spawn_collisions(scene: Scene) -> Iterator[Collision]:
    """Yield the certain overlaps of each spawned sprite. A replay omits those in which nothing moved."""
    for actor, other in permutations(scene.actors, 2):
        if actor.is_new and all(
            path and other_path and is_overlapping(path[2:], other_path[2:])
            for path, other_path in product(actor.paths, other.paths)
        ):
            yield Collision(actor.kind, (), other.kind, scene.inventory * (other.kind == scene.avatar), False)


def generate_revealed_collisions(transition: Transition, known: Collection[Collision]) -> Iterator[Collision]:
    """Yield a collision for each revealed rule on a pair of kinds that `known` lacks."""
    previous_observation, observation = transition.previous_observation, transition.observation
    inventories = {previous_observation.avatar: tuple(sorted(previous_observation.resources.items()))}
    known_pairs = {frozenset((collision.kind, collision.other)) for collision in known}
    for rule in observation.fired:
        patient, agent = rule.patient, rule.agent
        if agent in observation.colours and frozenset((patient, agent)) not in known_pairs:
            yield Collision(patient, inventories.get(patient, ()), agent, inventories.get(agent, ()), False)
