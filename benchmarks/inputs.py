"""Seeded inputs of any size for speed.py. Each function writes files in the working directory."""

import math
import re
from itertools import combinations
from pathlib import Path
from random import Random

import tbrl
from tbrl.interfaces.web import journal
from tbrl.interfaces.web.screens import Event
from tbrl.studies.tables import write_csv

MOVES = ("up", "down", "left", "right")
_RULE_TEMPLATES = (
    "{0} me > bounceForward",
    "{0} {1} > killBoth",
    "me {0} > killSprite",
    "{0} me > killWithScoreChange value=1",
)
_BIAS_TEMPLATES = (
    "rule(P, A, bounceForward), avatar(A), not serves(kind(P), win)",
    "rule(P, A, killSprite), rule(A, P, _), P < A",
    "goal(P, L, win), avatar(P), L < {}",
    "kind(P), #count{{A : rule(P, A, _)}} > {}",
)


def write_game(seed: int, kind_count: int = 7, rule_count: int = 0, area: int = 120) -> None:
    """Write g.vgdl and its level: collect two gems among pushable, destructible and deadly items.

    There is one rule for each kind, and then random rules up to `rule_count`.
    """
    rng, item_kinds = Random(seed), [f"t{number}" for number in range(kind_count - 3)]
    rules = ["gem me > killWithScoreChange value=1"]
    rules += [
        _RULE_TEMPLATES[n % len(_RULE_TEMPLATES)].format(kind, item_kinds[n - 1])
        for n, kind in enumerate(item_kinds)
    ]
    pairs = [
        (patient, agent)
        for patient, agent in combinations(item_kinds, 2)
        if int(agent[1:]) - int(patient[1:]) > 1
    ]
    for patient, agent in rng.sample(pairs, max(0, rule_count - len(rules))):
        effect = rng.choice(["killSprite", "killBoth", "nothing", "transformTo stype=wall"])
        rules.append(f"{patient} {agent} > {effect}")
    glyphs = {"A": "me", "w": "wall", "g": "gem"} | {
        chr(0x100 + n): kind for n, kind in enumerate(item_kinds)
    }
    sections = {
        "SpriteSet": [f"{k} > {'MovingAvatar' if k == 'me' else 'Passive'}" for k in glyphs.values()],
        "LevelMapping": [f"{glyph} > {kind}" for glyph, kind in glyphs.items()],
        "InteractionSet": rules,
        "TerminationSet": [f"SpriteCounter stype={k} limit=0 win={k == 'gem'}" for k in ("gem", "me")],
    }
    body = "".join(f"  {name}\n" + "".join(f"    {row}\n" for row in rows) for name, rows in sections.items())
    Path("g.vgdl").write_text("BasicGame unlisted=block\n" + body, "utf-8")
    width = round(math.sqrt(area * 1.2))
    height = round(area / width)
    grid = [
        ["." if 0 < x < width - 1 and 0 < y < height - 1 else "w" for x in range(width)]
        for y in range(height)
    ]
    positions = [(x, y) for x in range(2, width - 2, 2) for y in range(2, height - 2, 2)]
    placed_glyphs = ["A", "g", "g", *list(glyphs)[3:]]
    for (x, y), glyph in zip(rng.sample(positions, len(placed_glyphs)), placed_glyphs, strict=True):
        grid[y][x] = glyph
    Path("g_lvl0.txt").write_text("".join("".join(row) + "\n" for row in grid), "utf-8")


def write_games(seed: int, count: int) -> None:
    """Write `count` unrelated games to games/."""
    Path("games").mkdir()
    for number in range(count):
        write_game(seed + number, kind_count=8, rule_count=8)
        for suffix in (".vgdl", "_lvl0.txt"):
            text = re.sub(r"\bt(?=\d)", f"g{number}t", Path(f"g{suffix}").read_text("utf-8"))
            Path("games", f"g{number}{suffix}").write_text(text, "utf-8")


def write_biases(seed: int, count: int) -> None:
    """Write at least one bias to biases/, for a total of `count` with the 14 bundled ones."""
    rng = Random(seed)
    Path("biases").mkdir()
    for number in range(max(1, count - 14)):
        body = _BIAS_TEMPLATES[number % len(_BIAS_TEMPLATES)].format(rng.randrange(2, 6))
        Path("biases", f"b{number}.lp").write_text(
            f'bias(b{number}, "0.1").\nviolated(b{number}, P) :- {body}.\n'
        )


def write_play_table(seed: int, player_count: int = 1, step_count: int = 300) -> None:
    """Write questions.csv, and play.csv with simulated players who move and answer at random in g.vgdl."""
    rng, game, rows = Random(seed), tbrl.load("g.vgdl"), []
    terminations = [f"SpriteCounter stype={kind} limit=0 win={{}}" for kind in ("gem", "t0", "t1")]
    names = ("informativeness", "non_arbitrary", "win_lose")
    pairs = [
        {"bias": bias, "pair": 1, "game": "g.vgdl", "trigger": "me/gem"}
        | {"upheld": termination.format(True), "violated": termination.format(False)}
        for bias, termination in zip(names, terminations, strict=True)
    ]
    for player in range(player_count):
        state, run = game.reset(), 1
        for step in range(step_count):
            if state.outcome:
                state, run = game.reset(), run + 1
            state = game.step(state, action := rng.choice(MOVES))
            rows.append({"player": f"p{player}", "game": "g.vgdl", "run": run, "action": action})
            if step < len(names):
                rows[-1] |= {"bias": names[step], "pair": 1}
                rows[-1] |= {"upheld": rng.randrange(40, 90), "violated": rng.randrange(10, 60)}
    write_csv(Path("questions.csv"), list(pairs[0]), pairs)
    write_csv(Path("play.csv"), list(rows[0]), rows)


def write_records(seed: int, player_count: int = 1, step_count: int = 300) -> None:
    """Write the same play as `write_play_table`, as the records people/p0, people/p1 and so on."""
    write_play_table(seed, player_count, step_count)
    tbrl.import_play("play.csv", "people", simulated=True)


def write_task_records(seed: int, player_count: int) -> None:
    for number in range(player_count):
        tbrl.task("onvt", seed=seed + number, out=f"people/p{number}")


def write_ratings(seed: int, rater_count: int) -> None:
    rng = Random(seed)
    rows = [
        {"participant": rater, "simulated": True, "game": game, "group": group, "win_share": rng.random()}
        | {scale: rng.randrange(101) for scale in ("humanness", "competence", "directedness")}
        for rater in range(rater_count)
        for game in range(7)
        for group in ("syntactic", "semantic", "other")
    ]
    write_csv(Path("ratings.csv"), list(rows[0]), rows)


def write_journals(seed: int, participant_count: int) -> None:
    """Write an experiment directory in which each simulated participant has taken 2,000 turns."""
    rng = Random(seed)
    for number in range(participant_count):
        entries = [
            journal.JournalHeader(
                journal.VERSION, f"p{number}", True, seed, "code", journal.get_current_time()
            )
        ]
        for turn in range(1, 2001):
            rows = [] if turn % 100 else [("runs", {"outcome": "win", "steps": 100})]
            entries.append(journal.JournalEntry(journal.get_current_time(), Event(rng.choice(MOVES)), rows))
        (directory := Path("experiment", "participants", f"p{number}")).mkdir(parents=True)
        (directory / journal.FILE_NAME).write_bytes(b"".join(map(journal.encode_entry, entries)))
