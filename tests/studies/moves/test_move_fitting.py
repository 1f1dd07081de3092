"""`tbrl fit` on moves."""

import json
import math
from random import Random

import numpy as np
import pytest
from scipy import stats

import tbrl
from tbrl.interfaces.cli.main import main
from tbrl.planning.choice.equations import ChoiceParameters
from tbrl.planning.config import DEFAULT_CONFIG, PlannerConfig
from tbrl.prior import Prior
from tbrl.studies.moves.choice_data import ChoiceData, tabulate_session
from tbrl.studies.moves.estimation import Estimator, MoveModel, Parameter
from tbrl.studies.moves.move_models import NOISE_PARAMETERS, OBJECTIVE_PARAMETERS, PlannerModel
from tbrl.studies.moves.sessions import read_sessions
from tbrl.studies.moves.weight_design import WeightDesign

ACTIONS = ("down", "down", "right", "wait", "right", "left", "left", "up", "up", "right", "right", "right")


def test_the_stored_tables_give_the_probabilities_of_analyze(import_moves):
    records = import_moves(
        "player,run,action", [f"p1,{run},{action}" for run in (1, 2) for action in ACTIONS]
    )
    [session] = read_sessions(records)
    tables = tabulate_session(session, [Prior.load()], 0, DEFAULT_CONFIG, "default", effort=0.3)
    data = ChoiceData.from_sessions([json.loads(json.dumps(tables))] * 2)
    overrides = {"step_cost": 0.3, "information_weight": 0.05, "persistence": 0.6, "idle_rate": 0.1}
    [actual] = data.compute_log_likelihoods(
        data.terms, ChoiceParameters.from_config(PlannerConfig(**overrides))
    )
    expected = [
        math.log(row["action_probability"]) for row in tbrl.analyze(records, set=overrides, effort=0.3).steps
    ]
    assert actual.tolist() == pytest.approx(expected * 2)


class GaussianModel(MoveModel):
    """Each observation has unit variance, and a mean that is the sum of two parameters or the first alone."""

    parameters = (
        Parameter("a", "linear", 0, math.inf, (-9, 9)),
        Parameter("b", "linear", 0, math.inf, (-9, 9)),
    )
    values, has_offset = np.random.default_rng(0).normal(1, 1, 50), np.arange(50) % 2

    def compute_log_likelihoods(self, points):
        return stats.norm.logpdf(self.values - points[:, [0]] - points[:, [1]] * self.has_offset)


def test_intervals_and_held_out_likelihoods_equal_their_closed_forms():
    estimator, values = Estimator(GaussianModel()), GaussianModel.values
    offset, radius = values[1::2].mean() - values[::2].mean(), 1.96 * math.sqrt(2 / 25)
    assert estimator.find_interval(1) == pytest.approx((offset - radius, offset + radius), abs=0.01)
    expected = stats.norm.logpdf(values[:10:2] - values[10::2].mean())
    assert estimator.cross_validate()[:10:2] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("deviation", [0.5, 2, math.inf])
def test_the_log_evidence_equals_the_integral_over_the_prior(deviation):
    model = GaussianModel()
    model.parameters = [each._replace(deviation=deviation) for each in model.parameters]
    axis, spacing = np.linspace(-9, 9, 361, retstep=True)
    points = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
    prior = stats.uniform(-9, 18) if math.isinf(deviation) else stats.norm(0, deviation)
    log_densities = model.compute_log_likelihoods(points).sum(axis=1) + prior.logpdf(points).sum(axis=1)
    expected = math.log(np.exp(log_densities).sum() * spacing**2)
    assert Estimator(model).compute_log_evidence() == pytest.approx(expected, abs=0.35)


def test_the_fit_recovers_a_step_cost_and_a_lapse_rate_from_single_choices():
    rng, segments = Random(0), []
    for _ in range(600):
        steps = rng.randint(1, 20), rng.randint(1, 20)
        weights = [
            math.exp(gain / (1 + 0.4 * count) / 0.02) for gain, count in zip((0.3, 0.6), steps, strict=True)
        ]
        action = rng.randrange(5) if rng.random() < 0.2 else rng.choices((0, 1), weights)[0]
        segments.append([[False, 5, [[index, index, steps[index], action == index, 1] for index in (0, 1)]]])
    terms = [[[1, gain, 0, 0, 0, 0]] for gain in (0.3, 0.6)]
    data = ChoiceData.from_sessions([{"terms": terms, "segments": segments}])
    model = PlannerModel(data, data.terms[0], (*OBJECTIVE_PARAMETERS, *NOISE_PARAMETERS), DEFAULT_CONFIG)
    estimator, names = Estimator(model), [parameter.name for parameter in model.parameters]
    for name, truth in {"step_cost": 0.4, "lapse_rate": 0.2, "persistence": None}.items():
        parameter, interval = model.parameters[names.index(name)], estimator.find_interval(names.index(name))
        low, high = parameter.to_natural(np.array(interval))
        assert parameter.is_identified(*interval) == bool(truth)
        assert truth is None or low < truth < high


def test_interpolated_terms_are_close_to_those_of_the_weights_themselves():
    def compute_terms(weights):
        odds = 0.1 * np.exp(np.asarray(weights) @ [0.5, 0.3])
        return np.array([[[1, each / (1 + each), 0.2, 0, 0, 0]] for each in odds])

    design = WeightDesign(Prior.load(), ["purpose", "win_lose"], (0, 5))
    points = [[prior.weights[name] for name in design.names] for prior in design.priors]
    coefficients = design.fit_terms(compute_terms(points))
    for weights, tolerance in ((np.array(points), 1e-6), (np.array([[1, 4], [4, 2], [2, 1.5]]), 0.06)):
        assert design.interpolate_terms(coefficients, weights) == pytest.approx(
            compute_terms(weights), abs=tolerance
        )


def test_a_record_of_key_presses_is_fitted_and_its_models_are_compared(import_moves, tmp_path, capsys):
    records = import_moves("player,run,action", [f"[b]p1,1,{action}" for action in ACTIONS[:3] + ACTIONS[4:]])
    command = ["fit", str(records), "--model", "flat: --prior syntactic", "--model", "random"]
    command += [f"--set={name}=0.1" for name in ("step_cost", "information_weight", "risk_weight")]
    assert main([*command, "--out", str(tmp_path / "fit"), "--json"]) == 0
    document = json.loads(capsys.readouterr().out)
    flat, random = document["models"]
    assert random["cv_log_likelihood"] == pytest.approx(11 * math.log(1 / 4))
    assert random["log_evidence"] == pytest.approx(11 * math.log(1 / 4))
    assert flat["log_evidence"] < flat["log_likelihood"]
    assert flat["cv_log_likelihood"] < flat["log_likelihood"] and flat["best"] != random["best"]
    assert [row["parameter"] for row in document["parameters"]] == [
        "reachability_weight",
        "temperature",
        "persistence",
        "lapse_rate",
    ]
    assert (tmp_path / "fit" / "models.csv").read_text().count("[b]p1") == 2
    assert main(["fit", str(records), "--model", "repeat"]) == 0
    assert "repeat_rate" in capsys.readouterr().out


@pytest.mark.slow
def test_sliders_join_the_moves_and_every_default_model_is_compared(import_moves, yard):
    rows = [
        "p1,1,right,,,,",
        "p1,1,,informativeness,1,90,10",
        "p1,1,,non_arbitrary,1,70,5",
        "p1,1,down,,,,",
        "p1,1,right,,,,",
    ]
    records = import_moves("player,run,action,bias,pair,upheld,violated", rows, questions=yard)
    fitted = tbrl.fit_moves(records, sliders=True, fit_bias=["non_arbitrary"], effort=0.1)
    assert [row["model"] for row in fitted.models] == [
        "semantic",
        "syntactic",
        "fitted",
        "paper",
        "repeat",
        "random",
    ]
    assert {row["model"] for row in fitted.parameters if row["parameter"] == "slider_slope"} == {"fitted"}
    [weight] = fitted.weights
    assert 0 <= weight["low"] <= weight["weight"] <= weight["high"] <= 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "semantc"], "unknown model 'semantc'"),
        (["--model", "fast: --runs 2"], "has the argument 'runs'"),
        (["--model", "random", "--model", "random"], "named 'random'"),
        (["--fit-bias", "purpse"], "no bias is named 'purpse'"),
        (["--data", "sliders", "--model", "random"], "apply to moves"),
        (["--data", "both", "--model", "random"], "only the model 'fitted'"),
        (["--data", "both"], "hold no answers"),
        (["--data", "sliders"], "hold no answers"),
    ],
)
def test_bad_options_exit_with_2(import_moves, capsys, options, message):
    assert main(["fit", str(import_moves("player,run,action", ["p1,1,right"])), *options]) == 2
    assert message in capsys.readouterr().err
