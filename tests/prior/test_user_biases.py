"""A user-written bias file changes the best theories, and the agent's beliefs and actions."""

import pytest

import tbrl
from tbrl.prior import Prior, evaluate_theory

GAME = "fill_the_gaps"
BIASES = {
    "rewarding": """% Some rule adds points.
        adds_points :- points(_, _, V), V > 0.
        violated(rewarding, "no rule pays") :- not adds_points.""",
    "two_tools": """% The avatar can push at least two kinds.
        tool(P) :- avatar(A), rule(P, A, bounceForward).
        violated(two_tools, (N, "can be pushed")) :- N = #count { P : tool(P) }, N < 2.""",
    "by_proxy": """% Each kind that a win counts is removed by a directly or indirectly pushed kind.
        pushed(P) :- avatar(A), rule(P, A, bounceForward).
        pushed(P) :- pushed(Q), rule(P, Q, bounceForward).
        cleared(K) :- pushed(Q), rule(K, Q, killSprite), K != Q.
        violated(by_proxy, (K, "is removed by nothing pushed")) :- goal(K, _, win), not cleared(K).""",
}


@pytest.fixture(params=BIASES)
def bias_file(request, tmp_path):
    file = tmp_path / f"{request.param}.lp"
    file.write_text(f'bias({request.param}, "2.5").\n{BIASES[request.param]}\n')
    return file


def test_bias_changes_the_best_theories(bias_file):
    lesioned, weighted = (
        tbrl.theories(GAME, 5, bias=bias_file, weight=weight) for weight in ({bias_file.stem: 0}, {})
    )
    assert any(bias_file.stem in theory.broken for theory in lesioned)
    assert [(theory.log_prior, theory.broken) for theory in weighted] == [(52.5, ())] * 5


def test_bias_changes_the_agents_beliefs(bias_file):
    def count_violating_theories(weight):
        prior = Prior.load(biases=bias_file, weights={bias_file.stem: weight})
        agent = tbrl.Agent(prior=prior)
        sprites = {name: [[x, 0]] for x, name in enumerate(["me", "box", "pit"])}
        agent.start_episode(tbrl.Observation(3, 1, sprites, "me"))
        theories = agent.posterior.anonymous.sample_theories(8)
        return sum(bias_file.stem in evaluate_theory(theory, prior).broken for theory in theories)

    assert count_violating_theories(0) >= 2
    assert count_violating_theories(15) == 0


@pytest.mark.slow
def test_bias_changes_the_agents_actions(bias_file):
    def run_agent(seed, weight):
        result = tbrl.solve(
            GAME, bias=bias_file, weight={bias_file.stem: weight}, runs=1, max_steps=20, seed=seed
        )
        return result.runs[0]["actions"]

    assert any(run_agent(seed, 0) != run_agent(seed, 15) for seed in range(4))
