"""Each function gives the same result for a `Theory` or a `Game` as for the game's path."""

import json
from dataclasses import replace

import pytest

import tbrl
from tbrl.interfaces.gym import VGDLEnv
from tbrl.interfaces.web import server
from tbrl.language import Placement, parse, parse_level
from tbrl.studies.biases.participants import read_participants
from tbrl.studies.biases.questions import read_blocks

GAME = """\
BasicGame unlisted=block
    SpriteSet
        avatar > MovingAvatar
        coin > Passive
    InteractionSet
        coin avatar > killWithScoreChange value=1
    TerminationSet
        SpriteCounter stype=coin limit=0 win=True
"""
QUESTIONS = """\
bias,pair,game,trigger,upheld,violated
purpose,1,yard,avatar/coin,involves coin,avatar coin > killSprite
"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "yard.vgdl").write_text(GAME)
    (tmp_path / "yard_lvl0.txt").write_text("Ac\n")
    (tmp_path / "yard_lvl1.txt").write_text("c.A\n")
    (tmp_path / "questions.csv").write_text(QUESTIONS)
    return tmp_path / "yard.vgdl"


@pytest.fixture
def game(path):
    return tbrl.load(path)


def test_the_workbench_takes_objects(path, game):
    def compute_results(source):
        return [
            tbrl.check(source).as_json() | {"game": None},
            tbrl.chains(source).as_json(),
            [theory.as_json() for theory in tbrl.theories(source, 1)],
            tbrl.ask(source, "avatar coin > killSprite", effort=0.02),
        ]

    assert compute_results(game) == compute_results(game.theory) == compute_results(path)
    survey = tbrl.check([game, parse(GAME), path])
    assert [result.game for result in survey.games] == ["yard", "game", str(path)]


def test_each_form_of_level_selects_the_same_level(path, game):
    expected = tbrl.load(path, "yard_lvl1.txt")
    assert tbrl.load(expected).level == expected.level != game.level
    for source in (path, game, game.theory):
        for level in (1, "1", "yard_lvl1.txt", path.with_name("yard_lvl1.txt"), expected.level):
            loaded = tbrl.load(source, level, dialect="paper")
            assert (loaded.theory, loaded.level) == (expected.theory, expected.level)
    assert tbrl.load(parse(GAME), path.with_name("yard_lvl1.txt")).level == expected.level


def test_gymnasium_takes_objects(path, game):
    expected = VGDLEnv(path).reset(seed=0)[0].tolist()
    assert VGDLEnv(game).reset(seed=0)[0].tolist() == expected
    assert VGDLEnv(game.theory, game.level).reset(seed=0)[0].tolist() == expected


def test_solve_takes_objects_and_level_numbers(path, game, tmp_path):
    expected = tbrl.solve(path, level=0, out=tmp_path / "path")
    assert [run["level"] for run in expected.runs] == ["yard_lvl0.txt"]
    result = tbrl.solve(game, time_limit=600, out=tmp_path / "object")
    assert result.runs == expected.runs
    [run], [expected_run] = (tbrl.read_record(tmp_path / name).runs for name in ("object", "path"))
    assert run.start == expected_run.start
    assert tbrl.check(result.learned).error is None
    learned_game = tbrl.load(result.learned, game.level)
    assert learned_game.step(learned_game.reset(), "right").outcome == "win"


def test_distinct_level_objects_get_distinct_names():
    theory = parse(GAME)
    levels = [parse_level(text, theory, "room") for text in ("Ac", "cA")]
    result = tbrl.solve(theory, level=[*levels, replace(levels[0], name="")])
    assert [run["level"] for run in result.runs] == ["room", "room#1", "level2"]


@pytest.mark.parametrize("serve", [tbrl.play, tbrl.experiment])
def test_a_server_stores_the_same_settings_for_a_game(serve, path, game, tmp_path, monkeypatch):
    monkeypatch.setattr(server, "run_server", lambda *arguments: None)
    options = {"level": 0} if serve is tbrl.play else {"questions": tmp_path / "questions.csv"}
    settings = []
    for source, directory in ((path, tmp_path / "path"), (game, tmp_path / "object")):
        serve(source, out=directory, port=0, **options)
        settings.append(json.loads((directory / "study.json").read_text())["settings"])
    assert settings[0] == settings[1]


def test_a_study_takes_games(path, game, tmp_path):
    questions = tmp_path / "questions.csv"
    assert read_participants((), questions, game) == read_participants((), questions, path)
    assert read_blocks(games=[tbrl.load("fill_the_gaps")]) == read_blocks(games="fill_the_gaps")


def test_invalid_objects_are_refused(game, tmp_path):
    with pytest.raises(tbrl.InputError, match="a Theory has no level: pass level="):
        tbrl.solve(game.theory)
    with pytest.raises(tbrl.InputError, match="level=1 is a number"):
        tbrl.load(parse(GAME), 1)
    for function in (tbrl.load, tbrl.check, tbrl.solve):
        with pytest.raises(tbrl.InputError, match="dialect='gvgai' contradicts the"):
            function(game, dialect="gvgai")
    with pytest.raises(tbrl.InputError, match="exactly one avatar"):
        tbrl.solve(game, level=replace(game.level, placements=()))
    inventory_level = replace(game.level, placements=(Placement("avatar", 0, 0, (("coin", 1),)),))
    with pytest.raises(tbrl.InputError, match="cannot store a level with initial inventories"):
        tbrl.solve(game, level=inventory_level, out=tmp_path / "out")
    ill_formed = parse(GAME.replace("coin avatar >", "ghost avatar >"))
    assert "ghost" in tbrl.check(ill_formed).error.reason
    with pytest.raises(tbrl.InputError, match="ghost"):
        tbrl.load(ill_formed, game.level)
    with pytest.raises(TypeError, match="a Theory or a Game, not Level"):
        tbrl.check(game.level)
