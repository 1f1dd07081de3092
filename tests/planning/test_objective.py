"""The objective on worked examples, and its lazy evaluation against an exhaustive one."""

import math
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tbrl.planning.config import PlannerConfig
from tbrl.planning.failures import SubgoalFailures
from tbrl.planning.objective import Objective
from tbrl.planning.subgoals import Candidate, Estimate, Evaluation, Route, Subgoal

CONFIG = PlannerConfig(
    step_cost=0.1,
    information_weight=0.2,
    reachability_weight=math.log(2),
    risk_weight=2,
    failure_discount=0.5,
)
TEST = Subgoal("test", ("me", "box"), "option")
WIN = Subgoal("win", ("coin",), "static search")


def create_objective(failure_count=0, **arguments):
    failures = SubgoalFailures(CONFIG)
    for _ in range(failure_count):
        failures.add_failure(TEST)
    return Objective(CONFIG, failures, **arguments)


def create_evaluation(subgoal, **fields):
    return Evaluation(subgoal, Estimate(**fields), Route(["up"], is_exact=True))


def test_each_cost_takes_its_fraction_of_the_remaining_gain():
    estimate = Estimate(reward=0.4, information=2, loss_probability=0.5, reachability_loss=1, steps=10)
    value = create_objective().compute_value(TEST, estimate)
    expected_terms = {
        "win": 0,
        "reward": 0.4,
        "information": 0.4,
        "risk": -0.6,
        "reachability": -0.1,
        "steps": -0.05,
    }
    assert value.terms == pytest.approx(expected_terms)
    assert value.value == pytest.approx(0.05)


def test_each_failure_lowers_the_value_until_the_subgoal_is_not_worth_trying():
    objectives = [create_objective(count) for count in range(5)]
    values = [objective.compute_value(TEST, Estimate(reward=0.8)).value for objective in objectives]
    assert values == pytest.approx([0.8, 0.4, 0.2, 0.1, 0])
    assert [objective.is_worth_trying(TEST, Estimate(reward=0.8)) for objective in objectives] == [
        True
    ] * 4 + [False]


@pytest.mark.parametrize(("win_probability", "expected"), [(0.99, WIN), (0.2, TEST)])
def test_a_nearby_test_precedes_a_distant_win_only_if_the_win_is_doubtful(win_probability, expected):
    evaluations = (
        create_evaluation(WIN, win_probability=win_probability, steps=100),
        create_evaluation(TEST, information=0.5, steps=1),
    )
    candidates = [Candidate(e.subgoal, replace(e.estimate, steps=0), lambda e=e: e) for e in evaluations]
    assert create_objective().rank_candidates(candidates)[0].subgoal == expected


def test_information_is_worthless_if_survival_is_certain_to_win():
    assert not create_objective(survival_probability=1).is_worth_trying(TEST, Estimate(information=2))


@settings(max_examples=50)
@given(st.lists(st.tuples(st.floats(0.1, 3), st.integers(0, 50), st.floats(0, 2)), min_size=1, max_size=8))
def test_lazy_evaluation_finds_the_best_value_and_skips_every_lower_bound(rows):
    objective, evaluated_bounds = create_objective(), []

    def create_candidate(evaluation):
        bound = replace(evaluation.estimate, reachability_loss=0)

        def evaluate():
            evaluated_bounds.append(objective.compute_value(TEST, bound).value)
            return evaluation

        return Candidate(TEST, bound, evaluate)

    evaluations = [create_evaluation(TEST, information=i, steps=s, reachability_loss=r) for i, s, r in rows]
    best_value = objective.get_value(objective.rank_candidates(map(create_candidate, evaluations))[0])
    assert best_value == pytest.approx(max(map(objective.get_value, evaluations)))
    assert min(evaluated_bounds) >= best_value - 1e-12
