"""The equations of the choice model. Each broadcasts, so one step and a whole fit share them.

At each step a player keeps an unfinished subgoal with the probability `persistence`, and otherwise draws one
from a softmax over values. The action is one that serves the subgoal, unless the player idles or lapses.
"""

from typing import NamedTuple

import numpy as np

from tbrl.inference.sampling.arrays import Flags, Floats
from tbrl.planning.config import PlannerConfig

type Parameter = float | Floats


class ChoiceParameters(NamedTuple):
    """The fields of `PlannerConfig` that act only after a table has been built."""

    information_weight: Parameter
    step_cost: Parameter
    risk_weight: Parameter
    reachability_weight: Parameter
    temperature: Parameter
    persistence: Parameter
    lapse_rate: Parameter
    idle_rate: Parameter

    @classmethod
    def from_config(cls, config: PlannerConfig) -> ChoiceParameters:
        return cls(*(getattr(config, name) for name in cls._fields))


def compute_undiscounted_values(terms: Floats, parameters: ChoiceParameters) -> Floats:
    """Return the values of `Objective` before the cost of steps. The last axis of `terms` is TERMS."""
    _, gain, information, loss_probability, min_risk_factor, reachability_loss = np.moveaxis(terms, -1, 0)
    gain = gain + parameters.information_weight * information
    risk_factor = np.maximum(1e-6, 1 - loss_probability) ** parameters.risk_weight
    factor = np.maximum(risk_factor, min_risk_factor) * np.exp(
        -parameters.reachability_weight * reachability_loss
    )
    values: Floats = np.where(gain > 0, gain * factor, gain)
    return values


def discount_values(values: Floats, steps: Floats, parameters: ChoiceParameters) -> Floats:
    return np.where(values > 0, values / (1 + parameters.step_cost * steps), values)


def compute_selection_probabilities(
    values: Floats, availability: Floats, parameters: ChoiceParameters
) -> Floats:
    """Return the softmax over the last axis, in which each subgoal counts `availability` times."""
    logits = np.where(availability > 0, values / parameters.temperature, -np.inf)
    weights: Floats = availability * np.exp(logits - logits.max(axis=-1, keepdims=True))
    weights /= weights.sum(axis=-1, keepdims=True)
    return weights


def predict_subgoals(unfinished: Floats, selection: Floats, parameters: ChoiceParameters) -> Floats:
    """Return the probability of each subgoal, from that of its being `unfinished` after the last step."""
    kept = parameters.persistence * unfinished
    return np.asarray(kept + (1 - kept.sum(axis=-1, keepdims=True)) * selection)


def compute_action_likelihoods(
    policies: Floats, is_wait: Flags, action_count: int | Floats, parameters: ChoiceParameters
) -> Floats:
    """Return the probability of an action given a subgoal, from its probability `policies` with no noise."""
    active = (1 - parameters.lapse_rate) * policies + parameters.lapse_rate / action_count
    return np.asarray((1 - parameters.idle_rate) * active + parameters.idle_rate * is_wait)
