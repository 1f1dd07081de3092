"""The agent's sample of the candidate rules, against the whole space."""

from collections import Counter
from random import Random

import pytest

from tbrl.language import Rule, parse
from tbrl.prior import EvidenceSummary, Prior
from tbrl.prior.base_measure import build_base_measure, build_sampled_measure

GAME = """
BasicGame
    SpriteSet
        avatar > MovingAvatar
        wall > Immovable
        door > Immovable
        box > Passive
        key > Resource limit=1
        coin > Resource limit=5
    InteractionSet
    TerminationSet
"""


def sum_by_pair_and_effect(measure):
    totals = Counter()
    for rule, probability in zip(measure.statements, measure.probabilities, strict=True):
        if isinstance(rule, Rule) and "avatar" in (rule.patient, rule.agent):
            removes_avatar = (rule.effect, rule.params.get("stype")) == ("killAll", "avatar")
            totals[rule.patient, rule.agent, rule.effect, removes_avatar] += probability
    return totals


@pytest.mark.parametrize("dialect", ["paper", "gvgai", "empa"])
@pytest.mark.parametrize("seed", range(3))
def test_each_effect_on_a_pair_with_the_avatar_has_its_probability_in_every_sample(dialect, seed):
    theory = parse(GAME, dialect=dialect)
    whole = build_base_measure(theory)
    sampled = build_sampled_measure(EvidenceSummary(theory), (), Prior.load(), Random(seed))
    assert len(sampled.statements) < len(whole.statements)
    assert sum_by_pair_and_effect(sampled) == pytest.approx(sum_by_pair_and_effect(whole), rel=0.2)
