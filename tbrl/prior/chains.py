"""The links of one theory's causal chains, as clingo derives them from asp/chains."""

from collections import defaultdict
from typing import Any, Literal, NamedTuple

from tbrl.language import Theory
from tbrl.prior.encoder import encode_theory
from tbrl.prior.solver import LINKS, VOCABULARY, derive_atoms
from tbrl.prior.term_formatter import TermFormatter

type ChainItem = tuple[Any, ...]
"""The term of a rule, a termination, a kind or an intermediate step."""
START: ChainItem = ("start",)
Direction = Literal["forward", "reverse"]


class ChainLink(NamedTuple):
    """In a forward chain, two premises cause an item. In a reverse chain, `origin` depends on an item."""

    origin: ChainItem
    second_premise: ChainItem
    target: ChainItem
    reason: str


class ChainLinks(TermFormatter):
    """The chains of a theory, and every link indexed by its target, whether or not its origin is reached."""

    def __init__(self, theory: Theory) -> None:
        atoms = derive_atoms((*VOCABULARY, LINKS), encode_theory(theory))
        super().__init__(theory, atoms)
        rows: dict[str, list[tuple[Any, ...]]] = defaultdict(list)
        for name, *arguments in atoms:
            rows[name].append(tuple(arguments))
        self._templates: dict[tuple[str, str], str] = {
            (use[0], name[0]): text for use, name, text in rows["text_template"]
        }
        self.elided_steps = {(direction[0], name[0]) for direction, name in rows["elided_step"]}
        self.forward_chain: set[ChainItem] = {item for (item,) in rows["forward"]}
        self.reverse_chains: dict[ChainItem, set[ChainItem]] = defaultdict(set)
        for termination, item in rows["chain"]:
            self.reverse_chains[termination].add(item)
        unavailable = {item for (item,) in rows["unavailable"]}
        self.incoming_links: dict[Direction, dict[ChainItem, list[ChainLink]]] = {
            "forward": {},
            "reverse": {},
        }
        for origin, second_premise, target, (why,) in rows["forward_link"]:
            reason = self._render_template("forward_link", why, origin) or why
            self.incoming_links["forward"].setdefault(target, []).append(
                ChainLink(origin, second_premise, target, reason)
            )
        for origin, target, why in rows["reverse_link"]:
            if target not in unavailable:
                reason = (
                    self._render_template("reverse_link", self.format_term(why), origin)
                    or f"its {self.format_term(why)}"
                )
                self.incoming_links["reverse"].setdefault(target, []).append(
                    ChainLink(origin, START, target, reason)
                )

    def format_item(self, item: ChainItem, *uses: str) -> str:
        """Return a statement as VGDL, or a step in the text template of the first of `uses` that has one."""
        texts = (self._render_template(use, item[0], item) for use in uses if not self.get_statements(item))
        return next(filter(None, texts), None) or self.format_term(item)

    def _render_template(self, use: str, name: str, item: ChainItem) -> str:
        return self._templates.get((use, name), "").format(*map(self.format_term, item[1:]))
