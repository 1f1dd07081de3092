"""Jobs over sessions, and the digests that let them resume."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from tbrl.prior import Prior
from tbrl.studies.moves.sessions import Session
from tbrl.studies.output_directory import compute_digest
from tbrl.studies.runner import JobRunner


def fingerprint_inputs(sessions: Sequence[Session], priors: Iterable[Prior]) -> dict[str, object]:
    """Return digests of the inputs that must be unchanged for a command to resume."""
    return {
        "participants": compute_digest(
            [[each.player, [[run.start, run.observe, run.entries] for run in each.runs]] for each in sessions]
        ),
        "priors": compute_digest(
            [
                [[file.rules.replace(str(file.path), "") for file in prior.files], dict(prior.weights)]
                for prior in priors
            ]
        ),
    }


def run_jobs(
    runner: JobRunner, label: str, function: Callable[..., object], jobs: Mapping[str, tuple[Any, ...]]
) -> dict[str, Any]:
    """As `JobRunner.run_jobs`, but a single job runs in this process: a worker can take longer to start."""
    if len(jobs) > 1:
        return runner.run_jobs(label, function, jobs)
    return {name: function(*arguments) for name, arguments in jobs.items()}


def run_session_jobs(
    runner: JobRunner,
    label: str,
    function: Callable[..., object],
    sessions: Sequence[Session],
    *arguments: object,
) -> list[Any]:
    """Return `function(session, *arguments)` for each session. Jobs go by game, to reuse compiled scorers."""
    names = [json.dumps([session.player, session.game]) for session in sessions]
    by_game = sorted(zip(names, sessions, strict=True), key=lambda item: item[1].game)
    results = run_jobs(runner, label, function, {name: (session, *arguments) for name, session in by_game})
    return [results[name] for name in names]
