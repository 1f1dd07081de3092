"""The beliefs that `tbrl analyze` attributes to a player whose record holds none, as entries for a replay."""

from collections.abc import Collection, Iterator

from tbrl.agent.belief_report import BeliefReporter
from tbrl.errors import InputError, InputWarning, SourceLocation
from tbrl.interfaces.rendering.terminal import format_intent
from tbrl.interfaces.replay.belief_timeline import StepComment, TimelineEntry
from tbrl.language.diagnostics import emit_warnings
from tbrl.planning.config import DEFAULT_CONFIG
from tbrl.prior import Prior
from tbrl.records import BeliefsEntry, Record, StepEntry
from tbrl.studies.moves.follower import Follower, StepAnalysis
from tbrl.studies.moves.sessions import GameRun, Session, list_sessions

MAX_FOLLOWED_STEPS = 10_000
_MIN_SHOWN_CLASS_CHANGE = 0.05
"""In nats. A smaller change in the classes alone is not worth a new search for particles."""


def infer_entries(
    record: Record, shown_runs: Collection[SourceLocation], prior: Prior, seed: int
) -> dict[SourceLocation, list[TimelineEntry]]:
    """Return the entries of `shown_runs` with beliefs and comments added, by each run's source.

    Warn, and return none, if the agent cannot follow the runs or there are too many steps.
    """
    sessions = []
    for session in list_sessions(record, ""):
        while session.runs and session.runs[-1].source not in shown_runs:
            session.runs.pop()
        sessions += [session] * bool(session.runs)
    try:
        if (step_count := sum(len(session.steps) for session in sessions)) > MAX_FOLLOWED_STEPS:
            raise (
                sessions[0]
                .runs[0]
                .source.make_error(
                    f"{step_count:,} steps must be followed, and the limit is {MAX_FOLLOWED_STEPS:,}"
                )
            )
        for session in sessions:
            session.validate_runs()
    except InputError as error:
        emit_warnings([InputWarning(f"the replay shows no beliefs: {error.reason}", error.file, error.line)])
        return {}
    return {
        run.source: list(annotator.annotate_run(run, run.source in shown_runs))
        for session in sessions
        for annotator in [_Annotator(session, prior, seed)]
        for run in session.runs
    }


class _Annotator:
    def __init__(self, session: Session, prior: Prior, seed: int) -> None:
        self._follower = Follower(session, prior, seed, DEFAULT_CONFIG)
        self._reporter = BeliefReporter(self._follower.agent)

    def annotate_run(self, run: GameRun, is_shown: bool) -> Iterator[TimelineEntry]:
        follower = self._follower
        analyses = follower.follow_run(run)
        if is_shown:
            yield self._report_beliefs()
        for entry in run.entries:
            if not isinstance(entry, StepEntry):
                yield entry
                continue
            predictive, analysis = follower.beliefs.snapshot.predictive, next(analyses)
            yield from (StepComment(_describe_step(analysis)), entry)
            has_changed = (
                follower.beliefs.snapshot.predictive is not predictive
                or analysis.class_change >= _MIN_SHOWN_CLASS_CHANGE
            )
            if is_shown and has_changed:
                yield self._report_beliefs()

    def _report_beliefs(self) -> BeliefsEntry:
        agent = self._follower.agent
        if agent.evidence.mode.reveals_terminations:
            statements = agent.evidence.seen.statements
            self._reporter.revealed_statements.update(map(agent.posterior.rename_statement, statements))
        return self._reporter.build_entry(self._follower.beliefs.snapshot)


def _describe_step(step: StepAnalysis) -> str:
    return (
        f"{format_intent(step.purpose, step.kinds)} ({step.subgoal_probability:.0%}) · "
        f"P(action) {step.action_probability:.2f} · surprise {step.surprise:.1f} · "
        f"belief change {step.belief_change:.1f}"
    )
