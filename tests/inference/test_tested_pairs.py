"""Which collisions the agent counts as tests of a pair of kinds."""

import pytest


def is_tested(simulator, kind, other_kind):
    ids = simulator.agent.anonymizer.ids
    return simulator.agent.evidence.has_collided(ids[kind], ids[other_kind])


@pytest.mark.parametrize("dialect", ["gvgai", "empa", "colas"])
def test_a_sword_that_appears_on_a_sprite_and_does_nothing_tests_the_pair(learn_game, dialect):
    kinds = "me > ShootAvatar stype=sword; sword > Flicker limit=1; rock > Immovable; tree > Immovable"
    simulator = learn_game(dialect, kinds, "", "A..r.t", "rxwwwrxwww")
    assert is_tested(simulator, "sword", "rock")
    assert not is_tested(simulator, "sword", "tree")


def test_a_sprite_that_a_later_rule_creates_on_the_avatar_is_untested(learn_game):
    kinds = "me > MovingAvatar; depot > Immovable; key > Immovable"
    rules = "key me > killSprite; depot me > transformTo stype=key"
    simulator = learn_game("gvgai", kinds, rules, "Ad.", "r")
    assert is_tested(simulator, "me", "depot")
    assert not is_tested(simulator, "me", "key")
