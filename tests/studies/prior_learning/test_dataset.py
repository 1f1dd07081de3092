"""The regression's columns equal what clingo derives from the written bias files."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest

from tbrl.environment.level_cues import compute_cues
from tbrl.language import format_statement, parse, read_theory
from tbrl.prior import Prior, evaluate_theory, replace_statements
from tbrl.studies.prior_learning.dataset import Dataset
from tbrl.studies.prior_learning.flips import build_game_measure, compute_flips, decode_flips, encode_flips
from tbrl.studies.prior_learning.grammar import Clause, build_grammar
from tbrl.studies.prior_learning.projection import project_theory
from tbrl.studies.prior_learning.results import FittedBias, LearnedPrior

GAME = """BasicGame
    SpriteSet
        wall > Immovable
        coin > Resource
        door > Portal stype=wall
        enemy >
            bat > RandomNPC
            rat > RandomNPC
        avatar > MovingAvatar
            weak >
            strong >
    InteractionSet
        {}
    TerminationSet
        {}
"""


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("enemy wall > stepBack", ["bat wall > stepBack", "rat wall > stepBack"]),
        ("bat weak > killSprite scoreChange=5", ["bat weak > killSprite scoreChange=1"]),
        ("weak bat > killIfFromAbove scoreChange=-1", ["weak bat > killSprite"]),
        (
            "weak coin > transformTo stype=strong killSecond=True",
            ["coin weak > killSprite", "weak coin > transformTo stype=strong"],
        ),
        (
            "door weak > killIfOtherHasMore resource=coin limit=7",
            ["door weak > killIfOtherHasMore resource=coin limit=1"],
        ),
        ("weak door > teleportToExit", []),
        ("weak door > transformToAll stype=weak stypeTo=strong", ["weak door > transformTo stype=strong"]),
        ("bat EOS > stepBack", []),
        ("Timeout limit=1500 win=False", ["Timeout limit=1000 win=False"]),
        (
            "MultiSpriteCounter stype1=bat stype2=coin limit=0 win=True",
            ["SpriteCounter stype=bat limit=0 win=True", "SpriteCounter stype=coin limit=0 win=True"],
        ),
    ],
)
def test_projection(statement, expected):
    theory = parse(GAME.format(*((statement, "") if ">" in statement else ("", statement))), dialect="gvgai")
    measure = build_game_measure(theory)
    indices, context = project_theory(theory, measure)
    assert sorted(format_statement(measure.statements[index], "gvgai") for index in indices) == expected
    assert context == (() if expected else theory.statements)


def test_columns_match_clingo(tmp_path):
    game, rng = read_theory("sentry_yard"), Random(0)
    measure = build_game_measure(replace(game, cues=compute_cues(game)))
    statements = [measure.statements[index] for index in sorted(project_theory(game, measure).indices)]
    theory, given = replace_statements(measure.theory, statements), Prior.load()
    grammar = build_grammar([theory])
    flips = decode_flips(encode_flips(compute_flips(theory, measure, given, grammar, "seed")))
    dataset = Dataset([flips], ["family"], grammar)
    clauses = [
        Clause(scope, (rng.randrange(len(scope.static_literals)),) * (index % 2), index, rng.random() < 0.8)
        for scope in grammar
        for index in range(len(scope.relational_literals))
    ]
    clauses += [Clause(scope, (n,)) for scope in grammar[:4] for n in range(len(scope.static_literals[:70]))]
    named = {f"{clause.format_name()}_{index}": clause for index, clause in enumerate(clauses)}
    biases = [
        FittedBias(name, "learned", clause.is_graded, 1, 0, 0, 2, 0, 0, clause.format_body())
        for name, clause in named.items()
    ]
    biases.append(FittedBias("purpose", "fixed", False, 0.5, 0))
    LearnedPrior(biases, [], [], dict.fromkeys(("given", "refitted", "learned"), 0), named, {}).save(tmp_path)
    prior = Prior.load(biases=tmp_path)
    assert prior.weights["purpose"] == 0.5

    columns = {name: dataset.build_clause_column(clause) for name, clause in named.items()}
    columns |= {name: dataset.build_bias_column(index, False) for index, name in enumerate(given.weights)}
    removals = np.flatnonzero(dataset.is_present & (dataset.multiplicities > 0))
    penalties = evaluate_theory(theory, prior).penalties
    for row, removed in list(zip(removals, statements, strict=True))[::3]:
        reduced = replace_statements(theory, [each for each in statements if each != removed])
        reduced_penalties = evaluate_theory(reduced, prior).penalties
        for name, (rows, values) in columns.items():
            expected = reduced_penalties.get(name, 0) - penalties.get(name, 0)
            assert values[rows == row].sum() == expected, (name, removed)
    # The importance sample stands for the whole measure.
    probabilities = 1 / (1 + np.exp(-dataset.log_odds))
    assert dataset.multiplicities @ probabilities == pytest.approx(measure.probabilities.sum(), rel=0.02)
