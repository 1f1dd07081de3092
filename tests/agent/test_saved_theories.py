"""A saved theory marks only what was revealed as seen, and loads as an initial theory."""

import csv
from pathlib import Path
from random import Random

import pytest

import tbrl
from tbrl.agent.initial_theory import complete_theory, read_initial_theory
from tbrl.engine import Game
from tbrl.environment.vgdl import VgdlEnvironment
from tbrl.language import get_hierarchy, parse, read_game, to_vgdl, validate

SAVED_THEORIES = Path(__file__).parent / "saved_theories"
NESTED_GAME = """BasicGame dialect=gvgai
    SpriteSet
        avatar > MovingAvatar
        item > Immovable
            gold >
            silver >
        bat > Missile orientation=RIGHT speed=1
    LevelMapping
        g > gold
        s > silver
        b > bat
    InteractionSet
        gold avatar > killAll stype=item
        silver avatar > killSprite
    TerminationSet
        SpriteCounter stype=silver limit=0 win=True
"""


@pytest.fixture
def nested_game(tmp_path):
    (tmp_path / "game_lvl0.txt").write_text("Ags.....\nb.......\n")
    (tmp_path / "game.vgdl").write_text(NESTED_GAME)
    return tmp_path / "game.vgdl"


def load_initial_theory(path, game_theory):
    return complete_theory(read_initial_theory(path, game_theory.dialect), game_theory)


def get_comment(theory_text, prefix):
    """Return `seen` or `guessed`, without the probability."""
    (line,) = (line for line in theory_text.splitlines() if line.strip().startswith(prefix))
    return line.partition("# ")[2].partition(",")[0]


@pytest.mark.parametrize(("observe", "expected"), [("rules", "seen"), ("events", "guessed")])
def test_a_kill_is_marked_seen_only_if_its_precondition_was_revealed(nested_game, observe, expected):
    text = tbrl.solve(nested_game, observe=observe, runs=1, max_steps=20).theory
    assert get_comment(text, "silver avatar > killSprite") == expected
    assert get_comment(text, "SpriteCounter stype=silver limit=0 win=True") == expected
    assert get_comment(text, "gold avatar > killAll stype=gold") == "guessed", "the true stype is item"
    assert [get_comment(text, f"{kind} >") for kind in ("avatar", "bat")] == ["seen", "guessed"]


def test_the_saved_theory_of_a_game_with_parent_kinds_reloads(nested_game, tmp_path):
    tbrl.solve(nested_game, runs=1, max_steps=20, out=tmp_path / "first")
    assert tbrl.solve(nested_game, runs=1, max_steps=20, theory=tmp_path / "first" / "theory.vgdl").won


def test_a_parent_kind_keeps_its_meaning_beside_a_declared_child(nested_game, tmp_path):
    (path := tmp_path / "start.vgdl").write_text("gold > Resource\nitem avatar > killSprite\n")
    kinds = get_hierarchy(load_initial_theory(path, parse(NESTED_GAME)))
    assert {leaf: kinds[leaf].sprite_class for leaf in kinds.get_leaves("item")} == {
        "gold": "Resource",
        "silver": "Passive",
    }


@pytest.mark.parametrize(
    ("name", "game"), [("solve_events", "wasp_orchard"), ("solve_rules", "fill_the_gaps")]
)
def test_a_theory_from_the_first_release_loads(name, game):
    path = SAVED_THEORIES / f"{name}.vgdl"
    assert load_initial_theory(path, tbrl.load(game).theory).statements == parse(path.read_text()).statements


def test_the_theories_of_corpus_games_reload(corpus, tmp_path):
    with (corpus / "index.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["corpus"] in ("gvgai", "empa")]
    for row in rows[::40]:
        game = Game(*read_game(corpus / row["corpus"] / f"{row['game']}.txt")[0])
        agent = tbrl.Agent(game.theory.dialect, observe="rules")
        environment, agent.posterior.game = VgdlEnvironment(game, agent.anonymizer), game.theory
        agent.start_episode(observation := environment.reset(0))
        for action in Random(0).choices(game.actions, k=5):
            if not observation.outcome:
                agent.observe_transition(action, observation := environment.step(action))
        learned = agent.posterior.rename_theory(agent.evidence.seen)
        (path := tmp_path / "theory.vgdl").write_text(to_vgdl(learned))
        validate(parse(path.read_text()))
        initial_theory = load_initial_theory(path, game.theory)
        tbrl.Agent(game.theory.dialect).set_initial_theory(initial_theory)
        assert initial_theory.statements == learned.statements, row["game"]
