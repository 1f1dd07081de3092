"""The route cache of the paper's planner, checked against uncached simulation."""

import pytest

import tbrl
from tbrl.agent.paper import planner

STACKING_GAME = """BasicGame dialect=paper
    SpriteSet
        avatar > MovingAvatar
        box > Passive
        rug > Passive
        pit > Passive
        gem > Passive
        wall > Passive
    LevelMapping
        A > avatar
        b > box
        r > rug
        p > pit
        g > gem
        w > wall
    InteractionSet
        box avatar > bounceForward
        box box > nothing
        box rug > nothing
        avatar rug > nothing
        box pit > killWithScoreChange value=1
    TerminationSet
        SpriteCounter stype=gem limit=0 win=True
"""
LEVEL = "wwwwwwwww\nw.......w\nw.Ab.b.pw\nw.rb.br.w\nw..b.r..w\nw.r....gw\nwwwwwwwww\n"


def compare_cached_outcomes(monkeypatch, game, **options):
    """Return, for each route that the planner evaluates, whether a full simulation gives the same outcome."""
    get_route_outcome, matches = planner._PaperSearchProblem._get_route_outcome, []

    def get_checked_outcome(problem, state, collision, route, pair):
        result = get_route_outcome(problem, state, collision, route, pair)
        matches.append(
            result
            == problem._route_cache.option_model.simulate_actions(state.state, route, problem.particle.rules)
        )
        return result

    monkeypatch.setattr(planner._PaperSearchProblem, "_get_route_outcome", get_checked_outcome)
    tbrl.solve(game, agent="paper", runs=1, **options)
    assert len(matches) > 1000
    return matches


@pytest.mark.slow
@pytest.mark.parametrize("game", ["push_freeze", "opens_everything"])
def test_cached_outcomes_match_simulation_under_each_particle(game, monkeypatch):
    assert all(compare_cached_outcomes(monkeypatch, game, max_steps=40, seed=2))


@pytest.mark.slow
def test_cached_outcomes_match_simulation_with_passable_and_stacked_sprites(tmp_path, monkeypatch):
    (tmp_path / "g.vgdl").write_text(STACKING_GAME)
    (tmp_path / "g_lvl0.txt").write_text(LEVEL)
    assert all(compare_cached_outcomes(monkeypatch, tmp_path / "g.vgdl", max_steps=16, seed=7))
