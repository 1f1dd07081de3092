"""`tbrl solve` as a function."""

import time
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from tbrl.agent.environment_inputs import EnvironmentInputs
from tbrl.agent.episode_runner import Watcher
from tbrl.agent.registry import AgentName
from tbrl.agent.result import Result
from tbrl.agent.solve_options import PlayInputs, SolveInputs, SolveOptions, build_record_header
from tbrl.agent.time_limit import solve_with_time_limit
from tbrl.engine import Game
from tbrl.environment.adapters.loading import (
    AdapterSource,
    GymnasiumEnv,
    format_environment_name,
    is_environment,
    open_adapter,
)
from tbrl.environment.observation_modes import ObservationModeName
from tbrl.errors import InputError
from tbrl.inference.dpvi import PARTICLE_COUNT
from tbrl.language import Dialect, Theory
from tbrl.language.files import PathLike
from tbrl.language.game_objects import GameSource, LevelSelection
from tbrl.prior import Preset
from tbrl.records import Header, Recorder
from tbrl.records.entries import FILE_NAME, THEORY_FILE

__all__ = ["build_record_header", "solve"]


def solve(
    game: GameSource | GymnasiumEnv | None = None,
    *,
    env: str | GymnasiumEnv | None = None,
    env_args: Mapping[str, Any] | None = None,
    adapter: AdapterSource | None = None,
    level: LevelSelection = None,
    dialect: Dialect | None = None,
    runs: int = 10,
    keep_playing: bool = False,
    wins_to_advance: int = 1,
    max_steps: int | None = None,
    max_total_steps: int | None = None,
    time_limit: float | None = None,
    seed: int = 0,
    agent: AgentName = "default",
    observe: ObservationModeName | None = None,
    particles: int = PARTICLE_COUNT,
    theory: PathLike | Theory | Game | None = None,
    prior: Preset = "semantic",
    bias: PathLike | Iterable[PathLike] = (),
    weight: Mapping[str, float] | None = None,
    set: Mapping[str, float] | None = None,
    out: PathLike | None = None,
    watcher: Watcher | None = None,
) -> Result:
    """Learn a game or a Gymnasium environment by playing it. The arguments are the options of `tbrl solve`.

    An environment object may be passed as `game` or as `env`, and is left open.
    """
    arguments = locals()
    if (game is None) == (env is None):
        raise InputError("name either a game or, with --env, an environment")
    if is_environment(game):
        env = game
    if env is None and (env_args or adapter):
        raise InputError("--env-arg and --adapter apply only to an environment")
    recorder: Recorder | None = None

    def open_recorder(record_header: Header) -> Recorder | None:
        nonlocal recorder
        if out is not None:
            if (theory_path := Path(out, THEORY_FILE)).exists() and not Path(out, FILE_NAME).exists():
                raise InputError(
                    "a saved theory already exists: choose another output directory", str(theory_path)
                )
            recorder = exit_stack.enter_context(Recorder(out, record_header))
        return recorder

    def play_inputs(inputs: PlayInputs[Any], deadline: float | None = None) -> Result:
        runner = inputs.create_episode_runner(watcher, open_recorder(inputs.build_header()), deadline)
        return inputs.play_levels(runner)

    with ExitStack() as exit_stack:
        if env is not None:
            # An environment cannot move to a child process, so only the agent's own checks end its time.
            deadline = time.monotonic() + time_limit if time_limit else None
            environment_adapter = exit_stack.enter_context(open_adapter(env, env_args or {}, adapter))
            name = format_environment_name(environment_adapter.env)
            options = SolveOptions.from_arguments(arguments | {"game": name, "observe": observe or "states"})
            result = play_inputs(EnvironmentInputs(options, environment_adapter), deadline)
        elif time_limit:
            options = SolveOptions.from_arguments(arguments)
            result = solve_with_time_limit(options, time_limit, open_recorder, watcher)
        else:
            result = play_inputs(SolveInputs(SolveOptions.from_arguments(arguments)))
        # If the time limit passed before the first observation, the theory is empty and would not load.
        if recorder and result.learned.kinds:
            recorder.save_theory(result.theory)
        return result
