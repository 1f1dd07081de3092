"""The remainders of expensive plans, so that new evidence that leaves a plan valid costs no new search."""

from collections.abc import Iterator

from tbrl.planning.model.board import simulate_route
from tbrl.planning.search.goals import Goal
from tbrl.planning.search.problem import SearchProblem


class PlanCache:
    """Holds the last plan for each goal on one level. It can outlive the theory that produced the plan."""

    def __init__(self) -> None:
        self._plans: dict[Goal, tuple[list[str], list[list[object]]]] = {}
        """The actions of each plan, and the contents of the cells before each action."""

    def store_plan(self, problem: SearchProblem, actions: list[str]) -> None:
        result, contents = simulate_route(problem.rules, problem.state, ()), []
        for action in actions:
            contents.append(result.changes)
            result = simulate_route(problem.rules, result.state, [action])
        self._plans[problem.goal] = actions, contents

    def iterate_remainders(self, problem: SearchProblem) -> Iterator[list[str]]:
        """Yield each remainder of the goal's plan that starts from the cell contents of `problem.state`.

        It causes no untested collision before its last action, but may no longer reach the goal.
        """
        if problem.goal in self._plans:
            actions, contents = self._plans[problem.goal]
            changes = simulate_route(problem.rules, problem.state, ()).changes
            for index in reversed(range(len(actions))):
                if contents[index] == changes and _avoids_untested_pairs(problem, actions[index:-1]):
                    yield actions[index:]


def _avoids_untested_pairs(problem: SearchProblem, actions: list[str]) -> bool:
    state = problem.state
    for action in actions if problem.untested_pairs else ():
        state, report = problem.rules.trace(state, action)
        if any(
            frozenset((contact.kind, contact.other)) in problem.untested_pairs for contact in report.contacts
        ):
            return False
    return True
