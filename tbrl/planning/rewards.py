"""The reward of a collision: its expected progress towards the posterior's terminations.

A termination gives a value to the count that it tests (Eq. 7 of Pouncy & Gershman, 2022). Values then
propagate backwards along causal chains: to what a rewarded collision needs, and to what causes a harmful one.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import permutations

from tbrl.environment.observation import Observation
from tbrl.language.settings import as_name_tuple
from tbrl.planning.beliefs import PosteriorView
from tbrl.planning.config import PlannerConfig
from tbrl.planning.model.board import SpriteGroup
from tbrl.planning.model.collision_probe import ProbeOutcome
from tbrl.planning.model.kinds import get_created_kinds

type Collision = tuple[SpriteGroup, SpriteGroup]


class RewardModel:
    """The values of counts and resources, for the `avatar` and the sprite counts of `observation`."""

    def __init__(
        self, beliefs: PosteriorView, observation: Observation, avatar: SpriteGroup, config: PlannerConfig
    ) -> None:
        self._beliefs, self._config, self._avatar = beliefs, config, avatar
        kinds = beliefs.kinds
        self._counts = {kind: len(positions) for kind, positions in observation.sprites.items()}
        self.controlled_kinds = frozenset(
            name for kind in kinds.avatars for name in (kind, *get_created_kinds(kinds[kind]))
        )
        self._ammunition = as_name_tuple(kinds[avatar.kind].settings.get("ammo", ()))
        has_ammunition = all(map(dict(avatar.inventory).get, self._ammunition))
        self.projectiles = get_created_kinds(kinds[avatar.kind]) if has_ammunition else ()
        """The kinds that the avatar can fire now."""
        self.threats = self._find_threats()
        """The dynamic kinds that may harm the avatar, or spawn one that may."""
        self.count_values: dict[str, float] = defaultdict(float)
        """The value of one more sprite of each kind."""
        self.resource_values: dict[str, float] = defaultdict(lambda: config.resource_value)
        """The value of one more unit of each resource."""
        self._add_termination_values()
        self._termination_values = dict(self.count_values)
        self._counted_kinds = {
            kind for kind, value in self.count_values.items() if abs(value) > config.resource_value
        }
        collisions = dict(self._iterate_collisions())
        self._amounts: dict[str, int] = defaultdict(lambda: 1)
        """The most units of each resource that one collision gives."""
        for name, change in (item for outcome in collisions.values() for item in outcome.resource_changes):
            self._amounts[name] = max(self._amounts[name], change)
            self.resource_values[name] = config.resource_value / self._amounts[name]
        self.hazards = {
            survivor.kind
            for collision, outcome in collisions.items()
            for victim, survivor in permutations(collision)
            if outcome.count_changes == ((victim.kind, -1),)
            and not outcome.resource_changes
            and not kinds[survivor.kind].is_avatar
        }
        """The kinds that are known to destroy another sprite, and to remain."""
        collisions = {
            collision: outcome
            for collision, outcome in collisions.items()
            if not beliefs.is_fatal(collision[0].kind, outcome)
        }
        self.creations = {
            (group.kind, kind)
            for collision, outcome in collisions.items()
            for group in collision
            for kind, change in outcome.count_changes
            if change > 0
        }
        """Each kind, paired with each kind that one of its known collisions creates."""
        self.removable_kinds = {
            kind for outcome in collisions.values() for kind, change in outcome.count_changes if change < 0
        }
        """The kinds that a known collision removes."""
        self.clearable_kinds = {
            kind
            for outcome in collisions.values()
            if all(change < 0 for _, change in outcome.count_changes)
            for kind, _ in outcome.count_changes
        }
        """Those that a known collision removes without creating another sprite."""
        for _ in range(self._config.max_chain_length):
            self._propagate_values(collisions)
        self._add_resource_values()
        self._propagate_values(collisions)

    def compute_reward(self, mover: SpriteGroup, outcome: ProbeOutcome, ignored_kind: str = "") -> float:
        """Return the value of the changes in `outcome`, other than the count of `ignored_kind`."""
        config = self._config
        reward = config.point_value * outcome.points + sum(
            self.count_values[kind] * change for kind, change in outcome.count_changes if kind != ignored_kind
        )
        if self._beliefs.kinds[mover.kind].is_avatar:
            reward += sum(self.resource_values[name] * change for name, change in outcome.resource_changes)
            reward += config.threat_value * outcome.health_change
        return reward

    def compute_expected_reward(self, mover: SpriteGroup, target: SpriteGroup) -> float:
        """Return the posterior mean of the reward, as in Q_MDP (Eq. 8). A fatal outcome has none."""
        return sum(
            probability * self.compute_reward(mover, outcome)
            for outcome, probability in self._beliefs.predict_outcomes(mover, target).items()
            if not self._beliefs.is_fatal(mover.kind, outcome)
        )

    def compute_state_value(self, observation: Observation) -> float:
        return sum(
            self.count_values[kind] * len(positions) for kind, positions in observation.sprites.items()
        ) + sum(self.resource_values[name] * count for name, count in observation.resources.items())

    def _find_threats(self) -> frozenset[str]:
        beliefs, avatar = self._beliefs, self._avatar
        other_kinds = beliefs.dynamic_kinds - self.controlled_kinds
        harmful_kinds = frozenset(
            kind
            for kind in other_kinds
            if beliefs.kinds[kind].is_leaf
            and sum(
                probability
                for outcome, probability in beliefs.predict_outcomes(avatar, SpriteGroup(kind)).items()
                if outcome.health_change < 0 or beliefs.is_fatal(avatar.kind, outcome)
            )
            >= self._config.threat_probability
        )
        return harmful_kinds.union(
            kind
            for kind in other_kinds
            if not harmful_kinds.isdisjoint(get_created_kinds(beliefs.kinds[kind]))
        )

    def _add_termination_values(self) -> None:
        """An uncertain termination is worth less per sprite if many sprites are needed to test it."""
        avatars = self._beliefs.kinds.avatars
        for termination, probability in self._beliefs.count_terminations.items():
            if probability < self._config.min_termination_probability or termination.kinds.issubset(avatars):
                continue
            gap = termination.limit - sum(self._counts.get(kind, 0) for kind in termination.kinds)
            is_rising = termination.bound == "at_least" or (termination.bound == "exactly" and gap > 0)
            value = self._config.chain_discount * probability / max(1, abs(gap)) ** ((1 - probability) / 2)
            for kind in termination.kinds.difference(avatars):
                self.count_values[kind] += value * (1 if is_rising == termination.is_win else -1)

    def _iterate_collisions(self) -> Iterator[tuple[Collision, ProbeOutcome]]:
        """Yield the working theory's collisions that have an effect, with any avatar as the mover."""
        beliefs = self._beliefs
        for pair in beliefs.rules_by_pair:
            if all(kind in beliefs.kinds for kind in pair):
                names = sorted(pair, key=lambda kind: (not beliefs.kinds[kind].is_avatar, kind))
                inventory = self._avatar.inventory if beliefs.kinds[names[0]].is_avatar else ()
                collision = SpriteGroup(names[0], inventory), SpriteGroup(names[-1])
                if (outcome := beliefs.get_outcome(*collision)).has_effect:
                    yield collision, outcome

    def _propagate_values(self, collisions: Mapping[Collision, ProbeOutcome]) -> None:
        """Extend the causal chains by one link. Kinds that a probable termination counts are unchanged."""
        beliefs, discount = self._beliefs, self._config.chain_discount
        creatable_kinds = {
            kind for outcome in collisions.values() for kind, change in outcome.count_changes if change > 0
        }
        benefits: dict[str, float] = defaultdict(float)
        harms: dict[str, float] = defaultdict(float, dict.fromkeys(self.threats, -self._config.threat_value))
        for (mover, target), outcome in collisions.items():
            is_autonomous = self.controlled_kinds.isdisjoint((mover.kind, target.kind))
            for kind in (mover.kind, target.kind):
                reward = discount * self.compute_reward(mover, outcome._replace(points=0), kind)
                if kind in creatable_kinds or is_autonomous:
                    benefits[kind] = max(benefits[kind], reward)
                if is_autonomous and kind in beliefs.dynamic_kinds:
                    harms[kind] = min(harms[kind], reward)
        for kind in sorted(beliefs.dynamic_kinds - self.controlled_kinds):
            for child in get_created_kinds(beliefs.kinds[kind]):
                benefits[kind] = max(benefits[kind], discount * self.count_values[child])
                harms[kind] = min(harms[kind], self.count_values[child])
        projectiles = self.controlled_kinds.difference(beliefs.kinds.avatars)
        for kind in sorted({*benefits, *harms} - self._counted_kinds - projectiles):
            self.count_values[kind] = self._termination_values.get(kind, 0) + (harms[kind] or benefits[kind])

    def _add_resource_values(self) -> None:
        """A resource is worth a share of what the avatar would gain by holding all of it, or lose by none."""
        discount, inventory = self._config.chain_discount, dict(self._avatar.inventory)
        for resource, kind in self._beliefs.kinds.items():
            if ("resource",) not in kind.properties:
                continue
            capacity, count = int(str(kind.settings.get("limit", 0))), inventory.get(resource, 0)
            if count < capacity:
                gain = self._compute_inventory_gain(resource, capacity)
                self.resource_values[resource] += discount * gain / self._amounts[resource]
            elif count and (gain := self._compute_inventory_gain(resource, 0)):
                self.resource_values[resource] = -discount * gain / count

    def _compute_inventory_gain(self, resource: str, count: int) -> float:
        """Return the most that one collision's reward would rise if the avatar held `count` of `resource`."""
        avatar = self._avatar
        targets = [
            SpriteGroup(kind) for kind in self._beliefs.kinds.leaves if kind not in self.controlled_kinds
        ]
        inventory = {**dict(avatar.inventory), resource: count}
        holder = SpriteGroup(avatar.kind, tuple(sorted(item for item in inventory.items() if item[1])))
        gains = [
            self._compute_count_reward(holder, target) - self._compute_count_reward(avatar, target)
            for target in targets
            if target.kind != resource
        ]
        if count and resource in self._ammunition and not self.projectiles:
            shots = map(SpriteGroup, get_created_kinds(self._beliefs.kinds[avatar.kind]))
            gains += [self._compute_count_reward(shot, target) for shot in shots for target in targets]
        return max([0, *gains])

    def _compute_count_reward(self, mover: SpriteGroup, target: SpriteGroup) -> float:
        outcome = self._beliefs.get_outcome(mover, target)
        if self._beliefs.is_fatal(mover.kind, outcome):
            return -self._config.threat_value
        return self.compute_reward(mover, ProbeOutcome(outcome.count_changes))
