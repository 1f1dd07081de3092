"""The posterior in the planner's terms: the probabilities of collision outcomes and terminations."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cache, cached_property
from itertools import combinations, combinations_with_replacement, islice, product
from typing import NamedTuple

from tbrl.engine import Rules
from tbrl.inference.belief_state import (
    CountTermination,
    get_count_termination,
    get_dynamic_kinds,
    is_timeout,
)
from tbrl.inference.protocol import Posterior
from tbrl.language import (
    EDGE,
    Rule,
    Termination,
    get_effect_properties,
    get_hierarchy,
    resolve_settings,
)
from tbrl.planning.config import PlannerConfig
from tbrl.planning.model.board import SpriteGroup
from tbrl.planning.model.collision_probe import ProbeOutcome, probe_collision

type KindPair = frozenset[str]
type OutcomeDistribution = Mapping[ProbeOutcome, float]


class RuleGuess(NamedTuple):
    rules: tuple[Rule, ...]
    probability: float
    """That of any rule on the pair."""


class PosteriorView:
    """Valid for one level and one version of the evidence. The posterior is queried on first use."""

    def __init__(
        self, posterior: Posterior, config: PlannerConfig, previous: PosteriorView | None = None
    ) -> None:
        self._config = config
        self._posterior, self._evidence = posterior, posterior.evidence
        self.version, self.theory, self.level = (
            self._evidence.version,
            self._evidence.seen,
            self._evidence.level,
        )
        self.kinds, self.dynamic_kinds = get_hierarchy(self.theory), get_dynamic_kinds(self.theory)
        self._outcomes: dict[object, ProbeOutcome] = (
            previous._outcomes if previous and previous.theory.kinds == self.theory.kinds else {}
        )
        self.predict_outcomes = cache(self._predict_outcomes)
        self.get_outcome = cache(self._get_outcome)
        self.sample_rules = cache(self._sample_rules)
        self.list_portals = cache(self._list_portals)

    @cached_property
    def rules_by_pair(self) -> Mapping[KindPair, Mapping[int, Rule]]:
        """The working theory's rules for each pair of leaf kinds, by their index in the theory."""
        rules: dict[KindPair, dict[int, Rule]] = defaultdict(dict)
        for index, rule in enumerate(self.theory.rules):
            agents = self.kinds.get_leaves(rule.agent) or [rule.agent]
            for patient, agent in product(self.kinds.get_leaves(rule.patient), agents):
                rules[frozenset((patient, agent))][index] = Rule(patient, agent, rule.effect, rule.params)
        return dict(rules)

    @cached_property
    def untested_pairs(self) -> frozenset[KindPair]:
        """The pairs that have not collided, apart from those that a closed-world initial theory covers.

        Static kinds that share a cell from the start, such as a floor and a wall, collide in the first tick.
        """
        evidence = self._evidence
        stacks: dict[tuple[int, int], list[str]] = defaultdict(list)
        for kind, x, y, _ in evidence.level.placements:
            if kind not in self.dynamic_kinds and kind not in self.kinds.avatars:
                stacks[x, y].append(kind)
        stacked_pairs = {
            frozenset(pair) for stack in set(map(tuple, stacks.values())) for pair in combinations(stack, 2)
        }
        names = [kind.name for kind in self.theory.kinds if self.kinds[kind.name].is_leaf]
        return frozenset(
            frozenset(pair)
            for pair in combinations_with_replacement(names, 2)
            if pair not in evidence.inventories and not evidence.closed_world_kinds.issuperset(pair)
        ).difference(stacked_pairs)

    def is_untested(self, kind: str, other_kind: str) -> bool:
        return frozenset((kind, other_kind)) in self.untested_pairs

    def is_novel(self, mover: SpriteGroup, target: SpriteGroup) -> bool:
        """Return whether the pair is untested, or has failed to remove `target` with other inventories."""
        evidence = self._evidence
        if self.is_untested(mover.kind, target.kind):
            return True
        if evidence.closed_world_kinds.issuperset((mover.kind, target.kind)):
            return False
        if not (self._has_untested_inventory(mover, target) or self._has_untested_inventory(target, mover)):
            return False
        outcome = self.get_outcome(mover, target)
        return self.is_fatal(mover.kind, outcome) or not (
            outcome.moves_target or outcome.removes_kind(target.kind)
        )

    def is_fatal(self, mover: str, outcome: ProbeOutcome) -> bool:
        """Return whether `mover` is an avatar, and `outcome` leaves no avatar."""
        return self.kinds[mover].is_avatar and (
            sum(change for kind, change in outcome.count_changes if kind in self.kinds.avatars) < 0
        )

    def wraps_around(self, kind: str) -> bool:
        """Return whether a rule displaces a sprite of `kind` at the edge of the level."""
        return any(
            ("moves", kind) in get_effect_properties(rule, self.theory.dialect)
            for rule in self.rules_by_pair.get(frozenset((kind, EDGE)), {}).values()
        )

    def compute_loss_probability(self, mover: SpriteGroup, target: SpriteGroup) -> float:
        outcomes = self.predict_outcomes(mover, target)
        return sum(p for outcome, p in outcomes.items() if self.is_fatal(mover.kind, outcome))

    @cached_property
    def count_terminations(self) -> Mapping[CountTermination, float]:
        probabilities: dict[CountTermination, float] = {}
        for termination, probability in self._termination_probabilities.items():
            if counter := get_count_termination(termination, self.theory):
                probabilities[counter] = max(probability, probabilities.get(counter, 0))
        return probabilities

    @cached_property
    def winning_timeouts(self) -> Mapping[int, float]:
        """The probability of a win at each number of ticks."""
        return {
            limit: probability
            for termination, probability in self._termination_probabilities.items()
            if (limit := self._get_timeout(termination, is_win=True)) is not None
        }

    @cached_property
    def losing_timeout(self) -> float:
        """The ticks after which the working theory loses, or infinity."""
        limits = (self._get_timeout(termination, is_win=False) for termination in self.theory.terminations)
        return min(filter(None, limits), default=math.inf)

    def guess_rules(self, kinds: Collection[str], min_probability: float) -> dict[KindPair, RuleGuess]:
        """Return the most probable rules of each untested pair on which the posterior is specific."""
        guesses = {}
        for pair in combinations_with_replacement(sorted(kinds), 2):
            if self.is_untested(*pair):
                distribution = self._posterior.predict_collision(*pair)
                rules, probability = next(filter(None, distribution), ()), 1 - distribution.get((), 0)
                if (
                    rules
                    and probability >= min_probability
                    and distribution[rules] >= self._config.min_guess_share * probability
                ):
                    guesses[frozenset(pair)] = RuleGuess(rules, probability)
        return guesses

    def guess_losses(self, min_probability: float) -> list[Termination]:
        """Return the probable but unobserved losing terminations on the counts of static kinds."""
        excluded_kinds = self.dynamic_kinds.union(self.kinds.avatars)
        return [
            termination
            for termination, probability in self._termination_probabilities.items()
            if probability >= min_probability and termination not in self.theory.terminations
            if (counter := get_count_termination(termination, self.theory))
            if not counter.is_win and counter.kinds.isdisjoint(excluded_kinds)
        ]

    @cached_property
    def _termination_probabilities(self) -> Mapping[Termination, float]:
        evidence = self._evidence
        if evidence.closed_world_kinds and (evidence.has_count_win or evidence.has_timeout_win):
            return dict.fromkeys(self.theory.terminations, 1.0)
        return self._posterior.get_termination_probabilities()

    def _get_timeout(self, termination: Termination, is_win: bool) -> int | None:
        if not is_timeout(termination, self.theory.dialect):
            return None
        settings = resolve_settings(termination, self.theory.dialect)
        return int(str(settings["limit"])) if settings["win"] == is_win else None

    def _list_portals(self, mover: SpriteGroup) -> dict[str, str]:
        """Return each kind that teleports `mover`, with the kind of its destination."""
        return {
            kind: destination
            for kind in sorted(self.kinds.leaves)
            if kind not in self.kinds.avatars and frozenset((mover.kind, kind)) in self.rules_by_pair
            if (destination := self.get_outcome(mover, SpriteGroup(kind)).destination)
        }

    def _get_outcome(self, mover: SpriteGroup, *targets: SpriteGroup) -> ProbeOutcome:
        """Return the working theory's outcome when `mover` enters a cell with `targets`."""
        rules: list[tuple[int, Rule]] = []
        for target in targets:
            rules += self.rules_by_pair.get(frozenset((mover.kind, target.kind)), {}).items()
        return self._probe_rules(
            (rule for _, rule in sorted(rules, key=lambda item: item[0])), mover, targets
        )

    def _predict_outcomes(self, mover: SpriteGroup, target: SpriteGroup) -> OutcomeDistribution:
        """Return the posterior distribution of the outcome, for the inventories of `mover` and `target`."""
        if self._evidence.closed_world_kinds.issuperset((mover.kind, target.kind)):
            return {self.get_outcome(mover, target): 1.0}
        distribution = self._posterior.predict_collision(mover.kind, target.kind)
        rule_sets = dict(islice(distribution.items(), self._config.max_rule_sets))
        total = sum(rule_sets.values())
        outcomes: dict[ProbeOutcome, float] = defaultdict(float)
        for rules, probability in rule_sets.items():
            outcomes[self._probe_rules(rules, mover, (target,))] += probability / total
        return outcomes or {self.get_outcome(mover, target): 1.0}

    def _sample_rules(self, pairs: frozenset[KindPair], count: int) -> list[Rules]:
        """Return `count` theories: the working one, with the rules for `pairs` of a posterior sample."""
        if not pairs:
            return [self._evidence.rules] * count

        def is_sampled(rule: Rule) -> bool:
            return frozenset((rule.patient, rule.agent)) in pairs

        known_rules = tuple(rule for rule in self.theory.rules if not is_sampled(rule))
        load_rules = cache(lambda guesses: Rules(replace(self.theory, rules=(*guesses, *known_rules))))
        return [
            load_rules(tuple(filter(is_sampled, theory.rules)))
            for theory in self._posterior.sample_theories(count)
        ]

    def _probe_rules(
        self, rules: Iterable[Rule], mover: SpriteGroup, targets: tuple[SpriteGroup, ...]
    ) -> ProbeOutcome:
        key = tuple(rules), mover, targets
        if (outcome := self._outcomes.get(key)) is None:
            outcome = self._outcomes[key] = probe_collision(self.theory.dialect, self.kinds, *key)
        return outcome

    def _has_untested_inventory(self, holder: SpriteGroup, other: SpriteGroup) -> bool:
        inventory, evidence = dict(holder.inventory), self._evidence
        if not (tested_inventories := evidence.inventories.get((holder.kind, other.kind))):
            return False
        for resource in {*inventory, *(name for tested in tested_inventories for name, _ in tested)}:
            minimum, maximum = evidence.get_resource_range(holder.kind, other.kind, resource)
            if not minimum <= inventory.get(resource, 0) <= maximum:
                return True
        return False
