# ruff: noqa: E501
import pytest

GAME = """BasicGame unlisted=block
    SpriteSet
        me > MovingAvatar color=Red
        box > Passive color=Blue
        coin > Passive color=Gold
        fire > Passive color=Orange
    LevelMapping
        A > me
        b > box
        c > coin
        f > fire
    InteractionSet
        box me > bounceForward
        coin me > killWithScoreChange value=1
        me fire > killSprite
    TerminationSet
        SpriteCounter stype=coin limit=0 win=True
        SpriteCounter stype=me limit=0 win=False
"""
QUESTIONS = """bias,pair,game,trigger,imagined,upheld,violated
informativeness,1,yard.vgdl,me/coin,,SpriteCounter stype=coin limit=0 win=True,SpriteCounter stype=coin limit=0 win=False
non_arbitrary,1,yard.vgdl,coin/me or me/box,,SpriteCounter stype=fire limit=0 win=True,SpriteCounter stype=fire limit=1 win=True
attainability,1,yard.vgdl,me/coin,fire box > killSprite,involves fire,box fire > nothing
"""


@pytest.fixture
def yard(tmp_path):
    """The path of a question table, in a directory with the small game that it asks about."""
    directory = tmp_path / "it's a café"
    directory.mkdir()
    (directory / "yard.vgdl").write_text(GAME)
    (directory / "yard_lvl0.txt").write_text("Ac..\n.b.f\n...c\n")
    (directory / "questions.csv").write_text(QUESTIONS)
    return directory / "questions.csv"
