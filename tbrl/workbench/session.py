"""The editable state of the shell: a theory, a prior and evidence."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from tbrl.environment.level_cues import compute_cues
from tbrl.errors import InputError, InputWarning
from tbrl.language import (
    Cues,
    Dialect,
    Theory,
    format_statement,
    get_hierarchy,
    parse_line,
    read_game,
    read_theory,
)
from tbrl.language.diagnostics import emit_warnings
from tbrl.language.files import PathLike
from tbrl.language.level_cells import attach_levels
from tbrl.prior import EvidenceSummary, Preset, Prior, Statement, replace_statements
from tbrl.prior.bias_inputs import reads_cues
from tbrl.prior.encoder import TheoryEncoder
from tbrl.prior.solver import get_vocabulary_version
from tbrl.workbench.chains import Chains
from tbrl.workbench.check import CheckResult, check_theory
from tbrl.workbench.evidence_parser import add_given_evidence, build_evidence_summary, resolve_leaves

TYPED_SOURCE_NAME = "<typed>"


class WorkbenchSession:
    """The .lp files are reloaded for each query, so an edit takes effect when it is saved."""

    def __init__(
        self,
        game: PathLike,
        *,
        dialect: Dialect | None = None,
        level: PathLike | None = None,
        given: Iterable[str] = (),
        record: Iterable[PathLike] = (),
        prior: Preset = "semantic",
        bias: Iterable[PathLike] = (),
        weight: Mapping[str, float] | None = None,
    ) -> None:
        self.game = game
        theory = read_theory(game, dialect, validated=False)
        self.original = self.theory = theory if level is None else _attach_level_file(theory, game, level)
        self._preset, self._bias_paths, self._weight_overrides = prior, list(bias), dict(weight or {})
        Prior.load(prior, self._bias_paths, weight)
        self.records = [os.fspath(directory) for directory in record]
        self._recorded_evidence = (
            build_evidence_summary(self.original, record=self.records) if self.records else None
        )
        self.given: list[str] = []
        for text in given:
            self.add_evidence(text)
        self._chains: tuple[object, Chains] | None = None

    @property
    def prior(self) -> Prior:
        """The current prior. An override is ignored, but kept, while its bias is absent from the files."""
        prior = Prior.load(self._preset, self._bias_paths)
        return prior.replace_weights(
            {name: value for name, value in self._weight_overrides.items() if name in prior.weights}
        )

    @property
    def evidence_summary(self) -> EvidenceSummary:
        summary = self._recorded_evidence or build_evidence_summary(self.original)
        summary = replace(summary, seen=replace(summary.seen, cues=self._cues))
        return add_given_evidence(summary, self.given, TYPED_SOURCE_NAME)

    @property
    def theory_with_cues(self) -> Theory:
        """The edited theory, with the cues of the record or else of the original game."""
        return replace(self.theory, cues=self._cues)

    @cached_property
    def _cues(self) -> Cues:
        return (self._recorded_evidence and self._recorded_evidence.seen.cues) or compute_cues(self.original)

    @property
    def obstacles(self) -> set[str]:
        return self.evidence_summary.obstacles if self.given or self.records else set()

    @property
    def chains(self) -> Chains:
        key = self.theory, get_vocabulary_version()
        if self._chains is None or self._chains[0] != key:
            self._chains = key, Chains(self.theory)
        return self._chains[1]

    def check_theory(self) -> CheckResult:
        theory = self.theory_with_cues if reads_cues(prior := self.prior) else self.theory
        return check_theory(theory, prior, self.obstacles, Path(self.game).stem)

    def parse_statement(self, text: str) -> Statement:
        """Parse `text`, preferring an equivalent statement of the theory, even an ill-formed one."""
        for statement in self.theory.statements:
            if format_statement(statement, self.theory.dialect).split() == text.split():
                return statement
        parsed, encoder = parse_line(text, self.theory, TYPED_SOURCE_NAME), TheoryEncoder(self.theory)
        return next(
            (
                statement
                for statement in self.theory.statements
                if encoder.encode_statement(statement) == encoder.encode_statement(parsed)
            ),
            parsed,
        )

    def parse_subject(self, text: str) -> Statement | str:
        """Parse `text` as a statement or as the name of a kind."""
        if len(text.split()) > 1 or (text not in get_hierarchy(self.theory) and text[:1].isupper()):
            return self.parse_statement(text)
        resolve_leaves(text, self.theory)
        return text

    def add_statement(self, statement: Statement) -> Theory:
        if statement in self.theory.statements:
            raise InputError("the theory already has that statement")
        return replace_statements(self.theory, (*self.theory.statements, statement))

    def drop_statement(self, statement: Statement) -> Theory:
        if statement not in self.theory.statements:
            raise InputError("the theory has no such statement: `show` lists its statements")
        return replace_statements(self.theory, (kept for kept in self.theory.statements if kept != statement))

    def set_theory(self, theory: Theory) -> list[str]:
        """Replace the theory, and return a report of the changes to the chains and the biases."""
        old_chains, old_check = self.chains, self.check_theory()
        old_theory, self.theory = self.theory, theory
        try:
            return list(_format_differences(old_chains, self.chains, old_check, self.check_theory()))
        except BaseException:
            self.theory = old_theory
            raise

    def add_evidence(self, text: str) -> None:
        add_given_evidence(self.evidence_summary, [text], TYPED_SOURCE_NAME)
        if (normalized := " ".join(text.split())) not in self.given:
            self.given.append(normalized)

    def set_weight(self, name: str, weight: float) -> None:
        self._weight_overrides[name] = self.prior.replace_weights({name: weight}).weights[name]

    def load_bias(self, path: PathLike) -> None:
        Prior.load(self._preset, [*self._bias_paths, path])
        self._bias_paths.append(path)


def _attach_level_file(theory: Theory, game: PathLike, level: PathLike) -> Theory:
    """Add the file `level` to the levels of `theory`, or warn that it cannot be played."""
    try:
        pairs = read_game(game, level, theory.dialect)
    except InputError as error:
        reason, *position = error.args
        emit_warnings([InputWarning(f"{reason}; the causal chains do not use --level", *position)])
        return theory
    return attach_levels(theory, (parsed for description, parsed in pairs if description == theory))


def _format_differences(
    old_chains: Chains, new_chains: Chains, old_check: CheckResult, new_check: CheckResult
) -> Iterator[str]:
    terminations = [termination for termination in new_chains.reverse if termination in old_chains.reverse]
    comparisons = [("forward chain", old_chains.forward, new_chains.forward)]
    comparisons += [
        (f"reverse chain of {termination}", old_chains.reverse[termination], new_chains.reverse[termination])
        for termination in terminations
    ]
    comparisons += [("goals with a reverse chain", list(old_chains.reverse), list(new_chains.reverse))]
    for title, old_items, new_items in comparisons:
        if set(old_items) != set(new_items):
            yield f"{title}:"
            yield from (f"  - {item}" for item in old_items if item not in new_items)
            yield from (f"  + {item}" for item in new_items if item not in old_items)
    for name, bias in new_check.biases.items():
        old_bias = old_check.biases.get(name, bias)
        if bias.violations != old_bias.violations:
            verdict = "now holds" if bias.holds else "now BROKEN" if old_bias.holds else "still broken"
            yield f"{name}: {verdict}"
            yield from (
                f"  - {violation}" for violation in old_bias.violations if violation not in bias.violations
            )
            yield from (
                f"  + {violation}" for violation in bias.violations if violation not in old_bias.violations
            )
    yield f"log prior {old_check.log_prior:g} -> {new_check.log_prior:g}"
