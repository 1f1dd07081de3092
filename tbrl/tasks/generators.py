"""Seeded generation of task instances: a layout, with colours and shapes assigned to its roles."""

from collections.abc import Iterable, Iterator
from itertools import count
from random import Random
from typing import get_args

from tbrl.environment.task_instance import Colour, Instance, Mark, PlainShape, Task, TaskObject
from tbrl.errors import InputError, format_suggestion
from tbrl.tasks import layouts

TASKS: dict[Task, str] = {
    "onvt": "object number",
    "sofvt": "simple object features",
    "aofvt": "abstract object features",
    "ocvt": "object composition",
}
_TREASURE_POINTS = 3
_ROLES_WITH_SHAPES = ("avatar", "wall", "treasure", "trap", "key", "door", "sender", "receiver")
_ROLES_WITH_COLOURS = ("avatar", "wall", "treasure", "trap", "belt")
_MARKED_ROLES: dict[Task, tuple[Mark, ...]] = {"onvt": ("treasure", "trap"), "ocvt": get_args(Mark)}


def get_blocks(task: Task) -> range:
    """Return the block numbers of `task`. Only the last block is evaluated (section 4.4)."""
    return range(1, 5 if task == "ocvt" else 2)


def parse_task_name(name: str) -> Task:
    for task in TASKS:
        if task == name:
            return task
    raise InputError(f"unknown task '{name}'{format_suggestion(name, TASKS)}")


def generate(task: str, seed: int = 0, number: int = 1, block: int | None = None) -> Instance:
    """Return instance `number` of the player with `seed`, from `block` or else the last block.

    One player's instances share their colours and shapes, except where the task varies them.
    """
    task = parse_task_name(task)
    block = get_blocks(task)[-1] if block is None else block
    if block not in get_blocks(task):
        raise InputError(f"{task} has no block {block}: the last is {get_blocks(task)[-1]}")
    rng, player_rng = Random(f"{task} {seed} {block} {number}"), Random(f"{task} {seed}")
    if task == "ocvt":
        layout = layouts.build_composition_layout(rng, block)
    else:
        layout = layouts.build_number_layout(rng) if task == "onvt" else layouts.build_feature_layout(rng)

    all_shapes: list[PlainShape] = list(get_args(PlainShape))
    palette: list[Colour] = list(get_args(Colour))
    (rng if task == "aofvt" else player_rng).shuffle(all_shapes)
    (rng if task in ("sofvt", "aofvt") else player_rng).shuffle(palette)
    shapes, colours = (
        dict(zip(_ROLES_WITH_SHAPES, all_shapes, strict=True)),
        dict(zip(_ROLES_WITH_COLOURS, palette, strict=False)),
    )
    shapes["exit"], colours["exit"] = shapes["avatar"], colours["avatar"]
    link_colours = rng.sample(palette[len(_ROLES_WITH_COLOURS) :], len(palette) - len(_ROLES_WITH_COLOURS))
    objects = {
        cell: TaskObject(colours[name] if link is None else link_colours[link], shape or shapes[name], *cell)
        for cell, (name, link, shape) in sorted(layout.roles.items())
    }
    avatar = objects.pop(next(cell for cell, role in layout.roles.items() if role.name == "avatar"))
    marks = {shapes[mark]: mark for mark in _MARKED_ROLES.get(task, ())}
    size, points = (layout.width, layout.height), _TREASURE_POINTS * layout.treasures
    return Instance(task, block, seed, number, *size, avatar, tuple(objects.values()), marks, points)


def generate_protocol(task: str, seed: int = 0) -> list[Instance]:
    """Return the instances that a participant plays (section 5.2): ten, or five of each block."""
    blocks = get_blocks(parse_task_name(task))
    block_sequence = [block for block in blocks for _ in range(10 if len(blocks) == 1 else 5)]
    return [generate(task, seed, number, block) for number, block in enumerate(block_sequence, 1)]


def generate_training_instances(
    task: Task, seed: int, held_out: Iterable[Instance] = ()
) -> Iterator[Instance]:
    """Yield the player's training instances, cycling through the blocks and skipping `held_out` boards."""
    held_out_boards, blocks = {frozenset(instance.things) for instance in held_out}, get_blocks(task)
    for number in count(1):
        instance = generate(task, seed, -number, blocks[number % len(blocks)])
        if frozenset(instance.things) not in held_out_boards:
            yield instance
