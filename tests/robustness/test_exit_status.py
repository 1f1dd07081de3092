"""A failure of the environment gives one line and status 3, and no exception gives status 1."""

import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
from rich.console import Console

from tbrl.engine import Predicate
from tbrl.interfaces.cli.commands import games
from tbrl.interfaces.cli.main import main
from tbrl.records import writer

needs_full_device = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")


def run_in_shell(arguments, **options):
    command = ["sh", "-c", f'exec "$0" -m tbrl {arguments}', sys.executable]
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, timeout=240, **options)


@pytest.mark.parametrize(
    ("arguments", "expected_status", "expected_stderr"),
    [
        ("games >&-", 3, "tbrl: cannot write to stdout: it is closed\n"),
        pytest.param(
            "games >/dev/full",
            3,
            "tbrl: cannot write to stdout: No space left on device\n",
            marks=needs_full_device,
        ),
        pytest.param("games >/dev/full 2>/dev/full", 3, "", marks=needs_full_device),
    ],
)
def test_an_unwritable_stdout_is_reported(arguments, expected_status, expected_stderr):
    process = run_in_shell(arguments, env=os.environ | {"PYTHONUNBUFFERED": ""})
    assert (process.returncode, process.stderr) == (expected_status, expected_stderr)


def test_a_broken_pipe_under_rich_is_silent_with_status_141(monkeypatch, capsys):
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    monkeypatch.setattr(games, "run_command", lambda _: Console().print("table"))
    with open(write_descriptor, "w") as pipe, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", pipe)
        assert main(["games"]) == 141
    assert capsys.readouterr().err == ""


@needs_full_device
def test_a_record_on_a_full_disk_is_named_in_one_line(tmp_path, monkeypatch, capsys):
    open_path = Path.open

    def open_on_full_disk(path, *arguments, **options):
        is_record = path.name == writer.FILE_NAME
        return open("/dev/full", "wb") if is_record else open_path(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_on_full_disk)
    assert main(["solve", "fill_the_gaps", "--max-steps", "1", "--out", str(tmp_path)]) == 3
    expected = f"tbrl: {tmp_path / 'record.jsonl'}: cannot write the record: No space left on device"
    assert capsys.readouterr().err.splitlines()[-1] == expected


@pytest.mark.parametrize(
    ("error", "expected_line"),
    [
        (MemoryError(), "tbrl: out of memory"),
        (MemoryError("std::bad_alloc"), "tbrl: out of memory: std::bad_alloc"),
        (RuntimeError("can't start new thread"), "tbrl: out of memory or threads: can't start new thread"),
        (OSError(errno.EDQUOT, "Disk quota exceeded", "a\nb.png"), "tbrl: a b.png: Disk quota exceeded"),
        (OSError(errno.EROFS, "Read-only", "a.png"), f"tbrl: [Errno {errno.EROFS}] Read-only: 'a.png'"),
    ],
)
def test_an_environment_failure_is_one_line_with_status_3(error, expected_line, monkeypatch, capsys):
    def raise_error(_):
        raise error

    monkeypatch.setattr(games, "run_command", raise_error)
    assert main(["games"]) == 3
    assert capsys.readouterr().err == expected_line + "\n"


def test_a_prolog_stack_overflow_is_out_of_memory(tmp_path, monkeypatch, capsys):
    source = tmp_path / "huge.pl"
    source.write_text(
        ":- module(huge, []).\ncreate_term(0) :- functor(Term, f, 10000000000), nonvar(Term).\n"
    )
    monkeypatch.setattr(games, "run_command", lambda _: Predicate("huge", "create_term", source)())
    assert main(["games"]) == 3
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("tbrl: out of memory: ")


@pytest.mark.parametrize(("expression", "expected_status"), [("ctypes.CDLL(None).exit(1)", 3), ("1", 1)])
def test_only_the_command_itself_can_exit_with_status_1(expression, expected_status, run_python):
    code = (
        f"import ctypes, tbrl.interfaces.cli.main as cli; cli.main = lambda: {expression}; cli.run_process()"
    )
    assert run_python("-c", code).returncode == expected_status


@pytest.mark.parametrize("error", [KeyError("kind"), RecursionError(), SystemExit(1), SystemExit("stopped")])
def test_an_unexpected_exception_gives_a_traceback_and_status_4(error, monkeypatch, capsys):
    def raise_error(_):
        raise error

    monkeypatch.setattr(games, "run_command", raise_error)
    assert main(["games"]) == 4
    stderr = capsys.readouterr().err
    assert "in raise_error" in stderr
    assert stderr.endswith("tbrl: internal error: please report it\n")
