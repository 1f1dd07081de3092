"""The hypothesis factor for rules: an explanation of the stored scenes, and the alternatives to each rule."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import combinations

from tbrl.environment.observation_modes import ObservationMode
from tbrl.inference.evidence import Evidence
from tbrl.inference.explanation import UNBOUNDED, Explanation, Setting, is_read_by
from tbrl.inference.factors.preconditions import generate_conditional_variants
from tbrl.inference.factors.protocol import Choice, HypothesisFactor
from tbrl.inference.factors.repair import ERROR_COST, RepairContext, RepairSearch
from tbrl.inference.hidden_state import generate_collecting_variants, list_accumulations
from tbrl.inference.learning_table import is_order_ignored
from tbrl.inference.likelihood import SceneReplayer
from tbrl.inference.scene import Assumption, Scene
from tbrl.language import Dialect, Rule, Theory, get_effect_properties
from tbrl.language.settings import normalize_statement
from tbrl.prior import Hypothesis
from tbrl.prior.base_rates import BaseRates

PRESUMED_RULE_COST = -4.0
"""The cost of a rule of the initial theory, which only a clear contradiction removes."""
_MIN_SETTING_COST = 0.5
MAX_ALTERNATIVES = 24
_MAX_ALTERNATIVE_COST = 4.5
"""An alternative whose negative log base odds exceed the rule's by more than this is not considered."""
_MAX_FAILED_SEARCHES = 3
"""After this many failures for one set of kinds, searches for it are spaced at powers of two."""
_CROWDED_SCENE_WEIGHT = 0.6
"""The factor for a scene with several moving sprites, whose identities may have been confused."""


class InteractionFactor(HypothesisFactor, RepairContext):
    """Revises the explanation whenever a scene contradicts it.

    `symbol_weights` has the largest weight of a user's bias that mentions each effect, property or parameter.
    """

    def __init__(
        self,
        evidence: Evidence,
        mode: ObservationMode,
        dialect: Dialect,
        symbol_weights: Mapping[str, float] = frozendict(),
    ) -> None:
        self._symbol_weights = symbol_weights
        self.evidence, self._mode, self._dialect = evidence, mode, dialect
        self.explanation = Explanation()
        self.presumed_rules: dict[Rule, None] = {}
        """The rules of the initial theory that have not been seen to fire."""
        self.alternatives: dict[Rule, list[Rule]] = {}
        """For a rule of the explanation, others that fit every scene in its position."""
        self._reference: Explanation | None = None
        """The explanation before the last revealed rules, until the scenes have been checked."""
        self._initial_rules: set[Rule] = set()
        self._failure_counts: Counter[frozenset[str]] = Counter()
        self._get_observation = cache(self._observe_rule)
        self.set_classes(Theory(dialect))

    @property
    def replayer(self) -> SceneReplayer:
        return self._replayer

    def set_classes(self, theory: Theory) -> None:
        """Use the kinds and options of `theory`, which are those before any explanation's settings."""
        self._replayer, self._rates = SceneReplayer(theory), BaseRates(theory)
        self._costs: dict[Rule, float] = {}

    def presume_rules(self, rules: Iterable[Rule]) -> None:
        self.explanation = Explanation(tuple(dict.fromkeys(rules)))
        self.presumed_rules, self._initial_rules = (
            dict.fromkeys(self.explanation.rules),
            set(self.explanation.rules),
        )

    def confirm_rules(self, rules: Iterable[Rule]) -> None:
        """Stop presuming `rules`, which have fired in a replay that fitted its scene."""
        for rule in () if self._mode.reveals_rules else rules:
            self.presumed_rules.pop(rule, None)

    def list_choices(self) -> list[Choice]:
        return [
            dict.fromkeys((rule, *self.alternatives[rule]), 0.0)
            for rule in self.explanation.rules
            if self.alternatives.get(rule)
        ]

    def adopt_hypothesis(self, choice: Choice, hypothesis: Hypothesis) -> None:
        rule = next(iter(choice))
        assert isinstance(rule, Rule) and isinstance(hypothesis, Rule)
        if hypothesis not in self.explanation.rules and rule in self.explanation.rules:
            explanation = self.explanation.replace_rule(rule, hypothesis)
            if self._is_as_good(explanation, self.find_affected_scenes(explanation, self.explanation)):
                self.explanation = explanation
                self.alternatives[hypothesis] = [
                    other for other in (rule, *self.alternatives.pop(rule)) if other != hypothesis
                ]

    def add_revealed_rules(self, fired: Sequence[Rule]) -> None:
        """Give each of `fired` a rule, in their order. Any scene that it contradicts is then repaired."""
        reference = self.explanation
        for rule in fired:
            self.evidence.revealed_rules[normalize_statement(rule, self._dialect)] = None
        indices = (
            {self._get_observation(rule): index for index, rule in enumerate(reference.rules)}
            if fired
            else {}
        )
        rules, later_rule = list(reference.rules), None
        for rule in fired if is_order_ignored(self._dialect) else reversed(fired):
            if (index := indices.get(normalize_statement(rule, self._dialect))) is not None:
                rule = reference.rules[index]
                self.presumed_rules.pop(rule, None)
            elif later_rule is None or is_order_ignored(self._dialect):
                rules.append(rule)
            else:
                rules.insert(rules.index(later_rule), rule)
            later_rule = rule
        if len(rules) > len(reference.rules):
            self.explanation = reference._replace(rules=tuple(rules))
            self._reference = reference

    def observe_scenes(self, scenes: Iterable[Scene]) -> None:
        """Store `scenes`, repair the explanation if one contradicts it, and update the alternatives."""
        root, evidence = self.explanation, self.evidence
        reference, self._reference = self._reference or root, None
        new_scenes, targets = [], []
        for scene in scenes:
            error_count = self._replayer.count_errors(scene, root)
            stored_scene, is_new = evidence.add_scene(
                scene,
                lambda other: self._replayer.replay_scene(other, root)[0].differences,
                bool(error_count),
            )
            new_scenes += [scene] * is_new
            if error_count and stored_scene in evidence.scene_counts and self._is_search_due(scene):
                targets.append(stored_scene)
        if root != reference:
            supports = [scene for scene in new_scenes if self._replayer.count_errors(scene, reference)]
            self._repair_explanation(reference, [*targets, *supports][:1])
        for target in dict.fromkeys(targets):
            if self._replayer.count_errors(target, self.explanation):
                self._repair_explanation(self.explanation, [target])
        if self.explanation != reference:
            changed_rules = set(self.explanation.rules) ^ set(reference.rules)
            stale_pairs = {frozenset((rule.patient, rule.agent)) for rule in changed_rules}
            self._revise_rules(self.find_affected_scenes(self.explanation, reference), stale_pairs)
        for scene in new_scenes:
            self._filter_alternatives(scene)

    def discard_scenes(self, assumptions: Collection[Assumption]) -> None:
        """Forget the scenes that rest on `assumptions`, and the rules that only they supported."""
        if scenes := self.evidence.discard_scenes(assumptions):
            self._revise_rules(scenes)

    def count_unexplained_scenes(self) -> int:
        """Return the number of stored scenes, without hidden choices, that the explanation gets wrong."""
        return sum(
            bool(self._replayer.count_errors(scene, self.explanation))
            for scene in self.evidence.scene_counts
            if scene.avatar and not scene.is_crowded
        )

    def create_scorer(self) -> Callable[[Theory], float]:
        """Return a function for the log-likelihood of a theory's rules, relative to the explanation's."""
        explanation, replayer = self.explanation, self._replayer
        weights = {scene: self.get_scene_weight(scene) for scene in self.evidence.scene_counts}

        def compute_log_likelihood(theory: Theory) -> float:
            other = explanation._replace(rules=theory.rules)
            return sum(
                weights[scene]
                * (replayer.count_errors(scene, explanation) - replayer.count_errors(scene, other))
                for scene in self.find_affected_scenes(other, explanation)
                if scene in weights
            )

        return compute_log_likelihood

    def get_rule_cost(self, rule: Rule) -> float:
        if rule in self._initial_rules:
            return PRESUMED_RULE_COST
        if rule not in self._costs:
            probability = self._rates.compute_probability(rule)
            self._costs[rule] = max(1.0, math.log((1 - probability) / probability))
        return self._costs[rule]

    def get_setting_cost(self, setting: Setting) -> float:
        value = 1 if setting.value == UNBOUNDED else setting.value
        return _MIN_SETTING_COST - math.log(self._rates.compute_setting_rate(setting.parameter, value))

    def is_allowed(self, rule: Rule) -> bool:
        return self._get_observation(rule) is None

    def is_variant_allowed(self, rule: Rule, variant: Rule) -> bool:
        return self._get_observation(rule) == self._get_observation(variant) and (
            normalize_statement(rule, self._dialect) != normalize_statement(variant, self._dialect)
        )

    def is_required(self, rule: Rule) -> bool:
        return self._get_observation(rule) in self.evidence.revealed_rules

    def get_scene_weight(self, scene: Scene) -> float:
        count = self.evidence.scene_counts.get(scene, 1)
        if not scene.is_eventful:
            pairs = map(frozenset, combinations(scene.kinds, 2))
            count += max((self.evidence.crossing_counts[pair] for pair in pairs), default=0)
        return ERROR_COST * (1 + 0.3 * math.log(count)) * (_CROWDED_SCENE_WEIGHT if scene.is_crowded else 1)

    def find_affected_scenes(self, explanation: Explanation, other: Explanation) -> list[Scene]:
        changed_rules = set(explanation.rules) ^ set(other.rules)
        orders = ([rule for rule in each.rules if rule not in changed_rules] for each in (explanation, other))
        changed_rules.update(first for first, second in zip(*orders, strict=True) if first != second)
        changed_kinds = {setting.kind for setting in set(explanation.settings) ^ set(other.settings)}
        changed_rules.update(
            rule
            for rule in (explanation.rules if changed_kinds else ())
            if changed_kinds & self._replayer.get_named_kinds(rule)
        )
        return self._find_scenes(changed_rules)

    def get_resource_amounts(self, scene: Scene) -> Mapping[str, set[int]]:
        """Where rules can collect any kind, each is a resource. Elsewhere, those that have been held are."""
        inventories = [
            dict(inventory or ())
            for other in self.evidence.scene_counts
            if other.avatar and (other.kinds & scene.kinds) - {other.avatar}
            for inventory in (other.inventory, other.final_inventory)
        ]
        names = (
            [kind.name for kind in self._replayer.theory.kinds if kind.sprite_class]
            if self._rates.is_uniform
            else []
        )
        names += (
            name for held in self.evidence.inventories.values() for inventory in held for name, _ in inventory
        )
        names += (name for inventory in inventories for name in inventory)
        names += (
            kind
            for actor in scene.actors
            for kind, _ in actor.collision_counts
            if actor.kind != scene.avatar and (kind, actor.kind) in self._list_removing_pairs()
        )
        amounts: dict[str, set[int]] = defaultdict(set)
        for name in sorted(set(names)):
            amounts[name].update((inventory.get(name, 0) for inventory in inventories), [0])
        return amounts

    def _list_removing_pairs(self) -> set[tuple[str, str]]:
        return {
            (rule.patient, rule.agent)
            for rule in self.explanation.rules
            if ("removes", rule.patient) in get_effect_properties(rule, self._dialect)
        }

    def _observe_rule(self, rule: Rule) -> Rule | None:
        observed_rule = self._mode.observe_rule(rule, self._dialect)
        return observed_rule and normalize_statement(observed_rule, self._dialect)

    def _find_scenes(self, rules: Collection[Rule]) -> list[Scene]:
        pairs = {(rule.patient, rule.agent) for rule in rules}
        past_pairs = {(each.holder, each.other_kind) for each in list_accumulations(rules, self._dialect)}
        return [
            scene
            for scene in self.evidence.scene_counts
            if any(patient in scene.kinds and agent in scene.agents for patient, agent in pairs)
            or (scene.is_eventful and not past_pairs.isdisjoint(scene.past_pairs))
        ]

    def _is_search_due(self, scene: Scene) -> bool:
        self._failure_counts[scene.kinds] += 1
        count = self._failure_counts[scene.kinds]
        if scene.is_crowded and not scene.avatar:  # A simpler scene will probably teach the same.
            return count >= 2 * _MAX_FAILED_SEARCHES and count.bit_count() == 1
        return count <= _MAX_FAILED_SEARCHES or count.bit_count() == 1

    def _repair_explanation(self, reference: Explanation, targets: Sequence[Scene]) -> None:
        self.explanation = RepairSearch(self, reference, targets).find_explanation(self.explanation)
        for target in targets:
            if not self._replayer.count_errors(target, self.explanation):
                self._failure_counts[target.kinds] = max(0, self._failure_counts[target.kinds] - 1)
        self.presumed_rules = {rule: None for rule in self.presumed_rules if rule in self.explanation.rules}

    def _revise_rules(self, scenes: Iterable[Scene], stale_pairs: Collection[frozenset[str]] = ()) -> None:
        """Drop each rule of `scenes` that is no longer needed. Find alternatives for new and stale ones."""
        rules = {
            rule for scene in scenes for rule in self._replayer.select_rules(scene, self.explanation.rules)[0]
        }
        revisable_rules = (
            rule
            for rule in self.explanation.rules
            if rule in rules
            and rule not in self._initial_rules
            and not self._mode.is_rule_revealed(rule, self._dialect)
        )
        for rule in sorted(revisable_rules, key=self.get_rule_cost, reverse=True):
            remainder = self.explanation.remove_rule(rule)
            own_scenes = sorted(self._find_scenes([rule]), key=lambda scene: scene.replay_cost)
            support = next((scene for scene in own_scenes if not self._is_as_good(remainder, [scene])), None)
            is_contested = any(self._replayer.count_errors(scene, self.explanation) for scene in own_scenes)
            if not self.is_required(rule) and (
                not support or (is_contested and self._is_as_good(remainder, own_scenes))
            ):
                self.explanation = remainder
            elif rule not in self.alternatives or frozenset((rule.patient, rule.agent)) in stale_pairs:
                self.alternatives[rule] = self._find_alternatives(rule, support) if support else []
                self._prefer_collecting(rule)
        settings = (
            setting
            for setting in self.explanation.settings
            if any(is_read_by(setting, rule, self._dialect) for rule in self.explanation.rules)
        )
        self.explanation = self.explanation._replace(settings=tuple(settings))
        self.alternatives = {
            rule: self.alternatives[rule] for rule in self.explanation.rules if rule in self.alternatives
        }

    def _prefer_collecting(self, rule: Rule) -> None:
        """Adopt an equally probable rule that keeps what it removes, so that the state tells tools apart."""
        choice: Choice = dict.fromkeys((rule, *self.alternatives[rule]), 0.0)
        for variant in generate_collecting_variants(rule, self._dialect):
            if variant in choice and self.get_rule_cost(variant) <= self.get_rule_cost(rule):
                self.adopt_hypothesis(choice, variant)

    def _find_alternatives(self, rule: Rule, support: Scene) -> list[Rule]:
        """Return the rules that fit every scene in place of `rule`, which `support` needs."""
        candidates = list(
            generate_conditional_variants(rule, self.get_resource_amounts(support), self._dialect)
        )
        if support.avatar not in (rule.patient, rule.agent):
            candidates += generate_collecting_variants(rule, self._dialect)
        abducers = RepairSearch(self, self.explanation, ()).create_abducers(
            self.explanation.remove_rule(rule), support
        )
        for abducer, error_count in abducers if self.is_allowed(rule) else ():
            causes = abducer.generate_causes()
            candidates += (
                cause.rule
                for cause in causes
                if not cause.setting and cause.cover_count >= 0.8 * min(error_count, 2)
            )
        max_cost = self.get_rule_cost(rule) + _MAX_ALTERNATIVE_COST
        plausible_rules = (
            other
            for other in dict.fromkeys(candidates)
            if other not in self.explanation.rules
            and self.is_variant_allowed(rule, other)
            and self.get_rule_cost(other) < max_cost + self._get_bias_margin(rule, other)
        )
        alternatives = []
        for other in sorted(plausible_rules, key=self.get_rule_cost)[:MAX_ALTERNATIVES]:
            explanation = self.explanation.replace_rule(rule, other)
            if all(
                self._is_as_good(explanation, [scene])
                for scene in (support, *self._find_scenes([rule, other]))
            ):
                alternatives.append(other)
        return alternatives

    def _get_bias_margin(self, rule: Rule, other: Rule) -> float:
        """Return how much a user's bias may favour `other` for something that `rule` lacks."""

        def list_symbols(each: Rule) -> set[str]:
            return {
                each.effect,
                *each.params,
                *(verb for verb, *_ in get_effect_properties(each, self._dialect)),
            }

        symbols = list_symbols(other) - list_symbols(rule) if self._symbol_weights else ()
        return max((self._symbol_weights.get(symbol, 0) for symbol in symbols), default=0)

    def _filter_alternatives(self, scene: Scene) -> None:
        """Drop the alternatives that `scene` refutes. A new amount of a resource can also add thresholds."""
        if scene.inventory and scene.is_eventful:
            self._revise_rules([scene], {frozenset((str(scene.avatar), kind)) for kind in scene.kinds})
        for rule, alternatives in self.alternatives.items():
            alternatives[:] = [
                other
                for other in alternatives
                if not any(
                    each.patient in scene.kinds and each.agent in scene.agents for each in (rule, other)
                )
                or self._is_as_good(self.explanation.replace_rule(rule, other), [scene])
            ]

    def _is_as_good(self, explanation: Explanation, scenes: Iterable[Scene]) -> bool:
        count_errors = self._replayer.count_errors
        return (
            sum(
                self.get_scene_weight(scene)
                * (count_errors(scene, explanation) - count_errors(scene, self.explanation))
                for scene in scenes
            )
            <= 0
        )
