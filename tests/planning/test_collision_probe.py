"""The outcomes of rule sets, as the engine gives them."""

import pytest

from tbrl.language import get_hierarchy, parse
from tbrl.planning.model.board import SpriteGroup
from tbrl.planning.model.collision_probe import ProbeOutcome, probe_collision

GAME = """BasicGame dialect=gvgai
    SpriteSet
        me > ShootAvatar healthPoints=5
        bag > Resource limit=1
        coin > Resource limit=3 singleton=True
        door > Portal stype=exit
        exit > Immovable
        bat > RandomNPC
    InteractionSet
        {}
"""
COLLECT_IF_HELD = "coin me > collectResourceIfHeld heldResource=bag"


@pytest.mark.parametrize(
    ("rule", "inventory", "target", "expected"),
    [
        ("me bat > stepBack", (), "bat", ProbeOutcome(is_blocked=True)),
        ("exit me > bounceForward", (), "exit", ProbeOutcome(moves_target=True)),
        ("me bat > subtractHealthPoints value=2", (), "bat", ProbeOutcome(health_change=-2)),
        ("me door > teleportToExit", (), "door", ProbeOutcome(destination="exit")),
        (
            "bat me > transformTo stype=coin scoreChange=2",
            (),
            "bat",
            ProbeOutcome((("bat", -1), ("coin", 1)), points=2),
        ),
        (COLLECT_IF_HELD, (), "coin", ProbeOutcome()),
        (COLLECT_IF_HELD, (("bag", 1),), "coin", ProbeOutcome((("coin", -1),), (("coin", 1),))),
    ],
)
def test_a_probe_reports_what_the_rule_does(rule, inventory, target, expected):
    theory = parse(GAME.format(rule))
    mover, targets = SpriteGroup("me", inventory), [SpriteGroup(target)]
    assert probe_collision("gvgai", get_hierarchy(theory), theory.rules, mover, targets) == expected
