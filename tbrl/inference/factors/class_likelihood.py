"""The likelihood of a kind's observed updates under candidate classes, by successive elimination."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

from tbrl.engine import Pose, Predicate, Rules, State
from tbrl.engine.report import parse_inventory
from tbrl.engine.serialization import format_inventory
from tbrl.engine.terms import RawTerm, format_compound
from tbrl.inference.learning_table import get_parameter_statistics
from tbrl.language import Dialect, Kind, Params, Theory, get_vocabulary
from tbrl.prior import Inventory

_compute_likelihoods = Predicate("class_likelihood", "class_likelihoods", "agent/class_likelihood.pl")
_predict_updates = Predicate("class_likelihood", "predict_updates", "agent/class_likelihood.pl", brief=True)
get_initial_age = Predicate("class_likelihood", "initial_age", "agent/class_likelihood.pl", brief=True)
"""Given rules, a parent and a child kind, return 1 if a child is updated in the tick of its creation."""
get_cell_size = Predicate("class_likelihood", "get_cell_size", "agent/class_likelihood.pl", brief=True)
"""Given a state, return the width of a cell in pixels."""

NOISE_PROBABILITY = 0.02
"""The probability of an update that the class forbids, as when a rule was not noticed."""
PRUNING_LOG_MARGIN = 10.0
"""A candidate is not scored on further samples while its log score is this far below the best."""
_MARGIN_GROWTH = 0.3
"""The share of the best candidate's own loss that widens the margin, since a rival can recover that loss."""


class Situation(NamedTuple):
    """A sprite that is about to be updated."""

    state: State
    tick: int
    pose: Pose
    action: str = "wait"
    inventory: Inventory = ()

    def to_term(self) -> RawTerm:
        inventory = format_inventory(self.inventory)
        return format_compound(
            "situation", self.state, self.tick, self.pose.to_term(), self.action, inventory
        )


class UpdateSample(NamedTuple):
    """An observed update: see `class_likelihoods/4` in prolog/agent/class_likelihood.pl."""

    situation: Situation
    move: tuple[float, float] | str
    orientation: tuple[int, int] = (0, 0)
    children: Sequence[tuple[str, float, float]] = ()
    obstacles: Sequence[tuple[int, int]] = ()

    def to_term(self) -> RawTerm:
        return format_compound("sample", self.situation.to_term(), *self[1:])


class Update(NamedTuple):
    """A predicted update."""

    dx: float
    dy: float
    orientation: tuple[int, int]
    is_alive: bool
    children: tuple[tuple[str, float, float], ...]
    inventory: Inventory


def predict_updates(rules: Rules, requests: Sequence[tuple[str, Situation]]) -> list[list[Update]]:
    """Return the possible updates of each (kind, situation) under the classes of `rules`."""
    terms = [format_compound("-", kind, situation.to_term()) for kind, situation in requests]
    return [
        list(map(_parse_update, updates)) for updates in (_predict_updates(rules, terms) if terms else ())
    ]


def _parse_update(fields: Any) -> Update:
    dx, dy, (x, y), status, children, inventory = fields
    return Update(
        dx,
        dy,
        (round(x), round(y)),
        status == "alive",
        tuple(map(tuple, children)),
        parse_inventory(inventory),
    )


def _sum_log_likelihoods(likelihoods: Iterable[float]) -> float:
    return sum(math.log(NOISE_PROBABILITY + likelihood) for likelihood in likelihoods)


class ClassScorer:
    """Scores declarations of one kind on a growing list of samples. Each pair is simulated only once."""

    def __init__(self) -> None:
        self.samples: list[UpdateSample] = []
        self._likelihoods: dict[Kind, list[float]] = {}
        self._options: Params | None = None

    def compute_log_likelihoods(self, log_priors: Mapping[Kind, float], theory: Theory) -> dict[Kind, float]:
        """Return each candidate's log-likelihood. A pruned one keeps its distance from the best."""
        if theory.options != self._options:
            self._likelihoods, self._options = {}, theory.options
        scores, live_kinds, end = dict.fromkeys(log_priors, 0.0), list(log_priors), 0
        while end < len(self.samples):
            start, end = end, min(len(self.samples), 2 * end + 4)
            self._simulate_samples(live_kinds, end, theory)
            live_scores = {kind: _sum_log_likelihoods(self._likelihoods[kind][:end]) for kind in live_kinds}
            best_kind = max(live_kinds, key=lambda kind: log_priors[kind] + live_scores[kind])
            best_gain = _sum_log_likelihoods(self._likelihoods[best_kind][start:end])
            scores = {kind: live_scores.get(kind, score + best_gain) for kind, score in scores.items()}
            min_score = log_priors[best_kind] + (1 + _MARGIN_GROWTH) * scores[best_kind] - PRUNING_LOG_MARGIN
            live_kinds = [kind for kind in scores if log_priors[kind] + scores[kind] > min_score]
        return scores

    def compute_error_rate(self, kind: Kind, theory: Theory) -> float:
        """Return the fraction of the samples that `kind` cannot produce."""
        self._simulate_samples([kind], len(self.samples), theory)
        return self._likelihoods[kind].count(0) / max(1, len(self.samples))

    def _simulate_samples(self, kinds: Sequence[Kind], end: int, theory: Theory) -> None:
        """The engine enumerates one random choice, so a class with a noise rate is a mixture of two."""
        mixtures = {kind: _split_mixture(kind, theory) for kind in kinds}
        self._simulate_components(dict.fromkeys(chain.from_iterable(mixtures.values())), end, theory)
        for kind, weights in mixtures.items():
            if kind not in weights:
                columns = zip(*(self._likelihoods[each][:end] for each in weights), strict=True)
                self._likelihoods[kind] = [math.sumprod(weights.values(), column) for column in columns]

    def _simulate_components(self, kinds: Iterable[Kind], end: int, theory: Theory) -> None:
        kinds_by_start: dict[int, list[Kind]] = {}
        for kind in kinds:
            if (start := len(self._likelihoods.setdefault(kind, []))) < end:
                kinds_by_start.setdefault(start, []).append(kind)
        for start, candidates in kinds_by_start.items():
            declarations, terms = [], []
            for index, kind in enumerate(candidates):
                params = dict(kind.params)
                rate = params.pop(_find_parameter(kind.sprite_class, "spawn_rate", theory.dialect), 1)
                declarations.append(Kind(f"h{index}", kind.sprite_class, Params(params)))
                terms.append(format_compound("-", f"h{index}", float(str(rate))))
            rules = Rules(replace(theory, kinds=(*theory.kinds, *declarations), rules=(), terminations=()))
            rows = _compute_likelihoods(
                rules, terms, [sample.to_term() for sample in self.samples[start:end]]
            )
            for kind, row in zip(candidates, rows, strict=True):
                self._likelihoods[kind] += row


@cache
def _find_parameter(sprite_class: str | None, statistic: str, dialect: Dialect) -> str:
    """Return the name of the parameter of `sprite_class` that `statistic` estimates, or ""."""
    statistics = get_parameter_statistics(get_vocabulary(dialect).classes[str(sprite_class)])
    return next((name for name, each in statistics.items() if each == statistic), "")


def _split_mixture(kind: Kind, theory: Theory) -> dict[Kind, float]:
    """Return the weights of the declarations that always and never move at random, or `kind` alone."""
    params, name = dict(kind.params), _find_parameter(kind.sprite_class, "noise_rate", theory.dialect)
    if not 0 < (rate := float(str(params.pop(name, 0)))) < 1:
        return {kind: 1}
    return {
        replace(kind, params=Params(params)): 1 - rate,
        replace(kind, params=Params({**params, name: 1})): rate,
    }
