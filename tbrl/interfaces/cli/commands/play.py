"""Play a game in a browser, or run an experiment on many participants."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from tbrl.errors import InputError
from tbrl.interfaces.cli import options
lazy from tbrl.interfaces.web.export import export_tables
lazy from tbrl.interfaces.web.play import experiment, play

_SHARED_OPTIONS = (
    "dialect",
    "observe",
    "out",
    "seed",
    "max_steps",
    "pace",
    "simulated",
    "host",
    "port",
    "public_names",
)
_SINGLE_GAME_OPTIONS = ("level",)
_EXPERIMENT_OPTIONS = (
    "protocol",
    "questions",
    "runs",
    "rate",
    "watch",
    "instructions",
    "completion_code",
    "completion_url",
    "id_parameter",
    "participants",
)


def add_arguments(parser: ArgumentParser) -> None:
    add_argument = parser.add_argument
    add_argument(
        "games", nargs="*", metavar="GAME", help="a VGDL file, a bundled game, or onvt, sofvt, aofvt or ocvt"
    )
    options.add_dialect_option(parser)
    add_argument(
        "--level",
        action="append",
        metavar="FILE",
        help="a level's file or number (repeatable; default: every level)",
    )
    add_argument(
        "--out",
        metavar="DIR",
        help="the output directory; the same command resumes play (default: under plays/)",
    )
    add_argument(
        "--max-steps",
        type=options.parse_positive_int,
        metavar="N",
        help="the maximum actions per run (default: 2000 in an experiment)",
    )
    add_argument(
        "--pace",
        type=float,
        metavar="N",
        help="ticks per second in games with moving sprites; 0 takes one tick per key",
    )
    add_argument(
        "--observe",
        choices=("rules", "states"),
        help="rules lists each rule as it fires; states shows only the board (default: rules)",
    )
    add_argument(
        "--simulated", action="store_true", help="mark the records as simulated, as for a scripted player"
    )
    options.add_seed_option(parser)
    add_argument = parser.add_argument_group("the server").add_argument
    add_argument("--port", type=int, metavar="N", help="the port; 0 selects a free one (default: 8000)")
    add_argument(
        "--host", metavar="ADDRESS", help="the address to listen on (default: 127.0.0.1, this machine only)"
    )
    add_argument(
        "--public-name",
        dest="public_names",
        action="append",
        metavar="HOST",
        help="the host or URL that participants use, as behind a proxy (repeatable)",
    )
    add_argument = parser.add_argument_group("experiments").add_argument
    add_argument(
        "--experiment",
        action="store_true",
        help="run a paper's protocol, on the GAMEs or else on the paper's games",
    )
    add_argument(
        "--protocol",
        type=int,
        choices=(2021, 2022),
        help="the paper whose protocol is run (default: 2022, or 2021 if the GAMEs are tasks)",
    )
    add_argument("--questions", metavar="CSV", help="the question pairs (default: the paper's Table 12)")
    add_argument("--runs", type=options.parse_positive_int, metavar="N", help="runs per game (default: 3)")
    add_argument(
        "--rate",
        action="append",
        metavar="GROUP=DIR",
        help="collect ratings of the records in DIR, as GROUP (repeatable)",
    )
    add_argument(
        "--watch",
        type=float,
        metavar="SECONDS",
        help="the minimum viewing time before a replay can be rated (default: 10)",
    )
    add_argument(
        "--instructions", metavar="FILE", help="plain text for the first page, such as how bonuses are paid"
    )
    add_argument(
        "--completion-code", metavar="CODE", help="one code for all participants (default: a code for each)"
    )
    add_argument("--completion-url", metavar="URL", help="a link back to the recruiting platform")
    add_argument(
        "--id-parameter",
        metavar="NAME",
        help="the URL parameter with the participant id (default: participant, among others)",
    )
    add_argument(
        "--participants",
        type=options.parse_positive_int,
        metavar="N",
        help="the maximum number of participants (default: 1000)",
    )
    add_argument("--export", metavar="DIR", help="only write the tables of the experiment in DIR")


def run_command(args: Namespace) -> int:
    if args.export:
        paths, errors = export_tables(args.export)
        print(*paths, sep="\n")
        for error in errors:
            print(error, file=sys.stderr)
        return 2 if errors else 0
    if invalid_options := _get_given_options(
        args, _SINGLE_GAME_OPTIONS if args.experiment else _EXPERIMENT_OPTIONS
    ):
        option = f"--{next(iter(invalid_options)).replace('_', '-')}"
        raise InputError(f"{option} {'does not go with' if args.experiment else 'needs'} --experiment")
    if args.experiment and not args.out:
        raise InputError("an experiment needs --out DIR, which the same command resumes after a stop")
    if not args.experiment and len(args.games) != 1:
        raise InputError("name one GAME to play, or pass --experiment")

    if args.experiment:
        args.rate = _parse_rating_groups(args.rate or [])
        experiment(args.games, **_get_given_options(args, _SHARED_OPTIONS + _EXPERIMENT_OPTIONS))
    else:
        play(args.games[0], **_get_given_options(args, _SHARED_OPTIONS + _SINGLE_GAME_OPTIONS))
    return 0


def _get_given_options(args: Namespace, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(args, name)) is not None}


def _parse_rating_groups(texts: list[str]) -> dict[str, str]:
    """Parse GROUP=DIR arguments. GROUP defaults to the name of the directory."""
    groups: dict[str, str] = {}
    for text in texts:
        name, _, directory = text.partition("=") if "=" in text[1:] else (Path(text).resolve().name, "", text)
        if not name or not directory or name in groups:
            raise InputError(f"--rate takes GROUP=DIR, with another group each time, not '{text}'")
        groups[name] = directory
    return groups
