"""The question digest of a version 1 study.json. The expected values were computed at commit bdd28ba."""

from tbrl.studies.biases.questions import compute_question_digest, read_blocks

GAME = """BasicGame dialect=gvgai
    SpriteSet
        avatar > MovingAvatar
        coin > Passive
        gem > Passive
    LevelMapping
        c > coin
        g > gem
    InteractionSet
        coin avatar > killSprite
        gem avatar > killSprite
    TerminationSet
        SpriteCounter stype=coin limit=0 win=True
"""
QUESTIONS = """bias,pair,game,trigger,imagined,upheld,violated
purpose,1,mine.vgdl,avatar/coin,gem coin > transformTo stype=coin,involves gem,gem avatar > stepBack
purpose,2,mine.vgdl,avatar/coin or gem/coin,SpriteCounter stype=gem limit=0 win=True,\
Timeout limit=50 win=False,MultiSpriteCounter stype1=gem stype2=coin limit=0 win=True
purpose,3,mine.vgdl,gem/avatar,,gem avatar > killSprite scoreChange=-2,avatar gem > attractGaze prob=0.5
"""


def test_table_12_has_the_released_digest():
    assert compute_question_digest(read_blocks()) == "4920edfa19d744c9"


def test_every_type_of_question_and_parameter_has_the_released_digest(tmp_path):
    (tmp_path / "mine.vgdl").write_text(GAME)
    (tmp_path / "mine_lvl0.txt").write_text("Acg\n")
    (tmp_path / "questions.csv").write_text(QUESTIONS)
    assert compute_question_digest(read_blocks(tmp_path / "questions.csv")) == "f0d47daeb0053985"
