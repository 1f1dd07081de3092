"""Hypothesis factors: preconditions, terminations and sprite classes."""
