"""The forward filter over the subgoal that a player follows, one step at a time."""

from collections.abc import Hashable
from itertools import compress

import numpy as np

from tbrl.inference.sampling.arrays import Floats
from tbrl.planning.choice.equations import (
    ChoiceParameters,
    compute_action_likelihoods,
    compute_selection_probabilities,
    compute_undiscounted_values,
    discount_values,
    predict_subgoals,
)
from tbrl.planning.choice.table import SubgoalTable, SubgoalTabulator
from tbrl.planning.config import PlannerConfig
from tbrl.planning.subgoals import Subgoal


class SubgoalFilter:
    """Follows the first prior of `tabulator`. Call `observe_action` before the learner sees its result."""

    def __init__(self, tabulator: SubgoalTabulator, config: PlannerConfig) -> None:
        self._tabulator, self._parameters = tabulator, ChoiceParameters.from_config(config)
        self._unfinished: dict[Subgoal, float] = {}
        self._evidence_key: Hashable = None
        self._prediction: tuple[SubgoalTable, Floats] | None = None

    def start_episode(self) -> None:
        self._unfinished, self._prediction = {}, None

    def get_table(self) -> SubgoalTable:
        return self._predict_step()[0]

    def get_action_probabilities(self) -> dict[str, float]:
        table, joint = self._predict_step()
        return dict(zip(table.actions, joint.sum(axis=0).tolist(), strict=True))

    def observe_action(self, action: str) -> dict[Subgoal, float]:
        """Advance by one step. Return the probability that `action` was taken for each subgoal."""
        table, joint = self._predict_step()
        index = table.find_action(action)
        probabilities = joint[:, index] / joint[:, index].sum()
        posterior = dict(zip(table.subgoals, probabilities.tolist(), strict=True))
        self._unfinished = dict(compress(posterior.items(), ~table.completions[:, index]))
        self._evidence_key, self._prediction = table.evidence_key, None
        self._tabulator.record_completions(table.list_completed_subgoals(action))
        return posterior

    def _predict_step(self) -> tuple[SubgoalTable, Floats]:
        """Return the current table, and the joint probability of each subgoal and action."""
        if self._prediction is None:
            table, parameters = self._tabulator.tabulate_subgoals(), self._parameters
            terms, availability = table.terms[0], table.terms[0, :, 0]
            values = discount_values(compute_undiscounted_values(terms, parameters), table.steps, parameters)
            previous = self._unfinished if table.evidence_key == self._evidence_key else {}
            probabilities = predict_subgoals(
                availability * [previous.get(subgoal, 0.0) for subgoal in table.subgoals],
                compute_selection_probabilities(values, availability, parameters),
                parameters,
            )
            likelihoods = compute_action_likelihoods(
                table.policies, np.array(table.actions) == "wait", len(table.actions), parameters
            )
            self._prediction = table, probabilities[:, None] * likelihoods
        return self._prediction
