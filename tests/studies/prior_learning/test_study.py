"""`tbrl learn-prior` from games to bias files, and the preset `corpus`."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

import tbrl
from tbrl.errors import InputError
from tbrl.interfaces.cli.main import main
from tbrl.language import Rule, Termination, parse, to_vgdl
from tbrl.prior import Prior, replace_statements
from tbrl.studies.prior_learning.flips import build_game_measure

KINDS = parse("""BasicGame unlisted=block
    SpriteSet
        me > MovingAvatar color=White
        fire > Passive color=Red
        box > Passive color=Blue
    InteractionSet
    TerminationSet
""")
PUSH_BIAS = """bias(pushes, 0, per_violation).
violated(pushes, (P, A)) :- rule(P, A, bounceForward).
"""


def sample_games(count, compute_cost, self_rule_cost=0.0):
    """Return exact samples under a cost for each statement, and one for having any rule on a single kind."""
    measure, rng, games = build_game_measure(KINDS), np.random.default_rng(0), []
    odds = measure.probabilities / (1 - measure.probabilities)
    odds *= np.exp([-compute_cost(statement) for statement in measure.statements])
    while len(games) < count:
        indices = np.flatnonzero(rng.random(len(odds)) < odds / (1 + odds))
        game = replace_statements(KINDS, [measure.statements[index] for index in indices])
        if all(rule.patient != rule.agent for rule in game.rules) or rng.random() < math.exp(-self_rule_cost):
            games.append(game)
    return games


def is_push(statement):
    return isinstance(statement, Rule) and statement.effect == "bounceForward"


@pytest.mark.slow
def test_planted_biases_are_recovered():
    def compute_cost(statement):
        if isinstance(statement, Termination):
            return 1.5 * (statement.params["limit"] != 0)
        return -2.5 * (is_push(statement) and statement.patient == "fire")

    games = sample_games(160, compute_cost, self_rule_cost=2.0)
    result = tbrl.learn_prior(games, weight=dict.fromkeys(Prior.load().weights, 0), workers=1)
    learned = {
        (frozenset(literal.to_asp() for literal in result.clauses[bias.name].literals), bias.is_graded): bias
        for bias in result.biases
        if bias.origin == "learned"
    }
    planted = {
        (frozenset({"L != 0"}), True): 1.5,
        (frozenset({"acts(F, moves(patient))", 'colour(P, "red")'}), True): -2.5,
        (frozenset({"P = A"}), False): 2.0,
    }
    assert learned.keys() == planted.keys()
    for key, weight in planted.items():
        assert learned[key].weight == pytest.approx(weight, abs=0.5)
        assert learned[key].high - learned[key].low < 1


def test_command_refits_a_given_bias(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("games").mkdir()
    for index, game in enumerate(sample_games(12, lambda statement: -2 * is_push(statement))):
        Path(f"games/g_{index}.vgdl").write_text(to_vgdl(game))
    Path("games/broken.vgdl").write_text("BasicGame\n    SpriteSet\n        me > Flier\n")
    Path("pushes.lp").write_text(PUSH_BIAS)
    arguments = ["learn-prior", "games", "--out", "out", "--bias", "pushes.lp", "--max-biases", "0", "--json"]
    arguments += [f"--weight={name}=0" for name in Prior.load().weights]
    assert main([*arguments, "--workers", "1"]) == 0
    output = capsys.readouterr()
    report = json.loads(output.out)
    assert "broken.vgdl:3" in output.err
    assert (len(report["games"]), len(report["skipped"])) == (12, 1)
    fitted = report["biases"][-1]
    assert fitted["low"] < -2 < fitted["high"] < 0
    assert report["held_out"]["refitted"] > report["held_out"]["given"]
    assert Prior.load(biases="out").weights == {bias["name"]: bias["weight"] for bias in report["biases"]}
    assert main(arguments) == 0
    assert json.loads(capsys.readouterr().out) == report


@pytest.mark.parametrize(
    ("games", "options", "message"),
    [
        (["bat_cave"], {}, "at least 2 families"),
        (["bat_cave", "no_such_game"], {}, "no such file"),
        (["bat_cave", "sentry_yard"], {"folds": 1}, "folds must be"),
        (["bat_cave", "sentry_yard"], {"max_biases": -1}, "max_biases must be"),
        (["bat_cave", "sentry_yard"], {"without": "chain"}, "did you mean 'chains'"),
        (["bat_cave", "sentry_yard"], {"penalty": {"rule": math.nan}}, "must be above 0"),
    ],
)
def test_bad_input_writes_nothing(tmp_path, games, options, message):
    with pytest.raises(InputError, match=message):
        tbrl.learn_prior(games, out=tmp_path / "out", **options)
    assert not any(tmp_path.iterdir())


def test_reweight_overrides_the_preset_but_not_an_option(tmp_path):
    (path := tmp_path / "weights.lp").write_text('reweight(purpose, "-0.5").\nreweight(win_lose, 2).\n')
    weights = Prior.load("syntactic", path, {"win_lose": 1}).weights
    assert (weights["purpose"], weights["win_lose"], weights["consistency"]) == (-0.5, 1, 0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nreweight(purpos, 1).", "2: no bias is named 'purpos'"),
        ("reweight(purpose, 1).\nreweight(purpose, 2).", "already set on line 1"),
        ('reweight(purpose, "high").', "must be a number"),
        ("reweight(purpose, 1) :- kind(_).", "plain fact"),
    ],
)
def test_bad_reweight(tmp_path, text, message):
    (path := tmp_path / "weights.lp").write_text(text)
    with pytest.raises(InputError, match=message):
        Prior.load(biases=path)


def test_only_the_corpus_preset_loads_the_learned_biases():
    semantic, corpus = Prior.load(), Prior.load("corpus")
    assert len(semantic.weights) == 14
    assert corpus.weights.keys() > semantic.weights.keys()
    wall, apple = (
        tbrl.ask("wasp_orchard", f"avatar {kind} > stepBack", prior="corpus", effort=0.05).probability
        for kind in ("wall", "apple")
    )
    assert wall > 0.7 > 0.5 > apple
