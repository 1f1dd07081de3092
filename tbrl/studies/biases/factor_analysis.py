"""The paper's estimate of bias weights: confirmatory factor analysis (section 4.4 and Appendix D)."""

import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
lazy import semopy  # Importing it takes over a second, and a fit of moves does not need it.

from tbrl.errors import require_extra

with require_extra("studies"):
    import pandas as pd

type Responses = Mapping[tuple[str, str], float]
"""The upheld answer minus the violated one, by bias and pair."""


class Anchors(NamedTuple):
    """The responses of agents yoked to one player: with every bias, and with each one lesioned."""

    intact: Responses
    lesioned: Mapping[str, Responses]


class FactorEstimates(NamedTuple):
    """`weights` has an entry for each player. If it is empty, `failure_reason` gives the cause."""

    weights: list[dict[str, float]]
    models: list[dict[str, Any]]
    """The fit indices of each model: Table 15."""
    failure_reason: str = ""


def estimate_factor_weights(
    players: Sequence[Responses], anchors: Sequence[Anchors], intact_weights: Mapping[str, float]
) -> FactorEstimates:
    """Return factor scores on the scale of the weights.

    The lesioned anchors average 0, and the intact ones average `intact_weights`. A missing response is
    imputed with the mean for its pair.
    """
    rows = [*players, *(anchor.intact for anchor in anchors)]
    rows += [anchor.lesioned[bias] for bias in intact_weights for anchor in anchors]
    keys = sorted({key for row in players for key in row if key[0] in intact_weights})
    data = pd.DataFrame([[row.get(key, np.nan) for key in keys] for row in rows], dtype=float)
    data.columns = pd.Index([f"x{index}" for index in range(len(keys))])
    data = ((data - data.mean()) / data.std()).loc[:, data.std() > 1e-9].fillna(0)
    indicators = {
        bias: [column for column in data if keys[int(str(column)[1:])][0] == bias] for bias in intact_weights
    }
    factors = {f"f{index}": bias for index, bias in enumerate(intact_weights) if len(indicators[bias]) > 1}
    data = data[[column for bias in factors.values() for column in indicators[bias]]]
    if len(factors) < 2:
        return FactorEstimates([], [], "it needs two biases that each have two answered pairs")
    if len(players) < 3 or len(rows) <= 2 * data.shape[1]:
        return FactorEstimates([], [], "there are too few players")
    loadings = [f"{factor} =~ {' + '.join(map(str, indicators[bias]))}" for factor, bias in factors.items()]
    factor_pairs = list(combinations(factors, 2))

    def fit_model(correlated: Sequence[tuple[str, str]]) -> Any:
        covariances = [
            f"{first} ~~ {'' if (first, second) in correlated else '0*'}{second}"
            for first, second in factor_pairs
        ]
        model = semopy.Model("\n".join([*loadings, *covariances]))
        model.fit(data)
        return model

    try:
        with _suppress_semopy_warnings():
            models = {"independent": fit_model([]), "all correlations": fit_model(factor_pairs)}
            parameters = models["all correlations"].inspect()
            parameters = parameters[pd.to_numeric(parameters["p-value"], errors="coerce") < 0.05]
            significant = set(map(frozenset, zip(parameters["lval"], parameters["rval"], strict=True)))
            models["significant correlations"] = selected_model = fit_model(
                [pair for pair in factor_pairs if set(pair) in significant]
            )
            # A residual variance may be estimated at 0 (a Heywood case), and semopy inverts them.
            np.fill_diagonal(selected_model.mx_theta, np.maximum(selected_model.mx_theta.diagonal(), 1e-6))
            scores = selected_model.predict_factors(data)
            fit_indices = {name: semopy.calc_stats(model).iloc[0] for name, model in models.items()}
    except np.linalg.LinAlgError:
        return FactorEstimates([], [], "the responses' covariance is singular")

    weights: list[dict[str, float]] = [{} for _ in players]
    for factor, bias in factors.items():
        player_scores, intact_scores, *lesioned_scores = np.reshape(
            scores[factor].to_numpy(), (-1, len(players))
        )
        lesioned_mean = lesioned_scores[list(intact_weights).index(bias)].mean()
        if abs(score_range := intact_scores.mean() - lesioned_mean) > 1e-9:
            for player_weights, score in zip(weights, player_scores, strict=True):
                player_weights[bias] = float(intact_weights[bias] * (score - lesioned_mean) / score_range)
    table = [
        {"model": name} | {key.lower(): float(row[key]) for key in ("chi2", "DoF", "RMSEA", "CFI")}
        for name, row in fit_indices.items()
    ]
    return FactorEstimates(weights, table)


@contextmanager
def _suppress_semopy_warnings() -> Iterator[None]:
    """Suppress the numerical warnings that semopy emits through both `warnings` and the root logger."""
    previous_level = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(previous_level)
