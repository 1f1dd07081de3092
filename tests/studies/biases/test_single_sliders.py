"""Questions and answers with one slider reach `fit`."""

import pytest

import tbrl
from tbrl.studies.biases.participants import read_participants
from tbrl.studies.biases.players import iterate_question_contexts

GAME = """BasicGame unlisted=block
    SpriteSet
        avatar > MovingAvatar color=Red
        coin > Passive color=Gold
        rock > Passive color=Gray
    LevelMapping
        A > avatar
        c > coin
        r > rock
    InteractionSet
        coin avatar > killWithScoreChange value=1
    TerminationSet
        SpriteCounter stype=coin limit=0 win=True
"""
WIN, LOSS = (f"SpriteCounter stype=coin limit=0 win={value}" for value in (True, False))


@pytest.fixture
def import_answers(tmp_path):
    """Import a step that collects a coin, followed by `rows` of `action,bias,pair,upheld,violated`."""
    (tmp_path / "lane.vgdl").write_text(GAME)
    (tmp_path / "lane_lvl0.txt").write_text("Ac..cr\n")
    (tmp_path / "questions.csv").write_text(
        "bias,pair,game,trigger,upheld,violated\n"
        f"informativeness,pair,lane,avatar/coin,{WIN},{LOSS}\n"
        "purpose,single,lane,avatar/coin,involves rock,\n"
    )

    def run_import(*rows):
        lines = ["player,game,run,action,bias,pair,upheld,violated"]
        (tmp_path / "play.csv").write_text("\n".join(lines + [f"p,lane,1,{row}" for row in ("right", *rows)]))
        return tbrl.import_play(tmp_path / "play.csv", tmp_path / "out", questions=tmp_path / "questions.csv")

    return run_import


def test_each_single_slider_is_fitted_once(import_answers):
    records = import_answers(",,single,90,", ",,pair,,10")
    fitted = tbrl.fit_biases(records["p"], effort=0.1, workers=1)
    assert [player["answers"] for player in fitted.players] == [2]
    assert {row["bias"] for row in fitted.weights} == {"informativeness", "purpose"}


def test_the_sliders_of_a_pair_can_be_answered_at_different_steps(import_answers):
    [block], [player] = read_participants(import_answers(",,pair,80,", "right", ",,pair,,10")["p"])
    contexts = iterate_question_contexts(block, player.runs)
    assert [context.answer.sliders for context in contexts if context.answer] == [
        {"upheld": 80},
        {"violated": 10},
    ]
    assert player.collect_sliders() == {("informativeness", "pair"): {"upheld": 80, "violated": 10}}


def test_a_slider_that_is_repeated_or_not_asked_is_refused(import_answers):
    with pytest.raises(tbrl.InputError, match=r":3: .* violated, but question 'purpose single' has upheld"):
        import_answers(",,single,,10")
    with pytest.raises(tbrl.InputError, match="already answered"):
        read_participants(import_answers(",,pair,80,", ",,pair,70,10")["p"])


def test_a_graded_bias_is_fitted_to_queries(import_answers, tmp_path):
    (tmp_path / "cost.lp").write_text(
        "bias(cost, 1, per_violation). violated(cost, (P, A, F)) :- line(P, A, F)."
    )
    (tmp_path / "questions.csv").write_text(
        'bias,pair,game,trigger,upheld,violated\ncost,rock,lane,avatar/coin,"blocks(""rock"")","deadly(""rock"")"\n'
    )
    records = import_answers(",,rock,90,5")
    fitted = tbrl.fit_biases(records["p"], bias=tmp_path / "cost.lp", effort=0.1, workers=1)
    assert [(player["answers"], row["bias"]) for player in fitted.players for row in fitted.weights] == [
        (2, "cost")
    ]
