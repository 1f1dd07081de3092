"""A search that exhausts its conflict budget has not shown that there is no theory."""

from random import Random

import pytest

from tbrl.language import read_theory
from tbrl.prior import Prior, TheoryOptimizer, evaluate_theory, replace_statements
from tbrl.prior import optimizer as optimizer_module
from tbrl.workbench.evidence_parser import build_evidence_summary
from tbrl.workbench.theories import find_best_theories


@pytest.fixture
def evidence_summary():
    return build_evidence_summary(read_theory("fill_the_gaps"), ["type3 type2 > transformTo stype=type6"])


def test_an_exhausted_search_returns_a_theory_and_does_not_call_it_optimal(monkeypatch, evidence_summary):
    monkeypatch.setattr(optimizer_module, "MAX_CONFLICTS", 1)
    optimizer = TheoryOptimizer(evidence_summary, Prior.load(), Random(0), exhaustive=True)
    optimizer.update_evidence()
    proposal = optimizer.find_best()
    theory = replace_statements(evidence_summary.seen, (*evidence_summary.seen.statements, *proposal.guesses))
    assert proposal.broken == evaluate_theory(theory, Prior.load()).broken != set()
    assert not proposal.is_optimal
    optimum = optimizer.find_best(conflicts=50_000)
    assert (optimum.broken, optimum.is_optimal) == (set(), True)


def test_theories_proves_only_the_best_score_when_its_budget_is_exhausted(monkeypatch, evidence_summary):
    monkeypatch.setattr(optimizer_module, "OPTIMUM_CONFLICTS", 1)
    ranked_theories = find_best_theories(evidence_summary, Prior.load(), 3)
    assert len({theory.guesses for theory in ranked_theories}) == 3
    assert ranked_theories[-1].log_prior < 50
    assert all(theory.proven == (theory.log_prior == 50) for theory in ranked_theories)
