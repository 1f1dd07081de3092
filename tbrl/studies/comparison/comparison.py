"""`tbrl compare` as a function."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from tbrl.errors import InputError
from tbrl.language.files import PathLike, as_list
from tbrl.studies.comparison.games import GameSelection, find_games
from tbrl.studies.comparison.outcomes import TrialOutcome
from tbrl.studies.comparison.play import TrialWatcher, play_trial
from tbrl.studies.comparison.results import ComparisonResults
from tbrl.studies.comparison.trials import Arguments, Trial, TrialKey, build_trials
from tbrl.studies.output_directory import compute_digest
from tbrl.studies.runner import JobRunner
from tbrl.studies.workers.jobs import JobFailure

DEFAULT_SEED_COUNT = 10
MAX_TRIALS = 100_000

type TrialCallback = Callable[[TrialKey, TrialOutcome | InputError | JobFailure], None]


def compare(
    games: GameSelection,
    conditions: Mapping[str, Arguments],
    *,
    seeds: int | Iterable[int] = DEFAULT_SEED_COUNT,
    seed: int = 0,
    out: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> ComparisonResults:
    """Play `games` under each condition. The arguments are the options of `tbrl compare`.

    A condition is a name with keyword arguments of `solve`, and `options` are those that all conditions
    share. `seeds` is a number of seeds from `seed` on, or the seeds themselves.
    """
    seeds = range(seed, seed + seeds) if isinstance(seeds, int) else seeds
    comparison = Comparison(games, conditions, seeds, options)
    comparison.run_trials(out, workers, scheduler)
    return comparison.results


class Comparison:
    """The validated trials of a comparison, and the results of those that have finished."""

    def __init__(
        self,
        games: GameSelection,
        conditions: Mapping[str, Arguments],
        seeds: Iterable[int],
        shared_arguments: Arguments = frozendict(),
        watcher_type: type[TrialWatcher] = TrialWatcher,
    ) -> None:
        if not conditions or not all(isinstance(name, str) and name.strip() for name in conditions):
            raise InputError("there must be at least one condition, and each must have a name")
        if not (seeds := list(dict.fromkeys(islice(seeds, MAX_TRIALS + 1)))):
            raise InputError("seeds must be at least 1")
        games = find_games(games)
        if len(games) * len(conditions) * len(seeds) > MAX_TRIALS:
            raise InputError(f"games times conditions times seeds must be at most {MAX_TRIALS:,}")
        self._conditions = {name: _merge_arguments(shared_arguments, own) for name, own in conditions.items()}
        self._watcher_type = watcher_type
        self.trials = build_trials(games, self._conditions, seeds)
        self._outcomes: dict[TrialKey, TrialOutcome] = {}
        self._failures: dict[TrialKey, InputError | JobFailure] = {}
        self.results = self._collect_results()

    def run_trials(
        self,
        out: PathLike | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        report_trial: TrialCallback = lambda key, outcome: None,
    ) -> None:
        """Run the trials that `out` lacks. If interrupted, still set `results` and write them to `out`."""
        trials = {key: trial for key, trial in self.trials.items() if isinstance(trial, Trial)}
        settings = {"study": "compare", "measures": self._watcher_type.__qualname__}
        for trial in trials.values():
            settings |= trial.digests
        # A job's name includes the digests, since changed inputs may have new keys in `settings`.
        keys = {f"{compute_digest(trial.digests)} {list(key)}": key for key, trial in trials.items()}
        jobs = {
            name: (trials[key].inputs, key.seed, trials[key].settings["time_limit"], self._watcher_type)
            for name, key in keys.items()
        }
        with JobRunner(out, settings, workers, scheduler, is_extensible=True) as runner:
            self._failures = {
                key: error for key, error in self.trials.items() if isinstance(error, InputError)
            }
            for key, error in self._failures.items():
                report_trial(key, error)
            try:
                with closing(runner.iterate_results("playing", play_trial, jobs)) as completed_jobs:
                    for name, result in completed_jobs:
                        key = keys[name]
                        if isinstance(result, JobFailure):
                            self._failures[key] = result
                        else:
                            result = self._outcomes[key] = TrialOutcome(trials[key], result)
                        report_trial(key, result)
            finally:
                self.results = self._collect_results()
                if out is not None:
                    self.results.write_files(Path(out))

    def _collect_results(self) -> ComparisonResults:
        """Return the results by game, seed and condition, whatever the order in which they finished."""
        game_indices = {
            game: index for index, game in enumerate(dict.fromkeys(key.game for key in self.trials))
        }
        keys = sorted(self.trials, key=lambda key: game_indices[key.game])
        return ComparisonResults(
            list(self._conditions),
            len(keys),
            {key: self._outcomes[key] for key in keys if key in self._outcomes},
            {key: self._failures[key] for key in keys if key in self._failures},
        )


def _merge_arguments(shared: Arguments, own: Arguments) -> Arguments:
    """Return `shared` overridden by `own`, except that biases, weights and planner parameters accumulate."""
    if not isinstance(own, Mapping):
        raise InputError(f"a condition must be a dictionary of solve's arguments, not {own!r}")
    accumulated = {name: {**(shared.get(name) or {}), **(own.get(name) or {})} for name in ("weight", "set")}
    biases = [*as_list(shared.get("bias") or ()), *as_list(own.get("bias") or ())]
    return {**shared, **own, **accumulated, "bias": biases}
