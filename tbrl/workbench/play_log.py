"""The ticks of recorded play, kept so that the engine can test any statement against them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import product

from tbrl.engine import Report, Rules, State
from tbrl.environment.observation_modes import ObservationMode, convert_to_event, is_ambiguous_event
from tbrl.inference.belief_state import get_count_termination
from tbrl.language import Params, Rule, Termination, Theory, get_hierarchy, get_named_kinds, resolve_settings
from tbrl.language.settings import normalize_statement
from tbrl.prior import Statement, get_used_kinds
from tbrl.prior.base_rates import TERMINATION_LIMITS
from tbrl.workbench.hidden_conditions import (
    CollisionSummary,
    can_fire,
    list_consistent_rules,
    summarize_collision,
)

MAX_TICKS_PER_PAIR = 50
"""The number of distinct collisions of a pair of kinds that are replayed. Omitting one refutes nothing."""


@dataclass(frozen=True)
class Tick:
    game: Theory
    state: State
    """The state before `action`."""
    action: str
    report: Report
    counts: Mapping[str, int]
    """The number of sprites of each kind after `action`."""
    outcome: str | None
    index: int
    """The number of earlier ticks in the run."""
    mode: ObservationMode

    @property
    def shows_rules(self) -> bool:
        """Whether the player observed whole rules and terminations."""
        return self.mode.reveals_terminations

    @property
    def tested_outcomes(self) -> tuple[bool, ...]:
        """The values of `win` for which every termination that held in this tick was shown.

        When a run ends, the paper's dialect shows every termination with that outcome, and a loss hides a
        win. The other dialects show only the first, which may hide any.
        """
        if self.outcome is None:
            return True, False
        if self.game.dialect != "paper":
            return ()
        if self.shows_rules:
            return (True, False) if self.outcome == "win" else (False,)
        return (False,) if self.outcome == "win" else ()

    def observe_rule(self, rule: Rule) -> Statement:
        """Return what the player sees when `rule` fires."""
        dialect = self.game.dialect
        return normalize_statement(rule if self.shows_rules else convert_to_event(rule, dialect), dialect)


class PlayLog:
    """The distinct ticks of some runs of a game with the kinds of `theory`."""

    def __init__(self, theory: Theory) -> None:
        self._theory, self._hierarchy = theory, get_hierarchy(theory)
        self._avatars = [name for name, kind in self._hierarchy.items() if kind.is_avatar]
        self.min_counts: dict[tuple[str, bool], int] = {}
        """As `EvidenceSummary.min_counts`, for parent kinds too."""
        self._inferred_terminations: dict[Termination, None] = {}
        self._count_ticks: dict[object, Tick] = {}
        self._latest_tick: Tick | None = None
        self._collision_ticks: dict[frozenset[str], dict[object, Tick]] = {}
        self._collisions: dict[tuple[str, str], dict[CollisionSummary, None]] = {}
        """For each (patient, agent), the collisions that were observed as events."""
        self._unexplained_final_ticks: dict[object, Tick] = {}

    def copy(self) -> PlayLog:
        """Return a snapshot that later ticks do not change."""
        snapshot = copy(self)
        snapshot.min_counts, snapshot._inferred_terminations = (
            dict(self.min_counts),
            dict(self._inferred_terminations),
        )
        snapshot._count_ticks = dict(self._count_ticks)
        snapshot._unexplained_final_ticks = dict(self._unexplained_final_ticks)
        snapshot._collision_ticks = {pair: dict(ticks) for pair, ticks in self._collision_ticks.items()}
        snapshot._collisions = {pair: dict(collisions) for pair, collisions in self._collisions.items()}
        return snapshot

    def add_tick(self, tick: Tick) -> None:
        self._add_counts(tick)
        if not tick.mode.reveals_rules:
            return
        report, dialect = tick.report, tick.game.dialect
        fired = frozenset((firing.patient, firing.agent, firing.rule) for firing in report.fired)
        for collision in dict.fromkeys(report.contacts):
            ticks = self._collision_ticks.setdefault(frozenset((collision.kind, collision.other)), {})
            if len(ticks) < MAX_TICKS_PER_PAIR:
                key = (
                    collision,
                    frozenset(firing for firing in fired if {collision.kind, collision.other} & {*firing}),
                )
                ticks.setdefault(key, tick)
        if not tick.shows_rules:
            pairs = [(firing.patient, firing.agent) for firing in report.fired]
            pairs += [
                pair
                for collision in report.contacts
                for pair in ((collision.kind, collision.other), (collision.other, collision.kind))
            ]
            for pair in dict.fromkeys(pairs):
                self._collisions.setdefault(pair, {})[summarize_collision(*pair, report, dialect)] = None

    def add_inferred_terminations(self, terminations: Iterable[Termination]) -> None:
        """Add terminations to consider, beside each `SpriteCounter`, as the cause of an outcome."""
        self._inferred_terminations.update(
            dict.fromkeys(
                termination for termination in terminations if _declares_kinds(self._theory, termination)
            )
        )

    def refutes(self, statement: Statement) -> bool:
        """Return whether a game with `statement` would have shown the player something else."""
        return (
            self._refutes_termination(statement)
            if isinstance(statement, Termination)
            else self._refutes_rule(statement)
        )

    def list_explanations(self, queried: Sequence[Statement]) -> list[tuple[Statement, ...]]:
        """Return a disjunction for each ambiguous event and outcome, of statements that would cause it.

        Those of the `queried` statements that would are included, whatever their form.
        """
        rules = [statement for statement in queried if isinstance(statement, Rule)]
        terminations = [statement for statement in queried if isinstance(statement, Termination)]
        return [*self._explain_events(rules), *self._explain_outcomes(terminations)]

    def _add_counts(self, tick: Tick) -> None:
        key = frozenset(tick.counts.items()), tick.outcome, tick.shows_rules
        if tick.report.goals and not tick.shows_rules:
            self._unexplained_final_ticks.setdefault((key, tick.index), tick)
        if not tick.outcome and (not self._latest_tick or tick.index > self._latest_tick.index):
            self._latest_tick = tick
        if self._count_ticks.setdefault(key, tick) is tick:
            for name, is_win in product(self._hierarchy, tick.tested_outcomes):
                count = self._count_sprites(name, tick)
                self.min_counts[name, is_win] = min(count, self.min_counts.get((name, is_win), count))

    def _count_sprites(self, name: str, tick: Tick) -> int:
        """Count a sprite of a parent kind as each descendant, and count the avatar kinds together."""
        kind = self._hierarchy[name]
        counted = {*kind.members, *kind.ancestors, *(self._avatars if kind.is_avatar else ())}
        return sum(tick.counts.get(counted_kind, 0) for counted_kind in counted)

    def _refutes_termination(self, termination: Termination) -> bool:
        is_win = resolve_settings(termination, self._theory.dialect)["win"]
        ticks = [*self._count_ticks.values(), *filter(None, [self._latest_tick])]
        return any(is_win in tick.tested_outcomes and _is_met(termination, tick) for tick in ticks)

    def _refutes_rule(self, rule: Rule) -> bool:
        """An earlier rule can pre-empt a later one, so `rule` must be refuted at every index in the order."""
        pairs = product(self._hierarchy.get_leaves(rule.patient), self._hierarchy.get_leaves(rule.agent))
        ticks_by_game: dict[Theory, list[Tick]] = {}
        for pair in pairs:
            for tick in self._collision_ticks.get(frozenset(pair), {}).values():
                ticks_by_game.setdefault(tick.game, []).append(tick)
        return any(
            _declares_kinds(game, rule)
            and all(
                any(_fires_unobserved(rule, rules, tick) for tick in ticks)
                for rules in map(Rules, _insert_at_each_index(rule, game))
            )
            for game, ticks in ticks_by_game.items()
        )

    def _explain_events(self, queried: Sequence[Rule]) -> Iterator[tuple[Statement, ...]]:
        dialect, get_leaves = self._theory.dialect, self._hierarchy.get_leaves
        resources = [
            name
            for name in get_used_kinds(self._theory)
            if dialect == "paper" or ("resource",) in self._hierarchy[name].properties
        ]
        for (patient, agent), collisions in self._collisions.items():
            for event in dict.fromkeys(event for collision in collisions for event in collision.events):
                if not is_ambiguous_event(event, dialect):
                    continue
                rules = list_consistent_rules(event, list(collisions), resources, dialect)
                for rule in queried:
                    instance = replace(rule, patient=patient, agent=agent)
                    if (
                        patient in get_leaves(rule.patient)
                        and agent in (*get_leaves(rule.agent), rule.agent)
                        and normalize_statement(convert_to_event(instance, dialect), dialect)
                        == normalize_statement(event, dialect)
                        and all(
                            can_fire(instance, collision, dialect)
                            for collision in collisions
                            if event in collision.events
                        )
                        and not self._refutes_rule(rule)
                    ):
                        rules.append(rule)
                if rules:
                    yield tuple(dict.fromkeys(rules))

    def _explain_outcomes(self, queried: Sequence[Termination]) -> list[tuple[Statement, ...]]:
        """Return a disjunction for each group of final ticks that one termination can explain."""
        candidates = [
            termination
            for termination in dict.fromkeys((*self._inferred_terminations, *queried))
            if not self._refutes_termination(termination)
        ]
        groups: list[list[Termination]] = []
        for tick in self._unexplained_final_ticks.values():
            is_win = tick.outcome == "win"
            terminations = [*self._list_met_counters(tick)]
            terminations += [
                termination
                for termination in candidates
                if resolve_settings(termination, tick.game.dialect)["win"] == is_win
                and _is_met(termination, tick)
            ]
            if group := next((group for group in groups if not set(group).isdisjoint(terminations)), None):
                group[:] = [termination for termination in group if termination in terminations]
            elif terminations:
                groups.append(list(dict.fromkeys(terminations)))
        return [tuple(group) for group in groups]

    def _list_met_counters(self, tick: Tick) -> Iterator[Termination]:
        """Yield the unrefuted `SpriteCounter` terminations that give the outcome of `tick`."""
        is_win, used_kinds = tick.outcome == "win", set(get_used_kinds(self._theory))
        for name, kind in self._hierarchy.items():
            is_avatar_subset = (
                kind.is_avatar and kind.is_leaf and len(used_kinds & {*self._hierarchy.avatars}) > 1
            )
            if used_kinds.isdisjoint(kind.leaves) or (is_avatar_subset and kind.ancestors):
                continue
            count = self._count_sprites(name, tick)
            for limit in sorted({*TERMINATION_LIMITS, count}):
                if count <= limit < self.min_counts.get((name, is_win), limit + 1):
                    yield Termination("SpriteCounter", Params(stype=name, limit=limit, win=is_win))


def _declares_kinds(game: Theory, statement: Statement) -> bool:
    """Return whether `game` has the kinds of `statement`. Per-level descriptions may differ in kinds."""
    return all(name in get_hierarchy(game) for name in get_named_kinds(statement, game.dialect))


def _is_met(termination: Termination, tick: Tick) -> bool:
    """Return whether `termination` holds after `tick`. The counts reject most ticks without a replay."""
    if not _declares_kinds(tick.game, termination):
        return False
    count_termination = get_count_termination(termination, tick.game)
    if count_termination and not count_termination.is_satisfied(
        sum(tick.counts.get(kind, 0) for kind in count_termination.kinds)
    ):
        return False
    return bool(
        Rules(replace(tick.game, terminations=(termination,))).trace(tick.state, tick.action)[1].goals
    )


def _insert_at_each_index(rule: Rule, game: Theory) -> Iterator[Theory]:
    """Yield `game` with `rule` at each index, last first. If `game` has `rule`, one of them is `game`."""
    other_rules = list(game.rules)
    normalized = [normalize_statement(other_rule, game.dialect) for other_rule in other_rules]
    if (key := normalize_statement(rule, game.dialect)) in normalized:
        del other_rules[normalized.index(key)]
    for index in range(len(other_rules), -1, -1):
        yield replace(game, rules=(*other_rules[:index], rule, *other_rules[index:]))


def _fires_unobserved(rule: Rule, rules: Rules, tick: Tick) -> bool:
    observed = {tick.observe_rule(firing.instance) for firing in tick.report.fired}
    fired = rules.trace(tick.state, tick.action)[1].fired
    return any(firing.rule is rule and tick.observe_rule(firing.instance) not in observed for firing in fired)
