"""Reading the agent's beliefs or action probabilities does not change what it does later."""

import pytest

import tbrl


def query_posterior(agent):
    agent.posterior.get_particles()
    agent.posterior.get_termination_probabilities()
    agent.posterior.predict_collision("avatar", "wall")


@pytest.mark.parametrize("name", ["sentry_yard", pytest.param("bat_cave", marks=pytest.mark.slow)])
def test_queries_change_neither_actions_nor_action_probabilities(create_simulator, name):
    game = tbrl.load(name)

    def play(reads_probabilities, queries):
        simulator = create_simulator(game.theory.dialect)
        simulator.start_episode(game)
        agent, actions, probabilities = simulator.agent, [], []
        while len(actions) < 7 and not simulator.state.outcome:
            if queries and len(actions) % 3 == 2:
                query_posterior(agent)
            if reads_probabilities:
                probabilities.append(agent.get_action_probabilities())
            actions.append(agent.select_action())
            # A subgoal's value is a function of the marginals, so it shows a change that the action hides.
            actions[-1] = actions[-1], agent.plan.subgoals
            simulator.apply_action(actions[-1][0])
        return actions, probabilities

    expected_actions, _ = play(reads_probabilities=False, queries=False)
    actions, expected_probabilities = play(reads_probabilities=True, queries=False)
    assert actions == expected_actions
    assert play(reads_probabilities=True, queries=True) == (expected_actions, expected_probabilities)
