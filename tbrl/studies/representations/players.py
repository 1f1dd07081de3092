"""Recorded players, with their instances split into training and evaluation (section 5.2)."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from tbrl.environment.task_instance import Instance, Task
from tbrl.errors import InputError
from tbrl.language.files import PathLike
from tbrl.records import RecordedInstance, find_record_files, read_record
from tbrl.tasks.generators import get_blocks
from tbrl.tasks.recording import replay_moves


class PlayedInstance(NamedTuple):
    instance: Instance
    actions: list[str]
    points: int


@dataclass(frozen=True)
class TaskPlayer:
    """One player on one task. For `ocvt`, only the last block is included."""

    name: str
    human: bool
    task: Task
    training: Sequence[PlayedInstance]
    evaluation: Sequence[PlayedInstance]

    @property
    def group(self) -> str:
        return "people" if self.human else "simulated players"

    @property
    def instances(self) -> list[Instance]:
        """The evaluation instances."""
        return [played.instance for played in self.evaluation]

    @property
    def key(self) -> str:
        return f"{self.task} {self.name}"


def split_instances(
    played: Sequence[PlayedInstance],
) -> tuple[Sequence[PlayedInstance], Sequence[PlayedInstance]]:
    """Return the training instances, up to and including the first perfect one, and the remainder."""
    perfect_ends = (
        index + 1 for index, entry in enumerate(played) if entry.points >= entry.instance.max_points
    )
    training_count = next(perfect_ends, len(played))
    return played[:training_count], played[training_count:]


def read_players(records: PathLike | Iterable[PathLike], all_instances: bool = False) -> list[TaskPlayer]:
    """Return the players in `records`, without their unfinished instances.

    Raise InputError if there are players and none has an evaluation instance.
    """
    players: dict[str, TaskPlayer] = {}
    for path in map(str, find_record_files(records)):
        for player in _read_record_players(path, all_instances):
            if player.key in players and not player.human:
                player = replace(player, name=f"{player.name} ({Path(path).parent})")
            if players.setdefault(player.key, player) is not player:
                raise InputError(f"another record also has '{player.name}' playing {player.task}", path, 1)
    if players and not any(player.evaluation for player in players.values()):
        raise InputError(
            "no player has an evaluation instance, which is one after their first perfect score "
            "(in the last block, for ocvt). To use every instance, pass --all-instances"
        )
    return list(players.values())


def _read_record_players(path: str, all_instances: bool) -> Iterator[TaskPlayer]:
    record = read_record(path)
    if not record.instances:
        raise InputError("the record has no instance of the 2021 tasks", path, 1)
    for task in dict.fromkeys(run.instance.task for run in record.instances):
        played = [
            _validate_instance(run)
            for run in record.instances
            if run.outcome and (run.instance.task, run.instance.block) == (task, get_blocks(task)[-1])
        ]
        training, evaluation = ([], played) if all_instances else split_instances(played)
        yield TaskPlayer(
            record.header.player or str(Path(path).parent), record.header.human, task, training, evaluation
        )


def _validate_instance(run: RecordedInstance) -> PlayedInstance:
    """Replay `run`, and raise InputError if its steps or scores differ from the engine's."""
    actions: list[str] = [step.action for step in run.steps]
    points = 0
    for step_number, (step, move) in enumerate(
        zip(run.steps, replay_moves(run.instance, actions), strict=True), 1
    ):
        if move.before.outcome:
            raise run.source.make_error(
                f"step {step_number} of this instance comes after the exit was touched"
            )
        if step.score != (points := move.after.score):
            raise run.source.make_error(
                f"step {step_number} of this instance scores {points}, not {step.score}"
            )
    return PlayedInstance(run.instance, actions, points)
