"""`tbrl learn-prior`: from a set of games to weighted bias files."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from tbrl.environment.level_cues import compute_cues
from tbrl.errors import InputError, InputWarning, format_suggestion, require_extra
from tbrl.language import Dialect, Theory, read_theory, to_vgdl
from tbrl.language.diagnostics import emit_warnings
from tbrl.language.files import PathLike, as_list, get_game_name
from tbrl.language.game_objects import list_game_sources
from tbrl.prior import Preset, Prior
from tbrl.studies.comparison.games import GameSelection, find_games
from tbrl.studies.output_directory import compute_digest
from tbrl.studies.prior_learning.families import assign_folds, find_families, read_families
from tbrl.studies.prior_learning.flips import build_game_measure, compute_flips, decode_flips, encode_flips
from tbrl.studies.prior_learning.grammar import GROUPS, SCOPE_NAMES, Scope, build_grammar
from tbrl.studies.prior_learning.results import LearnedPrior
from tbrl.studies.runner import JobRunner
lazy from tbrl.studies.prior_learning import dataset, estimation

DEFAULT_MAX_BIASES, DEFAULT_FOLDS = 40, 5
MAX_BIASES, MAX_FOLDS, MAX_PENALTY = 200, 20, 1000


def learn_prior(
    games: GameSelection,
    *,
    out: PathLike | None = None,
    max_biases: int = DEFAULT_MAX_BIASES,
    without: str | Iterable[str] = (),
    penalty: Mapping[str, float] | None = None,
    folds: int = DEFAULT_FOLDS,
    families: PathLike | None = None,
    dialect: Dialect | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    prior: Preset = "semantic",
    bias: PathLike | Iterable[PathLike] = (),
    weight: Mapping[str, float] | None = None,
) -> LearnedPrior:
    """Learn biases from `games`, and refit the prior's. The arguments are those of `tbrl learn-prior`."""
    excluded_groups = sorted(set(as_list(without)))
    penalties = dict(penalty or {})
    _check_options(max_biases, folds, excluded_groups, penalties)
    with require_extra("studies"):
        estimate_prior = estimation.estimate_prior
    given_prior = Prior.load(prior, bias, weight)
    theories, stems, errors = _read_games(games, dialect)
    labels = read_families(families, stems) if families is not None else {}
    family_names = find_families(list(stems.values()), list(theories.values()), list(map(labels.get, stems)))
    game_families = dict(zip(theories, family_names, strict=True))
    _require_families(game_families, errors)
    grammar = build_grammar(list(theories.values()), GROUPS if not max_biases else excluded_groups, penalties)
    settings = {
        "study": "learn-prior",
        "games": compute_digest([_describe_game(*entry) for entry in theories.items()]),
        "families": compute_digest(game_families),
        "biases": compute_digest([file.text for file in given_prior.files]),
        "weights": dict(given_prior.weights),
        "fixed_weights": sorted(weight or ()),
        "max_biases": max_biases,
        "without": excluded_groups,
        "penalty": penalties,
        "folds": folds,
        "seed": seed,
    }
    with JobRunner(out, settings, workers, scheduler) as runner:
        # The largest games start first, so that no worker idles at the end.
        names = sorted(theories, key=lambda name: -len(theories[name].kinds))
        jobs = {name: (theories[name], given_prior, grammar, f"{seed} {name}") for name in names}
        results = runner.run_jobs("grounding games", ground_game, jobs)
        for name in theories:
            if "error" in results[name]:
                errors.append(InputError(*results[name]["error"]))
                del game_families[name]
        _require_families(game_families, errors)
        emit_warnings(
            InputWarning(f"{error.reason}; the game is skipped", *error.args[1:]) for error in errors
        )
        flips = {name: decode_flips(results[name]["flips"]) for name in game_families}
        family_folds = assign_folds(game_families.values(), folds, seed)
        data = dataset.Dataset(list(flips.values()), list(game_families.values()), grammar)
        estimate = estimate_prior(data, family_folds, given_prior, weight or (), max_biases)
        rows = [
            {
                "game": name,
                "family": family,
                "fold": family_folds[family],
                "predicted_statements": int(flips[name]["statement_count"]),
                "context_statements": int(flips[name]["context_count"]),
            }
            for name, family in game_families.items()
        ]
        result = LearnedPrior(
            games=rows,
            skipped=[error.headline for error in errors],
            given_files=_read_given_files(given_prior),
            **estimate._asdict(),
        )
        if out is not None:
            result.save(out)
    return result


def ground_game(theory: Theory, prior: Prior, grammar: Sequence[Scope], seed: str) -> dict[str, Any]:
    """Return the game's encoded `flips`, or the arguments of the `error` if it has too many kinds."""
    try:
        measure = build_game_measure(replace(theory, cues=theory.cues or compute_cues(theory)))
    except InputError as error:
        return {"error": error.args}
    return {"flips": encode_flips(compute_flips(theory, measure, prior, grammar, seed))}


def _check_options(
    max_biases: int, folds: int, excluded_groups: Sequence[str], penalties: Mapping[str, float]
) -> None:
    if not 0 <= max_biases <= MAX_BIASES:
        raise InputError(f"max_biases must be from 0 to {MAX_BIASES}, not {max_biases}")
    if not 2 <= folds <= MAX_FOLDS:
        raise InputError(f"folds must be from 2 to {MAX_FOLDS}, not {folds}")
    for group in excluded_groups:
        if group not in GROUPS:
            raise InputError(f"unknown part of the grammar '{group}'{format_suggestion(group, GROUPS)}")
    for name, penalty in penalties.items():
        if name not in SCOPE_NAMES:
            raise InputError(f"unknown scope '{name}'{format_suggestion(name, SCOPE_NAMES)}")
        if not 0 < penalty <= MAX_PENALTY:
            raise InputError(
                f"the penalty of '{name}' must be above 0 and at most {MAX_PENALTY}, not {penalty}"
            )


def _read_games(
    selection: GameSelection, dialect: Dialect | None
) -> tuple[dict[str, Theory], dict[str, str], list[InputError]]:
    """Return each game's theory and its name without a directory, and the errors of the unreadable games.

    Those are games that were found in a directory. An error in a game that was named is raised.
    """
    is_mapping = isinstance(selection, Mapping)
    sources = [] if isinstance(selection, Mapping) else list_game_sources(selection)
    theories, stems, errors = {}, dict[str, str](), []
    with warnings.catch_warnings(action="ignore", category=InputWarning):  # A corpus has hundreds.
        for name, source in find_games(selection if is_mapping else sources).items():
            try:
                theories[name] = read_theory(source, dialect)
            except InputError as error:
                if is_mapping or any(source is each for each in sources):
                    raise
                errors.append(error)
            else:
                # Objects with no file all have one name, which says nothing of their families.
                is_anonymous = get_game_name(source) == "game" and name.startswith("game")
                stems[name] = f"game {len(stems)}" if is_anonymous else name.rpartition("/")[2]
    return theories, stems, errors


def _require_families(game_families: Mapping[str, str], errors: Sequence[InputError]) -> None:
    if len(set(game_families.values())) < 2:
        if errors:
            raise errors[0]
        raise InputError(
            "cross-validation needs games of at least 2 families, but "
            + ("there is one game" if len(game_families) == 1 else "these are variants of one game")
            + ": add other games, or assign the families with --families"
        )


def _describe_game(name: str, theory: Theory) -> object:
    levels = [[level.width, level.height, level.placements] for level in theory.levels]
    return [name, to_vgdl(theory), theory.dialect, levels, sorted(theory.cues)]


def _read_given_files(prior: Prior) -> dict[str, str]:
    """Return the text of each file that declares a bias and is not loaded by default, by a distinct name."""
    default_paths, texts = {file.path for file in Prior.load().files}, dict[str, str]()
    for file in prior.files:
        if file.biases and file.path not in default_paths:
            name = f"{file.path.stem.lstrip('.')}.lp"
            texts[f"{len(texts)}_{name}" if name in texts or name == ".lp" else name] = file.text
    return texts
