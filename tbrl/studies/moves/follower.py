"""An agent that follows one session, and reports its beliefs and its prediction of each step."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from tbrl.agent.named_posterior import NamedPosterior
from tbrl.environment.observation import Observation
from tbrl.inference.reweighting import PosteriorFamily
from tbrl.planning.choice.subgoal_filter import SubgoalFilter
from tbrl.planning.choice.tabulator import DefaultTabulator
from tbrl.planning.config import PlannerConfig
from tbrl.prior import Prior
from tbrl.studies.moves.beliefs import BeliefSummary
from tbrl.studies.moves.sessions import GameRun, Session, start_run


class StepAnalysis(NamedTuple):
    """docs/analyze.md defines the measures. `kinds` are in the game's names."""

    action_probability: float
    surprise: float
    rule_change: float
    termination_change: float
    class_change: float
    entropy: float
    purpose: str
    kinds: tuple[str, ...]
    subgoal_probability: float

    @property
    def belief_change(self) -> float:
        return self.rule_change + self.termination_change + self.class_change


class Follower:
    """Its action probabilities are those of an `Agent` with the same arguments and the same steps."""

    beliefs: BeliefSummary
    """Those after the last step that `follow_run` yielded, or else at the start of its run."""

    def __init__(
        self, session: Session, prior: Prior, seed: int, config: PlannerConfig, effort: float = 1
    ) -> None:
        self.agent, self._prior = session.create_agent(prior, seed), prior
        self._posteriors = PosteriorFamily(self.agent.evidence, [prior], seed, effort)
        self.agent.posterior = NamedPosterior(self._posteriors, self.agent.anonymizer)
        self._filter = SubgoalFilter(DefaultTabulator(self._posteriors, config), config)
        self._summary: BeliefSummary | None = None

    def follow_run(self, run: GameRun) -> Iterator[StepAnalysis]:
        """Start `run` at once, and return an iterator over its steps."""
        steps = start_run(run, self.agent)
        self._filter.start_episode()
        self._update_beliefs()
        return (self._analyze_step(*step) for step in steps)

    def _analyze_step(self, action: str, observation: Observation) -> StepAnalysis:
        table, previous = self._filter.get_table(), self.beliefs
        probability = self._filter.get_action_probabilities()[table.actions[table.find_action(action)]]
        subgoals: dict[tuple[str, tuple[str, ...]], float] = defaultdict(float)
        for subgoal, subgoal_probability in self._filter.observe_action(action).items():
            subgoals[subgoal.purpose, subgoal.kinds] += subgoal_probability
        purpose, kinds = max(subgoals, key=subgoals.__getitem__)
        self.agent.observe_transition(action, observation)
        self._update_beliefs()
        tracker, names = self.agent.evidence.tracker, self.agent.anonymizer.names
        return StepAnalysis(
            probability,
            self.beliefs.compute_surprise(previous, tracker.observation, tracker.tick),
            *self.beliefs.compute_changes(previous),
            self.beliefs.entropy,
            purpose,
            tuple(names[kind] for kind in kinds),
            subgoals[purpose, kinds],
        )

    def _update_beliefs(self) -> None:
        snapshot = self._posteriors.reader.update_snapshot()
        if self._summary is None or self._summary.snapshot is not snapshot:
            self.beliefs = self._summary = BeliefSummary(
                self.agent.evidence, snapshot, self._prior, self._summary
            )
