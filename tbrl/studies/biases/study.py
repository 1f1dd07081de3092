"""The whole experiment: agents play, yoked agents predict, and both are compared with any participants."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import cycle, product
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from tbrl.agent.registry import AGENT_SPECS
from tbrl.agent.solve import build_record_header
from tbrl.errors import InputError
from tbrl.inference.sampling.sampler import require_effort
from tbrl.language import Dialect
from tbrl.language.files import PathLike
from tbrl.language.game_objects import GameSource
from tbrl.prior import Preset, Prior
from tbrl.records import read_record
from tbrl.records.entries import FILE_NAME, SLIDER_NAMES
from tbrl.studies.biases import fitting, grid_search
from tbrl.studies.biases.figures import draw_figures
from tbrl.studies.biases.participants import read_participants
from tbrl.studies.biases.play import MAX_STEPS, RUNS, compute_perfect_shares, measure_runs, play_block
from tbrl.studies.biases.players import Player
from tbrl.studies.biases.predictions import fits_paper_slots, predict_answers
from tbrl.studies.biases.questions import Block
from tbrl.studies.biases.report import write_report
from tbrl.studies.biases.results import BiasStudyResults
from tbrl.studies.output_directory import write_atomically
from tbrl.studies.runner import JobRunner

DEFAULT_AGENT_COUNT = 27
MAX_AGENTS = 10_000


def study_biases(
    out: PathLike,
    *,
    agents: int | None = None,
    games: GameSource | Iterable[GameSource] = (),
    dialect: Dialect | None = None,
    questions: PathLike | None = None,
    participants: PathLike | Iterable[PathLike] = (),
    fitted: PathLike | None = None,
    search_grid: bool = False,
    effort: float = 1.0,
    seed: int = 0,
    prior: Preset = "semantic",
    bias: PathLike | Iterable[PathLike] = (),
    weight: Mapping[str, float] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> BiasStudyResults:
    """Run the study into the directory `out`. The arguments are the options of `tbrl study biases`."""
    if agents is not None and not 0 < agents <= MAX_AGENTS:
        raise InputError(f"agents must be from 1 to {MAX_AGENTS:,}, not {agents}")
    require_effort(effort)
    blocks, players = read_participants(participants, questions, games, dialect)
    custom_prior = Prior.load(prior, bias, weight)
    fitting.get_fitted_biases(blocks, custom_prior)
    supplied_weights = fitting.read_weights(fitted, custom_prior) if fitted is not None else {}
    agent_count = agents or len(players) or DEFAULT_AGENT_COUNT
    settings = {"study": "biases", "effort": effort, "seed": seed, "fitted": supplied_weights}
    with JobRunner(
        out, settings | fitting.compute_fingerprints(blocks, players, custom_prior), workers, scheduler
    ) as runner:
        study = _BiasStudy(
            runner, Path(out), blocks, _build_priors(custom_prior), effort, seed, supplied_weights
        )
        if not supplied_weights and any(player.answers for player in players):
            weights = fitting.fit_players(
                runner, blocks, players, custom_prior, fitting.DEFAULT_SPAN, effort, seed
            )
            weights.save(Path(out))
            study.results.weights = weights
            study.fitted_weights = {
                row["player"]: weights.get_weights(row["player"]) for row in weights.players
            }
        simulated_players = study.run_agents(agent_count)
        study.add_participants(players)
        study.run_predictions(players or simulated_players)
        if search_grid:
            study.search_grid((players or simulated_players)[0])
        study.results.save(Path(out))
        draw_figures(study.results, Path(out))
        write_report(study.results, Path(out))
    return study.results


def _build_priors(custom: Prior) -> dict[str, Prior]:
    """Return the priors to compare, by name.

    All of them declare the user's biases, but only `custom` weights those biases or uses the user's weights.
    """
    semantic = custom.replace_weights(dict.fromkeys(custom.weights, 0) | dict(Prior.load().weights))
    priors = {
        "semantic": semantic,
        "syntactic": semantic.replace_weights(dict.fromkeys(semantic.semantic, 0)),
    }
    priors |= {f"no_{name}": semantic.replace_weights({name: 0}) for name in semantic.semantic}
    return priors if custom.weights == semantic.weights else priors | {"custom": custom}


@dataclass
class _BiasStudy:
    runner: JobRunner
    output_directory: Path
    blocks: Sequence[Block]
    priors: Mapping[str, Prior]
    effort: float
    seed: int
    fitted_weights: Mapping[str, Mapping[str, float]]
    results: BiasStudyResults = field(default_factory=BiasStudyResults)

    def run_agents(self, agent_count: int) -> list[Player]:
        """Run each agent on each game. Return the default agent's runs under the semantic prior."""
        names = [str(number) for number in range(1, agent_count + 1)]
        jobs: dict[str, tuple[Any, ...]] = {}
        labels: dict[str, dict[str, str]] = {}
        for block, model, (name, fitted_priors) in product(
            self.blocks, AGENT_SPECS, self._build_fitted_priors(names).items()
        ):
            priors = {
                key: prior
                for key, prior in {**self.priors, **fitted_priors}.items()
                if not key.startswith("no_")
            }
            for key, prior in priors.items() if model == "default" or fits_paper_slots(block.theory) else ():
                path = f"{model}-{key}/{name}/{block.name}"
                seed = Random(f"play {self.seed} {name} {block.name}").randrange(2**31)
                settings = {"runs": RUNS, "keep_playing": True, "max_steps": MAX_STEPS}
                jobs[path] = block, build_record_header(model, seed, settings, prior), prior
                labels[path] = {"agent": name, "model": model, "prior": key}
        simulated_players = {name: Player(name, human=False) for name in names}
        for path, text in self.runner.run_jobs("playing", play_block, jobs).items():
            write_atomically(file := self.output_directory / "records" / path / FILE_NAME, text)
            (block, _, prior), label, runs = jobs[path], labels[path], read_record(file).runs
            self.results.runs += [label | row for row in measure_runs(block, runs)]
            shares = compute_perfect_shares(runs, prior.weights)
            self.results.posteriors += [label | {"game": block.name, "perfect": share} for share in shares]
            if (label["model"], label["prior"]) == ("default", "semantic"):
                simulated_players[label["agent"]].runs += runs
        return list(simulated_players.values())

    def add_participants(self, participants: Sequence[Player]) -> None:
        for participant in participants:
            model = "participants" if participant.human else "simulated participants"
            label = {"agent": participant.name, "model": model, "prior": ""}
            self.results.runs += [
                label | row
                for block in self.blocks
                for row in measure_runs(block, participant.get_runs(block))
            ]
            self.results.answers += [
                label | {"bias": bias, "pair": pair} | {name: sliders.get(name) for name in SLIDER_NAMES}
                for (bias, pair), sliders in participant.collect_sliders().items()
            ]

    def run_predictions(self, players: Sequence[Player]) -> None:
        fitted_priors = self._build_fitted_priors([player.name for player in players])
        inputs = {
            f"{block.name}/{player.name}": (block, player)
            for block in self.blocks
            if block.pairs
            for player in players
        }
        jobs = {
            key: (
                block,
                player.get_runs(block),
                {**self.priors, **fitted_priors[player.name]},
                self.effort,
                f"ask {self.seed} {key}",
            )
            for key, (block, player) in inputs.items()
        }
        for key, rows in self.runner.run_jobs("predicting", predict_answers, jobs).items():
            player = inputs[key][1]
            label = {"agent": player.name, "follows": "human" if player.human else "simulated"}
            self.results.predictions += [label | row for row in rows]

    def search_grid(self, player: Player) -> None:
        jobs = {
            f"{syntactic_weight}/{block.name}": (
                block,
                player.get_runs(block),
                grid_search.build_grid_priors(self.priors["semantic"], syntactic_weight),
                f"grid {self.seed} {block.name}",
            )
            for block in self.blocks
            if fits_paper_slots(block.theory)
            for syntactic_weight in grid_search.WEIGHTS
        }
        shares_by_job = self.runner.run_jobs("searching the grid", grid_search.evaluate_grid_row, jobs)
        for syntactic_weight in grid_search.WEIGHTS:
            shares = [
                row
                for key, rows in shares_by_job.items()
                if key.startswith(f"{syntactic_weight}/")
                for row in rows
            ]
            for semantic_weight, share in zip(
                grid_search.WEIGHTS, np.mean(shares, axis=0) if shares else (), strict=False
            ):
                self.results.grid.append(
                    {"omega_s": syntactic_weight, "omega_a": semantic_weight, "perfect": float(share)}
                )

    def _build_fitted_priors(self, names: Sequence[str]) -> dict[str, dict[str, Prior]]:
        """Return each name's prior with its fitted weights. If no name has any, assign them round-robin."""
        base_prior = self.priors.get("custom", self.priors["semantic"])
        weights_by_name = (
            self.fitted_weights
            if any(name in self.fitted_weights for name in names)
            else dict(zip(names, cycle(self.fitted_weights.values())))
        )
        return {
            name: {"fitted": base_prior.replace_weights(weights_by_name[name])}
            if name in weights_by_name
            else {}
            for name in names
        }
