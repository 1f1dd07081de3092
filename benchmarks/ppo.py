"""PPO on the frames and moves that tbrl's adapters give, for a budget of the environment's steps. Usage:

    python benchmarks/ppo.py TASK STEPS

TASK is one of environments.py. It needs stable-baselines3, which is not a dependency of tbrl: install it with
tbrl[all] in a separate virtual environment.
"""

import time
from argparse import ArgumentParser
from collections import deque
from statistics import mean

import gymnasium
import numpy as np
import torch
from environments import get_environment
from harness import print_header, print_row
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.vec_env import DummyVecEnv

from tbrl.environment.adapted import AdaptedEnvironment
from tbrl.environment.adapters.loading import open_adapter

MOVES = ("up", "down", "left", "right")
SETTINGS = {"n_steps": 128, "batch_size": 256, "n_epochs": 4, "learning_rate": 1e-3, "ent_coef": 0.01}
ENVIRONMENT_COUNT = 8
WINDOW_EPISODES = EVALUATION_EPISODES = 100


class FrameEnv(gymnasium.Env):
    """An observation has a plane for each kind, and a constant plane for its count in the inventory."""

    def __init__(self, task: str) -> None:
        self._context = open_adapter(*get_environment(task, 0), None)
        self.environment = AdaptedEnvironment(self._context.__enter__(), task, "paper")
        frame = self.environment.reset(0)
        self._kinds = sorted(frame.sprites)
        self.observation_space = gymnasium.spaces.Box(0, 1, (2 * len(self._kinds), frame.height, frame.width))
        self.action_space = gymnasium.spaces.Discrete(len(MOVES))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.environment.reset(int(self.np_random.integers(2**31)))
        return self._encode_frame(), {}

    def step(self, action):
        environment = self.environment
        step_count, total_reward = len(environment.actions), environment.total_reward
        environment.step(MOVES[action])
        outcome = environment.state.outcome
        info = {"steps": len(environment.actions) - step_count, "is_win": outcome == "win"}
        reward = environment.total_reward - total_reward
        return self._encode_frame(), reward, bool(outcome), environment.is_truncated, info

    def _encode_frame(self) -> np.ndarray:
        frame, planes = self.environment.state.observation, np.zeros(self.observation_space.shape, np.float32)
        for index, kind in enumerate(self._kinds):
            for x, y in frame.sprites.get(kind, ()):
                planes[2 * index, y, x] = 1
            planes[2 * index + 1] = frame.resources.get(kind, 0)
        return planes


class GridFeatures(BaseFeaturesExtractor):
    """Three 2x2 convolutions of 16, 32 and 64 channels, and a dense layer."""

    def __init__(self, observation_space: gymnasium.spaces.Box) -> None:
        super().__init__(observation_space, 128)
        channel_count, height, width = observation_space.shape
        layers = []
        for input_count, output_count in ((channel_count, 16), (16, 32), (32, 64)):
            layers += [torch.nn.Conv2d(input_count, output_count, 2), torch.nn.ReLU()]
        dense_layer = torch.nn.Linear(64 * (height - 3) * (width - 3), self.features_dim)
        self._network = torch.nn.Sequential(*layers, torch.nn.Flatten(), dense_layer, torch.nn.ReLU())

    def forward(self, observations: torch.Tensor) -> torch.Tensor:
        return self._network(observations)


class StepCounter(BaseCallback):
    """Counts the environment's steps, and stops training at `budget`."""

    def __init__(self, budget: int) -> None:
        super().__init__()
        self.budget, self.step_count = budget, 0
        self.first_win_steps = self.mastery_steps = None
        self._recent_wins = deque(maxlen=WINDOW_EPISODES)

    def _on_step(self) -> bool:
        for info, is_done in zip(self.locals["infos"], self.locals["dones"], strict=True):
            self.step_count += info["steps"]
            if is_done:
                self._recent_wins.append(info["is_win"])
                if info["is_win"]:
                    self.first_win_steps = self.first_win_steps or self.step_count
                if sum(self._recent_wins) >= 0.9 * WINDOW_EPISODES:
                    self.mastery_steps = self.mastery_steps or self.step_count
        return self.step_count < self.budget


def evaluate_policy(model: PPO, task: str) -> list[int]:
    """Return the steps of each episode that the sampled policy wins, out of `EVALUATION_EPISODES`."""
    env, win_steps = FrameEnv(task), []
    for seed in range(1000, 1000 + EVALUATION_EPISODES):
        (planes, info), is_done = env.reset(seed=seed), False
        while not is_done:
            planes, _, is_terminated, is_truncated, info = env.step(model.predict(planes)[0])
            is_done = is_terminated or is_truncated
        if info["is_win"]:
            win_steps.append(len(env.environment.actions))
    return win_steps


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("task")
    parser.add_argument("steps", type=int)
    args = parser.parse_args()
    torch.set_num_threads(1)
    environments = DummyVecEnv([lambda: FrameEnv(args.task)] * ENVIRONMENT_COUNT)
    policy_settings = {"features_extractor_class": GridFeatures}
    model = PPO("MlpPolicy", environments, policy_kwargs=policy_settings, seed=0, device="cpu", **SETTINGS)
    counter, start_time = StepCounter(args.steps), time.process_time()
    model.learn(args.steps, counter)
    cpu_seconds, win_steps = time.process_time() - start_time, evaluate_policy(model, args.task)
    print_header("Task", "Budget", "Steps to the first win", "Steps to 90%", "Won", "Steps in a win", "CPU s")
    print_row(
        args.task,
        f"{args.steps:,}",
        *(f"{steps:,}" if steps else "-" for steps in (counter.first_win_steps, counter.mastery_steps)),
        f"{len(win_steps)}/{EVALUATION_EPISODES}",
        f"{mean(win_steps):.0f}" if win_steps else "-",
        f"{cpu_seconds:.0f}",
    )


if __name__ == "__main__":
    main()
