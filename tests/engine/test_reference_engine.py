"""The colas and py-vgdl dialects play generated games as a direct implementation of their rules does."""

import random
from contextlib import suppress

import pytest

from tbrl.engine import ACTIONS, Game
from tbrl.language import Level, Placement, get_vocabulary, parse, validate
from tests.engine.reference_engine import RandomChoice, ReferenceEngine

LEAVES = ("a", "b", "c", "d")
CLASSES = (
    *("Passive", "Passive", "Passive speed=0.5", "Passive cooldown=2", "Passive orientation=UP", "Immovable"),
    *("Resource limit=2", "ResourcePack value=2", "Portal stype={leaf}"),
    *("Missile orientation={direction}", "Missile orientation={direction} speed=0.4 cooldown=2"),
    *("Flicker limit=3", "OrientedFlicker limit=2 speed=1", "Flicker limit=4 singleton=True"),
    *("SpawnPoint stype={leaf} cooldown=3 total=2", "Bomber stype={leaf} cooldown=4 speed=0.5 total=2"),
)
EDGE_EFFECTS = ("stepBack", "reverseDirection", "turnAround", "wrapAround", "killSprite", "undoAll")
PAIR_EFFECTS = (
    *EDGE_EFFECTS,
    *(
        "stepBack",
        "stepBack",
        "bounceForward",
        "bounceForward",
        "bounceForward",
        "killBoth",
        "collectResource",
    ),
    *("teleportToExit", "teleportToOther", "catapultForward", "catapultForward exhaustStype={leaf}"),
    *("teleportToOther exhaustStype={leaf}", "stepBackIfHasLess resource=a exhaustStype={leaf}"),
    *("changeResource resource=a", "addResource resource=a", "removeResource resource=a"),
    *("killIfHasLess resource=a limit=0", "killIfOtherHasMore resource=a", "transformTo stype=d"),
)
WIDTH, HEIGHT = 5, 3


def generate_game(rng, dialect):
    def fill_template(templates):
        direction = rng.choice(["UP", "DOWN", "LEFT", "RIGHT"])
        return rng.choice(templates).format(leaf=rng.choice(LEAVES), direction=direction)

    kinds = {name: f"{name} > {fill_template(CLASSES)}" for name in LEAVES}
    declarations = [
        f"group >\n   {kinds['a']}\n   {kinds['b']}",
        kinds["c"],
        kinds["d"],
        "avatar > " + fill_template(["MovingAvatar", "ShootAvatar stype={leaf}", "MovingAvatar speed=0.5"]),
    ]
    pair_effects = [effect for effect in PAIR_EFFECTS if effect.split()[0] in get_vocabulary(dialect).effects]
    names, rules = ["avatar", "group", *LEAVES], []
    for _ in range(rng.randint(4, 12)):
        patient, agent = rng.choice(names), rng.choice([*names, "EOS"])
        effect = fill_template(EDGE_EFFECTS if agent == "EOS" else pair_effects)
        if (patient, effect) != ("d", "transformTo stype=d"):  # py-vgdl would not leave this rule's loop
            rules.append(f"{patient} {agent} > {effect} scoreChange={rng.randint(0, 9)}")
    sections = {
        "SpriteSet": rng.sample(declarations, len(declarations)),
        "InteractionSet": rules,
        "TerminationSet": ["Timeout limit=15 win=True scoreChange=100"],
    }
    text = "".join(
        f" {heading}\n" + "".join(f"  {line}\n" for line in lines) for heading, lines in sections.items()
    )
    theory = parse(f"BasicGame dialect={dialect} block_size=10\n{text}")
    validate(theory)
    placed_kinds = ["avatar", *rng.choices(LEAVES, k=10)]
    placements = [Placement(name, rng.randrange(WIDTH), rng.randrange(HEIGHT)) for name in placed_kinds]
    return theory, Level(WIDTH, HEIGHT, tuple(placements))


def compare_rollouts(dialect, seed):
    """Assert that the engines agree on one generated game, and return the number of ticks compared."""
    rng = random.Random(seed)
    theory, level = generate_game(rng, dialect)
    game, reference = Game(theory, level), ReferenceEngine(theory, level)
    state, tick_count = game.reset(), 0
    with suppress(RandomChoice):
        while state.outcome is None and sum(map(len, reference.sprites.values())) < 40:
            reference.step(action := rng.choice(ACTIONS))
            state, tick_count = game.step(state, action), tick_count + 1
            actual = state.sprites(), state.score, state.outcome, state.resources()
            assert actual == reference.observe_state(), f"seed {seed}, tick {tick_count}"
    return tick_count


@pytest.mark.parametrize("dialect", ["colas", "py-vgdl"])
def test_generated_games_match_the_reference_engine(dialect):
    assert sum(compare_rollouts(dialect, seed) for seed in range(80)) > 800
