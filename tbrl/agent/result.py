"""The result of `solve`: the runs, the learned theory and the reasons for failures."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Literal, NotRequired, TypedDict

from tbrl.display import Displayable
from tbrl.inference.explanation import UNBOUNDED
from tbrl.language import Dialect, Kind, Termination, Theory, format_statement, to_vgdl
from tbrl.language.printer import format_kind
from tbrl.prior import Hypothesis, Statement

FailureReason = Literal["goal_unknown", "no_plan", "unexplained", "out_of_time", "out_of_steps"]


class Run(TypedDict):
    """One attempt at a level. Stepping `actions` from `game.reset(seed=seed)` repeats it.

    In a Gymnasium environment, `steps` and `actions` are its own, and `score` is the sum of its rewards.
    """

    level: str
    seed: int
    outcome: Literal["win", "loss", "stuck"]
    steps: int
    score: float
    actions: list[Any]
    moves: NotRequired[list[str]]
    """In a Gymnasium environment, the agent's actions, which the adapter translated to `actions`."""


def is_level_won(runs: Iterable[Run], wins_to_advance: int) -> bool:
    """Return whether `runs`, which are those of one level, include `wins_to_advance` consecutive wins."""
    streaks = groupby(runs, key=lambda run: run["outcome"] == "win")
    return any(is_win and len(list(streak)) >= wins_to_advance for is_win, streak in streaks)


@dataclass(frozen=True)
class Result(Displayable):
    runs: list[Run]
    learned: Theory
    """The most probable explanation of play, with each probable guess, in the game's own names."""
    guesses: tuple[Statement, ...]
    """The statements of `learned` that were not observed."""
    failures: Mapping[str, FailureReason]
    """For each level that was not won, the reason according to the agent's evidence."""
    given_class_kinds: frozenset[str] = frozenset()
    """The kinds whose class was given. The other classes were inferred from the sprites' behaviour."""
    probabilities: Mapping[Hypothesis, float] = field(default_factory=dict)
    """The posterior probability of each of `guesses`, and of each inferred class in `learned.kinds`."""
    untested_pairs: tuple[tuple[str, str], ...] = ()
    """Each kind that can move, with a kind that it has never collided with."""
    assumed: frozenset[Hypothesis] = frozenset()
    """The classes that come from the initial theory, and its statements that have never fired."""

    @property
    def won(self) -> bool:
        return not self.failures

    @property
    def theory(self) -> str:
        """The learned theory as VGDL, with each statement and class marked as seen or guessed.

        Classes are not marked in the paper's dialect, where every kind but the avatar is `Passive`.
        """
        learned = self.learned
        comments: dict[Hypothesis, str] = {
            each: self._format_comment(each, each not in self.guesses) for each in learned.statements
        }
        for kind in learned.kinds:
            if kind.sprite_class and learned.dialect != "paper":
                comments[kind] = self._format_comment(kind, kind.name in self.given_class_kinds)
        untested_lines = [
            f"#   {kind} with {', '.join(other_kind for _, other_kind in pairs)}\n"
            for kind, pairs in groupby(self.untested_pairs, key=lambda pair: pair[0])
        ]
        return (
            to_vgdl(learned, comments) + "# Never tested:\n" * bool(untested_lines) + "".join(untested_lines)
        )

    def as_json(self) -> dict[str, Any]:
        dialect = self.learned.dialect
        return {
            "dialect": dialect,
            "won": self.won,
            "failures": dict(self.failures),
            "runs": self.runs,
            "theory": self.theory,
            "probabilities": {
                format_hypothesis(each, dialect): round(p, 3) for each, p in self.probabilities.items()
            },
            "untested_pairs": list(map(list, self.untested_pairs)),
        }

    def _format_comment(self, hypothesis: Hypothesis, is_seen: bool) -> str:
        if is_seen:
            return "seen"
        if hypothesis in self.assumed:
            return "guessed, assumed"
        parts = ["guessed"]
        if hypothesis in self.probabilities:
            parts.append(f"p={self.probabilities[hypothesis]:.2f}")
        if not isinstance(hypothesis, Termination):
            parts += (
                f"{name} not reached" for name, value in hypothesis.params.items() if value == UNBOUNDED
            )
        return ", ".join(parts)


def format_hypothesis(hypothesis: Hypothesis, dialect: Dialect) -> str:
    return format_kind(hypothesis) if isinstance(hypothesis, Kind) else format_statement(hypothesis, dialect)
