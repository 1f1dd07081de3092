import shutil
import warnings
from pathlib import Path

import pytest

import tbrl
from tbrl.agent.solve import build_record_header
from tbrl.errors import InputWarning
from tbrl.inference.sampling.questions import Involves
from tbrl.language.files import BUNDLED_DIRECTORY
from tbrl.prior import Prior
from tbrl.studies.biases import play
from tbrl.studies.biases.fitting import compute_fingerprints
from tbrl.studies.biases.participants import read_participants
from tbrl.studies.biases.questions import compute_question_digest, read_blocks

STORED = Path(__file__).parents[2] / "stored" / "v1"
QUESTIONS = """bias,pair,game,trigger,upheld,violated
non_arbitrary,1,fill_the_gaps,avatar/type2,involves type5,involves type6
"""
"""Table 12 has another pair with the same label on the same game."""
ANSWER = "right,non_arbitrary,1,80,25"


@pytest.fixture
def questions(tmp_path):
    (tmp_path / "mine.csv").write_text(QUESTIONS)
    return tmp_path / "mine.csv"


@pytest.fixture
def import_player(tmp_path):
    def run_import(player, questions=None, game="fill_the_gaps", cells=ANSWER):
        table = tmp_path / "play.csv"
        table.write_text(f"player,game,run,action,bias,pair,upheld,violated\n{player},{game},1,{cells}\n")
        tbrl.import_play(table, tmp_path / "participants", questions=questions, simulated=True)
        return tmp_path / "participants"

    return run_import


def test_the_recorded_questions_are_used_by_default(questions, import_player):
    participants = import_player("p1", questions)
    questions.unlink()
    (block,), (player,) = read_participants(participants)
    assert [(pair.upheld, pair.violated) for pair in block.pairs] == [(Involves("type5"), Involves("type6"))]
    assert [answer.upheld for answer in player.answers] == [80]


def test_the_records_alone_give_a_fit_the_same_inputs_as_the_table(yard, import_player):
    yard.with_name("yard_lvl1.txt").write_text("Ac\n")
    participants, prior = import_player("p1", yard, yard.with_name("yard.vgdl")), Prior.load()
    expected = compute_fingerprints(*read_participants(participants, yard), prior)
    shutil.rmtree(yard.parent)
    assert compute_fingerprints(*read_participants(participants), prior) == expected


def test_another_table_with_the_same_labels_is_refused(questions, import_player):
    participants = import_player("p1", questions)
    with pytest.raises(
        tbrl.InputError, match=r"jsonl:1: .*upheld 'involves type5', but .*questions.csv:2 has"
    ):
        tbrl.fit_biases(participants, questions=BUNDLED_DIRECTORY / "questions.csv")


def test_another_spelling_of_the_same_questions_is_accepted(questions, import_player):
    participants = import_player("p1", questions)
    questions.write_text(QUESTIONS.replace("involves ", "involves   "))
    assert read_participants(participants, questions)[0][0].pairs[0].upheld == Involves("type5")


@pytest.mark.parametrize("other_player", ["p0", "p2"])
@pytest.mark.parametrize(
    ("other_questions", "message"),
    [
        (BUNDLED_DIRECTORY / "questions.csv", "different questions"),
        (None, "does not store its questions, unlike"),
    ],
)
def test_records_of_different_tables_are_not_pooled(
    questions, import_player, other_player, other_questions, message
):
    import_player("p1", questions)
    with pytest.raises(tbrl.InputError, match=message):
        tbrl.fit_biases(import_player(other_player, other_questions))


def test_import_checks_labels_against_the_table(questions, import_player):
    with pytest.raises(tbrl.InputError, match=r"play.csv:2: .*mine.csv has no question 'purpose 1'"):
        import_player("p1", questions, cells="right,purpose,1,5,5")


def test_table_12_is_assumed_only_for_its_own_games_and_never_silently(import_player, tmp_path):
    participants = import_player("p1")
    with pytest.warns(InputWarning, match="taken to be to the paper's Table 12"):
        assert compute_question_digest(read_participants(participants)[0]) == compute_question_digest(
            read_blocks()
        )
    shutil.rmtree(participants)
    edited = tmp_path / "fill_the_gaps.vgdl"
    edited.write_text((BUNDLED_DIRECTORY / edited.name).read_text().replace("value=-1", "value=-7"))
    shutil.copy(BUNDLED_DIRECTORY / "fill_the_gaps_lvl0.txt", tmp_path)
    with pytest.raises(tbrl.InputError, match="not of a game of the paper's Table 12"):
        read_participants(import_player("p1"))


def test_runs_of_two_games_with_one_name_are_not_pooled(yard, import_player, tmp_path):
    hard = shutil.copytree(yard.parent, tmp_path / "hard") / "yard.vgdl"
    hard.write_text(hard.read_text().replace("value=1", "value=2"))
    import_player("p1", game=yard.with_name("yard.vgdl"))
    with pytest.raises(tbrl.InputError, match=r"p2.record.jsonl:2: two different games are named 'yard'"):
        tbrl.fit_biases(import_player("p2", game=hard), questions=yard)


@pytest.mark.parametrize("is_table_12", [True, False])
def test_an_experiments_digest_identifies_questions_that_records_lack(tmp_path, questions, is_table_12):
    experiment = shutil.copytree(STORED / "experiment", tmp_path / "experiment")
    with (experiment / "participants/p1/record.jsonl").open("a") as record:
        record.write('{"type":"answer","bias":"non_arbitrary","pair":"1","upheld":80.0,"violated":25.0}\n')
    asked, other = (None, questions) if is_table_12 else (questions, None)
    if not is_table_12:
        settings = experiment / "study.json"
        digest = compute_question_digest(read_blocks(questions))
        settings.write_text(settings.read_text().replace("8b94bc0ef51a2149", digest))
    with warnings.catch_warnings(action="error"):
        assert len(read_participants(experiment, asked)[1][0].answers) == 1
    with pytest.raises(tbrl.InputError, match=r"by .*study.json they are not those of"):
        tbrl.fit_biases(experiment, questions=other)


def test_a_study_records_its_questions(yard, tmp_path, monkeypatch):
    monkeypatch.setattr(play, "RUNS", 1)
    monkeypatch.setattr(play, "MAX_STEPS", 1)
    (block,), prior = read_blocks(yard), Prior.load()
    (tmp_path / "record.jsonl").write_text(
        play.play_block(block, build_record_header("default", 0, {}, prior), prior), "utf-8"
    )
    (recorded,), _ = read_participants(tmp_path / "record.jsonl")
    assert (recorded.theory, recorded.level) == (block.theory, block.level)
    assert compute_question_digest([recorded]) == compute_question_digest([block])
