"""The shell: its commands, its completion, and its behaviour on a pipe and on a terminal."""

import os
import pty
import select
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document

from tbrl.errors import InputError
from tbrl.interfaces.shell import Shell
from tbrl.interfaces.shell.editor import ShellCompleter
from tbrl.workbench.session import WorkbenchSession

DOOR_RULE = "type4 type2 > killIfOtherHasMore res=type3 lim=1"


@pytest.fixture
def shell():
    return Shell(WorkbenchSession("collect_the_key"))


def execute_command(shell, text):
    return "\n".join(shell.execute_line(text))


def test_dropping_a_rule_shows_what_changes_and_restore_undoes_it(shell):
    before = execute_command(shell, "forward")
    changes = execute_command(shell, "drop type3 type2>collectResource limit=1 value=1")
    assert f"  - {DOOR_RULE}" in changes
    assert f"attainability: now BROKEN\n  + {DOOR_RULE}\nlog prior 47 -> 44" in changes
    assert "Missing: no rule gives type3 to type2" in execute_command(shell, f"whynot {DOOR_RULE}")
    assert "attainability: now holds" in execute_command(shell, "restore")
    assert execute_command(shell, "forward") == before
    assert "type3 type2 > collectResource" in execute_command(shell, f"why {DOOR_RULE}")
    assert execute_command(shell, f"whynot {DOOR_RULE}").startswith("No link is missing")


def test_why_explains_kinds_and_statements_that_the_theory_lacks(shell):
    assert "no rule names type5" in execute_command(shell, "whynot type5")
    assert "no rule moves type4; no rule moves type5" in execute_command(
        shell, "why type4 type5 > killSprite"
    )
    assert "no rule removes type5" in execute_command(shell, "whynot SpriteCounter stype=type5 win=True")


def test_an_edited_bias_file_is_reloaded_even_after_an_error(shell, tmp_path):
    path = tmp_path / "my bias.lp"
    path.write_text("bias(mine, 1). violated(mine, K) :- avatar(K).")
    assert execute_command(shell, f'bias "{path}"') == "added mine"
    assert execute_command(shell, "weight mine 2.5") == "mine 2.5, log prior 47"
    path.write_text("bias(mine, 1). violated(mine, K) :- avtar(K).")
    with pytest.raises(InputError, match="did you mean 'avatar'"):
        execute_command(shell, "check")
    path.write_text("bias(mine, 1). violated(mine, K) :- goal(K, 3, _).")
    assert "log prior 49.5" in execute_command(shell, "check")


def test_stepping_shows_what_fired_under_the_current_rules(shell):
    assert "right:\n    type2 avatar > bounceForward" in execute_command(shell, "step right right")
    execute_command(shell, "drop type2 avatar > bounceForward")
    assert "type2 blocks avatar" in execute_command(shell, "step r")
    execute_command(shell, "add type2 avatar > killWithScoreChange value=4")
    assert (
        execute_command(shell, "prolog step(Rules, State, right, _Next), state_score(_Next, Score)")
        == "Score = 4"
    )
    assert execute_command(shell, "step r").endswith("score 4")
    assert execute_command(shell, "reset").endswith("score 0")


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ('asp rule(P, "avatar", E), E != bounceForward.', 'P = "type6", E = killSprite'),
        ("asp N = #count { K : kind(K) }", "N = 7"),
        ("asp violated(B, Why)", 'B = purpose, Why = ("type5","serves no goal")'),
        ("asp can_end(win)", "true"),
        ('asp forward(moving("type4"))', "false"),
        ("prolog member(X, [1, 'Wall'])", "X = 1\nX = 'Wall'"),
        ("prolog fail", "false"),
        ("prolog read(X)", "X = end_of_file"),
    ],
)
def test_a_raw_query_prints_its_answers(shell, query, answer):
    assert execute_command(shell, query) == answer


def test_a_pipe_continues_after_an_error_and_needs_no_level(run_cli, special_names_game):
    script = '\ufeff# notes\r\nwhy a"b\\\r\nwhy clay\nstep up\nprolog nope(\ngiven clé not > bounceForward\n'
    script += "ask clé not > bounceForward\ntheories 1\nforget\nquit\nfrob\n"
    status, stdout, stderr = run_cli("shell", special_names_game, stdin=script)
    assert status == 2
    assert [line.split(":")[1] for line in stderr.splitlines()] == ["3", "4", "5"]
    for expected in ('a"b\\ can be removed', "= 1 ± 0", "bounceForward  # given", "given: nothing"):
        assert expected in stdout


@pytest.mark.parametrize(
    ("input_text", "expected"),
    [
        ("wh", ["why", "whynot"]),
        ("why av", ["avatar"]),
        ("add type2 type3 > bou", ["bounceForward"]),
        ("ask type2 type3 > transformTo st", ["stype="]),
        ("given SpriteCounter stype=a", ["avatar"]),
        ("drop type6", ["type6 avatar > killSprite"]),
        ("weight pu", ["purpose"]),
    ],
)
def test_completion_offers_the_matching_candidates(shell, input_text, expected):
    completions = ShellCompleter(shell).get_completions(Document(input_text), CompleteEvent())
    assert [completion.text for completion in completions] == expected


TOKENS = ["type2", "avatar", ">", "killAll", "stype=type2", "SpriteCounter", "win=True", "met", "count", "3"]
TOKENS += ["purpose", "é", '"', "(", "kind(K)", ".", "#", "=", "nan", "\x00", "²", "%", "{", ":-"]
FAST_COMMANDS = [
    "why",
    "whynot",
    "add",
    "drop",
    "reverse",
    "weight",
    "given",
    "forget",
    "asp",
    "help",
    "step",
    "bias",
]


@given(st.sampled_from(FAST_COMMANDS), st.lists(st.sampled_from(TOKENS), max_size=5))
def test_any_command_gives_a_result_or_an_input_error(command, tokens):
    with suppress(InputError):
        Shell(WorkbenchSession("collect_the_key")).execute_line(" ".join([command, *tokens]))


def test_in_a_terminal_ctrl_c_and_errors_return_to_the_prompt_and_history_is_kept(tmp_path):
    master_fd, slave_fd = pty.openpty()
    environment = {
        **os.environ,
        "XDG_STATE_HOME": str(tmp_path),
        "PROMPT_TOOLKIT_NO_CPR": "1",
        "TERM": "xterm",
    }
    # A child of a background job inherits an ignored SIGINT, so restore the default handler.
    bootstrap = "import runpy, signal; signal.signal(2, signal.default_int_handler); runpy.run_module('tbrl')"
    command = [sys.executable, "-c", bootstrap, "shell", "collect_the_key"]

    def read_until(text):
        output = b""
        while text not in output:
            assert select.select([master_fd], [], [], 60)[0], output
            output += os.read(master_fd, 1)

    with subprocess.Popen(
        command, stdin=slave_fd, stdout=slave_fd, stderr=slave_fd, env=environment
    ) as process:
        try:
            for input_text, expected_output in (
                (b"frob\r", b"unknown command"),
                (b"prolog X is 6*7\r", b"X = 42"),
            ):
                read_until(b"tbrl>")
                os.write(master_fd, input_text)
                read_until(expected_output)
            read_until(b"tbrl>")
            os.write(master_fd, b"prolog format(user_error, '~a~a', [sp, un]), repeat, fail\r")
            read_until(b"spun")
            process.send_signal(signal.SIGINT)
            read_until(b"interrupted")
            read_until(b"tbrl>")
            os.write(master_fd, b"quit\r")
            assert process.wait(60) == 0
        finally:
            process.kill()
            os.close(master_fd)
            os.close(slave_fd)
    assert "+frob" in (tmp_path / "tbrl" / "history").read_text()
