"""Joint selection among competing hypotheses: clingo finds the combinations of highest posterior."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import clingo

from tbrl.language import Dialect, Kind, Rule, Termination, get_effect_properties, get_named_kinds
from tbrl.prior.base_rates import BaseRates
from tbrl.prior.biases import Prior
from tbrl.prior.encoder import TheoryEncoder, get_used_kinds, quote_string, replace_statements
from tbrl.prior.evidence_summary import Choice, EvidenceSummary, Hypothesis, Statement
from tbrl.prior.solver import (
    CHOICES,
    MAX_SPACE_INSTANCES,
    OPTIONS,
    SCORE,
    VOCABULARY,
    ArithmeticMonitor,
    ground_program,
    report_cost_overflow,
)
from tbrl.process import defer_interrupts

MAX_CONFLICTS = 2000
"""The conflict budget of one search, which then returns the best combination that it has found."""
_INCUMBENT_BONUS = 0.001
"""Added to the first of a choice, so that the selection does not alternate between equivalent hypotheses."""
_MAX_COST = 1000.0
"""clingo has 32-bit weights, in thousandths."""


class Selection(NamedTuple):
    hypotheses: tuple[Hypothesis, ...]
    """One of each choice, and the optional statements that were selected."""
    broken: frozenset[str]
    log_score: float
    """The log posterior, up to a constant."""


class TheorySelector:
    """Grounds the prior for the certain statements of `summary`, `choices`, and `optional` statements."""

    def __init__(
        self, summary: EvidenceSummary, choices: Sequence[Choice], optional: Iterable[Statement], prior: Prior
    ) -> None:
        theory, rates, optional = summary.seen, BaseRates(summary.seen), list(optional)
        alternatives = [hypothesis for choice in choices for hypothesis in choice]
        self._options = list(dict.fromkeys((*theory.statements, *alternatives, *optional)))
        self._indices = {option: index for index, option in enumerate(self._options)}
        self._certain_count = len(set(theory.statements))
        encoder = TheoryEncoder(theory)
        facts = [f"chosen({index})." for index in range(self._certain_count)]
        facts += [f"obstacle({quote_string(kind)})." for kind in sorted(summary.obstacles)]
        for index, option in enumerate(self._options):
            atoms = (
                encoder.encode_class(option)
                if isinstance(option, Kind)
                else encoder.encode_statement(summary.aliases.get(option, option))
            )
            facts += [f"option({index},{atom})." for atom in atoms]
            facts += [f"multi_atom({index})."] * (len(atoms) > 1)
        for choice_index, choice in enumerate(choices):
            scores = {
                each: log_likelihood + _compute_log_odds(each, rates) - _get_tie_breaker(each, theory.dialect)
                for each, log_likelihood in choice.items()
            }
            scores[next(iter(choice))] += _INCUMBENT_BONUS
            for hypothesis, score in scores.items():
                facts.append(f"alternative({choice_index},{self._indices[hypothesis]}).")
                facts.append(self._encode_cost(hypothesis, max(scores.values()) - score))
        for statement in optional:
            facts += [
                f"optional({self._indices[statement]}).",
                self._encode_cost(statement, -_compute_log_odds(statement, rates)),
            ]
        statements = [option for option in self._options if not isinstance(option, Kind)]
        open_kinds = {option.name for option in alternatives if isinstance(option, Kind)}
        facts += encoder.encode_kinds(get_used_kinds(replace_statements(theory, statements)), open_kinds)
        program = [*facts, *prior.get_weight_facts(), *prior.get_asp_rules()]
        self._control = ground_program(
            (*VOCABULARY, OPTIONS, CHOICES, SCORE), program, max_instances=MAX_SPACE_INSTANCES
        )
        atoms_by_index = self._control.symbolic_atoms.by_signature("chosen", 1)
        self._literals = {atom.symbol.arguments[0].number: atom.literal for atom in atoms_by_index}

    def find_best(self, count: int) -> list[Selection]:
        """Return up to `count` distinct combinations, the best first."""
        with self._control.backend() as backend:
            guard = backend.add_atom()
            backend.add_external(guard, clingo.TruthValue.Free)
        selections: list[Selection] = []
        while len(selections) < count and (selection := self._find_selection([guard])):
            selections.append(selection)
            selected = {self._indices[hypothesis] for hypothesis in selection.hypotheses}
            assignment = (
                literal if index in selected else -literal
                for index, literal in self._literals.items()
                if index >= self._certain_count
            )
            with self._control.backend() as backend:
                backend.add_rule([], [guard, *assignment])
        self._control.release_external(guard)
        return sorted(selections, key=lambda selection: -selection.log_score)

    def compute_probabilities(self, choice: Choice) -> dict[Hypothesis, float]:
        """Return the probability of each of `choice`, from the best combination that has it."""
        selections = {
            hypothesis: self._find_selection([self._literals[self._indices[hypothesis]]])
            for hypothesis in choice
        }
        scores = {
            hypothesis: selection.log_score for hypothesis, selection in selections.items() if selection
        }
        weights = {hypothesis: math.exp(score - max(scores.values())) for hypothesis, score in scores.items()}
        return {hypothesis: weight / math.fsum(weights.values()) for hypothesis, weight in weights.items()}

    def _encode_cost(self, hypothesis: Hypothesis, cost: float) -> str:
        return f"option_cost({self._indices[hypothesis]},{round(1000 * min(cost, _MAX_COST))})."

    def _find_selection(self, assumptions: list[int]) -> Selection | None:
        """Core-guided search is fast but has no model until it ends, so branch and bound is the fallback."""
        configuration: Any = self._control.configuration
        models: list[tuple[int, Sequence[clingo.Symbol]]] = []
        monitor = ArithmeticMonitor(self._control)

        def store_model(model: clingo.Model) -> None:
            monitor.inspect_model(model)
            models.append((sum(model.cost), model.symbols(shown=True)))

        for strategy in ("usc,stratify", "bb"):  # Unstratified, the many distinct costs give tiny cores.
            configuration.solver.opt_strategy, configuration.solve.solve_limit = strategy, str(MAX_CONFLICTS)
            with defer_interrupts(), report_cost_overflow():
                is_unsatisfiable = self._control.solve(assumptions, on_model=store_model).unsatisfiable
            monitor.raise_error()
            if models or is_unsatisfiable:
                break
        if not models:
            return None
        cost, symbols = models[-1]
        indices = sorted(symbol.arguments[0].number for symbol in symbols if symbol.name == "chosen")
        return Selection(
            tuple(self._options[index] for index in indices if index >= self._certain_count),
            frozenset(str(symbol.arguments[0]) for symbol in symbols if symbol.name == "broken"),
            -cost / 1000,
        )


def _compute_log_odds(hypothesis: Hypothesis, rates: BaseRates) -> float:
    if isinstance(hypothesis, Kind):
        return rates.compute_class_log_rate(hypothesis)
    probability = rates.compute_probability(hypothesis)
    return math.log(probability / (1 - probability))


def _get_tie_breaker(hypothesis: Hypothesis, dialect: Dialect) -> float:
    """Return a negligible cost by which the simplest of several equally probable hypotheses comes first."""
    if isinstance(hypothesis, Rule):
        return 0.002 * len(get_effect_properties(hypothesis, dialect))
    return (
        0.002 * abs(int(str(hypothesis.params.get("limit", 0))))
        if isinstance(hypothesis, Termination) and get_named_kinds(hypothesis, dialect)
        else 0
    )
