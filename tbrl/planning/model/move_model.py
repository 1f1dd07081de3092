"""A fast model of single moves on a still board: the engine's transitions, memoised by the cells they read.

A move reads the avatar's cell, the next cell, and one more for each movable sprite in a row. If it changes no
other cell, its result is reused wherever those contents recur. The engine simulates every other move.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import add, sub
from typing import Any, NamedTuple

from tbrl.engine import Predicate, Rules, State
from tbrl.engine.terms import RawTerm, format_compound
from tbrl.environment.grid import MOVE_ACTIONS, Cells, Grid, iterate_cells
from tbrl.language import EDGE, Level, get_hierarchy
from tbrl.planning.model.board import SpriteGroup
from tbrl.planning.model.theory_traits import TheoryTraits

_follow_route = Predicate("settled_routes", "follow_route", "agent/settled_routes.pl", brief=True)

MAX_LINE_LENGTH = 8
"""The maximum number of cells that a memoised move reads."""
MAX_STACK_GROWTH = 8
"""A cell may hold this many more sprites than the level's fullest. A tick is quadratic in their number."""
MAX_SETTLING_TICKS = 100
"""The maximum wait, after an action, for the sprites that it set in motion to stop."""
ROUTE_NODE_COUNT = 6
"""The nodes of a budget that one call of the engine spends, besides those for its actions."""
WALK_NODE_COUNT = 0.5
"""The nodes of a budget that measuring one walk spends."""
_OUTSIDE = "\0"


class ModelError(Exception):
    """A memoised transition disagreed with the engine. The model no longer reuses it."""


@dataclass(slots=True, eq=False)
class MoveNode:
    cells: str
    """One character for the content of each bit index of the grid, without the avatar."""
    avatar: SpriteGroup
    position: int
    counts: tuple[int, ...]
    """The number of sprites of each of `MoveModel.kinds`."""
    parent: MoveNode | None = None
    source: int = 0
    """The position to which the avatar walked in `parent`, before its move in `direction`."""
    direction: int = 0
    changed_indices: Sequence[int] = ()
    is_final: bool = False
    """Whether the move won, or caused the goal's collision."""
    state: State | None = None
    """The engine's state, once this node has been simulated."""
    actions: Sequence[str] = ()
    """The actions from `parent`, once this node has been simulated."""

    def list_path(self) -> list[MoveNode]:
        """Return the nodes from the root to this one."""
        path = [self]
        while path[-1].parent:
            path.append(path[-1].parent)
        return path[::-1]


class _Transition(NamedTuple):
    """The result of a move. An offset is an index into the cells that the move reads."""

    changes: tuple[tuple[int, str], ...]
    avatar: SpriteGroup
    avatar_offset: int
    count_changes: tuple[int, ...] | None


class _AvatarTables:
    """What one group of avatars has learnt of each content. The masks are tables for `str.translate`."""

    def __init__(self) -> None:
        self.passable_mask: dict[int, str] = defaultdict(lambda: "0")
        self.target_mask: dict[int, str] = defaultdict(lambda: "1")
        """A content is a target unless a move into it is known to be a plain step, blocked or fatal."""
        self.transitions: tuple[dict[str, _Transition | None], ...] = ({}, {}, {}, {})
        """For each direction, the result for the contents read, or None if there is no successor."""
        self._directions: dict[tuple[str, bool], set[int]] = defaultdict(set)

    def add_direction(self, character: str, direction: int, is_passable: bool) -> bool:
        """Record a plain step or a failed move into `character`, and return whether all directions agree."""
        self._directions[character, is_passable].add(direction)
        return len(self._directions[character, is_passable]) == len(MOVE_ACTIONS)


class MoveModel:
    """`is_goal` selects the collisions that end a plan, and no successor has another of `untested_pairs`."""

    def __init__(
        self,
        rules: Rules,
        traits: TheoryTraits,
        level: Level,
        untested_pairs: frozenset[frozenset[str]],
        is_goal: Callable[[SpriteGroup, SpriteGroup], bool],
    ) -> None:
        self._rules, self._traits, self._untested_pairs, self._is_goal = (
            rules,
            traits,
            untested_pairs,
            is_goal,
        )
        self.grid = grid = Grid.get_cached(level.width, level.height)
        self.kinds = tuple(get_hierarchy(rules.theory))
        self.node_count = 0.0
        """The nodes of a budget that this model has spent."""
        self._contents: list[tuple[SpriteGroup, ...]] = [()]
        self._characters: dict[tuple[SpriteGroup, ...], str] = {}
        self._movable_characters = {_OUTSIDE} if traits.wrapping_kinds else set()
        self._group_masks: dict[SpriteGroup, dict[int, str]] = defaultdict(lambda: defaultdict(lambda: "0"))
        self._tables: dict[SpriteGroup, _AvatarTables] = defaultdict(_AvatarTables)
        self._unreliable_keys: set[tuple[SpriteGroup, int, str]] = set()
        self._passable_count = 0
        self._settling = format_compound(
            "settling",
            sorted(traits.dynamic_kinds),
            sorted(traits.wrapping_kinds),
            MAX_SETTLING_TICKS,
        )
        self._initial_avatars: dict[int, SpriteGroup] = {}
        contents: dict[int, list[SpriteGroup]] = {
            self._get_index(x, y): [] for x in range(grid.width) for y in range(grid.height)
        }
        for kind, x, y, inventory in level.placements:
            if kind in traits.avatar_kinds:
                self._initial_avatars[self._get_index(x, y)] = SpriteGroup(kind, inventory)
            else:
                contents[self._get_index(x, y)].append(SpriteGroup(kind, inventory))
        self._max_stack_size = max(map(len, contents.values())) + MAX_STACK_GROWTH
        self._initial_cells = [
            self._get_character(contents[index]) if index in contents else _OUTSIDE
            for index in range((grid.height + 4) * grid.stride)
        ]

    def create_root(self, state: State) -> MoveNode | None:
        """Return the node of `state`, or None unless it has exactly one avatar."""
        return self._simulate_moves(state, [])[0]

    def get_cells(self, cells: str, group: SpriteGroup) -> Cells:
        return int(cells.translate(self._group_masks[group])[::-1], 2)

    def expand_node(self, node: MoveNode) -> tuple[Cells, list[MoveNode]]:
        """Return the cells to which the avatar can walk with no effect, and the results of its other moves.

        The nearest moves come first. Raise ModelError if `node` is found to be wrong.
        """
        while True:
            passable_cells = self._find_passable_cells(node)
            region = self.grid.flood_fill(1 << node.position, passable_cells)
            passable_count, successors = self._passable_count, []
            for successor in self._iterate_successors(node, region):
                if self._passable_count > passable_count:
                    break
                successors.append(successor)
            else:
                return region, self._sort_by_walk(node, passable_cells, successors)

    def _sort_by_walk(
        self, node: MoveNode, passable_cells: Cells, successors: list[MoveNode]
    ) -> list[MoveNode]:
        layers = self.grid.compute_distance_layers(1 << node.position, passable_cells)
        return sorted(successors, key=lambda successor: _find_layer(layers, successor.source))

    def count_walk_steps(self, node: MoveNode, index: int) -> int | None:
        """Return the length of the avatar's shortest walk to `index`, or None if there is none."""
        self.node_count += WALK_NODE_COUNT
        free, layer, step_count = self._find_passable_cells(node), 1 << node.position, 0
        while layer and not layer >> index & 1:
            free &= ~layer
            layer, step_count = self.grid.get_neighbours(layer) & free, step_count + 1
        return step_count if layer else None

    def apply_move(self, node: MoveNode, source: int, direction: int) -> MoveNode | None:
        """Return the result of a move from `source`, or None if it is a plain step or fails."""
        cells, offset, tables = node.cells, self.grid.offsets[direction], self._tables[node.avatar]
        if tables.target_mask[ord(cells[source + offset])] == "0":
            return None
        line, key = self._read_line(cells, source, offset)
        if key not in tables.transitions[direction]:
            return self._learn_move(node, source, direction, line, key)
        if (transition := tables.transitions[direction][key]) is None:
            return None
        changes, avatar, avatar_offset, count_changes = transition
        counts, changed_indices = node.counts, []
        for line_offset, character in changes:
            changed_indices.append(index := line[line_offset])
            cells = f"{cells[:index]}{character}{cells[index + 1 :]}"
        if count_changes:
            counts = tuple(map(add, counts, count_changes, strict=True))
        return MoveNode(cells, avatar, line[avatar_offset], counts, node, source, direction, changed_indices)

    def _iterate_successors(self, node: MoveNode, region: Cells) -> Iterator[MoveNode]:
        targets = int(node.cells.translate(self._tables[node.avatar].target_mask)[::-1], 2)
        for direction, entered in enumerate(self.grid.shift_in_each_direction(region)):
            for target in iterate_cells(entered & targets):
                source = target.bit_length() - 1 - self.grid.offsets[direction]
                if successor := self.apply_move(node, source, direction):
                    yield successor

    def get_state(self, node: MoveNode) -> State:
        """Return the engine's state at `node`. Raise ModelError if it differs from `node`."""
        path = []
        while node.state is None and node.parent:
            path.append(node)
            node = node.parent
        for child in reversed(path):
            if node.is_final:
                simulated: MoveNode | None = replace(node, actions=())
            else:
                simulated = self._simulate_move(node, child.source, child.direction)[0]
            if simulated is None or not (simulated.is_final or _get_key(simulated) == _get_key(child)):
                key = self._read_line(node.cells, child.source, self.grid.offsets[child.direction])[1]
                self._tables[node.avatar].transitions[child.direction].pop(key, None)
                self._unreliable_keys.add((node.avatar, child.direction, key))
                raise ModelError(
                    f"the move in direction {child.direction} from index {child.source} was mispredicted"
                )
            child.state, child.actions, child.is_final = (
                simulated.state,
                simulated.actions,
                simulated.is_final,
            )
            node = child
        assert node.state is not None
        return node.state

    def _get_index(self, x: int, y: int) -> int:
        return self.grid.get_cell(x, y).bit_length() - 1

    def _get_character(self, groups: list[SpriteGroup]) -> str:
        content = tuple(sorted(groups))
        if content not in self._characters:
            self._characters[content] = character = chr(len(self._contents))
            self._contents.append(content)
            for group in content:
                self._group_masks[group][ord(character)] = "1"
                if group.kind in self._traits.movable_kinds:
                    self._movable_characters.add(character)
        return self._characters[content]

    def _find_passable_cells(self, node: MoveNode) -> Cells:
        return int(node.cells.translate(self._tables[node.avatar].passable_mask)[::-1], 2)

    def _read_line(self, cells: str, source: int, offset: int) -> tuple[list[int], str]:
        """Return the indices that a move from `source` reads, and their contents. They wrap at the edge."""
        index = source + offset
        line, key = [source, index], cells[source] + (character := cells[index])
        while character in self._movable_characters and len(line) < MAX_LINE_LENGTH:
            if character == _OUTSIDE:
                index -= offset * (self.grid.width if abs(offset) == 1 else self.grid.height)
            else:
                index += offset
            line.append(index)
            key += (character := cells[index])
        return line, key

    def _learn_move(
        self, node: MoveNode, source: int, direction: int, line: list[int], key: str
    ) -> MoveNode | None:
        """Return the successor that the engine computes, and memoise it if it changes only `line`."""
        tables = self._tables[node.avatar]
        self.get_state(node)
        successor, is_local = self._simulate_move(node, source, direction)
        # A push across the edge can read cells that are not in `line`.
        is_wrapped_push = _OUTSIDE in key[:-1] and len(line) > 3
        if (
            not is_local
            or is_wrapped_push
            or len(line) == MAX_LINE_LENGTH
            or (node.avatar, direction, key) in self._unreliable_keys
            or (successor and not {successor.position, *successor.changed_indices} <= set(line))
        ):
            return successor
        if successor is None or _get_key(successor) == (node.cells, node.avatar, source, node.counts):
            if len(line) == 2 and tables.add_direction(key[1], direction, is_passable=False):
                tables.target_mask[ord(key[1])] = "0"
            tables.transitions[direction][key] = None
            return None
        if len(line) == 2 and _get_key(successor) == (node.cells, node.avatar, line[1], node.counts):
            pairs = (frozenset((node.avatar.kind, group.kind)) for group in self._contents[ord(key[1])])
            if tables.add_direction(
                key[1], direction, is_passable=True
            ) or self._traits.interacting_pairs.isdisjoint(pairs):
                tables.target_mask[ord(key[1])], tables.passable_mask[ord(key[1])] = "0", "1"
                self._passable_count += 1
        tables.transitions[direction][key] = _Transition(
            tuple((line.index(index), successor.cells[index]) for index in successor.changed_indices),
            successor.avatar,
            line.index(successor.position),
            None
            if successor.counts == node.counts
            else tuple(map(sub, successor.counts, node.counts, strict=True)),
        )
        return successor

    def _simulate_move(self, node: MoveNode, source: int, direction: int) -> tuple[MoveNode | None, bool]:
        """Walk to `source` and move in `direction`. The results are those of `_simulate_moves`."""
        assert node.state is not None
        layers = self.grid.compute_distance_layers(1 << node.position, self._find_passable_cells(node))
        step_count = _find_layer(layers, source)
        directions = (*self.grid.trace_path(layers, step_count, 1 << source), direction)
        successor, is_local = self._simulate_moves(node.state, [MOVE_ACTIONS[d] for d in directions])
        if successor:
            successor.parent, successor.source, successor.direction = node, source, direction
            successor.changed_indices = [
                index
                for index, (old, new) in enumerate(zip(node.cells, successor.cells, strict=True))
                if old != new
            ]
        return successor, is_local

    def _simulate_moves(self, state: State, moves: list[str]) -> tuple[MoveNode | None, bool]:
        """Return the node after `moves`, if they are allowed, and whether the result may be memoised."""
        handle, outcome, actions, changes, counts, contacts = _follow_route(
            self._rules, state, RawTerm(f"[{','.join(moves)}]"), self._settling
        )
        next_state = state.derived(handle)
        self.node_count += ROUTE_NODE_COUNT + len(actions) // 2 + len(changes) // 8
        cells, avatars = self._apply_changes(changes)
        collisions = [(_parse_group(*contact[:2]), _parse_group(*contact[2:4])) for contact in contacts]
        kind_counts = tuple(counts.get(kind, 0) for kind in self.kinds)
        is_goal = any(self._is_goal(*collision) for collision in collisions)
        pairs = {frozenset((first.kind, second.kind)) for first, second in collisions}
        is_local = "wait" not in actions and pairs.isdisjoint(self._traits.contextual_pairs)
        if not is_goal and not pairs.isdisjoint(self._untested_pairs):
            return None, is_local
        if is_goal or outcome == "win":
            return MoveNode(
                cells, SpriteGroup(EDGE), 0, kind_counts, None, 0, 0, (), True, next_state, actions
            ), False
        if len(avatars) != 1 or any(len(content) > self._max_stack_size for _, content in changes):
            return None, is_local
        if outcome == "loss" or any(counts.get(kind) for kind in self._traits.dynamic_kinds):
            return None, False
        [(position, avatar)] = avatars.items()
        return MoveNode(cells, avatar, position, kind_counts, state=next_state, actions=actions), is_local

    def _apply_changes(self, changes: list[Any]) -> tuple[str, dict[int, SpriteGroup]]:
        """Return the cells, and the avatars by position, of a state with `changes` to the level."""
        cells, avatars = list(self._initial_cells), dict(self._initial_avatars)
        for cell_number, content in changes:
            y, x = divmod(cell_number, self.grid.width)
            avatars.pop(index := self._get_index(x, y), None)
            groups = []
            for group in (_parse_group(*item) for item in content):
                if group.kind in self._traits.avatar_kinds:
                    avatars[index] = group
                else:
                    groups.append(group)
            cells[index] = self._get_character(groups)
        return "".join(cells), avatars


def _find_layer(layers: list[Cells], index: int) -> int:
    return next(step_count for step_count, layer in enumerate(layers) if layer >> index & 1)


def _parse_group(kind: str, inventory: list[Any]) -> SpriteGroup:
    return SpriteGroup(kind, tuple(map(tuple, inventory)))


def _get_key(node: MoveNode) -> object:
    return node.cells, node.avatar, node.position, node.counts
