"""Under ambiguous evidence, a user's bias changes a class, a threshold, a termination and a prediction."""

from pathlib import Path

import pytest

import tbrl
from tbrl.environment.vgdl import VgdlEnvironment
from tbrl.language import get_hierarchy, parse_line

BIAS_DIRECTORY = Path(__file__).parents[1] / "cases" / "biases"


@pytest.fixture
def write_bias(tmp_path):
    def write(condition):
        (path := tmp_path / "bias.lp").write_text(f"bias(mine, 20).\nviolated(mine, why) :- {condition}.\n")
        return path

    return write


def test_a_bias_changes_a_class(build_game, create_simulator):
    # A random walker takes the same six steps with a small positive probability.
    game = build_game(
        "gvgai", "me > MovingAvatar; ghost > Chaser stype=me", "", "A........ ......... ......... ........g"
    )

    def infer_class(**options):
        simulator = create_simulator("gvgai", **options).run_scripts(game, "w" * 8)
        probabilities = simulator.agent.posterior.get_class_probabilities("ghost")
        chaser_probability = sum(p for kind, p in probabilities.items() if kind.sprite_class == "Chaser")
        return get_hierarchy(simulator.get_working_theory())["ghost"].sprite_class, chaser_probability

    sprite_class, chaser_probability = infer_class()
    assert sprite_class == "Chaser"
    assert chaser_probability > 0.5
    sprite_class, chaser_probability = infer_class(bias=BIAS_DIRECTORY / "no_chasers.lp")
    assert sprite_class != "Chaser"
    assert chaser_probability < 0.01


def test_a_bias_changes_a_threshold(build_game, create_simulator, write_bias):
    # The door stays with 0 keys and is removed with 3, so its threshold is 1, 2 or 3.
    game = build_game(
        "gvgai",
        "me > MovingAvatar; key > Resource limit=5; door > Immovable",
        "key me > collectResource; door me > killIfOtherHasMore resource=key limit=2",
        "dAkkk",
    )
    rules = {
        limit: parse_line(f"door me > killIfOtherHasMore resource=key limit={limit}", game.theory)
        for limit in (1, 2, 3)
    }

    def infer_threshold(**options):
        simulator = create_simulator("gvgai", **options).run_scripts(game, "lrrrrllll")
        probabilities = {n: simulator.agent.posterior.estimate_probability(r) for n, r in rules.items()}
        return [n for n, rule in rules.items() if rule in simulator.get_working_theory().rules], probabilities

    thresholds, probabilities = infer_threshold()
    assert thresholds == [1]
    assert 0.05 < probabilities[3] < 0.5
    bias = write_bias("line(_, _, F), form(F, _, killIfOtherHasMore), not setting(F, limit, 3)")
    thresholds, probabilities = infer_threshold(bias=bias)
    assert thresholds == [3]
    assert probabilities[3] > 0.95


@pytest.mark.parametrize(("colour", "kind", "other_kind"), [("red", "box", "pit"), ("blue", "pit", "box")])
def test_a_bias_changes_a_termination(build_game, create_simulator, write_bias, colour, kind, other_kind):
    # The last box and the last pit are removed in the winning step.
    game = build_game(
        "paper",
        "me > MovingAvatar color=White; box > Passive color=Red; pit > Passive color=Blue",
        "box me > bounceForward; box pit > killBoth",
        "Ab.p",
        "SpriteCounter stype=pit limit=0 win=True",
    )
    expected, other = (
        parse_line(f"SpriteCounter stype={name} limit=0 win=True", game.theory) for name in (kind, other_kind)
    )
    unbiased_posterior = create_simulator("paper").run_scripts(game, "rr").agent.posterior
    assert 0.2 < unbiased_posterior.get_termination_probabilities()[other] < 0.8
    bias = write_bias(f'goal(K, _, win), not colour(K, "{colour}")')
    simulator = create_simulator("paper", bias=bias).run_scripts(game, "rr")
    probabilities = simulator.agent.posterior.get_termination_probabilities()
    assert simulator.get_working_theory().terminations == (expected,)
    assert probabilities[expected] > 0.95
    assert probabilities.get(other, 0) < 0.05


def test_key_colour_predicts_that_the_blue_key_opens_the_blue_door():
    game = tbrl.load(BIAS_DIRECTORY / "vault.vgdl")
    rule = parse_line("bluedoor avatar > killIfOtherHasMore resource=bluekey limit=1", game.theory)

    def predict_opening(**options):
        agent = tbrl.Agent("gvgai", observe="rules", **options)
        environment = VgdlEnvironment(game, agent.anonymizer, "rules")
        agent.start_episode(environment.reset(0))
        # The avatar collects the red key, opens the red door, fills the water and collects the blue key.
        for action in ["up", "up", "down"] + ["right"] * 9:
            agent.observe_transition(action, environment.step(action))
        assert environment.state.resources() == {"redkey": 1, "bluekey": 1}
        distribution = agent.posterior.predict_collision("avatar", "bluedoor")
        return sum(p for rules, p in distribution.items() if rule in rules)

    assert predict_opening() < 0.15
    assert predict_opening(bias=BIAS_DIRECTORY / "key_colour.lp") > 0.5


@pytest.mark.parametrize(
    ("script", "declaration"),
    [
        # The red door has blocked the avatar without the key, so it is known to need one.
        ("urrlud" + "r" * 9, "bias(key_has_door, 8)."),
        # The red door may open for anyone, which only a cost for each door makes irrelevant to the blue one.
        pytest.param("uud" + "r" * 9, "bias(key_has_door, 8, per_violation).", marks=pytest.mark.slow),
    ],
)
def test_key_colour_predicts_the_same_from_states(create_simulator, tmp_path, script, declaration):
    """`changeResource killResource=True` also explains a collected key, and must not evade the bias."""
    text = (BIAS_DIRECTORY / "key_colour.lp").read_text().replace("bias(key_has_door, 8).", declaration)
    (bias := tmp_path / "key_colour.lp").write_text(text)
    game = tbrl.load(BIAS_DIRECTORY / "vault.vgdl")
    rule = parse_line("bluedoor avatar > killIfOtherHasMore resource=bluekey limit=1", game.theory)
    simulator = create_simulator("gvgai", bias=bias).run_scripts(game, script)
    assert simulator.state.resources() == {"redkey": 1, "bluekey": 1}
    distribution = simulator.agent.posterior.predict_collision("avatar", "bluedoor")
    assert sum(p for rules, p in distribution.items() if rule in rules) > 0.5
