"""Any VGDL game as a Gymnasium environment. Importing this module registers the ids.

>>> env = gymnasium.make("tbrl/VGDL-v0", game="fill_the_gaps")
>>> planes, info = env.reset(seed=0)
>>> planes, reward, terminated, truncated, info = env.step(env.action_space.sample())
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tbrl.engine import Game
from tbrl.errors import InputError, format_suggestion, require_extra
from tbrl.interfaces.rendering.board import BoardRenderer
from tbrl.language import Dialect, bundled_games, read_game
from tbrl.language.game_objects import GameSource, LevelSelector

with require_extra("gym"):
    import gymnasium

__all__ = ["VGDLEnv"]

type Planes = NDArray[np.float32]
MAX_EPISODE_STEPS = 2_000


class VGDLEnv(gymnasium.Env[Planes, np.int64]):
    """One level of a game: `level`, which is a file, a number or a `Level`, or by default the first.

    An observation has one plane for each of `kinds`, with the fraction of each cell that the kind covers.
    Action `n` is `actions[n]`. The reward is the change in score, plus `win_reward` or `loss_reward` at the
    end.
    """

    metadata = {"render_modes": ["rgb_array", "ansi"], "render_fps": 10}  # noqa: RUF012

    def __init__(
        self,
        game: GameSource,
        level: LevelSelector | None = None,
        dialect: Dialect | None = None,
        render_mode: str | None = None,
        win_reward: float = 0,
        loss_reward: float = 0,
    ) -> None:
        modes = self.metadata["render_modes"]
        if render_mode is not None and render_mode not in modes:
            raise InputError(f"unknown render mode '{render_mode}'{format_suggestion(render_mode, modes)}")
        theory, game_level = read_game(game, level, dialect)[0]
        self.game = Game(theory, game_level)
        self.state = self.game.reset()
        self.render_mode = render_mode
        self._renderer = BoardRenderer(theory, game_level.width, game_level.height)
        self._terminal_rewards = {"win": win_reward, "loss": loss_reward, None: 0}
        self.actions = self.game.actions
        self.kinds = tuple(self._renderer.styles)
        self._shape = (len(self.kinds), game_level.height, game_level.width)
        self.action_space = gymnasium.spaces.Discrete(len(self.actions))
        self.observation_space = gymnasium.spaces.Box(0, 1, self._shape, np.float32)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Planes, dict[str, Any]]:
        """Start an episode. Passing `info["seed"]` here or to `Game.reset` reproduces it."""
        super().reset(seed=seed)
        if seed is None:
            seed = int(self.np_random.integers(2**31))
        self.state = self.game.reset(seed)
        return self._build_observation(), self._build_info() | {"seed": seed}

    def step(self, action: np.int64 | int) -> tuple[Planes, float, bool, bool, dict[str, Any]]:
        if not 0 <= action < len(self.actions):
            raise InputError(
                f"action {action} is not in 0..{len(self.actions) - 1} ({', '.join(self.actions)})"
            )
        previous_state, self.state = self.state, self.game.step(self.state, self.actions[action])
        reward = self.state.score - previous_state.score
        if previous_state.outcome is None:
            reward += self._terminal_rewards[self.state.outcome]
        return (
            self._build_observation(),
            float(reward),
            self.state.outcome is not None,
            False,
            self._build_info(),
        )

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        render_frame = self._renderer.render_ansi if self.render_mode == "ansi" else self._renderer.render_rgb
        return render_frame(self.state.sprites())

    def _build_info(self) -> dict[str, Any]:
        return {
            "score": float(self.state.score),
            "outcome": self.state.outcome,
            "resources": self.state.resources(),
        }

    def _build_observation(self) -> Planes:
        planes = np.zeros(self._shape, np.float32)
        _, height, width = self._shape
        sprites = self.state.sprites()
        for plane, kind in zip(planes, self.kinds, strict=True):
            for x, y in sprites.get(kind, ()):
                if isinstance(x, int) and isinstance(y, int) and 0 <= x < width and 0 <= y < height:
                    plane[y, x] = 1
                    continue
                for row, row_fraction in _iterate_overlaps(y, height):
                    for column, column_fraction in _iterate_overlaps(x, width):
                        plane[row, column] += row_fraction * column_fraction
        return np.minimum(planes, 1, out=planes)


def _iterate_overlaps(position: float, cell_count: int) -> Iterator[tuple[int, float]]:
    """Yield each cell on one axis that a sprite at `position` overlaps, with the fraction covered."""
    first_cell = math.floor(position)
    for cell, fraction in (
        (first_cell, 1 - (position - first_cell)),
        (first_cell + 1, position - first_cell),
    ):
        if 0 <= cell < cell_count:
            yield cell, fraction


def _register_environments() -> None:
    games: dict[str, dict[str, str]] = {name: {"game": name} for name in bundled_games()} | {"VGDL": {}}
    for name, kwargs in games.items():
        gymnasium.register(
            f"tbrl/{name}-v0", f"{__name__}:VGDLEnv", max_episode_steps=MAX_EPISODE_STEPS, kwargs=kwargs
        )


_register_environments()
