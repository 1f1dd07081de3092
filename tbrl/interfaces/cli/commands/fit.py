"""Fit each player's bias weights and planner to their moves, their answers or both, and compare models."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from tbrl.errors import InputError
from tbrl.interfaces.cli import options
from tbrl.interfaces.cli.commands import compare
from tbrl.interfaces.cli.commands.studies import representations
lazy from tbrl.interfaces.cli.move_fit_output import print_move_fits
lazy from tbrl.interfaces.cli.planner_fit_output import print_planner_fits
lazy from tbrl.interfaces.cli.weight_output import print_weights
lazy from tbrl.records import find_record_files, read_record
lazy from tbrl.studies.biases.fitting import fit_biases
lazy from tbrl.studies.moves.fitting import fit_moves
lazy from tbrl.studies.representations.fitting import fit_planner


def add_arguments(parser: ArgumentParser) -> None:
    options.add_records_argument(parser)
    parser.add_argument(
        "--data",
        choices=("moves", "sliders", "both"),
        help="what to fit (default: moves, unless a record has answers and no option for moves is given)",
    )
    options.add_prediction_options(parser)
    parser.add_argument(
        "--range",
        nargs=2,
        type=float,
        default=(0.0, 5.0),
        metavar=("LOW", "HIGH"),
        help="the bounds on each weight (default: 0 5)",
    )
    options.add_runner_options(parser, required=False)
    options.add_seed_option(parser)
    options.add_json_option(parser)
    options.add_prior_options(parser)
    group = parser.add_argument_group("moves")
    group.add_argument(
        "--model",
        action="append",
        default=[],
        metavar="MODEL",
        help="a model to compare: a prior's name, fitted, paper, repeat, random, or 'NAME: PRIOR OPTIONS' "
        "(repeatable; default: semantic, syntactic and the four others)",
    )
    group.add_argument(
        "--fit-bias",
        action="append",
        default=[],
        metavar="NAME",
        help="a bias whose weight the model 'fitted' estimates (repeatable; default: the semantic biases)",
    )
    options.add_planner_option(parser)
    representations.add_fitting_options(parser)


def run_command(args: Namespace) -> int:
    files = find_record_files(args.records)
    has_move_options = bool(args.model or args.fit_bias or args.set)
    if args.data == "sliders" and has_move_options:
        raise InputError("--model, --fit-bias and --set apply to moves: use --data moves or --data both")
    if read_record(files[0]).instances and not has_move_options and args.data in (None, "moves"):
        return _fit_planner(args)
    if args.data == "sliders" and not _has_answers(files):
        raise InputError("the records hold no answers to fit: use --data moves", str(files[0]), 1)
    data = args.data or ("sliders" if not has_move_options and _has_answers(files) else "moves")
    return _fit_biases(args) if data == "sliders" else _fit_moves(args)


def _has_answers(files: list[Path]) -> bool:
    return any(run.answers for file in files for run in read_record(file).runs)


def _parse_models(texts: list[str]) -> dict[str, dict[str, Any] | None]:
    """Return None for the name of a built-in model, and the options that were given for any other."""
    conditions = compare.parse_conditions([text if ":" in text else f"{text}:" for text in texts])
    defaults = compare.parse_options([])
    return {
        name: {key: value for key, value in arguments.items() if value != defaults[key]}
        if ":" in text
        else None
        for text, (name, arguments) in zip(texts, conditions.items(), strict=True)
    }


def _fit_moves(args: Namespace) -> int:
    fitted = fit_moves(
        args.records,
        models=_parse_models(args.model) or None,
        fit_bias=args.fit_bias,
        sliders=args.data == "both",
        set=dict(args.set),
        **_get_shared_arguments(args),
    )
    if args.json:
        options.print_json(fitted.as_json())
    else:
        print_move_fits(fitted)
    return 0


def _get_shared_arguments(args: Namespace) -> dict[str, Any]:
    """Return the arguments that `fit_biases` and `fit_moves` have in common."""
    return (
        {"questions": args.questions, "span": tuple(args.range), "effort": args.effort, "seed": args.seed}
        | options.get_runner_arguments(args)
        | options.get_prior_arguments(args)
    )


def _fit_planner(args: Namespace) -> int:
    fits = fit_planner(
        args.records,
        seed=args.seed,
        **representations.get_fitting_arguments(args),
        **options.get_runner_arguments(args),
    )
    if args.json:
        options.print_json({"fits": fits})
    else:
        print_planner_fits(fits)
    return 0


def _fit_biases(args: Namespace) -> int:
    fitted = fit_biases(args.records, **_get_shared_arguments(args))
    if args.json:
        options.print_json(fitted.as_json())
    else:
        print_weights(fitted)
    return 0
