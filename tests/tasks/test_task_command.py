import json
import re
from pathlib import Path

import pytest

import tbrl
from tbrl.interfaces.cli.main import main
from tbrl.tasks import TaskGame, generate

DOCS = Path(__file__).parents[2] / "docs" / "tasks.md"
CLASS_HEADER = "from tbrl.tasks import ObjectTable\nclass Mine(ObjectTable):\n"
NAMED_CLASS_HEADER = CLASS_HEADER + "    name = 'mine'\n    def describe(self, kind, state):\n"


def test_record_stores_the_instance_and_reproduces_the_run(tmp_path, capsys):
    assert main(["task", "sofvt", "--seed", "4", "--out", str(tmp_path), "--json"]) == 0
    [reported] = json.loads(capsys.readouterr().out)["runs"]
    record = tbrl.read_record(tmp_path)
    [run] = record.instances
    assert (run.instance, run.outcome) == (generate("sofvt", 4), "win")
    assert not record.header.human and "simulated" in record.header.player
    game = TaskGame(run.instance)
    state = game.reset()
    for step in run.steps:
        state = game.step(state, step.action)
        assert state.score == step.score
    assert (state.score, state.outcome) == (reported["points"], "win")
    assert [[entry.x, entry.y] for entry in run.entries if entry not in run.steps] == reported["targets"]
    assert tbrl.task("sofvt", seed=4)[0].actions == reported["actions"]

    assert main(["task", "sofvt", "--out", str(tmp_path)]) == 2
    assert "already there" in capsys.readouterr().err


def test_an_instance_is_printed_and_drawn_without_play(tmp_path, capsys):
    arguments = ["task", "ocvt", "--block", "2", "--no-play", "--picture", str(tmp_path / "one.png")]
    assert main(arguments) == 0
    assert len(re.findall("[↑↰↱]", "".join(capsys.readouterr().out.splitlines()[:8]))) == 4
    assert (tmp_path / "one.png").read_bytes().startswith(b"\x89PNG")
    assert main(arguments) == 2


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("ovnt", "did you mean 'onvt'"),
        ("onvt --block 2", "no block 2"),
        ("onvt --protocol --number 3", "takes no --number"),
        ("onvt --agent rule", "did you mean 'rules'"),
        ("onvt --agent absent.py", "absent.py: cannot read"),
        ("onvt --temperature 0", "temperature must be from"),
        ("onvt --simulations nan", "simulations must be from"),
        ("onvt --agent random --discount 1", "has no parameters"),
    ],
)
def test_invalid_options_are_reported(arguments, reason, capsys):
    assert main(["task", *arguments.split()]) == 2
    assert reason in capsys.readouterr().err


def test_the_representation_in_the_docs_learns_to_play(tmp_path):
    [code] = re.findall(r"```python file=colours\.py\n(.*?)```", DOCS.read_text("utf-8"), re.S)
    (tmp_path / "colours.py").write_text(code)
    [run] = tbrl.task("onvt", agent=tmp_path / "colours.py")
    assert run.points == run.instance.max_points


@pytest.mark.parametrize(
    ("text", "line", "reason"),
    [
        ("x = 1\n", 1, "define a subclass"),
        ("x = 1\ndef f(:\n", 2, "syntax"),
        ("\nimport no_such_thing\n", 2, "ModuleNotFoundError"),
        (CLASS_HEADER + "    name = 'mine'\n", 2, "must define describe"),
        (NAMED_CLASS_HEADER.replace("mine", "rules") + "        return 1\n", 2, "a name of its own"),
        (NAMED_CLASS_HEADER + "        return 1\nclass Other(ObjectTable): pass\n", 6, "its own file"),
        (NAMED_CLASS_HEADER + "        return kind.size\n", 5, "AttributeError"),
        (NAMED_CLASS_HEADER + "        return [kind.colour]\n", 2, "unhashable"),
    ],
)
def test_error_in_a_representation_file_is_located(tmp_path, capsys, text, line, reason):
    (file := tmp_path / "mine.py").write_text(text)
    assert main(["task", "onvt", "--agent", str(file)]) == 2
    error = capsys.readouterr().err
    assert error.startswith(f"{file}:{line}:") and reason in error


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ('"width":11', '"width":5', "off the board"),
        ('"task":"onvt"', '"task":"chess"', "chess"),
        ('"type":"target"', '"type":"intent","purpose":"win","kinds":[]', "only targets"),
    ],
)
def test_invalid_record_entry_is_located(tmp_path, old, new, reason):
    tbrl.task("onvt", out=tmp_path)
    text = (path := tmp_path / "record.jsonl").read_text()
    path.write_text(text.replace(old, new, 1))
    with pytest.raises(tbrl.InputError, match=reason) as caught:
        tbrl.read_record(tmp_path)
    assert caught.value.line == text[: text.index(old)].count("\n") + 1
