"""A whole session in Firefox, through WebDriver BiDi, since Playwright cannot drive Firefox ESR."""

import asyncio
import json
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest

from tbrl.interfaces.web.export import export_tables

aiohttp = pytest.importorskip("aiohttp")

ENTER, ARROW_UP = "\ue007", "\ue013"
TIMEOUT_SECONDS = 120
# Without DNS, Firefox's own update and telemetry services contact no host.
PREFERENCES = 'user_pref("network.dns.disabled", true); user_pref("fission.autostart", false);'


class FirefoxTab:
    def __init__(self, socket):
        self.socket, self.command_ids = socket, count()

    async def call(self, method, **params):
        await self.socket.send_json({"id": next(self.command_ids), "method": method, "params": params})
        reply = await self.socket.receive_json()
        assert reply["type"] == "success", reply
        return reply["result"]

    async def open(self, url):
        await self.call("session.new", capabilities={})
        self.context = (await self.call("browsingContext.getTree"))["contexts"][0]["context"]
        await self.call("browsingContext.navigate", context=self.context, url=url, wait="complete")

    async def evaluate(self, expression):
        target = {"context": self.context}
        reply = await self.call("script.evaluate", expression=expression, target=target, awaitPromise=False)
        return reply["result"]

    async def wait_for_turn(self, turn):
        while (await self.evaluate("document.body.dataset.turn")).get("value") != str(turn):
            await asyncio.sleep(0.02)

    async def perform(self, device, *actions):
        sources = [{"type": device, "id": device, "actions": actions}]
        await self.call("input.performActions", context=self.context, actions=sources)

    async def press(self, key):
        await self.perform("key", {"type": "keyDown", "value": key}, {"type": "keyUp", "value": key})

    async def click(self, selector):
        node = await self.evaluate(f"document.querySelector({json.dumps(selector)})")
        origin = {"type": "element", "element": {"sharedId": node["sharedId"]}}
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": origin}
        await self.perform(
            "pointer", move, *({"type": f"pointer{phase}", "button": 0} for phase in ("Down", "Up"))
        )


async def play_session(port, url):
    """Return the completion code."""
    async with aiohttp.ClientSession() as http, http.ws_connect(f"ws://127.0.0.1:{port}/session") as socket:
        tab = FirefoxTab(socket)
        await tab.open(url)
        turns = [[ENTER], ["#give-up", "#confirm-give-up"], [".buttons button"], [ENTER], [ARROW_UP], [ENTER]]
        turns.append([".scale input", ".scale + .scale input", ".buttons button"])
        for turn, inputs in enumerate(turns):
            await tab.wait_for_turn(turn)
            for key_or_selector in inputs:
                await (tab.press if len(key_or_selector) == 1 else tab.click)(key_or_selector)
        await tab.wait_for_turn(len(turns))
        return (await tab.evaluate("document.querySelector('.code').textContent"))["value"]


@pytest.mark.slow
def test_a_whole_session_passes_in_firefox(yard_experiment, find_program, tmp_path):
    (tmp_path / "user.js").write_text(PREFERENCES)
    command = [find_program("firefox-esr", "firefox"), "--headless", "--profile", tmp_path]
    address_file, deadline = tmp_path / "WebDriverBiDiServer.json", time.monotonic() + TIMEOUT_SECONDS
    with subprocess.Popen([*command, "--remote-debugging-port=0", "about:blank"]) as firefox:
        try:
            while not (address_file.exists() and address_file.stat().st_size):
                assert firefox.poll() is None and time.monotonic() < deadline
                time.sleep(0.05)
            port = json.loads(address_file.read_text())["ws_port"]
            session = play_session(port, yard_experiment.url + "?participant=firefox")
            # Playwright's event loop may be running in this thread.
            with ThreadPoolExecutor(1) as executor:
                code = executor.submit(asyncio.run, asyncio.wait_for(session, TIMEOUT_SECONDS)).result()
        finally:
            firefox.terminate()
    export_tables(yard_experiment.output_directory)
    assert f",True,{code}," in (yard_experiment.output_directory / "participants.csv").read_text()
