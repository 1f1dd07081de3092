import errno
import subprocess
import sys
from pathlib import Path

import pytest

import tbrl
from tbrl.records import Recorder, RunEnd, find_record_files

PLAYERS = ("p1", "p2", "p3")


@pytest.fixture
def table(tmp_path):
    """The last player's record is the longest."""
    rows = [f"{player},fill_the_gaps,1,up" for player in (*PLAYERS, *["p3"] * 100)]
    (tmp_path / "play.csv").write_text("\n".join(["player,game,run,action", *rows]))
    return tmp_path / "play.csv"


@pytest.fixture(params=["new", "existing"])
def output_directory(request, tmp_path):
    directory = tmp_path / "data" / "out"
    if request.param == "existing":
        (directory / "p1").mkdir(parents=True)
        (directory / "p1" / "notes.txt").write_text("kept")
    return directory


def list_tree(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


def test_an_interrupt_leaves_nothing_and_the_import_can_be_repeated(table, output_directory, monkeypatch):
    before, write, finished_runs = list_tree(table.parent), Recorder.write_entry, []

    def interrupt_second_run(recorder, entry):
        write(recorder, entry)
        finished_runs.extend([entry] * isinstance(entry, RunEnd))
        if len(finished_runs) == 2:
            # A kill at this point runs no clean-up, so no reader may find a record yet.
            with pytest.raises(tbrl.InputError, match=r"there is no record\.jsonl"):
                find_record_files(table.parent)
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Recorder, "write_entry", interrupt_second_run)
        tbrl.import_play(table, output_directory)
    assert list_tree(table.parent) == before
    tbrl.import_play(table, output_directory)
    assert find_record_files(table.parent) == [
        output_directory / player / "record.jsonl" for player in PLAYERS
    ]
    assert before.items() <= list_tree(table.parent).items()


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space left on device")])
@pytest.mark.parametrize("output_directory", ["existing"], indirect=True)
def test_a_failed_commit_is_rolled_back(table, output_directory, monkeypatch, error):
    before, rename = list_tree(table.parent), Path.rename

    def fail_last_rename(source, target):
        if target == output_directory / "p3":
            raise error
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", fail_last_rename)
    with pytest.raises((KeyboardInterrupt, tbrl.InputError)):
        tbrl.import_play(table, output_directory)
    assert list_tree(table.parent) == before


def test_a_write_failure_gives_one_line_and_leaves_nothing(table):
    resource = pytest.importorskip("resource")
    output_directory = table.with_name("out")
    result = subprocess.run(
        [sys.executable, "-B", "-m", "tbrl", "import", table, "--out", output_directory],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)),
        check=False,
    )
    (message,) = result.stderr.splitlines()
    assert f"{output_directory / 'p3' / 'record.jsonl'}: cannot write the record: File too large" in message
    assert result.returncode > 1
    assert list(table.parent.iterdir()) == [table]
