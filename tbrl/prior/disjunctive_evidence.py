"""Encoding of disjunctive evidence: observed events that one of several statements must explain."""

from collections.abc import Iterator

from tbrl.language import Termination, get_named_kinds
from tbrl.prior.encoder import TheoryEncoder
from tbrl.prior.evidence_summary import EvidenceSummary, Statement


def encode_explanations(evidence_summary: EvidenceSummary, encoder: TheoryEncoder) -> Iterator[str]:
    """Yield the `explains/2` facts of asp/core/evidence.lp, for the statements that can be candidates."""
    for index, statements in enumerate(evidence_summary.list_explanations()):
        for statement in statements:
            if _is_guessable(statement, encoder):
                yield from encoder.encode_candidate(statement)
                yield from (f"explains({index},{atom})." for atom in encoder.encode_statement(statement))


def _is_guessable(statement: Statement, encoder: TheoryEncoder) -> bool:
    """A candidate termination is a `SpriteCounter` on one leaf kind, or on the avatar's kinds together."""
    if not isinstance(statement, Termination):
        return True
    if statement.condition != "SpriteCounter":
        return False
    leaves = encoder.kinds.get_leaves(get_named_kinds(statement, encoder.dialect)[0])
    return len(leaves) == 1 or all(encoder.kinds[leaf].is_avatar for leaf in leaves)
