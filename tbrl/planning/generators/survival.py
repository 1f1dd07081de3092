"""Subgoals that let time pass: until a timeout that may win, or to observe the sprites."""

import math
from collections.abc import Iterator

from tbrl.planning.objective import Objective
from tbrl.planning.situation import Situation
from tbrl.planning.subgoals import Candidate, Estimate, Evaluation, Route, Subgoal, Survival


def compute_survival_probability(situation: Situation) -> float:
    """Return the probability that the most probable winning timeout exists."""
    return max(_list_timeouts(situation).values(), default=0.0)


def generate_survival_subgoals(
    situation: Situation, objective: Objective, failed_episode_count: int
) -> Iterator[Candidate]:
    if not situation.has_dynamic_classes:
        return
    config, evidence, timeouts = situation.config, situation.evidence, _list_timeouts(situation)
    observation = Subgoal("wait", (), "observation")
    if not situation.is_still:
        estimate = Estimate(information=config.novelty_bonus, steps=config.subgoal_timeout)
        end_tick = situation.tick + objective.failures.get_count(observation) * config.subgoal_timeout // 2
        yield Candidate.from_evaluation(Evaluation(observation, estimate, Survival(end_tick)))
    elif (
        ticks := situation.config.min_observed_ticks - situation.tick
    ) > 0 and evidence.max_ticks < situation.config.min_observed_ticks:
        estimate = Estimate(information=config.novelty_bonus, steps=config.subgoal_timeout)
        yield Candidate.from_evaluation(
            Evaluation(observation, estimate, Route(["wait"] * ticks, is_exact=True))
        )
    is_testable = not evidence.has_count_win and (
        evidence.has_dynamic_kinds or failed_episode_count >= situation.config.min_still_failures
    )
    # Among threats, survival is an achievement, and a restart would risk it again.
    max_limit = math.inf if situation.rewards.threats else config.max_tested_timeout << failed_episode_count
    for limit, probability in timeouts.items():
        if probability >= config.confidence or (is_testable and limit <= max_limit):
            # Every other subgoal passes time too, so this one earns only the progress of one period.
            progress = config.subgoal_timeout / max(limit, config.subgoal_timeout)
            estimate = Estimate(reward=probability * progress, steps=config.subgoal_timeout)
            subgoal = Subgoal("wait", (), f"timeout {limit}")
            yield Candidate.from_evaluation(Evaluation(subgoal, estimate, Survival(limit + 1)))


def _list_timeouts(situation: Situation) -> dict[int, float]:
    """Return the winning timeouts that are still ahead, and that no episode or loss has excluded."""
    if not situation.has_dynamic_classes:
        return {}
    confidence, max_ticks = situation.config.confidence, situation.evidence.max_ticks
    return {
        limit: probability
        for limit, probability in situation.beliefs.winning_timeouts.items()
        if limit < situation.beliefs.losing_timeout
        if limit + 1 >= (situation.tick if probability >= confidence else max_ticks + 1)
    }
