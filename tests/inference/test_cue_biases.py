"""Biases on cues in the sampler, the workbench and the agent, against closed forms and whole groundings."""

import math
from dataclasses import replace
from random import Random

import numpy as np
import pytest

import tbrl
from tbrl.environment.level_cues import attach_cues
from tbrl.inference.sampling.grounding import GroundingStep, list_required
from tbrl.inference.sampling.population import Population
from tbrl.inference.sampling.sampler import sample
from tbrl.language import parse_line
from tbrl.prior import Prior, replace_statements
from tbrl.prior.base_measure import build_base_measure
from tbrl.prior.bias_inputs import select_user_files
from tbrl.prior.scorer import Scorer
from tbrl.workbench.evidence_parser import build_evidence_summary

LONE_GOAL = """bias(lone_goal, 4).
has_lone_goal :- cue(K, lone), goal(K, 0, win).
violated(lone_goal, "no lone kind is the goal") :- not has_lone_goal."""
MENACE = """bias(menace, 3, per_violation).
deadly(K) :- avatar(A), rule(A, K, E), would(rule(A, K, E), removes(A)).
violated(menace, K) :- cue(K, approaches), not deadly(K)."""
WIN = "SpriteCounter stype={} limit=0 win=True"


@pytest.fixture
def write_bias(tmp_path):
    def write(text):
        (path := tmp_path / "bias.lp").write_text(text)
        return path

    return write


def test_exchanging_two_kinds_in_the_sampler_respects_their_cues(build_game, write_bias):
    """With one bias the terminations are independent, and only the lone kind's odds rise by exp(4)."""
    game = build_game("paper", "me > MovingAvatar; hut > Passive; fern > Passive", "", "Ahff")
    prior = select_user_files(Prior.load(biases=write_bias(LONE_GOAL)))
    theory = attach_cues(replace(game.theory, levels=(game.level,)), prior)
    hut, fern = (parse_line(WIN.format(name), theory) for name in ("hut", "fern"))
    measure = build_base_measure(theory)
    base = measure.probabilities[measure.find_index(hut)]
    samples = sample(build_evidence_summary(theory), prior, focus=[hut, fern], effort=0.2)
    assert samples.probability(fern).probability == pytest.approx(base, rel=0.15)
    expected = base * math.exp(4) / (base * math.exp(4) + 1 - base)
    assert samples.probability(hut).probability == pytest.approx(expected, abs=0.03)


def test_the_agent_fears_only_the_kind_that_approaches(build_game, create_simulator, write_bias):
    game = build_game(
        "gvgai",
        "me > MovingAvatar; wolf > Chaser stype=me speed=0.5; deer > Fleeing stype=me speed=0.5",
        "",
        "A.d......... ............ ............ ............ ...........w",
    )
    posterior = create_simulator("gvgai", bias=write_bias(MENACE)).run_scripts(game, "w" * 8).agent.posterior
    wolf, deer = (posterior.estimate_probability(f"me {name} > killSprite") for name in ("wolf", "deer"))
    assert wolf > 0.4 > 0.3 > deer


def test_a_query_reads_the_agents_cues_under_any_prior(build_game, create_simulator):
    game = build_game("paper", "me > MovingAvatar; hut > Passive; fern > Passive", "", "A.hff")
    posterior = create_simulator("paper").run_scripts(game, "r").agent.posterior
    assert posterior.estimate_query_probability('cue("hut", lone)') == pytest.approx(1)
    assert posterior.estimate_query_probability('cue("fern", lone)') == 0


def test_a_record_replaces_the_cues_of_the_levels(tmp_path):
    """The first wasp appears in the eighth tick."""
    tbrl.solve("wasp_orchard", theory="wasp_orchard", runs=1, max_steps=2, out=tmp_path / "record")
    summary = build_evidence_summary(tbrl.load("wasp_orchard").theory, record=tmp_path / "record")
    assert {kind for kind, _ in summary.seen.cues} == {"apple", "nest", "wall", "web"}


def test_a_patched_grounding_scores_as_a_whole_one(build_game, write_bias):
    """The new rule differs from a candidate only in its points, which only `informativeness` would read."""
    game = build_game("gvgai", "me > MovingAvatar; gem > Passive; wall > Passive", "", "Agw")
    bias = write_bias("bias(rich, 1, per_violation). violated(rich, (P, A)) :- points(P, A, V), V > 3.")
    prior, summary = Prior.load(biases=bias), build_evidence_summary(game.theory)
    population = Population(prior, Random(0))
    population.update(summary, may_defer=True)
    rule = parse_line("gem me > killSprite scoreChange=5", game.theory)
    summary = replace(summary, seen=replace_statements(summary.seen, [rule]))
    assert population.choose_step(summary, may_defer=True) is GroundingStep.PATCH
    assert population.choose_step(summary, may_defer=False) is GroundingStep.REPLACE
    measure = population.update(summary, may_defer=True).measure
    assert not population.is_exact
    theories = np.random.default_rng(0).integers(len(measure.statements), size=(200, 5))
    theories[:, 0] = measure.find_index(*list_required(summary))
    patched = population._grounding.scorer.count_violations(theories) > 0
    expected = Scorer(measure.theory, measure.statements, prior).count_violations(theories) > 0
    is_compared = np.array(list(prior.weights)) != "informativeness"
    assert patched[:, list(prior.weights).index("rich")].all()
    assert np.array_equal(patched[:, is_compared], expected[:, is_compared])
