"""A summary of the observations of a game, in the terms that asp/core/evidence.lp reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Protocol

from tbrl.language import (
    Kind,
    Rule,
    Termination,
    Theory,
    get_hierarchy,
    get_named_kinds,
    get_vocabulary_entry,
    resolve_settings,
)

Statement = Rule | Termination
Hypothesis = Statement | Kind
"""A part of a theory. A `Kind` is a hypothesis about that kind's class."""
type Choice = Mapping[Hypothesis, float]
"""Competing hypotheses, of which a theory has one, with their log-likelihoods."""
Inventory = tuple[tuple[str, int], ...]
"""A sprite's non-zero resource counts, sorted by name."""


class StatementTester(Protocol):
    """A log of observed steps, against which the engine can test a statement."""

    def refutes(self, statement: Statement) -> bool: ...

    def list_explanations(self, queried: Sequence[Statement]) -> list[tuple[Statement, ...]]: ...


@dataclass
class EvidenceSummary:
    seen: Theory
    """The observed kinds, the rules that have fired and the terminations that have ended a run."""
    inventories: dict[tuple[str, str], set[Inventory]] = field(default_factory=dict)
    """For each ordered pair of kinds that has collided, the first kind's inventories in those collisions."""
    min_counts: dict[tuple[str, bool], int] = field(default_factory=dict)
    """For a kind and a `win` value, its minimum count on a tick when such a termination would have fired."""
    obstacles: set[str] = field(default_factory=set)
    """The kinds that have been observed to block a sprite."""
    max_ticks: int = 0
    """The most ticks that an episode has lasted without terminating."""
    disjunctions: list[tuple[Statement, ...]] = field(default_factory=list)
    """The true theory has a statement of each: they are the alternative causes of something observed."""
    masked_rules: set[Rule] = field(default_factory=set)
    """Rules that are not refuted although their kinds have collided, because no effect would have shown."""
    class_log_likelihoods: dict[str, Mapping[Kind, float]] = field(default_factory=dict)
    """For each kind in a record, its candidate declarations. Only a query about its class reads them."""
    aliases: dict[Statement, Statement] = field(default_factory=dict)
    """The biases read these statements of `disjunctions` as equivalent ones, which they could else evade."""

    log: StatementTester | None = field(default=None, compare=False, repr=False)
    asserted_pairs: frozenset[frozenset[str]] = frozenset()
    """The pairs of kinds that the user, rather than `log`, says have collided."""

    def refutes(self, statement: Statement) -> bool:
        """Return whether an unobserved termination, or a rule that evidence.lp excludes, must be false."""
        if isinstance(statement, Termination):
            return self._refutes_termination(statement)
        if statement in self.masked_rules:
            return False
        get_leaves = get_hierarchy(self.seen).get_leaves
        pairs = map(frozenset, product(get_leaves(statement.patient), get_leaves(statement.agent)))
        return not self.log or not self.asserted_pairs.isdisjoint(pairs) or self.log.refutes(statement)

    def list_explanations(self, queried: Sequence[Statement] = ()) -> list[tuple[Statement, ...]]:
        """Return a disjunction for each event or outcome in `log` that no observed statement explains.

        The true theory has a statement of each disjunction. The statements of `queried` that qualify are
        included.
        """
        observed = self.seen.statements
        disjunctions = self.log.list_explanations((*observed, *queried)) if self.log else []
        disjunctions += self.disjunctions
        return [statements for statements in disjunctions if set(statements).isdisjoint(observed)]

    def _refutes_termination(self, termination: Termination) -> bool:
        """A kind's count bounds only the counts of its descendants, not a sum that includes it."""
        dialect, kinds = self.seen.dialect, get_hierarchy(self.seen)
        entry, settings, counted_kinds = (
            get_vocabulary_entry(termination, dialect),
            resolve_settings(termination, dialect),
            get_named_kinds(termination, dialect),
        )
        limit, wins = int(str(settings.get("limit", 0))), bool(settings.get("win"))
        if not entry or ("counts", "at_most") not in entry.get_properties(settings):
            return bool(self.log and self.log.refutes(termination))
        (name,) = counted_kinds
        leaves = set(kinds.get_leaves(name))
        reached_kinds = {
            kind for (kind, won), count in self.min_counts.items() if won == wins and count <= limit
        }
        return leaves <= reached_kinds and any(
            leaves <= set(kinds.get_leaves(kind)) for kind in reached_kinds
        )

    def merge_summary(self, summary: EvidenceSummary, kind_names: Mapping[str, str]) -> None:
        """Add the collisions, counts and obstacles of `summary`, with its kinds mapped by `kind_names`."""
        for (holder, other_kind), inventories in summary.inventories.items():
            renamed = {
                tuple(sorted((kind_names[kind], count) for kind, count in inventory))
                for inventory in inventories
            }
            self.inventories.setdefault((kind_names[holder], kind_names[other_kind]), set()).update(renamed)
        for (kind, wins), count in summary.min_counts.items():
            self.min_counts[kind_names[kind], wins] = min(
                count, self.min_counts.get((kind_names[kind], wins), count)
            )
        self.obstacles.update(kind_names[kind] for kind in summary.obstacles)

    def get_resource_range(self, holder: str, other_kind: str, resource: str) -> tuple[int, int]:
        """Return the minimum and maximum `resource` count of `holder` in collisions with `other_kind`."""
        counts = [dict(inventory).get(resource, 0) for inventory in self.inventories[holder, other_kind]]
        return min(counts), max(counts)
