"""The choice model, against worked examples, the objective and exact enumeration."""

import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tbrl
from tbrl.environment.grid import MOVE_ACTIONS
from tbrl.environment.vgdl import VgdlEnvironment
from tbrl.planning.choice.equations import ChoiceParameters, compute_undiscounted_values, discount_values
from tbrl.planning.choice.routes import RouteFinder
from tbrl.planning.choice.subgoal_filter import SubgoalFilter
from tbrl.planning.choice.table import Progress, SubgoalTable
from tbrl.planning.config import PlannerConfig
from tbrl.planning.failures import SubgoalFailures
from tbrl.planning.objective import Objective
from tbrl.planning.subgoals import Estimate, Subgoal

FIRST, SECOND = Subgoal("use", ("a",), ""), Subgoal("use", ("b",), "")
PUSH_GAME = """BasicGame dialect=paper
  SpriteSet
    avatar > MovingAvatar
    box > Passive
    hole > Passive
    wall > Passive
  LevelMapping
    A > avatar
    b > box
    h > hole
    w > wall
  InteractionSet
    box avatar > bounceForward
    box hole > killBoth
"""


class ScriptedTabulator:
    """Each step has the gain and the progress of FIRST and SECOND, and an evidence key."""

    def __init__(self, steps):
        self._steps = iter(steps)

    def tabulate_subgoals(self):
        gains, progresses, key = next(self._steps)
        terms = np.array([[[1, gain, 0, 0, 0, 0] for gain in gains]], float)
        return SubgoalTable.from_rows(
            "paper", list(zip((FIRST, SECOND), progresses, strict=True)), terms, key
        )

    def record_completions(self, subgoals):
        pass


def test_subgoals_share_their_probability_among_their_actions_and_no_action_has_0():
    step = (0, math.log(3)), (Progress(0, ["up"]), Progress(0, ["up", "left"])), 0
    subgoal_filter = SubgoalFilter(ScriptedTabulator([step]), PlannerConfig(temperature=1, lapse_rate=0.2))
    expected = {"up": 0.54, "left": 0.34, "down": 0.04, "right": 0.04, "wait": 0.04}
    assert subgoal_filter.get_action_probabilities() == pytest.approx(expected)


action_sets = st.sets(st.sampled_from(MOVE_ACTIONS), min_size=1)
progresses = st.builds(
    lambda actions, ends: Progress(0, actions, actions if ends else ()), action_sets, st.booleans()
)
scripted_steps = st.tuples(
    st.tuples(*[st.floats(0, 2)] * 2), st.tuples(progresses, progresses), st.integers(0, 1)
)


@settings(max_examples=25)
@given(st.lists(st.tuples(scripted_steps, st.sampled_from([*MOVE_ACTIONS, "wait"])), min_size=1, max_size=5))
def test_the_filter_equals_the_sum_over_all_sequences_of_subgoals(script):
    config = PlannerConfig(temperature=1, persistence=0.7, lapse_rate=0.1, idle_rate=0.2)
    subgoal_filter, likelihood = SubgoalFilter(ScriptedTabulator(step for step, _ in script), config), 1
    for _, action in script:
        likelihood *= subgoal_filter.get_action_probabilities()[action]
        subgoal_filter.observe_action(action)
    expected = 0
    for sequence in product(range(2), repeat=len(script)):
        probability, unfinished, previous_key = 1, None, None
        for index, ((gains, progresses, key), action) in zip(sequence, script, strict=True):
            selection = math.exp(gains[index]) / sum(map(math.exp, gains))
            can_persist = unfinished is not None and key == previous_key
            probability *= 0.7 * (index == unfinished) + 0.3 * selection if can_persist else selection
            _, actions, completing_actions = progresses[index]
            probability *= 0.8 * (0.9 * (action in actions) / len(actions) + 0.1 / 5) + 0.2 * (
                action == "wait"
            )
            unfinished, previous_key = None if action in completing_actions else index, key
        expected += probability
    assert likelihood == pytest.approx(expected)


@settings(max_examples=50)
@given(st.floats(-1, 1), st.floats(0, 3), st.floats(0, 1), st.floats(0, 2), st.integers(0, 40))
def test_values_equal_those_of_the_objective(reward, information, loss_probability, reachability_loss, steps):
    config = PlannerConfig(information_weight=0.3, step_cost=0.2, risk_weight=2, reachability_weight=1.5)
    estimate = Estimate(
        reward=reward,
        information=information,
        loss_probability=loss_probability,
        reachability_loss=reachability_loss,
        steps=steps,
    )
    terms = np.array([1, reward, information, loss_probability, 0.2 * (information > 0), reachability_loss])
    parameters = ChoiceParameters.from_config(config)
    value = discount_values(compute_undiscounted_values(terms, parameters), steps, parameters)
    assert value == pytest.approx(
        Objective(config, SubgoalFailures(config), min_risk_factor=0.2).compute_value(FIRST, estimate).value
    )


def count_steps_to_fill_hole(rules, state):
    """Breadth-first search in the engine."""
    frontier, visited = [state], set()
    for step_count in range(30):
        if any("hole" not in each.sprites() for each in frontier):
            return step_count
        successors = (rules.step(each, action) for each in frontier for action in MOVE_ACTIONS)
        frontier = [
            each
            for each in successors
            if (key := str(each.sprites())) not in visited and not visited.add(key)
        ]
    return math.inf


@pytest.mark.parametrize(
    "level",
    ["A.. .b. ..h", ".... Ab.. ...h", "...A .wb. .... .h.."],
)
def test_exactly_the_first_actions_of_the_shortest_routes_serve_a_push(build_known_model, level):
    rows = level.split()
    border = "w" * (len(rows[0]) + 2)
    option_model, start = build_known_model(
        PUSH_GAME, " ".join([border, *(f"w{row}w" for row in rows), border])
    )
    routes = RouteFinder(option_model, lambda *_: False).find_routes(start)
    [progress] = [route.progress for (_, target), route in routes.items() if target.kind == "hole"]
    rules = option_model.rules
    steps = {
        action: 1 + count_steps_to_fill_hole(rules, rules.step(start.state, action))
        for action in MOVE_ACTIONS
    }
    assert progress.steps == min(steps.values())
    assert set(progress.actions) == {action for action in steps if steps[action] == progress.steps}


def test_a_known_win_is_served_by_both_shortest_paths_and_by_no_other_action(build_game):
    game = build_game(
        "paper",
        "avatar > MovingAvatar; coin > Passive",
        "coin avatar > killSprite",
        "A.. ... ..c",
        "SpriteCounter stype=coin limit=0 win=True",
    )
    agent = tbrl.Agent(observe="rules", set={"lapse_rate": 0.1})
    agent.set_initial_theory(game.theory)
    agent.start_episode(VgdlEnvironment(game, agent.anonymizer).reset(0))
    expected = {"right": 0.47, "down": 0.47, "up": 0.02, "left": 0.02, "wait": 0.02}
    assert agent.get_action_probabilities() == pytest.approx(expected)


def test_action_probabilities_do_not_change_the_play_of_the_papers_agent(build_game, create_simulator):
    game = build_game(
        "paper", "avatar > MovingAvatar; box > Passive", "box avatar > bounceForward", ".... Ab.. ...."
    )

    def play(reads_probabilities):
        simulator = create_simulator("paper", agent="paper", particles=2)
        simulator.start_episode(game)
        for _ in range(3):
            if reads_probabilities:
                probabilities = simulator.agent.get_action_probabilities()
                assert sum(probabilities.values()) == pytest.approx(1) and min(probabilities.values()) > 0
            simulator.apply_action(simulator.agent.select_action())
        return simulator.episodes[0][2], [
            particle.theory for particle in simulator.agent.posterior.get_particles()
        ]

    assert play(reads_probabilities=True) == play(reads_probabilities=False)
