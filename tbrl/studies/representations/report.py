"""Write the study's tables and its report."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from tbrl.studies.representations import tables
from tbrl.studies.representations.fitting import FIT_COLUMNS
from tbrl.studies.representations.results import COLLISION_COLUMNS, SCORE_COLUMNS, RepresentationResults
from tbrl.studies.representations.runs import Row
from tbrl.studies.statistics import Interval
from tbrl.studies.tables import escape_markdown, format_markdown_table, write_csv

_PAPER_SUCCESSES = {
    "rules": ("onvt", "sofvt", "aofvt", "ocvt"),
    "relations": ("onvt", "sofvt", "aofvt"),
    "features": ("onvt",),
    "baseline": (),
}
"""The tasks on which sections 6.1 to 6.5 find each representation at or above the human level."""
_SUCCESS_PERCENT = 85


def write_tables(results: RepresentationResults, directory: Path) -> None:
    write_csv(directory / "scores.csv", SCORE_COLUMNS, results.agents)
    write_csv(directory / "touches.csv", COLLISION_COLUMNS, results.agents)
    rows_by_name = {"training": results.training, "grid_search": results.grid, **build_summaries(results)}
    if results.fits:
        write_csv(directory / "fits.csv", FIT_COLUMNS, results.fits)
        write_csv(directory / "scores_players.csv", SCORE_COLUMNS, results.players)
        write_csv(directory / "scores_fitted.csv", SCORE_COLUMNS, results.fitted_agents)
    if results.recovery:
        write_csv(directory / "recovery.csv", ("true", *FIT_COLUMNS), results.recovery)
    for name, rows in rows_by_name.items():
        if rows:
            write_csv(directory / f"{name}.csv", list(rows[0]), rows)


def build_summaries(results: RepresentationResults) -> dict[str, list[Row]]:
    """Return the summary tables, by the stem of their file name."""
    summaries = {
        "parameters": [
            {"representation": name, **asdict(parameters)} for name, parameters in results.parameters.items()
        ]
    }
    if results.fits:
        summaries["table2"] = tables.tabulate_bayes_factors(results.players, results.agents)
        summaries["table3"] = tables.tabulate_log_likelihoods(results.fits)
        summaries["table4"] = tables.tabulate_bayes_factors(results.players, results.fitted_agents)
    if results.recovery:
        summaries["confusion"] = tables.tabulate_confusion(results.recovery)
    return summaries


def format_report(results: RepresentationResults) -> str:
    return "\n\n".join(_format_paragraphs(results)) + "\n"


def _format_table(rows: list[Row], number_format: str) -> str:
    """Return `rows` as Markdown, with floats and intervals in `number_format`."""
    cells = [
        [format(cell, number_format) if isinstance(cell, float | Interval) else cell for cell in row.values()]
        for row in rows
    ]
    return format_markdown_table(list(rows[0]), cells)


def _format_paragraphs(results: RepresentationResults) -> Iterator[str]:
    summaries, scores = (
        build_summaries(results),
        tables.tabulate_performance(results.players + results.agents),
    )
    counts = Counter(task for task, _ in dict.fromkeys((row["task"], row["agent"]) for row in results.agents))
    agent_counts = ", ".join(f"{count} on `{task}`" for task, count in counts.items())
    yield "# Task representations: Pouncy, Tsividis & Gershman (2021)"
    yield (
        f"Simulated agents for each representation: {agent_counts}. The table has the percentage of possible "
        "points, with its 95% interval over agents, on instances that no model trained on. "
        "`ocvt` is its last block."
    )
    yield _format_table(scores, ".1f")
    yield _compare_with_paper(scores)
    yield "![Figure 6](figure6.png)\n![Figure 7](figure7.png)"
    unconverged_count = sum(not row["converged"] for row in results.training)
    table_count = len(results.training)
    yield f"Tables whose training stopped short of its asymptote: {unconverged_count} of {table_count}."
    yield f"The planner's parameters, {'from this grid search' if results.grid else 'as preset'}:"
    yield _format_table(summaries["parameters"], "g")
    if results.fits:
        yield from _format_players(results, summaries)
    if results.recovery:
        yield "## Model recovery"
        yield (
            "How many simulated players, of the true representation, each representation fits best. "
            "`worst_miss` is the most log-likelihood by which the true one fell short."
        )
        yield _format_table(summaries["confusion"], ".1f")


def _compare_with_paper(scores: list[Row]) -> str:
    departures = [
        f"`{name}` earns {score.value:.0f}% on `{task}`"
        for row in scores
        if (name := row["representation"]) in _PAPER_SUCCESSES
        for task, score in row.items()
        if isinstance(score, Interval)
        and (score.value >= _SUCCESS_PERCENT) != (task in _PAPER_SUCCESSES[name])
    ]
    return (
        "In the paper `rules` succeeds on every task, `relations` on all but `ocvt`, `features` only on "
        f"`onvt`, and `baseline` on none. Taking {_SUCCESS_PERCENT}% as success, "
        + (
            f"these results depart from that: {'; '.join(departures)}."
            if departures
            else "these results agree."
        )
    )


def _format_players(results: RepresentationResults, summaries: dict[str, list[Row]]) -> Iterator[str]:
    human_flags = list({(row["player"], row["task"]): row["human"] for row in results.fits}.values())
    yield "## Recorded players"
    yield f"People: {sum(human_flags)}. Simulated players: {len(human_flags) - sum(human_flags)}."
    if results.excluded:
        yield f"Left out, with no evaluation instance: {escape_markdown(', '.join(results.excluded))}."
    yield (
        "Table 2: the log Bayes factor for a difference between players and agents on the same instances. "
        "Over 2.3 is strong evidence for one, and under -2.3 against. It is `inf` if two groups differ and "
        "neither varies, and `nan` if there is only one instance."
    )
    yield _format_table(summaries["table2"], ".2f")
    yield "Table 3: the log-likelihood of the players' moves, with each player's best parameters."
    yield _format_table(summaries["table3"], ".1f")
    yield "Table 4: as Table 2, for agents with those parameters."
    yield _format_table(summaries["table4"], ".2f")
    yield "![Figure 8](figure8.png)\n![Figure 9](figure9.png)\n![Figure 10](figure10.png)"
