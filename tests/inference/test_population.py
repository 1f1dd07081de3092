"""The persistent chains, when the evidence or the base rates change."""

from dataclasses import replace
from random import Random

import pytest

from tbrl.inference.sampling.population import Population
from tbrl.language import Kind, Rule, Theory
from tbrl.prior import EvidenceSummary, Prior

DEATH = Rule("me", "bat", "killSprite")


def summarize_kinds(bat_class):
    kinds = Kind("me", "MovingAvatar"), Kind("bat", bat_class), Kind("rock", "Passive")
    return EvidenceSummary(Theory("gvgai", kinds))


def test_evidence_that_refutes_nothing_leaves_the_marginals_as_they_were():
    population, summary = Population(Prior.load(), Random(0)), summarize_kinds("Passive")
    marginals = population.update(summary, may_defer=True)
    assert population.update(replace(summary, max_ticks=10), may_defer=True) is marginals


@pytest.mark.parametrize("seed", range(3))
def test_the_chains_follow_the_base_rates_of_a_new_class(seed):
    """asp/core/base_rates.lp says that a static kind kills with 5%, and a mover with 30%.

    The eight pairs that can collide share the mass of nine.
    """
    weights = dict.fromkeys(Prior.load().weights, 0)
    population = Population(Prior.load("semantic", (), weights), Random(seed))
    probabilities = [
        sum(
            probability
            for rule, probability in population.update(summary, may_defer=True)
            .list_probable_statements(0)
            .items()
            if isinstance(rule, Rule) and replace(rule, params=DEATH.params) == DEATH
        )
        for summary in map(summarize_kinds, ("Passive", "RandomNPC", "Passive"))
    ]
    assert probabilities == pytest.approx([rate * 9 / 8 for rate in (0.05, 0.3, 0.05)], abs=0.06)
