import pickle

import pytest

from tbrl.errors import InputError
from tbrl.language import Kind, Rule, Theory, bundled_games, parse, read_game, validate

GAME = """\
BasicGame dialect={}
  SpriteSet
    hero > MovingAvatar
    door > Passive
  LevelMapping
    d > door
  InteractionSet
    door hero > killSprite
  TerminationSet
    SpriteCounter stype=door win=True
"""


def validate_edited_game(dialect, old, new):
    return validate(parse(GAME.format(dialect).replace(old, new), "g.txt"))


@pytest.mark.parametrize("game", bundled_games())
def test_bundled_games_have_no_warnings(game):
    for theory, level in read_game(game):
        assert validate(theory) + level.warnings == ()


def test_an_error_points_at_the_word_and_suggests_another():
    with pytest.raises(InputError) as exception_info:
        validate_edited_game("paper", "door hero", "door\theor")
    expected = (
        "g.txt:8:10: unknown kind 'heor' (did you mean 'hero'?)\n    door heor > killSprite\n         ^"
    )
    assert str(exception_info.value) == expected
    assert str(pickle.loads(pickle.dumps(exception_info.value))) == expected


@pytest.mark.parametrize(
    ("dialect", "old", "new", "location", "reason"),
    [
        ("paper", "paper", "papr", "1:19", "did you mean 'paper'"),
        ("paper", "SpriteSet", "Spriteset", "2:3", "did you mean 'SpriteSet'"),
        ("paper", "MovingAvatar", "Passive", "1:1", "no avatar"),
        ("paper", "Passive", "Pasive", "4:12", "did you mean 'Passive'"),
        ("paper", "Passive", "Missile", "4:12", "belongs to gvgai, empa, colas and py-vgdl"),
        ("paper", " Passive", "", "4:5", "has no class"),
        ("paper", "d > door", "d > dor", "6:9", "unknown kind 'dor'"),
        ("paper", "d > door", "dd > door", "6:6", "character > kind"),
        ("paper", "hero > killSprite", "hero killSprite", "8:25", "unexpected end of line"),
        ("paper", "killSprite", "killsprite", "8:17", "did you mean 'killSprite'"),
        ("paper", "killSprite", "kill\0", "8:21", "control character"),
        ("paper", "killSprite", "transformTo", "8:17", "needs stype="),
        ("paper", "killSprite", "transformTo type=door", "8:29", "has no parameter 'type'"),
        ("paper", "killSprite", "transformTo stype=hero", "8:29", "turn into the avatar"),
        ("paper", "killSprite", "killIfHasLess res=door", "8:17", "needs lim="),
        ("paper", "killSprite", "killWithScoreChange value=1.5", "8:43", "an integer"),
        ("paper", "killSprite", "killWithScoreChange value=9999999999", "8:43", "between"),
        ("paper", "win=True", "win=Talse", "10:34", "True or False"),
        ("paper", "SpriteCounter", "SpriteCount", "10:5", "did you mean 'SpriteCounter'"),
        ("gvgai", "door hero", "dor hero", "8:5", "unknown kind 'dor'"),
        ("gvgai", "door > Passive", "eos > Passive", "4:5", "reserved"),
        ("gvgai", "Passive", "Missile orientation=NORTH", "4:32", "UP, DOWN"),
        ("gvgai", "Passive", "Missile speed=0,5", "4:26", "a number"),
        ("gvgai", "Passive", "SpawnPoint", "4:12", "needs stype="),
        ("gvgai", "Passive", "SpawnPoint stype=bat", "4:29", "unknown kind 'bat'"),
        ("gvgai", "killSprite", "addTimer timer=1 ftype=kilAll", "8:40", "did you mean 'killAll'"),
        ("gvgai", "killSprite", "addTimer timer=1 ftype=killAll", "8:17", "needs stype="),
        ("empa", "stype=door", "stype=dor", "10:25", "unknown kind 'dor'"),
    ],
)
def test_invalid_games_raise_located_errors(dialect, old, new, location, reason):
    with pytest.raises(InputError, match=f"^g.txt:{location}: .*{reason}"):
        validate_edited_game(dialect, old, new)


@pytest.mark.parametrize(
    ("dialect", "old", "new", "line", "reason"),
    [
        ("paper", "killSprite", "killSprite scoreChange=1", 8, "ignored"),
        ("paper", "SpriteCounter stype=door win=True", "", 1, "cannot be won"),
        ("gvgai", "killSprite", "killSprite changeScore=1", 8, "ignored"),
        ("gvgai", "door hero > killSprite", "door hero wall > killSprite x=1", 8, "ignored"),
        ("gvgai", "Passive", "Passive img=a/b hidden=True sped=1", 4, "did you mean 'speed'"),
        ("gvgai", "d > door", "d > dor", 6, "unknown kind 'dor'"),
        ("gvgai", "door > Passive", "door > Door\n    door > Passive", 4, "declared again"),
        ("empa", "door hero", "dor hero", 8, "never fires"),
        ("empa", "door hero", "EOS hero", 8, "never fires"),
        ("empa", "hero > killSprite", "hero killSprite", 8, "skipped"),
    ],
)
def test_tolerated_mistakes_are_warnings(dialect, old, new, line, reason):
    (warning,) = validate_edited_game(dialect, old, new)
    assert (warning.file, warning.line) == ("g.txt", line)
    assert reason in warning.reason


def test_an_error_in_a_theory_built_in_code_has_no_location():
    theory = Theory(kinds=(Kind("hero", "MovingAvatar"),), rules=(Rule("hero", "lava", "killSprite"),))
    with pytest.raises(InputError, match=r"^unknown kind 'lava' \(known: hero\)$"):
        validate(theory)
