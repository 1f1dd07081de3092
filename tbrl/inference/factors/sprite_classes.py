"""The hypothesis factor for sprite classes: one posterior for each kind that has shown some behaviour."""

from collections import Counter
from dataclasses import replace

from tbrl.environment.observation import Observation
from tbrl.inference.attribution import WEAPON_RANGE, Attribution, compute_change_distance
from tbrl.inference.factors.class_posterior import ClassPosterior
from tbrl.inference.factors.class_samples import TransitionSampler
from tbrl.inference.factors.class_statistics import DIRECTION_NAMES
from tbrl.inference.factors.protocol import Choice, HypothesisFactor
from tbrl.inference.transition import Transition
from tbrl.language import Dialect, Kind, Params, Theory, get_vocabulary
from tbrl.prior import Hypothesis
from tbrl.prior.base_rates import BaseRates


class SpriteClassFactor(HypothesisFactor):
    def __init__(self, dialect: Dialect) -> None:
        self._vocabulary = get_vocabulary(dialect)
        self._posteriors: dict[str, ClassPosterior] = {}
        self.classes: dict[str, Kind] = {}
        """The adopted declaration of each kind that has a posterior or a given class."""
        self._fixed_names: set[str] = set()
        """The kinds whose whole declaration was given."""
        self._sprite_tick_counts: Counter[str] = Counter()
        self._tested_uses: set[tuple[str | None, frozenset[str]]] = set()
        """Each avatar kind and set of held resources with which `use` has created nothing."""

    def list_choices(self) -> list[Choice]:
        distributions = (posterior.log_likelihoods for posterior in self._posteriors.values())
        return [
            dict[Hypothesis, float](distribution.items()) for distribution in distributions if distribution
        ]

    def adopt_hypothesis(self, choice: Choice, hypothesis: Hypothesis) -> None:
        assert isinstance(hypothesis, Kind)
        self.classes[hypothesis.name] = hypothesis

    def list_given_kinds(self) -> list[str]:
        """Return the kinds whose class an observation gave, with no parameter added by inference."""
        avatars = (
            name
            for name, posterior in self._posteriors.items()
            if posterior.given and self.classes[name].params.keys() <= posterior.given.params.keys()
        )
        return [*self._fixed_names, *avatars]

    def list_presumed_classes(self) -> list[Kind]:
        return [posterior.presumed for posterior in self._posteriors.values() if posterior.presumed]

    def is_confident(self, kind: str) -> bool:
        return kind not in self._posteriors or self._posteriors[kind].is_confident

    def list_untested_actions(self, observation: Observation) -> tuple[str, ...]:
        """Return `use` if the avatar may have a weapon that it has not tried with its current resources."""
        posterior = self._posteriors.get(observation.avatar or "")
        if not posterior or posterior.given or posterior.presumed or posterior.statistics.child_counts:
            return ()
        is_possible = any(
            ("action", "use") in entry.properties for entry in self._vocabulary.classes.values()
        )
        is_tested = (observation.avatar, frozenset(observation.resources)) in self._tested_uses
        return ("use",) if is_possible and not is_tested else ()

    def presume_class(self, kind: Kind) -> None:
        properties = self._vocabulary.classes[str(kind.sprite_class)].properties
        posterior = self._posteriors[kind.name] = ClassPosterior(kind.name, ("avatar",) in properties)
        posterior.is_presumed_to_move = ("moves", "itself") in properties
        self.classes[kind.name] = posterior.presumed = kind

    def start_level(self) -> None:
        for posterior in self._posteriors.values():
            posterior.start_level()

    def add_observation(self, observation: Observation, previous_avatar: str | None) -> None:
        """Start a posterior for a new avatar kind, and take up the classes that `observation` gives."""
        if (avatar := observation.avatar) and avatar not in self._posteriors:
            posterior = self._posteriors[avatar] = ClassPosterior(avatar, is_avatar=True)
            if any(observation.orientation):
                posterior.statistics.first_directions[DIRECTION_NAMES[observation.orientation]] += 1
            if previous_avatar:
                posterior.inherit_class(self._posteriors[previous_avatar])
        for kind in observation.given_classes.values():
            self._add_given_class(kind)

    def observe_transition(self, transition: Transition, attribution: Attribution) -> None:
        previous_observation = transition.previous_observation
        self._sprite_tick_counts.update(
            {kind: len(each) for kind, each in previous_observation.sprites.items()}
        )
        if transition.action == "use" and not _has_adjacent_creation(transition):
            self._tested_uses.add((previous_observation.avatar, frozenset(previous_observation.resources)))
        static_spawners = [
            kind
            for kind, posterior in self._posteriors.items()
            if posterior.statistics.child_counts and not posterior.statistics.speed_counts
        ]
        sampler = TransitionSampler(transition, attribution, self._get_open_posterior, static_spawners)
        sampler.add_avatar_sample()
        sampler.add_event_samples()
        for kind in previous_observation.sprites:
            if kind in self._posteriors and not self._posteriors[kind].statistics.is_avatar:
                sampler.add_idle_samples(self._posteriors[kind])

    def update_posteriors(self, theory: Theory, rates: BaseRates) -> bool:
        """Rescore the kinds that are due, and adopt their best classes. Return whether any was due."""
        has_updated = False
        for kind, posterior in self._posteriors.items():
            posterior.statistics.sprite_tick_count = self._sprite_tick_counts[kind]
            if posterior.update_likelihoods(theory, rates) and posterior.log_likelihoods:
                self.classes[kind], has_updated = next(iter(posterior.log_likelihoods)), True
        return has_updated

    def _add_given_class(self, kind: Kind) -> None:
        """An avatar's class is given without its numbers, so those are still inferred."""
        posterior = self._posteriors.get(kind.name)
        if posterior and posterior.statistics.is_avatar and posterior.given is None:
            posterior.given = kind
            if not posterior.presumed or posterior.presumed.sprite_class != kind.sprite_class:
                posterior.presumed, self.classes[kind.name] = None, kind
                posterior.request_update()
        elif kind.name not in self._fixed_names and not (posterior and posterior.statistics.is_avatar):
            presumed = posterior and posterior.presumed
            self._fixed_names.add(kind.name)
            self._posteriors.pop(kind.name, None)
            is_confirmed = presumed and presumed.sprite_class == kind.sprite_class
            self.classes[kind.name] = (
                replace(kind, params=Params({**presumed.params, **kind.params}))
                if presumed and is_confirmed
                else kind
            )

    def _get_open_posterior(self, kind: str) -> ClassPosterior | None:
        """Return the posterior of `kind`, which may be new, or None if its whole declaration was given."""
        if kind not in self._posteriors and kind not in self._fixed_names:
            self._posteriors[kind] = ClassPosterior(kind)
        return self._posteriors.get(kind)


def _has_adjacent_creation(transition: Transition) -> bool:
    """Return whether a sprite appeared beside the avatar. It may be the product of an unseen weapon."""
    avatar = transition.avatar_change
    return avatar is not None and any(
        not change.before and compute_change_distance(avatar, change) <= WEAPON_RANGE
        for change in transition.changes
    )
