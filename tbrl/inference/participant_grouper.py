"""Divide a transition's participants into groups that may have collided with one another."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from itertools import combinations

from tbrl.inference.actors import Participant
from tbrl.inference.evidence import Evidence
from tbrl.inference.sprite_tracker import SpriteKey, get_direction, is_overlapping, list_covered_cells
from tbrl.inference.transition import MAX_PUSH_LENGTH, Transition
from tbrl.language import TIME, Dialect, Rule, get_effect_properties

_MAX_REMOTE_SPRITES = 2
"""How many sprites of a kind represent those that changed far from any collision."""

type Group = list[Participant]


class RuleIndex:
    """What the rules of the working theory say about which sprites belong in a scene."""

    def __init__(self, rules: Iterable[Rule], dialect: Dialect) -> None:
        self.pairs: set[frozenset[str]] = set()
        self.pushable_kinds: set[str] = set()
        self.remote_kinds: dict[str, None] = {}
        """The kinds that a rule changes without their having collided."""
        self.turning_pairs: set[tuple[str, str]] = set()
        for rule in rules:
            self.pairs.add(frozenset((rule.patient, rule.agent)))
            for verb, kind, *_ in (item for item in get_effect_properties(rule, dialect) if item[1:]):
                if verb == "moves":
                    self.pushable_kinds.add(kind)
                if verb in ("moves", "alters"):
                    self.turning_pairs.add((kind, rule.agent))
                if verb == "removes" and (rule.agent == TIME or kind not in (rule.patient, rule.agent)):
                    self.remote_kinds[kind] = None


class ParticipantGrouper:
    def __init__(
        self,
        transition: Transition,
        participants: Sequence[Participant],
        moving_kinds: Container[str],
        rule_index: RuleIndex,
        evidence: Evidence,
    ) -> None:
        self._transition, self._moving_kinds = transition, moving_kinds
        self._rule_index, self._evidence, self._tracker = rule_index, evidence, transition.tracker
        self._avatar_key = transition.avatar_change and transition.avatar_change.key
        self._participants = {participant.change.key: participant for participant in participants}
        self._positions = {participant: self._list_reach(participant) for participant in participants}

    def list_groups(self) -> list[Group]:
        """Return the groups with their neighbours. Remote changes join the likeliest to have caused them."""
        groups = self._group_participants()
        local_groups = [
            group
            for group in groups
            if any(each.is_active or each.change.key == self._avatar_key for each in group)
        ]
        remote_participants = self._sample_remote(
            [each for group in groups if group not in local_groups for each in group]
        )
        groups = [self._add_neighbours(group) for group in local_groups]
        if remote_participants:
            primary_group = max(groups, key=self._rank_as_cause, default=None)
            members = {each.change.key for each in primary_group or ()}
            remote_participants = [each for each in remote_participants if each.change.key not in members]
            if primary_group:
                primary_group += remote_participants
            else:
                groups.append(remote_participants)
        return groups

    def _list_reach(self, participant: Participant) -> list[tuple[float, float]]:
        """Return the positions of the sprite, and those of any row of sprites that it may have pushed."""
        transition, key, positions = self._transition, participant.change.key, participant.list_positions()
        for path in participant.paths:
            if not path or (
                participant.is_regular
                and key != self._avatar_key
                and not self._rule_index.pushable_kinds
                and not transition.find_departures(*path[2:])
            ):
                continue
            step_x, step_y, (x, y) = path[2] - path[0], path[3] - path[1], path[2:]
            if participant.is_new:
                step_x, step_y = participant.change.pose[2:4]
            dx, dy = get_direction(step_x, step_y)
            for distance in range(MAX_PUSH_LENGTH if dx or dy else 0):
                if not any(
                    self._may_be_pushed(other, key, distance) for other in transition.find_sprites(x, y)
                ):
                    break
                x, y = x + dx, y + dy
                positions.append((x, y))
        return list(dict.fromkeys(positions))

    def _may_be_pushed(self, key: SpriteKey, pusher: SpriteKey, distance: int) -> bool:
        if key == pusher or key[0] in self._moving_kinds:
            return False
        is_first_obstacle = pusher == self._avatar_key and not distance
        return is_first_obstacle or key in self._participants or key[0] in self._rule_index.pushable_kinds

    def _group_participants(self) -> list[Group]:
        """Return the connected components of the participants, linked where their positions overlap."""
        groups = {participant: [participant] for participant in self._positions}
        visitors: dict[tuple[int, int], list[tuple[Participant, tuple[float, float]]]] = defaultdict(list)
        for participant, positions in self._positions.items():
            for position in positions:
                for cell in list_covered_cells(*position):
                    for other, other_position in visitors[cell]:
                        if groups[other] is not groups[participant] and is_overlapping(
                            position, other_position
                        ):
                            groups[other] += groups[participant]
                            groups.update(dict.fromkeys(groups[participant], groups[other]))
                    visitors[cell].append((participant, position))
        return list({id(group): group for group in groups.values()}.values())

    def _add_neighbours(self, group: Group) -> Group:
        positions = (position for participant in group for position in self._positions[participant])
        keys = dict.fromkeys(
            key for position in positions for key in self._tracker.find_overlapping(*position)
        )
        # A surviving sprite of each removed kind refutes the effects that remove all of that kind.
        removed_kinds = (each.change.kind for each in group if not each.change.after)
        keys.update(dict.fromkeys(filter(None, map(self._find_unchanged_sprite, removed_kinds))))
        return [*group, *(self._create_bystander(key) for key in keys if key not in self._participants)]

    def _find_unchanged_sprite(self, kind: str) -> SpriteKey | None:
        keys = ((kind, sprite_id) for sprite_id in self._tracker.poses.get(kind, ()))
        return next((key for key in keys if key not in self._participants), None)

    def _create_bystander(self, key: SpriteKey) -> Participant:
        change = self._transition.get_change(key)
        return Participant(change, [(*change.pose[:2], *change.pose[:2])], is_regular=True)

    def _sample_remote(self, participants: Group) -> Group:
        """Return a few of `participants`, and an unchanged sprite of each kind that could have changed."""
        sample: Group = []
        counts: Counter[tuple[str, bool]] = Counter()
        for participant in sorted(participants, key=lambda each: each.change.pose[:2]):
            category = participant.change.kind, participant.change.before is None
            counts[category] += 1
            if counts[category] <= _MAX_REMOTE_SPRITES:
                sample.append(participant)
        removed_kinds = [kind for kind, is_created in counts if not is_created]
        for kind in removed_kinds:
            self._evidence.remote_removal_ticks[kind].append(self._transition.tick)
        keys = map(
            self._find_unchanged_sprite, dict.fromkeys((*removed_kinds, *self._rule_index.remote_kinds))
        )
        return [*sample, *map(self._create_bystander, filter(None, keys))]

    def _rank_as_cause(self, group: Group) -> tuple[bool, bool, bool]:
        kinds = {participant.change.kind for participant in group}
        has_new_pair = any(pair not in self._evidence.inventories for pair in combinations(kinds, 2))
        has_avatar = any(participant.change.key == self._avatar_key for participant in group)
        return not all(participant.is_regular for participant in group), has_new_pair, has_avatar
