"""The players that agents are yoked to, and each player's evidence at the time of each question."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tbrl.errors import InputError, SourceLocation, format_suggestion
from tbrl.language import Rule, Theory, get_hierarchy, get_named_kinds, to_vgdl
from tbrl.language.files import PathLike
from tbrl.language.tables import normalize_label
from tbrl.prior import EvidenceSummary, Statement
from tbrl.records import AnswerEntry, QuestionPair, Record, RecordedRun, find_record_files, read_record
from tbrl.studies.biases.questions import Block, ParsedQuestionPair, parse_pair
from tbrl.workbench.evidence_parser import build_evidence_summary
from tbrl.workbench.recorded_evidence import RecordObserver


@dataclass
class Player:
    name: str
    human: bool
    runs: list[RecordedRun] = field(default_factory=list)

    def get_runs(self, block: Block) -> list[RecordedRun]:
        return [run for run in self.runs if run.start.name == block.name]

    @property
    def answers(self) -> list[AnswerEntry]:
        return [answer for run in self.runs for answer in run.answers]

    def collect_sliders(self) -> dict[tuple[str, str], dict[str, float]]:
        """Return the slider values of each answered pair, which may come from two answers."""
        sliders: dict[tuple[str, str], dict[str, float]] = {}
        for answer in self.answers:
            sliders.setdefault((answer.bias, answer.pair), {}).update(answer.sliders)
        return sliders


class QuestionContext(NamedTuple):
    pair: ParsedQuestionPair
    evidence_summary: EvidenceSummary
    answer: AnswerEntry | None


def read_records(paths: PathLike | Iterable[PathLike]) -> dict[Path, Record]:
    return {file: read_record(file) for file in find_record_files(paths)}


def read_players(paths: PathLike | Iterable[PathLike], blocks: Sequence[Block]) -> list[Player]:
    return group_players(read_records(paths), blocks)


def get_player_name(file: Path, record: Record) -> str:
    """Return the player's id. An agent's record, or one with no id, is identified by its directory."""
    return ("" if record.header.weights else normalize_label(record.header.player)) or str(file.parent)


def group_players(records: Mapping[Path, Record], blocks: Sequence[Block]) -> list[Player]:
    """Group `records` by player id. An agent's record, or one with no id, is identified by its directory."""
    players: dict[str, Player] = {}
    rows_by_key = {pair.key: pair.row for block in blocks for pair in block.pairs}
    theories = {block.name: block.theory for block in blocks}
    for file, record in records.items():
        name = get_player_name(file, record)
        player = players.setdefault(name, Player(name, record.header.human))
        runs = [run for run in record.runs if run.start.name in theories]
        for run in runs:
            if not is_run_of(run, theories[run.start.name]):
                reason = f"two different games are named '{run.start.name}'"
                raise run.source.make_error(f"{reason}: this run has other rules than the one being analysed")
            _require_known_questions(run, rows_by_key, player)
            player.runs.append(run)
        if not player.runs:
            raise InputError(
                f"the record has no run of any of the games: {', '.join(theories)}", str(file), 1
            )
        _require_same_questions(record, blocks, SourceLocation(str(file), 1))
    return list(players.values())


def is_run_of(run: RecordedRun, theory: Theory) -> bool:
    """Return whether `run` has the description `theory`, on any level."""
    return run.start.game == to_vgdl(theory) or run.game.theory == theory


def iterate_question_contexts(block: Block, runs: Iterable[RecordedRun]) -> Iterator[QuestionContext]:
    """Yield a context for each answer, and one at the trigger of each pair that has none."""
    runs = list(runs)
    answered_keys = {
        (entry.bias, entry.pair) for run in runs for entry in run.entries if isinstance(entry, AnswerEntry)
    }
    pairs = {pair.key: pair for pair in block.pairs}
    untriggered_pairs = {key: pair for key, pair in pairs.items() if key not in answered_keys}
    observer = RecordObserver(block.theory)
    for event in (event for run in runs for event in observer.replay_run(run)):
        if isinstance(event, AnswerEntry):
            due_keys, answer = [(event.bias, event.pair)], event
        else:
            collided_kinds = {frozenset((collision.kind, collision.other)) for collision in event.contacts}
            due_keys = [key for key, pair in untriggered_pairs.items() if pair.triggers & collided_kinds]
            answer = None
        for key in due_keys:
            pair = pairs[key]
            untriggered_pairs.pop(key, None)
            evidence_summary = observer.update_summary(build_evidence_summary(block.theory, ()))
            for statement in pair.imagined:
                _discard_refuting_evidence(evidence_summary, statement)
            yield QuestionContext(pair, evidence_summary, answer)


def _discard_refuting_evidence(evidence_summary: EvidenceSummary, imagined: Statement) -> None:
    """Remove from `evidence_summary` the evidence that refutes the statement `imagined`."""
    if imagined in evidence_summary.seen.statements:
        return
    get_leaves = get_hierarchy(evidence_summary.seen).get_leaves
    if isinstance(imagined, Rule):
        for pair in [
            pair for pair in evidence_summary.inventories if pair[0] in get_leaves(imagined.patient)
        ]:
            if pair[1] in get_leaves(imagined.agent):
                evidence_summary.inventories.pop(pair, None)
                evidence_summary.inventories.pop(pair[::-1], None)
        return
    for kind in (
        leaf for name in get_named_kinds(imagined, evidence_summary.seen.dialect) for leaf in get_leaves(name)
    ):
        key = kind, bool(imagined.params.get("win"))
        if key in evidence_summary.min_counts:
            evidence_summary.min_counts[key] = max(
                evidence_summary.min_counts[key], int(str(imagined.params.get("limit", 0))) + 1
            )


def _require_known_questions(
    run: RecordedRun, rows_by_key: Mapping[tuple[str, str], QuestionPair], player: Player
) -> None:
    answered = {(answer.bias, answer.pair, slider) for answer in player.answers for slider in answer.sliders}
    game_rows = {key: row for key, row in rows_by_key.items() if row.game == run.start.name}
    for answer in run.answers:
        key, name = (answer.bias, answer.pair), f"{answer.bias} {answer.pair}"
        if key not in game_rows:
            reason = f"this run answers '{name}', which is no question on {run.start.name}"
            raise run.source.make_error(reason + format_suggestion(name, map(" ".join, game_rows)))
        for slider in answer.sliders:
            if slider not in game_rows[key].slider_names:
                raise run.source.make_error(f"this run answers '{name}' with {slider}, which it does not ask")
            if (*key, slider) in answered:
                reason = f"this run answers '{name}', which the player has already answered"
                raise run.source.make_error(reason)
            answered.add((*key, slider))


def _require_same_questions(record: Record, blocks: Sequence[Block], source: SourceLocation) -> None:
    """Raise InputError if `record` answered a pair whose recorded form differs from that in `blocks`."""
    answered_keys = {(answer.bias, answer.pair) for run in record.runs for answer in run.answers}
    recorded_rows = {row.key: row for row in record.header.questions if row.key in answered_keys}
    for block in blocks:
        for pair in block.pairs:
            if (row := recorded_rows.get(pair.key, pair.row)) == pair.row or row.game != block.name:
                continue
            recorded_pair = parse_pair(row, block.theory, source)
            for column in ("imagined", "upheld", "violated"):
                if getattr(recorded_pair, column) != getattr(pair, column):
                    raise source.make_error(
                        f"the player answered '{row.bias} {row.pair}' with {column} "
                        f"'{getattr(row, column)}', but {pair.source.file}:{pair.source.line} has "
                        f"'{getattr(pair.row, column)}': "
                        "answers to different questions cannot be scored as one"
                    )
