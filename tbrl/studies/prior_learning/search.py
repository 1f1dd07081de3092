"""Greedy selection of clauses by held-out pseudo-likelihood, with refinement and backward elimination."""

import math
from collections.abc import Iterable

import numpy as np
from scipy import special

from tbrl.studies.prior_learning.beam import ClauseScreen
from tbrl.studies.prior_learning.criterion import compute_clause_cost, compute_score, is_overdispersed
from tbrl.studies.prior_learning.dataset import Floats
from tbrl.studies.prior_learning.grammar import MAX_LITERALS, Clause
from tbrl.studies.prior_learning.pseudo_likelihood import Model

_SHORTLIST_SIZE, _REFINEMENT_SIZE = 50, 8
"""The number of screened clauses that are fitted in a round of additions, and in refining one clause."""
_MAX_SIMILARITY = 0.9
"""The cosine above which two screened clauses count as one."""
_MIN_RELATIVE_SCORE = 0.4
"""A round adds clauses until their score falls below this fraction of its first clause's."""
_MIN_RETAINED_SCORE = 0.7
"""A clause waits for the next round if this round's additions left less than this fraction of its score."""
_MAX_PASSES = 2
_ELIMINATION_CANDIDATES = 3
"""Elimination refits without each clause that Wald's approximation rejects, and without this many more."""


class ClauseSearch:
    """Appends a column to `model` for each of `clauses`. The columns that it starts with stay."""

    def __init__(self, model: Model, max_clause_count: int) -> None:
        self.model, self._max_clause_count = model, max_clause_count
        self.clauses: list[Clause] = []
        self._given_count, self._dataset = len(model.columns), model.regression.dataset

    def select_clauses(self) -> None:
        for _ in range(_MAX_PASSES):
            previous_clauses = list(self.clauses)
            while len(self.clauses) < self._max_clause_count and self._add_clauses():
                pass
            self._eliminate_clauses()
            for index in range(len(self.clauses)):
                self._refine_clause(index)
            self._eliminate_clauses()
            if self.clauses == previous_clauses:
                break
        while self._merge_clauses():
            pass

    def _add_clauses(self) -> bool:
        """Add the best clauses of one beam search. Return whether there was any."""
        screened = ClauseScreen(self._dataset, self.model.log_odds).search_clauses()
        scores = self._score_clauses(self._select_distinct(screened), self.model.log_odds)
        previous_count, best_score = len(self.clauses), max(scores.values(), default=0)
        for clause, score in scores.items():
            if (
                score <= max(0, _MIN_RELATIVE_SCORE * best_score)
                or len(self.clauses) == self._max_clause_count
            ):
                break
            if self._score_clause(clause, self.model.log_odds) >= _MIN_RETAINED_SCORE * score:
                self.model = self.model.add_column(self._dataset.build_clause_column(clause))
                self.clauses.append(clause)
        return len(self.clauses) > previous_count

    def _select_distinct(self, clauses: Iterable[Clause]) -> list[Clause]:
        """Return the first of `clauses`, omitting each that is similar to an earlier or a selected one."""
        selected: list[Clause] = []
        probabilities = special.expit(self.model.log_odds.mean(axis=0))
        scales = np.sqrt(self._dataset.row_weights * probabilities * (1 - probabilities))
        directions = np.zeros((len(scales), len(self.clauses) + _SHORTLIST_SIZE), np.float32)
        for clause in (*self.clauses, *clauses):
            rows, values = self._dataset.build_clause_column(clause)
            direction = values * scales[rows] / max(float(np.linalg.norm(values * scales[rows])), 1e-12)
            similarity = np.abs(direction @ directions[rows, : len(selected)]).max(initial=0)
            if len(selected) < len(self.clauses) or similarity < _MAX_SIMILARITY:
                directions[rows, len(selected)] = direction
                selected.append(clause)
                if len(selected) == directions.shape[1]:
                    break
        return selected[len(self.clauses) :]

    def _refine_clause(self, index: int) -> None:
        """Replace a clause while adding, removing or exchanging one literal raises its score."""
        column_index, visited = self._given_count + index, set()
        while (clause := self.clauses[index]) not in visited:
            visited.add(clause)
            log_odds = self.model.compute_log_odds_without(column_index)
            parents = clause.list_generalizations()
            extensions = ClauseScreen(self._dataset, log_odds).rank_extensions(
                [*parents, *[clause] * (len(clause.literals) < MAX_LITERALS)]
            )
            scores = self._score_clauses([clause, *parents, *list(extensions)[:_REFINEMENT_SIZE]], log_odds)
            best = next(iter(scores))
            if best not in self.clauses and scores[best] > max(0, scores[clause]) + 1e-6:
                model = self.model.replace_column(column_index, self._dataset.build_clause_column(best))
                gain = (model.held_out - self.model.held_out).sum()
                if gain > compute_clause_cost(best) - compute_clause_cost(clause):
                    self.model, self.clauses[index] = model, best

    def _merge_clauses(self) -> bool:
        """Replace a clause and an exception that cancels it with one clause. Return whether there was one."""
        for index, clause in enumerate(self.clauses):
            for parent in filter(self.clauses.__contains__, clause.list_generalizations()):
                if (merged := clause.find_complement(parent)) is None or merged in self.clauses:
                    continue
                parent_index, column = self.clauses.index(parent), self._dataset.build_clause_column(merged)
                model = self.model.replace_column(self._given_count + index, column)
                model = model.remove_column(self._given_count + parent_index)
                if compute_score(parent, self.model.held_out - model.held_out) <= 0:
                    self.model, self.clauses[index] = model, merged
                    del self.clauses[parent_index]
                    return True
        return False

    def _eliminate_clauses(self) -> None:
        """Remove the clauses that later ones made redundant."""
        while True:
            losses = self.model.approximate_losses()[self._given_count :]
            net_losses = losses - list(map(compute_clause_cost, self.clauses))
            candidate_count = np.count_nonzero(net_losses < 0) + _ELIMINATION_CANDIDATES
            for index in np.argsort(net_losses, kind="stable")[:candidate_count].tolist():
                reduced = self.model.remove_column(self._given_count + index)
                if compute_score(self.clauses[index], self.model.held_out - reduced.held_out) <= 0:
                    self.model = reduced
                    del self.clauses[index]
                    break
            else:
                return

    def _score_clauses(self, clauses: Iterable[Clause], log_odds: Floats) -> dict[Clause, float]:
        """Return the score of the graded and the ungraded form of each clause, in descending order."""
        forms = (
            clause._replace(is_graded=is_graded)
            for clause in clauses
            for is_graded in (True, False)[: 1 + clause.scope.allows_ungraded]
        )
        scores = {clause: self._score_clause(clause, log_odds) for clause in dict.fromkeys(forms)}
        return dict(sorted(scores.items(), key=lambda entry: -entry[1]))

    def _score_clause(self, clause: Clause, log_odds: Floats) -> float:
        if not clause.is_graded and is_overdispersed(self._dataset, clause, log_odds):
            return -math.inf
        column = self._dataset.build_clause_column(clause)
        return compute_score(clause, self.model.regression.estimate_gains(column, log_odds))
