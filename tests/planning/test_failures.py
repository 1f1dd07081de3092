"""The failure rule: alternating subgoals, idle waiting, and retries of a level."""

from random import Random

import pytest

from tbrl.planning.config import PlannerConfig
from tbrl.planning.failures import SubgoalFailures
from tbrl.planning.subgoals import Subgoal

CONFIG = PlannerConfig(subgoal_timeout=50, failure_discount=0.5, retry_discount=0.1)
SUBGOALS = [Subgoal("test", ("me", f"kind{index}"), "pursuit") for index in range(20)]


def test_interrupted_attempts_add_up_to_a_failure_unless_something_is_learned():
    failures, subgoal = SubgoalFailures(CONFIG), SUBGOALS[0]
    for _ in range(6):
        assert failures.get_success_probability(subgoal) == 1
        failures.add_interruption(subgoal, 10)
    assert failures.get_success_probability(subgoal) == 0.5
    failures.add_interruption(subgoal, 40)
    failures.allow_retries()
    failures.add_interruption(subgoal, 40)
    assert failures.get_success_probability(subgoal) == 0.5


def test_a_retry_gives_each_subgoal_one_random_discount():
    failures = SubgoalFailures(CONFIG, Random(0))
    discounts = list(map(failures.get_success_probability, SUBGOALS))
    assert discounts == list(map(failures.get_success_probability, SUBGOALS))
    assert len(set(discounts)) == len(SUBGOALS)
    assert all(0.1 <= discount <= 1 for discount in discounts)


@pytest.mark.slow
def test_a_run_ends_when_only_waiting_is_left(build_game, create_simulator):
    kinds = "me > MovingAvatar; wall > Immovable; car > Missile orientation=LEFT"
    game = build_game("gvgai", kinds, "me wall > stepBack; car EOS > wrapAround", ".w. wAw .w. ..c")
    assert len(create_simulator("gvgai").run_agent(game, 3000)) < 3000
