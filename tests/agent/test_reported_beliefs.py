"""The learned theory, the record and `ask --record` give the same probabilities, from states alone."""

import re

import pytest

import tbrl
from tbrl.agent.result import format_hypothesis
from tbrl.language import parse, parse_line
from tbrl.records import BeliefsEntry

KINDS = "me > MovingAvatar; box > Passive; pit > Passive; gem > Passive; wall > Passive"
WIN = "SpriteCounter stype={} limit=0 win=True"


@pytest.fixture(scope="module")
def solved_game(build_game, tmp_path_factory):
    """The game, the result and the record's directory. The gem is out of reach."""
    game = build_game(
        "paper", KINDS, "box me > bounceForward; box pit > killBoth", "Ab.p.wg", WIN.format("pit")
    )
    directory = tmp_path_factory.mktemp("solved") / "record"
    return game, tbrl.solve(game, observe="states", runs=1, out=directory), directory


def get_last_beliefs(directory):
    entries = (entry for run in tbrl.read_record(directory).runs for entry in run.entries)
    return [entry for entry in entries if isinstance(entry, BeliefsEntry)][-1]


def test_each_inferred_statement_has_its_probability_and_no_improbable_guess_is_kept(solved_game):
    game, result, _ = solved_game
    assert result.won
    assert parse(result.theory) == result.learned
    printed = {
        parse_line(text, result.learned): float(probability)
        for text, probability in re.findall(r"^ +(.*?) +# guessed, p=([\d.]+)", result.theory, re.MULTILINE)
    }
    assert printed.keys() == set(result.learned.statements) == set(result.guesses)
    assert printed == pytest.approx({each: result.probabilities[each] for each in result.guesses}, abs=0.005)
    assert printed[parse_line("box me > bounceForward", game.theory)] > 0.95
    # The last box and the last pit were removed together, so either count explains the win.
    (win,) = (each for each in result.learned.terminations if each.params["win"])
    assert 0.2 < printed[win] < 0.8
    causes = {win, *(rule for rule in result.learned.rules if {rule.patient, rule.agent} == {"box", "pit"})}
    assert all(probability > 0.5 for statement, probability in printed.items() if statement not in causes)


def test_the_untested_pairs_are_those_that_never_collided(solved_game):
    game, result, _ = solved_game
    state, collided_pairs = game.reset(seed=result.runs[0]["seed"]), set()
    for action in result.runs[0]["actions"]:
        state, report = game.trace(state, action)
        collided_pairs.update(frozenset((each.kind, each.other)) for each in report.contacts)
    pairs = {frozenset((kind, other)) for kind in ("me", "box") for other in ("pit", "gem", "wall")}
    assert set(map(frozenset, result.untested_pairs)) == pairs - collided_pairs
    printed_pairs = {
        (kind, other)
        for kind, others in re.findall(r"^#   (\w+) with (.*)$", result.theory, re.MULTILINE)
        for other in others.split(", ")
    }
    assert printed_pairs == set(result.untested_pairs)


def test_the_record_has_the_results_probabilities(solved_game):
    _, result, directory = solved_game
    recorded = get_last_beliefs(directory).probabilities
    expected = {format_hypothesis(each, "paper"): round(p, 3) for each, p in result.probabilities.items()}
    assert expected == result.as_json()["probabilities"]
    assert expected.items() <= recorded.items()
    assert (directory / "theory.vgdl").read_text() == result.theory


@pytest.mark.parametrize(
    "statement", [WIN.format("pit"), "box me > bounceForward", "SpriteCounter stype=me limit=0 win=False"]
)
def test_ask_agrees_with_the_recorded_probabilities(solved_game, statement):
    game, _, directory = solved_game
    answer = tbrl.ask(game, statement, record=directory, effort=0.2)
    assert get_last_beliefs(directory).probabilities[statement] == pytest.approx(answer.probability, abs=0.1)


def test_the_record_replays_to_the_same_outcome(solved_game):
    _, result, directory = solved_game
    (panel,) = tbrl.show(directory).panels
    (run,) = panel.runs
    assert ([step.action for step in run.steps], run.outcome) == (result.runs[0]["actions"], "win")
    assert not panel.timeline.discoveries, "states reveal no statement"
    assert panel.timeline.posteriors[-1].top_particles == get_last_beliefs(directory).particles[:5]


def test_an_inferred_class_has_its_probability(build_game):
    game = build_game(
        "gvgai", "me > MovingAvatar; ghost > Chaser stype=me", "", "A" + "." * 14 + "g " + "." * 16
    )
    result = tbrl.solve(game, observe="states", runs=1, max_steps=3)
    (comment,) = re.findall(r"^ +ghost > .*# (.*)$", result.theory, re.MULTILINE)
    assert re.fullmatch(r"guessed, p=0\.\d\d", comment), "three steps fit several classes"
