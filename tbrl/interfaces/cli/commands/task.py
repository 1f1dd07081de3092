"""Generate an instance of a task from the 2021 paper, and watch or record an agent playing it."""

from argparse import ArgumentParser, Namespace

lazy import msgspec
lazy from rich.console import Console

from tbrl.interfaces.cli import options
lazy from tbrl.environment.task_game import TaskGame
lazy from tbrl.interfaces.rendering.task_board import create_task_watcher, format_run, render_board
lazy from tbrl.interfaces.rendering.task_image import save_image
lazy from tbrl.tasks.task_runner import select_instances, task

_PLANNER_PARAMETER_HELP = {
    "simulations": "N_s, the simulations per choice",
    "learning_rate": "alpha, the learning rate",
    "discount": "gamma, the discount factor",
    "trace_decay": "lambda, the decay of the eligibility traces",
    "temperature": "tau, the softmax temperature",
    "choice_cost": "w_c, the cost of a choice in points",
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("task", metavar="TASK", help="onvt, sofvt, aofvt or ocvt")
    options.add_seed_option(parser)
    parser.add_argument(
        "--number",
        type=options.parse_positive_int,
        default=1,
        metavar="N",
        help="the instance number (default: 1)",
    )
    parser.add_argument(
        "--block", type=options.parse_positive_int, metavar="N", help="the block of ocvt, 1 to 4 (default: 4)"
    )
    parser.add_argument(
        "--protocol",
        action="store_true",
        help="play a participant's full protocol: 10 instances, or 5 per block",
    )
    parser.add_argument(
        "--agent",
        default="rules",
        metavar="NAME_OR_FILE",
        help="baseline, features, relations, rules, random, or your own .py file (default: rules)",
    )
    parser.add_argument(
        "--pace", type=float, default=8, metavar="N", help="moves per second on a terminal (default: 8)"
    )
    parser.add_argument("--picture", metavar="FILE", help="draw the instance in a .png, .pdf or .svg file")
    output_group = parser.add_mutually_exclusive_group()
    output_group.add_argument("--out", metavar="DIR", help="record the play in DIR/record.jsonl")
    output_group.add_argument("--no-play", action="store_true", help="only print the instance")
    options.add_json_option(parser)
    planner_group = parser.add_argument_group(
        "the planner (default: the best parameters for the representation)"
    )
    for name, help_text in _PLANNER_PARAMETER_HELP.items():
        planner_group.add_argument(f"--{name.replace('_', '-')}", type=float, metavar="N", help=help_text)


def run_command(args: Namespace) -> int:

    selection = {"seed": args.seed, "number": args.number, "block": args.block, "protocol": args.protocol}
    instances = select_instances(args.task, **selection)
    if args.picture:
        save_image(args.picture, instances)
    if args.no_play:
        if args.json:
            options.print_json({"instances": msgspec.to_builtins(instances)})
        else:
            boards = (render_board(TaskGame(instance).reset()) for instance in instances)
            Console(highlight=False).print(*boards, sep="\n\n")
        return 0
    with create_task_watcher(args.pace) as watcher:
        parameters = {
            name: value for name in _PLANNER_PARAMETER_HELP if (value := getattr(args, name)) is not None
        }
        runs = task(
            args.task, **selection, agent=args.agent, parameters=parameters, out=args.out, watcher=watcher
        )
    if args.json:
        options.print_json({"runs": [run.as_json() for run in runs]})
    else:
        print(*map(format_run, runs), sep="\n")
    return 0 if all(run.outcome == "win" for run in runs) else 1
