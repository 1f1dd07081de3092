"""The episode loop: run one agent on each level of a game, and report and record what it does."""

import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from random import Random

from tbrl.agent.agent import Agent
from tbrl.agent.belief_report import BeliefReporter
from tbrl.agent.registry import AGENT_SPECS, AgentSpec
from tbrl.agent.result import FailureReason, Result, Run, is_level_won
from tbrl.engine import Game
from tbrl.environment.observation import Observation
from tbrl.environment.observation_modes import ObservationModeName
from tbrl.environment.protocol import SimulatorState
from tbrl.environment.vgdl import VgdlEnvironment
from tbrl.inference.dpvi import PARTICLE_COUNT
from tbrl.inference.protocol import Beliefs
from tbrl.language import Dialect, Termination
from tbrl.language.game_objects import LoadedGame
from tbrl.prior import Prior, Statement
from tbrl.records import IntentEntry, Recorder, RunEnd, SubgoalEntry


class Watcher:
    """Callbacks for the events of play, in the game's own names. Override the ones that you need."""

    def run_started(self, game: LoadedGame, state: SimulatorState, number: int) -> None:
        """Called at the start of a run. `number` counts the runs on this level, from 1.

        `game` and `state` are a `Game` and a `State`, unless the agent plays a Gymnasium environment.
        """

    def planned(self, purpose: str, kinds: tuple[str, ...], goals: Mapping[Termination, float]) -> None:
        """Called for each new plan. `goals` maps winning terminations to their posterior weights."""

    def stepped(self, state: SimulatorState, found: list[Statement]) -> None:
        """Called after each step. `found` holds the statements that the step added to the working theory."""

    def run_ended(self, run: Run) -> None:
        """Called at the end of a run."""


class _TimeLimitError(Exception):
    """Interrupts planning at the deadline."""


class LevelRunner[G: LoadedGame](ABC):
    """Runs one agent, which keeps its evidence across episodes and levels."""

    def __init__(
        self,
        dialect: Dialect,
        prior: Prior,
        seed: int,
        watcher: Watcher | None = None,
        recorder: Recorder | None = None,
        deadline: float | None = None,
        agent_spec: AgentSpec = AGENT_SPECS["default"],
        observe: ObservationModeName = "rules",
        particle_count: int = PARTICLE_COUNT,
    ) -> None:
        self.agent = Agent(
            dialect, seed=seed, prior=prior, particles=particle_count, agent=agent_spec, observe=observe
        )
        self.agent.check_deadline = self._check_deadline
        self._observation_mode, self.anonymizer = observe, self.agent.anonymizer
        self.reporter = BeliefReporter(self.agent)
        self._episode_seed_rng = Random(f"runs {seed}")
        self.watcher, self._recorder, self.deadline = watcher or Watcher(), recorder, deadline
        self._recorded_beliefs: Beliefs | None = None
        self.failures: dict[str, FailureReason] = {}
        """Why each finished level of the current `play_levels` call was not won."""

    def play_levels(
        self,
        games: list[G],
        runs: int,
        keep_playing: bool,
        max_steps: int,
        wins_to_advance: int = 1,
        max_total_steps: int | None = None,
    ) -> Result:
        completed_runs: list[Run] = []
        self.failures = {}
        remaining_steps = max_total_steps or sys.maxsize
        for game in games:
            level_runs: list[Run] = []
            for run_number in range(1, runs + 1):
                if (
                    not remaining_steps
                    or (completed_runs and self._is_past_deadline())
                    or (is_level_won(level_runs, wins_to_advance) and not keep_playing)
                ):
                    break
                level_runs.append(run := self.run_episode(game, run_number, min(max_steps, remaining_steps)))
                completed_runs.append(run)
                remaining_steps -= run["steps"]
            if not is_level_won(level_runs, wins_to_advance):
                self.failures[game.level.name] = (
                    self._diagnose_failure() if remaining_steps else "out_of_steps"
                )
        beliefs = self.agent.posterior.anonymous.get_beliefs()
        self._record_beliefs()
        return self.reporter.build_result(completed_runs, self.failures, beliefs)

    def _diagnose_failure(self) -> FailureReason:
        evidence = self.agent.evidence
        if self._is_past_deadline():
            return "out_of_time"
        if evidence.has_unexplained_transition:
            return "unexplained"
        return "no_plan" if evidence.has_count_win or evidence.has_timeout_win else "goal_unknown"

    @abstractmethod
    def run_episode(self, game: G, number: int, max_steps: int) -> Run:
        """Play run `number` of the level `game`."""

    def _draw_episode_seed(self) -> int:
        return self._episode_seed_rng.randrange(2**31)

    def _observe_transition(self, action: str, observation: Observation, state: SimulatorState) -> None:
        agent = self.agent
        agent.observe_transition(action, observation)
        self.watcher.stepped(state, list(map(agent.posterior.rename_statement, agent.new_statements)))

    def _end_run(self, run: Run) -> Run:
        if self._recorder:
            self._recorder.write_entry(RunEnd(run["outcome"]))
        self.watcher.run_ended(run)
        return run

    def _select_action(self) -> str | None:
        """Return the agent's action, and report its beliefs without an update, which would change play."""
        agent, previous_plan = self.agent, self.agent.plan
        try:
            self._check_deadline()
            action = agent.select_action()
        except _TimeLimitError:
            return None
        self._record_beliefs()
        if agent.plan and agent.plan is not previous_plan and not agent.plan.continues:
            kinds = tuple(self.anonymizer.names[kind] for kind in agent.plan.kinds)
            if self._recorder:
                subgoals = [
                    SubgoalEntry(
                        subgoal.purpose,
                        [self.anonymizer.names[kind] for kind in subgoal.kinds],
                        {name: round(term, 4) for name, term in subgoal.terms.items()},
                    )
                    for subgoal in agent.plan.subgoals
                ]
                self._recorder.write_entry(IntentEntry(agent.plan.purpose, list(kinds), subgoals))
            win_probabilities = self.reporter.get_winning_terminations(
                agent.posterior.anonymous.latest_beliefs
            )
            self.watcher.planned(agent.plan.purpose, kinds, win_probabilities)
        return action

    def _record_beliefs(self) -> None:
        beliefs = self.agent.posterior.anonymous.latest_beliefs
        if self._recorder and beliefs and beliefs is not self._recorded_beliefs:
            self._recorded_beliefs = beliefs
            self._recorder.write_entry(self.reporter.build_entry(beliefs))

    def _is_past_deadline(self) -> bool:
        return self.deadline is not None and time.monotonic() > self.deadline

    def _check_deadline(self) -> None:
        if self._is_past_deadline():
            raise _TimeLimitError


class EpisodeRunner(LevelRunner[Game]):
    """Plays VGDL games."""

    def run_episode(self, game: Game, number: int, max_steps: int) -> Run:
        agent, recorder, theory = self.agent, self._recorder, game.theory
        environment = VgdlEnvironment(game, self.anonymizer, self._observation_mode)
        seed = self._draw_episode_seed()
        agent.posterior.game = theory
        agent.start_episode(observation := environment.reset(seed))
        if recorder:
            recorder.record_start(game, seed)
        self.watcher.run_started(game, environment.state, number)
        actions: list[str] = []
        while observation.outcome is None and len(actions) < max_steps and (action := self._select_action()):
            actions.append(action)
            observation = environment.step(action)
            if recorder:
                recorder.record_step(theory, action, environment.state, environment.report)
            self.reporter.revealed_statements.update(environment.list_revealed_statements())
            self._observe_transition(action, observation, environment.state)
        return self._end_run(
            Run(
                level=game.level.name,
                seed=seed,
                outcome=environment.state.outcome or "stuck",
                steps=len(actions),
                score=observation.score,
                actions=actions,
            )
        )
