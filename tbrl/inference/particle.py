"""A weighted theory of the approximate posterior."""

from dataclasses import dataclass

from tbrl.language import Theory
from tbrl.prior import Statement


@dataclass(eq=False)
class Particle:
    theory: Theory
    explanation: Theory
    """`theory` without its guesses."""
    guesses: tuple[Statement, ...]
    """The statements that no observation requires."""
    broken: frozenset[str]
    """The biases that `theory` violates."""
    weight: float = 1.0
