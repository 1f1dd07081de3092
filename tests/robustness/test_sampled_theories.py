"""The engine and the causal chains accept 350 theories sampled from the prior, even degenerate ones."""

from collections import Counter
from random import Random

import pytest

from tbrl.engine import Rules
from tbrl.inference.sampling.sampler import sample
from tbrl.language import Kind, Level, Placement, Theory, format_statement
from tbrl.language.level_cells import attach_levels
from tbrl.prior import EvidenceSummary, Prior
from tbrl.workbench.chains import Chains

PASSIVE_KINDS = tuple(Kind(name, "Passive") for name in "abc")
CELLS = [(x, y) for x in range(4) for y in range(4)]


def has_cycle(theory):
    transformations = {
        (rule.patient, rule.params["stype"]) for rule in theory.rules if rule.effect == "transformTo"
    }
    return any((product, source) in transformations for source, product in transformations)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kinds", "count"), [((Kind("me", "MovingAvatar"), *PASSIVE_KINDS), 250), (PASSIVE_KINDS, 100)]
)
def test_sampled_theories_step_and_fired_rules_are_in_the_forward_chain(kinds, count):
    rng, coverage = Random(0), Counter()
    weak_prior = Prior.load().replace_weights(dict.fromkeys(Prior.load().weights, 0.3))
    samples = sample(EvidenceSummary(Theory("paper", kinds)), weak_prior, effort=0.5)
    rows = rng.sample(range(len(samples)), 20 * count)
    theories = sorted(map(samples.decode_theory, rows), key=has_cycle, reverse=True)
    for theory in theories[: count // 10] + theories[count // 10 - count :]:
        names = [kinds[0].name, *rng.choices("abc", k=9)]
        level = Level(
            4,
            4,
            tuple(Placement(name, *cell) for name, cell in zip(names, rng.sample(CELLS, 10), strict=True)),
        )
        rules, chains = Rules(theory), Chains(attach_levels(theory, [level])).as_json()
        fired = []
        state = initial_state = rules.start(level)
        for action in rng.choices(("up", "down", "left", "right"), k=20):
            state, report = rules.trace(state, action)
            fired += [firing.rule for firing in report.fired]
        assert {format_statement(rule, "paper") for rule in fired} <= set(chains["forward"]), theory
        assert theory.terminations or state.outcome is None
        assert kinds != PASSIVE_KINDS or state.sprites() == initial_state.sprites()
        coverage.update(cycle=has_cycle(theory), no_termination=not theory.terminations, fired=len(fired))
    assert coverage["cycle"] and coverage["no_termination"] and (coverage["fired"] or kinds == PASSIVE_KINDS)
