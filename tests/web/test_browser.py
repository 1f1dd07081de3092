"""The play and replay pages in Chromium."""

import json
import re

import pytest

import tbrl
from tbrl.interfaces.cli.main import main
from tbrl.records import AnswerEntry, TargetEntry
from tbrl.studies.biases.players import read_players
from tbrl.studies.biases.questions import read_blocks
from tbrl.tasks import Navigator, TaskGame, generate

expect = pytest.importorskip("playwright.sync_api").expect
TAG = "<script"
"""A kind name that would break the page if unescaped. Names cannot contain `>` or `=`."""


def perform_turn(page, action, *arguments):
    """Call `action`, and wait until the server has acknowledged its event."""
    turn = page.locator("body[data-turn]").get_attribute("data-turn")
    action(*arguments)
    page.wait_for_selector(f"body:not([data-turn='{turn}'])")


def press_keys(page, *keys):
    for key in keys:
        perform_turn(page, page.keyboard.press, key)


def give_up(page):
    page.click("#give-up")
    perform_turn(page, page.click, "text=Really give up?")


def submit_sliders(page, *values):
    for slider, value in zip(page.locator(".scale input").all(), values, strict=True):
        expect(page.locator(".buttons button")).to_be_disabled()
        slider.fill(str(value))
    perform_turn(page, page.click, ".buttons button")


@pytest.fixture
def html_named_game(yard, tmp_path):
    (tmp_path / "odd.vgdl").write_text(yard.read_text().replace("coin", TAG).replace("lava", "</script"))
    (tmp_path / "odd_lvl0.txt").write_text(yard.with_name("yard_lvl0.txt").read_text())
    return tmp_path / "odd.vgdl"


def test_a_game_is_won_by_keyboard_and_its_replay_is_scrubbed(page, start_server, html_named_game, tmp_path):
    page.goto(start_server(html_named_game, "--out", tmp_path / "play").url)
    press_keys(page, "ArrowRight")
    expect(page.locator("#rules li")).to_have_text([f"avatar destroys {TAG}, for +1 point"])
    page.reload()
    expect(page.locator("#score")).to_have_text("Score 1")
    press_keys(page, *["ArrowRight"] * 5)
    expect(page.locator(".dialog h1")).to_have_text("You won")
    press_keys(page, "Enter", "ArrowUp")
    expect(page.locator(".dialog h1")).to_have_text("You lost")
    assert [run.outcome for run in tbrl.read_record(tmp_path / "play").runs] == ["win", "loss"]

    tbrl.show(tmp_path / "play", out=tmp_path / "play.html")
    page.goto((tmp_path / "play.html").as_uri())
    page.keyboard.press("End")
    expect(page.locator(".discoveries li")).to_have_count(4)
    expect(page.locator(".discoveries")).to_contain_text("avatar </script > killSprite")
    expect(page.locator(".graph")).to_contain_text(f"{TAG} avatar > killWithScoreChange value=1")
    assert page.locator("script").count() == 2


def test_agent_replay_plays_steps_and_shows_beliefs(page, learned, tmp_path):
    tbrl.show(learned, learned, out=tmp_path / "run.html")
    page.clock.install()
    page.goto((tmp_path / "run.html").as_uri())
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 60"))
    panel, runs = page.locator(".panel").first, tbrl.read_record(learned).runs
    picture = "canvas => canvas.toDataURL()"
    expect(page.locator(".panel")).to_have_count(2)
    expect(panel.locator(".action")).to_contain_text(runs[0].steps[0].action)
    expect(panel.locator(".intent")).not_to_be_empty()
    expect(panel.locator(".theory").first).to_contain_text("%")
    expect(panel.locator(".vertex.guessed").first).to_be_attached()
    start = panel.locator("canvas").evaluate(picture)
    page.keyboard.press("ArrowRight")
    assert panel.locator("canvas").evaluate(picture) != start
    page.keyboard.press("ArrowLeft")
    assert panel.locator("canvas").evaluate(picture) == start

    page.click("#play")
    page.clock.run_for(1_010)
    page.click("text=Pause")
    page.clock.run_for(1_000)
    assert page.input_value("#slider") == "5"

    page.fill("#slider", page.get_attribute("#slider", "max"))
    found = {line for run in runs for step in run.steps for line in (*step.fired, *step.goals)}
    assert set(panel.locator(".discoveries li").all_text_contents()) == found
    expect(panel.locator(".mark")).to_have_count(len(found))
    panel.locator("text=Reverse").click()
    expect(panel.locator(".graph > ul > li > .vertex").first).to_contain_text("SpriteCounter")


@pytest.mark.slow
def test_weights_are_fitted_from_a_simulated_browser_session(page, start_server, yard, tmp_path, capsys):
    questions, out = yard.with_name("questions.csv"), tmp_path / "study"
    server = start_server("--experiment", "--questions", questions, "--runs", 2, "--out", out)
    page.goto(server.url)
    page.fill("input[name=participant]", "<script>")
    page.keyboard.press("Enter")
    expect(page.locator(".dialog button")).to_have_text("Begin")
    press_keys(page, "Enter", "ArrowRight", "ArrowRight")
    expect(page.locator(".dialog h1")).to_have_text("You found a rule")
    press_keys(page, "Enter", *["ArrowRight"] * 3)
    submit_sliders(page, 60, 40)
    give_up(page)
    press_keys(page, "Enter", "Enter", *["ArrowRight"] * 4)

    expect(page.locator(".dialog h1")).to_have_text("Two questions")
    prompts = page.locator(".scale b").all_text_contents()
    server.kill()
    server.start()
    page.reload()
    expect(page.locator(".scale b")).to_have_text(prompts)
    submit_sliders(page, *(90 if prompt.startswith("You win") else 10 for prompt in prompts))
    press_keys(page, "ArrowRight", "ArrowRight")
    expect(page.locator(".dialog h1")).to_have_text("You won")
    press_keys(page, "Enter", "ArrowUp", "Enter")
    submit_sliders(page, 70, 30)
    expect(page.locator(".code")).to_have_text(re.compile(r"^\w{11}$"))

    assert server.stop() == 0
    assert page.text_content(".code") in (out / "participants.csv").read_text()
    (player,) = read_players(out, read_blocks(questions))
    assert (player.name, player.human) == ("<script>", False)
    assert player.answers[0] == AnswerEntry("informativeness", "1", 90, 10)
    arguments = ["--questions", str(questions), "--effort", "0.05", "--workers", "1", "--json"]
    assert main(["fit", str(out), *arguments]) == 0
    weights = json.loads(capsys.readouterr().out)["weights"]
    assert {row["bias"] for row in weights if 0 <= row["weight"] <= 5} == {"informativeness", "purpose"}


def test_a_rater_watches_before_rating(page, start_server, yard, learned, tmp_path):
    server = start_server(
        "--experiment", yard, "--runs", 1, "--rate", f"agent={learned}", "--watch", 0.3, "--out", tmp_path
    )
    page.goto(server.url + "?PROLIFIC_PID=rater")
    press_keys(page, "Enter")
    give_up(page)
    press_keys(page, "Enter")
    submit_sliders(page, 1, 2, 3)
    press_keys(page, "Enter", "ArrowUp", "Enter")
    expect(page.locator(".video")).to_contain_text("Run 1 of 1")
    page.set_viewport_size({"width": 911, "height": 416})
    expect(page.locator(".buttons button")).to_be_in_viewport(ratio=1)
    submit_sliders(page, 10, 20, 30)
    expect(page.locator(".code")).to_be_visible()
    server.stop()
    assert ",True,10,20,30," in (tmp_path / "ratings.csv").read_text()


def test_a_click_walks_to_an_object_of_a_task(page, start_server, tmp_path):
    instance = generate("onvt", seed=3)
    state = TaskGame(instance).reset()
    cells = next(
        cells for kind, cells in Navigator(state).find_reachable_objects().items() if kind.category == "exit"
    )
    x, y = cell = state.game.get_positions(cells)[0]
    page.goto(start_server("onvt", "--seed", 3, "--pace", 60, "--out", tmp_path).url)
    expect(page.locator("#help")).to_contain_text("Click an object")
    box = page.locator("canvas").bounding_box()
    position = {
        "x": (x + 0.5) * box["width"] / instance.width,
        "y": (y + 0.5) * box["height"] / instance.height,
    }
    page.click("canvas", position=position)
    expect(page.locator(".dialog")).to_contain_text(f"0 of a possible {instance.max_points} points")
    (run,) = tbrl.read_record(tmp_path).instances
    assert (run.instance, run.entries[0], run.outcome) == (instance, TargetEntry(*cell), "win")
    assert [step.action for step in run.steps] == Navigator(state).route(cell)

    tbrl.show(tmp_path, out=tmp_path / "task.html")
    page.goto((tmp_path / "task.html").as_uri())
    expect(page.locator(".intent")).to_have_text(f"going to the object in column {x}, row {y}")


def test_real_time_game_runs_from_the_first_key_until_paused(page, start_server, tmp_path):
    page.goto(start_server("sentry_yard", "--pace", 30, "--out", tmp_path).url)
    expect(page.locator("#help")).to_contain_text("Paused")
    page.keyboard.press(".")
    page.wait_for_function("() => document.body.dataset.turn >= 3")
    page.keyboard.press("Escape")
    expect(page.locator("#help")).to_contain_text("Paused")
    assert {step.action for step in tbrl.read_record(tmp_path).runs[0].steps} == {"wait"}
