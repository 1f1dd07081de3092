"""Rendered replays: the page in Chromium, and the frames of a GIF."""

import math
from itertools import accumulate

import pytest
from PIL import Image, ImageSequence

import tbrl
from tbrl.engine import Game
from tbrl.interfaces.replay import chain_graphs, gif
from tbrl.interfaces.replay.gif_text import LINE_HEIGHT, draw_lines
from tbrl.language import parse, parse_level
from tbrl.records import (
    AnswerEntry,
    BeliefsEntry,
    Header,
    ParticleEntry,
    QuestionPair,
    Recorder,
    RunEnd,
    StepEntry,
)
from tbrl.tasks import Navigator, TaskGame, generate

expect = pytest.importorskip("playwright.sync_api").expect

WIN = "SpriteCounter stype=coin limit=0 win=True"
LOSS = "SpriteCounter stype=avatar limit=0 win=False"
COIN_RULE = "coin avatar > killWithScoreChange value=1"
LOSING_RUN, WINNING_RUN = ["up"], ["right"] * 6


@pytest.fixture
def write_record(yard, tmp_path):
    """Write a record of the yard. Each run is a list of actions and of entries to insert between them."""

    def write(name, *runs, level=None, coin="coin", **header):
        theory = parse(yard.read_text().replace("coin", coin))
        game = Game(theory, parse_level(level or yard.with_name("yard_lvl0.txt").read_text(), theory))
        with Recorder(tmp_path / name, Header(1, **header)) as recorder:
            for run in runs:
                recorder.record_start(game, 0)
                state = game.reset()
                for item in run:
                    if isinstance(item, str):
                        state, report = game.trace(state, item)
                        recorder.record_step(theory, item, state, report)
                    else:
                        recorder.write_entry(item)
                recorder.write_entry(RunEnd(state.outcome or "stuck"))
        return tmp_path / name

    return write


@pytest.fixture
def open_replay(page, tmp_path):
    """Open `tbrl.show(...)` in a page whose clock is stopped until the test advances it."""

    def open_in_page(*records, **options):
        tbrl.show(*records, out=tmp_path / "replay.html", beliefs=False, **options)
        page.goto((tmp_path / "replay.html").as_uri())
        return page

    page.clock.install(time=0)
    page.clock.pause_at(3600)
    return open_in_page


def create_beliefs(*guess_lists):
    return BeliefsEntry([ParticleEntry(1 / len(guess_lists), guesses, []) for guesses in guess_lists])


def test_page_lists_every_answer_and_distinguishes_losses_from_wins(write_record, open_replay):
    answers = [AnswerEntry("purpose", "1", 11, 22), AnswerEntry("informativeness", "1", 33, 44)]
    question = QuestionPair("purpose", "1", "", "", "involves crate", "involves lava")
    page = open_replay(write_record("player", [*LOSING_RUN, *answers], WINNING_RUN, questions=[question]))
    expect(page.locator(".answers li")).to_have_text(["None yet."])
    page.keyboard.press("ArrowRight")
    expect(page.locator(".answers li")).to_contain_text(
        ["upheld 11involves crateviolated 22involves lava", "informativeness 1upheld 33violated 44"]
    )

    page.keyboard.press("End")
    read_style = """node => [getComputedStyle(node, "::after").content, getComputedStyle(node).borderColor]"""
    for selector in (".discoveries li", ".vertex"):
        win, loss = (page.locator(selector, has_text=text).evaluate(read_style) for text in (WIN, LOSS))
        assert (win[0], loss[0]) == ('"✓ win"', '"✕ loss"')
    assert win[1] != loss[1]
    fills = page.locator(".mark").evaluate_all("marks => marks.map(mark => getComputedStyle(mark).fill)")
    assert len(set(fills)) == 3, "a rule, a win and a loss"


def test_page_lists_the_recorded_probabilities_in_descending_order(write_record, open_replay):
    beliefs = BeliefsEntry(create_beliefs([WIN]).particles, {LOSS: 0.25, WIN: 0.874})
    page = open_replay(write_record("agent", ["left", beliefs, "left"]))
    expect(page.locator(".marginals li")).to_have_text(["None yet."])
    page.keyboard.press("End")
    expect(page.locator(".marginals li")).to_have_text([f"0.87 {WIN}", f"0.25 {LOSS}"])


def test_page_states_the_age_of_chains(write_record, open_replay, monkeypatch):
    monkeypatch.setattr(chain_graphs, "MAX_GRAPHS", 2)
    run = [create_beliefs([WIN], [LOSS]), *["left"] * 300, "right", "left", create_beliefs([LOSS])]
    page = open_replay(write_record("agent", [*run, "left", create_beliefs([])], weights={"purpose": 3}))
    note, warning = page.locator(".chains .note"), page.locator(".chains .warning")
    page.fill("#slider", "300")
    expect(note).to_contain_text("of theory 1, 300 frames ago")
    expect(warning).to_be_hidden()
    page.locator(".theory").last.click()
    expect(warning).to_contain_text("Theory 2 has no chains")
    page.locator(".theory").first.click()
    for offset, reason in ((301, "precede the last discovery"), (302, "the theory has changed")):
        page.keyboard.press("ArrowRight")
        expect(note).to_contain_text(f"{offset} frames ago")
        expect(warning).to_contain_text(reason)
    page.keyboard.press("End")
    expect(note).to_contain_text("at this frame")
    expect(warning).to_be_hidden()


def test_each_side_selects_its_run_and_keys_work_after_any_click(write_record, open_replay):
    left = write_record("semantic/yard", LOSING_RUN, WINNING_RUN)
    right = write_record("syntactic/yard", WINNING_RUN, LOSING_RUN, WINNING_RUN)
    page = open_replay(left, right, beside_run=[2, 3])
    statuses, selectors = page.locator(".status"), page.get_by_label("Run", exact=True)
    expect(page.locator("h1")).to_have_text(["semantic/yard", "syntactic/yard"])
    expect(statuses).to_contain_text(["run 1 · step 0", "run 2 · step 0"])
    selectors.first.select_option(label="Run 2: win, 6 steps")
    selectors.last.select_option(label="Run 3: win, 6 steps")
    page.keyboard.press("ArrowDown")
    expect(statuses).to_contain_text(["run 2 · step 1", "run 3 · step 1"])
    expect(page.locator("#position")).to_have_text("1 / 6")

    for control in ("#speed", "header select", "text=Reverse", "#slider"):
        page.locator(control).first.click()
        page.keyboard.press("Escape")  # Closes a select's menu.
        page.keyboard.press("Home")
        page.keyboard.press("ArrowRight")
        page.keyboard.press("Space")
        page.clock.run_for(410)
        page.keyboard.press("Space")
        page.clock.run_for(1_000)
        assert page.text_content("#position") == "3 / 6", control

    page.keyboard.press("Tab")
    page.keyboard.press("ArrowDown")
    assert page.input_value("#speed") == "2", "a control that Tab reaches keeps its own keys"
    page.locator(".discoveries li", has_text=LOSS).first.click()
    expect(statuses).to_contain_text(["run 1 · step 1", "run 3 · step 1"])


def test_a_level_of_pacman_size_fills_the_window_beside_no_empty_card(write_record, open_replay):
    level = "Ac.c" + "." * 24 + "\n" + ("." * 28 + "\n") * 30
    for name, actions, card_count in (("idle", ["down"], 1), ("active", ["right"], 4)):
        page = open_replay(write_record(name, actions, level=level))
        expect(page.locator("canvas")).to_be_in_viewport(ratio=1)
        assert page.locator("canvas").bounding_box()["height"] >= 31 * 16
        expect(page.locator(".card:visible")).to_have_count(card_count)


def test_a_belt_ride_is_animated_during_playback_and_marked_when_paused(open_replay, tmp_path):
    instance = generate("ocvt", seed=0)
    game = TaskGame(instance)
    navigator = Navigator(game.reset())
    belts = next(
        cells for kind, cells in navigator.find_reachable_objects().items() if kind.category == "belt"
    )
    actions = navigator.route(game.get_positions(belts)[0])
    states = list(accumulate(actions, game.step, initial=game.reset()))
    with Recorder(tmp_path / "task", Header(1)) as recorder:
        recorder.write_entry(instance)
        for action, state in zip(actions, states[1:], strict=True):
            recorder.write_entry(StepEntry(action, state.score))
    ride = game.trace_ride(states[-2], actions[-1])

    page = open_replay(tmp_path / "task")
    count_chevron_pixels = """() => {
      const canvas = document.querySelector("canvas");
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      return new Uint32Array(data.buffer).filter((pixel) => pixel === 0xff66d1ff).length;
    }"""
    page.fill("#slider", str(len(actions) - 1))
    pixel_counts = [page.evaluate(count_chevron_pixels)]
    page.keyboard.press("Space")
    page.clock.run_for(90)
    for cell in ride[1:]:
        page.clock.run_for(120)
        assert page.evaluate("playback.panels[0].board.scene.sprites.get('avatar')") == [list(cell)]
        pixel_counts.append(page.evaluate(count_chevron_pixels))
    assert pixel_counts == sorted(set(pixel_counts)), "each cell adds a chevron"
    page.clock.run_for(120)
    expect(page.locator("#play")).to_have_text("Play")
    assert page.evaluate("playback.panels[0].board.scene.sprites.get('avatar')") == [list(states[-1].avatar)]
    assert page.evaluate(count_chevron_pixels) == pixel_counts[-1]


def render_gif_frames(*records, **options):
    path = records[0] / "replay.gif"
    tbrl.show(*records, out=path, **options)
    with Image.open(path) as image:
        return [(frame.convert("RGB"), frame.info["duration"]) for frame in ImageSequence.Iterator(image)]


@pytest.fixture
def drawn_text(monkeypatch):
    """The text of each `draw_lines` call, without spaces. Text that is outside its image fails the test."""
    calls = []

    def draw_and_record(image, lines, left, top):
        canvas = Image.new("RGB", (2 * image.width, image.height + len(lines) * LINE_HEIGHT))
        draw_lines(canvas, lines, left, top)
        _, _, right, bottom = canvas.getbbox() or (0, 0, 0, 0)
        assert right <= image.width and bottom <= image.height
        calls.append("".join(span for line, _ in lines for _, span in line if isinstance(span, str)))
        draw_lines(image, lines, left, top)

    monkeypatch.setattr(gif, "draw_lines", draw_and_record)
    return calls


def test_gif_plays_five_actions_a_second_and_holds_the_end_of_each_run(write_record):
    frames = render_gif_frames(write_record("player", LOSING_RUN, WINNING_RUN))
    assert [duration for _, duration in frames] == [200, 1_000, *[200] * 6, 3_000]
    assert frames[0][0].size == (8 * 32, 3 * 32)


def test_paired_gif_names_each_record_and_its_true_run_number(write_record, drawn_text):
    left, right = (write_record(name, LOSING_RUN, LOSING_RUN, WINNING_RUN) for name in ("semantic", "é" * 20))
    render_gif_frames(left, right, run=2, beside_run=3)
    assert {"semanticRun2,step1:loss", "\\xe9" * 20 + "Run3,step6:win"} <= set(drawn_text)


def test_gif_wraps_long_statements_and_colours_terminations_by_outcome(write_record, drawn_text):
    coin = "a_coin_with_a_long_name_" * 2 + "W" * 12
    record = write_record("player", LOSING_RUN, WINNING_RUN, coin=coin)
    last_frame, _ = render_gif_frames(record, run=2, rules=True)[-1]
    statements = "".join(["avatar lava > killSprite", LOSS, COIN_RULE, WIN]).replace("coin", coin)
    assert drawn_text[-2:] == ["Run2,step6:win", statements.replace(" ", "")]
    colours = [colour for _, colour in last_frame.crop((8 * 32 + 12, 36, *last_frame.size)).getcolors()]
    for expected in ((0x6F, 0xDC, 0x9B), (0xFF, 0x8A, 0x8A)):
        assert min(math.dist(colour, expected) for colour in colours) < 20


def test_gif_counts_the_statements_that_do_not_fit(write_record, drawn_text, monkeypatch):
    monkeypatch.setattr(gif, "MAX_LIST_LINES", 3)
    render_gif_frames(write_record("player", LOSING_RUN, WINNING_RUN), rules=True)
    assert drawn_text[-1] == f"(2 earlier){COIN_RULE}{WIN}".replace(" ", "")
