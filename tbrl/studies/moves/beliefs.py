"""Measures of a posterior and of its change in one step, in nats."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property

from tbrl.environment.observation import Observation
from tbrl.inference.belief_state import is_timeout
from tbrl.inference.dpvi import normalize_log_scores
from tbrl.inference.factors.class_posterior import get_class_signature
from tbrl.inference.learner import Learner
from tbrl.inference.posterior_reader import Snapshot
from tbrl.inference.reweighting import FixedPosterior
from tbrl.language import Kind, Rule, resolve_settings
from tbrl.language.settings import normalize_statement
from tbrl.planning.beliefs import PosteriorView
from tbrl.planning.config import DEFAULT_CONFIG
from tbrl.planning.model.board import SpriteGroup
from tbrl.planning.model.collision_probe import ProbeOutcome
from tbrl.planning.model.options import CollisionPair
from tbrl.prior import Prior
from tbrl.prior.base_rates import BaseRates
from tbrl.prior.hypothesis_space import find_mobile_kinds

type Marginals = Mapping[Hashable, float]

RESOLUTION = 0.02
"""A divergence takes each probability to be at least this far from 0 and 1. Finer ones are sampling noise."""
MIN_PROBABILITY = 1e-4
"""The least probability that a surprise or an entropy counts."""
_MIN_CLASS_PROBABILITY = 0.02
"""Stands in for the prior probability of a class, since a kind has no distribution until it acts."""
_EXHAUSTIVE_CONFIG = replace(DEFAULT_CONFIG, max_rule_sets=10_000)


class BeliefSummary:
    """The marginals of `snapshot`. Create it before `learner` observes anything more."""

    def __init__(
        self, learner: Learner, snapshot: Snapshot, prior: Prior, previous: BeliefSummary | None
    ) -> None:
        self.snapshot = snapshot
        self._statements: _StatementBeliefs = (
            previous._statements
            if previous and previous.snapshot.predictive is snapshot.predictive
            else _StatementBeliefs(learner, snapshot, previous._statements if previous else None)
        )
        self.rules, self.terminations = self._statements.rules, self._statements.terminations
        self.classes = _compute_class_probabilities(learner, snapshot, prior)

    @cached_property
    def entropy(self) -> float:
        """The sum of the marginals' entropies, which is an upper bound on the posterior's."""
        class_probabilities = (p for distribution in self.classes.values() for p in distribution.values())
        return self._statements.entropy + _compute_entropy(class_probabilities)

    def compute_changes(self, previous: BeliefSummary) -> tuple[float, float, float]:
        """Return the divergence from `previous` for rules, for terminations and for classes."""
        kinds = [kind for kind in self.classes if kind in previous.classes]
        return (
            compute_divergence(self.rules, previous.rules),
            compute_divergence(self.terminations, previous.terminations),
            math.fsum(
                _compute_class_divergence(self.classes[kind], previous.classes[kind]) for kind in kinds
            ),
        )

    def compute_surprise(self, previous: BeliefSummary, observation: Observation, tick: int) -> float:
        """Return the negative log probability under `previous` of the step that led to these beliefs."""
        surprise = math.fsum(
            _compute_log_ratio(self.classes[kind], previous.classes[kind], _MIN_CLASS_PROBABILITY)
            for kind in self.classes
            if kind in previous.classes
        )
        if self._statements is previous._statements:
            return surprise
        view, previous_view = self._statements.view, previous._statements.view
        for collision in self._statements.iterate_new_collisions(previous._statements):
            surprise += _compute_log_ratio(
                _predict_visible_outcomes(view, collision),
                _predict_visible_outcomes(previous_view, collision),
            )
        return surprise - math.log(
            max(MIN_PROBABILITY, previous._statements.predict_ending(observation, tick))
        )


class _StatementBeliefs:
    """A rule's marginal is summed over its parameters, since the sampler has only some of their values."""

    def __init__(self, learner: Learner, snapshot: Snapshot, previous: _StatementBeliefs | None) -> None:
        self._predictive, self._dialect = snapshot.predictive, learner.seen.dialect
        posterior = FixedPosterior(learner, snapshot.predictive)
        self.view: PosteriorView = PosteriorView(
            posterior, _EXHAUSTIVE_CONFIG, previous.view if previous else None
        )
        self._inventories = {pair: set(held) for pair, held in learner.inventories.items()}
        self.rules: dict[Hashable, float] = {}
        self.terminations: dict[Hashable, float] = {}
        for statement, p in snapshot.predictive.list_probable_statements(MIN_PROBABILITY).items():
            if isinstance(statement, Rule):
                key = statement.patient, statement.agent, statement.effect
                self.rules[key] = min(1.0, self.rules.get(key, 0) + p)
            else:
                self.terminations[normalize_statement(statement, self._dialect)] = p

    @cached_property
    def entropy(self) -> float:
        marginals = (*self.rules.values(), *self.terminations.values())
        return _compute_entropy(p for marginal in marginals for p in (marginal, 1 - marginal))

    def iterate_new_collisions(self, previous: _StatementBeliefs) -> Iterator[CollisionPair]:
        """Yield each pair of kinds that has collided with a new inventory or has new rules, mover first."""
        view, previous_view, mobile_kinds = self.view, previous.view, find_mobile_kinds(self.view.theory)
        inventories = {
            pair: held - previous._inventories.get(pair, set()) for pair, held in self._inventories.items()
        }
        pairs = {frozenset(pair) for pair, held in inventories.items() if held} | {
            pair
            for pair, rules in view.rules_by_pair.items()
            if not set(rules.values()) <= set(previous_view.rules_by_pair.get(pair, {}).values())
        }
        for names in sorted(map(sorted, pairs)):
            if all(name in view.kinds and name in previous_view.kinds for name in names):
                names.sort(key=lambda name: (not view.kinds[name].is_avatar, name not in mobile_kinds))
                mover, target = (
                    SpriteGroup(
                        kind,
                        max(inventories.get((kind, other)) or self._inventories.get((kind, other)) or [()]),
                    )
                    for kind, other in ((names[0], names[-1]), (names[-1], names[0]))
                )
                yield mover, target

    def predict_ending(self, observation: Observation, tick: int) -> float:
        """Return the probability that the counts of `observation` give its outcome, or give none."""
        probabilities: dict[bool, float] = defaultdict(float)
        for counter, p in self.view.count_terminations.items():
            if counter.is_satisfied(sum(len(observation.sprites.get(kind, ())) for kind in counter.kinds)):
                probabilities[counter.is_win] += p
        if not observation.outcome:
            return math.prod(1 - min(1.0, p) for p in probabilities.values())
        for termination, p in self._predictive.termination_probabilities.items():
            settings = resolve_settings(termination, self._dialect)
            if is_timeout(termination, self._dialect) and abs(int(str(settings["limit"])) - tick) <= 1:
                probabilities[bool(settings["win"])] += p
        return min(1.0, probabilities[observation.outcome == "win"])


def compute_divergence(marginals: Marginals, previous: Marginals) -> float:
    """Return the sum of the Kullback-Leibler divergences of independent binary variables from `previous`."""
    if marginals is previous:
        return 0.0
    divergences = []
    for key in marginals.keys() | previous.keys():
        q, p = (min(max(each.get(key, 0.0), RESOLUTION), 1 - RESOLUTION) for each in (marginals, previous))
        divergences.append(q * math.log(q / p) + (1 - q) * math.log((1 - q) / (1 - p)))
    return math.fsum(divergences)


def _compute_class_divergence(distribution: Marginals, previous: Marginals) -> float:
    terms = (
        p * math.log(max(p, RESOLUTION) / max(previous.get(value, 0), RESOLUTION))
        for value, p in distribution.items()
    )
    return max(0.0, math.fsum(terms))


def _compute_entropy(probabilities: Iterable[float]) -> float:
    return -math.fsum(p * math.log(p) for p in probabilities if p > 0) + 0.0


def _compute_log_ratio(
    distribution: Marginals, previous: Marginals, min_probability: float = MIN_PROBABILITY
) -> float:
    """By Bayes' rule, this is the surprise of data that the now most probable value makes certain."""
    value = max(distribution, key=distribution.__getitem__)
    return max(0.0, math.log(distribution[value] / max(min_probability, previous.get(value, 0))))


def _predict_visible_outcomes(view: PosteriorView, collision: CollisionPair) -> Marginals:
    """Merge the outcomes that differ only in amounts, or in which other kind they create or remove."""
    probabilities: dict[Hashable, float] = defaultdict(float)
    for outcome, p in view.predict_outcomes(*collision).items():
        probabilities[_describe_outcome(outcome, *collision)] += p
    return probabilities


def _describe_outcome(outcome: ProbeOutcome, mover: SpriteGroup, target: SpriteGroup) -> Hashable:
    count_changes = frozenset(
        (change < 0 and kind in (mover.kind, target.kind) and kind, change > 0)
        for kind, change in outcome.count_changes
    )
    amounts = outcome.points, outcome.health_change, sum(change for _, change in outcome.resource_changes)
    signs = tuple((amount > 0) - (amount < 0) for amount in amounts)
    return count_changes, signs, outcome.is_blocked, outcome.moves_target, bool(outcome.destination)


def _compute_class_probabilities(learner: Learner, snapshot: Snapshot, prior: Prior) -> dict[str, Marginals]:
    """Return each kind's distribution over class signatures. The built-in biases do not select classes."""
    distributions: dict[str, Mapping[Kind, float]] = {
        kind.name: {kind: 1.0} for kind in learner.seen.kinds if kind.sprite_class
    }
    if prior.has_user_biases:
        distributions |= snapshot.search.class_probabilities
    elif choices := learner.sprite_classes.list_choices():
        rates = BaseRates(learner.seen)
        for choice in choices:
            kinds = [kind for kind in choice if isinstance(kind, Kind)]
            scores = [choice[kind] + rates.compute_class_log_rate(kind) for kind in kinds]
            distributions[kinds[0].name] = dict(zip(kinds, normalize_log_scores(scores), strict=True))
    by_signature: dict[str, Marginals] = {}
    for name, distribution in distributions.items():
        by_signature[name] = probabilities = defaultdict[Hashable, float](float)
        for kind, p in distribution.items():
            probabilities[get_class_signature(kind)] += p
    return by_signature
