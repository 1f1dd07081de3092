"""The runs from which one player learned one game, and their replay for an agent that follows them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from tbrl.agent.agent import Agent
from tbrl.agent.registry import AgentName
from tbrl.agent.size_limits import check_size_limits
from tbrl.environment.observation import Observation
from tbrl.environment.vgdl import VgdlEnvironment
from tbrl.errors import InputError
from tbrl.language import Dialect
from tbrl.language.files import PathLike
from tbrl.prior import Prior
from tbrl.records import Record, RecordedRun, StepEntry
from tbrl.records.environment_runs import RecordedEnvironmentRun
from tbrl.studies.biases.players import get_player_name, read_records

type GameRun = RecordedRun | RecordedEnvironmentRun


@dataclass
class Session:
    """What is learned carries over between `runs`, and to no other session."""

    player: str
    is_human: bool
    game: str
    runs: list[GameRun] = field(default_factory=list)

    @property
    def dialect(self) -> Dialect:
        return self.runs[0].theory.dialect

    @property
    def steps(self) -> list[StepEntry]:
        return [step for run in self.runs for step in run.steps]

    def validate_runs(self) -> None:
        """Raise InputError unless one agent can follow all the runs."""
        first = self.runs[0]
        for run in self.runs:
            if (run.theory.dialect, run.observe) != (self.dialect, first.observe):
                raise run.source.make_error(
                    f"this run of '{self.game}' has another dialect or observation mode than the player's "
                    f"run at {first.source.file}:{first.source.line}"
                )
        games = [run.game for run in self.runs if isinstance(run, RecordedRun)]
        try:
            check_size_limits([(game.theory, game.level) for game in games])
        except InputError as error:
            raise first.source.make_error(error.reason) from None

    def create_agent(self, prior: Prior, seed: int, agent: AgentName = "default") -> Agent:
        return Agent(self.dialect, seed=seed, prior=prior, agent=agent, observe=self.runs[0].observe)


def read_sessions(paths: PathLike | Iterable[PathLike]) -> list[Session]:
    """Return the validated sessions of the records at `paths` that have a step, in order of first run."""
    records = read_records(paths)
    if not records:
        raise InputError("records is empty: name at least one record")
    sessions: dict[tuple[str, str], Session] = {}
    for file, record in records.items():
        if record.instances:
            raise record.instances[0].source.make_error("this is a record of a task, not of a game")
        for session in list_sessions(record, get_player_name(file, record)):
            if sessions.setdefault((session.player, session.game), session) is not session:
                sessions[session.player, session.game].runs += session.runs
    if not (played := [session for session in sessions.values() if session.steps]):
        raise InputError("the records hold no steps", str(next(iter(records))), 1)
    for session in played:
        session.validate_runs()
    return played


def list_sessions(record: Record, player: str) -> list[Session]:
    """An agent's record is one session, although its levels may have descriptions with different names."""
    sessions: dict[str, Session] = {}
    runs: list[GameRun] = [*record.runs, *record.environment_runs]
    for run in runs:
        key = "" if record.header.weights else run.game_name
        sessions.setdefault(key, Session(player, record.header.human, run.game_name)).runs.append(run)
    return list(sessions.values())


def start_run(run: GameRun, agent: Agent) -> Iterator[tuple[str, Observation]]:
    """Show `agent` the start of `run`. Return an iterator over each action and what the player then saw."""
    agent.posterior.game = run.theory
    if isinstance(run, RecordedRun):
        observations = _replay_observations(run, agent)
    else:
        observations = (state.observation for state in run.states)
    agent.start_episode(next(observations))
    return zip((step.action for step in run.steps), observations, strict=True)


def _replay_observations(run: RecordedRun, agent: Agent) -> Iterator[Observation]:
    environment = VgdlEnvironment(run.game, agent.anonymizer, run.observe)
    yield environment.reset(run.start.seed)
    for step in run.steps:
        if environment.state.outcome:
            raise run.source.make_error("this run does not repeat: it has steps after the game has ended")
        if (observation := environment.step(step.action)).score != step.score:
            raise run.source.make_error("this run does not repeat: its actions give another score")
        yield observation
