"""The subgoals of the paper's agent for the choice model: collisions, with their Q_MDP values."""

from collections.abc import Collection
from random import Random

import numpy as np

from tbrl.agent.paper.planner import PaperPlanner
from tbrl.agent.paper.posterior import ParticlePosterior
from tbrl.planning.choice.routes import RouteFinder
from tbrl.planning.choice.table import TERMS, Progress, SubgoalTable, SubgoalTabulator
from tbrl.planning.model.option_model import OptionModel
from tbrl.planning.protocol import Purpose
from tbrl.planning.subgoals import Subgoal


class PaperTabulator(SubgoalTabulator):
    """Works on a copy of `posterior` with its own planner, so that it does not change the agent's play.

    An action's cost in the paper does not depend on its length, so the values are kept until the evidence or
    a count changes. Two kinds have the value of the best collision between their sprites.
    """

    def __init__(self, posterior: ParticlePosterior, seed: int) -> None:
        self._evidence, rng = posterior.evidence, Random(f"choice {seed}")
        self._posterior = posterior.copy_with_rng(rng)
        self._planner = PaperPlanner(self._posterior, rng, lambda: None)
        self._tracker: object = None
        self._value_key: object = None

    def tabulate_subgoals(self) -> SubgoalTable:
        evidence, rows, gains = self._evidence, list[tuple[Subgoal, Progress]](), list[float]()
        observation = evidence.tracker.observation
        if observation.avatar is not None and not observation.outcome:
            self._update_values()
            state = self._option_model.get_abstract_state(evidence.state)
            for (mover, target), (_, progress) in self._finder.find_routes(state).items():
                if (value := self._values.get((mover, target))) is not None:
                    purpose: Purpose = "use" if evidence.has_collided(mover.kind, target.kind) else "test"
                    generator = f"option {mover.inventory} {target.inventory}"
                    rows.append((Subgoal(purpose, (mover.kind, target.kind), generator), progress))
                    gains.append(value)
        terms = np.zeros((1, len(rows), len(TERMS)))
        terms[0, :, TERMS.index("availability")], terms[0, :, TERMS.index("gain")] = 1, gains
        return SubgoalTable.from_rows(evidence.seen.dialect, rows, terms, evidence.version)

    def record_completions(self, subgoals: Collection[Subgoal]) -> None:
        """The paper's agent counts no failures."""

    def _update_values(self) -> None:
        evidence = self._evidence
        if evidence.tracker is not self._tracker:
            self._tracker, self._value_key = evidence.tracker, None
            self._planner.start_episode()
        observation = evidence.tracker.observation
        counts = {kind: len(cells) for kind, cells in observation.sprites.items()}
        if self._value_key != (key := (evidence.version, counts, observation.resources)):
            self._value_key, values = key, self._planner.evaluate_collisions()[2]
            self._values = {
                (each.mover, each.target): values[each] for each in sorted(values, key=values.__getitem__)
            }
            self._option_model = OptionModel(evidence, lambda: None, None)
            self._finder = RouteFinder(self._option_model, lambda *pair: pair in self._values)
