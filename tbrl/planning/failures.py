"""The failure rule's memory: of the subgoals in an episode, and of the episodes on a level."""

from collections import Counter, defaultdict
from random import Random

from tbrl.inference.belief_state import BeliefState
from tbrl.planning.config import PlannerConfig
from tbrl.planning.subgoals import Subgoal


class EpisodeHistory:
    """Counts the failed episodes on the current level, since the last win."""

    def __init__(self, evidence: BeliefState) -> None:
        self._evidence = evidence
        self._level_key: object = None
        self._knowledge: object = None
        self.has_abandoned = False
        """Whether the planner has abandoned the current episode."""
        self.failed_count = 0
        self.abandoned_count = 0
        self.uninformative_count = 0
        """The consecutive failed episodes in which nothing was learned, which the next one would repeat."""

    def start_episode(self) -> None:
        evidence = self._evidence
        level_key = evidence.level, evidence.win_count
        knowledge = evidence.seen.statements, sum(map(len, evidence.inventories.values()))
        if level_key == self._level_key:
            self.failed_count += 1
            self.abandoned_count += self.has_abandoned
            self.uninformative_count = self.uninformative_count + 1 if knowledge == self._knowledge else 0
        else:
            self.failed_count = self.abandoned_count = self.uninformative_count = 0
        self._level_key, self._knowledge, self.has_abandoned = level_key, knowledge, False


class SubgoalFailures:
    """The failures in one episode. With an `rng`, each subgoal also has a random discount."""

    def __init__(self, config: PlannerConfig, rng: Random | None = None) -> None:
        self._config = config
        self._counts: Counter[Subgoal] = Counter()
        self._idle_ticks: Counter[Subgoal] = Counter()
        self._discounts: dict[Subgoal, float] = defaultdict(
            lambda: config.retry_discount ** rng.random() if rng else 1
        )

    def get_count(self, subgoal: Subgoal) -> int:
        return self._counts[subgoal]

    def get_success_probability(self, subgoal: Subgoal) -> float:
        config, count = self._config, self._counts[subgoal]
        return self._discounts[subgoal] * config.failure_discount**count if count < config.max_failures else 0

    def add_failure(self, subgoal: Subgoal, *, is_final: bool = False) -> None:
        self._counts[subgoal] += self._config.max_failures if is_final else 1
        del self._idle_ticks[subgoal]

    def add_interruption(self, subgoal: Subgoal, tick_count: int) -> None:
        """Count `tick_count` ticks that ended with another subgoal, so that alternating subgoals fail too."""
        self._idle_ticks[subgoal] += tick_count
        if self._idle_ticks[subgoal] > self._config.subgoal_timeout:
            self.add_failure(subgoal)

    def clear_failures(self, subgoal: Subgoal) -> None:
        del self._counts[subgoal]

    def allow_retries(self) -> None:
        """Give each subgoal one more attempt, because something was gained or learned."""
        self._idle_ticks.clear()
        for subgoal, count in self._counts.items():
            self._counts[subgoal] = min(count, self._config.max_failures - 1)
