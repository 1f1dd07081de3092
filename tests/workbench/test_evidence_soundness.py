"""No play refutes a true statement, and evidence holds only what the player observed."""

import csv
import json
from dataclasses import replace
from itertools import product
from pathlib import Path
from random import Random

import pytest

import tbrl
from tbrl.engine import Game
from tbrl.inference.sampling.conditioning import condition_measure
from tbrl.inference.sampling.sampler import sample
from tbrl.interfaces.replay.belief_timeline import build_belief_timeline
from tbrl.language import (
    Level,
    Placement,
    get_hierarchy,
    parse,
    parse_level,
    parse_line,
    read_game,
    read_theory,
)
from tbrl.prior import Prior
from tbrl.prior.base_measure import compile_base_measure
from tbrl.records import Header, Recorder, read_record
from tbrl.workbench.evidence_parser import build_evidence_summary

pytestmark = pytest.mark.filterwarnings("ignore::tbrl.errors.InputWarning")

PARENT_GOAL = Path(__file__).parents[1] / "cases" / "answers" / "parent_goal.vgdl"
MODES = ("rules", "events")
DIALECTS = ("paper", "gvgai", "empa", "colas", "py-vgdl")
DOOR_GAME = """BasicGame unlisted=block
    SpriteSet
        me > MovingAvatar
        key > Passive
        door > Passive
    LevelMapping
        A > me
        k > key
        d > door
    InteractionSet
        key me > collectResource value=1 limit=1
        door me > killIfOtherHasMore res=key lim=1
    TerminationSet
        SpriteCounter stype=door limit=0 win=True
"""
DOOR_RULE = "door me > killIfOtherHasMore res=key lim=1"
DOOR_WIN = "SpriteCounter stype=door limit=0 win=True"


def record_runs(directory, game, runs, observe="rules"):
    with Recorder(directory, Header(1, settings={"observe": observe})) as recorder:
        for seed, actions in enumerate(runs):
            recorder.record_start(game, seed)
            state = game.reset(seed)
            for action in actions:
                if not state.outcome:
                    state, report = game.trace(state, action)
                    recorder.record_step(game.theory, action, state, report)
    return directory


def record_text(directory, text, level, actions, observe="rules"):
    """Return the paths of the game and of a record of one run."""
    (path := directory / "game.vgdl").write_text(text)
    theory = parse(text)
    game = Game(theory, parse_level(level, theory, "level"))
    return path, record_runs(directory / "record", game, [actions.split()], observe)


def get_probability(game, statement, **evidence):
    return tbrl.ask(game, statement, effort=0.02, **evidence).probability


def is_refuted(game, statement, **evidence):
    evidence_summary = build_evidence_summary(read_theory(game), **evidence)
    return compute_base_probabilities(evidence_summary, [parse_line(statement, evidence_summary.seen)]) == [0]


def compute_base_probabilities(evidence_summary, statements):
    """Return the probabilities that `ask` starts from, before any bias."""
    explanations = evidence_summary.list_explanations(statements)
    required = [
        *evidence_summary.seen.statements,
        *statements,
        *(statement for group in explanations for statement in group),
    ]
    measure, _ = compile_base_measure(evidence_summary.seen, Prior((), {}), required, among=())
    probabilities, *_ = condition_measure(measure, evidence_summary, (), statements, explanations)
    return [probabilities[measure.find_index(statement)] for statement in statements]


def list_true_statements(theory):
    """Return the theory's statements, and each rule's instances for leaf kinds."""
    get_leaves = get_hierarchy(theory).get_leaves
    instances = (
        replace(rule, patient=patient, agent=agent)
        for rule in theory.rules
        for patient, agent in product(get_leaves(rule.patient), get_leaves(rule.agent))
    )
    return list(dict.fromkeys((*theory.statements, *instances)))


def generate_game(rng, dialect):
    """Return a small game with parent kinds, resources, and several rules on one pair."""
    names, leaves = ["me", "a", "b", "c", "group"], ["a", "b", "c"]
    effects = ["stepBack", "killSprite", "bounceForward", "transformTo stype={kind}"]
    effects += ["killIfOtherHasMore resource=c limit={limit}", "killIfHasLess resource=c limit={limit}"]
    terminations = ["SpriteCounter stype={name} limit={limit}"]
    if dialect == "paper":
        effects += ["nothing", "killBoth", "collectResource value=1 limit=2"]
    else:
        effects += ["undoAll", "killIfFromAbove", "collectResource", "killIfHasMore resource=c limit={limit}"]
        effects += ["changeResource resource=c value=1", "changeResource resource=c value=-1"]
        terminations += [
            "MultiSpriteCounter stype1={kind} limit=5",
            "MultiSpriteCounter stype1=a stype2=c limit={limit}",
        ]
    if dialect == "gvgai":
        effects += ["killIfFrontal", "shieldFrom stype={kind} ftype=killSprite"]

    def fill_template(templates):
        return rng.choice(templates).format(
            kind=rng.choice(leaves), name=rng.choice(names), limit=rng.randrange(3)
        )

    pairs = [rng.sample(["me", rng.choice(names[1:])], 2) for _ in range(5)]
    pairs += [rng.choices(names[1:], k=2) for _ in range(3)]
    theory = parse(
        "\n".join(
            [
                "SpriteSet\n me > MovingAvatar\n group > Passive\n  a >\n  b >",
                " c > Passive" if dialect == "paper" else " c > Resource limit=2",
                "InteractionSet\n a me > bounceForward",
                *(f" {patient} {agent} > {fill_template(effects)}" for patient, agent in pairs),
                "TerminationSet",
                *(f" {fill_template(terminations)} win={rng.random() < 0.5}" for _ in range(2)),
            ]
        ),
        dialect=dialect,
    )
    cells = rng.sample(list(product(range(4), repeat=2)), 10)
    placements = (Placement(kind, *cell) for kind, cell in zip(["me", *leaves * 3], cells, strict=True))
    return Game(theory, Level(4, 4, tuple(placements)))


def record_random_play(directory, game, rng, observe, step_count):
    runs = [rng.choices(game.actions, k=step_count) for _ in range(2)]
    return build_evidence_summary(game.theory, record=record_runs(directory, game, runs, observe))


@pytest.mark.parametrize(
    "seed", [0, pytest.param(1, marks=pytest.mark.slow), pytest.param(2, marks=pytest.mark.slow)]
)
@pytest.mark.parametrize(("dialect", "observe"), list(product(DIALECTS, MODES)))
def test_no_play_refutes_a_true_statement_of_a_generated_game(tmp_path, dialect, observe, seed):
    rng = Random(f"{dialect} {observe} {seed}")
    game = generate_game(rng, dialect)
    evidence_summary = record_random_play(tmp_path, game, rng, observe, 20)
    statements = list_true_statements(game.theory)
    probabilities = compute_base_probabilities(evidence_summary, statements)
    assert [
        statement for statement, probability in zip(statements, probabilities, strict=True) if not probability
    ] == []
    assert set(evidence_summary.seen.statements) <= set(statements)


def test_no_play_refutes_a_true_statement_of_a_corpus_game(corpus, tmp_path):
    with (corpus / "index.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["corpus"] in ("gvgai", "empa")]
    for index, row in enumerate(rows[::60]):
        game = Game(*read_game(corpus / row["corpus"] / f"{row['game']}.txt")[0])
        evidence_summary = record_random_play(tmp_path / str(index), game, Random(0), MODES[index % 2], 15)
        unseen = [
            statement
            for statement in game.theory.statements
            if statement not in evidence_summary.seen.statements
        ]
        assert list(filter(evidence_summary.refutes, unseen)) == [], row["game"]


def test_the_count_of_a_leaf_does_not_refute_a_termination_on_its_parent(tmp_path):
    record = record_runs(tmp_path, tbrl.load(PARENT_GOAL), [["right"]])
    win = "SpriteCounter stype={} limit={} win=True".format
    assert get_probability(PARENT_GOAL, win("coin", 0), record=record) > 0
    assert is_refuted(PARENT_GOAL, win("coin", 1), record=record)
    assert is_refuted(PARENT_GOAL, win("gold", 0), record=record)
    assert not is_refuted(PARENT_GOAL, win("coin", 0), given="count gold 0")
    assert is_refuted(PARENT_GOAL, win("coin", 1), given="count coin 1")


def test_a_termination_on_a_parent_does_not_imply_one_on_a_leaf(tmp_path):
    record = record_runs(tmp_path, tbrl.load(PARENT_GOAL), [["right", "right"]])
    evidence_summary = build_evidence_summary(theory := read_theory(PARENT_GOAL), record=record)
    terminations = [
        parse_line(f"SpriteCounter stype={kind} limit=0 win=True", theory)
        for kind in ("coin", "gold", "silver")
    ]
    coin, gold, silver = compute_base_probabilities(evidence_summary, terminations)
    assert (coin, gold) == (1, 0) and silver < 1


@pytest.mark.parametrize(
    ("dialect", "statement", "expected"),
    [
        ("gvgai", "wall avatar > killSprite", False),
        ("empa", "wall avatar > stepBack", False),
        ("empa", "wall avatar > killSprite", True),
    ],
)
def test_a_rule_is_refuted_only_if_no_order_preempts_it(tmp_path, dialect, statement, expected):
    # GVGAI runs rules in the order of the file. EMPA runs every kill before any stepBack.
    text = f"BasicGame dialect={dialect}\n SpriteSet\n  wall > Immovable\n  avatar > MovingAvatar\n"
    game, record = record_text(tmp_path, text + " InteractionSet\n  avatar wall > stepBack", "Aw", "right")
    assert is_refuted(game, statement, record=record) == expected


def test_a_preempted_rule_of_watergame_has_a_positive_probability(corpus, tmp_path):
    path = corpus / "empa" / "watergame.txt"
    game = tbrl.load(path)
    record = record_runs(tmp_path, game, [["down"] * 3])
    assert ("box", "wall") in build_evidence_summary(game.theory, record=record).inventories
    assert not is_refuted(path, "wall box > stepBack", record=record)


def test_an_event_leaves_its_condition_open(tmp_path):
    game, record = record_text(tmp_path, DOOR_GAME, "Akdd", "right right", "events")
    evidence_summary = build_evidence_summary(theory := parse(DOOR_GAME), record=record)
    assert evidence_summary.seen.statements == theory.rules[:1]

    # With no bias, P(rule | at least one of the rules that explain the event) has a closed form.
    (explanations,) = evidence_summary.list_explanations()
    expected_texts = [DOOR_RULE, "door me > killSprite"]
    expected_texts += [f"door me > killIfHasLess res={kind} lim=0" for kind in ("me", "key", "door")]
    assert {parse_line(text, theory) for text in expected_texts} <= set(explanations)
    no_biases = Prior.load().replace_weights(dict.fromkeys(Prior.load().weights, 0))
    measure, _ = compile_base_measure(theory, no_biases, explanations)
    base = measure.probabilities[[measure.find_index(rule) for rule in explanations]]
    samples = sample(evidence_summary, no_biases, effort=0.2)
    for rule, expected in zip(explanations, base / (1 - (1 - base).prod()), strict=True):
        assert samples.probability(rule).probability == pytest.approx(expected, abs=0.03)
    assert not is_refuted(game, "door me > killIfOtherHasMore res=key lim=2", record=record)
    assert is_refuted(game, "door me > bounceForward", record=record)


def test_a_failed_attempt_reveals_the_condition(tmp_path):
    game, record = record_text(tmp_path, DOOR_GAME, "kAdd", "right left right right", "events")
    assert is_refuted(game, "door me > killSprite", record=record)
    assert build_evidence_summary(parse(DOOR_GAME), record=record).list_explanations() == [
        parse(DOOR_GAME).rules[1:]
    ]


@pytest.mark.parametrize("observe", MODES)
def test_commands_follow_the_observation_mode(run_cli, tmp_path, observe):
    # The last step removes the only door, and leaves no key, so either kind's count may have won.
    game, record = record_text(tmp_path, DOOR_GAME, "Akd", "right right", observe)
    is_shown = observe == "rules"
    probability = get_probability(game, DOOR_RULE, record=record)
    assert probability == 1 if is_shown else 0 < probability < 1

    _, output, _ = run_cli("shell", game, "--record", record, stdin="theories 1\n")
    assert output.count("# given") == (3 if is_shown else 1)
    assert "door me > kill" in output and DOOR_WIN in output

    found = [
        discovery.statement
        for discovery in build_belief_timeline(read_record(record).runs, [1], True).discoveries
    ]
    assert found[1:] == ([DOOR_RULE, DOOR_WIN] if is_shown else ["door me > killSprite"])


def test_a_given_rule_explains_an_event(run_cli, tmp_path):
    game, record = record_text(tmp_path, DOOR_GAME, "Akdd", "right right", "events")
    assert build_evidence_summary(read_theory(game), DOOR_RULE, record).list_explanations() == []
    _, output, _ = run_cli("ask", game, "involves door", "--record", record, "--json", "--effort", 0.02)
    assert json.loads(output)["probability"] < 1, "the rule that explains the event counts as observed"
