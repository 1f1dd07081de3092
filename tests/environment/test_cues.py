"""The cues of worked examples, and their agreement between the agent and the workbench."""

from dataclasses import replace
from random import Random

import pytest

import tbrl
from tbrl.environment.cues import CUES, CueTracker
from tbrl.environment.level_cues import attach_cues, compute_cues
from tbrl.environment.observation import Observation
from tbrl.language import parse_level, read_theory
from tbrl.prior import Prior
from tbrl.prior.compiler.type_checker import load_signatures


def group_cues(cues):
    return {kind: {cue for other, cue in cues if other == kind} for kind, _ in cues}


def compute_game_cues(game):
    return group_cues(compute_cues(game.theory, [game.level]))


@pytest.fixture
def cue_bias(tmp_path):
    (path := tmp_path / "cue.lp").write_text("bias(b, 1). violated(b, K) :- cue(K, lone), goal(K, 0, loss).")
    return path


def test_the_type_checker_knows_every_cue():
    assert {name for name, _ in load_signatures().terms["cue"]} == set(CUES)


def test_layout_cues(build_game):
    game = build_game(
        "gvgai",
        "me > MovingAvatar; wall > Immovable; floor > Immovable; gem > Immovable; ice > Immovable",
        "",
        "wwwwwww wB,,,,w w,ii,,w w,,,,Gw wwwwwww",
        mapping=", > floor; G > floor gem; B > floor me",
    )
    assert compute_game_cues(game) == {
        "wall": {"many", "border", "clustered"},
        "floor": {"several", "under", "covers", "clustered"},
        "gem": {"lone"},
        "ice": {"few", "clustered"},
    }


def test_several_levels_give_the_median_count_and_the_majority_layout(build_game):
    theory = build_game("paper", "me > MovingAvatar; gem > Passive", "", "Ag").theory
    rows = ["Ag............", "A.gg..........", "A.g.g.g.g.g.g.", "A............."]
    levels = [parse_level(row, theory, "level") for row in rows]
    assert group_cues(compute_cues(theory, levels)) == {"gem": {"few"}}
    assert group_cues(compute_cues(theory, levels[1:2])) == {"gem": {"few", "clustered"}}


@pytest.mark.parametrize("dialect", ["gvgai", "empa", "colas", "py-vgdl"])
def test_motion_cues(build_game, dialect):
    game = build_game(
        dialect,
        "me > MovingAvatar; hunter > Chaser stype=me speed=1; coward > Fleeing stype=me speed=1;"
        "nest > SpawnPoint stype=egg prob=1; egg > Immovable",
        "",
        " ".join(["A.c.........h", *["." * 13] * 2, "n............"]),
    )
    cues = compute_game_cues(game)
    assert cues["hunter"] == {"lone", "moved", "approaches"}
    assert cues["coward"] == {"lone", "moved"}
    assert (cues["nest"], cues["egg"]) == ({"lone"}, {"appeared"})


def test_random_walkers_rarely_approach():
    """Ville's inequality bounds the probability of reaching the threshold by exp(-3.2), or 4%."""
    rng, approach_count = Random(0), 0
    for _ in range(200):
        tracker, x, y = CueTracker(), 60, 60
        tracker.start_episode(Observation(99, 99, {"me": [[0, 0]], "bug": [[x, y]]}, "me"))
        for _ in range(30):
            dx, dy = rng.choice([(0, 1), (1, 0), (0, -1), (-1, 0)])
            x, y = x + dx, y + dy
            tracker.observe_frame(Observation(99, 99, {"me": [[0, 0]], "bug": [[x, y]]}, "me"))
        assert ("bug", "moved") in tracker.get_cues()
        approach_count += ("bug", "approaches") in tracker.get_cues()
    assert approach_count <= 8


def test_a_push_by_the_avatar_is_not_a_move(build_game, create_simulator, cue_bias):
    game = build_game(
        "gvgai", "me > MovingAvatar; box > Passive", "box me > bounceForward", "Ab... ..... ....."
    )
    simulator = create_simulator("gvgai", bias=cue_bias).run_scripts(game, "rr")
    assert simulator.state.sprites()["box"] == [[3, 0]]
    assert [cue for _, cue in simulator.agent.evidence.seen.cues] == ["lone"]


def test_a_waiting_agent_has_the_cues_of_the_workbench(create_simulator, cue_bias):
    game = tbrl.load("wasp_orchard")
    simulator = create_simulator("empa", bias=cue_bias).run_scripts(game, "w" * 40)
    names = simulator.agent.anonymizer.names
    cues = group_cues({(names[kind], cue) for kind, cue in simulator.agent.evidence.seen.cues})
    assert cues == compute_game_cues(game)
    assert cues["wasp"] == {"appeared", "moved", "approaches"}


def test_cues_are_computed_only_for_a_prior_that_reads_them(create_simulator, cue_bias):
    theory = read_theory("wasp_orchard")
    assert not attach_cues(theory, Prior.load()).cues
    assert ("nest", "lone") in attach_cues(theory, Prior.load(biases=cue_bias)).cues
    assert not create_simulator("empa").run_scripts(tbrl.load("wasp_orchard"), "w").agent.evidence.seen.cues


def test_an_unplayable_theory_has_layout_cues():
    theory = read_theory("wasp_orchard")
    broken = replace(theory, rules=(replace(theory.rules[0], effect="undefined"),))
    cues = group_cues(compute_cues(broken))
    assert cues["nest"] == {"lone"}
    assert "wasp" not in cues
