"""Replay a record of play, as a page that works offline or as a GIF."""

from argparse import ArgumentParser, Namespace

from tbrl.interfaces.cli import options
lazy from tbrl.interfaces.replay.show import show

_ALL_RUNS = "all"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("record", metavar="DIR", help="an --out directory, or the record file itself")
    parser.add_argument("beside", nargs="?", metavar="OTHER", help="a second record, shown on the right")
    parser.add_argument("-o", "--out", required=True, metavar="FILE", help="a .html or .gif file")
    parser.add_argument(
        "--run",
        action="append",
        default=[],
        type=options.parse_positive_int,
        metavar="N",
        help="show this run (repeatable; default: all)",
    )
    parser.add_argument(
        "--beside-run",
        action="append",
        type=_parse_run_number,
        metavar="N",
        help=f"show this run, or '{_ALL_RUNS}', of OTHER or else of DIR on the right "
        "(repeatable; default: as --run)",
    )
    parser.add_argument(
        "--rules", action="store_true", help="in a GIF, list the rules found beside the board"
    )
    parser.add_argument(
        "--no-beliefs", action="store_true", help="do not infer the beliefs of a player whose record has none"
    )
    options.add_seed_option(parser)
    options.add_prior_options(parser)


def _parse_run_number(text: str) -> int | str:
    return text if text == _ALL_RUNS else options.parse_positive_int(text)


def run_command(args: Namespace) -> int:
    beside_run = () if _ALL_RUNS in (args.beside_run or ()) else args.beside_run
    show(
        args.record,
        args.beside,
        out=args.out,
        run=args.run,
        beside_run=beside_run,
        rules=args.rules,
        beliefs=not args.no_beliefs,
        seed=args.seed,
        **options.get_prior_arguments(args),
    )
    print(args.out)
    return 0
