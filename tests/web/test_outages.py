"""The play page when requests are delayed, dropped or refused."""

import pytest

import tbrl
from tbrl.records import AnswerEntry

expect = pytest.importorskip("playwright.sync_api").expect


def read_answers(server, name):
    (run,) = tbrl.read_record(server.output_directory / "participants" / name).runs
    return [entry for entry in run.entries if isinstance(entry, AnswerEntry)]


def join_at_question(server, name):
    client = server.join(name).skip_tutorial()
    client.play_actions(*["right"] * 4)
    return client


def submit_sliders(page, *values):
    for slider, value in zip(page.locator(".scale input").all(), values, strict=True):
        slider.fill(str(value))
    page.click(".buttons button")


def abort_request(route):
    route.abort()


def drop_reply(route):
    route.fetch()
    route.abort()


@pytest.mark.parametrize("fault", [abort_request, drop_reply], ids=["request", "reply"])
def test_the_answer_on_screen_during_an_outage_is_saved_once(yard_experiment, open_session, fault, request):
    name = f"lost_{request.node.callspec.id}"
    client = join_at_question(yard_experiment, name)
    page = open_session(client)
    page.route(
        "**/turn", lambda route: (fault if '"event"' in route.request.post_data else abort_request)(route)
    )
    submit_sliders(page, 11, 22)
    expect(page.locator("#connection-status")).to_contain_text("not saved yet")
    expect(page.locator(".scale input:disabled")).to_have_count(2)
    page.unroute_all(behavior="wait")
    page.reload()
    page.wait_for_selector(f"body[data-turn='{client.turn + 1}']")
    (answer,) = read_answers(yard_experiment, name)
    assert {answer.upheld, answer.violated} == {11, 22}


def test_a_refusing_proxy_is_reported_once_and_the_answer_survives(yard_experiment, open_session):
    client = join_at_question(yard_experiment, "proxied")
    page, refused = open_session(client), []
    page.route("**/turn", lambda route: (refused.append(1), route.fulfill(status=403, body="<h1>No</h1>")))
    submit_sliders(page, 88, 99)
    expect(page.locator(".dialog")).to_contain_text("HTTP status 403")
    page.clock.run_for(10_000)
    assert len(refused) == 1
    page.unroute_all()
    page.click("text=Try again")
    page.click("text=Continue")
    page.wait_for_selector(f"body[data-turn='{client.turn + 1}']")
    (answer,) = read_answers(yard_experiment, "proxied")
    assert {answer.upheld, answer.violated} == {88, 99}


def test_keys_pressed_at_a_frozen_board_are_not_played(yard_experiment, open_session):
    client = yard_experiment.join("frozen").skip_tutorial()
    page, stalled = open_session(client), []
    page.route("**/turn", lambda route: stalled.append(route) if len(stalled) < 2 else route.continue_())
    for key in ("ArrowDown", "ArrowUp", "ArrowUp"):
        page.keyboard.press(key)
    page.clock.run_for(2_000)
    expect(page.locator("#connection-status")).to_contain_text("Play is paused")
    page.keyboard.press("ArrowUp")
    while len(stalled) < 2:
        page.wait_for_timeout(10)
    stalled[0].abort()
    stalled[1].continue_()
    expect(page.locator("#connection-status")).to_be_empty()
    page.keyboard.press("ArrowRight")
    page.wait_for_selector(f"body[data-turn='{client.turn + 1}']")
    (run,) = tbrl.read_record(yard_experiment.output_directory / "participants" / "frozen").runs
    assert [step.action for step in run.steps] == ["right"]


def test_events_queued_before_a_dialog_are_void_after_it(yard_experiment):
    client = yard_experiment.join("pipelined").skip_tutorial()
    start = client.turn
    for count in (1, 5, 2):
        client.turn = start
        assert client.send("right", following=["right"] * count) == 200
    assert (client.turn, client.dialog["title"]) == (start + 4, "Two questions")
    client.dismiss_dialogs()
    client.turn = start
    assert (client.send("right", following=["right"] * 5), client.turn) == (200, start + 5)


def test_an_unsent_description_survives_a_reload(start_server, open_session, tmp_path):
    server = start_server("--experiment", "onvt", "--out", tmp_path)
    client = server.join("writer")
    for _ in range(10):
        client.play_actions("give_up")
    client.send("next")
    page = open_session(client)
    page.fill("textarea", "Stars are bad.")
    page.reload()
    expect(page.locator("textarea")).to_have_value("Stars are bad.")
    page.context.set_offline(True)
    page.click("text=Finish")
    expect(page.locator("#connection-status")).to_contain_text("not saved yet")
    page.context.set_offline(False)
    page.clock.resume()
    expect(page.locator(".code")).to_be_visible()
    server.stop()
    assert "Stars are bad." in (tmp_path / "descriptions.csv").read_text()
