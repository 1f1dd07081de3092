import math
from itertools import product
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

from tbrl.studies.representations.bayes_factors import compare_groups, compute_log_bayes_factor
from tbrl.studies.representations.fitting import maximize_objective
from tbrl.studies.representations.likelihood import LAPSE_RATE, LikelihoodConfig, MoveLikelihood
from tbrl.studies.representations.players import PlayedInstance, split_instances
from tbrl.tasks import Features, Instance, Parameters, RuleRepresentation, TaskGame, TaskObject, generate
from tbrl.tasks.agents import PlanningAgent, play_instance
from tbrl.tasks.representations.registry import SHIPPED, RepresentationSpec


def test_the_bayes_factor_matches_the_examples_in_pingouins_documentation():
    assert math.exp(compute_log_bayes_factor(3.5, 20, 20, scale=0.707)) == pytest.approx(26.743, abs=5e-4)
    assert math.exp(compute_log_bayes_factor(3.5, 20, scale=0.707)) == pytest.approx(17.185, abs=5e-4)


@settings(max_examples=5)
@given(st.floats(-5, 5), st.integers(3, 40), st.integers(3, 40))
def test_the_bayes_factor_is_a_noncentral_t_averaged_over_a_cauchy_prior(t, n, m):
    root, df = math.sqrt(n * m / (n + m)), n + m - 2
    effects = [(t + step / 10) / root for step in range(-150, 151)]
    density = stats.nct.pdf(t, df, [effect * root for effect in effects]) * stats.cauchy.pdf(effects)
    ratio = integrate.trapezoid(density, effects) / stats.t.pdf(t, df)
    assert compute_log_bayes_factor(t, n, m) == pytest.approx(math.log(ratio), abs=1e-3)


def test_the_bayes_factor_stays_finite_far_beyond_table_2():
    logs = [compute_log_bayes_factor(t, 300, 300) for t in (0, 10, 20, 60, 1e3, 1e150)]
    assert all(map(math.isfinite, logs)) and logs == sorted(logs)
    assert logs[0] < -2.3 and logs[3] > 298.15


def test_groups_are_compared_by_students_t():
    first, second = [1, 4, 2, 8, 5], [7, 9, 6, 12]
    assert compare_groups(first, second) == pytest.approx(
        compute_log_bayes_factor(stats.ttest_ind(first, second)[0], 5, 4)
    )
    assert compare_groups([100] * 20, [100] * 20) == compute_log_bayes_factor(0, 20, 20)


@pytest.mark.parametrize(
    ("perfect", "training"), [("..x.x", 3), ("xxxxx", 1), (".....", 5), ("....x", 5), ("", 0)]
)
def test_training_runs_up_to_and_including_the_first_perfect_instance(perfect, training):
    instance = generate("onvt")
    played = [PlayedInstance(instance, [mark], instance.max_points - (mark != "x")) for mark in perfect]
    assert split_instances(played) == (played[:training], played[training:])


def test_the_likelihood_of_a_move_on_a_worked_example():
    """A corridor: trap, avatar, treasure. With a discount of 0, the values are -2 and 3 minus the cost."""
    objects = (
        TaskObject("blue", "cross", 1, 0),
        TaskObject("green", "star", 3, 0),
        TaskObject("grey", "square", 0, 0),
    )
    categories = {"cross": "trap", "star": "treasure"}
    instance = Instance("onvt", 1, 0, 1, 4, 1, TaskObject("red", "circle", 2, 0), objects, categories, 3)
    right = 1 / (1 + math.exp(-5 / 4))
    for move, probability in {"right": right, "left": 1 - right, "up": 0}.items():
        likelihood = MoveLikelihood(
            RuleRepresentation("onvt"), [PlayedInstance(instance, [move], 0)], 0, LikelihoodConfig()
        )
        expected = math.log((1 - LAPSE_RATE) * probability + LAPSE_RATE / 4)
        assert likelihood(Parameters(discount=0, temperature=4)) == pytest.approx(expected)


@pytest.mark.parametrize(("rerouting", "choices"), [(0, 1), (1, 3)])
def test_a_route_to_one_of_two_equal_treasures_is_one_choice_without_rerouting(rerouting, choices):
    objects = (
        TaskObject("grey", "square", 0, 0),
        TaskObject("green", "star", 1, 0),
        TaskObject("green", "star", 7, 0),
    )
    instance = Instance("onvt", 1, 0, 1, 8, 1, TaskObject("red", "circle", 4, 0), objects, {}, 6)
    likelihood = MoveLikelihood(
        RuleRepresentation("onvt"),
        [PlayedInstance(instance, ["left"] * 3, 3)],
        0,
        LikelihoodConfig(rerouting),
    )
    assert math.exp(likelihood(Parameters(discount=0))) == pytest.approx(0.5**choices, rel=0.05)


def test_the_probabilities_of_all_sequences_of_moves_sum_to_one():
    instance, model = generate("onvt", 1), Features("onvt")
    likelihoods = [
        MoveLikelihood(model, [PlayedInstance(instance, list(moves), 0)], 0, LikelihoodConfig(rerouting=0.3))
        for moves in product(TaskGame.actions, repeat=3)
    ]
    assert math.fsum(math.exp(likelihood(Parameters())) for likelihood in likelihoods) == pytest.approx(1)


def test_bayesian_optimisation_improves_on_its_initial_samples_and_is_reproducible():
    values = []

    def objective(parameters):
        values.append(-50 * (parameters.discount - 0.6) ** 2 - math.log(parameters.temperature / 0.2) ** 2)
        return values[-1]

    value, best = maximize_objective(objective, seed=0)
    assert len(values) == 40 and value == max(values) > max(values[:20])
    assert best.discount == pytest.approx(0.6, abs=0.1) and 0.1 < best.temperature < 0.4
    assert maximize_objective(objective, 1, 4, 2) == maximize_objective(objective, 1, 4, 2)
    assert maximize_objective(lambda parameters: -7.0, seed=0) == (-7.0, None)


@pytest.mark.slow
@pytest.mark.parametrize("true_name", SHIPPED)
def test_the_likelihood_picks_the_true_representation_on_a_task_where_all_four_differ(
    true_name, sofvt_models
):
    instances, models = sofvt_models
    agent = PlanningAgent(models[true_name], Parameters(100, temperature=0.1))
    played = [
        PlayedInstance(
            instance,
            [move.action for move in play_instance(TaskGame(instance), agent, Random(instance.number))],
            0,
        )
        for instance in instances
    ]
    likelihoods = {
        name: MoveLikelihood(model, played, 1, LikelihoodConfig(value_samples=1))
        for name, model in models.items()
    }
    best = {
        name: max(likelihood(Parameters(100, temperature=temperature)) for temperature in (0.1, 1))
        for name, likelihood in likelihoods.items()
    }
    assert max(best, key=best.get) == true_name


@pytest.fixture(scope="module")
def sofvt_models():
    instances, models = [generate("sofvt", 5, number) for number in range(1, 5)], {}
    for name in SHIPPED:
        with RepresentationSpec(name).train_model("sofvt", 5, instances) as (models[name], _):
            pass
    return instances, models
