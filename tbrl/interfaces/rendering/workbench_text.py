"""The workbench's results as plain text, for the CLI and the shell."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from textwrap import indent

from tbrl.language import Termination, format_statement
from tbrl.workbench.trees import format_tree
lazy from tbrl.workbench.ask import Answer
lazy from tbrl.workbench.chains import Chains
lazy from tbrl.workbench.check import CheckResult, Survey
lazy from tbrl.workbench.explain import Explanation
lazy from tbrl.workbench.theories import RankedTheory

MAX_LISTED_ITEMS = 5
"""The number of items to which text output truncates a list. JSON output is never truncated."""


def truncate_list(texts: Sequence[str], max_count: int = MAX_LISTED_ITEMS) -> list[str]:
    return (
        list(texts)
        if len(texts) <= max_count + 1
        else [*texts[:max_count], f"and {len(texts) - max_count} more"]
    )


def format_check(check: CheckResult) -> Iterator[str]:
    yield f"{check.game}: {check.dialect} dialect{', cannot be played' if check.error else ''}"
    yield from truncate_list([warning.headline for warning in check.warnings])
    width = max(map(len, ["bias", *check.biases]))
    yield f"\n{'bias':{width}}  weight  verdict"
    for name, bias in check.biases.items():
        count = f" x {bias.penalties}" if bias.is_graded else ""
        yield f"{name:{width}}  {bias.weight:6g}  {'holds' if bias.holds else f'BROKEN{count}'}"
        for text in truncate_list(
            [_format_violation(violation.why, violation.statements) for violation in bias.violations]
        ):
            yield f"    {text}"
    max_log_prior = math.fsum(max(bias.weight, 0) for bias in check.biases.values())
    is_unbounded = any(bias.is_graded and bias.weight < 0 for bias in check.biases.values())
    yield f"\nlog prior {check.log_prior:g}" + ("" if is_unbounded else f", of a possible {max_log_prior:g}")


def format_survey(survey: Survey) -> Iterator[str]:
    game_count, width = len(survey.games), max(map(len, ["bias", *survey.weights]))
    dialects = sorted({result.dialect for result in survey.games})
    warned_count = sum(bool(result.warnings) for result in survey.games)
    yield f"{game_count} games ({', '.join(dialects)}), {warned_count} with warnings\n"
    yield f"{'bias':{width}}  weight  holds  share  broken by"
    for name, weight in survey.weights.items():
        violating_games = [Path(game).stem for game in survey.list_violating_games(name)]
        satisfied_count = game_count - len(violating_games)
        share, examples = satisfied_count / game_count, ", ".join(truncate_list(violating_games, 3))
        yield f"{name:{width}}  {weight:6g}  {satisfied_count:5}  {share:5.0%}  {examples}".rstrip()


def format_forward_chain(chains: Chains) -> Iterator[str]:
    yield "Forward chain"
    yield format_tree(chains.build_forward_tree()) or "Nothing can happen."
    yield from _format_section("Not in the forward chain", chains.unattainable)


def format_reverse_chains(chains: Chains, terminations: Sequence[Termination] | None = None) -> Iterator[str]:
    yield "Reverse chains"
    trees = [
        format_tree(chains.build_reverse_tree(termination))
        for termination in dict.fromkeys(terminations or chains.theory.terminations)
    ]
    yield "\n\n".join(trees) or "There is no goal."
    yield from () if terminations else _format_section("In no reverse chain", chains.purposeless)


def format_needed_steps(chains: Chains, terminations: Sequence[Termination] | None = None) -> Iterator[str]:
    """Yield the steps that each of `terminations` needs. The default is all of the theory's."""
    yield "Steps that each goal needs"
    texts = dict.fromkeys(map(chains.links.format_statement, terminations or chains.theory.terminations))
    yield "\n\n".join(format_tree(chains.needed[text].tree) for text in texts) or "There is no goal."


def format_chains(chains: Chains, needed: bool = False) -> Iterable[str]:
    """Format the forward and reverse chains or, with `needed`, the steps that each termination needs."""
    return (
        format_needed_steps(chains)
        if needed
        else (*format_forward_chain(chains), "", *format_reverse_chains(chains))
    )


def format_explanations(explanations: Iterable[Explanation]) -> Iterator[str]:
    for heading, group in groupby(explanations, key=lambda explanation: explanation.heading):
        yield f"{heading}:"
        for explanation in group:
            yield indent(format_tree(explanation.tree), "  ")
            if explanation.missing and len(explanation.tree) > 1:
                yield f"  Missing: {'; '.join(truncate_list(explanation.missing))}"


def format_theories(ranked_theories: Iterable[RankedTheory]) -> Iterator[str]:
    for rank, ranked in enumerate(ranked_theories, 1):
        verdict = f"breaks {', '.join(ranked.broken)}" if ranked.broken else "meets every bias"
        caveat = "" if ranked.proven else " (the best found, not proven the best)"
        yield f"{chr(10) * (rank > 1)}{rank}. log prior {ranked.log_prior:g}, {verdict}{caveat}"
        for statement in ranked.theory.statements:
            suffix = "" if statement in ranked.guesses else "  # given"
            yield f"    {format_statement(statement, ranked.theory.dialect)}{suffix}"
        if not ranked.theory.statements:
            yield "    # no rules and no goals"


def format_answer(answer: Answer) -> Iterator[str]:
    ratio = answer.probability / answer.stderr if answer.stderr else 0
    digits = max(3, math.ceil(math.log10(max(ratio, 1))) + 1)  # Rounding stays below the standard error.
    yield f"P({answer.question}) = {answer.probability:.{digits}g} ± {answer.stderr:.2g}"
    if not answer.precise:
        yield "Sampling fell short of its precision, so the error may be larger: compare other seeds."


def _format_violation(reason: str, statements: Sequence[str]) -> str:
    return "\n        ".join([reason, *truncate_list(statements)])


def _format_section(heading: str, texts: Sequence[str]) -> Iterator[str]:
    if texts:
        yield f"\n{heading}"
        yield from (f"    {text}" for text in texts)
