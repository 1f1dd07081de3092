"""The play page under double clicks, on phones and in small windows, and the 2021 tasks' feedback."""

import math

import pytest
from PIL import Image, ImageSequence

import tbrl
from tbrl.interfaces.replay.frames import build_animation
from tbrl.tasks import Navigator, TaskGame, generate_protocol

expect = pytest.importorskip("playwright.sync_api").expect


def test_a_double_click_counts_once_and_no_dialog_button_covers_give_up(yard_experiment, open_session):
    client = yard_experiment.join("double")
    client.dismiss_dialogs()
    page = open_session(client)
    page.dblclick("#give-up")
    expect(page.locator("text=Really give up?")).to_be_visible()
    header = page.locator("body > header").bounding_box()
    page.click("text=Really give up?")
    expect(page.locator(".dialog h1")).to_have_text("The run is over")
    assert page.locator(".dialog").bounding_box()["y"] > header["y"] + header["height"]
    page.click("text=Continue")
    page.wait_for_selector(f"body[data-turn='{client.turn + 2}']")
    page.hover("text=Start")
    page.mouse.down(click_count=2)  # The second half of the double click lands on the next dialog's button.
    page.mouse.up(click_count=2)
    expect(page.locator("text=Start")).to_be_enabled()
    client.send()
    assert client.dialog["title"] == "Now for the main task"


def test_a_phone_claims_no_id_unless_it_has_a_keyboard(yard_experiment, open_page):
    phone = open_page(viewport={"width": 390, "height": 664}, is_mobile=True, has_touch=True)
    phone.goto(yard_experiment.url + "?participant=commuter")
    expect(phone.locator(".dialog h1")).to_have_text("A keyboard is needed")
    assert yard_experiment.join("commuter").status == 200
    phone.goto(yard_experiment.url + "?participant=tablet")
    expect(phone.locator(".dialog h1")).to_have_text("A keyboard is needed")
    phone.keyboard.press("ArrowLeft")
    expect(phone.locator(".dialog button")).to_have_text("Begin")


def test_a_task_takes_a_tablet_but_no_phone(start_server, open_page, tmp_path):
    server = start_server("--experiment", "onvt", "--out", tmp_path)
    for width, title in ((390, "A larger screen is needed"), (820, "Welcome")):
        size = {"width": width, "height": 2 * width}
        page = open_page(viewport=size, screen=size, is_mobile=True, has_touch=True)
        page.goto(server.url + "?participant=commuter")
        expect(page.locator(".dialog h1")).to_have_text(title)


def test_a_short_window_shows_the_board_and_the_whole_question(yard_experiment, open_session):
    client = yard_experiment.join("zoomed").skip_tutorial()
    client.play_actions(*["right"] * 4)
    page = open_session(client, viewport={"width": 911, "height": 416})
    assert page.locator("#board-container").bounding_box()["height"] > 300
    assert page.locator("canvas").bounding_box()["width"] > 280
    for control in page.locator(".dialog :is(input, button)").all():
        expect(control).to_be_in_viewport(ratio=1)


def test_consent_text_keeps_its_lists_and_wraps_its_links(yard_experiment, open_session):
    page = open_session(yard_experiment.join("reader"))
    assert page.locator(".dialog li").all_text_contents() == [
        "1.you are 18 or older, and have read the information sheet;",
        "2.we may store:",
        "•your key presses",
        "•your answers",
    ]
    outer, inner = (page.locator(".dialog li").nth(index).bounding_box()["x"] for index in (1, 2))
    assert inner > outer
    assert page.get_attribute(".dialog a", "href").endswith("?protocol=" + "0123456789" * 12)
    assert page.eval_on_selector(".dialog", "card => card.scrollWidth <= card.clientWidth")


def click_cell(page, instance, cell):
    box = page.locator("canvas").bounding_box()
    x, y = (cell[0] + 0.5) / instance.width, (cell[1] + 0.5) / instance.height
    page.mouse.click(box["x"] + x * box["width"], box["y"] + y * box["height"])


def test_a_belt_ride_is_drawn_and_an_unreachable_object_is_explained(start_server, open_session, tmp_path):
    client = start_server("ocvt", "--out", tmp_path).join()
    for instance in generate_protocol("ocvt", 0):
        state = TaskGame(instance).reset()
        reachable = Navigator(state).find_reachable_objects()
        if belts := [cells for kind, cells in reachable.items() if kind.category == "belt"]:
            break
        client.play_actions("give_up")
        client.dismiss_dialogs()
    page = open_session(client)
    prizes = sum(cells for kind, cells in state.layout.items() if kind.category in ("treasure", "trap"))
    click_cell(page, instance, state.game.get_positions(prizes & ~sum(reachable.values()))[0])
    expect(page.locator("#help")).to_contain_text("You cannot reach that object")

    page.evaluate(RECORD_AVATAR_CELLS)
    belt = state.game.get_positions(belts[0])[0]
    route = Navigator(state).route(belt)
    click_cell(page, instance, belt)
    for step in range(len(route)):
        page.clock.run_for(125 if step else 0)
        page.wait_for_selector(f"body[data-turn='{client.turn + 2 + step}']")
    page.clock.run_for(1_000)
    ride = build_animation(tbrl.read_record(tmp_path).instances[-1]).frames[-1].ride
    assert ride[1] == belt
    assert len(ride) == 5, "the start, the belt, and the three cells that a belt carries"
    assert [tuple(cell) for cell in page.evaluate("avatarCells")[-5:-1]] == ride[1:]

    tbrl.show(tmp_path, out=tmp_path / "ride.gif", run=instance.number)
    with Image.open(tmp_path / "ride.gif") as gif:
        counts = [count_ride_pixels(frame) for frame in ImageSequence.Iterator(gif)]
    assert counts[-1] > counts[0] + 40


def count_ride_pixels(frame):
    colours = frame.convert("RGB").getcolors()
    return sum(count for count, colour in colours if math.dist(colour, (255, 209, 102)) < 20)


RECORD_AVATAR_CELLS = """() => {
  const draw = Board.prototype.draw;
  window.avatarCells = [];
  Board.prototype.draw = function (scene) {
    avatarCells.push(scene.sprites.get("avatar")[0]);
    draw.call(this, scene);
  };
}"""
