"""The study's tidy tables, and the summaries of them that figures and tests share."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tbrl.errors import require_extra
from tbrl.studies.biases.fitting import FittedWeights
from tbrl.studies.biases.play import INTERACTIONS
from tbrl.studies.biases.predictions import ESTIMATES
from tbrl.studies.tables import Rows, write_csv

with require_extra("studies"):
    import pandas as pd


ESTIMATORS = {"p": "true marginal", "eq13": "Eq. 13"}
ESTIMATOR_PHRASES = {"p": "the true marginal", "eq13": "Eq. 13"}
PARTICIPANTS = "participants"
_GROUP_COLUMNS = ["model", "prior", "agent"]
COLUMNS = {
    "predictions": ("agent", "prior", "bias", "pair", *ESTIMATES, "open", "game", "follows"),
    "runs": (
        "agent",
        "model",
        "prior",
        "game",
        "run",
        "outcome",
        "steps",
        "score",
        "learning",
        *INTERACTIONS,
    ),
    "posteriors": ("agent", "model", "prior", "game", "perfect"),
    "answers": ("agent", "model", "bias", "pair", "upheld", "violated"),
    "grid": ("omega_s", "omega_a", "perfect"),
}


@dataclass
class BiasStudyResults:
    """Each list holds the rows of the CSV file of its name."""

    predictions: Rows = field(default_factory=list)
    runs: Rows = field(default_factory=list)
    posteriors: Rows = field(default_factory=list)
    answers: Rows = field(default_factory=list)
    grid: Rows = field(default_factory=list)
    weights: FittedWeights | None = None

    def save(self, directory: Path) -> None:
        for name, columns in COLUMNS.items():
            if (rows := getattr(self, name)) or name in ("predictions", "runs"):
                write_csv(directory / f"{name}.csv", columns, rows)

    def get_frame(self, name: str) -> pd.DataFrame:
        return pd.DataFrame(getattr(self, name), columns=list(COLUMNS[name]))

    @property
    def biases(self) -> list[str]:
        return sorted({row["bias"] for row in self.predictions})

    @property
    def priors(self) -> list[str]:
        return list(dict.fromkeys(row["prior"] for row in self.predictions))

    @property
    def participant_label(self) -> str:
        """`participants`, or `simulated participants` unless all of them are human."""
        is_human = all(row["model"] == PARTICIPANTS for row in self.answers)
        return PARTICIPANTS if is_human else f"simulated {PARTICIPANTS}"

    def get_prior_label(self, prior: str) -> str:
        return self.participant_label if prior == PARTICIPANTS else prior

    @cached_property
    def pair_differences(self) -> pd.DataFrame:
        """Upheld minus violated in each open pair. Participants are listed as a prior, scaled to 0-1."""
        agents, keys = self.get_frame("predictions"), ["agent", "bias", "pair"]
        agents = agents[agents["open"].astype(bool)].copy()
        participants = (
            self.get_frame("answers")
            .merge(agents[keys].drop_duplicates(), on=keys)
            .assign(prior=PARTICIPANTS)
        )
        for estimator in ESTIMATORS:
            agents[estimator] = agents[f"{estimator}_upheld"] - agents[f"{estimator}_violated"]
            participants[estimator] = (participants["upheld"] - participants["violated"]) / 100
        combined = pd.concat([agents, participants])[["prior", "bias", "agent", "pair", *ESTIMATORS]]
        return combined.astype(dict.fromkeys(ESTIMATORS, float))

    def compute_differences(self, estimator: str, prior: str, bias: str) -> pd.Series[float]:
        """Return each agent's mean over the pairs of `bias`. The prior `lesioned` means `no_<bias>`."""
        rows = self.pair_differences
        rows = rows[
            (rows["prior"] == (f"no_{bias}" if prior == "lesioned" else prior)) & (rows["bias"] == bias)
        ]
        return rows.groupby("agent")[estimator].mean().dropna()

    @cached_property
    def agent_measures(self) -> dict[str, pd.DataFrame]:
        """For each model and prior, a row for each agent with the measures of section 4.3."""
        runs = self.get_frame("runs")
        runs["won"], runs["stuck"] = runs["outcome"] == "win", runs["outcome"] == "stuck"
        learning_runs = runs[runs["learning"]]
        games = learning_runs.groupby([*_GROUP_COLUMNS, "game"]).agg(
            won=("won", "any"), steps=("steps", "sum")
        )
        counts = learning_runs.groupby([*_GROUP_COLUMNS, "game"])[list(INTERACTIONS)].sum()
        shares = counts.div(counts.sum(axis=1), axis=0).groupby(_GROUP_COLUMNS).mean()
        unstuck_runs = learning_runs[~learning_runs["stuck"]].groupby(_GROUP_COLUMNS)
        measures = pd.DataFrame(
            {
                "runs won": runs.groupby(_GROUP_COLUMNS)["won"].mean(),
                "games won": games.groupby(_GROUP_COLUMNS)["won"].mean(),
                "runs stuck while learning": learning_runs.groupby(_GROUP_COLUMNS)["stuck"].mean(),
                "steps to the first win": games[games["won"]].groupby(_GROUP_COLUMNS)["steps"].mean(),
                **{name: shares[name] for name in INTERACTIONS},
                **{
                    f"{name} in a run that is not stuck": unstuck_runs[name].mean()
                    for name in ("tool/tool", "tool/target")
                },
            }
        )
        groups = dict.fromkeys((row["model"], row["prior"]) for row in self.runs)
        return {format_group_name(*group): measures.xs(group, level=_GROUP_COLUMNS[:2]) for group in groups}  # type: ignore[misc]

    def get_posterior_frames(self) -> dict[str, pd.DataFrame]:
        """Return the rows of `posteriors` for each model and prior."""
        groups = self.get_frame("posteriors").groupby(_GROUP_COLUMNS[:2], sort=False)
        return {format_group_name(str(model), str(prior)): rows for (model, prior), rows in groups}


def format_group_name(model: str, prior: str) -> str:
    return f"{model}, {prior}" if prior else model
