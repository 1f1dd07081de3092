"""Real-time games. The page's clock is simulated, so no test depends on wall time."""

import pytest

import tbrl
from tbrl.interfaces.replay.frames import build_animation

expect = pytest.importorskip("playwright.sync_api").expect

CANVAS = "document.querySelector('canvas').toDataURL()"
RANGE = """\
BasicGame
    SpriteSet
        dart > Missile
        avatar > ShootAvatar stype=dart
    LevelMapping
        A > avatar
    InteractionSet
        avatar EOS > stepBack
        dart EOS > killSprite
    TerminationSet
        Timeout limit=30 win=False
"""


@pytest.fixture(scope="module")
def server(start_server, tmp_path_factory):
    directory = tmp_path_factory.mktemp("real_time")
    (directory / "range.vgdl").write_text(RANGE)
    (directory / "range_lvl0.txt").write_text("       \n   A   \n       \n".replace(" ", "."))
    server = start_server("--experiment", directory / "range.vgdl", "--runs", 1, "--out", directory / "out")
    server.output_directory = directory / "out"
    return server


def read_actions(page, client, name, count):
    page.wait_for_selector(f"body[data-turn='{client.turn + count}']")
    (run,) = tbrl.read_record(client.server.output_directory / "participants" / name).runs
    return [step.action for step in run.steps]


def test_the_clock_keeps_its_pace_while_replies_are_late_and_out_of_order(server, open_session):
    client = server.join("remote").skip_tutorial()
    page, delayed = open_session(client), []
    page.route("**/turn", lambda route: delayed.append(route) if len(delayed) < 4 else route.continue_())
    page.keyboard.press("ArrowLeft")
    page.clock.run_for(950)
    while len(delayed) < 4:
        page.wait_for_timeout(10)
    for route in reversed(delayed):
        route.continue_()
    assert read_actions(page, client, "remote", 9) == ["left"] + ["wait"] * 8


def test_every_press_is_played_and_a_tap_does_not_cancel_a_held_arrow(server, open_session):
    client = server.join("quick").skip_tutorial()
    page = open_session(client)
    page.keyboard.press("ArrowUp")
    page.clock.run_for(60)
    page.keyboard.press("Space")
    page.clock.run_for(190)
    page.keyboard.down("ArrowLeft")
    page.clock.run_for(100)
    page.keyboard.press("Space")
    page.clock.run_for(300)
    assert read_actions(page, client, "quick", 6) == ["up", "use", "left", "use", "left", "left"]


def test_the_clock_stays_paused_after_an_outage(server, open_session):
    client = server.join("interrupted").skip_tutorial()
    page = open_session(client)
    page.context.set_offline(True)
    page.keyboard.down("ArrowLeft")
    page.clock.run_for(100)
    expect(page.locator("#connection-status")).to_contain_text("Play is paused")
    page.keyboard.press("ArrowUp")
    page.context.set_offline(False)
    while page.text_content("#connection-status"):
        page.clock.run_for(1_000)
    page.keyboard.down("ArrowLeft")  # An auto-repeat of the key that is still down.
    page.clock.run_for(500)
    expect(page.locator("#help")).to_contain_text("Paused")
    page.keyboard.press("ArrowDown")
    page.clock.run_for(100)
    assert read_actions(page, client, "interrupted", 1) == ["down"]


def test_orientation_change_is_drawn_and_a_timeout_is_explained(server, open_session):
    client = server.join("slow").skip_tutorial()
    page = open_session(client)
    before, positions = page.evaluate(CANVAS), client.screen["scene"]["sprites"]
    page.keyboard.press("ArrowUp")
    page.clock.run_for(100)
    page.wait_for_selector(f"body[data-turn='{client.turn + 1}']")
    client.send()
    scene = client.screen["scene"]
    assert (scene["sprites"], scene["facing"]) == (positions, {scene["player_kind"]: [0, -1]})
    (run,) = tbrl.read_record(server.output_directory / "participants" / "slow").runs
    assert [frame.facing for frame in build_animation(run).frames] == [
        {"avatar": (1, 0)},
        {"avatar": (0, -1)},
    ]
    assert page.evaluate(CANVAS) != before
    client.send("wait", following=["wait"] * 40)
    page.reload()
    expect(page.locator(".dialog")).to_contain_text("You lose after 30 steps.")
