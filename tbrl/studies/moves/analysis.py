"""`tbrl analyze`: a table with the model's measures for each step of recorded play."""

import json
import math
import re
from collections import UserString
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tbrl.errors import InputError
from tbrl.inference.sampling.sampler import require_effort
from tbrl.language.files import PathLike
from tbrl.planning.config import PlannerConfig
from tbrl.prior import Preset, Prior
from tbrl.prior.compiler.query_compiler import parse_query
from tbrl.records import RecordedRun, StepEntry
from tbrl.studies.moves.bids import plan_event_files, write_event_files
from tbrl.studies.moves.follower import Follower, StepAnalysis
from tbrl.studies.moves.jobs import fingerprint_inputs, run_session_jobs
from tbrl.studies.moves.sessions import GameRun, Session, read_sessions
from tbrl.studies.output_directory import write_atomically
from tbrl.studies.runner import JobRunner
from tbrl.studies.tables import Rows, write_csv

STEP_COLUMNS = ("player", "game", "level", "run", "step", "action")
MEASURES = frozendict(
    action_probability="The choice model's probability of the action, given the earlier steps.",
    surprise="The negative log probability of what followed the action, in nats.",
    belief_change="The sum of rule_change, termination_change and class_change, in nats.",
    rule_change="The divergence of the rules' marginals from those before the step, in nats.",
    termination_change="The divergence of the terminations' marginals from those before the step, in nats.",
    class_change="The divergence of the classes' distributions from those before the step, in nats.",
    entropy="The sum of the marginals' entropies after the step, in nats.",
    subgoal="The subgoal that most probably caused the action.",
    subgoal_probability="The probability of that subgoal.",
)
_RECORDED_DESCRIPTIONS = frozendict(
    action="The key that the player pressed.",
    response_time="The seconds from the display of the state to the action.",
)
_TIME_COLUMNS = ("onset", "time", "response_time")
_NUMBER = re.compile(r"[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Analysis:
    steps: Rows
    """A row for each step, with a value for each of `columns`. A missing value is None."""
    columns: list[str]
    queries: dict[str, str]
    """The body of the query in each query column."""

    def as_json(self) -> dict[str, Any]:
        return vars(self)


def analyze(
    records: PathLike | Iterable[PathLike],
    *,
    out: PathLike | None = None,
    query: str | Iterable[str] = (),
    bids: bool = False,
    bids_run: str | None = None,
    effort: float = 1.0,
    seed: int = 0,
    prior: Preset = "semantic",
    bias: PathLike | Iterable[PathLike] = (),
    weight: Mapping[str, float] | None = None,
    set: Mapping[str, float] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Analysis:
    """Follow recorded play, and measure each step. The arguments are the options of `tbrl analyze`."""
    if (bids or bids_run) and out is None:
        raise InputError("bids needs an output directory: pass out")
    require_effort(effort)
    bodies = [query] if isinstance(query, str) else list(query)
    queries = {f"query_{number}": body for number, body in enumerate(bodies, 1)}
    loaded_prior, config = Prior.load(prior, bias, weight), PlannerConfig.from_overrides(set or {})
    sessions = read_sessions(records)
    for body in bodies:
        _validate_query(body, sessions)
    event_files = plan_event_files(sessions, bids_run) if bids or bids_run else []
    settings = {
        "study": "analyze",
        "seed": seed,
        "effort": effort,
        "set": dict(set or {}),
        "queries": queries,
    }
    with JobRunner(
        out, settings | fingerprint_inputs(sessions, [loaded_prior]), workers, scheduler
    ) as runner:
        results = run_session_jobs(
            runner,
            "following players",
            measure_session,
            sessions,
            loaded_prior,
            seed,
            config,
            effort,
            queries,
        )
        analysis = _build_analysis(sessions, results, queries)
        if out is not None:
            _write_analysis(Path(out), analysis, event_files)
    return analysis


def _write_analysis(directory: Path, analysis: Analysis, event_files: Sequence[Path]) -> None:
    rows = list(map(_preserve_numbers, analysis.steps))
    queries = {name: f"The probability after the step of: {body}" for name, body in analysis.queries.items()}
    texts = {**_RECORDED_DESCRIPTIONS, **MEASURES, **queries}
    descriptions = {name: {"Description": texts[name]} for name in analysis.columns if name in texts}
    write_csv(directory / "steps.csv", analysis.columns, rows)
    write_atomically(directory / "steps.json", json.dumps(descriptions, indent=1))
    if event_files:
        write_event_files(directory / "bids", event_files, rows, descriptions)


def measure_session(
    session: Session,
    prior: Prior,
    seed: int,
    config: PlannerConfig,
    effort: float,
    queries: Mapping[str, str],
) -> Rows:
    """Return the measures and the queries' probabilities for each step of `session`."""
    follower, rows = Follower(session, prior, seed, config, effort), []
    answered_beliefs, answers = None, {}
    for run in session.runs:
        for step in follower.follow_run(run):
            if follower.beliefs is not answered_beliefs:
                answered_beliefs = follower.beliefs
                answers = {name: _answer_query(follower, body) for name, body in queries.items()}
            rows.append(_list_measures(step) | answers)
    return rows


def _answer_query(follower: Follower, body: str) -> float | None:
    probability = follower.agent.posterior.estimate_query_probability(body, unseen=math.nan)
    return None if math.isnan(probability) else probability


def _validate_query(body: str, sessions: Sequence[Session]) -> None:
    """Raise InputError if `body` is invalid, or if no game has all the kinds that it names."""
    query, errors = parse_query(body), []
    for run in (run for session in sessions for run in session.runs):
        try:
            query.bind_kinds(run.theory)
            return
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _list_measures(step: StepAnalysis) -> dict[str, Any]:
    subgoal = " ".join((step.purpose, *step.kinds))
    return {name: subgoal if name == "subgoal" else getattr(step, name) for name in MEASURES}


def _build_analysis(
    sessions: Sequence[Session], results: Sequence[Rows], queries: dict[str, str]
) -> Analysis:
    """An optional column is present if some step has it. An extra column with a taken name gets a prefix."""
    rows: Rows = []
    steps: list[StepEntry] = []
    for session, measures in zip(sessions, map(iter, results), strict=True):
        for number, run in enumerate(session.runs, 1):
            steps += run.steps
            for index, recorded in enumerate(_list_recorded_values(run), 1):
                position = {"player": session.player, "game": session.game, "run": number, "step": index}
                rows.append(position | recorded | next(measures))
    optional_columns = ("run_label", *_TIME_COLUMNS)
    columns = [*STEP_COLUMNS, *MEASURES, *queries, "score", "outcome"]
    columns += [name for name in optional_columns if any(row[name] is not None for row in rows)]
    for name in dict.fromkeys(name for step in steps for name in step.extra):
        column = name
        while column in columns or column in optional_columns:
            column = f"extra_{column}"
        columns.append(column)
        for row, step in zip(rows, steps, strict=True):
            row[column] = step.extra.get(name)
    return Analysis([{name: row[name] for name in columns} for row in rows], columns, queries)


def _list_recorded_values(run: GameRun) -> Rows:
    steps = run.steps
    return [
        {
            "level": run.title,
            "action": step.action,
            "score": step.score,
            "outcome": run.outcome if step is steps[-1] else None,
            "run_label": (run.start.label or None) if isinstance(run, RecordedRun) else None,
            "onset": onset,
            "time": step.time,
            "response_time": step.response_time,
        }
        for step, onset in zip(steps, run.compute_onsets(), strict=True)
    ]


def _preserve_numbers(row: Mapping[str, Any]) -> dict[str, Any]:
    """Wrap the values that `write_csv` would alter: it rounds a time, and escapes a signed number in text."""
    return {
        name: UserString(value)
        if (name in _TIME_COLUMNS and value is not None)
        or (isinstance(value, str) and _NUMBER.fullmatch(value))
        else value
        for name, value in row.items()
    }
