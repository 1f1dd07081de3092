"""Results as HTML, for Jupyter."""

from collections.abc import Iterable, Mapping, Sequence
from functools import singledispatch
from html import escape

from tbrl.agent.result import Result
from tbrl.interfaces.rendering import workbench_text
from tbrl.interfaces.replay.panel import ReplayPanel
from tbrl.interfaces.replay.show import Replay
from tbrl.records import Record
from tbrl.workbench.ask import Answer
from tbrl.workbench.chains import Chains
from tbrl.workbench.check import CheckResult, Survey
from tbrl.workbench.theories import RankedTheory


@singledispatch
def render_html(result: object) -> str:
    return _render_lines([repr(result)])


@render_html.register
def _render_result(result: Result) -> str:
    return _render_table(("level", "outcome", "steps", "score"), result.runs) + _render_lines([result.theory])


@render_html.register
def _render_record(record: Record) -> str:
    if not record.episodes:
        return _render_lines(["The record has no run."])
    return Replay([ReplayPanel(record, "Record")])._repr_html_()


render_html.register(Answer, lambda answer: _render_lines(workbench_text.format_answer(answer)))
render_html.register(Chains, lambda chains: _render_lines(workbench_text.format_chains(chains)))
render_html.register(CheckResult, lambda check: _render_lines(workbench_text.format_check(check)))
render_html.register(RankedTheory, lambda ranked: _render_lines(workbench_text.format_theories([ranked])))
render_html.register(Survey, lambda survey: _render_lines(workbench_text.format_survey(survey)))


def _render_lines(lines: Iterable[str]) -> str:
    return "<pre>" + escape("\n".join(lines)) + "</pre>"


def _render_table(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> str:
    header_row = "".join(f"<th>{escape(name)}</th>" for name in columns)
    body_rows = ("".join(f"<td>{escape(str(row[name]))}</td>" for name in columns) for row in rows)
    return "<table>" + "".join(f"<tr>{cells}</tr>" for cells in (header_row, *body_rows)) + "</table>"
