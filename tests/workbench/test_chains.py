"""Causal chains, their trees, their diagrams and their explanations."""

import re
from random import Random

import pytest

import tbrl
from tbrl.interfaces.rendering import diagrams
from tbrl.language import (
    DIALECTS,
    Kind,
    Params,
    Rule,
    Termination,
    Theory,
    bundled_games,
    get_vocabulary,
    read_theory,
)
from tbrl.prior import Prior, evaluate_theory
from tbrl.workbench.chains import Chains
from tbrl.workbench.explain import explain_subject
from tbrl.workbench.trees import format_tree, iterate_parent_indices

PRIOR = Prior.load()


def assert_matches_the_biases(theory):
    chains, violations = Chains(theory), evaluate_theory(theory, PRIOR).violations
    no_op_rules = {
        text
        for text in chains.unattainable + chains.purposeless
        if theory.dialect != "paper" and "> nothing" in text
    }
    for bias, listed in (("attainability", chains.unattainable), ("purpose", chains.purposeless)):
        violating = {
            text
            for violation in violations[bias]
            if not violation.why.endswith("serves no goal")
            for text in violation.why.split("; ")
        }
        assert set(listed) - no_op_rules <= violating
        assert bool(set(listed) - no_op_rules) == bool(violating)
    trees = [(chains.build_forward_tree(), chains.forward)]
    trees += [
        (chains.build_reverse_tree(termination), chains.reverse[chains.links.format_statement(termination)])
        for termination in theory.terminations
    ]
    for tree, listed in trees:
        tree_statements = {
            text
            for node in tree
            if node.category in ("rule", "goal")
            for text in node.text.split("  [")[0].split("; ")
        }
        assert {text for text in listed if " " in text} == tree_statements
        assert all(node.reason for node in tree[1:])


@pytest.mark.parametrize("name", bundled_games())
def test_the_trees_of_a_bundled_game_agree_with_the_biases(name):
    assert_matches_the_biases(read_theory(name))


@pytest.mark.parametrize("name", ["aliens", "bomberman", "boulderdash", "pacman", "portals", "zelda"])
def test_the_trees_of_a_corpus_game_agree_with_the_biases(corpus, name):
    assert_matches_the_biases(read_theory(corpus / "gvgai" / f"{name}.txt"))


@pytest.mark.parametrize("name", ["bomberman", "eggomania", "glow", "islands", "link", "x-racer"])
def test_every_statement_that_fires_in_play_is_in_the_forward_chain(corpus, name):
    """These games create or place sprites in occupied cells, and exact counts are reached from below."""
    path = corpus / "gvgai" / f"{name}.txt"
    game, chains, rng = tbrl.load(path), tbrl.chains(path), Random(0)
    state, fired = game.reset(seed=0), set()
    for tick in range(150):
        state, report = game.trace(state, rng.choice(["up", "down", "left", "right", "use"]))
        fired.update(
            map(chains.links.format_statement, (*(firing.rule for firing in report.fired), *report.goals))
        )
        state = game.reset(seed=tick) if state.outcome else state
    assert fired
    assert fired <= set(chains.forward)


def test_a_parameter_may_have_an_underscore():
    kinds = (Kind("me", "MovingAvatar"), Kind("door", "Passive"), Kind("wall", "Passive"))
    rule = Rule("wall", "me", "transformToSingleton", Params(stype="door", stype_other="wall"))
    theory = Theory("gvgai", kinds, (rule,))
    assert ("multiplying", "wall") in Chains(theory).causes
    assert "correct_parameters" not in evaluate_theory(theory, PRIOR).broken


def test_the_forward_tree_matches_a_worked_example(special_names_game):
    chains = tbrl.chains(special_names_game)
    assert format_tree(chains.build_forward_tree()).splitlines() == [
        "not can move  (the player steers it)",
        "├─ clé not > bounceForward  (clé and not can meet)",
        "│  └─ clé can move  (the rule moves it)",
        '│     └─ a"b\\ clé > transformTo stype=Wall  (a"b\\ and clé can meet)',
        '│        └─ SpriteCounter stype=a"b\\ limit=0 win=True  (the count of a"b\\ can change)',
        "└─ not is > killSprite  (not and is can meet)",
        "   └─ SpriteCounter stype=not limit=0 win=False  (the count of not can change)",
    ]
    assert {text for text in chains.forward if " " not in text} == {"not", "clé", 'a"b\\', "Wall", "is"}


def test_names_stay_inside_the_labels_of_a_diagram(special_names_game):
    chains = tbrl.chains(special_names_game)
    for format_diagram, string_pattern in (
        (diagrams.format_dot, r'"(?:[^"\\]|\\.)*"'),
        (diagrams.format_mermaid, r'"[^"<>\\]*"'),
    ):
        text = "\n".join(format_diagram(chains))
        assert "clé" in text
        assert re.fullmatch(r"[\w\s{}\[\]()=;,>|-]*", re.sub(string_pattern, "", text), re.ASCII)
    assert r'label="a\"b\\"' in "\n".join(diagrams.format_dot(chains))


EFFECTS = [(dialect, entry) for dialect in DIALECTS for entry in get_vocabulary(dialect).effects.values()]


@pytest.mark.parametrize(
    ("dialect", "entry"), EFFECTS, ids=[f"{dialect}-{entry.name}" for dialect, entry in EFFECTS]
)
def test_every_effect_leads_to_the_steps_of_its_declared_properties(dialect, entry):
    values = {"kind": "third", "effect": "stepBack"}
    params = {
        name: values.get(parameter.type, 1)
        for name, parameter in entry.parameters.items()
        if parameter.required or name == "limit"
    }
    kinds = (Kind("me", "MovingAvatar"), Kind("it", "Passive"), Kind("third", "Passive"))
    rule = Rule("it", "me", entry.name, Params(params))
    chains = Chains(Theory(dialect, kinds, (rule,)))
    has_precondition = any(
        property_name == "needs" and arguments[-1] == "at_least"
        for property_name, *arguments in entry.properties
    )
    assert bool(chains.unattainable) == has_precondition
    steps = {"removes": "dwindling", "makes": "multiplying", "moves": "moving", "gives": "holding"}
    for property_name, *arguments in () if has_precondition else entry.properties:
        if property_name in steps:
            assert (
                steps[property_name],
                *({"patient": "it", "agent": "me"}.get(role, "third") for role in arguments),
            ) in chains.causes


def test_whynot_names_the_missing_link_at_any_depth():
    game = read_theory("collect_the_key")
    door = Termination("SpriteCounter", Params(stype="type4", win=True))
    rules = tuple(rule for rule in game.rules if rule.effect != "collectResource")
    (explanation,) = explain_subject(Chains(Theory("paper", game.kinds, rules, (door,))), door)
    assert (explanation.holds, explanation.missing) == (False, ("no rule gives type3 to type2",))


def test_a_tree_may_be_hundreds_of_nodes_deep():
    kinds = (Kind("k0", "MovingAvatar"), *(Kind(f"k{n}", "Passive") for n in range(1, 120)))
    rules = tuple(Rule(f"k{n + 1}", f"k{n}", "bounceForward") for n in range(119))
    tree = Chains(Theory("paper", kinds, rules)).build_forward_tree()
    assert list(iterate_parent_indices(tree)) == [None, *range(238)]
