"""`solve` on Gymnasium environments, with its options, records and refusals."""

import inspect
import json
from pathlib import Path

import gymnasium
import pytest

import tbrl
from tbrl.environment.adapters.frozen_lake import FrozenLakeAdapter
from tbrl.errors import InputWarning
from tbrl.interfaces.cli.main import main
from tbrl.language import get_hierarchy, parse

DOOR_KEY = "MiniGrid-DoorKey-6x6-v0"
LAKE = {"env": "FrozenLake-v1", "env_args": {"is_slippery": False}}


@pytest.fixture(scope="module")
def door_key(tmp_path_factory):
    directory = tmp_path_factory.mktemp("door_key") / "out"
    return tbrl.solve(env=DOOR_KEY, runs=2, keep_playing=True, out=directory), directory


def test_the_runs_repeat_in_the_environment(door_key):
    env = gymnasium.make(DOOR_KEY)
    for run in door_key[0].runs:
        env.reset(seed=run["seed"])
        _, reward, is_terminated, *_ = [env.step(action) for action in run["actions"]][-1]
        assert (run["outcome"], is_terminated, run["score"]) == ("win", True, reward)
        assert run["steps"] == env.unwrapped.step_count > len(run["moves"])


def test_the_record_replays_without_the_environment(door_key):
    result, directory = door_key
    for run, recorded in zip(result.runs, tbrl.read_record(directory).environment_runs, strict=True):
        assert [action for step in recorded.steps for action in step.environment_actions] == run["actions"]
        assert recorded.states[-1].outcome == recorded.outcome == "win"
    replay = tbrl.show(directory)
    last_board = list(replay.panels[0].animations[0].iterate_boards())[-1]
    assert (last_board["agent"], last_board["yellow_key"]) == ([[4, 4]], [])
    assert "locked_yellow_door" in replay.html
    with pytest.raises(
        tbrl.InputError, match=r"record\.jsonl:2: this is a record of a Gymnasium environment"
    ):
        tbrl.ask("fill_the_gaps", "involves type5", record=directory)


def test_a_recorded_step_needs_its_frame(door_key, tmp_path):
    header, start, *_ = (door_key[1] / "record.jsonl").read_text().splitlines()
    (tmp_path / "record.jsonl").write_text(f'{header}\n{start}\n{{"type":"step","action":"up","score":0}}\n')
    with pytest.raises(tbrl.InputError, match=r":3: a step in an environment needs a `frame`"):
        tbrl.read_record(tmp_path)


def test_a_theory_saves_the_exploration(tmp_path):
    (theory := tmp_path / "lake.vgdl").write_text(
        "agent hole > killSprite\ngoal agent > killSprite\nSpriteCounter stype=goal limit=0 win=True\n"
    )
    [run] = tbrl.solve(**LAKE, theory=theory).runs
    assert (run["outcome"], run["steps"]) == ("win", 6)


def test_the_step_budget_counts_the_environments_steps():
    result = tbrl.solve(env="MiniGrid-Empty-8x8-v0", max_steps=4, max_total_steps=7)
    assert [run["steps"] for run in result.runs] == [4, 3]
    assert result.failures == {"MiniGrid-Empty-8x8-v0": "out_of_steps"}


def test_the_time_limit_ends_play():
    assert list(tbrl.solve(**LAKE, time_limit=1e-6).failures.values()) == ["out_of_time"]


def test_wins_on_a_different_kind_in_each_episode_are_explained_by_a_parent():
    class RenamingAdapter(FrozenLakeAdapter):
        def translate_observation(self, observation):
            goal = "ab"[self.env.unwrapped.np_random_seed % 2]
            return tbrl.Observation(3, 1, {"me": [[observation, 0]], goal: [[2, 0]]}, "me")

    env = gymnasium.make("FrozenLake-v1", desc=["SFG"], is_slippery=False)
    result = tbrl.solve(env, adapter=RenamingAdapter, runs=6, keep_playing=True)
    assert [run["outcome"] for run in result.runs] == ["win"] * 6
    theory = parse(result.theory)
    assert [each.params["stype"] for each in theory.terminations if each.params["win"]] == ["a_or_b"]
    assert set(get_hierarchy(theory)["a_or_b"].leaves) == {"a", "b"}


def test_json_is_alone_on_stdout_and_names_the_arguments(tmp_path, capsys):
    (adapter := tmp_path / "noisy.py").write_text(
        "from tbrl.environment.adapters.frozen_lake import FrozenLakeAdapter\nprint('noise')\n"
    )
    arguments = ["--env-arg", "desc=['SG']", "--adapter", f"{adapter}:FrozenLakeAdapter", "--json"]
    assert main(["solve", "--env", "FrozenLake-v1", *arguments]) == 0
    output = capsys.readouterr()
    assert json.loads(output.out)["runs"][0]["level"] == "FrozenLake-v1 desc=['SG'] is_slippery=False"
    assert "warning: playing with is_slippery=False" in output.err


def test_slipping_is_kept_if_it_is_requested():
    with pytest.warns(InputWarning, match="no VGDL theory explains slipping: set"):
        result = tbrl.solve(env="FrozenLake-v1", env_args={"is_slippery": True}, time_limit=1e-6)
    assert list(result.failures) == ["FrozenLake-v1 is_slippery=True"]


def test_the_signature_of_solve_can_be_inspected():
    assert {"env", "env_args", "adapter"} <= inspect.signature(tbrl.solve).parameters.keys()


def create_adapter(observation):
    class FixedAdapter(FrozenLakeAdapter):
        def translate_observation(self, _):
            return observation() if callable(observation) else observation

    return FixedAdapter


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({}, "either a game or"),
        ({**LAKE, "game": "fill_the_gaps"}, "either a game or"),
        ({"game": "fill_the_gaps", "adapter": FrozenLakeAdapter}, "apply only to an environment"),
        ({"env": "MiniGrid-Dorkey-8x8-v0"}, "did you mean 'MiniGrid-DoorKey-8x8-v0'"),
        ({"env": "CartPole-v1"}, "no adapter for CartPole-v1"),
        ({"env": 3}, "not int"),
        ({"env": "FrozenLake-v1", "env_args": {"size": 3}}, "^cannot make .* argument 'size'"),
        ({**LAKE, "level": 1}, "--level does not apply"),
        ({**LAKE, "observe": "events"}, "shows only states"),
        ({**LAKE, "dialect": "gvgia"}, "did you mean 'gvgai'"),
        ({**LAKE, "weight": {"purpos": 1}}, "did you mean 'purpose'"),
        ({**LAKE, "adapter": "cliff"}, "FILE.py:CLASS"),
        ({**LAKE, "adapter": "missing.py:A"}, "^missing.py: cannot read"),
        ({**LAKE, "adapter": "tbrl.errors:Missing"}, "there is no 'Missing'"),
        ({**LAKE, "adapter": str}, "str is not"),
        ({**LAKE, "adapter": tbrl.Adapter}, "abstract"),
        ({**LAKE, "adapter": create_adapter([])}, "translate_observation: expected a tbrl.Observation"),
        ({**LAKE, "adapter": create_adapter(lambda: 1 / 0)}, r"environments\.py:\d+: .*ZeroDivisionError"),
        ({**LAKE, "adapter": create_adapter(tbrl.Observation(2, 1, {}, "me"))}, "no sprite of the avatar"),
        ({**LAKE, "adapter": create_adapter(tbrl.Observation(2, 1, {"a b": [[0, 0]]}, "a b"))}, "VGDL name"),
    ],
)
def test_bad_input_is_refused_before_a_record_is_written(arguments, expected_message, tmp_path):
    with pytest.raises(tbrl.InputError, match=expected_message):
        tbrl.solve(**arguments, out=tmp_path / "out")
    assert not Path(tmp_path, "out").exists()
