"""The server and the protocols, tested with a client that posts events as the page does."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys

import pytest

import tbrl
from tbrl.errors import InputError
from tbrl.interfaces.cli.main import main
from tbrl.interfaces.web import journal
from tbrl.interfaces.web.export import export_tables
from tbrl.interfaces.web.game_play import Timing
from tbrl.interfaces.web.protocols import FreePlay, GameExperiment, StudyTexts, TaskExperiment
from tbrl.interfaces.web.screens import Event
from tbrl.interfaces.web.session import ParticipantSession, write_appends
from tbrl.interfaces.web.video_catalog import read_videos
from tbrl.records import TargetEntry
from tbrl.studies.biases.questions import read_blocks
from tbrl.studies.representations.players import read_players


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("experiment")


@pytest.fixture(scope="module")
def server(start_server, yard, output_directory):
    return start_server(
        "--experiment", "--questions", yard.with_name("questions.csv"), "--out", output_directory
    )


def join_and_skip_tutorial(server, name):
    return server.join(name).skip_tutorial()


def read_rows(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def start_session(directory, protocol, seed=0):
    session = ParticipantSession(
        directory,
        protocol,
        journal.JournalHeader(journal.VERSION, "script", True, seed, "C", journal.get_current_time()),
    )
    write_appends(session.pending_appends)
    return session


def apply_action(session, action, **fields):
    event = Event(action, **fields)
    assert session.screen.accepts(event)
    session.apply_events(event)
    write_appends(session.pending_appends)


def test_server_listens_on_loopback_and_serves_only_listed_files(server):
    assert server.announcement.startswith("Open http://127.0.0.1:")
    assert server.request("GET", "/play.js")[0] == 200
    for path in ("/study.json", "/../study.json", "/participants/", "/replay.js", "/%2e%2e/play.js"):
        assert server.request("GET", path)[0] == 404
    assert {server.request("GET", "/", Host=name)[0] for name in ("lab.example", "lab:port")} == {421}
    assert server.request("POST", "/turn", "{}", **{"Content-Type": "text/plain"})[0] == 415
    assert server.request("POST", "/turn", "[" * 999)[0] == 400
    assert server.request("POST", "/turn", " " * 70_000)[0] == 413


def test_responses_contain_no_kind_names_or_undiscovered_rules(server):
    client = join_and_skip_tutorial(server, "naive")
    scene = client.screen["scene"]
    assert scene["rules"] == []
    assert len(scene["icons"]) == len(scene["sprites"]) == 4, "the ember has not appeared"
    client.play_actions("right")
    assert [part for part in client.screen["scene"]["rules"][0] if isinstance(part, str)] == [
        " destroys ",
        ", for +1 point",
    ]
    client.play_actions("right", "right")
    assert "You win" not in "".join(client.responses)
    client.play_actions("right")
    assert len(client.dialog["scales"]) == 2
    for secret in ("yard", "avatar", "coin", "lava", "crate", "pushes", "upheld", "informativeness", "code"):
        assert secret not in "".join(client.responses)


def test_session_rejects_another_browser_key(server):
    owner = join_and_skip_tutorial(server, "owner")
    other_client = server.join("owner")
    other_client.turn = owner.turn
    assert other_client.status == other_client.send("up") == 403
    assert owner.send() == 200
    assert not owner.dialog


def test_deleting_the_key_file_releases_the_id(server, output_directory):
    before = join_and_skip_tutorial(server, "moved").screen
    (output_directory / "participants" / "moved" / "key").unlink()
    assert server.join("moved").screen == before


def test_participant_ids_are_escaped_in_paths_and_tables(server, output_directory):
    names = ["../../up", "/etc", "<script>", "=1+1", "Case", "case", "名前", ".."]
    for name in names:
        assert server.join(name).status == 200
    assert server.join("x" * 101).status == server.join("a\0b").status == 400
    assert {
        path.parent.parent
        for path in output_directory.parent.rglob("key")
        if output_directory in path.parents
    } == {output_directory / "participants"}
    assert not (output_directory.parent / "up").exists()
    export_tables(output_directory)
    listed = {row["participant"] for row in read_rows(output_directory / "participants.csv")}
    assert listed >= {*names, "'=1+1"} - {"=1+1"}


def test_duplicate_events_are_ignored_and_invalid_events_rejected(server):
    client = join_and_skip_tutorial(server, "eager")
    client.send("right")
    turn = client.turn
    client.turn -= 1
    assert (client.send("right"), client.turn) == (200, turn)
    assert client.send("next") == client.send("use") == client.send("click", cell=[1, 1]) == 400
    client.play_actions("right", "right", "right")
    for values in ([], [50], [50, 101], [1, 2, 3]):
        assert client.send("next", values=values) == 400
    assert client.send("right") == 400
    assert client.send("next", values=[0, 100]) == 200


def test_acknowledged_actions_survive_sigkill_and_partial_writes(server, output_directory):
    client = join_and_skip_tutorial(server, "killed")
    client.play_actions("down", "right", "right")
    server.kill()
    directory, before = output_directory / "participants" / "killed", client.screen
    assert [step.action for step in tbrl.read_record(directory).runs[0].steps] == ["down", "right", "right"]
    complete_record = (directory / "record.jsonl").read_bytes()
    (directory / "record.jsonl").write_bytes(complete_record[:-9])
    with (directory / "journal.jsonl").open("ab") as file:
        file.write(b'{"time":"20')
    server.start()
    assert (client.send(), client.screen) == (200, before)
    assert (directory / "record.jsonl").read_bytes() == complete_record
    client.play_actions("left")
    assert len(journal.read_journal(directory).entries) == client.turn


def test_an_action_that_cannot_be_saved_is_not_acknowledged(server, output_directory):
    client, record = (
        join_and_skip_tutorial(server, "unlucky"),
        output_directory / "participants" / "unlucky" / "record.jsonl",
    )
    record.unlink()
    record.mkdir()
    assert client.send("down") == 503
    record.rmdir()
    assert client.send("down") == 200
    assert [step.action for step in tbrl.read_record(record).runs[0].steps] == ["down"]


def test_directory_rejects_a_second_server_and_different_settings(server, yard, output_directory, capsys):
    arguments = [
        "play",
        "--experiment",
        "--questions",
        str(yard.with_name("questions.csv")),
        "--out",
        str(output_directory),
    ]
    assert main([*arguments, "--simulated", "--port", "0"]) == 2
    assert "another tbrl process" in capsys.readouterr().err
    assert main([*arguments, "--simulated", "--port", "0", "--runs", "2"]) == 2
    assert "differs in runs" in capsys.readouterr().err
    assert main([*arguments, "--port", str(server.port)]) == 2
    assert "cannot listen" in capsys.readouterr().err


def test_2021_protocol_stores_a_description_issues_a_code_and_limits_participants(start_server, tmp_path):
    (tmp_path / "instructions.txt").write_text("Our <b>own</b>\nwords.\n\nA bonus.")
    options = [
        "--instructions",
        tmp_path / "instructions.txt",
        "--completion-code",
        "ABC",
        "--participants",
        1,
    ]
    server = start_server("--experiment", "--protocol", 2021, "--out", tmp_path / "out", *options)
    client = server.join("one")
    assert server.join("two").status == 403
    assert client.dialog["paragraphs"][:2] == [["Our <b>own</b> words."], ["A bonus."]]
    client.dismiss_dialogs()
    while not client.dialog:
        assert "ABC" not in "".join(client.responses)
        client.play_actions("give_up")
        client.dismiss_dialogs()
    assert client.dialog["code"] == "ABC"
    for role in ("treasure", "trap", "exit", "door", "wall"):
        assert role not in "".join(client.responses)
    server.stop()
    (player,) = read_players(tmp_path / "out", all_instances=True)
    (row,) = read_rows(tmp_path / "out" / "descriptions.csv")
    assert (row["task"], row["description"], player.human) == (player.task, "Simulated.", False)


def test_second_click_replaces_the_target_and_a_floor_click_is_ignored(tmp_path):
    session = start_session(tmp_path, TaskExperiment(["onvt"], Timing(), StudyTexts()))
    apply_action(session, "next")
    (start,) = session.screen.scene.sprites["avatar"]
    apply_action(session, "click", cell=tuple(start))
    assert session.screen.scene.sprites["avatar"] == [start]
    objects = tbrl.read_record(tmp_path).instances[0].instance.things
    farthest_cells = sorted(
        ((t.x, t.y) for t in objects), key=lambda cell: -abs(cell[0] - start[0]) - abs(cell[1] - start[1])
    )
    clicked = []
    while len(clicked) < 2:
        apply_action(session, "click", cell=(cell := farthest_cells.pop(0)))
        clicked += [TargetEntry(*cell)] if session.screen.scene.target == cell else []
    assert [
        e for e in tbrl.read_record(tmp_path).instances[0].entries if isinstance(e, TargetEntry)
    ] == clicked


def test_game_order_and_colours_are_randomised_per_participant(tmp_path):
    blocks = read_blocks()
    games = {block.name: tbrl.Game(block.theory, block.level) for block in blocks}
    protocol = GameExperiment(blocks, games, 3, Timing(), StudyTexts(), {}, 0)
    orders = []
    for seed in (1, 2):
        session = start_session(tmp_path / "participants" / str(seed), protocol, seed)
        while not (dialog := session.screen.dialog) or dialog.buttons:
            apply_action(session, "next" if dialog else "give_up")
        runs = tbrl.read_record(session.directory).runs
        orders.append([run.start.name for run in runs])
        assert orders[-1] == [name for name in orders[-1][::3] for _ in range(3)]
        assert all(run.game.theory == games[run.start.name].theory for run in runs[::3])
    assert orders[0] != orders[1]
    assert sorted(orders[0][::3]) == sorted(orders[1][::3]) == sorted(games)
    export_tables(tmp_path)
    looks = [row for row in read_rows(tmp_path / "looks.csv") if row["game"] == "fill_the_gaps"]
    first, second = ([row["colour"] for row in half] for half in (looks[:6], looks[6:]))
    assert first != second
    assert len(set(first)) == len({row["mark"] for row in looks[:6]}) == 6


def test_videos_use_the_raters_icons_and_export_table_16_measures(yard, learned, tmp_path):
    (block,) = read_blocks(games=[yard])
    games = {"yard": tbrl.Game(block.theory, block.level)}
    videos = read_videos({"=a": learned, "b": learned}, games, 3)
    session = start_session(
        tmp_path / "participants" / "r",
        GameExperiment([block], games, 1, Timing(), StudyTexts(), videos, 10),
    )
    videos_shown, scene = [], None
    while not (dialog := session.screen.dialog) or dialog.buttons:
        videos_shown += [dialog.animations] if dialog and dialog.min_watch_seconds else []
        scene = session.screen.scene or scene
        apply_action(
            session, "next" if dialog else "give_up", values=[5.0] * len(dialog.scales if dialog else ())
        )
    runs = tbrl.read_record(learned).runs
    assert [[len(animation.frames) - 1 for animation in animations] for animations in videos_shown] == [
        [len(r.steps) for r in runs]
    ] * 2
    assert videos_shown[0][0].frames[0].changes == scene.sprites
    assert set(scene.icons) <= set(videos_shown[0][0].icons)
    export_tables(tmp_path)
    rows = read_rows(tmp_path / "ratings.csv")
    assert sorted(row["group"] for row in rows) == ["'=a", "b"]
    assert float(rows[0]["win_share"]) == pytest.approx(sum(r.outcome == "win" for r in runs) / 3, abs=1e-5)
    assert int(rows[0]["avatar/reward"]) == sum(run.steps[-1].score for run in runs)
    with pytest.raises(InputError, match="simulated, so its group cannot be named 'Human'"):
        read_videos({"Human": learned}, games, 3)
    with pytest.raises(InputError, match="differs in rules or level"):
        read_videos({"a": learned}, {"yard": tbrl.load("push_freeze")}, 3)


def test_modified_record_or_journal_is_rejected_and_not_overwritten(yard, tmp_path):
    protocol = FreePlay("yard", [tbrl.load(yard)], Timing())
    apply_action(start_session(tmp_path, protocol), "right")
    changed = (tmp_path / "record.jsonl").read_text().replace("right", "left")
    (tmp_path / "record.jsonl").write_text(changed)
    with pytest.raises(InputError, match="does not match its journal"):
        ParticipantSession(tmp_path, protocol, journal.read_journal(tmp_path))
    assert (tmp_path / "record.jsonl").read_text() == changed
    text = (tmp_path / "journal.jsonl").read_text()
    for corrupted, reason in (
        (text + "{\n", ":3: invalid journal entry"),
        (text.replace('"version":1', '"version":9'), "version 9"),
    ):
        (tmp_path / "journal.jsonl").write_text(corrupted)
        with pytest.raises(InputError, match=reason):
            journal.read_journal(tmp_path)


def test_journal_is_synced_every_turn_and_record_at_run_end(yard, tmp_path, monkeypatch):
    session, synced = start_session(tmp_path, FreePlay("yard", [tbrl.load(yard)], Timing())), []
    monkeypatch.setattr(os, "fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino))
    for action in ("down", "up", "up"):
        apply_action(session, action)
    journal_inode, record = ((tmp_path / name).stat().st_ino for name in ("journal.jsonl", "record.jsonl"))
    assert synced == [journal_inode, journal_inode, journal_inode, record]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("", "name one GAME"),
        ("fill_the_gap", "did you mean 'fill_the_gaps'"),
        ("fill_the_gaps --runs 2", "--runs needs --experiment"),
        ("fill_the_gaps --port 70000", "port must be from"),
        ("fill_the_gaps --pace nan", "pace must be"),
        ("onvt --level x", "a task takes no --level"),
        ("--experiment", "needs --out"),
        ("--experiment --out o onvt push_freeze", "unknown task 'push_freeze'"),
        ("--experiment --out o --completion-url javascript:1", "must start with https://"),
        ("--experiment --out o --rate a=x --rate a=y", "another group each time"),
        ("--experiment --out o --rate a=nowhere", "cannot read the record"),
        ("--export .", "no participant"),
    ],
)
def test_invalid_arguments_are_rejected_and_write_nothing(arguments, reason, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["play", *arguments.split()]) == 2
    assert reason in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_play_rejects_a_directory_with_another_record(learned, tmp_path, capsys):
    shutil.copytree(learned, tmp_path / "run")
    assert main(["play", "fill_the_gaps", "--port", "0", "--out", str(tmp_path / "run")]) == 2
    assert "not empty" in capsys.readouterr().err
    assert json.loads((tmp_path / "run" / "record.jsonl").read_text().splitlines()[0])["player"] == "default"


def test_missing_web_extra_reports_its_install_command():
    code = "import sys; sys.modules['aiohttp'] = None\n"
    code += "from tbrl.interfaces.cli.main import main; main(['play', 'x'])"
    assert (
        "pip install -e '.[web]'"
        in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )


def test_kind_names_do_not_affect_responses(start_server, yard, tmp_path):
    new_names = {"avatar": "not", "crate": "Wall", "coin": "clé", "lava": "is", "ember": "key_2"}
    for path in yard.parent.glob("*.*"):
        renamed = re.sub(r"\w+", lambda word: new_names.get(word[0], word[0]), path.read_text())
        (tmp_path / path.name).write_text(renamed, "utf-8")

    def collect_responses(directory, output_directory):
        server = start_server(
            "--experiment", "--questions", directory / "questions.csv", "--out", output_directory, "--seed", 1
        )
        client = join_and_skip_tutorial(server, "same")
        client.play_actions("right", "right", "right", "right", "right")
        server.stop()
        return client.responses

    assert collect_responses(tmp_path, tmp_path / "odd") == collect_responses(yard.parent, tmp_path / "plain")
    run = tbrl.read_record(tmp_path / "odd" / "participants" / "same").runs[0]
    assert run.steps[0].fired == ["clé not > killWithScoreChange value=1"]
