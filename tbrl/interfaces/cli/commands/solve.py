"""Learn a game's rules by playing it."""

import ast
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import redirect_stdout
from typing import Any

from tbrl.interfaces.cli import options
lazy from tbrl.agent.registry import AGENT_SPECS
lazy from tbrl.agent.solve import solve
lazy from tbrl.interfaces.rendering.terminal import create_watcher, print_result

_CONSTANTS = frozendict(true=True, false=False, none=None, null=None)


def add_arguments(parser: ArgumentParser) -> None:
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("game", nargs="?", metavar="GAME", help=options.GAME_HELP)
    subject.add_argument("--env", metavar="ID", help="learn this Gymnasium environment, in place of GAME")
    parser.add_argument(
        "--env-arg",
        action="append",
        default=[],
        type=_parse_environment_argument,
        metavar="NAME=VALUE",
        help="an argument of gymnasium.make, such as map_name=8x8 (repeatable)",
    )
    parser.add_argument(
        "--adapter",
        metavar="FILE.py:CLASS",
        help="the environment's adapter; a module's name may replace the file "
        "(default: that of MiniGrid or FrozenLake)",
    )
    options.add_dialect_option(parser)
    add_play_options(parser)
    parser.add_argument(
        "--pace",
        type=float,
        default=50,
        metavar="N",
        help="actions per second on a terminal; 0 is unlimited (default: 50)",
    )
    parser.add_argument(
        "--out", metavar="DIR", help="record the play in DIR/record.jsonl, and save DIR/theory.vgdl"
    )
    options.add_seed_option(parser)
    options.add_json_option(parser)


def add_play_options(parser: ArgumentParser) -> None:
    """Add the options that determine play, except `--dialect` and `--seed`. `tbrl compare` shares them."""
    parser.add_argument(
        "--level",
        action="append",
        metavar="FILE",
        help="a level's file or number (repeatable; default: every level)",
    )
    parser.add_argument(
        "--runs",
        type=options.parse_positive_int,
        default=10,
        metavar="N",
        help="the maximum runs per level (default: 10)",
    )
    parser.add_argument("--keep-playing", action="store_true", help="play all runs, even after a win")
    parser.add_argument(
        "--wins-to-advance",
        type=options.parse_positive_int,
        default=1,
        metavar="N",
        help="the consecutive wins that complete a level (default: 1)",
    )
    parser.add_argument(
        "--max-total-steps",
        type=options.parse_positive_int,
        metavar="N",
        help="the maximum actions over all runs and levels",
    )
    parser.add_argument(
        "--max-steps",
        type=options.parse_positive_int,
        metavar="N",
        help="the maximum actions per run (default: 2000, or 250 for the paper's agent)",
    )
    parser.add_argument(
        "--agent",
        choices=("default", "paper"),
        default="default",
        help="paper is the agent of Pouncy & Gershman (2022), as published",
    )
    parser.add_argument(
        "--observe",
        choices=("rules", "events", "states"),
        help="events shows effects but no conditions or terminations, as in EMPA; "
        "states shows only frames (default: rules, or states with --env)",
    )
    parser.add_argument(
        "--particles",
        type=options.parse_positive_int,
        default=10,
        metavar="K",
        help="the number of theories that DPVI keeps (default: 10)",
    )
    parser.add_argument(
        "--theory", metavar="FILE", help="start from this VGDL theory, which may be partial or wrong"
    )
    parser.add_argument(
        "--time-limit",
        type=float,
        metavar="SECONDS",
        help="stop after SECONDS, and report the results so far",
    )
    options.add_planner_option(parser)
    options.add_prior_options(parser)


def get_play_arguments(args: Namespace) -> dict[str, Any]:
    """Return `--dialect` and the options of `add_play_options` as keyword arguments of `solve`."""
    return {
        "level": args.level,
        "dialect": args.dialect,
        "runs": args.runs,
        "keep_playing": args.keep_playing,
        "wins_to_advance": args.wins_to_advance,
        "max_steps": args.max_steps,
        "max_total_steps": args.max_total_steps,
        "set": dict(args.set),
        "agent": args.agent,
        "observe": args.observe,
        "particles": args.particles,
        "theory": args.theory,
        "time_limit": args.time_limit,
        **options.get_prior_arguments(args),
    }


def _parse_environment_argument(text: str) -> tuple[str, Any]:
    """Return the name and the value, which is a Python literal, one of `_CONSTANTS` in any case, or text."""
    name, separator, value = map(str.strip, text.partition("="))
    if not separator or not name.isidentifier():
        raise ArgumentTypeError(f"expected NAME=VALUE, such as map_name=8x8, not '{text}'")
    try:
        return name, ast.literal_eval(value)
    except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
        return name, _CONSTANTS.get(value.lower(), value)


def run_command(args: Namespace) -> int:
    max_steps = args.max_steps or AGENT_SPECS[args.agent].max_steps
    with (
        create_watcher(args.runs, max_steps, args.pace, args.time_limit) as watcher,
        redirect_stdout(sys.stderr),  # An environment may print, and stdout is for the result.
    ):
        result = solve(
            args.game,
            env=args.env,
            env_args=dict(args.env_arg),
            adapter=args.adapter,
            seed=args.seed,
            out=args.out,
            watcher=watcher,
            **get_play_arguments(args),
        )
    if args.json:
        options.print_json(result.as_json())
    else:
        print_result(result)
    return 0 if result.won else 1
