"""The learner: it passes each transition to the hypothesis factors, and keeps the belief state current."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import product

from tbrl.engine import Collision, Rules
from tbrl.environment.cues import CueTracker
from tbrl.environment.observation import PLAYER, InitialTheory, Observation
from tbrl.environment.observation_modes import ObservationMode
from tbrl.inference.actors import ClassBeliefs, ParticipantFinder
from tbrl.inference.attribution import Attribution, attribute_changes
from tbrl.inference.behaviours import get_behaviours, list_refuted_assumptions
from tbrl.inference.belief_state import BeliefState, get_dynamic_kinds
from tbrl.inference.collision_finder import generate_replayed_collisions, generate_revealed_collisions
from tbrl.inference.equivalence import find_aliases
from tbrl.inference.evidence import Evidence
from tbrl.inference.explanation import apply_explanation
from tbrl.inference.factors.interactions import InteractionFactor
from tbrl.inference.factors.protocol import HypothesisFactor
from tbrl.inference.factors.sprite_classes import SpriteClassFactor
from tbrl.inference.factors.terminations import TerminationFactor
from tbrl.inference.game_options import OptionEstimator
from tbrl.inference.joint_selection import JointSelector
from tbrl.inference.kind_table import KindDeclarer, KindTable
from tbrl.inference.learning_table import find_parameter
from tbrl.inference.likelihood import Replay
from tbrl.inference.participant_grouper import RuleIndex
from tbrl.inference.scene import Scene
from tbrl.inference.scene_builder import SceneBuilder
from tbrl.inference.score_assignment import assign_score
from tbrl.inference.spawn_poses import set_spawn_poses
from tbrl.inference.sprite_tracker import SpriteTracker
from tbrl.inference.state_estimator import StateEstimator
from tbrl.inference.transition import Transition
from tbrl.language import EDGE, Dialect, Kind, Rule, Theory, get_hierarchy, get_vocabulary
from tbrl.prior import Choice, EvidenceSummary, Hypothesis, Inventory, Prior, Statement, replace_statements
from tbrl.prior.base_rates import BaseRates
from tbrl.prior.bias_inputs import (
    drop_unweighted_files,
    reads_cues,
    weigh_user_symbols,
)
from tbrl.prior.effect_forms import is_idle_effect, list_push_effects


class Learner(BeliefState):
    """`seen` is the working theory: the most probable explanation of the evidence, with no further guess."""

    def __init__(self, dialect: Dialect, mode: ObservationMode, prior: Prior) -> None:
        super().__init__(dialect)
        prior = drop_unweighted_files(prior)
        self.mode, self._dialect, self.evidence = mode, dialect, Evidence()
        self.inventories, self.obstacles = self.evidence.inventories, self.evidence.obstacles
        self.min_counts = self.evidence.min_counts
        self.interactions = InteractionFactor(self.evidence, mode, dialect, weigh_user_symbols(prior))
        self.sprite_classes = SpriteClassFactor(dialect)
        self.terminations = TerminationFactor(self.evidence, mode, dialect)
        self._factors: Sequence[HypothesisFactor] = self.interactions, self.sprite_classes, self.terminations
        self._kinds, self._options = KindTable(dialect), OptionEstimator()
        self.cue_tracker, self._reads_cues = CueTracker(), reads_cues(prior)
        self._class_theory = Theory(dialect)
        """The SpriteSet and options, without the settings that the rules add."""
        self._selector = JointSelector(prior, *self._factors)
        self._has_stepped = False
        self._previous_level: object = None
        self._theory_key: object = None

    @property
    def has_unexplained_transition(self) -> bool:
        """Whether something has happened that no theory within reach of the search explains."""
        return bool(self.terminations.unexplained_count or self.interactions.count_unexplained_scenes())

    def list_presumed(self) -> list[Hypothesis]:
        """Return the classes of the initial theory that still stand, and its statements that never fired."""
        return [
            *self.sprite_classes.list_presumed_classes(),
            *self.interactions.presumed_rules,
            *self.terminations.list_presumed(),
        ]

    def set_initial_theory(self, initial: InitialTheory) -> None:
        """Presume the statements and classes of `initial` until an observation contradicts them."""
        theory = initial.theory
        self._kinds.add_observation(
            Observation(0, 0, {}, None, colours=initial.colours, groups=initial.groups)
        )
        self._kinds.avatars.update(
            dict.fromkeys(kind.name for kind in theory.kinds if get_hierarchy(theory)[kind.name].is_avatar)
        )
        self._kinds.set_order([kind.name for kind in theory.kinds])
        for kind in theory.kinds if initial.has_classes else ():
            self.sprite_classes.presume_class(kind)
        self.interactions.presume_rules(filter(self._is_informative, theory.rules))
        self.terminations.presume_terminations(theory.terminations)
        self._options.presumed_options = theory.options if initial.has_classes else None
        self.closed_world_kinds = set(initial.colours)
        self._declare_kinds()

    def relax_initial_theory(self) -> bool:
        was_closed, self.closed_world_kinds = bool(self.closed_world_kinds), set()
        self.version += was_closed
        return was_closed

    def start_episode(self, observation: Observation) -> None:
        """Reset the tracker and the state estimate to the first `observation` of an episode."""
        self.tracker, self.level = SpriteTracker(observation), observation.to_level()
        if self.level != self._previous_level:
            self.sprite_classes.start_level()
        self._previous_level = self.level
        self.cue_tracker.start_episode(observation)
        self._add_kinds(observation, previous_avatar=None)
        self._update_classes()
        self._update_theory()
        for pose in self.tracker.poses.get(observation.avatar or "", {}).values():
            keys = self.tracker.find_overlapping(pose.x, pose.y)
            self.evidence.passable[str(observation.avatar)].update(
                kind for kind, _ in keys if kind != observation.avatar
            )
        self._estimator = StateEstimator(self.rules, self.level, self.tracker)
        self.state = self._estimator.state
        self.prediction_error_count += 1
        self.untested_actions = self.sprite_classes.list_untested_actions(observation)

    def observe_transition(self, action: str, observation: Observation) -> list[Statement]:
        """Learn from the result of `action`. Return the statements that are new in the working theory."""
        previous_theory, previous_observation = self.seen, self.tracker.observation
        self.cue_tracker.observe_frame(observation)
        behaviours = self._behaviours
        changes = self.tracker.update_tracks(observation, behaviours.speeds, behaviours.children)
        transition = Transition(
            self.tracker,
            previous_observation,
            action,
            changes,
            self.evidence.passable,
            self.state,
            self.rules,
        )
        if self._add_kinds(observation, previous_observation.avatar) | self._options.add_changes(changes):
            self._update_theory()
        fired = tuple(filter(self._is_informative, observation.fired))
        attribution = attribute_changes(
            transition, behaviours, fired if self.mode.reveals_rules else None, self._dialect
        )
        set_spawn_poses(transition, attribution, self.rules)
        self.sprite_classes.observe_transition(transition, attribution)
        self._update_classes()
        self.interactions.add_revealed_rules(fired)
        scenes = self._build_scenes(transition, attribution)
        self.interactions.observe_scenes(scenes)
        self.terminations.observe_transition(transition, self.seen, self._rates)
        self._kinds.inferred_groups = self.terminations.inferred_parents
        self.max_ticks = self.evidence.max_ticks
        self.win_count += observation.outcome == "win"
        if not self._selector.is_current(self.seen.cues):
            self._select_hypotheses()
        self._update_theory()
        self._forget_collisions(previous_theory)
        self._record_collisions(scenes, transition)
        self.terminations.record_min_counts(observation, self.seen)
        self.prediction_error_count += self._estimator.update_state(action, self.rules)
        self.state = self._estimator.state
        self.untested_actions = self.sprite_classes.list_untested_actions(observation)
        self._has_stepped = True
        if self.seen is previous_theory:
            return []
        return [
            statement for statement in self.seen.statements if statement not in previous_theory.statements
        ]

    def list_choices(self) -> list[Choice]:
        return [choice for factor in self._factors for choice in factor.list_choices()]

    def summarize_evidence(self) -> EvidenceSummary:
        """Return the evidence in the terms of the prior: the certain statements, and the open choices."""
        disjunctions = [
            statements
            for choice in self.list_choices()
            if (statements := tuple(each for each in choice if not isinstance(each, Kind)))
        ]
        uncertain_statements = {statement for statements in disjunctions for statement in statements}
        certain_statements = (
            statement for statement in self.seen.statements if statement not in uncertain_statements
        )
        inventories: dict[tuple[str, str], set[Inventory]] = {
            (kind, other_kind): {()}
            for kind, other_kind in product(sorted(self.closed_world_kinds), repeat=2)
        }
        inventories.update((pair, set(held)) for pair, held in self.inventories.items())
        return EvidenceSummary(
            replace_statements(self.seen, certain_statements),
            inventories,
            dict(self.min_counts),
            set(self.obstacles),
            self.max_ticks,
            disjunctions,
            self._find_masked_rules(),
            aliases=find_aliases(disjunctions, self.seen),
        )

    def create_declarer(self) -> KindDeclarer:
        """Return a declarer for the current kinds, which later observations do not affect."""
        kind_table, adopted_classes = deepcopy(self._kinds), dict(self.sprite_classes.classes)
        explanation = self.interactions.explanation
        return lambda classes, rules: apply_explanation(
            kind_table.declare_kinds({**adopted_classes, **classes}),
            explanation._replace(rules=rules),
            self._dialect,
        )

    def _find_masked_rules(self) -> set[Rule]:
        """Return the pushes that the avatar has tried only where they would have been blocked."""
        return {
            Rule(kind, avatar, effect)
            for (avatar, kind), is_masked in self.evidence.blocked_pushes.items()
            if is_masked and not self.mode.reveals_rules and kind not in self._rule_index.pushable_kinds
            for effect in list_push_effects(self._dialect)
        }

    def _add_kinds(self, observation: Observation, previous_avatar: str | None) -> bool:
        previous_classes = dict(self.sprite_classes.classes)
        self.sprite_classes.add_observation(observation, previous_avatar)
        has_new_kinds = self._kinds.add_observation(observation)
        if has_new_kinds or previous_classes != self.sprite_classes.classes:
            self._declare_kinds()
            return True
        return False

    def _declare_kinds(self) -> None:
        theory = Theory(self._dialect, self._kinds.declare_kinds(self.sprite_classes.classes))
        theory = replace(theory, options=self._options.estimate_options(theory, self.evidence))
        if theory != self._class_theory:
            self._class_theory, self._rates = theory, BaseRates(theory)
            self.interactions.set_classes(theory)

    def _update_classes(self) -> None:
        """Rescore the classes that are due, and forget the scenes that a changed class invalidates."""
        previous_classes = dict(self.sprite_classes.classes)
        if not self.sprite_classes.update_posteriors(self._class_theory, self._rates):
            return
        if self._selector.selects_classes:
            self._select_hypotheses()
        if previous_classes == self.sprite_classes.classes:
            return
        previous_theory = self._class_theory
        self._declare_kinds()
        self.interactions.discard_scenes(list_refuted_assumptions(previous_theory, self._class_theory))
        self._update_theory()

    def _select_hypotheses(self) -> None:
        if choices := self._selector.list_choices():
            self._update_theory()
            self._selector.select_hypotheses(choices, self.summarize_evidence())

    def _update_theory(self) -> None:
        """Rebuild `seen`. A new kind's count was 0 until now, or 1 if it is counted as the avatar."""
        explanation, terminations = self.interactions.explanation, self.terminations.terminations
        classes = dict(self.sprite_classes.classes)
        cues = self.cue_tracker.get_cues() if self._reads_cues else frozenset()
        key = classes, self._class_theory, explanation, terminations, self._options.cell_size, cues
        if key == self._theory_key:
            return
        self._declare_kinds()
        self._theory_key = classes, self._class_theory, *key[2:]
        kinds = apply_explanation(self._class_theory.kinds, explanation, self._dialect)
        theory = replace(
            self._class_theory, kinds=kinds, rules=explanation.rules, terminations=terminations, cues=cues
        )
        self.presumed_pairs = {
            frozenset((rule.patient, rule.agent)) for rule in self.interactions.presumed_rules
        }
        if theory == self.seen:
            return
        previous_names = {kind.name for kind in self.seen.kinds}
        for kind, is_win in product(kinds if self._has_stepped else (), (True, False)):
            if kind.sprite_class and kind.name not in previous_names:
                self.min_counts[kind.name, is_win] = int(kind.parent == PLAYER)
        self.seen, self.rules, self.has_dynamic_kinds = theory, Rules(theory), bool(get_dynamic_kinds(theory))
        self._rule_index, self._behaviours = RuleIndex(theory.rules, self._dialect), get_behaviours(theory)
        self.version += 1

    def _build_scenes(self, transition: Transition, attribution: Attribution) -> list[Scene]:
        beliefs = ClassBeliefs(
            self.rules,
            get_hierarchy(self.seen),
            self._behaviours.speeds,
            self.sprite_classes.is_confident,
            self._is_tested,
        )
        finder = ParticipantFinder(transition, attribution, beliefs)
        builder = SceneBuilder(transition, finder, beliefs, self._rule_index, self.evidence)
        scenes, observation = builder.build_scenes(), transition.observation
        terminations = get_vocabulary(self._dialect).terminations.values()
        if observation.outcome != "win" or not any(find_parameter(entry, "payout") for entry in terminations):
            points = round(observation.score - transition.previous_observation.score)
            scenes = assign_score(scenes, points, lambda scene: self._replay_scene(scene)[0])
        for scene in builder.build_turn_scenes():
            self.evidence.discard_scenes([("straight", scene.actors[0].kind)], scene.kinds)
            scenes.append(scene)
        return scenes

    def _is_tested(self, kind: str, other_kind: str) -> bool:
        if other_kind == EDGE:
            return kind in self.out_of_bounds_kinds
        pair = {kind, other_kind}
        is_recorded = (kind, other_kind) in self.inventories
        if is_recorded and not any(pair <= scene.kinds for scene in self.evidence.scene_counts):
            return False  # Its scenes were discarded when a class changed.
        return self.has_collided(kind, other_kind)

    def _replay_scene(self, scene: Scene) -> list[Replay]:
        return self.interactions.replayer.replay_scene(scene, self.interactions.explanation)

    def _forget_collisions(self, previous_theory: Theory) -> None:
        """Make each pair that has lost its last rule untested again, unless a scene shows its collision."""
        if previous_theory.rules == self.seen.rules:
            return
        pairs = {frozenset((rule.patient, rule.agent)) for rule in previous_theory.rules}
        for pair in pairs - self._rule_index.pairs:
            collisions = (
                collision
                for scene in self.evidence.scene_counts
                if pair <= scene.kinds
                for collision in generate_replayed_collisions(scene, self._replay_scene(scene), self._dialect)
            )
            if not any(pair == {collision.kind, collision.other} for collision in collisions):
                self.evidence.forget_collisions(pair)

    def _record_collisions(self, scenes: Iterable[Scene], transition: Transition) -> None:
        """Record the collisions and the exits from the level, and the turns that rules caused."""
        observation, collisions = transition.observation, list[Collision]()
        fired_rules = list(observation.fired)
        for scene in scenes:
            best, *_ = replays = self._replay_scene(scene)
            collisions += generate_replayed_collisions(scene, replays, self._dialect)
            if best.fired and not best.differences.error_count:
                fired_rules += (firing.rule for firing in best.fired)
                self.interactions.confirm_rules(firing.rule for firing in best.fired)
                movers = (sprite for sprite in best.sprites if sprite.kind in self._behaviours.speeds)
                self.tracker.set_orientations(movers)
        collisions += list(generate_revealed_collisions(transition, collisions))
        self.version += self.evidence.add_collisions(collisions)
        self.out_of_bounds_kinds.update(rule.patient for rule in fired_rules if rule.agent == EDGE)
        self.out_of_bounds_kinds.update(
            change.kind
            for change in transition.changes
            if change.after and self.tracker.is_out_of_bounds(*change.after[:2])
        )

    def _is_informative(self, rule: Rule) -> bool:
        """Return False for a rule that is equivalent to no rule."""
        return bool(rule.params) or not is_idle_effect(
            get_vocabulary(self._dialect).effects[rule.effect], self._dialect
        )
