"""The steps to a first win on still levels, under each prior. Usage:

    python benchmarks/ablation.py [SUITE ...] [--conditions NAME ...] [--seeds N ...] [--set NAME=VALUE]

A set has at most five runs of 250 steps, and one with no win counts as 1,250 steps. `correct` adds to the
semantic prior one bias of weight 8 for each true rule, each pair's absent rules, each true termination and
each kind's absent terminations, all by colour. A rule is stated by its effect and kinds, without numbers.
`wrong` shuffles the colours of all kinds but the avatar. Intervals are 95% bootstrap ones over levels.
"""

from argparse import ArgumentParser
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from pathlib import Path
from random import Random
from statistics import geometric_mean, median, quantiles
from tempfile import TemporaryDirectory
from typing import Any

from harness import add_job_options, print_header, print_row, run_comparison
from solve import load_levels

from tbrl import Game
from tbrl.interfaces.cli.options import add_planner_option
from tbrl.language import Theory, get_hierarchy, get_parameters, resolve_settings
from tbrl.language.files import get_game_name
from tbrl.prior import Prior
from tbrl.studies.comparison.pairing import iterate_scopes

CONDITIONS = ("no_prior", "syntactic", "semantic", "correct", "wrong", "theory")
BIAS_WEIGHT, MAX_RUNS, MAX_STEPS, BOOTSTRAP_SAMPLES = 8, 5, 250, 2000


def iterate_bias_clauses(theory: Theory, colours: Mapping[str, str]) -> Iterator[tuple[list[str], list[str]]]:
    """Yield the conditions under which each bias applies, and those under which it then holds."""
    kinds = get_hierarchy(theory)

    def bind_kind(variable: str, kind: str) -> str:
        return f'colour({variable}, "{colours[kind]}")'

    for patient, agent in product(colours, repeat=2):
        pair = [bind_kind("P", patient), bind_kind("A", agent)]
        rules = [
            r for r in theory.rules if patient in kinds[r.patient].leaves and agent in kinds[r.agent].leaves
        ]
        yield [*pair, "line(P, A, F)", "form(F, _, E)", *(f"E != {rule.effect}" for rule in rules)], []
        for rule in rules:
            conditions, form = list(pair), ["line(P, A, F)", f"form(F, _, {rule.effect})"]
            for index, (name, value) in enumerate(resolve_settings(rule, theory.dialect).items()):
                if get_parameters(rule, theory.dialect)[name].refers_to_kinds:
                    conditions.append(bind_kind(f"K{index}", kinds[str(value)].leaves[0]))
                    form.append(f"names(F, {name}, K{index})")
            yield conditions, form
    all_settings = [resolve_settings(termination, theory.dialect) for termination in theory.terminations]
    for kind in colours:
        goals = [
            (settings["limit"], "win" if settings["win"] else "loss")
            for settings in all_settings
            if kind in kinds[str(settings["stype"])].leaves
        ]
        yield (
            [bind_kind("K", kind), "goal(K, L, O)", *(f"(L, O) != ({n}, {outcome})" for n, outcome in goals)],
            [],
        )
        for limit, outcome in goals:
            yield [bind_kind("K", kind)], [f"goal(K, {limit}, {outcome})"]


def format_biases(theory: Theory, shuffle_seed: int | None) -> str:
    """Return biases that state `theory` by colour. With `shuffle_seed`, only the avatar keeps its colour."""
    kinds = get_hierarchy(theory)
    colours = {name: colour.lower() for name in kinds.leaves if (colour := kinds[name].colour)}
    if shuffle_seed is not None:
        names = [name for name in colours if name not in kinds.avatars]
        Random(shuffle_seed).shuffle(names)
        colours |= {name: colours[other] for name, other in zip(names, names[1:] + names[:1], strict=True)}
    lines = []
    for index, (conditions, requirements) in enumerate(iterate_bias_clauses(theory, colours)):
        lines.append(f"bias(stated_{index}, {BIAS_WEIGHT}).")
        if requirements:
            lines.append(f"holds_{index} :- {', '.join(conditions + requirements)}.")
            conditions = [*conditions, f"not holds_{index}"]
        lines.append(f"violated(stated_{index}, none) :- {', '.join(conditions)}.")
    return "\n".join(lines) + "\n"


def build_conditions(games: Iterable[Game], seeds: list[int], directory: Path) -> dict[str, dict[str, Any]]:
    """Return each of CONDITIONS, and write the bias files that they name to `directory`."""
    for game, seed in product(games, [None, *seeds]):
        path = directory / f"{get_game_name(game)}_{'correct' if seed is None else seed}.lp"
        path.write_text(format_biases(game.theory, seed), encoding="utf-8")
    return {
        "no_prior": {"weight": dict.fromkeys(Prior.load().weights, 0), "particles": 1},
        "syntactic": {"prior": "syntactic"},
        "semantic": {},
        "correct": {"bias": directory / "{name}_correct.lp"},
        "wrong": {"bias": directory / "{name}_{seed}.lp"},
        "theory": {"theory": "{game}"},
    }


def format_interval(values: list[float], digits: int) -> str:
    """Return the geometric mean of one value per level, with its bootstrap interval."""
    rng = Random(0)
    means = [geometric_mean(rng.choices(values, k=len(values))) for _ in range(BOOTSTRAP_SAMPLES)]
    low, *_, high = quantiles(means, n=40)
    return f"{geometric_mean(values):.{digits}f} ({low:.{digits}f} to {high:.{digits}f})"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=["new_levels", "new_games"])
    parser.add_argument("--conditions", nargs="+", choices=CONDITIONS, default=CONDITIONS)
    add_job_options(parser, [100, 101, 102])
    add_planner_option(parser)
    args = parser.parse_args()
    games = load_levels(args.suites)
    arguments = {"runs": MAX_RUNS, "max_steps": MAX_STEPS, "set": dict(args.set)}
    with TemporaryDirectory() as directory:
        conditions = build_conditions(games.values(), args.seeds, Path(directory))
        conditions = {name: conditions[name] for name in args.conditions}
        outcomes = run_comparison(args, games, args.seeds, arguments, conditions)
    if not (scopes := [scope for scope in iterate_scopes(outcomes, args.conditions) if scope.game]):
        raise SystemExit("no level finished under every condition")
    sets_by_condition = {
        name: [[trials[index] for [trials] in scope.samples] for scope in scopes]
        for index, name in enumerate(args.conditions)
    }
    steps = {
        name: [
            geometric_mean(each.get_restricted_steps(MAX_RUNS * MAX_STEPS) for each in sets)
            for sets in levels
        ]
        for name, levels in sets_by_condition.items()
    }
    print_header("Level", *args.conditions)
    for index, scope in enumerate(scopes):
        print_row(scope.game, *(f"{steps[name][index]:.0f}" for name in args.conditions))
    references = [name for name in ("syntactic", "theory") if name in steps]
    print_header(
        "Condition", "Sets won", "Steps to a first win", *(f"÷ {name}" for name in references), "Median CPU s"
    )
    for name in args.conditions:
        sets = [each for level_sets in sets_by_condition[name] for each in level_sets]
        print_row(
            name,
            f"{sum(bool(each.win_steps) for each in sets)} of {len(sets)}",
            format_interval(steps[name], 0),
            *(
                format_interval([a / b for a, b in zip(steps[name], steps[other], strict=True)], 2)
                for other in references
            ),
            f"{median(each.cpu_seconds for each in sets):.1f}",
        )


if __name__ == "__main__":
    main()
