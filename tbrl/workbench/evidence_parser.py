"""Build an evidence summary from records of play, and from text in these forms:

box avatar > bounceForward    the game has this statement
met box wall                  the two have collided, so they have no other rule that would have fired
blocks wall                   the kind has been observed to block
count coin 2                  its count has fallen to 2 without triggering another termination
"""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product

from tbrl.errors import InputError, SourceLocation, format_suggestion
from tbrl.language import Kind, Theory, get_hierarchy, parse_line, validate
from tbrl.language.files import PathLike, as_list
from tbrl.prior import EvidenceSummary, Statement, get_used_kinds, replace_statements
lazy from tbrl.workbench.recorded_evidence import add_recorded_evidence

_OBSERVATION_SYNTAX = {"met": "met KIND KIND", "blocks": "blocks KIND", "count": "count KIND N"}


def build_evidence_summary(
    theory: Theory, given: str | Iterable[str] = (), record: PathLike | Iterable[PathLike] = ()
) -> EvidenceSummary:
    """Return evidence about the kinds of `theory`, with only the statements in `given` or `record`."""
    hierarchy = get_hierarchy(theory)
    implicit_kinds = [
        Kind(name, hierarchy[name].sprite_class)
        for name in get_used_kinds(theory)
        if hierarchy[name].implicit
    ]
    kinds_only = replace(replace_statements(theory, ()), kinds=(*implicit_kinds, *theory.kinds))
    validate(kinds_only)
    evidence_summary = EvidenceSummary(kinds_only)
    if directories := as_list(record):
        add_recorded_evidence(evidence_summary, directories)
    return add_given_evidence(evidence_summary, as_list(given))


def add_given_evidence(
    original: EvidenceSummary, given: Iterable[str], file: str = "<given>"
) -> EvidenceSummary:
    """Return a copy of `original` that also has the `given` evidence."""
    inventories = {pair: set(observed) for pair, observed in original.inventories.items()}
    evidence_summary = replace(
        original,
        inventories=inventories,
        min_counts=dict(original.min_counts),
        obstacles=set(original.obstacles),
    )
    statements = dict.fromkeys(original.seen.statements)
    for text in given:
        tokens = text.split()
        if tokens and tokens[0] in _OBSERVATION_SYNTAX and not {">", "="} & set(text):
            _add_observation(evidence_summary, tokens, SourceLocation(file, 1, text))
        else:
            statements[parse_statement_in_play(text, original.seen, file)] = None
    evidence_summary.seen = replace_statements(original.seen, statements)
    return evidence_summary


def parse_statement_in_play(text: str, theory: Theory, file: str) -> Statement:
    """Parse a statement, and require that the game uses each kind that it names."""
    statement = parse_line(text, theory, file)
    for name in get_used_kinds(replace_statements(theory, [statement])):
        get_leaves_in_play(name, theory, SourceLocation(file, 1, text))
    return statement


def get_leaves_in_play(name: str, theory: Theory, source: SourceLocation) -> tuple[str, ...]:
    """Return the leaves of `name`. Reject a kind that the dialect supplies and the game does not use."""
    leaves = resolve_leaves(name, theory, source)
    if set(leaves).isdisjoint(get_used_kinds(replace_statements(theory, ()))):
        raise source.make_error(f"the game makes no use of the kind '{name}'", name)
    return leaves


def resolve_leaves(name: str, theory: Theory, source: SourceLocation | None = None) -> tuple[str, ...]:
    hierarchy = get_hierarchy(theory)
    if name not in hierarchy:
        reason = f"unknown kind '{name}'{format_suggestion(name, hierarchy)}"
        raise source.make_error(reason, name) if source else InputError(reason, theory.source.file)
    return hierarchy.get_leaves(name)


def _add_observation(evidence_summary: EvidenceSummary, tokens: list[str], source: SourceLocation) -> None:
    def get_leaves(name: str) -> tuple[str, ...]:
        return get_leaves_in_play(name, evidence_summary.seen, source)

    match tokens:
        case ["met", first_kind, second_kind]:
            for first, second in product(get_leaves(first_kind), get_leaves(second_kind)):
                evidence_summary.asserted_pairs |= {frozenset((first, second))}
                for pair in (first, second), (second, first):
                    evidence_summary.inventories.setdefault(pair, set()).add(())
        case ["blocks", kind]:
            evidence_summary.obstacles.update(get_leaves(kind))
        case ["count", kind, count] if count.isdecimal() and len(count) < 10:
            for key in product((kind, *get_leaves(kind)), (True, False)):
                evidence_summary.min_counts[key] = min(
                    int(count), evidence_summary.min_counts.get(key, int(count))
                )
        case _:
            raise source.make_error(f"expected `{_OBSERVATION_SYNTAX[tokens[0]]}`")
