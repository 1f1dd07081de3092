"""The planner's parameters, their documentation, and the choice rule."""

import math
import re
from dataclasses import fields
from pathlib import Path

import pytest

import tbrl
from tbrl.planning.config import PlannerConfig


def test_overrides_replace_only_their_own_defaults():
    config = PlannerConfig.from_overrides({"beam_width": 7.0, "step_cost": 1})
    assert config == PlannerConfig(beam_width=7, step_cost=1)
    assert type(config.beam_width) is int


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"step_cst": 1}, "did you mean 'step_cost'"),
        ({"beam_width": 1.5}, "beam_width must be an integer"),
        ({"beam_width": math.inf}, "beam_width must be an integer"),
        ({"confidence": 1.1}, "confidence must be a number from 0 to 1"),
        ({"step_cost": math.nan}, "step_cost must be a number"),
        ({"step_cost": "1"}, "step_cost must be a number"),
    ],
)
def test_an_invalid_override_is_an_input_error(overrides, message):
    with pytest.raises(tbrl.InputError, match=message):
        PlannerConfig.from_overrides(overrides)


def test_the_papers_agent_refuses_planner_parameters():
    with pytest.raises(tbrl.InputError, match="default agent only"):
        tbrl.solve("fill_the_gaps", agent="paper", set={"step_cost": 1})


def test_the_manual_lists_every_parameter_with_its_default():
    text = (Path(__file__).parents[2] / "docs" / "design" / "planning.md").read_text()
    rows = re.findall(r"(?m)^\| `(\w+)` \| ([\d.,]+) \|", text)
    documented = {name: float(value.replace(",", "")) for name, value in rows}
    assert documented == {parameter.name: parameter.default for parameter in fields(PlannerConfig)}
