"""The result of `tbrl learn-prior`: bias files that `--bias` reads, and a report."""

import math
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from tbrl.language.files import PathLike
from tbrl.studies.output_directory import write_atomically
from tbrl.studies.prior_learning.grammar import HELPER_RULES, Clause
from tbrl.studies.tables import escape_markdown, format_markdown_table, write_csv

LEARNED_FILE, WEIGHTS_FILE, GIVEN_DIRECTORY = "learned.lp", "weights.lp", "given"
_LINE_WIDTH = 110
_GAME_COLUMNS = ("game", "family", "fold", "predicted_statements", "context_statements")


@dataclass(frozen=True)
class FittedBias:
    name: str
    origin: Literal["learned", "refitted", "fixed", "unidentified"]
    """A given bias is `fixed` by a weight option, and `unidentified` if no flip changes its verdict."""
    is_graded: bool
    weight: float
    holds: int
    """The number of games that do not violate it."""
    low: float | None = None
    high: float | None = None
    """The ends of the weight's 95% interval."""
    gain: float | None = None
    """The held-out log pseudo-likelihood that is lost by refitting without it, in nats per family."""
    gain_stderr: float | None = None
    clause: str | None = None
    """The body of a learned bias's `violated` rule."""

    def format_cells(self) -> list[str]:
        interval = self.origin if self.low is None else f"{self.low:.2f} to {self.high:.2f}"
        gain = "-" if self.gain is None else f"{self.gain:.2f} ± {self.gain_stderr:.2f}"
        cost = "per violation" if self.is_graded else "once"
        return [self.name, cost, f"{self.weight:.2f}", interval, gain, str(self.holds)]


@dataclass(frozen=True)
class LearnedPrior:
    biases: list[FittedBias]
    games: list[dict[str, Any]]
    """Each game's family and fold, and how many of its statements are predicted or only read."""
    skipped: list[str]
    """The error of each game that could not be used."""
    held_out: dict[str, float]
    """The log pseudo-likelihood per family under the `given` prior, its `refitted` weights, and `learned`."""
    clauses: Mapping[str, Clause] = field(repr=False)
    given_files: Mapping[str, str] = field(repr=False)
    """The text of each given bias file that tbrl does not load by default, by file name."""

    @property
    def weights(self) -> dict[str, float]:
        return {bias.name: bias.weight for bias in self.biases}

    def as_json(self) -> dict[str, Any]:
        biases = list(map(asdict, self.biases))
        return {"biases": biases, "games": self.games, "skipped": self.skipped, "held_out": self.held_out}

    def save(self, directory: PathLike) -> None:
        """Write the bias files, the tables and report.md to `directory`."""
        directory = Path(directory)
        for name, text in self.given_files.items():
            write_atomically(directory / GIVEN_DIRECTORY / name, text)
        if self.clauses:
            write_atomically(directory / LEARNED_FILE, "\n".join(self._generate_learned_lines()) + "\n")
        write_atomically(directory / WEIGHTS_FILE, "\n".join(self._generate_weight_lines()) + "\n")
        write_csv(directory / "biases.csv", list(FittedBias.__annotations__), map(asdict, self.biases))
        write_csv(directory / "games.csv", _GAME_COLUMNS, self.games)
        sections = [
            escape_markdown(part) if isinstance(part, str) else format_markdown_table(*part)
            for part in self.build_summary()
        ]
        write_atomically(directory / "report.md", "\n\n".join(["# The learned prior", *sections]) + "\n")

    def build_summary(self) -> list[str | tuple[Sequence[str], list[list[str]]]]:
        """Return the report as paragraphs and tables."""
        columns = ("Costs", "Weight", "95% interval", "Gain", f"Holds, of {len(self.games)}")
        learned = [bias.format_cells() for bias in self.biases if bias.origin == "learned"]
        given = [bias.format_cells() for bias in self.biases if bias.origin != "learned"]
        return [
            f"{self._describe_games()}. Held-out log pseudo-likelihood, in nats per family: "
            f"{self.held_out['given']:.1f} under the given prior, {self.held_out['refitted']:.1f} with its "
            f"weights refitted, and {self.held_out['learned']:.1f} with the learned biases.",
            (("Learned bias", *columns), learned) if learned else "No clause was selected.",
            (("Given bias", *columns), given),
            "A bias's gain is what that likelihood loses without it. A negative weight favours violations.",
            *(f"Skipped: {error}" for error in self.skipped),
        ]

    def _describe_games(self) -> str:
        return f"{len(self.games)} games in {len({game['family'] for game in self.games})} families"

    def _generate_learned_lines(self) -> Iterator[str]:
        yield from _wrap_comment(
            f"Biases that `tbrl learn-prior` selected from {self._describe_games()}, the largest gain first. "
            f"Their weights were fitted together with those of {WEIGHTS_FILE}, as offsets to the base rates. "
            "A negative weight makes what it matches more probable. A gain is in nats of held-out log "
            "pseudo-likelihood per family."
        )
        helpers = {each.condition.helper for clause in self.clauses.values() for each in clause.literals}
        if helper_rules := [rule for name, rule in HELPER_RULES.items() if name in helpers]:
            yield from ("", *helper_rules)
        for bias in self.biases:
            if clause := self.clauses.get(bias.name):
                yield ""
                yield from _wrap_comment(_describe_clause(clause, bias.weight))
                yield f"% {_describe_estimate(bias)}."
                yield f'bias({bias.name}, "{bias.weight:.2f}"{", per_violation" * bias.is_graded}).'
                yield f"violated({bias.name}, {clause.scope.reason}) :-\n    {bias.clause}."

    def _generate_weight_lines(self) -> Iterator[str]:
        yield from _wrap_comment(
            f"The weights that `tbrl learn-prior` fitted to {self._describe_games()}, "
            "for biases that other files declare."
        )
        for bias in self.biases:
            if bias.origin != "learned":
                fact = f'reweight({bias.name}, "{bias.weight:.2f}").'
                yield f"{fact:<40}  % {_describe_estimate(bias)}"


def _describe_clause(clause: Clause, weight: float) -> str:
    phrases = [literal.format_phrase() for literal in clause.literals]
    conditions = " and ".join(filter(None, (", ".join(phrases[:-1]), *phrases[-1:])))
    subject = f"{clause.scope.noun}{' where ' * bool(conditions)}{conditions}"
    factor = f"{'divides' if weight > 0 else 'multiplies'} a theory's odds by {math.exp(abs(weight)):.1f}"
    return f"Each {subject} {factor}." if clause.is_graded else f"Having any {subject} {factor}."


def _describe_estimate(bias: FittedBias) -> str:
    if bias.origin == "fixed":
        return "not fitted"
    if bias.origin == "unidentified":
        return "no game gives evidence about it"
    return f"95% interval {bias.low:.2f} to {bias.high:.2f}, gain {bias.gain:.2f}"


def _wrap_comment(text: str) -> list[str]:
    return textwrap.wrap(text, _LINE_WIDTH, initial_indent="% ", subsequent_indent="% ")
