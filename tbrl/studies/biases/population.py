"""Each player's posterior mean weights, under a hierarchical model of the response curves.

A few dozen answers cannot separate a large weight from a steep curve, but the other players' answers
constrain the curve. Each parameter of the curve is Gaussian across players, with a mean and an SD that are
inferred too, so curves are pooled only to the extent that they are similar. The weights are not pooled.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tbrl.studies.biases.likelihood import CURVE_BOUNDS, Marginals, compute_log_likelihoods
from tbrl.studies.statistics import Floats

_PRIOR_SDS = np.array([0.5, 0.2, 0.3])
"""The prior scale of the SDs of the intercept, the slope and the log noise, with one degree of freedom."""
_CHAIN_COUNT, _BURN_IN_STEPS, _SAMPLING_STEPS = 32, 800, 2400
_TUNING_INTERVAL = 50
"""The number of burn-in steps between adaptations of the proposals to the chains."""


class Respondent(NamedTuple):
    marginals: Marginals
    answers: Sequence[float]
    best_fit: Sequence[float]
    """The maximum-likelihood weights, intercept, slope and log noise."""


def estimate_posterior_means(
    players: Sequence[Respondent], span: tuple[float, float], seed: int = 0
) -> Floats:
    """Return a row of weights for each player, under a flat prior on `span`, by Metropolis within Gibbs.

    Arrays are indexed by player, parameter and chain.
    """
    rng = np.random.default_rng([abs(seed), seed < 0])
    best_fits = np.array([player.best_fit for player in players])[:, :, None]
    parameter_count = best_fits.shape[1]
    lows, highs = np.array([*[span] * (parameter_count - 3), *CURVE_BOUNDS]).T[:, :, None]
    answers = np.concatenate([player.answers for player in players])[:, None]
    answer_counts = [len(player.answers) for player in players]
    answer_offsets = np.cumsum(answer_counts) - answer_counts

    def compute_log_likelihood(points: Floats) -> Floats:
        log_odds = [
            player.marginals.compute_log_odds(point[:-3])
            for player, point in zip(players, points, strict=True)
        ]
        curves = np.repeat(points[:, -3:], answer_counts, axis=0).swapaxes(0, 1)
        return np.add.reduceat(compute_log_likelihoods(curves, np.vstack(log_odds), answers), answer_offsets)

    points = best_fits + 0.1 * (
        rng.uniform(lows, highs, (len(players), parameter_count, _CHAIN_COUNT)) - best_fits
    )
    log_likelihoods, total = compute_log_likelihood(points), np.zeros_like(points)
    for step in range(_BURN_IN_STEPS + _SAMPLING_STEPS):
        if step <= _BURN_IN_STEPS and step % _TUNING_INTERVAL == 0:
            proposal_factors = _compute_proposal_factors(points)
        mean, sd = _sample_hyperparameters(points[:, -3:], rng)
        proposals = points + proposal_factors @ rng.standard_normal(points.shape)
        clipped = np.clip(proposals, lows, highs)
        proposal_log_likelihoods = compute_log_likelihood(clipped)
        proposal_distance, current_distance = (
            (((values[:, -3:] - mean) / sd) ** 2).sum(axis=1) for values in (proposals, points)
        )
        log_ratio = proposal_log_likelihoods - log_likelihoods + (current_distance - proposal_distance) / 2
        accepted = (clipped == proposals).all(axis=1) & (-rng.exponential(size=log_ratio.shape) < log_ratio)
        points, log_likelihoods = (
            np.where(accepted[:, None], proposals, points),
            np.where(accepted, proposal_log_likelihoods, log_likelihoods),
        )
        total += points * (step >= _BURN_IN_STEPS)
    return np.asarray(total[:, :-3].mean(axis=2) / _SAMPLING_STEPS)


def _sample_hyperparameters(curves: Floats, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Sample the population's mean (flat prior) and SD (scaled inverse chi-squared prior)."""
    player_count, centre = len(curves), curves.mean(axis=0)
    sum_of_squares = _PRIOR_SDS[:, None] ** 2 + ((curves - centre) ** 2).sum(axis=0)
    sd = np.sqrt(sum_of_squares / rng.chisquare(player_count, centre.shape))
    return rng.normal(centre, sd / np.sqrt(player_count)), sd


def _compute_proposal_factors(points: Floats) -> Floats:
    """Return each player's Cholesky factor of a Gaussian proposal, scaled from its chains' covariance."""
    parameter_count, offsets = points.shape[1], points - points.mean(axis=2, keepdims=True)
    covariance = offsets @ offsets.swapaxes(1, 2) / _CHAIN_COUNT
    return np.asarray(
        np.linalg.cholesky(covariance * (1 + 0.1 * np.eye(parameter_count)) + 1e-9 * np.eye(parameter_count))
        * 1.5
        / parameter_count**0.5
    )
