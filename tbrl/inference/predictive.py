"""The posterior's predictions in the planner's terms: rules by pair, terminations, and whole theories."""

from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, cached_property, partial
from random import Random
from typing import cast

import numpy as np

from tbrl.inference.sampling.arrays import Floats
from tbrl.inference.sampling.marginals import Marginals
from tbrl.language import Rule, Termination, Theory, get_effect_properties
from tbrl.prior import Statement


class Predictive:
    """`marginals` with each statement spelt and ordered as in the working `theory`.

    `peers` maps an alternative cause of some observation to the one that `theory` has in its position.
    """

    def __init__(
        self, marginals: Marginals, theory: Theory, peers: Mapping[Statement, Statement], seed: int
    ) -> None:
        self.marginals, self._theory, self._seed = marginals, theory, seed
        measure = marginals.measure
        positions = {statement: index for index, statement in enumerate(theory.statements)}
        self._known: dict[Statement, tuple[int, Statement]] = {}
        for statement in (*peers, *theory.statements):
            self._known[statement] = positions[peers.get(statement, statement)], statement
            if (index := measure.find_index(statement)) is not None:
                self._known[measure.statements[index]] = self._known[statement]
        self._fixed = [statement for statement in theory.statements if measure.find_index(statement) is None]
        """The statements that a deferred grounding lacks. They count as certain."""
        self.predict_collision = cache(self._predict_collision)
        self.sample_theories = cache(self._sample_theories)

    def reweight_samples(self, bias_weights: Floats, max_rule_sets: int) -> Predictive:
        """Return the predictions under other `bias_weights`, with at most `max_rule_sets` for a pair."""
        predictive = copy(self)
        vars(predictive).pop("termination_probabilities", None)
        predictive.marginals = self.marginals.reweight_samples(bias_weights)
        predictive.predict_collision = cache(partial(predictive._predict_collision, max_count=max_rule_sets))
        predictive.sample_theories = cache(predictive._sample_theories)
        return predictive

    @cached_property
    def termination_probabilities(self) -> dict[Termination, float]:
        return {
            statement: probability
            for statement, probability in self.list_probable_statements(0, only_terminations=True).items()
            if isinstance(statement, Termination)
        }

    def list_probable_statements(
        self, min_probability: float, only_terminations: bool = False
    ) -> dict[Statement, float]:
        """With `only_terminations`, the result omits the rules of the measure."""
        probabilities = self.marginals.list_probable_statements(min_probability, only_terminations)
        return dict.fromkeys(self._fixed, 1.0) | {
            self._known.get(statement, (0, statement))[1]: probability
            for statement, probability in probabilities.items()
        }

    def compute_any_probability(self, statements: Sequence[Statement]) -> float:
        """Return the probability of at least one of `statements`. One that is no candidate has none."""
        if any(statement in self._fixed for statement in statements):
            return 1.0
        marginals = self.marginals
        indices = [index for each in statements if (index := marginals.measure.find_index(each)) is not None]
        if len(indices) < 2:
            return float(marginals.probabilities[indices].sum())
        return min(
            1.0, marginals.compute_probability(lambda theories: np.isin(theories, indices).any(axis=1))
        )

    def _predict_collision(
        self, kind: str, other_kind: str, max_count: int | None = None
    ) -> dict[tuple[Rule, ...], float]:
        distribution = self.marginals.compute_pair_distribution(kind, other_kind, max_count)
        fixed_rules = [
            rule
            for rule in self._fixed
            if isinstance(rule, Rule) and {rule.patient, rule.agent} == {kind, other_kind}
        ]
        return {self._order_statements((*fixed_rules, *rules)): p for rules, p in distribution.items()}

    def _sample_theories(self, count: int) -> list[Theory]:
        theories = self.marginals.draw_theories(count, Random(self._seed))
        return [self.build_theory((*self._fixed, *statements)) for statements in theories]

    def build_theory(self, statements: Iterable[Statement]) -> Theory:
        ordered = self._order_statements(statements)
        return replace(
            self._theory,
            rules=tuple(statement for statement in ordered if isinstance(statement, Rule)),
            terminations=tuple(statement for statement in ordered if isinstance(statement, Termination)),
        )

    def _order_statements[T: Statement](self, statements: Iterable[T]) -> tuple[T, ...]:
        ordered = list(statements)
        if len(ordered) > 1:
            ordered.sort(key=self._get_position)
        return cast(tuple[T, ...], tuple(self._known.get(each, (0, each))[1] for each in ordered))

    def _get_position(self, statement: Statement) -> int:
        known = self._known.get(statement)
        return known[0] if known else get_guess_position(statement, self._theory)


def get_guess_position(guess: Statement, theory: Theory) -> int:
    """Return a position before or after the statements of `theory`, so that none of them hides `guess`.

    A rule that blocks goes last, because it must follow any push that it is to undo.
    """
    if isinstance(guess, Termination):
        return len(theory.statements)
    is_blocking = ("blocks", guess.patient) in get_effect_properties(guess, theory.dialect)
    return len(theory.statements) if is_blocking else -1
