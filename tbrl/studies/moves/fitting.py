"""`tbrl fit` on moves: each player's parameters, and a comparison of models by cross-validation."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tbrl.errors import InputError, format_suggestion
from tbrl.inference.sampling.arrays import Floats
from tbrl.inference.sampling.sampler import require_effort
from tbrl.language.files import PathLike, as_list
from tbrl.planning.config import PlannerConfig
from tbrl.prior import Preset, Prior
from tbrl.studies.biases.fitting import (
    DEFAULT_SPAN,
    WEIGHT_COLUMNS,
    compute_fingerprints,
    fit_player,
    require_span,
)
from tbrl.studies.biases.likelihood import Marginals
from tbrl.studies.biases.participants import read_participants
from tbrl.studies.biases.players import Player
from tbrl.studies.biases.questions import Block
from tbrl.studies.moves.choice_data import ChoiceData, SessionTables, tabulate_session
from tbrl.studies.moves.estimation import Estimator, MoveModel
from tbrl.studies.moves.jobs import fingerprint_inputs, run_jobs, run_session_jobs
from tbrl.studies.moves.model_specs import ModelSelection, ModelSet, ModelSpec
from tbrl.studies.moves.move_models import (
    NOISE_PARAMETERS,
    OBJECTIVE_PARAMETERS,
    BaselineModel,
    PlannerModel,
    Sliders,
    WeightModel,
)
from tbrl.studies.moves.sessions import Session, read_sessions
from tbrl.studies.moves.weight_design import WeightDesign
from tbrl.studies.runner import JobRunner
from tbrl.studies.tables import Rows, write_csv

MAX_FITTED_BIASES = 12
PARAMETER_COLUMNS = ("player", "model", "parameter", "estimate", "low", "high", "identified")
MODEL_COLUMNS = (
    "player",
    "simulated",
    "model",
    "steps",
    "parameters",
    "log_likelihood",
    "cv_log_likelihood",
    "difference",
    "stderr",
    "best",
    "log_evidence",
)
TOTAL_COLUMNS = ("model", "steps", "cv_log_likelihood", "difference", "stderr", "best_count", "log_evidence")
_BLOCK_STEPS = 10
"""Neighbouring moves are correlated, so a standard error is over blocks of this many."""


@dataclass(frozen=True)
class FittedMoves:
    parameters: Rows
    """A row for each player, model and free parameter other than a bias weight."""
    weights: Rows
    """A row for each player and bias of the model `fitted`."""
    models: Rows
    """A row for each player and model. `difference` is from the player's best `cv_log_likelihood`."""
    totals: Rows
    """A row for each model over all players, the best first."""
    notes: list[str]

    def as_json(self) -> dict[str, Any]:
        return vars(self)

    def save(self, directory: Path) -> None:
        write_csv(directory / "parameters.csv", PARAMETER_COLUMNS, self.parameters)
        write_csv(directory / "models.csv", MODEL_COLUMNS, self.models)
        write_csv(directory / "totals.csv", TOTAL_COLUMNS, self.totals)
        if self.weights:
            write_csv(directory / "weights.csv", WEIGHT_COLUMNS[:6], self.weights)


def fit_moves(
    records: PathLike | Iterable[PathLike],
    *,
    models: ModelSelection | None = None,
    fit_bias: str | Iterable[str] = (),
    sliders: bool = False,
    questions: PathLike | None = None,
    span: tuple[float, float] = DEFAULT_SPAN,
    effort: float = 1.0,
    seed: int = 0,
    prior: Preset = "semantic",
    bias: PathLike | Iterable[PathLike] = (),
    weight: Mapping[str, float] | None = None,
    set: Mapping[str, float] | None = None,
    out: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> FittedMoves:
    """Fit each of `models` to each player's moves. The arguments are the options of `tbrl fit`."""
    require_span(span)
    require_effort(effort)
    paths, overrides = as_list(records), dict(set or {})
    PlannerConfig.from_overrides(overrides)
    loaded_prior = Prior.load(prior, bias, weight)
    model_set = ModelSet(WeightDesign(loaded_prior, _list_fitted_biases(fit_bias, loaded_prior), span))
    sessions = read_sessions(paths)
    model_set.add_models(models, loaded_prior, sessions)
    settings = {
        "study": "fit moves",
        "models": model_set.specs,
        "range": span,
        "seed": seed,
        "effort": effort,
        "set": overrides,
    }
    settings |= fingerprint_inputs(
        sessions, (each for record_pass in model_set.passes for each in record_pass.priors)
    )
    blocks, respondents = list[Block](), list[Player]()
    if sliders:
        blocks, respondents = _read_respondents(paths, questions, sessions, model_set)
        settings["sliders"] = compute_fingerprints(blocks, respondents, loaded_prior)
    with JobRunner(out, settings, workers, scheduler) as runner:
        centre_weights = dict(zip(model_set.design.names, model_set.design.centre.tolist(), strict=True))
        slider_jobs = {
            player.name: (
                player,
                blocks,
                loaded_prior,
                centre_weights,
                span,
                effort,
                f"fit {seed} {player.name}",
            )
            for player in respondents
        }
        answers = run_jobs(runner, "sampling answers", fit_player, slider_jobs)
        fitted = _fit_players(runner, sessions, model_set, answers, overrides, seed, effort)
        if out is not None:
            fitted.save(Path(out))
    return fitted


def _list_fitted_biases(names: str | Iterable[str], prior: Prior) -> list[str]:
    names = list(dict.fromkeys([names] if isinstance(names, str) else names)) or list(prior.semantic)
    for name in (name for name in names if name not in prior.weights):
        raise InputError(f"no bias is named '{name}'{format_suggestion(name, prior.weights)}")
    if len(names) > MAX_FITTED_BIASES:
        raise InputError(f"at most {MAX_FITTED_BIASES} bias weights can be fitted, not {len(names)}")
    return names


def _read_respondents(
    paths: Sequence[PathLike], questions: PathLike | None, sessions: Sequence[Session], model_set: ModelSet
) -> tuple[list[Block], list[Player]]:
    if not any(spec.form == "fitted" for spec in model_set.specs):
        raise InputError("sliders inform only the model 'fitted': add it to the models")
    if not any(run.answers for session in sessions for run in session.runs):
        raise sessions[0].runs[0].source.make_error("the records hold no answers to fit")
    blocks, players = read_participants(paths, questions)
    return blocks, [player for player in players if player.answers]


def _fit_players(
    runner: JobRunner,
    sessions: Sequence[Session],
    model_set: ModelSet,
    answers: Mapping[str, Mapping[str, Any]],
    overrides: Mapping[str, float],
    seed: int,
    effort: float,
) -> FittedMoves:
    config = PlannerConfig.from_overrides(overrides)
    tables = [
        run_session_jobs(
            runner,
            f"following players, pass {number}",
            tabulate_session,
            sessions,
            each.priors,
            seed,
            config,
            each.agent,
            effort,
        )
        for number, each in enumerate(model_set.passes, 1)
    ]
    jobs = {}
    for player in dict.fromkeys(session.player for session in sessions):
        indices = [index for index, session in enumerate(sessions) if session.player == player]
        player_tables = [[by_session[index] for index in indices] for by_session in tables]
        respondent = answers.get(player, {}).get("respondent")
        jobs[player] = [sessions[index] for index in indices], player_tables, model_set, respondent, overrides
    results = run_jobs(runner, "fitting players", fit_player_moves, jobs).values()
    parameters, weights, models = ([row for result in results for row in result[index]] for index in range(3))
    held_out = np.hstack([result[3] for result in results])
    totals = [
        {"model": spec.name, "steps": held_out.shape[1], **scores}
        | _sum_model_rows([row for row in models if row["model"] == spec.name])
        for spec, scores in zip(model_set.specs, compare_models(held_out), strict=True)
    ]
    totals.sort(key=lambda row: -row["cv_log_likelihood"])
    return FittedMoves(parameters, weights, models, totals, model_set.notes)


def _sum_model_rows(rows: Rows) -> dict[str, Any]:
    log_evidences = [row["log_evidence"] for row in rows]
    return {
        "best_count": sum(row["best"] for row in rows),
        "log_evidence": None if None in log_evidences else sum(log_evidences),
    }


def fit_player_moves(
    sessions: Sequence[Session],
    tables: Sequence[Sequence[SessionTables]],
    model_set: ModelSet,
    respondent: Sequence[Any] | None,
    overrides: Mapping[str, float],
) -> tuple[Rows, Rows, Rows, list[list[float]]]:
    """Return one player's first three tables of `FittedMoves`, and each model's held-out log probabilities.

    `tables` is indexed by pass and session.
    """
    data, player = list(map(ChoiceData.from_sessions, tables)), sessions[0].player
    sliders = (
        Sliders(Marginals(*map(np.array, respondent[0])), np.array(respondent[1], float))
        if respondent
        else None
    )
    parameters, weights, models, held_out = (
        list[dict[str, Any]](),
        list[dict[str, Any]](),
        list[dict[str, Any]](),
        [],
    )
    for spec in model_set.specs:
        model = create_model(spec, sessions, data, model_set.design, sliders, overrides)
        estimator = Estimator(model)
        bias_indices = (
            range(len(model.parameters))[model.weight_indices] if isinstance(model, WeightModel) else ()
        )
        for index, parameter in enumerate(model.parameters):
            interval = estimator.find_interval(index)
            estimate, low, high = parameter.to_natural(np.array([estimator.point[index], *interval])).tolist()
            row = {"low": low, "high": high, "identified": parameter.is_identified(*interval)}
            if index in bias_indices:
                weights.append({"player": player, "bias": parameter.name, "weight": estimate} | row)
            else:
                parameters.append(
                    {"player": player, "model": spec.name, "parameter": parameter.name, "estimate": estimate}
                    | row
                )
        held_out.append(estimator.cross_validate())
        models.append(
            {"player": player, "simulated": not sessions[0].is_human, "model": spec.name}
            | {"steps": len(held_out[-1]), "parameters": len(model.parameters)}
            | {"log_likelihood": float(estimator.log_likelihoods.sum()), "best": False}
            # The evidence of moves and sliders together is not comparable with that of moves alone.
            | {"log_evidence": None if sliders and bias_indices else estimator.compute_log_evidence()}
        )
    for row, scores in zip(models, compare_models(np.array(held_out)), strict=True):
        row |= scores
    max(models, key=lambda row: row["cv_log_likelihood"])["best"] = True
    return parameters, weights, models, np.array(held_out).tolist()


def create_model(
    spec: ModelSpec,
    sessions: Sequence[Session],
    data: Sequence[ChoiceData],
    design: WeightDesign,
    sliders: Sliders | None,
    overrides: Mapping[str, float],
) -> MoveModel:
    """`data` has an item for each pass. A parameter in `overrides` is fixed."""
    if spec.form in ("repeat", "random"):
        return BaselineModel(sessions, repeats=spec.form == "repeat")
    candidates = (*(() if spec.form == "paper" else OBJECTIVE_PARAMETERS), *NOISE_PARAMETERS)
    free, config = (
        [each for each in candidates if each.name not in overrides],
        PlannerConfig.from_overrides(overrides),
    )
    choice_data = data[spec.pass_index]
    if spec.form == "fitted":
        return WeightModel(choice_data, design, free, config, sliders)
    return PlannerModel(choice_data, choice_data.terms[spec.prior_index], free, config)


def compare_models(held_out: Floats) -> Rows:
    """Compare each model's `held_out` log probabilities of the same moves with those of the best."""
    best, rows = held_out[held_out.sum(axis=1).argmax()], []
    for log_probabilities in held_out:
        differences = np.add.reduceat(log_probabilities - best, range(0, len(best), _BLOCK_STEPS))
        stderr = math.sqrt(len(differences) * differences.var(ddof=1)) if len(differences) > 1 else None
        rows.append(
            {"cv_log_likelihood": float(log_probabilities.sum()), "difference": float(differences.sum())}
            | {"stderr": stderr}
        )
    return rows
