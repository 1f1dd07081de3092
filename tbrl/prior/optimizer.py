"""Search for the theories of highest prior that fit the evidence, with one grounding for many searches."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any

import clingo

from tbrl.prior.biases import Penalties, Prior
from tbrl.prior.evidence_summary import EvidenceSummary, Statement
from tbrl.prior.hypothesis_space import HypothesisSpace, SpaceExtension
from tbrl.prior.solver import GOAL_RELEVANCE, SCORE, VOCABULARY, ArithmeticMonitor, report_cost_overflow
from tbrl.process import defer_interrupts

MAX_CONFLICTS = 2000
"""The default conflict budget of a search."""
OPTIMUM_CONFLICTS = 50_000
"""The conflict budget of a search for the best theory, or for the next best."""


@dataclass(frozen=True)
class Proposal:
    """A theory, as the statements that it adds to the observed ones, with the biases that it violates."""

    guesses: tuple[Statement, ...]
    penalties: Penalties
    goal_relevance: Mapping[frozenset[str], int]
    """Per pair of kinds: 2 if their rule triggers a win, and 1 if it is in the reverse chain of a win."""
    is_optimal: bool = field(default=False, compare=False)
    """Whether the search finished within its budget, so that no theory that it covered is better."""

    @property
    def broken(self) -> frozenset[str]:
        return frozenset(self.penalties)


@dataclass(frozen=True)
class _Model:
    cost: list[int]
    shown: Sequence[clingo.Symbol]
    is_optimal: bool


class TheoryOptimizer(HypothesisSpace):
    """Optimises over sets of candidate statements. Unless `exhaustive`, `rng` samples the third kinds."""

    def __init__(
        self,
        evidence_summary: EvidenceSummary,
        prior: Prior,
        rng: Random,
        *,
        exhaustive: bool = False,
        include: Iterable[Statement] = (),
        extension: SpaceExtension | None = None,
        sampled_static_count: int = 2,
    ) -> None:
        self._evidence_summary, self._graded = evidence_summary, prior.graded
        program = [*prior.get_weight_facts(), *prior.get_asp_rules()]
        files, options = (*VOCABULARY, SCORE, GOAL_RELEVANCE), ["--heuristic=Domain"]
        super().__init__(
            evidence_summary,
            include,
            None if exhaustive else rng,
            files,
            program,
            options,
            extension,
            sampled_static_count=sampled_static_count,
        )
        self._decoded: dict[clingo.Symbol, Statement | str | tuple[frozenset[str], int]] = {}
        # Deciding statements false first makes each theory minimal. Random priorities diversify them.
        with self._control.backend() as backend:
            for literal in self._literals.values():
                backend.add_heuristic(literal, clingo.HeuristicType.False_, rng.randrange(1, 30_000), 1, [])

    def update_evidence(self) -> None:
        """Assign clingo's external atoms from the current state of the evidence summary."""
        self._assign_evidence(self._encode_evidence(self._evidence_summary))

    def find_best(
        self,
        preferred: Iterable[Statement] = (),
        *,
        forbid_additions: bool = False,
        conflicts: int | None = None,
    ) -> Proposal:
        """Return a minimal theory of the highest prior found within `conflicts`, by default MAX_CONFLICTS.

        Where the evidence allows, it has the `preferred` statements. With `forbid_additions`, it has no other
        guess.
        """
        observed_theory = self._evidence_summary.seen
        atoms = {atom for statement in preferred for atom in self.get_atoms(statement)}
        observed_atoms = {
            atom for statement in observed_theory.statements for atom in self.get_atoms(statement)
        }
        assumptions = list(filter(None, map(self._get_literal, sorted(atoms))))
        allowed_atoms = atoms | observed_atoms
        absent = (
            [-literal for atom, literal in self._literals.items() if atom not in allowed_atoms]
            if forbid_additions
            else []
        )
        while True:
            core: list[int] = []
            if model := self._find_best_model(assumptions + absent, conflicts or MAX_CONFLICTS, core):
                return self._build_proposal(model, observed_atoms)
            assert assumptions, "the observed statements alone always fit the evidence"
            conflicting = set(core) & set(assumptions) or set(assumptions)
            assumptions = [literal for literal in assumptions if literal not in conflicting]

    def iterate_ranked(self) -> Iterator[Proposal]:
        """Yield distinct theories, best first. One that `is_optimal` is the best of those not yet yielded.

        Among theories of equal cost, supersets of an earlier one come last. Each theory is excluded from all
        later searches of this optimizer.
        """
        self.update_evidence()
        observed_atoms = {
            atom for statement in self._evidence_summary.seen.statements for atom in self.get_atoms(statement)
        }
        with self._control.backend() as backend:
            novel = backend.add_atom()
            backend.add_external(novel, clingo.TruthValue.Free)
        previous: _Model | None = None
        is_novelty_exhausted = False
        while True:
            model = (
                None
                if is_novelty_exhausted or previous is None
                else self._find_best_model([novel], OPTIMUM_CONFLICTS)
            )
            if model and previous and previous.is_optimal and model.cost == previous.cost:
                model = replace(model, is_optimal=True)
            elif not (model and previous and not previous.is_optimal and model.cost <= previous.cost):
                model = self._find_best_model([-novel], OPTIMUM_CONFLICTS)
                is_novelty_exhausted = bool(model and previous and model.cost == previous.cost)
            else:  # This search excluded the supersets of earlier theories, which may be better.
                model = replace(model, is_optimal=False)
            if model is None:
                return
            previous = model
            yield self._build_proposal(model, observed_atoms)
            true_atoms = set(map(str, model.shown))
            assignment = [
                literal if atom in true_atoms else -literal for atom, literal in self._literals.items()
            ]
            with self._control.backend() as backend:
                backend.add_rule([], assignment)
                backend.add_rule([], [novel, *(literal for literal in assignment if literal > 0)])

    def _find_best_model(
        self, assumptions: list[int], conflicts: int, core: list[int] | None = None
    ) -> _Model | None:
        """Return the best model found, or None if unsatisfiable, with the unsatisfiable core added to `core`.

        Core-guided search is faster, but has no model until it finishes. If it exhausts `conflicts`, branch
        and bound continues with its learned clauses, and has a model after its first descent.
        """
        strategy = "usc"
        while True:
            model, is_unsatisfiable = self._run_solver(assumptions, strategy, conflicts, core)
            if model or is_unsatisfiable:
                return model
            if strategy == "bb":
                conflicts *= 2
            strategy = "bb"

    def _run_solver(
        self, assumptions: list[int], strategy: str, conflicts: int, core: list[int] | None
    ) -> tuple[_Model | None, bool]:
        """Return the last model, and whether there provably is none. Polling lets signal handlers run."""
        configuration: Any = self._control.configuration
        configuration.solver.opt_strategy = strategy
        configuration.solve.solve_limit = str(conflicts)
        models: list[tuple[list[int], Sequence[clingo.Symbol]]] = []
        monitor = ArithmeticMonitor(self._control)

        def store_model(model: clingo.Model) -> None:
            monitor.inspect_model(model)
            models.append((model.cost, model.symbols(shown=True)))

        with ExitStack() as stack:
            # An interrupt here would leave the handle open, which deadlocks Control.__del__ at exit.
            with defer_interrupts(), report_cost_overflow():
                handle = stack.enter_context(
                    self._control.solve(assumptions, on_model=store_model, async_=True)
                )
            while not handle.wait(0.05):
                pass
            result = handle.get()
            if result.unsatisfiable and core is not None:
                core += handle.core()
        monitor.raise_error()
        if not models:
            return None, bool(result.unsatisfiable)
        cost, shown = models[-1]
        return _Model(cost, shown, result.exhausted or not cost), False

    def _build_proposal(self, model: _Model, observed_atoms: set[str]) -> Proposal:
        guesses: dict[str, Statement] = {}
        penalties: Counter[str] = Counter()
        goal_relevance: dict[frozenset[str], int] = {}
        for symbol in model.shown:
            if (atom := str(symbol)) in observed_atoms:
                continue
            match self._decode_cached(symbol):
                case str(bias):
                    penalties[bias] += (symbol.name == "penalty") == (bias in self._graded)
                case (pair, relevance):
                    goal_relevance[pair] = max(relevance, goal_relevance.get(pair, 0))
                case statement:
                    guesses[atom] = statement
        statements = tuple(dict.fromkeys(guesses[atom] for atom in sorted(guesses)))
        return Proposal(statements, dict(penalties), goal_relevance, model.is_optimal)

    def _decode_cached(self, symbol: clingo.Symbol) -> Statement | str | tuple[frozenset[str], int]:
        if symbol not in self._decoded:
            self._decoded[symbol] = self._decode_symbol(symbol)
        return self._decoded[symbol]

    def _decode_symbol(self, symbol: clingo.Symbol) -> Statement | str | tuple[frozenset[str], int]:
        """Return the statement, the name of the violated bias, or the pair and goal relevance in `symbol`."""
        if symbol.name in ("broken", "penalty"):
            return str(symbol.arguments[0])
        if symbol.name != "goal_relevance":
            return self._decode_statement(symbol)
        first, second, third = symbol.arguments
        agent = second.string if second.type == clingo.SymbolType.String else second.name
        return frozenset([first.string, agent]), third.number
