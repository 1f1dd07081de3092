"""`proven` covers every theory of the dialect, and not only the candidates that were searched."""

from pathlib import Path
from random import Random

import pytest

import tbrl
from tbrl.language import bundled_games, parse, read_theory, validate
from tbrl.prior import HypothesisSpace, Prior, evaluate_theory, replace_statements
from tbrl.prior.compiler.bias_analysis import analyze_biases
from tbrl.prior.optimality import compute_upper_bound
from tbrl.workbench.evidence_parser import build_evidence_summary
from tbrl.workbench.theories import find_best_theories

CASES = Path(__file__).parents[1] / "cases"
VAULT, KEY_COLOUR = CASES / "biases" / "vault.vgdl", CASES / "biases" / "key_colour.lp"
PRIOR = Prior.load()
SPRITE_SET = "SpriteSet\n avatar > MovingAvatar\n wall > Immovable\n"


def load_prior(tmp_path, rules, weight=20):
    path = tmp_path / "custom.lp"
    path.write_text(f"bias(custom, {weight}).\n{rules}\n")
    return Prior.load(biases=path)


def find_best_theory(evidence_summary, prior):
    """Return the best theory, after checking that it is valid VGDL with the score that it is listed with."""
    (best,) = find_best_theories(evidence_summary, prior, 1)
    validate(parse(best.vgdl, dialect=best.theory.dialect))
    assert evaluate_theory(best.theory, prior, evidence_summary.obstacles).log_prior == best.log_prior
    return best


def assert_true_game_is_no_better(game, seed):
    """The evidence is a random subset of the game's statements, so the game fits it."""
    rng = Random(seed)
    evidence_summary = build_evidence_summary(game)
    evidence_summary.seen = replace_statements(
        evidence_summary.seen, [statement for statement in game.statements if rng.random() < 0.7]
    )
    best = find_best_theory(evidence_summary, PRIOR)
    assert best.proven
    assert best.log_prior >= evaluate_theory(game, PRIOR).log_prior


def test_the_vault_reaches_the_score_of_the_true_game():
    (best,) = tbrl.theories(VAULT, 1, given="redkey avatar > collectResource", bias=KEY_COLOUR)
    assert (best.log_prior, best.proven) == (66, True)
    assert tbrl.check(VAULT, bias=KEY_COLOUR).log_prior == 66


@pytest.mark.parametrize("dialect", ["paper", "gvgai", "empa"])
def test_resource_rules_are_candidates_in_every_dialect(dialect):
    key_class = "Passive" if dialect == "paper" else "Resource"
    game = parse(f"{SPRITE_SET} key > {key_class}\n", dialect=dialect)
    rules = replace_statements(game, HypothesisSpace(build_evidence_summary(game)).statements).rules
    signatures = {
        (rule.patient, rule.agent, rule.effect, rule.params.get("resource"), rule.params.get("limit"))
        for rule in rules
    }
    assert ("wall", "avatar", "killIfOtherHasMore", "key", 1) in signatures
    assert ("avatar", "wall", "killIfHasLess", "key", 0) in signatures
    assert ("key", "avatar", "collectResource") in {rule[:3] for rule in signatures}


@pytest.mark.parametrize(
    ("dialect", "condition"),
    [
        ("gvgai", "rule(_, _, spawnIfHasMore(_, _))"),
        ("gvgai", "rule_family(_, _, steer)"),
        ("gvgai", "goal_above(_, _, win)"),
        ("gvgai", "rule(_, time, _)"),
        ("empa", "rule(_, eos, wrapAround)"),
        ("empa", "timeout(T, loss), T > 2000"),
        ("empa", "points(_, _, V), V < 0"),
        ("paper", "points(_, _, V), V > 10"),
        ("paper", "goal(_, 9, _)"),
    ],
)
def test_a_statement_that_a_bias_requires_is_found(tmp_path, dialect, condition):
    prior = load_prior(tmp_path, f"found :- {condition}.\nviolated(custom, none) :- not found.")
    best = find_best_theory(build_evidence_summary(parse(SPRITE_SET, dialect=dialect)), prior)
    assert "custom" not in best.broken


@pytest.mark.parametrize(
    ("dialect", "condition", "statement"),
    [
        ("paper", "points(_, _, V), V * V = 49", "killWithScoreChange value=7"),
        ("gvgai", "line(_, _, F), setting(F, repeat, 2)", "killSprite repeat=2"),
    ],
)
def test_a_search_that_misses_a_better_theory_is_not_proven(tmp_path, dialect, condition, statement):
    prior = load_prior(tmp_path, f"found :- {condition}.\nviolated(custom, none) :- not found.")
    better = parse(f"{SPRITE_SET}InteractionSet\n wall avatar > {statement}\n", dialect=dialect)
    best = find_best_theory(build_evidence_summary(better), prior)
    assert evaluate_theory(better, prior).log_prior > best.log_prior
    assert not best.proven


def test_a_threshold_above_the_observed_inventory_is_found(tmp_path):
    rules = "found :- rule(_, A, killIfOtherHasMore(R)), avatar(A), colour(R, _).\n"
    prior = load_prior(tmp_path, f"{rules}violated(custom, none) :- not found.")
    evidence_summary = build_evidence_summary(
        parse(f"{SPRITE_SET} key > Passive color=Red\n", dialect="paper")
    )
    for other in ("wall", "key"):
        evidence_summary.inventories |= {("avatar", other): {(("key", 2),)}, (other, "avatar"): {()}}
    best = find_best_theory(evidence_summary, prior)
    assert "custom" not in best.broken
    assert "killIfOtherHasMore res=key lim=3" in best.vgdl


def test_a_weight_below_the_cost_resolution_proves_nothing(tmp_path):
    rules = "violated(custom, K) :- kind(K), not avatar(K), avatar(A), not rule(A, K, killAll(A))."
    prior = load_prior(tmp_path, rules, '"0.0004"').replace_weights(dict.fromkeys(PRIOR.weights, 0))
    best = find_best_theory(build_evidence_summary(parse(SPRITE_SET, dialect="paper")), prior)
    assert best.proven == (best.log_prior == 0.0004)


@pytest.mark.parametrize(
    ("given", "broken"),
    [
        (["SpriteCounter stype=wall limit=2 win=True"], ("non_arbitrary",)),
        (["wall avatar > killSprite", "avatar wall > cloneSprite"], ("unique_effects",)),
    ],
)
def test_a_bias_that_the_evidence_breaks_irreparably_does_not_prevent_a_proof(given, broken):
    best = find_best_theory(build_evidence_summary(parse(SPRITE_SET, dialect="empa"), given), PRIOR)
    assert (best.broken, best.proven) == (broken, True)


def test_an_observed_condition_with_threshold_0_needs_no_resource():
    game = parse(f"{SPRITE_SET} key > Resource\n", dialect="gvgai")
    given = ["wall avatar > killIfOtherHasMore resource=key", "met key avatar", "met avatar wall"]
    evidence_summary = build_evidence_summary(
        game, [*given, "met avatar avatar", "met key wall", "met key key"]
    )
    assert "attainability" not in find_best_theory(evidence_summary, PRIOR).broken


@pytest.mark.parametrize("seed", range(5))
def test_no_superset_of_the_observed_statements_exceeds_the_upper_bound(seed):
    rng = Random(seed)
    prior = Prior.load(biases=KEY_COLOUR)
    prior = prior.replace_weights({name: rng.choice([-2, 3]) for name in prior.weights})
    game = read_theory(VAULT)
    evidence_summary = build_evidence_summary(game)
    observed = rng.sample(game.statements, rng.randrange(4))
    evidence_summary.seen = replace_statements(evidence_summary.seen, observed)
    bound = compute_upper_bound(evidence_summary, prior, analyze_biases(prior))
    for count in (0, 2, len(game.statements)):
        superset = replace_statements(game, dict.fromkeys([*observed, *rng.sample(game.statements, count)]))
        assert evaluate_theory(superset, prior).log_prior <= bound


@pytest.mark.parametrize("game", [*list(bundled_games())[::4], VAULT], ids=lambda game: Path(game).stem)
def test_a_proven_theory_scores_at_least_as_much_as_the_true_game(game):
    assert_true_game_is_no_better(read_theory(game), seed=0)


@pytest.mark.parametrize("name", ["gvgai/bait.txt", "empa/butterflies.txt", "empa/watergame.txt"])
def test_a_proven_theory_scores_at_least_as_much_as_a_corpus_game(corpus, name):
    assert_true_game_is_no_better(read_theory(corpus / name), seed=0)
