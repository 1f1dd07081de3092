"""Each built-in bias on a theory that satisfies it and one that violates it, derived from the paper."""

import pytest

from tbrl.language import parse
from tbrl.prior import Prior, evaluate_theory

KINDS = "me > MovingAvatar; box > Passive; hole > Passive; coin > Passive"
RULES = (
    "box me > bounceForward; hole box > killBoth; me hole > killSprite; coin me > killWithScoreChange value=1"
)
TERMINATIONS = "SpriteCounter stype=coin limit=0 win=True; SpriteCounter stype=me limit=0 win=False"
PRIOR = Prior.load()


def build_theory(kinds=KINDS, rules=RULES, terminations=TERMINATIONS):
    sections = {"SpriteSet": kinds, "InteractionSet": rules, "TerminationSet": terminations}
    lines = [
        f"{name}\n" + "".join(f"  {line.strip()}\n" for line in body.split(";"))
        for name, body in sections.items()
    ]
    return parse("".join(lines))


def find_broken_biases(obstacles=(), **sections):
    return evaluate_theory(build_theory(**sections), PRIOR, obstacles).broken


VIOLATING_SECTIONS = {
    "avatar_exists": {"kinds": KINDS.replace("MovingAvatar", "Passive")},
    "rules_exist": {"rules": ""},
    "rule_kinds_exist": {"rules": RULES + "; coin box > killAll stype=ghost"},
    "unique_effects": {"rules": RULES + "; box hole > killSprite"},
    "correct_parameters": {"rules": RULES.replace(" value=1", "")},
    "goals_exist": {"terminations": ""},
    "goal_kinds_exist": {"terminations": TERMINATIONS + "; SpriteCounter stype=ghost limit=0 win=True"},
    "unique_goals": {"terminations": TERMINATIONS + "; SpriteCounter stype=coin limit=0 win=False"},
    "win_lose": {"terminations": TERMINATIONS.replace("False", "True")},
    "non_arbitrary": {"terminations": TERMINATIONS.replace("coin limit=0", "coin limit=2")},
    "attainability": {"rules": RULES + "; coin hole > killSprite"},
    "consistency": {"rules": RULES + "; coin box > bounceForward"},
    "informativeness": {"terminations": "SpriteCounter stype=me limit=0 win=False"},
    "purpose": {"kinds": KINDS + "; statue > Passive"},
}


def test_the_paper_has_eight_biases_of_weight_four_and_six_of_three():
    assert set(PRIOR.weights) == set(VIOLATING_SECTIONS)
    assert sorted(PRIOR.weights.values()) == [3] * 6 + [4] * 8
    assert evaluate_theory(build_theory(), PRIOR).log_prior == 50


@pytest.mark.parametrize("bias", VIOLATING_SECTIONS)
def test_bias_can_be_satisfied_and_violated(bias):
    assert bias not in find_broken_biases()
    assert bias in find_broken_biases(**VIOLATING_SECTIONS[bias])


@pytest.mark.parametrize(
    "bias",
    [
        "unique_effects",
        "correct_parameters",
        "unique_goals",
        "non_arbitrary",
        "attainability",
        "consistency",
        "purpose",
    ],
)
def test_single_violated_bias_costs_its_weight(bias):
    verdict = evaluate_theory(build_theory(**VIOLATING_SECTIONS[bias]), PRIOR)
    assert verdict.broken == {bias}
    assert verdict.log_prior == 50 - PRIOR.weights[bias]


def test_the_syntactic_prior_ignores_the_semantic_biases():
    verdict = evaluate_theory(build_theory(**VIOLATING_SECTIONS["purpose"]), Prior.load("syntactic"))
    assert verdict.log_prior == 32


def test_unique_effects_ignores_blocking():
    assert not find_broken_biases(rules=RULES + "; box hole > stepBack")


def test_unknown_parameter_violates_correct_parameters():
    assert find_broken_biases(rules=RULES.replace("killBoth", "killBoth value=1")) == {"correct_parameters"}


def test_a_rule_is_attainable_only_if_its_kinds_can_collide():
    assert "attainability" in find_broken_biases(
        rules=RULES.replace("box me > bounceForward", "box me > killSprite")
    )


def test_a_rule_is_attainable_only_if_its_holder_can_collect_the_resource():
    door_rules = (
        "box me > bounceForward; hole box > killIfOtherHasMore res=coin lim=1; me hole > killSprite; "
    )
    assert "attainability" not in find_broken_biases(
        rules=door_rules + "coin box > collectResource value=1 limit=1"
    )
    assert "attainability" in find_broken_biases(
        rules=door_rules + "coin me > collectResource value=1 limit=1"
    )


def test_a_termination_is_attainable_only_if_its_kind_can_be_removed():
    assert "attainability" in find_broken_biases(
        rules=RULES.replace("me hole > killSprite", "me hole > stepBack")
    )


def test_consistency_groups_rules_by_agent_and_exempts_the_avatar():
    assert "consistency" not in find_broken_biases(rules=RULES + "; coin box > killWithScoreChange value=1")
    assert "consistency" not in find_broken_biases(rules=RULES + "; coin box > nothing")


def test_negative_score_must_be_in_the_reverse_chain_of_a_loss():
    negative_score_rules = RULES.replace("value=1", "value=-1")
    assert "informativeness" not in find_broken_biases(rules=negative_score_rules)
    assert "informativeness" in find_broken_biases(
        rules=negative_score_rules, terminations="SpriteCounter stype=coin limit=0 win=True"
    )


def test_observed_obstacle_satisfies_purpose():
    assert not find_broken_biases(obstacles=["statue"], **VIOLATING_SECTIONS["purpose"])


def test_rule_outside_every_reverse_chain_violates_purpose():
    kinds = KINDS + "; moss > Passive; rock > Passive"
    assert "purpose" in find_broken_biases(
        ["moss", "rock"], kinds=kinds, rules=RULES + "; moss rock > killSprite"
    )
