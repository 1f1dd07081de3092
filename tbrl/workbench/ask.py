"""The posterior probability of a statement, of a query, or that some unobserved rule involves a kind."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Any

from tbrl.display import Displayable
from tbrl.environment.level_cues import attach_cues
from tbrl.errors import InputError, SourceLocation
from tbrl.inference.sampling.questions import Involves, Question
from tbrl.inference.sampling.sampler import sample
from tbrl.language import Dialect, Theory, get_hierarchy, get_vocabulary, read_theory
from tbrl.language.files import PathLike
from tbrl.language.game_objects import GameSource
from tbrl.prior import EvidenceSummary, Preset, Prior
from tbrl.prior.compiler.query_compiler import Query, add_queries, parse_query
from tbrl.workbench.evidence_parser import build_evidence_summary, get_leaves_in_play, parse_statement_in_play

TARGET_RELATIVE_ERROR = 0.05
"""The relative standard error that `ask` samples for."""


@dataclass(frozen=True)
class Answer(Displayable):
    question: str
    probability: float
    stderr: float
    samples: int

    @property
    def precise(self) -> bool:
        """Whether TARGET_RELATIVE_ERROR was met. If not, mixing is slow and `stderr` may be too small."""
        return self.stderr <= TARGET_RELATIVE_ERROR * self.probability

    def as_json(self) -> dict[str, Any]:
        return asdict(self) | {"precise": self.precise}


def ask(
    game: GameSource,
    rule: str | None = None,
    *,
    query: str | None = None,
    given: str | Iterable[str] = (),
    record: PathLike | Iterable[PathLike] = (),
    dialect: Dialect | None = None,
    effort: float = 1.0,
    seed: int = 0,
    prior: Preset = "semantic",
    bias: PathLike | Iterable[PathLike] = (),
    weight: Mapping[str, float] | None = None,
) -> Answer:
    """Estimate P(`rule`), a statement or `involves KIND`, or P(`query`), the body of an ASP rule.

    The arguments are the options of `tbrl ask`.
    """
    if (text := rule if query is None else query) is None or (rule is not None and query is not None):
        raise InputError("ask takes either a rule or a query (--query), and not both")
    theory, loaded_prior = read_theory(game, dialect, validated=False), Prior.load(prior, bias, weight)
    question = parse_question(text, build_evidence_summary(theory), is_query=query is not None)
    readers = add_queries(loaded_prior, [question] if isinstance(question, Query) else [])
    evidence_summary = build_evidence_summary(attach_cues(theory, readers), given, record)
    return answer_question(text, evidence_summary, loaded_prior, effort, seed, is_query=query is not None)


def answer_question(
    text: str,
    evidence_summary: EvidenceSummary,
    prior: Prior,
    effort: float = 1.0,
    seed: int = 0,
    *,
    is_query: bool = False,
) -> Answer:
    question = parse_question(text, evidence_summary, is_query)
    samples = sample(
        evidence_summary, prior, focus=[question], effort=effort, precision=TARGET_RELATIVE_ERROR, seed=seed
    )
    return Answer(" ".join(text.split()), *samples.probability(question), len(samples))


def parse_question(text: str, evidence_summary: EvidenceSummary, is_query: bool = False) -> Question:
    """Parse `involves KIND`, a statement or a query. With `is_query`, parse only a query."""
    if is_query or _resembles_query(text, evidence_summary.seen):
        return parse_query(text, "<query>" if is_query else "<question>").bind_kinds(evidence_summary.seen)
    match text.split():
        case ["involves", kind]:
            get_leaves_in_play(kind, evidence_summary.seen, SourceLocation("<question>", 1, text))
            return Involves(kind)
    return parse_statement_in_play(text, evidence_summary.seen, "<question>")


def _resembles_query(text: str, theory: Theory) -> bool:
    """Return whether `text` has a bracket before any `>`, and does not start as another question does."""
    first_words = {"involves", *get_hierarchy(theory), *get_vocabulary(theory.dialect).terminations}
    return bool(re.match(r"[^>]*[({]", text)) and text.split()[0] not in first_words
