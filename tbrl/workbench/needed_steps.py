"""The part of the forward chain that one termination needs.

A reverse chain has everything that can affect a termination, which in a large game is nearly every rule. This
view has only the rules and sprite classes that change the termination's count, each with one shortest
derivation.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from operator import and_
from typing import NamedTuple

from tbrl.language import Termination
from tbrl.prior import Statement
from tbrl.prior.chains import START, ChainItem, ChainLink
from tbrl.workbench.explain import explain_forward
from tbrl.workbench.trees import Tree, TreeNode, build_tree
lazy from tbrl.workbench.chains import Chains

_ALL_STATEMENTS = -1
"""The bit mask with every statement's bit set."""


@dataclass(frozen=True)
class NeededSteps:
    attainable: bool
    rules: list[str]
    """The rules in `tree`, as VGDL. A theory with only these rules still attains the termination."""
    required: list[str]
    """Those of `rules` that every derivation uses: dropping any one makes the termination unattainable."""
    tree: Tree
    """The termination, with each node's premises as its children or, if unattainable, the missing links."""


class _Premise(NamedTuple):
    """`link` derives a premise of the item `consumer`."""

    link: ChainLink
    consumer: ChainItem


def find_needed_steps(chains: Chains) -> dict[Termination, NeededSteps]:
    """Return the view of each termination of `chains.theory`."""
    statements = list(dict.fromkeys(chains.theory.statements))
    landmarks = _compute_landmarks(
        chains, {statement: 1 << index for index, statement in enumerate(statements)}
    )
    views = {}
    for termination in dict.fromkeys(chains.theory.terminations):
        terms = chains.links.get_terms(termination)
        if reached := [term for term in chains.causes if term in terms]:
            mask = reduce(and_, (landmarks[term] for term in reached))
            required = {statement for index, statement in enumerate(statements) if mask >> index & 1}
            views[termination] = _derive_termination(chains, termination, reached, required)
        else:
            missing_links = explain_forward(chains, terms).tree
            root = TreeNode(chains.links.format_statement(termination), "goal", "cannot happen")
            views[termination] = NeededSteps(
                False, [], [], [root, *(node for node in missing_links if node.depth)]
            )
    return views


def _derive_termination(
    chains: Chains, termination: Termination, terms: list[ChainItem], required: set[Statement]
) -> NeededSteps:
    """Build the view of `termination`, whose reached terms are `terms`. A shared premise appears once."""
    links, visited = chains.links, {START}
    rules: dict[Statement, None] = {}

    def expand_premise(premise: _Premise) -> tuple[TreeNode | None, Iterable[_Premise]]:
        link, item = premise.link, premise.link.target
        # A trigger's link has no consumer: it is one of several alternative links into the same step.
        if premise.consumer != START:
            if item in visited:
                return None, ()
            visited.add(item)
        node = None
        if statements := links.get_statements(item):
            rules.update(dict.fromkeys(statements))
            suffix = "; required" if required.issuperset(statements) else ""
            node = chains.build_node(item, f"so that {links.format_item(premise.consumer, 'can')}{suffix}")
        elif link.origin[0] == "exists" and item[0] != "meeting":
            node = chains.build_node(item, link.reason)
        return node, [
            _Premise(chains.causes[item_premise], item) for item_premise in (link.origin, link.second_premise)
        ]

    descendants = build_tree(_find_triggers(chains, terms), expand_premise)
    root = TreeNode(
        links.format_statement(termination), "goal", "" if descendants else chains.causes[terms[0]].reason
    )
    return NeededSteps(
        attainable=True,
        rules=[links.format_statement(rule) for rule in rules],
        required=[links.format_statement(rule) for rule in rules if rule in required],
        tree=[root, *(node._replace(depth=node.depth + 1) for node in descendants)],
    )


def _find_triggers(chains: Chains, terms: list[ChainItem]) -> Iterator[_Premise]:
    """Yield a link for each rule or sprite class that changes a count, then what makes the counted kind.

    A rule about parent kinds is yielded once, for the leaves that the forward chain reaches first.
    """
    order = {item: index for index, item in enumerate(chains.causes)}
    pairs = [
        (trigger, termination_link)
        for term in terms
        for termination_link in _get_active_links(chains, term)
        for trigger in _get_active_links(chains, termination_link.origin)
    ]
    visited: set[object] = set()
    for trigger, termination_link in sorted(
        pairs, key=lambda pair: max(order[pair[0].origin], order[pair[1].second_premise])
    ):
        key = tuple(chains.links.get_statements(trigger.origin)) or trigger.origin
        if key not in visited:
            visited.add(key)
            yield _Premise(trigger, START)
            yield _Premise(chains.causes[termination_link.second_premise], termination_link.target)


def _compute_landmarks(chains: Chains, bits: dict[Statement, int]) -> dict[ChainItem, int]:
    """Return, for each reached item, the mask of the statements that all of its derivations use.

    This is the greatest fixed point of intersection over alternative links and union over a link's premises.
    """
    landmarks = dict.fromkeys(chains.causes, _ALL_STATEMENTS) | {START: 0}
    active = {item: _get_active_links(chains, item) for item in chains.causes if item != START}
    has_changed = True
    while has_changed:
        has_changed = False
        for item, links in active.items():
            mask = reduce(and_, (landmarks[link.origin] | landmarks[link.second_premise] for link in links))
            if len(statements := chains.links.get_statements(item)) == 1:
                mask |= bits[statements[0]]
            has_changed |= mask != landmarks[item]
            landmarks[item] = mask
    return landmarks


def _get_active_links(chains: Chains, item: ChainItem) -> list[ChainLink]:
    """Return the links into `item` whose premises are both in the forward chain."""
    links = chains.links.incoming_links["forward"].get(item, [])
    return [link for link in links if link.origin in chains.causes and link.second_premise in chains.causes]
