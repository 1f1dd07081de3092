"""The models that `tbrl fit` compares on one player's moves."""

import math
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from tbrl.inference.sampling.arrays import Floats
from tbrl.planning.choice.equations import ChoiceParameters
from tbrl.planning.choice.table import list_modelled_actions
from tbrl.planning.config import DEFAULT_CONFIG, PlannerConfig
from tbrl.studies.biases.likelihood import CURVE_BOUNDS, Marginals, compute_log_likelihoods
from tbrl.studies.moves.choice_data import ChoiceData
from tbrl.studies.moves.estimation import MoveModel, Parameter
from tbrl.studies.moves.sessions import Session
from tbrl.studies.moves.weight_design import WeightDesign

_IDLE_RATE = Parameter.from_normal_prior("idle_rate", "logit", 0.3, 2.5)
NOISE_PARAMETERS = (
    Parameter.from_normal_prior("temperature", "log", DEFAULT_CONFIG.temperature, 2.5),
    Parameter.from_normal_prior("persistence", "logit", DEFAULT_CONFIG.persistence, 1.5),
    Parameter.from_normal_prior("lapse_rate", "logit", DEFAULT_CONFIG.lapse_rate, 1.5),
    _IDLE_RATE,
)
OBJECTIVE_PARAMETERS = tuple(
    Parameter.from_normal_prior(name, "log", getattr(DEFAULT_CONFIG, name), 1.5)
    for name in ("information_weight", "step_cost", "risk_weight", "reachability_weight")
)
_CURVE_PARAMETERS = (
    Parameter("slider_intercept", "linear", 0.0, math.inf, CURVE_BOUNDS[0]),
    Parameter("slider_slope", "linear", 0.5, math.inf, CURVE_BOUNDS[1]),
    Parameter("slider_noise", "log", 3.0, math.inf, CURVE_BOUNDS[2]),
)
_SECOND_START_TEMPERATURE = 0.1


class Sliders(NamedTuple):
    """A player's answers that depend on the bias weights."""

    marginals: Marginals
    answers: Floats


class PlannerModel(MoveModel):
    """The choice model on one prior's `terms`. `config` supplies each parameter that is not `free`."""

    def __init__(
        self, data: ChoiceData, terms: Floats, free: Collection[Parameter], config: PlannerConfig
    ) -> None:
        self._data, self._terms, self._defaults = data, terms, ChoiceParameters.from_config(config)
        self._free = [each for each in free if each is not _IDLE_RATE or data.is_wait.any()]
        self.parameters: Sequence[Parameter] = self._free

    def compute_log_likelihoods(self, points: Floats) -> Floats:
        values = {
            each.name: each.to_natural(points[:, index, None, None]) for index, each in enumerate(self._free)
        }
        return self._data.compute_log_likelihoods(self._get_terms(points), self._defaults._replace(**values))

    def list_starting_points(self) -> list[Floats]:
        """The likelihood is flat in the values at a temperature that is far too low, so start higher too."""
        centre = np.array([parameter.centre for parameter in self.parameters])
        is_temperature = np.array([parameter.name == "temperature" for parameter in self.parameters], bool)
        return [centre, np.where(is_temperature, math.log(_SECOND_START_TEMPERATURE), centre)]

    def _get_terms(self, points: Floats) -> Floats:
        return self._terms[None]


class WeightModel(PlannerModel):
    """As `PlannerModel`, with free bias weights, which also predict any `sliders`."""

    def __init__(
        self,
        data: ChoiceData,
        design: WeightDesign,
        free: Collection[Parameter],
        config: PlannerConfig,
        sliders: Sliders | None,
    ) -> None:
        super().__init__(data, design.fit_terms(data.terms), free, config)
        self._design, self._sliders = design, sliders
        self.weight_indices = slice(len(self._free), len(self._free) + len(design.names))
        weights = (
            Parameter(name, "linear", centre, math.inf, design.span)
            for name, centre in zip(design.names, design.centre.tolist(), strict=True)
        )
        self.parameters = [*self._free, *weights, *(_CURVE_PARAMETERS if sliders else ())]

    def compute_other_log_likelihood(self, points: Floats) -> Floats:
        if self._sliders is None:
            return np.zeros(len(points))
        log_odds = self._sliders.marginals.compute_log_odds(points[:, self.weight_indices].T)
        curves = points[:, -len(_CURVE_PARAMETERS) :].T
        return np.asarray(
            compute_log_likelihoods(curves, log_odds, self._sliders.answers[:, None]).sum(axis=0)
        )

    def _get_terms(self, points: Floats) -> Floats:
        return self._design.interpolate_terms(self._terms, points[:, self.weight_indices])


class BaselineModel(MoveModel):
    """Waits at a fitted rate, and otherwise takes any other action, or with `repeats` may repeat the last."""

    def __init__(self, sessions: Sequence[Session], repeats: bool) -> None:
        rows = []
        for session in sessions:
            actions = list_modelled_actions(session.dialect)
            for run in session.runs:
                previous_action = None
                for step in run.steps:
                    is_wait = step.action == "wait" or step.action not in actions
                    chance = 1 / (len(actions) - 1)
                    rows.append(
                        (is_wait, chance, step.action == previous_action if previous_action else chance)
                    )
                    previous_action = previous_action if is_wait else step.action
        self._is_wait, self._chances, self._repetitions = np.array(rows, float).T
        self.parameters = [_IDLE_RATE] if self._is_wait.any() else []
        self.parameters += [Parameter.from_normal_prior("repeat_rate", "logit", 0.3, 2.5)] * repeats

    def compute_log_likelihoods(self, points: Floats) -> Floats:
        values = {
            each.name: each.to_natural(points[:, [index]]) for index, each in enumerate(self.parameters)
        }
        idle_rate, repeat_rate = (
            values.get(name, np.zeros((len(points), 1))) for name in ("idle_rate", "repeat_rate")
        )
        active = (1 - repeat_rate) * self._chances + repeat_rate * self._repetitions
        return np.asarray(np.log(np.where(self._is_wait, idle_rate, (1 - idle_rate) * active)))
