"""Explain why a kind or a statement is in a causal chain, or which link is missing."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tbrl.language import Termination, get_hierarchy
from tbrl.prior import Statement
from tbrl.prior.chains import START, ChainItem, ChainLink, Direction
from tbrl.workbench.trees import Tree, TreeNode, build_tree
lazy from tbrl.workbench.chains import Chains

_KIND_STEPS = ("exists", "moving", "dwindling")


class Explanation(NamedTuple):
    holds: bool
    heading: str
    tree: Tree
    missing: tuple[str, ...] = ()
    """The missing links: steps that nothing derives."""


def explain_subject(chains: Chains, subject: Statement | str) -> list[Explanation]:
    """Explain the relation of a statement or a kind to the forward chain and to each reverse chain."""
    if isinstance(subject, str):
        leaves = get_hierarchy(chains.theory).get_leaves(subject)
        explanations = [explain_forward(chains, [(step, leaf) for leaf in leaves]) for step in _KIND_STEPS]
        return [*explanations, *_explain_reverse(chains, [("kind", leaf) for leaf in leaves])]
    terms = chains.links.get_terms(subject)
    forward = explain_forward(chains, terms)
    if not isinstance(subject, Termination):
        return [forward, *_explain_need(chains, subject), *_explain_reverse(chains, terms)]
    if forward.holds:
        return [
            Explanation(
                True, "In the forward chain", chains.needed[chains.links.format_statement(subject)].tree
            )
        ]
    return [forward]


def _explain_need(chains: Chains, rule: Statement) -> Iterator[Explanation]:
    """Yield an explanation for each termination that has `rule` among its needed steps."""
    text = chains.links.format_statement(rule)
    for termination, steps in chains.needed.items():
        if text in steps.rules:
            reason = "required" if text in steps.required else "there is an alternative"
            yield Explanation(True, "Needed by a goal", [TreeNode(termination, "goal", reason)])


def explain_forward(chains: Chains, items: list[ChainItem]) -> Explanation:
    """Derive the first of `items` that is in the forward chain, or else list the missing links."""
    causes, visited = chains.causes, {START}
    reached = [item for item in items if item in causes][:1]
    if not reached:
        return _explain_missing_links(chains, "forward", items, "Not in the forward chain")

    def expand_item(item: ChainItem) -> tuple[TreeNode | None, Iterable[ChainItem]]:
        if item in visited:
            return None, ()
        visited.add(item)
        link = causes[item]
        premises = [
            premise for premise in (link.origin, link.second_premise) if causes[premise].origin != START
        ]
        return chains.build_node(item, link.reason), premises

    return Explanation(True, "In the forward chain", build_tree(reached, expand_item))


def _explain_reverse(chains: Chains, items: list[ChainItem]) -> Iterator[Explanation]:
    is_in_any_chain = False
    for termination in dict.fromkeys(chains.theory.terminations):
        dependencies = chains.find_dependencies(termination)
        if reached := [item for item in dependencies if item in items]:
            is_in_any_chain, path = True, [dependencies[reached[0]]]
            while path[-1].origin != path[-1].target:
                path.append(dependencies[path[-1].origin])
            major_links = [
                link
                for link in reversed(path)
                if ("reverse", link.target[0]) not in chains.links.elided_steps
            ]
            tree = [
                chains.build_node(link.target, link.reason)._replace(depth=depth)
                for depth, link in enumerate(major_links)
            ]
            yield Explanation(True, "In the reverse chain of a goal", tree)
    if not is_in_any_chain:
        yield _explain_missing_links(chains, "reverse", items, "In no reverse chain")


def _explain_missing_links(
    chains: Chains, direction: Direction, items: list[ChainItem], heading: str
) -> Explanation:
    """Follow every link into `items` backwards, up to the steps that have no incoming link."""
    links_by_end, is_forward = chains.links.incoming_links[direction], direction == "forward"
    absent_wording, missing_wording = ("cannot", "unreached") if is_forward else ("idle", "unneeded")
    visited: set[ChainItem] = set()
    missing: list[str] = []

    def list_missing_premises(link: ChainLink) -> list[ChainItem]:
        return [
            premise
            for premise in (link.origin, link.second_premise)
            if premise not in (chains.causes if is_forward else [START])
        ]

    def expand_item(item: ChainItem) -> tuple[TreeNode | None, Iterable[ChainItem]]:
        if item in visited:
            return None, ()
        visited.add(item)
        if item not in links_by_end:
            node = chains.build_node(item, "", missing_wording, absent_wording)
            missing.append(node.text)
            return node._replace(reason="missing link"), ()
        reason = (
            ("cannot happen" if is_forward else "serves no goal") if chains.links.get_statements(item) else ""
        )
        return chains.build_node(item, reason, absent_wording), [
            premise for link in links_by_end[item] for premise in list_missing_premises(link)
        ]

    tree = build_tree(items, expand_item)
    return Explanation(False, heading, tree, tuple(missing) or ("these steps only lead to one another",))
