"""The joint choice, by clingo, among the hypotheses of the factors that the prior can tell apart."""

from collections.abc import Sequence

from tbrl.inference.factors.protocol import Choice, HypothesisFactor
from tbrl.prior import EvidenceSummary, Prior
from tbrl.prior.bias_inputs import (
    CLASS_DEPENDENT_PREDICATES,
    reads_any,
    select_added_files,
    select_user_files,
)
from tbrl.prior.selection import TheorySelector


class JointSelector:
    """The paper's biases treat all kinds alike, so under those alone each factor's best hypothesis stands."""

    def __init__(
        self,
        prior: Prior,
        interactions: HypothesisFactor,
        classes: HypothesisFactor,
        terminations: HypothesisFactor,
    ) -> None:
        self._prior = prior
        self.selects_classes = reads_any(select_user_files(prior), CLASS_DEPENDENT_PREDICATES)
        self._factors: Sequence[HypothesisFactor] = ()
        if self.selects_classes:
            self._factors = interactions, classes, terminations
        elif select_added_files(prior).files:
            self._factors = interactions, terminations
        self._key: object = None

    def list_choices(self) -> list[Choice]:
        return [choice for factor in self._factors for choice in factor.list_choices()]

    def is_current(self, cues: object) -> bool:
        """Return whether there is no choice, or the last selection had these choices and `cues`."""
        key = self._get_key(cues)
        return not key or key == self._key

    def select_hypotheses(self, choices: Sequence[Choice], summary: EvidenceSummary) -> None:
        """Make each factor adopt its hypotheses in the best theory."""
        selection = TheorySelector(summary, choices, (), self._prior).find_best(1)[0]
        for factor in self._factors:
            for choice in factor.list_choices():
                factor.adopt_hypothesis(choice, next(each for each in choice if each in selection.hypotheses))
        self._key = self._get_key(summary.seen.cues)

    def _get_key(self, cues: object) -> object:
        """Return `cues`, and the hypotheses of each choice with the one that its factor lists first."""
        choices = self.list_choices()
        return choices and (cues, [(next(iter(choice)), set(choice)) for choice in choices])
