"""The theories with the highest prior among those that fit the evidence."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from random import Random
from typing import Any

from tbrl.display import Displayable
from tbrl.environment.level_cues import attach_cues
from tbrl.errors import InputError
from tbrl.language import Dialect, Theory, read_theory, to_vgdl
from tbrl.language.files import PathLike
from tbrl.language.game_objects import GameSource
from tbrl.prior import (
    EvidenceSummary,
    Preset,
    Prior,
    Proposal,
    Statement,
    TheoryOptimizer,
    evaluate_theory,
    get_used_kinds,
    replace_statements,
)
from tbrl.prior.compiler.bias_analysis import analyze_biases
from tbrl.prior.optimality import compute_upper_bound, is_search_complete
from tbrl.prior.space_extension import build_extension
from tbrl.workbench.evidence_parser import build_evidence_summary

MAX_THEORIES = 1000
_SAMPLED_SPACE_KIND_COUNTS = range(13, 101)
"""With this many kinds, samples of the space are searched first. One with n proven theories suffices."""


@dataclass(frozen=True)
class RankedTheory(Displayable):
    theory: Theory
    guesses: tuple[Statement, ...]
    """The statements that were neither given nor recorded."""
    log_prior: float
    broken: tuple[str, ...]
    proven: bool
    """Whether no theory left off the list is better, including those outside the searched space."""

    @property
    def vgdl(self) -> str:
        return to_vgdl(
            self.theory,
            {statement: "given" for statement in self.theory.statements if statement not in self.guesses},
        )

    def as_json(self) -> dict[str, Any]:
        return {"vgdl": self.vgdl, "log_prior": self.log_prior, "broken": self.broken, "proven": self.proven}


def theories(
    game: GameSource,
    n: int = 3,
    *,
    given: str | Iterable[str] = (),
    record: PathLike | Iterable[PathLike] = (),
    dialect: Dialect | None = None,
    seed: int = 0,
    prior: Preset = "semantic",
    bias: PathLike | Iterable[PathLike] = (),
    weight: Mapping[str, float] | None = None,
) -> list[RankedTheory]:
    """Return the `n` best theories over the kinds of `game`. The arguments are those of `tbrl theories`."""
    theory, loaded_prior = read_theory(game, dialect, validated=False), Prior.load(prior, bias, weight)
    evidence_summary = build_evidence_summary(attach_cues(theory, loaded_prior), given, record)
    return find_best_theories(evidence_summary, loaded_prior, n, seed)


def find_best_theories(
    evidence_summary: EvidenceSummary, prior: Prior, n: int, seed: int = 0
) -> list[RankedTheory]:
    """Return the `n` best theories, or all if fewer fit, by descending score and then by ascending size."""
    if not 1 <= n <= MAX_THEORIES:
        raise InputError(f"the number of theories must be from 1 to {MAX_THEORIES:,}, not {n}")
    analyses = analyze_biases(prior)
    upper_bound = compute_upper_bound(evidence_summary, prior, analyses)
    is_complete = is_search_complete(evidence_summary, prior, analyses)
    ranked_by_guesses: dict[frozenset[Statement], RankedTheory] = {}

    def generate_spaces() -> Iterator[tuple[TheoryOptimizer, bool]]:
        """Yield spaces of increasing size, each with whether it contains every theory."""
        try:
            if len(get_used_kinds(evidence_summary.seen)) in _SAMPLED_SPACE_KIND_COUNTS:
                for count in 0, 2:
                    yield (
                        TheoryOptimizer(evidence_summary, prior, Random(seed), sampled_static_count=count),
                        False,
                    )
            if evidence_summary.seen.dialect != "paper":
                yield TheoryOptimizer(evidence_summary, prior, Random(seed), exhaustive=True), False
            extension = build_extension(evidence_summary, analyses.values())
            space = TheoryOptimizer(
                evidence_summary, prior, Random(seed), exhaustive=True, extension=extension
            )
            yield space, is_complete and not space.is_truncated
        except InputError:
            # A space past a grounding limit leaves the results of the smaller ones valid, but unproven.
            if not ranked_by_guesses:
                raise

    for space, has_every_theory in generate_spaces():
        for proposal in islice(space.iterate_ranked(), n):
            ranked = _build_ranked_theory(evidence_summary, prior, proposal, upper_bound, has_every_theory)
            ranked_by_guesses[frozenset(proposal.guesses)] = ranked
        best = sorted(
            ranked_by_guesses.values(),
            key=lambda ranked: (-ranked.log_prior, not ranked.proven, len(ranked.guesses)),
        )[:n]
        if len(best) == n and best[-1].proven:
            break
    return best


def _build_ranked_theory(
    evidence_summary: EvidenceSummary,
    prior: Prior,
    proposal: Proposal,
    upper_bound: float,
    has_every_theory: bool,
) -> RankedTheory:
    theory = replace_statements(evidence_summary.seen, (*evidence_summary.seen.statements, *proposal.guesses))
    # A record can add candidates that share a rule term with a guess but not its properties, and so alter
    # the verdicts in the space. Evaluating the theory alone does not depend on the other candidates.
    penalties = (
        evaluate_theory(theory, prior, evidence_summary.obstacles).penalties
        if evidence_summary.log
        else proposal.penalties
    )
    log_prior = prior.compute_log_prior(penalties)
    is_global_optimum = has_every_theory and proposal.is_optimal and penalties == proposal.penalties
    broken_names = tuple(name for name in prior.weights if name in penalties)
    return RankedTheory(
        theory, proposal.guesses, log_prior, broken_names, log_prior >= upper_bound or is_global_optimum
    )
