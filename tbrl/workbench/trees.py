"""Trees as flat lists, since a chain can be deeper than Python's stack."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

type NodeCategory = Literal["kind", "rule", "goal", "step"]


class TreeNode(NamedTuple):
    """The parent is the nearest earlier node of smaller `depth`, and `reason` labels the edge from it."""

    text: str
    category: NodeCategory = "step"
    reason: str = ""
    depth: int = 0


type Tree = list[TreeNode]


def build_tree[Item](
    roots: Iterable[Item], expand_item: Callable[[Item], tuple[TreeNode | None, Iterable[Item]]]
) -> Tree:
    """Expand `roots` depth first. If an item has no node, its children attach to the nearest ancestor."""
    tree: Tree = []
    stack = [(root, 0) for root in roots][::-1]
    while stack:
        item, depth = stack.pop()
        node, children = expand_item(item)
        if node:
            tree.append(node._replace(depth=depth))
        stack += [(child, depth + bool(node)) for child in children][::-1]
    return tree


def iterate_parent_indices(tree: Tree) -> Iterator[int | None]:
    """Yield the index of each node's parent, or None for a root."""
    path: list[int] = []
    for index, node in enumerate(tree):
        del path[node.depth :]
        yield path[-1] if path else None
        path.append(index)


def format_tree(tree: Tree) -> str:
    """Return `tree` as indented text."""
    parent_indices = list(iterate_parent_indices(tree))
    last_child = {parent: index for index, parent in enumerate(parent_indices)}
    prefixes: list[str] = []
    rows = []
    for index, (node, parent) in enumerate(zip(tree, parent_indices, strict=True)):
        branch, continuation = ("└─ ", "   ") if last_child[parent] == index else ("├─ ", "│  ")
        prefixes.append("" if parent is None else prefixes[parent] + continuation)
        indent = "" if parent is None else prefixes[parent] + branch
        rows.append(f"{indent}{node.text}  ({node.reason})" if node.reason else indent + node.text)
    return "\n".join(rows)
