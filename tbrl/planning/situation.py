"""Everything that the subgoal generators and the controller read about the current state."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import cached_property

from tbrl.engine import State
from tbrl.inference.predictive import get_guess_position
from tbrl.inference.protocol import Posterior
from tbrl.language import Theory, get_vocabulary
from tbrl.planning.beliefs import KindPair, PosteriorView, RuleGuess
from tbrl.planning.config import PlannerConfig
from tbrl.planning.model.board import SpriteGroup
from tbrl.planning.model.kinds import can_walk
from tbrl.planning.model.navigation import Navigation, build_stacks
from tbrl.planning.model.option_model import AbstractState
from tbrl.planning.model.static_abstraction import StaticAbstraction, is_level_still
from tbrl.planning.model.suspension import compute_jump_distance, list_suspendable_kinds
from tbrl.planning.rewards import RewardModel
from tbrl.planning.search.plan_search import PlanSearch


class ModelCache:
    """Keeps the last model of each name for as long as its key is equal."""

    def __init__(
        self, posterior: Posterior, check_deadline: Callable[[], None], config: PlannerConfig
    ) -> None:
        self._config = config
        self._posterior, self.check_deadline = posterior, check_deadline
        self.evidence = posterior.evidence
        self._beliefs: PosteriorView | None = None
        self._models: dict[Hashable, tuple[object, object]] = {}

    def get_beliefs(self) -> PosteriorView:
        beliefs, evidence = self._beliefs, self.evidence
        if beliefs is None or (beliefs.version, beliefs.level) != (evidence.version, evidence.level):
            self._beliefs = beliefs = PosteriorView(self._posterior, self._config, beliefs)
        return beliefs

    def get_model[T](self, name: Hashable, key: object, build_model: Callable[[], T]) -> T:
        if name not in self._models or self._models[name][0] != key:
            self._models[name] = key, build_model()
        return self._models[name][1]  # type: ignore[return-value]


class Situation:
    """The models for one tick, each built on first use. The avatar must be alive.

    With `doubts_evidence`, collisions whose outcome seems certain are worth repeating. Without
    `uses_guesses`, plans assume no unobserved rule or loss.
    """

    def __init__(
        self,
        models: ModelCache,
        config: PlannerConfig,
        doubts_evidence: bool = False,
        *,
        uses_guesses: bool = True,
    ) -> None:
        self._models, self.config, self.doubts_evidence = models, config, doubts_evidence
        self._uses_guesses, self.check_deadline = uses_guesses, models.check_deadline
        self.evidence, self.beliefs = models.evidence, models.get_beliefs()
        self.tick, self.observation = self.evidence.tracker.tick, self.evidence.tracker.observation
        assert self.observation.avatar is not None
        self.avatar = SpriteGroup(self.observation.avatar, tuple(sorted(self.observation.resources.items())))
        self.is_still = is_level_still(self.evidence, self.beliefs, self.avatar.kind)

    @cached_property
    def can_walk(self) -> bool:
        """Whether the avatar can follow a route of the static abstraction."""
        return can_walk(self.beliefs.kinds[self.avatar.kind])

    @cached_property
    def has_dynamic_classes(self) -> bool:
        """Whether the dialect has classes that move by themselves, so that waiting can change something."""
        classes = get_vocabulary(self.beliefs.theory.dialect).classes
        return any(("moves", "itself") in entry.properties for entry in classes.values())

    @cached_property
    def is_deterministic(self) -> bool:
        return self.exact_search.is_deterministic(self.evidence.state)

    def get_static_context(self, doubling_count: int) -> Hashable:
        """A key that changes when a failed search of the static abstraction may have become solvable."""
        beliefs, sprites = self.beliefs, self.observation.sprites
        counts = frozenset((kind, len(sprites[kind])) for kind in sprites.keys() - beliefs.dynamic_kinds)
        crossable_pairs = len(beliefs.untested_pairs) if self.has_dynamic_classes else 0
        period = self.tick // (self.config.subgoal_timeout << doubling_count)
        return beliefs.theory, self.avatar, counts if self.is_still else period, crossable_pairs

    def count_sprites(self, kinds: frozenset[str]) -> int:
        return sum(len(self.observation.sprites.get(kind, ())) for kind in kinds)

    @cached_property
    def rewards(self) -> RewardModel:
        key = self.beliefs, self.evidence.level, self.avatar
        return self._models.get_model(
            "rewards", key, lambda: RewardModel(self.beliefs, self.observation, self.avatar, self.config)
        )

    def list_suspendable_kinds(self, tick_count: int) -> list[str]:
        """Return the kinds that a search of `tick_count` ticks need only simulate near the avatar."""
        if not self.config.suspend_distant_sprites or self._jump_distance <= tick_count:
            return []
        return self._models.get_model(
            "suspendable kinds",
            self.beliefs,
            lambda: list_suspendable_kinds(self.beliefs, self.rewards.controlled_kinds),
        )

    @cached_property
    def _jump_distance(self) -> float:
        return compute_jump_distance(self.beliefs, self.observation, self.avatar)

    @cached_property
    def navigation(self) -> Navigation:
        excluded_kinds = self.beliefs.dynamic_kinds | self.rewards.controlled_kinds
        sprites = {
            kind: cells for kind, cells in self.observation.sprites.items() if kind not in excluded_kinds
        }
        width, height = self.observation.width, self.observation.height
        stacks = self._models.get_model(
            "stacks", (sprites, width, height), lambda: build_stacks(sprites, width, height)
        )
        return Navigation(self.evidence, self.beliefs, self.rewards, self.avatar, stacks, self.config)

    @cached_property
    def abstraction(self) -> StaticAbstraction:
        return self._models.get_model(
            "abstraction", self.beliefs.theory, lambda: StaticAbstraction(self.beliefs)
        )

    @cached_property
    def static_state(self) -> State:
        """The current state in the static abstraction."""
        return (
            self.evidence.state
            if self.is_still
            else self.abstraction.project_state(self.evidence, self.avatar)
        )

    @cached_property
    def static_search(self) -> PlanSearch:
        """The search in the static abstraction, which avoids all untested collisions."""
        return self._get_search("static", self._static_theory, self.beliefs.untested_pairs)

    @cached_property
    def abstract_state(self) -> AbstractState:
        return self.static_search.option_model.get_abstract_state(self.static_state)

    @cached_property
    def exact_search(self) -> PlanSearch:
        """The search under the working theory, with its moving sprites."""
        if self.is_still:
            return self.static_search
        return self._get_search("exact", self.beliefs.theory, self.beliefs.untested_pairs)

    @cached_property
    def guess_probabilities(self) -> dict[KindPair, float]:
        """The probability of a rule on each untested pair that `confident_search` relies on."""
        return {pair: probability for pair, (_, probability) in self._guesses.items()}

    @cached_property
    def confident_search(self) -> PlanSearch:
        """As `static_search`, but with the unobserved rules and losses that the posterior expects."""
        losses = self.beliefs.guess_losses(self.config.confidence) if self._uses_guesses else []
        if not self._guesses and not losses:
            return self.static_search
        theory = replace(self._static_theory, terminations=(*losses, *self._static_theory.terminations))
        positions = {
            rule: index
            for index, rule in enumerate(theory.rules)
            if frozenset((rule.patient, rule.agent)) not in self._guesses
        } | {rule: get_guess_position(rule, theory) for rules, _ in self._guesses.values() for rule in rules}
        rules = sorted(positions, key=positions.__getitem__)
        return self._get_search(
            "confident",
            replace(theory, rules=tuple(rules)),
            self.beliefs.untested_pairs.difference(self._guesses),
        )

    @cached_property
    def confident_state(self) -> AbstractState:
        return self.confident_search.option_model.get_abstract_state(self.static_state)

    @property
    def _static_theory(self) -> Theory:
        return self.beliefs.theory if self.is_still else self.abstraction.theory

    @cached_property
    def _guesses(self) -> dict[KindPair, RuleGuess]:
        """Plans rely on unobserved rules only once some winning count is probable."""
        beliefs, confidence = self.beliefs, self.config.confidence
        if not self._uses_guesses or not any(
            counter.is_win and p >= confidence for counter, p in beliefs.count_terminations.items()
        ):
            return {}
        kinds = {name for pair in beliefs.untested_pairs for name in pair} - beliefs.dynamic_kinds
        return self._models.get_model(
            "guesses", beliefs, lambda: beliefs.guess_rules(kinds, self.config.min_guess_probability)
        )

    def _get_search(self, name: str, theory: Theory, untested_pairs: frozenset[KindPair]) -> PlanSearch:
        level, models = self.evidence.level, self._models
        return models.get_model(
            name,
            (theory, level, untested_pairs),
            lambda: PlanSearch(theory, level, self.config, models.check_deadline, untested_pairs),
        )
