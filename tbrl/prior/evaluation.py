"""Evaluation of one theory against every bias, with the reasons for each violation."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from tbrl.language import Theory
from tbrl.prior.biases import Penalties, Prior
from tbrl.prior.encoder import encode_theory
from tbrl.prior.solver import PROVENANCE, VOCABULARY, GroundTerm, derive_atoms
from tbrl.prior.term_formatter import TermFormatter


@dataclass(frozen=True)
class Violation:
    why: str
    """The second argument of `violated`, with each statement in it formatted as VGDL."""
    statements: tuple[str, ...]
    """The other statements that its derivation uses, as VGDL."""

    def __str__(self) -> str:
        return f"{self.why}: {'; '.join(self.statements)}" if self.statements else self.why


@dataclass(frozen=True)
class Verdict:
    log_prior: float
    violations: Mapping[str, list[Violation]]
    """The violations of each bias. The list is empty if the bias holds."""
    penalties: Penalties

    @property
    def broken(self) -> frozenset[str]:
        return frozenset(self.penalties)


def evaluate_theory(theory: Theory, prior: Prior, obstacles: Collection[str] = ()) -> Verdict:
    """Return the verdict on `theory`, which may be ill-formed. `obstacles` are kinds observed to block."""
    program = [
        *encode_theory(theory, obstacles),
        *prior.get_asp_rules(),
        *(file.provenance_rules for file in prior.files),
    ]
    atoms = derive_atoms((*VOCABULARY, PROVENANCE), program)
    formatter, statements = TermFormatter(theory, atoms), theory.statements
    sources: dict[tuple[GroundTerm, GroundTerm], list[str]] = defaultdict(list)
    for _, bias, why, index in (atom for atom in atoms if atom[0] == "violation_source"):
        sources[bias, why].append(formatter.format_statement(statements[index]))
    unique_violations: dict[str, dict[Violation, None]] = {name: {} for name in prior.weights}
    for _, bias, why in (atom for atom in atoms if atom[0] == "violated"):
        text = formatter.format_term(why)
        mentioned = {*text.split("; "), *text.split("`")}
        unmentioned = tuple(source for source in dict.fromkeys(sources[bias, why]) if source not in mentioned)
        unique_violations[bias[0]][Violation(text, unmentioned)] = None
    violations = {name: list(reasons) for name, reasons in unique_violations.items()}
    counts, graded = Counter(atom[1][0] for atom in atoms if atom[0] == "violated"), prior.graded
    penalties = {name: count if name in graded else 1 for name, count in counts.items()}
    return Verdict(prior.compute_log_prior(penalties), violations, penalties)
