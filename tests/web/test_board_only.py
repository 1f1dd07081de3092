"""`--observe states`, and the browser's timestamps."""

import json
import time

import pytest

import tbrl
from tbrl.interfaces.cli.main import main

SCENE_KEYS = {"width", "height", "icons", "sprites", "player_kind", "score", "held", "actions", "facing"}
WINNING_ACTIONS = ["right"] * 6


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("board_only")


@pytest.fixture(scope="module")
def server(start_server, yard, output_directory):
    return start_server(yard, "--experiment", "--observe", "states", "--runs", 2, "--out", output_directory)


def test_no_response_has_a_rule_an_event_or_a_name(server, output_directory):
    client = server.join("naive")
    client.play_actions(*["right"] * 4, "give_up", *WINNING_ACTIONS, "up")
    client.dismiss_dialogs()
    screens = [json.loads(text)["screen"] for text in client.responses]
    assert set().union(*(screen.get("scene", ()) for screen in screens)) <= SCENE_KEYS
    dialogs = [screen["dialog"] for screen in screens if "dialog" in screen]
    assert [dialog["paragraphs"] for dialog in dialogs if dialog["title"] in ("You won", "You lost")] == [
        [["Your score is 2. Next comes the same game again."]],
        [["Your score is 0. That was its last run."]],
    ]
    assert not any("scales" in dialog or "found" in dialog["title"] for dialog in dialogs)
    for name in ("yard", "avatar", "coin", "lava", "crate", "ember", "fence", "destroys", "we will ask"):
        assert name not in "".join(client.responses)
    record = tbrl.read_record(output_directory / "participants" / "naive")
    assert [(run.observe, run.outcome) for run in record.runs] == [("states", "win"), ("states", "loss")]


def test_steps_keep_the_browsers_times_through_a_restart(server, output_directory):
    client = server.join("timed")
    client.play_actions("give_up")
    client.send("next")
    client.send("next", time=1000.0)
    client.send("right", time=1000.75, response_time=0.5)
    assert client.send("right", time=-1) == 400
    record_file = output_directory / "participants" / "timed" / "record.jsonl"
    record_file.unlink()
    client.send("right", time=1002.0)
    (run,) = tbrl.read_record(record_file).runs
    assert [(step.time, step.response_time) for step in run.steps] == [(1000.75, 0.5), (1002, None)]
    assert run.compute_onsets() == [0.75, 2]


def test_a_study_cannot_change_its_observation_mode(server, yard, output_directory, capsys):
    assert (
        main(
            [
                "play",
                str(yard),
                "--experiment",
                "--simulated",
                "--port=0",
                "--runs=2",
                f"--out={output_directory}",
            ]
        )
        == 2
    )
    assert "observe" in capsys.readouterr().err


def test_the_page_shows_only_the_board_and_times_each_key(server, output_directory, page):
    client = server.join("chromium").skip_tutorial()
    page.add_init_script(f"localStorage.setItem('tbrl key', '{client.key}')")
    page.goto(server.url + client.query)
    intervals = []
    for turn in range(client.turn, client.turn + 2):
        page.wait_for_selector(f"body[data-turn='{turn}']")
        page.wait_for_timeout(100)
        before = time.time()
        page.keyboard.press("ArrowRight")
        intervals.append((before, time.time()))
    page.wait_for_selector(f"body[data-turn='{client.turn + 2}']")
    assert page.locator("#score").inner_text() == "Score 1"
    assert page.locator("#stage").is_visible() and page.locator("#rules-panel").is_hidden()
    first, second = tbrl.read_record(output_directory / "participants" / "chromium").runs[0].steps
    for step, (before, after) in zip((first, second), intervals, strict=True):
        assert before - 0.05 < step.time < after + 0.05
    assert 0.09 < second.response_time < second.time - first.time


def test_a_researchers_single_slider_is_asked_and_exported(start_server, yard, tmp_path):
    questions, out = tmp_path / "questions.csv", tmp_path / "out"
    questions.write_text(f"bias,pair,game,trigger,upheld\npurpose,1,{yard},avatar/coin,involves crate\n")
    server = start_server("--experiment", "--observe=states", "--questions", questions, "--out", out)
    client = server.join("asked").skip_tutorial()
    client.play_actions(*["right"] * 4)
    assert (client.dialog["title"], len(client.dialog["scales"])) == ("A question", 1)
    client.dismiss_dialogs()
    assert [
        answer.sliders for answer in tbrl.read_record(out / "participants" / "asked").runs[0].answers
    ] == [{"upheld": 80}]
    assert main(["play", f"--export={out}"]) == 0
    assert (out / "answers.csv").read_text().splitlines()[1].endswith("purpose,1,upheld,80,,yard,1")


def test_free_play_withholds_the_names_of_kinds(start_server, yard, tmp_path):
    client = start_server(yard, "--observe=states", "--out", tmp_path).join()
    client.play_actions(*WINNING_ACTIONS)
    assert client.dialog["title"] == "You won"
    assert not any(name in "".join(client.responses) for name in ("coin", "lava", "crate", "rules"))
    assert tbrl.read_record(tmp_path).runs[0].observe == "states"
