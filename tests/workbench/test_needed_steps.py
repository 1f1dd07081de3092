"""The view of only the steps that a termination needs."""

import json

import pytest

import tbrl
from tbrl.interfaces.cli.main import main
from tbrl.interfaces.shell import Shell
from tbrl.language import bundled_games, parse, read_theory
from tbrl.prior import replace_statements
from tbrl.workbench.chains import Chains
from tbrl.workbench.session import WorkbenchSession
from tbrl.workbench.trees import format_tree

WIN = "SpriteCounter stype=type4 limit=0 win=True"
WIN_RULES = [
    "type4 type6 > killBoth",
    "type6 avatar > bounceForward",
    "type3 type2 > transformTo stype=type6",
    "type2 avatar > bounceForward",
]


def assert_sufficient_and_necessary(theory):
    """Check each view against the chains that clingo derives for the theory with rules removed."""
    chains = Chains(theory)
    format_statement = chains.links.format_statement

    def compute_forward(texts):
        rules = (rule for rule in theory.rules if format_statement(rule) in texts)
        return Chains(replace_statements(theory, [*rules, *theory.terminations])).forward

    all_rules = set(map(format_statement, theory.rules))
    needed_rules = {rule for steps in chains.needed.values() for rule in steps.rules}
    forward_without = {rule: compute_forward(all_rules - {rule}) for rule in needed_rules}
    for termination, steps in chains.needed.items():
        assert (
            steps.attainable
            == (termination in compute_forward(steps.rules))
            == (termination in chains.forward)
        )
        assert steps.required == [rule for rule in steps.rules if termination not in forward_without[rule]]


@pytest.mark.parametrize("name", bundled_games())
def test_the_rules_suffice_and_the_required_ones_are_necessary(name):
    assert_sufficient_and_necessary(read_theory(name))


def test_the_win_and_the_loss_of_chipschallenge_need_different_rules(corpus):
    theory = read_theory(corpus / "gvgai" / "chipschallenge.txt")
    loss, win = Chains(theory).needed.values()
    assert win.rules == win.required == ["exit avatar > killSprite scoreChange=5"]
    assert sorted(rule.split(" > ")[0] for rule in loss.rules) == ["avatar fire", "avatar water"]
    assert loss.required == []


def test_alternatives_timeouts_and_unattainable_terminations():
    text = """
        SpriteSet
            me > MovingAvatar
            box > Passive
            door > Passive
            rock > Passive
        InteractionSet
            box me > bounceForward
            door box > killSprite
            box door > killBoth
            me rock > stepBack
        TerminationSet
            SpriteCounter stype=door win=True
            SpriteCounter stype=rock win=False
            Timeout limit=9 win=False
    """
    theory = parse(text, dialect="gvgai")
    door, rock, timeout = Chains(theory).needed.values()
    assert set(door.rules) == {"box me > bounceForward", "door box > killSprite", "box door > killBoth"}
    assert door.required == ["box me > bounceForward"]
    assert format_tree(rock.tree).splitlines() == [
        "SpriteCounter stype=rock win=False  (cannot happen)",
        "└─ no rule removes rock  (missing link)",
    ]
    assert format_tree(timeout.tree) == "Timeout limit=9 win=False  (time passes)"
    assert_sufficient_and_necessary(theory)


@pytest.mark.parametrize("output_format", ["text", "dot", "mermaid"])
def test_every_format_omits_the_rules_that_no_termination_needs(capsys, output_format):
    assert main(["chains", "fill_the_gaps", "--needed", "--format", output_format]) == 0
    output = capsys.readouterr().out
    assert "transformTo stype=type6" in output
    assert "killWithScoreChange" not in output


def test_json_and_python_list_the_needed_rules(capsys):
    assert main(["chains", "fill_the_gaps", "--json"]) == 0
    document = json.loads(capsys.readouterr().out)
    assert document["needed"][WIN] == {"attainable": True, "rules": WIN_RULES, "required": WIN_RULES}
    assert [row["text"] for row in document["trees"]["needed"][WIN] if row["sort"] == "rule"] == WIN_RULES
    assert tbrl.chains("fill_the_gaps").needed[WIN].required == WIN_RULES


def test_the_shell_shows_the_needed_steps_of_a_termination_and_the_terminations_that_need_a_rule():
    shell = Shell(WorkbenchSession("fill_the_gaps"))
    for command in (f"why {WIN}", f"needed {WIN}"):
        output = "\n".join(shell.execute_line(command))
        assert all(rule in output for rule in WIN_RULES)
        assert "killSprite" not in output
    assert f"Needed by a goal:\n  {WIN}  (required)\nIn" in "\n".join(
        shell.execute_line(f"why {WIN_RULES[2]}")
    )
    assert "Needed by a goal:" not in shell.execute_line("why type2 type4 > killWithScoreChange value=-1")
