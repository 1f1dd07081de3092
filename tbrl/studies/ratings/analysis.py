"""Differences within raters, each rater's correlations, and the mixed models of Table 16."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from tbrl.errors import require_extra
from tbrl.studies.ratings.collinearity import select_independent_terms
from tbrl.studies.ratings.table import ERROR_COLUMNS, MAX_RATING, PREDICTORS, SCALES
from tbrl.studies.statistics import Bounds, compute_correlation, compute_mean_interval
from tbrl.studies.tables import Rows

with require_extra("studies"):
    import pandas as pd
    from scipy import stats
    from statsmodels.regression.mixed_linear_model import MixedLM

ALPHA = 0.05
ALL_RATERS = "all raters"
POSITIVE_RATERS, NEGATIVE_RATERS = "more human = more competent", "more human = less competent"
"""The raters whose humanness and competence ratings have a significant correlation of each sign."""
MODELS = (
    ("competence", ALL_RATERS),
    ("directedness", ALL_RATERS),
    ("humanness", POSITIVE_RATERS),
    ("humanness", NEGATIVE_RATERS),
)
CONTRASTS = (*((scale, ALL_RATERS) for scale in SCALES), *MODELS[2:])


@dataclass(frozen=True)
class Ratings:
    frame: pd.DataFrame
    baseline: str
    raters: Rows
    """Each rater's correlations of competence with the other scales, and rater group (key `camp`)."""

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, baseline: str) -> Ratings:
        return cls(
            frame,
            baseline,
            [_summarize_rater(str(name), rows) for name, rows in frame.groupby("participant")],
        )

    @property
    def groups(self) -> list[str]:
        """The video groups that are compared with the baseline."""
        return sorted(set(self.frame["group"]) - {self.baseline})

    @property
    def rater_label(self) -> str:
        simulated = self.frame["simulated"]
        return (
            "simulated raters"
            if simulated.all()
            else "raters, some simulated"
            if simulated.any()
            else "raters"
        )

    def select_rater_group(self, rater_group: str) -> pd.DataFrame:
        names = [rater["participant"] for rater in self.raters if rater_group in (ALL_RATERS, rater["camp"])]
        return self.frame[self.frame["participant"].isin(names)]

    def compute_differences(self, scale: str, rater_group: str, group: str) -> list[float]:
        """Return each rater's mean, over games, of the rating of `group` minus that of the baseline."""
        frame = self.select_rater_group(rater_group)
        group_means, baseline_means = (
            frame[frame["group"] == name].groupby(["participant", "game"])[scale].mean()
            for name in (group, self.baseline)
        )
        return list((group_means - baseline_means).dropna().groupby("participant").mean())

    def run_tests(self) -> Iterator[dict[str, Any]]:
        """Yield a t-test of each difference against 0, over raters: one rater's ratings are dependent."""
        for scale, rater_group in CONTRASTS:
            for group in self.groups:
                values = self.compute_differences(scale, rater_group, group)
                test = stats.ttest_1samp(values, 0) if len(values) > 1 and np.ptp(values) > 1e-9 else None
                interval = compute_mean_interval(values, Bounds(-MAX_RATING, MAX_RATING))
                yield {
                    "scale": scale,
                    "raters": rater_group,
                    "group": group,
                    "n": len(values),
                    **dict(zip(("difference", "low", "high"), interval, strict=True)),
                    "t": float(test.statistic) if test else math.nan,
                    "p": float(test.pvalue) if test else math.nan,
                }

    def fit_mixed_model(self, scale: str, rater_group: str) -> tuple[Rows, str]:
        """Return the fixed effects, with a random intercept for each rater, and a note on any problem."""
        frame = self.select_rater_group(rater_group)
        columns = {
            "intercept": np.ones(len(frame)),
            **{
                f"{group} v. {self.baseline}": (frame["group"] == group).to_numpy(float)
                for group in self.groups
            },
            **{name: frame[name].to_numpy(float) for name in PREDICTORS if name in frame},
        }
        if frame["participant"].nunique() < 2:
            return [], "it needs two raters"
        errors = {name: frame[ERROR_COLUMNS[name]].to_numpy(float) for name in PREDICTORS if name in frame}
        design = pd.DataFrame({name: columns[name] for name in select_independent_terms(columns, errors)})
        if len(frame) <= len(design.columns) + 2 or frame[scale].nunique() < 2:
            return [], "too few ratings, or all alike"
        # A between-rater variance of 0 is valid but emits warnings. Convergence is checked below.
        with warnings.catch_warnings(action="ignore"):
            try:
                model = MixedLM(frame[scale].to_numpy(float), design, frame["participant"].to_numpy(object))
                fit = model.fit(method=["bfgs", "powell"])
            except np.linalg.LinAlgError:
                return [], "the ratings leave no variance to estimate"
            rows = [
                {"scale": scale, "raters": rater_group, "term": term, "estimate": float(fit.fe_params[term])}
                | {"stderr": float(fit.bse_fe[term]), "p": float(fit.pvalues[term])}
                for term in design.columns
            ]
        notes = [] if fit.converged else ["the fit did not converge"]
        if dependent := [name for name in columns if name not in design]:
            notes.append(f"it omits what the earlier terms determine ({', '.join(dependent)})")
        return rows, ", and ".join(notes)


def _summarize_rater(name: str, frame: pd.DataFrame) -> dict[str, Any]:
    row: dict[str, Any] = {
        "participant": name,
        "simulated": bool(frame["simulated"].any()),
        "ratings": len(frame),
    }
    for scale in ("directedness", "humanness"):
        interval, p = compute_correlation(frame["competence"], frame[scale])
        row |= {f"{scale}_r": interval.value, f"{scale}_p": p}
    return row | {
        "camp": (POSITIVE_RATERS if row["humanness_r"] > 0 else NEGATIVE_RATERS)
        if row["humanness_p"] < ALPHA
        else ""
    }
