"""Group trials into the independent samples on which an interval is based."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from tbrl.studies.comparison.outcomes import TrialOutcome
from tbrl.studies.comparison.trials import TrialKey

MIN_SAMPLED_GAMES = 5
"""Fewer games cannot estimate the variance between games, so they are fixed and seeds are sampled."""

type Outcomes = Mapping[TrialKey, TrialOutcome]
type MatchedTrials = tuple[TrialOutcome, ...]
"""A trial of each condition, on one game and seed."""


class Scope(NamedTuple):
    """The trials of one game, or of all games if `game` is empty. Each of `samples` is one `unit`."""

    game: str
    unit: Literal["game", "seed"]
    samples: list[list[MatchedTrials]]


def iterate_scopes(outcomes: Outcomes, conditions: Sequence[str]) -> Iterator[Scope]:
    """Yield the scope of all games and then each game's, with the seeds that all `conditions` finished."""
    trials_by_game: dict[str, list[MatchedTrials]] = {}
    trials_by_seed: dict[int, list[MatchedTrials]] = {}
    for game, seed in dict.fromkeys((key.game, key.seed) for key in outcomes):
        keys = [TrialKey(condition, game, seed) for condition in conditions]
        if all(key in outcomes for key in keys):
            trials_by_game.setdefault(game, []).append(trials := tuple(outcomes[key] for key in keys))
            trials_by_seed.setdefault(seed, []).append(trials)
    if len(trials_by_game) >= MIN_SAMPLED_GAMES or len(trials_by_game) > len(trials_by_seed) == 1:
        yield Scope("", "game", list(trials_by_game.values()))
    elif trials_by_seed:
        yield Scope("", "seed", list(trials_by_seed.values()))
    for game, game_trials in trials_by_game.items():
        yield Scope(game, "seed", [[trials] for trials in game_trials])
