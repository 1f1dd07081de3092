import re
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from tbrl.errors import InputError
from tbrl.interfaces.gym import VGDLEnv
from tbrl.language import bundled_games

FRACTIONAL_SPEED_GAME = """\
BasicGame square_size=20
  SpriteSet
    avatar > HorizontalAvatar speed=0.75
    coin > Immovable
    pit > Immovable
  LevelMapping
    c > coin
    p > pit
  InteractionSet
    coin avatar > killSprite scoreChange=3
    avatar pit > killSprite
  TerminationSet
    SpriteCounter stype=coin win=True
    SpriteCounter stype=avatar win=False
"""


@pytest.fixture
def fractional_speed_game(tmp_path):
    (tmp_path / "drift.txt").write_text(FRACTIONAL_SPEED_GAME)
    (tmp_path / "drift_lvl0.txt").write_text("....\npA.c")
    return tmp_path / "drift.txt"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("game", bundled_games())
def test_every_bundled_game_passes_check_env(game):
    check_env(gymnasium.make(f"tbrl/{game}-v0").unwrapped)


@pytest.mark.parametrize(
    "game",
    [
        "gvgai/aliens.txt",
        "gvgai/x-racer.txt",
        "empa/zelda.txt",
        "empa/expt_ee",
        "py-vgdl/frogs.txt",
        "../py-vgdl-family/colas/jaws.txt",
    ],
)
def test_outside_games_pass_check_env(corpus, game):
    check_env(gymnasium.make("tbrl/VGDL-v0", game=corpus / game).unwrapped)


def test_a_level_is_selected_by_its_number_in_a_game_directory(fractional_speed_game):
    directory = fractional_speed_game.parent
    (directory / "drift_lvl2.txt").write_text("Ac")
    envs = [VGDLEnv(directory, level=number) for number in (0, np.int64(2))]
    assert [env.game.level.name for env in envs] == ["drift_lvl0.txt", "drift_lvl2.txt"]
    with pytest.raises(InputError, match="no level 1"):
        VGDLEnv(directory, level=1)


def test_planes_hold_the_covered_fraction_of_each_cell(fractional_speed_game):
    env = VGDLEnv(fractional_speed_game)
    assert env.actions == ("left", "right", "wait")
    env.reset(seed=0)
    planes = dict(zip(env.kinds, env.step(1)[0].tolist(), strict=True))
    assert planes["avatar"] == [[0, 0, 0, 0], [0, 0.25, 0.75, 0]]
    assert planes["coin"] == [[0, 0, 0, 0], [0, 0, 0, 1]]


def test_rewards_termination_and_truncation(fractional_speed_game):
    env = gymnasium.make(
        "tbrl/VGDL-v0", game=fractional_speed_game, win_reward=10, loss_reward=-5, max_episode_steps=4
    )

    def play_actions(*actions):
        env.reset()
        return [env.step(action)[1:4] for action in actions]

    assert play_actions(1, 1, 1) == [(0, False, False), (13, True, False), (0, True, False)]
    assert play_actions(0) == [(-5, True, False)]
    assert play_actions(2, 2, 2, 2)[-2:] == [(0, False, False), (0, False, True)]


def test_episode_seed_reproduces_the_episode():
    env = VGDLEnv("bat_cave")

    def run_episode(seed=None):
        _, info = env.reset(seed=seed)
        return info["seed"], [env.step(env.actions.index("wait"))[0].tolist() for _ in range(20)]

    first, (seed, second) = run_episode(0), run_episode()
    assert first[1] != second
    assert run_episode(seed)[1] == second


def test_invalid_arguments_are_reported(fractional_speed_game):
    with pytest.raises(InputError, match="did you mean 'rgb_array'"):
        VGDLEnv(fractional_speed_game, render_mode="rgb-array")
    with pytest.raises(InputError, match="left, right, wait"):
        VGDLEnv(fractional_speed_game).step(-1)


def test_a_missing_extra_names_its_install_command():
    code = "import sys; sys.modules['gymnasium'] = None; import tbrl.interfaces.gym"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install -e '.[gym]'" in result.stderr.splitlines()[-1]


def test_the_manuals_example_runs():
    page = (Path(__file__).parents[2] / "docs" / "gymnasium.md").read_text(encoding="utf-8")
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], {})
