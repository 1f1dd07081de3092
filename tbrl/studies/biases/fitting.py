"""Fit each player's bias weights to their answers in the prediction task."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np

from tbrl.errors import InputError, SourceLocation, format_suggestion
from tbrl.inference.sampling.estimates import Samples
from tbrl.inference.sampling.questions import Question
from tbrl.inference.sampling.sampler import require_effort
from tbrl.language import to_vgdl
from tbrl.language.files import PathLike
from tbrl.language.tables import PlayerIdParser, parse_number_cell, read_table
from tbrl.prior import Preset, Prior
from tbrl.prior.compiler.bias_file import MAX_WEIGHT
from tbrl.studies.biases.factor_analysis import Anchors, estimate_factor_weights
from tbrl.studies.biases.likelihood import Marginals, PatternTable, fit_answers
from tbrl.studies.biases.participants import read_participants
from tbrl.studies.biases.players import Player, iterate_question_contexts
from tbrl.studies.biases.population import Respondent, estimate_posterior_means
from tbrl.studies.biases.predictions import sample_posterior
from tbrl.studies.biases.questions import Block, compute_question_digest
from tbrl.studies.output_directory import compute_digest
from tbrl.studies.runner import JobRunner
from tbrl.studies.tables import unescape_cell, write_csv

DEFAULT_SPAN = (0.0, 5.0)
MAX_SPAN_MAGNITUDE = 20
EFFORT_FACTOR = 0.5
_SLIDER_SIGNS = {"upheld": 1, "violated": -1}
WEIGHT_COLUMNS = ("player", "bias", "weight", "low", "high", "identified", "mean", "factor_weight")
PLAYER_COLUMNS = ("player", "simulated", "answers", "intercept", "slope", "noise", "log_likelihood")


@dataclass(frozen=True)
class FittedWeights:
    weights: list[dict[str, Any]]
    """A row for each player and bias. A weight is not `identified` if its interval is the whole range."""
    players: list[dict[str, Any]]
    """Each player's response curve."""
    factor_models: list[dict[str, Any]]
    factor_note: str
    """The reason that the factor analysis was not done, or empty if it was."""

    def get_weights(self, player: str) -> dict[str, float]:
        return {row["bias"]: row["weight"] for row in self.weights if row["player"] == player}

    def as_json(self) -> dict[str, Any]:
        return vars(self)

    def save(self, directory: Path) -> None:
        write_csv(directory / "weights.csv", WEIGHT_COLUMNS, self.weights)
        write_csv(directory / "curves.csv", PLAYER_COLUMNS, self.players)
        write_csv(
            directory / "factor_models.csv", ("model", "chi2", "dof", "rmsea", "cfi"), self.factor_models
        )


class _AnsweredQuestion(NamedTuple):
    pair_key: tuple[str, str]
    sign: int
    """1 for the upheld question of the pair, and -1 for the violated one."""
    answer: float
    table: PatternTable


def fit_biases(
    records: PathLike | Iterable[PathLike],
    *,
    questions: PathLike | None = None,
    span: tuple[float, float] = DEFAULT_SPAN,
    effort: float = 1.0,
    seed: int = 0,
    prior: Preset = "semantic",
    bias: PathLike | Iterable[PathLike] = (),
    weight: Mapping[str, float] | None = None,
    out: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> FittedWeights:
    """Fit the biases that the questions name. The arguments are the options of `tbrl fit`."""
    require_span(span)
    require_effort(effort)
    blocks, players = read_participants(records, questions)
    loaded_prior = Prior.load(prior, bias, weight)
    if not players:
        raise InputError("records is empty: name at least one record to fit")
    if not any(player.answers for player in players):
        raise players[0].runs[0].source.make_error("the records hold no answers to fit")
    get_fitted_biases(blocks, loaded_prior)
    settings = {"study": "fit", "range": span, "effort": effort, "seed": seed}
    with JobRunner(
        out, settings | compute_fingerprints(blocks, players, loaded_prior), workers, scheduler
    ) as runner:
        fitted = fit_players(runner, blocks, players, loaded_prior, span, effort, seed)
        if out is not None:
            fitted.save(Path(out))
    return fitted


def require_span(span: tuple[float, float]) -> None:
    if not -MAX_SPAN_MAGNITUDE <= span[0] < span[1] <= MAX_SPAN_MAGNITUDE:
        raise InputError(
            f"span (--range) must be increasing and within -{MAX_SPAN_MAGNITUDE} to {MAX_SPAN_MAGNITUDE}, "
            f"not {span[0]} to {span[1]}"
        )


def compute_fingerprints(
    blocks: Sequence[Block], players: Sequence[Player], prior: Prior
) -> dict[str, object]:
    """Return digests of the inputs that must be unchanged for a study to resume."""
    return {
        "games": {block.name: _compute_game_digest(block) for block in blocks},
        "questions": compute_question_digest(blocks),
        "participants": compute_digest(
            [
                [player.name, [[run.start, run.observe, run.entries] for run in player.runs]]
                for player in players
            ]
        ),
        "biases": compute_digest([file.rules.replace(str(file.path), "") for file in prior.files]),
        "weights": dict(prior.weights),
    }


def _compute_game_digest(block: Block) -> str:
    theory, level = block.theory, block.level
    description = [to_vgdl(theory), theory.dialect, theory.level_cells]
    return compute_digest([*description, level.name, level.width, level.height, level.placements])


def get_fitted_biases(blocks: Sequence[Block], prior: Prior) -> list[str]:
    """Return the sorted names of the biases that the pairs test. Raise InputError if `prior` lacks one."""
    for pair in (pair for block in blocks for pair in block.pairs):
        _require_known_bias(pair.bias, prior, pair.source)
    return sorted({pair.bias for block in blocks for pair in block.pairs})


def _require_known_bias(name: str, prior: Prior, source: SourceLocation) -> None:
    if name not in prior.weights:
        raise source.make_error(f"no bias is named '{name}'{format_suggestion(name, prior.weights)}")


def fit_players(
    runner: JobRunner,
    blocks: Sequence[Block],
    players: Sequence[Player],
    prior: Prior,
    span: tuple[float, float],
    effort: float,
    seed: int,
) -> FittedWeights:
    bias_names = get_fitted_biases(blocks, prior)
    players = [player for player in players if player.answers]
    declared_weights = {bias.name: bias.weight for file in prior.files for bias in file.biases}
    intact_weights = {name: prior.weights[name] or declared_weights[name] for name in bias_names}
    jobs = {
        player.name: (player, blocks, prior, intact_weights, span, effort, f"fit {seed} {player.name}")
        for player in players
    }
    results = list(runner.run_jobs("fitting players", fit_player, jobs).values())

    def index_by_pair(rows: list[list[Any]]) -> dict[tuple[str, str], float]:
        return {(bias, pair): value for bias, pair, value in rows}

    factors = estimate_factor_weights(
        [_compute_responses(player, blocks) for player in players],
        [
            Anchors(
                index_by_pair(result["intact"]),
                {name: index_by_pair(result["lesioned"][name]) for name in bias_names},
            )
            for result in results
        ],
        intact_weights,
    )
    means = _estimate_mean_weights(results, span, seed)
    rows = [
        {"player": player.name, "bias": name, "weight": value, "low": low, "high": high}
        | {"identified": (low, high) != tuple(span), "mean": mean}
        | {"factor_weight": factors.weights[index].get(name) if factors.weights else None}
        for index, (player, result) in enumerate(zip(players, results, strict=True))
        for name, (value, low, high), mean in zip(bias_names, result["estimates"], means[index], strict=True)
    ]
    curves = [
        {"player": player.name, "simulated": not player.human} | result["curve"]
        for player, result in zip(players, results, strict=True)
    ]
    return FittedWeights(rows, curves, factors.models, factors.failure_reason)


def _compute_responses(player: Player, blocks: Sequence[Block]) -> dict[tuple[str, str], float]:
    """Return upheld minus violated for each pair of which `player` answered every slider that it has."""
    asked_sliders = {pair.key: pair.sliders.keys() for block in blocks for pair in block.pairs}
    return {
        key: sum(_SLIDER_SIGNS[name] * value for name, value in sliders.items())
        for key, sliders in player.collect_sliders().items()
        if sliders.keys() == asked_sliders[key]
    }


def _estimate_mean_weights(
    results: Sequence[Mapping[str, Any]], span: tuple[float, float], seed: int
) -> list[list[float]]:
    """Return each player's posterior mean weights. With no informative answer, they are the prior mean."""
    means = np.full((len(results), len(results[0]["estimates"])), sum(span) / 2)
    if respondents_by_index := {
        index: result["respondent"] for index, result in enumerate(results) if "respondent" in result
    }:
        respondents = [
            Respondent(Marginals(*map(np.array, tables)), *rest)
            for tables, *rest in respondents_by_index.values()
        ]
        means[list(respondents_by_index)] = estimate_posterior_means(respondents, span, seed)
    return [list(map(float, row)) for row in means]


def fit_player(
    player: Player,
    blocks: Sequence[Block],
    prior: Prior,
    intact_weights: Mapping[str, float],
    span: tuple[float, float],
    effort: float,
    seed: str,
) -> dict[str, Any]:
    """Return the maximum-likelihood fit, and the responses of the agents that anchor the factor analysis.

    An answer that the player's observations already determine carries no information about the weights, and
    is excluded from the fit.
    """
    rng, bias_names = Random(seed), list(intact_weights)
    weight_ranges = {
        name: (min(span[0], 0, weight), max(span[1], 0, weight)) for name, weight in intact_weights.items()
    }
    answered: list[_AnsweredQuestion] = []
    for block in blocks:
        for context in iterate_question_contexts(block, player.get_runs(block)):
            if not (answer := context.answer):
                continue
            pair, samples = (
                context.pair,
                sample_posterior(context, prior, weight_ranges, EFFORT_FACTOR * effort, rng),
            )
            for name, slider in answer.sliders.items():
                table = build_pattern_table(samples, pair.sliders[name], prior, bias_names)
                answered.append(_AnsweredQuestion(pair.key, _SLIDER_SIGNS[name], slider, table))
    uncertain = [item for item in answered if not item.table.is_certain]
    initial_weights = np.clip(list(intact_weights.values()), *span).tolist()
    result: dict[str, Any] = {
        "estimates": [[value, *span] for value in initial_weights],
        "curve": dict.fromkeys(PLAYER_COLUMNS[2:]) | {"answers": len(uncertain)},
        "intact": [],
        "lesioned": {name: [] for name in bias_names},
    }
    if not uncertain:
        return result
    marginals = Marginals.from_tables([item.table for item in uncertain])
    sliders = [item.answer for item in uncertain]
    fit = fit_answers(marginals, sliders, initial_weights, span)

    complete_keys = _compute_responses(player, blocks).keys()

    def predict_responses(weights: Mapping[str, float]) -> list[list[Any]]:
        means = iter(fit.curve.predict_answer(marginals.compute_log_odds(np.array(list(weights.values())))))
        totals: dict[tuple[str, str], float] = {}
        for pair_key, sign, _, table in answered:
            slider = 100.0 * table.yes_masses.any() if table.is_certain else next(means)
            totals[pair_key] = totals.get(pair_key, 0) + sign * float(slider)
        return [[*key, total] for key, total in totals.items() if key in complete_keys]

    result["curve"] |= fit.curve._asdict() | {"log_likelihood": fit.log_likelihood}
    return result | {
        "estimates": list(zip(fit.weights, fit.lows, fit.highs, strict=True)),
        "respondent": [[table.tolist() for table in marginals], sliders, fit.parameters],
        "intact": predict_responses(intact_weights),
        "lesioned": {name: predict_responses({**intact_weights, name: 0}) for name in bias_names},
    }


def build_pattern_table(
    samples: Samples, question: Question, prior: Prior, bias_names: Sequence[str]
) -> PatternTable:
    """Return the table of `question` over `bias_names`. The other biases keep their weights in `prior`."""
    fixed_weights = np.array(
        [0 if name in bias_names else prior.weights.get(name, 0) for name in samples.biases], float
    )
    log_masses = samples.log_masses - samples.patterns @ fixed_weights
    masses, yes_share = np.exp(log_masses - log_masses.max()), samples.compute_shares(question).sum(axis=0)
    no_share = np.where(np.isclose(yes_share, 1, rtol=0, atol=1e-9), 0, 1 - yes_share)
    patterns = samples.patterns[:, [*map(samples.biases.index, bias_names)]]
    # Penalties that every theory has cancel in the odds, and a large count would underflow.
    return PatternTable(patterns - patterns.min(axis=0), masses * yes_share, masses * no_share)


def read_weights(path: PathLike, prior: Prior) -> dict[str, dict[str, float]]:
    """Return each player's weights, from a table in the format that `tbrl fit` writes."""
    weights_by_player: dict[str, dict[str, float]] = {}
    player_ids = PlayerIdParser()
    for row, source in read_table(path, WEIGHT_COLUMNS[:3]):
        _require_known_bias(row["bias"], prior, source)
        weights = weights_by_player.setdefault(player_ids.parse_id(unescape_cell(row["player"]), source), {})
        if "" in weights_by_player and len(weights_by_player) > 1:
            raise source.make_error("only some rows name a player: name one on every row")
        if row["bias"] in weights:
            raise source.make_error(f"the player already has a weight for {row['bias']}")
        weights[row["bias"]] = parse_number_cell(row, "weight", -MAX_WEIGHT, MAX_WEIGHT, source)
    if not weights_by_player:
        raise InputError("the table has no weights", str(path), 1)
    return weights_by_player
