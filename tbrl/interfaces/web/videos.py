"""The recorded play that raters watch, and their rating of it: Pouncy & Gershman (2022), Appendix E."""

from collections.abc import Sequence
from dataclasses import dataclass

from tbrl.interfaces.replay.frames import PACE, Animation
from tbrl.interfaces.web.screens import NEXT, Dialog, RatingScale
from tbrl.records import RecordedRun
from tbrl.studies.biases.play import INTERACTIONS, measure_runs
from tbrl.studies.biases.questions import Block

SCALES = {
    "humanness": RatingScale(
        ["Was the agent in this video a human or a computer?"], "Definitely a computer", "Definitely a human"
    ),
    "competence": RatingScale(
        ["How competent was the agent you just watched?"], "Not competent", "Very competent"
    ),
    "directedness": RatingScale(
        ["How purposeful were the agent's actions?"], "Not purposeful/random", "Very purposeful"
    ),
}
"""The paper's wording, so that ratings are comparable with its results."""


@dataclass(frozen=True)
class Video:
    """One player's runs of one game."""

    name: str
    human: bool
    runs: list[RecordedRun]

    def compute_measures(self, block: Block) -> dict[str, float]:
        """Return the predictors of Table 16."""
        rows = list(measure_runs(block, self.runs))
        outcomes = [row["outcome"] for row in rows]
        shares = {f"{outcome}_share": outcomes.count(outcome) / len(rows) for outcome in ("win", "stuck")}
        return shares | {name: sum(row[name] for row in rows) for name in INTERACTIONS}


type VideosByGame = dict[str, dict[str, list[Video]]]
"""Keyed by game name, then by group name."""


def build_rating_dialog(title: str, animations: Sequence[Animation], min_watch_seconds: float) -> Dialog:
    return Dialog(
        title,
        [],
        list(SCALES.values()),
        {NEXT: "Continue"},
        animations=list(animations),
        pace=PACE,
        min_watch_seconds=min_watch_seconds,
    )
