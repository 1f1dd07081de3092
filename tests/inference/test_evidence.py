"""Evidence has two forms, Prolog's replay and clingo's facts, and they must agree."""

from dataclasses import replace
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tbrl
from tbrl.agent.paper.likelihood import TransitionLog, compute_log_likelihoods
from tbrl.engine import Game, Rules
from tbrl.environment.anonymizer import Anonymizer
from tbrl.environment.observation import PLAYER
from tbrl.environment.observation_modes import OBSERVATION_MODES
from tbrl.environment.vgdl import VgdlEnvironment
from tbrl.inference.learner import Learner
from tbrl.language import (
    Kind,
    Level,
    Params,
    Placement,
    Rule,
    Termination,
    Theory,
    parse,
    parse_level,
    parse_line,
)
from tbrl.prior import Prior, TheoryOptimizer

PRIOR = Prior.load()
MODE = OBSERVATION_MODES["rules"]
OBJECT_KINDS = ("a", "b", "c")


def sample_rule(rng, avatar, object_kinds):
    patient, agent = rng.sample([avatar, *object_kinds], 2)
    effect, params = rng.choice(
        [
            *((name, {}) for name in ("nothing", "stepBack", "killSprite", "killBoth", "bounceForward")),
            ("killWithScoreChange", {"value": -1}),
            ("collectResource", {"value": 1, "limit": 1}),
            ("killAll", {"stype": rng.choice(object_kinds)}),
            ("transformTo", {"stype": rng.choice([kind for kind in object_kinds if kind != patient])}),
            ("killIfOtherHasMore", {"resource": rng.choice(object_kinds), "limit": 1}),
            ("killIfHasLess", {"resource": rng.choice(object_kinds), "limit": 0}),
        ]
    )
    return Rule(patient, agent, effect, Params(params))


def sample_termination(rng, kinds):
    return Termination(
        "SpriteCounter", Params(stype=rng.choice(kinds), limit=rng.randrange(4), win=rng.random() < 0.5)
    )


def collect_evidence(game, action_sequences):
    """Return a learner, the log of its transitions, and its anonymizer."""
    environment = VgdlEnvironment(game, anonymizer := Anonymizer(0))
    evidence, log = Learner(game.theory.dialect, MODE, PRIOR), TransitionLog(MODE)
    for actions in action_sequences:
        evidence.start_episode(observation := environment.reset(0))
        for action in actions:
            if observation.outcome is None:
                state = evidence.state
                evidence.observe_transition(action, observation := environment.step(action))
                log.add_transition(evidence.rules, state, action, evidence.state, observation)
    return evidence, log, anonymizer


def compute_total_log_likelihood(evidence, log, *statements):
    theory = replace(
        evidence.seen,
        rules=evidence.seen.rules
        + tuple(statement for statement in statements if isinstance(statement, Rule)),
        terminations=evidence.seen.terminations
        + tuple(statement for statement in statements if isinstance(statement, Termination)),
    )
    transitions = list(log.transitions.values())
    return sum(
        transition.count * log_likelihood
        for transition, log_likelihood in zip(
            transitions, compute_log_likelihoods(Rules(theory), transitions, MODE), strict=True
        )
    )


@pytest.mark.slow
@settings(max_examples=15)
@given(st.integers(0, 10**6))
def test_clingo_allows_a_guess_if_and_only_if_its_replay_has_no_error(seed):
    rng = Random(seed)
    rules = [
        Rule("a", "me", "bounceForward"),
        Rule("b", rng.choice(["me", "a"]), "collectResource", Params(value=1, limit=1)),
    ]
    rules += [sample_rule(rng, "me", OBJECT_KINDS) for _ in range(3)]
    kinds = (Kind("me", "MovingAvatar"), *(Kind(name, "Passive") for name in OBJECT_KINDS))
    theory = Theory("paper", kinds, tuple(dict.fromkeys(rules)), (sample_termination(rng, OBJECT_KINDS),))
    cells = rng.sample([(x, y) for x in range(5) for y in range(5)], 13)
    level = Level(
        5,
        5,
        tuple(Placement(kind, *cell) for kind, cell in zip(("me", *OBJECT_KINDS * 4), cells, strict=True)),
    )
    action_sequences = [rng.choices(["up", "down", "left", "right"], k=25) for _ in range(2)]
    evidence, log, anonymizer = collect_evidence(Game(theory, level), action_sequences)
    assert compute_total_log_likelihood(evidence, log) == 0

    optimizer = TheoryOptimizer(evidence, PRIOR, rng, exhaustive=True)
    optimizer.update_evidence()
    object_kinds = [anonymizer.ids[name] for name in OBJECT_KINDS]
    guesses = [sample_rule(rng, anonymizer.ids["me"], object_kinds) for _ in range(25)]
    guesses += [sample_termination(rng, [PLAYER, *object_kinds]) for _ in range(10)]
    for guess in set(guesses) - set(evidence.seen.statements):
        is_allowed = guess in optimizer.find_best([guess], forbid_additions=True).guesses
        assert is_allowed == (compute_total_log_likelihood(evidence, log, guess) == 0), guess


def test_each_part_of_the_likelihood_has_the_weight_of_table_6():
    # Two pushes take type2 into type3, which it transforms. Then the avatar walks up, on empty cells.
    evidence, log, anonymizer = collect_evidence(
        tbrl.load("fill_the_gaps"), [["right", "right", "right", "up", "up"]]
    )

    def compute_cost(text):
        for name, kind_id in anonymizer.ids.items():
            text = text.replace(name, kind_id)
        return -compute_total_log_likelihood(evidence, log, parse_line(text, evidence.seen))

    assert compute_cost("type4 avatar > killSprite") == 0, "they never collided"
    assert compute_cost("avatar type2 > nothing") == 2 * 10, "it would have fired twice, and changed nothing"
    assert compute_cost("type2 type3 > killSprite") == 10 + 1, (
        "it would have fired once, and changed the state"
    )
    assert compute_cost("SpriteCounter stype=type3 limit=2 win=True") == 3 * 20, (
        "it would have ended three steps"
    )


def test_collisions_without_effect_and_nonterminal_counts_are_evidence():
    evidence, _, anonymizer = collect_evidence(tbrl.load("collect_the_key"), [["left", "left"]])
    avatar, wall = anonymizer.ids["avatar"], anonymizer.ids["type5"]
    assert evidence.seen.statements == ()
    assert set(evidence.inventories) == {(avatar, wall), (wall, avatar)}
    assert evidence.obstacles == {wall}
    assert evidence.get_min_nonwinning_count(anonymizer.ids["type4"]) == 2


def test_a_preempted_rule_is_ordered_after_the_rule_that_fired():
    theory = parse(
        """BasicGame
        SpriteSet
            box > Passive
            pit > Passive
            lid > Passive
        LevelMapping
            b > box
            p > pit
            l > pit lid
        InteractionSet
            box avatar > bounceForward
            box lid > undoAll
            box pit > killSprite
        """
    )
    # The open pit's rule is observed first. In that order, the box would fall into the covered pit too.
    game = Game(theory, parse_level("lbA\n..b\n..p", theory, "level"))
    evidence, log, _ = collect_evidence(game, [["down", "up", "left"]])
    assert [rule.effect for rule in evidence.seen.rules] == ["bounceForward", "undoAll", "killSprite"]
    assert compute_total_log_likelihood(evidence, log) == 0
