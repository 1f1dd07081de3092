"""The likelihood of each candidate class of one kind, updated at geometrically spaced sample counts."""

from collections import Counter
from dataclasses import replace
from itertools import product

from tbrl.inference.factors.class_likelihood import ClassScorer, UpdateSample
from tbrl.inference.factors.class_statistics import ClassStatistics
from tbrl.language import Kind, Params, Theory, get_vocabulary
from tbrl.prior.base_rates import BaseRates

MAX_EVENT_COUNT = 64
"""How many moves, spawns and expiries of a kind are scored on each level."""
MAX_CONTESTED_EVENT_COUNT = 220
"""The same, while a class that predicts differently is within `_CONTESTED_LOG_MARGIN` of the best."""
_CONTESTED_LOG_MARGIN = 7.0
CONFIDENT_EVENT_COUNT = 10
"""After this many, the best class is trusted to say what a sprite would have done."""
MAX_ERROR_RATE = 0.3
"""A presumed class is abandoned if it cannot produce more than this fraction of the samples."""
_MAX_CARRIED_LOG_RATIO = 8.0
"""The limit on what earlier levels count against a class, since a new level may show a new behaviour."""
_MIN_IDLE_LOG_LIKELIHOOD = -9.0
"""A presumed moving class is abandoned if it is less likely than this that no sprite has moved yet."""
_MISATTRIBUTION_LOG_PROBABILITY = -3.0
"""That a rule created a sprite which was taken for a child."""
_LATE_UPDATE_COUNTS = (2, 4, 8, 16)
"""The numbers of first moves, beyond `MAX_EVENT_COUNT`, at which the classes are scored again."""
_RANGE_SAMPLE_COUNT = 24
"""How many further moves are scored on each side of an estimated range."""
_MAX_CONTENDERS, _MIN_REFUTING_COUNT = 4, 3
_RARE_LOG_RATE, _RARE_EVENT_COUNT = -4.0, 24
"""A candidate with a lower base rate than the best by this much is scored only after this many events."""


class ClassPosterior:
    """`given` is a class that an observation revealed, with some of its parameters."""

    def __init__(self, name: str, is_avatar: bool = False) -> None:
        self.name, self.statistics = name, ClassStatistics(is_avatar)
        self.given: Kind | None = None
        self.presumed: Kind | None = None
        """The class of an initial theory, which is kept until the samples contradict it."""
        self.is_presumed_to_move = False
        self.log_likelihoods: dict[Kind, float] = {}
        """For the best candidates, and the best of each class. The most probable is first."""
        self.total_event_count = self._late_first_move_count = 0
        self._response_counts: Counter[object] = Counter()
        self._range_sample_counts: Counter[bool] = Counter()
        self._carried_scores: dict[object, float] = {}
        self._scorer, self._event_count, self._next_update_count = ClassScorer(), 0, 1
        self._summary: object = None
        self._is_contested = False

    @property
    def needs_samples(self) -> bool:
        return self._event_count < (MAX_CONTESTED_EVENT_COUNT if self._is_contested else MAX_EVENT_COUNT)

    @property
    def needs_idle_sample(self) -> bool:
        """Whether a tick in which a sprite did nothing would balance the events."""
        return self.needs_samples and len(self._scorer.samples) < 2 * self._event_count + 2

    @property
    def is_confident(self) -> bool:
        return self.presumed is not None or self.total_event_count >= CONFIDENT_EVENT_COUNT

    def start_level(self) -> None:
        """Replace the samples by a summary, if they have filled the budget."""
        if self._event_count < MAX_EVENT_COUNT or self.presumed:
            return
        best_score = max(self.log_likelihoods.values(), default=0)
        self._carried_scores = {
            get_class_signature(kind): max(0, _MAX_CARRIED_LOG_RATIO + score - best_score)
            for kind, score in reversed(self.log_likelihoods.items())
        }
        self._scorer, self._event_count, self._next_update_count = ClassScorer(), 0, 16

    def inherit_class(self, predecessor: ClassPosterior) -> None:
        """Favour the class of the avatar's previous kind."""
        self._carried_scores = {
            get_class_signature(kind): 3.0 for kind in list(predecessor.log_likelihoods)[:1]
        }
        self.statistics.speed_counts.update(dict.fromkeys(filter(None, [predecessor.statistics.speed]), 1))

    def add_sample(self, sample: UpdateSample, is_event: bool = True) -> None:
        self._scorer.samples.append(sample)
        self._event_count += is_event
        self.total_event_count += is_event

    def request_first_move_sample(self) -> bool:
        """Return whether to sample a sprite's first move, which alone shows how its direction is chosen."""
        if self.needs_samples:
            return True
        self._late_first_move_count += 1
        if self._late_first_move_count in _LATE_UPDATE_COUNTS:
            self.request_update()
        return self._late_first_move_count <= max(_LATE_UPDATE_COUNTS)

    def request_range_sample(self, distance: float) -> bool:
        """Return whether to sample a move at `distance` from the avatar, to test the estimated range."""
        if (limit := self.statistics.range_estimator.distance) is None:
            return False
        self._range_sample_counts[distance <= limit] += 1
        if (count := self._range_sample_counts[distance <= limit]) == _RANGE_SAMPLE_COUNT:
            self.request_update()
        return count <= _RANGE_SAMPLE_COUNT

    def count_response(self, response: object) -> int:
        """Count one more occurrence of an avatar's `response` to an action, and return the total."""
        self._response_counts[response] += 1
        return self._response_counts[response]

    def request_update(self) -> None:
        self._summary = None

    def update_likelihoods(self, theory: Theory, rates: BaseRates) -> bool:
        """Rescore if the events have grown by half or a statistic has changed. Return whether it did."""
        summary = self.statistics.summarize_behaviour()
        if self._event_count < self._next_update_count and summary == self._summary:
            return False
        self._summary = summary
        if self._event_count >= self._next_update_count:
            self._next_update_count = self._event_count + 1 + self._event_count // 2
        if self.presumed and self._is_presumption_consistent(self.presumed, theory):
            self.log_likelihoods = {self.presumed: 0}
            return True
        self.presumed, self.is_presumed_to_move = None, False
        log_rates = {kind: rates.compute_class_log_rate(kind) for kind in self._list_candidates(theory)}
        min_log_rate = max(log_rates.values(), default=0) + _RARE_LOG_RATE
        classes = get_vocabulary(theory.dialect).classes
        carried_scores = {
            kind: self._carried_scores.get(get_class_signature(kind), 0.0)
            + _MISATTRIBUTION_LOG_PROBABILITY
            * self.statistics.count_unexplained_children(classes[str(kind.sprite_class)])
            for kind, log_rate in log_rates.items()
            if log_rate > min_log_rate or self.total_event_count >= _RARE_EVENT_COUNT
        }
        log_priors = {kind: log_rates[kind] + score for kind, score in carried_scores.items()}
        scores = self._scorer.compute_log_likelihoods(log_priors, theory) if log_priors else {}
        ranked_kinds = sorted(scores, key=lambda kind: -scores[kind] - log_priors[kind])
        self._is_contested = any(
            kind.sprite_class != best.sprite_class
            and scores[kind] != scores[best]
            and scores[kind] + log_priors[kind] > scores[best] + log_priors[best] - _CONTESTED_LOG_MARGIN
            for best, kind in product(ranked_kinds[:1], ranked_kinds)
        )
        best_by_class = {kind.sprite_class: kind for kind in reversed(ranked_kinds)}
        self.log_likelihoods = {
            kind: scores[kind] + carried_scores[kind]
            for rank, kind in enumerate(ranked_kinds)
            if rank < _MAX_CONTENDERS or best_by_class[kind.sprite_class] is kind
        } or self.log_likelihoods
        return True

    def _list_candidates(self, theory: Theory) -> list[Kind]:
        candidates = list(self.statistics.generate_classes(self.name, theory.dialect))
        if (given := self.given) is None:
            return candidates
        matches = (kind for kind in candidates if kind.sprite_class == given.sprite_class)
        completed = [replace(kind, params=Params({**kind.params, **given.params})) for kind in matches]
        return completed or [given]

    def _is_presumption_consistent(self, presumed: Kind, theory: Theory) -> bool:
        """A few samples refute it if it produces none of them, and more if it fails on too many."""
        if self._event_count < _MIN_REFUTING_COUNT:
            return True
        if self.is_presumed_to_move and not self.statistics.speed_counts:
            log_likelihood = self._scorer.compute_log_likelihoods({presumed: 0}, theory)[presumed]
            if log_likelihood < _MIN_IDLE_LOG_LIKELIHOOD:
                return False
        error_rate = self._scorer.compute_error_rate(presumed, theory)
        return error_rate < 1 and (error_rate <= MAX_ERROR_RATE or self._event_count < CONFIDENT_EVENT_COUNT)


def get_class_signature(kind: Kind) -> object:
    """Return the class of `kind`, with the kinds and directions that its parameters name."""
    return kind.sprite_class, *(
        value for name, value in kind.params.items() if isinstance(value, str | tuple) and name != "color"
    )
