"""The study's results, as tidy tables."""

from dataclasses import dataclass, field

from tbrl.errors import require_extra
from tbrl.studies.representations.runs import COLLISION_TYPES, Row
from tbrl.tasks.generators import TASKS
from tbrl.tasks.parameters import Parameters

with require_extra("studies"):
    import pandas as pd

SCORE_COLUMNS = ("agent", "task", "representation", "instance", "points", "max_points")
COLLISION_COLUMNS = (*SCORE_COLUMNS[:4], "moves", *COLLISION_TYPES)


@dataclass
class RepresentationResults:
    """Rows of play have the columns above, and `yoked` if the agent played a recorded player's instances."""

    parameters: dict[str, Parameters] = field(default_factory=dict)
    agents: list[Row] = field(default_factory=list)
    training: list[Row] = field(default_factory=list)
    players: list[Row] = field(default_factory=list)
    """Evaluation instances. `representation` says whether the players are people or simulated."""
    players_training: list[Row] = field(default_factory=list)
    excluded: list[str] = field(default_factory=list)
    fits: list[Row] = field(default_factory=list)
    fitted_agents: list[Row] = field(default_factory=list)
    grid: list[Row] = field(default_factory=list)
    recovery: list[Row] = field(default_factory=list)


def build_frame(rows: list[Row]) -> pd.DataFrame:
    """Return `rows` as a frame, adding `percent`: the percentage of the possible points that was earned."""
    return pd.DataFrame(rows).assign(percent=lambda table: 100 * table.points / table.max_points)


def list_tasks(table: pd.DataFrame) -> list[str]:
    return [task for task in TASKS if task in set(table.task)]


def compute_agent_means(
    table: pd.DataFrame, column: str, representation: str, task: str | None = None
) -> list[float]:
    """Return each agent's mean of `column` over instances, on `task` or, if that is None, on all tasks."""
    rows = table[table.representation == representation]
    return list((rows[rows.task == task] if task else rows).groupby("agent", sort=False)[column].mean())
