"""The interface of a hypothesis factor."""

from typing import Protocol

from tbrl.prior import Choice, Hypothesis

__all__ = ["Choice", "HypothesisFactor"]


class HypothesisFactor(Protocol):
    """Proposes the live hypotheses about one part of a theory. It leaves the decision to the posterior."""

    def list_choices(self) -> list[Choice]:
        """Return each set of competing hypotheses, with their log-likelihoods."""

    def adopt_hypothesis(self, choice: Choice, hypothesis: Hypothesis) -> None:
        """Put `hypothesis` in the working theory, in place of the others of `choice`."""
