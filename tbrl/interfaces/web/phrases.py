"""Describe statements in plain language for participants, from the effect properties in asp/vgdl."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tbrl.language import (
    Dialect,
    Rule,
    Termination,
    Theory,
    get_hierarchy,
    get_named_kinds,
    get_vocabulary_entry,
    resolve_settings,
)
from tbrl.language.settings import as_name_tuple
from tbrl.prior.compiler.query_compiler import Query


class KindReference(NamedTuple):
    """A reference to a kind, by its name in the game description."""

    kind: str


type Phrase = list[str | KindReference]
_COMPARISONS = {"at_most": "at most", "at_least": "at least", "exactly": "exactly"}
_QUERY_WORDINGS = {
    "deadly": "Touching {} can destroy you",
    "pushable": "You can push {}",
    "blocks": "{} blocks your way",
    "wins": "Winning depends on how many {} are left",
}


def describe_query(query: Query, theory: Theory) -> Phrase:
    """Return the query's `%` comment, or else a named query's wording, or else its text. Kinds are quoted."""
    text = query.text
    if comment := re.fullmatch(r'(?:[^"%]|"[^"]*")*%(.+)', text):
        text = comment[1].strip()
    elif (atom := re.fullmatch(r'(\w+) ?\( ?("[^"]*") ?\) ?\.?', text)) and atom[1] in _QUERY_WORDINGS:
        text = _QUERY_WORDINGS[atom[1]].format(atom[2])
    kinds = get_hierarchy(theory)
    return [
        KindReference(part[1:-1]) if part[0] == '"' and part[1:-1] in kinds else part
        for part in re.split(r'("[^"]*")', text)
        if part
    ]


def describe_statement(statement: Rule | Termination, dialect: Dialect) -> Phrase:
    return list(
        _describe_rule(statement, dialect)
        if isinstance(statement, Rule)
        else _describe_termination(statement, dialect)
    )


def _describe_rule(rule: Rule, dialect: Dialect) -> Iterator[str | KindReference]:
    entry, settings = get_vocabulary_entry(rule, dialect), resolve_settings(rule, dialect)
    properties = entry.get_properties(settings) if entry else ()
    patient, agent = KindReference(rule.patient), KindReference(rule.agent)

    def find_kinds(verb: str, index: int = 1) -> list[KindReference]:
        """Return the kinds that are argument `index` of the effect properties named `verb`."""
        roles = {**settings, "patient": rule.patient, "agent": rule.agent}
        role_names = (prop[index] for prop in properties if prop[0] == verb and prop[index] in roles)
        return [KindReference(name) for role in role_names for name in as_name_tuple(roles[role])]

    removed, created, resources = find_kinds("removes"), find_kinds("makes"), find_kinds("gives", 2)
    if not properties:
        yield from (agent, " passes through ", patient)
    elif entry and entry.family == "push":
        yield from (agent, " pushes ", patient)
    elif find_kinds("blocks"):
        yield from (agent, " blocks ", patient)
    elif removed == resources == [patient]:
        yield from (agent, " collects ", patient)
    elif any(prop[:2] == ("gives", "agent") for prop in properties):
        yield agent
        if removed:
            yield from (" destroys ", patient, " and")
        yield from (f" gets {settings['value']:+} " if "value" in settings else " gets ", resources[0])
    elif resources:
        change = f" gives {settings['value']:+} " if "value" in settings else " gives "
        yield from (agent, change, resources[0], " to ", find_kinds("gives")[0])
    elif ("removes", "agent") in properties and len(removed) == 1:
        yield from (patient, " turns " if created else " destroys ", agent)
        if created:
            yield from (" into ", *_join_kinds(created))
    elif removed and created:
        yield from (agent, " turns ", removed[0], " into ", *_join_kinds(created))
        if agent in removed[1:]:
            yield ", and is used up"
    elif removed == [patient, agent]:
        yield from (agent, " and ", patient, " destroy each other")
    elif removed == [patient]:
        yield from (agent, " destroys ", patient)
    elif removed or created:
        yield from (
            agent,
            " meeting ",
            patient,
            " destroys " if removed else " makes ",
            *_join_kinds(removed or created),
        )
    else:
        yield from (agent, " meets ", patient)
    for prop in properties:
        if prop[0] == "needs" and prop[2] in settings:
            amount = settings.get(next((other[1] for other in properties if other[0] == "measures"), "limit"))
            holder = patient if prop[1] == "patient" else agent
            yield from (
                " if ",
                holder,
                f" holds {_COMPARISONS[prop[3]]} {amount} ",
                KindReference(str(settings[prop[2]])),
            )
    if find_kinds("else_blocks"):
        yield ", and is blocked otherwise"
    if entry and "paper" not in entry.dialects and any(prop[0] != "pays" for prop in properties):
        # The properties only approximate the effects of other dialects, so add the effect's name.
        yield f" ({re.sub('(?<=[a-z])(?=[A-Z])', ' ', rule.effect).lower()})"
    score_parameters = ["scoreChange", *(prop[1] for prop in properties if prop[0] == "pays")]
    if points := sum(float(str(settings.get(name, 0))) for name in score_parameters):
        yield f", for {points:+g} point{'' if abs(points) == 1 else 's'}"


def _describe_termination(termination: Termination, dialect: Dialect) -> Iterator[str | KindReference]:
    entry, settings = get_vocabulary_entry(termination, dialect), resolve_settings(termination, dialect)
    comparisons = [
        prop[1] for prop in (entry.get_properties(settings) if entry else ()) if prop[0] == "counts"
    ]
    limit = settings.get("limit", 0)
    yield f"You {'win' if settings.get('win') else 'lose'} "
    if not comparisons:
        yield f"after {limit} steps"
        return
    amount = f"{_COMPARISONS[comparisons[-1]]} {limit}" if limit else "no"
    kinds = [KindReference(kind) for kind in get_named_kinds(termination, dialect)]
    yield from (f"when there {'is' if limit == 1 else 'are'} {amount} ", *_join_kinds(kinds), " left")


def _join_kinds(kinds: list[KindReference]) -> Phrase:
    return [part for kind in kinds for part in (" and ", kind)][1:]
