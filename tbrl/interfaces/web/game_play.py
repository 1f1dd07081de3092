"""One player's runs of one VGDL game, with the rules discovered and the questions that they trigger."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import count

from tbrl.engine import Game, Report, State
from tbrl.errors import SourceLocation
from tbrl.inference.sampling.questions import Involves, Question
from tbrl.interfaces.replay.frames import get_facing, get_oriented_avatars
from tbrl.interfaces.web.appearance import Appearance
from tbrl.interfaces.web.phrases import KindReference, Phrase, describe_query, describe_statement
from tbrl.interfaces.web.screens import (
    GIVE_UP,
    NEXT,
    Dialog,
    Paragraph,
    RatingScale,
    RichText,
    Scene,
    Screen,
    Script,
)
from tbrl.interfaces.web.session import ParticipantContext
from tbrl.language import TIME, Termination, Theory, format_statement, get_hierarchy
from tbrl.prior import Statement, get_used_kinds
from tbrl.prior.compiler.query_compiler import Query
from tbrl.records import AnswerEntry, RecordedRun, RunEnd
from tbrl.records.entries import FILE_NAME
from tbrl.records.writer import build_step_entry
from tbrl.studies.biases.questions import ParsedQuestionPair

QUESTION_DELAY_STEPS = 3
"""The delay from a trigger to its questions. In a real-time game it is at least one second."""
REAL_TIME_PACE = 10
_OUTCOME_TITLES = {"win": "You won", "loss": "You lost"}
_MIN_HIGHLIGHT_STEPS = 5


@dataclass(frozen=True)
class Timing:
    max_steps: int | None = None
    pace: float | None = None
    """Ticks per second. If None, the clock runs only in a game whose state changes without input."""

    def iterate_steps(self) -> Iterable[int]:
        return range(1, self.max_steps + 1) if self.max_steps else count(1)

    def get_pace(self, game: Game) -> float:
        if "wait" not in game.actions:
            return 0
        return REAL_TIME_PACE * _is_real_time(game.theory) if self.pace is None else self.pace


class GamePlay:
    def __init__(
        self,
        context: ParticipantContext,
        appearance: Appearance,
        timing: Timing,
        pairs: Iterable[ParsedQuestionPair] = (),
        record_name: str = FILE_NAME,
        first_rule_dialog: Dialog | None = None,
    ) -> None:
        """`first_rule_dialog` is shown when the first rule is discovered."""
        self.appearance, self._context, self._timing = appearance, context, timing
        self._record_name, self._first_rule_dialog = record_name, first_rule_dialog
        self._shows_rules = context.observe == "rules"
        self._untriggered_pairs = list(pairs)
        self._scheduled_pairs: list[tuple[int, ParsedQuestionPair]] = []
        self._discovered: dict[str, RichText] = {}
        """The description of each discovered statement, keyed by its VGDL text."""
        self._new_rule_count = self._highlight_end_step = 0
        self._player_kind = ""
        self._final_terminations: tuple[Termination, ...] = ()

    def play_run(self, game: Game, progress: str, seed: int) -> Script[RecordedRun]:
        """Play until the run ends, and return it."""
        record = self._context.get_record(self._record_name)
        self._game, self._progress, self.state = game, progress, game.reset(seed)
        self._actions, self._pace = game.actions, self._timing.get_pace(game)
        self._step_count = self._new_rule_count = 0
        self._oriented_avatars = get_oriented_avatars(game.theory)
        start = record.record_start(game, seed, time=self._context.last_event_time)
        run = RecordedRun(start, SourceLocation(), observe=self._context.observe)
        run.game = game
        for step in self._timing.iterate_steps():
            event = yield self.build_screen()
            if event.action == GIVE_UP:
                break
            self.state, report = game.trace(self.state, event.action)
            self._step_count, self._final_terminations = step, report.goals
            entry = build_step_entry(
                game.theory,
                event.action,
                self.state,
                report,
                time=event.time,
                response_time=event.response_time,
            )
            record.write_entry(entry)
            run.entries.append(entry)
            if self._shows_rules:
                self._add_discoveries(report)
            self._schedule_questions(report)
            if self.state.outcome:
                break
            if self._discovered and self._first_rule_dialog:
                dialog, self._first_rule_dialog = self._first_rule_dialog, None
                yield self.build_screen(dialog)
            yield from self.ask_questions(step)
        record.write_entry(end := RunEnd(self.state.outcome or "stuck"))
        run.outcome = end.outcome
        return run

    def ask_questions(self, step: float = math.inf) -> Script[None]:
        """Ask the question pairs that are due by `step`. The default asks all that have been triggered."""
        while self._scheduled_pairs and self._scheduled_pairs[0][0] <= step:
            pair = self._scheduled_pairs.pop(0)[1]
            names = pair.row.slider_names
            order = self._context.create_rng(f"order {pair.key}").sample(names, len(names))
            reply = yield self.build_screen(
                self._build_question_dialog(pair, [pair.sliders[name] for name in order])
            )
            values = dict(zip(order, reply.values, strict=True))
            self._context.get_record(self._record_name).write_entry(
                AnswerEntry(pair.bias, pair.number, values.get("upheld"), values.get("violated"))
            )
            if self._record_name == FILE_NAME:
                self._context.add_row("answers", bias=pair.bias, pair=pair.number, first=order[0], **values)

    def build_screen(self, dialog: Dialog | None = None) -> Screen:
        return Screen(self._progress, self._build_scene(self.state), dialog)

    def build_end_screen(
        self, run: RecordedRun, summary: str, buttons: dict[str, str] | None = None
    ) -> Screen:
        """Return a screen with the outcome of `run`, which has just ended, and its cause."""
        title, text = (
            _OUTCOME_TITLES.get(run.outcome or "", "The run is over"),
            [*self._describe_end_cause(run), summary],
        )
        return self.build_screen(Dialog(title, [text], buttons=buttons or {NEXT: "Continue"}))

    def _describe_end_cause(self, run: RecordedRun) -> RichText:
        if not self.state.outcome:
            is_at_limit = len(run.steps) == self._timing.max_steps
            return [f"You reached the limit of {len(run.steps)} steps. "] if is_at_limit else []
        if not self._shows_rules:
            return []
        if not self._final_terminations:  # The GVGAI dialect ends every game at a fixed tick.
            return [f"Time ran out after {len(run.steps)} steps. "]
        return self.appearance.encode_phrase(
            [*describe_statement(self._final_terminations[0], self._game.theory.dialect), ". "]
        )

    def _build_scene(self, state: State) -> Scene:
        appearance, level, sprites = self.appearance, self._game.level, state.sprites()
        encoded_sprites, inventory = (
            appearance.encode_sprites(sprites),
            appearance.rename_keys(state.resources()),
        )
        avatars = (
            kind for kind, icon in appearance.icon_styles.items() if icon.style.is_avatar and kind in sprites
        )
        self._player_kind = next(map(appearance.get_kind_id, avatars), self._player_kind)
        return Scene(
            level.width,
            level.height,
            appearance.icons,
            encoded_sprites,
            self._player_kind,
            state.score,
            inventory,
            self._actions,
            self._pace,
            rules=list(self._discovered.values()) if self._shows_rules else None,
            new_rule_count=self._new_rule_count if self._step_count < self._highlight_end_step else 0,
            facing=appearance.rename_keys(get_facing(state, self._oriented_avatars, sprites)),
        )

    def _add_discoveries(self, report: Report) -> None:
        dialect, previous_count = self._game.theory.dialect, len(self._discovered)
        statements: list[Statement] = [*(firing.instance for firing in report.fired), *report.goals]
        for statement in statements:
            if (text := format_statement(statement, dialect)) not in self._discovered:
                self._discovered[text] = self.appearance.encode_phrase(describe_statement(statement, dialect))
        if new_count := len(self._discovered) - previous_count:
            self._new_rule_count, self._highlight_end_step = (
                new_count,
                self._step_count + max(_MIN_HIGHLIGHT_STEPS, 2 * round(self._pace)),
            )

    def _schedule_questions(self, report: Report) -> None:
        colliding_pairs = {frozenset((collision.kind, collision.other)) for collision in report.contacts}
        for pair in [pair for pair in self._untriggered_pairs if pair.triggers & colliding_pairs]:
            self._untriggered_pairs.remove(pair)
            self._scheduled_pairs.append(
                (self._step_count + max(QUESTION_DELAY_STEPS, round(self._pace)), pair)
            )

    def _build_question_dialog(self, pair: ParsedQuestionPair, questions: list[Question]) -> Dialog:
        dialect, encode = self._game.theory.dialect, self.appearance.encode_phrase
        paragraphs: list[Paragraph] = [
            encode(
                ["Imagine that you have also found this rule: ", *describe_statement(statement, dialect), "."]
            )
            for statement in pair.imagined
        ]
        evidence = "the rules found" if self._shows_rules else "what you have seen"
        title, subject = ("Two questions", "each of these") if len(questions) > 1 else ("A question", "this")
        paragraphs.append([f"Given {evidence} so far, how likely is {subject} to hold in this game?"])
        scales = [
            RatingScale(encode(list(self._describe_question(question))), "Very unlikely", "Very likely")
            for question in questions
        ]
        return Dialog(title, paragraphs, scales, {NEXT: "Continue"})

    def _describe_question(self, question: Question) -> Iterator[str | KindReference]:
        if isinstance(question, Query):
            yield from describe_query(question, self._game.theory)
            return
        if isinstance(question, Involves):
            yield from ("Some rule that you have not found yet involves ", KindReference(question.kind))
            return
        statements = question if isinstance(question, tuple) else (question,)
        phrases: list[Phrase] = [
            [", or ", *describe_statement(statement, self._game.theory.dialect)] for statement in statements
        ]
        yield from [part for phrase in phrases for part in phrase][1:]


def _is_real_time(theory: Theory) -> bool:
    """Return whether the state of a game can change without input from the player."""
    hierarchy = get_hierarchy(theory)
    return any(rule.agent == TIME for rule in theory.rules) or any(
        prop == ("moves", "itself") or (prop[0] == "makes" and not hierarchy[name].is_avatar)
        for name in get_used_kinds(theory)
        for prop in hierarchy[name].properties
    )
