"""Theories inferred from events in games with dynamic kinds, checked against the true theories."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest

import tbrl
from tbrl.engine import Game
from tbrl.environment.anonymizer import Anonymizer
from tbrl.environment.observation_modes import OBSERVATION_MODES
from tbrl.environment.vgdl import VgdlEnvironment
from tbrl.inference.learner import Learner
from tbrl.interfaces.cli.main import main
from tbrl.language import format_statement, get_hierarchy, parse, parse_level, validate
from tbrl.prior import Prior

WALLED_LEVEL = " ".join(
    ["w" * 13, "wA..........w", "w...........w", "w.......x...w", "w...........w", "w..o........w", "w" * 13]
)


def build_game_text(sprites="", rules="", terminations="", dialect="empa", avatar="MovingAvatar"):
    """Return a VGDL game with the kinds `x`, `o` and `y`. Arguments separate their lines with `;`."""
    kinds = dict.fromkeys("xoy", "Passive") | dict(
        line.strip().split(" > ") for line in sprites.split(";") if line
    )
    return "\n".join(
        [
            f"BasicGame dialect={dialect}",
            " SpriteSet",
            f"  me > {avatar}",
            "  wall > Immovable",
            *(f"  {name} > {declaration}" for name, declaration in kinds.items()),
            " LevelMapping",
            "  A > me",
            *(f"  {name} > {name}" for name in "xoy"),
            " InteractionSet",
            *(
                f"  {line.strip()}"
                for line in f"me wall > stepBack; x wall > stepBack; {rules}".split(";")
                if line.strip()
            ),
            " TerminationSet",
            *(f"  {line.strip()}" for line in terminations.split(";") if line.strip()),
        ]
    )


def observe_runs(game_text, level, runs, observe="events"):
    """Return the theory observed in `runs`, in the game's own names, and the evidence."""
    theory, anonymizer = parse(game_text), Anonymizer(0)
    evidence = Learner(theory.dialect, OBSERVATION_MODES[observe], Prior((), {}))
    for seed, actions in enumerate(runs):
        game = Game(theory, parse_level("\n".join(level.split()), theory, "level"))
        environment = VgdlEnvironment(game, anonymizer, observe)
        evidence.start_episode(environment.reset(seed))
        for letter in actions:
            action = {"u": "up", "d": "down", "l": "left", "r": "right", ".": "wait", "!": "use"}[letter]
            evidence.observe_transition(action, observation := environment.step(action))
            assert evidence.state.resources() == observation.resources
            assert {kind: len(positions) for kind, positions in evidence.state.sprites().items()} == {
                kind: len(positions) for kind, positions in observation.sprites.items()
            }
    return anonymizer.deanonymize_theory(evidence.seen, theory), evidence


def format_statements(theory):
    return {format_statement(statement, theory.dialect) for statement in theory.statements}


def write_game_files(directory, game_text, *levels):
    (directory / "game.vgdl").write_text(game_text)
    for number, level in enumerate(levels):
        (directory / f"game_lvl{number}.txt").write_text("\n".join(level.split()))
    return directory / "game.vgdl"


@pytest.mark.parametrize("dialect", ["empa", "gvgai"])
@pytest.mark.parametrize(
    ("declared", "expected"),
    [
        (
            "Missile orientation=LEFT speed=0.2 cooldown=3",
            {"orientation": "LEFT", "speed": 0.2, "cooldown": 3},
        ),
        ("RandomNPC speed=0.5 cooldown=2", {"speed": 0.5, "cooldown": 2}),
        ("Chaser stype=o speed=0.2", {"stype": ("o",), "speed": 0.2, "cooldown": 1}),
        ("Chaser stype=me speed=0.2 cooldown=2", {"stype": ("me",), "speed": 0.2, "cooldown": 2}),
        ("Fleeing stype=me speed=0.1 cooldown=2", {"stype": ("me",), "speed": 0.1, "cooldown": 2}),
    ],
)
def test_class_speed_cooldown_direction_and_target_are_inferred(dialect, declared, expected):
    learned, _ = observe_runs(build_game_text(f"x > {declared}", dialect=dialect), WALLED_LEVEL, ["." * 50])
    kinds = get_hierarchy(learned)
    assert (kinds["x"].sprite_class, kinds["o"].sprite_class) == (declared.split()[0], "Passive")
    for name, value in expected.items():
        assert kinds["x"].settings[name] == (pytest.approx(value, abs=0.011) if name == "speed" else value)


@pytest.mark.parametrize(("dialect", "period"), [("empa", "spawnCooldown"), ("gvgai", "cooldown")])
def test_a_spawners_child_kind_period_total_and_child_lifetime_are_inferred(dialect, period):
    game = build_game_text(
        f"y > Flicker limit=3; x > SpawnPoint stype=y {period}=12 total=4", dialect=dialect
    )
    learned, _ = observe_runs(game, WALLED_LEVEL, ["." * 60])
    spawner = get_hierarchy(learned)["x"]
    assert spawner.sprite_class == "SpawnPoint"
    assert [spawner.settings[name] for name in ("stype", period, "prob", "total")] == ["y", 12, 1, 4]
    true_game, learned_game = (
        Game(theory, parse_level("A.x", theory, "level")) for theory in (parse(game), learned)
    )
    true_state, learned_state = true_game.reset(), learned_game.reset()
    for _ in range(60):
        true_state, learned_state = (
            true_game.step(true_state, "wait"),
            learned_game.step(learned_state, "wait"),
        )
        assert true_state.sprites() == learned_state.sprites()


def test_a_spawners_probability_is_learned():
    game = build_game_text("y > Flicker limit=1; x > SpawnPoint stype=y spawnCooldown=2 prob=0.3")
    settings = get_hierarchy(observe_runs(game, WALLED_LEVEL, ["." * 600])[0])["x"].settings
    assert (settings["spawnCooldown"], settings["prob"]) == (2, pytest.approx(0.3, abs=0.1))


def test_a_pushed_kind_stays_passive_and_a_portals_exit_is_inferred():
    game = build_game_text("o > Portal stype=y", "x me > bounceForward; me o > teleportToExit")
    kinds = get_hierarchy(observe_runs(game, "Ax.... .o...y", ["rdl"])[0])
    assert [kinds[name].sprite_class for name in "xoy"] == ["Passive", "Portal", "Passive"]
    assert kinds["o"].settings["stype"] == "y"


KEY_RULES = "me o > changeResource resource=o value=1; o me > killSprite"


def test_events_have_no_precondition_and_no_termination():
    theory = parse(
        build_game_text(
            "o > Resource limit=3",
            f"{KEY_RULES}; x me > killIfOtherHasMore resource=o limit=1",
            "SpriteCounter stype=x win=True",
        )
    )
    environment = VgdlEnvironment(Game(theory, parse_level("Aox", theory, "level")), Anonymizer(0), "events")
    environment.reset(0)
    environment.step("right")
    observation = environment.step("right")
    assert (observation.outcome, observation.terminations) == ("win", ())
    assert [(rule.effect, dict(rule.params)) for rule in observation.fired] == [("killSprite", {})]


@pytest.mark.parametrize("dialect", ["empa", "gvgai"])
def test_the_precondition_of_a_door_is_inferred(dialect):
    door = "x me > killIfOtherHasMore resource=o limit=2"
    learned, _ = observe_runs(
        build_game_text("o > Resource limit=3", f"{KEY_RULES}; {door}", dialect=dialect),
        "xAoo",
        ["lrrllrrrlll"],
    )
    assert door in format_statements(learned)
    assert get_hierarchy(learned)["o"].settings["limit"] == 3


def test_the_precondition_of_a_hazard_accounts_for_the_collisions_own_resource_change():
    hazard = "me x > killIfHasLess resource=o limit=-1"
    rules = f"{KEY_RULES}; {hazard}; me x > changeResource resource=o value=-1; x me > killSprite"
    game = build_game_text("o > Resource limit=3", rules, "SpriteCounter stype=me win=False")
    assert "me x > killSprite" in format_statements(observe_runs(game, "xAo", ["l"])[0])
    assert hazard in format_statements(observe_runs(game, "xAo", ["l", "rll"])[0])


@pytest.mark.parametrize(
    ("termination", "runs", "expected"),
    [
        ("SpriteCounter stype=x win=True", ["rrr"], "SpriteCounter stype=x limit=0 win=True"),
        ("SpriteCounter stype=x limit=1 win=False", ["r"], "SpriteCounter stype=x limit=1 win=False"),
        ("MultiSpriteCounter stype1=x stype2=o win=True", ["llrrrrr", "rrrlllll"], "MultiSpriteCounter"),
        # Each new y replaces an o, and a falling count is the more probable of the two explanations.
        ("MultiSpriteCounter stype1=y limit=1 win=True", ["rl", "l"], "stype=o limit=1 win=True"),
        ("Timeout limit=7 win=True", ["." * 7], "Timeout limit=7 win=True"),
    ],
)
def test_terminations_are_inferred_and_end_the_same_runs(termination, runs, expected):
    game = build_game_text(rules="x me > killSprite; o me > transformTo stype=y", terminations=termination)
    learned, evidence = observe_runs(game, "ooAx.x", runs)
    (inferred,) = (format_statement(line, "empa") for line in learned.terminations)
    assert set(expected.split()) <= set(inferred.split())
    assert not evidence.has_unexplained_transition
    for actions in runs:
        outcomes_by_theory = []
        for theory in (parse(game), learned):
            engine_game = Game(theory, parse_level("ooAx.x", theory, "level"))
            state = engine_game.reset()
            outcomes = [
                (state := engine_game.step(state, {"l": "left", "r": "right", ".": "wait"}[letter])).outcome
                for letter in actions
            ]
            outcomes_by_theory.append(outcomes)
        assert outcomes_by_theory[0] == outcomes_by_theory[1]


@pytest.mark.parametrize(
    "name",
    [
        "sentry_yard",
        pytest.param("wasp_orchard", marks=pytest.mark.slow),
        pytest.param("opens_everything", marks=pytest.mark.slow),
    ],
)
def test_bundled_games_are_won_from_events_and_the_theory_round_trips(name):
    result, game = tbrl.solve(name, observe="events", runs=6, max_steps=300), tbrl.load(name)
    assert result.won
    run = next(run for run in result.runs if run["outcome"] == "win")
    state = game.reset(seed=run["seed"])
    for action in run["actions"]:
        state = game.step(state, action)
    assert state.outcome == "win"
    assert parse(result.theory) == result.learned
    validate(result.learned)


def test_the_agent_shoots_lethal_sprites_and_transfers_that_to_the_next_level(tmp_path):
    rules = "x y > killSprite; y x > killSprite; y EOS > killSprite;"
    rules += "me x > killSprite; me EOS > stepBack; x EOS > wrapAround"
    sprites = "y > Missile orientation=UP singleton=True; x > Missile speed=0.2"
    game = build_game_text(sprites, rules, "SpriteCounter stype=x win=True", avatar="FlakAvatar stype=y")
    runs = tbrl.solve(
        write_game_files(
            tmp_path, game, "x..x.... ........ ........ ...A....", ".x....x. ....x... ........ A......."
        ),
        observe="events",
    ).runs
    assert [run["outcome"] for run in runs] == ["win", "win"]


@pytest.mark.slow
def test_the_agent_infers_a_timeout_win_and_evades_a_chaser(tmp_path):
    game = build_game_text(
        "x > Chaser stype=me speed=0.5",
        "me x > killSprite",
        "SpriteCounter stype=me win=False; Timeout limit=120 win=True",
    )
    result = tbrl.solve(
        write_game_files(tmp_path, game, WALLED_LEVEL, WALLED_LEVEL.replace("o", "x")),
        observe="events",
        runs=4,
    )
    assert result.won
    assert "Timeout limit=120 win=True" in {
        " ".join(sorted(line.split(), key=lambda word: ("=" in word, word)))
        for line in format_statements(result.learned)
    }


def test_a_win_that_needs_an_edge_to_wrap_is_found_by_action_level_search(tmp_path):
    game = build_game_text(
        "",
        "me EOS > wrapAround; x me > killSprite",
        "SpriteCounter stype=x win=True",
        avatar="ShootAvatar",
    )
    assert tbrl.solve(write_game_files(tmp_path, game, "wwwwww .A.wx. wwwwww"), observe="events").won


def test_the_true_initial_theory_gives_a_near_optimal_first_run():
    (run,) = tbrl.solve("collect_the_key", theory="collect_the_key").runs
    assert run["outcome"] == "win" and run["steps"] <= 35 + 6  # The shortest win has 35.


@pytest.mark.parametrize("observe", [pytest.param("rules", marks=pytest.mark.slow), "events"])
@pytest.mark.parametrize(
    ("true_statement", "wrong_statement"),
    [
        pytest.param("type2 avatar > bounceForward", "type2 avatar > killSprite", marks=pytest.mark.slow),
        pytest.param("type6 avatar > killSprite", "", marks=pytest.mark.slow),
        ("stype=type6 limit=0 win=True", "stype=type3 limit=0 win=True"),
    ],
)
def test_a_wrong_initial_theory_is_revised(tmp_path, observe, true_statement, wrong_statement):
    true_text = tbrl.language.to_vgdl(tbrl.load("collect_the_key").theory)
    (initial_theory_path := tmp_path / "start.vgdl").write_text(
        true_text.replace(true_statement, wrong_statement)
    )
    result = tbrl.solve("collect_the_key", theory=initial_theory_path, observe=observe)
    assert result.won
    assert true_statement in result.theory and not (wrong_statement and wrong_statement in result.theory)


def test_an_initial_theory_may_be_partial_and_unconfirmed_statements_are_marked(tmp_path):
    game = write_game_files(
        tmp_path,
        build_game_text(
            rules="x me > killSprite; me o > killSprite", terminations="SpriteCounter stype=x win=True"
        ),
        "oA..x",
    )
    (initial_theory_path := tmp_path / "start.vgdl").write_text("InteractionSet\n me o > killSprite\n")
    result = tbrl.solve(game, theory=initial_theory_path)
    assert [run["outcome"] for run in result.runs] == ["win"]
    (line,) = (line for line in result.theory.splitlines() if "me o >" in line)
    assert "# guessed" in line
    initial_theory_path.write_text("InteractionSet\n me oo > killSprite\n")
    with pytest.raises(tbrl.InputError, match=r"start.vgdl:2:.*'oo'"):
        tbrl.solve(game, theory=initial_theory_path)


def test_a_wrong_class_in_an_initial_theory_is_revised(tmp_path):
    terminations = "Timeout limit=80 win=True"
    game = write_game_files(
        tmp_path, build_game_text("x > RandomNPC speed=0.5", terminations=terminations), WALLED_LEVEL
    )
    (initial_theory_path := tmp_path / "start.vgdl").write_text(
        build_game_text("x > Missile speed=1; o > RandomNPC", terminations=terminations)
    )
    kinds = get_hierarchy(tbrl.solve(game, theory=initial_theory_path).learned)
    assert (kinds["x"].sprite_class, kinds["o"].sprite_class) == ("RandomNPC", "Passive")


def test_each_level_that_is_not_won_has_a_failure_reason(tmp_path, capsys):
    game = write_game_files(
        tmp_path,
        build_game_text(rules="x me > killSprite", terminations="SpriteCounter stype=x win=True"),
        "wAwxw",
        "wAxw",
        "wAwxw",
    )
    for level in tmp_path.glob("*.txt"):
        row = level.read_text()
        level.write_text("\n".join(["w" * len(row), row, "w" * len(row)]))
    assert tbrl.solve(game, runs=1).failures == {"game_lvl0.txt": "goal_unknown", "game_lvl2.txt": "no_plan"}
    assert set(tbrl.solve(game, time_limit=1e-9).failures.values()) == {"out_of_time"}
    assert main(["solve", str(game), "--runs", "1"]) == 1
    assert "game_lvl0.txt was not won: the agent never found out how to win." in capsys.readouterr().out


def test_a_pushed_sprites_inventory_explains_a_kill_and_a_win_with_no_change_is_unexplained():
    rules = "x me > bounceForward; o x > collectResource; y x > killIfOtherHasMore resource=o limit=1"
    game = build_game_text("o > Resource limit=1", rules, "SpriteCounter stype=wall win=True")
    assert not observe_runs(game, "wAxyo.y.", ["rrrr"])[1].has_unexplained_transition
    evidence = observe_runs(game, "wA.", ["rl"])[1]
    first_frame = evidence.tracker.observation
    evidence.start_episode(first_frame)
    evidence.observe_transition("wait", replace(first_frame, outcome="win"))
    assert evidence.has_unexplained_transition


@pytest.mark.slow
def test_one_seed_gives_one_result_whatever_the_hash_seed():
    command = [sys.executable, "-m", "tbrl", "solve", "wasp_orchard", "--observe", "events", "--json"]
    outputs = {
        subprocess.run(command, capture_output=True, env={**os.environ, "PYTHONHASHSEED": hash_seed}).stdout
        for hash_seed in "12"
    }
    assert len(outputs) == 1 and b'"win"' in outputs.pop()


@pytest.mark.slow
def test_empas_own_games_are_won_from_events(corpus):
    for name in ("zelda", "expt_preconditions", "butterflies"):
        assert tbrl.solve(corpus / "empa" / f"{name}.txt", observe="events", runs=15).won


@pytest.mark.parametrize("name", [pytest.param("collect_the_key", marks=pytest.mark.slow), "wasp_orchard"])
def test_a_saved_theory_wins_at_the_first_attempt_and_is_never_overwritten(tmp_path, name):
    first_result = tbrl.solve(name, observe="events", out=tmp_path)
    assert (tmp_path / "theory.vgdl").read_text() == first_result.theory
    second_result = tbrl.solve(name, observe="events", theory=tmp_path / "theory.vgdl", seed=1)
    assert [run["outcome"] for run in second_result.runs] == ["win"]
    (tmp_path / "record.jsonl").unlink()
    with pytest.raises(tbrl.InputError, match="a saved theory already exists"):
        tbrl.solve(name, out=tmp_path)
