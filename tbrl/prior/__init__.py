"""The prior over theories: grounds the biases in asp/ with clingo, and scores and searches theories."""

from tbrl.prior.biases import Preset, Prior
from tbrl.prior.circuit.ground_program import GroundProgram, build_ground_program
from tbrl.prior.encoder import get_used_kinds, replace_statements
from tbrl.prior.evaluation import Verdict, Violation, evaluate_theory
from tbrl.prior.evidence_summary import Choice, EvidenceSummary, Hypothesis, Inventory, Statement
from tbrl.prior.hypothesis_space import HypothesisSpace
from tbrl.prior.optimizer import Proposal, TheoryOptimizer

__all__ = [
    "Choice",
    "EvidenceSummary",
    "GroundProgram",
    "Hypothesis",
    "HypothesisSpace",
    "Inventory",
    "Preset",
    "Prior",
    "Proposal",
    "Statement",
    "TheoryOptimizer",
    "Verdict",
    "Violation",
    "build_ground_program",
    "evaluate_theory",
    "get_used_kinds",
    "replace_statements",
]
