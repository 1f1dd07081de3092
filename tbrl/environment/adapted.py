"""A Gymnasium environment, stepped with the agent's actions through an adapter."""

import sys
from dataclasses import replace
from typing import Any

from tbrl.environment.adapters.adapter import Adapter
from tbrl.environment.adapters.user_code import convert_user_errors
from tbrl.environment.endings import EndingEncoder
from tbrl.environment.frame_state import FrameState, SpriteSetBuilder, normalize_frame
from tbrl.environment.observation import Observation
from tbrl.errors import InputError
from tbrl.language import Dialect, Level, Theory


class AdaptedEnvironment:
    """The attributes describe the current episode. Kinds have the adapter's names."""

    level: Level
    """The first frame, named `name`."""
    state: FrameState
    actions: list[Any]
    """The environment's own actions, as built-in types."""
    total_reward: float
    is_truncated: bool

    def __init__(self, adapter: Adapter, name: str, dialect: Dialect) -> None:
        self.adapter, self.name = adapter, name
        self._sprite_set, self._ending_encoder = SpriteSetBuilder(dialect, name), EndingEncoder()

    @property
    def theory(self) -> Theory:
        """The kinds that have appeared in any episode, with no rules."""
        return self._sprite_set.theory

    def reset(self, seed: int, max_steps: int = sys.maxsize) -> Observation:
        """Start an episode, which is truncated after `max_steps` of the environment's steps."""
        with convert_user_errors("reset the environment"):
            self._raw_observation, _ = self.adapter.env.reset(seed=seed)
        self.actions, self.total_reward, self.is_truncated, self._max_steps = [], 0.0, False, max_steps
        observation = self._read_frame(None, None)
        if observation.avatar not in observation.sprites:
            raise InputError(
                f"the first observation has no sprite of the avatar's kind {observation.avatar!r}", self.name
            )
        self.state, self.level = FrameState(observation, 0), replace(observation.to_level(), name=self.name)
        return observation

    def step(self, action: str) -> Observation | None:
        """Return the frame after `action`, or None if the episode was truncated before its last part."""
        outcome = None
        with convert_user_errors(f"execute the action '{action}'"):
            for environment_action in self.adapter.translate_action(action):
                if self.is_truncated:
                    return None
                if outcome := self._step_environment(environment_action):
                    break
        observation = self._read_frame(self.state.observation, outcome)
        self.state = FrameState(observation, self.total_reward, self.state.step_index + 1)
        return observation

    def _step_environment(self, action: Any) -> str | None:
        """Return the outcome, or None unless the environment terminated."""
        self._raw_observation, reward, is_terminated, is_truncated, info = self.adapter.env.step(action)
        self.actions.append(action.tolist() if hasattr(action, "tolist") else action)
        self.total_reward += float(reward)
        self.is_truncated = bool(is_truncated) or len(self.actions) >= self._max_steps
        if not is_terminated:
            return None
        if (outcome := self.adapter.translate_outcome(float(reward), info)) not in ("win", "loss"):
            raise InputError(f"translate_outcome must return 'win' or 'loss', not {outcome!r}", self.name)
        return outcome

    def _read_frame(self, previous: Observation | None, outcome: str | None) -> Observation:
        with convert_user_errors("translate the observation"):
            observation = self.adapter.translate_observation(self._raw_observation)
        try:
            observation = replace(normalize_frame(observation), outcome=outcome)
            self._sprite_set.add_kinds(observation)
        except InputError as error:
            reason = f"{type(self.adapter).__name__}.translate_observation: {error.reason}"
            raise InputError(reason, self.name) from None
        return self._ending_encoder.encode_frame(previous, observation)
