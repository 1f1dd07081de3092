"""A player's subgoal tables, stored once, and the forward filter over all steps for many parameter sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from tbrl.agent.paper.posterior import ParticlePosterior
from tbrl.agent.paper.tabulator import PaperTabulator
from tbrl.agent.registry import AgentName
from tbrl.inference.reweighting import PosteriorFamily
from tbrl.inference.sampling.arrays import Flags, Floats, Indices
from tbrl.planning.choice.equations import (
    ChoiceParameters,
    compute_action_likelihoods,
    compute_selection_probabilities,
    compute_undiscounted_values,
    discount_values,
    predict_subgoals,
)
from tbrl.planning.choice.table import SubgoalTabulator
from tbrl.planning.choice.tabulator import DefaultTabulator
from tbrl.planning.config import PlannerConfig
from tbrl.planning.subgoals import Subgoal
from tbrl.prior import Prior
from tbrl.studies.moves.sessions import Session, start_run

type SessionTables = dict[str, list[Any]]
"""JSON. `terms` has the distinct terms of a subgoal under every prior. `segments` has the sequences of steps
over which a subgoal can persist. A step is whether it is `wait`, the number of actions, and an entry for each
subgoal: its column, its index in `terms`, its steps, the action's probability, and whether that completes it.
"""


def tabulate_session(
    session: Session,
    priors: Sequence[Prior],
    seed: int,
    config: PlannerConfig,
    agent_name: AgentName,
    effort: float = 1,
) -> SessionTables:
    """Follow `session` once for all `priors`, which have the same bias files. The paper's agent takes one."""
    agent = session.create_agent(priors[0], seed, agent_name)
    tabulator: SubgoalTabulator = (
        PaperTabulator(agent.posterior.anonymous, seed)
        if isinstance(agent.posterior.anonymous, ParticlePosterior)
        else DefaultTabulator(PosteriorFamily(agent.evidence, priors, seed, effort), config)
    )
    term_indices: dict[bytes, int] = {}
    tables: SessionTables = {"terms": [], "segments": []}
    columns: dict[Subgoal, int] = {}
    for run in session.runs:
        evidence_key = None
        for action, observation in start_run(run, agent):
            table = tabulator.tabulate_subgoals()
            if table.evidence_key != evidence_key:
                evidence_key, columns = table.evidence_key, {}
                tables["segments"].append([])
            action_index, entries = table.find_action(action), []
            for index, subgoal in enumerate(table.subgoals):
                if not (terms := table.terms[:, index])[:, 0].any():
                    continue
                if (term_index := term_indices.setdefault(terms.tobytes(), len(term_indices))) == len(
                    tables["terms"]
                ):
                    tables["terms"].append(terms.tolist())
                column = columns.setdefault(subgoal, len(columns))
                values = (
                    table.steps[index],
                    table.policies[index, action_index],
                    table.completions[index, action_index],
                )
                entries.append([column, term_index, *map(float, values)])
            tables["segments"][-1].append(
                [table.actions[action_index] == "wait", len(table.actions), entries]
            )
            tabulator.record_completions(table.list_completed_subgoals(action))
            agent.observe_transition(action, observation)
    return tables


@dataclass(frozen=True)
class ChoiceData:
    """Arrays with a row for each step and a column for each subgoal of its segment.

    Segments are independent, so the rows hold the first step of each, longest first, then each second step,
    and so on. The filter then loops only over the steps of the longest segment.
    """

    terms: Floats
    """Indexed by prior, term index and TERMS. Index 0 is that of an absent subgoal."""
    term_indices: Indices
    steps: Floats
    policies: Floats
    is_unfinished: Flags
    is_wait: Flags
    action_counts: Floats
    boundaries: Sequence[int]
    """The first row of each position in a segment, and then the number of rows."""
    rows: Indices
    """The row of each step, in the order of play."""

    @classmethod
    def from_sessions(cls, sessions: Sequence[SessionTables]) -> ChoiceData:
        terms = np.concatenate([np.array(tables["terms"]) for tables in sessions])
        offsets = np.cumsum([1, *(len(tables["terms"]) for tables in sessions)])
        segments = [
            (segment, offset)
            for tables, offset in zip(sessions, offsets, strict=False)
            for segment in tables["segments"]
        ]
        lengths = np.array([len(segment) for segment, _ in segments])
        ranks = np.argsort(np.argsort(-lengths, kind="stable"))
        boundaries = np.cumsum([0, *((lengths > position).sum() for position in range(lengths.max()))])
        rows = np.concatenate(
            [boundaries[:length] + rank for length, rank in zip(lengths, ranks, strict=True)]
        )
        steps = [(*step, offset) for segment, offset in segments for step in segment]
        column_count = 1 + max(entry[0] for _, _, entries, _ in steps for entry in entries)
        values, headers = np.zeros((4, len(rows), column_count)), np.zeros((2, len(rows), 1))
        for row, (is_wait, action_count, entries, offset) in zip(rows, steps, strict=True):
            columns, *fields = np.array(entries).T
            fields[0] += offset
            values[:, row, columns.astype(int)], headers[:, row, 0] = fields, (is_wait, action_count)
        return cls(
            np.concatenate([np.zeros_like(terms[:1]), terms]).swapaxes(0, 1),
            values[0].astype(np.int32),
            values[1],
            values[2],
            values[3] == 0,
            headers[0] > 0,
            headers[1],
            boundaries.tolist(),
            rows.astype(np.int32),
        )

    def compute_log_likelihoods(self, terms: Floats, parameters: ChoiceParameters) -> Floats:
        """Return the log probability of each action given those before it, with a row for each parameter set.

        `terms` is indexed by parameter set (or has one), term index and TERMS. Each parameter is a scalar, or
        has the shape (sets, 1, 1).
        """
        values = compute_undiscounted_values(terms[:, None], parameters)[:, 0][:, self.term_indices]
        availability = terms[:, :, 0][:, self.term_indices]
        selection = compute_selection_probabilities(
            discount_values(values, self.steps, parameters), availability, parameters
        )
        likelihoods = compute_action_likelihoods(
            self.policies[None], self.is_wait, self.action_counts, parameters
        )
        probabilities, unfinished = [], np.zeros_like(selection[:, : self.boundaries[1]])
        for start, end in pairwise(self.boundaries):
            kept = unfinished[:, : end - start] * availability[:, start:end]
            joint = predict_subgoals(kept, selection[:, start:end], parameters) * likelihoods[:, start:end]
            probabilities.append(probability := joint.sum(axis=-1, keepdims=True))
            unfinished = joint / probability * self.is_unfinished[start:end]
        return np.asarray(np.log(np.concatenate(probabilities, axis=1))[:, self.rows, 0])
