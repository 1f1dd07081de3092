"""A direct implementation of the colas and py-vgdl dialects, to test the engine against.

It loops over every sprite and rule, with none of the engine's active set, spatial index or agenda. It has
only the deterministic classes, and raises RandomChoice where an effect would draw a random number.
"""

import math
from collections import Counter
from itertools import count

from tbrl.language import get_hierarchy, resolve_options, resolve_settings

DIRECTIONS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}
STATIC_CLASSES = ("Immovable", "Portal", "ResourcePack")
ORIENTED_CLASSES = ("Missile", "Bomber", "OrientedFlicker", "ShootAvatar")
BLOCKING_EFFECTS = ("stepBack", "stepBackIfHasLess")
MOVING_EFFECTS = ("bounceForward", "reverseDirection", "turnAround")


class RandomChoice(Exception):
    pass


class Sprite:
    def __init__(self, kind, position, serial, number):
        self.kind, self.settings, self.serial, self.number = kind, kind.settings, serial, number
        self.position = self.last_position = position
        self.orientation = DIRECTIONS.get(self.settings.get("orientation", "").lower(), (0, 0))
        self.rest_count = self.age = self.child_count = 0
        self.is_killed, self.pusher, self.inventory = False, None, Counter()

    @property
    def displacement(self):
        return self.position[0] - self.last_position[0], self.position[1] - self.last_position[1]

    @property
    def is_displaced(self):
        return self.position != self.last_position


def normalize_vector(vector):
    length = math.sqrt(vector[0] ** 2 + vector[1] ** 2)
    return (vector[0] / length, vector[1] / length) if length else (1, 0)


class ReferenceEngine:
    def __init__(self, theory, level):
        self.theory, self.level, self.kinds = theory, level, get_hierarchy(theory)
        self.is_colas = theory.dialect == "colas"
        self.cell_size = 100 if self.is_colas else resolve_options(theory)["block_size"]
        self.sprites = {name: [] for name in self.kinds.leaves}
        self.clock, self.score, self.outcome, self.serials = 0, 0, None, count()
        self.queued_sprites, self.queued_changes = [], []
        for kind, x, y, _ in level.placements:
            self.create_sprite(kind, (x * self.cell_size, y * self.cell_size), ignores_singleton=True)
        level_order = [*(placement.kind for placement in level.placements), *self.sprites]
        self.member_order = list(self.sprites if self.is_colas else dict.fromkeys(level_order))

    def observe_state(self):
        def to_cells(pixels):
            return math.floor(pixels * 1000 / self.cell_size + 0.5) / 1000

        sprites = {
            name: sorted([to_cells(pixels) for pixels in sprite.position] for sprite in sprites)
            for name, sprites in self.sprites.items()
            if sprites
        }
        inventories = [+sprite.inventory for sprite in self.sprites["avatar"]]
        return sprites, self.score, self.outcome, dict(*inventories)

    def step(self, action):
        self.clock += 1
        existing_sprites = [sprite for sprites in self.sprites.values() for sprite in sprites]
        for sprite in existing_sprites:
            sprite.pusher = None
            self.update_sprite(sprite, action)
        if self.is_colas:
            self.run_colas_rules()
        else:
            self.run_py_vgdl_rules()
        for termination in self.theory.terminations:
            settings = resolve_settings(termination, self.theory.dialect)
            if (
                self.clock >= settings["limit"]
                if termination.condition == "Timeout"
                else len(self.list_members(settings["stype"])) <= settings["limit"]
            ):
                self.outcome = "win" if settings["win"] else "loss"
                self.score += settings["scoreChange"]
                return

    def run_colas_rules(self):
        rules = self.theory.rules
        blocking = [rule for rule in rules if rule.effect in BLOCKING_EFFECTS]
        moving = [rule for rule in rules if rule.effect in MOVING_EFFECTS]
        others = [rule for rule in rules if rule.effect not in BLOCKING_EFFECTS + MOVING_EFFECTS]
        for rule in blocking + moving + blocking + others:
            patients = self.list_members(rule.patient)
            if rule.agent == "EOS":
                for patient in sorted(patients, key=lambda sprite: -sprite.serial):
                    if self.is_outside(patient.position):
                        self.apply_rule(rule, patient, None)
                        patient.is_killed |= self.is_outside(patient.position)
                continue
            agents = self.list_members(rule.agent)
            is_swapped = len(patients) > len(agents)
            for outer in agents if is_swapped else patients:
                for inner in self.list_overlapping(outer, patients if is_swapped else agents):
                    patient, agent = (inner, outer) if is_swapped else (outer, inner)
                    if not patient.is_killed:
                        self.apply_rule(rule, patient, agent)
        for sprites in self.sprites.values():
            sprites[:] = [sprite for sprite in sprites if not sprite.is_killed]
        for name, position in self.queued_sprites:
            self.create_sprite(name, position)
        for change in self.queued_changes:
            self.add_resource(*change)
        self.queued_sprites, self.queued_changes = [], []

    def run_py_vgdl_rules(self):
        member_lists = dict(self.sprites)
        for rule in self.theory.rules:
            for name in {rule.patient, rule.agent} - {"EOS", *member_lists}:
                member_lists[name] = self.list_members(name)
            for patient in member_lists[rule.patient]:
                if rule.agent == "EOS":
                    agents = [None] * self.is_outside(patient.position)
                else:
                    agents = self.list_overlapping(patient, member_lists[rule.agent])
                for agent in agents:
                    self.apply_rule(rule, patient, agent, has_effect=not patient.is_killed)

    def list_members(self, name):
        leaves = self.kinds.get_leaves(name)
        return [sprite for leaf in self.member_order if leaf in leaves for sprite in self.sprites[leaf]]

    def is_overlapping(self, position, other_position):
        return all(abs(a - b) < self.cell_size for a, b in zip(position, other_position, strict=True))

    def list_overlapping(self, sprite, others):
        return [o for o in others if o is not sprite and self.is_overlapping(sprite.position, o.position)]

    def is_outside(self, position):
        x, y = (pixels / self.cell_size for pixels in position)
        return not (0 <= x <= self.level.width - 1 and 0 <= y <= self.level.height - 1)

    def create_sprite(self, name, position, ignores_singleton=False):
        kind, sprites = self.kinds[name], self.sprites[name]
        if kind.settings["singleton"] and sprites and not ignores_singleton:
            return None
        sprites.append(Sprite(kind, position, next(self.serials), len(sprites)))
        return sprites[-1]

    def spawn_sprite(self, name, position):
        if not self.is_colas:
            return self.create_sprite(name, position)
        self.queued_sprites.append((name, position))
        return None

    def kill_sprite(self, sprite):
        if not self.is_colas and not sprite.is_killed:
            self.sprites[sprite.kind.name].remove(sprite)
        sprite.is_killed = True

    def add_resource(self, sprite, name, value):
        kind = self.kinds[name]
        limit = kind.settings.get("limit", math.inf) if "Resource" in kind.sprite_class else math.inf
        sprite.inventory[name] = max(0, min(limit, sprite.inventory[name] + value))

    def change_resource(self, *change):
        if self.is_colas:
            self.queued_changes.append(change)
        else:
            self.add_resource(*change)

    def offset_position(self, position, direction, cell_count=1):
        pixels = cell_count * self.cell_size
        return tuple(axis + int(unit * pixels) for axis, unit in zip(position, direction, strict=True))

    def move_sprite(self, sprite, direction, speed=None):
        if sprite.rest_count >= sprite.settings["cooldown"]:
            speed = sprite.settings["speed"] if speed is None else speed
            sprite.position, sprite.rest_count = self.offset_position(sprite.position, direction, speed), 0

    def update_sprite(self, sprite, action):
        sprite_class, settings = sprite.kind.sprite_class, sprite.settings
        if sprite_class != "SpawnPoint":
            sprite.last_position, sprite.rest_count = sprite.position, sprite.rest_count + 1
        is_still = sprite_class in (*STATIC_CLASSES, "SpawnPoint", "ShootAvatar") or not settings["speed"]
        if sprite.orientation != (0, 0) and not is_still:
            self.move_sprite(sprite, sprite.orientation)
        if sprite.kind.is_avatar:
            self.update_avatar(sprite, action)
        elif "Flicker" in sprite_class:
            sprite.age += 1
            if sprite.age >= settings["limit"] and not sprite.is_killed:
                for other in [sprite] if self.is_colas else list(self.sprites[sprite.kind.name]):
                    if other.number == sprite.number:
                        self.kill_sprite(other)
        elif sprite_class in ("SpawnPoint", "Bomber") and self.clock % settings["cooldown"] == 0:
            self.spawn_sprite(settings["stype"], sprite.position)
            sprite.child_count += 1
            if sprite.child_count == settings["total"]:
                self.kill_sprite(sprite)

    def update_avatar(self, avatar, action):
        is_shooter = avatar.kind.sprite_class == "ShootAvatar"
        if action in DIRECTIONS:
            self.move_sprite(avatar, DIRECTIONS[action])
            if is_shooter and avatar.is_displaced:
                avatar.orientation = DIRECTIONS[action] if self.is_colas else avatar.displacement
        elif action == "use" and is_shooter:
            direction = normalize_vector(avatar.orientation)
            shot = self.create_sprite(
                avatar.settings["stype"][0], self.offset_position(avatar.position, direction)
            )
            if shot and shot.kind.sprite_class in ORIENTED_CLASSES:
                shot.orientation = direction

    def list_pushers(self, sprite, max_count):
        """Return `sprite`, its pusher, that one's pusher, and so on."""
        sprites = [sprite]
        while len(sprites) <= max_count and sprites[-1].pusher:
            sprites.append(sprites[-1].pusher)
        return sprites

    def step_back(self, a, b):
        if not self.is_colas:
            a.position = a.last_position
        elif not a.is_killed and not (b and b.is_killed):
            for sprite in self.list_pushers(a if a.is_displaced or not b else b, 6):
                sprite.position = sprite.last_position

    def transform_sprite(self, sprite, name):
        if name:
            self.kill_sprite(sprite)
            new_sprite = self.spawn_sprite(name, sprite.position)
            if new_sprite and {sprite.kind.sprite_class, new_sprite.kind.sprite_class} <= {*ORIENTED_CLASSES}:
                new_sprite.orientation = sprite.orientation

    def select_exit(self, exits):
        if len(exits) > 1:
            raise RandomChoice
        return next(iter(exits), None)

    def apply_rule(self, rule, a, b, has_effect=True):
        settings = resolve_settings(rule, self.theory.dialect)
        self.score += settings["scoreChange"]
        resource, limit, exhausted = map(settings.get, ("resource", "limit", "exhaustStype"))
        match rule.effect if has_effect else None:
            case "stepBack":
                self.step_back(a, b)
            case "stepBackIfHasLess" if a.inventory[resource] < limit:
                self.step_back(a, b)
            case "stepBackIfHasLess":
                self.kill_sprite(b)
                self.transform_sprite(b, exhausted)
            case "undoAll":
                for sprite in (sprite for sprites in self.sprites.values() for sprite in sprites):
                    sprite.position = sprite.last_position
            case "bounceForward" if self.is_colas:
                if not self.list_pushers(b, 3)[-1].is_displaced:
                    a, b = b, a
                self.move_sprite(a, normalize_vector(self.list_pushers(b, 3)[-1].displacement))
                a.pusher = b
            case "bounceForward":
                self.move_sprite(a, normalize_vector(b.displacement))
            case "reverseDirection" | "turnAround":
                if self.is_colas or rule.effect == "turnAround":
                    a.position = a.last_position
                if rule.effect == "turnAround":
                    for speed in [1] if self.is_colas else [a.settings["speed"] or 1] * 2:
                        a.rest_count = a.settings["cooldown"]
                        self.move_sprite(a, (0, 1), speed)
                a.orientation = (-a.orientation[0], -a.orientation[1])
            case "wrapAround":
                (x, y), (dx, dy) = a.position, a.orientation
                last_x, last_y = (
                    (size - 1) * self.cell_size for size in (self.level.width, self.level.height)
                )
                position = (last_x * (dx < 0), y) if dx else (x, last_y * (dy < 0)) if dy else (x, y)
                if not self.is_colas and not a.is_displaced:
                    a.last_position = position
                a.position, a.rest_count = position, 0
            case "teleportToExit":
                exits = (
                    self.sprites.get(b.settings.get("stype"), [])
                    if "Avatar" not in b.kind.sprite_class
                    else []
                )
                a.position, a.rest_count = (self.select_exit(exits) or a).position, 0
            case "teleportToOther" if not self.is_overlapping(a.last_position, b.position):
                if other := self.select_exit(
                    [sprite for sprite in self.sprites[b.kind.name] if sprite is not b]
                ):
                    a.position, a.rest_count = other.position, 0
                    self.transform_sprite(b, exhausted)
                    self.transform_sprite(other, exhausted)
            case "catapultForward" if a.is_displaced and not self.is_overlapping(a.last_position, b.position):
                position = self.offset_position(a.position, normalize_vector(a.displacement))
                if not self.is_outside(position):
                    a.position, a.rest_count = position, 0
                    self.transform_sprite(b, exhausted)
            case "killSprite":
                self.kill_sprite(a)
            case "killBoth":
                self.kill_sprite(a)
                self.kill_sprite(b)
            case "killIfHasLess" if a.inventory[resource] <= limit:
                self.kill_sprite(a)
            case "killIfOtherHasMore" if b.inventory[resource] >= limit:
                self.kill_sprite(a)
            case "transformTo":
                self.transform_sprite(a, settings["stype"])
            case "changeResource":
                self.change_resource(a, resource, settings["value"])
            case "addResource" | "removeResource":
                self.kill_sprite(a)
                self.change_resource(b, resource, settings["value"])
            case "collectResource" if "Resource" in a.kind.sprite_class:
                self.add_resource(b, a.kind.name, a.settings["value"])
