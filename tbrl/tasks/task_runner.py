"""`tbrl.task`: run a simulated player on one instance or a whole protocol, and record it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from typing import Any

import msgspec

from tbrl.environment.task_game import Cell, TaskGame, TaskState
from tbrl.environment.task_instance import Instance
from tbrl.errors import InputError
from tbrl.language.files import PathLike
from tbrl.records import Header, Recorder
from tbrl.records.entries import VERSION
from tbrl.tasks import generators
from tbrl.tasks.agents import (
    PlanningAgent,
    RandomAgent,
    TaskAgent,
    TaskMove,
    create_instance_rng,
    play_instance,
)
from tbrl.tasks.parameters import Parameters
from tbrl.tasks.recording import build_end_entry, record_move
from tbrl.tasks.representations.registry import RANDOM, RepresentationSpec


@dataclass(frozen=True)
class TaskRun:
    """One run. Stepping `actions` from `TaskGame(instance).reset()` reproduces it."""

    instance: Instance
    outcome: str
    points: int
    actions: list[str]
    targets: list[Cell]

    def as_json(self) -> dict[str, Any]:
        return {**vars(self), "instance": msgspec.to_builtins(self.instance)}


class TaskWatcher:
    """Callbacks for the progress of a task. Subclasses override those that they need."""

    def run_started(self, state: TaskState) -> None:
        pass

    def stepped(self, move: TaskMove) -> None:
        pass

    def run_ended(self, run: TaskRun) -> None:
        pass


def task(
    name: str,
    *,
    seed: int = 0,
    number: int = 1,
    block: int | None = None,
    protocol: bool = False,
    agent: PathLike = "rules",
    parameters: Mapping[str, float] | None = None,
    out: PathLike | None = None,
    watcher: TaskWatcher | None = None,
) -> list[TaskRun]:
    """Play one instance or, with `protocol`, all that a participant would.

    `agent` is a representation's name, a Python file that defines one, or `random`.
    """
    instances = select_instances(name, seed, number, block, protocol)
    spec = None if agent == RANDOM else RepresentationSpec.from_name(agent)
    if parameters and not spec:
        raise InputError("the random agent has no parameters")
    planner_parameters = (spec.model.parameters if spec else Parameters()).replace_values(parameters or {})
    label = spec.name if spec else RANDOM
    settings = {"agent": label, **(asdict(planner_parameters) if spec else {})}
    header = Header(VERSION, seed, settings, player=f"simulated {label} {seed}")
    with _create_agent(spec, planner_parameters, instances) as player, ExitStack() as stack:
        recorder = None if out is None else stack.enter_context(Recorder(out, header))
        return [_run_instance(instance, player, recorder, watcher or TaskWatcher()) for instance in instances]


def select_instances(name: str, seed: int, number: int, block: int | None, protocol: bool) -> list[Instance]:
    if not protocol:
        return [generators.generate(name, seed, number, block)]
    if number != 1 or block is not None:
        raise InputError("--protocol plays every instance and block, so it takes no --number or --block")
    return generators.generate_protocol(name, seed)


@contextmanager
def _create_agent(
    spec: RepresentationSpec | None, parameters: Parameters, instances: Sequence[Instance]
) -> Iterator[TaskAgent]:
    if spec is None:
        yield RandomAgent()
        return
    with spec.train_model(instances[0].task, instances[0].seed, instances) as (model, _):
        yield PlanningAgent(model, parameters)


def _run_instance(
    instance: Instance, agent: TaskAgent, recorder: Recorder | None, watcher: TaskWatcher
) -> TaskRun:
    game = TaskGame(instance)
    state, moves = game.reset(), []
    if recorder:
        recorder.write_entry(instance)
    watcher.run_started(state)
    for move in play_instance(game, agent, create_instance_rng(instance)):
        state = move.after
        moves.append(move)
        if recorder:
            record_move(recorder, move)
        watcher.stepped(move)
    end = build_end_entry(state)
    if recorder:
        recorder.write_entry(end)
    targets = [move.target for move in moves if move.target]
    watcher.run_ended(
        run := TaskRun(instance, end.outcome, state.score, [move.action for move in moves], targets)
    )
    return run
