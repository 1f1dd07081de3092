"""Landmarks: the collisions that a goal needs, by regression through the effects' declared properties."""

from collections.abc import Set
from itertools import product

from tbrl.language import Theory, get_effect_properties, get_hierarchy
from tbrl.planning.search.goals import DecreaseCount
from tbrl.planning.search.problem import SearchProblem

type Landmark = set[tuple[str, str]]
"""Pairs of kinds, one of which must collide."""


def find_landmarks(problem: SearchProblem) -> list[Landmark]:
    """Return the collisions that advance a count goal, then those that create their missing kinds, and so on.

    The list ends with the first landmark that has a pair of kinds on the board.
    """
    theory, present_kinds = problem.rules.theory, problem.state.sprites().keys()
    landmark: Landmark = set()
    for goal in problem.count_goals:
        landmark |= _find_pairs(theory, "removes" if isinstance(goal, DecreaseCount) else "makes", goal.kinds)
    landmarks: list[Landmark] = []
    while landmark:
        landmarks.append(landmark)
        if any(present_kinds >= set(pair) for pair in landmark):
            break
        missing_kinds = {kind for pair in landmark for kind in pair} - present_kinds
        landmark = _find_pairs(theory, "makes", missing_kinds).difference(*landmarks)
    return landmarks


def _find_pairs(theory: Theory, property_name: str, affected_kinds: Set[str]) -> Landmark:
    """Return the pairs of distinct kinds with a rule whose `property_name` applies to `affected_kinds`."""
    kinds, pairs = get_hierarchy(theory), set()
    for rule in theory.rules:
        if rule.patient not in kinds or rule.agent not in kinds:
            continue
        for name, *arguments in get_effect_properties(rule, theory.dialect):
            if name != property_name or arguments[0] not in kinds:
                continue
            for patient, agent in product(kinds[rule.patient].members, kinds[rule.agent].members):
                members = {rule.patient: [patient], rule.agent: [agent]} if name == "removes" else {}
                if patient != agent and not affected_kinds.isdisjoint(
                    members.get(arguments[0], kinds[arguments[0]].members)
                ):
                    pairs.add((patient, agent))
    return pairs
