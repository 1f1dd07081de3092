"""`tbrl show`: the page's data, run selection, titles and input errors."""

import json
import math
import re
from html import unescape
from itertools import accumulate

import pytest

import tbrl
from tbrl.errors import InputError
from tbrl.interfaces.cli.main import main
from tbrl.interfaces.rendering.icons import assign_icon_styles
from tbrl.interfaces.replay import chain_graphs
from tbrl.interfaces.replay.belief_timeline import compute_marginal_entropy
from tbrl.interfaces.replay.frames import build_animation
from tbrl.interfaces.replay.panel import choose_titles
from tbrl.language import bundled_games, read_theory
from tbrl.records import ParticleEntry


def read_page_data(html):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', html)[1])


def read_panel_data(html):
    return read_page_data(html)["panels"][0]


def copy_with_substitution(source, directory, pattern, replacement):
    text = (source / "record.jsonl").read_text()
    (directory / "record.jsonl").write_text(re.sub(pattern, replacement, text))
    return directory


def test_frames_equal_the_engine_states(learned):
    for run in tbrl.read_record(learned).runs:
        actions = [step.action for step in run.steps]
        states = accumulate(actions, run.game.step, initial=run.game.reset(run.start.seed))
        boards = [
            {kind: positions for kind, positions in board.items() if positions}
            for board in build_animation(run).iterate_boards()
        ]
        assert boards == [state.sprites() for state in states]


def test_page_is_self_contained_and_omits_parent_directories(learned):
    html = tbrl.show(learned).html
    assert re.findall(r'(?:src|href)="(.*?)"', html) == ["data:,"]
    assert str(learned.parent) not in html


def test_selected_run_starts_with_earlier_discoveries(learned):
    panel, runs = read_panel_data(tbrl.show(learned, run=2).html), tbrl.read_record(learned).runs
    assert [len(animation["frames"]) for animation in panel["animations"]] == [len(runs[1].steps) + 1]
    earlier = {text for step in runs[0].steps for text in (*step.fired, *step.goals)}
    discoveries = panel["timeline"]["discoveries"]
    assert (
        {discovery["statement"] for discovery in discoveries if discovery["frame"] == 0} == earlier != set()
    )


def test_unknown_purpose_or_guess_is_shown_verbatim(learned, tmp_path):
    copy_with_substitution(learned, tmp_path, r'"purpose":"\w+"', '"purpose":"ponder"')
    copy_with_substitution(tmp_path, tmp_path, r'"guesses":\["', '"guesses":["</script> ghost > nothing","')
    panel = read_panel_data(tbrl.show(tmp_path).html)
    assert any(intent.startswith("ponder") for _, intent in panel["timeline"]["intents"])
    assert max(graph["omitted_count"] for graph in panel["chains"]["graphs"]) == 1


def test_graph_budget_is_spread_from_the_first_theory_to_the_last(learned, monkeypatch):
    monkeypatch.setattr(chain_graphs, "MAX_GRAPHS", 2)
    panel = read_panel_data(tbrl.show(learned).html)
    snapshots, posteriors = panel["chains"]["snapshots"], panel["timeline"]["posteriors"]
    assert len(panel["chains"]["graphs"]) == 2
    assert [snapshot["frame"] for snapshot in snapshots] == [posterior["frame"] for posterior in posteriors]
    indices = [snapshot["graph_indices"][0] for snapshot in snapshots]
    assert {indices[0], indices[-1]} == {0, 1}
    assert None in indices


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("DIR DIR --run 2", [[2], [2]]),
        ("DIR DIR --run 1 --beside-run 3 --beside-run 2", [[1], [2, 3]]),
        ("DIR DIR --run 2 --beside-run all", [[2], [1, 2, 3]]),
        ("DIR --beside-run 3", [[1, 2, 3], [3]]),
    ],
)
def test_each_side_has_its_own_runs(learned, tmp_path, monkeypatch, arguments, expected):
    monkeypatch.setattr(chain_graphs, "MAX_GRAPHS", 0)
    words = [str(learned) if word == "DIR" else word for word in arguments.split()]
    assert main(["show", *words, "-o", str(tmp_path / "pair.html")]) == 0
    panels = read_page_data((tmp_path / "pair.html").read_text("utf-8"))["panels"]
    assert [panel["run_numbers"] for panel in panels] == expected
    runs = tbrl.read_record(learned).runs
    for panel, numbers in zip(panels, expected, strict=True):
        frame_counts = [len(animation["frames"]) for animation in panel["animations"]]
        assert frame_counts == [len(runs[number - 1].steps) + 1 for number in numbers]


@pytest.mark.parametrize(
    ("paths", "expected"),
    [
        (["/data/run1/record.jsonl"], ["run1"]),
        (["/data/a/record.jsonl", "/data/b/record.jsonl"], ["a", "b"]),
        (["/data/semantic/1/maze", "/data/syntactic/1/maze"], ["semantic/1/maze", "syntactic/1/maze"]),
        (["/data/run1", "/data/old/../run1/record.jsonl"], ["run1 (left)", "run1 (right)"]),
    ],
)
def test_titles_are_distinct(paths, expected):
    assert choose_titles(paths) == expected


@pytest.mark.parametrize("selection", ["2", 1.5, [None]])
def test_a_run_selection_of_another_type_is_refused(learned, selection):
    with pytest.raises(InputError, match="expected a run number"):
        tbrl.show(learned, beside_run=selection)


def test_entropy_counts_only_statements_that_theories_disagree_on():
    assert (
        compute_marginal_entropy([ParticleEntry(0.5, ["a", "b"], []), ParticleEntry(0.5, ["a", "c"], [])])
        == 2
    )
    skewed = compute_marginal_entropy([ParticleEntry(0.25, ["a"], []), ParticleEntry(0.75, [], [])])
    assert skewed == pytest.approx(0.5 + 0.75 * math.log2(4 / 3), abs=1e-3)


@pytest.mark.parametrize("suffix", [".html", ".gif"])
def test_only_a_replay_is_overwritten(learned, tmp_path, suffix, capsys):
    path = tmp_path / f"out{suffix}"
    command = ["show", str(learned), "--run", "1", "-o", str(path)]
    assert main(command) == main(command) == 0
    path.write_text("my own")
    assert (main(command), path.read_text()) == (2, "my own")
    assert "not a replay" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("pattern", "replacement", "options", "reason"),
    [
        ("^$", "", ["-o", "out.png"], "must be a .html or .gif"),
        ("^$", "", ["-o", "out.html", "--run", "9"], "no run 9"),
        ("^$", "", ["-o", "out.html", "--beside-run", "8"], "no run 8"),
        ('"score":1', '"score":7', ["-o", "out.html"], "does not repeat"),
        (r"(?s)\n.*", "\n", ["-o", "out.html"], "no run to show"),
        (r'(?m)^\{"type":"step".*\n', r"\g<0>" * 1000, ["-o", "out.gif"], "over the limit of 3,000"),
    ],
    ids=["suffix", "run", "beside run", "score", "empty", "long"],
)
def test_bad_input_is_refused(learned, tmp_path, monkeypatch, capsys, pattern, replacement, options, reason):
    monkeypatch.chdir(copy_with_substitution(learned, tmp_path, pattern, replacement))
    assert main(["show", ".", *options]) == 2
    assert reason in capsys.readouterr().err
    assert not list(tmp_path.glob("out.*"))


@pytest.mark.parametrize("name", bundled_games())
def test_kinds_differ_in_their_mark_as_well_as_their_colour(name):
    styles = [
        icon
        for icon in assign_icon_styles(read_theory(name)).values()
        if not (icon.style.is_floor or icon.style.is_avatar)
    ]
    assert (
        len({(icon.mark, icon.hollow) for icon in styles})
        == len({icon.style.colour for icon in styles})
        == len(styles)
    )


def test_results_have_an_escaped_jupyter_display(yard, learned, tmp_path, monkeypatch):
    monkeypatch.setattr(chain_graphs, "MAX_GRAPHS", 2)
    game = tmp_path / "odd.vgdl"
    game.write_text(yard.read_text().replace("coin", "<script"))
    result = tbrl.solve(game, level=yard.with_name("yard_lvl0.txt"), runs=1, max_steps=20)
    for value in (result, tbrl.chains(game), tbrl.theories(game, 1, given="<script avatar > killSprite")[0]):
        assert "&lt;script" in value._repr_html_()
        assert "<script" not in value._repr_html_()
    assert "log prior" in tbrl.check(game)._repr_html_()
    assert read_panel_data(unescape(tbrl.read_record(learned)._repr_html_()))["player_type"] == "agent"
