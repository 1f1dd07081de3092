from itertools import repeat
from random import Random

import pytest

from tbrl.tasks import (
    TASKS,
    Baseline,
    Features,
    Parameters,
    Prediction,
    Relations,
    Representation,
    RuleRepresentation,
    TaskGame,
    generate,
)
from tbrl.tasks.agents import PlanningAgent, RandomAgent, play_instance
from tbrl.tasks.generators import generate_training_instances
from tbrl.tasks.planner import compute_softmax, estimate_action_values


def play_for_points(model, game, parameters=None):
    *_, last = play_instance(game, PlanningAgent(model, parameters or model.parameters), Random(0))
    return last.after.score


def compute_score_fraction(model_class, task):
    instances = [generate(task, 11, number) for number in range(1, 5)]
    model = model_class(task)
    training = model.train(generate_training_instances(task, 11, instances), Random(0))
    assert training is None or training.converged
    return sum(
        play_for_points(model, TaskGame(instance)) / instance.max_points for instance in instances
    ) / len(instances)


@pytest.mark.parametrize(
    ("model", "task"),
    [*((RuleRepresentation, task) for task in TASKS), (Relations, "aofvt"), (Features, "onvt")],
)
def test_a_model_that_can_represent_a_task_solves_new_instances(model, task):
    assert compute_score_fraction(model, task) >= 0.9


@pytest.mark.parametrize(("model", "task"), [(Relations, "ocvt"), (Features, "aofvt")])
def test_a_model_that_cannot_represent_a_task_does_not(model, task):
    assert compute_score_fraction(model, task) < 0.6


@pytest.mark.parametrize("model_class", [Baseline, Features, Relations])
def test_each_table_solves_its_training_instance(build_game, model_class):
    game = build_game("###### #g@G$# #dE### ######")
    model = model_class("aofvt")
    assert model.train(repeat(game.instance), Random(0)).accuracy > 0.95
    assert play_for_points(model, game, Parameters(discount=0.9)) == 3


def test_table_predicts_the_observed_frequencies(build_game):
    good, bad = (build_game(f"##### S$.!S ##{belt}## #@sE# #####").instance for belt in "<>")
    model = Relations("ocvt")
    model.describe = lambda kind, state: kind.category
    model.train([good, bad, bad, bad] * 100, Random(0))
    start, rng = model.encode(TaskGame(good).reset()), Random(0)
    gains = [model.predict(start, "belt", rng).points for _ in range(1000)]
    assert set(gains) == {3, -2}
    assert gains.count(3) / 1000 == pytest.approx(0.25, abs=0.08)


def test_values_match_value_iteration_in_a_stochastic_cyclic_mdp():
    class Gamble(Representation):
        encode = options = None

        def actions(self, encoded):
            return ["stop", "roll"]

        def predict(self, encoded, action, rng):
            if action == "stop":
                return Prediction(None, 1)
            return Prediction("table", 2) if rng.random() < 0.75 else Prediction(None, -1)

    parameters = Parameters(20_000, 0.0, discount=0.5, trace_decay=0.5, choice_cost=0.1)
    roll = (0.75 * 2 - 0.25 - 0.1) / (1 - 0.75 * 0.5)
    values = estimate_action_values(
        Gamble("onvt"), "table", ["stop", "roll", "unknown"], parameters, Random(0)
    )
    assert values == pytest.approx([0.9, roll, -0.1], abs=0.05)


def test_softmax_on_a_worked_example_and_at_a_low_temperature():
    assert compute_softmax([2, 4, 6], 2) == pytest.approx([0.0900, 0.2447, 0.6652], abs=1e-4)
    assert compute_softmax([1000, 0], 1e-6) == [1, 0]


def test_play_stops_at_325_moves_or_15_targets(build_game):
    game = build_game("#### #@.# ####")
    assert len(list(play_instance(game, RandomAgent(), Random(0)))) == 325
    moves = play_instance(game, PlanningAgent(RuleRepresentation("ocvt"), Parameters(5)), Random(0))
    assert sum(move.target is not None for move in moves) == 15
