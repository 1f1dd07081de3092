"""The arguments of `solve`, and the steps from them to a result."""

import os
from collections.abc import Mapping
from copy import copy
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Self

from tbrl.agent.episode_runner import EpisodeRunner, LevelRunner, Watcher
from tbrl.agent.initial_theory import complete_theory, read_initial_theory
from tbrl.agent.registry import AgentName, get_agent_spec
from tbrl.agent.result import Result
from tbrl.agent.size_limits import check_size_limits
from tbrl.engine import Game
from tbrl.environment.observation_modes import ObservationModeName, get_observation_mode
from tbrl.errors import InputError
from tbrl.inference.dpvi import validate_particle_count
from tbrl.language import Dialect, Theory, read_game, to_vgdl
from tbrl.language.files import PathLike, as_list
from tbrl.language.game_objects import LevelSelector, LoadedGame, split_game
from tbrl.planning.config import DEFAULT_CONFIG, PlannerConfig
from tbrl.prior import Preset, Prior
from tbrl.records import Header, Recorder
from tbrl.records.entries import VERSION


@dataclass(frozen=True, kw_only=True)
class SolveOptions:
    """The arguments of `solve` that determine play. They can be pickled."""

    game: str | Theory
    levels: list[LevelSelector]
    dialect: Dialect | None
    runs: int
    keep_playing: bool
    max_steps: int | None
    time_limit: float | None
    seed: int
    agent: AgentName
    observe: ObservationModeName
    particles: int
    theory: PathLike | Theory | None
    prior: Preset
    biases: list[str]
    weights: Mapping[str, float]
    wins_to_advance: int
    max_total_steps: int | None
    planner_config: PlannerConfig | None
    """None if no parameter was set."""

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> SolveOptions:
        """Validate `arguments`, which has a value for each parameter of `solve`. No file is read."""
        for name in ("runs", "wins_to_advance", "max_steps", "max_total_steps", "time_limit"):
            if (value := arguments[name]) is not None and not value > 0:
                raise InputError(f"{name} must be greater than 0, not {value}")
        if (wins_to_advance := arguments["wins_to_advance"]) > (runs := arguments["runs"]):
            raise InputError(f"wins_to_advance must be at most runs ({runs}), not {wins_to_advance}")
        validate_particle_count(arguments["particles"])
        game, levels = split_game(arguments["game"], arguments["level"])
        theory, overrides = arguments["theory"], arguments["set"]
        values = {
            **arguments,
            "game": game,
            "levels": levels,
            "observe": "rules" if arguments["observe"] is None else arguments["observe"],
            "theory": theory.theory if isinstance(theory, Game) else theory,
            "biases": [os.fspath(path) for path in as_list(arguments["bias"])],
            "weights": dict(arguments["weight"] or {}),
            "planner_config": PlannerConfig.from_overrides(overrides) if overrides else None,
        }
        return cls(**{field.name: values[field.name] for field in fields(cls)})


class PlayInputs[G: LoadedGame]:
    """Validated levels, with the agent and the prior that `options` names."""

    runner_type: type[LevelRunner[G]]

    def __init__(self, options: SolveOptions, games: list[G], initial_theory: Theory | None) -> None:
        self._options, self.games, self._initial_theory = options, games, initial_theory
        self._agent_spec = get_agent_spec(
            options.agent, (game.theory for game in games), options.planner_config
        )
        self._max_steps = options.max_steps or self._agent_spec.max_steps
        self._prior = Prior.load(options.prior, options.biases, options.weights)

    def replace_seed(self, seed: int) -> Self:
        inputs = copy(self)
        inputs._options = replace(self._options, seed=seed)
        return inputs

    def build_header(self) -> Header:
        options = self._options
        settings = {
            "runs": options.runs,
            "keep_playing": options.keep_playing,
            "max_steps": self._max_steps,
            "time_limit": options.time_limit,
            "observe": options.observe,
            "particles": options.particles,
            "theory": self._initial_theory and to_vgdl(self._initial_theory),
            "wins_to_advance": options.wins_to_advance,
            "max_total_steps": options.max_total_steps,
            "planner": asdict(options.planner_config or DEFAULT_CONFIG)
            if options.agent == "default"
            else None,
        }
        return build_record_header(options.agent, options.seed, settings, self._prior)

    def create_episode_runner(
        self, watcher: Watcher | None, recorder: Recorder | None, deadline: float | None = None
    ) -> LevelRunner[G]:
        options, dialect = self._options, self.games[0].theory.dialect
        runner = self.runner_type(
            dialect,
            self._prior,
            options.seed,
            watcher,
            recorder,
            deadline,
            self._agent_spec,
            options.observe,
            options.particles,
        )
        if self._initial_theory:
            runner.agent.set_initial_theory(self._initial_theory)
        return runner

    def play_levels(self, runner: LevelRunner[G]) -> Result:
        options = self._options
        return runner.play_levels(
            self.games,
            options.runs,
            options.keep_playing,
            self._max_steps,
            options.wins_to_advance,
            options.max_total_steps,
        )


class SolveInputs(PlayInputs[Game]):
    """The files that `options` names, read and validated. `game_type` loads each level into the engine.

    An instance can be pickled, and then plays on a machine that has none of the files.
    """

    runner_type = EpisodeRunner

    def __init__(self, options: SolveOptions, game_type: type[Game] = Game) -> None:
        get_observation_mode(options.observe)
        levels = read_game(options.game, options.levels, options.dialect)
        check_size_limits(levels)
        initial_theory = (
            None
            if options.theory is None
            else complete_theory(read_initial_theory(options.theory, levels[0][0].dialect), levels[0][0])
        )
        super().__init__(options, [game_type(theory, level) for theory, level in levels], initial_theory)


def build_record_header(player: str, seed: int, settings: dict[str, Any], prior: Prior) -> Header:
    """Return the header of an agent's record."""
    bias_texts = [file.text for file in prior.files]
    return Header(VERSION, seed, settings, dict(prior.weights), bias_texts, player)
