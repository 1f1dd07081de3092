"""A theory's forward and reverse causal chains, as trees: Pouncy & Gershman (2022), Algorithms 1 and 2.

asp/chains derives the members of each chain. This module only selects a shortest derivation to display.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from tbrl.display import Displayable
from tbrl.language import Dialect, Termination, Theory, get_hierarchy, get_named_kinds, read_theory
from tbrl.language.game_objects import GameSource
from tbrl.prior import Statement
from tbrl.prior.chains import START, ChainItem, ChainLink, ChainLinks, Direction
from tbrl.workbench.needed_steps import NeededSteps, find_needed_steps
from tbrl.workbench.trees import NodeCategory, Tree, TreeNode, build_tree, iterate_parent_indices


def chains(game: GameSource, *, dialect: Dialect | None = None) -> Chains:
    """Return the causal chains of `game`. The arguments are the options of `tbrl chains`."""
    return Chains(read_theory(game, dialect))


class Chains(Displayable):
    """`forward` and `reverse` list the members of the chains, as kind names and VGDL statements."""

    def __init__(self, theory: Theory) -> None:
        self.theory, self.links = theory, ChainLinks(theory)
        self._avatars = get_hierarchy(theory).avatars
        self._statement_indices = {
            statement: index for index, statement in reversed(list(enumerate(theory.statements)))
        }

    @cached_property
    def forward(self) -> list[str]:
        """The avatar, the statements that it can trigger, and the kinds that those involve."""
        hierarchy, members = get_hierarchy(self.theory), []
        for item in self.causes:
            statements = self.links.get_statements(item)
            named_kinds = [
                name for statement in statements for name in get_named_kinds(statement, self.theory.dialect)
            ]
            involved_kinds = [*item[1:], *named_kinds] if statements or item[0] == "moving" else []
            members += [name for name in involved_kinds if name in hierarchy.leaves]
            members += map(self.links.format_statement, statements)
        return list(dict.fromkeys(members))

    @cached_property
    def reverse(self) -> dict[str, list[str]]:
        """For each termination: itself, and the rules and kinds that it depends on."""
        return {
            self.links.format_statement(termination): self._format_members(
                self.find_dependencies(termination)
            )
            for termination in self.theory.terminations
        }

    @cached_property
    def needed(self) -> dict[str, NeededSteps]:
        """For each termination: only the steps of the forward chain that trigger it."""
        return {
            self.links.format_statement(termination): steps
            for termination, steps in find_needed_steps(self).items()
        }

    @property
    def unattainable(self) -> list[str]:
        """The statements that are not in the forward chain."""
        return self._list_statements_outside(self.forward)

    @property
    def purposeless(self) -> list[str]:
        """The rules that are in no reverse chain."""
        return self._list_statements_outside(item for chain in self.reverse.values() for item in chain)

    @cached_property
    def causes(self) -> dict[ChainItem, ChainLink]:
        """The first link to reach each item of the forward chain."""
        return self._find_shortest_links("forward", [START], self.links.forward_chain)

    def find_dependencies(self, termination: Termination) -> dict[ChainItem, ChainLink]:
        """Return the first link to reach each item of the reverse chain of `termination`."""
        roots = self.links.get_terms(termination)
        return self._find_shortest_links(
            "reverse", roots, {item for root in roots for item in self.links.reverse_chains[root]}
        )

    def build_forward_tree(self) -> Tree:
        """Return the forward chain, without the steps that lead to no statement and no movement."""
        causes = self.causes
        included = {item for item in causes if self.links.get_statements(item) or item[0] == "moving"}
        for item in reversed(causes):
            if item in included:
                included |= {causes[item].origin, causes[item].second_premise}
        return self._build_chain_tree(
            "forward", {item: link for item, link in causes.items() if item in included}
        )

    def build_reverse_tree(self, termination: Termination) -> Tree:
        descendants = [
            node._replace(depth=node.depth + 1)
            for node in self._build_chain_tree("reverse", self.find_dependencies(termination))
        ]
        return [TreeNode(self.links.format_statement(termination), "goal"), *descendants]

    def build_node(self, item: ChainItem, reason: str = "", *uses: str) -> TreeNode:
        """Return the node for `item`. A statement about parent kinds is labelled with the item's leaves."""
        statements, text = self.links.get_statements(item), self.links.format_item(item, *uses, "can")
        category: NodeCategory = "kind" if item[0] == "kind" else "step"
        if statements:
            category = "goal" if isinstance(statements[0], Termination) else "rule"
            if len(self.links.get_terms(statements[0])) > 1:
                leaves = item[1:3] if category == "rule" else item[1:2]
                text += f"  [{' '.join(map(self.links.format_term, leaves))}]"
        return TreeNode(text, category, reason)

    def as_json(self) -> dict[str, Any]:
        trees = {
            self.links.format_statement(termination): _convert_tree_to_json(
                self.build_reverse_tree(termination)
            )
            for termination in self.theory.terminations
        }
        return {
            "dialect": self.theory.dialect,
            "forward": self.forward,
            "reverse": self.reverse,
            "unattainable": self.unattainable,
            "purposeless": self.purposeless,
            "needed": {
                termination: {
                    "attainable": steps.attainable,
                    "rules": steps.rules,
                    "required": steps.required,
                }
                for termination, steps in self.needed.items()
            },
            "trees": {
                "forward": _convert_tree_to_json(self.build_forward_tree()),
                "reverse": trees,
                "needed": {
                    termination: _convert_tree_to_json(steps.tree)
                    for termination, steps in self.needed.items()
                },
            },
        }

    def _find_shortest_links(
        self, direction: Direction, roots: list[ChainItem], chain: set[ChainItem]
    ) -> dict[ChainItem, ChainLink]:
        """Return the first link to each item of `chain`, breadth first. A root is its own origin."""
        first_links = {root: ChainLink(root, START, root, "") for root in roots}
        queue, expanded = list(roots), {START}
        for item in queue:
            expanded.add(item)
            for link in self._outgoing_links[direction][item]:
                if (
                    link.target in chain
                    and link.target not in first_links
                    and {link.origin, link.second_premise} <= expanded
                ):
                    first_links[link.target] = link
                    queue.append(link.target)
        return first_links

    @cached_property
    def _outgoing_links(self) -> dict[Direction, dict[ChainItem, list[ChainLink]]]:
        """The links that have each item as a premise, in the order of `_get_sort_key`."""
        outgoing: dict[Direction, dict[ChainItem, list[ChainLink]]] = {}
        for direction, links_by_end in self.links.incoming_links.items():
            outgoing[direction] = defaultdict(list)
            for end in sorted(links_by_end, key=self._get_sort_key):
                for link in links_by_end[end]:
                    for premise in dict.fromkeys((link.origin, link.second_premise)):
                        outgoing[direction][premise].append(link)
        return outgoing

    def _get_sort_key(self, item: ChainItem) -> int:
        """Order steps about the avatar first, then other steps, then statements in source order."""
        step_key = -1 - (item[-1] in self._avatars)
        return min(
            (self._statement_indices[statement] for statement in self.links.get_statements(item)),
            default=step_key,
        )

    def _build_chain_tree(self, direction: Direction, first_links: Mapping[ChainItem, ChainLink]) -> Tree:
        """Build the tree of `first_links`. A statement with many instances recurs only with children."""
        children: dict[ChainItem, list[ChainItem]] = defaultdict(list)
        for item, link in reversed(list(first_links.items())):
            is_minor = (direction, item[0]) in self.links.elided_steps
            if link.origin != item:
                children[link.origin][:0] = children[item] if is_minor else [item]
        occurrences: Counter[Statement] = Counter(
            statement
            for item in first_links
            if children[item]
            for statement in self.links.get_statements(item)
        )

        def expand_item(item: ChainItem) -> tuple[TreeNode | None, Iterable[ChainItem]]:
            link, statements = first_links[item], self.links.get_statements(item)
            if link.origin == item or (
                statements and not children[item] and all(occurrences[statement] for statement in statements)
            ):
                return None, sorted(children[item], key=self._get_sort_key)
            occurrences.update(statements)
            is_also_implicit = (
                link.second_premise == START or (direction, link.second_premise[0]) in self.links.elided_steps
            )
            reason = (
                link.reason
                if is_also_implicit
                else f"{link.reason}, and {self.links.format_item(link.second_premise, 'can')}"
            )
            return self.build_node(item, reason), sorted(children[item], key=self._get_sort_key)

        return build_tree([item for item, link in first_links.items() if link.origin == item], expand_item)

    def _format_members(self, items: Iterable[ChainItem]) -> list[str]:
        links = self.links
        texts = (
            [item[1]] if item[0] == "kind" else map(links.format_statement, links.get_statements(item))
            for item in items
        )
        return list(dict.fromkeys(text for item_texts in texts for text in item_texts))

    def _list_statements_outside(self, members: Iterable[str]) -> list[str]:
        excluded = set(members)
        return [
            text
            for text in dict.fromkeys(map(self.links.format_statement, self.theory.statements))
            if text not in excluded
        ]


def _convert_tree_to_json(tree: Tree) -> list[dict[str, Any]]:
    return [
        {"text": node.text, "sort": node.category, "reason": node.reason, "parent": parent}
        for node, parent in zip(tree, iterate_parent_indices(tree), strict=True)
    ]
