"""Conversion between task moves and record entries."""

from collections.abc import Iterable, Iterator

from tbrl.environment.task_game import TaskGame, TaskState
from tbrl.environment.task_instance import Instance
from tbrl.records import Recorder, RunEnd, StepEntry, TargetEntry
from tbrl.tasks.agents import TaskMove


def record_move(recorder: Recorder, move: TaskMove, time: float | None = None) -> None:
    if move.target:
        recorder.write_entry(TargetEntry(*move.target))
    collisions = [("avatar", category) for category in move.touched]
    step = StepEntry(move.action, move.after.score, collisions, time=time)  # type: ignore[arg-type]
    recorder.write_entry(step)


def build_end_entry(state: TaskState) -> RunEnd:
    """Return the entry that ends a run in `state`."""
    return RunEnd(state.outcome or "stuck")


def replay_moves(instance: Instance, actions: Iterable[str]) -> Iterator[TaskMove]:
    state = TaskGame(instance).reset()
    for action in actions:
        yield (move := TaskMove.from_action(state, action))
        state = move.after
