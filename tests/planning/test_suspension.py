"""A short search gives the same result with distant sprites suspended as with all simulated."""

from dataclasses import replace
from random import Random

import pytest

from tbrl.planning.search.beam import BeamObjective, estimate_risk, is_survivable, search_beam

ACTIONS = ["wait", "up", "down", "left", "right", "use"]
WIDTH, HEIGHT = 30, 15
MOVERS = ["car", "drop", "gun", "bolt"]
KINDS = """me > ShootAvatar stype=shot; shot > Missile singleton=True;
car > Missile orientation=LEFT speed=0.5; drop > Missile orientation=DOWN cooldown=2;
gun > SpawnPoint stype=bolt cooldown=4; bolt > Missile orientation=UP"""
DEADLY_RULES = "me EOS > stepBack; car EOS > wrapAround; me car drop bolt > killSprite"
SHOOTING_RULES = "me EOS > stepBack; car shot > killBoth; drop shot > killBoth"


@pytest.fixture(params=range(8))
def create_game(request, build_game):
    cells = [*"A", *"c" * 25, *"d" * 20, *"g" * 4]
    cells += "." * (WIDTH * HEIGHT - len(cells))
    Random(request.param).shuffle(cells)
    level = " ".join("".join(cells[row * WIDTH : (row + 1) * WIDTH]) for row in range(HEIGHT))
    return lambda rules: build_game("gvgai", KINDS, rules, level, "SpriteCounter stype=me win=False")


def test_the_risk_and_the_survival_of_random_plans(create_game):
    game = create_game(DEADLY_RULES)
    rng, state = Random(0), game.reset()
    for plan in (rng.choices(ACTIONS, k=6) for _ in range(10)):
        query = state, 0, plan, ACTIONS[:2], 6
        assert estimate_risk([game.rules], *query, MOVERS) == estimate_risk([game.rules], *query)
        assert is_survivable(game.rules, *query, MOVERS) == is_survivable(game.rules, *query)


@pytest.mark.parametrize(("rules", "projectiles"), [(DEADLY_RULES, []), (SHOOTING_RULES, ["shot"])])
def test_the_best_plan_of_the_beam(create_game, rules, projectiles):
    game = create_game(rules)
    objective = BeamObjective(
        actions=ACTIONS,
        distances=[x + y for y in range(HEIGHT) for x in range(WIDTH)],
        count_values={"car": -0.5},
        projectiles=projectiles,
    )
    plans = [
        search_beam(game.rules, game.reset(), 0, replace(objective, suspendable_kinds=kinds), 4, 6)
        for kinds in ([], MOVERS)
    ]
    assert plans[0] == plans[1]
