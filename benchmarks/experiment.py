"""Latency, crash recovery and clock rate of the web server. Usage:

    python benchmarks/experiment.py [load] [--participants N] [--keys PER_SECOND] [--seconds N]
    python benchmarks/experiment.py pace [--seconds N]

`load`: simulated participants press random keys on loopback, on independent schedules. Latency is measured
from the time a key was due, so a slow reply also counts against the keys queued behind it. The server is
killed during play and restarted, to count the acknowledged actions that were lost.

`pace`: Chromium plays a real-time game while DevTools adds latency to each request. It needs Playwright.
"""

import asyncio
import operator
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from random import Random
from statistics import quantiles
from typing import Any

import aiohttp
import msgspec
lazy from playwright.sync_api import sync_playwright

from tbrl.records import read_record

MOVES = ("up", "down", "left", "right")
WARM_UP_SECONDS = 1.0
PACE = 10
ADDED_LATENCIES_MS = (0, 120, 300, 600)
ENDLESS_GAME = """\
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
        SpriteCounter stype=avatar limit=0 win=False
"""
# The page sets `dataset.turn` to the number of acknowledged events.
MEASURE_TICK_RATE = """async (milliseconds) => {
  const [startTurn, startTime] = [document.body.dataset.turn, performance.now()];
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  return (1000 * (document.body.dataset.turn - startTurn)) / (performance.now() - startTime);
}"""


class Participant:
    def __init__(self, number: int) -> None:
        self.name, self.key, self.rng = f"simulated_{number}", secrets.token_hex(24), Random(number)
        self.view: dict[str, Any] = {"turn": -1}
        self.moves: list[str] = []
        """The moves that the server acknowledged."""
        self.latencies: list[float] = []

    async def send_event(self, http: aiohttp.ClientSession, event: dict[str, Any] | None = None) -> None:
        request = {"query": f"participant={self.name}", "key": self.key, "turn": self.view["turn"]}
        async with http.post("/turn", json={**request, "event": event}, raise_for_status=True) as response:
            self.view = msgspec.json.decode(await response.read())

    async def play_until_disconnected(self, http: aiohttp.ClientSession, key_rate: float) -> None:
        """Send `key_rate` events per second. Give up after about 30 moves, so that many games are played."""
        start = time.perf_counter()
        due = start + self.rng.random() / key_rate
        with suppress(aiohttp.ClientConnectionError, aiohttp.ClientPayloadError):
            while (dialog := self.view["screen"].get("dialog")) is None or "buttons" in dialog:
                await asyncio.sleep(due - time.perf_counter())
                action = (
                    "next" if dialog else "give_up" if self.rng.random() < 1 / 30 else self.rng.choice(MOVES)
                )
                values = [self.rng.randrange(101) for _ in (dialog or {}).get("scales", ())]
                await self.send_event(http, {"action": action, "values": values})
                self.moves += [action] if action in MOVES else []
                self.latencies += [time.perf_counter() - due] if due > start + WARM_UP_SECONDS else []
                due += 1 / key_rate

    def count_lost_moves(self, output_directory: Path) -> int:
        """Return the number of acknowledged moves that are missing from the records."""
        files = (
            output_directory / "participants" / self.name / name
            for name in ("tutorial.jsonl", "record.jsonl")
        )
        runs = [run for file in files if file.exists() for run in read_record(file).runs]
        recorded = [step.action for run in runs for step in run.steps]
        return len(self.moves) - sum(map(operator.eq, self.moves, recorded, strict=False))


@contextmanager
def start_server(out: Path, *arguments: str) -> Iterator[tuple[subprocess.Popen[str], str]]:
    """Yield the process and URL of `tbrl play` with `arguments`, and kill it on exit."""
    command = [sys.executable, "-m", "tbrl", "play", *arguments, "--simulated", "--port=0", f"--out={out}"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, re.findall(r"http://[^/]+", process.stdout.readline())[0]
        finally:
            process.kill()


async def measure_load(args: Namespace, out: Path) -> bool:
    participants = [Participant(number) for number in range(args.participants)]
    with start_server(out, "--experiment") as (process, url):
        async with aiohttp.ClientSession(url, connector=aiohttp.TCPConnector(limit=0)) as http:
            await asyncio.gather(*(participant.send_event(http) for participant in participants))
            asyncio.get_running_loop().call_later(WARM_UP_SECONDS + args.seconds, process.kill)
            await asyncio.gather(
                *(participant.play_until_disconnected(http, args.keys) for participant in participants)
            )
    load, lost = os.getloadavg()[0], sum(participant.count_lost_moves(out) for participant in participants)
    turns = [participant.view["turn"] for participant in participants]
    with start_server(out, "--experiment") as (_, url):
        async with aiohttp.ClientSession(url) as http:
            start = time.perf_counter()
            await asyncio.gather(*(participant.send_event(http) for participant in participants))
            resume_seconds = time.perf_counter() - start
    resumed = sum(
        participant.view["turn"] - turn in (0, 1)
        for participant, turn in zip(participants, turns, strict=True)
    )
    latencies = [1000 * latency for participant in participants for latency in participant.latencies]
    p50, p95, p99 = operator.itemgetter(49, 94, 98)(quantiles(latencies, n=100))
    move_count = sum(len(participant.moves) for participant in participants)
    print(
        f"{len(participants)} simulated participants at {args.keys:g} keys a second, for {args.seconds:g} s"
    )
    print(f"load average {load:.1f} on {os.cpu_count()} cores")
    print(f"{len(latencies)} turns: median {p50:.1f} ms, 95% {p95:.1f} ms, 99% {p99:.1f} ms")
    print(f"killed: {lost} of {move_count} acknowledged moves lost")
    print(f"restarted: {resumed} of {len(participants)} resumed at the same turn, in {resume_seconds:.1f} s")
    return not lost and resumed == len(participants)


def measure_pace(seconds: float, directory: Path) -> None:
    """Print the acknowledged ticks per second in Chromium under each of `ADDED_LATENCIES_MS`."""
    game_path = directory / "endless.vgdl"
    game_path.write_text(ENDLESS_GAME)
    (directory / "endless_lvl0.txt").write_text(".......\n...A...\n.......\n")
    browser_path = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    with (
        start_server(directory / "out", str(game_path), f"--pace={PACE}") as (_, url),
        sync_playwright() as playwright,
    ):
        page = playwright.chromium.launch(executable_path=browser_path).new_page()
        page.goto(url)
        page.wait_for_selector("body[data-turn='0']")
        devtools = page.context.new_cdp_session(page)
        devtools.send("Network.enable")
        print(f"| Added latency, ms | Ticks per second at --pace {PACE} |\n|--:|--:|")
        for latency in ADDED_LATENCIES_MS:
            conditions = {"offline": False, "downloadThroughput": -1, "uploadThroughput": -1}
            devtools.send("Network.emulateNetworkConditions", conditions | {"latency": latency})
            page.keyboard.press(".")
            page.wait_for_timeout(1000 * WARM_UP_SECONDS + latency)
            tick_rate = page.evaluate(MEASURE_TICK_RATE, 1000 * seconds)
            # A request that stalls pauses the clock until the next key press.
            note = " (paused by a stall)" if "Paused" in page.text_content("#help") else ""
            print(f"| {latency} | {tick_rate:.1f}{note} |", flush=True)
            page.keyboard.press("Escape")
            page.wait_for_timeout(500 + 2 * latency)  # The queued ticks drain.
    print(f"\n{seconds:g} s for each row, load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


def main() -> int:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("measurement", nargs="?", choices=("load", "pace"), default="load")
    parser.add_argument("--participants", type=int, default=50)
    parser.add_argument("--keys", type=float, default=5)
    parser.add_argument("--seconds", type=float, default=20)
    parser.add_argument("--directory", help="a directory on the disk to measure (default: the temporary one)")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=args.directory) as directory:
        if args.measurement == "pace":
            measure_pace(args.seconds, Path(directory))
            return 0
        return 0 if asyncio.run(measure_load(args, Path(directory))) else 1


if __name__ == "__main__":
    sys.exit(main())
