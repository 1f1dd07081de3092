"""The measures of one finished trial."""

from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from typing import Any

from tbrl.agent.result import Run, is_level_won
from tbrl.studies.comparison.play import TrialResult
from tbrl.studies.comparison.trials import Trial


@dataclass(frozen=True)
class TrialOutcome:
    """A trial with its result. Every step count is cumulative over the trial's runs and levels."""

    trial: Trial
    result: TrialResult

    @property
    def runs(self) -> list[Run]:
        return self.result["runs"]

    @cached_property
    def level_names(self) -> list[str]:
        return list(dict.fromkeys(game.level.name for game in self.trial.inputs.games))

    @cached_property
    def end_steps(self) -> list[int]:
        """The step at which each run ended."""
        return list(accumulate(run["steps"] for run in self.runs))

    @cached_property
    def win_steps(self) -> list[int]:
        return [step for step, run in zip(self.end_steps, self.runs, strict=True) if run["outcome"] == "win"]

    @cached_property
    def death_steps(self) -> list[int]:
        return [step for step, run in zip(self.end_steps, self.runs, strict=True) if run["outcome"] == "loss"]

    @cached_property
    def level_win_steps(self) -> dict[str, int]:
        """The step at which each level that was won had its `wins_to_advance` consecutive wins."""
        steps: dict[str, int] = {}
        runs_by_level: dict[str, list[Run]] = {}
        wins_to_advance = self.trial.settings["wins_to_advance"]
        for step, run in zip(self.end_steps, self.runs, strict=True):
            (level_runs := runs_by_level.setdefault(run["level"], [])).append(run)
            if is_level_won(level_runs[-wins_to_advance:], wins_to_advance):
                steps.setdefault(run["level"], step)
        return steps

    @property
    def total_steps(self) -> int:
        return self.end_steps[-1] if self.runs else 0

    @property
    def cpu_seconds(self) -> float:
        return sum(self.result["cpu_seconds"].values())

    @property
    def share_of_levels_won(self) -> float:
        return len(self.level_win_steps) / len(self.level_names)

    def get_restricted_steps(self, horizon: int) -> int:
        """Return the steps to the first win, or `horizon` if there was none by then.

        A trial that ended early with no win is not censored at its last step: dying or giving up is evidence
        against a later win, and would otherwise count as fast learning.
        """
        return max(1, min([horizon, *self.win_steps[:1]]))

    def build_row(self) -> dict[str, Any]:
        return {
            "levels": len(self.level_names),
            "levels_won": len(self.level_win_steps),
            "runs": len(self.runs),
            "wins": len(self.win_steps),
            "deaths": len(self.death_steps),
            "total_steps": self.total_steps,
            "steps_to_first_win": self.win_steps[0] if self.win_steps else None,
            "censored": not self.win_steps,
            "step_budget": self.trial.step_budget,
            "failures": " ".join(dict.fromkeys(self.result["failures"].values())),
        }

    def build_run_rows(self) -> list[dict[str, Any]]:
        run_counts = dict.fromkeys(self.level_names, 0)
        rows = []
        for step, run in zip(self.end_steps, self.runs, strict=True):
            run_counts[run["level"]] += 1
            rows.append(
                {
                    "level": run["level"],
                    "run": run_counts[run["level"]],
                    "outcome": run["outcome"],
                    "steps": run["steps"],
                    "score": run["score"],
                    "total_steps": step,
                    "run_seed": run["seed"],
                }
            )
        return rows
