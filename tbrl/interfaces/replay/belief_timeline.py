"""A player's discoveries, posteriors, intents and answers, indexed by replay frame."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from msgspec import Struct

from tbrl.engine import Outcome
from tbrl.environment.observation_modes import convert_to_event
from tbrl.errors import InputError, SourceLocation
from tbrl.interfaces.rendering.terminal import format_intent
from tbrl.language import Dialect, Rule, format_statement, parse, resolve_settings
from tbrl.records import (
    AnswerEntry,
    BeliefsEntry,
    IntentEntry,
    ParticleEntry,
    RecordedEpisode,
    StepEntry,
    TargetEntry,
)
from tbrl.records.episodes import EpisodeEntry

MAX_TOP_PARTICLES = 5


class StepComment(Struct):
    """The caption of the step that follows, in place of a recorded intent."""

    text: str


type TimelineEntry = EpisodeEntry | StepComment


class Discovery(Struct):
    """The first observation of a statement in one game."""

    frame: int
    statement: str
    game_index: int


class PosteriorSnapshot(Struct):
    frame: int
    top_particles: list[ParticleEntry]
    particle_count: int
    entropy: float
    probabilities: list[tuple[str, float]]
    """The recorded marginal of each statement and class, the highest first."""


class SubgoalSnapshot(Struct):
    """The subgoals that the planner evaluated at `frame`: the description and the terms of each."""

    frame: int
    subgoals: list[tuple[str, dict[str, float]]]


class BeliefTimeline(Struct):
    """Each list of events is in frame order."""

    discoveries: list[Discovery] = []
    posteriors: list[PosteriorSnapshot] = []
    intents: list[tuple[int, str]] = []
    """A frame and the purpose of the actions from that frame on, which is "" if it is not recorded."""
    decisions: list[SubgoalSnapshot] = []
    answers: list[tuple[int, AnswerEntry]] = []
    game_indices: list[int] = []
    """The index of each selected run's game. A discovery holds only in its own game."""
    outcomes: dict[str, Outcome] = {}
    """The outcome of each statement that is discovered or guessed. A rule's is None."""

    def list_discoveries(self, run_index: int, frame: int) -> list[Discovery]:
        """Return the discoveries up to `frame` in the game of the selected run at `run_index`."""
        return [
            discovery
            for discovery in self.discoveries
            if discovery.game_index == self.game_indices[run_index] and discovery.frame <= frame
        ]


def build_belief_timeline(
    runs: Sequence[RecordedEpisode[Any]],
    run_numbers: Collection[int],
    is_single_game: bool,
    inferred_entries: Mapping[SourceLocation, Sequence[TimelineEntry]] = frozendict(),
) -> BeliefTimeline:
    """Return the timeline of the runs in `run_numbers`, which count from 1.

    Other runs have no frames: their discoveries and posteriors belong to the next frame that exists.
    `is_single_game` is for an agent, whose levels may have descriptions with different names.
    `inferred_entries` replace those of the run with that source.
    """
    timeline, frame = BeliefTimeline(), 0
    game_indices: dict[str, int] = {}
    discovered: set[tuple[int, str]] = set()
    for run_number, run in enumerate(runs[: max(run_numbers)], 1):
        game_index = game_indices.setdefault("" if is_single_game else run.game_name, len(game_indices))
        if is_selected := run_number in run_numbers:
            timeline.game_indices.append(game_index)
            timeline.intents.append((frame, ""))
        for entry in inferred_entries.get(run.source, run.entries):
            match entry:
                case StepEntry():
                    frame += is_selected
                    for statement in _list_observed_statements(entry, run):
                        if (game_index, statement) not in discovered:
                            discovered.add((game_index, statement))
                            timeline.discoveries.append(Discovery(frame, statement, game_index))
                            _add_outcomes(timeline, [statement], run)
                case BeliefsEntry(particles, probabilities):
                    if timeline.posteriors and timeline.posteriors[-1].frame == frame:
                        timeline.posteriors.pop()
                    top_particles = particles[:MAX_TOP_PARTICLES]
                    entropy = compute_marginal_entropy(particles, probabilities)
                    ranking = sorted(probabilities.items(), key=lambda item: -item[1])
                    timeline.posteriors.append(
                        PosteriorSnapshot(frame, top_particles, len(particles), entropy, ranking)
                    )
                    _add_outcomes(timeline, probabilities, run)
                    for particle in top_particles:
                        _add_outcomes(timeline, particle.guesses, run)
                case IntentEntry(purpose, kinds, subgoals) if is_selected:
                    timeline.intents.append((frame, format_intent(purpose, kinds)))
                    if rows := [(format_intent(s.purpose, s.kinds), s.terms) for s in subgoals]:
                        timeline.decisions.append(SubgoalSnapshot(frame, rows))
                case TargetEntry(x, y) if is_selected:
                    timeline.intents.append((frame, f"going to the object in column {x}, row {y}"))
                case StepComment(text) if is_selected:
                    timeline.intents.append((frame, text))
                case AnswerEntry() if is_selected:
                    timeline.answers.append((frame, entry))
        frame += is_selected
    return timeline


def _list_observed_statements(step: StepEntry, run: RecordedEpisode[Any]) -> list[str]:
    """Return what the player saw of the true statements in `step`: the effects, or nothing from states."""
    if run.observe == "states":
        return []
    if run.observe == "rules" or not run.theory:
        return [*step.fired, *step.goals]
    dialect = run.theory.dialect
    rules = (rule for text in step.fired for rule in _parse_rules(text, dialect, run.source))
    return [format_statement(convert_to_event(rule, dialect), dialect) for rule in rules]


@lru_cache(maxsize=1024)
def _parse_rules(text: str, dialect: Dialect, source: SourceLocation) -> tuple[Rule, ...]:
    try:
        return parse(text, dialect=dialect).rules
    except InputError as error:
        raise source.make_error(f"this run has an invalid rule in `fired`: {error.headline}") from None


def _add_outcomes(timeline: BeliefTimeline, statements: Iterable[str], run: RecordedEpisode[Any]) -> None:
    for statement in statements:
        if statement not in timeline.outcomes and run.theory:
            timeline.outcomes[statement] = parse_outcome(statement, run.theory.dialect)


@lru_cache(maxsize=1024)
def parse_outcome(statement: str, dialect: Dialect) -> Outcome:
    """Return the outcome that `statement` causes, or None if it is not a valid termination."""
    try:
        terminations = parse(statement, dialect=dialect).terminations
        if not terminations:
            return None
        return "win" if resolve_settings(terminations[0], dialect).get("win") else "loss"
    except InputError:
        return None


def compute_marginal_entropy(
    particles: Iterable[ParticleEntry], recorded: Mapping[str, float] = frozendict()
) -> float:
    """Return the sum, over the guessed statements, of the binary entropy in bits of each one's marginal.

    The marginals are the `recorded` ones or, if a record has none, those of `particles`. The entropy of the
    weights is uninformative, because the best particles tie however much is known.
    """
    marginals: dict[str, float] = defaultdict(float)
    for particle in particles:
        for statement in set(particle.guesses):
            marginals[statement] += particle.weight
    probabilities = (p for marginal in (recorded or marginals).values() for p in (marginal, 1 - marginal))
    return round(sum(-p * math.log2(p) for p in probabilities if 1e-9 < p < 1 - 1e-9), 3)
