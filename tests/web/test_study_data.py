"""The exported tables and the rated videos, as participants drop out and directories change."""

import csv
import json
import shutil
import signal

import pytest

import tbrl
from tbrl.errors import InputError
from tbrl.interfaces.cli.main import main
from tbrl.interfaces.web.export import export_tables
from tbrl.interfaces.web.video_catalog import read_videos


def read_rows(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def finish_two_runs(client):
    """Answer one pair during the first run, and the other after the second run's loss."""
    client.skip_tutorial().play_actions(*["right"] * 6, "up")
    client.dismiss_dialogs()
    return client


@pytest.fixture(scope="module")
def study(start_server, yard, tmp_path_factory):
    """A server that SIGHUP has stopped. Four participants finished, and one left after a one-step run."""
    output_directory = tmp_path_factory.mktemp("study")
    options = ["--questions", yard.with_name("questions.csv"), "--runs", 2, "--participants", 5]
    server = start_server("--experiment", "--out", output_directory, *options, "--completion-code", "OLD")
    server.output_directory, server.clients = (
        output_directory,
        [finish_two_runs(server.join(f"p{index}")) for index in range(4)],
    )
    pilot = server.join("pilot").skip_tutorial()
    shutil.rmtree(output_directory / "participants" / "pilot")
    assert (pilot.send("right"), pilot.dialog["title"]) == (200, "Welcome")
    shutil.rmtree(output_directory / "participants" / "pilot")
    server.join("dropout").skip_tutorial().play_actions("down", "give_up")
    server.process.send_signal(signal.SIGHUP)
    server.process.communicate()
    return server


def test_sighup_writes_the_tables_without_the_deleted_pilot(study):
    assert study.process.returncode == 0
    names = [row["participant"] for row in read_rows(study.output_directory / "participants.csv")]
    assert names == ["dropout", "p0", "p1", "p2", "p3"]


def test_a_record_whose_journal_was_deleted_is_not_appended_to(yard_experiment):
    client = yard_experiment.join("orphan").skip_tutorial()
    directory = yard_experiment.output_directory / "participants" / "orphan"
    records = {name: (directory / name).read_bytes() for name in ("tutorial.jsonl", "record.jsonl")}
    (directory / "journal.jsonl").unlink()
    assert (client.send("right"), client.send("next")) == (200, 503)
    assert {name: (directory / name).read_bytes() for name in records} == records


def test_corrupt_participant_directories_are_reported_and_skipped(study, tmp_path, capsys):
    shutil.copytree(study.output_directory / "participants", tmp_path / "participants")
    journal = tmp_path / "participants" / "p1" / "journal.jsonl"
    journal.write_text(journal.read_text().split("\n", 1)[1])
    (tmp_path / "participants" / "p2" / "journal.jsonl").unlink()
    assert main(["play", "--export", str(tmp_path)]) == 2
    first, second = capsys.readouterr().err.splitlines()
    assert first.startswith(f"{journal}:1: ")
    assert second.endswith("leave out participants/p2")
    assert {row["participant"] for row in read_rows(tmp_path / "runs.csv")} == {"dropout", "p0", "p3"}


def test_answers_have_fixed_columns_and_their_game_and_run(study, tmp_path):
    first_sliders = set()
    for name in ("p0", "p1", "p2", "p3"):
        shutil.copytree(
            study.output_directory / "participants" / name, tmp_path / name / "participants" / name
        )
        export_tables(tmp_path / name)
        rows = read_rows(tmp_path / name / "answers.csv")
        assert ",".join(rows[0]) == "participant,simulated,bias,pair,first,upheld,violated,game,run"
        assert [(row["bias"], row["game"], row["run"], row[row["first"]]) for row in rows] == [
            ("informativeness", "yard", "1", "80"),
            ("purpose", "yard", "2", "80"),
        ]
        first_sliders.add(rows[0]["first"])
    assert first_sliders == {"upheld", "violated"}


@pytest.mark.slow
def test_under_nohup_the_server_continues_and_a_finished_participant_keeps_their_code(study):
    study.arguments[-1] = "NEW"
    handler = signal.signal(signal.SIGHUP, signal.SIG_IGN)  # The server inherits it.
    try:
        study.start()
    finally:
        signal.signal(signal.SIGHUP, handler)
    (study.output_directory / "looks.csv").unlink()
    study.process.send_signal(signal.SIGHUP)
    client = study.clients[0]
    assert (client.send(), client.dialog["code"]) == (200, "OLD")
    assert client.send() == 200
    assert (study.output_directory / "looks.csv").exists()
    study.kill()


def test_a_resized_level_does_not_resume_a_study(study, yard, tmp_path, capsys):
    shutil.copytree(yard.parent, tmp_path, dirs_exist_ok=True)
    (tmp_path / "yard_lvl0.txt").write_text(yard.with_name("yard_lvl0.txt").read_text() + "........\n")
    options = ["--questions", str(tmp_path / "questions.csv"), "--runs", "2", "--simulated", "--port", "0"]
    assert main(["play", "--experiment", "--out", str(study.output_directory), *options]) == 2
    assert "differs in level_sizes" in capsys.readouterr().err


@pytest.mark.parametrize("runs", [1, 2])
def test_dropouts_are_excluded_from_videos(study, yard, runs):
    videos = read_videos({"players": study.output_directory}, {"yard": tbrl.load(yard)}, runs)["yard"][
        "players"
    ]
    assert [video.name for video in videos] == [f"participants/p{index}" for index in range(4)]


@pytest.mark.slow
def test_a_ratings_study_resumes_with_its_own_videos_after_the_source_grows(
    study, start_server, yard, tmp_path
):
    source, output_directory = tmp_path / "source", tmp_path / "raters"
    shutil.copytree(study.output_directory / "participants" / "p0", source / "first")
    server = start_server(
        "--experiment", yard, "--runs", 1, "--rate", f"players={source}", "--out", output_directory
    )
    rater = server.join("rater").skip_tutorial()
    rater.play_actions("up")
    rater.send("next")
    screen = rater.screen
    server.kill()
    shutil.copytree(study.output_directory / "participants" / "p1", source / "added")
    # A study of the first release has a digest of the source records here.
    settings = json.loads((output_directory / "study.json").read_text())
    settings["settings"]["videos"] = "0123456789abcdef"
    (output_directory / "study.json").write_text(json.dumps(settings))
    server.start()
    assert (rater.send(), rater.screen) == (200, screen)
    rater.dismiss_dialogs()
    server.stop()
    assert [row["video"] for row in read_rows(output_directory / "ratings.csv")] == ["first"]

    shutil.rmtree(source / "first")
    for group, reason in (("players", "'first' of yard has been removed"), ("others", "repeat its --rate")):
        with pytest.raises(InputError, match=reason):
            read_videos({group: source}, {"yard": tbrl.load(yard)}, 1, output_directory / "videos.json")
