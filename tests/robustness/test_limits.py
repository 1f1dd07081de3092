"""Input over a limit is rejected with its location, under resource limits on memory and CPU time."""

import re
from pathlib import Path

import pytest

import tbrl

MAIN_WITH_RLIMITS = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
from tbrl.interfaces.cli.main import main
sys.exit(main())
"""


def get_character(kind_index):
    """Return the level character that `write_game` maps to the kind with `kind_index`."""
    return chr(48 + kind_index + 200 * (kind_index > 9))


def assert_rejected(process, file):
    assert process.returncode == 2 and re.match(rf"{file}:\d+\b.*limit", process.stderr), process.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "game", "file"),
    [
        (["solve"], {"level": "A0" + "." * 999}, "g_lvl0.txt"),
        (["solve"], {"level": "A" + "0" * 599 + ("\n" + "0" * 600) * 599}, "g_lvl0.txt"),
        (["solve"], {"level": "A0" + "." * 399 + ("\n" + "." * 401) * 399}, "g_lvl0.txt"),
        (["solve"], {"level": "A" + "0" * 149 + ("\n" + "0" * 150) * 149}, "g_lvl0.txt"),
        (["solve"], {"kinds": 100, "level": "A" + "".join(map(get_character, range(100)))}, "g.vgdl"),
        (["check"], {"kinds": 501}, "g.vgdl"),
        (["chains"], {"rules": ["k0 me > killSprite"] * 5001}, "g.vgdl"),
        (["check"], {"kinds": 490, "parent": True, "rules": ["all all > killSprite"] * 400}, "g.vgdl"),
        (["chains"], {"kinds": 490, "parent": True, "rules": ["all all > killSprite"]}, "g.vgdl"),
        (["theories"], {"kinds": 490}, "g.vgdl"),
        (["ask", "involves k0"], {"kinds": 490}, "g.vgdl"),
    ],
    ids=[
        "side",
        "sprites",
        "agent cells",
        "agent sprites",
        "agent kinds",
        "kinds",
        "rules",
        "parents",
        "one parent",
        "theories",
        "ask",
    ],
)
def test_a_game_over_a_limit_is_rejected(run_python, write_game, command, game, file):
    write_game(**game)
    assert_rejected(run_python("-c", MAIN_WITH_RLIMITS, command[0], "g.vgdl", *command[1:]), file)


def test_kinds_that_never_appear_do_not_count_against_the_agent(write_game, tmp_path):
    write_game(kinds=150, level="A0\n")
    assert tbrl.solve(tmp_path / "g.vgdl").won


def test_nesting_over_the_limit_is_rejected(run_python, tmp_path):
    (tmp_path / "g.vgdl").write_text(
        "SpriteSet\n" + "".join(f"{' ' * n}k{n} > Passive\n" for n in range(1, 400))
    )
    assert_rejected(run_python("-c", MAIN_WITH_RLIMITS, "check", "g.vgdl"), "g.vgdl")


@pytest.mark.parametrize(
    "rules",
    [
        "big(1..500,1..500,1..500).",
        pytest.param("n(1..500). big(X,Y,Z) :- n(X), n(Y), n(Z).", marks=pytest.mark.slow),
        pytest.param("big(0,0,0). big(X+1,Y,Z) :- big(X,Y,Z).", marks=pytest.mark.slow),
        pytest.param("big(0,0,0). big(f(X,X),Y,Z) :- big(X,Y,Z).", marks=pytest.mark.slow),
        "big(1..2000000000,0,0).",
    ],
)
def test_a_bias_with_unbounded_grounding_is_rejected(run_python, tmp_path, rules):
    (tmp_path / "b.lp").write_text(f"bias(b, 1).\n{rules}\nviolated(b, x) :- big(1,1,1).")
    assert_rejected(run_python("-c", MAIN_WITH_RLIMITS, "solve", "fill_the_gaps", "--bias", "b.lp"), "b.lp")


def test_a_large_join_whose_equation_always_fails_is_rejected(run_python):
    bias = Path(__file__).parents[1] / "cases" / "biases" / "slow_join.lp"
    assert_rejected(
        run_python("-c", MAIN_WITH_RLIMITS, "check", "fill_the_gaps", "--bias", bias), re.escape(str(bias))
    )


def test_a_bias_file_of_many_comments_is_read_within_the_resource_limits(run_python, tmp_path):
    (tmp_path / "b.lp").write_text("% a note\n" * 200_000 + "bias(b, 1). violated(b, x) :- avatar(_).")
    assert re.search(
        r"\nb +1  BROKEN",
        run_python("-c", MAIN_WITH_RLIMITS, "check", "fill_the_gaps", "--bias", "b.lp").stdout,
    )


def test_a_truncated_ground_program_gives_no_answer(run_python):
    main_with_file_size_limit = MAIN_WITH_RLIMITS.replace(
        "RLIMIT_CPU, (15, 15)", "RLIMIT_FSIZE, (200_000, 200_000)"
    )
    process = run_python("-c", main_with_file_size_limit, "ask", "fill_the_gaps", "involves type5")
    assert (process.returncode, process.stdout) == (2, "") and "is the disk full?" in process.stderr
