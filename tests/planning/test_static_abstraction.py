"""The static abstraction of a level with moving sprites."""

from tbrl.engine import Rules
from tbrl.planning.config import DEFAULT_CONFIG
from tbrl.planning.situation import ModelCache, Situation


def test_a_sprite_that_was_pushed_can_be_pushed_again(build_game, create_simulator):
    game = build_game(
        "gvgai",
        "me > MovingAvatar; crate > Passive; fly > RandomNPC",
        "crate me > bounceForward; fly EOS > stepBack",
        "A..c...... " + ".......... " * 8 + ".........f",
    )
    simulator = create_simulator("gvgai").run_scripts(game, "rrrr")
    posterior = simulator.agent.posterior.anonymous
    situation = Situation(ModelCache(posterior.create_reader(), lambda: None, DEFAULT_CONFIG), DEFAULT_CONFIG)
    state = Rules(situation.abstraction.theory).step(situation.static_state, "right")
    names = simulator.agent.anonymizer.names
    assert not situation.is_still
    assert {names[kind]: cells for kind, cells in state.sprites().items()}["crate"] == [[6, 0]]
