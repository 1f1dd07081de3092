"""The evidence in a record of play, under the game's own kind names."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

from tbrl.engine import Report
from tbrl.environment.anonymizer import Anonymizer
from tbrl.environment.cues import CueTracker
from tbrl.environment.observation_modes import get_observation_mode
from tbrl.environment.vgdl import VgdlEnvironment
from tbrl.inference.learner import Learner
from tbrl.language import Kind, Rule, Theory, get_hierarchy
from tbrl.language.files import PathLike
from tbrl.language.level_cells import attach_levels
from tbrl.prior import Choice, EvidenceSummary, Prior, Statement, get_used_kinds, replace_statements
from tbrl.records import AnswerEntry, RecordedRun, StepEntry, read_record
from tbrl.workbench.play_log import PlayLog, Tick


class RecordObserver:
    """Replays recorded runs of one game, and accumulates what the player could observe."""

    def __init__(self, theory: Theory, log: PlayLog | None = None) -> None:
        self._theory, self._log, self._anonymizer = theory, log or PlayLog(theory), Anonymizer(0)
        self._learners_by_mode: dict[str, Learner] = {}
        self._statements: dict[Statement, None] = {}
        self._cue_tracker = CueTracker()

    def replay_run(self, run: RecordedRun) -> Iterator[Report | AnswerEntry]:
        """Yield each step's report after adding it to the evidence, and each answer, in recorded order."""
        _require_same_kinds(run, self._theory)
        game, mode = run.game.theory, get_observation_mode(run.observe)
        environment = VgdlEnvironment(run.game, self._anonymizer, run.observe)
        if run.observe not in self._learners_by_mode:
            self._learners_by_mode[run.observe] = Learner(game.dialect, mode, Prior((), {}))
        learner = self._learners_by_mode[run.observe]
        learner.start_episode(observation := environment.reset(run.start.seed))
        self._cue_tracker.start_episode(observation)
        tick_index = 0
        for entry in run.entries:
            if isinstance(entry, AnswerEntry):
                yield entry
            elif isinstance(entry, StepEntry):
                state, action = environment.state, entry.action
                learner.observe_transition(action, observation := environment.step(action))
                self._cue_tracker.observe_frame(observation)
                report = environment.report
                if observation.score != entry.score:
                    raise run.source.make_error("this run does not repeat: its actions give another score")
                counts = {
                    self._anonymizer.names[kind]: len(cells) for kind, cells in observation.sprites.items()
                }
                self._log.add_tick(
                    Tick(game, state, action, report, counts, observation.outcome, tick_index, mode)
                )
                tick_index += 1
                self._statements.update(dict.fromkeys(environment.list_revealed_statements()))
                if observation.outcome and not mode.reveals_terminations:
                    self._log.add_inferred_terminations(
                        self._anonymizer.deanonymize_statement(termination, learner.seen, game)
                        for termination in learner.terminations.terminations
                    )
                yield report

    def update_summary(self, evidence_summary: EvidenceSummary) -> EvidenceSummary:
        """Add the evidence so far to `evidence_summary`, which uses the game's kind names, and return it."""
        evidence_summary.seen = replace_statements(
            evidence_summary.seen, dict.fromkeys((*evidence_summary.seen.statements, *self._statements))
        )
        cues = frozenset((self._anonymizer.names[kind], cue) for kind, cue in self._cue_tracker.get_cues())
        evidence_summary.seen = replace(evidence_summary.seen, cues=cues or evidence_summary.seen.cues)
        for learner in self._learners_by_mode.values():
            evidence_summary.merge_summary(learner, self._anonymizer.names)
            self._add_inferred_classes(learner, evidence_summary)
            if not learner.mode.reveals_rules:
                self._add_inferred_rules(learner, evidence_summary)
        evidence_summary.log = self._log.copy()
        evidence_summary.min_counts = dict(self._log.min_counts)
        return evidence_summary

    def _add_inferred_classes(self, learner: Learner, evidence_summary: EvidenceSummary) -> None:
        declarations: list[Choice] = [
            {kind: 0.0}
            for kind in learner.seen.kinds
            if kind.name in self._anonymizer.names and kind.sprite_class
        ]
        for choice in (*declarations, *learner.sprite_classes.list_choices()):
            log_likelihoods = {
                self._anonymizer.deanonymize_kind(kind, learner.seen, self._theory): value
                for kind, value in choice.items()
                if isinstance(kind, Kind)
            }
            evidence_summary.class_log_likelihoods[next(iter(log_likelihoods)).name] = log_likelihoods

    def _add_inferred_rules(self, learner: Learner, evidence_summary: EvidenceSummary) -> None:
        """Add the rules that explain what was seen in states alone, each with its alternatives."""
        summary, names = learner.summarize_evidence(), self._anonymizer.names

        def rename_statement[S: Statement](statement: S) -> S:
            return self._anonymizer.deanonymize_statement(statement, learner.seen, self._theory)

        for statements in (*((rule,) for rule in summary.seen.rules), *summary.disjunctions):
            if rules := tuple(rename_statement(each) for each in statements if isinstance(each, Rule)):
                evidence_summary.disjunctions.append(rules)
        evidence_summary.aliases |= {
            rename_statement(alias): rename_statement(rule) for alias, rule in summary.aliases.items()
        }
        evidence_summary.masked_rules.update(map(rename_statement, summary.masked_rules))
        evidence_summary.asserted_pairs |= {
            frozenset(names[kind] for kind in pair) for pair in learner.inventories
        }


def add_recorded_evidence(evidence_summary: EvidenceSummary, directories: Iterable[PathLike]) -> None:
    log = PlayLog(evidence_summary.seen)
    for directory in directories:
        observer, record = RecordObserver(evidence_summary.seen, log), read_record(directory)
        if record.environment_runs:
            reason = "this is a record of a Gymnasium environment, not of a VGDL game"
            raise record.environment_runs[0].source.make_error(reason)
        if record.instances:
            raise record.instances[0].source.make_error("this is a record of a task, not of a VGDL game")
        for run in record.runs:
            deque(observer.replay_run(run), maxlen=0)
        evidence_summary.seen = attach_levels(evidence_summary.seen, (run.game.level for run in record.runs))
        observer.update_summary(evidence_summary)


def _require_same_kinds(run: RecordedRun, theory: Theory) -> None:
    """Compare colours too, since the paper's games all use the same kind names."""
    recorded, prefix = run.game.theory, "this run is of another game"
    if recorded.dialect != theory.dialect:
        raise run.source.make_error(f"{prefix}: its dialect is {recorded.dialect}, not {theory.dialect}")
    recorded_hierarchy, expected_hierarchy = get_hierarchy(recorded), get_hierarchy(theory)
    for name in get_used_kinds(recorded):
        if name not in expected_hierarchy.leaves:
            raise run.source.make_error(f"{prefix}: it has a kind '{name}'")
        if recorded_hierarchy[name].colour != expected_hierarchy[name].colour:
            raise run.source.make_error(f"{prefix}: its '{name}' has another colour")
