import json
import os
import re
import secrets
import shutil
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlencode

import pytest

import tbrl

YARD = """\
BasicGame unlisted=block
    SpriteSet
        avatar > MovingAvatar color=Blue
        crate > Passive color=Brown
        coin > Passive color=Gold
        lava > Passive color=Red
        ember > Passive color=Orange
    LevelMapping
        A > avatar
        b > crate
        c > coin
        l > lava
    InteractionSet
        crate avatar > bounceForward
        coin avatar > killWithScoreChange value=1
        avatar lava > killSprite
        crate lava > transformTo stype=ember
    TerminationSet
        SpriteCounter stype=coin limit=0 win=True
        SpriteCounter stype=avatar limit=0 win=False
"""
QUESTIONS = """\
bias,pair,game,trigger,imagined,upheld,violated
informativeness,1,yard.vgdl,avatar/coin,,SpriteCounter stype=coin limit=0 win=True,\
SpriteCounter stype=coin limit=0 win=False
purpose,1,yard.vgdl,avatar/lava,,involves crate,involves lava
"""
INSTRUCTIONS = f"""\
By taking part you agree that:
1. you are 18 or older, and have read
   the information sheet;
2. we may store:
   - your key presses
   - your answers

The sheet is at https://localhost/ethics?protocol={"0123456789" * 12}.
"""
# Chromium renders its own toolbar as web pages for each window, which quadruples the CPU time of a context.
# This list replaces Playwright's, so it also names the services that would use the network.
DISABLED_FEATURES = [
    *("InitialWebUI", "PreloadTopChromeWebUI", "SpareRendererForSitePerProcess", "WebUIReloadButton"),
    *("WebUIOmniboxAimPopup", "WebUIOmniboxFullPopup", "WebUIOmniboxPopup"),
    *("DialMediaRouteProvider", "MediaRouter", "OptimizationHints", "Translate"),
]
LOCAL_URL = re.compile(r"https?://(127\.0\.0\.1|localhost):|file:")


def pytest_itemcollected(item):
    """Mark the tests that start a browser, which takes seconds and more than one core."""
    if "playwright" in item.fixturenames:
        item.add_marker(pytest.mark.slow)


@pytest.fixture(scope="session")
def yard(tmp_path_factory):
    """A game that is won by six steps right and lost by one step up. questions.csv is beside it."""
    directory = tmp_path_factory.mktemp("yard")
    (directory / "yard.vgdl").write_text(YARD)
    (directory / "yard_lvl0.txt").write_text("l.......\nAc....c.\n..b.....\n")
    (directory / "questions.csv").write_text(QUESTIONS)
    return directory / "yard.vgdl"


@pytest.fixture(scope="session")
def learned(yard, tmp_path_factory):
    """The record directory of an agent's three runs of `yard`."""
    directory = tmp_path_factory.mktemp("learned")
    tbrl.solve(yard, runs=3, keep_playing=True, max_steps=60, out=directory)
    return directory


class Server:
    """Runs `tbrl play --simulated` in a subprocess, on a free loopback port."""

    def __init__(self, *arguments):
        self.arguments, self.port = [str(argument) for argument in arguments], 0
        self.start()

    def start(self):
        command = [
            sys.executable,
            "-m",
            "tbrl",
            "play",
            *self.arguments,
            "--simulated",
            f"--port={self.port}",
        ]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.announcement = self.process.stdout.readline()
        self.port = int(re.search(r":(\d+)/", self.announcement)[1])
        self.url = f"http://127.0.0.1:{self.port}/"

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def stop(self):
        self.process.terminate()
        self.process.communicate()
        return self.process.returncode

    def request(self, method, path, body=None, **headers):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=30)
        try:
            connection.request(method, path, body, {"Content-Type": "application/json", **headers})
            response = connection.getresponse()
            return response.status, response.read().decode()
        finally:
            connection.close()

    def join(self, name=None, query=None):
        return Client(self, name, query)


class Client:
    """Posts events as the page does, and stores the body of each response in `responses`."""

    def __init__(self, server, name, query=None):
        self.server, self.query = server, query or "?" + urlencode({"participant": name})
        self.key, self.turn, self.responses = secrets.token_hex(24), -1, []
        self.status = self.send()

    def send(self, action=None, following=(), **fields):
        event = action and {"action": action, **fields}
        request = {"query": self.query, "key": self.key, "turn": self.turn, "event": event}
        body = json.dumps(request | {"following": [{"action": next_action} for next_action in following]})
        status, text = self.server.request("POST", "/turn", body)
        self.responses.append(text)
        if status == 200:
            self.turn, self.screen = json.loads(text)["turn"], json.loads(text)["screen"]
        return status

    @property
    def dialog(self):
        return self.screen.get("dialog")

    def dismiss_dialogs(self, values=(80, 20, 50)):
        """Submit dialogs until a scene or the last screen is reached."""
        while self.dialog and "buttons" in self.dialog:
            text = "Simulated." if self.dialog.get("asks_text") else ""
            assert self.send("next", values=values[: len(self.dialog.get("scales", ()))], text=text) == 200

    def skip_tutorial(self):
        self.play_actions("give_up")
        self.dismiss_dialogs()
        return self

    def play_actions(self, *actions):
        for action in actions:
            self.dismiss_dialogs()
            assert self.send(action) == 200


@pytest.fixture(scope="module")
def start_server():
    servers = []

    def start_with_arguments(*arguments):
        servers.append(Server(*arguments))
        return servers[-1]

    yield start_with_arguments
    for server in servers:
        if server.process.poll() is None:
            server.kill()


@pytest.fixture(scope="session")
def yard_experiment(yard, tmp_path_factory):
    """A server for one run of `yard`, shared by the tests that do not stop it."""
    output_directory = tmp_path_factory.mktemp("yard_experiment")
    (instructions := yard.with_name("instructions.txt")).write_text(INSTRUCTIONS)
    options = ["--runs", 1, "--instructions", instructions, "--public-name", "https://localhost:8443/study"]
    server = Server(
        "--experiment", "--questions", yard.with_name("questions.csv"), "--out", output_directory, *options
    )
    server.output_directory = output_directory
    yield server
    server.kill()


def find_program(*names):
    """Skip the test if none of `names` is installed, unless the environment requires browser tests."""
    search_path = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    path = next(filter(None, (shutil.which(name, path=search_path) for name in names)), None)
    if not path:
        (pytest.fail if os.environ.get("TBRL_NEEDS_BROWSER") else pytest.skip)(f"{names[0]} is not on PATH")
    return path


@pytest.fixture(scope="session", name="find_program")
def provide_find_program():
    return find_program


@pytest.fixture(scope="session")
def playwright():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as instance:
        yield instance


@pytest.fixture(scope="session")
def browser(playwright):
    path = find_program("chromium", "chromium-browser", "google-chrome")
    return playwright.chromium.launch(
        executable_path=path, args=["--disable-gpu", f"--disable-features={','.join(DISABLED_FEATURES)}"]
    )


@pytest.fixture
def open_page(browser):
    """Opens a page in a new profile, at laptop size unless `options` say otherwise.

    A console error fails the test, unless it contains `expected_error`. So does a request to another host.
    """
    contexts, errors = [], []

    def open_in_new_context(expected_error=None, **options):
        contexts.append(browser.new_context(**{"viewport": {"width": 1366, "height": 720}, **options}))
        page = contexts[-1].new_page()

        def check_message(message):
            if message.type == "error" and not (expected_error and expected_error in message.text):
                errors.append(message.text)

        page.on("console", check_message)
        page.on("pageerror", errors.append)
        page.on("request", lambda request: LOCAL_URL.match(request.url) or errors.append(request.url))
        return page

    yield open_in_new_context
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def page(open_page):
    return open_page()


@pytest.fixture
def open_session(open_page):
    """Opens the session of a `Client` in a page, whose clock is stopped until the test advances it."""

    def open_with_key(client, **options):
        page = open_page("Failed to load resource", **options)
        page.add_init_script(f"localStorage.setItem('tbrl key', '{client.key}')")
        page.clock.install(time=0)
        page.clock.pause_at(3600)
        page.goto(client.server.url + client.query)
        page.wait_for_selector(f"body[data-turn='{client.turn}']")
        return page

    return open_with_key
