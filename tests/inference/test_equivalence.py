"""Rules that count as equivalent give the same frames in the engine, and share one reported probability."""

from dataclasses import replace
from itertools import permutations
from random import Random

import pytest

import tbrl
from tbrl.engine import Game
from tbrl.inference.equivalence import find_aliases, group_equivalents
from tbrl.language import Rule, get_vocabulary, parse_line
from tbrl.prior import EvidenceSummary, Prior, replace_statements
from tbrl.prior.selection import TheorySelector

EFFECTS = [
    "killSprite",
    "killBoth",
    "killBoth scoreChange=1",
    "stepBack",
    "undoAll",
    "changeScore value=2",
    "collectResource",
    "changeResource resource=key value=2",
    "changeResource resource=key value=1 killResource=True",
    "changeResource resource=key value=2 killResource=True",
]


@pytest.mark.parametrize(("dialect", "group_count"), [("gvgai", 4), ("empa", 2), ("py-vgdl", 4)])
def test_equivalent_rules_give_the_same_frames(build_game, dialect, group_count):
    game = build_game(
        dialect,
        "me > MovingAvatar; key > Resource value=2 limit=4; wall > Immovable",
        "me wall > stepBack",
        "wwwww wkk.w wkAkw wwwww",
    )
    effects = get_vocabulary(dialect).effects
    rules = [
        parse_line(f"{patient} {agent} > {text}", game.theory)
        for text in EFFECTS
        for patient, agent in permutations(["me", "key"])
        if (entry := effects.get(text.split()[0]))
        and ("killResource" not in text or "killResource" in entry.parameters)
        and (text, patient) != ("collectResource", "me")
    ]

    def list_frames(rule):
        variant = Game(replace(game.theory, rules=(*game.theory.rules, rule)), game.level)
        state, rng = variant.reset(), Random(0)
        states = [state := variant.step(state, rng.choice(variant.actions)) for _ in range(40)]
        return [(each.sprites(), each.resources(), each.score) for each in states]

    groups = [group for group in group_equivalents(rules, game.theory) if len(group) > 1]
    assert len(groups) == group_count
    for first, *others in groups:
        assert all(list_frames(other) == list_frames(first) for other in others), first


def test_the_more_common_effect_is_canonical(build_game):
    theory = build_game("gvgai", "me > MovingAvatar; key > Resource", "", "Ak").theory
    texts = ("me key > changeResource resource=key killResource=True", "key me > collectResource")
    alias, canonical = (parse_line(text, theory) for text in texts)
    assert find_aliases([(alias, canonical)], theory) == {alias: canonical}


def test_the_learned_theory_gives_a_rule_the_probability_of_its_equivalents(build_game):
    game = build_game(
        "gvgai",
        "me > HorizontalAvatar; box > Passive; pit > Immovable",
        "box me > bounceForward; box pit > killBoth",
        "Ab.p.",
        "SpriteCounter stype=pit limit=0 win=True",
    )
    result = tbrl.solve(game, observe="states", runs=1)
    (rule,) = (rule for rule in result.learned.rules if rule.effect == "killBoth")
    assert result.probabilities[rule] > 0.9


def test_an_untested_statement_of_the_initial_theory_has_no_probability(build_game):
    game = build_game(
        "paper",
        "me > MovingAvatar; gem > Passive; lava > Passive",
        "gem me > killSprite; me lava > killSprite",
        "lA.g",
        "SpriteCounter stype=gem limit=0 win=True; SpriteCounter stype=me limit=0 win=False",
    )
    result = tbrl.solve(game, theory=game.theory, observe="states", runs=1)
    comments = [
        line.partition("# ")[2]
        for line in result.theory.splitlines()
        if "killSprite" in line or "win=" in line
    ]
    assert sorted(comments) == ["guessed, assumed"] * 2 + ["guessed, p=1.00"] * 2
    assert result.assumed.isdisjoint(result.probabilities)
    assert parse_line("me lava > killSprite", game.theory) in result.assumed


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_equivalent_rules_the_adopted_one_is_selected(order):
    theory = replace_statements(tbrl.load("fill_the_gaps").theory, ())
    rules = [Rule("type3", "type4", "killBoth"), Rule("type4", "type3", "killBoth")][::order]
    selector = TheorySelector(
        EvidenceSummary(theory), [dict.fromkeys(rules, 0.0)], (), Prior.load("syntactic")
    )
    assert selector.find_best(1)[0].hypotheses == (rules[0],)
