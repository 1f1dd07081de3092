"""Subgoals that reach the count of a termination by a complete plan."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from tbrl.inference.belief_state import CountTermination, get_count_terminations
from tbrl.planning.beliefs import KindPair
from tbrl.planning.model.relaxed_planning_graph import compute_reachability_loss
from tbrl.planning.search.goals import DecreaseCount, Goal, Win
from tbrl.planning.search_budget import SearchBudget
from tbrl.planning.situation import Situation
from tbrl.planning.subgoals import Candidate, Estimate, Evaluation, Route, Subgoal


def compute_search_weight(situation: Situation, gain: float) -> float:
    """Return the factor on the budget of a search in the static abstraction, for a subgoal with `gain`."""
    return math.sqrt(max(gain, situation.config.min_search_gain)) * (
        1 if situation.is_still else situation.config.abstract_search_weight
    )


def generate_count_subgoals(situation: Situation, budget: SearchBudget) -> Iterator[Candidate]:
    yield from _generate_known_wins(situation, budget)
    if situation.can_walk:
        yield from _generate_removals(situation, budget)


def _generate_known_wins(situation: Situation, budget: SearchBudget) -> Iterator[Candidate]:
    beliefs = situation.beliefs
    wins = {
        termination: beliefs.count_terminations.get(termination, 1.0)
        for termination in get_count_terminations(beliefs.theory)
        if termination.is_win
    }
    if not wins:
        return
    best = max(wins, key=wins.__getitem__)
    subgoal = Subgoal("win", tuple(sorted(best.kinds.intersection(beliefs.kinds.leaves))), "static search")
    bound = Estimate(win_probability=wins[best])
    if situation.is_still or (
        situation.can_walk and any(beliefs.dynamic_kinds.isdisjoint(win.kinds) for win in wins)
    ):
        yield _create_static_candidate(situation, budget, subgoal, Win(), bound)
    if not situation.is_still and situation.is_deterministic:
        subgoal = subgoal._replace(generator="exact search")
        weight = (
            situation.config.incomplete_theory_weight
            if beliefs.untested_pairs
            else situation.config.complete_theory_weight
        )
        yield Candidate(
            subgoal, bound, partial(plan_exact_route, situation, budget, subgoal, bound, Win(), weight)
        )


def _generate_removals(situation: Situation, budget: SearchBudget) -> Iterator[Candidate]:
    """For each kind, yield its most probable winning count, and the first count that is not refuted."""
    beliefs, evidence = situation.beliefs, situation.evidence
    known_terminations = get_count_terminations(beliefs.theory)
    terminations_by_kinds: dict[frozenset[str], dict[CountTermination, float]] = {}
    for termination, probability in beliefs.count_terminations.items():
        is_static = beliefs.dynamic_kinds.isdisjoint(termination.kinds)
        if termination.is_removal and is_static and termination.kinds.isdisjoint(beliefs.kinds.avatars):
            terminations_by_kinds.setdefault(termination.kinds, {})[termination] = probability
    for kinds, terminations in terminations_by_kinds.items():
        count, names = situation.count_sprites(kinds), tuple(sorted(kinds))
        if any(termination.is_win and termination in known_terminations for termination in terminations):
            if not situation.is_still and count and not any(map(situation.navigation.find_remover, names)):
                bound = Estimate(reward=-situation.rewards.count_values[names[0]])
                subgoal = Subgoal("win", names, "single removal")
                yield _create_static_candidate(
                    situation, budget, subgoal, DecreaseCount(kinds, count - 1), bound
                )
            continue
        max_limit = (
            int(min(count, *(map(evidence.get_min_nonwinning_count, names) if len(names) == 1 else [count])))
            - 1
        )
        wins = {t.limit: p for t, p in terminations.items() if t.is_win and t.limit <= max_limit}
        if not wins or (
            situation.rewards.removable_kinds.isdisjoint(kinds) and not situation.guess_probabilities
        ):
            continue
        min_limit = count - len(situation.confident_state.relaxed_graph.estimate_removal_costs(kinds))
        for limit in sorted({max(min_limit, max(wins, key=wins.__getitem__)), min_limit, max_limit}):
            if min_limit <= limit <= max_limit:
                bound = Estimate(
                    win_probability=_compute_trigger_probability(wins, limit),
                    information=situation.config.novelty_bonus
                    / (situation.config.nonzero_limit_divisor if limit else 1),
                    loss_probability=_compute_trigger_probability(
                        {
                            t.limit: p
                            for t, p in terminations.items()
                            if not t.is_win and t.limit <= max_limit
                        },
                        limit,
                    ),
                )
                subgoal = Subgoal("guess", names, f"count {limit}")
                yield _create_static_candidate(situation, budget, subgoal, DecreaseCount(kinds, limit), bound)


def _compute_trigger_probability(probabilities_by_limit: Mapping[int, float], count: int) -> float:
    """Return the probability that some termination holds when the count has fallen to `count`."""
    return 1 - math.prod(1 - p for limit, p in probabilities_by_limit.items() if limit >= count)


def _create_static_candidate(
    situation: Situation, budget: SearchBudget, subgoal: Subgoal, goal: Goal, bound: Estimate
) -> Candidate:
    if not situation.is_still:
        bound = replace(
            bound, win_probability=situation.config.abstract_plan_reliability * bound.win_probability
        )
    max_information = (
        situation.config.guess_information * bound.win_probability**2 * len(situation.guess_probabilities)
    )
    return Candidate(
        subgoal,
        replace(bound, information=bound.information + max_information),
        partial(_plan_static_goal, situation, budget, subgoal, goal, bound),
    )


def _plan_static_goal(
    situation: Situation, budget: SearchBudget, subgoal: Subgoal, goal: Goal, bound: Estimate
) -> Evaluation | None:
    search, is_win = situation.confident_search, isinstance(goal, Win)
    result = budget.find_plan(
        search,
        situation.static_state,
        goal,
        weight=compute_search_weight(situation, max(bound.win_probability, bound.reward)),
        context=(
            situation.get_static_context(budget.doubling_count),
            frozenset(situation.guess_probabilities),
            search is situation.static_search,
        ),
        loss_weight=1 if is_win else situation.config.exploration_loss_weight,
        use_width=situation.is_still
        and (bool(budget.doubling_count) or not situation.beliefs.untested_pairs),
    )
    if not (result and result.actions and result.state):
        return None
    reachability_loss = 0.0
    if not result.state.outcome:
        final_graph = search.option_model.get_abstract_state(result.state).relaxed_graph
        reachability_loss = compute_reachability_loss(situation.confident_state.relaxed_graph, final_graph)
    guessed_pairs = _list_guessed_pairs(situation, result.actions)
    estimate = replace(
        bound,
        rule_probability=math.prod(situation.guess_probabilities[pair] for pair in guessed_pairs),
        information=bound.information
        + situation.config.guess_information * bound.win_probability**2 * len(guessed_pairs),
        steps=len(result.actions),
        reachability_loss=reachability_loss,
    )
    return Evaluation(subgoal, estimate, Route(result.actions, situation.is_still))


def _list_guessed_pairs(situation: Situation, actions: Sequence[str]) -> list[KindPair]:
    """Return the untested pairs whose guessed rules fire during `actions`."""
    if not situation.guess_probabilities:
        return []
    rules, state = situation.confident_search.option_model.rules, situation.static_state
    pairs: set[KindPair] = set()
    for action in actions:
        state, report = rules.trace(state, action)
        pairs.update(frozenset((firing.patient, firing.agent)) for firing in report.fired)
    return [pair for pair in situation.guess_probabilities if pair in pairs]


def plan_exact_route(
    situation: Situation, budget: SearchBudget, subgoal: Subgoal, bound: Estimate, goal: Goal, weight: float
) -> Evaluation | None:
    """Search single actions for `goal` under the working theory, with its moving sprites."""
    result = budget.find_plan(
        situation.exact_search,
        situation.evidence.state,
        goal,
        weight=weight,
        context=situation.beliefs.theory,
        use_width=True,
    )
    if not (result and result.actions):
        return None
    return Evaluation(
        subgoal, replace(bound, steps=len(result.actions)), Route(result.actions, is_exact=True)
    )
