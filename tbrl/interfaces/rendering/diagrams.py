"""Causal chains as Graphviz DOT and as Mermaid. A user's names are only ever labels, never identifiers."""

import re
from collections.abc import Iterator

from tbrl.workbench.chains import Chains
from tbrl.workbench.trees import Tree, TreeNode, iterate_parent_indices

_DOT_SHAPES = frozendict(kind="ellipse", rule="box", goal="doubleoctagon", step="plaintext")
_MERMAID_SHAPES = frozendict(kind="([{}])", rule="[{}]", goal="{{{{{}}}}}", step="({})")

type _GraphNode = tuple[str, TreeNode, str | None]


def format_dot(chains: Chains, needed: bool = False) -> Iterator[str]:
    yield "digraph chains {\n  rankdir=LR;"
    for graph_index, (title, nodes) in enumerate(_iterate_graphs(chains, needed)):
        yield f"  subgraph cluster{graph_index} {{\n    label={_quote_dot_label(title)};"
        for node_id, node, parent in nodes:
            yield f"    {node_id} [label={_quote_dot_label(node.text)}, shape={_DOT_SHAPES[node.category]}];"
            if parent:
                yield f"    {parent} -> {node_id} [label={_quote_dot_label(node.reason)}];"
        yield "  }"
    yield "}"


def format_mermaid(chains: Chains, needed: bool = False) -> Iterator[str]:
    yield "flowchart LR"
    for graph_index, (title, nodes) in enumerate(_iterate_graphs(chains, needed)):
        yield f"  subgraph chain{graph_index} [{_quote_mermaid_label(title)}]"
        for node_id, node, parent in nodes:
            yield f"    {node_id}{_MERMAID_SHAPES[node.category].format(_quote_mermaid_label(node.text))}"
            if parent:
                yield f"    {parent} -->|{_quote_mermaid_label(node.reason)}| {node_id}"
        yield "  end"


def _list_trees(chains: Chains, needed: bool) -> list[tuple[str, Tree]]:
    """Return the titled forward and reverse chains or, with `needed`, the needed steps."""
    if needed:
        return [
            ("Needed steps" if steps.attainable else "Unattainable goal: missing links", steps.tree)
            for steps in chains.needed.values()
        ]
    reverse = [
        ("Reverse chain", chains.build_reverse_tree(termination))
        for termination in dict.fromkeys(chains.theory.terminations)
    ]
    return [("Forward chain", chains.build_forward_tree()), *reverse]


def _iterate_graphs(chains: Chains, needed: bool) -> Iterator[tuple[str, list[_GraphNode]]]:
    """Yield each chain's title, and its nodes with their own and their parents' identifiers."""
    for graph_index, (title, tree) in enumerate(_list_trees(chains, needed)):
        node_ids = [f"n{graph_index}_{index}" for index in range(len(tree))]
        parent_ids = [None if parent is None else node_ids[parent] for parent in iterate_parent_indices(tree)]
        yield title, list(zip(node_ids, tree, parent_ids, strict=True))


def _quote_dot_label(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'


def _quote_mermaid_label(text: str) -> str:
    return '"' + re.sub(r"[^\w ,.=-]", lambda match: f"#{ord(match[0])};", text) + '"'
