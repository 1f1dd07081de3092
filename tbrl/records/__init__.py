"""Records of play: JSON Lines files, one for each directory, in the format of docs/records.md."""

from tbrl.environment.task_instance import Instance
from tbrl.records.entries import (
    AnswerEntry,
    BeliefsEntry,
    Header,
    IntentEntry,
    ParticleEntry,
    QuestionPair,
    RunEnd,
    RunStart,
    StepEntry,
    SubgoalEntry,
    TargetEntry,
)
from tbrl.records.episodes import RecordedEpisode, RecordedInstance, RecordedRun
from tbrl.records.reader import Record, find_record_files, read_record
from tbrl.records.writer import Recorder

__all__ = [
    "AnswerEntry",
    "BeliefsEntry",
    "Header",
    "Instance",
    "IntentEntry",
    "ParticleEntry",
    "QuestionPair",
    "Record",
    "RecordedEpisode",
    "RecordedInstance",
    "RecordedRun",
    "Recorder",
    "RunEnd",
    "RunStart",
    "StepEntry",
    "SubgoalEntry",
    "TargetEntry",
    "find_record_files",
    "read_record",
]
